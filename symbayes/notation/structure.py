"""Sums and products over rows, and what is free and what is bound in an expression."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import sympy as sp
from flint import fmpq
from sympy import Expr, S

from symbayes.notation.functions import Indicator, Inert, Ratio
from symbayes.notation.symbols import Carrier, Column, Datum, Implicit, Listed, Named


class Fold(Inert):
    """An operation over the rows of the columns in its argument, which are all of one length.

    The second argument is that length. It is kept because a substitution may take the last column away."""

    def __new__(cls, body: Expr, rows: Expr | None = None, **options: Any) -> Expr:
        if columns_of(body):
            return super().__new__(cls, body, sp.Integer(rows_of(body)), **options)
        return (prod if issubclass(cls, Prod) else total)(body, Named("n", rows))

    @property
    def free_symbols(self) -> set[Expr]:
        return set(symbols_of(self))


class Total(Fold):
    """Σᵢ."""

    def _eval_derivative(self, x: Expr) -> Expr:
        return total(self.args[0].diff(x), rows_of(self.args[0]))


class Prod(Fold):
    """Πᵢ."""

    def _eval_derivative(self, x: Expr) -> Expr:
        body = self.args[0]
        return self * total(body.diff(x) / body, rows_of(body))


@lru_cache(maxsize=1 << 16)
def symbols_of(expr: Expr) -> frozenset[Expr]:
    """The free symbols. SymPy's own property walks a shared subexpression once for each use."""
    if expr.is_Symbol:
        return frozenset([expr])
    if isinstance(expr, sp.Integral | sp.Sum):
        free = symbols_of(expr.function)
        for x, lo, hi in expr.limits:
            free = free - {x} | symbols_of(lo) | symbols_of(hi)
        return free
    free = frozenset().union(*map(symbols_of, expr.args))
    return frozenset(s for s in free if not isinstance(s, Column)) if isinstance(expr, Fold) else free


@lru_cache(maxsize=1 << 14)
def data_of(expr: Expr) -> frozenset[Expr]:
    """The data and the implicit numbers in an expression, behind its abbreviations too."""
    parts = (data_of(s.content) if isinstance(s, Named) else {s} for s in symbols_of(expr))
    return frozenset(s for part in parts for s in part if isinstance(s, Datum | Implicit))


@lru_cache(maxsize=1 << 16)
def size_of(expr: Expr) -> int:
    """Its operations and operands, with each abbreviation and each repeated part written out."""
    return size_of(expr.content) if isinstance(expr, Named) else 1 + sum(map(size_of, expr.args))


@lru_cache(maxsize=1 << 16)
def parameters_of(expr: Expr) -> frozenset[Expr]:
    """The free symbols that are still to be integrated or summed out."""
    return frozenset(s for s in symbols_of(expr) if not isinstance(s, Datum | Carrier))


def is_discrete(parameter: Expr) -> bool:
    return bool(parameter.is_integer) or isinstance(parameter, Listed)


def is_condition(expr: Expr) -> bool:
    """Whether it is 0 or 1, by its form."""
    if expr.is_Mul:
        return all(map(is_condition, expr.args))
    if expr.is_Add:
        return len(expr.args) == 2 and expr.args[0] == 1 and is_condition(-expr.args[1])
    return is_condition(expr.args[0]) if isinstance(expr, Prod) else isinstance(expr, Indicator)


def columns_of(expr: Expr) -> list[Column]:
    return sorted((s for s in symbols_of(expr) if isinstance(s, Column)), key=lambda s: (s.name, s.key))


def is_constant(expr: Expr) -> bool:
    """Whether the data alone fix one value for the expression."""
    return not parameters_of(expr) and not columns_of(expr)


def rows_of(expr: Expr) -> int:
    return len(columns_of(expr)[0].content)


def sealed(operation: Expr) -> Expr:
    """An integral or a sum with variables of its own, so that no substitution for a parameter enters it.

    They are numbered by their depth and their place, so equal integrals stay equal, and nested ones apart.
    """
    first = 4096 * _depth(operation.function)
    own = {
        x: sp.Dummy(x.name, dummy_index=first + i, **x.assumptions0)
        for i, x in enumerate(operation.variables, 1)
    }
    return operation.xreplace(own)


def opened(operation: Expr) -> tuple[Expr, dict[Expr, tuple[Expr, Expr]]]:
    """What is integrated or summed, and the ranges from the outermost in, in variables that are new."""
    new = operation.xreplace({x: sp.Dummy(x.name, **x.assumptions0) for x in operation.variables})
    return new.function, {x: (lo, hi) for x, lo, hi in reversed(new.limits)}


@lru_cache(maxsize=1 << 14)
def _depth(expr: Expr) -> int:
    own = len(expr.limits) if isinstance(expr, sp.Integral | sp.Sum) else 0
    return own + max(map(_depth, expr.args), default=0)


def put(product: Expr, change: Mapping[Expr, Expr]) -> Expr:
    """A substitution. A condition that fails makes the product 0, even where the rest of it has no value."""
    if not (result := product.xreplace(change)).has(sp.zoo, sp.nan):
        return result
    # As a symbol, 0 is left for the conditions to rule out.
    zero = Named("0", S.Zero)
    return product.xreplace({x: zero + value for x, value in change.items()})


def in_row(expr: Expr, replacements: dict[Expr, Expr]) -> Expr:
    """With columns replaced where they mean the current row, and not inside a sum such as mean(x)."""
    return expr.xreplace({fold: fold for fold in expr.atoms(Fold)} | replacements)


def total(body: Expr, rows: int | Expr) -> Expr:
    return Total(body) if columns_of(body) else rows * body


def prod(body: Expr, rows: int | Expr) -> Expr:
    return Prod(body) if columns_of(body) else body**rows


def rational(q: fmpq) -> Expr:
    """FLINT's fraction as SymPy's, without reducing it a second time."""
    return sp.Integer(int(q.p)) if q.q == 1 else sp.Rational.from_coprime_ints(int(q.p), int(q.q))


def fraction(number: Expr) -> fmpq:
    return fmpq(number.p, number.q)


def ordinary(expr: Expr) -> Expr:
    """In SymPy's own functions, but for those of numbers so large that SymPy would stall on them."""
    if not expr.has(Inert):
        return expr
    rebuilt = expr.func(*map(ordinary, expr.args))
    if not isinstance(rebuilt, Inert) or (known := rebuilt.in_sympy()) is None:
        return rebuilt
    large = not isinstance(rebuilt, Ratio) and any(a.is_Rational and abs(a) > 1000 for a in rebuilt.args)
    return rebuilt if large else ordinary(known)
