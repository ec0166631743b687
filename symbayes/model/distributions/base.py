"""What every distribution says about itself."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import sympy as sp
from sympy import Expr

from symbayes.evaluate.facts import Facts
from symbayes.model.vectors import Vector, as_vector, elementwise
from symbayes.notation import (
    NonNegative,
    Positive,
    Required,
    Vanishes,
    Whole,
    is_discrete,
    parameters_of,
    symbols_of,
)

# A condition on an argument: the indicator, the value that it is about, and what that value must be.
Requirement = tuple[Expr, Expr, str]


class Distribution:
    """A family is a frozen dataclass of SymPy expressions, listed in `distributions/__init__.py`."""

    # How it may be called. A name that ends in = must be written out; one in brackets is a whole list.
    forms: ClassVar[tuple[str, ...]]
    discrete: Any = False
    improper: Any = False
    listed: Any = False  # some of its values are listed, and need not be whole

    def requirements(self) -> Iterable[Requirement]:
        return ()

    def overlaps(self, facts: Facts) -> list[Requirement]:
        """That a range to which it is cut meets its support."""
        return []

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        return -sp.oo, sp.oo

    def density(self, x: Expr, facts: Facts) -> Expr:
        """The density or the mass, for x in the support."""
        raise NotImplementedError

    def trials(self) -> Expr:
        """How many observations one value sums up."""
        return sp.S.One

    def atoms(self, facts: Facts) -> tuple[Expr, ...]:
        """The possible values in order, each once, where they are a list and not a range of integers."""
        return ()

    def end_powers(self) -> tuple[Expr, Expr]:
        """Near each finite end of the support, the density is this power of the distance from it."""
        return sp.S.Zero, sp.S.Zero

    def _gaps(self, x: Expr, facts: Facts) -> list[tuple[Expr, Expr]]:
        (lo, hi), (a, b) = self.support(facts), self.end_powers()
        return [(gap, power) for end, gap, power in [(lo, x - lo, a), (hi, hi - x, b)] if not end.is_infinite]

    def conditions(self, x: Expr, facts: Facts) -> list[Expr]:
        """Indicators whose product says that x is in the support."""
        ends = [
            (NonNegative if _end_counts(gap, k, facts) else Positive)(gap) for gap, k in self._gaps(x, facts)
        ]
        return [Whole(x), *ends] if self.discrete and not self.listed else ends

    def bounded_at(self, x: Expr, facts: Facts) -> list[Requirement]:
        """That an observation does not lie at an end where the density is infinite."""
        return [finite_at(gap, power) for gap, power in self._gaps(x, facts)]

    def mass(self, lo: Expr, hi: Expr, facts: Facts) -> Expr:
        """P(lo ≤ X ≤ hi), for a range inside the support. The rules of integration do it."""
        u = variable(self.discrete, lo, facts)
        if atoms := self.atoms(facts):
            return sp.Add(
                *(self.density(v, facts) * NonNegative(v - lo) * NonNegative(hi - v) for v in atoms)
            )
        if self.discrete and hi == sp.oo:  # the head of the sum is finite
            return 1 - sp.Sum(self.density(u, facts), (u, self.support(facts)[0], lo - 1))
        return (sp.Sum if self.discrete else sp.Integral)(self.density(u, facts), (u, lo, hi))


class Joint(Distribution):
    """A distribution of a whole list at once."""

    def size(self) -> int:
        raise NotImplementedError

    def joint_density(self, x: Vector) -> Expr:
        raise NotImplementedError

    def joint_conditions(self, x: Vector) -> list[Expr]:
        return []

    def bounded_at_list(self, x: Vector) -> list[Requirement]:
        return []


def finite_at(gap: Expr, power: Expr) -> Requirement:
    text = "for a finite density at a datum on the edge of the range, shape − 1 must be 0 or more"
    needed = power.is_negative is not False and not power.is_infinite
    return NonNegative(power * Vanishes(gap)) if needed else sp.S.One, power, text


def _end_counts(gap: Expr, power: Expr, facts: Facts) -> bool:
    """Whether the value may lie at an end where the density is above 0."""
    if power.is_Number or parameters_of(power):
        return bool(power == 0 or any(map(is_discrete, parameters_of(power))))
    with facts.asking(Required):
        if parameters_of(gap) or facts.proves(Positive(gap)):
            return False
    return not facts.holds(Positive(power**2))


def distinct(values: Sequence[Expr], facts: Facts) -> tuple[Expr, ...]:
    return tuple(same[0] for same in facts.in_order(values))


def variable(discrete: bool, lo: Expr, facts: Facts, name: str = "") -> Expr:
    """A parameter's symbol, which SymPy is told is positive if it is. Without a name it is a dummy."""
    kind = sp.Symbol if name else sp.Dummy
    if discrete:
        return kind(name or "j", integer=True)
    known = lo.is_extended_nonnegative or (
        lo.is_Symbol and not lo.is_Dummy and _is_datum_above_zero(lo, facts)
    )
    return kind(name or "u", positive=True) if known else kind(name or "u", real=True)


def _is_datum_above_zero(lo: Expr, facts: Facts) -> bool:
    return symbols_of(lo) <= facts.data.keys() and facts.holds(NonNegative(lo))


def positive(**values: Expr | None) -> list[Requirement]:
    return [(Positive(x), x, f"{name} must be positive") for name, x in values.items() if x is not None]


def probability(p: Expr, name: str = "p") -> list[Requirement]:
    return [(NonNegative(gap), p, f"{name} must be between 0 and 1") for gap in (p, 1 - p)]


def count(n: Expr, name: str = "n") -> list[Requirement]:
    whole = [(test(n), n, f"{name} must be a whole number, 0 or more") for test in (Whole, NonNegative)]
    return (
        [*whole, (NonNegative(10**18 - n), n, f"{name} must be within the limit of 10^18")]
        if n.is_Symbol and not n.is_integer
        else whole
    )


def ordered(lo: Expr, hi: Expr, strict: bool = True) -> list[Requirement]:
    return [((Positive if strict else NonNegative)(hi - lo), hi - lo, "hi − lo must be positive")]


def whole_ends(lo: Expr, hi: Expr) -> list[Requirement]:
    return [(Whole(end), end, "lo and hi must be whole numbers") for end in (lo, hi) if not end.is_infinite]


def probabilities(p: Vector, name: str = "p") -> list[Requirement]:
    each = [(NonNegative(q), q, f"each of {name} must be 0 or more") for q in dict.fromkeys(p.items())]
    return [*each, (Vanishes(p.total() - 1), p.total(), f"{name} must sum to 1")]


def product(function: Any, *values: Any) -> Expr:
    return as_vector(elementwise(function, *values)).product()
