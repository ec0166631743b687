"""mpmath's own quadrature, on a plan's boxes, so that it is split around every peak and scaled by it."""

from collections.abc import Sequence

import numpy as np
from flint import arb
from mpmath import mp

from symbayes.evaluate.arithmetics.grids import Grid
from symbayes.evaluate.arithmetics.multiprecision import MPMATH, to_ball, to_mpf
from symbayes.evaluate.quadrature.charts import Sides
from symbayes.evaluate.quadrature.gauss import Rule, scaled_nodes, tensor_rule
from symbayes.evaluate.quadrature.plan import Plan


def mpmath_rule(plan: Plan) -> Rule:
    return _tanh_sinh(plan) if plan.dimensions == 1 else _tensor(plan)


def _tanh_sinh(plan: Plan) -> Rule:
    f, size = plan.f.function(MPMATH), mp.exp(plan.scale)
    chart = mp.exp if plan.f.axes[0].logarithmic else mp.mpf

    def rule(sides: Sides, points: Sequence[int]) -> arb:
        # `quad` stops on an absolute error, so the integral is first brought near 1.
        value, error = mp.quad(lambda u: f(chart(u)) / size, sides[0], error=True)
        return to_ball(value * size, error * size)

    return rule


def _tensor(plan: Plan) -> Rule:
    f, convert = plan.f.function(Grid(MPMATH)), np.frompyfunc(to_mpf, 1, 1)

    def rule(sides: Sides, points: Sequence[int]) -> arb:
        nodes, weights = scaled_nodes(plan.f.axes, sides, points)
        return to_ball(tensor_rule(f, [*map(convert, nodes)], [*map(convert, weights)]))

    return rule
