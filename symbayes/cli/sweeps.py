"""The commands that ask one question about many calls of another: sweep, sequential and design."""

from typing import Annotated

from typer import Argument, Option

from symbayes.cli.answer import Call
from symbayes.cli.options import text_option
from symbayes.cli.repeated import Words, inner_call, repeating

Repeated = Annotated[Words, Argument(metavar="COMMAND [...]", help="A command, with its own options.")]
Threshold = Annotated[
    str | None,
    text_option("T|LOW,HIGH", "The Bayes factors that are decisive. Default: 20, for 1/20 and 20."),
]
Track = Annotated[Words, text_option("NAME", "Tabulate this quantity. Repeatable.")]


def _repeat(outer: str, words: Words, **own: object) -> Call:
    inner = inner_call(words, outer)[0]
    return Call(outer, inner.function, *inner.arguments, **inner.keywords | Call("", **own).keywords)


@repeating(
    "sweep binomial 140/250 --prior a,a --vary a=0.1..1000",
    "sweep ttest --t 2.03 --n 80 --vary scale=0.05..1.5 --plot robustness.png",
    "sweep proportions k/30 3/10 --vary k=0..30",
    "sweep compare vaccine_scaled.bayes --vary alpha=0.01..1",
)
def sweep(
    vary: Annotated[str, text_option("NAME=LO..HI", "The variable, and its range or a list A,B,C.")],
    words: Repeated = None,
    points: Annotated[str | None, text_option("N", "The rows of the table. Default: 21.")] = None,
    log: Annotated[
        bool | None,
        Option("--log/--linear", help="Default: --log if HI is 100 times LO.", show_default=False),
    ] = None,
    track: Track = None,
    threshold: Annotated[
        str | None, text_option("A,B,...", "Find where these levels are crossed, not the verdict's edges.")
    ] = None,
) -> Call:
    """Follow a Bayes factor along a prior's setting or a datum.

    The variable is an option of the command, a value of its model, or a name written in place of a number.
    The result is a table, the extremes, and the places where the verdict changes.
    """
    call = _repeat("sweep", words, vary=vary, points=points, track=track, threshold=threshold)
    call.keywords |= {} if log is None else {"log": log}
    return call


@repeating(
    "sequential binomial --outcomes 1,1,0,1,1,1,1,1,1,1,1,1",
    "sequential proportions --data trial.csv --columns ill --by arm",
    "sequential ttest --data sleep.csv --paired --plot evidence.png",
    "sequential compare bacteria.bayes",
)
def sequential(
    words: Repeated = None,
    outcomes: Annotated[str | None, text_option("1,0,...", "binomial, multinomial: the outcomes.")] = None,
    data: Annotated[str | None, text_option("FILE", "A table with one observation in each row.")] = None,
    columns: Annotated[str | None, text_option("A,B", "The columns of --data to use.")] = None,
    by: Annotated[str | None, text_option("COLUMN", "The column that names each row's group.")] = None,
    threshold: Threshold = None,
    every: Annotated[str | None, text_option("K", "Look only after every K observations.")] = None,
    track: Track = None,
) -> Call:
    """Follow a Bayes factor as the observations arrive.

    The result is a table, and the first observation at which the evidence is decisive.
    """
    return _repeat(
        "sequential", words, outcomes=outcomes, data=data, columns=columns, by=by, threshold=threshold,
        every=every, track=track,
    )  # fmt: skip


@repeating(
    "design binomial --n 100",
    "design proportions --n 30,10 --threshold 3",
    "design binomial --goal 0.6 --threshold 10",
    "design multinomial --n 30 --categories 3",
)
def design(
    words: Repeated = None,
    n: Annotated[
        str | None, text_option("N[,N]", "The size of each group; with --goal, their ratio.")
    ] = None,
    goal: Annotated[str | None, text_option("P", "Find the least size with this chance of deciding.")] = None,
    under: Annotated[str | None, text_option("H1|H0", "The hypothesis of --goal. Default: H1.")] = None,
    threshold: Threshold = None,
    categories: Annotated[str | None, text_option("C|R,C", "For multinomial, or a table's shape.")] = None,
) -> Call:
    """Find the chance of decisive and of misleading evidence.

    It sums over every outcome of binomial, proportions, mcnemar, multinomial or table.
    """
    return _repeat("design", words, n=n, goal=goal, under=under, threshold=threshold, categories=categories)
