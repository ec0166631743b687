"""Sums and integrals over one variable, for many rows at once, by bisection in logarithms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial import chebyshev
from scipy.special import expit

from symbayes.referee.runs import Array, Index, Logs, Run, close, ln_sum

Integrand = Callable[[Index, Array, Array], Logs]  # of rows, values, and the log weight to multiply it by

# The Clenshaw–Curtis rule has nodes at a panel's ends, so no jump can hide between two panels.
DEGREE = 16
_NODES = chebyshev.chebpts2(DEGREE + 1)
_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(_NODES, DEGREE))
_WEIGHTS = np.array([1 / (1 - k**2) if k % 2 == 0 else 0 for k in range(DEGREE + 1)]) @ _COEFFICIENTS
LISTED = 128  # so few integers are summed outright


@dataclass(frozen=True)
class Support:
    """An interval, or its integers together with some other atoms."""

    lo: Array
    hi: Array
    discrete: bool
    centre: Array
    scale: Array
    marks: Sequence[Array] = ()  # the atoms; or in an interval, where a peak or a jump may be

    def mapped(self, f: Callable[[Array], Array]) -> "Support":
        return Support(
            f(self.lo), f(self.hi), self.discrete, f(self.centre), f(self.scale), [*map(f, self.marks)]
        )

    def rows(self, count: int) -> "Support":
        return self.mapped(lambda a: np.broadcast_to(a, count))

    def atoms(self) -> list[Array]:
        """Each value once: nan stands where it is among the integers, or is an earlier atom."""
        found = []
        for i, atom in enumerate(self.marks):
            counted = (self.lo <= np.round(atom)) & (np.round(atom) <= self.hi) & close(atom, np.round(atom))
            counted |= np.any([close(atom, other) for other in self.marks[:i]], axis=0)
            found.append(np.where(counted, np.nan, atom))
        return found

    def at(self, t: Array, rows: Index | slice = slice(None)) -> tuple[Array, Array]:
        """The point x and ln dx/dt. As t runs over the real line, a power of x becomes an exponential."""
        lo, hi, scale = self.lo[rows], self.hi[rows], self.scale[rows]
        match bool(np.isfinite(self.lo).any()), bool(np.isfinite(self.hi).any()):
            case True, True:
                x = np.where(t < 0, lo + (hi - lo) * expit(t), hi - (hi - lo) * expit(-t))
                return x, np.log((x - lo) / (hi - lo)) + np.log(hi - x)
            case True, False:
                return (x := lo + scale * np.exp(t)), np.log(x - lo)
            case False, True:
                return (x := hi - scale * np.exp(-t)), np.log(hi - x)
        return self.centre[rows] + scale * np.sinh(t), np.log(scale * np.cosh(t))

    def t_of(self, x: Array) -> Array:
        if np.isinf(self.lo).all() and np.isinf(self.hi).all():
            return np.arcsinh((x - self.centre) / self.scale)
        below, above = (np.where(np.isinf(d), self.scale, d) for d in (x - self.lo, self.hi - x))
        return np.log(below) - np.log(above)

    def reach(self, landmarks: Array, run: Run) -> tuple[Array, Array]:
        """Well past every landmark, but only as near to an end as a float can tell."""
        seen = self.t_of(landmarks[:, None])
        seen, least = np.where(np.isfinite(seen), seen, 0), 1e-10 if run.second else 1e-12
        ends = []
        for end, way in [(self.lo, -1), (self.hi, 1)]:
            far = np.max(way * seen, axis=0, initial=0) - np.log(least)
            near = way * self.t_of(end - way * least * abs(end))
            ends.append(way * np.clip(np.where(np.isfinite(near), near, far), 4, 300))
        return ends[0], ends[1]


def total(f: Integrand, support: Support, landmarks: Array, run: Run, jointly: bool) -> Logs:
    """∫ f or Σ f in each row. Rows to be added `jointly` need no digits below those of the largest."""
    if support.discrete:
        return _sum(f, support, landmarks, run, jointly)

    def g(rows: Index, t: Array, ln_weight: Array) -> Logs:
        x, ln_slope = support.at(t, rows)
        return f(rows, x, ln_weight + ln_slope)

    first, last = support.reach(landmarks, run)
    steps = np.clip((np.arange(run.panels + 1) + run.random.uniform(-0.4, 0.4)) / run.panels, 0, 1)
    grid = np.sinh(np.arcsinh(first) + steps[1:-1, None] * (np.arcsinh(last) - np.arcsinh(first)))
    marks = [*support.marks, *(landmarks if run.panels > len(landmarks) else ())]
    # An edge stands a hair off its mark, where a formula may be 0/0.
    marked = [np.nan_to_num(support.t_of(x), nan=-np.inf) + run.random.normal(0, 1e-12) for x in marks]
    edges = np.sort(np.clip([first, last, *grid, *marked], first, last), axis=0)
    parts = [_bisected(g, edges, run, jointly, False), _tail(g, first, -1), _tail(g, last, 1)]
    value, error = np.logaddexp.reduce(parts, axis=0)
    return value, error


def _tail(g: Integrand, end: Array, way: int) -> Logs:
    """Past the reach, the integrand is continued as an exponential. A change in its rate is the error."""
    t = (end - way * np.arange(3)[:, None]).ravel()
    last, before, earlier = g(np.tile(np.arange(len(end)), 3), t, np.zeros(len(t)))[0].reshape(3, -1)
    rate, bend = before - last, np.nan_to_num(abs(earlier - 2 * before + last), nan=1, posinf=1)
    value = np.where(rate > 1e-4, last - np.log(rate), -np.inf)
    return value, np.where(rate > 1e-4, value + np.log(np.minimum(4 * bend / rate**2, 1e4)), last + 12)


def _sum(f: Integrand, support: Support, landmarks: Array, run: Run, jointly: bool) -> Logs:
    lo, hi, count = support.lo, support.hi, len(support.lo)
    atoms, parts = support.atoms(), []
    if (width := np.max(hi - lo, initial=-1)) < LISTED:
        atoms += [np.where(lo + k <= hi, lo + k, np.nan) for k in range(int(width) + 1)]
    else:
        steps = DEGREE * 4.0 ** np.arange(23)[:, None]
        origin, ends = np.clip(0, lo, hi), np.clip([lo, hi + 1], -4e15, 4e15)
        marks = np.broadcast_to(np.round(landmarks)[:, None], (len(landmarks), count))
        edges = np.sort(np.clip([*ends, origin, *(origin + steps), *(origin - steps), *marks], *ends), axis=0)
        parts.append(_bisected(f, edges, run, jointly, True))
        for end, cut in zip((lo, hi + 1), ends, strict=True):
            if len(rows := np.flatnonzero(end != cut)):  # terms that fall as 1/k^1.001 leave less than this
                beyond = f(rows, cut[rows], np.log(1e3 * abs(cut[rows])))[0]
                parts.append((np.full(count, -np.inf), ln_sum(beyond, rows, count)))
    values = np.reshape(atoms, (len(atoms), count))
    places, rows = np.nonzero(~np.isnan(values))
    value, error = f(rows, values[places, rows], np.zeros(len(rows)))
    parts.append((ln_sum(value, rows, count), ln_sum(error, rows, count)))
    value, error = np.logaddexp.reduce(parts, axis=0)
    return value, error


def _bisected(g: Integrand, edges: Array, run: Run, jointly: bool, whole: bool) -> Logs:
    count = edges.shape[1]
    places, rows = np.nonzero(edges[1:] > edges[:-1])
    a, b = edges[places, rows], edges[places + 1, rows]
    found = _panels(g, rows, a, b, whole)
    while True:
        value, own, inherited, hidden = found
        sums = ln_sum(value, rows, count)
        size = np.maximum(sums, sums.max() - 7) if jointly else sums
        wanted = (size + np.log(run.tolerance))[rows]
        split = ((own > wanted) & (own > inherited)) | (hidden > wanted)
        split &= b - a > (DEGREE if whole else 1e-14 * np.maximum(abs(a), abs(b)) + 1e-40)
        split &= np.bincount(rows, minlength=count)[rows] < 600 + 20 * run.panels
        if not split.any():
            return sums, ln_sum(np.logaddexp(own, inherited), rows, count)
        pieces = 2 if split.sum() > 20 else 8  # a call with few points costs as much as one with many
        cuts: Array = np.linspace(a[split], b[split], pieces + 1, dtype=np.float64)
        cuts = np.round(cuts) if whole else cuts
        new = np.tile(rows[split], pieces), cuts[:-1].ravel(), cuts[1:].ravel()
        found = np.concatenate([found[:, ~split], _panels(g, *new, whole)], axis=1)
        rows = np.concatenate([rows[~split], new[0]])
        a, b = np.concatenate([a[~split], new[1]]), np.concatenate([b[~split], new[2]])


def _panels(g: Integrand, rows: Index, a: Array, b: Array, whole: bool) -> Array:
    """Logarithms of each panel's integral, its rule's error, its integrand's error, and what it may hide."""
    width = (b - a)[:, None]
    t, weights = a[:, None] + width * (1 + _NODES) / 2, width * _WEIGHTS
    few = whole & (width <= DEGREE)
    if whole:  # The integers from a to b − 1, one by one if they are few, and else as the midpoint rule.
        listed = a[:, None] + np.arange(DEGREE + 1)
        t = np.where(few, listed, np.round(t - 0.5))
        t = np.clip(t, a[:, None], b[:, None] - 1)
        weights = np.where(few, listed < b[:, None], weights)
    ln_f, ln_error = (x.reshape(t.shape) for x in g(np.repeat(rows, DEGREE + 1), t.ravel(), np.zeros(t.size)))
    top = ln_f.max(axis=1)
    shift = np.where(np.isfinite(top), top, 0)
    f = np.exp(ln_f - shift[:, None])
    last = np.where(few, 0, width * abs(f @ _COEFFICIENTS[-4:].T)).max(axis=1)
    # A peak between two nodes is above them by less than a few times their drop to the next node.
    beside = np.clip(ln_f.argmax(axis=1)[:, None] + [-1, 1], 0, DEGREE)
    drop = np.nan_to_num(top[:, None] - np.take_along_axis(ln_f, beside, axis=1), posinf=0).max(axis=1)
    return np.array([
        shift + np.log((f * weights).sum(axis=1)),
        shift + np.log(last),
        np.logaddexp.reduce(ln_error + np.log(weights), axis=1),
        np.where(drop > 2, top + 3 * drop + np.log(b - a), -np.inf),
    ])  # fmt: skip


def mended(support: Support) -> Support:
    """An empty or undefined range gets a stand-in, so that the density is asked there, and says why."""
    empty = ~(support.lo < support.hi)
    if support.discrete:
        empty = ~(support.lo <= support.hi) & (not support.marks)
    # The stand-in is infinite where the other rows' ends are, since one map serves them all.
    lo = np.where(empty, -np.inf if np.isneginf(support.lo).any() else 0, support.lo)
    hi = np.where(empty, np.inf if np.isposinf(support.hi).any() else 1, support.hi)
    scale = np.where((support.scale > 0) & (support.scale < np.inf), support.scale, 1)
    return replace(support, lo=lo, hi=hi, centre=np.nan_to_num(support.centre), scale=scale)
