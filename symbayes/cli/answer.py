"""From a command's call to its output."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import symbayes
from symbayes.cli.display import showing_progress
from symbayes.cli.files import check_destination, whole_file
from symbayes.cli.options import Options, given
from symbayes.cli.streams import complain, emit, is_unicode
from symbayes.errors import InputError
from symbayes.render import render
from symbayes.render.characters import printable_lines

if TYPE_CHECKING:
    from symbayes.report import Report

_PICTURES = (".png", ".svg", ".pdf")

LONG_DIGITS = 10_000  # past these, one call into FLINT can take seconds


class Call:
    """A function of the API, by name, and its arguments. A keyword that is None or False is left out."""

    def __init__(self, function: str, /, *arguments: object, **keywords: object) -> None:
        self.function, self.arguments, self.keywords = function, arguments, given(keywords)

    def inputs(self) -> list[str | Path]:
        """Whatever may name a file that the call reads."""
        return [
            value for value in (*self.arguments, *self.keywords.values()) if isinstance(value, str | Path)
        ]


def answer(call: Call, options: Options) -> int:
    """Make the call, put its report where the options say, and give the exit status."""
    keywords = call.keywords | options.keywords()
    _check_destinations(options, call.inputs())
    function = getattr(symbayes, call.function)
    with showing_progress(), _abrupt() if (options.digits or 0) > LONG_DIGITS else nullcontext():
        report: Report = function(*call.arguments, **keywords)
    return deliver(report, options)


@contextmanager
def _abrupt() -> Iterator[None]:
    """Ctrl-C ends the process outright, as Python cannot hear it inside FLINT. No file is open yet."""
    before = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def deliver(report: "Report", options: Options) -> int:
    format = options.chosen_format()
    for_eyes = format == "text" and not options.output
    if options.show_model:
        if not report.model:
            raise InputError("--show-model: this question has no model file.")
        printed = printable_lines(report.model.rstrip("\n")) + "\n"
    else:
        flat = for_eyes and not is_unicode()
        whole = options.output is not None
        printed = render(
            report, format, full=options.full, factor=options.factor, standalone=whole, flat=flat
        )
    if options.output:
        with whole_file(options.output) as file:
            file.write(printed)
    else:
        emit(printed, for_eyes)
    if not options.show_model and (format == "csv" or (format == "text" and report.bare)):
        from symbayes.render.text import asides

        for aside in asides(report):
            complain(aside)
    if options.plot:
        _draw(report, options.plot)
    return report.exit_status


def _check_destinations(options: Options, inputs: list[str | Path]) -> None:
    if options.output:
        check_destination(options.output, inputs)
    if options.plot:
        if options.plot.suffix.lower() not in _PICTURES:
            raise InputError(f"--plot {options.plot}: end the name in .png, .svg or .pdf.")
        if options.show_model:
            raise InputError("--show-model computes nothing to draw. Leave out --plot.")
        check_destination(options.plot, inputs)


def _draw(report: "Report", path: Path) -> None:
    if not report.panels:
        raise InputError(f"--plot: this question has nothing to draw, so {path} was not written.")
    from symbayes.render.plots import picture

    drawn = picture(report.panels, path.suffix.lower()[1:])
    with whole_file(path, binary=True) as file:
        file.write(drawn)
