"""Bounds on an integrand over discs of the complex plane, with a proof that it is analytic there.

A value is e^L · P for Taylor models L and P. Exponentials and powers live in L, where they are exact and
cannot overflow; sums and zeros live in P. Arrays have one axis for the boxes, then one for each
parameter along which a box is cut into discs. Rows of data run along further axes in front.

L is one analytic function across all the discs of a box, so L + Log P continues the real logarithm
wherever P keeps off the negative axis. `cut` is nan where L has lost that property.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import log, pi
from operator import add, mul
from typing import Any

import numpy as np
import sympy as sp
from flint import acb, arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.arithmetics import mills
from symbayes.evaluate.arithmetics import taylor as t
from symbayes.evaluate.arithmetics.clusters import clustered
from symbayes.evaluate.arithmetics.envelopes import ZetaPastPole
from symbayes.evaluate.arithmetics.taylor import EPS, Array, Taylor, constant
from symbayes.evaluate.program import Arithmetic, Batch, Rows

ROWS_AT_ONCE = 64
CLUSTERS = 24  # at least so many stand for long data
ZERO, ONE = Taylor(np.float64(0), {}, np.float64(0)), Taylor(np.float64(1), {}, np.float64(0))


@dataclass(frozen=True)
class Disc:
    L: Taylor | None = None
    P: Taylor | None = None
    cut: Array = 0.0
    natural: bool = False  # a constant that is 0, 1, 2, … in every row
    integer: int | None = None  # a constant that is this small integer


class LogModulus(nt.Internal):
    """exponent · ln|base|, as the real part of the value."""


class LogOnePlus(nt.Internal):
    """exponent · ln|1 + s|, from s and the exponent."""


class Logs(nt.Internal):
    """A sum of logarithms."""


def log_modulus(expr: Expr, exponent: Expr = sp.S.One) -> Expr:
    """A formula whose real part is ln|expr^exponent|. A modulus does not depend on the branch."""
    if not nt.parameters_of(expr):
        return LogModulus(expr, exponent)
    if expr.is_Mul:
        fixed = [f for f in expr.args if not nt.parameters_of(f)]
        moving = [f for f in expr.args if f not in fixed]
        return Logs(*(log_modulus(f, exponent) for f in ([sp.Mul(*fixed), *moving] if fixed else moving)))
    if isinstance(expr, sp.exp):
        return Logs(*(exponent * term for term in sp.Add.make_args(expr.exp)))
    # √(z²) has a kink where z has a zero, so two exponents may not merge into a whole one.
    if (
        expr.is_Pow
        and not nt.parameters_of(expr.exp)
        and (exponent == 1 or (exponent * expr.exp).is_negative)
    ):
        return log_modulus(expr.base, exponent * expr.exp)
    if isinstance(expr, nt.Prod) and not nt.columns_of(exponent):
        return nt.Total(log_modulus(expr.args[0], exponent))
    if expr.is_Add and expr.args[0] == 1 and not exponent.is_Number:
        return LogOnePlus(expr - 1, exponent)
    return LogModulus(expr, exponent)


def linear(z: Disc) -> Taylor:
    return z.P or ONE if z.L is None else t.exp(z.L) if z.P is None else t.exp(z.L) * z.P


def multiply(*factors: Disc) -> Disc:
    logs, rests = [z.L for z in factors if z.L], [z.P for z in factors if z.P]
    cut = sum(z.cut for z in factors)
    return Disc(reduce(add, logs) if logs else None, reduce(mul, rests) if rests else None, cut)


def logarithm(z: Disc) -> Taylor:
    parts = ([z.L] if z.L else []) + ([t.log(z.P)] if z.P else [])
    return sum(parts[1:], parts[0]).widened(z.cut)


def _log_bound(p: Taylor) -> Array:
    bound = np.log(p.size + p.radius + t.TINY)
    return bound + EPS * (1 + np.abs(bound))


def _log_modulus(z: Disc, exponent: Disc) -> Disc:
    """A power of an analytic function with no zero is analytic, since an ellipse is simply connected."""
    parts = [z.L] if z.L else []
    if z.P:
        model = t.log_modulus(z.P)
        if exponent.natural:  # a zero does no harm; near one, a bound from above is all that there is
            centre = np.log(z.P.size + t.TINY)
            ceiling = Taylor(centre, {}, (_log_bound(z.P) - centre) * (1 + EPS) + EPS * np.abs(centre))
            model = t.choose(t.closeness(z.P) < 0.6, model, ceiling)
        parts.append(model)
    total = reduce(add, parts)
    return Disc(P=total if exponent.integer == 1 else total * linear(exponent))


def power(base: Disc, exponent: Disc) -> Disc:
    """exp(k ln base), or for a small whole k a product. A natural power is analytic even where the base
    has no logarithm: there it is a bound on its modulus, times the unit disc."""
    if (n := exponent.integer) is not None and n and base.P:
        rest = reduce(mul, [base.P] * abs(n))
        return Disc(base.L and base.L * linear(exponent), rest if n > 0 else t.reciprocal(rest), base.cut)
    if not (exponent.natural and base.P):
        return Disc(logarithm(base) * linear(exponent))
    principal = t.log(base.P)
    clear = principal.radius < 1
    level = t.choose(clear, principal, constant(_log_bound(base.P)))
    unit = Taylor(1.0 * clear, {}, 1.0 * ~clear)
    return Disc((level + base.L if base.L else level) * linear(exponent), unit, base.cut + t.unless(~clear))


def _exp(z: Disc) -> Disc:
    return Disc(linear(z))


def _number(x: float) -> Disc:
    return Disc(P=constant(np.float64(x)))


def _sign(z: Disc) -> Taylor:
    """±1 where the real part keeps its sign. Neighbouring discs overlap, so they agree."""
    model = linear(z)
    return Taylor(np.sign(model.c.real), {}, t.unless(~(np.abs(model.c.real) > model.radius)))


def _step(z: Disc) -> Disc:
    return Disc(P=(_sign(z) + ONE) * constant(np.float64(0.5)))


def _binet(z: Taylor) -> Array:
    """What Stirling's series leaves after 1/12z. It is ∫ e^(−zt) h(t) dt with |h| ≤ t²/720, so at most
    1/360(Re z)³ in the right half-plane. 359 covers the rounding."""
    least = z.c.real - z.radius
    return 1 / (359 * least**3) + t.unless(~(least > 0))


def _stirling(x: Disc) -> Taylor:
    """ln Γ(x)."""
    z = linear(x)
    main = (z - constant(np.float64(0.5))) * logarithm(x) - z + t.reciprocal(z) * constant(np.float64(1 / 12))
    return (main + constant(np.float64(log(2 * pi) / 2))).widened(_binet(z))


def _by_arb(function: Callable[..., acb], below_one: bool = False) -> Callable[..., Disc]:
    """A function analytic where its arguments have positive real parts, enclosed by Arb on rectangles.
    A rectangle lies within √2 < 1.5 times its longer half-side of its centre."""

    def enclose(*discs: complex) -> tuple[float, complex, float]:
        centres, radii = discs[::2], [float(np.real(r)) for r in discs[1::2]]
        inside = all(c.real > r for c, r in zip(centres, radii, strict=True))
        if not inside or (below_one and not centres[-1].real + radii[-1] < 1):
            return np.nan, np.nan, np.nan
        value = function(*(acb(arb(c.real, r), arb(c.imag, r)) for c, r in zip(centres, radii, strict=True)))
        level = float(value.abs_upper().log())
        unit = value / arb(level).exp()
        return level, complex(unit), 1.5 * float(unit.rad()) + EPS * (1 + abs(complex(unit)))

    def apply(*args: Disc) -> Disc:
        discs = [part for z in map(linear, args) for part in (z.c + 0j, z.radius)]
        level, centre, radius = np.frompyfunc(enclose, len(discs), 3)(*discs)
        rest = Taylor(np.asarray(centre, complex), {}, np.asarray(radius, float))
        return Disc(Taylor(np.asarray(level, float), {}, np.float64(0)), rest)

    return apply


class Discs(Arithmetic):
    """The bounds hold on whole discs along `complex_axes`, and along the others on the real diameters."""

    def __init__(self, dimensions: int, clusters: bool = False) -> None:
        self.clusters = clusters
        self.complex_axes: Sequence[int] = range(dimensions)
        self.pieces = tuple(range(-dimensions, 0))
        self.table = {
            sp.Add: self.add,
            sp.Mul: multiply,
            sp.Pow: power,
            sp.exp: _exp,
            sp.log: lambda z: Disc(P=logarithm(z)),
            sp.Abs: lambda z: Disc(P=_sign(z) * linear(z)),
            sp.sin: lambda z: Disc(P=t.sin(linear(z))),
            sp.cos: lambda z: Disc(P=t.sin(linear(z) + constant(np.float64(pi / 2)))),
            sp.atan: lambda z: Disc(P=t.atan(linear(z))),
            nt.Gamma: self.gamma,
            nt.Rising: self.rising,
            nt.OneMinusExp: lambda z: Disc(P=-t.expm1(-linear(z))),
            nt.Phi: lambda z: self.phi(linear(z)),
            nt.NormalMass: self.normal_mass,
            nt.GammaP: _by_arb(lambda a, x: x.gamma_lower(a, regularized=1)),
            nt.GammaQ: _by_arb(lambda a, x: x.gamma_upper(a, regularized=1)),
            nt.BetaI: _by_arb(lambda a, b, x: x.beta_lower(a, b, regularized=1), below_one=True),
            ZetaPastPole: self.zeta,
            nt.Positive: _step,
            nt.NonNegative: _step,
            LogModulus: _log_modulus,
            LogOnePlus: self.log_one_plus,
            Logs: lambda *terms: Disc(P=reduce(add, map(linear, terms))),
        }

    def per_box(self, x: Array) -> Array:
        """The mean over the discs of each box, for choices that must be the same on all of them."""
        return np.mean(x, axis=self.pieces, keepdims=True) if np.ndim(x) else x

    def add(self, *terms: Disc) -> Disc:
        """The term that dominates a box is taken out, so 1 + e^u is as tight at u = 1000 as at u = 0."""
        if not any(z.L for z in terms):
            return Disc(P=reduce(add, map(linear, terms)))
        if len(terms) == 2 and (pair := _logarithms(terms)):
            return self._two_exponentials(*pair, terms[0].cut + terms[1].cut)
        logs = [z.L or ZERO for z in terms]
        levels = [
            self.per_box(level.c.real + (np.log(z.P.size + t.TINY) if z.P else 0))
            for z, level in zip(terms, logs, strict=True)
        ]
        leader = np.argmax(np.broadcast_arrays(*levels), axis=0)
        top = logs[int(leader.flat[0])]
        leaders = np.unique(leader)
        for i in leaders[leaders != leader.flat[0]]:
            top = t.choose(leader == i, logs[i], top)
        rest = reduce(add, (_relative(z, top, leader == i) for i, z in enumerate(terms)))
        return Disc(None if top is ZERO else top, rest, sum(z.cut for z in terms))

    def _two_exponentials(self, a: Taylor, b: Taylor, cut: Array) -> Disc:
        """eᵃ + eᵇ has no zero while a − b stays near the real line, however far it runs along it.
        Where it may have one, |1 + e^(a − b)| ≤ 1 + e^Re(a − b)."""
        leads = self.per_box(a.c.real - b.c.real) > 0
        a, b = (t.choose(leads, b, a), t.choose(leads, a, b)) if np.any(leads) else (a, b)
        gap = a - b  # the greater is the base, so that a huge exponent of the lesser does not cancel
        height = np.abs(np.imag(gap.c))
        if self.complex_axes:
            sizes = (np.abs(g if j in self.complex_axes else np.imag(g)) for j, g in gap.g.items())
            height = sum(sizes, height + gap.r)
        rise = t.softplus(gap, height)
        if np.all(clear := np.isfinite(rise.r)):
            return Disc(b + rise, None, cut)
        ceiling = constant(np.logaddexp(0, gap.c.real + gap.radius) + EPS * (1 + gap.size + gap.radius))
        unit = Taylor(1.0 * clear, {}, 1.0 * ~clear)
        return Disc(b + t.choose(clear, rise, ceiling), unit, cut + t.unless(~clear))

    def log_one_plus(self, s: Disc, exponent: Disc) -> Disc:
        """|ln(1 + s) − s| ≤ |s|² for |s| ≤ ½. A huge exponent would magnify the rounding of 1 + s."""
        whole = _log_modulus(self.add(_number(1), s), exponent)
        if np.all((k := linear(exponent)).size < 1e6):
            return whole
        step = linear(s)
        reach = step.size + step.radius
        return Disc(P=t.choose(reach < 1e-4, step.widened(reach**2) * k, linear(whole)))

    def gamma(self, z: Disc) -> Disc:
        """Γ(z) = Γ(z + 2)/(z (z + 1))."""
        further = Disc(_stirling(self.add(z, _number(2))))
        return multiply(further, power(multiply(z, self.add(z, _number(1))), _MINUS_ONE))

    def rising(self, x: Disc, k: Disc) -> Disc:
        """With y = x + 2, Stirling's series for Γ(y + k)/Γ(y) is written so that nothing large cancels:
        (y − ½) ln(1 + k/y) + k ln(y + k) − k + …, where |ln(1 + s) − s| ≤ |s|² for |s| ≤ ½."""
        y = self.add(x, _number(2))
        end, step = self.add(y, k), linear(k)
        start, share = linear(y), linear(multiply(k, power(y, _MINUS_ONE)))
        small = share.size + share.radius < 1e-4
        ratio = t.choose(small, share.widened((share.size + share.radius) ** 2), t.log(ONE + share))
        twelfth = (t.reciprocal(linear(end)) - t.reciprocal(start)) * constant(np.float64(1 / 12))
        main = (start - constant(np.float64(0.5))) * ratio - step + step * logarithm(end) + twelfth
        main = main.widened(_binet(start) + _binet(linear(end)))
        below = multiply(self.add(x, k), self.add(x, k, _number(1)))
        return multiply(Disc(main), x, self.add(x, _number(1)), power(below, _MINUS_ONE))

    def zeta(self, gap: Disc, a: Disc) -> Disc:
        """Euler–Maclaurin from m = a + 8, whose remainder is at most |s (s + 1)| m^(−σ−1)/12(σ + 1).

        That is for real m. If m is within δ of the real number m₀, the remainder's ratio to m⁻ˢ grows at
        most by exp(4 |s| δ/m₀) ≤ e^0.004, which 11.9 covers.
        """
        s = self.add(gap, _number(1))
        minus_s, z, m = multiply(_MINUS_ONE, s), linear(s), self.add(a, _number(8))
        size, least, end = z.size + z.radius, z.c.real - z.radius, linear(m)
        nearest, offset = end.c.real - end.radius, np.abs(np.imag(end.c)) + end.radius
        rest = size * (size + 1) / (11.9 * (least + 1) * nearest)
        rest = rest + t.unless(~((least > 0) & (size * offset < 1e-3 * nearest)))
        last = z * t.reciprocal(end) * constant(np.float64(1 / 12)) + constant(np.float64(0.5))
        tail = self.add(Disc(P=last.widened(rest)), multiply(m, power(gap, _MINUS_ONE)))
        head = (power(self.add(a, _number(k)), minus_s) for k in range(8))
        return self.add(*head, multiply(tail, power(m, minus_s)))

    def phi(self, z: Taylor) -> Disc:
        """Φ(z) = φ(z) M(−z) on the left, where it is tiny, and 1 − φ(z) M(z) on the right."""
        left = self.per_box(z.c.real) < 0
        level = z * z * constant(np.float64(-0.5)) - constant(np.float64(log(2 * pi) / 2))
        ratio = mills.ratio(t.choose(left, -z, z))
        return Disc(t.choose(left, level, ZERO), t.choose(left, ratio, ONE - t.exp(level) * ratio))

    def normal_mass(self, lo: Disc, hi: Disc) -> Disc:
        a, b = linear(lo), linear(hi)
        mirrored = self.per_box(a.c.real + b.c.real) > 0
        a, b = t.choose(mirrored, -b, a), t.choose(mirrored, -a, b)
        return self.add(self.phi(b), multiply(_MINUS_ONE, self.phi(a)))

    def lift(self, number: Any) -> Disc:
        disc = constants([number], (), most=1e20)  # it may be a variable's unit, and so meet high powers
        small = type(number) is fmpq and number.q == 1 and abs(number) <= 4
        return replace(disc, integer=int(number)) if small else disc

    def batches(self, rows: Rows, depth: int) -> Sequence[Batch]:
        shape = (-1,) + (1,) * (len(self.pieces) + 1 + depth)
        columns, counts = (
            [constants(column, (-1,)) for column in zip(*rows[0], strict=True)],
            np.array(rows[1], float),
        )
        if (
            self.clusters
            and len(counts) > 2 * CLUSTERS
            and depth == 0
            and not any(column.L for column in columns)
        ):
            models, counts = clustered([linear(column) for column in columns], counts, CLUSTERS)
            columns = [replace(column, P=model) for column, model in zip(columns, models, strict=True)]

        def cut(z: Taylor | None, part: slice) -> Taylor | None:
            g = {j: x[part].reshape(shape) for j, x in z.g.items()} if z else {}
            return z and Taylor(z.c[part].reshape(shape), g, z.r[part].reshape(shape))

        parts = [slice(i, i + ROWS_AT_ONCE) for i in range(0, len(counts), ROWS_AT_ONCE)]
        return [
            ([replace(z, L=cut(z.L, part), P=cut(z.P, part)) for z in columns], counts[part].reshape(shape))
            for part in parts
        ]

    def fold(self, multiply: bool, parts: Iterable[tuple[Any, Any]], depth: int) -> Disc:
        return (
            self.table[sp.Mul](*(_product(*p, depth) for p in parts))
            if multiply
            else self.add(*(_sum(*p, depth) for p in parts))
        )


def _logarithms(terms: Sequence[Disc]) -> tuple[Taylor, Taylor] | None:
    a, b = (logarithm(replace(z, cut=0.0)) if z.P else z.L for z in terms)
    clear = all(z.P is None or np.all(np.isfinite(x.r)) for z, x in zip(terms, (a, b), strict=True) if x)
    return (a, b) if a and b and clear else None


def _relative(z: Disc, top: Taylor, leads: Array) -> Taylor:
    if np.all(leads):
        return z.P or ONE
    share = t.exp((z.L or ZERO) - top)
    share = t.choose(leads, ONE, share) if np.any(leads) else share
    return share * z.P if z.P else share


def _over_rows(z: Taylor, counts: Array, depth: int) -> Taylor:
    """Within a cluster the deviations from its mean sum to 0, and so do the terms linear in them.
    Only the outermost loop has clusters."""
    shared = Taylor(z.c, {j: g for j, g in z.g.items() if j >= 0 or depth > 0}, z.r)
    return t.total(shared * constant(counts) if counts.max() > 1 else shared + Taylor(0 * counts, {}, 0.0))


def _sum(z: Disc, counts: Array, depth: int) -> Disc:
    if z.L is None:
        return Disc(P=_over_rows(linear(z), counts, depth))
    level = np.max(z.L.c.real + 0 * counts, axis=0)  # a real constant on each disc changes no branch
    scale = Taylor(level, {}, np.float64(0))
    return Disc(scale, _over_rows(linear(Disc(z.L - scale, z.P)), counts, depth))


def _product(z: Disc, counts: Array, depth: int) -> Disc:
    each = power(z, Disc(P=ONE, natural=True))
    assert each.L
    clear = np.all((each.P or ONE).r + 0 * counts == 0, axis=0)
    unit = Taylor(1.0 * clear, {}, 1.0 * ~clear)
    return Disc(_over_rows(each.L, counts, depth), unit, np.sum(each.cut + 0 * counts, axis=0))


def constants(numbers: Sequence[Any], shape: tuple[int, ...], most: float = 1e60) -> Disc:
    """Sizes beyond `most` or its reciprocal go into L, so that a product of a few stays within the floats."""

    def model(balls: Sequence[arb]) -> Taylor:
        centre, radius = np.array([(float(x), float(x.rad())) for x in balls]).T
        return t.rounded(centre.reshape(shape), {}, radius.reshape(shape))

    balls = [*map(arb, numbers)]
    natural = all(x.is_integer() and x >= 0 for x in balls)
    if all(x.is_zero() or 1 / most < x.abs_upper() < most for x in balls):
        return Disc(P=model(balls), natural=natural)
    levels = [arb(0 if x.is_zero() else float(x.abs_upper().log())) for x in balls]
    units = [x / level.exp() for x, level in zip(balls, levels, strict=True)]
    return Disc(model(levels), model(units), natural=natural)


_MINUS_ONE = Disc(P=-ONE, integer=-1)
