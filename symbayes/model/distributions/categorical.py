"""One of the categories 1, 2, …, with the given probabilities."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.facts import Facts
from symbayes.model.distributions.base import (
    Distribution,
    Requirement,
    probabilities,
)
from symbayes.model.vectors import Vector


@dataclass(frozen=True)
class Categorical(Distribution):
    p: Vector

    forms = ("[p]",)
    discrete = True

    def requirements(self) -> list[Requirement]:
        return probabilities(self.p)

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        return sp.S.One, sp.Integer(len(self.p))

    def density(self, x: Expr, facts: Facts) -> Expr:
        return sp.Mul(*(p ** nt.Vanishes(x - k) for k, p in enumerate(self.p.items(), 1)))
