"""One integrand at many rows of data, in each of the arithmetics that quadrature needs."""

from collections.abc import Callable, Sequence
from math import inf
from typing import Any

import numpy as np
from flint import arb, fmpq
from sympy import Expr

from symbayes.evaluate.arithmetics import discs, extended
from symbayes.evaluate.arithmetics.envelopes import Envelopes, Interval, between
from symbayes.evaluate.arithmetics.grids import BALL_GRID
from symbayes.evaluate.functions import constants_of, function_at
from symbayes.evaluate.many import Many
from symbayes.evaluate.program import Arithmetic
from symbayes.evaluate.quadrature import BOUND_BITS
from symbayes.evaluate.quadrature.charts import Chart
from symbayes.evaluate.quadrature.integrand import Integrand


class Family(Integrand):
    """Every constant is an array with one entry for each row, along an axis in front."""

    mirror = None

    def __init__(self, chart: Chart, many: Many, bits: int) -> None:
        super().__init__(chart, many.fixed.balls_at(BOUND_BITS, bits))
        self.many, self.bits, self.degrees, self.breadth = many, bits, [inf] * len(self.axes), many.count

    def compiled(self, expr: Expr, arithmetic: Arithmetic, closed: object = None) -> Callable[..., Any]:
        constants = constants_of(expr, self.symbols)
        values = (self._lifted(value, arithmetic) for value in self.many.values(constants, self.bits))
        fixed = dict(zip(constants, values, strict=True))
        return function_at(fixed, expr, self.symbols, arithmetic, self.closed)

    def _lifted(self, value: Any, arithmetic: Arithmetic) -> Any:
        if type(value) is not list:
            return arithmetic.lift(value)
        by_row = (-1,) + (1,) * len(self.axes)
        if isinstance(arithmetic, extended.Extended):
            return extended.rounded(np.array(value, object).reshape(by_row))
        shape = by_row if arithmetic is BALL_GRID else (*by_row, 1)  # bounds have an axis for the boxes too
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
