"""A file as numbered rows of text: one grid for each sheet of a workbook, or each way to split a text."""

import csv
import re
import shutil
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from symbayes.errors import InputError
from symbayes.read.cells import Stored, is_number, malformed

Row = tuple[int, list[str]]

_DELIMITERS = "\t;,|"
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OPEN_QUOTE = 'a quotation mark (") opens a cell and is not closed. Close it or remove it.'


@dataclass(frozen=True)
class Grid:
    rows: Callable[[], Generator[Row, None, None]]  # from the top at each call, without the empty rows
    count: Callable[[], int]  # the rows, counted quickly: a line break in a cell may add one
    delimiter: str = ""
    sheet: str = ""


@contextmanager
def open_grids(path: str | Path, source: str) -> Iterator[list[Grid]]:
    """The likeliest grid comes first."""
    with ExitStack() as stack:
        try:
            file = Path(path)
            if path == "-" or not file.is_file():  # A pipe can be read only once, so it is kept on disk.
                stream = sys.stdin.buffer if path == "-" else stack.enter_context(file.open("rb"))
                file = Path(stack.enter_context(TemporaryDirectory())) / "table"
                with file.open("wb") as copy:
                    shutil.copyfileobj(stream, copy)
            with file.open("rb") as start:
                is_workbook = start.read(4) in _WORKBOOK_SIGNATURES
            grids = _sheets(file, source) if is_workbook else _splittings(file, source)
        except OSError as error:
            raise InputError(f"{source}: cannot be read ({error.strerror}). Check the path.") from None
        yield grids


def _sheets(file: Path, source: str) -> list[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with file.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            visible = [
                sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
            ]
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in visible]
    except CalamineError as error:
        raise InputError(
            f"{source}: not a readable workbook ({error}). Save it as xlsx, ods or CSV, with no password."
        ) from None

    def rows(index: int) -> Generator[Row, None, None]:
        table: Any = sheets[index].to_python(skip_empty_area=False, preserve_errors=True)
        for row, values in enumerate(table, 1):
            if any(cells := [_text(value) for value in values]):
                yield row, cells

    def count(index: int) -> int:
        return sum(1 for _ in rows(index))

    return [Grid(partial(rows, i), partial(count, i), sheet=name) for i, name in enumerate(visible)]


def _text(value: object) -> str:
    if type(value) in (int, float):
        return Stored(repr(value).removesuffix(".0"))
    return str(getattr(value, "value", value)).strip()  # An error's value is its text, such as #DIV/0!.


def _splittings(file: Path, source: str) -> list[Grid]:
    from clevercsv import Detector
    from clevercsv.encoding import get_encoding

    if not (encoding := get_encoding(file)):
        raise InputError(f"{source}: holds binary data or control characters. Save it as CSV, xlsx or ods.")
    # The detector sees only the start of a long file, and a file that starts as ASCII may go on as UTF-8.
    encoding = "utf-8" if encoding == "ascii" else encoding

    def lines() -> Generator[str, None, None]:
        with file.open(encoding=encoding, errors="backslashreplace") as text:
            yield from text

    sample = "".join(line[:500] for line in islice(lines(), 50)).replace(
        "\0", ""
    )  # The detector refuses NUL.
    if declared := re.match(r'"?sep=([^\w"\n])"?[,;\t]*\n', sample, re.IGNORECASE):
        delimiters = [declared[1], "\t"]
    else:
        dialect = Detector().detect(sample, delimiters=_DELIMITERS) if sample.strip() else None
        present = [d for d in _DELIMITERS if d in sample or d == "\t"]
        delimiters = sorted(present, key=lambda d: not dialect or d != dialect.delimiter)

    def count() -> int:
        return sum(1 for line in lines() if line.lstrip(' "\n' + _DELIMITERS)) - bool(declared)

    def rows(delimiter: str) -> Generator[Row, None, None]:
        return _records(islice(enumerate(lines(), 1), bool(declared), None), delimiter)

    return [Grid(partial(rows, delimiter), count, delimiter) for delimiter in delimiters]


def _records(lines: Iterator[tuple[int, str]], delimiter: str) -> Generator[Row, None, None]:
    """A stray quotation mark spoils its own row only: the lines that it would swallow are read again."""
    again: list[tuple[int, str]] = []

    def unread() -> Iterator[tuple[int, str]]:
        while numbered := again.pop() if again else next(lines, None):
            yield numbered

    def following(taken: list[tuple[int, str]]) -> Iterator[str]:
        for numbered in unread():
            taken.append(numbered)
            yield numbered[1]

    for row, line in unread():
        if '"' not in line:
            cells = line.split(delimiter)
        else:
            taken: list[tuple[int, str]] = []
            try:
                cells = _quoted(line, following(taken), delimiter)
                if taken and any(_alike(line, other, delimiter) for _, other in taken):
                    raise csv.Error
            except csv.Error:
                again += reversed(taken)
                yield row, malformed(map(str.strip, line.split(delimiter)), _OPEN_QUOTE)
                continue
        # In a lone column, "" is how a missing value is told from an empty line.
        if (any(cells := list(map(str.strip, cells))) and not line.startswith("```")) or line == '""\n':
            yield row, cells


def _quoted(line: str, following: Iterator[str], delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    if not cells[-1].endswith("\n"):  # Every quotation closes on this line.
        return cells
    return next(csv.reader(chain([line], following), delimiter=delimiter, skipinitialspace=True, strict=True))


def _alike(line: str, other: str, delimiter: str) -> bool:
    """Whether two lines are two rows, as between ditto marks, and not one row with a line break in a cell."""
    these, those = ([is_number(cell.strip()) for cell in text.split(delimiter)] for text in (line, other))
    return any(these) and these == those
