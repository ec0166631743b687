"""A formula broken to fit a line: between terms first, then between factors, then inside them."""

from collections.abc import Callable, Iterator

from symbayes.render.characters import folded
from symbayes.render.drawing import width
from symbayes.render.layout import (
    Array,
    Binomial,
    Fence,
    Fraction,
    Joint,
    Node,
    Pile,
    Raised,
    Root,
    Row,
    Word,
    joined,
)

Measure = Callable[[Node], int]

_NARROWEST = 12
_INDENT = Word("  ", "sign")


def broken(node: Node, room: int, measure: Measure = width) -> list[Node]:
    fitted = _fit(node, room, measure)
    return list(fitted.lines) if isinstance(fitted, Pile) else [fitted]


def _fit(node: Node, room: int, measure: Measure) -> Node:
    room = max(room, _NARROWEST)
    if measure(node) <= room:
        return node

    def inside(part: Node, taken: int) -> Node:
        return _fit(part, room - taken, measure)

    match node:
        case Word(text, style):
            return Pile(tuple(Word(piece, style) for piece in folded(text, room)))
        case Row():
            return _filled(node, room, measure)
        case Fraction(above, below) | Binomial(above, below):
            return type(node)(inside(above, 2), inside(below, 2))
        case Fence(Array(rows), pair):  # a matrix too wide to draw is listed by rows
            return inside(Fence(joined(",", [Fence(joined(",", row), pair) for row in rows]), pair), 0)
        case Fence(inner, pair):
            return Fence(inside(inner, 2), pair)
        case Root(inner):
            return Root(inside(inner, 3))
        case Raised(base, exponent):
            exponent = inside(exponent, min(measure(base), room // 2))
            return Raised(inside(base, measure(Raised(Word(""), exponent))), exponent)
    return node


def _filled(row: Row, room: int, measure: Measure) -> Node:
    lines: list[list[Node]] = [[]]
    used = 0
    for joint, unit in _units(row, None, room - 4, measure):
        piece = [joint, unit] if joint else [unit]
        if lines[-1] and used + sum(map(measure, piece)) > room - 1:
            sign = joint.sign if joint else " "
            if sign == ",":
                lines[-1].append(Word(",", "sign"))
            piece = [_INDENT if sign in (",", " ") else Joint("×" if sign in ("", "·") else sign), unit]
            lines.append([])
            used = 0
        lines[-1] += piece
        used += sum(map(measure, piece))
    rows = tuple(Row(tuple(items), row.binding) for items in lines)
    return Pile(rows) if rows[1:] else rows[0]


def _units(row: Row, joint: Joint | None, room: int, measure: Measure) -> Iterator[tuple[Joint | None, Node]]:
    """The stretches between a row's joints, each with the joint before it and each made to fit."""
    stretches: list[tuple[Joint | None, list[Node]]] = [(joint, [])]
    for item in row.items:
        if isinstance(item, Joint):
            stretches.append((item, []))
        else:
            stretches[-1][1].append(item)
    for before, items in stretches:
        total = sum(map(measure, items))
        if total > room and isinstance(items[-1], Row):
            (_, first), *rest = _units(items[-1], None, room - total + measure(items[-1]), measure)
            yield before, Row((*items[:-1], first))
            yield from rest
        elif items:
            widest = max(items, key=measure)
            fitted = _fit(widest, room - total + measure(widest), measure)
            parts = [fitted if item is widest else item for item in items]
            yield before, Row(tuple(parts)) if parts[1:] else parts[0]
