"""The t statistic of a sample with a true effect: (Z + noncentrality)/s, where df · s² is χ² on df."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.facts import Facts
from symbayes.model.distributions.base import Distribution, Requirement, positive


@dataclass(frozen=True)
class NoncentralT(Distribution):
    df: Expr
    noncentrality: Expr

    forms = ("df, noncentrality",)

    def requirements(self) -> list[Requirement]:
        return positive(df=self.df)

    def density(self, x: Expr, facts: Facts) -> Expr:
        s, half = sp.Dummy("s", positive=True), self.df / 2
        mixed = s**self.df * sp.exp(-half * s**2 - (x * s - self.noncentrality) ** 2 / 2)
        return 2 * half**half / (sp.sqrt(2 * sp.pi) * nt.Gamma(half)) * sp.Integral(mixed, (s, 0, sp.oo))
