"""The error of a Gauss–Legendre rule, from a bound on a Bernstein ellipse.

If f is analytic and |f| ≤ M inside the ellipse with foci ±1 and semi-axes that sum to ρ, the n-point rule
on [−1, 1] errs by at most (64/15) M ρ^(2 − 2n)/(ρ² − 1): Trefethen, Approximation Theory and Approximation
Practice, theorem 19.3. A tensor rule errs by at most the sum of one such term for each axis, with M taken
over the real range of the other axes.
"""

from dataclasses import dataclass
from functools import cache
from math import hypot, sqrt

import numpy as np

from symbayes.evaluate.arithmetics.taylor import Array


@dataclass(frozen=True)
class Cover:
    """Discs in the upper half-plane; f is real on the real line, so the lower half mirrors it.
    The first `counts[k]` of them cover the ellipse `rhos[k]`."""

    centres: Array
    radii: Array
    counts: Array
    rhos: Array


def _rho(x: float, y: float) -> float:
    major = (hypot(x - 1, y) + hypot(x + 1, y)) / 2
    return major + sqrt(max(major * major - 1, 0))


@cache
def cover(pieces: int, widest: float) -> Cover:
    """Squares of side 2/pieces beside the segment, and larger ones out to the ellipse `widest`."""
    squares, waiting = [], [(0.0, 0.0, 64.0)]
    while waiting:
        x, y, side = waiting.pop()  # the corner nearest the origin, which the ellipses meet first
        if _rho(x, y) >= widest:
            continue
        if side <= 2 / pieces * max(1, 2 * hypot(max(x - 1, 0), y)):
            squares += [(_rho(x, y), complex(sign * (x + side / 2), y + side / 2), side) for sign in (1, -1)]
        else:
            waiting += [(x + i * side / 2, y + j * side / 2, side / 2) for i in (0, 1) for j in (0, 1)]
    squares.sort(key=lambda square: square[0])
    met, centres, sides = map(np.array, zip(*squares, strict=True))
    met = np.append(met, widest)
    counts = np.flatnonzero((np.diff(met) > 0) & (met[1:] > 1.1)) + 1
    # A square lies within its side times √½ < 0.7072 of its centre. The margin on ρ covers its rounding.
    return Cover(centres, sides * 0.7072, counts, met[counts] * (1 - 1e-9))


def log_constants(cover: Cover, log_maxima: Array) -> Array:
    """For each ellipse, ln C in error ≤ C ρ^(2 − 2n), from ln max|f| on each disc along the last axis."""
    running = np.maximum.accumulate(log_maxima, axis=-1)[..., cover.counts - 1]
    return running + np.log(64 / 15 / (cover.rhos**2 - 1))


def points_needed(cover: Cover, constants: Array, log_tolerance: float) -> float:
    needed = np.min((constants - log_tolerance) / (2 * np.log(cover.rhos)))
    return float(max(np.ceil(needed) + 1, 2))


def log_error(cover: Cover, constants: Array, points: int) -> float:
    terms = (2 * points - 2) * np.log(cover.rhos)
    return float(np.min(constants - terms + 1e-12 * (np.abs(constants) + terms) + 1e-6))
