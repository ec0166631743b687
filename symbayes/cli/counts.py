"""The commands for the standard tests on counts, and the classical tests."""

from typing import Annotated, Literal

from typer import Argument, Option

from symbayes.cli.answer import Call
from symbayes.cli.app import command
from symbayes.cli.options import Alternative, PriorOdds, text_option
from symbayes.cli.standard import Observations

Counts = Annotated[str | None, text_option("'A,B;C,D'", "The counts, with semicolons between rows.")]
Labels = Annotated[str | None, text_option("A,B", "The two columns of labels in --data.")]


@command("table --counts '1,29;3,7'", "table --data survey.csv --columns sex,vote --plan joint")
def table(
    counts: Counts = None,
    data: Observations = None,
    columns: Labels = None,
    plan: Annotated[
        Literal["rows", "columns", "joint", "poisson", "hypergeometric"] | None,
        Option(help="What the design fixed. Default: show every plan."),
    ] = None,
    concentration: Annotated[
        str | None, text_option("A", "The prior's weight on each cell. Default: 1.")
    ] = None,
    alternative: Alternative = None,
    prior_odds: PriorOdds = None,
) -> Call:
    """Are a table's rows and columns associated?"""
    return Call("table", **locals())


@command("multinomial --counts 3,3,2,2,9,11", "multinomial --counts 315,108,101,32 --null 9:3:3:1")
def multinomial(
    counts: Annotated[str | None, text_option("K,K,...", "The count in each category.")] = None,
    data: Observations = None,
    columns: Annotated[str | None, text_option("A", "The column of labels, taken in sorted order.")] = None,
    null: Annotated[
        str | None, text_option("P,P,...", "H0's probabilities, or a ratio. Default: equal.")
    ] = None,
    concentration: Annotated[
        str | None, text_option("A[,A,...]", "The Dirichlet prior's weights. Default: 1.")
    ] = None,
    prior_odds: PriorOdds = None,
) -> Call:
    """Do categories have given probabilities?"""
    return Call("multinomial", **locals())


@command("mcnemar --counts '30,12;3,55'")
def mcnemar(
    counts: Counts = None,
    data: Observations = None,
    columns: Labels = None,
    prior: Annotated[
        str | None, text_option("A,B", "The Beta prior of B's share of B + C. Default: 1,1.")
    ] = None,
    alternative: Alternative = None,
    prior_odds: PriorOdds = None,
) -> Call:
    """Do two paired proportions differ?"""
    return Call("mcnemar", **locals())


@command("rates 12/30 25/28 --prior 1,1")
def rates(
    groups: Annotated[list[str], Argument(metavar="K/T", help="Events in an exposure, for each group.")],
    prior: Annotated[
        str | None, text_option("SHAPE,RATE", "The gamma prior of every rate. Required.")
    ] = None,
    null_prior: Annotated[
        str | None, text_option("SHAPE,RATE", "Another prior for H0's shared rate.")
    ] = None,
    alternative: Alternative = None,
    prior_odds: PriorOdds = None,
) -> Call:
    """Do two or more Poisson rates differ?"""
    return Call(
        "rates", *groups, prior=prior, null_prior=null_prior, alternative=alternative, prior_odds=prior_odds
    )


@command(
    "classical cmh --counts '19,132;11,52' --counts '0,9;6,97'",
    "classical tukey --values '12,15,21;14,19,27;18,26,41'",
    "classical portmanteau --values 2.1,2.9,3.4,3.1,2.2,1.4 --lags 2",
)
def classical(
    test: Annotated[Literal["cmh", "tukey", "portmanteau"], Argument(help="The test.")],
    counts: Annotated[list[str] | None, text_option("'A,B;C,D'", "cmh: one stratum. Repeatable.")] = None,
    values: Annotated[
        str | None, text_option("X,X,...", "tukey: rows, with ; between. portmanteau: a series.")
    ] = None,
    lags: Annotated[str | None, text_option("H", "portmanteau: the lags to test. Default: 1.")] = None,
    fitted: Annotated[str | None, text_option("K", "portmanteau: ARMA terms fitted. Default: 0.")] = None,
    data: Annotated[str | None, text_option("FILE", "portmanteau: a table that holds the series.")] = None,
    columns: Annotated[str | None, text_option("A", "The series's column in --data.")] = None,
) -> Call:
    """Run a classical test, with an exact statistic.

    cmh is Cochran, Mantel and Haenszel's, without a continuity correction; tukey is Tukey's test of
    additivity; portmanteau is Ljung and Box's.
    """
    return Call(
        "classical", test, counts=counts, values=values, lags=lags, fitted=fitted, data=data, columns=columns
    )
