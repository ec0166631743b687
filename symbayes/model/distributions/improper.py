"""Priors with no finite total. They serve only on a parameter that every hypothesis shares."""

import sympy as sp
from sympy import Expr

from symbayes.evaluate.facts import Facts
from symbayes.model.distributions.base import Distribution


class Flat(Distribution):
    forms = ("",)
    improper = True

    def density(self, x: Expr, facts: Facts) -> Expr:
        return sp.S.One


class Reciprocal(Flat):
    """Flat in the logarithm."""

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        return sp.S.Zero, sp.oo

    def density(self, x: Expr, facts: Facts) -> Expr:
        return 1 / x
