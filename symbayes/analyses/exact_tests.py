"""The p-value of a count with a unimodal distribution: Fisher's exact test, and the binomial test."""

from bisect import bisect_left
from collections.abc import Callable

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses.question import Target
from symbayes.errors import Undefined
from symbayes.evaluate.facts import Facts
from symbayes.evaluate.truth import UNDECIDED, YES, greater
from symbayes.model.distributions.base import Distribution
from symbayes.model.distributions.binomial import Binomial
from symbayes.model.distributions.hypergeometric import Hypergeometric

MAX_TERMS = 20_000  # a longer sum waits until it is asked for


def fisher(table: tuple[tuple[Expr, ...], ...], sign: str, facts: Facts) -> dict[str, Target]:
    """Fisher's exact test of a 2 × 2 table. `sign` sets the first cell against its expectation."""
    (a, b), (c, d) = table
    corner = Hypergeometric(a + b, a + c, a + b + c + d)
    return {"fisher.p": _test("Fisher's exact p", corner, a, sign, (a + b - c - d) * (a + c - b - d), facts)}


def binomial_test(k: Expr, n: Expr, p: Expr, sign: str, facts: Facts) -> dict[str, Target]:
    return {"binomial.p": _test("exact binomial p", Binomial(n, p), k, sign, 2 * p - 1, facts)}


def _test(label: str, law: Distribution, k: Expr, sign: str, skew: Expr, facts: Facts) -> Target:
    """`skew` is 0 where the distribution is symmetric."""
    j = sp.Dummy("j", integer=True)

    def mass(x: Expr) -> Expr:
        return law.density(x, facts)

    def p() -> Expr:
        lo, hi = law.support(facts)

        def between(first: Expr, last: Expr) -> Expr:
            return sp.Sum(mass(j), (j, first, last))

        if sign != "≠":
            first, last = (lo, k) if sign == "<" else (k, hi)
            return sp.S.One if facts.holds(nt.Vanishes(last - first - hi + lo)) else between(first, last)
        if facts.holds(nt.Vanishes(skew)):
            nearer = k if facts.holds(nt.Positive(lo + hi - 2 * k)) else lo + hi - k
            central = facts.holds(nt.NonNegative(2 * nearer + 1 - lo - hi))
            return sp.S.One if central else 2 * between(lo, nearer)
        facts.pin(sp.Tuple(mass(k), lo, hi))
        start, seen, stop = (int(facts.evaluator.exact(x)) for x in (lo, k, hi))
        likelier = _likelier(mass, seen, start, stop, facts)
        if not likelier:
            return sp.S.One
        tails = [(start, likelier[0] - 1), (likelier[-1] + 1, stop)]
        return sp.Add(*(between(sp.Integer(a), sp.Integer(b)) for a, b in tails if a <= b))

    def costly() -> str:
        lo, hi = law.support(facts)
        long = facts.holds(nt.Positive(hi - lo - MAX_TERMS))
        return f"the sum has over {MAX_TERMS:,} terms. Ask for it with --get" * long

    return Target(label, p, side=True, costly=costly)


def _likelier(mass: Callable[[Expr], Expr], seen: int, start: int, stop: int, facts: Facts) -> range:
    """The counts that are more probable than the one seen. They adjoin it, on the side of the mode."""

    def beats(x: int) -> bool:
        truth = greater(mass(sp.Integer(x)), mass(sp.Integer(seen)), facts.evaluator)
        if truth is UNDECIDED:
            raise Undefined("two outcomes are too nearly equal in probability to be ordered")
        return truth is YES

    for side in (range(seen + 1, stop + 1), range(seen - 1, start - 1, -1)):
        if side and beats(side[0]):
            last = side[bisect_left(side, True, key=lambda x: not beats(x)) - 1]
            return range(min(side[0], last), max(side[0], last) + 1)
    return range(0)
