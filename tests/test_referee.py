"""The referee's balls hold values that are known by formula, and are narrow. Where it cannot know, it says so."""

from math import comb, e, erf, exp, gamma, log, pi, sqrt

import numpy as np
import pytest
from flint import arb
from mpmath import mp
from scipy import stats

from symbayes.referee.integrals import QUICK, USUAL
from symbayes.referee.names import Referee
from symbayes.referee.runs import Diverges, Invalid, NoRoute


def referee(data, lines, effort=USUAL, **printed):
    text = (
        data.replace("; ", "\n")
        + "\nhypothesis h:\n"
        + "".join(f"    {line}\n" for line in lines.split("; "))
    )
    return Referee(text, effort=effort, printed=printed)


def holds(ball, true, digits):
    assert ball.overlaps(arb(float(true)) * arb(1, 1e-14)), f"{ball} against {true}"
    assert ball.rad() < 10.0**-digits * (abs(true) or 1), f"{ball} is too wide"


def normal(x, mean=0, variance=1):
    return exp(-((x - mean) ** 2) / variance / 2) / sqrt(2 * pi * variance)


def below(z):
    return (1 + erf(z / sqrt(2))) / 2


@pytest.mark.parametrize(
    ("y", "law", "true"),
    [
        (0, "Bernoulli(30%)", 0.7),
        (2, "Binomial(5, 1/3)", 80 / 243),
        (2, "Categorical([0.1, 0.2, 0.7])", 0.2),
        ([1, 0, 2], "Multinomial(3, [0.5, 0, 0.5])", 3 / 8),
        (3, "Poisson(2)", 8 / 6 / e**2),
        (2, "Geometric(1/4)", 9 / 64),
        (2, "NegativeBinomial(3, 1/4)", 6 / 64 * 9 / 16),
        (-1, "DiscreteUniform(-1, 3)", 1 / 5),
        (0.3, "Discrete([0.1 + 0.2, 0.3, 1], [1, 2, 5])", 3 / 8),
        (1, "Hypergeometric(3, 4, 10)", 4 * 15 / 120),
        (1, "DirichletHypergeometric(3, 4, 10, 2)", 120 / (80 + 120 + 108 + 56)),
        (0.3, "Uniform(0.1, 0.1 + 0.2)", 5),
        (2, "LogUniform(1, 8)", 1 / 2 / log(8)),
        (0.25, "Beta(2, 3)", 12 / 4 * 9 / 16),
        (0.5, "StretchedBeta(2, 1)", 3 / 4),
        ([0.2, 0.3, 0.5], "Dirichlet([1, 2, 3])", 60 * 0.3 * 0.25),
        (1, "Exponential(rate=2)", 2 / e**2),
        (0, "Exponential(scale=2)", 1 / 2),
        (1, "Gamma(3, rate=2)", 4 / e**2),
        (2, "InverseGamma(3, scale=2)", 1 / 4 / e),
        (2, "LogNormal(1, sd=3)", normal(log(2), 1, 9) / 2),
        (1, "Weibull(3, scale=2)", 3 / 8 * exp(-1 / 8)),
        (1, "Normal(2, variance=4)", normal(1, 2, 4)),
        (1, "Normal(mean=2, precision=4)", normal(1, 2, 1 / 4)),
        (3, "Cauchy(1, scale=2)", 1 / 4 / pi),
        (3, "StudentT(2, 1, scale=2)", 3**-1.5 / 2),
        (3, "Logistic(1, scale=2)", e / (1 + e) ** 2 / 2),
        (2, "NoncentralT(1, 1.5)", stats.nct.pdf(2, 1, 1.5)),
        (-1, "NoncentralT(40, 2)", stats.nct.pdf(-1, 40, 2)),
        (3, "FisherF(2, 4, scale=3)", 1.5**-3 / 3),
        (0.5, "SampleCorrelation(6, 0)", 3 / 4 * 3 / 4),
        ([1, 2], "Truncated(LogNormal(0, sd=1), [0, 1], inf)", normal(0) * normal(log(2))),
        (2, "Truncated(Poisson(1), 1, 2)", 1 / 3),
        (50, "Truncated(Normal(0, sd=1), 50, inf)", mp.npdf(50) / mp.ncdf(-50)),
        (1, "Mixture([1/4, 3/4], [Discrete([1, 0.5], [1, 1]), Binomial(2, 1/2)])", 1 / 2),
        ([1, 1], "Density(exp(-[1, 2] * y), 0, inf)", 2 / e**3),
        (2, "Mass(1/y^2, 1, inf)", 6 / pi**2 / 4),
        (1, "Poisson(sum(repeat([1..2, 3], 2)[[1, 3]]) - len([1, 1]) + (2 < 1 < 3) + mean([-1, 1]))", 1 / e),
    ],
)
def test_each_distribution(y, law, true):
    holds(referee(f"y = {y}", f"y ~ {law}").compare("evidence.h"), true, 9)


@pytest.mark.parametrize(("n", "rho"), [(4, -0.5), (20, 0.6), (500, 0.95)])
def test_the_density_of_r_has_a_total_of_one(n, rho):
    holds(
        referee("y = 1", f"r ~ SampleCorrelation({n}, {rho}); y ~ Bernoulli(1)").compare("evidence.h"), 1, 8
    )


@pytest.mark.parametrize(
    ("data", "lines", "true", "digits"),
    [
        ("k = 0", "p ~ Discrete([0, 0], [1, 1]); k ~ Binomial(5, p)", 1, 12),
        ("y = 1", "m ~ Mixture([1/2, 1/2], [Discrete([0.5], [1]), DiscreteUniform(1, 3)]); y ~ Poisson(m)", exp(-0.5) / 4 + sum(m * exp(-m) for m in (1, 2, 3)) / 6, 11),
        ("y = 2", "k ~ Multinomial(4, [0.2, 0.3, 0.5]); given k[1] >= 1; y ~ Binomial(k[1] + k[2], 0.5)", 0.260670731707317, 11),
        ("y = 900", "n ~ Poisson(3000); y ~ Binomial(n, 1/3)", stats.poisson.pmf(900, 1000), 8),
        ("y = [19, 60]", "n ~ DiscreteUniform(1, 10^9); y ~ DiscreteUniform(1, n)", (mp.zeta(2, 60) - mp.zeta(2, 10**9 + 1)) / 10**9, 8),
        ("y = 1; mu = [0, 2]", "z ~ Categorical([1/4, 3/4]); y ~ Normal(mu[z] * z, sd=1)", normal(1) / 4 + 3 * normal(3) / 4, 12),
        ("k = 0", "p ~ Beta(0.05, 0.05); k ~ Binomial(1, p)", 1 / 2, 6),
        ("k = 400000", "p ~ Beta(1, 1); k ~ Binomial(1000000, p)", 1 / 1000001, 6),
        ("y = 1000", "m ~ Cauchy(0, scale=1); y ~ Normal(m, sd=1e-5)", 1 / pi / (1 + 1e6), 6),
        ("y = 30", "m ~ Normal(0, sd=1); y ~ Normal(m, sd=0.1)", normal(30, 0, 1.01), 9),
        ("y = 2", "m ~ Mixture([1/2, 1/2], [Normal(1.3, sd=1e-6), Normal(0, sd=3)]); y ~ Normal(m, sd=1)", (normal(2, 1.3, 1 + 1e-12) + normal(2, 0, 10)) / 2, 8),
        ("y = 0", "x ~ Density(x^(-3/2), 3, inf); y ~ Poisson(100 * log(x)^4 / x)", 0.000649395100365415, 4),
        ("y = 0.4; u = 1e45", "r ~ Uniform(u, 2*u); y ~ Cauchy((u / r)^4, scale=0.01)", 0.795103949502409, 10),
        ("k = 1", "p ~ Uniform(0, 1); given 0.3 < p < 0.3001; k ~ Bernoulli(p)", 0.30005, 8),
        ("y = 1", "a ~ Beta(2, 1); b ~ Beta(2, 1); y ~ Bernoulli((a < b))", 1 / 2, 6),
        ("k = 1", "a ~ Uniform(0, 1); b ~ Uniform(0, a); given b > 1/2; k ~ Bernoulli(a)", (1 / 8) / (1 / 2 - log(2) / 2), 5),
        ("c = [3, 0, 5]", "p ~ Dirichlet([1, 1, 1]); c ~ Multinomial(8, p)", 1 / comb(10, 2), 6),
        ("y = 1", "r ~ Gamma(2, rate=1); y ~ Density(exp(-r * y), 0, inf)", 1 / 4, 6),
        ("y = 1", "y ~ Normal(m[2], sd=1); m[1] ~ Normal(0, sd=1); m[2] ~ Normal(m[1], sd=1)", normal(1, 0, 3), 6),
        ("y = [1, 2, 0, 1]", "m[1..4] ~ Normal(0, sd=1); y ~ Normal(m, sd=1)", normal(1, 0, 2) ** 2 * normal(2, 0, 2) * normal(0, 0, 2), 1.5),
    ],
)  # fmt: skip
def test_evidences(data, lines, true, digits):
    holds(referee(data, lines).compare("evidence.h"), true, digits)


def test_a_scale_that_overflows_far_out():
    found = referee("y = 0", "b ~ Normal(0, sd=1); a ~ LogNormal(b, sd=1); y ~ Exponential(rate=a)", QUICK)
    holds(found.compare("evidence.h"), np.exp(1), 2)


def test_a_shared_improper_prior_and_weights():
    text = "y = [1, 3]\n" + "".join(
        f"hypothesis {h} (prior {w}):\n    m ~ Flat()\n    y ~ Normal(m, sd={s})\n"
        for h, w, s in ("a31", "b12")
    )
    true = normal(2, 0, 2) / normal(2, 0, 8)
    holds(Referee(text).compare("bf.a.b"), true, 10)
    holds(Referee(text).compare("posterior.a"), 3 * true / (3 * true + 1), 10)
    with pytest.raises(Invalid, match="arbitrary"):
        Referee(text).compare("evidence.a")


def test_the_log_prior_and_likelihood_at_points():
    posterior = referee("k = 1", "p ~ Beta(2, 1); given p < 1/2; k ~ Binomial(2, p)").posteriors["h"]
    prior, likelihood = posterior.ln_prior_and_likelihood({"p": np.array([0.25, 0.75])})
    assert np.exp(prior) == pytest.approx([2, 0])
    assert exp(likelihood[0]) == pytest.approx(3 / 8)


BETA = "k = 3", "p ~ Beta(1, 1); k ~ Binomial(10, p)"
PAIR = "y = 1", "a ~ Normal(0, sd=1); b ~ Normal(0, sd=1); y ~ Normal(a + b, sd=1)"
COUNT = "y = 900", "n ~ Poisson(1999); y ~ Binomial(n, 1/2)"
DICE = "y = 1", "a ~ DiscreteUniform(1, 6); b ~ DiscreteUniform(1, 6); y ~ Bernoulli(0.5 + a*b/1000)"


@pytest.mark.parametrize(
    ("model", "of", "name", "true", "digits"),
    [
        (BETA, "p - 1/2", "mean", -1 / 6, 8),
        (BETA, "p", "sd", sqrt(32 / 144 / 13), 9),
        (BETA, "p", "mode", 0.3, 4),
        (BETA, "p/(1 - p)", "mode", 1 / 3, 3),
        (BETA, "p", "upper", stats.beta.ppf(0.975, 4, 8), 6),
        (BETA, "p < 1/4", "probability", stats.beta.cdf(1 / 4, 4, 8), 9),
        (PAIR, "a - b", "density", normal(0, 0, 2), 3),
        (PAIR, "a + b > 0", "probability", below(sqrt(2 / 3)), 3),
        (PAIR, "a", "mode", 1 / 3, 2),
        (DICE, "log(a) + log(b)", "mode", log(12), 10),
        (DICE, "a", "median", 4, 6),
        (COUNT, "n == 1990", "probability", stats.poisson.pmf(1090, 999.5), 8),
        (COUNT, "2 * n + 1", "mode", 3799, 10),
        (("k = 3", "p ~ Beta(1, 1); given 1/p < 4/(1 + p); k ~ Binomial(10, p)"), "p", "mode", 1 / 3, 6),
        (
            ("y = 0", "a ~ Uniform(-2, 2); given a^3 > -1; y ~ Normal(a, sd=1)"),
            "a",
            "median",
            0.171163918017825,
            5,
        ),
    ],
)
def test_posteriors(model, of, name, true, digits):
    holds(referee(*model, QUICK).posterior(name, "h", of), true, digits)


def test_a_wrong_guess_does_not_lead_the_search_astray():
    judge = referee(*BETA, QUICK, median=0.3, mode=0.9)
    holds(judge.posterior("median", "h", "p"), stats.beta.median(4, 8), 2)
    holds(judge.posterior("mode", "h", "p"), 0.3, 4)


def test_a_spike_is_the_mode():
    judge = referee(
        "y = 2", "m ~ Mixture([0.0005, 0.9995], [Normal(0.1, sd=1e-5), Normal(0, sd=3)]); y ~ Normal(m, sd=1)"
    )
    holds(judge.posterior("mode", "h", "m"), 0.1 + 1.9e-10, 6)


def test_laplace_is_stirlings_formula():
    judge = referee("k = 6", "r ~ Exponential(rate=1); k ~ Poisson(r)")
    fit, laplace = 3**6 / e**3 / 720, 3**6 / e**6 / 720 * sqrt(2 * pi * 3 / 2)
    true = {
        "mode.h.r": 3,
        "sd.h.r": sqrt(3 / 2),
        "best_fit.h": fit,
        "occam.h": laplace / fit,
        "laplace.h": laplace,
    }
    true |= {"ratio.h": 6**6 / e**6 * sqrt(12 * pi) / gamma(7), "bic.h": -2 * log(6**6 / e**6 / 720)}
    for name, value in true.items():
        holds(judge.laplace(name), value, 5)


def test_laplace_is_exact_for_a_gaussian_and_sums_the_modes():
    holds(referee(*PAIR, QUICK).laplace("laplace.h"), normal(1, 0, 3), 5)
    two = referee(
        "y = 1", "m ~ Mixture([1/4, 3/4], [Normal(-9, sd=1), Normal(9, sd=1)]); y ~ Normal(m, sd=10)"
    )
    holds(two.laplace("laplace.h"), normal(1, -9, 101) / 4 + 3 * normal(1, 9, 101) / 4, 5)


def test_a_mode_on_a_wall_has_a_best_fit_and_no_gaussian():
    judge = referee(
        "c = [3, 4, 5]", "p ~ Dirichlet([1, 1, 1]); given p[1] > 1/2; c ~ Multinomial(12, p)", QUICK
    )
    holds(judge.laplace("mode.h.p[3]"), 5 / 18, 3)
    holds(judge.laplace("best_fit.h"), 27720 / 8 * (2 / 9) ** 4 * (5 / 18) ** 5, 4)
    with pytest.raises(NoRoute, match="smooth peak"):
        judge.laplace("laplace.h")


def test_the_best_fit_sums_out_what_is_discrete():
    lines = "p ~ Uniform(0, 1); given p > 1/2; z ~ Bernoulli(1/2); k ~ Binomial(10, p); y ~ Bernoulli(0.2 + 0.6*z)"
    holds(referee("k = 8; y = 1", lines).laplace("best_fit.h"), 45 * 0.8**8 * 0.2**2 / 2, 6)


def test_the_highest_of_many_modes():
    times = [8.6, 9.4, 11.4, 16.0, 23.7, 28.4, 29.3, 39.1, 43.1, 51.7, 64.9, 73.5, 95.6]
    judge = referee(f"t = {times}; y = sin(13.73 * t)", "w ~ Uniform(0, 20); y ~ Normal(sin(w * t), sd=0.3)")
    holds(judge.laplace("mode.h.w"), 13.73, 7)


@pytest.mark.parametrize(
    ("data", "lines", "kind", "cause"),
    [
        (
            "y = 1",
            "x ~ Uniform(0, 1); y ~ Bernoulli(1/2 + 1000 * exp(-((x - 0.45)/1e-5)^2))",
            Invalid,
            "domain",
        ),
        ("k = 0", "r ~ Normal(10, sd=1); k ~ Poisson(r)", Invalid, "domain"),
        ("k = 1", "a ~ Density((a - 0.25)^2 - 0.002, 0, 1); k ~ Bernoulli(a)", Invalid, "negative"),
        ("k = 1", "n ~ DiscreteUniform(0, 2); k ~ DiscreteUniform(1, n)", Invalid, "do not fit"),
        ("y = [1, 1]", "m ~ Flat(); y ~ Bernoulli(1/(1 + exp(-m)))", Diverges, "not settle"),
        ("y = 1", "y ~ Bernoulli(1/2 + abs(exp(40) * log(1 + exp(-40)) - 1/2) / 2)", NoRoute, "cancels"),
        ("y = 1", "y ~ Bernoulli(1/2 + sqrt(3^2050) / 3^1026)", NoRoute, "too large"),
        ("y = 1", "w[1..3] ~ Uniform(0, 99); y ~ Normal(sum(sin(w)), sd=0.01)", NoRoute, "many modes"),
    ],
)
def test_no_value_is_given(data, lines, kind, cause):
    with pytest.raises(kind, match=cause):
        referee(data, lines).posteriors["h"].evidence  # noqa: B018


@pytest.mark.parametrize(
    ("model", "of"),
    [(("k = 0", BETA[1]), "1/p"), (("y = 10", "a ~ Normal(0, sd=9); y ~ Normal(a, sd=0.5)"), "1/a")],
)
def test_a_mean_that_does_not_exist(model, of):
    with pytest.raises(Diverges):
        referee(*model, QUICK).posterior("mean", "h", of)
