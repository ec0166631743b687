"""The marginals of a density, in floats. They are for the eye, and prove nothing.

Up to three variables take a grid that is refined about the mass. More, or a narrow ridge, take samples.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sympy import Expr

from symbayes import notation as nt
from symbayes import progress
from symbayes.errors import OutOfReach
from symbayes.evaluate.program import distinct_rows
from symbayes.evaluate.roots import Landscape
from symbayes.evaluate.roots.climb import FLOAT_JETS
from symbayes.precision import precision

Array = Any
Density = Callable[[Array], Array]  # from points, one a row
NODES = {1: 900, 2: 260, 3: 60}  # on each axis
WORK = 30_000_000  # points times rows of data
WALKERS, SWEEPS = 1500, 300


@dataclass(frozen=True)
class Hill:
    """Where a search for the mass starts."""

    centre: Array
    covariance: Array


@dataclass(frozen=True)
class Marginal:
    edges: Array
    masses: Array  # of the cells between the edges; they sum to 1
    sampled: bool = False

    @property
    def x(self) -> Array:
        return (self.edges[1:] + self.edges[:-1]) / 2

    @property
    def density(self) -> Array:
        return self.masses / np.diff(self.edges)

    def below(self, x: Array) -> Array:
        return np.interp(x, self.edges, np.cumsum([0, *self.masses]))

    def quantile(self, p: Array) -> Array:
        return np.interp(p, np.cumsum([0, *self.masses]), self.edges)


@dataclass(frozen=True)
class Marginals:
    of: dict[Expr, Marginal]
    log_mass: float | None = None  # ln ∫ density; samples do not give it


def rows_in(expr: Expr) -> int:
    """How many times over the data make an evaluation's work."""
    columns = (c for fold in expr.atoms(nt.Fold) if nt.parameters_of(fold) for c in fold.atoms(nt.Column))
    return max((len(distinct_rows((column,))[1]) for column in columns), default=1)


def in_floats(expr: Expr, land: Landscape) -> Density:
    with precision(128):
        function = FLOAT_JETS.function(expr, land.variables, land.evaluator.trusting.balls_at(128, 53))

    def at(points: Array) -> Array:
        chunks = np.array_split(points, 1 + len(points) * min(rows_in(expr), 256) // 200_000)
        return np.concatenate([function(*chunk.T) + np.zeros(len(chunk)) for chunk in chunks])

    return at


def log_density(land: Landscape) -> Density:
    """−∞ outside the walls."""
    height, walls = in_floats(land.log_density, land), [in_floats(wall, land) for wall in land.walls]

    def at(points: Array) -> Array:
        value = height(points)
        inside = np.all([np.isfinite(value), *(wall(points) > 0 for wall in walls)], axis=0)
        return np.where(inside, value, -np.inf)

    return at


def ends(land: Landscape, x: Expr) -> tuple[float, float]:
    """An end that moves with another variable counts as none."""
    lo, hi = (None if end.is_infinite else land.constant(end) for end in land.limits[x])
    return -np.inf if lo is None else lo, np.inf if hi is None else hi


def marginals(land: Landscape, hills: Sequence[Hill]) -> Marginals:
    size, points = len(land.limits), WORK // rows_in(land.log_density)
    scale = np.sqrt(np.diag(hills[0].covariance))
    ridge = np.linalg.eigvalsh(hills[0].covariance / np.outer(scale, scale))[0] < 0.01 * size
    nodes = min(NODES.get(size, 0), int((points / 2) ** (1 / size)))
    if nodes >= 40 and not ridge:
        return _on_grid(land, hills, nodes)
    if points < WALKERS * SWEEPS // 4 or size > 30:
        raise OutOfReach("the density is too costly to draw")
    return _sampled(land, hills)


def _on_grid(land: Landscape, hills: Sequence[Hill], nodes: int) -> Marginals:
    height, variables = log_density(land), land.variables
    first = [_around(hills, i, *ends(land, x), nodes) for i, x in enumerate(variables)]
    rough = _integrated(height, first)[0]
    fine, log_mass = _integrated(height, [_refined(m, nodes) for m in rough])
    return Marginals(dict(zip(variables, fine, strict=True)), log_mass)


def _around(hills: Sequence[Hill], i: int, lo: float, hi: float, nodes: int) -> Array:
    """Edges that are close at each hill, and ever wider apart away from it."""
    edges = []
    for hill in hills:
        centre, width = hill.centre[i], np.sqrt(hill.covariance[i, i])
        low, high = np.arcsinh(np.clip((np.array([lo, hi]) - centre) / width, -1e4, 1e4))
        edges.append(centre + width * np.sinh(np.linspace(low, high, max(nodes // len(hills), 12))))
    return np.unique(np.clip(np.concatenate(edges), lo, hi))


def _refined(rough: Marginal, nodes: int) -> Array:
    """Edges shared among the mass, the range that holds it, and the tails."""
    window = rough.quantile([1e-3, 1 - 1e-3])
    blend = (
        rough.below(rough.edges)
        + np.interp(rough.edges, window, [0, 1])
        + np.linspace(0, 1, len(rough.edges))
    )
    return np.unique(np.interp(np.linspace(0, 3, nodes + 1), blend, rough.edges))


def _integrated(height: Density, edges: Sequence[Array]) -> tuple[list[Marginal], float]:
    progress.advance("drawing", 0)
    grid = np.stack(np.meshgrid(*((e[1:] + e[:-1]) / 2 for e in edges), indexing="ij"), axis=-1)
    logs = height(grid.reshape(-1, len(edges))).reshape(grid.shape[:-1])
    logs = logs + sum(np.meshgrid(*(np.log(np.diff(e)) for e in edges), indexing="ij", sparse=True))
    if min(map(len, edges)) < 12 or not np.isfinite(top := logs.max()):
        raise OutOfReach("floats cannot resolve the density")
    masses = np.exp(logs - top)
    total = masses.sum()
    sums = (np.moveaxis(masses, i, 0).reshape(len(e) - 1, -1).sum(axis=1) for i, e in enumerate(edges))
    return [Marginal(e, m / total) for e, m in zip(edges, sums, strict=True)], float(top + np.log(total))


def _sampled(land: Landscape, hills: Sequence[Hill]) -> Marginals:
    """Differential evolution: each walker tries a step along the line between two of the others."""
    random, height, size = np.random.default_rng(0), log_density(land), len(land.limits)
    draws = [random.multivariate_normal(h.centre, h.covariance, 8 * WALKERS, method="eigh") for h in hills]
    x = random.permutation(np.concatenate(draws))
    if len(x := x[height(x) > -np.inf][:WALKERS]) < 10 * size:
        raise OutOfReach("too few samples fall inside the walls")
    x = x[np.arange(WALKERS) % len(x)]
    here, kept = height(x), []
    for sweep in range(SWEEPS):
        progress.advance("drawing", sweep, SWEEPS)
        stride = 1 if sweep % 10 == 0 else random.uniform(0.3, 2, (WALKERS, 1)) / np.sqrt(size)
        there = height(tried := x + stride * (random.permutation(x) - random.permutation(x)))
        taken = np.log(random.random(WALKERS)) < there - here
        x, here = np.where(taken[:, None], tried, x), np.where(taken, there, here)
        kept += [x] * (sweep >= SWEEPS // 3)
    columns = np.concatenate(kept).T
    return Marginals({x: _histogram(c) for x, c in zip(land.variables, columns, strict=True)})


def _histogram(values: Array) -> Marginal:
    window = np.quantile(values, [5e-3, 1 - 5e-3])
    levels = np.quantile(values, np.linspace(0, 1, 400))
    blend = np.linspace(0, 1, 400) + np.interp(levels, window, [0, 1])
    edges = np.unique(np.interp(np.linspace(0, 2, 41), blend, levels))
    counts = np.histogram(values, edges)[0]
    smooth = np.convolve(np.pad(counts / np.diff(edges), 1, "edge"), [1, 2, 1], "valid") * np.diff(edges)
    smooth[[0, 1, -2, -1]] = counts[[0, 1, -2, -1]]  # the tails' cells are too unequal to average
    return Marginal(edges, smooth / smooth.sum(), True)
