"""One integral at many rows of data, on shared nodes: proved in balls, or estimated in floats.

A layout is kept for the rows that come later. The rows that it does not suit get another.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from math import ceil, inf, log, prod
from typing import Any

import numpy as np
import sympy as sp
from flint import arb
from sympy import Expr

from symbayes import notation as nt
from symbayes.errors import OutOfReach, Undefined
from symbayes.evaluate.arithmetics import extended, floats, running
from symbayes.evaluate.arithmetics.grids import BALL_GRID
from symbayes.evaluate.arithmetics.running import Logarithmic, Plain
from symbayes.evaluate.arithmetics.taylor import Array
from symbayes.evaluate.evaluator import GUARD_BITS, residuals
from symbayes.evaluate.functions import program_of
from symbayes.evaluate.many import Many
from symbayes.evaluate.quadrature import BOUND_BITS, chart_kinds, ellipses, gauss
from symbayes.evaluate.quadrature.charts import Chart, Sides, chart
from symbayes.evaluate.quadrature.family import Family
from symbayes.evaluate.quadrature.layout import Layout, Panel, layout
from symbayes.evaluate.quadrature.pairing import kernel
from symbayes.evaluate.quadrature.rules import tensor_rule
from symbayes.evaluate.quadrature.survey import Box, ceiling
from symbayes.precision import precision

SAMPLE = 32, 4  # rows from which a layout is planned, in one dimension and in two
MANY_ROWS = 400  # are worth a search for the cheapest layout
MOST_LAYOUTS = 6  # that are kept
ROWS_AT_ONCE, FLOATS_AT_ONCE = 512, 32_000
SPARE_BITS = 4  # of a plan, for the rows that are harder than its sample
SPARED_BITS = 5  # a ball this much wider than was asked for is seldom too wide to round
DEGREE_SHARES = 0.55, 1.0  # rules do far better than their bounds, so an estimate tries fewer nodes first
FLOAT_BITS, AGREEMENT = 34, 2.0**-37  # a plan leaves less than a thirtieth of this to a box with no rule


@dataclass
class _Kept:
    layouts: list[Layout] = field(default_factory=list)
    rows: int = 0  # that have come so far
    polished: bool = False


@lru_cache(maxsize=64)
def _kept(chart: Chart, bits: int) -> _Kept:
    return _Kept()


def _kernel(integral: Expr, many: Many, most_dimensions: int) -> tuple[Expr, Chart] | None:
    if len(integral.limits) > most_dimensions or len(residuals(integral)) > 1:
        return None
    if integral.has(nt.Fold, sp.Sum):
        return None
    try:
        with precision(BOUND_BITS):
            return kernel(chart(integral, chart_kinds(integral, many.fixed.balls_at(BOUND_BITS, 53))))
    except (Undefined, OutOfReach):
        return None


def _share(
    chart: Chart, many: Many, bits: int, attempt: Callable[[Layout, list[int]], Sequence[bool]], polish: bool
) -> None:
    """Attempt layouts on the rows that are left, until all are done or planning no longer pays."""
    memory, left = _kept(chart, bits), list(range(many.count))
    memory.rows += many.count
    if polish and not memory.polished and memory.rows >= MANY_ROWS and many.count >= SAMPLE[0]:
        memory.layouts, memory.polished = [], True
    kept = memory.layouts

    def failures(nodes: Layout, rows: list[int]) -> list[int]:
        return [i for i, done in zip(rows, attempt(nodes, rows), strict=True) if not done]

    for nodes in [*kept]:
        before, left = len(left), left and failures(nodes, left)
        if len(left) > 8 + before // 8:
            kept[:] = [other for other in kept if other is not nodes]
    waiting, patience = [left] if left else [], 2 + len(left) // 8
    while waiting and patience > 0:
        rows = waiting.pop()
        sample = many.taken_as(Many).some(rows[:: -(-len(rows) // SAMPLE[len(chart.axes) - 1])])
        fresh = layout(chart, sample, bits + SPARE_BITS, polished=memory.polished and not kept)
        left = failures(fresh, rows) if fresh else rows
        if fresh and len(left) < len(rows):
            kept[MOST_LAYOUTS - 1 :] = [fresh]
            waiting += [left] if left else []
        elif len(rows) > 1:
            waiting += _halves(chart, many, rows)
        patience -= 1 if len(left) > len(rows) - 4 else 0


def _halves(chart: Chart, many: Many, rows: list[int]) -> list[list[int]]:
    """On either side of the median of the constant that varies over the most decades."""
    constants = [e for e in program_of(chart.integrand).inputs if nt.is_constant(e)]
    values = many.taken_as(Many).some(rows).values(constants, 24)
    columns = [np.arcsinh(np.nan_to_num([*map(float, x)])) for x in values if type(x) is list]
    order = np.argsort(max(columns, key=np.ptp, default=rows))
    return [sorted(rows[i] for i in half) for half in np.array_split(order, 2)]


def enclose_many(integral: Expr, many: Many, bits: int) -> list[arb]:
    """A proved ball for each row, or nan for a row that must be done alone."""
    balls = [arb.nan()] * many.count
    if not (found := _kernel(integral, many, most_dimensions=1)):
        return balls
    factor, rest = found

    def attempt(nodes: Layout, rows: list[int]) -> list[bool]:
        for block in (rows[i : i + ROWS_AT_ONCE] for i in range(0, len(rows), ROWS_AT_ONCE)):
            for i, ball in zip(block, _enclose(rest, many.some(block), nodes, bits), strict=True):
                balls[i] = ball if _reaches(ball, bits - SPARED_BITS - 1) else balls[i]
        return [balls[i].is_finite() for i in rows]

    _share(rest, many, bits, attempt, polish=True)
    return [c * ball for c, ball in zip(many.column(factor, bits), balls, strict=True)]


def _reaches(ball: arb, bits: int) -> bool:
    return bool(ball.is_finite() and ball.rel_accuracy_bits() >= bits)


def _sums_in_floats(f: Family, nodes: Layout) -> Array:
    """nan where the processor's floats cannot vouch for the rows."""
    if f.bits < extended.BITS:
        with suppress(FloatingPointError, OverflowError), extended.vouched():
            function = f.compiled(extended.with_log1p(f.expr), extended.Extended(1))
            rules = (
                gauss.extended_nodes(f.axes[0], p.sides[0], p.points[0], (1, -1)) for p in nodes if p.points
            )
            total = extended.add(*(extended.weighted_total(function(x), w) for x, w in rules))
            return extended.balls(total).ravel() + np.full(f.breadth, arb(0))
    return np.full(f.breadth, arb.nan())


def _sums_in_balls(f: Family, nodes: Layout) -> Array:
    function = f.function(BALL_GRID)
    rules = (gauss.scaled_nodes(f.axes, panel.sides, panel.points) for panel in nodes if panel.points)
    return sum(tensor_rule(function, *rule, f.breadth) for rule in rules) + np.full(f.breadth, arb(0))


def _enclose(chart: Chart, many: Many, nodes: Layout, bits: int) -> list[arb]:
    totals = _sums_in_floats(f := Family(chart, many, bits), nodes)
    with precision(bits + GUARD_BITS // 2), np.errstate(all="ignore"):
        if rough := [i for i, total in enumerate(totals) if not _reaches(total, bits - SPARED_BITS)]:
            totals[rough] = _sums_in_balls(Family(chart, many.some(rough), bits), nodes)
        least = np.fmin.reduce([float(abs(x).log()) for x in totals]) - bits * log(2) - log(4 * len(nodes))
        parts = [
            _rule_error(f, panel) if panel.points else _share_of(f, panel.sides, least) for panel in nodes
        ]
        errors = ceiling(np.logaddexp.reduce(np.broadcast_arrays(np.full(f.breadth, -1e300), *parts))) + 1e-6
        unit = arb(0, 1)
        return [x + unit * arb(error).exp() for x, error in zip(totals, errors.tolist(), strict=True)]


def _log_maxima(f: Family, sides: Sides, centres: Array, radii: Array) -> Array:
    """For each row, ln of a bound on |f| on each disc, times half the panel's width."""
    ((lo, hi),) = sides
    half = (hi - lo) / 2
    model = f.log_modulus([((hi + lo) / 2 + half * centres)[None]], [(half * (radii + 2.0**-40))[None]])
    top = np.broadcast_to(ceiling(model.c.real + model.radius), (f.breadth, 1, len(centres)))
    return top[:, 0] + log(half)


def _rule_error(f: Family, panel: Panel) -> Array:
    ellipse = panel.ellipse
    assert ellipse
    constants = ellipses.log_constants(ellipse, _log_maxima(f, panel.sides, ellipse.centres, ellipse.radii))
    return ceiling(constants[:, 0]) + ellipses.log_error(ellipse, np.zeros(1), panel.points[0])


def _share_of(f: Family, sides: Sides, tolerance: float, pushes: int = 4) -> Array:
    """ln of a bound on a box that gets no rule: one for all the rows, if that is small enough."""
    below, over = f.envelope_integral(sides)
    size = abs(below).max(abs(over)).upper() if below.is_finite() and over.is_finite() else arb(inf)
    common = -1e300 if size.is_zero() else ceiling(max(float(size.log().upper()), -1e300))
    if common <= tolerance or not pushes:
        return common
    if (box := Box(sides)).unbounded:
        return np.logaddexp(*(_share_of(f, half.sides, tolerance, pushes - 1) for half in box.halves(0)))
    eighths = _log_maxima(f, sides, np.arange(-7, 8, 2) / 8, np.full(8, 1 / 8))
    return np.minimum(common, eighths.max(axis=1) + log(2))


def estimate_many(integral: Expr, many: Many) -> Any:
    """The integral in floats, or nan for a row whose estimates at two degrees do not agree."""
    ln, error = np.full((2, many.count), np.nan)
    if not (found := _kernel(integral, many, most_dimensions=2)):
        return Logarithmic(1.0, ln, error)
    factor, rest = found
    formula, settled = floats.logarithm(rest.integrand), np.zeros(many.count, bool)

    def attempt(nodes: Layout, rows: list[int]) -> Array:
        for share in DEGREE_SHARES:
            if left := [i for i in rows if not settled[i]]:
                ln[left], error[left], settled[left] = _estimate(
                    formula, rest, many.some(left), _thinned(nodes, share)
                )
        return settled[rows]

    _share(rest, many, FLOAT_BITS, attempt, polish=False)
    return running.multiply(many.values([factor], FLOAT_BITS)[0], Logarithmic(1.0, ln, error))


def _thinned(nodes: Layout, share: float) -> Layout:
    return tuple(Panel(p.sides, tuple(max(min(n, 4), ceil(share * n)) for n in p.points)) for p in nodes)


def _estimate(formula: Expr, chart: Chart, many: Many, nodes: Layout) -> tuple[Array, Array, Array]:
    """ln of the integral, its error, and whether other nodes would do no better."""
    points, weights = _float_rules(chart, nodes)
    symbols, program = [axis.symbol for axis in chart.axes], program_of(formula)
    run, constants = (
        program.bind(floats.Floats(), many.fixed.balls(FLOAT_BITS).rows),
        _constants(formula, many),
    )
    columns = {e: running.as_plain(x).value for e, x in constants.items()}

    def parts() -> Iterator[tuple[Array, Array, Array]]:
        step = max(1, FLOATS_AT_ONCE // len(weights))
        for start in range(0, many.count, step):
            known = {e: x[start : start + step, None] if np.ndim(x) else x for e, x in columns.items()}
            known |= dict(zip(symbols, points, strict=True))
            shape = min(step, many.count - start), len(weights)
            values = np.broadcast_to(run([known[e] for e in program.inputs])[0], shape)
            top = values[np.arange(len(values)), peak := values.argmax(axis=1)]
            yield top, peak, np.einsum("ij,jk", np.exp(values - top[:, None]), weights, order="F")

    top, peak, sums = map(np.concatenate, zip(*parts(), strict=True))
    fine, coarse, outside = sums.T
    # The rounding errors, and those that the constants bring, are taken where the integrand peaks.
    known = _constants(chart.integrand, many)
    known |= {x: Plain(u[peak], running.ULP * u[peak]) for x, u in zip(symbols, points, strict=True)}
    integrand = program_of(chart.integrand)
    at_peak = integrand.bind(running.RUNNING, many.fixed.balls(FLOAT_BITS).rows)
    sign, _, rounding = running.as_logarithm(at_peak([known[e] for e in integrand.inputs])[0])
    error = 2 * rounding + AGREEMENT
    settled = np.abs(fine - coarse) + 30 * outside <= error * fine
    return np.where(settled & (sign > 0), top + np.log(fine), np.nan), error, settled | ~(error < 1e-9)


def _constants(expr: Expr, many: Many) -> dict[Expr, Any]:
    constants = [e for e in program_of(expr).inputs if nt.is_constant(e)]
    return dict(zip(constants, many.values(constants, FLOAT_BITS), strict=True))


def _float_rules(chart: Chart, nodes: Layout) -> tuple[Array, Array]:
    """Points, and three columns of weights: the planned rule, a coarser one, and a sparse one on the rest."""
    points, weights = [], []
    for panel in nodes:
        sides = tuple(
            (1.1 * hi, hi) if lo == -inf else (lo, 1.1 * lo if hi == inf else hi) for lo, hi in panel.sides
        )
        rules = (
            {0: panel.points, 1: [max(1, n - 1) for n in panel.points]}
            if panel.points
            else {2: [3] * len(sides)}
        )
        for column, degrees in rules.items():
            xs, ws = _float_nodes(chart, sides, tuple(degrees))
            points.append(xs)
            weights.append(np.outer(ws, np.eye(3)[column]))
    return np.concatenate(points, axis=1), np.asfortranarray(np.concatenate(weights))


@lru_cache(maxsize=4096)
def _float_nodes(chart: Chart, sides: Sides, degrees: tuple[int, ...]) -> tuple[Array, Array]:
    with precision(BOUND_BITS):
        xs, ws = (
            np.meshgrid(*(a.astype(float) for a in part))
            for part in gauss.scaled_nodes(chart.axes, sides, degrees)
        )
    return np.array([x.ravel() for x in xs]), np.ravel(prod(ws))
