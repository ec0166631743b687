"""Do two or more rates differ? And is one rate a given value?"""

from dataclasses import replace
from typing import Unpack

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses.answer import Command, Options
from symbayes.analyses.chi_squared import Cells, observed_and_expected, pearson, under_independence
from symbayes.analyses.contest import Side, contest, data, extended, model_of, relation, restriction
from symbayes.analyses.question import Question, Target
from symbayes.derive.evidence import evidence, integral
from symbayes.derive.factor import quotient
from symbayes.errors import InputError
from symbayes.model.hypothesis import Hypothesis
from symbayes.read.numbers import Unknown, cases_in_trials, pair, positive, probability, written

MAX_GROUPS = 200


def beta_prior(prior: object, place: str, values: dict[str, fmpq], suffix: str = "") -> str:
    """The prior in the model language. Any but the flat one is written in symbols, for the general formula."""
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
                line = line.replace(f"Beta({a}, {b})", f"Beta({written(values[a])}, {written(values[b])})")
        return line

    return replace(
        question,
        hypotheses=tuple(replace(h, priors=tuple(map(shown, h.priors))) for h in question.hypotheses),
    )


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
    sign, numbers = relation(alternative), range(1, len(groups) + 1)
    if not 2 <= len(groups) <= MAX_GROUPS:
        raise InputError(
            f"proportions takes from 2 to {MAX_GROUPS} groups, not {len(groups)}. Write them as 1/30 3/10."
        )
    values: dict[str, fmpq] = {}
    for i, group in zip(numbers, groups, strict=True):
        values[f"k{i}"], values[f"n{i}"] = cases_in_trials(group, f"group {i}")
    each = beta_prior(prior, "--prior", values)
    shared = each if null_prior is None else beta_prior(null_prior, "--null-prior", values, "0")
    rates = [f"f{i}" for i in numbers]
    apart = [*(f"{f} ~ {each}" for f in rates), *(f"k{i} ~ Binomial(n{i}, f{i})" for i in numbers)]
    order = restriction(f" {sign} ".join(rates[:-1]), sign, rates[-1])
    differ = "the two rates differ" if len(groups) == 2 else "the rates differ"
    h1 = Side(
        differ
        if sign == "≠"
        else f"the rates {'rise' if sign == '<' else 'fall'} in order"
        if len(groups) > 2
        else f"the first rate is {'lower' if sign == '<' else 'higher'}",
        apart + order,
    )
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
        )

    def cells() -> Cells:
        return under_independence(tuple((k, n - k) for k, n in (data(f"k{i}", f"n{i}") for i in numbers)))

    targets = pearson(cells, len(groups) - 1, facts, yates=len(groups) == 2)
    if len(groups) == 2:
        less = Target("P(f1 < f2 | D)", lambda: chance(1), side=True)
        targets = {
            "p_less": less,
            "p_greater": Target("P(f1 > f2 | D)", lambda: chance(-1), side=True),
            **targets,
        }
    names = [f"group {i}, {kind}" for i in numbers for kind in ("cases", "others")]
    question = replace(
        extended(question, targets), tables=lambda ev: observed_and_expected(names, cells(), facts, ev)
    )
    if not effectiveness:
        return question
    from symbayes.analyses.effectiveness import with_effectiveness

    return with_effectiveness(question, independent())


@Command
def binomial(
    count: object,
    *,
    null: object = "1/2",
    prior: object = "1,1",
    alternative: str = "two-sided",
    prior_odds: object = None,
    **_: Unpack[Options],
) -> Question:
    """Is the rate behind `count`, a pair (cases, trials), equal to `null`?"""
    sign, (k, n) = relation(alternative), cases_in_trials(count, "the count")
    values = {"k": k, "n": n, "p0": probability(null, "--null")}
    if (sign, values["p0"]) in [("<", 0), (">", 1)]:
        raise InputError(
            f"--alternative {alternative}: no rate lies on that side of --null {null}. Change either."
        )
    lines = [
        f"p ~ {beta_prior(prior, '--prior', values)}",
        *restriction("p", sign, "p0"),
        "k ~ Binomial(n, p)",
    ]
    value = "p0" if isinstance(values["p0"], Unknown) else f"p0 = {written(values['p0'])}"
    h1 = Side(
        {"≠": "the rate is not p0", "<": "the rate is below p0", ">": "the rate is above p0"}[sign], lines
    )
    h0 = Side(f"the rate is {value}", ["k ~ Binomial(n, p0)"])
    return with_values(contest("One proportion", values, h1, h0, prior_odds), values)
