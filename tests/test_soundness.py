"""A slice of soundness.py, proof that it can fail, and identities that every Bayes factor obeys."""

import random
from fractions import Fraction as F
from itertools import product
from types import SimpleNamespace

import pytest
import soundness
import test_rules
from conftest import agrees
from flint import arb
from mpmath import mp

import symbayes
from symbayes import notation
from symbayes.evaluate.quadrature import ellipses, tails


@pytest.mark.parametrize("seed", range(100))
def test_a_random_model(seed):
    assert not soundness.run(seed).result.isupper()


def caught(seeds=range(100)):
    return any(soundness.run(seed).result in ("OUTSIDE THE ENCLOSURE", "WRONG DIGIT") for seed in seeds)


def test_a_broken_ellipse_bound_is_caught(monkeypatch):
    sound = ellipses.log_constants
    monkeypatch.setattr(ellipses, "log_constants", lambda *args: sound(*args) - 15)
    assert caught()


def test_a_dropped_tail_is_caught(monkeypatch):
    sound = tails._integral_above
    monkeypatch.setattr(tails, "_integral_above", lambda *args: (sound(*args) * arb("1e-6")).mid())
    assert caught()


def test_a_broken_rule_is_caught(monkeypatch):
    broken = vars(notation) | {"Beta": lambda a, b: notation.Beta(a + 1, b)}
    monkeypatch.setattr("symbayes.derive.rules.beta.nt", SimpleNamespace(**broken))
    with pytest.raises(AssertionError):
        test_rules.test_rule_agrees_with_direct_integration("beta_binomial")


def value(report, name="bf10"):
    assert report[name].status != "estimated"
    return report[name].value


def one(x):
    return abs(x - 1) < 1e-13


DIRECTED = [
    lambda rng: f"ttest --t {rng.uniform(-9, 9):.2f} --n {rng.randint(2, 900)}",
    lambda rng: f"correlation --r {rng.uniform(-0.99, 0.99):.2f} --n {rng.randint(4, 300)} --kappa 0.7",
    lambda rng: f"proportions {rng.randint(0, 40)}/40 {rng.randint(0, 25)}/25 --prior 0.6,0.6",
    lambda rng: f"binomial {rng.randint(0, 90)}/90 --prior 2.5,2.5",
    lambda rng: f"mcnemar --counts 3,{rng.randint(0, 30)};{rng.randint(1, 30)},4",
    lambda rng: f"rates {rng.randint(0, 50)}/3.5 {rng.randint(0, 50)}/2 --prior 1.5,1",
]


@pytest.mark.parametrize("seed", range(len(DIRECTED)))
def test_the_sides_average_to_the_whole_and_the_ratios_are_reciprocal(seed, ask):
    def number(options, name):
        return mp.mpf(ask(f"{line} {options} --get {name}")["quantities"][name]["decimal"])

    line = DIRECTED[seed](random.Random(seed))
    assert one(
        (number("--alternative less", "bf10") + number("--alternative greater", "bf10"))
        / 2
        * number("", "bf01")
    )


@pytest.mark.parametrize(
    "line",
    ["proportions 4/19 7/12 --alternative less", "binomial 3/17 --null 0.3 --prior logistic", "diagnostic --prevalence 1% --sensitivity 0.9 --specificity 0.8 --results pos,neg", "ttest --t 1.7 --n 9 --n2 14 --alternative greater", "correlation --r 0.4 --n 12", "regression --r2 0.3 --n 30 --predictors 2", "anova --f 3 --groups 3 --per-group 7", "table --counts 1,4,2;6,2,3 --plan poisson", "table --counts 1,4;6,2 --plan hypergeometric", "multinomial --counts 3,1,8 --null 1:2:1", "mcnemar --counts 3,9;2,4", "rates 3/2.5 9/4 --prior 2,1"],
)  # fmt: skip
def test_the_model_that_is_shown_gives_the_same_result(line, ask, capsys):
    direct = ask(f"{line} --get bf10")["quantities"]["bf10"]["decimal"]
    symbayes.cli.run([*line.split(), "--show-model"])
    assert symbayes.compare(capsys.readouterr().out, get=["bf.H1.H0"])["bf.H1.H0"].decimal == direct


WAITS = "hypothesis H:\n    s ~ LogUniform(unit / 10, 50 * unit)\n    t ~ Weibull(3/2, scale=s)"


def test_the_order_of_the_data_and_their_unit_do_not_matter():
    t, unit = [F(x) for x in ("1.2", "0.4", "7", "2.5")], 3600
    plain = value(symbayes.compare("unit = 1\n" + WAITS, data={"t": t}), "evidence.H")
    scaled = value(
        symbayes.compare(f"unit = {unit}\n" + WAITS, data={"t": [x * unit for x in t[::-1]]}), "evidence.H"
    )
    assert one(scaled * unit**4 / plain)


def test_updating_in_turn_equals_one_batch():
    first, second = symbayes.binomial((3, 11), prior="1/3,2"), symbayes.binomial((9, 14), prior="10/3,10")
    assert one(value(first) * value(second) / value(symbayes.binomial((12, 25), prior="1/3,2")))


def test_evidences_sum_to_one_over_all_outcomes():
    outcomes = product(range(4), range(3))
    reports = [
        symbayes.proportions((j, 3), (k, 2), alternative="less", get=["evidence.H1"]) for j, k in outcomes
    ]
    assert sum(report["evidence.H1"].exact for report in reports) == 1
    model = "k = 0\nhypothesis H:\n    w ~ Cauchy(1, scale=2)\n    k ~ Binomial(3, 1 / (1 + w^2))"
    assert one(sum(value(symbayes.compare(model, set={"k": k}), "evidence.H") for k in range(4)))


def test_a_tie_goes_to_the_even_digit():
    assert symbayes.odds(bf="1/8", digits=2)["bf10"].decimal == "0.12"
    assert agrees(symbayes.odds(bf="1/8")["bf01"], 8)
