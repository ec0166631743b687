"""Formulas in one variable, evaluated at a fraction or over a ball."""

from collections.abc import Sequence
from typing import NamedTuple

from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.enclosure import Enclosure
from symbayes.evaluate.evaluator import GUARD_BITS, Evaluator
from symbayes.precision import precision

POINT = nt.Datum("·x")  # the variable's value; no model can have this name


class Piece(NamedTuple):
    """A function between two points, where it has one formula."""

    lo: Expr
    hi: Expr
    formula: Expr


def at_point(formula: Expr, x: fmpq | arb, evaluator: Evaluator, bits: int) -> Enclosure:
    """A formula in POINT."""
    return evaluator.extended({POINT: x}).enclose(formula, bits)


def piece_at(pieces: Sequence[Piece], x: fmpq | arb, evaluator: Evaluator, bits: int) -> Piece | None:
    """The piece that is proved to have all of x strictly inside it."""

    def beyond(end: Expr, sign: int) -> bool:
        return bool(end.is_infinite or sign * (x - evaluator.balls(bits)(end)) > 0)

    with precision(bits + GUARD_BITS):
        return next((piece for piece in pieces if beyond(piece.lo, 1) and beyond(piece.hi, -1)), None)
