"""Student's t, shifted and scaled."""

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
class StudentT(Distribution):
    df: Expr
    centre: Expr
    scale: Expr

    forms = ("df, centre, scale=",)

    def requirements(self) -> list[Requirement]:
        return positive(df=self.df, scale=self.scale)

    def density(self, x: Expr, facts: Facts) -> Expr:
        width = self.df * self.scale**2
        kernel = (1 + (x - self.centre) ** 2 / width) ** (-(self.df + 1) / 2)
        return kernel / (nt.Beta(self.df / 2, sp.S.Half) * sp.sqrt(self.df) * self.scale)
