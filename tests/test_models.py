"""Whole models, against formulas, published fractions and SciPy's quadrature."""

from fractions import Fraction as F
from math import comb, factorial, prod

import numpy as np
import pytest
from conftest import EXAMPLES, agrees
from mpmath import mp
from scipy import special, stats
from scipy.integrate import quad

import symbayes


def values(example, *names):
    text = (EXAMPLES / f"{example}.bayes").read_text()
    return [np.array(text.split(f"\n{name} = [")[1].split("]")[0].split(","), float) for name in names]


def plane(f, xs, ys, n=400):
    """A product Gauss rule, for a smooth f that is negligible outside the box."""
    u, w = np.polynomial.legendre.leggauss(n)
    x, y = (lo + (hi - lo) * (u + 1) / 2 for lo, hi in (xs, ys))
    return float(w @ f(x[:, None, None], y[None, :, None]).squeeze() @ w * np.ptp(xs) * np.ptp(ys) / 4)


def over_rows(densities):
    return densities.prod(-1, keepdims=True)


def linkage():
    ways = factorial(197) // prod(map(factorial, (125, 18, 20, 34)))
    return sum(
        F(ways * comb(125, j) * 2 ** (125 - j), 4**197 * (73 + j) * comb(72 + j, 38)) for j in range(126)
    )


def schools():
    y, se = values("schools", "effect", "se")

    def f(tau):
        return stats.multivariate_normal(cov=np.diag(se**2 + tau**2) + 100).pdf(y) * stats.halfcauchy.pdf(
            tau, scale=5
        )

    return quad(f, 0, np.inf, epsabs=0, epsrel=1e-11)[0]


def darwin():
    (d,) = values("darwin", "d")
    return plane(
        lambda m, s: stats.norm.pdf(m, 0, 50) / s / np.log(20) * over_rows(stats.t.pdf(d, 3, m, s)),
        (-250, 300),
        (5, 100),
    )


def challenger():
    x, failed = values("challenger", "temperature", "failed")
    return plane(
        lambda a, b: (
            stats.norm.pdf(a, 0, 2)
            * stats.norm.pdf(b, 0, 0.3)
            * over_rows(special.expit((2 * failed - 1) * (a + b * (x - 70))))
        ),
        (-10, 8),
        (-2, 1.5),
    )


def bearings():
    (life,) = values("bearings", "life")
    return (
        plane(
            lambda k, s: over_rows(stats.weibull_min.pdf(life, np.exp(k), scale=np.exp(s))),
            np.log([0.5, 5]),
            np.log([10, 1000]),
        )
        / np.log(10)
        / np.log(100)
    )


def lighthouse():
    (flash,) = values("lighthouse", "flash")
    return (
        plane(
            lambda a, b: over_rows(stats.cauchy.pdf(flash, a, np.exp(b))), (-20, 20), np.log([0.2, 10]), 1200
        )
        / 40
        / np.log(50)
    )


def pumps():
    k, time = values("pumps", "failures", "time")

    def f(u, v):
        a, b = np.exp(u), np.exp(v)
        return a * b * np.exp(-a - b) * over_rows(stats.nbinom.pmf(k, a, b / (b + time)))

    return plane(f, (-7, 4), (-25, 4))


def change_point():
    counts = [*map(int, values("change_point", "accidents")[0])]

    def stretch(ks):
        return F(factorial(sum(ks)), 2 * prod(map(factorial, ks))) / (len(ks) + F(1, 2)) ** (sum(ks) + 1)

    return sum(stretch(counts[:i]) * stretch(counts[i:]) for i in range(1, 20)) / 19


def recapture():
    sizes = range(43, 1001)
    return sum(F(comb(20, 7) * comb(N - 20, 23), N * comb(N, 30)) for N in sizes) / sum(
        F(1, N) for N in sizes
    )


@pytest.mark.parametrize(
    ("true", "hypothesis"),
    [(linkage, "linked"), (schools, "varying"), (darwin, "heavy"), (challenger, "cold"), (bearings, "weibull"), (lighthouse, "H"), (pumps, "own"), (change_point, "change"), (recapture, "pond")],
)  # fmt: skip
def test_example(true, hypothesis, check):
    check(f"compare {true.__name__}.bayes", {f"evidence.{hypothesis}": true()})


def test_the_mixtures_of_lin_sturmfels_and_xu(check):
    check(
        "compare two_coins.bayes --set games=[2,2,2,2,2]",
        {"evidence.mixture": F(2123671060952096, 205060361066725747708125)},
    )
    check("compare two_coins.bayes", {"evidence.mixture": "5.6082451033515119043466354e-174"})
    check(
        "compare swiss_francs.bayes",
        {
            "evidence.mixture": F(
                4880658573650780124291781908964283370794987,
                8594146778909436794934793534061903470523171606642688000,
            )
        },
    )


def test_a_shared_improper_prior_cancels():
    """With σ integrated out under 1/σ, a normal prior on the effect size gives a ratio of t densities."""
    y = np.array([0.3, 1.2, -0.4, 2.2, 0.9])
    model = """
hypothesis effect:
    sigma ~ Reciprocal()
    delta ~ Normal(0, sd=1)
    y ~ Normal(delta * sigma, sd=sigma)
hypothesis none:
    sigma ~ Reciprocal()
    y ~ Normal(0, sd=sigma)"""
    report, t = symbayes.compare(model, data={"y": y}), stats.ttest_1samp(y, 0).statistic
    assert "evidence.none" not in report
    assert agrees(report["bf.effect.none"], float(stats.t.pdf(t, 4, scale=6**0.5) / stats.t.pdf(t, 4)))


def test_data_impossible_under_one_hypothesis_are_an_answer():
    report = symbayes.compare(
        "y = 3\nhypothesis a:\n    y ~ Uniform(0, 2)\nhypothesis b:\n    y ~ Uniform(0, 4)"
    )
    assert agrees(report["evidence.a"], 0)
    assert agrees(report["posterior.b"], 1)


@pytest.mark.parametrize(("dimensions", "y"), [(4, 0.5), (5, 30), (8, 4), (12, 9)])
def test_a_sampled_evidence_covers_the_truth(dimensions, y):
    """Each exp(u) is Gamma(2), so their sum is Gamma(2d) and the count is negative binomial."""
    k = round(y) + dimensions
    model = f"k = {k}\nhypothesis H:\n    u[1..{dimensions}] ~ Density(exp(2 * u - exp(u)), -inf, inf)\n    k ~ Poisson(sum(exp(u)))"
    found = symbayes.compare(model, get=["evidence.H"])["evidence.H"]
    lo, hi = (mp.ldexp(*end) for end in found.bounds)
    assert found.status == "estimated"
    assert lo < stats.nbinom.pmf(k, 2 * dimensions, 0.5) < hi < lo * 1.05


def test_too_many_dimensions_name_other_tools():
    with pytest.raises(symbayes.OutOfReach, match="bridgesampling"):
        symbayes.compare(
            "y = 1\nhypothesis H:\n    x[1..16] ~ Logistic(0, scale=1)\n    y ~ Cauchy(sum(x), scale=1)"
        )


@pytest.mark.parametrize("top", ["inf", "4"])
@pytest.mark.parametrize(("prior", "density"), [("Normal(0, sd=3)", stats.norm(0, 3)), ("Cauchy(0, scale=3)", stats.cauchy(0, 3))])  # fmt: skip
def test_the_mean_of_a_truncated_normal_has_proved_tails(prior, density, top):
    def f(mu):
        return density.pdf(mu) * stats.truncnorm.pdf([0.7, 1.1, 2.5], -mu, float(top) - mu, mu).prod()

    model = (
        f"y = [0.7, 1.1, 2.5]\nhypothesis H:\n    mu ~ {prior}\n    y ~ Truncated(Normal(mu, sd=1), 0, {top})"
    )
    assert agrees(
        symbayes.compare(model)["evidence.H"], quad(f, -30, 30, points=[0, 3], epsabs=0, epsrel=1e-11)[0]
    )


def test_a_range_that_moves_with_another_parameter():
    """Both of x's limits follow z, a constant width apart."""
    model = "y = 1\nhypothesis H:\n    x ~ Weibull(2, scale=1)\n    z ~ LogUniform(1, 2)\n    given abs(x - z) < 0.5\n    y ~ Cauchy(x, scale=z)"

    def prior(d, z):
        return stats.weibull_min.pdf(z + d, 2) / z

    true = plane(lambda d, z: prior(d, z) * stats.cauchy.pdf(1, z + d, z), (-0.5, 0.5), (1, 2), 40)
    assert agrees(symbayes.compare(model)["evidence.H"], true / plane(prior, (-0.5, 0.5), (1, 2), 40))


def test_a_corner_where_each_parameter_falls_off_in_its_own_way():
    model = "y = 0.4\nhypothesis H:\n    x ~ LogNormal(0, sd=0.7)\n    z ~ Weibull(3, scale=1)\n    y ~ Normal(x - z, sd=1.5)"
    true = plane(
        lambda u, z: (
            stats.norm.pdf(u, 0, 0.7) * stats.weibull_min.pdf(z, 3) * stats.norm.pdf(0.4, np.exp(u) - z, 1.5)
        ),
        (-6, 4),
        (0, 4),
    )
    assert agrees(symbayes.compare(model)["evidence.H"], true)
