"""A long table's rows as CSV or JSON, a chunk at a time, as `records` would write them whole."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from io import StringIO

from symbayes.read.cells import is_number
from symbayes.render.records import _cell, as_json, csv_cell
from symbayes.report import Cell, Report

# Rows of plain numbers and plain words need no look at each cell.
_WARY = re.compile(r"[^\w\x1f .,/%:()-]|(?<![^\x1f ])-(?![0-9.]+(?:e-?[0-9]+)?\x1f)").search


def csv_lines(rows: Sequence[Sequence[str]], *added: Sequence[str]) -> str:
    """The users' cells, guarded, and beside them columns that are safe as they are."""
    if any("\x1f" in "".join(row) for row in rows) or _WARY("\x1f".join(map("\x1f".join, rows)) + "\x1f"):
        rows = [[cell if is_number(cell) else csv_cell(cell) for cell in row] for row in rows]
    sheet = StringIO()
    csv.writer(sheet, lineterminator="\n").writerows(zip(*zip(*rows, strict=True), *added, strict=True))
    return sheet.getvalue()


def json_lines(rows: Iterable[Sequence[Cell]]) -> str:
    return ",\n".join(f"        {json.dumps([*map(_cell, row)])}" for row in rows)


def json_around(report: Report) -> tuple[str, str]:
    """What comes before the rows, and after them, for a report whose one table is empty."""
    before, _, after = as_json(report).partition('\n      "rows": []')
    return f'{before}\n      "rows": [\n', f"\n      ]{after}"
