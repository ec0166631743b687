"""The ratio of two mean squares, of which the first has `scale` times the variance of the second."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.facts import Facts
from symbayes.model.distributions.base import Distribution, Requirement, positive


@dataclass(frozen=True)
class FisherF(Distribution):
    df1: Expr
    df2: Expr
    scale: Expr = sp.S.One

    forms = ("df1, df2", "df1, df2, scale=")

    def requirements(self) -> list[Requirement]:
        return positive(df1=self.df1, df2=self.df2, scale=self.scale)

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        return sp.S.Zero, sp.oo

    def end_powers(self) -> tuple[Expr, Expr]:
        return self.df1 / 2 - 1, sp.oo

    def density(self, x: Expr, facts: Facts) -> Expr:
        a, b = self.df1 / 2, self.df2 / 2
        kernel = self.scale**-a * (1 + a * x / (b * self.scale)) ** (-a - b)
        return (a / b) ** a * x ** (a - 1) / nt.Beta(a, b) * kernel
