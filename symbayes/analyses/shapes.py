"""One question for many rows: the rows that a command treats alike share one derivation.

The command is called once, with watched numbers from one row. That leaves the formulas, and every
question that the command and the derivation asked of the row. The rows that answer alike have the
same formulas. The others are asked in their turn, and a bad one gets the command's own refusal.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from flint import fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses.answer import answer, wanted
from symbayes.analyses.template import Template
from symbayes.errors import InputError, OutOfReach, Undefined
from symbayes.evaluate.evaluator import Engine, residuals
from symbayes.evaluate.many import Many
from symbayes.evaluate.many_floats import ManyFloats
from symbayes.evaluate.sieve import agreeing
from symbayes.notation import data_of
from symbayes.read.watched import Watch, Watched
from symbayes.report import Quantity

Columns = Mapping[str, Sequence[Any]]  # a fraction or a text in each row

MOST_SHAPES = 48  # each one tests all the rows that are left


@dataclass(frozen=True)
class Shape:
    """Some rows, and the formulas that hold for them. A row that is to be done alone has none."""

    rows: Sequence[int]
    many: Many | None = None
    formulas: Sequence[Expr] = ()


def shapes(
    template: Template, names: Sequence[str], columns: Columns, rows: Sequence[int], kind: type[Many] = Many
) -> Iterator[Shape]:
    """Each of the rows is in one shape."""
    texts = [name for name, column in columns.items() if not {*map(type, column)} <= {fmpq}]
    for group in _grouped(
        rows, [[x if isinstance(x, str) else None for x in columns[name]] for name in texts]
    ):
        varying = [name for name, column in columns.items() if not isinstance(column[group[0]], str)]
        yield from _shapes(template, names, columns, group, varying, kind)


def _grouped(rows: Sequence[int], keys: Sequence[Sequence[Any]]) -> list[Sequence[int]]:
    if not keys:
        return [rows] if rows else []
    groups = defaultdict(list)
    for i in rows:
        groups[tuple(str(key[i]) for key in keys)].append(i)
    return list(groups.values())


def _shapes(
    template: Template,
    names: Sequence[str],
    columns: Columns,
    rows: Sequence[int],
    varying: Sequence[str],
    kind: type[Many],
) -> Iterator[Shape]:
    symbols = {name: nt.Datum(f"column {name}") for name in varying}
    left, found = list(rows), 0
    while left and found < MOST_SHAPES and varying:
        watch, first = Watch(), row_of(columns, left[0])
        try:
            question = template.pose(
                first | {name: Watched(first[name], x, watch) for name, x in symbols.items()}
            )
            formulas = [target.formula() for target in wanted(question, names).values()]
        except Exception:  # The row is posed again with plain numbers, and any fault is reported then.
            yield Shape([left.pop(0)])
            continue
        facts = question.facts
        if any(isinstance(x, nt.Implicit) for e in (*formulas, *facts.answers) for x in data_of(e)):
            break  # A mode or a quantile is found by a method that was chosen for one row.
        definitions = {d: q.formula for d, q in facts.data.items() if isinstance(q, Watched)}
        used = (definitions[d] for d in facts.pinned if d in definitions)
        pinned = watch.pinned.union(*map(data_of, used))
        if free := [name for name, x in symbols.items() if x not in pinned] if pinned else None:
            for group in _grouped(left, [columns[name] for name in varying if name not in free]):
                yield from _shapes(template, names, columns, group, free, kind)
            return
        if pinned:
            break
        many = kind(
            facts.evaluator, {x: [columns[name][i] for i in left] for name, x in symbols.items()}, definitions
        )
        alike = agreeing(many, watch.answers, facts.answers)
        members, found = [left[i] for i in alike], found + 1
        if alike and _bound_alike(template, row_of(columns, members[-1]), many.some(alike[-1:])):
            yield Shape(members, many.some(alike), formulas)
        else:
            yield Shape(members)
        if not alike or alike[0] != 0:
            yield Shape(left[:1])
        done = {left[0], *members}
        left = [i for i in left if i not in done]
    yield Shape(left)


def _bound_alike(template: Template, row: Mapping[str, object], one: Many) -> bool:
    """Compiled code can read a watched number unseen. Another row's data would then come out otherwise."""
    try:
        return bool(template.pose(row).facts.data == one.data()[0])
    except InputError:
        return False


def row_of(columns: Columns, i: int) -> dict[str, Any]:
    return {name: column[i] for name, column in columns.items()}


@dataclass
class Results:
    """For each quantity a column of decimals and one of statuses, both empty where there is no number."""

    names: Sequence[str]
    digits: int
    decimals: list[list[str]]
    statuses: list[list[str]]
    errors: list[str]
    exit_status: int = 0

    @classmethod
    def blank(cls, names: Sequence[str], digits: int, count: int) -> "Results":
        return cls(names, digits, [[""] * count for _ in names], [[""] * count for _ in names], [""] * count)

    def fail(self, row: int, message: str, exit_status: int = 2) -> None:
        if (message := " ".join(message.split("\n"))) not in self.errors[row]:
            self.errors[row] = f"{self.errors[row]} {message}".lstrip()
        self.exit_status = min(self.exit_status or exit_status, exit_status)

    def cells(self, row: int) -> list[Quantity | str]:
        found: Any = (
            (statuses[row], decimals[row])
            for statuses, decimals in zip(self.statuses, self.decimals, strict=True)
        )
        return [Quantity(status, text, self._digits(text, row)) if text else "" for status, text in found]

    def _digits(self, decimal: str, row: int) -> int:
        return (
            len(decimal.partition("e")[0].replace(".", "").lstrip("-0"))
            if decimal.strip("-inf0")
            else self.digits
        )


def fill(
    results: Results, template: Template, columns: Columns, fast: bool = False, engine: Engine = "auto"
) -> Results:
    """Answer each row that has no error yet: in floats if `fast`, then in balls, and at last alone."""
    left = [i for i, error in enumerate(results.errors) if not error]
    for shape in shapes(template, results.names, columns, left) if engine == "auto" else ():
        for at, formula in enumerate(shape.formulas):
            proved = "certified" if residuals(formula) else "exact"
            for kind, status in [(ManyFloats, "estimated")] * fast + [(Many, proved)]:
                _together(
                    shape, formula, kind, status, results.digits, results.decimals[at], results.statuses[at]
                )
    for i in sorted({i for decimals in results.decimals for i in left if not decimals[i]}):
        _alone(results, i, template, row_of(columns, i), engine)
    return results


def _together(
    shape: Shape,
    formula: Expr,
    kind: type[Many],
    status: str,
    digits: int,
    decimals: list[str],
    statuses: list[str],
) -> None:
    if not shape.many or not (open_rows := [j for j, i in enumerate(shape.rows) if not decimals[i]]):
        return
    with suppress(OutOfReach, Undefined):  # each row will be told why
        found = shape.many.taken_as(kind).some(open_rows).decimals(formula, digits)
        for i, decimal in zip(map(shape.rows.__getitem__, open_rows), found, strict=True):
            if decimal:
                decimals[i], statuses[i] = decimal, status


def _alone(results: Results, i: int, template: Template, row: Mapping[str, object], engine: Engine) -> None:
    question = None
    for name, decimals, statuses in zip(results.names, results.decimals, results.statuses, strict=True):
        if decimals[i]:
            continue
        try:
            question = question or template.pose(row)
            q = answer(question, {"get": [name], "digits": results.digits, "engine": engine})[name]
            decimals[i], statuses[i] = q.decimal, q.status
            if q.shortfall:
                results.fail(i, f"{name} has only {q.digits} digits: {q.shortfall}.", 3)
        except (InputError, OutOfReach) as error:
            results.fail(i, str(error), 2 if isinstance(error, InputError) else 3)
        except Exception as error:  # One row must not cost the million others.
            results.fail(i, f"A fault in symbayes stopped this row: {type(error).__name__}: {error}", 3)
