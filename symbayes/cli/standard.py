"""The commands for the standard tests on measurements."""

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
    "ttest --data sleep.csv --columns second,first --paired --interval -0.1,0.1",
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


@command("correlation --r 0.6 --n 20", "correlation --data sleep.csv --columns first,second --kappa 1/3")
def correlation(
    r: Annotated[str | None, Option("--r", metavar="R", help="Pearson's r.")] = None,
    n: Annotated[str | None, Option("--n", metavar="N", help="The number of pairs.")] = None,
    data: Observations = None,
    columns: Annotated[str | None, text_option("X,Y", "The two columns of --data.")] = None,
    kappa: Annotated[
        str | None, text_option("K", "The prior's width, or medium, wide, ultrawide. Default: 1, flat.")
    ] = None,
    null: Annotated[str | None, text_option("RHO", "The correlation under H0. Default: 0.")] = None,
    interval: Annotated[
        str | None, text_option("LO,HI", "H0: the correlation is inside. H1: outside.")
    ] = None,
    alternative: Alternative = None,
    prior_odds: PriorOdds = None,
) -> Call:
    """Is a correlation zero?"""
    return Call("correlation", **locals())


@command("regression --r2 0.35 --n 40 --predictors 3", "regression --data sleep.csv --response second")
def regression(
    r2: Annotated[str | None, text_option("R2", "The fit's R², not adjusted.")] = None,
    f: Annotated[str | None, Option("--f", metavar="F", help="Its F statistic, in place of --r2.")] = None,
    n: Annotated[str | None, Option("--n", metavar="N", help="The number of observations.")] = None,
    predictors: Annotated[str | None, text_option("P", "Their number, without the intercept.")] = None,
    data: Observations = None,
    response: Annotated[str | None, text_option("Y", "The column of --data to explain.")] = None,
    columns: Annotated[str | None, text_option("A,B,...", "The predictors. Default: all the others.")] = None,
    scale: Annotated[
        str | None, text_option("R", "The prior's scale, or medium, wide, ultrawide. Default: sqrt(2)/4.")
    ] = None,
    prior_odds: PriorOdds = None,
) -> Call:
    """Do a linear model's predictors have any effect?"""
    return Call("regression", **locals())


@command(
    "anova --f 4.2 --groups 3 --per-group 12",
    "anova --means 5.0,4.7,5.5 --sds 0.58,0.79,0.44 --per-group 10,9,10",
    "anova --data plants.csv --columns weight --by treatment",
)
def anova(
    f: Annotated[str | None, Option("--f", metavar="F", help="The F statistic of equal groups.")] = None,
    groups: Annotated[str | None, text_option("J", "The number of groups.")] = None,
    per_group: Annotated[
        str | None, text_option("N", "Each group's size; with --means, maybe a list.")
    ] = None,
    means: Annotated[str | None, text_option("X,X,...", "The groups' means, in place of --f.")] = None,
    sds: Annotated[str | None, text_option("S,S,...", "Their standard deviations.")] = None,
    data: Observations = None,
    columns: Annotated[
        str | None, text_option("A,B,...", "A column for each group, or one with --by.")
    ] = None,
    by: Groups = None,
    scale: Annotated[
        str | None, text_option("R", "The prior's scale, or medium, wide, ultrawide. Default: 1/2.")
    ] = None,
    prior_odds: PriorOdds = None,
) -> Call:
    """Do the means of several groups differ?"""
    return Call("anova", **locals())
