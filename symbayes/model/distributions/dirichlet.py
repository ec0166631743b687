"""A list of probabilities that sum to 1."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.facts import Facts
from symbayes.model.distributions.base import (
    Joint,
    Requirement,
    finite_at,
    positive,
    product,
)
from symbayes.model.vectors import Vector


@dataclass(frozen=True)
class Dirichlet(Joint):
    alphas: Vector

    forms = ("[alphas]",)

    def requirements(self) -> list[Requirement]:
        return [
            need for alpha in dict.fromkeys(self.alphas.items()) for need in positive(**{"each alpha": alpha})
        ]

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        return sp.S.Zero, sp.S.One

    def size(self) -> int:
        return len(self.alphas)

    def joint_density(self, x: Vector) -> Expr:
        kernel = product(lambda p, alpha: p ** (alpha - 1) / nt.Gamma(alpha), x, self.alphas)
        return nt.Gamma(self.alphas.total()) * kernel

    def bounded_at_list(self, x: Vector) -> list[Requirement]:
        return [finite_at(p, alpha - 1) for p, alpha in zip(x.items(), self.alphas.items(), strict=True)]

    def joint_conditions(self, x: Vector) -> list[Expr]:
        observed = not nt.parameters_of(x.total())
        return [nt.Vanishes(x.total() - 1) if observed else nt.Simplex(*x.items())]
