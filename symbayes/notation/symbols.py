"""Symbols that are not parameters: data, abbreviations and numbers with no formula."""

from itertools import count
from os import getpid
from typing import Any, Self

import sympy as sp
from flint import fmpq
from sympy import Expr, S

_serial = count()


class Datum(sp.Symbol):
    """A number of the model, whose value is bound only when a formula is evaluated."""

    def __new__(cls, name: str, **_: bool) -> Self:
        return super().__new__(cls, name, real=True)  # type: ignore[no-any-return]


class Carrier(sp.Symbol):
    """A symbol that prints as its name and carries something that SymPy must not look into."""

    __slots__ = ("content", "key")
    content: Any
    key: Any

    def __new__(cls, name: str, content: Any, key: Any = None) -> Self:
        self: Self = sp.Symbol.__xnew__(cls, name, real=True)
        self.content = content
        self.key = (getpid(), next(_serial)) if key is None else key
        return self

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (self.name, self.content, self.key), {}

    def _hashable_content(self) -> tuple[Any, ...]:
        return (self.name, self.key)


class Column(Carrier):
    """A list of exact values. Inside a `Total` or a `Prod` it is the value in the current row: xᵢ."""

    content: tuple[fmpq, ...]


class Named(Carrier):
    """An abbreviation for an expression in the data alone, such as a sufficient statistic."""

    content: Expr

    def __new__(cls, name: str, content: Expr, key: Any = None) -> Self:
        return super().__new__(cls, name, content, content)


class Constant(Named):
    """A number such as ln 2. It prints as its formula, but SymPy cannot see it, and so guess its sign."""


class Proviso(Named):
    """A condition in words, which holds for the data at hand."""

    def __new__(cls, name: str, content: Expr = S.One, key: Any = None) -> Self:
        return super().__new__(cls, name, S.One)


class Worked(Named):
    """A fraction that a rule has worked out for the data at hand. Its key is that and the general formula."""

    def __new__(cls, name: str, content: Expr, key: Any = None) -> Self:
        return Carrier.__new__(cls, name, content, key)

    @property
    def formula(self) -> Expr:
        return self.key[1]


class Implicit(Carrier):
    """A number with no formula, such as a mode or a quantile. Its content, called with the evaluator
    and a number of bits, returns an enclosure of it."""

    def __new__(cls, name: str, content: Any, key: Any = None) -> Self:
        # SymPy sorts like symbols by their keys, and can compare an expression only with another.
        return super().__new__(cls, name, content, sp.Tuple(getpid(), next(_serial)) if key is None else key)


class Listed(sp.Symbol):
    """A parameter that takes one of some listed values. One that runs over integers is an integer symbol."""


class Label(sp.Symbol):
    """Words in a formula, set upright: a hypothesis's name, or BF10."""
