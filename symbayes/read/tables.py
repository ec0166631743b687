"""Tables as people save them: where the header is, which columns are meant, and what they hold."""

import re
import unicodedata
from collections import deque
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice, takewhile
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
        self.height = grid.height  # at least the number of rows, for a progress bar
        self._grid, self._header_row, self._wanted = grid, header[0], wanted
        self.convention = self._convention()
        self.number, self.label = self.convention.number, self.convention.label
        self.rows = self.reread()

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

    def reread(self) -> Generator[Row, None, None]:
        """The rows from the top again, apart from `rows`."""
        width, top = len(self.header), self._header_row
        for row, cells in self._grid.rows():
            if row > top:
                yield row, cells if len(cells) == width else _fitted(cells, width, self._grid.delimiter)

    def _convention(self) -> Convention:
        """Only the columns in use can show that a mark groups thousands; the others may hold anything."""
        sample = [cells for _, cells in islice(self.reread(), SAMPLE_ROWS)]
        used = [i for i in map(self.find, self._wanted) if i is not None] or range(len(self.header))
        marks = decimal_marks(cells[i] for cells in sample for i in used)
        thousands = {".", ","} - marks if marks else set()
        if not marks and self._grid.delimiter != ",":
            marks = decimal_marks(cell for cells in sample for cell in cells)
        marks = marks or {"," if self._grid.delimiter == ";" else "."}
        return Convention(
            self.source, self.header, marks.pop() if len(marks) == 1 else "", "".join(thousands)
        )


def _key(name: str) -> str:
    return re.sub(r"^#|[\s_\ufeff\u200b]", "", unicodedata.normalize("NFKC", name).casefold())


def _fitted(cells: list[str], width: int, delimiter: str) -> list[str]:
    fitted = cells[:width] + [""] * (width - len(cells))
    if isinstance(cells[0], Malformed):
        return malformed(fitted, cells[0].fault)
    if any(cells[width:]):
        fitted[-1] = delimiter.join(cells[width - 1 :])
        return malformed(
            fitted,
            f"'{shown(delimiter.join(cells))}' has {len(cells)} cells, but the header has {width}. "
            f"Name every column, and put quotes around a value that contains {delimiter!r}.",
        )
    return fitted


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _matches(cells: Sequence[str], wanted: Collection[str]) -> int:
    return len({_key(cell) for cell in cells} & {_key(name) for name in wanted})


def _has_number(cells: Sequence[str]) -> bool:
    return any(map(is_number, cells))


def _unaided_header(rows: list[Row]) -> Row | None:
    """The fullest row of words above the first row of data. A title is narrower, or set off by a gap."""
    usual = median_low([_filled(cells) for _, cells in rows if _has_number(cells)] or [0])
    above = takewhile(lambda row: _filled(row[1]) < usual or not _has_number(row[1]), rows)
    words = [row for row in above if not _has_number(row[1])]
    numbers = {number for number, _ in rows}
    return max(words, key=lambda row: (_filled(row[1]), row[0] + 1 in numbers), default=None)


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


def _tables(grids: list[Grid], wanted: Collection[str]) -> Iterator[_Table]:
    for grid in grids:
        rows = list(islice(grid.rows(), HEADER_ROWS))
        if not (header := _header(rows, wanted)):
            continue
        # Under a lone name, a comma is a decimal mark, which the other grids keep.
        if len(header[1]) > 1 or grid.delimiter != ",":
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
    return not grid.sheet and not _unaided_header(list(islice(grid.rows(), HEADER_ROWS)))


def read_columns(
    path: str | Path, wanted: Collection[str], *, ragged: bool = False
) -> dict[str, tuple[fmpq, ...]]:
    """Those of the wanted names that are columns of the file. If `ragged`, a column may end early."""
    with open_sheet(path, wanted) as sheet:
        columns = _columns(sheet, wanted)
        _check_size(sheet, columns.values())
        values: dict[int, list[fmpq]] = {column: [] for column in columns.values()}
        ended: dict[int, int] = {}
        last: deque[Row] = deque(maxlen=6)
        for row, cells in sheet.rows:
            last.append((row, cells))
            for column, found in values.items():
                if ragged and not cells[column] and not isinstance(cells[column], Malformed):
                    ended.setdefault(column, row)
                elif column in ended:
                    sheet.label("", ended[column], column)  # It was a gap, not the end.
                else:
                    found.append(sheet.number(cells[column], row, column))
        _check_no_summary(sheet.source, last)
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


def _check_size(sheet: Sheet, columns: Collection[int]) -> None:
    """A file that may be too long is counted before any value is kept."""
    if sheet.height * len(columns) > MAX_VALUES:
        values = (None for _, cells in sheet.reread() for column in columns if cells[column])
        for _ in islice(values, MAX_VALUES, None):
            raise InputError(f"{sheet.source}: passes the limit of 10 million data values. Give fewer rows.")


def _check_no_summary(source: str, last: Sequence[Row]) -> None:
    """A total at the foot of a table would pass for one more observation."""
    for row, cells in islice(last, 1, None):
        for cell in cells:
            if _SUMMARY.fullmatch(cell) and cell not in last[0][1]:
                raise InputError(
                    f"{source}, row {row}: '{cell}' marks a summary of the rows above. "
                    "Delete the row, or change its label if it is an observation."
                )
