"""Each integer from lo to hi, equally likely."""

from dataclasses import dataclass

from sympy import Expr

from symbayes.evaluate.facts import Facts
from symbayes.model.distributions.base import (
    Distribution,
    Requirement,
    ordered,
    whole_ends,
)


@dataclass(frozen=True)
class DiscreteUniform(Distribution):
    lo: Expr
    hi: Expr

    forms = ("lo, hi",)
    discrete = True

    def requirements(self) -> list[Requirement]:
        return whole_ends(self.lo, self.hi) + ordered(self.lo, self.hi, strict=False)

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        return self.lo, self.hi

    def density(self, x: Expr, facts: Facts) -> Expr:
        return 1 / (self.hi - self.lo + 1)
