"""A probability, with mean a/(a + b)."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.facts import Facts
from symbayes.model.distributions.base import (
    Distribution,
    Requirement,
    positive,
)


@dataclass(frozen=True)
class Beta(Distribution):
    a: Expr
    b: Expr

    forms = ("a, b",)

    def requirements(self) -> list[Requirement]:
        return positive(a=self.a, b=self.b)

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        return sp.S.Zero, sp.S.One

    def end_powers(self) -> tuple[Expr, Expr]:
        return self.a - 1, self.b - 1

    def density(self, x: Expr, facts: Facts) -> Expr:
        return x ** (self.a - 1) * (1 - x) ** (self.b - 1) / nt.Beta(self.a, self.b)
