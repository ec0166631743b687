"""One integral at many rows of data. The rows share one division of the domain and one set of nodes.

Each row's integrand is divided by its own size, and the plan is made for the largest of them at each
point. So one error bound, relative to its size, holds for every row.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from math import inf, prod
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.errors import OutOfReach, Undefined
from symbayes.evaluate.arithmetics import discs, floats
from symbayes.evaluate.arithmetics.envelopes import Envelopes, Interval, between
from symbayes.evaluate.arithmetics.grids import BALL_GRID
from symbayes.evaluate.arithmetics.taylor import Array, Taylor
from symbayes.evaluate.closed import Closed, Data
from symbayes.evaluate.evaluator import GUARD_BITS, Evaluator, residuals
from symbayes.evaluate.functions import program_of
from symbayes.evaluate.program import Arithmetic, Program
from symbayes.evaluate.quadrature import BOUND_BITS, chart_kinds, gauss
from symbayes.evaluate.quadrature.charts import Chart, Sides, chart
from symbayes.evaluate.quadrature.integrand import Integrand
from symbayes.evaluate.quadrature.plan import Plan, Unbounded
from symbayes.evaluate.quadrature.survey import ceiling
from symbayes.precision import precision

ROWS_TOGETHER = 256
FEWEST = 6  # rows that are still worth sharing a plan
SAMPLE = 48  # rows from which the plan for a float estimate is made
FLOAT_BITS = 36


@lru_cache(maxsize=64)
def _in_data(expr: Expr) -> Expr:
    while names := expr.atoms(nt.Named):
        expr = expr.xreplace({name: name.content for name in names})
    return expr


def _suits(integral: Expr) -> bool:
    lists = _in_data(integral).has(nt.Fold, sp.Sum)
    return (
        isinstance(integral, sp.Integral)
        and len(integral.limits) <= 2
        and len(residuals(integral)) == 1
        and not lists
    )


class Family(Integrand):
    """Every constant is an array with one entry for each row, along an axis in front."""

    mirror = None

    def __init__(self, chart: Chart, closed: Closed, rows: Sequence[Data]) -> None:
        super().__init__(chart, closed)
        self.rows, self.degrees, self.breadth = rows, [inf] * len(self.axes), len(rows)
        self._constants: dict[Expr, list[Any]] = {}

    def constants(self, expr: Expr) -> list[Any]:
        if expr not in self._constants:
            data = list(nt.symbols_of(_in_data(expr)))
            value = self.closed.function([_in_data(expr)], data)
            self._constants[expr] = [
                value(*(row[d] for d in data))[0] for row in (self.rows if data else self.rows[:1])
            ]
        return self._constants[expr]

    def compiled(
        self, expr: Expr, arithmetic: Arithmetic, closed: Closed | None = None
    ) -> Callable[..., Any]:
        program = program_of(expr)
        run = program.bind(arithmetic, self.closed.rows)
        fixed = {
            e: self._lifted(self.constants(e), arithmetic) for e in program.inputs if e not in self.symbols
        }
        return lambda *xs: run(
            [(fixed | dict(zip(self.symbols, xs, strict=True)))[e] for e in program.inputs]
        )[0]

    def _lifted(self, values: list[Any], arithmetic: Arithmetic) -> Any:
        shape = (-1,) + (1,) * (len(self.axes) + (arithmetic is not BALL_GRID))
        if len(values) == 1:
            return arithmetic.lift(values[0])
        if isinstance(arithmetic, discs.Discs):
            return discs.constants(values, shape)
        if isinstance(arithmetic, Envelopes):
            return _hull(values)
        return np.array([*map(arithmetic.lift, values)]).reshape(shape)

    @cached_property
    def sizes(self) -> Array:
        """About ln ∫|f| for each row, from a coarse grid."""
        line = np.sinh(np.linspace(-4.5, 4.5, 61))
        places = [line[line < a.hi] if a.logarithmic else np.linspace(0.01, 0.99, 61) for a in self.axes]
        values = np.nan_to_num(super().log_values([x[None] for x in np.ix_(*places)]), nan=-inf, neginf=-inf)
        shape = (len(self.rows), 1, *map(len, places))
        return np.broadcast_to(values, shape).reshape(len(self.rows), -1).max(axis=1)

    def log_modulus(self, centres: Sequence[Array], radii: Sequence[Array], clusters: bool = False) -> Taylor:
        model = super().log_modulus(centres, radii)
        sizes = self.sizes.reshape((-1,) + (1,) * (len(self.axes) + 1))
        with np.errstate(all="ignore"):
            level = model.c.real - sizes
            top = ceiling(level + model.radius + 2.0**-48 * np.abs(sizes)).max(axis=0)
            tight = np.fmax.reduce(level + model.spread, axis=0)
            centre = np.fmax.reduce(level, axis=0)
            return Taylor(centre, {0: tight - centre}, ceiling(top - tight) + 2.0**-48 * np.abs(centre))

    def envelope_integral(self, sides: Sides) -> tuple[arb, arb]:
        below, over = super().envelope_integral(sides)
        size = (
            abs(below).max(abs(over)) * arb(-self.sizes.min()).exp()
            if below.is_finite() and over.is_finite()
            else arb(inf)
        )
        return -size, size


def _hull(values: Sequence[Any]) -> Interval:
    if all(type(x) is fmpq for x in values):
        return between(arb(min(values)), arb(max(values)))
    balls = [*map(arb, values)]
    finite = all(x.is_finite() for x in balls)
    return (
        between(min(x.lower() for x in balls), max(x.upper() for x in balls))
        if finite
        else between(arb.nan(), arb.nan())
    )


def _plan(integral: Expr, rows: Sequence[Data], bits: int) -> tuple[Family, Plan] | None:
    closed = Evaluator(rows[0]).balls_at(max(BOUND_BITS, bits + GUARD_BITS), bits)
    try:
        f = Family(chart(integral, chart_kinds(integral, closed)), closed, rows)
        if not np.isfinite(f.sizes).all():
            return None
        plan = Plan(f, bits, most_boxes=120 ** len(f.axes) // 8 ** (len(f.axes) - 1))
    except (Unbounded, Undefined, OutOfReach):
        return None
    return None if plan.obstacle else (f, plan)


def enclose_many(integral: Expr, rows: Sequence[Data], bits: int) -> list[arb | None]:
    """A proved ball for each row, or None for a row that must be done alone."""
    if len(rows) < FEWEST or not _suits(integral):
        return [None] * len(rows)
    if len(rows) <= ROWS_TOGETHER:
        with precision(max(BOUND_BITS, bits + GUARD_BITS)):
            if found := _plan(integral, rows, bits + 2):
                with precision(bits + GUARD_BITS // 2):
                    return _integrate(*found)
    half = len(rows) // 2
    return enclose_many(integral, rows[:half], bits) + enclose_many(integral, rows[half:], bits)


def _integrate(f: Family, plan: Plan) -> list[arb | None]:
    function, schedule = f.function(BALL_GRID), gauss.schedule(plan, plan.bits)
    totals = np.full(len(f.rows), arb(0))
    for box, points in schedule.items():
        totals += gauss.tensor_rule(function, *gauss.scaled_nodes(f.axes, box.sides, points), len(f.rows))
    error = gauss.remainder(plan, schedule)
    return [
        ball if (ball := x + error * arb(size).exp()).is_finite() else None
        for x, size in zip(totals, f.sizes, strict=True)
    ]


def estimate_many(integral: Expr, columns: Mapping[Expr, Array]) -> tuple[Array, Array]:
    """ln of the integral in floats, and its error: the change from one rule to a finer one, with the
    rounding. Both are nan for a row that the shared nodes do not suit."""
    count = max(map(np.size, columns.values()))
    columns = {d: np.broadcast_to(np.asarray(x, float), count) for d, x in columns.items()}
    finite = np.flatnonzero(np.all([np.isfinite(x) for x in columns.values()], axis=0))
    extremes = (
        {finite[pick(x[finite])] for x in columns.values() for pick in (np.argmin, np.argmax)}
        if finite.size
        else set()
    )
    sample = sorted(extremes | set(finite[:: max(1, finite.size // SAMPLE)]))
    rows = [{d: fmpq(*float(x[i]).as_integer_ratio()) for d, x in columns.items()} for i in sample]
    with precision(BOUND_BITS):
        found = _plan(integral, rows, FLOAT_BITS) if rows and _suits(integral) else None
    if found is None:
        return np.full(count, np.nan), np.full(count, np.nan)
    f, plan = found
    coarse, fine, edge = _float_rules(plan)
    parts = [slice(i, i + 60_000 // len(fine[1])) for i in range(0, count, max(1, 60_000 // len(fine[1])))]
    with np.errstate(all="ignore"):
        results = [
            _estimate(f, {d: x[part, None] for d, x in columns.items()}, coarse, fine, edge) for part in parts
        ]
    values, errors = map(np.concatenate, zip(*results, strict=True))
    return values, errors


FloatRule = tuple[list[Array], Array]  # the nodes on each axis, and the weights


def _float_rules(plan: Plan) -> tuple[FloatRule, ...]:
    """The planned rule, a finer one, and a sparse one on the boxes that should be negligible."""
    schedule = gauss.schedule(plan, plan.bits)
    others = {box: [3] * plan.dimensions for box in plan.boxes if box not in schedule and not box.unbounded}
    beyond = {
        replace(
            box,
            sides=tuple(
                (1.1 * hi, hi) if lo == -inf else (lo, 1.1 * lo if hi == inf else hi) for lo, hi in box.sides
            ),
        ): [2] * plan.dimensions
        for box in plan.boxes
        if box.unbounded
    }

    def rule(boxes: Mapping[Any, Sequence[int]], extra: int) -> FloatRule:
        nodes, weights = [np.empty((plan.dimensions, 0))], [np.empty(0)]
        for box, points in boxes.items():
            xs, ws = (
                np.meshgrid(*(a.astype(float) for a in part))
                for part in gauss.scaled_nodes(plan.f.axes, box.sides, [n + extra for n in points])
            )
            nodes.append(np.array([x.ravel() for x in xs]))
            weights.append(prod(ws).ravel())  # type: ignore[attr-defined]
        return list(np.concatenate(nodes, axis=1)), np.concatenate(weights)

    return rule(schedule, -1), rule(schedule, 1), rule(others | beyond, 0)


def _estimate(f: Family, columns: Mapping[Expr, Array], *rules: FloatRule) -> tuple[Array, Array]:
    terms = sp.Add.make_args(floats.logarithm(_in_data(f.expr)))
    program = _float_program(terms)
    run, arithmetic = program.bind(floats.Floats(), f.closed.rows), floats.Floats()
    logs: list[Array] = []
    largest: Array = 0.0
    for nodes, weights in rules:
        known = {**columns, **dict(zip(f.symbols, nodes, strict=True))}
        values = run([known[e] if e in known else arithmetic.lift(f.closed(e)) for e in program.inputs])
        total = sum(values, np.zeros((len(next(iter(columns.values()))), len(weights))))
        if not logs:
            peak = total.argmax(axis=1)[:, None]
            top = np.take_along_axis(total, peak, axis=1)
            largest = sum(
                np.abs(np.take_along_axis(np.broadcast_to(v, total.shape), peak, axis=1)) for v in values
            )
        logs.append(np.exp(total - top) @ weights)
    coarse, fine, outside = logs
    exponents = sum(np.abs(x) for x in columns.values())  # ln(1 + small) is only good to an ulp of 1
    return top[:, 0] + np.log(fine), (np.abs(fine - coarse) + 100 * outside) / fine + 2e-15 * (
        largest + exponents
    )[:, 0]


@lru_cache(maxsize=64)
def _float_program(terms: tuple[Expr, ...]) -> Program:
    return Program(terms, lambda e: e.is_Symbol or not (nt.symbols_of(e) or isinstance(e, nt.Internal)))
