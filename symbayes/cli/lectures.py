"""The commands for the lectures' questions: rates, a diagnostic test, and odds."""

from typing import Annotated

from typer import Argument

from symbayes.cli.answer import Call
from symbayes.cli.app import command
from symbayes.cli.options import Alternative, PriorOdds, flag, text_option


@command("proportions 1/30 3/10", "proportions 5/15000 90/15000 --effectiveness --steps outline")
def proportions(
    groups: Annotated[list[str], Argument(metavar="K/N", help="Cases out of trials, for each group.")],
    prior: Annotated[str | None, text_option("A,B", "The Beta prior of every rate. Default: 1,1.")] = None,
    null_prior: Annotated[str | None, text_option("A,B", "Another Beta prior for H0's shared rate.")] = None,
    alternative: Alternative = None,
    prior_odds: PriorOdds = None,
    effectiveness: Annotated[bool, flag("--effectiveness", "Add the posterior of 1 - f1/f2.")] = False,
) -> Call:
    """Do two or more rates differ?"""
    return Call(
        "proportions",
        *groups,
        prior=prior,
        null_prior=null_prior,
        alternative=alternative,
        prior_odds=prior_odds,
        effectiveness=effectiveness,
    )


@command("binomial 140/250", "binomial 140/250 --prior 50,50 --alternative greater")
def binomial(
    count: Annotated[str, Argument(metavar="K/N", help="Successes out of trials.")],
    null: Annotated[str | None, text_option("RATE", "The rate under H0. Default: 1/2.")] = None,
    prior: Annotated[
        str | None, text_option("A,B|logistic", "The rate's Beta prior, or BayesFactor's. Default: 1,1.")
    ] = None,
    scale: Annotated[str | None, text_option("R", "The logistic prior's scale. Default: 1/2.")] = None,
    alternative: Alternative = None,
    prior_odds: PriorOdds = None,
) -> Call:
    """Does a rate have a given value?"""
    return Call(
        "binomial", count, null=null, prior=prior, scale=scale, alternative=alternative, prior_odds=prior_odds
    )


@command("diagnostic --prevalence 0.148% --sensitivity 93% --specificity 99% --results pos,pos")
def diagnostic(
    prevalence: Annotated[str, text_option("P", "The chance of the condition before any test.")],
    sensitivity: Annotated[str, text_option("P", "The chance of a positive test with the condition.")],
    specificity: Annotated[str, text_option("P", "The chance of a negative test without it.")],
    results: Annotated[str | None, text_option("pos,neg,...", "The results of independent tests.")] = None,
) -> Call:
    """Is a condition present, given the results of tests?"""
    return Call(
        "diagnostic", prevalence=prevalence, sensitivity=sensitivity, specificity=specificity, results=results
    )


@command("odds --prior 1:99 --bf 20", "odds --prior 0.5 --posterior 0.95")
def odds(
    prior: Annotated[str | None, text_option("P|A:B", "H1's probability, or its odds, before.")] = None,
    bf: Annotated[str | None, text_option("BF10", "The Bayes factor of H1 over H0.")] = None,
    posterior: Annotated[str | None, text_option("P|A:B", "H1's probability, or its odds, after.")] = None,
) -> Call:
    """Apply Bayes's rule in odds form.

    Any two of --prior, --bf and --posterior give the third. --bf alone gives the verdict.
    """
    return Call("odds", prior=prior, bf=bf, posterior=posterior)
