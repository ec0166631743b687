"""Lists in a model. A long list of data is one symbol, never a long expression."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import sympy as sp
from sympy import Expr

from symbayes.notation import Column, Named, columns_of, fraction, in_row, is_constant, prod, rational, total

SHORT = 24  # numbers written out in place stay literal up to this many
UNNAMED = "c"  # what a list written out in place is called


class Misuse(ValueError):
    """A fault in a statement. Whoever knows the line adds the place."""


@dataclass(frozen=True)
class Vector:
    """One expression for each row; in it, a `Column` stands for its value in that row. The rows of
    `a + b * x` share one expression, and the rows of `p[group]` share one for each group."""

    cells: tuple[Expr, ...]

    @staticmethod
    def of(items: Sequence[Expr]) -> "Vector":
        if len(items) > SHORT and all(item.is_Rational for item in items):
            return Vector((Column(UNNAMED, tuple(map(fraction, items))),) * len(items))
        return Vector(tuple(items))

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def distinct(self) -> tuple[Expr, ...]:
        """The cells, each once. Long data have one, and counting it is far quicker than hashing."""
        uniform = (
            self.cells and self.cells[-1] is self.cells[0] and self.cells.count(self.cells[0]) == len(self)
        )
        return self.cells[:1] if uniform else tuple(dict.fromkeys(self.cells))

    def item(self, i: int) -> Expr:
        return row_of(self.cells[i], i)

    def items(self) -> list[Expr]:
        return [self.item(i) for i in range(len(self))]

    def in_numbers(self) -> "Vector":
        """A list of data with its values written out."""
        column = self.cells[0]
        plain = isinstance(column, Column) and len(self.distinct) == 1
        return Vector(tuple(numeral(rational(q)) for q in column.content)) if plain else self

    def take(self, rows: Sequence[int]) -> "Vector":
        cells = [self.cells[i] for i in rows]
        distinct = dict.fromkeys(cells)
        taken = selection(sp.Tuple(*distinct), rows, "")
        moved = {cell: in_row(cell, taken) for cell in distinct}
        return Vector(tuple(moved[cell] for cell in cells))

    def total(self) -> Expr:
        return sp.Add(*self._folded(total))

    def product(self) -> Expr:
        return sp.Mul(*self._folded(prod))

    def groups(self) -> Mapping[Expr, Sequence[int]]:
        if len(self.distinct) == 1:
            return {self.cells[0]: range(len(self))}
        groups: dict[Expr, list[int]] = {}
        for i, cell in enumerate(self.cells):
            groups.setdefault(cell, []).append(i)
        return groups

    def _folded(self, fold: Callable[[Expr, Any], Expr]) -> list[Expr]:
        groups = self.groups()

        def over(cell: Expr, rows: Sequence[int], number: int) -> Expr:
            if len(rows) == 1:
                return row_of(cell, rows[0])
            body = cell if len(groups) == 1 else in_row(cell, selection(cell, rows, str(number)))
            return fold(body, numeral(sp.Integer(len(rows))))

        return [over(cell, rows, number) for number, (cell, rows) in enumerate(groups.items(), 1)]


Value: TypeAlias = Expr | Vector


def row_of(cell: Expr, i: int) -> Expr:
    def entry(column: Column) -> Expr:
        value = rational(column.content[i])
        return Named(f"{column.name}[{i + 1}]", value) if column.name != UNNAMED else numeral(value)

    columns = columns_of(cell)
    return in_row(cell, {column: entry(column) for column in columns}) if columns else cell


def selection(expr: Expr, rows: Sequence[int], suffix: str) -> dict[Expr, Expr]:
    """Each column of the expression, cut down to some rows."""
    return {c: Column(c.name + suffix, tuple(c.content[i] for i in rows)) for c in columns_of(expr)}


def numeral(value: Expr) -> Expr:
    """A large literal as a symbol, since SymPy would work out 2 to its power."""
    large = value.is_Rational and abs(value) > 1000
    return Named(str(fraction(value)), value) if large else value


def elementwise(function: Callable[..., Expr], *values: Value) -> Value:
    """Scalars broadcast. The function is called once for each distinct combination of cells."""
    lengths = sorted({len(v) for v in values if isinstance(v, Vector)})
    if not lengths:
        return function(*values)
    if len(lengths) > 1:
        raise Misuse(f"lists of {lengths[0]} and of {lengths[-1]} values meet here. Give them one length.")
    if all(len(v.distinct) == 1 for v in values if isinstance(v, Vector)):
        return Vector((function(*(as_vector(v).cells[0] for v in values)),) * lengths[0])
    rows = list(zip(*(v.cells if isinstance(v, Vector) else (v,) * lengths[0] for v in values), strict=True))
    results = {row: function(*row) for row in dict.fromkeys(rows)}
    return Vector(tuple(results[row] for row in rows))


def named(name: str, value: Value) -> Value:
    """A list of numbers or a formula in the data, under the name that a definition gives it."""
    if isinstance(value, Vector):
        if len(value) > 1 and all(cell.is_Rational for cell in value.distinct):
            return Vector((Column(name, tuple(map(fraction, value.cells))),) * len(value))
        column = value.cells[0]
        whole = isinstance(column, Column) and len(value.distinct) == 1
        return Vector((Column(name, column.content),) * len(value)) if whole else value
    return Named(name, value) if value.args and is_constant(value) else value


def as_vector(value: Value) -> Vector:
    return value if isinstance(value, Vector) else Vector((value,))
