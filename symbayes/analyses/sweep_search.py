"""The extremes of a quantity along one variable, and its crossings: seen in a scan, proved by brackets."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import groupby, pairwise

from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes import progress
from symbayes.analyses.repetition import Value, enclosures, implicit, placed, spelled, whole
from symbayes.analyses.template import Template
from symbayes.errors import InputError, OutOfReach
from symbayes.evaluate.enclosure import Enclosure, Estimated
from symbayes.evaluate.evaluator import GUARD_BITS, Engine, Evaluator
from symbayes.evaluate.monotone import Crossing
from symbayes.evaluate.summit import Top
from symbayes.notation import data_of
from symbayes.precision import precision
from symbayes.read.watched import Watch, Watched

SCAN_BITS, CLOSER_BITS = 30, 120
GENERIC = fmpq(377, 991)  # a share of an interval that no model treats as special


class Dependence:
    """One quantity of a command, as a function of one variable."""

    def __init__(self, template: Template, variable: str, name: str, engine: Engine) -> None:
        self.template, self.variable, self.name, self.engine = template, variable, name, engine
        self.value = cache(self._value)
        self._known: dict[tuple[fmpq, Engine], tuple[int, Enclosure]] = {}

    def _value(self, x: fmpq, engine: Engine) -> Value:
        with placed(f"At {spelled({self.variable: x})}"):
            return Value.of(self.template.pose({self.variable: x}), self.name, engine)

    def scan(self, points: Sequence[fmpq]) -> None:
        [column] = enclosures(self.template, [self.name], {self.variable: points}, SCAN_BITS, self.engine)
        self._known |= {(x, self.engine): (SCAN_BITS, y) for x, y in zip(points, column, strict=True)}

    def __call__(self, x: fmpq, bits: int = SCAN_BITS, engine: Engine | None = None) -> Enclosure:
        key = x, engine or self.engine
        if key not in self._known or self._known[key][0] < bits:
            progress.advance(f"following {self.name}", len(self._known))
            self._known[key] = bits, self.value(*key).enclose(bits)
        return self._known[key][1]

    def rise(self, a: fmpq, b: fmpq) -> int:
        """The sign of f(b) − f(a), or 0 if they cannot be told apart."""
        for bits in (SCAN_BITS, CLOSER_BITS):
            u, v = self(a, bits).ball, self(b, bits).ball
            if u < v or u > v:
                return 1 if u < v else -1
        return 0

    def against(self, x: fmpq, level: fmpq) -> int:
        y = self(x).ball
        return 1 if y > level else -1 if y < level else self.value(x, self.engine).against(level)

    def over(self, lo: fmpq, hi: fmpq, bits: int) -> Enclosure | None:
        """All values from lo to hi, if one derivation is proved to hold for them all."""
        watch, x = Watch(), nt.Datum("the variable")
        question = self.template.pose({self.variable: Watched(lo + (hi - lo) * GENERIC, x, watch)})
        formula, facts = question.targets[self.name].formula(), question.facts
        if watch.pinned or formula.is_infinite or formula.has(nt.Implicit):
            return None
        with precision(bits + GUARD_BITS):
            ball = {x: arb(lo).union(arb(hi))}
        made = {d: q.formula for d, q in facts.data.items() if isinstance(q, Watched)}
        moved = {d: Evaluator(ball).enclose(definition, bits).ball for d, definition in made.items()}
        evaluator = Evaluator({**facts.evaluator.data, **ball, **moved})
        for condition, truth in (watch.answers | facts.answers).items():
            if data_of(condition) & {x, *moved} and (
                truth is None or not evaluator.enclose(condition, 24).ball == truth  # noqa: SIM201
            ):
                return None
        return evaluator.enclose(formula, bits)


@dataclass(frozen=True)
class Extreme:
    at: Expr
    height: Expr
    near: fmpq


@dataclass(frozen=True)
class Change:
    at: Expr
    near: fmpq
    level: fmpq
    rising: bool


class Search:
    """`points` grow as the search goes on. If `counted`, only whole numbers can be tried."""

    def __init__(self, f: Dependence, points: Sequence[fmpq], counted: bool) -> None:
        self.f, self.points, self.counted = f, list(points), counted
        if not counted:  # a peak may hide between an end and its neighbour
            self._add([a + (b - a) / 1024 for a, b in (points[:2], points[:-3:-1])])
        f.scan(self.points)

    @property
    def proved(self) -> bool:
        return all(self.f(x).proved for x in self.points)

    def _add(self, points: Sequence[fmpq]) -> None:
        self.points = sorted({*self.points, *points})

    def _bisect(self, gaps: Callable[[], list[tuple[fmpq, fmpq]]]) -> None:
        while self.counted and (middles := [fmpq(((a + b) / 2).floor()) for a, b in gaps() if b - a > 1]):
            self._add(middles)

    def _summits(self, way: int) -> Iterator[tuple[int, int]]:
        """The first and last index of each level stretch that is higher than its neighbours."""
        rises = [way, *(self.f.rise(a, b) for a, b in pairwise(self.points)), -way]
        steps = [(i, rise * way) for i, rise in enumerate(rises) if rise]
        return ((i, j - 1) for (i, up), (j, down) in pairwise(steps) if up > down)

    def extreme(self, way: int) -> Extreme:
        """The maximum, or with `way` = −1 the minimum. Of equal ones, the first."""
        self._bisect(
            lambda: [
                gap for i, j in self._summits(way) for gap in pairwise(self.points[max(i - 1, 0) : j + 2])
                if j - i < 2
            ]
        )  # fmt: skip
        rivals = [self._summit(i, j, way) for i, j in self._summits(way)]
        self._add([each.near for each in rivals])
        evaluator = Evaluator({}, self.f.engine)
        for bits in (12, CLOSER_BITS // 2):
            if len(rivals) > 1:
                heights = [Value(way * each.height, evaluator).enclose(bits).ball for each in rivals]
                rivals = [e for e, y in zip(rivals, heights, strict=True) if not any(z > y for z in heights)]
        return rivals[0]

    def _summit(self, i: int, j: int, way: int) -> Extreme:
        f, points, last = self.f, self.points, len(self.points) - 1
        if not self.counted and i > 0 and j < last and f.rise(points[j + 1], points[i]) == way:
            return self._peak((points[i - 1], points[i], points[j + 1]), way)
        x = points[last if j == last and i > 0 and not self.counted else i]
        sure = self.proved and (j - i < 2 if self.counted else i == j)
        value = f.value(x, f.engine)
        estimate = implicit(lambda _, bits: Estimated(value.enclose(bits).ball))
        return Extreme(whole(x, sure), value.alone() if sure or value.formula.is_infinite else estimate, x)

    def _peak(self, points: tuple[fmpq, ...], way: int) -> Extreme:
        @cache
        def top(engine: Engine) -> Top:
            def upright(x: fmpq, bits: int) -> Enclosure:
                found = self.f(x, bits, engine)
                return replace(found, ball=found.ball.neg(exact=True)) if way < 0 else found

            return Top(upright, *points)

        def height(engine: Engine, bits: int) -> Enclosure:
            found, (a, m, b) = top(engine).narrowed(bits), top(engine).points
            with suppress(InputError, OutOfReach):
                bound = self.f.over(a, b, bits) if top(engine).proved else None
                if bound and bound.ball.is_finite():
                    return replace(bound, obstacle=found.obstacle or bound.obstacle)
            with precision(bits + GUARD_BITS):
                u, y, v = (self.f(x, bits, engine).ball for x in (a, m, b))
                return Estimated(y.union(u).union(2 * y - u).union(v).union(2 * y - v), found.obstacle)

        top(self.f.engine).narrowed(10)
        at = implicit(lambda engine, bits: top(engine).narrowed(bits))
        return Extreme(at, implicit(height), top(self.f.engine).points[1])

    def changes(self, level: fmpq, touching: int) -> Iterator[Change]:
        """Where the quantity passes the level. A value on it counts as on the side `touching`."""

        def side(x: fmpq) -> int:
            return self.f.against(x, level) or (touching if self.counted else 0)

        self._bisect(lambda: [(a, b) for a, b in pairwise(self.points) if side(a) != side(b)])
        runs = [(sign, list(run)) for sign, run in groupby(self.points, side)]
        apart = [(i, sign, run) for i, (sign, run) in enumerate(runs) if sign]
        for (i, before, left), (j, after, right) in pairwise(apart):
            if before != after:
                between = runs[i + 1][1] if j > i + 1 else []
                yield self._change(left[-1], right[0], between, level, after > 0)

    def _change(self, lo: fmpq, hi: fmpq, on: Sequence[fmpq], level: fmpq, rising: bool) -> Change:
        if self.counted:
            return Change(whole(hi, self.proved), hi, level, rising)
        if len(on) == 1 and (value := self.f.value(on[0], "auto")).evaluator.exact(value.formula) == level:
            return Change(nt.rational(on[0]), on[0], level, rising)

        def excess(x: fmpq, bits: int, engine: Engine) -> Enclosure:
            found = self.f(x, bits, engine)
            # A Bayes factor is nearer to a line in its logarithm.
            y = (found.ball / level).log() if level > 0 and found.ball > 0 else found.ball - level
            return replace(found, ball=y if rising else -y)

        @cache
        def crossing(engine: Engine) -> Crossing:
            return Crossing(partial(excess, engine=engine), (lo + hi) / 2, float(hi - lo), lo, hi)

        near = crossing(self.f.engine).enclose(16).ball
        at = implicit(lambda engine, bits: crossing(engine).enclose(bits))
        return Change(at, near.mid().fmpq() if near.is_finite() else (lo + hi) / 2, level, rising)
