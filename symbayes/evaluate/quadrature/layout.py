"""Panels and degrees that suit many rows of data, planned on a sample of them.

A layout proves nothing. Each row that uses it is bounded anew.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf

import numpy as np
from flint import arb

from symbayes.errors import OutOfReach, Undefined
from symbayes.evaluate.arithmetics.taylor import Array, Taylor
from symbayes.evaluate.many import Many
from symbayes.evaluate.quadrature import BOUND_BITS, ellipses, gauss
from symbayes.evaluate.quadrature.charts import Chart, Sides
from symbayes.evaluate.quadrature.family import Family
from symbayes.evaluate.quadrature.plan import Plan, Unbounded
from symbayes.evaluate.quadrature.survey import Box, Survey, ceiling
from symbayes.precision import precision

MOST_BOXES = 150, 1200  # in one dimension and in two; rows that need more have too little in common


@dataclass(frozen=True)
class Panel:
    sides: Sides
    points: tuple[int, ...] = ()  # along each axis; none where the box is negligible
    ellipse: ellipses.Cover | None = None  # in one dimension, the one on which each row is bounded
    cost: float = 4.0  # for one row, in nodes


Layout = tuple[Panel, ...]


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


def layout(chart: Chart, sample: Many, bits: int, polished: bool) -> Layout | None:
    with precision(BOUND_BITS), np.errstate(all="ignore"):
        try:
            if not np.isfinite((f := _Largest(chart, sample, bits)).sizes).all():
                return None
            plan = Plan(f, bits, most_boxes=MOST_BOXES[len(chart.axes) - 1])
        except (Unbounded, Undefined, OutOfReach):
            return None
        if plan.obstacle:
            return None
        schedule = gauss.schedule(plan, bits)
        if len(chart.axes) > 1:
            return tuple(Panel(box.sides, tuple(schedule.get(box, ()))) for box in plan.boxes)
        panels = tuple(_panel(b, plan.survey, plan) if b in schedule else Panel(b.sides) for b in plan.boxes)
        return _cheapest_path([*panels, *_alternatives(panels, plan)]) if polished else panels


def _panel(box: Box, survey: Survey, plan: Plan) -> Panel:
    """A wider ellipse saves nodes, but each row pays for its discs. At 15 digits a disc costs half a node."""
    cover, tolerance = survey.cover, plan.log_tolerance(plan.bits, 2 * len(plan.boxes))
    if box.upper <= tolerance:
        return Panel(box.sides)
    excess = np.asarray(box.constants[0]) - tolerance
    needs = np.maximum(np.ceil(excess / (2 * np.log(cover.rhos))) + 1, 2)
    k = int(np.argmin(costs := needs + cover.counts * 32 / plan.bits))
    discs = slice(cover.counts[k])
    ellipse = ellipses.Cover(cover.centres[discs], cover.radii[discs], cover.counts[[k]], cover.rhos[[k]])
    return Panel(box.sides, (int(min(needs[k], 1e6)),), ellipse, costs[k])


def _alternatives(panels: Layout, plan: Plan) -> list[Panel]:
    """Other panels, between the quarters of the planned ones."""
    edges = sorted({float(u) for p in panels if p.points for u in np.linspace(*p.sides[0], 5)})
    boxes = [Box(((lo, hi),)) for i, lo in enumerate(edges) for hi in edges[i + 1 : i + 9]]
    survey = Survey(plan.f, 4, 8.2) if plan.bits < 150 else plan.survey
    survey.on_the_line(boxes)
    survey.on_ellipses(boxes, [True])
    return [_panel(box, survey, plan) for box in boxes]


def _cheapest_path(panels: list[Panel]) -> Layout:
    """The panels that join up from one end of the axis to the other at the least cost."""
    panels = sorted(panels, key=lambda panel: panel.sides)
    best: dict[float, tuple[float, Layout]] = {panels[0].sides[0][0]: (0.0, ())}
    for panel in panels:
        ((lo, hi),) = panel.sides
        cost, path = best.get(lo, (inf, ()))
        if cost + panel.cost < best.get(hi, (inf, ()))[0]:
            best[hi] = cost + panel.cost, (*path, panel)
    return best[max(panel.sides[0][1] for panel in panels)][1]
