"""A closed form next to an end of its range, where it has no Taylor series: a singular point, or infinity.

There it lies between two envelopes in w, which is the distance from a finite end or the size of x.
"""

from collections.abc import Callable
from functools import cache, cached_property

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.errors import OutOfReach
from symbayes.evaluate.algebra import bottom_up, one_exponential, without_cancellation
from symbayes.evaluate.arithmetics import envelopes
from symbayes.evaluate.curves import POINT, implicit, substituted
from symbayes.evaluate.derivatives import log_derivative, may_jump
from symbayes.evaluate.enclosure import Enclosure, Proved
from symbayes.evaluate.evaluator import Engine, Evaluator
from symbayes.evaluate.functions import function_of
from symbayes.evaluate.quadrature.growth import forms
from symbayes.evaluate.quadrature.tails import ray
from symbayes.evaluate.univariate.interval import INF, Bounds, Cell, octaves
from symbayes.precision import precision

W = sp.Symbol("·w", positive=True)
BITS = 48


class End:
    """`way` is 1 for the upper end of the range and −1 for the lower. `at` is None if the end is infinite."""

    def __init__(self, formula: Expr, at: fmpq | None, way: int, evaluator: Evaluator) -> None:
        self.at, self.way, self.evaluator = at, way, evaluator
        moved = substituted(formula, {POINT: way * W if at is None else nt.rational(at) - way * W})
        self.formula = without_cancellation(one_exponential(bottom_up(_distributed, moved)))
        self._envelopes = envelopes.Envelopes()
        self._compiled = cache(self._compile)

    @cached_property
    def _rate(self) -> Expr:
        """d ln|f| / d ln w."""
        return sp.Add(*(W * term for term in sp.Add.make_args(log_derivative(self.formula, W))))

    def _compile(self, expr: Expr, bits: int) -> list[Callable[..., envelopes.Interval]]:
        closed = self.evaluator.balls_at(2 * bits + 32, bits)
        expr = expr.replace(nt.Zeta, lambda s, a: envelopes.ZetaPastPole(s - 1, a))
        return [function_of(form, [W], self._envelopes, closed) for form in forms(expr)]

    def _enveloped(self, expr: Expr, start: fmpq, bits: int = BITS) -> list[envelopes.Interval]:
        """From w = start to the end."""
        self._envelopes.starts = [fmpq(max(2, abs(octaves(start)) * 2 // 3))]
        w = ray(arb(start), [1 if self.at is None else -1])
        return [f(w) for f in self._compiled(expr, bits)]

    def _range(self, expr: Expr, start: fmpq, bits: int = BITS) -> tuple[arb, arb]:
        with precision(2 * bits + 32):
            lows, highs = zip(*map(self._envelopes.flat, self._enveloped(expr, start, bits)), strict=True)
        return max(lows), min(highs)

    def over(self, cell: Cell) -> Bounds:
        """On a cell that reaches this end, without the end itself."""
        inner = cell.lo if self.way > 0 else cell.hi
        if inner is None or (start := self.way * (inner if self.at is None else self.at - inner)) <= 0:
            return Bounds()
        low, high = self._range(self.formula, start)
        if self.at is None or may_jump(self.formula, W) or not (sign := self._sign(self.formula, start)):
            return Bounds(low, high)
        try:
            return Bounds(low, high, -self.way * sign * self._sign(self._rate, start, finite=True))
        except OutOfReach:  # the derivative has no envelope
            return Bounds(low, high)

    def _sign(self, expr: Expr, start: fmpq, finite: bool = False) -> int:
        """A rate must be `finite`, since at a pole of it the function could jump."""
        with precision(2 * BITS + 32):
            for lo, hi in self._enveloped(expr, start):
                if (lo.c > 0 or hi.c < 0) and (not finite or (lo.c.is_finite() and hi.c.is_finite())):
                    return 1 if lo.c > 0 else -1
        return 0

    @cached_property
    def limit(self) -> Expr:
        """Of the function, at a finite end."""
        with precision(2 * BITS + 32):
            for lo, hi in self._enveloped(self.formula, fmpq(1, 2**512)):
                if lo.c > 0 and _trend(lo) > 0:
                    return sp.oo
                if hi.c < 0 and _trend(hi) > 0:
                    return -sp.oo
                if (lo.c >= 0 or _trend(lo) < 0) and (hi.c <= 0 or _trend(hi) < 0):
                    return sp.S.Zero

        def enclose(_: Engine, bits: int) -> Enclosure:
            low, high = self._range(self.formula, fmpq(1, 2 ** (16 * bits)), bits)
            with precision(2 * bits + 32):
                ball = low.union(high) if low > -INF and high < INF else arb.nan()
            return Proved(ball, "" if ball.rel_accuracy_bits() > bits / 2 else "the limit has no close bound")

        return implicit(enclose)


def _trend(curve: envelopes.End) -> int:
    """1 if c e^(ad) (1 + d/T)ᵇ grows without bound, and −1 if it tends to 0."""
    rate = next((rate for rate in curve.growth if rate != 0), 0) if curve.c.is_finite() else 0
    return 1 if rate > 0 else -1 if rate < 0 else 0


def _distributed(e: Expr) -> Expr:
    """1 − (b − w)/b as w/b."""
    linear = e.is_Add and e.is_polynomial(W) and not any(p.exp.is_positive for p in e.atoms(sp.Pow))
    return sp.expand_mul(e) if linear else e
