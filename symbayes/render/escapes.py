"""Any text in LaTeX that pdflatex compiles with amsmath alone, and that does nothing but print."""

import re
import unicodedata

from symbayes.render.characters import GREEK, SUBSCRIPTS, SUPERSCRIPTS, printable

# TeX has no commands for the Greek letters that look like Latin ones.
_AS_LATIN = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
_COMMANDS = (
    "·cdot ×times ≤le ≥ge ≠ne ≈approx ∝propto ∈in ∞infty ∂partial ±pm →to ⇒Rightarrow ∫int ∑sum ∏prod "
    "√surd …ldots µmu ϕphi φvarphi ϵepsilon εvarepsilon ϑvartheta ℓell ∼sim ~sim ⟨langle ⟩rangle ≡equiv"
)
SYMBOLS = (
    {letter: "\\" + name for name, letter in GREEK.items()}
    | {letter: rf"\mathrm{{{latin}}}" for letter, latin in _AS_LATIN.items()}
    | {entry[0]: "\\" + entry[1:] for entry in _COMMANDS.split()}
    | {"−": "-", "ℤ": r"\mathbf{Z}", "′": "{}'", "″": "{}''", "½": r"\frac{1}{2}", "°": r"{}^\circ"}
    | {sign: sign for sign in "<>|"}
)
_SPECIAL = {c: "\\" + c for c in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    '"': "''",
    "`": r"\textasciigrave{}",
    "[": "{[}",  # after \\, a bracket or a star would be taken for an argument
    "*": "{*}",
    "–": "--",
    "—": "---",
    "‘": "`",
    "’": "'",
    "“": "``",
    "”": "''",
}
_LETTERS = dict(zip("ßæÆœŒøØłŁ", ["ss", "ae", "AE", "oe", "OE", "o", "O", "l", "L"], strict=True))
_MARKS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_RAISED = {small: plain for plain, small in SUPERSCRIPTS.items()} | {"ⁿ": "n", "ᵏ": "k"}
_LOWERED = {small: plain for plain, small in SUBSCRIPTS.items() if small != ","}
_PIECE = re.compile(f"[{''.join(_RAISED)}]+|[{''.join(_LOWERED)}]+|.[\u0300-\u036f]*")


def escaped(text: str) -> str:
    """The text for LaTeX's text mode, in ASCII. A character that TeX's fonts lack shows as its code."""
    pieces = _PIECE.findall(unicodedata.normalize("NFD", printable(text)))
    return "".join(map(_piece, pieces))


def _piece(piece: str) -> str:
    first, marks = piece[0], piece[1:]
    for script, alphabet in (("^", _RAISED), ("_", _LOWERED)):
        if first in alphabet:
            return "${}" + script + "{" + "".join(alphabet[c] for c in piece).replace("−", "-") + "}$"
    if (whole := unicodedata.normalize("NFC", piece)) in SYMBOLS:
        return f"${{{SYMBOLS[whole]}}}$"
    if marks and (first.isascii() or first in SYMBOLS) and all(mark in _MARKS for mark in marks):
        return "".join(f"\\{_MARKS[mark]}{{" for mark in marks) + _piece(first) + "}" * len(marks)
    if piece in _LETTERS:
        return f"\\{_LETTERS[piece]}{{}}"
    if piece.isascii():
        return _SPECIAL.get(piece, piece)
    return "".join(f"{{[}}U+{ord(c):04X}]" for c in whole)
