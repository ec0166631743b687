"""Are the rows and the columns of a table of counts associated?"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Unpack

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses import samples
from symbayes.analyses.answer import Command, Options
from symbayes.analyses.chi_squared import observed_and_expected, pearson, under_independence
from symbayes.analyses.contest import Side, contest, data, extended, relation, with_notes
from symbayes.analyses.exact_tests import fisher
from symbayes.analyses.plans import DESIGNS, cell_names, lines_of
from symbayes.analyses.question import Question, Target
from symbayes.errors import InputError
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.facts import Facts
from symbayes.read.numbers import Unknown, choice, count, items, positive
from symbayes.read.watched import spoken
from symbayes.report import Hypothesis, Panel, Step, Table

MAX_CELLS = 400
ASSOCIATED = {
    "≠": "rows and columns are associated",
    "<": "the odds ratio is below 1",
    ">": "the odds ratio is above 1",
}


@dataclass(frozen=True)
class Counts:
    cells: list[list[fmpq]]
    rows: list[str]
    columns: list[str]

    @staticmethod
    def read(counts: object, place: str = "--counts") -> "Counts":
        cells = [
            [count(x, f"{place}, row {i}, column {j}") for j, x in enumerate(row, 1)]
            for i, row in enumerate(grid(counts, place), 1)
        ]
        rows, columns = range(1, len(cells) + 1), range(1, len(cells[0]) + 1)
        return Counts(cells, [f"row {i}" for i in rows], [f"column {j}" for j in columns])

    @staticmethod
    def tallied(source: object, columns: object) -> "Counts":
        names = samples.column_names(source, columns, range(2, 3))
        (down, across), seen = samples.tally(source, names)
        check_size(len(down), len(across), f"--data, columns {' and '.join(names)}")
        return Counts([[fmpq(seen[i, j]) for j in across] for i in down], down, across)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def values(self) -> dict[str, fmpq]:
        rows = zip(cell_names(*self.shape), self.cells, strict=True)
        return {name: y for names, row in rows for name, y in zip(names, row, strict=True)}


def grid(text: object, place: str, limit: int = MAX_CELLS) -> list[list[object]]:
    """The entries of '1,29;3,7', or of a list of rows."""
    rows = [
        items(row) for row in items(text.strip().removesuffix(";") if isinstance(text, str) else text, ";")
    ]
    if uneven := [i for i, row in enumerate(rows) if len(row) != len(rows[0])]:
        raise InputError(
            f"{place}: row 1 has {len(rows[0])} entries and row {uneven[0] + 1} has {len(rows[uneven[0]])}. "
            "Put commas between entries and semicolons between rows, as in '1,29;3,7'."
        )
    check_size(len(rows), len(rows[0]) if rows else 0, place, limit)
    return rows


def check_size(rows: int, columns: int, place: str, limit: int = MAX_CELLS) -> None:
    if min(rows, columns) < 2:
        raise InputError(
            f"{place}: the table is {rows} × {columns}. Give 2 or more rows and columns, as in '1,29;3,7'."
        )
    if rows * columns > limit:
        raise InputError(f"{place}: {rows} × {columns} passes the limit of {limit:,} cells. Merge some.")


@Command
def table(
    *,
    counts: object = None,
    data: object = None,
    columns: object = None,
    plan: str | None = None,
    concentration: object = 1,
    alternative: str = "two-sided",
    prior_odds: object = None,
    **options: Unpack[Options],
) -> Question:
    """Are rows and columns associated? Without a sampling plan, the answer under each of them."""
    sign, a = relation(alternative), positive(concentration, "--concentration")
    if data is not None:
        samples.instead_of_data(counts=counts)
        observed = Counts.tallied(data, columns)
    else:
        samples.only_with_data(columns=columns)
        if options.get("symbolic") and counts is None:
            counts = [[*map(sp.Symbol, row)] for row in cell_names(2, 2)]
        samples.required("table", "--counts '1,29;3,7'", counts=counts)
        observed = Counts.read(counts)
    if sign != "≠" and observed.shape != (2, 2):
        raise InputError("--alternative: only a 2 × 2 table has a direction. Leave the option out.")
    values = observed.values if a == 1 else {**observed.values, "a": a}
    obstacles = {name: _obstacle(name, observed, a, sign) for name in DESIGNS}

    def under(plan: str) -> Question:
        if obstacles[plan]:
            raise InputError(f"--plan {plan}: {obstacles[plan]}.")
        lines = lines_of(plan, cell_names(*observed.shape), "a" not in values, sign)
        h1, h0 = Side(ASSOCIATED[sign], lines.associated), Side("they are independent", lines.independent)
        posed = contest(
            f"Table of counts, {plan} plan", values, h1, h0, prior_odds, lines.definitions, shown=["a"]
        )
        return with_notes(posed, f"This plan fits a design in which {DESIGNS[plan]}.")

    if plan is not None:
        question = under(choice(plan, "--plan", DESIGNS))
        plans = {f"the {name} plan": {"plan": name} for name in DESIGNS if name != plan}
        question = replace(question, variants=plans)
    elif prior_odds is not None:
        raise InputError("--prior-odds needs one Bayes factor. Choose a --plan.")
    elif all(obstacles.values()):
        raise InputError(f"table: {obstacles['rows']}.")
    else:
        question = _every_plan(values, cache(under), obstacles, sign, a)
    return _with_classical(question, observed, sign)


def _obstacle(plan: str, observed: Counts, a: fmpq, sign: str) -> str:
    """Why the plan has no Bayes factor for this table, if it has none."""
    rows, columns = observed.shape
    if plan == "hypergeometric":
        if observed.shape != (2, 2) or sign != "≠":
            return "it is for two-sided tests of 2 × 2 tables. Choose another plan"
        return ""
    pooled = {"rows": rows, "columns": columns}.get(plan, max(rows, columns))
    if a * pooled <= pooled - 1:
        least = fmpq(pooled - 1, pooled)
        return f"under independence the prior is improper. Give a --concentration above {least}"
    if plan == "poisson" and sum(map(sum, observed.cells)) == 0:
        return "its prior is scaled by the total count, which is 0. Choose another plan"
    return ""


def _every_plan(
    values: Mapping[str, fmpq],
    under: Callable[[str], Question],
    obstacles: Mapping[str, str],
    sign: str,
    a: fmpq,
) -> Question:
    facts, plans = (
        Facts({nt.Datum(name): y for name, y in values.items()}),
        [*filter(lambda p: not obstacles[p], DESIGNS)],
    )

    def factor(plan: str) -> Expr:
        formula = under(plan).targets["bf10"].formula()
        facts.answers |= under(plan).facts.answers
        return formula

    def steps() -> list[Step]:
        return [
            replace(step, section=f"{step.section}, {plan} plan")
            for plan in plans
            for step in under(plan).steps()
        ]

    def panels(evaluator: Evaluator) -> list[Panel]:
        bars = tuple((plan, "", evaluator.approximate(sp.log(factor(plan), 10))) for plan in plans)
        return [Panel("The evidence for association, by sampling plan", "", "log₁₀ BF10", bars=bars)]

    def no_model() -> str:
        raise InputError("--show-model: each sampling plan has its own model. Choose a --plan.")

    prior = "a" if isinstance(a, Unknown) else spoken(a)
    notes = [
        f"The {plan} plan is left out: {cause.partition('. ')[0]}."
        for plan, cause in obstacles.items()
        if cause
    ]
    return Question(
        "Table of counts",
        facts,
        {f"bf10.{plan}": Target(f"BF10, {plan}", partial(factor, plan)) for plan in plans},
        (
            Hypothesis("H1", ASSOCIATED[sign], (f"Dirichlet, {prior} for each cell",)),
            Hypothesis("H0", "they are independent"),
        ),
        steps=steps,
        tables=lambda _: [
            Table(
                "Sampling plans", ("--plan", "fits a design in which"), tuple((p, DESIGNS[p]) for p in plans)
            )
        ],
        panels=panels,
        notes=lambda: ["The Bayes factor depends on how the data were collected. Choose a --plan.", *notes],
        model=no_model,
    )


def _with_classical(question: Question, observed: Counts, sign: str) -> Question:
    (rows, columns), facts = observed.shape, question.facts
    symbols = tuple(tuple(data(*row)) for row in cell_names(rows, columns))
    cells = partial(under_independence, symbols)
    targets = pearson(cells, (rows - 1) * (columns - 1), facts, yates=rows == columns == 2)
    targets |= fisher(symbols, sign, facts) if rows == columns == 2 else {}
    names = [f"{row}, {column}" for row in observed.rows for column in observed.columns]

    def tables(evaluator: Evaluator) -> list[Table]:
        return [*question.tables(evaluator), *observed_and_expected(names, cells(), facts, evaluator)]

    return replace(extended(question, targets), tables=tables)
