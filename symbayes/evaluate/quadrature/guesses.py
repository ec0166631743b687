"""A likely bound on an integral over a box that has no useful proved one, from sampled values.

It is infinite unless the samples fall off towards each open side, and stay integrable around their peak.
"""

from collections.abc import Sequence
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


def guess(f: Integrand, box: Box) -> float:
    """A likely `upper`."""
    if box.unbounded:
        return _tail(f, box)
    if box.upper == inf and _has_pole(f, box):
        return inf
    values = _sampled(f, [np.linspace(*side, 9) for side in box.sides])
    # A lone point with no value is a singular end. A box with none at all is unknown.
    return inf if np.isnan(values).all() else float(np.nanmax(values)) + box.log_volume + MARGIN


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
    centre, size = (lo + hi) / 2, np.maximum(np.maximum(-lo, hi), 2.0**-60)
    half, levels = np.maximum((hi - lo) / 2, 4**6 * NARROWEST * size), []
    while np.all(half >= NARROWEST * size):
        nodes = [
            np.linspace(max(c - h, axis.lo), min(c + h, axis.hi), 9)
            for c, h, axis in zip(centre, half, f.axes, strict=True)
        ]
        values = np.nan_to_num(_sampled(f, nodes), nan=-inf, neginf=-inf)
        peak = np.unravel_index(values.argmax(), values.shape)
        centre, half = np.array([u[i] for u, i in zip(nodes, peak, strict=True)]), half / 4
        levels.append(np.sort(values, axis=None)[values.size // 2])
    first, middle, last = levels[-7::3]
    return bool(first > ABYSS and last - first > 0.75 * log(4**6) and last - middle > (middle - first) / 8)
