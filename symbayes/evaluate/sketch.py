"""A density in floats: for plots, and for the points from which proofs start. It proves nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import NamedTuple

import numpy as np
import sympy as sp
from flint import arb
from numpy.polynomial import legendre
from sympy import Expr

from symbayes import notation as nt
from symbayes import progress
from symbayes.errors import OutOfReach
from symbayes.evaluate.arithmetics import floats
from symbayes.evaluate.arithmetics.balls import BALLS
from symbayes.evaluate.arithmetics.taylor import Array
from symbayes.evaluate.closed import Closed
from symbayes.evaluate.curves import Piece
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.functions import function_of
from symbayes.evaluate.program import plain
from symbayes.evaluate.quadrature.charts import chart
from symbayes.precision import precision

BITS = 96
REACH = 4.4  # a window is centre + width · sinh t, for |t| up to this: 40 widths
POINTS = {1: (33, 121), 2: (17, 45), 3: (11, 23)}  # on each axis, to find the mass and to add it up
NODES, WEIGHTS = legendre.leggauss(14)
PANELS, MAX_PANELS = 12, 60

Window = tuple[Array, Array]  # a centre and a width for each axis, and for each of several integrals
LogFunction = Callable[..., Array]


def _sampled(f: LogFunction, window: Window, points: int) -> tuple[list[Array], Array]:
    """The nodes of the trapezoid rule in t, and ln of each one's share of the integral."""
    d, t = len(window[0]), np.linspace(-REACH, REACH, points)
    ts = [x[None] for x in np.ix_(*[t] * d)]
    centres, widths = (part.reshape((d, -1) + (1,) * d) for part in window)
    us = [c + w * np.sinh(s) for c, w, s in zip(centres, widths, ts, strict=True)]
    logs = f(*us) + sum(np.log(w * np.cosh(s) * (t[1] - t[0])) for w, s in zip(widths, ts, strict=True))
    return us, np.where(logs < inf, logs, -inf)


def _located(f: LogFunction, d: int, count: int) -> Window:
    """Windows around the mass of each of `count` integrands, by the mean and the sd of the last window."""
    centres, widths, axes = np.zeros((d, count)), np.full((d, count), 2.0), tuple(range(1, d + 1))
    step = 2 * REACH / (POINTS[d][0] - 1)
    for _ in range(24):
        us, logs = _sampled(f, (centres, widths), POINTS[d][0])
        shares = np.exp(logs - logs.max(axis=axes, keepdims=True))
        shares /= shares.sum(axis=axes, keepdims=True)
        means = [(shares * u).sum(axis=axes, keepdims=True) for u in us]
        sds = np.sqrt([(shares * (u - m) ** 2).sum(axis=axes) for u, m in zip(us, means, strict=True)])
        moved = np.nan_to_num(np.reshape(means, (d, count)) - centres)
        # All the mass at one node says only that the peak is narrower than the spacing there.
        narrower = np.fmax(sds, step * np.hypot(widths, moved) / 4)
        settled = (abs(moved) < narrower / 2) & (abs(np.log(narrower / widths)) < 0.5)
        centres, widths = centres + moved, np.where(np.isnan(sds), widths, narrower)
        if np.all(settled | np.isnan(sds)):
            break
    return centres, widths


def _log_integral(integral: Expr, x: Expr, closed: Closed) -> LogFunction:
    if (d := len(integral.limits)) not in POINTS or integral.function.has(sp.Integral):
        raise OutOfReach("its density is an integral in too many dimensions")
    charted = chart(integral, ("both ends",) * d)
    symbols = [x, *(axis.symbol for axis in charted.axes)]
    f = function_of(floats.logarithm(charted.integrand), symbols, floats.Floats(d + 1), closed)

    def at(xs: Array) -> Array:
        def integrand(*us: Array) -> Array:
            return f(xs.reshape((-1,) + (1,) * d), *map(np.exp, us))

        logs = _sampled(integrand, _located(integrand, d, len(xs)), POINTS[d][1])[1].reshape(len(xs), -1)
        top = np.nan_to_num(logs.max(axis=1), neginf=0)
        return top + np.log(np.exp(logs - top[:, None]).sum(axis=1))

    return lambda xs: np.concatenate([*map(at, np.array_split(xs, 1 + len(xs) * POINTS[d][1] ** d // 8000))])


def _log_function(formula: Expr, x: Expr, closed: Closed) -> LogFunction:
    """Integrals and long products are done in floats, by logarithms; the rest in balls, for their range."""
    parts: dict[Expr, LogFunction] = {}

    def outline(e: Expr) -> Expr:
        if x not in nt.symbols_of(e) or e == x:
            return e
        if isinstance(e, sp.Integral):
            parts[stand_in := sp.Dummy()] = _log_integral(e, x, closed)
        elif isinstance(e, nt.Prod):
            parts[stand_in := sp.Dummy()] = function_of(floats.logarithm(e), [x], floats.Floats(), closed)
        else:
            return e if isinstance(e, sp.Sum | nt.Fold) else e.func(*map(outline, e.args))
        return stand_in

    f = function_of(outline(plain(formula)), [x, *parts], BALLS, closed)

    def one(at: float, *logs: float) -> float:
        value = arb(f(arb(at), *(arb(v).exp() if v > -inf else arb(0) for v in logs)))
        return float(value.log()) if value > 0 else -inf

    return lambda xs: np.array([*map(one, xs, *(part(xs) for part in parts.values()))])


@dataclass(frozen=True)
class _Stretch:
    """One piece, laid along the whole line."""

    lo: float
    hi: float
    log_density: LogFunction

    def point(self, u: Array) -> tuple[Array, Array]:
        """x, and dx/du."""
        lo, hi = self.lo, self.hi
        if lo == -inf:
            return (np.sinh(u), np.cosh(u)) if hi == inf else (hi - np.exp(-u), np.exp(-u))
        if hi == inf:
            return lo + np.exp(u), np.exp(u)
        below, above = 1 / (1 + np.exp(-u)), 1 / (1 + np.exp(u))
        return np.where(u < 0, lo + (hi - lo) * below, hi - (hi - lo) * above), (hi - lo) * below * above

    def _in_u(self, u: Array) -> Array:
        x, stretch = self.point(u)
        return self.log_density(x.ravel()).reshape(u.shape) + np.log(stretch)

    @cached_property
    def window(self) -> list[float]:
        return [part.item() for part in _located(self._in_u, 1, 1)]

    def at(self, t: Array) -> tuple[Array, Array]:
        """x, and dx/dt."""
        centre, width = self.window
        x, stretch = self.point(centre + width * np.sinh(t))
        return x, stretch * width * np.cosh(t)


@dataclass(frozen=True)
class _Panel:
    stretch: _Stretch
    middle: float
    half: float
    xs: Array
    heights: Array
    series: Array  # Legendre's, of the mass per unit of [−1, 1]


def _panels(stretch: _Stretch, middles: Array, halves: Array) -> list[_Panel]:
    xs, slopes = stretch.at(middles[:, None] + halves[:, None] * NODES)
    heights = np.nan_to_num(np.exp(stretch.log_density(xs.ravel())), posinf=0).reshape(xs.shape)
    masses = np.nan_to_num(heights * slopes * halves[:, None], posinf=0)
    series = (masses * WEIGHTS) @ legendre.legvander(NODES, len(NODES) - 1) * (np.arange(len(NODES)) + 0.5)
    return [_Panel(stretch, *row) for row in zip(middles, halves, xs, heights, series, strict=True)]


class Peak(NamedTuple):
    """A peak between `lo` and `hi`. At the end of a piece, those are the end itself."""

    x: float
    height: float
    lo: float
    hi: float


class Sketch:
    def __init__(self, pieces: Sequence[Piece], x: Expr, evaluator: Evaluator, tolerance: float) -> None:
        self._panels: list[_Panel] = []
        with precision(BITS), np.errstate(all="ignore"):
            closed = evaluator.trusting.balls_at(BITS, 53)
            self._stretches = [
                _Stretch(
                    float(p.lo if p.lo.is_infinite else closed(p.lo)),
                    float(p.hi if p.hi.is_infinite else closed(p.hi)),
                    _log_function(p.formula, x, closed),
                )
                for p in pieces
            ]
            for stretch in self._stretches:
                self._panels += self._refined(stretch, tolerance)
        self._edges = np.cumsum([0, *(2 * panel.series[0] for panel in self._panels)])
        self.xs, self.heights = (
            np.concatenate([getattr(p, a) for p in self._panels]) for a in ("xs", "heights")
        )
        self.error = abs(self._edges[-1] - 1)  # the density is normalised, so a missed peak shows here

    @staticmethod
    def _refined(stretch: _Stretch, tolerance: float) -> list[_Panel]:
        half = REACH / PANELS
        panels = _panels(stretch, np.linspace(half - REACH, REACH - half, PANELS), np.full(PANELS, half))
        while rough := [p for p in panels if abs(p.series[-2:]).sum() > tolerance][
            : MAX_PANELS - len(panels)
        ]:
            progress.advance("sketching the density", len(panels))
            middles = np.array([p.middle + side * p.half / 2 for p in rough for side in (-1, 1)])
            halves = _panels(stretch, middles, np.repeat([p.half / 2 for p in rough], 2))
            panels = [p for p in panels if not any(p is r for r in rough)] + halves
        return sorted(panels, key=lambda p: p.middle)

    def quantile(self, level: float) -> float:
        mass = level * self._edges[-1]
        i = min(max(int(np.searchsorted(self._edges, mass)) - 1, 0), len(self._panels) - 1)
        panel, lo, hi = self._panels[i], -1.0, 1.0
        rising = legendre.legint(panel.series, lbnd=-1)
        for _ in range(54):
            s = (lo + hi) / 2
            lo, hi = (s, hi) if self._edges[i] + legendre.legval(s, rising) < mass else (lo, s)
        with np.errstate(all="ignore"):
            return float(panel.stretch.at(panel.middle + panel.half * s)[0])

    @cached_property
    def scale(self) -> float:
        """About the width of the distribution."""
        return self.quantile(0.75) - self.quantile(0.25)

    def quantile_height(self, level: float) -> float:
        return float(self.heights_at(np.array([self.quantile(level)]))[0])

    def heights_at(self, xs: Array) -> Array:
        heights = np.zeros(len(xs))
        with precision(BITS), np.errstate(all="ignore"):
            for stretch in self._stretches:
                if (within := (stretch.lo < xs) & (xs < stretch.hi)).any():
                    heights[within] = np.exp(stretch.log_density(xs[within]))
        return heights

    def view(self, *shown: float) -> tuple[float, float]:
        """A range for a plot, which holds these points and nearly all the mass but cuts a long tail."""
        lo, hi = min(self.quantile(0.025), *shown), max(self.quantile(0.975), *shown)
        margin = (hi - lo) / 3
        return max(lo - margin, self._stretches[0].lo), min(hi + margin, self._stretches[-1].hi)

    def peaks(self) -> list[Peak]:
        """Highest first. A pole is infinitely high."""
        ends = np.array([end for s in self._stretches for end in (s.lo, s.hi) if abs(end) < inf])
        gaps = abs(self.xs[:, None] - ends)
        # Next to an end, floats cannot tell the nodes or their heights apart.
        clear = (gaps > 1e-7 * self.scale + 1e-12 * abs(ends)).all(axis=1) & np.isfinite(self.xs)
        xs, ys = self.xs[clear], self.heights[clear]
        found, padded = [], np.concatenate([[0], ys, [0]])
        for i in np.flatnonzero(
            (ys > padded[:-2]) & (ys >= padded[2:]) & (ys > 1e-3 * np.median(ys[ys > ys.max() * 1e-6]))
        ):
            lo, hi = xs[i - 1] if i else -inf, xs[i + 1] if i + 1 < len(xs) else inf
            if (between := ends[(lo < ends) & (ends < hi)]).size:
                found.append(self._at_end(between[abs(between - xs[i]).argmin()], xs[i]))
            elif hi - lo < inf:
                found.append(self._top(lo, hi))
        return sorted(found, key=lambda peak: -peak.height)

    def _at_end(self, end: float, beside: float) -> Peak:
        step = max(1e-9 * self.scale, 1e-13 * abs(end)) * np.sign(beside - end)
        nearer, further = self.heights_at(end + np.array([step, 100 * step]))
        return Peak(float(end), inf if nearer > 1.01 * further else float(nearer), float(end), float(end))

    def _top(self, lo: float, hi: float) -> Peak:
        xs = (lo + hi) / 2 + (hi - lo) / 2 * NODES
        fit = legendre.Legendre.fit(xs, self.heights_at(xs), 9)
        turns = [z.real for z in map(complex, fit.deriv().roots()) if z.imag == 0 and lo < z.real < hi]
        x = max(turns or xs, key=fit)
        return Peak(float(x), float(fit(x)), float(lo), float(hi))
