"""The Gaussian."""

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
class Normal(Distribution):
    mean: Expr
    sd: Expr | None = None
    variance: Expr | None = None
    precision: Expr | None = None

    forms = ("mean, sd=", "mean, variance=", "mean, precision=")

    def requirements(self) -> list[Requirement]:
        return positive(sd=self.sd, variance=self.variance, precision=self.precision)

    def density(self, x: Expr, facts: Facts) -> Expr:
        if self.sd is not None:
            return sp.exp(-((x - self.mean) ** 2) / (2 * self.sd**2)) / (sp.sqrt(2 * sp.pi) * self.sd)
        variance: Expr = self.variance if self.precision is None else 1 / self.precision
        return sp.exp(-((x - self.mean) ** 2) / variance / 2) * variance**-sp.S.Half / sp.sqrt(2 * sp.pi)
