"""The peaks of a function that may have walls, kinks and noise, by search."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from flint import arb

from symbayes.referee.runs import Array, Logs, NoRoute

Surface = Callable[[Array], Logs]  # of points, one in each row
DEPTH = 25.0  # a peak so far below the highest, in logarithms, is not looked for
MAX_DIMENSIONS = 5
ALONG = np.array([0.003, 0.015, 0.05, 0.2, 0.45, 0.7, 0.9])  # of the way to a peak, where a valley is sought


@dataclass(frozen=True)
class Peaks:
    places: Array  # the first is the highest
    heights: Array
    complete: bool  # each point that was seen lies on the slope of one of them
    spread: Array  # the size of the region that was searched


def _bounds(f: Surface, x: Array) -> tuple[Array, Array]:
    value, error = f(x)
    doubt = np.nan_to_num(np.exp(error - value), posinf=0)
    return value - doubt, value + doubt


def peaks(f: Surface, seen: Array, near: Array, random: np.random.Generator, depth: float = DEPTH) -> Peaks:
    """Climb from the highest points that a valley parts from every peak so far.

    Of peaks that are equally high, the first is the nearest to `near`, whose unknown coordinates are nan.
    """
    if seen.shape[1] > MAX_DIMENSIONS:
        raise NoRoute(f"a search in {seen.shape[1]} dimensions passes the referee's limit")
    heights = _bounds(f, seen)[0]
    if not np.isfinite(heights.max(initial=-np.inf)):
        raise NoRoute("no possible point was found")
    order = np.argsort(-heights)[: (heights > heights.max() - depth).sum()]
    left = seen[order]
    spread = np.subtract(*np.quantile(left, [0.9, 0.1], axis=0)) + 1e-9 * abs(left[0]) + 1e-200
    starts, places = np.array([np.where(np.isnan(near), left[0], near), left[0]]), np.empty((0, len(near)))
    climbers = np.empty((0, len(near)))
    for _ in range(4):
        tops = _climbed(f, starts, spread / 300, random)
        places, climbers = np.concatenate([places, tops]), np.concatenate([climbers, starts])
        left = _parted(f, left, _apart([*tops, *starts], spread))
        if not len(left):
            break
        starts = left[np.unique(np.geomspace(1, len(left), 8).astype(int) - 1)]
    low, high = _bounds(f, places)
    distance = np.nan_to_num((places - near) / spread) ** 2
    order = np.lexsort([-low, np.where(high + 1e-9 >= low.max(), distance.sum(axis=1), np.inf)])
    order = order[low[order] > low.max() - depth]
    # A climber may leap from a low, narrow peak onto the slope of a higher one.
    leapt = len(_parted(f, climbers[2:], _apart([*places], spread)))
    return Peaks(places[order], low[order], not (len(left) or leapt), spread)


def _parted(f: Surface, points: Array, anchors: Sequence[Array]) -> Array:
    """Those from which the way to each anchor dips."""
    heights = _bounds(f, points)[0] if len(points) else np.empty(0)
    for anchor in anchors:
        if len(points):
            between = points + ALONG[:, None, None] * (anchor - points)
            path = _bounds(f, between.reshape(-1, len(anchor)))[1].reshape(len(ALONG), -1)
            dips = (path < heights - 1e-6).any(axis=0)
            points, heights = points[dips], heights[dips]
    return points


def _apart(points: Sequence[Array], spread: Array) -> list[Array]:
    return [
        x for i, x in enumerate(points) if not any((abs(x - y) < 1e-4 * spread).all() for y in points[:i])
    ]


def _climbed(f: Surface, starts: Array, radius: Array, random: np.random.Generator) -> Array:
    """An evolution strategy from each start: the best of the trial steps shape the next ones."""
    (count, d), places = starts.shape, starts.copy()
    heights, shapes, trials = _bounds(f, places)[0], np.tile(np.eye(d), (count, 1, 1)), 20 * d - 5
    memory, active = 1 - 0.9 / np.sqrt(d), np.arange(count)
    for _ in range(80 * d):
        z = random.normal(size=(len(active), trials, d)) * random.lognormal(-0.3, 1, (len(active), trials, 1))
        steps = z @ np.linalg.cholesky(shapes[active]).transpose(0, 2, 1)
        tried = places[active, None] + steps * radius
        found, high = (x.reshape(-1, trials) for x in _bounds(f, tried.reshape(-1, d)))
        noise = np.nan_to_num(high - found).min(axis=1) + 1e-12
        ranks = np.lexsort([(z**2).sum(axis=2), -found])[:, : trials // 5]
        elite, best = np.take_along_axis(steps, ranks[..., None], 1), np.take_along_axis(found, ranks, 1)
        learnt = (
            memory * shapes[active] + (1 - memory) * 2 * elite.transpose(0, 2, 1) @ elite / ranks.shape[1]
        )
        shapes[active] = learnt + 1e-13 * np.eye(d) * learnt
        better, level = best[:, 0] > heights[active], abs(best[:, -1] - heights[active]) < noise
        places[active[better]], heights[active[better]] = tried[better, ranks[better, 0]], best[better, 0]
        sizes = np.trace(shapes[active], axis1=1, axis2=2)
        if not len(active := active[~level & (sizes > 1e-22) & (sizes < 1e40)]):
            break
    return places


def highest(surfaces: Sequence[Surface], searches: Sequence[Peaks]) -> tuple[list[arb], arb]:
    """The place and the log height of the top. It is as unsure as the top is flat, or searches differ."""
    places, heights = np.array([s.places[0] for s in searches]), np.array([s.heights[0] for s in searches])
    if not np.ptp(heights) < 1e-3:
        raise NoRoute("independent searches find different heights")
    place = places[0]
    radii = 2 * plateau(surfaces[1], place, heights.min() - 1e-9, searches[0].spread) + 10 * np.ptp(
        places, axis=0
    )
    beside = place + np.array([*product((-1, 0, 1), repeat=len(place))]) * radii
    if (_bounds(surfaces[1], beside)[1] > heights.min() - 1e-2).sum() < 2:
        raise NoRoute("the highest value is that of one point alone")
    error = 10 * np.ptp(heights) + 2 * max(0, _bounds(surfaces[1], place[None])[1][0] - heights.min()) + 1e-8
    return [*map(arb, place, radii)], arb(heights.max(), error)


def plateau(f: Surface, place: Array, level: float, spread: Array) -> Array:
    """Along each axis, the least step after which f is below the level on both sides."""
    d, steps = len(place), np.geomspace(1e-9, 10, 40)[:, None] * spread
    beside = place + np.array([-1, 1])[:, None, None, None] * steps[:, None, :] * np.eye(d)
    above = _bounds(f, beside.reshape(-1, d))[1].reshape(2, -1, d).max(axis=0) > level
    return np.asarray(steps[np.cumprod(above[:-1], axis=0).sum(axis=0), np.arange(d)])


def heaviest(surfaces: Sequence[Surface], seen: Array, near: Array) -> list[arb]:
    """The atom of greatest mass. Of those that floats cannot rank, it is the nearest to `near`."""
    low, high = np.array([_bounds(f, seen) for f in surfaces]).transpose(1, 0, 2)
    tied = seen[high.max(axis=0) + 1e-12 >= low.min(axis=0).max()]
    best = tied[np.argmin((np.nan_to_num(tied - near) ** 2).sum(axis=1))]
    return [arb(x, 1e-13 * abs(x) + 1e-15 * abs(seen).mean()) for x in best]
