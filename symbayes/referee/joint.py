"""The logarithms of the prior and the likelihood, as sums over a hypothesis's lines."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from symbayes.read.syntax import Node
from symbayes.referee.model import Coordinate, Draw, Hypothesis, Scope
from symbayes.referee.runs import EPSILON, Array, Index, Invalid, Mask, NoRoute, Run

NEGLIGIBLE = -600.0  # where a log prior is below this, a fault may be one of floats and not of the model


@dataclass(frozen=True)
class Factor:
    """Some lines of a hypothesis, with the priors of all the parameters in them."""

    h: Hypothesis
    priors: tuple[Draw, ...]
    conditions: tuple[Node, ...]
    observations: tuple[Draw, ...]
    flattened: tuple[Draw, ...] = ()  # priors that count as 1 wherever they are above 0

    @staticmethod
    def of(h: Hypothesis) -> "Factor":
        return Factor(h, tuple(h.priors), tuple(h.conditions), tuple(h.observations))

    @cached_property
    def coordinates(self) -> list[Coordinate]:
        """Parents come before children. Within that, the discrete come first."""
        own = [c for c in self.h.coordinates if c.draw in self.priors]
        return sorted(own, key=lambda c: not c.discrete or bool(self.h.behind(c.draw.law) - {c.draw.name}))

    @cached_property
    def continuous(self) -> list[str]:
        return [c.name for c in self.coordinates if not c.discrete and not c.bound]

    @cached_property
    def depth(self) -> int:
        """Of the nested integrals, with the normalising constant of a Density that moves with a parameter."""
        draws = [d for d in (*self.priors, *self.observations) if d.law.parts[0].text == "Density"]
        return len(self.continuous) + any(self.h.behind(d.law) - {d.name} for d in draws)

    @cached_property
    def size(self) -> int:
        """About how many densities one point costs."""
        return len(self.coordinates) + sum(len(places) for places, _ in self._distinct.values()) or 1

    @cached_property
    def _distinct(self) -> dict[Draw, tuple[Index, Array]]:
        """The data to look up, and how often each counts: equal data with one law have equal densities."""
        scope, found = Scope(self.h, {}, Run(False)), {}
        for draw in self.observations:
            law, x = scope.reader(draw).law(draw.law), scope.value(draw.target).ravel()
            if law.parts or law.ln(x[:1]).ndim == 2:
                found[draw] = np.arange(len(x)), np.ones((1, 1))
            else:
                _, places, counts = np.unique(x, return_index=True, return_counts=True)
                found[draw] = places, counts[:, None].astype(float)
        return found

    def separated(self, together: Collection[str] = ()) -> list["Factor"]:
        """Factors that share no parameter, whose integrals multiply. The first has all of `together`."""
        lines = [self.h.behind(d.law) | {d.name} for d in self.priors]
        lines += map(self.h.behind, [*self.conditions, *(d.law for d in self.observations)])
        groups: list[frozenset[str]] = []
        for names in filter(None, [*lines, frozenset(together)]):
            groups = [names.union(*(g for g in groups if g & names)), *(g for g in groups if not g & names)]
        return [self._within(group) for group in [*groups, frozenset()]]

    def _within(self, names: frozenset[str]) -> "Factor":
        def belongs(node: Node) -> bool:
            return bool(self.h.behind(node) & names) if names else not self.h.behind(node)

        priors = tuple(d for d in self.priors if d.name in names)
        observations = tuple(d for d in self.observations if belongs(d.law))
        return Factor(self.h, priors, tuple(filter(belongs, self.conditions)), observations)

    def restriction(self) -> "Factor":
        """Its integral is the prior probability of the `given`. Descendants integrate to 1."""
        names = frozenset[str]().union(*map(self.h.behind, self.conditions))
        for draw in reversed(self.priors):
            names |= self.h.behind(draw.law) if draw.name in names else set()
        if any(c.improper for c in self.coordinates if c.draw.name in names):
            raise Invalid("`given` restricts an improper prior")
        return replace(self, priors=tuple(d for d in self.priors if d.name in names), observations=())

    def ln(self, scope: Scope, count: int) -> tuple[Array, Array, Array]:
        """The log prior, not renormalised for a `given`; the log likelihood; and their rounding error."""
        prior, likelihood, bulk = np.zeros(count), np.zeros(count), np.ones(count)
        for condition in self.conditions:
            prior += np.log(scope.value(condition))
        uncounted = np.zeros(count)
        for draws, total in [(self.priors, prior), (self.observations, likelihood)]:
            for draw in draws:
                ln, size = self._line(scope, draw, prior + uncounted > NEGLIGIBLE)
                if draw in self.flattened:
                    uncounted, ln, size = uncounted + ln, np.log(ln > -np.inf, dtype=float), np.zeros(1)
                total[:] = np.where((prior > -np.inf) & (total > -np.inf), total + ln, -np.inf)
                bulk += np.nan_to_num(size, posinf=0)
        return prior, likelihood, 4 * EPSILON * bulk

    def _line(self, scope: Scope, draw: Draw, alive: Mask) -> tuple[Array, Array]:
        """One line's log density, and the size of the terms that cancel in it."""
        reader = scope.reader(draw)
        places, counts = self._distinct.get(draw, (slice(None), np.ones((1, 1))))
        law, x = reader.law(draw.law), np.atleast_2d(scope.value(draw.target))[places]
        ln = np.atleast_2d(law.ln(x))
        if len(x) != (law.parts or len(ln)):
            raise Invalid(f"line {draw.law.line} joins lists of different lengths")
        for cause, where in reader.faults:
            if scope.run.strict and (where & alive).any():
                raise Invalid(f"in line {draw.law.line}, {cause} where the prior is above 0")
        if (np.isnan(ln) & alive).any() and not self.continuous:
            raise NoRoute(f"SciPy has no density for line {draw.law.line}")
        ln = np.where(np.isnan(ln), -np.inf, ln)
        sizes = [*reader.sizes, abs(x)] if reader.sizes and law.support.discrete else reader.sizes
        bulk = sum((size * np.log(2 + size) for size in sizes), abs(ln))
        return (counts * ln).sum(axis=0), (counts * bulk).sum(axis=0)
