"""The reciprocal of a Gamma(shape, rate=scale) quantity."""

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
class InverseGamma(Distribution):
    shape: Expr
    scale: Expr

    forms = ("shape, scale=",)

    def requirements(self) -> list[Requirement]:
        return positive(shape=self.shape, scale=self.scale)

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        return sp.S.Zero, sp.oo

    def end_powers(self) -> tuple[Expr, Expr]:
        return sp.oo, sp.oo

    def density(self, x: Expr, facts: Facts) -> Expr:
        return (
            self.scale**self.shape * x ** (-self.shape - 1) * sp.exp(-self.scale / x) / nt.Gamma(self.shape)
        )
