"""One integrand at many rows of data, in each of the arithmetics that quadrature needs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import permutations
from math import inf
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.algebra import linear, split
from symbayes.evaluate.arithmetics import discs, extended
from symbayes.evaluate.arithmetics.envelopes import Envelopes, Interval, between
from symbayes.evaluate.arithmetics.grids import BALL_GRID
from symbayes.evaluate.functions import constants_of, function_at
from symbayes.evaluate.many import Many
from symbayes.evaluate.program import Arithmetic
from symbayes.evaluate.quadrature import BOUND_BITS
from symbayes.evaluate.quadrature.charts import Chart
from symbayes.evaluate.quadrature.integrand import Integrand


@lru_cache(maxsize=64)
def kernel(chart: Chart) -> tuple[Expr, Chart]:
    """The integrand's constant factor, and the rest."""
    factor, rest = split(_paired(chart.integrand), nt.parameters_of)
    return factor, replace(chart, integrand=rest)


def _paired(product: Expr) -> Expr:
    """Aᵖ (λA + ρ)^q as λ^q A^(p + q) (1 + ρ/λA)^q, where p and q are large and cancel.

    Apart, each power changes as fast as the sample is large; together they do not. The identity needs
    A > 0, and λ^q to have a value. A is a line in a positive variable, so the constant factor is given no
    value in a row where its slope or its intercept is not positive. That row is done alone.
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
            if any(c.could_extract_minus_sign() or c == 0 for c in lines[0]):
                continue
            ratio = lines[1][0] / lines[0][0]
            rest = sp.expand_mul(lines[1][1] - ratio * lines[0][1])
            if not rest.could_extract_minus_sign():  # the other order may do without a difference
                pair = ratio**q * a ** sp.expand_mul(p + q) * (1 + rest / ratio / a) ** q
                positive = sp.Mul(*map(nt.Positive, lines[0]))
                return sp.Mul(*(f for f in factors if f not in (first, second))) * pair / positive
    return product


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
