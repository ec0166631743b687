"""The highest point of a density."""

from dataclasses import replace
from functools import cache
from math import inf

from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses.posterior_density import Density
from symbayes.derive.families import Slope
from symbayes.derive.marginal import inside
from symbayes.errors import OutOfReach, Undefined
from symbayes.evaluate.curves import POINT, Piece
from symbayes.evaluate.enclosure import Enclosure
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.monotone import Crossing, near
from symbayes.evaluate.summit import Top

TIE = 1e-4  # peaks whose heights are as close as this cannot be ranked by a sketch
SEARCHED = "The mode is proved to be a peak of the density. That no other is higher rests on a search."


def mode(density: Density) -> tuple[Expr, str]:
    """With a note on what is not proved of it."""
    if density.slope and (found := _by_algebra(density.slope, density.derived[0], density)) is not None:
        return found, ""
    return _by_search(density)


def _by_algebra(slope: Slope, piece: Piece, density: Density) -> Expr | None:
    """Where the slope changes its sign once at most, the one peak is the highest."""
    if slope.above == 0:
        raise Undefined("the density is flat, so it has no mode")
    turns = slope.turns()
    if turns is None or len(turns) > 1:
        return None
    if not turns:
        middle = density.facts.evaluator.exact(inside(piece.lo, piece.hi))
        return piece.hi if slope.sign(middle) > 0 else piece.lo
    turn = turns[0]
    before, after = (
        (arb(turn).lower().fmpq(), arb(turn).upper().fmpq()) if isinstance(turn, arb) else (turn, turn)
    )
    if (slope.lo is not None and before <= slope.lo) or (slope.hi is not None and after >= slope.hi):
        return None
    left = before - 1 if slope.lo is None else (slope.lo + before) / 2
    right = after + 1 if slope.hi is None else (slope.hi + after) / 2
    if not slope.sign(left) > 0 > slope.sign(right):
        return None
    return nt.rational(turn) if isinstance(turn, fmpq) else _peak(density, float(turn), left, right)


def _by_search(density: Density) -> tuple[Expr, str]:
    sketch = density.whole_sketch()
    (x, height, lo, hi), *others = sketch.peaks()
    if others and others[0].height >= height * (1 - TIE):
        first, second = sorted([x, others[0].x])
        raise OutOfReach(
            f"the density has no single highest point, but peaks near {first:.4g} and {second:.4g}"
        )
    note = SEARCHED + "".join(f" There is a lower peak near {other.x:.4g}." for other in others[:3])
    if height == inf:
        raise OutOfReach(f"the density appears to have no bound at {x:.4g}")
    if lo == hi:
        return _end(density, x), note
    return (_top if density.dimensions else _peak)(density, x, near(lo), near(hi)), note


def _top(density: Density, start: float, lo: fmpq, hi: fmpq) -> Expr:
    """By the density's values alone: no integral bounds its slope well over a ball."""

    @cache
    def search(evaluator: Evaluator) -> Top:
        height = cache(lambda x, bits: density.unnormalised(x, evaluator, bits))
        middle, reach = near(start), near(density.sketch.scale / 2**12)
        for ends, gain in [((middle - reach, middle + reach), 12), ((lo, hi), 3)]:
            if all(height(middle, 56).ball > height(end, 56).ball for end in ends):
                return Top(height, ends[0], middle, ends[1], gain=gain)
        raise OutOfReach("the density is too flat at its top")

    return nt.Implicit("mode", lambda evaluator, bits: search(evaluator).narrowed(bits))


def _peak(density: Density, start: float, lo: fmpq, hi: fmpq) -> Expr:
    """A point between the two where the density's slope falls through 0."""
    searches: dict[str, Crossing] = {}

    def enclose(evaluator: Evaluator, bits: int) -> Enclosure:
        def fall(order: int, x: fmpq | arb, bits: int) -> Enclosure:
            found = density.derivative(order, x, evaluator, bits)
            return replace(found, ball=found.ball.neg(exact=True))

        if evaluator.engine not in searches:
            bend = (lambda x, b: fall(2, x, b)) if evaluator.engine == "auto" else None
            searches[evaluator.engine] = Crossing(
                lambda x, b: fall(1, x, b), near(start), density.sketch.scale, lo, hi, bend, trust=24
            )
        return searches[evaluator.engine].enclose(bits)

    return nt.Implicit("mode", enclose)


def _nearest_end(density: Density, x: float) -> Expr:
    ends = [end for piece in density.pieces for end in piece[:2] if not end.is_infinite]
    return min(ends, key=lambda end: abs(density.facts.evaluator.approximate(end) - x))


def _end(density: Density, x: float) -> Expr:
    """An end of a piece is a peak if the density falls away from it on each side that it has."""
    end, evaluator = _nearest_end(density, x), density.facts.evaluator
    sides = [(p, sign) for p in density.pieces for own, sign in [(p.lo, -1), (p.hi, 1)] if own == end]
    for piece, sign in sides:
        slope = density.differentiated(piece.formula, 1).xreplace({POINT: nt.Named("x", end)})
        try:
            falls = sign * evaluator.enclose(slope, 24).ball > 0
        except (Undefined, OutOfReach):
            falls = False
        if not falls:
            raise OutOfReach(
                f"the density is highest at or next to {x:.4g}, where its slope has no proved sign"
            )
    return end
