"""The highest point of a density's pieces, by branch and bound. What is not proved raises OutOfReach."""

from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses.posterior_density import POLE
from symbayes.errors import OutOfReach, Undefined
from symbayes.evaluate.curves import (
    POINT,
    Piece,
    detached,
    substituted,
)
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.truth import YES
from symbayes.evaluate.univariate.function import Function
from symbayes.evaluate.univariate.interval import Work
from symbayes.evaluate.univariate.maximum import Candidate, candidates, hull, is_higher, unbeaten

JUMP = "The density jumps at its mode, which is the higher side of the jump."


@dataclass(frozen=True)
class Part:
    """A piece as a function of t, whose ends are fractions. The density's variable is origin + unit · t."""

    piece: Piece
    f: Function
    origin: Expr
    unit: Expr

    def place(self, t: Expr) -> Expr:
        for end, own in zip(self.f.range, self.piece, strict=False):
            if end is not None and t == nt.rational(end):
                return own
        return self.origin + self.unit * t


def _parts(pieces: Sequence[Piece], evaluator: Evaluator) -> list[Part]:
    work = Work()

    def part(piece: Piece) -> Part:
        lo, hi, formula = piece
        ends = [None if end.is_infinite else evaluator.exact(end) for end in (lo, hi)]
        origin, unit = sp.S.Zero, sp.S.One
        if not all(end.is_infinite or isinstance(q, fmpq) for end, q in zip((lo, hi), ends, strict=True)):
            if lo.is_infinite or hi.is_infinite:
                origin, ends = (hi, [None, fmpq(0)]) if lo.is_infinite else (lo, [fmpq(0), None])
            else:
                origin, unit, ends = lo, hi - lo, [fmpq(0), fmpq(1)]
        moved = substituted(formula, {POINT: origin + unit * POINT})
        return Part(piece, Function(moved, evaluator, ends[0], ends[1], work), origin, unit)

    return [*map(part, pieces)]


def contenders(
    pieces: Sequence[Piece], evaluator: Evaluator, floor: arb | None
) -> tuple[list[Candidate], list[Part]]:
    """The points that may be the mode, of pieces in POINT. They are proved to reach `floor`."""
    parts = _parts(pieces, evaluator)
    if not (found := candidates([part.f for part in parts], floor=floor)):
        raise OutOfReach("its bounds leave no candidate")
    return unbeaten(found), parts


def highest(best: Sequence[Candidate], parts: Sequence[Part]) -> tuple[Expr, str]:
    """The mode, with a note. A tie or a flat top is refused."""
    evaluator = parts[0].f.evaluator
    owners = [next(part for part in parts if part.f is each.function) for each in best]

    def shown(i: int, t: fmpq) -> str:
        return f"{evaluator.approximate(owners[i].place(nt.rational(t))):.4g}"

    for i, each in enumerate(best):
        if each.flat:
            raise Undefined(
                f"the density is flat at its top, from {shown(i, each.near.lo)} to {shown(i, each.near.hi)}"
            )
    places = [owner.place(each.place) for owner, each in zip(owners, best, strict=True)]
    # Two sides of one point are one peak.
    touching = all(
        owners[i].place(nt.rational(best[i].near.hi)) == owners[i + 1].place(nt.rational(best[i + 1].near.lo))
        for i in range(len(best) - 1)
    )
    if not touching:
        first, last = shown(0, best[0].near.simplest()), shown(-1, best[-1].near.simplest())
        if best[0].height == sp.oo:
            raise Undefined(f"the density has no bound at {first}, nor at {last}")
        raise OutOfReach(f"the density has peaks near {first} and {last}, and neither is proved the higher")
    place = places[0] if len(set(places)) == 1 else hull([detached(each, evaluator) for each in places])
    if any(each.height == sp.oo for each in best):
        return place, POLE
    return place, JUMP if _jumps(place, best[0].height, parts) else ""


def _jumps(place: Expr, height: Expr, parts: Sequence[Part]) -> bool:
    """Whether two pieces meet at the place, and the limit of one is proved to differ from this height."""
    limits = [
        part.f.value(t)
        for part in parts
        for t, end in zip(part.f.range, part.piece, strict=False)
        if t is not None and end == place and not part.f.integrals
    ]
    return len(limits) > 1 and any(YES in (is_higher(y, height), is_higher(height, y)) for y in limits)
