"""Each kind of model that once had a wrong number, or none, against a value worked out here.

Bounds are in test_bounds.py, searches in test_modes.py and test_sweep.py, and estimates in test_estimates.py.
"""

from fractions import Fraction as F
from itertools import product
from math import comb

import pytest
from conftest import agrees, model
from mpmath import mp
from scipy import stats

import symbayes


def binomial(k, n, p):
    return comb(n, k) * p**k * (1 - p) ** (n - k) if k <= n else 0 * p


def poisson(k, rate):
    return mp.exp(-rate) * mp.mpf(rate) ** k / mp.factorial(k)


def kept(y, mean):
    return mp.npdf(y, mean) / (mp.ncdf(4, mean) - mp.ncdf(-2, mean))


def capped(k, rate, most):
    return poisson(k, rate) / sum(poisson(j, rate) for j in range(most + 1))


def latent_multinomial():
    outcomes = [k for k in product(range(4), repeat=3) if sum(k) == 3 and k[0] >= 1]
    masses = {k: binomial(k[0], 3, F(1, 5)) * binomial(k[1], 3 - k[0], F(3, 8)) for k in outcomes}
    return sum(m * binomial(1, k[0] + k[1], F(1, 2)) for k, m in masses.items()) / sum(masses.values())


# fmt: off
EVIDENCES = {
    "zero twice": ("k = 0; d = 0", "p ~ Discrete([0, d], [1, 3]); k ~ Binomial(4, p)", lambda: 1),
    "an irrational twice": ("y = 1", "m ~ Discrete([sqrt(2), 2/sqrt(2)], [1, 1]); y ~ Poisson(m)", lambda: poisson(1, mp.sqrt(2))),
    "a repeated atom": ("k = 1; v = [0.25, 0.25, 0.5, 0.9]", "p ~ Truncated(Discrete(v, [1, 1, 1, 1]), 0, 0.6); k ~ Binomial(4, p)", lambda: (2 * binomial(1, 4, F(1, 4)) + binomial(1, 4, F(1, 2))) / 3),
    "atoms beside integers": ("y = 2", "m ~ Mixture([1/4, 3/4], [Discrete([1.5], [1]), DiscreteUniform(1, 3)]); y ~ Poisson(m)", lambda: sum(poisson(2, m) for m in (1.5, 1, 2, 3)) / 4),
    "a given on a multinomial": ("y = 1", "k ~ Multinomial(3, [0.2, 0.3, 0.5]); given k[1] >= 1; y ~ Binomial(k[1] + k[2], 0.5)", latent_multinomial),
    "the root of an even power": ("y = 1; d = -5; n = 2050", "y ~ Bernoulli(1/2 + sqrt(d^n) / 5^1026)", lambda: F(7, 10)),
    "the sign of a constant": ("y = 1", "y ~ Bernoulli(1/2 + abs(exp(50) * log(1 + exp(-50)) - 3/4) / 2)", lambda: mp.mpf(5) / 8),
    "a far normal tail": ("y = 0.5", "y ~ Truncated(Normal(-1, sd=0.05), 0, 1)", lambda: mp.npdf(30) * 20 / (mp.ncdf(-20) - mp.ncdf(-40))),
    "a datum at 0": ("t = [0, 1, 3]", "l ~ Exponential(rate=1); t ~ Gamma(1, rate=l)", lambda: F(6, 5**4)),
    "an alternating mean": ("y = 1", "k ~ DiscreteUniform(0, 4); y ~ Normal((-1)^k, sd=1)", lambda: (3 * mp.npdf(0) + 2 * mp.npdf(2)) / 5),
    "rows cut at the support's end": ("y = [1, 3]; lo = [0, 1]", "y ~ Truncated(LogNormal(0, sd=1), lo, inf)", lambda: mp.npdf(0) * mp.npdf(mp.log(3)) / 3 * 2),
    "an order as a chance": ("y = 1", "a ~ Beta(2, 1); b ~ Beta(1, 1); y ~ Bernoulli((a < b))", lambda: F(1, 3)),
    "a billion tanks": ("y = [7, 30, 11]", "n ~ DiscreteUniform(1, 10^9); y ~ DiscreteUniform(1, n)", lambda: (mp.zeta(3) - mp.fsum(mp.mpf(n) ** -3 for n in range(1, 30)) - mp.mpf(10) ** -18 / 2) / 10**9),
    "a million tanks, and one seen": ("y = 3", "n ~ DiscreteUniform(0, 10^6); y ~ DiscreteUniform(0, n)", lambda: (mp.harmonic(10**6 + 1) - mp.mpf(11) / 6) / (10**6 + 1)),
    "a chance of 0": ("y = 0", "a ~ Bernoulli(1/2); given a > 0; y ~ Bernoulli(1 - a)", lambda: 1),
    "a normaliser for each row": ("y = [0, 1]; T = [1, 2]", "y ~ Truncated(Normal(T, sd=1), -2, 4)", lambda: kept(0, 1) * kept(1, 2)),
    "and with a parameter": ("y = [0, 1]; T = [1, 2]", "a ~ Uniform(0, 1); y ~ Truncated(Normal(a * T, sd=1), -2, 4)", lambda: mp.quad(lambda a: kept(0, a) * kept(1, 2 * a), [0, 1])),
    "a sum for each row": ("y = [2, 0]; T = [1, 3]", "a ~ Uniform(0, 1); y ~ Truncated(Poisson(a * T), 0, 7)", lambda: mp.quad(lambda a: capped(2, a, 7) * capped(0, 3 * a, 7), [0, 1])),
    "a long one": ("y = [2, 0]; T = [20, 30]", "a ~ Discrete([1, 2], [1, 1]); y ~ Truncated(Poisson(a * T), 0, 50)", lambda: sum(capped(2, 20 * a, 50) * capped(0, 30 * a, 50) for a in (1, 2)) / 2),
    "several t values": ("y = [1, -0.5]", "y ~ NoncentralT(5, 1)", lambda: float(stats.nct.pdf([1, -0.5], 5, 1).prod())),
    "and no closed form": ("y = [1, -0.5, 1]", "y ~ NoncentralT(5.5, 1)", lambda: float(stats.nct.pdf([1, -0.5, 1], 5.5, 1).prod())),
    "a count that is cut off from 0": ("y = 1", "n ~ Poisson(1); given n > 0; y ~ Truncated(Poisson(n), 1, inf)", lambda: mp.nsum(lambda n: n / mp.factorial(n) / mp.expm1(n), [1, mp.inf]) / (mp.e - 1)),
    "a density with a step": ("y = 1", "a ~ Uniform(0, 1); n ~ Density((n < a), 0, 1); y ~ Bernoulli(n)", lambda: 0.25),
    "a slope that vanishes": ("y = 0.25", "a ~ Uniform(0, 1); y ~ Density(1 + a * y, 0, 1)", lambda: mp.quad(lambda a: (1 + a / 4) / (1 + a / 2), [0, 1])),
}
# fmt: on


@pytest.mark.parametrize("name", EVIDENCES)
def test_evidence(name):
    data, lines, true = EVIDENCES[name]
    assert agrees(symbayes.compare(model(data, lines), get=["evidence.A"])["evidence.A"], true())


def test_a_kink_inside_a_normalising_constant_stays_there():
    def over_b(a):
        return mp.quad(lambda b: mp.exp(-abs(3 - a * b)) / 2, [0, 1])

    lines = "a ~ DiscreteUniform(1, 2); b ~ Uniform(0, 1); y ~ Density(exp(-abs(y - a * b)), -inf, inf)"
    assert agrees(symbayes.compare(model("y = 3", lines))["evidence.A"], (over_b(1) + over_b(2)) / 2)


def test_a_kernel_that_diverges_alone_is_no_cause_to_refuse():
    lines = (
        "b ~ Uniform(0, 1); a ~ Uniform(b, 1); y ~ Mixture([a, 1 - a], [Binomial(2, 1/2), Binomial(2, q)])"
    )
    found = symbayes.compare(model("y = 0; q = 0.75", lines), digits=8)["evidence.A"]
    assert float(found) == pytest.approx(3 / 4 / 4 + 1 / 4 / 16)


def test_a_pole_that_is_cut_off_is_only_impossible():
    text = model("y = 0", "y ~ Truncated(Gamma(1/2, rate=1), 1, inf)", "y ~ Exponential(rate=1)")
    assert agrees(symbayes.compare(text)["bf.A.B"], 0)


def test_hypotheses_may_each_define_the_data():
    text = model("", "y = [2, 4]; y ~ Normal(0, sd=1)", "y = [2, 4]; y ~ Normal(1, sd=1)")
    assert agrees(symbayes.compare(text)["bf.A.B"], mp.exp(-5))


def median(density, *stretches):
    def below(x):
        return sum(mp.quad(density, [lo, min(hi, x)]) for lo, hi in stretches if lo < x)

    ends = stretches[0][0], stretches[-1][1]
    half = below(ends[1]) / 2
    return mp.findroot(lambda x: below(x) - half, ends, solver="illinois", tol=1e-40, maxsteps=200)


def folded(p):
    return p * mp.npdf(abs(p * (1 - p) - mp.mpf(3) / 16), 0, mp.mpf(1) / 8)


def equal_logs():
    products = [a * b for a, b in product(range(1, 7), repeat=2)]
    return mp.log(max(products, key=lambda n: products.count(n) * (500 + n)))


# fmt: off
POSTERIORS = {
    "a given on a cube": ("y = 0", "a ~ Uniform(-3, 2); given a^3 > -1; y ~ Normal(a, sd=1)", "a", "median", lambda: median(mp.npdf, (-1, 2))),
    "a given with a gap": ("k = 1", "p ~ Uniform(0, 1); given p * (1 - p) < 3/16; k ~ Binomial(4, p)", "p", "median", lambda: median(lambda p: p * (1 - p) ** 3, (0, 0.25), (0.75, 1))),
    "a mode at the gap": ("k = 2", "p ~ Uniform(0, 1); given p * (1 - p) < 3/16; k ~ Binomial(5, p)", "p", "mode", lambda: mp.mpf(1) / 4),
    "a given on a ratio": ("k = 1", "p ~ Beta(1, 1); given 1/p < 3/(1 + p); k ~ Binomial(6, p)", "p", "median", lambda: median(lambda p: p * (1 - p) ** 5, (0.5, 1))),
    "an absolute value": ("y = 0", "p ~ Beta(2, 1); y ~ Normal(abs(p * (1 - p) - 3/16), sd=1/8)", "p", "median", lambda: median(folded, (0, 0.25), (0.25, 0.75), (0.75, 1))),
    "a share in a limit": ("k = 1; c = [2, 1, 1]", "p ~ Dirichlet([1, 1, 1]); q ~ Uniform(0, p[2]); c ~ Multinomial(4, p); k ~ Bernoulli(q)", "p[1]", "median", lambda: median(lambda p: p**2 * (1 - p) ** 4, (0, 1))),
    "equal logarithms": ("y = 1", "a ~ DiscreteUniform(1, 6); b ~ DiscreteUniform(1, 6); y ~ Bernoulli(0.5 + a * b / 1000)", "log(a) + log(b)", "mode", equal_logs),
    "a constant": ("c = [2, 1]", "p ~ Dirichlet([1, 1]); c ~ Multinomial(3, p)", "sum(p)", "median", lambda: 1),
    "a spike and a slab": ("y = 0.5", "z ~ Bernoulli(1/2); m ~ Normal(0, sd=1); y ~ Normal(z * m, sd=1)", "z * m", "median", lambda: 0),
    "a mode at an end": ("x = [1, 4]", "t ~ Reciprocal(); x ~ Uniform(0, t)", "t", "mode", lambda: 4),
    "a count that the data keep from 0": ("y = 1", "n ~ DiscreteUniform(0, 3); y ~ Binomial(n, 0.5)", "1/n", "mean", lambda: sum(binomial(1, n, F(1, 2)) / n for n in (1, 2, 3)) / sum(binomial(1, n, F(1, 2)) for n in (1, 2, 3))),
    "a mass that cancels": ("y = 1; e = 1e-38", "k ~ Discrete([1, 2, 3], [0.03, 0.07, 0.9]); y ~ Bernoulli((exp(e^(1/k)) - 1) / e^(1/k) / 2)", "k", "lower", lambda: 1),
    "two worked fractions": ("y = 0", "a ~ Truncated(Beta(2, 1), 0, 1/2); y ~ Bernoulli(a)", "a", "sd", lambda: mp.sqrt(mp.mpf(9) / 80 - (mp.mpf(5) / 16) ** 2)),
}
# fmt: on


@pytest.mark.parametrize("name", POSTERIORS)
def test_posterior(name):
    data, lines, of, summary, true = POSTERIORS[name]
    assert agrees(symbayes.posterior(model(data, lines), of=of, get=[summary])[summary], true())


SHAPES = {
    "Gamma(a, rate=1)": lambda y, a: y ** (a - 1) * mp.exp(-y) / mp.gamma(a),
    "Weibull(a, scale=1)": lambda y, a: a * y ** (a - 1) * mp.exp(-(y**a)),
    "Beta(a, 1)": lambda y, a: a * y ** (a - 1),
    "Density(y^(-a - 1), 1/8, inf)": lambda y, a: a * mp.mpf(8) ** -a * y ** (-a - 1),
}


@pytest.mark.parametrize("law", SHAPES)
def test_laplace_for_a_shape(law):
    def log(a):
        return sum(mp.log(SHAPES[law](mp.mpf(y), a)) for y in (0.25, 0.5, 0.875)) - a

    mode = mp.findroot(lambda a: mp.diff(log, a), 0.9)
    report = symbayes.laplace(model("y = [0.25, 0.5, 0.875]", f"a ~ Exponential(rate=1); y ~ {law}"), get=["mode.A.a", "laplace.A"])  # fmt: skip
    assert agrees(report["mode.A.a"], mode)
    assert agrees(report["laplace.A"], mp.exp(log(mode)) * mp.sqrt(-2 * mp.pi / mp.diff(log, mode, 2)))


# fmt: off
LAPLACE = {
    "a wall in a simplex": ("c = [2, 4, 6]", "p ~ Dirichlet([1, 1, 1]); given p[1] > 1/2; c ~ Multinomial(12, p)", {"mode.A.p[1]": F(1, 2), "mode.A.p[2]": F(1, 5)}),
    "a given beside a discrete parameter": ("k = 3; y = 1", "p ~ Uniform(0, 1); given p > 1/2; z ~ Bernoulli(1/2); k ~ Binomial(4, p); y ~ Bernoulli(0.2 + 0.6 * z)", {"best_fit.A": binomial(3, 4, F(3, 4)) / 2}),
    "a repeated atom": ("k = 5; v = [0.2, 0.2, 0.2, 0.5]", "p ~ Discrete(v, [1, 1, 1, 1]); k ~ Binomial(12, p)", {"mode.A.p": F(1, 2)}),
    "a near tie": ("y = 1", "k ~ DiscreteUniform(1, 3); y ~ Bernoulli(1/2 + k * 1e-30)", {"mode.A.k": 3}),
    "a given on a square": ("y = 0.5", "d ~ Uniform(0, 4); given d^2 > 9; y ~ Normal(d, sd=1)", {"mode.A.d": 3}),
    "a slanted wall": ("y = [1, 0]", "a ~ Normal(0, sd=1); b ~ Normal(0, sd=1); given a < b; y ~ Normal([a, b], sd=1)", {"sd.A.a": 0.5, "sd.A.b": 0.5, "mode.A.a": 0.25}),
    "two ends that are all but level": ("y = 1", "a ~ Uniform(0, 1); y ~ Bernoulli(1/2 + (a - 0.51)^2 / 1000)", {"best_fit.A": 0.5 + 0.51**2 / 1000}),
    "an absolute value in a prior": ("y = [1, 1, 0]", "a ~ Density(abs(a - 1/2), 0, 1); y ~ Bernoulli(a)", {"mode.A.a": (9 + 17**0.5) / 16}),
}
# fmt: on


@pytest.mark.parametrize("name", LAPLACE)
def test_laplace(name):
    data, lines, true = LAPLACE[name]
    report = symbayes.laplace(model(data, lines), get=[*true])
    assert [key for key in true if not agrees(report[key], float(true[key]))] == []


def test_the_highest_of_many_modes():
    """The times are multiples of 0.1, so only the true frequency fits in this range."""
    times = [3.1, 17.4, 28.9, 41.3, 55.6, 72.2, 80.7, 97.5]
    y = [round(float(mp.sin(11.37 * t)), 6) for t in times]
    text = model(f"t = {times}; y = {y}", "w ~ Uniform(0, 20); y ~ Normal(sin(w * t), sd=0.2)")
    found = symbayes.laplace(text, get=["mode.A.w"], digits=6)["mode.A.w"]
    assert (found.decimal, found.status) == ("11.3700", "certified")


def test_a_search_starts_at_the_centre_of_a_spike():
    lines = "a ~ Mixture([0.001, 0.999], [Normal(1, sd=0.00001), Normal(0, sd=3)]); x ~ Truncated(Exponential(scale=exp(a/2)), 0.2, 7)"
    assert float(symbayes.laplace(model("x = 1", lines), get=["mode.A.a"], digits=6)["mode.A.a"]) == 1


def test_a_discrete_mode_moves_with_the_row():
    text = model("y = 1", "n ~ DiscreteUniform(1, 9); y ~ Normal(n, sd=1)")
    rows = symbayes.batch("laplace", {"y": [0, 4, 8]}, text, get=["mode.A.n"], jobs=1).tables[0].rows
    assert [float(row[1]) for row in rows] == [1, 4, 8]


def test_a_prior_width_is_that_of_the_restricted_prior():
    report = symbayes.laplace(model("k = 8", "p ~ Uniform(0, 1); given p > 3/5; k ~ Binomial(10, p)"))
    assert float(report.tables[0].rows[0][3]) == pytest.approx(0.4)


@pytest.mark.parametrize(
    ("lines", "name", "cause"),
    [
        ("p ~ DiscreteUniform(1, 3); k ~ Binomial(10, p / 4)", "bic.A", "continuous"),
        ("p ~ Mixture([1/2, 1/2], [Uniform(0, 0.2), Uniform(0.4, 1)]); k ~ Binomial(10, p)", "bic.A", "prior is 0"),
        ("p ~ Density(1 + 9 * (p < 0.2), 0, 1); k ~ Binomial(10, p)", "mode.A.p", "jump|smooth"),
    ],
)  # fmt: skip
def test_laplace_has_no_number(lines, name, cause):
    with pytest.raises((symbayes.InputError, symbayes.OutOfReach), match=cause):
        symbayes.laplace(model("k = 3", lines), get=[name])


def test_a_mode_that_rests_on_an_estimate_is_refused():
    lines = "m ~ Normal(0, sd=1); y ~ Mixture([1/2, 1/2], [Density(exp(sin(y^2) * y - y * (1 + sin(y^2))), 0, inf), Normal(m, sd=1)])"
    with pytest.raises(symbayes.OutOfReach, match="only be estimated"):
        symbayes.laplace(model("y = 2", lines), get=["mode.A.m"], digits=5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (model("y = 1", "x ~ Uniform(0, 1); y ~ Bernoulli(1/2 + 900 * exp(-((x - 0.61)/0.003)^2))"), "p must"),
        (model("k = 0", "p ~ Normal(0, sd=10); given 0.3 < p < 1.01; k ~ Binomial(3, p)"), "p must"),
        (model("k = 1", "a ~ Density((a - 0.7)^2 - 0.0001, 0, 1); k ~ Bernoulli(a)"), "0 or more"),
        (model("y = 0", "y ~ Gamma(1/2, rate=1)", "y ~ Exponential(rate=1)"), "finite density"),
        (model("y = [0.5, 1]", "a ~ Uniform(0.5, 2); y ~ Beta(2, a)", "y ~ Uniform(0, 1)"), "finite density"),
        (model("y = [0, 1]", "y ~ Dirichlet([1/2, 1])", "y ~ Dirichlet([1, 1])"), "finite density"),
        (model("y = 1", "a ~ Uniform(0, 1); b ~ Truncated(Uniform(0, a), 1/2, 1); y ~ Bernoulli(b)"), "some probability"),
        (model("y = 1", "n ~ DiscreteUniform(0, 3); y ~ Mixture([1/2, 1/2], [Truncated(Binomial(n, 1/2), 1, inf), Poisson(1)])"), "some probability"),
        (model("y = 1", "n ~ Poisson(1); y ~ Truncated(Poisson(n), 1, inf)"), "total over its range"),
        (model("y = [1, 2]; x = [1, 3]", "a ~ Bernoulli(1/2); y ~ Density(a * exp(-x * y), 0, inf)"), "total over its range"),
        (model("y = 1", "a ~ Uniform(0, 2); n ~ Density((n < a - 1), 0, 1); y ~ Bernoulli(a / 2)"), "total over its range"),
        (model("y = 1", "b ~ DiscreteUniform(0, 2); y ~ Exponential(scale=(-1)^b)"), "must be positive"),
        (model("y = [0.2, 0.6]", "y ~ Density(exp(-y / mean(y)), 0, 1)"), "mean"),
        (model("x = [0.3, 0.7]", "x ~ Dirichlet([2, 2])", "x ~ Beta(2, 2)"), "sum of 1"),
        (model("y = [1, 1]; z = 0", *(f"m ~ Flat(); y ~ Bernoulli(1/(1 + exp(-m))); z ~ Normal(0, sd={s})" for s in (1, 2))), "diverges"),
    ],
)  # fmt: skip
def test_an_invalid_model_is_refused(text, cause):
    with pytest.raises(symbayes.InputError, match=cause):
        symbayes.compare(text)


def test_a_ratio_of_normals_has_no_mean():
    lines = "a ~ Normal(0, sd=50); b ~ Normal(0, sd=50); x ~ Normal(a, sd=0.5); y ~ Normal(b, sd=0.5)"
    with pytest.raises(symbayes.InputError, match="not exist"):
        symbayes.posterior(model("x = 30; y = 20", lines), of="b/a", get=["mean"])


def test_a_verdict_just_below_an_edge():
    report = symbayes.compare(model("y = 1", "y ~ Bernoulli(3/4 - exp(-200))", "y ~ Bernoulli(1/4)"))
    assert "(1 to 3)" in report.verdicts[0]


def test_a_note_on_impossible_data_has_the_value_at_hand():
    text = model("k = 1", "k ~ Binomial(3, 1/2)", "k ~ Poisson(1)")
    for k in (5, 7):
        assert f"k = {k}" in symbayes.compare(text, set={"k": k}, steps="full").render("text")
    assert "k = 5" not in symbayes.compare(text, set={"k": 7}, steps="full").render("text")


@pytest.mark.parametrize("n", [10**13, 10**18])
def test_a_huge_sample(n):
    """As n grows, BF10 √n tends to the prior's density at 0 over the normal density at t."""
    found = symbayes.ttest(t=2, n=n, scale=1, get=["bf10"], digits=10)["bf10"]
    assert agrees(found, float(1 / mp.pi / mp.npdf(2) / mp.sqrt(n)))


def test_a_correlation_to_many_digits():
    """Ly, Verhagen and Wagenmakers (2016) give the factor as a hypergeometric function."""
    with mp.workdps(160):
        n, half = 12, mp.mpf(1) / 2
        true = (
            mp.hyp2f1((n - 1) * half, (n - 1) * half, n * half + 1, half**2)
            * mp.beta(half, (n + 1) * half)
            / 2
        )
        found = symbayes.correlation(r="0.5", n=n, get=["bf10"], digits=140)["bf10"]
        assert (found.decimal, found.status) == (mp.nstr(true, 140, strip_zeros=False), "certified")


@pytest.mark.parametrize(
    ("printed", "within", "claimed"),
    [
        ({"means": "5.1,6.2,8.3", "sds": "2.0,2.1,3.0", "per_group": 12}, {"means": "5.14,6.2,8.26", "sds": "2.04,2.1,3.0", "per_group": 12}, symbayes.anova),
        ({"groups": ("12/30.1", "25/28.4")}, {"groups": ("12/30.14", "25/28.36")}, lambda groups, **more: symbayes.rates(*groups, prior="1,10", **more)),
    ],
)  # fmt: skip
def test_what_inputs_within_their_rounding_give_holds(printed, within, claimed):
    claims = {"bf10": claimed(**within, get=["bf10"], digits=6)["bf10"].decimal}
    assert claimed(**printed, get=["bf10"], claims=claims).exit_status == 1
    assert claimed(**printed, get=["bf10"], claims=claims, rounded_inputs=True).exit_status == 0
