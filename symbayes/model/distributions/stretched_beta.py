"""A correlation: 2p − 1, where p is Beta(a, b)."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.facts import Facts
from symbayes.model.distributions.beta import Beta


@dataclass(frozen=True)
class StretchedBeta(Beta):
    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        return sp.S.NegativeOne, sp.S.One

    def density(self, x: Expr, facts: Facts) -> Expr:
        a, b = self.a, self.b
        return (1 + x) ** (a - 1) * (1 - x) ** (b - 1) / (2 ** (a + b - 1) * nt.Beta(a, b))
