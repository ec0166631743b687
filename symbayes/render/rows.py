"""A long table's rows as CSV or JSON, a chunk at a time, as `records` would write them whole."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from io import StringIO

from symbayes.read.cells import is_number
from symbayes.render.records import _cell, as_json, csv_cell
from symbayes.report import Cell, Report

_PLAIN = re.compile(r"[\w .,/%:()+\n-]*").fullmatch
_SIGNED_TEXT = re.compile(r"[+-](?<![^,\n ].)(?![0-9]*\.?[0-9]+(?:e[+-]?[0-9]+)?,)").search


def csv_lines(rows: Sequence[Sequence[str]], *added: Sequence[str]) -> str:
    """The users' cells, guarded, and beside them columns that are safe as they are."""
    columns = [*zip(*rows, strict=True)]
    text = "\n".join(map(",".join, zip(*columns, *added, strict=True))) + "\n"
    # Rows of plain numbers and plain words need no look at each cell.
    marks = len(rows) * (len(columns) + len(added) - 1), len(rows)
    if (text.count(","), text.count("\n")) == marks and _PLAIN(text) and not _SIGNED_TEXT(text):
        return text
    guarded = ([cell if is_number(cell) else csv_cell(cell) for cell in column] for column in columns)
    sheet = StringIO()
    csv.writer(sheet, lineterminator="\n").writerows(zip(*guarded, *added, strict=True))
    return sheet.getvalue()


def json_lines(rows: Iterable[Sequence[Cell]]) -> str:
    return ",\n".join(f"        {json.dumps([*map(_cell, row)])}" for row in rows)


def json_around(report: Report) -> tuple[str, str]:
    """What comes before the rows, and after them, for a report whose one table is empty."""
    before, _, after = as_json(report).partition('\n      "rows": []')
    return f'{before}\n      "rows": [\n', f"\n      ]{after}"
