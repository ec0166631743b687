"""One integrand, at the data, in each of the arithmetics that quadrature needs."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache
from itertools import combinations
from math import inf
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, ctx, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.algebra import bottom_up, degree, split
from symbayes.evaluate.arithmetics import discs, floats
from symbayes.evaluate.arithmetics.envelopes import INF, Envelopes, Interval, ZetaPastPole
from symbayes.evaluate.arithmetics.grids import BALL_GRID
from symbayes.evaluate.arithmetics.taylor import Array, Taylor, rounded
from symbayes.evaluate.closed import Closed
from symbayes.evaluate.functions import function_of, program_of
from symbayes.evaluate.program import Arithmetic
from symbayes.evaluate.quadrature.charts import Chart, Sides
from symbayes.evaluate.quadrature.growth import forms
from symbayes.evaluate.quadrature.tails import integral_over
from symbayes.precision import precision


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


class Integrand:
    def __init__(self, chart: Chart, closed: Closed) -> None:
        self.axes, self.expr, self.closed = chart.axes, chart.integrand, closed
        self._bounded = self.expr.replace(nt.Zeta, lambda s, a: ZetaPastPole(s - 1, a))
        self.symbols = [axis.symbol for axis in chart.axes]
        self.degrees = [inf if a.logarithmic else degree(self.expr, a.symbol, closed) for a in self.axes]
        self._envelopes = Envelopes()
        self._on_discs: dict[bool, tuple[discs.Discs, Callable[..., discs.Disc]]] = {}
        rows = cache(closed.rows)
        self.cost = program_of(self.expr).size(lambda loop: len(rows(loop)[1]))  # operations for one value
        self.clustered_cost = program_of(self.expr).size(
            lambda loop: min(len(rows(loop)[1]), 2 * discs.CLUSTERS)
        )
        self.breadth = min(discs.ROWS_AT_ONCE, 1 + self.clustered_cost // 12)  # about the rows in one array

    @property
    def has_clusters(self) -> bool:
        return self.cost > 1.5 * self.clustered_cost

    def compiled(
        self, expr: Expr, arithmetic: Arithmetic, closed: Closed | None = None
    ) -> Callable[..., Any]:
        return function_of(expr, self.symbols, arithmetic, closed or self.closed)

    def function(self, arithmetic: Arithmetic, closed: Closed | None = None) -> Callable[..., Any]:
        return self.compiled(separated(self.expr), arithmetic, closed)

    @cached_property
    def mirror(self) -> tuple[int, int] | None:
        """Two axes that can be exchanged without changing the integrand, at these data."""
        alike = [
            (i, j) for (i, a), (j, b) in combinations(enumerate(self.axes), 2) if (a.lo, a.hi) == (b.lo, b.hi)
        ]
        form = bottom_up(self._by_value, self.expr) if alike else None
        swaps = (
            (i, j, {self.symbols[i]: self.symbols[j], self.symbols[j]: self.symbols[i]}) for i, j in alike
        )
        return next(((i, j) for i, j, swap in swaps if form and form.xreplace(swap) == form), None)

    def _by_value(self, expr: Expr) -> Expr:
        """With η and 1 − η as one symbol if they are one number."""
        if not expr.is_Mul:
            return expr
        fixed, varying = split(expr, lambda factor: not nt.is_constant(factor))
        value = self.closed(fixed)
        return sp.Symbol(f"·{value}") * varying if type(value) is fmpq else expr

    def log_modulus(self, centres: Sequence[Array], radii: Sequence[Array], clusters: bool = False) -> Taylor:
        """ln|f| on discs in u, or on intervals along an axis whose centres are real. Its radius is nan
        unless f is proved analytic there. Where f may vanish, it is a bound from above only."""
        models = [rounded(c, {j: r}, 0.0) for j, (c, r) in enumerate(zip(centres, radii, strict=True))]
        inputs = [
            discs.Disc(m) if a.logarithmic else discs.Disc(P=m)
            for a, m in zip(self.axes, models, strict=True)
        ]
        if clusters not in self._on_discs:
            arithmetic = discs.Discs(len(self.axes), clusters)
            self._on_discs[clusters] = arithmetic, self.compiled(_log_modulus(self._bounded), arithmetic)
        arithmetic, f = self._on_discs[clusters]
        arithmetic.complex_axes = [j for j, c in enumerate(centres) if np.iscomplexobj(c)]
        with np.errstate(all="ignore"):
            return discs.linear(f(*inputs))

    @cached_property
    def _on_floats(self) -> Callable[..., Any]:
        formula = floats.logarithm(self.expr)
        return self.compiled(formula, floats.Floats(len(self.axes) + 1))

    def log_values(self, points: Sequence[Array]) -> Array:
        """ln|f| at points in u, unproved."""
        with np.errstate(all="ignore"):
            return self._on_floats(*self._inputs(points))

    def _inputs(self, points: Sequence[Array]) -> list[Array]:
        return [np.exp(u) if a.logarithmic else u for a, u in zip(self.axes, points, strict=True)]

    @cached_property
    def _on_balls(self) -> Callable[..., Any]:
        return self.function(BALL_GRID)

    def log_values_in_balls(self, points: Sequence[Array]) -> Array:
        """The same, slowly, at any size; nan where f has no known value. A difference may cancel a few
        powers of eᵘ, so the precision grows with u."""
        with precision(ctx.prec + int(min(4 * np.abs(points).max(), 1024))):
            values = self._on_balls(*self._inputs([np.frompyfunc(arb, 1, 1)(u) for u in points]))
            return np.array([_log_size(arb(x)) for x in np.ravel(values)])

    @cached_property
    def _on_envelopes(self) -> list[Callable[..., Interval]]:
        # In a corner, one exponent keeps the decay of its fastest term alone; factors apart keep it all.
        apart = [separated(self._bounded)] * (len(self.axes) > 1)
        return [self.compiled(form, self._envelopes) for form in [*forms(self._bounded), *apart]]

    def envelope_integral(self, sides: Sides) -> tuple[arb, arb]:
        """Bounds from below and above on the integral over a box. Either may be infinite."""
        for f in self._on_envelopes:
            below, above = integral_over(f, self._envelopes, self.axes, sides)
            if below == INF or above == -INF or (below.is_finite() and above.is_finite()):
                break
        return below, above


def _log_size(x: arb) -> float:
    """A ball around 0 tells nothing, unless it is Arb's own underflow."""
    if x.is_zero():
        return -inf
    size = float(x.abs_upper().log()) if x.is_finite() else np.nan
    return size if not x.contains(0) or size < -1e30 else np.nan


_log_modulus = lru_cache(maxsize=256)(discs.log_modulus)
