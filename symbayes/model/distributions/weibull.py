"""A lifetime that passes x with probability exp(−(x/scale)^shape)."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes.evaluate.facts import Facts
from symbayes.model.distributions.base import (
    Distribution,
    Requirement,
    positive,
)


@dataclass(frozen=True)
class Weibull(Distribution):
    shape: Expr
    scale: Expr

    forms = ("shape, scale=",)

    def requirements(self) -> list[Requirement]:
        return positive(shape=self.shape, scale=self.scale)

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        return sp.S.Zero, sp.oo

    def end_powers(self) -> tuple[Expr, Expr]:
        return self.shape - 1, sp.oo

    def density(self, x: Expr, facts: Facts) -> Expr:
        k, scale = self.shape, self.scale
        return k * x ** (k - 1) * scale**-k * sp.exp(-(x**k) * scale**-k)
