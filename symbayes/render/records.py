"""A report for other programs: JSON and CSV."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from io import StringIO

from symbayes.render.characters import printable
from symbayes.render.document import conditions
from symbayes.render.oneline import line
from symbayes.render.typeset import typeset
from symbayes.report import Cell, Quantity, Report, Step

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?%?")


def exact_text(q: Quantity) -> str:
    if q.fraction is not None:
        return str(q.fraction)
    return "" if q.closed_form is None else line(typeset(q.closed_form, full=True))


def as_json(report: Report) -> str:
    return json.dumps(_record(report), indent=2) + "\n"


def _record(report: Report) -> dict[str, object]:
    record: dict[str, object] = {
        "schema": 1,
        "title": report.title,
        "quantities": {name: _quantity(q) for name, q in report.items()},
        "hypotheses": [vars(hypothesis) for hypothesis in report.hypotheses],
        "headline": report.headline and _step(report.headline),
        "steps": [_step(step) for step in report.steps],
        "tables": [
            {"title": t.title, "header": t.header, "rows": [[_cell(cell) for cell in row] for row in t.rows]}
            for t in report.tables
        ],
        "verdicts": report.verdicts,
        "checks": [vars(check) | {"true": _cell(check.true)} for check in report.checks],
        "notes": report.notes,
    }
    extras = {
        "conditions": conditions(report),
        "preface": report.preface,
        "parts": [*map(_record, report.parts)],
    }
    return record | {key: value for key, value in extras.items() if value}


def _quantity(q: Quantity) -> dict[str, str | int]:
    record: dict[str, str | int] = {
        "status": q.status,
        "exact": exact_text(q),
        "decimal": q.decimal,
        "digits": q.digits,
        "label": q.label,
        "shortfall": q.shortfall,
    }
    return {key: value for key, value in record.items() if value != ""}


def _cell(cell: Cell) -> object:
    return cell if isinstance(cell, str) else _quantity(cell)


def _step(step: Step) -> dict[str, object]:
    right = step.right
    return {
        "section": step.section,
        "rule": step.rule,
        "reason": step.reason,
        "left": line(typeset(step.left)),
        "relation": step.relation,
        "right": _quantity(right) if isinstance(right, Quantity) else line(typeset(right, step.values, True)),
    }


def csv_cell(cell: Cell) -> str:
    """A cell's text, with an apostrophe before any that a spreadsheet would run as a formula."""
    if not isinstance(cell, str):
        return cell.decimal
    text = printable(cell)
    runs = text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text.strip())
    return "'" + text if runs else text


def as_csv(report: Report) -> str:
    sheet = StringIO()
    csv.writer(sheet, lineterminator="\n").writerows(_rows(report))
    return sheet.getvalue()


def _rows(report: Report) -> Iterator[Iterable[str]]:
    main = next((table for table in report.tables if table.main), None)
    if main is None and report.checks and not report.quantities:
        yield "label", "printed", "true", "status", "verdict", "cause"
        for c in report.checks:
            status = "" if isinstance(c.true, str) else c.true.status
            yield map(csv_cell, (c.label, c.printed, c.true, status, c.verdict, c.cause))
        return
    if main is None:
        yield "name", "status", "exact", "decimal"
        for name, q in report.items():
            # A negative fraction is our own text and a plain number, so it goes unguarded.
            exact = exact_text(q) if q.fraction is not None else csv_cell(exact_text(q))
            yield csv_cell(name), q.status, exact, q.decimal
        return
    statuses = [{cell.status for cell in row if isinstance(cell, Quantity)} for row in main.rows]
    extra = any(statuses) and "status" not in main.header
    yield [*map(csv_cell, main.header), *["status"] * extra]
    for row, found in zip(main.rows, statuses, strict=True):
        weakest = next((status for status in ("estimated", "certified", "exact") if status in found), "")
        yield [*map(csv_cell, row), *[weakest] * extra]
