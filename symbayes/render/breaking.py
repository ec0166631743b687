"""A formula broken to fit a line: between terms first, then between factors, then inside them."""

from collections.abc import Iterator

from symbayes.render.characters import folded, folded_decimal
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
    interleaved,
    joined,
    on_the_level,
    stroked,
)

_NARROWEST = 12
_CRAMPED = 36  # with less room than this, nesting goes no deeper
_LONGEST = 6  # lines; a longer part gives up its bar or its tall brackets, so that a page can end in it
_INDENT = Word("  ", "sign")


def broken(node: Node, room: int) -> list[Node]:
    fitted = _fit(Row(tuple(_opened(node, room, _LONGEST))), room)
    return list(fitted.lines) if isinstance(fitted, Pile) else [fitted]


def _opened(node: Node, room: int, lines: int) -> list[Node]:
    """The node as the items of a row, with each part of more than so many lines written out on the level."""

    def level(part: Node) -> list[Node]:
        return _opened(part, room, lines)

    if width(node) <= room * (1 if isinstance(node, Word) else lines):
        return [node]
    match node:
        case Word(text, "number"):
            pieces = (Word(piece, "number") for piece in folded_decimal(text, max(room - 8, _NARROWEST)))
            return interleaved(" ", pieces)
        case Row(items):
            parts = (
                i if width(i) <= room * lines else fenced
                for i, fenced in zip(items, on_the_level(node), strict=True)
            )
            return [item for part in parts for item in level(part)]
        case Fraction():
            above, below = stroked(node)
            return [*level(above), Joint("/"), *level(below)]
        case Fence(inner, pair) if not isinstance(inner, Array):
            return [Word(pair[0], "sign"), *level(inner), Word(pair[1], "sign")]
        case Raised(base, exponent):
            *most, last = level(base)
            return [*most, Raised(last, exponent)]
    return [node]


def _fit(node: Node, room: int) -> Node:
    room = max(room, _NARROWEST)
    if width(node) <= room:
        return node

    if room < _CRAMPED and len(level := _opened(node, room, 1)) > 1:
        return _filled(Row(tuple(level)), room)

    def inside(part: Node, taken: int) -> Node:
        return _fit(part, room - taken)

    match node:
        case Word(text, style):
            pieces = folded_decimal(text, room - 8) if style == "number" else folded(text, room)
            return Pile(tuple(Word(piece, style) for piece in pieces))
        case Row():
            return _filled(node, room)
        case Fraction(above, below) | Binomial(above, below):
            return type(node)(inside(above, 2), inside(below, 2))
        case Fence(Array(rows), pair):  # a matrix too wide to draw is listed by rows
            return inside(Fence(joined(",", [Fence(joined(",", row), pair) for row in rows]), pair), 0)
        case Fence(inner, pair):
            return Fence(inside(inner, 2), pair)
        case Root(inner):
            return Root(inside(inner, 3))
        case Raised(base, exponent):
            exponent = inside(exponent, min(width(base), room // 2))
            return Raised(inside(base, width(Raised(Word(""), exponent))), exponent)
    return node


def _filled(row: Row, room: int) -> Node:
    lines: list[list[Node]] = [[]]
    used = 0
    for joint, unit in _units(row, None, room - 4):
        piece = [joint, unit] if joint else [unit]
        if lines[-1] and used + sum(map(width, piece)) > room - 1:
            sign = joint.sign if joint else " "
            if sign == ",":
                lines[-1].append(Word(",", "sign"))
            piece = [_INDENT if sign in (",", " ") else Joint("×" if sign in ("", "·") else sign), unit]
            lines.append([])
            used = 0
        lines[-1] += piece
        used += sum(map(width, piece))
    rows = tuple(Row(tuple(items), row.binding) for items in lines)
    return Pile(rows) if rows[1:] else rows[0]


def _units(row: Row, joint: Joint | None, room: int) -> Iterator[tuple[Joint | None, Node]]:
    """The stretches between a row's joints, each with the joint before it and each made to fit."""
    stretches: list[tuple[Joint | None, list[Node]]] = [(joint, [])]
    for item in row.items:
        if isinstance(item, Joint):
            stretches.append((item, []))
        else:
            stretches[-1][1].append(item)
    for before, items in stretches:
        total = sum(map(width, items))
        if total > room and isinstance(items[-1], Row):
            (opening, first), *rest = _units(items[-1], before, room - total + width(items[-1]))
            yield opening, Row((*items[:-1], first))
            yield from rest
        elif items:
            widest = max(items, key=width)
            fitted = _fit(widest, room - total + width(widest))
            parts = [fitted if item is widest else item for item in items]
            yield before, Row(tuple(parts)) if parts[1:] else parts[0]
