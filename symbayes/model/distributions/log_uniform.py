"""Uniform in the logarithm, from lo to hi."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes.evaluate.facts import Facts
from symbayes.model.distributions.base import (
    Distribution,
    Requirement,
    ordered,
    positive,
)


@dataclass(frozen=True)
class LogUniform(Distribution):
    lo: Expr
    hi: Expr

    forms = ("lo, hi",)

    def requirements(self) -> list[Requirement]:
        return positive(lo=self.lo) + ordered(self.lo, self.hi)

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        return self.lo, self.hi

    def density(self, x: Expr, facts: Facts) -> Expr:
        return 1 / (x * sp.log(self.hi / self.lo))
