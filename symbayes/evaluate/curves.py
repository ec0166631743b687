"""Formulas in one variable, evaluated at a fraction or over a ball."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.enclosure import Enclosure
from symbayes.evaluate.evaluator import GUARD_BITS, Engine, Evaluator, residuals
from symbayes.evaluate.truth import NO, UNDECIDED, YES, equal, greater
from symbayes.precision import precision

POINT = nt.Datum("·x")  # the variable's value; no model can have this name


class Piece(NamedTuple):
    """A function between two points, where it has one formula."""

    lo: Expr
    hi: Expr
    formula: Expr


def substituted(formula: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """With these values for some symbols: behind abbreviations too, but not where an integral binds them."""

    def moves(symbol: Expr) -> bool:
        return symbol in values or (isinstance(symbol, nt.Named) and bool(nt.data_of(symbol) & values.keys()))

    @cache
    def visit(e: Expr) -> Expr:
        if e in values:
            return values[e]
        if not any(map(moves, nt.symbols_of(e))):
            return e
        if isinstance(e, sp.Integral | sp.Sum):
            bound = {x for x, _, _ in e.limits}
            body = substituted(e.function, {x: value for x, value in values.items() if x not in bound})
            return e.func(body, *((x, visit(lo), visit(hi)) for x, lo, hi in e.limits))
        return visit(e.content) if isinstance(e, nt.Named) else e.func(*map(visit, e.args))

    return visit(formula)


def implicit(enclose: Callable[[Engine, int], Enclosure]) -> Expr:
    """A number that needs no data."""
    return nt.Implicit("x", lambda evaluator, bits: enclose(evaluator.engine, bits))


def with_numbers(formula: Expr, evaluator: Evaluator) -> Expr:
    """With each datum under the name of its size. SymPy sees no number, and so guesses no sign or zero."""

    def named(q: fmpq) -> Expr:
        return (-1 if q < 0 else 1) * nt.Named("x", nt.rational(abs(q)))

    return substituted(formula, {d: named(q) for d, q in evaluator.data.items()})


def detached(formula: Expr, evaluator: Evaluator) -> Expr:
    """The same number, for an evaluator that has no data."""
    if not residuals(formula):
        return with_numbers(formula, evaluator)
    evaluators = cache(
        lambda engine: evaluator if engine == evaluator.engine else Evaluator(evaluator.data, engine)
    )
    return implicit(lambda engine, bits: evaluators(engine).enclose(formula, bits))


def side_of(value: Expr, level: fmpq, evaluator: Evaluator) -> int | None:
    """The sign of the value less the level, or None if that is undecided."""
    if value.is_infinite:
        return 1 if value > 0 else -1
    if (above := greater(value, nt.rational(level), evaluator)) is not NO:
        return 1 if above is YES else None
    on = equal(value, nt.rational(level), evaluator)
    return None if on is UNDECIDED else 0 if on is YES else -1


def at_point(formula: Expr, x: fmpq | arb, evaluator: Evaluator, bits: int) -> Enclosure:
    """A formula in POINT."""
    return evaluator.extended({POINT: x}).enclose(formula, bits)


def piece_at(pieces: Sequence[Piece], x: fmpq | arb, evaluator: Evaluator, bits: int) -> Piece | None:
    """The piece that is proved to have all of x strictly inside it."""

    def beyond(end: Expr, sign: int) -> bool:
        return bool(end.is_infinite or sign * (x - evaluator.balls(bits)(end)) > 0)

    with precision(bits + GUARD_BITS):
        return next((piece for piece in pieces if beyond(piece.lo, 1) and beyond(piece.hi, -1)), None)
