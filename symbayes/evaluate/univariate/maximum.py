"""The highest point of some functions, by branch and bound.

A cell is dropped if its bound is under a value that is reached elsewhere. It is dropped too if the function
is monotone or convex on it, but for an end of the range: any other point of it has a higher one beside it.
What is left are ends, concave cells, and tiny cells around kinks. Those are the candidates.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.errors import OutOfReach
from symbayes.evaluate.curves import implicit
from symbayes.evaluate.enclosure import Enclosure, Estimated, Proved, resting_on
from symbayes.evaluate.evaluator import GUARD_BITS, Engine, Evaluator
from symbayes.evaluate.truth import NO, UNDECIDED, YES, Truth, greater
from symbayes.evaluate.univariate.bracket import FLAT, Bracket
from symbayes.evaluate.univariate.function import Function
from symbayes.evaluate.univariate.interval import INF, Bounds, Cell, Interval, Unbounded, is_least
from symbayes.precision import precision

BITS = 40  # to which a kink is placed at first
NEAR_BITS = 20  # to which a smooth peak is


@dataclass(frozen=True)
class Candidate:
    """The highest point of some part of a range. Its place and its height need no data."""

    place: Expr
    height: Expr
    near: Interval
    function: Function | None = None
    flat: bool = False  # the function is constant all over `near`, as far as can be told


class Unfinished(OutOfReach):
    """A proof has stopped short. It saw no higher value than `height`, at `place`."""

    def __init__(self, cause: str, height: arb, place: fmpq | None) -> None:
        super().__init__(cause)
        self.height, self.place = height, place


class _Part(NamedTuple):
    f: Function
    cell: Interval
    bounds: Bounds


class _BranchAndBound:
    """For the maximum of `way` · f."""

    def __init__(self, way: int, bits: int, floor: arb) -> None:
        self.way, self.bits, self.floor = way, bits, floor
        self.place: fmpq | None = None  # where the floor is reached
        self._heap: list[tuple[arb, int, Function, Cell, Bounds]] = []
        self._serial = count()

    def survivors(self, cells: Iterable[tuple[Function, Cell]]) -> list[_Part]:
        for f, cell in cells:
            self._bound(f, cell)
        kept: list[_Part] = []
        while self._heap:
            _, _, f, cell, bounds = heappop(self._heap)
            if not bounds.high < self.floor:
                kept += self._settled(f, cell, bounds)
        return [part for part in kept if not part.bounds.high < self.floor]

    def _bound(self, f: Function, cell: Cell) -> None:
        if self.way > 0 and f.ceiling(cell, self.floor) < self.floor:
            return
        bounds = f.over(cell).times(self.way)
        if isinstance(cell, Interval) and bounds.central > self.floor:
            self.floor, self.place = bounds.central.lower(), cell.centre
        heappush(self._heap, (bounds.high.neg(exact=True), -next(self._serial), f, cell, bounds))

    def _settled(self, f: Function, cell: Cell, bounds: Bounds) -> Iterator[_Part]:
        """What is left of a cell, unless it has to be divided."""
        slope = bounds.slope
        if isinstance(cell, Interval) and not slope and bounds.bend < 0:
            first, last = (self.way * f.slope(end) for end in cell)
            if not (slope := -1 if first < 0 else 1 if last > 0 else 0):
                yield _Part(f, cell, bounds)
                return
        if isinstance(cell, Interval) and (slope or bounds.bend > 0):
            for side, end in zip((-1, 1), cell, strict=True):
                if end == f.range[side > 0] and slope != -side:
                    yield _Part(f, Interval(end, end), bounds)
        elif not is_least(cell, bounds, self.bits):
            for half in cell.halves():
                self._bound(f, half)
        elif isinstance(cell, Unbounded):
            raise OutOfReach("its tail has no bound that falls")
        elif not bounds.high < INF:
            raise OutOfReach(f"it has no finite bound near {float(cell.simplest()):.6g}")
        else:
            yield _Part(f, cell, bounds)


def candidates(functions: Sequence[Function], way: int = 1, floor: arb | None = None) -> list[Candidate]:
    """Every point at which the functions may be highest, in order; or lowest, if `way` is −1.

    `floor` is proved to be at most some value of `way` · f. It only saves work, so a search may find it.
    """
    search = _BranchAndBound(way, BITS, -INF if floor is None else floor)
    with precision(128):
        try:
            parts = search.survivors((f, f.range) for f in functions if not f.is_constant)
        except OutOfReach as error:
            raise Unfinished(str(error), search.floor, search.place) from None
        return [each for f in functions for each in _of(f, [part for part in parts if part.f is f], way)]


def _of(f: Function, parts: Sequence[_Part], way: int) -> Iterator[Candidate]:
    if f.is_constant and isinstance(f.range, Interval):
        yield Candidate(nt.rational(f.range.lo), f.value(f.range.centre), f.range, f, flat=True)
    runs: list[list[_Part]] = []
    for part in sorted(parts, key=lambda part: part.cell):
        if runs and runs[-1][-1].cell.hi == part.cell.lo:
            runs[-1].append(part)
        else:
            runs.append([part])
    for run in runs:
        cell = Interval(run[0].cell.lo, run[-1].cell.hi)
        if not cell.width:
            yield _exactly(f, cell.lo)
        elif all(part.bounds.bend < 0 for part in run):
            yield _peak(f, cell, max(part.bounds.curvature for part in run), way)
        else:
            yield _rough(f, cell, way, any(part.bounds.flat for part in run))


def _exactly(f: Function, x: fmpq) -> Candidate:
    return Candidate(nt.rational(x), f.value(x), Interval(x, x), f)


def _peak(f: Function, cell: Interval, curvature: arb, way: int) -> Candidate:
    """Every stationary point of the cell is a strict maximum, so it has one at most."""
    start = cell
    for _ in range(BITS if f.is_costly else 0):
        x = start.lo + start.width * fmpq(29, 64)  # a peak is apt to lie at the very centre
        if not (slope := way * f.slope(x)):
            break
        start = Interval(x, start.hi) if slope > 0 else Interval(start.lo, x)
    at = cache(f.at)

    @cache
    def bracket(engine: Engine) -> Bracket:
        return Bracket(
            lambda x, bits: at(x, bits, engine), (start.lo, start.centre, start.hi), cell.width, way
        )

    def height(engine: Engine, bits: int) -> Enclosure:
        """Somewhere in the bracket f′ is the slope of its chord, and f″ is bounded all over it."""
        narrow = bracket(engine)
        for spare in (6, 24, 64, 256):
            obstacle = narrow.narrowed(bits // 2 + spare).obstacle
            most = curvature if f.is_costly else min(curvature, f.over(narrow.interval).curvature)
            a, m, b = values = [at(x, bits, engine) for x in narrow.points]
            with precision(bits + GUARD_BITS):
                rise = most * narrow.width**2
                ball = m.ball.union(m.ball + way * (abs(b.ball - a.ball) + rise))
                if obstacle or not rise > abs(m.ball) / 2**bits:
                    break
        found = resting_on(values, ball, obstacle or m.obstacle)
        return found if narrow.proved else Estimated(found.ball, found.obstacle)

    if not cell.lo <= 0 <= cell.hi or not f.is_stationary(fmpq(0)):
        bracket("auto").narrowed(NEAR_BITS)
    near = bracket("auto").interval if bracket("auto").proved else start
    if (guess := near.simplest()).height_bits() < NEAR_BITS and f.is_stationary(guess):
        return _exactly(f, guess)
    return Candidate(implicit(lambda engine, bits: bracket(engine).narrowed(bits)), implicit(height), near, f)


def _rough(f: Function, cell: Interval, way: int, flat: bool) -> Candidate:
    """A kink, a jump, or a top that is flatter than a parabola: only more branching narrows it."""

    @cache
    def enclose(bits: int) -> tuple[Enclosure, Enclosure]:
        search = _BranchAndBound(way, bits + 2, -INF)
        with precision(bits + GUARD_BITS):
            parts = search.survivors([(f, cell)])
            ends = [end for part in parts for end in part.cell] or [*cell]
            obstacle = FLAT if any(part.bounds.flat for part in parts) else ""
            top = max((part.bounds.high for part in parts), default=f.over(cell).times(way).high)
            height = search.floor.union(top)
            return Proved(Interval(min(ends), max(ends)).ball, obstacle), Proved(way * height)

    place, height = (implicit(lambda _, bits, i=i: enclose(bits)[i]) for i in (0, 1))  # type: ignore[misc]
    return Candidate(place, height, cell, f, flat and cell.bits < NEAR_BITS)


def is_higher(a: Expr, b: Expr, way: int = 1) -> Truth:
    """Of two heights, which may be infinite."""
    if a.is_infinite or b.is_infinite:
        return YES if a != b and way * sp.oo in (a, -b) else NO
    evaluator = Evaluator({})
    truth = NO if a == b else greater(way * a, way * b, evaluator)
    # Two numbers that are too long for exact arithmetic may still read alike.
    return NO if truth is UNDECIDED and evaluator.at_data(a) == evaluator.at_data(b) else truth


def unbeaten(found: Sequence[Candidate], way: int = 1) -> list[Candidate]:
    """Those that no other is proved to beat. Two sides of one place are not compared: that seldom ends."""
    best: list[Candidate] = []
    for new in found:
        rivals = [old for old in best if old.flat or new.flat or not old.near.meets(new.near)]
        outcomes = [is_higher(new.height, old.height, way) for old in rivals]
        if not any(
            outcome is NO and is_higher(old.height, new.height, way) is YES
            for old, outcome in zip(rivals, outcomes, strict=True)
        ):
            beaten = [old for old, outcome in zip(rivals, outcomes, strict=True) if outcome is YES]
            best = [*(old for old in best if old not in beaten), new]
    return best


def hull(numbers: Sequence[Expr]) -> Expr:
    """A number that is known only to be one of these."""
    if len(set(numbers)) == 1:
        return numbers[0]

    def enclose(engine: Engine, bits: int) -> Enclosure:
        found = [Evaluator({}, engine).enclose(number, bits) for number in numbers]
        with precision(bits + GUARD_BITS):
            ball = found[0].ball
            for each in found:
                ball = ball.union(each.ball)
        return resting_on(found, ball, next((each.obstacle for each in found if each.obstacle), ""))

    return implicit(enclose)


def greatest(heights: Sequence[Expr], way: int = 1) -> Expr:
    """The greatest of some heights; or the least, if `way` is −1."""
    best = [heights[0]]
    for height in dict.fromkeys(heights[1:]):
        outcomes = [is_higher(height, other, way) for other in best]
        if NO not in outcomes:
            best = [
                *(other for other, outcome in zip(best, outcomes, strict=True) if outcome is UNDECIDED),
                height,
            ]
    return hull(best)
