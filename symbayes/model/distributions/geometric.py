"""The failures before the first success: 0, 1, 2, …, as in R."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes.evaluate.facts import Facts
from symbayes.model.distributions.base import (
    Distribution,
    Requirement,
    positive,
    probability,
)


@dataclass(frozen=True)
class Geometric(Distribution):
    p: Expr

    forms = ("p",)
    discrete = True

    def requirements(self) -> list[Requirement]:
        return probability(self.p) + positive(p=self.p)

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        return sp.S.Zero, sp.oo

    def density(self, x: Expr, facts: Facts) -> Expr:
        return self.p * (1 - self.p) ** x
