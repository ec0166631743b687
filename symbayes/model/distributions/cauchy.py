"""Student's t with one degree of freedom; `scale` is half its interquartile range."""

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
class Cauchy(Distribution):
    centre: Expr
    scale: Expr

    forms = ("centre, scale=",)

    def requirements(self) -> list[Requirement]:
        return positive(scale=self.scale)

    def density(self, x: Expr, facts: Facts) -> Expr:
        return self.scale / sp.pi / (self.scale**2 + (x - self.centre) ** 2)

    def mass(self, lo: Expr, hi: Expr, facts: Facts) -> Expr:
        below, above = (
            sp.atan(end if end.is_infinite else (end - self.centre) / self.scale) for end in (lo, hi)
        )
        return (above - below) / sp.pi
