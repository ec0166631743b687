"""The compile step: a SymPy expression becomes a straight line of operations, for any arithmetic."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes.errors import OutOfReach
from symbayes.notation import (
    Asked,
    Column,
    Fold,
    GammaQuotient,
    Power,
    Prod,
    Ratio,
    columns_of,
    parameters_of,
    symbols_of,
)

Table = Mapping[type, Callable[..., Any]]
Rows = tuple[Sequence[Sequence[Any]], Sequence[int]]  # the distinct rows, and how often each occurs
Batch = tuple[Sequence[Any], Any]  # one row or several in an arithmetic's own numbers, with the counts


class Arithmetic:
    """A kind of number: an operation for each SymPy function, and a way to run over rows of data."""

    table: Table

    def lift(self, number: Any) -> Any:
        """A fraction or a ball, as a number of this kind."""
        return number

    def batches(self, rows: Rows, depth: int) -> Sequence[Batch]:
        return [([*map(self.lift, row)], count) for row, count in zip(*rows, strict=True)]

    def fold(self, multiply: bool, parts: Iterable[tuple[Any, Any]], depth: int) -> Any:
        """The product or the sum of the values, each taken as often as its count says."""
        join, repeat = (sp.Mul, sp.Pow) if multiply else (sp.Add, sp.Mul)
        terms = (x if n == 1 else self.table[repeat](x, self.lift(fmpq(n))) for x, n in parts)
        return reduce(self.table[join], terms)


@dataclass(frozen=True)
class Loop:
    """A sum or a product over rows. Whatever does not change with the row is computed outside it."""

    node: Expr
    body: "Program"
    entries: tuple[Expr, ...]  # the body's inputs that are read off the row


class Program:
    """The operations that compute some expressions, each common subexpression once."""

    def __init__(self, outputs: Sequence[Expr], is_input: Callable[[Expr], bool]) -> None:
        self.inputs: list[Expr] = []
        self._is_input = is_input
        self._code: list[tuple[int, type | Loop, tuple[int, ...]]] = []
        self._slots: dict[Expr, int] = {}
        self._outputs = [self._slot(plain(expr)) for expr in outputs]
        self._input_slots = [self._slots[expr] for expr in self.inputs]

    def _slot(self, expr: Expr) -> int:
        if expr not in self._slots:
            if self._is_input(expr):
                self.inputs.append(expr)
            else:
                operation, operands = self._operation(expr)
                slots = tuple(map(self._slot, operands))
                self._code.append((len(self._slots), operation, slots))
            self._slots[expr] = len(self._slots)
        return self._slots[expr]

    def _operation(self, expr: Expr) -> tuple[type | Loop, Sequence[Expr]]:
        if isinstance(expr, Fold | sp.Sum):
            loop = self._loop(expr)
            return loop, [e for e in loop.body.inputs if e not in loop.entries]
        if expr.is_Add or expr.is_Mul:
            # Operands that are fixed together make one input: y − m is then exact however close they are.
            fixed = [a for a in expr.args if not parameters_of(a) and self._is_input(a)]
            if 1 < len(fixed) < len(expr.args) and self._is_input(joined := expr.func(*fixed)):
                return expr.func, [joined, *(a for a in expr.args if a not in fixed)]
        return sp.Pow if isinstance(expr, Power) else expr.func, expr.args

    def _loop(self, node: Expr) -> Loop:
        term = node.args[0]
        running = {node.limits[0][0]} if isinstance(node, sp.Sum) else set(columns_of(term))

        def is_entry(e: Expr) -> bool:
            free = symbols_of(e)
            others = parameters_of(e) | set(columns_of(e))
            return (
                bool(free & running) and others <= running and (self._is_input(e) or bool(parameters_of(e)))
            )

        body = Program([term], lambda e: not symbols_of(e) & running or is_entry(e))
        return Loop(node, body, tuple(filter(is_entry, body.inputs)))

    def size(self, rows: Callable[[Loop], int]) -> int:
        """The operations in one run."""
        return sum(
            rows(op) * (op.body.size(rows) + 1) if isinstance(op, Loop) else max(1, len(slots) - 1)
            for _, op, slots in self._code
        )

    def bind(
        self, arithmetic: Arithmetic, rows: Callable[[Loop], Rows], depth: int = 0
    ) -> Callable[[Iterable[Any]], list[Any]]:
        """The function from the inputs' values to the outputs' values."""

        def function(op: type | Loop) -> Callable[..., Any]:
            if isinstance(op, Loop):
                return _bind_loop(op, arithmetic, rows, depth)
            if op not in arithmetic.table:
                raise OutOfReach(f"{op.__name__} cannot be evaluated where it stands in this formula")
            return arithmetic.table[op]

        code = [(slot, function(op), operands) for slot, op, operands in self._code]
        size, inputs, outputs = len(self._slots), self._input_slots, self._outputs

        def run(values: Iterable[Any]) -> list[Any]:
            memory: list[Any] = [None] * size
            for slot, value in zip(inputs, values, strict=True):
                memory[slot] = value
            read = memory.__getitem__
            for slot, operation, operands in code:
                memory[slot] = operation(*map(read, operands))
            return [*map(read, outputs)]

        return run


def _bind_loop(
    loop: Loop, arithmetic: Arithmetic, rows: Callable[[Loop], Rows], depth: int
) -> Callable[..., Any]:
    body = loop.body.bind(arithmetic, rows, depth + 1)
    batches = arithmetic.batches(rows(loop), depth)
    given = [*loop.entries, *(e for e in loop.body.inputs if e not in loop.entries)]
    order = [given.index(e) for e in loop.body.inputs]

    def run(*outer: Any) -> Any:
        parts = ((body(map([*row, *outer].__getitem__, order))[0], count) for row, count in batches)
        return arithmetic.fold(isinstance(loop.node, Prod), parts, depth)

    return run


@lru_cache(maxsize=1 << 14)
def plain(expr: Expr) -> Expr:
    """Without the notation that only serves the eye, so that equal gamma functions cancel."""
    if not expr.args or isinstance(expr, sp.Integral):
        return expr
    if isinstance(expr, sp.Sum):
        return _nested(expr)
    args = tuple(map(plain, expr.args))
    if isinstance(expr, Asked):
        return args[0]
    if isinstance(expr, Ratio):
        return args[0] / args[1]
    rebuilt = expr if args == expr.args else expr.func(*args)
    return rebuilt.in_gammas() if isinstance(rebuilt, GammaQuotient) else rebuilt


def _nested(total: Expr) -> Expr:
    """One Sum for each index; SymPy's constructor would merge them again."""
    term = plain(total.function)
    for limit in total.limits:
        term = sp.Expr.__new__(sp.Sum, term, limit)
        term.is_commutative = True
    return term


@lru_cache(maxsize=64)
def distinct_rows(columns: tuple[Column, ...]) -> Rows:
    # FLINT's fractions hash ten times slower than their text. An object that recurs is written once.
    texts = []
    for column in columns:
        written = {
            i: str(q) for i, q in dict(zip(map(id, column.content), column.content, strict=True)).items()
        }
        texts.append([*map(written.__getitem__, map(id, column.content))])
    rows = dict(zip(zip(*texts, strict=True), zip(*(c.content for c in columns), strict=True), strict=True))
    return list(rows.values()), list(Counter(zip(*texts, strict=True)).values())
