"""One of some listed values, with probabilities in proportion to the weights."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.facts import Facts
from symbayes.model.distributions.base import (
    Distribution,
    Requirement,
    distinct,
    positive,
)
from symbayes.model.vectors import Misuse, Vector


@dataclass(frozen=True)
class Discrete(Distribution):
    values: Vector
    weights: Vector

    forms = ("[values], [weights]",)
    discrete = listed = True

    def requirements(self) -> list[Requirement]:
        if len(self.values) != len(self.weights):
            raise Misuse(
                f"there are {len(self.values)} values and {len(self.weights)} weights. Give one for each."
            )
        if any(map(nt.parameters_of, self.values.cells)):
            raise Misuse("the values of Discrete must be numbers. Index a list by a Categorical parameter.")
        each = [
            (nt.NonNegative(w), w, "each weight must be 0 or more")
            for w in dict.fromkeys(self.weights.items())
        ]
        return each + positive(**{"the sum of the weights": self.weights.total()})

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        atoms = self.atoms(facts)
        return atoms[0], atoms[-1]

    def density(self, x: Expr, facts: Facts) -> Expr:
        pairs = zip(self.values.items(), self.weights.items(), strict=True)
        return sp.Add(*(w * nt.Vanishes(x - v) for v, w in pairs)) / self.weights.total()

    def atoms(self, facts: Facts) -> tuple[Expr, ...]:
        return distinct(self.values.items(), facts)
