"""One integrand at many rows of data, and a layout of nodes that suits them all.

The layout is planned on a sample of the rows. It proves nothing: each row that uses it is bounded anew.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import permutations
from math import inf
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.errors import OutOfReach, Undefined
from symbayes.evaluate.algebra import linear, split
from symbayes.evaluate.arithmetics import discs
from symbayes.evaluate.arithmetics.envelopes import Envelopes, Interval, between
from symbayes.evaluate.arithmetics.grids import BALL_GRID
from symbayes.evaluate.arithmetics.taylor import Array, Taylor
from symbayes.evaluate.functions import program_of
from symbayes.evaluate.many import Many
from symbayes.evaluate.program import Arithmetic
from symbayes.evaluate.quadrature import BOUND_BITS, ellipses, gauss
from symbayes.evaluate.quadrature.charts import Chart, Sides
from symbayes.evaluate.quadrature.integrand import Integrand
from symbayes.evaluate.quadrature.plan import Plan, Unbounded
from symbayes.evaluate.quadrature.survey import ceiling
from symbayes.precision import precision

MOST_BOXES = 150, 1200  # in one dimension and in two; rows that need more have too little in common


@lru_cache(maxsize=64)
def kernel(chart: Chart) -> tuple[Expr, Chart]:
    """The integrand's constant factor, and the rest."""
    factor, rest = split(_paired(chart.integrand), nt.parameters_of)
    return factor, replace(chart, integrand=rest)


def _paired(product: Expr) -> Expr:
    """Aᵖ (λA + ρ)^q as λ^q A^(p + q) (1 + ρ/λA)^q, where p and q are large and cancel.

    Apart, each power changes as fast as the sample is large; together they do not. Where the identity
    fails, because A or λ is negative, the right side has no real value.
    """
    factors = sp.Mul.make_args(product)
    powers = [f for f in factors if f.is_Pow and nt.is_constant(f.exp) and len(nt.parameters_of(f)) == 1]
    for first, second in permutations(powers, 2):
        (a, p), (b, q), (x,) = first.args, second.args, nt.parameters_of(first)
        terms = [t for e in (p, q) for t in sp.Add.make_args(sp.expand_mul(e)) if not t.is_number]
        if len([t for t in sp.Add.make_args(sp.Add(*terms)) if not t.is_number]) >= len(terms) - 1:
            continue
        lines = linear(a, x), linear(b, x)
        if a.is_Add and b.is_Add and lines[0] and lines[1] and lines[1][0] != 0:
            ratio = lines[1][0] / lines[0][0]
            rest = sp.expand_mul(lines[1][1] - ratio * lines[0][1])
            if not rest.could_extract_minus_sign():  # the other order may do without a difference
                pair = ratio**q * a ** sp.expand_mul(p + q) * (1 + rest / ratio / a) ** q
                return sp.Mul(*(f for f in factors if f not in (first, second))) * pair
    return product


class Family(Integrand):
    """Every constant is an array with one entry for each row, along an axis in front."""

    mirror = None

    def __init__(self, chart: Chart, many: Many, bits: int) -> None:
        super().__init__(chart, many.fixed.balls_at(BOUND_BITS, bits))
        self.many, self.bits, self.degrees, self.breadth = many, bits, [inf] * len(self.axes), many.count

    def compiled(self, expr: Expr, arithmetic: Arithmetic, closed: object = None) -> Callable[..., Any]:
        program = program_of(expr)
        run = program.bind(arithmetic, self.closed.rows)
        constants = [e for e in program.inputs if e not in self.symbols]
        values = (self._lifted(value, arithmetic) for value in self.many.values(constants, self.bits))
        fixed = dict(zip(constants, values, strict=True))

        def evaluate(*xs: Any) -> Any:
            known = fixed | dict(zip(self.symbols, xs, strict=True))
            return run([known[e] for e in program.inputs])[0]

        return evaluate

    def _lifted(self, value: Any, arithmetic: Arithmetic) -> Any:
        if type(value) is not list:
            return arithmetic.lift(value)
        shape = (-1,) + (1,) * (len(self.axes) + (arithmetic is not BALL_GRID))
        if isinstance(arithmetic, discs.Discs):
            return discs.constants(value, shape)
        if isinstance(arithmetic, Envelopes):
            return _hull(value)  # so an envelope holds for all the rows at once
        return np.array([*map(arithmetic.lift, value)]).reshape(shape)


def _hull(values: Sequence[Any]) -> Interval:
    if {*map(type, values)} == {fmpq}:
        return between(arb(min(values)), arb(max(values)))
    balls = [*map(arb, values)]
    if not all(map(arb.is_finite, balls)):
        return between(arb.nan(), arb.nan())
    return between(min(map(arb.lower, balls)), max(map(arb.upper, balls)))


class _Largest(Family):
    """At each point, the largest of the rows' integrands, each divided by its own integral."""

    @cached_property
    def sizes(self) -> Array:
        """About ln ∫|f| for each row, from a grid."""
        steps = np.linspace(0, 1, 801 if len(self.axes) == 1 else 161)
        line = np.sinh(9 * steps - 4.5)
        edges = [line[line <= a.hi] if a.logarithmic else steps for a in self.axes]
        values = self.log_values([x[None] for x in np.ix_(*((e[1:] + e[:-1]) / 2 for e in edges))])
        values = values + sum(np.ix_(*(np.log(np.diff(e)) for e in edges))) + np.zeros_like(self._column(0.0))
        return np.logaddexp.reduce(np.where(np.isnan(values), -inf, values).reshape(self.breadth, -1), axis=1)

    def _column(self, values: Array) -> Array:
        return np.broadcast_to(values, self.breadth).reshape((-1,) + (1,) * (len(self.axes) + 1))

    def log_modulus(self, centres: Sequence[Array], radii: Sequence[Array], clusters: bool = False) -> Taylor:
        model = super().log_modulus(centres, radii)
        with np.errstate(all="ignore"):
            level = model.c.real - self._column(self.sizes)
            top = ceiling(level + model.radius).max(axis=0)
            tight, centre = np.fmax.reduce(level + model.spread, axis=0), np.fmax.reduce(level, axis=0)
            return Taylor(centre, {0: tight - centre}, ceiling(top - tight))

    def envelope_integral(self, sides: Sides) -> tuple[arb, arb]:
        below, over = super().envelope_integral(sides)
        finite = below.is_finite() and over.is_finite()
        size = abs(below).max(abs(over)) * arb(-self.sizes.min()).exp() if finite else arb(inf)
        return -size, size


@dataclass(frozen=True)
class Panel:
    sides: Sides
    points: Sequence[int] = ()  # along each axis; none where the box is negligible
    ellipse: ellipses.Cover | None = None  # in one dimension, the one on which each row is bounded


Layout = tuple[Panel, ...]


def layout(chart: Chart, sample: Many, bits: int) -> Layout | None:
    with precision(BOUND_BITS), np.errstate(all="ignore"):
        try:
            if not np.isfinite((f := _Largest(chart, sample, bits)).sizes).all():
                return None
            plan = Plan(f, bits, most_boxes=MOST_BOXES[len(chart.axes) - 1])
        except (Unbounded, Undefined, OutOfReach):
            return None
    if plan.obstacle:
        return None
    schedule, tolerance = gauss.schedule(plan, bits), plan.log_tolerance(bits, 2 * len(plan.boxes))
    return tuple(
        _cheapest(box.sides, plan.survey.cover, box.constants[0], tolerance, bits)
        if box in schedule and len(chart.axes) == 1
        else Panel(box.sides, schedule.get(box, ()))
        for box in plan.boxes
    )


def _cheapest(sides: Sides, cover: ellipses.Cover, constants: Array, tolerance: float, bits: int) -> Panel:
    """A wider ellipse saves nodes, but each row pays for its discs. At 15 digits a disc costs half a node."""
    singles = [
        ellipses.Cover(cover.centres[:count], cover.radii[:count], cover.counts[[k]], cover.rhos[[k]])
        for k, count in enumerate(cover.counts)
    ]
    needs = [ellipses.points_needed(one, c, tolerance) for one, c in zip(singles, constants, strict=True)]
    best = int(np.argmin(np.array(needs) + cover.counts * 32 / bits))
    return Panel(sides, [int(needs[best])], singles[best])
