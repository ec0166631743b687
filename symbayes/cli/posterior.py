"""The command for what the data say about a model's parameters."""

from typing import Annotated

from typer import Argument

from symbayes.cli.answer import Call
from symbayes.cli.app import command
from symbayes.cli.options import Data, Hypothesis, Set, assignments, text_option


@command(
    "examples vaccine > vaccine.bayes",
    "posterior vaccine.bayes --hypothesis different --of '1 - f_v/f_c'",
    "posterior vaccine.bayes --hypothesis different --event 'f_v < f_c'",
)
def posterior(
    model: Annotated[str, Argument(metavar="MODEL", help="A model file.")],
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
