"""The curves c · Π e^(a d) (1 + d/T)^b, and the elementary functions of an interval between two of them.

There is a pair (a, b) for each unbounded side of a box, along which d ≥ 0 runs; T > 0 is that side's scale.
The product is the curve's shape. It is positive, is 1 at d = 0, and rises with each a and each b.
An infinite end stands for no bound, on a value that is still finite: so 0 · ∞ is 0.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import zip_longest
from typing import NamedTuple

from flint import arb, fmpq

INF, NIL = arb.pos_inf(), fmpq(0)
# A rate is a fraction, so a number that becomes one is kept between these: e^(e^30) has 10¹³ bits.
GENTLEST, STEEPEST = arb(2.0**-80), arb(2**80)

Growth = tuple[fmpq, ...]  # a₁, b₁, a₂, b₂, …; empty for a constant


class End(NamedTuple):
    c: arb  # a point, or ±∞
    growth: Growth = ()

    def __neg__(self) -> "End":
        return End(self.c.neg(exact=True), self.growth)


class Interval(NamedTuple):
    lo: End
    hi: End

    def __neg__(self) -> "Interval":
        return Interval(-self.hi, -self.lo)


ZERO, ONE, TOP = End(arb(0)), End(arb(1)), End(INF)
REALS, UNITY = Interval(-TOP, TOP), Interval(ONE, ONE)


def above(x: arb, growth: Growth = ()) -> End:
    if not x.is_finite():
        return TOP
    return ZERO if x.is_zero() else End(x.upper(), growth)


def between(lo: arb, hi: arb) -> Interval:
    return Interval(-above(-lo), above(hi))


def _zipped(combine: Callable[[fmpq, fmpq], fmpq], first: Growth, second: Growth) -> Growth:
    growth = tuple(combine(a, b) for a, b in zip_longest(first, second, fillvalue=NIL))
    return growth if any(growth) else ()


def _times(x: End, y: End) -> End:
    if x.c.is_zero() or y.c.is_zero():
        return ZERO
    return above(x.c * y.c, _zipped(fmpq.__add__, x.growth, y.growth) if x.growth or y.growth else ())


def _larger(x: End, y: End) -> End:
    """A curve above two: the larger c, with the faster shape if it is positive, and else the slower."""
    if (x.c > 0) != (y.c > 0) or x.c.is_zero() or y.c.is_zero() or x.growth == y.growth:
        return x if x.c > y.c else y
    return End(x.c if x.c > y.c else y.c, _zipped(max if x.c > 0 else min, x.growth, y.growth))


def hull(x: Interval, y: Interval) -> Interval:
    return Interval(-_larger(-x.lo, -y.lo), _larger(x.hi, y.hi))


def multiply(x: Interval, y: Interval) -> Interval:
    """A curve keeps its sign, so the usual cases of an interval product hold on the whole box."""
    if x.lo.c >= 0 and y.lo.c >= 0:
        return Interval(-_times(-x.lo, y.lo), _times(x.hi, y.hi))
    if x.hi.c <= 0 and x.lo.c < 0:
        return -multiply(-x, y)
    if y.hi.c <= 0 and y.lo.c < 0:
        return -multiply(x, -y)
    if x.lo.c >= 0 or y.lo.c >= 0:
        scale, mixed = (x.hi, y) if x.lo.c >= 0 else (y.hi, x)
        return Interval(-_times(scale, -mixed.lo), _times(scale, mixed.hi))
    below = _larger(_times(-x.lo, y.hi), _times(x.hi, -y.lo))
    return Interval(-below, _larger(_times(x.lo, y.lo), _times(x.hi, y.hi)))


def absolute(x: Interval) -> Interval:
    return x if x.lo.c >= 0 else -x if x.hi.c <= 0 else Interval(ZERO, _larger(-x.lo, x.hi))


def positive_part(x: Interval) -> Interval:
    return x if x.lo.c >= 0 else Interval(ZERO, x.hi if x.hi.c > 0 else ZERO)


def _raised(x: End, p: arb) -> Interval:
    """A curve that is not negative, to a power that is a point."""
    if p.is_zero():
        return UNITY
    if x.c.is_zero() or not x.c.is_finite():
        return Interval(ZERO, ZERO if x.c.is_zero() == (p > 0) else TOP)
    value, growth = x.c**p, tuple(a * p.fmpq() for a in x.growth)
    return Interval(End(value.lower(), growth) if value > 0 else ZERO, above(value, growth))


def monomial(x: Interval, p: arb) -> Interval:
    """xᵖ for x ≥ 0, where it is monotone."""
    small, large = (x.lo, x.hi) if p > 0 else (x.hi, x.lo)
    return Interval(_raised(small, p).lo, _raised(large, p).hi)


def reciprocal(x: Interval) -> Interval:
    """For x ≥ 0."""
    return monomial(x, arb(-1))


def _whole_power(base: Interval, n: arb) -> Interval:
    size = monomial(absolute(base), n)
    if base.lo.c >= 0 or n.unique_fmpz() % 2 == 0:
        return size
    if base.hi.c <= 0:
        return -size
    return Interval(-_raised(-base.lo, n).hi, _raised(base.hi, n).hi) if n > 0 else REALS


def _moderate(x: arb) -> bool:
    return bool(x.is_zero() or GENTLEST < abs(x) < STEEPEST)


class Majorants:
    """The operations that compare shapes. `starts` holds T for each unbounded side of the box at hand."""

    def __init__(self, starts: Sequence[fmpq] = ()) -> None:
        self.starts = starts

    def _sides(self, growth: Growth) -> list[tuple[fmpq, fmpq, fmpq]]:
        return [*zip(growth[::2], growth[1::2], self.starts, strict=True)] if growth else []

    def ceilings(self, growth: Growth) -> list[fmpq]:
        """Rates r with shape ≤ Π e^(r d), since 0 ≤ ln(1 + d/T) ≤ d/T."""
        return [a + max(b, NIL) / T for a, b, T in self._sides(growth)]

    def floors(self, growth: Growth) -> list[fmpq]:
        return [-rate for rate in self.ceilings(tuple(-a for a in growth))]

    def _outgrows(self, x: End, y: End) -> bool:
        """Whether x's shape is at least y's on the whole box."""
        return all(rate <= 0 for rate in self.ceilings(_zipped(fmpq.__sub__, y.growth, x.growth)))

    def _plus(self, x: End, y: End) -> End:
        """A curve above the sum of two.

        A positive term may take a larger shape, and a negative one a smaller shape or be left out.
        Two negative ones of which neither outgrows the other are below twice their geometric mean.
        """
        if x.c.is_zero() or y.c.is_zero():
            return y if x.c.is_zero() else x
        if x.growth == y.growth or not (x.c.is_finite() and y.c.is_finite()):
            return above(x.c + y.c, x.growth)
        x, y = (y, x) if self._outgrows(y, x) else (x, y)
        if self._outgrows(x, y):
            if x.c > 0:
                return above(x.c + y.c, x.growth) if y.c > 0 else x
            total = above(x.c + y.c)
            return x if y.c < 0 else End(total.c, x.growth if total.c < 0 else y.growth)
        if x.c > 0 and y.c > 0:
            return above(x.c + y.c, _zipped(max, x.growth, y.growth))
        if x.c > 0 or y.c > 0:
            return x if x.c > 0 else y
        if not (x.growth and y.growth):
            return y if x.growth else x
        return above(-2 * (x.c * y.c).sqrt(), _zipped(lambda a, b: (a + b) / 2, x.growth, y.growth))

    def add(self, *terms: Interval) -> Interval:
        return Interval(
            -reduce(self._plus, [-x.lo for x in terms]), reduce(self._plus, [x.hi for x in terms])
        )

    def _flat_end(self, x: End) -> arb:
        if x.c > 0:
            return x.c if self._outgrows(ONE, x) else INF
        return x.c if self._outgrows(x, ONE) else arb(0)

    def flat(self, x: Interval) -> tuple[arb, arb]:
        """Constants below and above."""
        return self._flat_end(-x.lo).neg(exact=True), self._flat_end(x.hi)

    def power(self, base: Interval, exponent: Interval) -> Interval:
        """|x|ᵖ is monotone in p. A negative x has a power, of either sign, only where p is whole."""
        p, q = self.flat(exponent)
        constant = _moderate(p) and _moderate(q) and not (exponent.lo.growth or exponent.hi.growth)
        if p == q and p.is_integer() and _moderate(p):
            return _whole_power(base, p)
        signed = base.lo.c < 0 and (not (q - p).is_finite() or p.union(q).contains_integer())
        if base.hi.c < 0 and not signed:
            return REALS
        size = absolute(base) if signed else positive_part(base)
        if constant:
            size = hull(monomial(size, p), monomial(size, q))
        else:
            size = self.exp(multiply(exponent, self.log(size)))
        return Interval(-size.hi, size.hi) if signed else size

    def _exp_end(self, x: End) -> End:
        """A curve above exp(x). Its shape is replaced by a plane 1 + Σ r d, and exp of that is a curve."""
        if not x.c < STEEPEST:
            return TOP
        rates = self._plane_above(x.growth) if x.c > 0 else self._plane_below(x.growth)
        if rates is None:
            return TOP if x.c > 0 else ONE
        if x.c > 0:
            slope = x.c.max(GENTLEST).upper()
        else:
            slope = x.c.max(-STEEPEST).upper() if x.c < -GENTLEST else arb(0)
        growth = tuple(part for rate in rates for part in (slope.fmpq() * rate, NIL))
        return above(x.c.exp(), growth if any(growth) else ())

    def _plane_above(self, growth: Growth) -> list[fmpq] | None:
        """A side whose ceiling is not positive has a factor of at most 1. One other side may rise, if
        a ≤ 0 and b ≤ 1: by concavity its factor is at most 1 + bd/T."""
        rates = [b / T if a + max(b, NIL) / T > 0 else NIL for a, b, T in self._sides(growth)]
        rising = [(a, b) for a, b, T in self._sides(growth) if a + max(b, NIL) / T > 0]
        return rates if len(rising) < 2 and all(a <= 0 and b <= 1 for a, b in rising) else None

    def _plane_below(self, growth: Growth) -> list[fmpq] | None:
        """With a ≥ 0, e^(ad) ≥ 1 + ad. (1 + d/T)ᵇ is at least 1 + bd/T for b ≥ 1, at least 1 for b ≥ 0,
        and at least e^(bd/T) for b < 0. If no rate is negative, Π (1 + r d) ≥ 1 + Σ r d.
        With a < 0 the shape falls to 0, whatever b is."""
        rates = [a if 0 <= b < 1 else a + b / T for a, b, T in self._sides(growth)]
        return rates if all(x >= 0 for x in (*growth[::2], *rates)) else None

    def exp(self, x: Interval) -> Interval:
        return Interval(_raised(self._exp_end(-x.lo), arb(-1)).lo, self._exp_end(x.hi))

    def _log_end(self, x: End) -> End:
        """A curve above ln x ≤ ln c + Σ r d = (ln c − Σ rT) + Σ rT (1 + d/T), for c > 0."""
        if not x.c.is_finite():
            return TOP
        sides = [rate * T for rate, T in zip(self.ceilings(x.growth), self.starts, strict=False)]
        units = [tuple(fmpq(int(i == 2 * j + 1)) for i in range(2 * len(sides))) for j in range(len(sides))]
        ends = [above(arb(side), unit) for side, unit in zip(sides, units, strict=True)]
        return reduce(self._plus, ends, above(x.c.log() - sum(sides, NIL)))

    def log(self, x: Interval) -> Interval:
        if not x.hi.c > 0:
            return REALS
        lo = -self._log_end(_raised(x.lo, arb(-1)).hi) if x.lo.c > 0 else -TOP
        return Interval(lo, self._log_end(x.hi))
