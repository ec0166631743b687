"""Real interval arithmetic on boxes that may reach to infinity, where it bounds the tails.

Each end of an interval is a curve of `majorants`. On a bounded box the curves are constants, and this is
plain interval arithmetic with Arb's rounding.

The promise: at each point of the box where the formula has a real value, it lies between the two curves.
A product with a factor 0 has the value 0. P(a, x), Q(a, x) and Iₓ(a, b) have one only where they are
probabilities. Nothing says that there is a value: √x on [−1, 4] is in [0, 2]. To prove that there is,
bound each function's argument, the innermost first.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any

import sympy as sp
from flint import arb, fmpq

from symbayes import notation as nt
from symbayes.evaluate.arithmetics.balls import phi
from symbayes.evaluate.arithmetics.majorants import (
    INF,
    ONE,
    REALS,
    TOP,
    UNITY,
    ZERO,
    End,
    Interval,
    Majorants,
    absolute,
    between,
    hull,
    monomial,
    multiply,
    positive_part,
    reciprocal,
)
from symbayes.evaluate.program import Arithmetic, Batch, Rows

__all__ = ["INF", "REALS", "End", "Envelopes", "Interval", "between"]

CLUSTERS = 12  # long data are bounded in this many groups of neighbouring rows
PROBABILITY = Interval(ZERO, ONE)


class StirlingRest(nt.Internal):
    """ln Γ(1 + z) − (z + ½) ln(1 + z) + z, for z ≥ 0."""


class ZetaPastPole(nt.Internal):
    """ζ(1 + gap, a), in which a gap too small to change 1 is not lost."""


class Chernoff(nt.Internal):
    """exp(z²/2) times the normal mass below z, or within a given width below z."""


class Softplus(nt.Internal):
    """ln|a + beᶻ|, which grows only as z does."""


class Modulus(nt.Internal):
    """|b|, as the base of powers that have been taken apart."""


class Sign(nt.Internal):
    """1 where a condition holds, and ±1 elsewhere."""


def _stirling_rest(z: Interval) -> Interval:
    """By Binet, it is ln √(2π) − 1 + θ/12(1 + z), with 0 < θ < 1."""
    least = (2 * arb.pi()).log() / 2 - 1
    return between(least, least + fmpq(1, 12)) if z.lo.c >= 0 else REALS


def _modulus(b: Interval) -> Interval:
    """Never the point 0. The powers of 0 are then limits of those of positive bases, for which
    b^(x + y) = bˣ bʸ, and a closed interval holds its limits."""
    size = absolute(b)
    return PROBABILITY if size.hi.c.is_zero() else size


def _truth(certain: bool, possible: bool) -> Interval:
    return Interval(ONE if certain else ZERO, ONE if possible else ZERO)


def _cut(x: Interval, least: End, most: End) -> Interval:
    """Of constant ends, where the value is known to lie between two others."""
    return Interval(x.lo if x.lo.c > least.c else least, x.hi if x.hi.c < most.c else most)


class Envelopes(Majorants, Arithmetic):
    def __init__(self, starts: Sequence[fmpq] = ()) -> None:
        super().__init__(starts)
        self.table = {
            sp.Add: self.add,
            sp.Mul: lambda *factors: reduce(multiply, factors),
            sp.Pow: self.power,
            sp.exp: self.exp,
            sp.log: self.log,
            sp.Abs: absolute,
            sp.sin: self._wave(arb.sin),
            sp.cos: self._wave(arb.cos),
            sp.atan: lambda x: between(*map(arb.atan, self.flat(x))),
            nt.Gamma: self.gamma,
            nt.Rising: self.rising,
            nt.OneMinusExp: lambda z: -self.expm1(-z),
            nt.Phi: self.phi,
            nt.NormalMass: self.normal_mass,
            **dict.fromkeys([nt.GammaP, nt.GammaQ, nt.BetaI, nt.Whole], lambda *_: PROBABILITY),
            nt.Positive: lambda x: _truth(x.lo.c > 0, x.hi.c > 0),
            nt.NonNegative: lambda x: _truth(x.lo.c >= 0, x.hi.c >= 0),
            nt.Vanishes: lambda x: _truth(x.lo.c == 0 == x.hi.c, x.lo.c <= 0 <= x.hi.c),
            StirlingRest: _stirling_rest,
            ZetaPastPole: self.zeta,
            Softplus: self.softplus,
            Chernoff: self.chernoff,
            Modulus: _modulus,
            Sign: lambda condition: UNITY if condition.lo.c > 0 else Interval(-ONE, ONE),
        }

    def softplus(self, z: Interval, a: Interval, b: Interval) -> Interval:
        """For positive a and b, a + beᶻ lies between min(a, b) and a + b, times max(1, eᶻ)."""
        (a_lo, a_hi), (b_lo, b_hi) = self.flat(a), self.flat(b)
        if not (a_lo > 0 and b_lo > 0):
            return REALS
        return self.add(positive_part(z), between(a_lo.min(b_lo).log(), (a_hi + b_hi).log()))

    def _wave(self, function: Callable[[arb], arb]) -> Callable[[Interval], Interval]:
        def apply(x: Interval) -> Interval:
            value = function(arb.union(*self.flat(x)))
            return _cut(between(value, value), -ONE, ONE)

        return apply

    def expm1(self, x: Interval) -> Interval:
        lo, hi = self.flat(x)
        if lo > -1 and hi < 1:  # (eˣ − 1)/x lies between 1 and eˣ
            return multiply(x, hull(UNITY, between(lo.exp(), hi.exp())))
        if hi < 0:
            return between(lo.expm1() if lo.is_finite() else arb(-1), hi.expm1())
        return self.add(self.exp(x), -UNITY)

    def gamma(self, z: Interval) -> Interval:
        """For z > 0, Γ is convex, with its least value between 1.46 and 1.47. Towards 0 and ∞ it is
        Γ(1 + z)/z, by Stirling's formula. Left of 0 it has poles."""
        lo, hi = self.flat(z)
        if not lo >= 0:
            return REALS
        if lo > 0 and hi < 1e9:
            ends = hull(self.lift(lo.gamma()), self.lift(hi.gamma()))
            return ends if hi < 1.46 or lo > 1.47 else Interval(End(arb(0.8856)), ends.hi)  # Γ ≥ 0.885603…
        logs = self.add(self.log(self.add(z, UNITY)), -UNITY)
        half = self.lift(fmpq(1, 2))
        level = self.add(multiply(self.add(z, half), logs), half, _stirling_rest(z))
        return multiply(self.exp(level), reciprocal(z))

    def rising(self, x: Interval, k: Interval) -> Interval:
        """It rises with x. Its logarithm is convex in k, and so lies above its tangent.

        Towards 0 and ∞ it is x/(x + k) times the same at y = x + 1, which lies between yᵏ and y (y + k)ᵏ⁻¹:
        for k ≤ 1 by Wendel's inequality, and for k ≥ 1 since ln(t − 1) < ψ(t) < ln t.
        """
        if not (x.lo.c >= 0 and k.lo.c >= 0):
            return REALS
        (a, b), (p, q) = self.flat(x), self.flat(k)
        if a > 0 and b + q < 1e9:
            least = a.rising(p) * ((a + p).digamma().min(0) * (q - p)).exp()
            return positive_part(between(least, b.rising(p).max(b.rising(q))))
        y, share = self.add(x, UNITY), self.add(UNITY, multiply(k, reciprocal(x)))
        other = multiply(y, self.power(self.add(y, k), self.add(k, -UNITY)))
        return multiply(hull(self.power(y, k), other), reciprocal(share))

    def phi(self, z: Interval) -> Interval:
        lo, hi = self.flat(z)
        if hi < 0 and z.hi.growth:  # Chernoff's bound Φ(z) ≤ exp(−z²/2), which keeps the decay
            return Interval(ZERO, self.exp(multiply(monomial(-z, arb(2)), self.lift(fmpq(-1, 2)))).hi)
        return _cut(between(phi(lo), phi(hi)), ZERO, ONE)

    def chernoff(self, z: Interval, width: Interval | None = None) -> Interval:
        """For z ≤ 0, Φ(z)/φ(z) is at least 1/(1 − z), and ln Φ has a slope of at least √(2/π).
        So the mass within a width w is at least 1 − exp(−w √(2/π)) of Φ(z)."""
        if width is not None and not width.lo.c >= 0:
            return REALS
        if not z.hi.c <= 0:
            return Interval(ZERO, TOP)
        share = 1 if width is None else -(-self.flat(width)[0] * (2 / arb.pi()).sqrt()).expm1()
        scale = self.lift(share / (2 * arb.pi()).sqrt())
        return Interval(positive_part(multiply(scale, reciprocal(self.add(UNITY, -z)))).lo, ONE)

    def normal_mass(self, lo: Interval, hi: Interval) -> Interval:
        lo, hi = (-hi, -lo) if lo.lo.c > 0 else (lo, hi)
        return self.add(self.phi(hi), -self.phi(lo))

    def zeta(self, gap: Interval, a: Interval) -> Interval:
        """Where its series converges, it lies between the first term a⁻ˢ, and that plus the integral
        a¹⁻ˢ/(s − 1) of the rest."""
        if not (gap.lo.c >= 0 and a.lo.c >= 0):
            return REALS
        rest = self.add(UNITY, multiply(a, reciprocal(gap)))
        return multiply(self.power(a, -self.add(gap, UNITY)), Interval(ONE, rest.hi))

    def lift(self, number: Any) -> Interval:
        return between(arb(number), arb(number))

    def batches(self, rows: Rows, depth: int) -> Sequence[Batch]:
        ordered = sorted(zip(*rows, strict=True), key=lambda pair: [float(arb(x)) for x in pair[0]])
        size = -(-len(ordered) // CLUSTERS)
        groups = [tuple(zip(*ordered[i : i + size], strict=True)) for i in range(0, len(ordered), size)]
        return [
            ([reduce(hull, map(self.lift, column)) for column in zip(*entries, strict=True)], sum(counts))
            for entries, counts in groups
        ]

    def fold(self, multiply: bool, parts: Iterable[tuple[Any, Any]], depth: int) -> Interval:
        if not multiply:
            return super().fold(multiply, parts, depth)  # type: ignore[no-any-return]
        # The rows of a cluster differ, so a product of signed values is not a power of one.
        powers = ((x, monomial(absolute(x), arb(n))) for x, n in parts)
        factors = (size if x.lo.c >= 0 else Interval(-size.hi, size.hi) for x, size in powers)
        return self.table[sp.Mul](*factors)  # type: ignore[no-any-return]
