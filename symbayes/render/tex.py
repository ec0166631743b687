"""A formula in LaTeX's mathematics, for pdflatex or, with `web`, for MathJax, KaTeX and MathML."""

import re
from dataclasses import dataclass

from symbayes.render.blocks import Equation
from symbayes.render.escapes import SYMBOLS, escaped
from symbayes.render.layout import (
    Array,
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
    on_the_level,
    stroked,
)

# A line of 6.5 inches holds a formula that is this wide in the terminal, with room to spare.
ROOM = 88
_JOINTS = {"": r"\,", " ": r"\,", ",": ", ", "|": r" \mid "}
_OPERATORS = {"∫": r"\int", "Σ": r"\sum", "Π": r"\prod"}
_FENCES = {"()": ("(", ")"), "[]": ("[", "]"), "||": (r"\lvert ", r"\rvert ")}
_TALL = re.compile(r"\\(d?frac|d?binom|displaystyle|begin)")
_PLAIN = {c: "\\" + c for c in "#%&_{}"} | {" ": "\\ ", "-": r"\text{-}", "|": r"\vert ", "<": "< "}
_ON_THE_WEB = {"\\": r"\backslash ", "^": r"\hat{}", "$": r"\text{＄}", "`": "'", '"': "''"}


@dataclass(frozen=True)
class Tex:
    web: bool = False

    def rows(self, equation: Equation) -> list[str]:
        """The rows of an `align`."""
        left, lines = equation.set(ROOM)
        margin = self.math(left) if left else ""
        margin = rf"\phantom{{{margin}}}" if margin and equation.continued else margin
        return [f"{'' if i else margin}&{self.math(each)}".strip() for i, each in enumerate(lines)]

    def math(self, node: Node, inline: bool = False) -> str:
        """With `inline`, as in an exponent or a table, fractions are written with a stroke."""

        def tex(part: Node) -> str:
            return self.math(part, inline)

        match node:
            case Word():
                return self.word(node)
            case Joint(sign):
                return _JOINTS.get(sign) or f" {SYMBOLS.get(sign, sign)} "
            case Row(items):
                return "".join(map(tex, on_the_level(node) if inline else items))
            case Fraction() if inline:
                return "/".join(map(tex, stroked(node)))
            case Fraction(above, below):
                halves = tex(above), tex(below)
                overhang = r"\;" * any("frac{" in half for half in halves)  # the main bar is the longest
                return r"\dfrac" + "".join(f"{{{overhang}{half}{overhang}}}" for half in halves)
            case Binomial(above, below):
                return rf"\{'binom' if inline else 'dbinom'}{{{tex(above)}}}{{{tex(below)}}}"
            case Raised(base, exponent):
                return f"{tex(base)}^{{{self.math(exponent, True)}}}"
            case Indexed(base, index):
                return f"{tex(base)}_{{{self.math(index, True)}}}"
            case Fence(inner, pair):
                (left, right), body = _FENCES[pair], tex(inner)
                return (
                    rf"\mathopen{{}}\left{left}{body}\right{right}"
                    if _TALL.search(body)
                    else left + body + right
                )
            case Root(inner):
                return rf"\sqrt{{{tex(inner)}}}"
            case Operator(sign, lower, upper):
                limits = [f"{s}{{{self.math(x, True)}}}" for s, x in (("_", lower), ("^", upper)) if x]
                written = _OPERATORS[sign] + "".join(limits) + " "
                return written if inline else rf"{{\displaystyle{written}}}"
            case Array(rows):
                body = (r" \\ " if self.web else r" \\[2ex] ").join(
                    "{}" + " & ".join(map(tex, row)) for row in rows
                )
                return rf"\begin{{matrix}}{body}\end{{matrix}}"
            case Pile(lines):
                body = r" \\ ".join("&" + tex(each) for each in lines)
                return rf"\begin{{aligned}}{body}\end{{aligned}}"

    def word(self, word: Word) -> str:
        text = word.text
        if word.style == "number":
            mantissa, e, exponent = text.partition("e")
            digits = mantissa.replace("inf", r"\infty ").replace("…", r"\ldots ").replace("−", "-")
            return digits + rf"\times 10^{{{exponent.lstrip('+')}}}" * bool(e)
        if text.isspace():
            return r"\quad "
        if word.style == "upright" and (ratio := re.fullmatch(r"(BF|H)([0-9]+)", text)):
            return rf"\mathrm{{{ratio[1]}}}_{{{ratio[2]}}}"
        letters = "".join(map(self.character, text))
        if word.accent:
            return rf"\{word.accent}{{{letters}}}"
        if word.style == "sign" or text in SYMBOLS or (word.style == "italic" and _is_index(text)):
            return letters
        return rf"\{'mathit' if word.style == 'italic' else 'mathrm'}{{{letters}}}"

    def character(self, c: str) -> str:
        if c in _PLAIN:
            return _PLAIN[c]
        if c in SYMBOLS:
            return SYMBOLS[c] + " " * SYMBOLS[c][1:].isalpha()
        if c.isascii() and (c.isalnum() or c in "()[]!,.:;/+=?*@"):
            return c
        return _ON_THE_WEB.get(c, rf"\text{{{c}}}") if self.web else rf"\text{{{escaped(c)}}}"


def _is_index(text: str) -> bool:
    """Whether the text is single letters and numbers, which need no font of their own."""
    return all(len(part) == 1 or part.isdigit() for part in text.split(","))
