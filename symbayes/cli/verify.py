"""The commands that take a claims file."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

import symbayes
from symbayes.cli.answer import deliver
from symbayes.cli.app import command
from symbayes.cli.display import showing_progress
from symbayes.cli.files import check_destination, whole_file
from symbayes.cli.options import Options
from symbayes.cli.streams import complain
from symbayes.errors import InputError
from symbayes.render import render

if TYPE_CHECKING:
    from symbayes.report import Report

ClaimsFile = Annotated[str, Argument(metavar="CLAIMS.toml", help="A claims file.")]

_PICTURES = {"latex": "pdf", "markdown": "png"}


@command("verify examples/model_comparison.toml", "verify paper.toml --rounded-inputs --output audit.html")
def verify(claims: ClaimsFile, options: Options) -> int:
    """Audit every printed number of a paper or a handout."""
    _inputs(claims, options)
    return deliver(_report("verify", claims, options, plot=False), options)


@command("handout examples/model_comparison.toml --output handout.tex")
def handout(claims: ClaimsFile, options: Options) -> int:
    """Work every entry of a claims file, as one document.

    For LaTeX and Markdown the figures are written beside --output, as NAME-figure-1.pdf (or .png) and so on.
    """
    inputs, format, output = _inputs(claims, options), options.chosen_format(), options.output
    if format == "csv":
        raise InputError("A handout is no table. Choose another format, or use verify.")
    if format not in _PICTURES or output is None:
        if format in _PICTURES:
            complain("The figures are left out, as they need files of their own. Give --output to have them.")
        return deliver(_report("handout", claims, options, plot=format == "html"), options)
    from symbayes.render.plots import picture

    report, kind = _report("handout", claims, options, plot=True), _PICTURES[format]
    stem = re.sub(r"[^A-Za-z0-9]+", "-", output.stem)  # a name that needs no escape in either format
    names = [f"{stem}-figure-{i}.{kind}" for i in range(len(report.parts) + 1)]
    drawn = {
        output.with_name(name): picture(part.panels, kind)
        for name, part in zip(names[1:], report.parts, strict=True)
        if part.panels
    }
    printed = render(report, format, full=options.full, factor=options.factor, standalone=True, figures=names)
    for path in drawn:
        check_destination(path, inputs)
    for path, content in (drawn | {output: printed.encode()}).items():
        with whole_file(path, binary=True) as file:
            file.write(content)
    return report.exit_status


def _inputs(claims: str, options: Options) -> list[Path]:
    """The files that will be read, none of which may be the output."""
    from symbayes.cli.entries import inputs

    if options.plot:
        raise InputError("--plot draws one question. `handout --output FILE` draws those of a claims file.")
    found = inputs(claims)
    if options.output:
        check_destination(options.output, found)
    return found


def _report(function: str, claims: str, options: Options, plot: bool) -> "Report":
    keywords: dict[str, Any] = options.keywords() | {"plot": plot}
    with showing_progress():
        report: Report = getattr(symbayes, function)(claims, **keywords)
    return report
