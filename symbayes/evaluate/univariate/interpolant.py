"""An integral I(x) on a panel of x, as a polynomial with bounds on its error and on two derivatives of that.

Let t run over [−1, 1]. Split I into C, the integral over the core of its domain, and the tails. C is
analytic inside a Bernstein ellipse ρ, and at most M there. So its Chebyshev coefficients are at most 2Mρ⁻ᵏ
(Trefethen, Approximation Theory and Approximation Practice, theorem 8.1). At the n zeros of Tₙ, each Tₖ with
k ≥ n equals 0 or ±Tₘ for some m < n, and |Tₖ⁽ʲ⁾| ≤ k²ʲ by Markov's inequality. So the polynomial p through
the values of C there has

    |C⁽ʲ⁾ − p⁽ʲ⁾| ≤ 4M Σ k²ʲ ρ⁻ᵏ, summed over k ≥ n.

The tails and their derivatives are bounded on the real line, under the integral sign.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import ceil, factorial, inf, log

import numpy as np
from flint import arb, arb_poly, arb_series, fmpq, fmpz_poly
from sympy import Expr

from symbayes.errors import OutOfReach
from symbayes.evaluate.curves import POINT, at_point
from symbayes.evaluate.derivatives import may_jump
from symbayes.evaluate.enclosure import Unproved
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.many import Many
from symbayes.evaluate.quadrature import ellipses
from symbayes.evaluate.quadrature.charts import Sides
from symbayes.evaluate.univariate.interval import Interval, Work, octaves
from symbayes.evaluate.univariate.majorant import Majorant, charted, side_of
from symbayes.evaluate.univariate.series import Series, composed

ORDER = 2
BITS = 36  # of the polynomial, beside the least value on its panel
MOST_NODES = 28
VALUE_COST = 40  # of each step of an integrand in one integral, in operations on power series


@dataclass(frozen=True)
class Panel:
    cell: Interval
    logarithmic: bool  # t is linear in ln x
    centre: float
    half: float
    polynomial: arb_poly
    errors: Sequence[arb]  # of the Taylor coefficients in t

    def series(self, x: Series) -> Series:
        def of(t: arb_series) -> arb_series:
            shifted = self.polynomial(arb_poly([t[0].mid(), 1]))(arb_poly([t[0] - t[0].mid(), 1]))
            return composed([shifted[j] + error for j, error in enumerate(self.errors)], t)

        s = x.map(arb_series.log) if self.logarithmic else x
        t: Series = (s + arb(-self.centre)) * (1 / arb(self.half))
        return t.map(of)


def _series_from(n: int, power: int, rho: arb) -> arb:
    """At least Σ kᵖ ρ⁻ᵏ over k ≥ n, whose ratio of terms is greatest at its start."""
    ratio = (1 + arb(1) / n) ** power / rho
    assert ratio < 1
    return arb(n) ** power / rho**n / (1 - ratio)


def _through(values: Sequence[arb]) -> tuple[arb_poly, list[arb]]:
    """The polynomial through the values at the zeros of Tₙ, and the radii of its Chebyshev coefficients."""
    n = len(values)
    cosines = [arb.cos_pi_fmpq(fmpq(m, 2 * n)) for m in range(4 * n)]
    sums = (sum(y * cosines[k * (2 * j + 1) % (4 * n)] for j, y in enumerate(values)) for k in range(n))
    coefficients = [arb(total) * (2 if k else 1) / n for k, total in enumerate(sums)]
    terms = (arb_poly(fmpz_poly.chebyshev_t(k)) * c.mid() for k, c in enumerate(coefficients))
    return sum(terms, arb_poly([])), [c.rad() for c in coefficients]


class Interpolant:
    """An integral in POINT is `factor` times that of `chart`, whose panels are made when first needed."""

    def __init__(self, integral: Expr, evaluator: Evaluator, inside: fmpq, work: Work) -> None:
        if may_jump(integral.function, POINT):
            raise OutOfReach("it holds an integral whose integrand has a kink or a jump that moves")
        self.integral, self.evaluator, self.work = integral, evaluator, work
        self.factor, self.chart = charted(integral, evaluator, inside)
        self._majorant = cache(lambda in_logs: Majorant(self.chart, lambda w: w, in_logs, evaluator, work))
        self._panels: list[Panel] = []

    def known(self, cell: Interval) -> Panel | None:
        return next((p for p in self._panels if p.cell.lo <= cell.lo and cell.hi <= p.cell.hi), None)

    def panel(self, cell: Interval) -> Panel | None:
        """None if the cell is too wide for one polynomial."""
        if (found := self.known(cell)) is None and cell.width and (found := self._made(cell)):
            self._panels.append(found)
        return found

    def _made(self, cell: Interval) -> Panel | None:
        logarithmic = bool(cell.lo > 0)
        majorant, cover = self._majorant(logarithmic), ellipses.cover(4, 4.2)
        lo, hi = side_of(*(arb(x).log() if logarithmic else arb(x) for x in cell))
        centre, rho = (lo + hi) / 2, arb(cover.rhos[-1])
        half = max(hi - centre, centre - lo) * (1 + 2.0**-40)
        side = side_of(arb(centre) - half, arb(centre) + half)
        # Three points of the panel come last, for a guess at its least value.
        centres = centre + half * np.append(cover.centres, [-1, 0, 1])
        radii = half * np.append(cover.radii + 2.0**-40, [0, 0, 0]) + 2.0**-50 * abs(centre)

        @cache
        def tail(order: int, box: Sides) -> arb:
            return majorant.tail(order, box, side) * arb(half) ** order

        def ln_tail(box: Sides) -> float:
            total = arb(0)
            for order in range(ORDER + 1):
                if not (total := total + tail(order, box)).is_finite():
                    return inf
            return float(total.log()) if total > 0 else -inf

        found = majorant.divided(
            centres, radii, ln_tail, lambda guess: guess[-3:].min() - (BITS + 6) * log(2)
        )
        if found is None:
            return None
        needed = (found.core.max() - found.typical[-3:].min() + BITS * log(2)) / log(cover.rhos[-1])
        if not needed <= MOST_NODES:
            return None
        n, most = max(ceil(needed), 12), arb(found.core.max()).exp()
        tails = [sum((tail(order, box) for box in found.tails), arb(0)) for order in range(ORDER + 1)]
        ideal = [arb.cos_pi_fmpq(fmpq(2 * j + 1, 2 * n)) for j in range(n)]
        nodes = [_short(s.exp() if logarithmic else s, cell) for s in (centre + half * t for t in ideal)]
        actual = [((arb(x).log() if logarithmic else arb(x)) - centre) / half for x in nodes]
        if not all(abs(t) < 1 for t in actual):
            return None
        # A node is a fraction next to its zero of Tₙ, and |C′| ≤ 2M Σ k² ρ⁻ᵏ covers the difference.
        steepest = 2 * most * _series_from(1, 2, rho)
        values = [
            y + arb(0, (tails[0] + steepest * abs(t - u)).upper())
            for y, t, u in zip(self._values(nodes, majorant), ideal, actual, strict=True)
        ]
        polynomial, spreads = _through(values)
        errors = [
            4 * most * _series_from(n, 2 * j, rho)
            + sum(r * k ** (2 * j) for k, r in enumerate(spreads))
            + tails[j]
            for j in range(ORDER + 1)
        ]
        balls = [arb(0, (error / factorial(j)).upper()) for j, error in enumerate(errors)]
        return Panel(cell, logarithmic, centre, half, polynomial, balls)

    def _values(self, nodes: Sequence[fmpq], majorant: Majorant) -> list[arb]:
        """On shared nodes of quadrature where that can be done, and else one by one."""
        formula = self.integral / self.factor
        values = Many(self.evaluator.extended({POINT: nodes[0]}), {POINT: nodes}, {}).column(
            formula, BITS + 6
        )
        self.work.spend(VALUE_COST * majorant.h.cost)
        for i in (i for i, y in enumerate(values) if not y.is_finite()):
            self.work.spend(VALUE_COST * majorant.h.cost / 4)
            found = at_point(formula, nodes[i], self.evaluator, BITS + 6)
            if not (found.proved and found.ball.is_finite()):
                raise Unproved("it rests on an integral that can only be estimated")
            values[i] = found.ball
        return values


def _short(x: arb, cell: Interval) -> fmpq:
    unit = fmpq(2) ** (octaves(cell.width) - BITS - 32)
    return (x.mid().fmpq() / unit).floor() * unit
