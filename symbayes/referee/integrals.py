"""A factor's integral, with any weight: by quadrature within quadrature, or else by sampling."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize.elementwise import find_root

from symbayes.read.syntax import Node
from symbayes.referee import quadrature, sampling
from symbayes.referee.joint import Factor
from symbayes.referee.model import Coordinate, Scope
from symbayes.referee.quadrature import DEGREE, Support
from symbayes.referee.runs import (
    EPSILON,
    Array,
    Index,
    Invalid,
    Logs,
    Mask,
    NoRoute,
    OverBudget,
    Points,
    Run,
    ln_sum,
    pooled,
)

Weight = Callable[[Scope], Array | Mask]  # never negative
LEVEL = "="  # a column of the points that is no coordinate: the value at which an expression is held
WINDOW = 5000  # integers on each side of the most probable one
KEPT = 400  # of the points in each call, to start a search from


@dataclass(frozen=True)
class Effort:
    """Each pair is for one dimension, and for two."""

    panels: tuple[int, int]
    tolerances: tuple[float, float]
    budget: float  # densities in a run
    draws: int  # for each dimension, in each round of sampling
    seed: int


QUICK = Effort((60, 7), (1e-9, 1e-4), 1e7, 400, 0)
USUAL = Effort((300, 12), (1e-12, 1e-7), 4e7, 800, 1)
HARD = Effort((2000, 24), (1e-12, 1e-7), 1e8, 5000, 2)


class Integral:
    def __init__(self, factor: Factor, effort: Effort) -> None:
        self.factor, self.effort = factor, effort
        self._visited: list[tuple[Points, Array]] = []
        self.windows: dict[str, Array] = {}
        self._samples: list[sampling.Sample] = []
        try:
            self.value = pooled(self._by_quadrature(None))
            self.windows = self._windows()
        except OverBudget:
            self._visited = []
            runs = self.runs(np.inf, strict=True)
            self._samples = [sampling.sample(factor, effort.draws, run) for run in runs]
            self._keep(self._samples[0].points, self._samples[0].ln_weights, 10 * KEPT)
            self.value = pooled(self.weighted(lambda _: np.ones(1)))

    @property
    def route(self) -> str:
        return "sampling" if self._samples else "quadrature" if self.factor.continuous else "sum"

    @property
    def visited(self) -> tuple[Points, Array]:
        """Points all over the range, the heaviest among them, with the logarithms of their weights."""
        points, heights = zip(*self._visited or [({}, np.empty(0))], strict=True)
        return {name: np.concatenate([p[name] for p in points]) for name in points[0]}, np.concatenate(
            heights
        )

    def runs(self, budget: float | None = None, strict: bool = False) -> list[Run]:
        """Only the evidence's are strict: a search may meet the one point at which a formula is 0/0."""
        wide, effort = int(self.factor.depth > 1), self.effort
        panels, tolerance = effort.panels[wide], effort.tolerances[wide]
        budget = budget or effort.budget
        return [
            Run(second, effort.seed, panels, tolerance, budget, self.windows, strict)
            for second in (False, True)
        ]

    def _windows(self) -> dict[str, Array]:
        """Where the mass of a long range lies, each integer is looked at: a weight may single it out."""
        (points, heights), found = self.visited, {}
        for name in (c.name for c in self.factor.coordinates if c.discrete and len(heights)):
            x, heaviest = points[name][heights > heights.max() - 30], points[name][heights.argmax()]
            if x.max() - x.min() > DEGREE or abs(heaviest) > DEGREE:
                first, last = np.clip([x.min(), x.max()], heaviest - WINDOW, heaviest + WINDOW)
                found[name] = np.arange(first - DEGREE, last + 2 * DEGREE, DEGREE)
        return found

    def weighted(self, weight: Weight) -> list[tuple[float, float]]:
        """The logarithms of each run's value and error."""
        if self._samples:
            return [sample.weighted(weight) for sample in self._samples]
        return self._by_quadrature(weight)

    def _by_quadrature(self, weight: Weight | None) -> list[tuple[float, float]]:
        if self.factor.depth > 2 or self._least_work() > self.effort.budget:
            raise OverBudget("its integral has too many dimensions for quadrature")
        found, faults, keep = [], [], None if weight else self._keep
        for run in self.runs(strict=not weight):
            try:
                value, error = nested(self.factor, {}, np.zeros(1), run, weight, keep=keep)
                found.append((value[0], error[0]))
            except Invalid as fault:
                faults.append(fault)
        if faults:
            raise NoRoute("a formula cancels beyond the digits of a float") if found else faults[0]
        return found

    def _least_work(self) -> float:
        run = self.runs()[0]
        work = float(self.factor.size * (30 * run.panels) ** self.factor.depth)
        for c in self.factor.coordinates:
            if c.discrete and not c.bound:
                law = Scope(self.factor.h, {}, run).reader(c.draw).law(c.draw.law)
                integers = np.nan_to_num(law.support.hi - law.support.lo).max() + 1
                work *= float(np.clip(integers, 0, 400)) + len(law.support.marks)
        return work

    def _keep(self, points: Points, heights: Array, most: int = KEPT) -> None:
        alive = np.flatnonzero(heights > -np.inf)
        order = alive[np.argsort(-heights[alive])]
        chosen = np.union1d(order[: most // 4], order[:: 1 + len(order) // most])
        self._visited.append(({name: x[chosen] for name, x in points.items()}, heights[chosen]))


def nested(
    factor: Factor,
    points: Points,
    ln_weight: Array,
    run: Run,
    weight: Weight | None = None,
    held: tuple[Node, Coordinate] | None = None,
    keep: Callable[[Points, Array], None] | None = None,
) -> Logs:
    """The integral over each coordinate that the points lack.

    With `held`, a coordinate is solved for so that an expression is at the LEVEL. That gives its density.
    """
    count, left = len(ln_weight), [c for c in factor.coordinates if c.name not in points]
    integrals = any(c.name in factor.continuous for c in left)
    if count > (most := 20000 // run.panels if integrals else 5000 if left else 1 + 200_000 // factor.size):
        chunks = [slice(start, start + most) for start in range(0, count, most)]
        found = [
            nested(factor, {k: x[s] for k, x in points.items()}, ln_weight[s], run, weight, held, keep)
            for s in chunks
        ]
        value, error = np.concatenate(found, axis=1)
        return value, error
    if not count:
        return ln_weight, ln_weight
    scope = Scope(factor.h, points, run)
    if not left:
        run.spend(count * factor.size)
        prior, likelihood, rounding = factor.ln(scope, count)
        value = prior + likelihood + ln_weight + (np.log(weight(scope), dtype=float) if weight else 0)
        value = np.where((prior + likelihood > -np.inf) & (ln_weight > -np.inf), value, -np.inf)
        if np.isnan(value).any() or (value == np.inf).any():
            raise NoRoute("its integrand is infinite or undefined at some points")
        if keep:
            keep(points, value)
        return value, value + np.log(rounding)

    def f(rows: Index, x: Array, ln_step: Array) -> Logs:
        inner = {name: column[rows] for name, column in points.items()} | {left[0].name: x}
        return nested(factor, inner, ln_weight[rows] + ln_step, run, weight, held, keep)

    support = quadrature.mended(scope.support(left[0]).rows(count))
    if held and held[1] == left[0]:
        return _at_roots(f, scope, held, support)
    landmarks = np.append(factor.h.landmarks, run.windows.get(left[0].name, ()))
    return quadrature.total(f, support, landmarks, run, jointly=True)


def _at_roots(f: quadrature.Integrand, scope: Scope, held: tuple[Node, Coordinate], support: Support) -> Logs:
    """Σ f(x)/|g′(x)| over the x at which g has its level."""
    (g, coordinate), count = held, len(support.lo)

    def excess(rows: Index) -> Callable[[Array], Array]:
        points = {name: x[rows] for name, x in scope.points.items()}
        return lambda x: Scope(scope.h, points | {coordinate.name: x}, scope.run).value(g) - points[LEVEL]

    first, last = np.arcsinh(support.reach(scope.h.landmarks, scope.run))
    t = np.sinh(np.linspace(first, last, 2 * scope.run.panels + 8))
    grid = support.at(t)[0]
    positive = excess(np.tile(np.arange(count), len(grid)))(grid.ravel()).reshape(grid.shape) > 0
    places, rows = np.nonzero(positive[1:] != positive[:-1])
    if not len(rows):
        return np.full(count, -np.inf), np.full(count, -np.inf)
    ends = grid[places, rows], grid[places + 1, rows]
    x = find_root(lambda x, i: excess(rows[i])(x), ends, args=(np.arange(len(rows)),), maxiter=100).x
    step = 1e-5 * np.exp(support.at(support.mapped(lambda a: a[rows]).t_of(x), rows)[1])
    slopes = []
    for below, above in [(x - step, x + step), (x - 2 * step, x + 2 * step)]:
        rise = abs(excess(rows)(above) - excess(rows)(below))
        slopes.append(rise / (above - below))
    doubt = abs(slopes[1] / slopes[0] - 1) + 8 * EPSILON * abs(scope.points[LEVEL][rows]) / rise
    real = doubt < 0.1  # and not a jump or a pole of g
    rows, doubt = rows[real], doubt[real]
    value, error = f(rows, x[real], -np.log(slopes[0][real]))
    return ln_sum(value, rows, count), ln_sum(np.logaddexp(error, value + np.log(doubt)), rows, count)
