"""A report in Markdown, with its mathematics in dollars. This is also what Jupyter shows."""

import re
from collections.abc import Sequence

from symbayes.render.blocks import Block, Digits, Entry, Equation, Figures, Grid, Heading, Paragraph
from symbayes.render.characters import folded_decimal, printable, with_powers
from symbayes.render.layout import Word
from symbayes.render.tex import Tex

_TEX = Tex(web=True)
# Jupyter finds mathematics before it reads backslashes, so these are written as entities.
_ENTITIES = {"$": "<span>&#36;</span>", "\\": "&#92;", "<": "&lt;", "&": "&amp;"}


def markdown(blocks: Sequence[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * (level + 1)} {_escaped(text)}"
        case Paragraph(text, lead):
            opening = f"**{_escaped(lead)}** " * bool(lead)
            words = (opening + with_powers(text, _escaped, "<sup>", "</sup>")).strip()
            return re.sub(r"^(\d*)([-+>]|(?<=\d)[.)](?= ))", r"\1\\\2", words)  # not a list or a quotation
        case Digits(decimal):
            return "\n".join(["```", *folded_decimal(decimal), "```"])
        case Equation():
            return "$$\n\\begin{aligned}\n" + " \\\\\n".join(_TEX.rows(block)) + "\n\\end{aligned}\n$$"
        case Figures(panels, file):
            return f"![{_escaped('; '.join(panel.title for panel in panels))}]({file})"
        case Grid(header, rows, title):
            lines = [_row(header), "|" + " --- |" * len(header), *map(_row, rows)]
            return f"**{_escaped(title)}**\n\n" * bool(title) + "\n".join(lines)


def _row(entries: Sequence[Entry]) -> str:
    return "| " + " | ".join(map(_cell, entries)) + " |"


def _cell(entry: Entry) -> str:
    if isinstance(entry, str):
        return "<br>".join(map(_escaped, entry.split("\n")))
    if isinstance(entry, Word) and entry.style == "number":
        return entry.text
    return f"${_TEX.math(entry, inline=True).strip()}$"


def _escaped(text: str) -> str:
    return re.sub(r"[\\$<&`*_\[\]|~#]", lambda m: _ENTITIES.get(m[0], "\\" + m[0]), printable(text))
