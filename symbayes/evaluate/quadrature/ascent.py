"""The peaks of a log-density in floats, by climbing from many points at once. It proves nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, log, pi

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
LogDensity = Callable[[Points], Points]  # of points, one in each row; −∞ where there is no value

MOST_STEPS, CULL = 120, 15  # every so many steps, the lower half of those still climbing give up
STRIDES = np.array([4, 1, 2**-2, 2**-5, 2**-9])  # the multiples of Newton's step that are tried
SETTLED = 1e-4  # a climb ends when two steps in a row gain less


@dataclass(frozen=True)
class Peak:
    centre: Points
    height: float
    root: Points  # the Cholesky factor of the covariance in Laplace's approximation

    @property
    def log_mass(self) -> float:
        return self.height + float(np.log(np.diag(self.root)).sum()) + len(self.centre) / 2 * log(2 * pi)

    def holds(self, x: Points) -> NDArray[np.bool_]:
        """Whether each point is within one standard deviation."""
        return np.sum(np.linalg.solve(self.root, (x - self.centre).T) ** 2, axis=0) < 1  # type: ignore[no-any-return]


def _slopes(log_f: LogDensity, x: Points, heights: Points, widths: Points) -> Points:
    steps = np.maximum(1e-5 * widths, 1e-13 * np.abs(x))
    moved = log_f((x[:, None] + steps[:, None] * np.eye(x.shape[1])).reshape(-1, x.shape[1]))
    return np.nan_to_num((moved.reshape(x.shape) - heights[:, None]) / steps, posinf=0, neginf=0)


def climb(log_f: LogDensity, starts: Points) -> tuple[Points, Points]:
    """Where BFGS ends from each start, and the heights there. SciPy's takes one point at a time."""
    x, heights, d = starts.copy(), log_f(starts), starts.shape[1]
    slopes, idle = _slopes(log_f, x, heights, np.ones_like(x)), np.where(heights > -inf, 0, 2)
    inverses = np.eye(d) / np.maximum(np.abs(slopes).max(axis=1), 1)[:, None, None]  # of the Hessians
    for step in range(1, MOST_STEPS):
        if not len(on := np.flatnonzero(idle < 2)):
            break
        if step % CULL == 0 and len(on) > 16:
            idle[on[heights[on] < np.median(heights[on])]] = 2
        trials = x[on, None] + STRIDES[:, None] * np.einsum("pij,pj->pi", inverses[on], slopes[on])[:, None]
        values = log_f(trials.reshape(-1, d)).reshape(len(on), -1)
        best = np.arange(len(on)), values.argmax(axis=1)
        gains = values[best] - heights[on]
        idle[on] = np.where(gains > SETTLED, 0, idle[on] + 1)
        inverses[on[gains <= 0]] *= STRIDES[-1]
        if len(on := on[gains > 0]):
            ends, heights[on] = trials[best][gains > 0], values[best][gains > 0]
            widths = np.sqrt(np.abs(np.diagonal(inverses[on], axis1=1, axis2=2)))
            fresh = _slopes(log_f, ends, heights[on], np.minimum(widths, 1))
            inverses[on] = _updated(inverses[on], ends - x[on], slopes[on] - fresh)
            x[on], slopes[on] = ends, fresh
    return x, heights


def _updated(inverses: Points, s: Points, y: Points) -> Points:
    """For a step s over which the slope fell by y. Where it rose, the next step is longer."""
    bend = np.sum(s * y, axis=1)[:, None, None]
    shear = np.eye(s.shape[1]) - s[:, :, None] * y[:, None] / bend
    updated = shear @ inverses @ shear.transpose(0, 2, 1) + s[:, :, None] * s[:, None] / bend
    return np.where((bend > 0) & np.isfinite(updated).all(axis=(1, 2), keepdims=True), updated, 2 * inverses)


def widths_at(log_f: LogDensity, x: Points, height: float) -> Points:
    """Along each axis, the least power of 2 at which the log-density has fallen by ½ on both sides."""
    sizes, d = 2.0 ** np.arange(-44, 24), len(x)
    steps = np.multiply.outer(np.outer([-1, 1], sizes), np.eye(d))
    fallen = log_f((x + steps).reshape(-1, d)).reshape(2, -1, d).max(axis=0) < height - 0.5
    fallen[-1] = True
    return np.asarray(sizes[fallen.argmax(axis=0)])


def _peak_at(log_f: LogDensity, x: Points, height: float) -> Peak | None:
    """None at a wall, on a ridge or on a slope."""
    steps = np.diag(widths_at(log_f, x, height) / 16)
    plus, minus = steps[:, None] + steps, steps[:, None] - steps
    corners = log_f((x + np.array([plus, -plus, minus, -minus])).reshape(-1, len(x))).reshape(4, len(x), -1)
    bend = (corners[2] + corners[3] - corners[0] - corners[1]) / 4
    if not np.isfinite(bend).all() or np.linalg.eigvalsh(bend)[0] < 1e-9:
        return None
    slope = np.diag(corners[0] - corners[1]) / 4
    covariance = np.linalg.inv(bend)
    level = slope @ covariance @ slope < 1
    return Peak(x, height, steps @ np.linalg.cholesky((covariance + covariance.T) / 2)) if level else None


def distinct_peaks(log_f: LogDensity, x: Points, heights: Points, most: int) -> list[Peak]:
    """Among the ends of some climbs, of which the highest `most` that differ are tried."""
    peaks, left = [], heights > -inf
    for _ in range(most):
        if not left.any():
            break
        i = np.where(left, heights, -inf).argmax()
        if peak := _peak_at(log_f, x[i], float(heights[i])):
            peaks.append(peak)
            left &= ~peak.holds(x)
        else:
            left &= heights < heights[i] - 0.1
    return peaks
