"""A bound from above on a box, where a side from 0 or to infinity is a ray c e^(±d) for d ≥ 0.

Plain intervals make ∞ − ∞ of ln x − x on such a box. An envelope sees which term outgrows the other.
"""

from collections.abc import Callable, Sequence

from flint import arb, fmpq
from sympy import Expr

from symbayes.evaluate.arithmetics.envelopes import End, Envelopes, Interval
from symbayes.evaluate.closed import Closed
from symbayes.evaluate.functions import function_of

Cone = Sequence[Sequence[int]]  # its edges, as directions in d


def whole_corner(rays: int) -> list[list[Cone]]:
    return [[[[int(i == j) for i in range(rays)] for j in range(rays)]]]


def ceiling_of(
    expr: Expr,
    variables: Sequence[Expr],
    closed: Closed,
    fans: Callable[[int], list[list[Cone]]] = whole_corner,
) -> Callable[[Sequence[Interval]], arb]:
    """From the sides of a box to a number that the expression does not pass there.

    Each of the `fans` is a way to cut a corner with so many rays into cones.
    """
    arithmetic = Envelopes()
    f = function_of(expr, variables, arithmetic, closed)

    def ceiling(sides: Sequence[Interval]) -> arb:
        rays = [i for i, side in enumerate(sides) if _is_ray(side) or _is_ray(-side)]
        arithmetic.starts = [_logarithm_at_start(sides[i]) for i in rays]

        def on(cone: Cone) -> arb:
            moved = {i: _ray(sides[i], [edge[k] for edge in cone]) for k, i in enumerate(rays)}
            return arithmetic.flat(f(*(moved.get(i, side) for i, side in enumerate(sides))))[1]

        return min(max(map(on, fan)) for fan in fans(len(rays)))

    return ceiling


def _is_ray(side: Interval) -> bool:
    lo, hi = side.lo.c, side.hi.c
    return bool((lo > 0 and not hi.is_finite()) or (lo == 0 and hi > 0 and hi.is_finite()))


def _logarithm_at_start(side: Interval) -> fmpq:
    """The envelope's T. Any will do, and this one keeps the logarithm of the ray tight."""
    start = next(abs(end.c) for end in side if end.c.is_finite() and end.c != 0)
    return max(abs(start.log()).mid().fmpq(), fmpq(2))


def _ray(side: Interval, slopes: Sequence[int]) -> Interval:
    if side.lo.c < 0:
        return -_ray(-side, slopes)
    start, sign = (side.lo.c, 1) if side.lo.c > 0 else (side.hi.c, -1)
    end = End(start, tuple(fmpq(part) for slope in slopes for part in (sign * slope, 0)))
    return Interval(end, end)
