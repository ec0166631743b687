"""A report as plain text in 80 columns."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from symbayes.render.blocks import Block, Digits, Equation, Grid, Heading, Paragraph, plain
from symbayes.render.characters import WIDTH, cells, folded_decimal, padded, printable, wrapped
from symbayes.render.document import shortfalls
from symbayes.render.drawing import Box, beside, draw
from symbayes.render.oneline import line
from symbayes.report import Quantity, Report

_INDENT = "  "


def text(blocks: Sequence[Block], flat: bool = False) -> str:
    """With `flat`, formulas are written on one line, for a terminal without box-drawing characters."""
    lines: list[str] = []
    for before, block in zip((None, *blocks), blocks, strict=False):
        captioned = isinstance(before, Paragraph) and not before.text
        if lines and not captioned and not isinstance(block, Digits):
            lines.append("")
        lines += _lines(block, flat)
    return "".join(each.rstrip() + "\n" for each in lines)


def bare(report: Report) -> str:
    return "".join(_plainest(q) + "\n" for q in report.values())


def _plainest(q: Quantity) -> str:
    """A whole number needs no zeros after its point."""
    whole = q.fraction is not None and q.fraction.q == 1 and "e" not in q.decimal
    return q.decimal.partition(".")[0] if whole else q.decimal


def asides(report: Report) -> list[str]:
    """What bare decimals leave unsaid, for standard error."""
    said = [f"{name} is estimated, not proved." for name, q in report.items() if q.status == "estimated"]
    said += [f"Short of the digits asked for: {each}" for each in shortfalls(report)]
    for check in report.checks:
        true = check.true if isinstance(check.true, str) else check.true.decimal
        said.append(
            f"{check.verdict}: {check.label}, printed {check.printed}, true {true}. {check.cause}".strip()
        )
    return [printable(each) for each in (*said, *report.notes)]


def _lines(block: Block, flat: bool) -> list[str]:
    match block:
        case Heading(words, level):
            lines = wrapped(words, WIDTH)
            return lines if level == 1 else [*lines, "─·"[level > 2] * max(map(cells, lines))]
        case Paragraph(words, lead):
            return wrapped(f"{lead} {words}".strip(), WIDTH)
        case Digits(decimal):
            return [_INDENT + piece for piece in folded_decimal(decimal)]
        case Equation():
            return [_INDENT + each for each in (_flat(block) if flat else _equation(block))]
        case Grid():
            return list(_grid(block))
    return []


def _equation(equation: Equation) -> Iterator[str]:
    left, rows = equation.set(WIDTH - len(_INDENT))
    margin = draw(left) if left else Box([""])
    blank = Box([" " * margin.width])
    boxes = [beside([blank if i or equation.continued else margin, draw(row)]) for i, row in enumerate(rows)]
    tall = any(len(box.lines) > 1 for box in boxes)
    for i, box in enumerate(boxes):
        yield from [""] * (tall and i > 0)
        yield from box.lines


def _flat(equation: Equation) -> list[str]:
    return wrapped(line(equation.left) + line(equation.right()), WIDTH - len(_INDENT))


def _grid(grid: Grid) -> Iterator[str]:
    if grid.title:
        yield from wrapped(grid.title, WIDTH)
    indent = _INDENT * grid.headed
    widths, gap = grid.shares(WIDTH - len(indent)), grid.gap(WIDTH - len(indent))
    for row in (grid.header, *grid.rows) if grid.headed else grid.rows:
        entries = [wrapped(plain(entry), max(width, 1)) for entry, width in zip(row, widths, strict=True)]
        for pieces in zip_longest(*entries, fillvalue=""):
            yield indent + (" " * gap).join(map(padded, pieces, widths))
