"""One integrand, at the data, in each of the arithmetics that quadrature needs."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache
from math import inf
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.algebra import bottom_up, collected
from symbayes.evaluate.arithmetics import discs, envelopes, floats
from symbayes.evaluate.arithmetics.envelopes import End, Envelopes, Interval, between
from symbayes.evaluate.arithmetics.taylor import Array, Taylor, rounded
from symbayes.evaluate.closed import Closed
from symbayes.evaluate.functions import function_of, program_of
from symbayes.evaluate.program import Arithmetic
from symbayes.evaluate.quadrature.charts import Chart

Sides = tuple[tuple[float, float], ...]


@lru_cache(maxsize=256)
def separated(expr: Expr) -> Expr:
    """e^(a + b) as eᵃ eᵇ where a and b lie along different axes: two rows of exponentials, not a grid."""

    def split(e: Expr) -> Expr:
        if not isinstance(e, sp.exp):
            return e
        groups: dict[frozenset[Expr], list[Expr]] = {}
        for term in sp.Add.make_args(e.exp):
            groups.setdefault(nt.parameters_of(term), []).append(term)
        return sp.Mul(*(sp.exp(sp.Add(*terms)) for terms in groups.values()))

    return bottom_up(split, expr)


@lru_cache(maxsize=256)
def for_envelopes(expr: Expr) -> Expr:
    """Factors that outgrow every power go into one exponent, where the fastest can prevail."""
    factors, logs, expr = [], [], bottom_up(_share_of_sum, expr)
    for factor in sp.Mul.make_args(expr):
        base, exponent = factor.as_base_exp()
        if isinstance(base, nt.Gamma) and nt.parameters_of(base):
            factors.append(base.args[0] ** -exponent)
            logs.append(exponent * envelopes.LogGamma(*base.args))
        elif nt.parameters_of(exponent):
            for term in sp.Add.make_args(exponent):
                if nt.parameters_of(term):
                    logs.append(term * sp.log(base))
                else:
                    factors.append(base**term)
        else:
            factors.append(factor)
    return sp.Mul(*factors) * sp.exp(collected(logs), evaluate=False) if logs else expr


def _share_of_sum(product: Expr) -> Expr:
    """a/(a + b) as 1/(1 + b/a), which is seen to be at most 1 even where a has no bound."""
    if not product.is_Mul:
        return product
    for below in product.args:
        if below.is_Pow and below.exp == -1 and below.base.is_Add:
            for above in set(product.args) & set(below.base.args):
                if isinstance(above, sp.exp):
                    return product / below / above / sp.Add(*(term / above for term in below.base.args))
    return product


def degree(expr: Expr, x: Expr, closed: Closed) -> float:
    """The degree as a polynomial in x, or infinity."""
    if x not in nt.symbols_of(expr) or expr == x:
        return int(expr == x)
    if expr.is_Add or expr.is_Mul:
        return (max if expr.is_Add else sum)(degree(a, x, closed) for a in expr.args)  # type: ignore[operator, no-any-return]
    if isinstance(expr, nt.Fold):
        return degree(expr.args[0], x, closed) * (
            nt.rows_of(expr.args[0]) if isinstance(expr, nt.Prod) else 1
        )
    if (
        expr.is_Pow
        and nt.is_constant(expr.exp)
        and type(k := closed(expr.exp)) is fmpq
        and k.q == 1
        and k > 0
    ):
        return degree(expr.base, x, closed) * int(k)
    return inf


class Integrand:
    def __init__(self, chart: Chart, closed: Closed) -> None:
        self.axes, self.expr, self.closed = chart.axes, chart.integrand, closed
        self.symbols = [axis.symbol for axis in chart.axes]
        self.degrees = [inf if a.logarithmic else degree(self.expr, a.symbol, closed) for a in self.axes]
        self._envelopes = Envelopes()

    def function(self, arithmetic: Arithmetic, closed: Closed | None = None) -> Callable[..., Any]:
        return function_of(separated(self.expr), self.symbols, arithmetic, closed or self.closed)

    @cached_property
    def cost(self) -> int:
        """Operations for one value."""
        return program_of(self.expr).size(cache(self.closed.rows))

    @cached_property
    def _on_discs(self) -> Callable[..., discs.Disc]:
        formula = _log_modulus(self.expr)
        return function_of(formula, self.symbols, discs.Discs(len(self.axes)), self.closed)

    def log_modulus(self, centres: Sequence[Array], radii: Sequence[Array]) -> Taylor:
        """ln|f| on discs in u. Its radius is nan unless f is proved analytic there."""
        models = [rounded(c, {j: r}, 0.0) for j, (c, r) in enumerate(zip(centres, radii, strict=True))]
        inputs = [
            discs.Disc(m) if a.logarithmic else discs.Disc(P=m)
            for a, m in zip(self.axes, models, strict=True)
        ]
        with np.errstate(all="ignore"):
            return discs.linear(self._on_discs(*inputs))

    @cached_property
    def _on_floats(self) -> Callable[..., Any]:
        formula = floats.logarithm(self.expr)
        return function_of(formula, self.symbols, floats.Floats(len(self.axes) + 1), self.closed)

    def log_values(self, points: Sequence[Array]) -> Array:
        """ln|f| at points in u, unproved."""
        with np.errstate(all="ignore"):
            inputs = [np.exp(u) if a.logarithmic else u for a, u in zip(self.axes, points, strict=True)]
            return self._on_floats(*inputs)

    @cached_property
    def _on_envelopes(self) -> Callable[..., Interval]:
        return function_of(for_envelopes(self.expr), self.symbols, self._envelopes, self.closed)

    def envelope_integral(self, sides: Sides) -> tuple[arb, arb]:
        """Bounds from below and above on the integral over a box. Either may be infinite."""
        arithmetic = self._envelopes
        open_sides = [j for j, (lo, hi) in enumerate(sides) if hi - lo == inf]
        arithmetic.starts = [arb(min(map(abs, sides[j]))).fmpq() for j in open_sides]
        inputs, volume = [], arb(1)
        for j, (axis, (lo, hi)) in enumerate(zip(self.axes, sides, strict=True)):
            if j in open_sides:
                inputs.append(
                    ray(arb(hi if lo == -inf else lo).exp(), lo != -inf, open_sides.index(j), len(open_sides))
                )
            else:
                inputs.append(between(*(arb(u).exp() if axis.logarithmic else arb(u) for u in (lo, hi))))
                volume *= arb(hi) - arb(lo)
        for arithmetic.favoured in [None, *range(len(open_sides))][: 1 if len(open_sides) < 2 else None]:
            lower, upper = self._on_envelopes(*inputs)
            below, over = -self._integral_above(-lower, volume), self._integral_above(upper, volume)
            if (below.is_finite() and over.is_finite()) or below == envelopes.INF:
                break
        return below, over

    def _integral_above(self, end: End, volume: arb) -> arb:
        if end.c.is_zero() or not end.c.is_finite():
            return end.c
        growth = end.growth or (fmpq(0),) * (2 * len(self._envelopes.starts))
        rates = (self._envelopes.ceilings if end.c > 0 else self._envelopes.floors)(growth)
        if any(rate >= 0 for rate in rates):
            return envelopes.INF if end.c > 0 else -envelopes.INF
        for rate in rates:
            volume /= -rate
        return (end.c * volume).upper()


def ray(start: arb, outwards: bool, side: int, sides: int) -> Interval:
    """The values start · e^(±d), on one of the unbounded sides of a box."""
    growth = tuple(fmpq((1 if outwards else -1) * (i == 2 * side)) for i in range(2 * sides))
    return Interval(End(start.lower(), growth), End(start.upper(), growth))


_log_modulus = lru_cache(maxsize=256)(discs.log_modulus)
