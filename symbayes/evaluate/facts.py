"""What a derivation may ask about the data, and the record of what it asked.

A derivation is in symbols, but which rule applies depends on the numbers: is this exponent whole, is
that rate positive? Every such answer is noted. The derivation then holds for any other data that give
the same answers, so one derivation serves a sweep or a million rows.
"""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cmp_to_key
from itertools import groupby
from threading import Lock
from typing import Any, TypeVar

from flint import fmpq
from sympy import Expr

from symbayes.errors import OutOfReach, Undefined
from symbayes.evaluate.closed import Data
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.program import distinct_rows
from symbayes.evaluate.truth import NO, YES, decide
from symbayes.notation import (
    Aside,
    Asked,
    Datum,
    Positive,
    Prod,
    Proviso,
    Vanishes,
    columns_of,
    data_of,
    fraction,
    is_condition,
)
from symbayes.read.watched import Watched

T = TypeVar("T")
Answers = dict[Expr, fmpq | None]


AS_GIVEN = "the lists are as given"


class Undecided(OutOfReach):
    """A condition on irrational numbers that no precision settles, such as √2² − 2 > 0."""


@dataclass(frozen=True)
class _Derived:
    answers: Answers
    result: Any


_DERIVED: OrderedDict[Hashable, list[_Derived]] = OrderedDict()
_LOCK = Lock()


class Facts:
    def __init__(self, data: Data) -> None:
        self.data = data
        self.evaluator = Evaluator({d: q.plain if isinstance(q, Watched) else q for d, q in data.items()})
        self.answers: Answers = {}
        self._known: Answers = {}

    def extended(self, more: Data) -> "Facts":
        other = Facts({**self.evaluator.data, **more})
        other.evaluator = self.evaluator.extended(more)
        return other

    def holds(self, condition: Expr) -> bool:
        """Whether an indicator is 1: in every row, if it has columns."""
        answer = self.value(Prod(condition) if columns_of(condition) else condition)
        if answer is None:
            raise Undecided(f"It cannot be decided whether {condition} holds.")
        return bool(answer)

    def value(self, expr: Expr) -> fmpq | None:
        """The value, if it is rational. What is derived from it holds for that value alone."""
        if expr.is_Rational:
            return fraction(expr)
        self.answers[expr] = answer = self._answer(expr)
        return answer

    def proves(self, condition: Expr) -> bool:
        """True only if an indicator is proved to be 1. Nothing may rest on a False."""
        question = Prod(condition) if columns_of(condition) else condition
        answer = self._answer(question)
        self.answers[question if answer == 1 else Aside(question)] = answer
        return bool(answer == 1)

    def provided(self, words: str) -> None:
        self.answers[Proviso(words)] = fmpq(1)

    @contextmanager
    def asking(self, purpose: type[Asked]) -> Iterator[None]:
        """The questions that are asked within are noted with their purpose."""
        outer, self.answers = self.answers, {}
        try:
            yield
        finally:
            noted = {q if isinstance(q, Asked) else purpose(q): answer for q, answer in self.answers.items()}
            self.answers = outer | noted

    def pin(self, expr: Expr) -> None:
        """Note that what follows used the value of every datum in the expression."""
        for datum in data_of(expr):
            if isinstance(datum, Datum):
                self.value(datum)

    def column(self, expr: Expr) -> list[fmpq | None]:
        """The value in each row of an expression's columns."""
        self.pin(expr)
        self.provided(AS_GIVEN)
        columns = tuple(columns_of(expr))
        rows = distinct_rows(columns)[0]
        values = {str(row): self._rational(expr, dict(zip(columns, row, strict=True))) for row in rows}
        return [values[str(row)] for row in zip(*(c.content for c in columns), strict=True)]

    def in_order(self, values: Sequence[Expr]) -> list[list[Expr]]:
        """From the least up, with those that are equal together, whatever their form."""
        fractions = [*map(self.value, values)]

        def order(i: int, j: int) -> int:
            p, q, gap = fractions[i], fractions[j], values[i] - values[j]
            if p is not None and q is not None:
                return int(p > q) - int(p < q)
            return 0 if self.holds(Vanishes(gap)) else 1 if self.holds(Positive(gap)) else -1

        key = cmp_to_key(order)
        return [[values[i] for i in same] for _, same in groupby(sorted(range(len(values)), key=key), key)]

    def once(self, key: Hashable, derive: Callable[[], T]) -> T:
        """The result of `derive`, reused from any earlier data that answer its questions alike."""
        with _LOCK:
            earlier = list(_DERIVED.get(key, ()))
        found = next((d for d in earlier if self.agree(d.answers)), None)
        if found is None:
            outer, self.answers = self.answers, {}
            try:
                result = derive()
                found = _Derived(dict(self.answers), result)
            finally:
                self.answers = outer | self.answers
            with _LOCK:
                _DERIVED[key] = [found, *earlier[:15]]
                _DERIVED.move_to_end(key)
                if len(_DERIVED) > 256:
                    _DERIVED.popitem(last=False)
        self.answers |= found.answers
        return found.result  # type: ignore[no-any-return]

    @property
    def pinned(self) -> set[Expr]:
        """The data whose very values were used."""
        questions = (q.args[0] if isinstance(q, Asked) else q for q in self.answers)
        return {q for q in questions if isinstance(q, Datum)}

    def agree(self, answers: Answers) -> bool:
        return all(self._answer(question) == answer for question, answer in answers.items())

    def _answer(self, expr: Expr) -> fmpq | None:
        if isinstance(expr, Asked):
            expr = expr.args[0]
        if expr not in self._known:
            self._known[expr] = self._rational(expr, None)
        return self._known[expr]

    def _rational(self, expr: Expr, at: Data | None) -> fmpq | None:
        try:
            exact = self.evaluator.exact(expr, at)
            if exact is None and is_condition(expr):
                return {YES: fmpq(1), NO: fmpq(0)}.get(decide(expr, self.evaluator, at=at))
        except Undefined:
            return None
        return exact if isinstance(exact, fmpq) else None
