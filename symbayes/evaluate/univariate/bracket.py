"""Narrowing the bracket of a peak, by the function's values at fractions alone."""

from collections.abc import Callable, Iterable
from itertools import pairwise

from flint import arb, fmpq

from symbayes.evaluate.enclosure import Enclosure, Estimated, Proved
from symbayes.evaluate.evaluator import GUARD_BITS
from symbayes.evaluate.univariate.interval import Interval, octaves
from symbayes.precision import precision

Values = Callable[[fmpq, int], Enclosure]  # at a point, to about so many bits
FLAT = "the curve is too flat there to place the point more closely"


class Bracket:
    """Three points around the highest point of a function that rises up to it and falls after it.

    Of two points, the lower has the peak on the side of the higher. Each round tries a narrow bracket about
    an interpolated guess. Success squares the gain of the next round, and failure falls back on bisection.
    `scale` is about the distance over which the function changes. With `way` = −1 the peak is a trough.
    """

    def __init__(self, f: Values, points: tuple[fmpq, fmpq, fmpq], scale: fmpq, way: int = 1) -> None:
        self.f, self.points, self.scale, self.way, self.proved = f, points, scale, way, True
        self._gain, self._spare, self._bits = max(3, octaves(scale / self.width) - 2), 16, 16

    @property
    def interval(self) -> Interval:
        return Interval(self.points[0], self.points[-1])

    @property
    def width(self) -> fmpq:
        return self.points[-1] - self.points[0]

    def narrowed(self, bits: int) -> Enclosure:
        """The point. At 0 it has no significant digits, so 0 is only estimated."""
        while True:
            lo, hi = self.points[0], self.points[-1]
            size, at_zero = max(abs(lo), abs(hi), self.scale), lo <= 0 <= hi
            goal = (self.scale if at_zero else min(abs(lo), abs(hi))) / 2**bits
            if self.width <= goal or self._spare > 64 + 2 * bits:
                break
            step = fmpq(2) ** (max(octaves(self.width) - self._gain, octaves(goal) - 3))
            fine, finest = octaves(size / step), octaves(size / goal) + 3
            self._bits = max(56, min(3 * fine, 2 * finest) + self._spare)  # a top is flat to second order
            with precision(self._bits + GUARD_BITS):
                self._round(step)
        if at_zero and self.width <= goal:
            return Estimated(arb(0))
        with precision(bits + GUARD_BITS):
            kind = Proved if self.proved else Estimated
            return kind(self.interval.ball, FLAT if self.width > goal else "")

    def _round(self, step: fmpq) -> None:
        before, guess = self.width, self._guess([*map(self._value, self.points)])
        if guess.is_finite():
            centre = (guess.mid().fmpq() * 16 / step).floor() * step / 16
            centre = min(max(centre, self.points[0] + step), self.points[-1] - step)
            self._probe([centre, centre - step, centre + step])
        if self.width <= 2 * step:
            self._gain *= 2
            return
        self._gain = max(3, self._gain // 2)
        self._probe([(7 * a + 9 * b) / 16 for a, b in pairwise(self.points)])
        if self.width > before * fmpq(7, 8):
            self._spare *= 2

    def _probe(self, places: Iterable[fmpq]) -> None:
        for x in places:
            if self.points[0] < x < self.points[-1] and x not in self.points:
                self._take(x)

    def _value(self, x: fmpq) -> arb:
        found = self.f(x, self._bits)
        self.proved &= found.proved
        return found.ball if self.way > 0 else found.ball.neg(exact=True)

    def _guess(self, values: list[arb]) -> arb:
        """The vertex of the parabola."""
        (a, m, b), (u, top, v) = self.points, _straightened(values)
        left, right = (m - a) * (top - v), (b - m) * (top - u)
        return m + ((b - m) * right - (m - a) * left) / (2 * (left + right))

    def _take(self, x: fmpq) -> None:
        a, m, b = self.points
        y, top = self._value(x), self._value(m)
        if y > top:
            self.points = (a, x, m) if x < m else (m, x, b)
        elif y < top:
            self.points = (x, m, b) if x < m else (a, m, x)


def _straightened(values: list[arb]) -> list[arb]:
    """A Bayes factor is nearer to a parabola in its logarithm."""
    one_sign = all(y > 0 for y in values) or all(y < 0 for y in values)
    return [(abs(y).log() if one_sign else y).mid() for y in values]
