"""The sum over a plan's boxes: Gauss–Legendre rules in Arb, with every error added to the radius."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import count
from math import inf, log, prod
from typing import Any

import numpy as np
from flint import arb, ctx

from symbayes.evaluate.arithmetics import extended
from symbayes.evaluate.arithmetics.balls import BALLS
from symbayes.evaluate.arithmetics.grids import BALL_GRID, Grid
from symbayes.evaluate.arithmetics.taylor import Array
from symbayes.evaluate.enclosure import Enclosure, Estimated, Proved
from symbayes.evaluate.evaluator import GUARD_BITS, Evaluator
from symbayes.evaluate.quadrature import ellipses
from symbayes.evaluate.quadrature.charts import Axis, Sides
from symbayes.evaluate.quadrature.cores import summed
from symbayes.evaluate.quadrature.plan import Plan
from symbayes.evaluate.quadrature.rules import legendre, tensor_rule
from symbayes.evaluate.quadrature.survey import Box
from symbayes.precision import precision

MAX_OPERATIONS = 2e9  # counted at 512 bits or fewer; longer numbers count for more
FLOATS_AT_ONCE = 40_000
SPARED_BITS = 8  # floats may fall this far short: they are so much cheaper that a second attempt is worth it
LIMIT = "the work limit for quadrature was reached"

Rule = Callable[[Sides, Sequence[int]], arb]
Schedule = Mapping[Box, Sequence[int]]  # the points along each axis, for the boxes that get a rule


def scaled_nodes(
    axes: Sequence[Axis], sides: Sides, points: Sequence[int]
) -> tuple[list[Array], list[Array]]:
    nodes, weights = [], []
    for axis, (lo, hi), n in zip(axes, sides, points, strict=True):
        x, w = legendre(n, -(-ctx.prec // 64) * 64)
        half = (arb(hi) - lo) / 2
        u = x * half + (half + lo)
        nodes.append(np.exp(u) if axis.logarithmic else u)
        weights.append(w * half)
    return nodes, weights


@lru_cache(maxsize=4096)
def extended_nodes(
    axis: Axis, side: tuple[float, float], n: int, shape: tuple[int, ...]
) -> list[extended.Rounded]:
    """The nodes and the weights along one axis, in the processor's floats."""
    with precision(96):
        return [extended.rounded(x.reshape(shape)) for (x,) in scaled_nodes([axis], (side,), [n])]


def extended_rule(plan: Plan, evaluator: Evaluator) -> Rule:
    """The same rule in the processor's floats. Its ball is not finite where they cannot vouch for it."""

    @cache
    def f() -> Callable[..., Any]:
        return plan.f.function(extended.Extended(plan.dimensions), evaluator.balls_at(96, plan.bits + 8))

    def along(j: int, side: tuple[float, float], n: int) -> list[extended.Rounded]:
        shape = tuple(-1 if i == j else 1 for i in range(plan.dimensions))
        return extended_nodes(plan.f.axes[j], side, n, shape)

    def slab(nodes: Sequence[extended.Rounded], weights: Sequence[extended.Rounded]) -> arb:
        value = f()(*nodes)
        for w in reversed(weights):
            value = extended.weighted_total(value, w)
        return extended.balls(value).item()

    def rule(sides: Sides, points: Sequence[int]) -> arb:
        step = max(1, FLOATS_AT_ONCE // prod(points[1:]) // min(plan.f.breadth, extended.ROWS_AT_ONCE))
        try:
            with extended.vouched():
                (x, *nodes), (w, *weights) = zip(*map(along, count(), sides, points), strict=True)
                parts = (slice(i, i + step) for i in range(0, points[0], step))
                return sum((slab([x[part], *nodes], [w[part], *weights]) for part in parts), arb(0))
        except (FloatingPointError, OverflowError):
            return arb.nan()

    return rule


def arb_rule(plan: Plan, evaluator: Evaluator) -> Rule:
    """Rounding errors are part of each ball. Where they matter, the box is done again at more bits."""
    functions: dict[int, Callable[..., Any]] = {}
    tolerance = arb(plan.log_tolerance(plan.bits, len(plan.boxes))).exp()
    first, quick = plan.bits + GUARD_BITS // 2, extended_rule(plan, evaluator)
    sizes = {box.sides: box.lower for box in plan.boxes}
    within_reach = plan.log_tolerance(plan.bits - extended.BITS - 8, 1)

    def rule(sides: Sides, points: Sequence[int]) -> arb:
        if prod(points) * plan.f.breadth > 200 and sizes[sides] < within_reach:
            value = quick(sides, points)
            if value.rad() < tolerance or value.rel_accuracy_bits() >= plan.bits - SPARED_BITS:
                return value
        for bits, grid in [(first, BALL_GRID), (2 * first, BALL_GRID), (4 * first + 1024, Grid(BALLS))]:
            with precision(bits):
                if bits not in functions:
                    functions[bits] = plan.f.function(grid, evaluator.balls_at(bits, plan.bits + 8))
                value = arb(tensor_rule(functions[bits], *scaled_nodes(plan.f.axes, sides, points)))
            if value.rad() < tolerance:
                break
        return value

    return rule


def schedule(plan: Plan, bits: int) -> Schedule:
    tolerance = plan.log_tolerance(bits, 2 * len(plan.boxes))
    needs = {b: plan.points(b, tolerance) for b in plan.boxes if b.constants and b.upper > tolerance}
    usable = {b: [*map(int, need)] for b, need in needs.items() if max(need) < 4 * plan.most_points}
    if plan.dimensions > 1 or bits < 200:
        return usable
    # At high precision a table of nodes costs as much as the integrand, so the panels share a few.
    ladder: list[int] = []
    for n in sorted((n for (n,) in usable.values()), reverse=True):
        ladder += [n] if not ladder or n < 0.6 * ladder[-1] else []
    return {b: [min(m for m in ladder if m >= n)] for b, (n,) in usable.items()}


def integrate(plan: Plan, rule: Rule) -> Enclosure:
    bits, obstacle = plan.bits, plan.obstacle
    while True:
        rules = schedule(plan, bits)
        costs = [prod(points) * plan.f.cost * max(1, bits / 512) ** 1.6 for points in rules.values()]
        tables = (
            sum(n * n for n in {n for points in rules.values() for n in points}) * max(1, bits / 512) ** 1.6
        )
        if sum(costs) + tables <= MAX_OPERATIONS:
            break
        bits, obstacle = bits * 7 // 8, LIMIT
        if bits < 4:
            return Estimated(arb.nan(), LIMIT)
    tasks = [lambda b=box, n=points: b.copies * rule(b.sides, n) for box, points in rules.items()]
    total = summed(tasks, costs) + remainder(plan, rules)
    if not obstacle and not total.is_finite():
        obstacle = "the integrand has no value at some point of the domain"
    return Estimated(total, obstacle) if plan.guessing else Proved(total, obstacle)


def remainder(plan: Plan, rules: Schedule) -> arb:
    """The errors of the rules, and the shares of the boxes that get none."""
    parts = (_error(plan, b, rules[b]) if b in rules else _share(b, plan.guessing) for b in plan.boxes)
    return sum((box.copies * part for box, part in zip(plan.boxes, parts, strict=True)), arb(0))


def _error(plan: Plan, box: Box, points: Sequence[int]) -> arb:
    axes = zip(box.constants, points, plan.f.degrees, strict=True)
    errors = [ellipses.log_error(plan.survey.cover, c, n) for c, n, degree in axes if 2 * n <= degree]
    return _within(max(errors) + log(len(errors)) + 1e-6 if errors else -inf)


def _share(box: Box, guessing: bool) -> arb:
    bound = _within(box.upper)
    between = arb.union(*box.envelope) if box.envelope and not guessing else bound
    return between if between.rad() < bound.rad() else bound


def _within(log_radius: float) -> arb:
    return arb(0) if log_radius == -inf else arb(0, arb(log_radius).exp())
