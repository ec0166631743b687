"""A sweep's extremes and crossings are all that there are, or are said to be estimated."""

from fractions import Fraction as F
from importlib import import_module

import pytest
from conftest import EXAMPLES, agrees
from mpmath import mp
from test_repeated import coin
from test_standard import jzs

import symbayes
from symbayes.evaluate.univariate import interval

SPIKE = "1/2 + a/10 + 30 * exp(-((a - 1.2345678) * 100000)^2)"


def sweep(factor, vary="a=0..2", **options):
    """Of a model whose Bayes factor is this formula."""
    model = f"a = 1\ny = 0\nhypothesis A:\n    y ~ Normal(0, sd=1/({factor}))\nhypothesis B:\n    y ~ Normal(0, sd=1)"
    return symbayes.sweep("compare", model, vary=vary, **options)


def crossings(report):
    return [q for name, q in report.items() if name.startswith("crossing")]


def verdicts(report):
    return [tuple(getattr(cell, "decimal", cell) for cell in row) for row in report.tables[1].rows]


def test_a_spike_between_the_points_of_any_scan():
    centre = mp.mpf("1.2345678")

    def factor(a):
        return 0.5 + a / 10 + 30 * mp.exp(-(((a - centre) * 10**5) ** 2))

    report = sweep(SPIKE)
    top = mp.findroot(lambda a: mp.diff(factor, a), (centre, centre + 1e-12))
    assert agrees(report["maximum.at"], top)
    assert agrees(report["maximum"], factor(top))
    for found, level, side in zip(crossings(report), [1, 3, 20, 20, 3, 1], [-1] * 3 + [1] * 3, strict=True):
        ends = centre, centre + side * mp.mpf("3e-5")
        assert agrees(found, mp.findroot(lambda a, c=level: mp.log(factor(a) / c), ends, solver="anderson"))
    assert not report.notes


def test_two_crossings_close_together():
    report = sweep("1 - 1e-10 + (a - 1.2345678)^2")
    assert [q.fraction and F(str(q.fraction)) for q in crossings(report)] == [F("1.2345578"), F("1.2345778")]
    assert [row[2] for row in verdicts(report)] == ["A", "B", "A"]


def test_a_jump_and_a_lone_point():
    report = sweep("1/2 + a + 30 * (a == 1.3) + 4 * (a > 1.5)")
    assert agrees(report["maximum"], F("31.8"))
    assert agrees(report["maximum.at"], F("1.3"))
    assert [str(q.fraction) for q in crossings(report)] == ["1/2", *["13/10"] * 4, "3/2"]
    assert [row[3] for row in verdicts(report)][2:] == ["strong", "barely worth a mention", "positive"]


def test_a_bound_that_is_not_reached():
    report = sweep("2 + a * (a < 1)")
    assert agrees(report["maximum"], 3)
    assert "not reached" in report.notes[0]


def test_one_failure_leaves_the_rest():
    report = sweep("5 + sin(a)", "a=0..9")
    assert agrees(report["maximum"], "6")
    assert agrees(report["minimum.at"], 3 * mp.pi / 2)
    assert "maximum.at" not in report
    assert "cannot be told apart" in report.notes[0]


def test_what_is_not_proved_is_estimated():
    report = sweep("1/2 + a + (a^2 > 2)")
    assert {q.status for q in report.values()} == {"estimated"}
    assert [float(q) for q in crossings(report)] == [0.5, 1.5]
    assert "no short fraction" in report.notes[0]


def test_a_peak_that_only_one_scan_sees_gets_no_digits(monkeypatch):
    monkeypatch.setattr(interval, "MAX_OPERATIONS", 0)
    report = sweep("4 + a + 30 * exp(-((a - 0.5) * 10000)^2)")
    assert [*report] == ["minimum", "minimum.at"]
    assert "two scans do not agree" in " ".join(report.notes)


def test_a_list_gives_the_rows_and_spans_the_range():
    report = sweep("5 - (a - 1.5)^2", "a=2,0,1")
    assert [row[0] for row in report.tables[0].rows] == ["2", "0", "1"]
    assert agrees(report["maximum.at"], F(3, 2))


def test_the_scale_of_a_t_test():
    report = symbayes.sweep(
        "ttest", t="2.03", n=80, vary="scale=0.05..1.5", get=["maximum", "maximum.at", "crossing.1"]
    )
    assert {q.status for q in report.values()} == {"certified"}
    top, height, root = (report[name].value for name in ("maximum.at", "maximum", "crossing.1"))
    left, middle, right, level = (jzs(mp.mpf("2.03"), 80, r) for r in (top - 1e-9, top, top + 1e-9, root))
    assert left < middle > right
    assert abs(middle - height) < 1e-14
    assert abs(level - 1) < 1e-14


def test_a_derivation_that_gives_a_fraction_at_each_value():
    def factor(a):
        return 31 * 11 * 30 * 120 * a * mp.beta(5, 8) * mp.hyp2f1(-29, 5, 13, a)

    report = symbayes.sweep(
        "compare", EXAMPLES / "vaccine_scaled.bayes", vary="alpha=0.01..1", get=["maximum"]
    )
    assert agrees(report["maximum"], factor(mp.findroot(lambda a: mp.diff(factor, a), 0.1)))


def test_an_infinite_factor_at_both_ends():
    report = symbayes.sweep("binomial", "14/25", vary="null=0..1", threshold=1)
    assert report["maximum"].decimal == "inf"
    assert agrees(report["minimum.at"], F(14, 25))
    assert len(crossings(report)) == 2


def test_the_modes_of_one_value_prove_nothing_of_the_others(monkeypatch):
    monkeypatch.setitem(import_module("symbayes.analyses.sweep").SCANS, 0, 5)
    model = "k = 3\na = 1\nhypothesis H:\n    p ~ Beta(a, 2)\n    k ~ Binomial(10, p)"
    report = symbayes.sweep("laplace", model, vary="a=1..3", points=2, track=["mode.H.p"], get=["maximum"])
    assert (report["maximum"].status, float(report["maximum"])) == ("estimated", pytest.approx(5 / 13))


def test_a_billion_whole_numbers():
    n = 10**9
    report = symbayes.sweep("binomial", f"k/{n}", vary=f"k=0..{n}", threshold=3, points=2, digits=3)
    assert report["minimum.at"].decimal == str(n // 2)
    k, mirror = (int(q.fraction) for q in crossings(report))
    assert mp.beta(k, n - k + 2) * mp.mpf(2) ** n > 3 > mp.beta(k + 1, n - k + 1) * mp.mpf(2) ** n
    assert mirror == n - k + 1


def test_a_spike_among_whole_numbers():
    model = """k = 1
hypothesis A:
    k ~ Mixture([0.999, 0.001], [DiscreteUniform(0, 9999), DiscreteUniform(7001, 7001)])
hypothesis B:
    k ~ DiscreteUniform(0, 9999)"""
    report = symbayes.sweep("compare", model, vary="k=0..9999")
    assert agrees(report["maximum"], F("10.999"))
    assert [int(q.fraction) for q in (report["maximum.at"], *crossings(report))] == [7001] * 3 + [7002] * 2


def test_the_first_of_two_equal_minima():
    report = symbayes.sweep("binomial", "5/n", vary="n=5..2000", get=["minimum", "minimum.at"])
    least = min(coin(5, n) for n in range(5, 60))
    assert agrees(report["minimum"], least)
    assert agrees(report["minimum.at"], next(n for n in range(5, 60) if coin(5, n) == least))


def test_a_command_with_no_main_result_asks_for_one():
    model = "a = 1\nk = 3\nhypothesis H:\n    p ~ Beta(a, 2)\n    k ~ Binomial(10, p)"
    with pytest.raises(symbayes.InputError, match="--track"):
        symbayes.sweep("posterior", model, vary="a=1..3")
    assert agrees(symbayes.sweep("posterior", model, vary="a=1..3", track=["mean"])["maximum"], F(6, 15))
