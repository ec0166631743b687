"""Real interval arithmetic on boxes that may reach to infinity, where it bounds the tails.

An unbounded side is u = T + d for d ≥ 0. Each end of an interval is a curve c · Π e^(a d) (1 + d/T)^b,
with one pair (a, b) for each unbounded side, and the value lies between its two curves on the whole
box. On a bounded box there are no pairs, and this is plain interval arithmetic with Arb's rounding.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import zip_longest
from typing import Any, NamedTuple

import sympy as sp
from flint import arb, fmpq

from symbayes import notation as nt
from symbayes.evaluate.arithmetics.balls import phi
from symbayes.evaluate.program import Arithmetic, Batch, Rows

CLUSTERS = 12  # long data are bounded in this many groups of neighbouring rows
INF, NIL = arb.pos_inf(), fmpq(0)
STEEPEST = arb(2**80)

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


class StirlingRest(nt.Internal):
    """ln Γ(1 + z) − (z + ½) ln(1 + z) + z, for z ≥ 0."""


class ZetaPastPole(nt.Internal):
    """ζ(1 + gap, a), in which a gap too small to change 1 is not lost."""


class Chernoff(nt.Internal):
    """exp(z²/2) times the normal mass below z, or within a given width below z."""


class Softplus(nt.Internal):
    """ln(a + beᶻ), which grows only as z does."""


def _stirling_rest() -> "Interval":
    least = (2 * arb.pi()).log() / 2 - 1
    return between(least, least + fmpq(1, 12))


ZERO, ONE, TOP = End(arb(0)), End(arb(1)), End(INF)
REALS = Interval(-TOP, TOP)


def above(x: arb, growth: Growth = ()) -> End:
    if x.is_finite():
        return End(x.upper(), growth) if not x.is_zero() else ZERO
    return -TOP if x == -INF else TOP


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
    if (x.c > 0) != (y.c > 0) or x.c.is_zero() or y.c.is_zero() or x.growth == y.growth:
        return x if x.c > y.c else y
    return End(x.c if x.c > y.c else y.c, _zipped(max if x.c > 0 else min, x.growth, y.growth))


def _hull(x: Interval, y: Interval) -> Interval:
    return Interval(-_larger(-x.lo, -y.lo), _larger(x.hi, y.hi))


def _multiply(x: Interval, y: Interval) -> Interval:
    if x.lo.c >= 0 and y.lo.c >= 0:
        return Interval(-_times(-x.lo, y.lo), _times(x.hi, y.hi))
    if x.hi.c <= 0 and x.lo.c < 0:
        return -_multiply(-x, y)
    if y.hi.c <= 0 and y.lo.c < 0:
        return -_multiply(x, -y)
    hi = reduce(_larger, [_times(a, b) for a in x for b in y])
    return Interval(-reduce(_larger, [_times(-a, b) for a in x for b in y]), hi)


def _absolute(x: Interval) -> Interval:
    return x if x.lo.c >= 0 else -x if x.hi.c <= 0 else Interval(ZERO, _larger(-x.lo, x.hi))


def _raised(x: End, p: arb) -> Interval:
    """A curve that is not negative, to a power that is a point."""
    if p.is_zero():
        return Interval(ONE, ONE)
    if x.c.is_zero() or not x.c.is_finite():
        end = ZERO if x.c.is_zero() == (p > 0) else TOP
        return Interval(end if end is ZERO else ZERO, end)
    value, growth = x.c**p, tuple(a * p.fmpq() for a in x.growth)
    return Interval(End(value.lower(), growth) if value > 0 else ZERO, above(value, growth))


def _signed_root(x: Interval, p: arb) -> Interval:
    """x^p for x ≥ 0."""
    small, large = (x.lo, x.hi) if p > 0 else (x.hi, x.lo)
    return Interval(_raised(small, p).lo, _raised(large, p).hi)


class Envelopes(Arithmetic):
    """`starts` holds T for each unbounded side of the box at hand."""

    def __init__(self) -> None:
        self.starts: Sequence[fmpq] = ()
        unit = lambda *_: Interval(ZERO, ONE)  # noqa: E731
        self.table = {
            sp.Add: self.add,
            sp.Mul: lambda *factors: reduce(_multiply, factors),
            sp.Pow: self.power,
            sp.exp: self.exp,
            sp.log: self.log,
            sp.Abs: _absolute,
            sp.sin: self._wave(arb.sin),
            sp.cos: self._wave(arb.cos),
            sp.atan: self._increasing(arb.atan),
            nt.Gamma: self.gamma,
            StirlingRest: lambda _: _stirling_rest(),
            nt.Rising: self.rising,
            nt.OneMinusExp: lambda z: -self.expm1(-z),
            nt.Phi: self.phi,
            nt.NormalMass: self.normal_mass,
            nt.GammaP: unit,
            nt.GammaQ: unit,
            nt.BetaI: unit,
            ZetaPastPole: self.zeta,
            Softplus: self.softplus,
            Chernoff: self.chernoff,
            nt.Positive: lambda x: Interval(ONE if x.lo.c > 0 else ZERO, ONE if x.hi.c > 0 else ZERO),
            nt.NonNegative: lambda x: Interval(ONE if x.lo.c >= 0 else ZERO, ONE if x.hi.c >= 0 else ZERO),
            nt.Vanishes: unit,
            nt.Whole: unit,
        }

    def ceilings(self, growth: Growth) -> list[fmpq]:
        """Rates r with growth ≤ e^(r d) on each side, since 0 ≤ ln(1 + d/T) ≤ d/T."""
        return [a + max(b, NIL) / T for a, b, T in zip(growth[::2], growth[1::2], self.starts, strict=False)]

    def floors(self, growth: Growth) -> list[fmpq]:
        return [-rate for rate in self.ceilings(tuple(-a for a in growth))]

    def _outgrows(self, x: End, y: End) -> bool:
        return all(rate <= 0 for rate in self.ceilings(_zipped(fmpq.__sub__, y.growth, x.growth)))

    def _plus(self, x: End, y: End) -> End:
        """A curve above the sum of two."""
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
        p, q = self.flat(exponent)
        if p == q and p.is_integer():
            size = _signed_root(_absolute(base), p)
            if base.lo.c >= 0 or p.unique_fmpz() % 2 == 0:
                return size
            return -size if base.hi.c <= 0 else Interval(-size.hi, size.hi)
        signed = base.lo.c < 0 and (not (q - p).is_finite() or p.union(q).contains_integer())
        size = _absolute(base) if signed else _clipped(base)
        if p.is_finite() and q.is_finite() and not (exponent.lo.growth or exponent.hi.growth):
            size = _hull(_signed_root(size, p), _signed_root(size, q))
        else:
            size = self.exp(_multiply(exponent, self.log(size)))
        return Interval(-size.hi, size.hi) if signed else size

    def _exp_end(self, x: End) -> End:
        """With (1 + d/T)^b ≥ 1 + bd/T for b ≥ 1, and ≤ 1 + bd/T for b ≤ 1."""
        if not x.c.is_finite():
            return TOP if x.c > 0 else ZERO
        pairs = list(zip(x.growth[::2], x.growth[1::2], self.starts, strict=False))
        if x.c > 0:
            growing = [
                (a, b) for (a, b, _), rate in zip(pairs, self.ceilings(x.growth), strict=True) if rate > 0
            ]
            if len(growing) > 1 or any(a > 0 or b > 1 for a, b in growing) or not x.c < STEEPEST:
                return TOP
            rates = [b / T if a + max(b, NIL) / T > 0 else NIL for a, b, T in pairs]
            slope = x.c
        else:
            rates = [a + (b / T if b < 0 or b >= 1 else 0) for a, b, T in pairs]
            if any(rate < 0 for rate in rates):
                return ONE
            slope = x.c if x.c > -STEEPEST else -STEEPEST
        slope = (
            NIL
            if abs(slope) < 2.0**-80 and slope < 0
            else slope.max(2.0**-80).fmpq()
            if slope > 0
            else slope.fmpq()
        )
        growth = tuple(part for rate in rates for part in (slope * rate, NIL))
        return above(x.c.exp(), growth if any(growth) else ())

    def exp(self, x: Interval) -> Interval:
        return Interval(_raised(self._exp_end(-x.lo), arb(-1)).lo, self._exp_end(x.hi))

    def _log_end(self, x: End) -> End:
        """ln c + r d = (ln c − rT) + rT (1 + d/T)."""
        if not (x.c > 0 and x.c.is_finite()):
            return TOP if x.c > 0 else -TOP
        sides = [rate * T for rate, T in zip(self.ceilings(x.growth), self.starts, strict=False)]
        units = [tuple(fmpq(int(i == 2 * j + 1)) for i in range(2 * len(sides))) for j in range(len(sides))]
        ends = [above(arb(side), unit) for side, unit in zip(sides, units, strict=True)]
        return reduce(self._plus, ends, above(x.c.log() - sum(sides, NIL)))

    def log(self, x: Interval) -> Interval:
        return Interval(-self._log_end(_raised(_clipped(x).lo, arb(-1)).hi), self._log_end(x.hi))

    def softplus(self, z: Interval, a: Interval, b: Interval) -> Interval:
        """a + beᶻ lies between min(a, b) and a + b, times max(1, eᶻ)."""
        (a_lo, a_hi), (b_lo, b_hi) = self.flat(a), self.flat(b)
        if not (a_lo > 0 and b_lo > 0):
            return REALS
        return self.add(_clipped(z), between(a_lo.min(b_lo).log(), (a_hi + b_hi).log()))

    def _increasing(self, function: Callable[[arb], arb]) -> Callable[[Interval], Interval]:
        return lambda x: between(*map(function, self.flat(x)))

    def _wave(self, function: Callable[[arb], arb]) -> Callable[[Interval], Interval]:
        def apply(x: Interval) -> Interval:
            value = function(arb.union(*self.flat(x)))
            lo, hi = between(value, value)
            return Interval(lo if lo.c > -1 else -ONE, hi if hi.c < 1 else ONE)

        return apply

    def expm1(self, x: Interval) -> Interval:
        lo, hi = self.flat(x)
        if lo > -1 and hi < 1:  # (eˣ − 1)/x lies between 1 and eˣ
            return _multiply(x, _hull(Interval(ONE, ONE), between(lo.exp(), hi.exp())))
        if hi < 0:
            return between(lo.expm1() if lo.is_finite() else arb(-1), hi.expm1())
        return self.add(self.exp(x), Interval(-ONE, -ONE))

    def gamma(self, z: Interval) -> Interval:
        z = _clipped(z)
        logs = self.add(self.log(self.add(z, Interval(ONE, ONE))), Interval(-ONE, -ONE))
        half = self.lift(fmpq(1, 2))
        level = self.add(_multiply(self.add(z, half), logs), half, _stirling_rest())
        return _multiply(self.exp(level), _signed_root(z, arb(-1)))

    def rising(self, x: Interval, k: Interval) -> Interval:
        """x/(x + k) times the same at y = x + 1: between yᵏ and y (y + k)ᵏ⁻¹, as Γ is log-convex."""
        x, k, one = _clipped(x), _clipped(k), Interval(ONE, ONE)
        y, share = self.add(x, one), self.add(one, _multiply(k, _signed_root(x, arb(-1))))
        other = _multiply(y, self.power(self.add(y, k), self.add(k, -one)))
        return _multiply(_hull(self.power(y, k), other), _signed_root(share, arb(-1)))

    def phi(self, z: Interval) -> Interval:
        lo, hi = self.flat(z)
        plain = between(phi(lo) if lo.is_finite() else arb(0), phi(hi) if hi.is_finite() else arb(1))
        if hi < 0 and z.hi.growth:  # Chernoff's bound, which keeps the decay
            return Interval(ZERO, self.exp(_multiply(_signed_root(-z, arb(2)), self.lift(fmpq(-1, 2)))).hi)
        return _clipped(plain)

    def chernoff(self, z: Interval, width: Interval | None = None) -> Interval:
        """For z ≤ 0, Mills's ratio is at least 1/(1 − z), and ln Φ has a slope of at least √(2/π)."""
        if not z.hi.c <= 0:
            return Interval(ZERO, TOP)
        least = self.flat(width)[0] if width else None
        share = 1 if least is None else -(-least * (2 / arb.pi()).sqrt()).expm1() if least > 0 else arb(0)
        scale = share / (2 * arb.pi()).sqrt()
        mills = _signed_root(self.add(Interval(ONE, ONE), -z), arb(-1))
        return Interval(_clipped(_multiply(between(scale, scale), mills)).lo, ONE)

    def normal_mass(self, lo: Interval, hi: Interval) -> Interval:
        lo, hi = (-hi, -lo) if lo.lo.c > 0 else (lo, hi)
        return _clipped(self.add(self.phi(hi), -self.phi(lo)))

    def zeta(self, gap: Interval, a: Interval) -> Interval:
        """Between its first term, and that plus the integral of the rest."""
        one = Interval(ONE, ONE)
        rest = self.add(one, _multiply(a, _signed_root(_clipped(gap), arb(-1))))
        return _multiply(self.power(a, -self.add(gap, one)), Interval(ONE, rest.hi))

    def lift(self, number: Any) -> Interval:
        return between(arb(number), arb(number))

    def batches(self, rows: Rows, depth: int) -> Sequence[Batch]:
        ordered = sorted(zip(*rows, strict=True), key=lambda pair: [*map(float, pair[0])])
        size = -(-len(ordered) // CLUSTERS)
        groups = [tuple(zip(*ordered[i : i + size], strict=True)) for i in range(0, len(ordered), size)]
        return [
            ([reduce(_hull, map(self.lift, column)) for column in zip(*entries, strict=True)], sum(counts))
            for entries, counts in groups
        ]

    def fold(self, multiply: bool, parts: Iterable[tuple[Any, Any]], depth: int) -> Interval:
        if not multiply:
            return super().fold(multiply, parts, depth)  # type: ignore[no-any-return]
        # The rows of a cluster differ, so a product of signed values is not a power of one.
        powers = ((x, self.power(_absolute(x), self.lift(n))) for x, n in parts)
        return reduce(_multiply, (size if x.lo.c >= 0 else Interval(-size.hi, size.hi) for x, size in powers))


def _clipped(x: Interval) -> Interval:
    """Of a value that is known not to be negative."""
    return x if x.lo.c >= 0 else Interval(ZERO, x.hi if x.hi.c > 0 else ZERO)
