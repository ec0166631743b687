"""Panels and degrees for Gauss's rule, judged by how fast Legendre's coefficients fall."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from heapq import heappop, heappush
from itertools import count, pairwise, product
from math import inf, log

import numpy as np
from numpy.polynomial import legendre

from symbayes import progress
from symbayes.evaluate.quadrature.ascent import Points
from symbayes.evaluate.quadrature.charts import Sides
from symbayes.evaluate.quadrature.estimate.search import Mode, Scout

TRIAL_POINTS = {1: 24, 2: 16, 3: 10}  # along each axis, by the dimensions
MOST_PANELS, MOST_OPERATIONS = 4000, 4e9
FARTHEST = 2.0**40
GRADING = 24  # a panel is no wider than so many times its distance from a mode, or the mode's width


@dataclass(frozen=True)
class Panel:
    sides: Sides
    points: tuple[int, ...]


@dataclass(frozen=True)
class Splits:
    """What differs from one run to another."""

    cuts: tuple[float, ...]  # the first ones, on each axis
    share: float  # of a side, at which it is cut
    open_ends: bool  # whether a rule may take a whole tail, and not only a finite stretch


@dataclass(frozen=True)
class _Trial:
    sides: Sides
    log_mass: float
    decay: list[tuple[int, float, float]]  # for each axis: a degree, ln of its coefficient, and the slope

    def needs(self, log_tolerance: float) -> list[float]:
        """An n-point rule errs by about the coefficient of degree 2n."""
        excess = self.log_mass - log_tolerance
        return [max(2, (k + (excess + size) / slope) / 2 + 1) for k, size, slope in self.decay]


@cache
def _transform(n: int) -> tuple[Points, Points, Points]:
    """Nodes, weights, and the matrix from values to coefficients."""
    x, w = legendre.leggauss(n)
    return x, w, (legendre.legvander(x, n - 1) * w[:, None] * (np.arange(n) + 0.5)).T


def _nodes(lo: float, hi: float, x: Points) -> tuple[Points, Points]:
    """u, and ln du/dx. An open side is linear in 1/(1 + eᵘ), in which a regular end is regular."""
    if hi - lo < inf:
        return (lo + hi + (hi - lo) * x) / 2, np.full_like(x, log((hi - lo) / 2))
    share = (1 + x) / 2
    u = np.logaddexp(lo if hi == inf else -hi, np.log1p(-share)) - np.log(share)
    return u if hi == inf else -u, np.logaddexp(0, -u) - np.log1p(x)


def _tried(f: Scout, sides: Sides) -> _Trial:
    d = len(sides)
    x, w, transform = _transform(n := TRIAL_POINTS[d])
    nodes, stretches = zip(*(_nodes(*side, x) for side in sides), strict=True)
    logs, signs = f.signed_logs(np.stack(np.meshgrid(*nodes, indexing="ij"), axis=-1).reshape(-1, d))
    # The nodes are rounded too, by a share of the side that is large where a narrow peak lies far out.
    blur = max((1 + max(-lo, hi)) / (hi - lo) if hi - lo < inf else 0 for lo, hi in sides)
    noise = 2e-14 * (10 + abs(logs.max()) + blur)
    logs = logs.reshape((n,) * d) + sum(np.ix_(*stretches))
    if (top := logs.max()) == -inf:
        return _Trial(sides, -inf, [])
    values, decay = signs.reshape(logs.shape) * np.exp(logs - top), []
    for j in range(d):
        sizes = np.abs(np.tensordot(transform, values, (1, j))).reshape(n, -1).max(axis=1)
        sizes = np.maximum(np.maximum.accumulate(sizes[::-1])[::-1] / sizes.max(), min(noise, 1e-3))
        k = max(1, min(n - 2, int(sizes.argmin())))
        decay.append((k, log(sizes[k]), max(log(sizes[k // 2] / sizes[k]) / (k - k // 2), 1e-3)))
    # A tail that falls slowly has its mass far beyond the nodes.
    lengths = sum(log(max(lo, -hi, 1)) for lo, hi in sides if hi - lo == inf)
    return _Trial(sides, float(top + lengths + log(w.max()) * d + log(np.abs(values).sum())), decay)


def _too_wide(sides: Sides, modes: Sequence[Mode]) -> int | None:
    """An axis along which the nodes could miss a mode."""
    lo, hi = np.array(sides).T
    for mode in modes:
        distance = max(1, np.max(np.maximum(lo - mode.centre, mode.centre - hi) / mode.widths))
        inside = (lo < mode.centre) & (mode.centre < hi) & (distance < 8)
        depth = np.abs(mode.centre - np.clip(0, lo, hi))  # the nodes of an open side thin out with it
        lengths = np.where(hi - lo < inf, hi - lo, np.where(inside, 4 * np.exp(depth), 2)) / mode.widths
        if lengths.max() > GRADING * distance:
            return int(lengths.argmax())
    return None


def _parts(sides: Sides, j: int, share: float) -> list[Sides]:
    lo, hi = sides[j]
    if hi - lo < inf:
        cut = lo + share * (hi - lo)
    elif lo == -hi:
        cut = 0.0
    else:
        cut = min(hi, -1) / share if lo == -inf else max(lo, 1) / share
    return [(*sides[:j], side, *sides[j + 1 :]) for side in [(lo, cut), (cut, hi)]]


def panels(f: Scout, modes: Sequence[Mode], bits: int, splits: Splits) -> tuple[list[Panel], float, float]:
    """The panels that matter, about ln ∫|f|, and ln of the mass that no rule could resolve."""
    most = max(20, bits // 4) if f.dimensions == 1 else max(12, bits // 3)
    line = [*pairwise([-inf, *splits.cuts, inf])]
    fresh: list[Sides] = [*product(line, repeat=f.dimensions)]
    heap: list[tuple[float, int, _Trial]] = []
    done, serial, limit = [], count(), f.operations + MOST_OPERATIONS
    scale, unresolved = modes[0].log_mass, -inf
    while fresh or heap:
        if fresh:
            if (j := _too_wide(sides := fresh.pop(), modes)) is not None and _divisible(*sides[j]):
                fresh += _parts(sides, j, splits.share)
            else:
                trial = _tried(f, sides)
                heappush(heap, (-trial.log_mass, made := next(serial), trial))
                progress.advance("dividing the domain", made)
            continue
        trial, tolerance = heappop(heap)[2], scale - bits * log(2) - 2 - f.dimensions
        if trial.log_mass < tolerance:
            continue
        needs = [
            need if hi - lo < inf else 1.5 * need if splits.open_ends else inf
            for need, (lo, hi) in zip(trial.needs(tolerance), trial.sides, strict=True)
        ]
        j = max(range(f.dimensions), key=needs.__getitem__)
        if needs[j] <= most:
            done.append(Panel(trial.sides, tuple(map(_rounded_up, needs))))
            scale = max(scale, trial.log_mass - 2 * f.dimensions)
        elif made < MOST_PANELS and f.operations < limit and _divisible(*trial.sides[j]):
            fresh = _parts(trial.sides, j, splits.share)
        else:
            done.append(Panel(trial.sides, (TRIAL_POINTS[f.dimensions],) * f.dimensions))
            smoothness = max(size for _, size, _ in trial.decay) if _is_bounded(trial.sides) else 0
            unresolved = np.logaddexp(unresolved, trial.log_mass + smoothness)
    return done, scale, unresolved


def _is_bounded(sides: Sides) -> bool:
    return all(hi - lo < inf for lo, hi in sides)


def _divisible(lo: float, hi: float) -> bool:
    nearest = max(lo, -hi, 0)
    return nearest < FARTHEST and hi - lo > 2.0**-44 * max(nearest, 2.0**-8)


def _rounded_up(need: float) -> int:
    """To four binary digits, so that panels share their tables of nodes."""
    step = 1 << max(0, int(need).bit_length() - 4)
    return -int(-need // step) * step
