"""The cross-check agrees where all is well, fails where a fault is planted, and says what it cannot check."""

import subprocess
import sys
from dataclasses import replace
from decimal import Context

import pytest
import sympy as sp
from mpmath import mp

import symbayes
from symbayes.analyses.answer import answer
from symbayes.analyses.request import Request
from symbayes.evaluate import closed
from symbayes.evaluate.arithmetics.multiprecision import MPMATH

VACCINE = (1, 30), (3, 10)
COIN = "k = 3\nhypothesis h:\n    p ~ Beta(1, 1)\n    k ~ Binomial(10, p)\n"


def table(report, word):
    [found] = [t for t in report.tables if word in t.title]
    return found.rows


def with_fault(command, name, fault, *arguments, **options):
    """The cross-checked report, if the derivation of one quantity had gone wrong."""
    request = Request(command.question, arguments, options)
    question = request.question()
    right = question.targets[name]
    wrong = replace(right, formula=lambda: fault(right.formula()))
    question = replace(question, targets={**question.targets, name: wrong})
    return answer(question, {"cross_check": True, "get": [name], "digits": 10}, request)


def test_every_route_gives_the_vaccine_factor():
    report = symbayes.proportions(*VACCINE, cross_check=True, digits=20)
    true = str(Context(20).divide(374699, 122760))
    assert table(report, "arithmetic")[:3] == (
        ("bf10", "exact", true, "20"), ("", "Arb", true, ""), ("", "mpmath (estimated)", true, "")
    )  # fmt: skip
    refereed = {name: row for name, *row in table(report, "referee")}
    assert refereed.keys() == report.keys()
    assert float(refereed["bf10"][0]) == pytest.approx(374699 / 122760, rel=1e-11)
    assert report.exit_status == 0
    assert any("No exact route" in note and "ln_bf10" in note for note in report.notes)


@pytest.mark.parametrize(
    "line",
    [
        "proportions 1/30 3/10 --alternative less --prior-odds 1:3 --get posterior_odds --get fisher.p",
        "proportions 1/30 3/10 --effectiveness --get effectiveness.mean --digits 6",
        "binomial 500010000/1000000000 --get bf01",
        "binomial 1/4 --null 0 --get bf10 --get ln_bf10 --get posterior.H0",
        "binomial 7/10 --null 0.3 --alternative greater",
        "odds --bf 1",
        "diagnostic --prevalence 0.148% --sensitivity 93% --specificity 99% --results pos,neg",
        "ttest --t 40 --n 1000 --alternative less --get bf10 --digits 4",
        "ttest --data sleep.csv --paired --get cohen.d --get student.t --get student.p",
        "correlation --r 0.6 --n 20 --digits 6",
        "regression --r2 0.4 --n 30 --predictors 3 --digits 6",
        "anova --f 3 --groups 3 --per-group 10 --digits 6",
        "table --counts '1,29;3,7'",
        "multinomial --counts 3,0,9 --null 1:1:2",
        "mcnemar --counts '30,12;3,55'",
        "rates 3/10 5/7 --prior 1,1",
        "classical cmh --counts '19,132;11,52' --counts '0,9;6,97'",
        "classical tukey --values '1,2,4;2,5,9;3,3,8'",
        "classical portmanteau --values 1,3,2,5,4,6,8,7 --lags 2",
        "compare euro.bayes --prior-odds 1:3 --set heads=150",
        "laplace bacteria.bayes --hypothesis one --digits 6",
        "posterior euro.bayes --hypothesis biased --of 'p/(1 - p)' --at 1 --event 'p > 0.6' --digits 6",
        "posterior recapture.bayes --at 80 --level 0.5 --digits 6",
        "sweep binomial 140/250 --prior a,a --vary a=0.1..1000 --points 3 --digits 6",
        "sweep binomial k/20 --vary k=0..20 --digits 6",
        "sequential binomial --outcomes 1,1,0,1,1,1,1,1,1,1,1,1",
        "design binomial --n 12 --threshold 3",
    ],
)
def test_the_referee_confirms_every_quantity(ask, line):
    report = ask(f"{line} --cross-check")
    assert report["checks"][-1]["cause"].startswith("It confirms every number")


def slightly(x):
    return x * (1 + sp.Rational(1, 10**4))


@pytest.mark.parametrize(
    ("command", "name", "fault", "arguments", "options"),
    [
        (symbayes.binomial, "bf10", lambda x: x * (1 + sp.Rational(1, 10**8)), [(3, 10)], {}),
        (symbayes.proportions, "p_less", slightly, VACCINE, {}),
        (symbayes.proportions, "yates.p", slightly, VACCINE, {}),
        (symbayes.laplace, "occam.h", slightly, [COIN], {}),
        (symbayes.posterior, "mode", lambda _: sp.Rational(1, 3), [COIN], {}),
        (symbayes.posterior, "upper", slightly, [COIN], {}),
        (symbayes.sweep, "maximum", slightly, ["binomial", "14/25"], {"prior": "a,a", "vary": "a=1..9"}),
        (symbayes.sweep, "minimum.at", lambda _: sp.Integer(2), ["binomial", "14/25"], {"prior": "a,a", "vary": "a=1..9"}),
        (symbayes.sequential, "crossing", lambda n: n + 1, ["binomial"], {"outcomes": [1] * 9}),
        (symbayes.design, "decisive.H1", slightly, ["binomial"], {"n": 10}),
    ],
)  # fmt: skip
def test_a_wrong_derivation_fails(command, name, fault, arguments, options):
    report = with_fault(command, name, fault, *arguments, **options)
    assert report.exit_status == 1
    assert [(c.label, c.cause[:11]) for c in report.checks] == [(f"cross-check of {name}", "The referee")]


def test_a_number_for_an_invalid_model_fails():
    request = Request(symbayes.compare.question, (COIN,), {})
    question = replace(request.question(), model=lambda: COIN.replace("Beta(1, 1)", "Uniform(0, 1.001)"))
    report = answer(question, {"cross_check": True}, request)
    assert report.exit_status == 1
    assert "p leaves its domain" in report.checks[0].cause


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
    ("line", "name", "cause"),
    [
        ("laplace euro.bayes --order 1 --get laplace.biased --get mode.biased.p", "laplace.biased", "past order 0"),
        ("correlation --r 1 --n 10 --get bf10", "bf10", "limit of models"),
        ("odds --bf 1e400 --get bf10", "bf10", "too large for a float"),
        ("binomial 0/1000000000000000 --get bf10", "bf10", "no digit"),
    ],
)  # fmt: skip
def test_a_number_with_no_independent_route_is_undecided(ask, line, name, cause):
    report = ask(f"{line} --cross-check", status=3)
    assert [check["verdict"] for check in report["checks"]] == ["undecided"]
    assert any(
        note.startswith(f"No independent route for {name}:") and cause in note for note in report["notes"]
    )


def test_a_side_quantity_with_no_route_is_named():
    report = symbayes.ttest(t=1000, n=100, n2=100, cross_check=True, digits=6)
    assert report.exit_status == 0
    assert report.checks[-1].cause.endswith("Nothing independent of the derivation checks student.p.")


def test_the_referee_is_loaded_only_for_a_cross_check():
    code = "import sys, symbayes; symbayes.binomial((3, 10), claims=['bf10<1']); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert [name for name in loaded if name.startswith(("scipy", "symbayes.referee"))] == []
