"""Every place at which a function passes a level.

The range is divided until on each cell the function keeps off the level, or is monotone. A run of monotone
cells then holds one crossing if its two ends lie on different sides, and otherwise none.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import groupby

from flint import fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.errors import OutOfReach
from symbayes.evaluate.curves import implicit, side_of
from symbayes.evaluate.enclosure import Enclosure
from symbayes.evaluate.evaluator import Engine, Evaluator
from symbayes.evaluate.monotone import Crossing
from symbayes.evaluate.univariate.function import Function
from symbayes.evaluate.univariate.interval import Bounds, Cell, Interval, Unbounded, is_least, sign_of
from symbayes.precision import precision

BITS = 100  # two crossings that share more are not told apart
SHORT_BITS = 24  # of a fraction that is tried as an exact crossing


class Unresolved(OutOfReach):
    """Near this cell, the function is neither proved to keep off the level nor to pass through it."""

    def __init__(self, cell: Interval, level: fmpq) -> None:
        super().__init__(f"near {float(cell.simplest()):.6g} it cannot be told whether it passes {level}")
        self.cell = cell


@dataclass(frozen=True)
class Root:
    place: Expr  # it needs no data
    near: Interval
    rising: bool


def _divided(
    f: Function, verdict: Callable[[Cell, Bounds], int | None]
) -> Iterator[tuple[int, Cell, Bounds]]:
    """The range in order, in cells on which there is a verdict."""
    waiting = [f.range]
    while waiting:
        bounds = f.over(cell := waiting.pop())
        if (found := verdict(cell, bounds)) is None:
            waiting += reversed(cell.halves())
        else:
            yield found, cell, bounds


def _touching(f: Function, cell: Interval, level: fmpq) -> int:
    """The side of the level, if near this cell the function is proved to touch it and turn back."""
    around = cell.widened(2**16)
    x = around.simplest()
    bend = f.over(around).bend if x.height_bits() <= SHORT_BITS else 0
    if bend and f.is_stationary(x) and side_of(f.value(x), level, Evaluator({})) == 0:
        return bend
    raise Unresolved(cell, level)


def crossings(f: Function, level: fmpq, touches: bool = True) -> tuple[int, list[Root]]:
    """The side of the level on which the function begins, and its crossings in order.

    The side is 0 only for a constant that is on the level. An end of the range is no crossing. Nor is a point
    at which the function touches the level, which is `Unresolved` unless `touches` are allowed.
    """

    def side(cell: Cell, bounds: Bounds) -> int | None:
        """0 for a monotone cell that may meet the level."""
        if bounds.low > level or bounds.high < level:
            return 1 if bounds.low > level else -1
        if bounds.slope or not is_least(cell, bounds, BITS):
            return 0 if bounds.slope else None
        if isinstance(cell, Unbounded):
            raise OutOfReach(f"its tail is not proved to keep off {level}")
        if not touches:
            raise Unresolved(cell, level)
        return _touching(f, cell, level)

    def side_at(x: fmpq) -> int:
        if (found := side_of(f.value(x), level, Evaluator({}))) is None:
            raise Unresolved(Interval(x, x), level)
        return found

    if f.is_constant:
        return side_at(f.inside), []
    with precision(256):
        # Two monotone cells that meet have the same slope, which is that at their common point.
        runs = [(sign, [*run]) for sign, run in groupby(_divided(f, side), lambda found: found[0])]
    sides, roots = [], []
    for i, (sign, run) in enumerate(runs):
        if not sign:
            cell, slope = Interval(run[0][1].lo, run[-1][1].hi), run[0][2].slope
            sign = runs[i - 1][0] if i else side_at(cell.lo) or slope
            if sign != (runs[i + 1][0] if i + 1 < len(runs) else side_at(cell.hi) or -slope):
                roots.append(_root(f, cell, level, slope))
        sides.append(sign)
    return sides[0], roots


def passing(
    values: Callable[[fmpq, int, Engine], Enclosure], cell: Interval, level: fmpq, slope: int
) -> Root:
    """A crossing in a cell whose ends lie on different sides of the level."""

    def excess(x: fmpq, bits: int, engine: Engine) -> Enclosure:
        found = values(x, bits, engine)
        # A Bayes factor is nearer to a line in its logarithm.
        y = (found.ball / level).log() if level > 0 and found.ball > 0 else found.ball - level
        return replace(found, ball=slope * y)

    @cache
    def search(engine: Engine) -> Crossing:
        return Crossing(partial(excess, engine=engine), cell.centre, float(cell.width), *cell)

    return Root(implicit(lambda engine, bits: search(engine).enclose(bits)), cell, slope > 0)


def _root(f: Function, cell: Interval, level: fmpq, slope: int) -> Root:
    """A short fraction, if one is proved to be the root. Enclosures go before integrals, which cost more."""
    with precision(256):
        for _ in range(SHORT_BITS if f.is_costly else 0):
            x = cell.halves()[0].hi
            if not (sign := slope * sign_of(f.over(Interval(x, x)).central - level)):
                break
            cell = Interval(cell.lo, x) if sign > 0 else Interval(x, cell.hi)
    root = passing(f.at, cell, level, slope)
    if f.is_costly:
        return root
    if cell.lo < 0 < cell.hi and side_of(f.value(fmpq(0)), level, Evaluator({})) == 0:
        near = Interval(fmpq(0), fmpq(0))
    elif (found := Evaluator({}).enclose(root.place, 3 * SHORT_BITS)).proved and found.ball.is_finite():
        near = Interval.around(found.ball)
    else:
        return root
    guess = near.simplest()
    if guess.height_bits() <= SHORT_BITS and side_of(f.value(guess), level, Evaluator({})) == 0:
        return Root(nt.rational(guess), Interval(guess, guess), root.rising)
    return replace(root, near=Interval(max(near.lo, cell.lo), min(near.hi, cell.hi)))


def turning_points(f: Function) -> list[fmpq]:
    """Whole numbers, such that f is monotone from each to the next unless they are neighbours."""

    def slope(cell: Cell, bounds: Bounds) -> int | None:
        return bounds.slope if bounds.slope or (isinstance(cell, Interval) and cell.width <= 1) else None

    if f.is_constant:
        return []
    ends = [end for sign, cell, _ in _divided(f, slope) if not sign for end in cell if end is not None]
    return sorted({fmpq(whole) for end in ends for whole in (end.floor(), end.ceil())})
