"""The Bayes factor after each observation, and when it first becomes decisive."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

from flint import arb, fmpq
from sympy import Expr

from symbayes.analyses.answer import digits_of, wanted
from symbayes.analyses.question import Question, Target
from symbayes.analyses.repetition import (
    Repetition,
    Value,
    about,
    asked,
    chart,
    count_target,
    divided,
    fraction,
    labelled,
    side,
    thresholds,
)
from symbayes.analyses.sequential_records import record_of
from symbayes.analyses.template import chosen, command_named
from symbayes.errors import InputError, OutOfReach, Undefined
from symbayes.evaluate.enclosure import Enclosure, Estimated, Proved
from symbayes.evaluate.evaluator import Evaluator
from symbayes.precision import precision
from symbayes.read.numbers import count
from symbayes.report import Cell, Panel, Table

OWN = ("crossing", "crossing.bf")


@Repetition
def sequential(
    command: object,
    /,
    *arguments: object,
    outcomes: object = None,
    threshold: object = None,
    every: object = 1,
    track: Sequence[str] = (),
    **keywords: Any,
) -> Question:
    """Repeat a command on the first 1, 2, 3, … observations: the `outcomes`, its `data`, or its model's."""
    options, own = divided(keywords)
    record = record_of(command_named(command), arguments, own, outcomes)
    stride, (low, high) = int(count(every, "--every", 1)), thresholds(threshold)
    sizes = [*range(stride, record.length, stride), record.length]
    last, engine = record.question(record.length), options.get("engine", "auto")
    if not last.contests:
        raise InputError("sequential follows one Bayes factor. Give two hypotheses, or choose a --plan.")
    contest = last.contests[0]
    others = wanted(last, [*track, *(name for name in asked(options) if name not in OWN)], "--track")
    names, label = [*dict.fromkeys([*chosen(last, ()), *others])], last.targets[contest.target].label
    rows = cache(lambda: record.cells(sizes, names, digits_of(options), engine))

    @cache
    def crossing() -> _Crossing | OutOfReach:
        try:
            return _first_crossing(zip(sizes, (row[0] for row in rows()), strict=True), value, low, high)
        except OutOfReach as error:
            return error

    def first() -> tuple[int, bool]:
        if isinstance(found := crossing(), OutOfReach):
            raise found
        if not found.way:
            stays = "stays" if found.proved else "is estimated to stay"
            raise Undefined(f"{label} {stays} between {fraction(low)} and {fraction(high)}")
        return found.size, found.proved

    def value(n: int, name: str = names[0]) -> Value:
        return Value.of(record.question(n), name, engine)

    def at_last(name: str) -> Expr:
        return value(record.length, name).alone()

    targets = {
        name: Target(f"{last.targets[name].label} after all {record.length}", partial(at_last, name))
        for name in names
    }
    targets["crossing"] = count_target("first decisive after", first, side=True)
    targets["crossing.bf"] = Target(
        f"{label} there", lambda: labelled(value(first()[0]).alone(), first()[1]), side=True, rough=True
    )

    def verdicts(_: Evaluator) -> list[str]:
        if isinstance(found := crossing(), OutOfReach) or not found.way:
            return []
        level, winner = (high, contest.first) if found.way > 0 else (low, contest.second)
        reaches = "first reaches" if found.proved else "is estimated first to reach"
        return [f"{label} {reaches} {fraction(level)}, in favour of {winner}, at observation {found.size}."]

    def tables(_: Evaluator) -> list[Table]:
        cells = tuple((str(n), *row) for n, row in zip(sizes, rows(), strict=True))
        return [Table("After each observation", ("n", *names), cells, main=True)]

    def panels(_: Evaluator) -> list[Panel]:
        values = [_enclosure(row[0]).ball for row in rows()]
        panel = chart(
            f"{label} as the data arrive", "observations", label, sizes, values, [low, fmpq(1), high]
        )
        found = crossing()
        if isinstance(found, OutOfReach) or not found.way:
            return [panel]
        return [replace(panel, x_marks=((found.size, f"decisive at {found.size}"),))]

    def notes() -> list[str]:
        blank = sum(row[0] == "" for row in rows()) if rows.cache_info().currsize else 0
        return [f"At {blank} of the sizes the test has no answer, so those rows are blank."] if blank else []

    return about(
        last, title=f"{last.title}, as the data arrive", targets=targets, tables=tables, verdicts=verdicts,
        panels=panels, notes=notes,
    )  # fmt: skip


class _Crossing(NamedTuple):
    size: int
    way: int  # 1 for the upper threshold, −1 for the lower, and 0 if neither is reached
    proved: bool


def _first_crossing(
    factors: Iterable[tuple[int, Cell]], value: Callable[[int], Value], low: fmpq, high: fmpq
) -> _Crossing:
    """A tie reaches a threshold. A size at which the test has no answer is passed over, but no other."""
    proved = True
    for n, cell in factors:
        known = _enclosure(cell)
        for way, level in [(1, high), (-1, low)]:
            try:
                found = side(known, level, partial(value, n))
            except InputError:
                break
            except OutOfReach as error:
                raise OutOfReach(f"observation {n} may be the first decisive one: {error}") from None
            if found.sign is None:
                raise OutOfReach(f"after observation {n}, the factor cannot be told from {fraction(level)}")
            proved &= found.proved
            if found.sign != -way:
                return _Crossing(n, way, proved)
    return _Crossing(0, 0, proved)


def _enclosure(cell: Cell) -> Enclosure:
    """All that a rounded decimal may stand for."""
    if isinstance(cell, str) or not cell.digits:
        return Estimated(arb.nan())
    with precision(64):
        ball = arb(cell.decimal) * (1 + arb(0, arb(10) ** (1 - cell.digits)))
    return Estimated(ball) if cell.status == "estimated" else Proved(ball)
