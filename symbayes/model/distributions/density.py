"""The user's own density from lo to hi. It need not be normalised."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes.evaluate.facts import Facts
from symbayes.model.distributions.base import (
    Distribution,
    Requirement,
    ordered,
    variable,
    whole_ends,
)


@dataclass(frozen=True)
class Density(Distribution):
    expression: sp.Lambda
    lo: Expr
    hi: Expr

    forms = ("<expression>, lo, hi",)

    def requirements(self) -> list[Requirement]:
        ends = whole_ends(self.lo, self.hi) if self.discrete else []
        return ends + ordered(self.lo, self.hi, strict=not self.discrete)

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        return self.lo, self.hi

    def density(self, x: Expr, facts: Facts) -> Expr:
        return self.expression(x) / self._area(self.lo, self.hi, facts)

    def mass(self, lo: Expr, hi: Expr, facts: Facts) -> Expr:
        return self._area(lo, hi, facts) / self._area(self.lo, self.hi, facts)

    def _area(self, lo: Expr, hi: Expr, facts: Facts) -> Expr:
        u = variable(self.discrete, lo, facts)
        return (sp.Sum if self.discrete else sp.Integral)(self.expression(u), (u, lo, hi))


class Mass(Density):
    """The same on the integers."""

    discrete = True
