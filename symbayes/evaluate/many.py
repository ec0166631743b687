"""One formula at many rows of data. The program is run once, and each operation takes a whole column."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, lru_cache, partial, reduce
from itertools import repeat
from math import floor, log
from typing import Any, Self, TypeVar

import numpy as np
import sympy as sp
from flint import arb, ctx, fmpq, fmpz
from sympy import Expr

from symbayes import notation as nt
from symbayes.errors import OutOfReach, Undefined
from symbayes.evaluate.arithmetics.balls import BALLS
from symbayes.evaluate.closed import Data
from symbayes.evaluate.evaluator import GUARD_BITS, Evaluator, residuals
from symbayes.evaluate.program import Arithmetic, Program, plain
from symbayes.evaluate.rounding import decimal_text, round_ball, round_fraction, working_bits
from symbayes.notation import data_of
from symbayes.precision import precision

Columns = Mapping[Expr, Sequence[fmpq]]
Kind = TypeVar("Kind", bound="Many")


def _is_loop(expr: Expr) -> bool:
    return isinstance(expr, sp.Integral | sp.Sum | nt.Fold)


@lru_cache(maxsize=1 << 14)
def has_loop(expr: Expr) -> bool:
    """Whether a row costs a sum, a product or an integral."""
    return _is_loop(expr) or any(map(has_loop, [expr.content] if isinstance(expr, nt.Named) else expr.args))


@lru_cache(maxsize=256)
def _program(exprs: tuple[Expr, ...], varying: frozenset[Expr]) -> Program:
    return Program(exprs, lambda e: e.is_Atom or _is_loop(e) or not data_of(e) & varying)


def _each(operation: Callable[..., Any], *operands: Any) -> Any:
    if list not in map(type, operands):
        return operation(*operands)
    return list(map(operation, *(x if type(x) is list else repeat(x) for x in operands)))


def _power(base: Any, exponent: Any) -> Any:
    if type(base) is list and type(exponent) is fmpq and exponent == -1 and {*map(type, base)} == {arb}:
        return _each(operator.truediv, arb(1), base)
    return _each(BALLS.table[sp.Pow], base, exponent)


@lru_cache(maxsize=4)
def _gammas(bits: int) -> dict[float, arb]:
    return {}


def _gamma(column: Any) -> Any:
    """Counts recur from row to row."""
    if type(column) is not list or {*map(type, column)} != {fmpq} or max(map(fmpq.height_bits, column)) > 24:
        return _each(BALLS.table[nt.Gamma], column)
    keys = [*map(float, column)]  # fractions this short are distinct as floats, which hash far quicker
    if len(known := _gammas(ctx.prec)) * (ctx.prec + 1024) > 1 << 26:
        known.clear()
    for key, x in zip(keys, column, strict=True):
        if key not in known:
            known[key] = arb(x).gamma()
    return [*map(known.__getitem__, keys)]


class BallColumns(Arithmetic):
    """A value is a list with a fraction or a ball for each row, or one of them for all rows."""

    table = {  # noqa: RUF012
        **{function: partial(_each, operation) for function, operation in BALLS.table.items()},
        sp.Add: lambda *terms: reduce(partial(_each, operator.add), terms),
        sp.Mul: lambda *factors: reduce(partial(_each, operator.mul), factors),
        sp.Pow: _power,
        nt.Gamma: _gamma,
    }


class Many:
    """Rows of data, in Arb's balls. Where a row has no proved value here it is nan, to be done alone.

    `columns` vary from row to row, `definitions` make further data from them, and the rest is `fixed`.
    """

    arithmetic: Arithmetic = BallColumns()

    def __init__(self, fixed: Evaluator, columns: Columns, definitions: Mapping[Expr, Expr]) -> None:
        self.fixed, self.columns, self.definitions = fixed, columns, definitions
        self.count = len(next(iter(columns.values())))
        self.varying = frozenset([*columns, *definitions])
        self._known: dict[tuple[Expr, int], Any] = {}

    def some(self, rows: Sequence[int]) -> Self:
        """These rows, which are in order."""
        if len(rows) == self.count:
            return self
        columns = {name: [*map(column.__getitem__, rows)] for name, column in self.columns.items()}
        return type(self)(self.fixed, columns, self.definitions)

    def taken_as(self, kind: type[Kind]) -> Kind:
        """The same rows in another arithmetic."""
        return self if type(self) is kind else kind(self.fixed, self.columns, self.definitions)

    def decimals(self, expr: Expr, digits: int) -> list[str | None]:
        """Each row's value, correctly rounded, or None for a tie, a zero or a value out of reach."""

        def attempt(many: Many, bits: int) -> tuple[list[Any], list[str | None]]:
            column = many.column(expr, bits)
            with precision(bits + GUARD_BITS):
                return column, _rounded(column, digits)

        bits = working_bits(digits)
        column, found = attempt(self, bits)
        if close := [i for i, decimal in enumerate(found) if not decimal and column[i].is_finite()]:
            for i, decimal in zip(close, attempt(self.some(close), bits + 24)[1], strict=True):
                found[i] = decimal
        return found

    def column(self, expr: Expr, bits: int) -> list[Any]:
        value = self.values([expr], bits)[0]
        return value if type(value) is list else [value] * self.count

    def data(self) -> list[Data]:
        """Each row's data, for an `Evaluator` of its own."""
        exact, names, common = self.taken_as(Many), [*self.definitions], self.fixed.data
        rows = zip(*(exact.column(name, 24) for name in names), strict=True) if names else [()] * self.count
        return [{**common, **dict(zip(names, row, strict=True))} for row in rows]

    def values(self, exprs: Iterable[Expr], bits: int) -> list[Any]:
        program = _program(tuple(exprs), self.varying)
        with precision(bits + GUARD_BITS), np.errstate(all="ignore"):
            run = program.bind(self.arithmetic, self.fixed.balls(bits).rows)
            return run([self._leaf(e, bits) for e in program.inputs])

    def _leaf(self, expr: Expr, bits: int) -> Any:
        if (expr, bits) not in self._known:
            if expr in self.columns:
                value = self._lifted(self.columns[expr])
            elif expr in self.definitions:
                value = self.values([self.definitions[expr]], bits)[0]
            elif not data_of(expr) & self.varying:
                value = self.arithmetic.lift(_proved(self.fixed, expr, bits))
            elif isinstance(expr, nt.Named):
                value = self.values([expr.content], bits)[0]
            elif isinstance(expr, sp.Integral):
                value = self._integral(plain(expr), bits)
            else:
                value = self._lifted([_proved(Evaluator(row), expr, bits) for row in self.data()])
            self._known[expr, bits] = value
        return self._known[expr, bits]

    def _lifted(self, column: Sequence[Any]) -> Any:
        return list(column)

    def _integral(self, integral: Expr, bits: int) -> Any:
        from symbayes.evaluate.quadrature.shared import enclose_many

        return enclose_many(integral, self, bits)


def _rounded(column: Sequence[Any], digits: int) -> list[str | None]:
    """As `round_ball`, but a float's guess at the decade is tried first, and a tie is left open."""
    least, most, zero, half = fmpz(10) ** (digits - 1), fmpz(10) ** digits, arb(0), arb(0.5)
    scale = cache(lambda decade: arb(10) ** (digits - 1 - decade))

    def rounded(x: Any) -> str | None:
        if type(x) is not arb:
            return round_fraction(x, digits)
        if (ln := (size := abs(x)).log()).is_finite() and abs(guess := float(ln)) < 1e15:
            shifted = size * scale(decade := floor(guess / log(10))) + half
            if shifted.contains_integer():
                return None
            if least < (nearest := shifted.floor().unique_fmpz() or 0) < most:
                return decimal_text(x < zero, nearest, decade, digits)
        return round_ball(x, digits)

    return [*map(rounded, column)]


def _proved(evaluator: Evaluator, expr: Expr, bits: int) -> Any:
    if expr in (sp.oo, -sp.oo) or expr.has(sp.nan, sp.zoo):
        return arb.nan()
    try:
        if residuals(expr):
            found = evaluator.enclose(expr, bits)
            return found.ball if found.proved else arb.nan()
        exact = evaluator.exact(expr) if isinstance(expr, sp.Sum) else None  # by ratios, which is quicker
        return exact if isinstance(exact, fmpq) else evaluator.balls(bits)(expr)
    except (Undefined, OutOfReach):
        return arb.nan()
