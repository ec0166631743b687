"""Bounds on an integral over a box that may reach to infinity, from the envelope of the integrand."""

from collections.abc import Callable, Sequence
from itertools import pairwise, permutations
from math import inf

from flint import arb, fmpq

from symbayes.evaluate.arithmetics.envelopes import INF, End, Envelopes, Interval, between
from symbayes.evaluate.quadrature.charts import Axis, Sides

Cone = Sequence[Sequence[int]]  # its edges, as directions in d; their determinant is ±1


def ray(start: arb, slopes: Sequence[int]) -> Interval:
    """The values start · exp(Σ slopeⱼ dⱼ)."""
    growth = tuple(fmpq(rate) for slope in slopes for rate in (slope, 0))
    return Interval(End(start.lower(), growth), End(start.upper(), growth))


def fans(k: int) -> list[list[Cone]]:
    """Ways to cut a corner with k unbounded sides into cones, in each of which it is settled whether,
    say, σ outgrows μ or μ². The whole corner comes first. A cone's edges are a basis of the
    integer lattice, so it is the image of a corner under a map that keeps volumes."""
    whole: list[Cone] = [[[int(i == j) for i in range(k)] for j in range(k)]]
    if k == 2:
        return [whole, [*pairwise([(1, 0), (2, 1), (1, 1), (1, 2), (0, 1)])]]
    by_order: list[Cone] = [
        [[int(i in order[: j + 1]) for i in range(k)] for j in range(k)] for order in permutations(range(k))
    ]
    return [whole, by_order][: 1 + (k > 2)]


def integral_over(
    f: Callable[..., Interval], arithmetic: Envelopes, axes: Sequence[Axis], sides: Sides
) -> tuple[arb, arb]:
    """Bounds from below and above. The first is +∞, or the second −∞, only if the integral diverges."""
    open_sides = [j for j, (lo, hi) in enumerate(sides) if hi - lo == inf]
    arithmetic.starts = [arb(max(min(map(abs, sides[j])), 1)).fmpq() for j in open_sides]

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
    """A shape lies between Π e^(r d) for its floors and for its ceilings, and ∫ e^(r d) is 1/|r| or ∞."""
    if end.c.is_zero() or not end.c.is_finite():
        return end.c
    growth = end.growth or (fmpq(0),) * (2 * len(arithmetic.starts))
    rates = (arithmetic.ceilings if end.c > 0 else arithmetic.floors)(growth)
    if any(rate >= 0 for rate in rates):
        return INF if end.c > 0 else -INF
    for rate in rates:
        volume /= -rate
    return (end.c * volume).upper()
