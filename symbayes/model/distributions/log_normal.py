"""A quantity whose natural logarithm is Normal(mu, sd)."""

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
from symbayes.model.distributions.normal import Normal


@dataclass(frozen=True)
class LogNormal(Distribution):
    mu: Expr
    sd: Expr

    forms = ("mu, sd=",)

    def requirements(self) -> list[Requirement]:
        return positive(sd=self.sd)

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        return sp.S.Zero, sp.oo

    def end_powers(self) -> tuple[Expr, Expr]:
        return sp.oo, sp.oo

    def density(self, x: Expr, facts: Facts) -> Expr:
        return Normal(self.mu, self.sd).density(sp.log(x), facts) / x

    def mass(self, lo: Expr, hi: Expr, facts: Facts) -> Expr:
        from_zero = nt.is_constant(lo) and facts.holds(nt.Vanishes(lo))
        return Normal(self.mu, self.sd).mass(-sp.oo if from_zero else sp.log(lo), sp.log(hi), facts)
