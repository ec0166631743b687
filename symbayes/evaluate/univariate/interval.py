"""Intervals with rational ends, what is known of a function on one, and the limit on that work."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from flint import arb, fmpq

from symbayes import progress
from symbayes.errors import OutOfReach

MAX_OPERATIONS = 600_000  # on power series; other work is counted in as many of those as it costs
INF = arb.pos_inf()
GENERIC = fmpq(377, 991)  # a share of an interval that no model treats as special


def octaves(q: fmpq) -> int:
    """log₂|q|, give or take one."""
    return int(q.p.bit_length() - q.q.bit_length())


def sign_of(ball: arb) -> int:
    """0 where it is not proved."""
    return 1 if ball > 0 else -1 if ball < 0 else 0


class Interval(NamedTuple):
    """Closed and bounded."""

    lo: fmpq
    hi: fmpq

    @staticmethod
    def around(ball: arb) -> "Interval":
        centre, radius = ball.mid().fmpq(), ball.rad().fmpq()
        return Interval(centre - radius, centre + radius)

    @property
    def width(self) -> fmpq:
        return self.hi - self.lo

    @property
    def centre(self) -> fmpq:
        return (self.lo + self.hi) / 2

    @property
    def ball(self) -> arb:
        return arb(self.lo).union(arb(self.hi))

    @property
    def bits(self) -> int:
        """About how many leading bits its points share."""
        return octaves(max(abs(self.lo), abs(self.hi)) / self.width) if self.width else 0

    def widened(self, times: int) -> "Interval":
        return Interval(self.lo - times * self.width, self.hi + times * self.width)

    def meets(self, other: "Interval") -> bool:
        return bool(self.lo <= other.hi and other.lo <= self.hi)

    def simplest(self) -> fmpq:
        """The fraction in it that has the least denominator, by continued fractions."""
        if self.lo <= 0:
            return fmpq(0) if self.hi >= 0 else -Interval(-self.hi, -self.lo).simplest()
        lo, hi, terms = self.lo, self.hi, []
        while lo.ceil() > hi:
            terms.append(whole := lo.floor())
            lo, hi = 1 / (hi - whole), 1 / (lo - whole)
        value = fmpq(lo.ceil())
        for whole in reversed(terms):
            value = whole + 1 / value
        return value

    def halves(self) -> tuple["Interval", "Interval"]:
        """Cut at 0, at the middle octave of many, or else at a short binary fraction near the centre."""
        lo, hi = self
        if lo < 0 < hi:
            cut = fmpq(0)
        elif 0 < 16 * lo < hi or lo < 16 * hi < 0:
            cut = (1 if lo > 0 else -1) * fmpq(2) ** ((octaves(lo) + octaves(hi)) // 2)
        else:
            unit = fmpq(2) ** (octaves(self.width) - 4)
            cut = (self.centre / unit).floor() * unit
        return Interval(lo, cut), Interval(cut, hi)


class Unbounded(NamedTuple):
    """A half-line, or the whole line. None is an infinite end."""

    lo: fmpq | None
    hi: fmpq | None

    def halves(self) -> tuple["Cell", "Cell"]:
        if self.lo is not None:
            cut = fmpq(0) if self.lo < 0 else max(4 * self.lo, fmpq(1))
        elif self.hi is not None:
            cut = fmpq(0) if self.hi > 0 else min(4 * self.hi, fmpq(-1))
        else:
            cut = fmpq(0)
        return between(self.lo, cut), between(cut, self.hi)


Cell = Interval | Unbounded


def between(lo: fmpq | None, hi: fmpq | None) -> Cell:
    return Unbounded(lo, hi) if lo is None or hi is None else Interval(lo, hi)


@dataclass(frozen=True)
class Bounds:
    """What is proved of f on a cell. By default, nothing."""

    low: arb = field(default_factory=arb.neg_inf)
    high: arb = field(default_factory=arb.pos_inf)
    slope: int = 0  # the sign that f′ has throughout, if any; at an end of the range f′ may vanish
    bend: int = 0  # the sign throughout of g″, where g is f or an increasing function of it
    curvature: arb = field(default_factory=arb.pos_inf)  # at least |f″|
    central: arb = field(default_factory=arb.nan)  # f at the centre
    flat: bool = False  # f′ is within its rounding errors of 0, so a smaller cell would tell no more

    def times(self, sign: int) -> "Bounds":
        if sign > 0:
            return self
        low, high, central = (x.neg(exact=True) for x in (self.high, self.low, self.central))
        return replace(self, low=low, high=high, slope=-self.slope, bend=-self.bend, central=central)


def is_least(cell: Cell, bounds: Bounds, bits: int) -> bool:
    """Whether to stop dividing. Next to 0 a cell never gains significant bits, so its width decides."""
    if isinstance(cell, Unbounded):
        return any(end is not None and octaves(end) > 1024 for end in cell)
    return bounds.flat or cell.bits >= bits or octaves(cell.width) < -8 * bits


class Work:
    """A count of operations, which ends a proof that takes too many."""

    def __init__(self) -> None:
        self.done = 0.0

    def renew(self) -> None:
        """For another question about the same functions."""
        self.done = 0.0

    def spend(self, operations: float) -> None:
        self.done += operations
        progress.advance("bounding the curve", int(self.done))
        if self.done > MAX_OPERATIONS:
            raise OutOfReach("the work limit for bounding the curve was reached")
