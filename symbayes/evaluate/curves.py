"""Formulas in one variable, evaluated at a fraction or over a ball."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.evaluator import GUARD_BITS, Enclosure, Evaluator, residuals
from symbayes.precision import precision

POINT = nt.Datum("·x")  # the variable's value; no model can have this name


class Piece(NamedTuple):
    """A function between two points, where it has one formula."""

    lo: Expr
    hi: Expr
    formula: Expr


@lru_cache(maxsize=256)
def _lent(part: Expr, evaluator: Evaluator) -> Expr:
    return nt.Implicit("·", lambda _, bits: evaluator.enclose(part, bits))


def at_point(formula: Expr, x: fmpq | arb, evaluator: Evaluator, bits: int) -> Enclosure:
    """A formula in POINT. The integrals that are free of it are done once, by the evaluator given."""
    fixed = [r for r in residuals(formula) if nt.is_constant(r) and not _moves(r)]
    formula = formula.xreplace({part: _lent(part, evaluator) for part in fixed})
    return Evaluator({**evaluator.data, POINT: x}, evaluator.engine).enclose(formula, bits)


def _moves(expr: Expr) -> bool:
    symbols = nt.symbols_of(expr)
    return POINT in symbols or any(_moves(s.content) for s in symbols if isinstance(s, nt.Named))


def piece_at(pieces: Sequence[Piece], x: fmpq | arb, evaluator: Evaluator, bits: int) -> Piece | None:
    """The piece that is proved to have all of x strictly inside it."""

    def beyond(end: Expr, sign: int) -> bool:
        return bool(end.is_infinite or sign * (x - evaluator.balls(bits)(end)) > 0)

    with precision(bits + GUARD_BITS):
        return next((piece for piece in pieces if beyond(piece.lo, 1) and beyond(piece.hi, -1)), None)
