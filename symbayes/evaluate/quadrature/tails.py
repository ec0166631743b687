"""Bounds on an integral over a box that may reach to infinity, from the envelope of the integrand."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise, permutations
from math import inf

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.algebra import bottom_up, split
from symbayes.evaluate.arithmetics.envelopes import INF, End, Envelopes, Interval, StirlingRest, between
from symbayes.evaluate.quadrature.charts import Axis, Sides

Cone = Sequence[Sequence[int]]  # its edges, as directions in d; their determinant is ±1


def ray(start: arb, slopes: Sequence[int]) -> Interval:
    """The values start · exp(Σ slopeⱼ dⱼ)."""
    growth = tuple(fmpq(rate) for slope in slopes for rate in (slope, 0))
    return Interval(End(start.lower(), growth), End(start.upper(), growth))


def fans(k: int) -> list[list[Cone]]:
    """Ways to cut a corner with k unbounded sides into cones, in each of which it is settled whether,
    say, σ outgrows μ or μ². The whole corner comes first."""
    whole = [[[int(i == j) for i in range(k)] for j in range(k)]]
    if k == 2:
        return [whole, [*pairwise([(1, 0), (2, 1), (1, 1), (1, 2), (0, 1)])]]
    by_order = [
        [[int(i in order[: j + 1]) for i in range(k)] for j in range(k)] for order in permutations(range(k))
    ]
    return [whole, by_order][: 1 + (k > 2)]  # type: ignore[list-item]


def integral_over(
    f: Callable[..., Interval], arithmetic: Envelopes, axes: Sequence[Axis], sides: Sides
) -> tuple[arb, arb]:
    open_sides = [j for j, (lo, hi) in enumerate(sides) if hi - lo == inf]
    arithmetic.starts = [arb(min(map(abs, sides[j]))).fmpq() for j in open_sides]

    def over(cone: Cone) -> tuple[arb, arb]:
        inputs, volume = [], arb(1)
        for j, (axis, (lo, hi)) in enumerate(zip(axes, sides, strict=True)):
            if j in open_sides:
                sign, start = (1, lo) if hi == inf else (-1, hi)
                inputs.append(ray(arb(start).exp(), [sign * edge[open_sides.index(j)] for edge in cone]))
            else:
                inputs.append(between(*(arb(u).exp() if axis.logarithmic else arb(u) for u in (lo, hi))))
                volume *= arb(hi) - arb(lo)
        lower, upper = f(*inputs)
        return -_integral_above(-lower, volume, arithmetic), _integral_above(upper, volume, arithmetic)

    for fan in fans(len(open_sides)):
        below = above = arb(0)
        for cone in fan:
            lo, hi = over(cone)
            if lo == INF or hi == -INF:  # it diverges on this cone alone
                return lo, hi
            below, above = below + lo, above + hi
            if not (below.is_finite() and above.is_finite()):
                break
        else:
            return below.lower(), above.upper()
    return -INF, INF


def _integral_above(end: End, volume: arb, arithmetic: Envelopes) -> arb:
    if end.c.is_zero() or not end.c.is_finite():
        return end.c
    growth = end.growth or (fmpq(0),) * (2 * len(arithmetic.starts))
    rates = (arithmetic.ceilings if end.c > 0 else arithmetic.floors)(growth)
    if any(rate >= 0 for rate in rates):
        return INF if end.c > 0 else -INF
    for rate in rates:
        volume /= -rate
    return (end.c * volume).upper()


@lru_cache(maxsize=256)
def for_envelopes(expr: Expr) -> Expr:
    """Factors that outgrow every power go into one exponent, collected as α · ln(a product), where the
    fastest can prevail and α ln α can cancel. A gamma function joins them by Stirling's formula."""
    factors: list[Expr] = []
    logs: dict[Expr, list[tuple[Expr, Expr]]] = {}

    def power(base: Expr, exponent: Expr) -> None:
        for term in sp.Add.make_args(exponent if base == sp.E else sp.expand_mul(exponent)):
            fixed, varying = split(term, nt.parameters_of)
            if varying == 1:
                factors.append(base**term)
            else:
                logs.setdefault(varying, []).append((base, fixed))

    for factor in sp.Mul.make_args(bottom_up(_share_of_sum, expr)):
        base, exponent = factor.as_base_exp()
        if (
            isinstance(base, nt.Gamma)
            and nt.parameters_of(z := base.args[0])
            and not nt.parameters_of(exponent)
        ):
            factors += [z**-exponent, sp.exp(exponent * StirlingRest(z))]
            power(1 + z, exponent * (z + sp.S.Half))
            power(sp.E, sp.expand_mul(-exponent * z))
        elif isinstance(base, nt.Prod) and exponent == 1:
            factors.append(_shared_exponents_out(base, power))
        elif nt.parameters_of(exponent):
            power(base, exponent)
        else:
            factors.append(factor)
    exponent = sp.Add(*(g * _log_of_product(terms) for g, terms in logs.items()))
    return sp.Mul(*factors) * sp.exp(exponent, evaluate=False) if logs else sp.Mul(*factors)


def _log_of_product(powers: list[tuple[Expr, Expr]]) -> Expr:
    moving = sp.Mul(*(nt.Power(b, c) for b, c in powers if nt.parameters_of(b)))
    return sp.Add(sp.log(moving), *(c * sp.log(b) for b, c in powers if not nt.parameters_of(b)))


def _shared_exponents_out(product: Expr, power: Callable[[Expr, Expr], None]) -> Expr:
    """Π bᵢ^(α + yᵢ) as (Π bᵢ)^α · Π bᵢ^yᵢ."""
    kept = []
    for factor in sp.Mul.make_args(product.args[0]):
        base, exponent = factor.as_base_exp()
        shared = sp.Add(
            *(t for t in sp.Add.make_args(exponent) if nt.parameters_of(t) and not nt.columns_of(t))
        )
        if shared != 0 and nt.columns_of(base):
            power(nt.Prod(base), shared)
            factor = base ** (exponent - shared)
        kept.append(factor)
    return nt.prod(sp.Mul(*kept), nt.rows_of(product.args[0]))


def _share_of_sum(product: Expr) -> Expr:
    """a/(a + b) as 1/(1 + b/a), which is seen to be at most 1 even where a has no bound."""
    factors = set(sp.Mul.make_args(product))
    for below in (f for f in factors if f.is_Pow and f.exp == -1 and f.base.is_Add):
        for above in (f for f in factors & set(below.base.args) if isinstance(f, sp.exp)):
            others = sp.Add(*(term for term in below.base.args if term != above))
            return sp.Mul(*factors - {above, below}) / (1 + others * sp.exp(-above.exp))
    return product
