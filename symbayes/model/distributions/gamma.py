"""A positive quantity, with mean shape · `scale` or shape/`rate`."""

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
class Gamma(Distribution):
    shape: Expr
    rate: Expr | None = None
    scale: Expr | None = None

    forms = ("shape, rate=", "shape, scale=")

    def requirements(self) -> list[Requirement]:
        return positive(shape=self.shape, rate=self.rate, scale=self.scale)

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        return sp.S.Zero, sp.oo

    def end_powers(self) -> tuple[Expr, Expr]:
        return self.shape - 1, sp.oo

    def density(self, x: Expr, facts: Facts) -> Expr:
        rate: Expr = self.rate if self.scale is None else 1 / self.scale
        return rate**self.shape * x ** (self.shape - 1) * sp.exp(-rate * x) / nt.Gamma(self.shape)
