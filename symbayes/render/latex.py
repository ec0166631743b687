"""A report in LaTeX: a fragment that needs only amsmath, or a whole document."""

from collections.abc import Iterator, Sequence

from symbayes.render.blocks import Block, Digits, Entry, Equation, Figures, Grid, Heading, Paragraph, plain
from symbayes.render.characters import cells, folded_decimal, with_powers, wrapped
from symbayes.render.escapes import escaped
from symbayes.render.tex import Tex

_PREAMBLE = r"""\documentclass[fleqn]{article}
\usepackage[margin=1in]{geometry}
\usepackage{amsmath}
\allowdisplaybreaks
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\raggedright
\begin{document}
"""
_ROOM = 78
_ROWS = 36  # a tabular does not break across pages, so a long grid is written as several
_TEX = Tex()


def latex(blocks: Sequence[Block], standalone: bool = False) -> str:
    body = ""
    for before, block in zip((None, *blocks), blocks, strict=False):
        # A display belongs to the paragraph that introduces it.
        attached = isinstance(block, Equation) and isinstance(before, Paragraph | Equation)
        body += "\n" * (before is not None and not attached) + _block(block) + "\n"
    packages = "{amsmath,graphicx}" if any(isinstance(block, Figures) for block in blocks) else "{amsmath}"
    if standalone:
        return f"{_PREAMBLE.replace('{amsmath}', packages)}\n{body}\n\\end{{document}}\n"
    return f"% Needs \\usepackage{packages}.\n{body}"


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return rf"\{'sub' * (level - 1)}section*{{{escaped(text)}}}"
        case Paragraph(text, lead):
            opening = rf"\textbf{{{escaped(lead)}}} " * bool(lead)
            return r"\noindent " + opening + with_powers(text, escaped, r"\textsuperscript{", "}")
        case Digits(decimal):
            return r"\noindent " + "\\newline\n".join(rf"\texttt{{{s}}}" for s in folded_decimal(decimal))
        case Equation():
            return "\\begin{align*}\n" + " \\\\\n".join(_TEX.rows(block)) + "\n\\end{align*}"
        case Figures(panels, file):
            share = "" if panels[1:] else "0.6"
            size = rf"width={share}\linewidth,height=0.9\textheight,keepaspectratio"
            return rf"\noindent\includegraphics[{size}]{{{file}}}"
        case Grid():
            return "\n\n".join(_tabulars(block))


def _tabulars(grid: Grid) -> Iterator[str]:
    if grid.title:
        yield rf"\noindent\textbf{{{escaped(grid.title)}}}\nopagebreak"
    widths = grid.shares(_ROOM)

    def row(entries: Sequence[Entry]) -> str:
        return " & ".join(_cell(entry, width) for entry, width in zip(entries, widths, strict=True)) + r" \\"

    head = [r"\hline", row(grid.header), r"\hline"] if grid.headed else []
    for start in range(0, len(grid.rows), _ROWS):
        rows = [*head, *map(row, grid.rows[start : start + _ROWS]), *head[:1]]
        columns = "@{}" + "l" * len(widths) + "@{}"
        begin = r"\noindent{\renewcommand{\arraystretch}{1.3}\begin{tabular}{" + columns + "}"
        yield "\n".join([begin, *rows, r"\end{tabular}}\medskip"])


def _cell(entry: Entry, width: int) -> str:
    if not isinstance(entry, str) and cells(plain(entry)) <= width:
        return f"${_TEX.math(entry, inline=True)}$"
    lines = [escaped(each) for each in wrapped(plain(entry), max(width, 1))]
    return r"\begin{tabular}[t]{@{}l@{}}" + r" \\ ".join(lines) + r"\end{tabular}" if lines[1:] else lines[0]
