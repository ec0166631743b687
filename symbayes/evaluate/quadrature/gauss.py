"""The sum over a plan's boxes: Gauss–Legendre rules in Arb, with every error added to the radius."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import inf, log, prod
from typing import Any

import numpy as np
from flint import arb, ctx

from symbayes import progress
from symbayes.evaluate.arithmetics.grids import BALL_GRID
from symbayes.evaluate.arithmetics.taylor import Array
from symbayes.evaluate.evaluator import GUARD_BITS, Enclosure, Evaluator
from symbayes.evaluate.quadrature import ellipses
from symbayes.evaluate.quadrature.charts import Axis
from symbayes.evaluate.quadrature.integrand import Sides
from symbayes.evaluate.quadrature.plan import Box, Plan
from symbayes.precision import precision

MAX_OPERATIONS = 1.2e9  # counted at 128 bits; longer numbers count for more
NODES_AT_ONCE = 40_000

Rule = Callable[[Sides, Sequence[int]], arb]


@lru_cache(maxsize=256)
def legendre(n: int, bits: int) -> tuple[Array, Array]:
    """Nodes and weights on [−1, 1], as balls."""
    with precision(bits):
        half = [arb.legendre_p_root(n, k, weight=True) for k in range((n + 1) // 2)]
        nodes, weights = zip(*half, *((-x, w) for x, w in half[: n // 2]), strict=True)
    return np.array(nodes, object), np.array(weights, object)


def tensor_rule(f: Callable[..., Any], nodes: Sequence[Array], weights: Sequence[Array]) -> Any:
    d, step = len(nodes), max(1, NODES_AT_ONCE // prod(map(len, nodes[1:])))
    total = 0
    for part in (slice(i, i + step) for i in range(0, len(nodes[0]), step)):
        grid = np.ix_(nodes[0][part], *nodes[1:])
        values = np.broadcast_to(np.asarray(f(*grid), object), [x.size for x in grid])
        for j in reversed(range(d)):
            values = values.dot(weights[j][part] if j == 0 else weights[j])
        total += values
    return total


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


def arb_rule(plan: Plan, evaluator: Evaluator) -> Rule:
    """Rounding errors are part of each ball. Where they matter, the box is done again at more bits."""
    functions: dict[int, Callable[..., Any]] = {}
    tolerance = arb(plan.log_tolerance(plan.bits, len(plan.boxes))).exp()

    def rule(sides: Sides, points: Sequence[int]) -> arb:
        for bits in (plan.bits, 2 * plan.bits + 64, 4 * plan.bits + 1024):
            with precision(bits + GUARD_BITS // 2):
                if bits not in functions:
                    functions[bits] = plan.f.function(
                        BALL_GRID, evaluator.balls_at(bits + GUARD_BITS // 2, plan.bits)
                    )
                value = arb(tensor_rule(functions[bits], *scaled_nodes(plan.f.axes, sides, points)))
            if value.rad() < tolerance:
                break
        return value

    return rule


def _ladder(n: float) -> int:
    """Few distinct degrees, since at high precision the nodes cost as much as the integrand."""
    step = 1 << max(0, int(n).bit_length() - (4 if n < 128 else 3))
    return -(-int(n) // step) * step


def _schedule(plan: Plan, bits: int) -> dict[Box, list[int]]:
    tolerance = plan.log_tolerance(bits, len(plan.boxes))
    needs = {b: plan.points(b, tolerance) for b in plan.boxes if b.constants and b.upper > tolerance}
    usable = {b: need for b, need in needs.items() if max(need) < 4 * plan.most_points}
    return {b: [int(n) if len(need) > 1 else _ladder(n) for n in need] for b, need in usable.items()}


def integrate(plan: Plan, rule: Rule) -> Enclosure:
    bits, obstacle = plan.bits, plan.obstacle
    schedule = _schedule(plan, bits)
    while (work := sum(map(prod, schedule.values()))) * plan.f.cost * max(
        1, bits / 512
    ) ** 1.6 > MAX_OPERATIONS:
        if (bits := bits * 7 // 8) < 4:
            return Enclosure(arb.nan(), obstacle="the work limit for quadrature was reached")
        schedule, obstacle = _schedule(plan, bits), "the work limit for quadrature was reached"
    total, done = arb(0), 0
    for box in plan.boxes:
        if points := schedule.get(box):
            progress.advance("integrating", done, work)
            total += rule(box.sides, points) + _within(_log_error(plan, box, points))
            done += prod(points)
        else:
            total += _remainder(box, plan.guessing)
    if not obstacle and not total.is_finite():
        obstacle = "the integrand has no value at some point of the domain"
    return Enclosure(total, not plan.guessing, obstacle)


def _log_error(plan: Plan, box: Box, points: Sequence[int]) -> float:
    axes = zip(box.constants, points, plan.f.degrees, strict=True)
    errors = [ellipses.log_error(plan.cover, c, n) for c, n, degree in axes if 2 * n <= degree]
    return max(errors) + log(len(errors)) + 1e-6 if errors else -inf


def _within(log_radius: float) -> arb:
    return arb(0) if log_radius == -inf else arb(0, arb(log_radius).exp())


def _remainder(box: Box, guessing: bool) -> arb:
    """The share of a box that gets no rule."""
    bound = _within(box.upper)
    between = arb.union(*box.envelope) if box.envelope and not guessing else bound
    return between if between.rad() < bound.rad() else bound
