"""The Taylor series of a function, at the centre of an interval and all over it.

By Taylor's theorem, the coefficients at the centre and the last one over the interval enclose all the
others. Whatever cancels in the function then cancels in its bounds, up to that order. A coefficient that
does not exist is nan.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

from flint import arb, arb_poly, arb_series

from symbayes.evaluate.univariate.interval import Interval, sign_of


def composed(coefficients: Sequence[arb], z: arb_series) -> arb_series:
    """Σ cₖ (z − z₀)ᵏ."""
    step = arb_series([0, *z.coeffs()[1:]], prec=z.prec)
    rest = reduce(lambda total, c: (total + c) * step, reversed(coefficients[1:]), 0 * step)
    return arb_series([coefficients[0], *rest.coeffs()[1:]], prec=z.prec)


def without_slope(value: arb, terms: int) -> arb_series:
    return arb_series([value, *[arb.nan()] * (terms - 1)], prec=terms)


def _product(a: arb_series, b: arb_series) -> arb_series:
    """Arb takes a series whose known terms are all 0 for a zero that cancels even a pole."""
    if a.length() and b.length():
        return a * b
    return a * b if all(c.is_finite() for c in (a + b).coeffs()) else without_slope(arb.nan(), a.prec)


def _meet(a: arb, b: arb) -> arb:
    return b if not a.is_finite() else a if not b.is_finite() else a.intersection(b)


@dataclass(slots=True)
class Series:
    at: arb_series  # at the centre
    over: arb_series  # at every point of the interval
    offset: arb  # every point, less the centre

    @staticmethod
    def variable(cell: Interval, order: int) -> "Series":
        at, over = (arb_series([x, 1], prec=order + 1) for x in (arb(cell.centre), cell.ball))
        return Series(at, over, arb(0, arb(cell.width / 2).upper()))

    @property
    def sign(self) -> int:
        return sign_of(self.over[0])

    def map(self, function: Callable[[arb_series], arb_series]) -> "Series":
        return Series(function(self.at), function(self.over), self.offset)

    def __add__(self, other: Any) -> "Series":
        at, over = (other.at, other.over) if isinstance(other, Series) else (other, other)
        return Series(self.at + at, self.over + over, self.offset)

    def __mul__(self, other: Any) -> "Series":
        if isinstance(other, Series):
            return Series(_product(self.at, other.at), _product(self.over, other.over), self.offset)
        return Series(self.at * other, self.over * other, self.offset)

    def tightened(self) -> "Series":
        """Taylor's theorem with Lagrange's remainder, for each derivative."""
        order = self.over.prec - 1
        taylor = arb_poly([*(self.at[k] for k in range(order)), self.over[order]])(arb_poly([self.offset, 1]))
        over = [_meet(self.over[k], taylor[k]) for k in range(order + 1)]
        return Series(self.at, arb_series(over, prec=order + 1), self.offset)

    def signed(self) -> "Series":
        """With its sign proved, if tightening can prove it."""
        return self if self.sign else self.tightened()


def by_ends(function: Callable[[arb_series], arb_series], z: arb_series) -> list[arb]:
    """Those Taylor coefficients over the ball z₀ that are monotone lie between their values at its ends."""
    ends = (z[0],) if z[0].rel_accuracy_bits() > 64 else (z[0].lower(), z[0].upper())
    series = [function(arb_series([end, 1], prec=z.prec)) for end in ends]
    return [reduce(arb.union, (each[k] for each in series)) for k in range(z.prec)]
