"""The Bayes factor after each observation, and when it first becomes decisive."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from flint import arb, fmpq
from sympy import Expr

from symbayes.analyses.answer import digits_of, wanted
from symbayes.analyses.question import Contest, Question, Target
from symbayes.analyses.repetition import (
    Repetition,
    Value,
    about,
    asked,
    chart,
    divided,
    fraction,
    thresholds,
    whole,
)
from symbayes.analyses.sequential_records import Record, record_of
from symbayes.analyses.template import chosen, command_named
from symbayes.errors import InputError, Undefined
from symbayes.evaluate.evaluator import Evaluator
from symbayes.precision import precision
from symbayes.read.numbers import count
from symbayes.report import Cell, Panel, Quantity, Table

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
    def crossing() -> tuple[int, int, bool] | None:
        """The size, the way that it leans, and whether all that led up to it is proved."""
        proved = True
        for n, (factor, *_) in zip(sizes, rows(), strict=True):
            if isinstance(factor, Quantity):
                proved &= factor.status != "estimated"
                for level, way in [(high, 1), (low, -1)]:
                    if way * _against(factor, level, record, n, contest) >= 0:
                        return n, way, proved
        return None

    def first() -> tuple[int, int, bool]:
        if not (found := crossing()):
            raise Undefined(f"{label} stays between {fraction(low)} and {fraction(high)}")
        return found

    def value(n: int, name: str) -> Expr:
        return Value.of(record.question(n), name, engine).alone()

    targets = {
        name: Target(
            f"{last.targets[name].label} after all {record.length}",
            partial(value, record.length, name),
        )
        for name in names
    }
    targets["crossing"] = Target("first decisive after", lambda: whole(*first()[::2]), side=True)
    targets["crossing.bf"] = Target(f"{label} there", lambda: value(first()[0], names[0]), side=True)

    def verdicts(_: Evaluator) -> list[str]:
        if not (found := crossing()):
            return []
        level, side = (high, contest.first) if found[1] > 0 else (low, contest.second)
        return [f"{label} first reaches {fraction(level)}, in favour of {side}, at observation {found[0]}."]

    def tables(_: Evaluator) -> list[Table]:
        cells = tuple((str(n), *row) for n, row in zip(sizes, rows(), strict=True))
        return [Table("After each observation", ("n", *names), cells, main=True)]

    def panels(_: Evaluator) -> list[Panel]:
        values = [_ball(row[0]) for row in rows()]
        panel = chart(
            f"{label} as the data arrive", "observations", label, sizes, values, [low, fmpq(1), high]
        )
        found = crossing()
        return [replace(panel, x_marks=((found[0], f"decisive at {found[0]}"),) if found else ())]

    def notes() -> list[str]:
        blank = sum(row[0] == "" for row in rows()) if rows.cache_info().currsize else 0
        return [f"At {blank} of the sizes the test has no answer, so those rows are blank."] * bool(blank)

    return about(
        last, title=f"{last.title}, as the data arrive", targets=targets, tables=tables, verdicts=verdicts,
        panels=panels, notes=notes,
    )  # fmt: skip


def _ball(cell: Cell) -> arb:
    """All that a rounded decimal may stand for."""
    if isinstance(cell, str):
        return arb.nan()
    with precision(64):
        return arb(cell.decimal) * (1 + arb(0, arb(10) ** (1 - cell.digits)))


def _against(factor: Quantity, level: fmpq, record: Record, n: int, contest: Contest) -> int:
    ball = _ball(factor)
    if ball < level or ball > level:
        return 1 if ball > level else -1
    return Value.of(record.question(n), contest.target).against(level)
