"""A formula drawn in two dimensions, in a terminal's characters."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from symbayes.render.characters import SUPERSCRIPTS, cells, padded
from symbayes.render.layout import (
    MINUS,
    Array,
    Binding,
    Binomial,
    Fence,
    Fraction,
    Indexed,
    Joint,
    Node,
    Operator,
    Pile,
    Raised,
    Root,
    Row,
    Word,
    bound,
    first_of,
)
from symbayes.render.oneline import line, small

_TALL = {"(": "⎛⎜⎝", ")": "⎞⎟⎠", "[": "⎡⎢⎣", "]": "⎤⎥⎦", "|": "│││"}
_JOINTS = {"": " ", "·": " · "}
_BRIEF = 24  # a script of up to this many characters is written on one line


class Box(NamedTuple):
    lines: Sequence[str]  # all of one width
    axis: int = 0  # the line that the neighbours stand on

    @property
    def width(self) -> int:
        return cells(self.lines[0])


def width(node: Node) -> int:
    return draw(node).width


@lru_cache(maxsize=1 << 12)
def draw(node: Node) -> Box:
    match node:
        case Word() | Indexed():
            return Box([line(node)])
        case Joint(sign):
            return Box([_JOINTS.get(sign, line(node))])
        case Row((sign, rest)) if sign is MINUS and isinstance(first_of(rest), Fraction):
            return beside([Box(["− "]), draw(rest)])  # or the minus would join the bar
        case Row(items):
            return beside(map(draw, items))
        case Fraction(above, below):
            top, bottom = draw(above), draw(below)
            # The main bar overhangs the bars within it.
            bar = max(top.width, bottom.width) + 2 * any("─" in s for s in (*top.lines, *bottom.lines))
            return _centred([top, Box(["─" * bar]), bottom], len(top.lines))
        case Binomial(above, below):
            top, bottom = draw(above), draw(below)
            return _fenced(_centred([top, Box([" "]), bottom], len(top.lines)), "()")
        case Raised(base, exponent):
            return _raised(draw(base), exponent)
        case Fence(inner, pair):
            return _fenced(draw(inner), pair)
        case Root(inner):
            return beside([Box(["√"]), draw(bound(inner, Binding.ATOM))])
        case Operator("∫", lower, upper):
            hi, lo = (line(limit) if limit else "" for limit in (upper, lower))
            return _flush(["⌠" + hi, "⎮", "⌡" + lo], 1)
        case Operator(sign, lower, upper):
            if not (lower and upper):
                return Box([line(node)])
            return _centred([_script(upper), Box([sign]), _script(lower)], len(_script(upper).lines))
        case Array(rows):
            widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
            spread = [
                [_centred([draw(x)], draw(x).axis, w + 2) for x, w in zip(r, widths, strict=True)]
                for r in rows
            ]
            return _piled([beside(row) for row in spread])
        case Pile(lines):
            return _piled([draw(part) for part in lines])


def beside(boxes: Iterable[Box]) -> Box:
    boxes = list(boxes) or [Box([""])]
    up = max(box.axis for box in boxes)
    height = up + max(len(box.lines) - box.axis for box in boxes)
    columns = []
    for box in boxes:
        blank, top = [" " * box.width], up - box.axis
        columns.append(blank * top + list(box.lines) + blank * (height - top - len(box.lines)))
    return Box(["".join(row) for row in zip(*columns, strict=True)], up)


def _flush(lines: Sequence[str], axis: int) -> Box:
    widest = max(map(cells, lines))
    return Box([padded(text, widest) for text in lines], axis)


def _centred(boxes: list[Box], axis: int, least: int = 0) -> Box:
    widest = max(least, *(box.width for box in boxes))
    return Box(
        [padded(" " * ((widest - b.width) // 2) + text, widest) for b in boxes for text in b.lines], axis
    )


def _piled(boxes: list[Box]) -> Box:
    gap = [""] * any(len(box.lines) > 1 for box in boxes)
    lines = [text for box in boxes for text in (*gap, *box.lines)][len(gap) :]
    return _flush(lines, (len(lines) - 1) // 2)


def _fenced(box: Box, pair: str) -> Box:
    def side(sign: str) -> Box:
        if len(box.lines) <= 2 and box.axis == len(box.lines) - 1:  # an exponent needs no taller one
            return Box([sign])
        top, middle, bottom = list(_TALL[sign])
        return Box([top, *middle * (len(box.lines) - 2), bottom], box.axis)

    return beside([side(pair[0]), box, side(pair[1])])


def _raised(base: Box, exponent: Node) -> Box:
    shoulder = base.axis - next(
        i for i, text in enumerate(base.lines) if not text.endswith(" ") or i == base.axis
    )
    digits = small(exponent, SUPERSCRIPTS)
    script = [*([digits] if digits else [*_script(exponent).lines, ""]), *[""] * shoulder]
    return beside([base, _flush(script, len(script) - 1)])


def _script(node: Node) -> Box:
    """An exponent or a limit: on one line, and set close."""
    text = line(node).replace(" ", "")
    return Box([text]) if len(text) <= _BRIEF and not isinstance(node, Pile) else draw(node)
