"""The count in each category after n trials."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.facts import Facts
from symbayes.model.distributions.base import (
    Joint,
    Requirement,
    count,
    probabilities,
    product,
)
from symbayes.model.vectors import Vector


@dataclass(frozen=True)
class Multinomial(Joint):
    n: Expr
    p: Vector

    forms = ("n, [p]",)
    discrete = True

    def requirements(self) -> list[Requirement]:
        return count(self.n) + probabilities(self.p)

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        return sp.S.Zero, self.n

    def trials(self) -> Expr:
        return self.n

    def size(self) -> int:
        return len(self.p)

    def joint_density(self, x: Vector) -> Expr:
        return nt.Factorial(self.n) / product(nt.Factorial, x) * product(sp.Pow, self.p, x)

    def joint_conditions(self, x: Vector) -> list[Expr]:
        return [nt.Vanishes(x.total() - self.n)]
