"""A command's observations in the order in which they came, and its question about the first n of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from symbayes import progress
from symbayes.analyses import samples
from symbayes.analyses.answer import answer
from symbayes.analyses.diagnostic import RESULTS
from symbayes.analyses.question import Question
from symbayes.analyses.sequential_lists import lists_by_row
from symbayes.analyses.shapes import Results, fill, row_of
from symbayes.analyses.tallies import Counts, Tally
from symbayes.analyses.template import Template
from symbayes.errors import InputError, OutOfReach, excerpt
from symbayes.evaluate.evaluator import Engine
from symbayes.model.model import load
from symbayes.read.numbers import items
from symbayes.report import Cell

MAX_OBSERVATIONS = 100_000
SUCCESS = RESULTS | dict.fromkeys(["yes", "h", "heads"], 1) | dict.fromkeys(["no", "t", "tails"], 0)


@dataclass(frozen=True)
class Record:
    length: int
    question: Callable[[int], Question]

    def cells(
        self, sizes: Sequence[int], names: Sequence[str], digits: int, engine: Engine
    ) -> list[list[Cell]]:
        """A row for each size. A cell is blank where the data are as yet too few, or it is out of reach."""

        def cell(question: Question, name: str) -> Cell:
            try:
                return answer(question, {"get": [name], "digits": digits, "engine": engine})[name]
            except (InputError, OutOfReach):
                return ""

        def row(n: int) -> list[Cell]:
            progress.advance("following the data", n, self.length)
            try:
                question = self.question(n)
            except (InputError, OutOfReach):
                return [""] * len(names)
            return [cell(question, name) for name in names]

        return [*map(row, sizes)]


@dataclass(frozen=True)
class Counted(Record):
    tally: Tally
    tables: Sequence[Counts]  # after 1, 2, 3, … observations

    def cells(
        self, sizes: Sequence[int], names: Sequence[str], digits: int, engine: Engine
    ) -> list[list[Cell]]:
        columns = self.tally.columns([self.tables[n - 1] for n in sizes])
        results = fill(Results.blank(names, digits, len(sizes)), self.tally.template, columns, engine=engine)
        return [*map(results.cells, range(len(sizes)))]


def record_of(command: str, arguments: Sequence[object], options: dict[str, Any], outcomes: object) -> Record:
    if outcomes is not None:
        if command not in ("binomial", "multinomial") or "data" in options:
            raise InputError("--outcomes is for binomial and multinomial, in place of --data. Leave it out.")
        options |= {"data": {"outcome": items(outcomes)}}
    if command == "compare":
        record = _of_model(Template.of(command, arguments, options))
    elif command == "diagnostic":
        results = items(options.get("results", "pos"))
        record = _of_lists(
            Template.of(command, arguments, options), len(results), lambda n: {"results": results[:n]}
        )
    elif "data" not in options or arguments:
        short = ", or --outcomes 1,0,1" if command in ("binomial", "multinomial") else ""
        raise InputError(
            f"sequential {command} needs the observations in order, not totals. Give --data FILE{short}."
        )
    elif command in ("binomial", "proportions", "multinomial", "table"):
        record = _of_counts(command, options)
    else:
        record = _of_rows(Template.of(command, (), options))
    if record.length > MAX_OBSERVATIONS:
        raise InputError(f"sequential: the data pass the limit of {MAX_OBSERVATIONS:,} observations.")
    return record


def _of_lists(template: Template, length: int, first: Callable[[int], Mapping[str, object]]) -> Record:
    return Record(length, lambda n: replace(template, options={**template.options, **first(n)}).pose({}))


def _of_model(template: Template) -> Record:
    settings = template.options.get("set") or {}
    lists = lists_by_row(load(template.arguments[0], settings, template.options.get("data")))
    length = len(next(iter(lists.values())))
    return _of_lists(template, length, lambda n: {"set": settings | {k: x[:n] for k, x in lists.items()}})


def _of_rows(template: Template) -> Record:
    data, by = template.options["data"], template.options.get("by")
    names = samples.column_names(data, template.options.get("columns"), range(1, 1000), by, take_all=True)
    names += [by] if by else []
    rows = samples.rows(data, names, names if template.command == "mcnemar" else [by] if by else [])
    columns = dict(zip(names, zip(*rows, strict=True), strict=True))
    return _of_lists(template, len(rows), lambda n: {"data": {k: x[:n] for k, x in columns.items()}})


def _of_counts(command: str, options: dict[str, Any]) -> Counted:
    """The groups and the kinds of outcome are those of all the data, so the hypotheses never change."""
    data, columns, by = (options.pop(name, None) for name in ("data", "columns", "by"))
    if (by is not None) != (command == "proportions"):
        raise InputError(
            "--by names the column of groups, for proportions. " + ("Leave it out." if by else "Give it.")
        )
    names = ([by] if by else []) + samples.column_names(
        data, columns, range(n := 1 + (command == "table"), n + 1), by
    )
    rows = [("", *row)[-2:] for row in samples.rows(data, names, names)]
    if command in ("binomial", "proportions"):
        if odd := [word for _, word in rows if word.lower() not in SUCCESS]:
            raise InputError(
                f"{names[-1]}: '{excerpt(odd[0])}' is not an outcome. Write 1 or 0, or yes or no."
            )
        rows = [(group, "01"[not SUCCESS[word.lower()]]) for group, word in rows]
    groups, kinds = (samples.levels([row[i] for row in rows], names[-i]) for i in (0, 1))
    kinds = (
        ["0", "1"] if command in ("binomial", "proportions") else sorted(kinds) if len(names) == 1 else kinds
    )
    counts, tables = {group: dict.fromkeys(kinds, 0) for group in groups}, []
    for group, kind in rows[: MAX_OBSERVATIONS + 1]:
        counts[group][kind] += 1
        tables.append([[*row.values()] for row in counts.values()])
    tally = Tally.of(command, options, len(groups), len(kinds))
    return Counted(
        len(rows), lambda n: tally.template.pose(row_of(tally.columns([tables[n - 1]]), 0)), tally, tables
    )
