"""The extremes and the crossings that a scan sees, where none can be proved. They are estimates."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise

from flint import fmpq

from symbayes import notation as nt
from symbayes.analyses.repetition import labelled
from symbayes.analyses.sweep_dependence import Change, Changes, Dependence, Extreme
from symbayes.analyses.sweep_proof import bisected
from symbayes.errors import OutOfReach
from symbayes.evaluate.curves import implicit
from symbayes.evaluate.enclosure import Enclosure, Estimated
from symbayes.evaluate.evaluator import GUARD_BITS, Engine, Evaluator
from symbayes.evaluate.scan import interleaved, is_seen_twice, local_maxima
from symbayes.evaluate.univariate.bracket import Bracket
from symbayes.evaluate.univariate.crossings import passing
from symbayes.evaluate.univariate.interval import Interval
from symbayes.precision import precision

MOST_PEAKS = 8  # that are refined, from the highest down


class Scan:
    """If `counted`, only whole numbers can be tried."""

    def __init__(self, f: Dependence, points: Sequence[fmpq], counted: bool) -> None:
        self.f, self.counted = f, counted
        if not counted:  # a peak may hide between an end and its neighbour
            points = [*points, *(a + (b - a) / 1024 for a, b in (points[:2], points[:-3:-1]))]
        self.points = [x for x, y in f.scan(sorted({*points})).items() if not y.ball.is_nan()]
        if len(self.points) < 2:
            raise OutOfReach("too few of its values were reached")

    def extreme(self, way: int, known: fmpq | None) -> Extreme:
        """`known` is the best point that an unfinished proof saw."""
        points, values = self.points, [way * self.f(x).ball for x in self.points]
        tops = sorted(local_maxima(values), key=lambda run: -values[run[0]].mid())[:MOST_PEAKS]
        rivals = [self._refined(i, j, way) for i, j in sorted(tops)]
        heights = [way * self.f(each.near).ball for each in rivals]
        best, height = next(
            (e, y) for e, y in zip(rivals, heights, strict=True) if not any(z > y for z in heights)
        )
        if known is not None and any(
            way * y.ball > height + abs(height) * 2.0**-16 for y in self.f.scan([known]).values()
        ):
            raise OutOfReach("a scan misses a more extreme value that is known")
        if not is_seen_twice(points, values, best.near):
            raise OutOfReach("two scans do not agree on it")
        at = best.at if isinstance(best.at, OutOfReach) else labelled(best.at, False)
        return replace(best, at=at, height=labelled(best.height, False))

    def _refined(self, i: int, j: int, way: int) -> Extreme:
        points, last = self.points, len(self.points) - 1
        a, x, b = points[max(i - 1, 0)], points[last if j == last and i else i], points[min(j + 1, last)]
        if self.counted:
            x = self._whole_peak(a, x, b, way)
        elif i > 0 and j < last:
            return self._peak((a, x, b), way)
        if j - i > 1:
            return Extreme(OutOfReach("the curve is flat there"), self.f.height(x), x)
        return Extreme(nt.rational(x), self.f.height(x), x)

    def _whole_peak(self, a: fmpq, m: fmpq, b: fmpq, way: int) -> fmpq:
        while max(m - a, b - m) > 1:
            x = fmpq(((a + m) / 2 if m - a > b - m else (m + b) / 2).floor())
            if way * self.f(x, 100).ball > way * self.f(m, 100).ball:
                a, m, b = (a, x, m) if x < m else (m, x, b)
            else:
                a, b = (x, b) if x < m else (a, x)
        return m

    def _peak(self, points: tuple[fmpq, fmpq, fmpq], way: int) -> Extreme:
        @cache
        def bracket(engine: Engine) -> Bracket:
            return Bracket(lambda x, bits: self.f(x, bits, engine), points, points[2] - points[0], way)

        def height(engine: Engine, bits: int) -> Enclosure:
            obstacle = bracket(engine).narrowed(bits // 2 + 8).obstacle
            with precision(bits + GUARD_BITS):
                u, y, v = (self.f(x, bits, engine).ball for x in bracket(engine).points)
                return Estimated(y.union(u).union(2 * y - u).union(v).union(2 * y - v), obstacle)

        bracket("auto").narrowed(16)
        at = implicit(lambda engine, bits: bracket(engine).narrowed(bits))
        return Extreme(at, implicit(height), bracket("auto").points[1])

    def changes(self, level: fmpq, touching: int) -> Changes:
        def sign(x: fmpq) -> int:
            return self.f.side(x, level).sign or (touching if self.counted else 0)

        points = [x for x in self.points if sign(x)]
        if not points:
            return Changes(touching > 0, [])
        signs = [*map(sign, points)]
        scans = ([signs[i] for i in scan] for scan in interleaved(len(points)))
        if len({sum(a != b for a, b in pairwise(each)) for each in (signs, *scans)}) > 1:
            raise OutOfReach(f"two scans do not agree on how often it passes {level}")
        if self.counted:
            found = [
                Change(nt.rational(x), Interval(x, x), level, to > 0) for x, to in bisected(points, sign)
            ]
        else:
            found = [
                self._change(Interval(a, b), level, sign(b))
                for a, b in pairwise(points)
                if sign(a) != sign(b)
            ]
        return Changes(signs[0] > 0, found)

    def _change(self, cell: Interval, level: fmpq, slope: int) -> Change:
        place = passing(self.f, cell, level, slope).place
        near = Evaluator({}).enclose(place, 16).ball
        return Change(place, Interval.around(near) if near.is_finite() else cell, level, slope > 0)
