"""Posteriors against SciPy's distributions and against fractions."""

from fractions import Fraction as F
from math import comb, log

import pytest
from conftest import agrees
from scipy import stats
from scipy.integrate import quad

import symbayes

COIN = "k = 3\nhypothesis H:\n    p ~ Beta(2, 1/2)\n    k ~ Binomial(10, p)"
CONJUGATE = [
    (COIN, "p", stats.beta(5, 7.5)),
    (COIN, "p / (1 - p)", stats.betaprime(5, 7.5)),
    (COIN, "3 - 2 * p", stats.beta(7.5, 5, 1, 2)),
    (
        "k = [3, 7]\nhypothesis H:\n    r ~ Gamma(2, rate=1)\n    k ~ Poisson(r)",
        "1 / r",
        stats.invgamma(12, scale=3),
    ),
    (
        "y = 1\nhypothesis H:\n    m ~ Normal(0, sd=1)\n    y ~ Normal(m, sd=1)",
        "exp(m)",
        stats.lognorm(0.5**0.5, scale=2.718281828459045**0.5),
    ),
    (
        "y = [1, 2, 6, 3, 8]\nhypothesis H:\n    m ~ Flat()\n    s ~ Reciprocal()\n    y ~ Normal(m, sd=s)",
        "m",
        stats.t(4, 4, 1.7**0.5),
    ),
]


@pytest.mark.parametrize(("model", "of", "true"), CONJUGATE, ids=[case[1] for case in CONJUGATE])
def test_summaries(model, of, true):
    report = symbayes.posterior(model, of=of, at=(x := round(true.mean(), 2)), level=0.9)
    expected = {
        "mean": true.mean(),
        "sd": true.std(),
        "median": true.median(),
        "lower": true.ppf(0.05),
        "upper": true.ppf(0.95),
        "density": true.pdf(x),
        "cumulative": true.cdf(x),
    }
    assert [name for name, value in expected.items() if not agrees(report[name], float(value))] == []
    mode = float(report["mode"])
    assert true.pdf(mode) > max(true.pdf(mode - 1e-6), true.pdf(mode + 1e-6))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("--event 'f_v < f_c'", {"probability": F(69998, 70889)}),
        ("--event 'f_v < f_c / 10'", {"probability": "0.2771627917928235900311613"}),
        ("--of f_v", {"mean": F(1, 16), "mode": F(1, 30)}),
        ("--of '1 - f_v/f_c' --at 0.9", {"mean": F(37, 48), "density": F(843028463390002679143257420757157247, 234679900000000000000000000000000000)}),
        ("--of '1 - f_v/f_c' --set k_v=5 --set n_v=15000 --set k_c=90 --set n_c=15000", {"lower": "0.8670686211379912993807493", "median": "0.9374593318525708155484946", "upper": "0.9761596098406617989783053"}),
    ],
)  # fmt: skip
def test_the_vaccine(line, expected, check):
    check(f"posterior vaccine.bayes --hypothesis different {line}", expected)


def test_effectiveness_needs_no_model_file(check):
    check(
        "proportions 5/15000 90/15000 --effectiveness",
        {
            "effectiveness.median": "0.9374593318525708155484946",
            "effectiveness.mean": 1 - F(6, 15002) * F(15001, 90),
        },
    )


def test_the_mixing_weight(check):
    check("posterior bacteria_free.bayes --of eta", {"mean": "0.5", "sd": "0.28793519105459273071"})


def test_a_discrete_parameter(check):
    weights = {N: F(comb(N - 20, 23), N * comb(N, 30)) for N in range(43, 1001)}
    mean = sum(N * w for N, w in weights.items()) / sum(weights.values())
    check("posterior recapture.bayes --of N", {"mean": mean, "mode": max(weights, key=weights.get)})


def test_a_moment_that_does_not_exist_is_said_not_to():
    report = symbayes.posterior(
        "y = [1, 3]\nhypothesis H:\n    m ~ Flat()\n    s ~ Reciprocal()\n    y ~ Normal(m, sd=s)", of="m"
    )
    assert "mean" not in report
    assert "no mean" in " ".join(report.notes)
    assert agrees(report["upper"], float(stats.cauchy.ppf(0.975, 2)))


def test_a_restriction_whose_probability_stays_an_integral():
    model = "y = 0.7\nhypothesis H:\n    a ~ Weibull(2, scale=1)\n    b ~ LogUniform(1, 2)\n    given a < b\n    y ~ Normal(a, sd=1)"

    def mass(top):
        return quad(
            lambda a: stats.weibull_min.pdf(a, 2) * stats.norm.pdf(0.7, a) * log(2 / max(a, 1)),
            0,
            top,
            points=[min(1, top)],
            epsrel=1e-12,
        )[0]

    median = float(symbayes.posterior(model, of="a^2", get=["median"])["median"])
    assert mass(median**0.5) / mass(2) == pytest.approx(0.5, rel=1e-9)
    assert "laplace.H" in symbayes.laplace(model, basis=["a=log"], get=["laplace.H"])
