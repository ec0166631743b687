"""One trial: 1 with probability p, and otherwise 0."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes.evaluate.facts import Facts
from symbayes.model.distributions.base import (
    Distribution,
    Requirement,
    probability,
)


@dataclass(frozen=True)
class Bernoulli(Distribution):
    p: Expr

    forms = ("p",)
    discrete = True

    def requirements(self) -> list[Requirement]:
        return probability(self.p)

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        return sp.S.Zero, sp.S.One

    def density(self, x: Expr, facts: Facts) -> Expr:
        return self.p**x * (1 - self.p) ** (1 - x)
