"""Names as a mathematician writes them: lambda1 is λ₁, y_bar is ȳ, p[2] is p₂."""

import re

from symbayes.render.characters import ACCENTS, GREEK, printable
from symbayes.render.layout import Indexed, Node, Word

_NAME = re.compile(r"([^\W\d_]+)([0-9]*)((?:_[^\W_]+)*)(?:\[([\w, ]+)\])?")


def name(text: str, index: str = "") -> Node:
    """A symbol's name, with one more index if it is given."""
    stem, accent, indices = _parts(printable(text))
    letter = Word(stem, "italic", accent)
    below = ",".join(GREEK.get(i, i) for i in (*indices, index) if i)
    return Indexed(letter, Word(below, "italic")) if below else letter


def _parts(text: str) -> tuple[str, str, list[str]]:
    match = _NAME.fullmatch(text)
    if not match:
        return text, "", []
    stem, digits, tail, element = match.groups("")
    stem, suffixes = GREEK.get(stem, stem), tail.split("_")[1:]
    if len(stem) > 1 and not all(suffix.isdigit() for suffix in suffixes):
        return text.partition("[")[0], "", [element]  # log_rate is two words, not an index
    accent = next((suffix for suffix in suffixes if suffix in ACCENTS), "")
    return stem, accent, [digits, *(suffix for suffix in suffixes if suffix != accent), element]
