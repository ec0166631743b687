"""Text as a terminal takes it: safe, measured in cells, and wrapped."""

import re
import unicodedata
from collections.abc import Callable

WIDTH = 80

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "varsigma sigma tau upsilon phi chi psi omega"
)
GREEK = {name: chr(ord("α") + i) for i, name in enumerate(_GREEK.split())}
GREEK |= {name.title(): letter.upper() for name, letter in GREEK.items() if name != "varsigma"}

SUPERSCRIPTS = dict(zip("0123456789+−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", strict=True))
SUBSCRIPTS = dict(zip("0123456789ij,", "₀₁₂₃₄₅₆₇₈₉ᵢⱼ,", strict=True))
ACCENTS = {"bar": "\u0304", "hat": "\u0302", "tilde": "\u0303"}

_SPELLINGS = str.maketrans(
    {letter: name for name, letter in GREEK.items()}
    | {ACCENTS[name]: f"_{name}" for name in ("bar", "hat")}
    | dict(zip("−–—─·×‘’“”ℤ∂⁄", "----**''\"\"Zd/", strict=True))
    | {"≤": "<=", "≥": ">=", "≠": "!=", "≈": "~=", "±": "+/-", "→": "->", "∞": "inf", "√": "sqrt ", "∈": "in"}
    | {"∝": "proportional to", "∫": "integral", "Σ": "sum_", "Π": "product_"}
)
_SPACE = re.compile(r" (?![^()]{1,12}\))")  # not one just before a closing parenthesis: (n − k) stays whole
_POWER = re.compile(r"\^(?:\(([^()]+)\)|(\w+))")


def with_powers(text: str, escape: Callable[[str], str], before: str, after: str) -> str:
    """Prose, escaped, with the exponent of each t^(a − 1) in it put between two pieces of markup."""
    parts = _POWER.split(text)
    raised = (before + escape(a or b) + after for a, b in zip(parts[1::3], parts[2::3], strict=True))
    return "".join(escape(words) + next(raised, "") for words in parts[::3])


def printable(text: str) -> str:
    """One line of text, with each control character spelt out so that no terminal obeys it."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c.isspace() else ascii(c)[1:-1] for c in text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def cells(text: str) -> int:
    """The columns that the text takes: none for an accent, two for a Chinese character."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def padded(text: str, width: int) -> str:
    return text + " " * (width - cells(text))


def folded(text: str, width: int) -> list[str]:
    """The text cut into full lines, with no accent parted from its letter."""
    lines, start, used = [], 0, 0
    for i, character in enumerate(text):
        if used + cells(character) > width and i > start:
            lines.append(text[start:i])
            start, used = i, 0
        used += cells(character)
    return [*lines, text[start:]]


def folded_decimal(decimal: str, width: int = 75) -> list[str]:
    """Full lines of digits, with the exponent kept in one piece."""
    mantissa, e, exponent = decimal.partition("e")
    *lines, last = folded(mantissa, width)
    tail = e + exponent
    return [*lines, last + tail] if len(last + tail) <= width else [*lines, last, *folded(tail, width)]


def wrapped(text: str, width: int) -> list[str]:
    """Lines broken at spaces, and measured in cells, as `textwrap` does not."""
    lines: list[str] = []
    for paragraph in text.split("\n"):
        words = _SPACE.split(printable(paragraph))
        lines += folded(words[0], width)
        for word in words[1:]:
            if cells(lines[-1]) + 1 + cells(word) <= width:
                lines[-1] += " " + word
            else:
                lines += folded(word, width)
    return lines


def in_ascii(text: str) -> str:
    """The text for a terminal that knows no more than ASCII: λ₁² is lambda1^2."""
    text = re.sub(f"[{''.join(SUPERSCRIPTS.values())}]+", r"^\g<0>", text)
    spelt = unicodedata.normalize("NFKD", text.translate(_SPELLINGS)).translate(_SPELLINGS)
    return re.sub("[\u0300-\u036f]", "", spelt).encode("ascii", "backslashreplace").decode()
