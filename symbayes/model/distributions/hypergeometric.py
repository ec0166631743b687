"""The corner of a 2 × 2 table whose margins are fixed: the marked items among some drawn from a total."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.facts import Facts
from symbayes.model.distributions.base import Distribution, Requirement, count, positive, variable
from symbayes.model.distributions.truncated import later
from symbayes.model.region import Region


@dataclass(frozen=True)
class Hypergeometric(Distribution):
    drawn: Expr
    marked: Expr
    total: Expr

    forms = ("drawn, marked, total",)
    discrete = True

    def requirements(self) -> list[Requirement]:
        parts = {"drawn": self.drawn, "marked": self.marked}
        return [
            *(need for name, n in {**parts, "total": self.total}.items() for need in count(n, name)),
            *(
                (nt.NonNegative(self.total - n), n, f"{name} must be at most total")
                for name, n in parts.items()
            ),
        ]

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        least = later(sp.S.Zero, self.drawn + self.marked - self.total, facts)
        return least, -later(-self.drawn, -self.marked, facts)

    def density(self, x: Expr, facts: Facts) -> Expr:
        ways = nt.Choose(self.marked, x) * nt.Choose(self.total - self.marked, self.drawn - x)
        return ways / nt.Choose(self.total, self.drawn)


@dataclass(frozen=True)
class DirichletHypergeometric(Hypergeometric):
    """The same corner, given the margins, where the four cells' probabilities are Dirichlet(a, a, a, a)."""

    a: Expr

    forms = ("drawn, marked, total, a",)

    def requirements(self) -> list[Requirement]:
        return super().requirements() + positive(a=self.a)

    def density(self, x: Expr, facts: Facts) -> Expr:
        def weight(k: Expr) -> Expr:
            cells = k, self.drawn - k, self.marked - k, self.total - self.drawn - self.marked + k
            return sp.Mul(*(nt.Gamma(y + self.a) / nt.Factorial(y) for y in cells))

        lo, hi = self.support(facts)
        if Region(facts, {}).zero(self.a - 1):
            return 1 / (hi - lo + 1)
        j = variable(True, lo, facts)
        return weight(x) / sp.Sum(weight(j), (j, lo, hi))
