"""The parts of a printed report, whatever the format."""

from dataclasses import dataclass, replace
from typing import Self

from symbayes.render.breaking import broken
from symbayes.render.characters import cells, printable
from symbayes.render.drawing import width
from symbayes.render.layout import Joint, Node, Row
from symbayes.render.oneline import line
from symbayes.report import Panel

_GAP = 2  # the least between the columns of a grid
_MARGIN = 26  # a left side wider than this does not push the lines below it across


@dataclass(frozen=True)
class Style:
    full: bool = False  # long fractions and closed forms are printed whole
    factor: bool = False  # fractions are shown in prime factors too


@dataclass(frozen=True)
class Heading:
    text: str
    level: int


@dataclass(frozen=True)
class Paragraph:
    text: str
    lead: str = ""  # opening words, in bold where there is bold


@dataclass(frozen=True)
class Digits:
    """A decimal too long for a table."""

    text: str


@dataclass(frozen=True)
class Equation:
    left: Node
    sides: tuple[tuple[str, Node], ...]  # each with the relation before it
    continued: bool = False  # the left side is that of the equation above, and is left blank

    def right(self) -> Node:
        return Row(tuple(item for sign, side in self.sides for item in (Joint(sign), side)))

    def set(self, room: int) -> tuple[Node | None, list[Node]]:
        """What stands in the margin, and the lines that stand to the right of it."""
        right, margin = self.right(), width(self.left)
        if margin <= _MARGIN or margin + width(right) <= room:
            return self.left, broken(right, room - margin)
        return None, [
            *([] if self.continued else broken(self.left, room)),
            *broken(right, room),
        ]


Entry = str | Node


@dataclass(frozen=True)
class Grid:
    header: tuple[str, ...]
    rows: tuple[tuple[Entry, ...], ...]
    title: str = ""
    headed: bool = True  # whether the header is shown

    def widths(self) -> list[int]:
        rows = (self.header, *self.rows) if self.headed else self.rows
        return [
            max(cells(printable(s)) for e in column for s in plain(e).split("\n"))
            for column in zip(*rows, strict=True)
        ]

    def fits(self, room: int, gap: int = _GAP) -> bool:
        return sum(self.widths()) + gap * (len(self.header) - 1) <= room

    def gap(self, room: int) -> int:
        return _GAP + self.fits(room, _GAP + 1)

    def columns(self, kept: list[int]) -> Self:
        rows = tuple(tuple(row[i] for i in kept) for row in self.rows)
        return replace(self, header=tuple(self.header[i] for i in kept), rows=rows)

    def without_empty_columns(self) -> Self:
        return self.columns(
            [i for i in range(len(self.header)) if any(row[i] != "" for row in self.rows)] or [0]
        )

    def shares(self, room: int) -> list[int]:
        """The columns' widths, with the widest cut down until all fit."""
        widths = self.widths()
        room -= _GAP * (len(widths) - 1)
        cap = next((c for c in range(room, 1, -1) if sum(min(w, c) for w in widths) <= room), 1)
        return [min(w, cap) for w in widths]


@dataclass(frozen=True)
class Figures:
    """A page draws them in place. LaTeX and Markdown show them only if they are in a file."""

    panels: tuple[Panel, ...]
    file: str = ""


Block = Heading | Paragraph | Digits | Equation | Grid | Figures


def plain(entry: Entry) -> str:
    return entry if isinstance(entry, str) else line(entry)
