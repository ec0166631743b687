"""The extremes and all the crossings of a swept quantity, proved. What is not proved raises OutOfReach."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses.repetition import spelled
from symbayes.analyses.sweep_dependence import Change, Changes, Dependence, Extreme
from symbayes.analyses.sweep_formulas import Formulas
from symbayes.errors import OutOfReach
from symbayes.evaluate.curves import with_numbers
from symbayes.evaluate.enclosure import Enclosure
from symbayes.evaluate.program import plain
from symbayes.evaluate.truth import NO, YES
from symbayes.evaluate.univariate.crossings import crossings, turning_points
from symbayes.evaluate.univariate.function import Function
from symbayes.evaluate.univariate.interval import Interval
from symbayes.evaluate.univariate.maximum import Candidate, candidates, greatest, hull, is_higher, unbeaten

# How many whole numbers are all evaluated, by the dimensions of each one's integral:
FEW = {0: 500, 1: 65}  # at once
MOST = {0: 100_000, 1: 5_000, 2: 200, 3: 25}  # where the formulas cannot be bounded
MOST_RIVALS = 500


def _first_of(found: Sequence[Candidate], way: int, variable: str) -> Extreme:
    """Of equal ones, the first. Candidates that touch are two sides of one place."""
    best = unbeaten(sorted(found, key=lambda each: each.near), way)
    first, word = best[0], "maximum" if way > 0 else "minimum"
    together = [each for each in best if each.near.meets(first.near) and not each.flat]
    others = [each for each in best[1:] if each not in together]
    height, near = greatest([each.height for each in best], way), first.near.simplest()
    if not together or any(
        is_higher(each.height, greatest([c.height for c in together], way), way) is not NO for each in others
    ):
        places = f"{float(first.near.lo):.6g} and {float(best[-1].near.hi):.6g}"
        return Extreme(OutOfReach(f"the values at {variable} = {places} cannot be told apart"), height, near)
    remark = (
        f"The {word} is reached at more than one value of {variable}. The first is given." if others else ""
    )
    values = [each.height for each in together if each.function is None]
    at_end = first.function is None or first.near.lo == first.near.hi in first.function.range
    if at_end and all(is_higher(height, y, way) is YES for y in values):
        remark = f"The {word} is a limit, which is not reached at that very value of {variable}."
    return Extreme(hull([each.place for each in together]), height, near, remark)


def _sign(f: Dependence, x: fmpq, level: fmpq) -> int:
    sign, proved = f.side(x, level)
    if sign is None or not proved:
        raise OutOfReach(f"at {spelled({f.variable: x})} it cannot be told from {level}")
    return sign


def _point(f: Dependence, x: fmpq) -> Candidate:
    return Candidate(nt.rational(x), f.height(x), Interval(x, x))


class Reals:
    """Every value from lo to hi."""

    def __init__(self, f: Dependence, lo: fmpq, hi: fmpq) -> None:
        formulas = Formulas(f, counted=False)
        self.f, self.functions, self.work = f, formulas.between(lo, hi), formulas.work

    @cached_property
    def _points(self) -> dict[fmpq, Enclosure]:
        """The ends of the stretches, where the quantity exists."""
        return _proved(self.f, sorted({end for g in self.functions for end in g.range}))

    def extreme(self, way: int) -> Extreme:
        points = [_point(self.f, x) for x in self._points]
        if infinite := [each for each in points if each.height == way * sp.oo]:
            return _first_of(infinite, way, self.f.variable)
        self.work.renew()
        floor = max((way * y.ball).lower() for y in self._points.values())
        found = [each for each in candidates(self.functions, way, floor) if not self._repeats(each)]
        self._require(each.near for each in found)
        return _first_of([*points, *found], way, self.f.variable)

    def _require(self, places: Iterable[Interval]) -> None:
        """A formula can hold beyond the values that its command accepts, and nothing there counts."""
        for place in places:
            if place.width:
                self.f.value(place.simplest())

    def _repeats(self, end: Candidate) -> bool:
        """Whether a limit is the value at its point, as it is where the same formula is derived there."""
        x, g = end.near.lo, end.function
        if end.near.width or x not in self._points or not g or not g.is_smooth(x):
            return False
        value = self.f.value(x)
        return bool(plain(with_numbers(value.formula, value.evaluator)) == g.written_at(x))

    def _side_at(self, x: fmpq, level: fmpq) -> Iterator[tuple[int, Expr, Interval]]:
        """To touch a level at one point is not to cross it."""
        if x in self._points and (sign := _sign(self.f, x, level)):
            yield sign, nt.rational(x), Interval(x, x)

    def changes(self, level: fmpq, touching: int) -> Changes:
        stages: list[tuple[int, int, Expr, Interval]] = []
        for i, g in enumerate(self.functions):
            lo, hi = g.range
            first, roots = crossings(g, level)
            self._require([root.near for root in roots])
            stages += [(3 * i, *each) for each in self._side_at(lo, level)]
            stages.append((3 * i + 1, first or touching, nt.rational(lo), Interval(lo, lo)))
            stages += [(3 * i + 2, 1 if root.rising else -1, root.place, root.near) for root in roots]
        stages += [(3 * len(self.functions), *each) for each in self._side_at(hi, level)]
        changes = [
            Change(place, near, level, sign > 0, stage)
            for (_, before, *_), (stage, sign, place, near) in pairwise(stages)
            if sign != before
        ]
        return Changes(stages[0][1] > 0, changes)


def _proved(f: Dependence, points: Sequence[fmpq], bits: int = 30) -> dict[fmpq, Enclosure]:
    found = f.scan(points, bits)
    for x, y in found.items():
        if y.ball.is_nan() or not y.proved:
            raise OutOfReach(y.obstacle or f"at {spelled({f.variable: x})} it can only be estimated")
    return found


def bisected(points: Sequence[fmpq], sign: Callable[[fmpq], int]) -> Iterator[tuple[fmpq, int]]:
    """Between each two whole numbers of different signs, one at which the sign has just changed."""
    for lo, hi in pairwise(points):
        if (after := sign(hi)) != sign(lo):
            while hi - lo > 1:
                middle = fmpq(((lo + hi) / 2).floor())
                lo, hi = (lo, middle) if sign(middle) == after else (middle, hi)
            yield hi, after


class Wholes:
    """Every whole number from lo to hi. The quantity is monotone from each of `points` to the next."""

    def __init__(self, f: Dependence, lo: fmpq, hi: fmpq, dimensions: int) -> None:
        self.f, every = f, range(int(lo), int(hi) + 1)
        points = None
        if hi - lo >= FEW.get(dimensions, 0):
            try:
                points = _turning(Formulas(f, counted=True).between(lo, hi), lo, hi)
            except OutOfReach:
                if hi - lo >= MOST.get(dimensions, 0):
                    raise
        self.points = _proved(f, sorted(points) if points is not None else [*map(fmpq, every)])

    def extreme(self, way: int) -> Extreme:
        rivals = [*self.points]
        for bits in (30, 100):
            if len(rivals) > 2:
                balls = {x: way * y.ball for x, y in _proved(self.f, rivals, bits).items()}
                floor = max(ball.lower() for ball in balls.values())
                rivals = [x for x, ball in balls.items() if not ball < floor]
        if len(rivals) > MOST_RIVALS:
            raise OutOfReach("too many of its values cannot be told apart")
        return _first_of([_point(self.f, x) for x in rivals], way, self.f.variable)

    def changes(self, level: fmpq, touching: int) -> Changes:
        def sign(x: fmpq) -> int:
            return _sign(self.f, x, level) or touching

        points = [*self.points]
        changes = [Change(nt.rational(x), Interval(x, x), level, to > 0) for x, to in bisected(points, sign)]
        return Changes(sign(points[0]) > 0, changes)


def _turning(functions: Sequence[Function], lo: fmpq, hi: fmpq) -> set[fmpq]:
    """With the whole numbers that lie in no stretch, and the first and the last in each."""
    ends: list[fmpq] = [lo, *(end for g in functions for end in g.range), hi]
    gaps = (range(int(a.ceil()) - 1, int(b.floor()) + 2) for a, b in zip(ends[::2], ends[1::2], strict=True))
    outside = {fmpq(x) for gap in gaps for x in gap if lo <= x <= hi}
    return outside.union(*map(turning_points, functions))
