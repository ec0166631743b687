"""Pearson's r in n pairs from a bivariate normal with correlation rho."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.facts import Facts
from symbayes.model.distributions.base import Distribution, Requirement


@dataclass(frozen=True)
class SampleCorrelation(Distribution):
    n: Expr
    rho: Expr

    forms = ("n, rho",)

    def requirements(self) -> list[Requirement]:
        inside = [(nt.Positive(1 + s * self.rho), self.rho, "rho must be between −1 and 1") for s in (1, -1)]
        return [(nt.Positive(self.n - 2), self.n, "n must be above 2"), *inside]

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        return sp.S.NegativeOne, sp.S.One

    def end_powers(self) -> tuple[Expr, Expr]:
        return self.n / 2 - 2, self.n / 2 - 2

    def density(self, x: Expr, facts: Facts) -> Expr:
        """Hotelling's form, with Euler's integral for ₂F₁(½, ½; n − ½; (1 + ρx)/2) in v² = t."""
        n, rho, half = self.n, self.rho, sp.S.Half
        uncorrelated = (1 - x**2) ** (n / 2 - 2) / nt.Beta(half, n / 2 - 1)
        if rho == 0:
            return uncorrelated
        v, m, gap = sp.Dummy("v", positive=True), (n - 1) / 2, 1 - rho * x
        euler = (1 - v) ** (n - 2) * (1 + v) ** (n - 2) / sp.sqrt(2 * (1 - v) * (1 + v) + gap * v**2)
        tilt = (1 - rho) ** m * (1 + rho) ** m * gap ** (half - 2 * m)
        return uncorrelated * tilt * 4 / nt.Beta(half, m) * sp.Integral(euler, (v, 0, 1))
