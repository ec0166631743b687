"""The evidence for a hypothesis, and the posterior of an expression in its parameters."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import pairwise
from math import prod

import numpy as np
from flint import arb

from symbayes.read.syntax import Node, parse, unparse
from symbayes.referee.integrals import LEVEL, USUAL, Effort, Integral, Weight, nested
from symbayes.referee.joint import Factor
from symbayes.referee.model import Hypothesis, Scope
from symbayes.referee.peaks import heaviest, highest, peaks
from symbayes.referee.runs import (
    Array,
    Diverges,
    Invalid,
    Logs,
    Mask,
    NoRoute,
    Points,
    Run,
    close,
    pooled,
    quietly,
)

UNSEEN = 1e-3  # the most probability that is allowed for an event in which no node fell
CANDIDATES = 60


class Posterior:
    def __init__(self, h: Hypothesis, effort: Effort = USUAL) -> None:
        self.h, self.effort, self.joint = h, effort, Factor.of(h)
        self._integrals: dict[Factor, Integral | NoRoute] = {}

    @quietly
    def integral(self, factor: Factor) -> Integral:
        if factor not in self._integrals:
            try:
                self._integrals[factor] = Integral(factor, self.effort)
            except NoRoute as obstacle:
                self._integrals[factor] = obstacle
        if isinstance(found := self._integrals[factor], NoRoute):
            raise found
        return found

    @property
    def sampled(self) -> bool:
        return any(isinstance(i, Integral) and i.route == "sampling" for i in self._integrals.values())

    @property
    def blind(self) -> bool:
        """Whether an integral came to 0, which may only mean that it underflows, or that no node met it."""
        return any(isinstance(i, Integral) and i.value == 0 for i in self._integrals.values())

    @cached_property
    def restriction(self) -> arb:
        """The prior probability of the `given`."""
        share: arb = prod(self.integral(factor).value for factor in self.joint.restriction().separated())
        if share == 0:
            raise NoRoute("no point was found at which the `given` holds")
        return share

    @cached_property
    def evidence(self) -> arb:
        """An improper prior counts as 1, or as 1/x. The evidence is 0 if no possible point was found."""
        factors, share = self.joint.separated(), self.restriction
        for factor in factors:  # data that are impossible stay so, though another factor diverges
            with suppress(Diverges):
                if self.integral(factor).value == 0:
                    return arb(0)
        return prod(self.integral(factor).value for factor in factors) / share

    @quietly
    def ln_prior_and_likelihood(self, points: Points) -> tuple[Array, Array]:
        count = max(map(len, points.values()), default=1)
        prior, likelihood, _ = self.joint.ln(Scope(self.h, points, Run(False)), count)
        return prior - float(self.restriction.log()), likelihood

    def about(self, node: Node) -> Integral:
        """The integral over the parameters that an expression's posterior depends on."""
        if self.evidence == 0:
            raise NoRoute("no point was found at which the data are possible")
        return self.integral(self.joint.separated(self.h.behind(node))[0])

    @quietly
    def expectation(self, node: Node, weight: Weight, loosest: float = 0.3) -> arb:
        integral = self.about(node)
        return pooled(integral.weighted(weight), loosest) / integral.value

    def chance(self, node: Node, holds: Weight) -> arb:
        found = self.expectation(node, holds, np.inf)  # that a chance is tiny is worth knowing
        exhaustive = self.about(node).route == "sum" and not self.about(node).windows
        return arb(0, UNSEEN) if found == 0 and not exhaustive else found

    def probability(self, event: str) -> arb:
        node = parse(event, "the event", "condition")
        return self.chance(node, lambda scope: scope.value(node))


class Marginal:
    """The posterior of one expression."""

    def __init__(self, posterior: Posterior, expression: str) -> None:
        self.posterior, self.h = posterior, posterior.h
        self.g = parse(expression, "the expression", "expression")
        self.below = cache(self._below)

    def _expected(self, f: Callable[[Array], Array]) -> arb:
        return self.posterior.expectation(self.g, lambda scope: f(scope.value(self.g)))

    @cached_property
    def mean(self) -> arb:
        for divisor in map(partial(Marginal, self.posterior), _divisors(self.g)):
            if self.h.behind(divisor.g) and not divisor.discrete and divisor.passes_zero:
                raise Diverges(f"{unparse(divisor.g)} passes through 0")
        above = self._expected(lambda g: np.maximum(g, 0))
        found = above - self._expected(lambda g: np.maximum(-g, 0)) if self._seen.min() < 0 else above
        if abs(found) > 1e100 * (1 + float(np.median(abs(self._seen)))):
            raise Invalid(f"{unparse(self.g)} can be infinite")
        return found

    @property
    @quietly
    def passes_zero(self) -> bool:
        """A pole may lie so far out that no quadrature feels it, and still the mean does not exist."""
        values, run = self._weighed[0], self.posterior.about(self.g).runs()[0]
        return bool(values.min() < 0 < values.max() and self._ln_densities(run, np.zeros(1))[0][0] > -np.inf)

    @cached_property
    def sd(self) -> arb:
        centre = float(self.mean)
        variance = self._expected(lambda g: (g - centre) ** 2) - arb(
            0, (self.mean.rad() + 1e-15 * abs(centre)) ** 2
        )
        return variance.nonnegative_part().sqrt() if variance > 0 else arb(0, abs(variance).upper().sqrt())

    def _below(self, x: float) -> arb:
        """P(g ≤ x)."""

        def holds(scope: Scope) -> Mask:
            g = scope.value(self.g)
            return (g < x) | close(g, np.array(x))

        return self.posterior.chance(self.g, holds)

    def quantile(self, p: float, near: float | None = None) -> arb:
        """It lies between a place with surely less than p below it, and one with surely more.

        The search begins at `near`, so a value that is right is confirmed by two integrals.
        """
        start = float(np.quantile(self._seen, p)) if near is None else near
        whole = self.posterior.about(self.g).value
        doubt = max(float(whole.rad() / whole.mid()), self.posterior.about(self.g).runs()[0].tolerance)
        width = float(np.subtract(*np.quantile(self._seen, [0.75, 0.25])))
        least = 30 * doubt * (min(width, abs(start)) or width or 1) + 1e-13 * abs(start)

        def side(x: float) -> int:
            return -1 if self.below(x) < p else 1 if self.below(x) > p else 0

        def beyond(way: int) -> float:
            for k in range(60):
                if side(x := start + way * least * 16**k) == way:
                    return float(x)
            raise NoRoute("the distribution function does not pass the level")

        lo, hi = beyond(-1), beyond(1)
        # A value that is wrong needs only a few digits to show it.
        while hi - lo > 40 * least + 1e-12 * abs(lo) + (0 if near is None else abs(lo - near) / 100):
            if not (way := side(middle := (lo + hi) / 2)):
                break
            lo, hi = (middle, hi) if way < 0 else (lo, middle)
        return arb((lo + hi) / 2, (hi - lo) / 2 + 1e-13 * abs(lo))

    @cached_property
    def discrete(self) -> bool:
        return self.h.only_discrete(self.g)

    @cached_property
    @quietly
    def _weighed(self) -> tuple[Array, Array]:
        points, heights = self.posterior.about(self.g).visited
        values = Scope(self.h, points, Run(False)).value(self.g)
        if values.ndim > 1 or np.isnan(values).any():
            raise NoRoute(f"{unparse(self.g)} is not a number everywhere")
        return values + np.zeros_like(heights), heights - heights.max()

    @property
    def _seen(self) -> Array:
        """The values at the points that are not negligible."""
        values, heights = self._weighed
        return values[heights > -60]

    def _ln_densities(self, run: Run, levels: Array) -> Logs:
        """Not yet divided by the evidence. They are masses if the expression is discrete."""
        integral, levels = self.posterior.about(self.g), levels.ravel()
        factor, nothing = integral.factor, np.zeros(len(levels))
        if integral.route == "sampling":
            raise NoRoute("a sample gives no density")
        if self.discrete:
            return nested(
                factor, {LEVEL: levels}, nothing, run, lambda s: close(s.value(self.g), s.points[LEVEL])
            )
        run = replace(run, tolerance=min(run.tolerance, 1e-8))  # there is one dimension fewer
        if (name := unparse(self.g)) in factor.continuous:
            return nested(factor, {name: levels}, nothing, run)
        points = {name: x[:: 1 + len(x) // 50] for name, x in integral.visited[0].items()}

        def g_with(changes: Points) -> Array:
            return Scope(self.h, points | changes, run).value(self.g)

        moving = [c for c in factor.coordinates if (g_with({c.name: points[c.name] / 2}) != g_with({})).any()]
        if not moving or moving[-1].discrete or moving[-1].bound:
            raise NoRoute(f"{name} cannot be solved for a continuous parameter")
        return nested(factor, {LEVEL: levels}, nothing, run, held=(self.g, moving[-1]))

    @quietly
    def density(self, x: float) -> arb:
        integral = self.posterior.about(self.g)
        found = [self._ln_densities(run, np.array([x])) for run in integral.runs()]
        return pooled([(value[0], error[0]) for value, error in found]) / integral.value

    @quietly
    def mode(self, near: float = np.nan) -> arb:
        """The highest point that a search finds. Of equally high ones, it is the nearest to `near`."""
        (values, heights), runs = self._weighed, self.posterior.about(self.g).runs()
        surfaces = [partial(self._ln_densities, run) for run in runs]
        if self.discrete:
            distinct, places = np.unique(values, return_inverse=True)
            likely = np.argsort(-np.bincount(places, np.exp(heights)))[:CANDIDATES]
            seen = distinct[np.append(likely, np.argmin(np.nan_to_num(abs(distinct - near))))]
            return heaviest(surfaces, seen[:, None], np.array([near]))[0]
        if np.isfinite(near):  # a faint pole is higher than any peak, but only nearer than a search comes
            beside = near + np.outer([-1, 1], [1e-4, 1e-6, 1e-8]) * (abs(near) or 1)
            logs = surfaces[0](beside.reshape(-1, 1))[0].reshape(2, 3)
            if ((np.diff(logs) > 0.2) & (np.diff(logs) < np.inf)).all(axis=1).any():
                raise NoRoute("the density has a pole, or a very narrow peak")
            if (logs[:, -1] == -np.inf).all() and np.isclose(values, near, 1e-3, 1e-6).any():
                raise NoRoute("the expression turns back there, so its roots cannot be told apart")
        one = len(self.posterior.about(self.g).factor.continuous) == 1
        seen = np.quantile(self._seen, np.linspace(0, 1, CANDIDATES * (10 if one else 1)), method="nearest")
        searches = [
            peaks(f, seen[:, None], np.array([near]), run.random, depth=3)
            for f, run in zip(surfaces, runs, strict=True)
        ]
        found, margin = highest(surfaces, searches)[0][0], 1e-2 * np.ptp(np.quantile(seen, [0.25, 0.75]))
        # Where an expression turns back, its two roots are too near to be told apart.
        bare = unparse(self.g) in self.posterior.about(self.g).factor.continuous
        turning = not (bare or seen.min() + margin < found < seen.max() - margin)
        return found + arb(0, 2 * margin if turning else 0)


def _divisors(node: Node) -> Iterator[str]:
    if node.kind == "product":
        yield from (unparse(part) for sign, part in pairwise(node.parts) if sign.text == "/")
    for part in node.parts:
        yield from _divisors(part)
