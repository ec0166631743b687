"""Other tests on counts: given probabilities of categories, paired proportions, and Poisson rates."""

from dataclasses import replace
from typing import Unpack

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses import samples
from symbayes.analyses.answer import Command, Options
from symbayes.analyses.chi_squared import Cells, chi_squared_test, observed_and_expected, pearson
from symbayes.analyses.contest import Side, contest, extended, relation, restriction, with_notes
from symbayes.analyses.contest import data as symbols
from symbayes.analyses.exact_tests import binomial_test
from symbayes.analyses.plans import listed
from symbayes.analyses.proportions import beta_prior, differing, numbered, with_values
from symbayes.analyses.question import Question
from symbayes.analyses.table import MAX_CELLS, Counts
from symbayes.errors import InputError, Undefined, excerpt
from symbayes.read.numbers import count, items, number, pair, positive, written


@Command
def multinomial(
    *,
    counts: object = None,
    data: object = None,
    columns: object = None,
    null: object = None,
    concentration: object = 1,
    prior_odds: object = None,
    **options: Unpack[Options],
) -> Question:
    """Do the categories have the probabilities `null`? By default these are equal."""
    if data is not None:
        samples.instead_of_data(counts=counts)
        (labels,), seen = samples.tally(data, samples.column_names(data, columns, range(1, 2)))
        labels = sorted(labels)  # so that --null does not depend on the order of the rows
        observed = [fmpq(seen[(label,)]) for label in labels]
    else:
        samples.only_with_data(columns=columns)
        if options.get("symbolic") and counts is None:
            counts = sp.symbols("y1:4")
        samples.required("multinomial", "--counts 3,3,2,2,9,11", counts=counts)
        observed = [count(y, f"--counts, entry {i}") for i, y in enumerate(items(counts), 1)]
        labels = [f"category {i}" for i in range(1, len(observed) + 1)]
    if not 2 <= (size := len(observed)) <= MAX_CELLS:
        raise InputError(
            f"multinomial takes from 2 to {MAX_CELLS} categories, not {size}. Write them as 3,2,9."
        )
    values = _numbered("y", observed)
    ys = list(values)
    if null is None:
        given, meaning = f"repeat(1/{size}, {size})", "the categories are equally likely"
    else:
        values |= (chances := _numbered("q", _probabilities(null, size)))
        given, meaning = listed(chances), "they are as given"
    alphas = [positive(a, "--concentration") for a in items(concentration)]
    if len(alphas) not in (1, size):
        raise InputError(
            f"--concentration has {len(alphas)} values. Give 1, or one for each of {size} counts."
        )
    weights = _numbered("a", alphas) if len(alphas) > 1 else {} if alphas[0] == 1 else {"a": alphas[0]}
    prior = listed(weights) if len(alphas) > 1 else f"repeat({'a' if weights else 1}, {size})"
    h1 = Side("the probabilities are free", [f"p ~ Dirichlet({prior})", "y ~ Multinomial(n, p)"])
    h0 = Side(meaning, [f"y ~ Multinomial(n, {given})"])
    definitions, shown = [f"y = {listed(ys)}", "n = sum(y)"], [*(values.keys() - ys), *weights]
    question = contest("Multinomial test", values | weights, h1, h0, prior_odds, definitions, shown=shown)
    shares = [sp.Rational(1, size)] * size if null is None else symbols(*chances)
    variants = {"Jeffreys's prior, with concentration 1/2": {"concentration": "1/2"}}
    return replace(_against(question, labels, symbols(*ys), shares, question.names["n"]), variants=variants)


def _numbered(stem: str, values: list[fmpq]) -> dict[str, fmpq]:
    return {f"{stem}{i}": x for i, x in enumerate(values, 1)}


def _probabilities(null: object, size: int) -> list[fmpq]:
    """Whole numbers are a ratio, as in 9:3:3:1. Others that miss a sum of 1 are more likely a slip."""
    shares = [number(q, "--null") for q in items(null.replace(":", ",") if isinstance(null, str) else null)]
    if len(shares) != size:
        raise InputError(f"--null has {len(shares)} values for {size} categories. Give one for each.")
    if any(q < 0 for q in shares):
        raise InputError("--null: a probability cannot be negative. Give 0 or more.")
    if (total := sum(shares)) == 1:
        return shares
    if total == 0 or any(q.q != 1 for q in shares):
        raise InputError(
            f"--null: these sum to {excerpt(written(total))}, not 1. "
            "Write fractions such as 1/3, or a ratio of whole numbers such as 9:3:3:1."
        )
    return [q / total for q in shares]


def _against(
    question: Question, labels: list[str], counts: list[Expr], shares: list[Expr], total: Expr
) -> Question:
    """With Pearson's test of the counts against these shares of their total."""
    cells: Cells = [(y, total * share) for y, share in zip(counts, shares, strict=True)]
    return replace(
        extended(question, pearson(lambda: cells, len(cells) - 1, question.facts)),
        tables=lambda evaluator: observed_and_expected(labels, cells, question.facts, evaluator),
    )


@Command
def mcnemar(
    *,
    counts: object = None,
    data: object = None,
    columns: object = None,
    prior: object = "1,1",
    alternative: str = "two-sided",
    prior_odds: object = None,
    **options: Unpack[Options],
) -> Question:
    """Do two paired proportions differ? In the table 'a,b;c,d' only the discordant b and c tell."""
    sign, note = relation(alternative), ""
    if data is not None:
        samples.instead_of_data(counts=counts)
        b, c, note = _discordant(data, columns)
    else:
        samples.only_with_data(columns=columns)
        if options.get("symbolic") and counts is None:
            counts = [sp.symbols("a b"), sp.symbols("c d")]
        samples.required("mcnemar", "--counts '30,12;3,55'", counts=counts)
        if (observed := Counts.read(counts)).shape != (2, 2):
            raise InputError("--counts: McNemar's test is for a 2 × 2 table. Write it as '30,12;3,55'.")
        (_, b), (c, _) = observed.cells
    values = {"y12": b, "y21": c}
    lines = [
        f"p ~ {beta_prior(prior, '--prior', values)}",
        *restriction("p", sign, "1/2"),
        "y12 ~ Binomial(n, p)",
    ]
    meaning = {"≠": "the two proportions differ", "<": "the first is lower", ">": "the first is higher"}[sign]
    h1, h0 = Side(meaning, lines), Side("they are equal", ["y12 ~ Binomial(n, 1/2)"])
    question = with_values(
        contest("Paired proportions", values, h1, h0, prior_odds, ["n = y12 + y21"]), values
    )
    (up, down), facts = symbols("y12", "y21"), question.facts

    def statistic(correction: int) -> Expr:
        if not facts.holds(nt.Positive(up + down)):
            raise Undefined("no pair is discordant, so χ² is undefined")
        excess = sp.Abs(up - down, evaluate=False) - correction
        return excess**2 * nt.Positive(excess) / (up + down)

    targets = chi_squared_test("mcnemar", "McNemar", lambda: statistic(0), 1)
    targets |= chi_squared_test("edwards", "Edwards", lambda: statistic(1), 1)
    targets |= binomial_test(up, up + down, sp.S.Half, sign, facts)
    words = note or "Of the n discordant pairs, y12 are in row 1 and column 2."
    variants = {"Jeffreys's prior, Beta(1/2, 1/2)": {"prior": "1/2,1/2"}}
    return replace(with_notes(extended(question, targets), words), variants=variants)


def _discordant(data: object, columns: object) -> tuple[fmpq, fmpq, str]:
    names = samples.column_names(data, columns, range(2, 3))
    (before, after), seen = samples.tally(data, names)
    labels = sorted(samples.levels([*before, *after], " and ".join(names)))
    if len(labels) != 2:
        raise InputError(
            f"--data: {' and '.join(names)} hold {excerpt(', '.join(labels), 80)}. "
            "Use the same two labels in both columns."
        )
    no, yes = labels  # as in 0 and 1, no and yes, false and true
    note = f"Of the n discordant pairs, y12 have {yes} for {names[0]} and {no} for {names[1]}."
    return fmpq(seen[yes, no]), fmpq(seen[no, yes]), note


@Command
def rates(
    *groups: object,
    prior: object = None,
    null_prior: object = None,
    alternative: str = "two-sided",
    prior_odds: object = None,
    **options: Unpack[Options],
) -> Question:
    """Do Poisson rates differ? Each group is a pair (events, exposure), or the text 'events/exposure'."""
    if not groups and options.get("symbolic"):
        groups, prior = (sp.symbols("k1 t1"), sp.symbols("k2 t2")), prior or sp.symbols("a b")
    sign, numbers = relation(alternative), numbered(groups, "rates", "12/30 25/28")
    values: dict[str, fmpq] = {}
    for i, group in zip(numbers, groups, strict=True):
        events, exposure = pair(group, f"group {i}", "K/T")
        values |= {f"k{i}": count(events, f"group {i}"), f"t{i}": positive(exposure, f"group {i}'s exposure")}
    if prior is None:
        raise InputError(
            "rates needs --prior SHAPE,RATE: a rate has units, so no default fits. "
            "--prior 1,10 is worth one event in an exposure of 10."
        )
    each = _gamma_prior(prior, "--prior", values, "")
    shared = each if null_prior is None else _gamma_prior(null_prior, "--null-prior", values, "0")
    names = [f"lambda{i}" for i in numbers]
    apart = [*(f"{x} ~ {each}" for x in names), *(f"k{i} ~ Poisson(lambda{i}*t{i})" for i in numbers)]
    h1 = differing(names, sign, apart)
    h0 = Side(
        "they share one rate", [f"lambda ~ {shared}", *(f"k{i} ~ Poisson(lambda*t{i})" for i in numbers)]
    )
    question: Question = contest("Poisson rates", values, h1, h0, prior_odds, shown=("a", "b", "a0", "b0"))
    events, exposures = (symbols(*(f"{stem}{i}" for i in numbers)) for stem in "kt")
    shares = [t / sum(exposures) for t in exposures]
    question = _against(question, [f"group {i}" for i in numbers], events, shares, sum(events))
    if len(groups) == 2:
        question = extended(question, binomial_test(events[0], sum(events), shares[0], sign, question.facts))
    variants = {"the prior's second number taken as a scale": {"prior": (values["a"], 1 / values["b"])}}
    return replace(question, variants=variants)


def _gamma_prior(prior: object, place: str, values: dict[str, fmpq], suffix: str) -> str:
    shape, rate = (positive(part, place) for part in pair(prior, place, "SHAPE,RATE"))
    values |= {f"a{suffix}": shape, f"b{suffix}": rate}
    return f"Gamma(a{suffix}, rate=b{suffix})"
