"""Bayes's rule between two simple hypotheses: a diagnostic test, and bare odds."""

from dataclasses import replace
from typing import Unpack

from flint import fmpq

from symbayes.analyses.answer import Command, Options
from symbayes.analyses.contest import Side, contest
from symbayes.analyses.question import Question
from symbayes.errors import InputError, excerpt
from symbayes.model.model import Setting
from symbayes.read import numbers
from symbayes.read.numbers import Unknown, items, number, probability
from symbayes.read.watched import spoken

RESULTS = {
    **dict.fromkeys(["pos", "positive", "+", "1", "true"], 1),
    **dict.fromkeys(["neg", "negative", "-", "0", "false"], 0),
}


def _shown(name: str, value: fmpq) -> str:
    return name if isinstance(value, Unknown) else f"{name} {spoken(value)}"


@Command
def diagnostic(
    *,
    prevalence: object,
    sensitivity: object,
    specificity: object,
    results: object = "pos",
    **_: Unpack[Options],
) -> Question:
    """Is the condition present, after some results of a test that are independent given the truth?"""
    words = [str(result).lower() for result in items(results)]
    if wrong := [word for word in words or [""] if word not in RESULTS]:
        raise InputError(
            f"--results: '{excerpt(wrong[0])}' is not a result. Write pos or neg, with commas between."
        )
    given = {"prevalence": prevalence, "sensitivity": sensitivity, "specificity": specificity}
    rates = {name: probability(value, f"--{name}") for name, value in given.items()}
    values: dict[str, Setting] = {**rates, "positive": tuple(fmpq(RESULTS[word]) for word in words)}
    shown = {name: _shown(name, value) for name, value in rates.items()}
    h1 = Side(
        f"the condition is present ({shown['prevalence']}, {shown['sensitivity']})",
        ["positive ~ Bernoulli(sensitivity)"],
        "prevalence",
    )
    h0 = Side(
        f"it is absent ({shown['specificity']})", ["positive ~ Bernoulli(1 - specificity)"], "1 - prevalence"
    )
    return contest("A diagnostic test", values, h1, h0)


def _chance(value: object, place: str) -> fmpq:
    """A probability, or odds written A:B."""
    if isinstance(value, str) and ":" in value:
        ratio = numbers.odds(value, place)
        return ratio / (1 + ratio)
    return probability(value, place)


@Command
def odds(
    *, prior: object = None, bf: object = None, posterior: object = None, **_: Unpack[Options]
) -> Question:
    """Any two of H1's prior probability, Bayes factor and posterior probability give the third."""
    values = {
        name: _chance(p, f"--{name}")
        for name, p in [("prior", prior), ("posterior", posterior)]
        if p is not None
    }
    if bf is not None:
        values["bf"] = number(bf, "--bf")
        if values["bf"] < 0:
            raise InputError(
                f"--bf: {excerpt(bf)} is negative. Give the Bayes factor itself, not its logarithm."
            )
    if len(values) != 2 and set(values) != {"bf"}:
        raise InputError("odds takes two of --prior, --bf and --posterior, or --bf alone.")
    definitions = ["seen = 1"]
    if "posterior" in values and bf is None:
        if values["prior"] in (0, 1) or values["posterior"] == 1:
            raise InputError(
                "--prior, --posterior: no finite Bayes factor leads from or to a certainty. "
                "Give values below 1, and a prior above 0."
            )
        definitions.append("bf = posterior / (1 - posterior) * (1 - prior) / prior")
    elif "posterior" in values:
        if values["bf"] == 0:
            raise InputError(
                "--bf: a Bayes factor of 0 gives the posterior 0 whatever the prior. Give one above 0."
            )
        definitions.append("prior = posterior / (posterior + bf * (1 - posterior))")
    weights = ("prior", "1 - prior") if len(values) == 2 else ("", "")
    # Any observation that is bf times as probable under H1 as under H0 will do.
    h1 = Side("the hypothesis", ["seen ~ Bernoulli(bf / (1 + bf))"], weights[0])
    h0 = Side("its alternative", ["seen ~ Bernoulli(1 / (1 + bf))"], weights[1])
    question = contest("Bayes's rule in odds form", values, h1, h0, definitions=definitions, evidences=False)
    targets = {name: t for name, t in question.targets.items() if len(values) == 2 or "bf" in name}
    return replace(
        question, targets=targets, hypotheses=tuple(replace(h, likelihood=()) for h in question.hypotheses)
    )
