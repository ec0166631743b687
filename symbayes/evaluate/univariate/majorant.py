"""Bounds on I(x) = ∫ h(x, y) dy that hold for every x in an interval, on a half-line, or in a complex region.

x is one more axis of the integrand, so the discs and the envelopes of quadrature bound h in x and y at once.
The domain of y is cut into boxes. The bounded ones are its core, and the others its tails.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, product
from math import inf, log

import numpy as np
import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.algebra import one_exponential, split
from symbayes.evaluate.arithmetics.taylor import Array
from symbayes.evaluate.curves import POINT, substituted
from symbayes.evaluate.derivatives import derivative, log_derivative
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.quadrature import BOUND_BITS, chart_kinds
from symbayes.evaluate.quadrature.charts import Axis, Chart, Sides, chart
from symbayes.evaluate.quadrature.integrand import Integrand
from symbayes.evaluate.quadrature.pairing import kernel
from symbayes.evaluate.quadrature.survey import Box, ceiling
from symbayes.evaluate.univariate.interval import INF, Work
from symbayes.precision import precision

CONSTANT_BITS = 48
PIECES = 4  # intervals along each side of a box
MOST_ROUNDS, SPLIT_AT_ONCE = 24, 16
# A step of a program, in operations on power series: for a call of NumPy, for each disc, and on envelopes.
CALL_COST, DISC_COST, ENVELOPE_COST = 6, 0.012, 4

Side = tuple[float, float]


def side_of(lo: arb, hi: arb) -> Side:
    """Floats that lie outside both ends."""
    return float(np.nextafter(float(lo.lower()), -inf)), float(np.nextafter(float(hi.upper()), inf))


def _ln(bound: arb) -> float:
    return -inf if bound.is_zero() else float(ceiling(max(float(bound.log().upper()), -1e300)))


@dataclass(frozen=True)
class Division:
    """The domain of y in boxes."""

    core: Array  # for each disc in x, ln of a bound on ∫|h| over the bounded boxes
    typical: Array  # about ln ∫|h| at the centre of each disc; it only guides the work
    tails: list[Sides]
    rest: float  # ln of what they come to


def charted(integral: Expr, evaluator: Evaluator, inside: fmpq) -> tuple[Expr, Chart]:
    """An integral in POINT as a factor times an integral over a fixed domain, suited to POINT = `inside`."""
    with precision(BOUND_BITS):
        somewhere = evaluator.extended({POINT: inside}).balls_at(BOUND_BITS, CONSTANT_BITS)
        whole = chart(integral, chart_kinds(integral, somewhere))
    if all(axis.logarithmic for axis in whole.axes):
        return kernel(whole)  # it pairs powers, which on a closed range could turn a zero into a pole
    factor, rest = split(whole.integrand, nt.parameters_of)
    return factor, replace(whole, integrand=rest)


class Majorant:
    """Of an integrand in POINT on a chart with one axis, or none. Use it under `precision(BOUND_BITS)`.

    POINT = `place`(w), where w is the axis itself or, if that is `logarithmic`, its exponential.
    """

    def __init__(
        self, chart: Chart, place: Callable[[Expr], Expr], logarithmic: bool, evaluator: Evaluator, work: Work
    ) -> None:
        self.axes, self.work = chart.axes, work
        self._closed = evaluator.balls_at(BOUND_BITS, CONSTANT_BITS)
        self.w = sp.Symbol("·w", positive=True) if logarithmic else sp.Symbol("·w", real=True)
        self._axis = Axis(self.w, *((-inf, inf) if logarithmic else (0.0, 1.0)), self.w)
        self.h = self._integrand(one_exponential(substituted(chart.integrand, {POINT: place(self.w)})))
        cuts = [[a.lo, *(u for u in (-2.0, 2.0) if a.logarithmic and u < a.hi), a.hi] for a in self.axes]
        self._boxes: list[Sides] = [*product(*map(pairwise, cuts))]

    def _integrand(self, expr: Expr) -> Integrand:
        return Integrand(Chart((*self.axes, self._axis), expr, ()), self._closed)

    @cached_property
    def derivatives(self) -> list[Integrand]:
        """h, and its first two derivatives along the axis."""

        def along(slope: Expr) -> Expr:
            return self.w * slope if self._axis.logarithmic else slope

        first = along(log_derivative(self.h.expr, self.w))
        second = first**2 + along(derivative(first, self.w))
        return [self.h, *(self._integrand(self.h.expr * factor) for factor in (first, second))]

    def _enveloped(self, h: Integrand, sides: Sides) -> arb:
        """At least ∬|h| over a box in y and x."""
        self.work.spend(ENVELOPE_COST * h.clustered_cost * len(sides))
        below, above = h.envelope_integral(sides)
        return (abs(below) + abs(above)).upper() if below.is_finite() and above.is_finite() else INF

    def tail(self, order: int, box: Sides, side: Side) -> arb:
        """At least ∫|∂ᵏh| dy for each x on the side: an envelope is constant along a bounded side."""
        h = self.derivatives[order] if order else self.h
        bound = self._enveloped(h, (*box, side))
        return (bound / (arb(side[1]) - side[0])).upper() if bound.is_finite() else INF

    def on_half_line(self, side: Side) -> arb:
        """If I and I′ are integrable there, I tends to 0, and so |I| ≤ ∫|I′|."""

        def over(h: Integrand, box: Sides, pushes: int = 3) -> arb:
            bound = self._enveloped(h, (*box, side))
            if bound.is_finite() or not (pushes and Box(box).unbounded):
                return bound
            return sum((over(h, half.sides, pushes - 1) for half in Box(box).halves(0)), arb(0))

        if not all(over(self.h, box).is_finite() for box in self._boxes):
            return INF
        total = sum((over(self.derivatives[1], box) for box in self._boxes), arb(0))
        return total.upper() if total.is_finite() else INF

    def on_interval(self, side: Side, floor: arb, discs: int) -> arb:
        """At least |I|. No work is spent on a bound that cannot come under the floor, or is there already."""
        half, goal = (side[1] - side[0]) / 2, _ln(floor)
        centres = side[0] + half * (2 * np.arange(discs) + 1) / discs
        radii = np.full(discs, half * (1 / discs + 2.0**-40) + 2.0**-50 * max(map(abs, side)))
        found = self.divided(
            centres, radii, lambda box: _ln(self.tail(0, box, side)), lambda _: goal - 3, (goal - 0.1, goal)
        )
        return INF if found is None else (arb(found.core.max()).exp() + arb(found.rest).exp()).upper()

    def divided(
        self, centres: Array, radii: Array, tail: Callable[[Sides], float],
        negligible: Callable[[Array], float], goal: tuple[float, float] | None = None,
    ) -> Division | None:  # fmt: skip
        """Halve the boxes until the tails are negligible, and the core's bound meets the goal.

        Without a goal, the bound must come within a factor of e² of what the discs in x allow.
        None if those discs, and not the boxes, are what keeps it too high.
        """
        core: dict[Sides, Array] = {}
        tails: dict[Sides, float] = {}
        fresh = self._boxes
        for _ in range(MOST_ROUNDS):
            bounded = [box for box in fresh if not Box(box).unbounded]
            core |= zip(bounded, self._on_discs(bounded, centres, radii), strict=True)
            upper, least, typical = np.logaddexp.reduce([*core.values()])
            if not least.max() < (goal[1] if goal else inf):
                return None
            tails |= {box: tail(box) for box in fresh if Box(box).unbounded}
            enough, small = goal[0] if goal else least.max() + 2, negligible(typical)
            loose = [box for box, bound in tails.items() if not bound < small]
            if not upper.max() < enough:
                if not (wide := _loosest(core, enough)):
                    return None
                loose += wide
            if not loose:
                self._boxes = [*core, *tails] if not goal else self._boxes
                rest = float(ceiling(np.logaddexp.reduce([-1e300, *tails.values()]))) + 1e-6
                return Division(ceiling(upper) + 1e-6, typical, [*tails], rest)
            fresh = [half.sides for box in loose for half in Box(box).halves(0)]
            if not all(lo < hi for box in fresh for lo, hi in box):
                return None
            core, tails = ({b: x for b, x in known.items() if b not in loose} for known in (core, tails))
        return None

    def _on_discs(self, boxes: list[Sides], centres: Array, radii: Array) -> list[Array]:
        """For each box and disc, ln of: a bound on ∫|h|, what finer boxes might bring it to, and a guess."""
        if not boxes:
            return []
        d, count = len(self.axes), len(boxes)
        self.work.spend(
            self.h.clustered_cost * (CALL_COST + DISC_COST * 2 * count * PIECES**d * len(centres))
        )
        offsets = np.ix_(*[(2 * np.arange(PIECES) + 1) / PIECES - 1] * d, np.zeros(1))
        lo, hi = np.array(boxes * 2).reshape(2 * count, d, 2).T.reshape((2, d, 2 * count) + (1,) * (d + 1))
        wide = np.repeat([1 / PIECES + 2.0**-40, 0], count).reshape((-1,) + (1,) * (d + 1))
        points = [(a + b) / 2 + (b - a) / 2 * offset for a, b, offset in zip(lo, hi, offsets, strict=False)]
        widths = [(b - a) / 2 * wide for a, b in zip(lo, hi, strict=True)]
        along = (1,) * (d + 1) + (-1,)
        model = self.h.log_modulus(
            [*points, centres.reshape(along)], [*widths, radii.reshape(along)], self.h.has_clusters
        )
        shape = (2 * count,) + (PIECES,) * d + (len(centres),)
        volumes = np.array([[Box(box).log_volume - d * log(PIECES)] for box in boxes * 2])
        with np.errstate(all="ignore"):
            top, middle = (
                np.logaddexp.reduce(np.broadcast_to(x, shape).reshape(2 * count, -1, len(centres)), axis=1)
                + volumes
                for x in (ceiling(model.c.real + model.radius), np.fmax(model.c.real, -1e300))
            )
        return [*np.stack([ceiling(top[:count]), top[count:], middle[count:]], axis=1)]


def _loosest(core: dict[Sides, Array], enough: float) -> list[Sides]:
    """A few at a time, since until the peak is found there is no telling what is negligible."""
    highest = sorted(core, key=lambda box: -core[box][0].max())[:SPLIT_AT_ONCE]
    weighty = [box for box in highest if not core[box][0].max() < enough - log(2 * len(core))]
    return [box for box in weighty if not core[box][0].max() < core[box][1].max() + 0.25]
