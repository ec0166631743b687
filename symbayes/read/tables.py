"""Tables as people save them: where the header is, which columns are meant, and what they hold."""

import re
import unicodedata
from collections import deque
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import dropwhile, islice, takewhile
from pathlib import Path
from statistics import median_low

from flint import fmpq

from symbayes.errors import InputError
from symbayes.read.cells import Convention, Malformed, decimal_marks, is_number, malformed, shown
from symbayes.read.grids import Grid, Row, open_grids

MAX_VALUES = 10**7
HEADER_ROWS = 100  # The header is among this many rows,
SAMPLE_ROWS = 1000  # and this many below it settle the decimal mark.

_SUMMARY = re.compile(r"((grand |sub-?)?totals?|sum|summe|gesamt|mean|average|mittelwert) ?:?", re.IGNORECASE)


class Sheet:
    """A table under its header. Cells are stripped, and each row has as many as the header.

    The cells of a malformed row are `Malformed`: `number` and `label` raise its fault, and `rows` goes on.
    """

    def __init__(self, source: str, grid: Grid, header: Row, wanted: Collection[str]) -> None:
        self.source = source
        self.header = tuple(map(str, header[1]))
        self._grid, self._header_row, self._wanted = grid, header[0], wanted
        sample = [cells for _, cells in islice(self._below(), SAMPLE_ROWS)]
        used = {column for column in map(self.find, wanted) if column is not None}
        self.convention = self._convention(sample, used)
        # A row that stops short of a column of numbers may have lost any cell, and the rest have shifted.
        unused = set(range(len(self.header))) - used if used else ()
        self._least = max((i + 1 for i in unused if _all_numbers(sample, i)), default=0)
        self.number, self.label = self.convention.number, self.convention.label
        self.rows = self._fitted_rows()

    def count(self) -> int:
        """The number of rows, from a quick pass of its own. A line break in a cell may add one."""
        above = takewhile(lambda row: row[0] <= self._header_row, self._grid.rows())
        return self._grid.count() - sum(any(cells) for _, cells in above)

    def find(self, name: str) -> int | None:
        """The column of exactly this name, or else the one that differs only in case and spaces."""
        found = [i for i, title in enumerate(self.header) if title == name] or [
            i
            for i, title in enumerate(self.header)
            if _key(title) == _key(name) and title not in self._wanted
        ]
        if len(found) > 1:
            raise InputError(
                f"{self.source}, row {self._header_row}: columns {found[0] + 1} and {found[1] + 1} "
                f"both match the name {name}. Rename one."
            )
        return found[0] if found else None

    def observations(self, columns: Collection[int]) -> Iterator[Row]:
        """The rows, for a caller that pools these columns: within the limit, and with no totals row."""
        if self.count() * len(columns) > MAX_VALUES:
            raise InputError(f"{self.source}: passes the limit of 10 million data values. Give fewer rows.")
        last: deque[Row] = deque(maxlen=6)
        for numbered in self.rows:
            last.append(numbered)
            yield numbered
        if not last:
            raise InputError(f"{self.source}: has no rows below its header. Put the values there.")
        for row, cells in islice(last, 1, None):
            for cell in cells:
                if _SUMMARY.fullmatch(cell) and cell not in last[0][1]:
                    raise InputError(
                        f"{self.source}, row {row}: '{cell}' marks a summary of the rows above. "
                        "Delete the row, or change its label if it is an observation."
                    )

    def _below(self) -> Iterator[Row]:
        return dropwhile(lambda row: row[0] <= self._header_row, self._grid.rows())

    def _fitted_rows(self) -> Generator[Row, None, None]:
        width = len(self.header)
        for row, cells in self._below():
            if len(cells) == width:
                yield row, cells
            elif any(cells):
                yield row, self._fitted(cells, width)

    def _fitted(self, cells: list[str], width: int) -> list[str]:
        fitted, delimiter = cells[:width] + [""] * (width - len(cells)), self._grid.delimiter
        if isinstance(cells[0], Malformed):
            return malformed(fitted, cells[0].fault)
        if any(cells[width:]):
            fitted[-1] = delimiter.join(cells[width - 1 :])
            mend = f"Name every column, and put quotes around a value that contains {delimiter!r}."
        elif len(cells) < self._least:
            mend = f"Write {delimiter!r} between all cells, empty ones too."
        else:
            return fitted
        cause = f"'{shown(delimiter.join(cells))}' has {len(cells)} cell{'s' * (len(cells) > 1)}"
        return malformed(fitted, f"{cause}, but the header has {width}. {mend}")

    def _convention(self, sample: list[list[str]], used: Collection[int]) -> Convention:
        """Only the columns in use can show that a mark groups thousands; the others may hold anything."""
        marks = decimal_marks(
            cell for cells in sample for i, cell in enumerate(cells) if i in used or not used
        )
        thousands = {".", ","} - marks if marks else set()
        if not marks and self._grid.delimiter != ",":
            marks = decimal_marks(cell for cells in sample for cell in cells)
        marks = marks or {"," if self._grid.delimiter == ";" else "."}
        return Convention(
            self.source, self.header, marks.pop() if len(marks) == 1 else "", "".join(thousands)
        )


def _key(name: str) -> str:
    return re.sub(r"^#|[\s_\ufeff\u200b]", "", unicodedata.normalize("NFKC", name).casefold())


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _matches(cells: Sequence[str], wanted: Collection[str]) -> int:
    return len({_key(cell) for cell in cells} & {_key(name) for name in wanted})


def _has_number(cells: Sequence[str]) -> bool:
    return any(map(is_number, cells))


def _all_numbers(rows: list[list[str]], column: int) -> bool:
    return {is_number(cell) for cells in rows for cell in cells[column : column + 1] if cell} == {True}


def _unaided_header(rows: list[Row]) -> Row | None:
    """The fullest row of words above the first row of data. A title is narrower, or a gap or # marks it."""
    usual = median_low([_filled(cells) for _, cells in rows if _has_number(cells)] or [0])
    above = takewhile(lambda row: _filled(row[1]) < usual or not _has_number(row[1]), rows)
    words = [row for row in above if not _has_number(row[1])]
    block = [row for i, row in enumerate(words) if words[-1][0] - row[0] == len(words) - 1 - i]
    return max(block, key=lambda row: (_filled(row[1]), row[1][0][:1] != "#"), default=None)


def _header(rows: list[Row], wanted: Collection[str]) -> Row | None:
    """The row with most of the wanted names. No row that follows a header's data is a header."""
    unaided = _unaided_header(rows)
    named: list[Row] = []
    for row in rows:
        if _has_number(row[1]):
            if any(not _has_number(cells) for _, cells in named):
                break
            if unaided and unaided[0] < row[0] and _filled(unaided[1]) >= _filled(row[1]):
                continue  # A wanted name beside a number is a label here.
        if _matches(row[1], wanted):
            named.append(row)
    return max(
        named,
        key=lambda row: (_matches(row[1], wanted), not _has_number(row[1]), _filled(row[1])),
        default=unaided,
    )


@dataclass(frozen=True)
class _Table:
    grid: Grid
    header: Row
    matches: int
    numeric: float  # the share of numbers among the cells below the header


def _top(grid: Grid) -> list[Row]:
    return [row for row in islice(grid.rows(), HEADER_ROWS) if any(row[1])]


def _tables(grids: list[Grid], wanted: Collection[str]) -> Iterator[_Table]:
    for grid in grids:
        rows = _top(grid)
        if not (header := _header(rows, wanted)):
            continue
        # Under a lone name, a comma is a decimal mark, which splitting at tabs keeps.
        if len(header[1]) > 1 or grid.delimiter in ("", "\t"):
            body = [is_number(cell) for row, cells in rows if row > header[0] for cell in cells if cell]
            yield _Table(grid, header, _matches(header[1], wanted), sum(body) / max(len(body), 1))


def _best(tables: list[_Table], source: str) -> _Table:
    if not tables[0].grid.sheet:
        return max(tables, key=lambda table: (table.matches, len(table.header[1]) > 1, table.numeric))
    best = max(tables, key=lambda table: (table.matches, table.numeric > 0, len(table.header[1]) > 1))
    rivals = [shown(table.grid.sheet) for table in tables if table.numeric and table.matches == best.matches]
    if best.matches and len(rivals) > 1:
        raise InputError(
            f"{source}: the sheets {_listed(rivals)} all have the columns. Hide all but the one to read."
        )
    return best


def _listed(names: Collection[str]) -> str:
    return ", ".join(map(shown, islice(names, 12))) + ", …" * (len(names) > 12)


@contextmanager
def open_sheet(path: str | Path, wanted: Collection[str] = ()) -> Iterator[Sheet]:
    """The table in a file, or for '-' in standard input. The wanted names help to find its header."""
    source = "standard input" if path == "-" else str(path)
    with open_grids(path, source) as grids:
        if not any(next(grid.rows(), None) for grid in grids):
            raise InputError(f"{source}: is empty. Give a row of column names, and the values below it.")
        tables = list(_tables(grids, wanted))
        # Data that only parse as a header when left unsplit have no header.
        if not tables or (not any(table.matches for table in tables) and _headless(grids[0])):
            names = f" ({_listed(wanted)})" if wanted else ""
            raise InputError(f"{source}: has no header. Put a row of column names{names} above the values.")
        table = _best(tables, source)
        if table.grid.sheet and len(grids) > 1:
            source += f", sheet {shown(table.grid.sheet)}"
        sheet = Sheet(source, table.grid, table.header, wanted)
        with closing(sheet.rows):
            yield sheet


def _headless(grid: Grid) -> bool:
    return not grid.sheet and not _unaided_header(_top(grid))


def read_columns(
    path: str | Path, wanted: Collection[str], *, ragged: bool = False
) -> dict[str, tuple[fmpq, ...]]:
    """Those of the wanted names that are columns of the file. If `ragged`, a column may end early."""
    with open_sheet(path, wanted) as sheet:
        columns = _columns(sheet, wanted)
        values: dict[int, list[fmpq]] = {column: [] for column in columns.values()}
        ended: dict[int, int] = {}
        for row, cells in sheet.observations(values):
            for column, found in values.items():
                if ragged and not cells[column] and not isinstance(cells[column], Malformed):
                    ended.setdefault(column, row)
                elif column in ended:
                    sheet.label("", ended[column], column)  # It was a gap, not the end.
                else:
                    found.append(sheet.number(cells[column], row, column))
        for name, column in columns.items():
            if not values[column]:
                raise InputError(f"{sheet.source}: column {name} has no values. Put them below its name.")
        return {name: tuple(values[column]) for name, column in columns.items()}


def _columns(sheet: Sheet, wanted: Collection[str]) -> dict[str, int]:
    names: dict[int, str] = {}
    for name in wanted:
        if (column := sheet.find(name)) is not None and names.setdefault(column, name) != name:
            raise InputError(
                f"{sheet.source}: column {shown(sheet.header[column])} may be {names[column]} or {name}. "
                "Spell it as one of them."
            )
    if not names:
        raise InputError(
            f"{sheet.source}: none of its columns ({_listed([*filter(None, sheet.header)])}) is used. "
            + (f"Name a column after one of: {_listed(sorted(wanted))}." if wanted else "Leave the file out.")
        )
    return {name: column for column, name in names.items()}
