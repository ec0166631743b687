"""Raw observations, from a file or from a mapping of columns, and their exact sums."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flint import fmpq

from symbayes.errors import InputError, excerpt, suggestion
from symbayes.read.numbers import items, number

Numbers = Sequence[fmpq]


@dataclass(frozen=True)
class Summary:
    n: fmpq
    mean: fmpq
    squares: fmpq  # the sum of the squared deviations from the mean

    @staticmethod
    def of(x: Numbers) -> "Summary":
        return Summary(fmpq(len(x)), sum(x) / len(x), scatter(x, x))


def scatter(x: Numbers, y: Numbers) -> fmpq:
    """Σ (xᵢ − x̄)(yᵢ − ȳ). In exact arithmetic the short formula loses nothing."""
    return sum(a * b for a, b in zip(x, y, strict=True)) - sum(x) * sum(y) / len(x)


def instead_of_data(**options: object) -> None:
    if given := [name for name, value in options.items() if value is not None]:
        raise InputError(f"--data and --{given[0].replace('_', '-')} both describe the sample. Keep one.")


def only_with_data(**options: object) -> None:
    if given := [name for name, value in options.items() if value is not None and value is not False]:
        raise InputError(f"--{given[0]} says how to read --data, which is missing. Give --data FILE.")


def required(command: str, example: str, **options: object) -> None:
    if missing := [name for name, value in options.items() if value is None]:
        raise InputError(
            f"{command} needs --{missing[0].replace('_', '-')}. Write {example}, or give --data."
        )


def column_names(
    data: Any, columns: object, sizes: range, by: object = None, take_all: bool = False
) -> list[str]:
    """The columns asked for; or all but `by`, if they are the fewest that the test takes or `take_all`."""
    if columns is not None:
        names = [*map(str, items(columns))]
    elif isinstance(data, str | Path) and data != "-":
        from symbayes.read.tables import open_sheet

        with open_sheet(data, [str(by)] if by else ()) as sheet:
            groups = sheet.find(str(by)) if by else None
            names = [name for i, name in enumerate(sheet.header) if name and i != groups]
    else:
        names = [str(name) for name in _columns(data) if name != by] if not isinstance(data, str) else []
    if len(names) not in sizes or (columns is None and not take_all and len(names) > sizes[0]):
        wanted = (
            f"{sizes[0]}{'' if len(sizes) == 1 else f' or {sizes[1]}' if len(sizes) == 2 else ' or more'}"
        )
        found = f" The data have {excerpt(', '.join(names), 120)}." if columns is None and names else ""
        raise InputError(f"--columns: name {wanted} of the data's columns, with commas between.{found}")
    if len({*names, by}) <= len(names):
        raise InputError("--columns: a column is named twice. Name each once.")
    return names


def numbers(data: Any, names: Sequence[str], ragged: bool = False) -> list[Numbers]:
    """If `ragged`, the columns are separate samples, and may differ in length."""
    if not isinstance(data, str | Path):
        return _from_mapping(data, names, (), ragged)
    from symbayes.read.tables import read_columns

    found = read_columns(data, names, ragged=ragged)
    _all_there(names, found, data)
    return [found[name] for name in names]


def rows(data: Any, names: Sequence[str], labels: Collection[str]) -> list[tuple[Any, ...]]:
    """Each row's cells in these columns: text in those that are `labels`, and numbers in the others."""
    if not isinstance(data, str | Path):
        return list(zip(*_from_mapping(data, names, labels, False), strict=True))
    from symbayes.read.tables import open_sheet

    with open_sheet(data, names) as sheet:
        places = {name: i for name in names if (i := sheet.find(name)) is not None}
        _all_there(names, places, sheet.source, sheet.header)
        readers = [(sheet.label if name in labels else sheet.number, i) for name, i in places.items()]
        return [
            tuple(read(cells[i], row, i) for read, i in readers)
            for row, cells in sheet.observations(places.values())
        ]


def levels(labels: Collection[str], column: str) -> list[str]:
    """The labels in the order in which they first appear."""
    seen: dict[str, str] = {}
    for label in dict.fromkeys(labels):
        if (other := seen.setdefault(label.casefold(), label)) != label:
            raise InputError(
                f"column {excerpt(column)}: '{excerpt(other)}' and '{excerpt(label)}' differ only in case. "
                "Spell them alike if they are one group, or else rename one."
            )
    return list(seen.values())


def groups(data: Any, column: str, by: str) -> dict[str, Numbers]:
    found: dict[str, list[fmpq]] = {}
    for value, label in rows(data, [column, by], [by]):
        found.setdefault(label, []).append(value)
    return {label: found[label] for label in levels(found, by)}


def tally(data: Any, names: Sequence[str]) -> tuple[list[list[str]], Counter[tuple[str, ...]]]:
    """The labels of each of these columns, and how many rows have each combination."""
    seen = Counter(rows(data, names, names))
    return [levels([key[i] for key in seen], name) for i, name in enumerate(names)], seen


def _all_there(
    names: Sequence[str], found: Collection[str], source: object, known: Sequence[str] = ()
) -> None:
    if missing := [name for name in names if name not in found]:
        mend = suggestion(missing[0], known) or "Check its name."
        raise InputError(f"{source}: has no column {excerpt(missing[0])}. {mend}")


def _columns(data: Any) -> Mapping[str, Any]:
    if not hasattr(data, "keys"):
        raise InputError("data: give a file's path, or columns by name, as in {'x': [1.2, 0.7, 1.9]}.")
    return {str(name): data[name] for name in data}


def _from_mapping(data: Any, names: Sequence[str], labels: Collection[str], ragged: bool) -> list[Any]:
    table = _columns(data)
    _all_there(names, table, "data", list(table))

    def cell(value: object, name: str, row: int) -> Any:
        place = f"data {name}, entry {row}"
        if name in labels and (value is None or value != value or not str(value).strip()):
            raise InputError(f"{place}: the value is missing. Fill it in, or delete the row.")
        return str(value).strip() if name in labels else number(value, place)

    columns = [[cell(x, name, i) for i, x in enumerate(items(table[name]), 1)] for name in names]
    if not all(columns) or (not ragged and len({*map(len, columns)}) > 1):
        lengths = " and ".join(str(len(column)) for column in columns)
        raise InputError(f"data: the columns have {lengths} values. Give each one value for every row.")
    return columns
