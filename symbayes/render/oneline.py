"""A formula on one line of text, with the parentheses that this takes."""

import unicodedata
from collections.abc import Mapping

from symbayes.render.characters import ACCENTS, SUBSCRIPTS, SUPERSCRIPTS
from symbayes.render.layout import (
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
    on_the_level,
    stroked,
)

_JOINTS = {"": "·", " ": " ", "·": "·", ",": ", "}


def line(node: Node) -> str:
    match node:
        case Word(text, _, accent):
            return unicodedata.normalize("NFC", text + ACCENTS[accent]) if accent else text
        case Joint(sign):
            return _JOINTS.get(sign, f" {sign} ")
        case Row():
            return "".join(map(line, on_the_level(node)))
        case Fraction():
            return "/".join(map(line, stroked(node)))
        case Binomial(above, below):
            return f"C({line(above)}, {line(below)})"
        case Raised(base, exponent):
            return line(base) + (small(exponent, SUPERSCRIPTS) or "^" + _script(exponent))
        case Indexed(base, index):
            return line(base) + (small(index, SUBSCRIPTS) or "_" + _script(index))
        case Fence(inner, pair):
            return pair[0] + line(inner) + pair[1]
        case Root(inner):
            return "√" + line(bound(inner, Binding.ATOM))
        case Operator(sign, lower, upper):
            if lower and upper:
                return f"{sign}[{line(lower)}..{line(upper)}]"
            return line(Indexed(Word(sign), lower)) if lower else sign
        case Array(rows):
            return "; ".join(", ".join(map(line, row)) for row in rows)
        case Pile(lines):
            return "".join(map(line, lines))


def small(node: Node, alphabet: Mapping[str, str]) -> str:
    """The node in superscript or subscript characters, or "" if Unicode lacks one of them."""
    text = line(node).replace(" ", "")
    return "".join(alphabet[c] for c in text) if all(c in alphabet for c in text) else ""


def _script(node: Node) -> str:
    return line(node if isinstance(node, Word | Fence) else Fence(node))
