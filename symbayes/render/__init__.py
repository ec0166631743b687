"""A report in each format. Nothing here computes, and each format's code loads when it is asked for.

An expression is set once in the shapes of `layout` (by `typeset`), and a report once in `blocks`
(by `document`). The formats only print those.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from symbayes.errors import InputError, excerpt, suggestion

if TYPE_CHECKING:
    from symbayes.report import Report

FORMATS = ("text", "json", "latex", "markdown", "html", "csv")


def render(
    report: "Report",
    format: str = "text",
    *,
    full: bool = False,
    factor: bool = False,
    standalone: bool = False,
    flat: bool = False,
    figures: Sequence[str] = (),
) -> str:
    """The report in one of `FORMATS`.

    `full` prints long exact values whole, and `factor` adds their prime factors. `standalone` makes
    LaTeX a whole document. `flat` writes the formulas of text on one line. `figures` names the files
    that hold the plots of the report and then of each of its parts, for LaTeX and Markdown to include.
    """
    if format not in FORMATS:
        raise InputError(f"There is no format {excerpt(format)!r}. {suggestion(format, FORMATS)}")
    if format in ("json", "csv"):
        from symbayes.render.records import as_csv, as_json

        return as_json(report) if format == "json" else as_csv(report)

    from symbayes.render.blocks import Figures, Style
    from symbayes.render.document import document
    from symbayes.render.text import bare, text

    if format == "text" and report.bare:
        return bare(report)
    blocks = document(report, Style(full, factor), figures)
    if format != "html":
        blocks = [b for b in blocks if not isinstance(b, Figures) or (b.file and format != "text")]
    if format == "latex":
        from symbayes.render.latex import latex

        return latex(blocks, standalone)
    if format == "markdown":
        from symbayes.render.markdown import markdown

        return markdown(blocks)
    if format == "html":
        from symbayes.render.html import html

        return html(blocks, report.title)
    return text(blocks, flat)
