"""The cells of a table as numbers, whichever mark their writer used for decimals and for thousands."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from flint import fmpq

from symbayes.errors import InputError, excerpt
from symbayes.read import numbers


class Stored(str):
    """A number that a workbook holds as a number. Its point is a decimal point in every locale."""


class Malformed(str):
    """A cell of a row that does not fit its table. Reading it raises the row's fault."""

    fault: str


def malformed(cells: Iterable[str], fault: str) -> list[str]:
    row = [Malformed(cell) for cell in cells]
    for cell in row:
        cell.fault = fault
    return list(row)


def _spelling(point: str, groups: str) -> re.Pattern[str]:
    # Thousands go in threes, with one separator throughout, and never with an exponent.
    separator = f"[{groups}'’ \u00a0\u2009\u202f]"
    whole = rf"[0-9]*|[1-9][0-9]{{0,2}}(?P<group>{separator})[0-9]{{3}}(?:(?P=group)[0-9]{{3}})*(?!.*[eE])"
    return re.compile(
        rf"(?P<sign>[+−–-]?)(?=[{point}]?[0-9])(?P<whole>{whole})(?:[{point}](?P<places>[0-9]*))?"
        r"(?P<tail>(?:[eE][+−-]?[0-9]+)?\s*%?)"
    )


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
_SHORT = re.compile(r"(-?[0-9]{1,40})(?:([.,])([0-9]{1,40}))?(?:[eE]([+-]?[0-9]{1,3}))?").fullmatch
_TWO_FACED = re.compile(r"[+−–-]?[1-9][0-9]{0,2}([.,])[0-9]{3}\s*%?").fullmatch


def _readings(cell: str) -> dict[str, str]:
    """The cell in plain spelling, under each decimal mark that makes it a number."""
    return {
        mark: "-" * (m["sign"] not in "+")
        + re.sub(r"\D", "", m["whole"])
        + f".{m['places'] or ''}{m['tail']}"
        for mark, spelling in _SPELLINGS.items()
        if (m := spelling.fullmatch(cell))
    }


def is_number(cell: str) -> bool:
    return any(spelling.fullmatch(cell) for spelling in _SPELLINGS.values())


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that some cell proves to be decimal: 1,5 and 1.234,5 prove the comma; 1,234 does not."""
    typed = (_readings(cell) for cell in cells if type(cell) is str and not cell.isdigit())
    return {mark for readings in typed if len(readings) == 1 for mark in readings}


def shown(cell: str) -> str:
    """A cell in a message: short, on one line, and with no control code."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in excerpt(cell))


@dataclass(frozen=True, slots=True)
class Convention:
    """All that it takes to read one file's cells. It pickles, for worker processes."""

    source: str
    header: tuple[str, ...]
    decimal: str = "."  # the mark that is decimal in 1.234 or 1,234, if either is known to be
    thousands: str = ""  # the mark that is known to group digits there

    def place(self, row: int, column: int | str) -> str:
        name = column if isinstance(column, str) else self.header[column] or str(column + 1)
        return f"{self.source}, row {row}, column {shown(name)}"

    def label(self, cell: str, row: int, column: int | str) -> str:
        """The text of a cell that must hold something."""
        if isinstance(cell, Malformed):
            raise InputError(f"{self.source}, row {row}: {cell.fault}")
        if not cell:
            raise InputError(
                f"{self.place(row, column)}: the value is missing. Fill it in, or delete the row."
            )
        return cell

    def number(self, cell: str, row: int, column: int | str) -> fmpq:
        if type(cell) is str:  # The usual cells take a short cut, as a batch reads millions.
            if cell.isdigit() and cell.isascii() and len(cell) < 40:
                return fmpq(int(cell))
            if short := _SHORT(cell):
                whole, mark, places, exponent = short.groups("")
                if mark == self.decimal or not _TWO_FACED(cell):
                    digits, scale = int(whole + places), int(exponent or 0) - len(places)
                    return fmpq(digits, 10**-scale) if scale < 0 else fmpq(digits * 10**scale)
        self.label(cell, row, column)
        place = self.place(row, column)
        if isinstance(cell, Stored) or re.fullmatch(r"[+−-]?[0-9]+ */ *[0-9]+", cell):
            return numbers.number(cell, place)
        if not (readings := _readings(cell)):
            raise InputError(
                f"{place}: '{shown(cell)}' is not a number. Write one like 3 or 0.25, or delete the row."
            )
        if not (doubt := _TWO_FACED(cell)):
            return numbers.number(readings.popitem()[1], place)
        if doubt[1] in (self.decimal, self.thousands):
            return numbers.number(readings[self.decimal], place)
        small, large = cell.replace(",", "."), cell.replace(doubt[1], "")
        padded = re.sub(r"[.,][0-9]{3}", r"\g<0>0", cell)
        raise InputError(
            f"{place}: '{cell}' is ambiguous: it may be {small} or {large}, and nothing settles which. "
            f"Write {padded} or {large}."
        )
