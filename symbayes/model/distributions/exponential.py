"""A waiting time, with mean `scale` or 1/`rate`."""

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
class Exponential(Distribution):
    rate: Expr | None = None
    scale: Expr | None = None

    forms = ("rate=", "scale=")

    def requirements(self) -> list[Requirement]:
        return positive(rate=self.rate, scale=self.scale)

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        return sp.S.Zero, sp.oo

    def density(self, x: Expr, facts: Facts) -> Expr:
        rate: Expr = self.rate if self.scale is None else 1 / self.scale
        return rate * sp.exp(-rate * x)
