"""One of several distributions, chosen with the given probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.facts import Facts
from symbayes.model.distributions.base import (
    Distribution,
    Requirement,
    distinct,
    probabilities,
)
from symbayes.model.region import Region
from symbayes.model.vectors import Misuse, Vector

MAX_LISTED = 1000


@dataclass(frozen=True)
class Mixture(Distribution):
    weights: Vector
    dists: tuple[Distribution, ...]

    forms = ("[weights], {dists}",)

    def requirements(self) -> list[Requirement]:
        if len(self.weights) != len(self.dists):
            raise Misuse(
                f"there are {len(self.weights)} weights for {len(self.dists)} parts. Give one for each."
            )
        if any(dist.improper or dist.discrete != self.discrete for dist in self.dists):
            raise Misuse(
                "a Mixture's parts must be proper, and all discrete or all continuous. "
                "Make each kind a hypothesis."
            )
        return probabilities(self.weights, "the weights") + [
            need for d in self.dists for need in d.requirements()
        ]

    def overlaps(self, facts: Facts) -> list[Requirement]:
        return [need for dist in self.dists for need in dist.overlaps(facts)]

    def support(self, facts: Facts) -> tuple[Expr, Expr]:
        lows, highs = zip(*(dist.support(facts) for dist in self.dists), strict=True)
        return _least(lows, facts), -_least([-hi for hi in highs], facts)

    def density(self, x: Expr, facts: Facts) -> Expr:
        shared = set(self.conditions(x, facts))
        parts = (sp.Mul(d.density(x, facts), *set(d.conditions(x, facts)) - shared) for d in self.dists)
        return sp.Add(*(weight * part for weight, part in zip(self.weights.items(), parts, strict=True)))

    def atoms(self, facts: Facts) -> tuple[Expr, ...]:
        listed = [dist.atoms(facts) for dist in self.dists]
        if not all(listed) and all(facts.holds(nt.Whole(v)) for atoms in listed for v in atoms):
            return ()
        parts = (atoms or _integers(dist, facts) for atoms, dist in zip(listed, self.dists, strict=True))
        return distinct([v for part in parts for v in part], facts)

    def bounded_at(self, x: Expr, facts: Facts) -> list[Requirement]:
        return [need for dist in self.dists for need in dist.bounded_at(x, facts)]

    @property
    def listed(self) -> bool:
        return any(dist.listed for dist in self.dists)

    @property
    def discrete(self) -> bool:
        return bool(self.dists[0].discrete)


def _integers(dist: Distribution, facts: Facts) -> Sequence[Expr]:
    lo, hi = (
        facts.value(e) if nt.is_constant(e) and not e.is_infinite else None for e in dist.support(facts)
    )
    if lo is None or hi is None or hi - lo > MAX_LISTED:
        raise Misuse(
            f"beside values that are not whole, a Mixture's other parts need fixed ends at most {MAX_LISTED} "
            "apart. Truncate them, or choose the part with a Bernoulli parameter."
        )
    return [*map(sp.Integer, range(int(lo), int(hi) + 1))]


def _least(ends: Sequence[Expr], facts: Facts) -> Expr:
    region = Region(facts, {})
    below_all = (a for a in ends if all(a == b or region.nonnegative(b - a) for b in ends))
    return -sp.oo if -sp.oo in ends else next(below_all, -sp.oo)
