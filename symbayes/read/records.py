"""A table that a Python caller holds, read as a file's would be."""

from collections.abc import Collection, Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from numbers import Number
from pathlib import Path
from typing import Any

from symbayes.errors import InputError
from symbayes.read.cells import Convention, Stored
from symbayes.read.grids import Row
from symbayes.read.tables import Sheet, open_sheet

# A file, a mapping of columns or a data frame, or any iterable of mappings.
Source = str | Path | Mapping[str, Iterable[Any]] | Iterable[Mapping[str, Any]]


class Records(Sheet):
    """Rows count from 1, and are read once."""

    def __init__(self, header: Iterable[Any], rows: Iterable[Iterable[Any]], wanted: Collection[str]) -> None:
        self.source, self.header = "the table", tuple(map(str, header))
        self._header_row, self._wanted = 0, wanted
        self.convention = Convention(self.source, self.header)
        self.rows = _numbered(rows)

    def count(self) -> int:
        return 0


def _numbered(rows: Iterable[Iterable[Any]]) -> Generator[Row, None, None]:
    for row, values in enumerate(rows, 1):
        yield row, [*map(_cell, values)]


def _cell(value: object) -> str:
    if isinstance(value, list | tuple):
        nested = any(isinstance(part, list | tuple) for part in value)
        return (";" if nested else ",").join(map(_cell, value))
    if value is None or (isinstance(value, float) and value != value):
        return ""
    return Stored(value) if type(value) is not int and isinstance(value, Number) else str(value).strip()


@contextmanager
def open_source(source: Source, wanted: Collection[str]) -> Iterator[Sheet]:
    if isinstance(source, str | Path):
        with open_sheet(source, wanted) as sheet:
            yield sheet
    elif hasattr(source, "keys"):
        table: Any = source
        columns = {name: table[name] for name in table.keys()}  # noqa: SIM118
        if len(lengths := {*map(len, columns.values())}) > 1:
            raise InputError(
                f"The columns have from {min(lengths)} to {max(lengths)} values. Give each as many."
            )
        yield Records(columns, zip(*columns.values(), strict=True), wanted)
    else:
        records: Iterator[Any] = iter(source)
        if not isinstance(first := next(records, None), Mapping):
            raise InputError("Give the rows as a file, a mapping of columns, or a sequence of mappings.")
        yield Records(first, (_values(record, first) for record in chain([first], records)), wanted)


def _values(record: Mapping[str, Any], first: Mapping[str, Any]) -> Iterable[Any]:
    if extra := record.keys() - first.keys():
        raise InputError(f"A row has {extra.pop()}, which the first row lacks. Give all rows the same names.")
    return map(record.get, first)
