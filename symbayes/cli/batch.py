"""The command that answers each row of a table."""

import sys
from collections.abc import Generator
from contextlib import ExitStack, closing
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from symbayes.cli.display import showing_progress
from symbayes.cli.files import check_destination, whole_file
from symbayes.cli.options import Options, flag, given, text_option
from symbayes.cli.repeated import Words, inner_call, repeating
from symbayes.cli.streams import complain, emit
from symbayes.errors import InputError

if TYPE_CHECKING:
    from symbayes.analyses.batch import Batch
    from symbayes.analyses.shapes import Results
    from symbayes.read.grids import Row

MAX_PAGE_ROWS = 20_000  # of a format that is laid out whole


@repeating(
    "batch proportions tables.csv --get bf10 --get p_less",
    "batch ttest studies.xlsx --scale 1 --fast --output results.csv",
    "batch binomial coins.csv heads/spins --prior a,b",
    "batch compare settings.csv euro.bayes",
)
def batch(
    options: Options,
    words: Annotated[
        Words, Argument(metavar="COMMAND FILE [...]", help="A command, a table, and what holds for all rows.")
    ] = None,
    fast: Annotated[
        bool, flag("--fast", "Estimate 8 digits in floats, and prove only doubtful rows.")
    ] = False,
    ignore: Annotated[Words, text_option("COLUMN", "Carry this column along unread. Repeatable.")] = None,
    jobs: Annotated[int | None, text_option("N", "Worker processes. Default: one for each core.")] = None,
) -> int:
    """Answer a command for each row of a table.

    Columns are named after the command's options (k1,n1,k2,n2; k,n; t,n,n2) or the model's values. The
    command's own options hold for all rows, and may name columns in place of numbers. The output is CSV:
    the table, with bf10 or what --get names, its status, and any row's error.
    """
    call, file = inner_call(words, "batch", with_file=True)
    format, inputs = options.chosen_format("csv"), [file, *call.inputs()]
    if options.plot:
        raise InputError("--plot: a batch has nothing to draw. Leave it out, or see symbayes sweep.")
    if options.output:
        check_destination(options.output, inputs)
    from symbayes.analyses.batch import open_batch
    from symbayes.processes import cores

    own: dict[str, Any] = call.keywords | options.keywords() | given({"fast": fast, "ignore": ignore})
    own.pop("plot", None)
    with ExitStack() as stack:
        jobs = cores() if jobs is None else jobs
        opened = stack.enter_context(open_batch(call.function, file, *call.arguments, jobs=jobs, **own))
        if format not in ("csv", "json") and opened.sheet.count() > MAX_PAGE_ROWS:
            raise InputError(f"--format {format} has a limit of {MAX_PAGE_ROWS:,} rows. Use csv or json.")
        for note in opened.notes:
            complain(note)
        write = (
            stack.enter_context(whole_file(options.output, inputs)).write
            if options.output
            else partial(emit, for_eyes=format == "text")
        )
        if options.output or not sys.stdout.isatty():  # on a terminal, the rows are the progress
            stack.enter_context(showing_progress())
        for text in stack.enter_context(closing(_printed(opened, format, options.output is not None))):
            write(text)
    if opened.outcome.failed and (format == "csv" or options.output):
        complain(str(opened.outcome))
    return opened.outcome.exit_status


def _printed(opened: "Batch", format: str, to_file: bool) -> Generator[str, None, None]:
    from symbayes.render import render
    from symbayes.render.rows import csv_lines, json_around

    counted = sys.stderr.isatty()
    if format == "csv":
        yield csv_lines([opened.header(statuses=True)])
        yield from opened.chunks(_as_csv, counted)
    elif format == "json":
        yield json_around(opened.report())[0]
        for i, lines in enumerate(opened.chunks(_as_json, counted)):
            yield ",\n" * (i > 0) + lines
        yield json_around(opened.report())[1]
    else:
        yield render(opened.whole(), format, standalone=to_file)


def _as_csv(rows: "list[Row]", results: "Results") -> str:
    from symbayes.render.records import csv_cell
    from symbayes.render.rows import csv_lines

    numbers = (column for pair in zip(results.decimals, results.statuses, strict=True) for column in pair)
    return csv_lines(
        [cells for _, cells in rows], *numbers, [error and csv_cell(error) for error in results.errors]
    )


def _as_json(rows: "list[Row]", results: "Results") -> str:
    from symbayes.analyses.batch import table_rows
    from symbayes.render.rows import json_lines

    return json_lines(table_rows(rows, results))
