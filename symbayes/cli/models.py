"""The commands that take a model file."""

from typing import Annotated

from typer import Argument

from symbayes.cli.answer import Call
from symbayes.cli.app import command
from symbayes.cli.options import Data, Hypothesis, PriorOdds, Set, assignments, text_option

Model = Annotated[str, Argument(metavar="MODEL", help="A model file.")]


@command("examples bacteria > bacteria.bayes", "compare bacteria.bayes --digits 30")
def compare(
    model: Model,
    set: Set = None,
    data: Data = None,
    hypothesis: Hypothesis = None,
    prior_odds: PriorOdds = None,
) -> Call:
    """Weigh the hypotheses of a model file."""
    return Call(
        "compare", model, set=assignments(set), data=data, hypothesis=hypothesis, prior_odds=prior_odds
    )


@command(
    "examples bacteria > bacteria.bayes",
    "laplace bacteria.bayes --steps full --plot laplace.png",
    "laplace bacteria.bayes --hypothesis one --basis lambda=log --order 1",
)
def laplace(
    model: Model,
    order: Annotated[str | None, text_option("K", "Add the terms up to 1/n^K. Default: 0.")] = None,
    basis: Annotated[
        list[str] | None, text_option("PARAM=KIND", "Expand in log, logit or softmax. Repeatable.")
    ] = None,
    set: Set = None,
    data: Data = None,
    hypothesis: Hypothesis = None,
) -> Call:
    """Set Laplace's method beside the true evidence."""
    return Call(
        "laplace", model, order=order, basis=basis, set=assignments(set), data=data, hypothesis=hypothesis
    )


@command(
    "examples vaccine > vaccine.bayes",
    "posterior vaccine.bayes --hypothesis different --of '1 - f_v/f_c'",
    "posterior vaccine.bayes --hypothesis different --event 'f_v < f_c'",
)
def posterior(
    model: Model,
    of: Annotated[str | None, text_option("EXPR", "A parameter, or an expression in the parameters.")] = None,
    event: Annotated[str | None, text_option("CONDITION", "Give the probability of this event.")] = None,
    at: Annotated[str | None, text_option("X", "Give the density, and the mass up to it, here.")] = None,
    level: Annotated[str | None, text_option("P", "The mass of the interval. Default: 0.95.")] = None,
    set: Set = None,
    data: Data = None,
    hypothesis: Hypothesis = None,
) -> Call:
    """What do the data say about the parameters?"""
    return Call(
        "posterior", model, of=of, event=event, at=at, level=level, set=assignments(set), data=data,
        hypothesis=hypothesis,
    )  # fmt: skip
