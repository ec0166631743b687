"""Intervals in arrays of floats, rounded outwards, so that thousands of boxes are bounded at once.

An infinite end is not attained, so 0 · ∞ is 0. Where a function has no value, an interval holds those that
it has. The whole line says that nothing is known. Use it under `np.errstate(all="ignore")`.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from math import inf, pi
from operator import add, mul
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, fmpq

from symbayes import notation as nt
from symbayes.evaluate.arithmetics.balls import BALLS
from symbayes.evaluate.arithmetics.jets import Jet, Jets, unit
from symbayes.evaluate.arithmetics.taylor import EPS, Array
from symbayes.evaluate.program import Arithmetic, Batch, Rows

ULP = 2.0**-51  # above the relative error of +, × and ÷, and of the widening itself
TINY, HUGE = 1e-300, 1e300  # above what an underflow loses; below an overflow
ROWS_AT_ONCE = 64
LEAST_LN_GAMMA, ITS_PLACE = -0.1215, (1.4616, 1.4617)  # ln Γ is convex, with its minimum of −0.12149 there


@dataclass(frozen=True, eq=False)
class Interval:
    lo: Array
    hi: Array
    __array_ufunc__ = None  # so that an array times an interval is an interval

    def __neg__(self) -> "Interval":
        return Interval(-self.hi, -self.lo)

    def __add__(self, other: Any) -> "Interval":
        other = exactly(other)
        if self._is_short() and other._is_short():  # an exponent has to stay whole
            return exactly(self.lo + other.lo)
        return _widened(self.lo + other.lo, self.hi + other.hi)  # a sum does not underflow

    def __sub__(self, other: Any) -> "Interval":
        return self + -exactly(other)

    def __mul__(self, other: Any) -> "Interval":
        other = exactly(other)
        for x, y in [(self, other), (other, self)]:
            if y == 1 or y == -1:
                return x if y == 1 else -x
        corners = [a * b for a in (self.lo, self.hi) for b in (other.lo, other.hi)]
        lo, hi = reduce(np.fmin, corners), reduce(np.fmax, corners)  # these pass over 0 · ∞, but for…
        wide = _widened(np.where(lo == lo, lo, 0) - TINY, np.where(hi == hi, hi, 0) + TINY)  # …0 · the line
        up, down, plus, minus = self.lo >= 0, self.hi <= 0, other.lo >= 0, other.hi <= 0
        return Interval(
            np.where(up & plus | down & minus, np.maximum(wide.lo, 0), wide.lo),
            np.where(up & minus | down & plus, np.minimum(wide.hi, 0), wide.hi),
        )

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Any) -> "Interval":
        return self * reciprocal(exactly(other))

    def __eq__(self, number: object) -> bool:
        """Whether it is one number, and this one."""
        return bool(np.ndim(self.lo) == np.ndim(self.hi) == 0 and self.lo == self.hi == number)

    def _is_short(self) -> bool:
        return np.ndim(self.lo) == 0 and self == self.lo and abs(self.lo) < 2**40 and 2 * self.lo % 1 == 0

    def __and__(self, other: "Interval") -> "Interval":
        return Interval(np.maximum(self.lo, other.lo), np.minimum(self.hi, other.hi))

    def where(self, condition: Array) -> "Interval":
        """Elsewhere nothing is known."""
        return Interval(np.where(condition, self.lo, -inf), np.where(condition, self.hi, inf))


NOT_NEGATIVE = Interval(np.float64(0), np.float64(inf))


def exactly(x: Any) -> Interval:
    """From floats, or whole numbers below 2⁵³."""
    return x if isinstance(x, Interval) else Interval(*[np.asarray(x, float)[()]] * 2)


def of_number(number: Any) -> Interval:
    """From a fraction or a ball."""
    ball = arb(number)
    if not ball.is_finite():
        return Interval(np.float64(-inf), np.float64(inf))
    lo, hi = min(float(ball.lower()), HUGE), max(float(ball.upper()), -HUGE)
    return Interval(
        np.float64(lo if arb(lo) <= ball else np.nextafter(lo, -inf)),
        np.float64(hi if arb(hi) >= ball else np.nextafter(hi, inf)),
    )


def _widened(lo: Array, hi: Array, share: float = ULP) -> Interval:
    lo, hi = np.minimum(lo, HUGE), np.maximum(hi, -HUGE)
    return Interval(lo - share * np.abs(lo), hi + share * np.abs(hi))


def _rising(function: Callable[[Array], Array]) -> Callable[[Interval], Interval]:
    return lambda x: _widened(function(x.lo) - TINY, function(x.hi) + TINY, EPS)


def exp(x: Interval) -> Interval:
    return _rising(np.exp)(x) & NOT_NEGATIVE


def log(x: Interval) -> Interval:
    return _widened(np.log(np.maximum(x.lo, 0)), np.log(np.maximum(x.hi, 0)), EPS)


def absolute(x: Interval) -> Interval:
    return Interval(np.maximum(np.maximum(x.lo, -x.hi), 0), np.maximum(-x.lo, x.hi))


def reciprocal(x: Interval) -> Interval:
    return power(x, exactly(-1))


def power(base: Interval, exponent: Interval) -> Interval:
    """Nothing is known across a pole, so that no slope seems to hold there."""
    if exponent == 0 or exponent == 1:
        return base if exponent == 1 else exactly(1)
    k = exponent.lo
    whole = (k == exponent.hi) & (k % 1 == 0)
    may_be_whole = np.ceil(exponent.lo) <= exponent.hi
    size = absolute(base)
    size = Interval(np.where(may_be_whole, size.lo, np.maximum(base.lo, 0)), size.hi)
    ends = [np.abs(b) ** e for b in (size.lo, size.hi) for e in (exponent.lo, exponent.hi)]
    size = _widened(reduce(np.minimum, ends) - TINY, reduce(np.maximum, ends) + TINY, EPS) & NOT_NEGATIVE
    plain = (base.lo >= 0) | ~may_be_whole | (whole & (k % 2 == 0))
    negative = whole & (base.hi <= 0)
    raised = Interval(np.where(plain, size.lo, -size.hi), np.where(~plain & negative, -size.lo, size.hi))
    return raised.where(~((base.lo < 0) & (base.hi > 0) & (k < 0)))


def _wave(x: Interval, phase: float) -> Interval:
    """sin(x + phase). Between its ends it reaches ±1 only where x + phase passes ±π/2, modulo 2π."""
    slack = EPS * (4 + np.abs(x.lo) + np.abs(x.hi))
    lo, hi = x.lo + phase - slack, x.hi + phase + slack

    def passes(place: float) -> Array:
        return ~(np.ceil((lo - place) / (2 * pi)) > (hi - place) / (2 * pi))

    first, last = np.sin(lo), np.sin(hi)
    return Interval(
        np.where(passes(-pi / 2), -1, np.maximum(np.minimum(first, last) - EPS, -1)),
        np.where(passes(pi / 2), 1, np.minimum(np.maximum(first, last) + EPS, 1)),
    )


def _by_arb(function: Callable[[arb], arb], x: Array, at_zero: float, at_infinity: float) -> Interval:
    """At points from 0 to ∞."""

    def ends(z: float) -> tuple[float, float]:
        if not 0 < z < inf:
            return (at_infinity, at_infinity) if z > 0 else (at_zero, at_zero)
        value = of_number(function(arb(z)))
        return value.lo, value.hi

    points, places = np.unique(x, return_inverse=True)
    lo, hi = np.array([*map(ends, points.tolist())]).T
    return _widened(lo[places].reshape(np.shape(x)), hi[places].reshape(np.shape(x)))


def ln_gamma(z: Interval) -> Interval:
    first, last = (_by_arb(arb.lgamma, end, inf, inf) for end in (z.lo, z.hi))
    turns = (z.lo < ITS_PLACE[1]) & (z.hi > ITS_PLACE[0])
    lo = np.where(turns, LEAST_LN_GAMMA, np.minimum(first.lo, last.lo))
    return Interval(lo, np.maximum(first.hi, last.hi)).where(z.lo >= 0)


def polygamma(order: Interval, z: Interval) -> Interval:
    """On the positive axis, those of even order rise and the others fall."""
    n = int(order.lo)
    pole, far = (-inf if n % 2 == 0 else inf), (inf if n == 0 else 0.0)
    first, last = (
        _by_arb(lambda x: BALLS.table[nt.Polygamma](fmpq(n), x), e, pole, far) for e in (z.lo, z.hi)
    )
    return Interval(np.minimum(first.lo, last.lo), np.maximum(first.hi, last.hi)).where(z.lo >= 0)


def phi(z: Interval) -> Interval:
    def at(x: Array) -> Interval:
        sizes = np.where(np.abs(x) < 40, np.abs(x), inf)  # Φ(−40) is below TINY, and Arb is slow out there
        tail = _by_arb(lambda size: BALLS.table[nt.Phi](-size), sizes, 0.5, 0.0)
        rest = 1 + -tail
        return Interval(np.where(x < 0, tail.lo, rest.lo), np.where(x < 0, tail.hi, rest.hi))

    return Interval(at(z.lo).lo, at(z.hi).hi + TINY)


def _step(z: Interval) -> Interval:
    return Interval(1.0 * (z.lo > 0), 1.0 * (z.hi >= 0))


class Intervals(Arithmetic):
    """Inputs have one axis, for the boxes; rows of data run along further axes in front of it."""

    table = {  # noqa: RUF012
        sp.Add: lambda *terms: reduce(add, terms),
        sp.Mul: lambda *factors: reduce(mul, factors),
        sp.Pow: power,
        sp.exp: exp,
        sp.log: log,
        sp.Abs: absolute,
        sp.sin: lambda x: _wave(x, 0),
        sp.cos: lambda x: _wave(x, pi / 2),
        sp.atan: _rising(np.arctan),
        nt.Gamma: lambda z: exp(ln_gamma(z)).where(z.lo >= 0),
        nt.Polygamma: polygamma,
        nt.OneMinusExp: _rising(lambda z: -np.expm1(-z)),
        nt.Phi: phi,
        nt.NormalMass: lambda lo, hi: (phi(hi) - phi(lo)) & (phi(-lo) - phi(-hi)),
        nt.Positive: _step,
        nt.NonNegative: _step,
    }

    def lift(self, number: Any) -> Interval:
        return of_number(number)

    def batches(self, rows: Rows, depth: int) -> Sequence[Batch]:
        shape = (-1,) + (1,) * (1 + depth)

        def column(numbers: Sequence[Any]) -> Interval:
            ends = np.array([(x.lo, x.hi) for x in map(of_number, numbers)])
            return Interval(ends[:, 0].reshape(shape), ends[:, 1].reshape(shape))

        parts = (slice(i, i + ROWS_AT_ONCE) for i in range(0, len(rows[1]), ROWS_AT_ONCE))
        return [([*map(column, zip(*rows[0][part], strict=True))], column(rows[1][part])) for part in parts]

    def fold(self, multiply: bool, parts: Iterable[tuple[Any, Any]], depth: int) -> Interval:
        if multiply:  # only of factors that are not negative
            return exp(self.fold(False, ((log(x).where(x.lo >= 0), n) for x, n in parts), depth))
        return reduce(add, (_total(x * n) for x, n in parts))


def _total(x: Interval) -> Interval:
    """In any order of addition, n terms err by at most n units of the sum of their sizes."""
    lo, hi = np.broadcast_arrays(x.lo, x.hi)
    share = len(lo) * ULP
    return _widened(
        lo.sum(axis=0) - share * np.abs(lo).sum(axis=0), hi.sum(axis=0) + share * np.abs(hi).sum(axis=0)
    )


class IntervalJets(Jets):
    """Bounds on a function and its derivatives, at the points of a box where it has a value."""

    def __init__(self, variables: int) -> None:
        self.variables = variables
        super().__init__(Intervals(), ln_gamma)

    def log(self, z: Jet) -> Jet:
        """Its argument is not negative where it has a value, however wide the box."""
        return super().log(Jet([{0: z.value & NOT_NEGATIVE}, *z.forms[1:]]))

    def indicator(self, kind: type, z: Jet) -> Jet:
        """Nothing is known of the derivatives in a box that may hold the jump."""
        step = self.on[kind](z.value)
        slope = exactly(0).where(step.lo == step.hi)
        first = {unit(i): slope for i in range(self.variables)}
        second = {i + j: slope for i in first for j in first}
        return Jet([{0: step}, first, second][: len(z.forms)])
