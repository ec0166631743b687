"""The distribution whose cumulative probability is the logistic function."""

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
class Logistic(Distribution):
    centre: Expr
    scale: Expr

    forms = ("centre, scale=",)

    def requirements(self) -> list[Requirement]:
        return positive(scale=self.scale)

    def density(self, x: Expr, facts: Facts) -> Expr:
        z = (x - self.centre) / self.scale
        return 1 / self.scale / (1 + sp.exp(z)) / (1 + sp.exp(-z))

    def mass(self, lo: Expr, hi: Expr, facts: Facts) -> Expr:
        a, b = (end if end.is_infinite else (end - self.centre) / self.scale for end in (lo, hi))
        gap = 1 if a.is_infinite or b.is_infinite else nt.OneMinusExp(b - a)
        return gap / (1 + sp.exp(a)) / (1 + sp.exp(-b))
