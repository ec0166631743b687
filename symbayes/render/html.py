"""A report as one page that needs no network: MathML, tables and inline plots."""

from collections.abc import Sequence
from html import escape
from importlib.resources import files

from math_core import LatexToMathML

from symbayes.render.blocks import Block, Digits, Entry, Equation, Figures, Grid, Heading, Paragraph
from symbayes.render.characters import printable, with_powers
from symbayes.render.layout import Node, Word
from symbayes.render.tex import ROOM, Tex
from symbayes.report import Panel

_TEX = Tex(web=True)
_MATHML = LatexToMathML()


def html(blocks: Sequence[Block], title: str) -> str:
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    body = "\n".join(map(_block, blocks))
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{_text(title or "symbayes")}</title>
<style>
{style}</style>
</head>
<body>
<main>
{body}
</main>
</body>
</html>
"""


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"<h{level}>{_text(text)}</h{level}>"
        case Paragraph(text, lead):
            opening = f"<strong>{_text(lead)}</strong> " * bool(lead)
            return f"<p>{opening}{with_powers(text, _text, '<sup>', '</sup>')}</p>"
        case Digits(decimal):
            return f'<p class="digits">{_text(decimal)}</p>'
        case Equation():
            left, lines = block.set(ROOM)
            margin = _math(left) if left else ""
            first = f'<span class="{"repeated" if block.continued else "left"}">{margin}</span>'
            rows = "<span></span>".join(f"<span>{_math(each)}</span>" for each in lines)
            return f'<div class="equation">{first}{rows}</div>'
        case Figures(panels):
            return f'<div class="figures">{"".join(map(_figure, panels))}</div>'
        case Grid(header, body, title, headed):
            caption = f"<caption>{_text(title)}</caption>" * bool(title)
            head = f"<thead>{_row(header, 'th')}</thead>" * headed
            rows = "\n".join(_row(row, "td") for row in body)
            return f'<div class="table"><table>{caption}{head}<tbody>\n{rows}\n</tbody></table></div>'


def _row(entries: Sequence[Entry], tag: str) -> str:
    return "<tr>" + "".join(f"<{tag}>{_cell(entry)}</{tag}>" for entry in entries) + "</tr>"


def _cell(entry: Entry) -> str:
    if isinstance(entry, str):
        return "<br>".join(map(_text, entry.split("\n")))
    if isinstance(entry, Word) and entry.style == "number":
        return f'<span class="number">{_text(entry.text)}</span>'
    return _math(entry, inline=True)


def _math(node: Node, inline: bool = False) -> str:
    latex = ("" if inline else r"\displaystyle {}") + _TEX.math(node, inline)
    return _MATHML.convert_with_local_state(latex, displaystyle=False)


def _text(text: str) -> str:
    return escape(printable(text))


def _figure(panel: Panel) -> str:
    from symbayes.render.plots import picture

    svg = picture([panel], "svg").decode()
    return f'<figure role="img" aria-label="{_text(panel.title)}">{svg[svg.index("<svg") :]}</figure>'
