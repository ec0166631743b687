"""A likely bound on an integral over a box that has no useful proved one, from sampled values.

It is infinite unless the samples fall off towards each open side, and stay integrable around their peak.
"""

from collections.abc import Iterator, Sequence
from math import inf, log

import numpy as np

from symbayes.evaluate.arithmetics.taylor import Array
from symbayes.evaluate.quadrature.integrand import Integrand
from symbayes.evaluate.quadrature.survey import Box

MARGIN = 4.0  # in the logarithm, for what lies between the samples
OCTAVES = 4  # of u, through which a tail is followed
TAIL_POINTS = {1: 65, 2: 13, 3: 9}  # along an open side, by the dimensions
ABYSS = -1e12  # below it, the differences of logarithms may be all rounding
NARROWEST = 2.0**-46  # relative to u; floats tell little apart within it

Side = tuple[float, float]


def guess(f: Integrand, box: Box, scale: float) -> float:
    """A likely `upper`. The scale is about the logarithm of the whole integral."""
    if box.unbounded:
        if (tail := _tail(f, box)) == inf or len(box.unbounded) == len(box.sides):
            return tail
        return max(tail, _crest(f, box, scale))
    if box.upper == inf and _has_pole(f, box):
        return inf
    return _crest(f, box, scale)


def _crest(f: Integrand, box: Box, scale: float) -> float:
    """From the highest value, with each open side at its near end. A ridge may pass between the samples, so
    they close in until their differences are small beside their depth below the scale."""
    sides = [(lo, hi) if hi - lo < inf else (hi, hi) if lo == -inf else (lo, lo) for lo, hi in box.sides]
    top = -inf
    for values in _closing_in(f, sides, np.ptp(sides, axis=1) / 2, sides):
        if not len(seen := values[values > -inf]):
            # A lone point with no value is a singular end. A box with none at all is unknown.
            return inf if np.isnan(_sampled(f, [np.linspace(*side, 9) for side in sides])).all() else top
        top = float(seen.max())
        if np.ptp(seen) < max(MARGIN, (scale - top) / 4):
            break
    return top + sum(log(hi - lo) for lo, hi in sides if lo < hi) + MARGIN


def _closing_in(f: Integrand, sides: Sequence[Side], half: Array, walls: Sequence[Side]) -> Iterator[Array]:
    """ln|f| on ever finer grids, each about the highest point of the last."""
    centre, size = np.mean(sides, axis=1), np.maximum(np.abs(sides).max(axis=1), 2.0**-60)
    while True:
        nodes = [
            np.linspace(max(c - h, lo), min(c + h, hi), 9 if h else 1)
            for c, h, (lo, hi) in zip(centre, half, walls, strict=True)
        ]
        yield (values := np.nan_to_num(_sampled(f, nodes), nan=-inf, neginf=-inf))
        peak = np.unravel_index(values.argmax(), values.shape)
        centre, half = np.array([u[i] for u, i in zip(nodes, peak, strict=True)]), half / 4
        if np.any((half > 0) & (half < NARROWEST * size)):
            return


def _sampled(f: Integrand, nodes: Sequence[Array]) -> Array:
    """ln|f| on a grid. Floats overflow and underflow where the integrand does not."""
    grid = np.meshgrid(*nodes, indexing="ij")
    values = np.array(
        np.broadcast_to(f.log_values([x[None] for x in np.ix_(*nodes)]), (1, *grid[0].shape))[0]
    )
    if (lost := ~np.isfinite(values)).any():
        values[lost] = f.log_values_in_balls([u[lost] for u in grid])
    return values


def is_last_sight(f: Integrand, tail: Box) -> bool:
    """Whether f has no computable value an octave further out, as for Γ(exp(eᵘ))."""
    further = [
        [2 * (hi if lo == -inf else lo)] if hi - lo == inf else np.linspace(lo, hi, 3)
        for lo, hi in tail.sides
    ]
    return bool(np.isnan(_sampled(f, [*map(np.array, further)])).any())


def _tail(f: Integrand, box: Box) -> float:
    """By Cauchy's condensation: |u| f must halve in two octaves, as it does for 1/u^1.5.
    Where values cannot be computed so far out, it must halve in half of the stretch where they can."""
    octaves = np.linspace(0, OCTAVES, TAIL_POINTS[len(box.sides)])
    nodes, widths, depths = [], [], []
    for lo, hi in box.sides:
        if hi - lo == inf:
            nodes.append((hi if lo == -inf else lo) * 2**octaves)
            widths.append(np.log(np.abs(nodes[-1])))
            depths.append(octaves)
        else:
            nodes.append(np.linspace(lo, hi, 9))
            widths.append(np.full(9, log(hi - lo)))
            depths.append(np.zeros(9))
    masses = _sampled(f, nodes) + sum(np.ix_(*widths))
    if np.isnan(masses).all():
        return inf
    depth = np.max(np.meshgrid(*depths, indexing="ij"), axis=0)
    reach = depth[~np.isnan(masses)].max()
    whole, before, last = (
        np.fmax.reduce(masses[(depth >= first * reach) & (depth <= end * reach)], initial=-inf)
        for first, end in [(0, 1), (0.25, 0.5), (0.75, 1)]
    )
    return float(whole) + MARGIN if last <= max(before - log(2), ABYSS) else inf


def _has_pole(f: Integrand, box: Box) -> bool:
    """Closing in on the highest sample, the values may grow as the width to the power −¾ at most.
    On a mere slope the gains shrink with the width."""
    lo, hi = np.array(box.sides).T
    half = np.maximum((hi - lo) / 2, 4**6 * NARROWEST * np.maximum(np.maximum(-lo, hi), 2.0**-60))
    grids = _closing_in(f, box.sides, half, [(axis.lo, axis.hi) for axis in f.axes])
    levels = [np.sort(values, axis=None)[values.size // 2] for values in grids]
    first, middle, last = levels[-7::3]
    return bool(first > ABYSS and last - first > 0.75 * log(4**6) and last - middle > (middle - first) / 8)
