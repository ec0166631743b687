"""The successes in n trials."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.facts import Facts
from symbayes.model.distributions.base import (
    Distribution,
    Requirement,
    count,
    probability,
)


@dataclass(frozen=True)
class Binomial(Distribution):
    n: Expr
    p: Expr

    forms = ("n, p",)
    discrete = True

    def requirements(self) -> list[Requirement]:
        return count(self.n) + probability(self.p)

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        return sp.S.Zero, self.n

    def trials(self) -> Expr:
        return self.n

    def density(self, x: Expr, facts: Facts) -> Expr:
        return nt.Choose(self.n, x) * self.p**x * (1 - self.p) ** (self.n - x)
