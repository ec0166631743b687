"""The cross-check agrees where all is well, and fails where a fault is planted in one route."""

from dataclasses import replace
from decimal import Context

import pytest
import sympy as sp
from mpmath import mp

import symbayes
from symbayes.analyses.answer import answer
from symbayes.evaluate import closed
from symbayes.evaluate.arithmetics.multiprecision import MPMATH

VACCINE = (1, 30), (3, 10)


def rows(report, word):
    [table] = [t for t in report.tables if word in t.title]
    found = {}
    for name, route, value, agreed in table.rows:
        if name:
            found[name] = routes = {"agree": agreed}
        routes[route] = value
    return found


def test_every_route_gives_the_vaccine_factor():
    report = symbayes.proportions(*VACCINE, cross_check=True, digits=20)
    true = str(Context(20).divide(374699, 122760))
    assert rows(report, "arithmetic")["bf10"] == {
        "exact": true, "Arb": true, "mpmath (estimated)": true, "agree": "20"
    }  # fmt: skip
    assert rows(report, "derivation")["bf10"]["quadrature"] == true
    assert report.exit_status == 0
    assert any("No exact route" in note and "ln_bf10" in note for note in report.notes)


def test_an_order_constraint_is_integrated_over_its_triangle():
    report = symbayes.proportions(*VACCINE, alternative="less", cross_check=True, get=["bf10"], digits=10)
    assert rows(report, "derivation")["bf10"]["quadrature"] == "6.027849928"  # 41773/6930


def test_a_wrong_derivation_fails():
    question = symbayes.binomial.question((3, 10))
    right = question.targets["bf10"]
    wrong = replace(right, formula=lambda: right.formula() * (1 + sp.Rational(1, 10**12)))
    report = answer(replace(question, targets={**question.targets, "bf10": wrong}), {"cross_check": True})
    assert report.exit_status == 1
    assert [c.cause for c in report.checks] == ["The routes derived and quadrature disagree."]
    assert rows(report, "derivation")["bf10"]["agree"] in ("11", "12")


def test_a_wrong_arithmetic_fails(monkeypatch):
    monkeypatch.setitem(MPMATH.table, sp.log, lambda x: mp.log(x) * (1 + mp.mpf(10) ** -9))
    closed._bound.cache_clear()
    try:
        report = symbayes.binomial((3, 10), cross_check=True, get=["ln_bf10"])
    finally:
        closed._bound.cache_clear()
    assert report.exit_status == 1
    assert "mpmath disagree" in report.checks[0].cause


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        (["k ~ Poisson(2)"], "nothing to integrate"),
        (["m ~ Uniform(1, 2)", "k ~ Poisson(exp(sin(m)))"], "no rule changes"),
        (
            ["a ~ Normal(0, sd=1)", *(f"{y} ~ Normal({x}, sd=1)" for x, y in ("ab", "bc", "cd", "dk"))],
            "4 dimensions",
        ),
    ],
)
def test_a_route_that_is_not_possible_is_named(lines, reason):
    report = symbayes.compare("\n    ".join(["k = 3\nhypothesis h:", *lines]), cross_check=True)
    assert report.exit_status == 0
    assert any("No quadrature route" in note and reason in note for note in report.notes)


def test_zero_and_infinity_are_no_disagreement():
    assert symbayes.binomial((1, 4), null=0, cross_check=True).exit_status == 0
    assert symbayes.odds(bf=1, cross_check=True).exit_status == 0
