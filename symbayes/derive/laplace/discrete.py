"""A posterior over discrete parameters alone, value by value. There is nothing to approximate."""

from collections.abc import Iterator, Sequence
from itertools import count, islice

from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.evidence import evidence, joint
from symbayes.errors import OutOfReach
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.facts import Facts
from symbayes.model.hypothesis import Hypothesis, Parameter

MOST_VALUES = 10_000
BITS = 64
Values = dict[Expr, fmpq]


def posterior_masses(h: Hypothesis, facts: Facts) -> list[tuple[Values, arb]]:
    """In order, until what is left is under 0.1% of the whole, and less than the greatest mass so far."""
    density, evaluator = joint(h, facts), facts.evaluator
    product, whole = (
        density.likelihood * density.prior,
        evaluator.enclose(evidence(h, facts).value, BITS).ball,
    )
    masses, left, top = [], arb(1), arb(0)
    for values in islice(_values(h.parameters, {}, evaluator), MOST_VALUES):
        masses.append((values, mass := evaluator.enclose(product, BITS, values).ball / whole))
        left, top = left - mass, top.max(mass)
        if left < 1e-3 and left < top:
            return masses
    if left < top:
        return masses
    raise OutOfReach(f"its discrete parameters have more than {MOST_VALUES:,} values to try")


def _values(parameters: Sequence[Parameter], chosen: Values, evaluator: Evaluator) -> Iterator[Values]:
    if not parameters:
        yield chosen
        return
    p, *rest = parameters
    ends = [evaluator.exact(e, chosen) for e in dict.fromkeys(p.atoms or (p.lo, p.hi)) if not e.is_infinite]
    if p.lo.is_infinite or not all(isinstance(e, fmpq) for e in ends):
        raise OutOfReach(f"the values of {p.symbol} cannot be listed as fractions")
    whole = count(int(ends[0])) if p.hi.is_infinite else range(int(ends[0]), int(ends[-1]) + 1)
    for value in sorted(ends) if p.atoms else map(fmpq, whole):
        yield from _values(rest, chosen | {p.symbol: value}, evaluator)


def most_probable(masses: Sequence[tuple[Values, arb]]) -> dict[Expr, Expr]:
    """Of values that tie, the first."""
    top = max(mass.lower() for _, mass in masses)
    return {x: nt.rational(q) for x, q in next(v for v, mass in masses if not mass < top).items()}
