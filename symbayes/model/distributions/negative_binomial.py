"""The failures before the r-th success, as in R and SciPy. r need not be whole."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.facts import Facts
from symbayes.model.distributions.base import (
    Distribution,
    Requirement,
    positive,
    probability,
)


@dataclass(frozen=True)
class NegativeBinomial(Distribution):
    r: Expr
    p: Expr

    forms = ("r, p",)
    discrete = True

    def requirements(self) -> list[Requirement]:
        return probability(self.p) + positive(r=self.r, p=self.p)

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        return sp.S.Zero, sp.oo

    def density(self, x: Expr, facts: Facts) -> Expr:
        return nt.Choose(x + self.r - 1, x) * self.p**self.r * (1 - self.p) ** x
