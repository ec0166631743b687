"""A constant density from lo to hi."""

from dataclasses import dataclass

from sympy import Expr

from symbayes.evaluate.facts import Facts
from symbayes.model.distributions.base import (
    Distribution,
    Requirement,
    ordered,
)


@dataclass(frozen=True)
class Uniform(Distribution):
    lo: Expr
    hi: Expr

    forms = ("lo, hi",)

    def requirements(self) -> list[Requirement]:
        return ordered(self.lo, self.hi)

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        return self.lo, self.hi

    def density(self, x: Expr, facts: Facts) -> Expr:
        return 1 / (self.hi - self.lo)
