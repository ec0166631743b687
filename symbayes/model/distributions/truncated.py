"""A distribution cut down to the range from lo to hi, and renormalised."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.facts import Facts
from symbayes.model.distributions.base import (
    Distribution,
    Requirement,
    ordered,
    whole_ends,
)
from symbayes.model.region import Region, inside
from symbayes.model.vectors import Misuse


@dataclass(frozen=True)
class Truncated(Distribution):
    dist: Distribution
    lo: Expr
    hi: Expr

    forms = ("{dist}, lo, hi",)

    def requirements(self) -> list[Requirement]:
        ends = whole_ends(self.lo, self.hi) if self.discrete and not self.listed else []
        return [*self.dist.requirements(), *ends, *ordered(self.lo, self.hi, strict=not self.discrete)]

    def overlaps(self, facts: Facts) -> list[Requirement]:
        lo, hi = self.dist.support(facts)
        test = nt.NonNegative if self.discrete else nt.Positive
        text = "for some probability between lo and hi, their overlap with the support must be positive"
        gaps = (b - a for a, b in [(self.lo, hi), (lo, self.hi)] if not (a.is_infinite or b.is_infinite))
        return [*self.dist.overlaps(facts), *((test(gap), gap, text) for gap in gaps)]

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        lo, hi = self.dist.support(facts)
        return later(lo, self.lo, facts), -later(-hi, -self.hi, facts)

    def density(self, x: Expr, facts: Facts) -> Expr:
        if self.improper:
            return self.dist.density(x, facts)
        lo, hi = self.support(facts)
        if nt.is_constant(hi - lo) and not Region(facts, {}).holds(
            ordered(lo, hi, strict=not self.discrete)[0][0]
        ):
            raise Misuse("the distribution has no probability between lo and hi. Widen the range.")
        return self.dist.density(x, facts) / self._kept(lo, hi, facts)

    def _kept(self, lo: Expr, hi: Expr, facts: Facts) -> Expr:
        """Rows that are cut at the support's own lower end go apart, as a formula may have no value there."""
        start = self.dist.support(facts)[0]
        if (
            self.discrete
            or start.is_infinite
            or not nt.columns_of(lo)
            or Region(facts, {}).positive(lo - start)
        ):
            return self.dist.mass(lo, hi, facts)
        uncut = nt.Vanishes(lo - start)
        further = lo + uncut * (inside(lo, hi) - lo)
        return uncut * self.dist.mass(start, hi, facts) + (1 - uncut) * self.dist.mass(further, hi, facts)

    def atoms(self, facts: Facts) -> tuple[Expr, ...]:
        return self.dist.atoms(facts)

    def conditions(self, x: Expr, facts: Facts) -> list[Expr]:
        open_ends = [c for c in self.dist.conditions(x, facts) if isinstance(c, nt.Positive)]
        return super().conditions(x, facts) + open_ends

    def bounded_at(self, x: Expr, facts: Facts) -> list[Requirement]:
        kept = nt.NonNegative(x - self.lo) * nt.NonNegative(self.hi - x)
        needs = self.dist.bounded_at(x, facts)
        return [(test.func(kept * test.args[0]) if test.args else test, k, text) for test, k, text in needs]

    @property
    def listed(self) -> bool:
        return bool(self.dist.listed)

    @property
    def discrete(self) -> bool:
        return bool(self.dist.discrete)

    @property
    def improper(self) -> bool:
        return bool(self.dist.improper)


def later(natural: Expr, cut: Expr, facts: Facts) -> Expr:
    """The larger of two lower ends."""
    region = Region(facts, {})
    if natural == -sp.oo or (cut - natural).is_extended_nonnegative or region.nonnegative(cut - natural):
        return cut
    if cut == -sp.oo or region.nonnegative(natural - cut):
        return natural
    return natural + (cut - natural) * nt.Positive(cut - natural)
