"""Do two or more rates differ? And is one rate a given value?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Unpack

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses.answer import Command, Options
from symbayes.analyses.chi_squared import Cells, observed_and_expected, pearson, under_independence
from symbayes.analyses.contest import Side, contest, data, extended, model_of, relation, restriction
from symbayes.analyses.effects import prior_scale
from symbayes.analyses.exact_tests import binomial_test, fisher
from symbayes.analyses.question import Question, Target
from symbayes.derive.evidence import evidence, integral
from symbayes.derive.factor import quotient
from symbayes.errors import InputError
from symbayes.model.hypothesis import Hypothesis
from symbayes.model.model import Setting
from symbayes.read.numbers import Unknown, cases_in_trials, pair, positive, probability
from symbayes.read.watched import spoken

MAX_GROUPS = 200
LOGISTIC_SCALES = {"medium": "1/2", "wide": "sqrt(2)/2", "ultrawide": "1"}


def beta_prior(prior: object, place: str, values: dict[str, fmpq], suffix: str = "") -> str:
    """The prior in the model language. Any but the flat one is in symbols, for the general formula."""
    a, b = (positive(part, place) for part in pair(prior, place, "A,B"))
    if a == b == 1:
        return "Beta(1, 1)"
    values |= {f"a{suffix}": a, f"b{suffix}": b}
    return f"Beta(a{suffix}, b{suffix})"


def with_values(question: Question, values: dict[str, fmpq]) -> Question:
    """The hypotheses' priors with their numbers in view."""

    def shown(line: str) -> str:
        for a, b in [("a", "b"), ("a0", "b0")]:
            if a in values and not isinstance(values[a], Unknown) and not isinstance(values[b], Unknown):
                line = line.replace(f"Beta({a}, {b})", f"Beta({spoken(values[a])}, {spoken(values[b])})")
        return line

    return replace(
        question,
        hypotheses=tuple(replace(h, priors=tuple(map(shown, h.priors))) for h in question.hypotheses),
    )


def numbered(groups: Sequence[object], command: str, example: str) -> range:
    if not 2 <= len(groups) <= MAX_GROUPS:
        raise InputError(
            f"{command} takes from 2 to {MAX_GROUPS} groups, not {len(groups)}. Write them as {example}."
        )
    return range(1, len(groups) + 1)


def differing(rates: Sequence[str], sign: str, lines: Sequence[str]) -> Side:
    """H1 for some rates that `lines` leaves independent: they differ, or they are in order."""
    if len(rates) == 2:
        words = {"≠": "the two rates differ", "<": "the first rate is lower", ">": "the first rate is higher"}
    else:
        words = {"≠": "the rates differ", "<": "the rates rise in order", ">": "the rates fall in order"}
    return Side(words[sign], [*lines, *restriction(f" {sign} ".join(rates[:-1]), sign, rates[-1])])


@Command
def proportions(
    *groups: object,
    prior: object = "1,1",
    null_prior: object = None,
    alternative: str = "two-sided",
    prior_odds: object = None,
    effectiveness: bool = False,
    **options: Unpack[Options],
) -> Question:
    """Do the rates differ? Each group is a pair (cases, trials), or the text 'cases/trials'."""
    if not groups and options.get("symbolic"):
        groups = (sp.symbols("k1 n1"), sp.symbols("k2 n2"))
    sign, numbers = relation(alternative), numbered(groups, "proportions", "1/30 3/10")
    values: dict[str, fmpq] = {}
    for i, group in zip(numbers, groups, strict=True):
        values[f"k{i}"], values[f"n{i}"] = cases_in_trials(group, f"group {i}")
    each = beta_prior(prior, "--prior", values)
    shared = each if null_prior is None else beta_prior(null_prior, "--null-prior", values, "0")
    rates = [f"f{i}" for i in numbers]
    apart = [*(f"{f} ~ {each}" for f in rates), *(f"k{i} ~ Binomial(n{i}, f{i})" for i in numbers)]
    h1 = differing(rates, sign, apart)
    h0 = Side("they share one rate", [f"f ~ {shared}", *(f"k{i} ~ Binomial(n{i}, f)" for i in numbers)])
    title = "Two proportions" if len(groups) == 2 else "Several proportions"
    question = with_values(contest(title, values, h1, h0, prior_odds), values)
    facts = question.facts

    def independent() -> Hypothesis:
        return model_of(title, values, Side("", apart), h0).hypotheses[0]

    def chance(direction: int) -> Expr:
        free = independent()
        first, second = (p.symbol for p in free.parameters)
        return quotient(
            integral(free, facts, nt.Positive(direction * (second - first))).value,
            evidence(free, facts).value,
            facts,
        )

    counts = tuple((k, n - k) for k, n in (data(f"k{i}", f"n{i}") for i in numbers))

    def cells() -> Cells:
        return under_independence(counts)

    targets = pearson(cells, len(groups) - 1, facts, yates=len(groups) == 2)
    if len(groups) == 2:
        less = Target("P(f1 < f2 | D)", lambda: chance(1), side=True, chance=True)
        targets = {
            "p_less": less,
            "p_greater": Target("P(f1 > f2 | D)", lambda: chance(-1), side=True, chance=True),
            **targets,
            **fisher(counts, sign, facts),
        }
    names = [f"group {i}, {kind}" for i in numbers for kind in ("cases", "others")]
    question = replace(
        extended(question, targets),
        tables=lambda ev: observed_and_expected(names, cells(), facts, ev),
        variants={"statsr's default, with Beta(2, 2) under H0": {"prior": "1,1", "null_prior": "2,2"}},
    )
    if not effectiveness:
        return question
    from symbayes.analyses.effectiveness import with_effectiveness

    if len(groups) != 2:
        raise InputError("--effectiveness compares a treated group with its control. Give two groups.")
    tied = Side("", [f"f2 ~ {each}", "k1 ~ Binomial(n1, alpha*f2)", "k2 ~ Binomial(n2, f2)"])
    scaled = partial(model_of, title, {**values, "alpha": fmpq(1)}, tied, Side("", apart))
    return with_effectiveness(question, independent(), scaled, options)


@Command
def binomial(
    count: object,
    *,
    null: object = "1/2",
    prior: object = "1,1",
    scale: object = None,
    alternative: str = "two-sided",
    prior_odds: object = None,
    **_: Unpack[Options],
) -> Question:
    """Is the rate behind `count`, a pair (cases, trials), equal to `null`?

    The prior is a pair (A, B) for a Beta, or "logistic", on the log odds and with a `scale`.
    """
    sign, (k, n) = relation(alternative), cases_in_trials(count, "the count")
    p0 = probability(null, "--null")
    values = {"k": k, "n": n, "p0": p0}
    if (sign, p0) in [("<", 0), (">", 1)]:
        raise InputError(
            f"--alternative {alternative}: no rate lies on that side of --null {null}. Change either."
        )
    logistic = isinstance(prior, str) and prior.strip().lower() == "logistic"
    width: dict[str, Setting] = {}
    if logistic:
        if p0 in (0, 1):
            raise InputError(
                f"--prior logistic: --null {null} has no log odds to centre on. Use a Beta prior."
            )
        width["r"] = prior_scale("medium" if scale is None else scale, "--scale", LOGISTIC_SCALES)
        # The shift in log odds, so that H0 is at 0 whatever p0 is.
        lines = ["w ~ Logistic(0, scale=r)", *restriction("w", sign, "0"), "p = p0/(p0 + (1 - p0)*exp(-w))"]
    elif scale is not None:
        raise InputError(
            "--scale is the width of the logistic prior. Give --prior logistic, or leave it out."
        )
    else:
        lines = [f"p ~ {beta_prior(prior, '--prior', values)}", *restriction("p", sign, "p0")]
    where = {"≠": "not", "<": "below", ">": "above"}[sign]
    h1 = Side(f"the rate is {where} p0", [*lines, "k ~ Binomial(n, p)"])
    h0 = Side(
        f"the rate is p0{'' if isinstance(p0, Unknown) else f' = {spoken(p0)}'}", ["k ~ Binomial(n, p0)"]
    )
    question = with_values(
        contest("One proportion", {**values, **width}, h1, h0, prior_odds, shown=["r"]), values
    )
    successes, trials, rate = data("k", "n", "p0")
    variants: dict[str, dict[str, object]] = {
        f"the {name} logistic prior of R's proportionBF": {"prior": "logistic", "scale": name}
        for name in LOGISTIC_SCALES
    }
    variants |= {"the flat prior, Beta(1, 1)": {"prior": "1,1", "scale": None}}
    classical = binomial_test(successes, trials, rate, sign, question.facts)
    return replace(extended(question, classical), variants=variants)
