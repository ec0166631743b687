"""Numbers that note what a command does with them, so that one call can stand for many rows.

A command checks its arguments in plain Python: is k ≤ n, is n whole? Called with watched numbers, it
leaves those checks behind as conditions in symbols. Any other row that meets them takes the same path.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import sympy as sp
from flint import fmpq, fmpz
from sympy import Expr

from symbayes import notation as nt
from symbayes.read.numbers import written


@dataclass
class Watch:
    answers: dict[Expr, fmpq] = field(default_factory=dict)  # each condition, and whether it held
    pinned: set[Expr] = field(default_factory=set)  # symbols whose very value was used

    def note(self, condition: Expr, truth: bool) -> bool:
        self.answers[condition] = fmpq(int(truth))
        return truth


class Watched(fmpq):  # type: ignore[misc]
    """Arithmetic carries the formula along, a comparison is noted, and any other use pins the value."""

    def __init__(self, plain: fmpq, formula: Expr, watch: Watch) -> None:
        super().__init__(plain.p, plain.q)
        self.plain, self.formula, self.watch = plain, formula, watch

    def pin(self) -> fmpq:
        self.watch.pinned |= nt.symbols_of(self.formula)
        return self.plain

    @property
    def q(self) -> "_Denominator":
        return _Denominator(self)

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __neg__(self) -> "Watched":
        return Watched(-self.plain, -self.formula, self.watch)

    def __abs__(self) -> "Watched":
        return Watched(abs(self.plain), sp.Abs(self.formula, evaluate=False), self.watch)

    def __pow__(self, exponent: Any) -> Any:
        if type(exponent) is int and exponent > 0:
            return Watched(self.plain**exponent, self.formula**exponent, self.watch)
        return self.pin() ** exponent


def spoken(q: fmpq) -> str:
    """A number for the reader's eyes alone. No result depends on the text, so it pins nothing."""
    return written(q.plain if isinstance(q, Watched) else q)


class _Denominator(fmpz):  # type: ignore[misc]
    """To compare it with 1 is to ask whether the number is whole."""

    def __init__(self, number: Watched) -> None:
        super().__init__(number.plain.q)
        self.number = number

    def pin(self) -> fmpz:
        return self.number.pin().q

    def __eq__(self, other: object) -> bool:
        if type(other) is int and other == 1:
            return self.number.watch.note(nt.Whole(self.number.formula), self.number.plain.q == 1)
        return bool(self.pin() == other)

    def __ne__(self, other: object) -> bool:
        return not self == other


def _operands(x: Watched, y: object) -> tuple[list[fmpq], list[Expr]] | None:
    if isinstance(y, Watched):
        return [x.plain, y.plain], [x.formula, y.formula]
    if type(y) in (int, fmpz, fmpq):
        return [x.plain, fmpq(y)], [x.formula, nt.rational(fmpq(y))]
    return None


def _arithmetic(operation: Callable[..., Any], order: int) -> Callable[[Watched, object], Any]:
    def method(x: Watched, y: object) -> Any:
        if not (operands := _operands(x, y)):
            return operation(*[x.pin(), y][::order])
        values, formulas = (pair[::order] for pair in operands)
        if operation is operator.truediv:
            x.watch.note(nt.Vanishes(formulas[1]), values[1] == 0)
        return Watched(operation(*values), operation(*formulas), x.watch)

    return method


def _comparison(test: Callable[..., Any], condition: type, when: bool) -> Callable[[Watched, object], Any]:
    """`test(x, y)` is true where `condition(x − y)` is `when`."""

    def method(x: Watched, y: object) -> Any:
        if not (operands := _operands(x, y)):
            return test(x.pin(), y)
        truth = test(*operands[0])
        x.watch.note(condition(operator.sub(*operands[1])), truth == when)
        return truth

    return method


def _pin_the_rest(watched: type, base: type) -> None:
    def pinning(name: str) -> Any:
        if callable(getattr(base, name)):
            return lambda self, *arguments: getattr(self.pin(), name)(*arguments)
        return property(lambda self: getattr(self.pin(), name))

    for name in vars(base).keys() - {"__new__", "__doc__", "__module__", "__pyx_vtable__"}:
        if vars(watched).get(name) is None:
            setattr(watched, name, pinning(name))


for _name in ("add", "sub", "mul", "truediv"):
    setattr(Watched, f"__{_name}__", _arithmetic(getattr(operator, _name), 1))
    setattr(Watched, f"__r{_name}__", _arithmetic(getattr(operator, _name), -1))
for _condition, _names in {nt.Positive: "gt le", nt.NonNegative: "ge lt", nt.Vanishes: "eq ne"}.items():
    for _name, _when in zip(_names.split(), (True, False), strict=True):
        setattr(Watched, f"__{_name}__", _comparison(getattr(operator, _name), _condition, _when))
_pin_the_rest(Watched, fmpq)
_pin_the_rest(_Denominator, fmpz)
