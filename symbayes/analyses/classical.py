"""Three classical tests that have no Bayes factor here. Their statistics are exact fractions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Unpack

import sympy as sp
from flint import fmpq, fmpq_poly
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses import samples
from symbayes.analyses.answer import Command, Options
from symbayes.analyses.chi_squared import chi_squared_test
from symbayes.analyses.contest import data as symbols
from symbayes.analyses.question import Question, Target
from symbayes.analyses.table import Counts, grid
from symbayes.analyses.tails import f_tail
from symbayes.errors import InputError, Undefined
from symbayes.evaluate.facts import Facts
from symbayes.read.numbers import Unknown, choice, count, items, number
from symbayes.report import Hypothesis, Step

MAX_LAGS = 1000
MAX_ENTRIES = 10**6
TAKES = {
    "cmh": ("counts",),
    "tukey": ("values",),
    "portmanteau": ("values", "lags", "data", "columns", "fitted"),
}
Sums = Mapping[str, tuple[fmpq, str]]  # each symbol's value, and what it is


@Command
def classical(
    test: str,
    *,
    counts: object = None,
    values: object = None,
    lags: object = None,
    fitted: object = None,
    data: object = None,
    columns: object = None,
    **_: Unpack[Options],
) -> Question:
    """`cmh` takes a list of 2 × 2 tables, `tukey` a table of values, and `portmanteau` a series."""
    test = choice(test, "classical", TAKES)
    given = {
        "counts": counts,
        "values": values,
        "lags": lags,
        "fitted": fitted,
        "data": data,
        "columns": columns,
    }
    if extra := [name for name, x in given.items() if x is not None and name not in TAKES[test]]:
        raise InputError(f"classical {test} does not take --{extra[0]}. Give --{TAKES[test][0]}.")
    if data is not None:
        samples.instead_of_data(values=values)
        (values,) = samples.numbers(data, samples.column_names(data, columns, range(1, 2)))
    else:
        samples.only_with_data(columns=columns)
    if counts is None and values is None:
        raise InputError(f"classical {test} needs --{TAKES[test][0]}. See symbayes classical --help.")
    if test == "cmh":
        return _cmh([counts] if isinstance(counts, str) else items(counts))
    return _tukey(values) if test == "tukey" else _portmanteau(values, lags, fitted)


def _question(title: str, null: str, sums: Sums, targets: Callable[[Facts], dict[str, Target]]) -> Question:
    """The first target is the statistic, a formula in the sums."""
    facts = Facts({nt.Datum(name): value for name, (value, _) in sums.items()})
    question = Question(title, facts, targets(facts), (Hypothesis("H0", null),))
    name, statistic = next(iter(question.targets.items()))

    def steps() -> list[Step]:
        return [
            *(
                Step("where", words, nt.Datum(x), facts.evaluator.measure(nt.Datum(x), 6), outline=True)
                for x, (_, words) in sums.items()
            ),
            Step("statistic", "", nt.Label(statistic.label), statistic.formula(), outline=True),
        ]

    main = {key: replace(target, side=False) for key, target in question.targets.items()}
    return replace(question, targets=main, steps=steps, result=name)


def _numeric(values: Sequence[fmpq]) -> Sequence[fmpq]:
    if any(isinstance(x, Unknown) for x in values):
        raise InputError("classical takes numbers, not symbols. Use symbolic=True for the general formula.")
    return values


def _cmh(tables: Sequence[object]) -> Question:
    observed = expected = variance = fmpq(0)
    for i, text in enumerate(tables, 1):
        if (stratum := Counts.read(text, f"--counts, table {i}")).shape != (2, 2):
            raise InputError(f"--counts, table {i}: each stratum is 2 × 2. Write it as '19,132;11,52'.")
        a, b, c, d = _numeric([*stratum.cells[0], *stratum.cells[1]])
        if (n := a + b + c + d) > 1:  # a smaller stratum has no variance, and is what it is expected to be
            observed, expected = observed + a, expected + (a + b) * (a + c) / n
            variance += (a + b) * (c + d) * (a + c) * (b + d) / (n**2 * (n - 1))
    if variance == 0:
        raise Undefined("--counts: every table has an empty row or column, so χ² is 0/0. Give fuller tables.")
    sums = {
        "O": (observed, "The sum of the tables' first cells."),
        "E": (expected, "Its mean under H0, given every table's margins."),
        "V": (variance, "Its variance."),
    }
    o, e, v = symbols(*sums)
    tests = chi_squared_test("cmh", "CMH", lambda: (o - e) ** 2 / v, 1)
    return _question("Cochran-Mantel-Haenszel test", "no stratum has an association", sums, lambda _: tests)


def _tukey(values: object) -> Question:
    y = [
        _numeric([number(x, f"--values, row {i}") for x in row])
        for i, row in enumerate(grid(values, "--values", MAX_ENTRIES), 1)
    ]
    if (freedom := (len(y) - 1) * (len(y[0]) - 1) - 1) == 0:
        raise InputError(
            "--values: a 2 × 2 table leaves no estimate of the error. Give a third row or column."
        )
    grand = sum(map(sum, y)) / (len(y) * len(y[0]))
    rows, columns = ([sum(line) / len(line) - grand for line in side] for side in (y, zip(*y, strict=True)))
    cells = [(x, a, b) for row, a in zip(y, rows, strict=True) for x, b in zip(row, columns, strict=True)]
    residual = sum((x - grand - a - b) ** 2 for x, a, b in cells)
    if (spread := sum((a * b) ** 2 for _, a, b in cells)) == 0 or residual == 0:
        cause = (
            "the rows' or the columns' means are all equal"
            if spread == 0
            else "the table is exactly additive"
        )
        raise Undefined(f"--values: {cause}, so F is 0/0. Give data that vary.")
    sums = {
        "S": (
            sum(x * a * b for x, a, b in cells) ** 2 / spread,
            "The squares that row × column effects explain.",
        ),
        "R": (residual, "The squares that the additive fit leaves."),
        "df": (fmpq(freedom), "The degrees of freedom that are left."),
    }
    s, r, df = symbols(*sums)

    def tests(facts: Facts) -> dict[str, Target]:
        perfect, f = facts.holds(nt.Vanishes(r - s)), nt.Ratio(s, (r - s) / df)
        return {
            "tukey.f": Target("Tukey's F", lambda: sp.oo if perfect else f),
            "tukey.p": Target("Tukey's p", lambda: sp.S.Zero if perfect else f_tail(f, sp.S.One, df, facts)),
        }

    return _question("Tukey's test of additivity", "row and column effects add", sums, tests)


def _portmanteau(values: object, lags: object, fitted: object) -> Question:
    x = _numeric([number(v, f"--values, entry {i}") for i, v in enumerate(items(values), 1)])
    most, used = count(1 if lags is None else lags, "--lags", 1), count(fitted or 0, "--fitted")
    if most >= len(x) or most > MAX_LAGS:
        raise InputError(f"--lags: give fewer lags than the {len(x)} values, and at most {MAX_LAGS}.")
    if used >= most:
        raise InputError("--fitted leaves no degree of freedom. Give more --lags than fitted parameters.")
    mean = sum(x) / len(x)
    deviations = [v - mean for v in x]
    covariances = fmpq_poly(deviations) * fmpq_poly(deviations[::-1])  # lag k is at the power n − 1 + k
    if (squares := covariances[len(x) - 1]) == 0:
        raise Undefined(
            "--values: the series is constant, so its autocorrelations are 0/0. Give data that vary."
        )
    sums = {"n": (fmpq(len(x)), "The length of the series.")} | {
        f"r{k}": (covariances[len(x) - 1 + k] / squares, f"The autocorrelation at lag {k}.")
        for k in range(1, int(most) + 1)
    }
    n, *r = symbols(*sums)
    q: Expr = n * (n + 2) * sp.Add(*(rk**2 / (n - k) for k, rk in enumerate(r, 1)))
    chi2, p = chi_squared_test("portmanteau", "Ljung-Box", lambda: q, int(most - used)).values()
    tests = {"portmanteau.q": replace(chi2, label="Ljung-Box Q"), "portmanteau.p": p}
    return _question(
        "Ljung-Box portmanteau test", f"no autocorrelation up to lag {most}", sums, lambda _: tests
    )
