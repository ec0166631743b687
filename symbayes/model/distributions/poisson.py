"""The events in an exposure over which `rate` are expected."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.facts import Facts
from symbayes.model.distributions.base import (
    Distribution,
    Requirement,
)


@dataclass(frozen=True)
class Poisson(Distribution):
    rate: Expr

    forms = ("rate",)
    discrete = True

    def requirements(self) -> list[Requirement]:
        return [(nt.NonNegative(self.rate), self.rate, "rate must be 0 or more")]

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        return sp.S.Zero, sp.oo

    def density(self, x: Expr, facts: Facts) -> Expr:
        return self.rate**x * sp.exp(-self.rate) / nt.Factorial(x)
