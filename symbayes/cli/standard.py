"""The commands for the standard tests."""

from typing import Annotated, Literal

from typer import Option

from symbayes.cli.answer import Call
from symbayes.cli.app import command
from symbayes.cli.options import Alternative, PriorOdds, flag, text_option

Observations = Annotated[str | None, text_option("FILE", "A table of raw observations.")]
Groups = Annotated[str | None, text_option("NAME", "The column of --data that labels each row's group.")]


@command(
    "ttest --t 2.03 --n 80",
    "ttest --mean 5.1 --sd 1.2 --n 20 --mean2 4.3 --sd2 1.1 --n2 25",
    "ttest --data sleep.csv --columns after,before --paired --interval -0.1,0.1",
)
def ttest(
    t: Annotated[str | None, Option("--t", metavar="T", help="The t statistic.")] = None,
    n: Annotated[
        str | None, Option("--n", metavar="N", help="The observations, pairs, or first group's size.")
    ] = None,
    n2: Annotated[str | None, text_option("N", "The second group's size.")] = None,
    mean: Annotated[str | None, text_option("X", "The sample's mean, in place of --t.")] = None,
    sd: Annotated[str | None, text_option("S", "Its standard deviation, with n - 1 below.")] = None,
    mean2: Annotated[str | None, text_option("X", "The second group's mean.")] = None,
    sd2: Annotated[str | None, text_option("S", "Its standard deviation.")] = None,
    se: Annotated[str | None, text_option("S", "The standard error of the mean or the difference.")] = None,
    data: Observations = None,
    columns: Annotated[str | None, text_option("A[,B]", "One sample's column, or two samples'.")] = None,
    by: Groups = None,
    paired: Annotated[bool, flag("--paired", "The two columns are pairs.")] = False,
    null: Annotated[str | None, text_option("X", "The mean or the difference under H0. Default: 0.")] = None,
    scale: Annotated[
        str | None, text_option("R", "The prior's scale, or medium, wide, ultrawide. Default: sqrt(2)/2.")
    ] = None,
    prior: Annotated[
        Literal["cauchy", "t", "normal"] | None, Option(help="The effect size's prior. Default: cauchy.")
    ] = None,
    centre: Annotated[
        str | None, Option("--centre", "--center", metavar="D", help="The prior's centre. Default: 0.")
    ] = None,
    prior_df: Annotated[str | None, text_option("DF", "The degrees of freedom of a t prior.")] = None,
    interval: Annotated[
        str | None, text_option("LO,HI", "H0: the effect size is inside. H1: outside.")
    ] = None,
    raw_interval: Annotated[str | None, text_option("LO,HI", "The same, in the data's units.")] = None,
    alternative: Alternative = None,
    prior_odds: PriorOdds = None,
) -> Call:
    """Is a mean, or a difference of means, zero?"""
    return Call("ttest", **locals())
