"""A formula in one variable on a range, and enclosures of it and of its slope over any part of that."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from math import inf
from typing import Any

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.errors import OutOfReach, Undefined
from symbayes.evaluate.curves import POINT, at_point, detached, substituted, with_numbers
from symbayes.evaluate.derivatives import log_derivative, may_jump
from symbayes.evaluate.enclosure import Enclosure
from symbayes.evaluate.evaluator import Engine, Evaluator, residuals
from symbayes.evaluate.functions import function_of, program_of
from symbayes.evaluate.program import plain
from symbayes.evaluate.quadrature import BOUND_BITS
from symbayes.evaluate.quadrature.charts import Chart
from symbayes.evaluate.truth import YES, equal
from symbayes.evaluate.univariate import interpolant
from symbayes.evaluate.univariate.ends import End
from symbayes.evaluate.univariate.interval import (
    GENERIC,
    INF,
    Bounds,
    Cell,
    Interval,
    Unbounded,
    Work,
    between,
)
from symbayes.evaluate.univariate.majorant import CONSTANT_BITS, ENVELOPE_COST, Majorant, side_of
from symbayes.evaluate.univariate.power_series import POWER_SERIES, Scaled, bounds_of
from symbayes.evaluate.univariate.series import Series
from symbayes.precision import precision

X = sp.Symbol("·v", real=True)  # POINT, as a program's variable
ORDER = 7  # of a closed form's Taylor series
LONG = 400  # operations; a longer closed form is first bounded in floats


class Function:
    """A formula in POINT, strictly between `lo` and `hi`. None is an infinite end.

    At a finite end it stands for its limit. Several functions may share one limit on their `work`.
    """

    def __init__(
        self, formula: Expr, evaluator: Evaluator, lo: fmpq | None, hi: fmpq | None, work: Work
    ) -> None:
        self.formula = plain(substituted(formula, {POINT: POINT}))
        self.evaluator, self.range, self.work = evaluator, between(lo, hi), work
        self.is_constant = POINT not in nt.data_of(self.formula)
        self.is_costly = bool(
            residuals(self.formula)
        )  # a value costs far more than an enclosure of the slope
        self.integrals = [part for part in residuals(self.formula) if POINT in nt.data_of(part)]
        if not all(isinstance(part, sp.Integral) and nt.is_constant(part) for part in self.integrals):
            raise OutOfReach("it holds an infinite sum, or an integral inside another, that moves with it")
        if any(len(part.limits) > 1 for part in self.integrals):
            raise OutOfReach("each of its values is a multiple integral")
        self.inside = _inside(self.range)
        self._interpolants = [
            interpolant.Interpolant(part, evaluator, self.inside, work) for part in self.integrals
        ]
        self._variables = [X, *(sp.Dummy(real=True) for _ in self.integrals)]
        stand_ins = {
            each.integral: each.factor * v
            for each, v in zip(self._interpolants, self._variables[1:], strict=True)
        }
        self._outline = plain(substituted(self.formula.xreplace(stand_ins), {POINT: X}))
        self._known: dict[Cell, Bounds] = {}
        self._series = cache(self._compiled)
        self._end = cache(self._new_end)
        self._majorant = cache(self._new_majorant)
        self._evaluator = cache(
            lambda engine: evaluator if engine == "auto" else Evaluator(evaluator.data, engine)
        )
        self.is_stationary = cache(self._is_stationary)

    def at(self, x: fmpq, bits: int, engine: Engine = "auto") -> Enclosure:
        return at_point(self.formula, x, self._evaluator(engine), bits)

    def value(self, x: fmpq) -> Expr:
        """As a number that needs no data."""
        way = self._way_to(x)
        if way and not self.is_smooth(x):
            return self._end(way).limit
        return detached(self.formula, self.evaluator.extended({POINT: x}))

    def written_at(self, x: fmpq) -> Expr:
        """The formula with numbers in place of its symbols."""
        return plain(with_numbers(self.formula, self.evaluator.extended({POINT: x})))

    def over(self, cell: Cell) -> Bounds:
        if cell not in self._known:
            bounds = self._by_series(cell) if isinstance(cell, Interval) else Bounds()
            for way, end in [(-1, cell.lo), (1, cell.hi)]:
                if not bounds.slope and cell.lo != cell.hi and end == self.range[way > 0]:
                    bounds = self._beside(way, cell, bounds)
            self._known[cell] = bounds
        return self._known[cell]

    def slope(self, x: fmpq) -> int:
        """The sign of f′, or 0 if none is proved. An integral needs a cell around x to have been bounded."""
        return self.over(Interval(x, x)).slope

    def ceiling(self, cell: Cell, floor: arb) -> arb:
        """A quick bound on |f|, where that may come under the floor and so spare the work of `over`."""
        in_floats = len(self.integrals) == 1 or (not self.integrals and self._cost > LONG)
        if not (in_floats and floor > 0) or any((self.formula / part).has(part) for part in self.integrals):
            return INF
        with precision(BOUND_BITS):
            if isinstance(cell, Unbounded):
                return self._toward(1 if cell.hi is None else -1, cell)
            if self.integrals and self._interpolants[0].known(cell):
                return INF
            side = side_of(*map(arb, cell))
            bound = self._majorant(0).on_interval(side, floor, 8 if self.integrals else 64)
            for way in (self._way_to(end) for end in cell):
                if way and not bound < floor:
                    bound = self._toward(way, cell)
            return bound

    def _toward(self, way: int, cell: Cell) -> arb:
        """The ceiling of a cell that reaches an end, along ln w."""
        inner, end = cell[way < 0], cell[way > 0]
        if not self.integrals or inner is None or (w := way * (inner if end is None else end - inner)) <= 0:
            return INF
        lo, hi = side_of(arb(w).log(), arb(w).log())
        if not (lo > 1 if end is None else hi < -1) or may_jump(self.formula, POINT):
            return INF
        return self._majorant(way).on_half_line((lo, inf) if end is None else (-inf, hi))

    def _new_majorant(self, way: int) -> Majorant:
        def place(w: Expr) -> Expr:
            end = self.range[way > 0]
            return w if not way else way * w if end is None else nt.rational(end) - way * w

        chart = Chart((), self.formula, ())
        for each in self._interpolants:
            outer = self.formula / each.integral * each.factor
            chart = replace(each.chart, integrand=outer * each.chart.integrand)
        return Majorant(chart, place, bool(way), self.evaluator, self.work)

    def _way_to(self, x: fmpq) -> int:
        return -1 if x == self.range.lo else 1 if x == self.range.hi else 0

    def _new_end(self, way: int) -> End:
        return End(self.formula, self.range[way > 0], way, self.evaluator)

    @cached_property
    def _cost(self) -> int:
        with precision(BOUND_BITS):
            rows = self.evaluator.balls_at(BOUND_BITS, CONSTANT_BITS).rows
            return program_of(self._outline).size(lambda loop: len(rows(loop)[1])) + 10

    def _compiled(self, bits: int) -> Callable[..., Any]:
        closed = self.evaluator.balls_at(bits, max(CONSTANT_BITS, bits // 4))
        return function_of(self._outline, self._variables, POWER_SERIES, closed)

    def _by_series(self, cell: Interval) -> Bounds:
        self.work.spend(self._cost)
        with precision(BOUND_BITS):
            panels = [each.panel(cell) for each in self._interpolants]
        bits = BOUND_BITS * (1 if panels else 1 << max(0, cell.bits // 32).bit_length())
        with precision(bits):
            x = Series.variable(cell, interpolant.ORDER if panels else ORDER)
            values = [Scaled(None, panel.series(x)) for panel in panels if panel]
            if len(values) < len(panels):
                return Bounds()
            return bounds_of(self._series(bits)(Scaled(None, x), *values))

    def is_smooth(self, x: fmpq) -> bool:
        return bool(self.integrals or self.over(Interval(x, x)).curvature.is_finite())

    def _beside(self, way: int, cell: Cell, bounds: Bounds) -> Bounds:
        """What more is known of a cell that reaches an end of the range."""
        end = cell[way > 0]
        if end is not None and (bounds.bend or not self.integrals) and self.slope(end):
            return bounds
        if end is not None and bounds.bend and self.is_stationary(end):
            return replace(bounds, slope=-way * bounds.bend)
        if self.integrals or self.is_constant:
            return bounds
        self.work.spend(ENVELOPE_COST * min(self._cost, LONG))
        near = self._end(way).over(cell)
        return replace(
            bounds, low=max(bounds.low, near.low), high=min(bounds.high, near.high), slope=near.slope
        )

    def _is_stationary(self, x: fmpq) -> bool:
        """Whether f′ is proved to be 0 at a point where it exists: by symmetry, or by exact arithmetic."""
        if self.slope(x):
            return False
        here = nt.rational(x)
        if substituted(self.formula, {POINT: here + X}) == substituted(self.formula, {POINT: here - X}):
            return True
        if not self.is_costly:
            with suppress(OutOfReach, Undefined):
                slope = substituted(log_derivative(self._outline, X), {X: POINT})
                return equal(slope, sp.S.Zero, self.evaluator.extended({POINT: x})) is YES
        return False


def _inside(cell: Cell) -> fmpq:
    while isinstance(cell, Unbounded):
        lower, upper = cell.halves()
        cell = lower if cell.lo is not None else upper
    return cell.lo + cell.width * GENERIC
