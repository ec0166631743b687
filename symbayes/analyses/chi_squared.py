"""Pearson's χ² test, which stands beside the Bayes factor of a table of counts."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses.question import Target
from symbayes.errors import Undefined
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.facts import Facts
from symbayes.report import Table

Counts = tuple[tuple[Expr, ...], ...]
Cells = Sequence[tuple[Expr, Expr]]  # observed and expected


@lru_cache(maxsize=32)
def under_independence(counts: Counts) -> Cells:
    rows, columns = [sum(row) for row in counts], [sum(column) for column in zip(*counts, strict=True)]
    return [
        (o, r * c / sum(rows))
        for row, r in zip(counts, rows, strict=True)
        for o, c in zip(row, columns, strict=True)
    ]


def _defined(cells: Cells, facts: Facts) -> bool:
    return all(facts.value(nt.Positive(expected)) == 1 for _, expected in cells)


def chi_squared_test(name: str, label: str, statistic: Callable[[], Expr], freedom: int) -> dict[str, Target]:
    return {
        f"{name}.chi2": Target(f"{label} χ²", statistic, side=True),
        f"{name}.p": Target(
            f"{label} p", lambda: nt.GammaQ(sp.Rational(freedom, 2), statistic() / 2), side=True
        ),
    }


def pearson(cells: Callable[[], Cells], freedom: int, facts: Facts, yates: bool = False) -> dict[str, Target]:
    def statistic(gap: Callable[[Expr], Expr]) -> Expr:
        if not _defined(cells(), facts):
            raise Undefined("an expected count is 0, so χ² is undefined")
        return sp.Add(*(gap(observed - expected) ** 2 / expected for observed, expected in cells()))

    def corrected(gap: Expr) -> Expr:
        """Yates's half count is taken off, but never past 0."""
        excess = sp.Abs(gap, evaluate=False) - sp.S.Half
        return excess * nt.Positive(excess)

    tests = chi_squared_test("pearson", "Pearson", lambda: statistic(lambda gap: gap), freedom)
    return (
        tests | chi_squared_test("yates", "Yates", lambda: statistic(corrected), freedom) if yates else tests
    )


def observed_and_expected(
    names: Sequence[str], cells: Cells, facts: Facts, evaluator: Evaluator
) -> list[Table]:
    if not _defined(cells, facts):
        return []
    rows = tuple(
        (name, str(evaluator.exact(o)), evaluator.measure(e, 6))
        for name, (o, e) in zip(names, cells, strict=True)
    )
    return [Table("Counts", ("", "observed", "expected under H0"), rows)]
