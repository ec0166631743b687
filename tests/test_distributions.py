"""One conformance suite for every distribution of the model language, against SciPy."""

from dataclasses import dataclass
from math import exp, inf, log, pi, prod, sqrt

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import quad

import symbayes
from symbayes import InputError
from symbayes.model.distributions import FAMILIES


@dataclass
class Entry:
    call: str
    peer: object  # SciPy's
    inside: list  # three possible values, in rising order
    outside: list
    refused: list  # calls with a bad argument

    @property
    def discrete(self):
        return hasattr(self.peer, "pmf")

    def density(self, x):
        return self.peer.pmf(x) if self.discrete else self.peer.pdf(x)

    def total(self, f, lo=-inf, hi=inf):
        """The sum or the integral of f times the density, from lo to hi."""
        lo, hi = max(lo, self.peer.support()[0]), min(hi, self.peer.support()[1])
        if self.discrete:
            ks = np.arange(lo, min(hi, 200) + 1)
            return float(np.sum(self.density(ks) * f(ks)))
        cuts = [lo, *(x for x in self.inside if lo < x < hi), hi]
        pieces = zip(cuts, cuts[1:], strict=False)  # noqa: RUF007
        return sum(
            quad(lambda x: self.density(x) * f(x), a, b, epsabs=1e-13, epsrel=1e-10)[0] for a, b in pieces
        )


def listed(values, weights):
    return stats.rv_discrete(values=(values, np.divide(weights, sum(weights))))


class TwoNormals:
    def pdf(self, x):
        return 0.3 * stats.norm.pdf(x, -1, 0.5) + 0.7 * stats.norm.pdf(x, 2, 1)

    def support(self):
        return -inf, inf


REAL, POSITIVE = [-1.5, 0.25, 2], [0.25, 1, 3.5]
CORNER = listed(
    range(1, 6), stats.dirichlet_multinomial.pmf([[k, 7 - k, 5 - k, k - 1] for k in range(1, 6)], [2] * 4, 11)
)
SCALARS = [
    Entry("Bernoulli(0.3)", stats.bernoulli(0.3), [0, 1, 1], [-1, 0.5, 2], ["1.1", "-0.1"]),
    Entry("Binomial(9, 0.3)", stats.binom(9, 0.3), [0, 2, 9], [-1, 2.5, 10], ["9, 1.1", "9.5, 0.3", "-1, 0.3"]),
    Entry("Categorical([0.2, 0.5, 0.3])", listed([1, 2, 3], [2, 5, 3]), [1, 2, 3], [0, 1.5, 4], ["[0.2, 0.5]", "[-1, 2]"]),
    Entry("Poisson(2.5)", stats.poisson(2.5), [0, 2, 7], [-1, 0.5], ["-1", "inf"]),
    Entry("Geometric(0.3)", stats.geom(0.3, loc=-1), [0, 2, 7], [-1, 0.5], ["0", "1.1"]),
    Entry("NegativeBinomial(2.5, 0.4)", stats.nbinom(2.5, 0.4), [0, 2, 7], [-1, 0.5], ["0, 0.4", "2, 0", "2, 1.1"]),
    Entry("DiscreteUniform(-3, 8)", stats.randint(-3, 9), [-3, 0, 8], [-4, 0.5, 9], ["3, 2", "0.5, 2", "0, inf"]),
    Entry(
        "Discrete([4, -1, 2], [1, 2, 5])", listed([4, -1, 2], [1, 2, 5]), [-1, 2, 4], [-2, 0, 5],
        ["[1, 2], [1]", "[1, 2], [-1, 2]", "[1, 2], [0, 0]"],
    ),
    Entry("Mass(x^-3, 1, 40)", stats.zipfian(3, 40), [1, 2, 40], [0, 1.5, 41], ["1/x, 1, inf", "x - 3, 0, 9", "x, 3, 1"]),
    Entry("Hypergeometric(7, 5, 11)", stats.hypergeom(11, 5, 7), [1, 2, 5], [0, 1.5, 6], ["12, 5, 11", "7, 2.5, 11"]),
    Entry("DirichletHypergeometric(7, 5, 11, 2)", CORNER, [1, 2, 5], [0, 1.5, 6], ["7, 12, 11, 1", "7, 5, 11, 0"]),
    Entry("StretchedBeta(2, 3.5)", stats.beta(2, 3.5, -1, 2), [-0.5, 0.25, 0.9], [-1.1, 2], ["0, 1"]),
    Entry("FisherF(3, 7, scale=1.5)", stats.f(3, 7, scale=1.5), POSITIVE, [-1, 0], ["0, 1", "1, 1, scale=0"]),
    Entry("Uniform(-2, 3)", stats.uniform(-2, 5), [-2, 0.25, 3], [-2.1, 3.1], ["1, 1", "2, 1", "0, inf"]),
    Entry("LogUniform(0.1, 5)", stats.loguniform(0.1, 5), POSITIVE, [0, 0.05, 6], ["0, 1", "2, 1"]),
    Entry("Beta(0.5, 2.5)", stats.beta(0.5, 2.5), [0.1, 0.5, 0.9], [-0.1, 1.1], ["0, 1", "1, -1"]),
    Entry("Exponential(rate=1.5)", stats.expon(scale=1 / 1.5), [0, 1, 3.5], [-0.1], ["rate=0", "1.5"]),
    Entry("Exponential(scale=1.5)", stats.expon(scale=1.5), POSITIVE, [-0.1], ["scale=-1", "rate=1, scale=1"]),
    Entry("Gamma(2.5, rate=2)", stats.gamma(2.5, scale=0.5), POSITIVE, [-0.1], ["0, rate=1", "1, rate=0", "2, 2"]),
    Entry("Gamma(0.5, scale=2)", stats.gamma(0.5, scale=2), POSITIVE, [-0.1], ["1, scale=0"]),
    Entry("InverseGamma(1.5, scale=2)", stats.invgamma(1.5, scale=2), POSITIVE, [-1, 0], ["0, scale=1", "1, scale=0"]),
    Entry("LogNormal(0.3, sd=0.8)", stats.lognorm(0.8, scale=exp(0.3)), POSITIVE, [-1, 0], ["0, sd=0", "0, 1"]),
    Entry("Weibull(1.5, scale=2)", stats.weibull_min(1.5, scale=2), POSITIVE, [-1], ["0, scale=1", "1, scale=0"]),
    Entry("Normal(0.5, sd=2)", stats.norm(0.5, 2), REAL, [], ["0, sd=0", "0, 1", "inf, sd=1"]),
    Entry("Normal(-1, variance=2)", stats.norm(-1, sqrt(2)), REAL, [], ["0, variance=-1"]),
    Entry("Normal(0, precision=2)", stats.norm(0, sqrt(0.5)), REAL, [], ["0, precision=0"]),
    Entry("Cauchy(0.5, scale=2)", stats.cauchy(0.5, 2), REAL, [], ["0, scale=0"]),
    Entry("StudentT(2.5, -1, scale=2)", stats.t(2.5, -1, 2), REAL, [], ["0, 0, scale=1", "1, 0, scale=0"]),
    Entry("Logistic(0.5, scale=2)", stats.logistic(0.5, 2), REAL, [], ["0, scale=-1"]),
    Entry(
        "Truncated(Normal(1, sd=2), -2, 3)", stats.truncnorm(-1.5, 1, 1, 2), REAL, [-2.1, 3.1],
        ["Normal(0, sd=1), 1, 1", "Normal(0, sd=0), 0, 1", "Beta(1, 1), 2, 3", "Poisson(1), 0.2, 0.8", "3, 0, 1"],
    ),
    Entry(
        "Mixture([0.3, 0.7], [Normal(-1, sd=0.5), Normal(2, sd=1)])", TwoNormals(), REAL, [],
        ["[0.5, 0.6], [Beta(1, 1), Beta(2, 1)]", "[1], [Beta(1, 1), Beta(2, 1)]", "[0.5, 0.5], [Beta(1, 1), Poisson(1)]"],
    ),
    Entry(
        "Density(x^2 * exp(-x^2 / 2), 0, inf)", stats.maxwell(), POSITIVE, [-1],
        ["1 / x, 0, 2", "x, -1, 2", "1, 0, inf", "0, 0, 2"],
    ),
]  # fmt: skip
WITH_THEIR_OWN_TESTS = {"Multinomial", "Dirichlet", "Flat", "Reciprocal", "NoncentralT", "SampleCorrelation"}

each = pytest.mark.parametrize("entry", SCALARS, ids=lambda entry: entry.call)


def family(entry):
    return entry.call.partition("(")[0]


def model(**hypotheses):
    return "".join(
        f"hypothesis {name}:\n" + "".join(f"    {line}\n" for line in lines)
        for name, lines in hypotheses.items()
    )


def proved(name, text, values):
    found = symbayes.compare(text, set=values, get=[name], digits=11)[name]
    assert found.status != "estimated" and not found.shortfall
    return pytest.approx(float(found), rel=1e-8, abs=0)


def evidence(*lines, **values):
    return proved("evidence.H", model(H=lines), values)


def blurred(x):
    """The likelihood that the priors meet: 0.5 is observed as x plus noise."""
    return np.exp(-((0.5 - x) ** 2) / 8) / sqrt(8 * pi)


BLURRED = "y ~ Normal(x, sd=2)"


def test_every_family_has_an_entry():
    assert {*map(family, SCALARS), *WITH_THEIR_OWN_TESTS} == set(FAMILIES)


@each
def test_values(entry):
    for x in entry.inside:
        assert evidence(f"x ~ {entry.call}", x=x) == entry.density(x)
    assert evidence(f"x ~ {entry.call}", x=entry.inside) == prod(map(entry.density, entry.inside))


@each
def test_support(entry):
    for x in entry.outside:
        for data in x, [*entry.inside, x]:
            with pytest.raises(InputError, match="impossible"):
                evidence(f"x ~ {entry.call}", x=data)


@each
def test_bad_arguments_are_refused(entry):
    for arguments in entry.refused:
        with pytest.raises(InputError, match="line"):
            evidence(f"x ~ {family(entry)}({arguments})", BLURRED, y=0.5)


@each
def test_prior_sums_to_one(entry):
    assert evidence(f"x ~ {entry.call}", "y ~ Bernoulli(1/4)", y=1) == 0.25


@each
def test_as_prior(entry):
    assert evidence(f"x ~ {entry.call}", BLURRED, y=0.5) == entry.total(blurred)


@each
def test_truncated(entry):
    lo, x, hi = entry.inside
    for a, b in (lo, x), (x, inf), (-inf, hi):
        call = f"x ~ Truncated({entry.call}, {a}, {b})"
        assert evidence(call, x=x) == entry.density(x) / entry.total(np.ones_like, a, b), call


@each
def test_truncated_prior(entry):
    lo = entry.inside[1]
    expected = entry.total(blurred, lo) / entry.total(np.ones_like, lo)
    assert evidence(f"x ~ Truncated({entry.call}, {lo}, inf)", BLURRED, y=0.5) == expected


def partner(entry):
    """A distribution of the same kind, whose support holds every value in the entries."""
    if entry.discrete:
        return Entry("DiscreteUniform(-5, 50)", stats.randint(-5, 51), [], [], [])
    return Entry("Uniform(-4, 7)", stats.uniform(-4, 11), [], [], [])


@each
def test_in_a_mixture(entry):
    other, xs = partner(entry), entry.inside + entry.outside[:1]
    call = f"x ~ Mixture([0.25, 0.75], [{entry.call}, {other.call}])"
    assert evidence(call, x=xs) == prod(0.25 * entry.density(x) + 0.75 * other.density(x) for x in xs)
    assert evidence(call, BLURRED, y=0.5) == 0.25 * entry.total(blurred) + 0.75 * other.total(blurred)


# Each argument in turn is the unknown u, uniform from 0.2 to 0.9.
LIKELIHOODS = {
    "Bernoulli(u)": ([0, 1, 1], lambda x, u: stats.bernoulli.pmf(x, u)),
    "Binomial(9, u)": ([0, 2, 9], lambda x, u: stats.binom.pmf(x, 9, u)),
    "Categorical([u / 2, u / 2, 1 - u])": ([1, 3, 3], lambda x, u: [[u / 2, u / 2, 1 - u][k - 1] for k in x]),
    "Poisson(u)": ([0, 2, 7], lambda x, u: stats.poisson.pmf(x, u)),
    "Geometric(u)": ([0, 2, 7], lambda x, u: stats.geom.pmf(x, u, -1)),
    "NegativeBinomial(u, 0.4)": ([0, 2, 7], lambda x, u: stats.nbinom.pmf(x, u, 0.4)),
    "NegativeBinomial(2.5, u)": ([0, 2, 7], lambda x, u: stats.nbinom.pmf(x, 2.5, u)),
    "Discrete([4, 2], [u, 1])": ([4, 2, 2], lambda x, u: [(u if k == 4 else 1) / (1 + u) for k in x]),
    "Mass(x^-u, 1, 40)": ([1, 2, 40], lambda x, u: stats.zipfian.pmf(x, u, 40)),
    "Uniform(0, u)": ([0.1, 0.55], lambda x, u: stats.uniform.pdf(x, 0, u)),
    "Uniform(u, 2)": ([0.55, 1.5], lambda x, u: stats.uniform.pdf(x, u, 2 - u)),
    "LogUniform(u, 5)": ([0.55, 3], lambda x, u: stats.loguniform.pdf(x, u, 5)),
    "Beta(u, 2)": ([0.1, 0.5], lambda x, u: stats.beta.pdf(x, u, 2)),
    "Exponential(scale=u)": (POSITIVE, lambda x, u: stats.expon.pdf(x, 0, u)),
    "Gamma(u, rate=2)": (POSITIVE, lambda x, u: stats.gamma.pdf(x, u, 0, 0.5)),
    "Gamma(2.5, scale=u)": (POSITIVE, lambda x, u: stats.gamma.pdf(x, 2.5, 0, u)),
    "InverseGamma(u, scale=u)": (POSITIVE, lambda x, u: stats.invgamma.pdf(x, u, 0, u)),
    "LogNormal(u, sd=2)": (POSITIVE, lambda x, u: stats.lognorm.pdf(x, 2, 0, exp(u))),
    "LogNormal(0, sd=u)": (POSITIVE, lambda x, u: stats.lognorm.pdf(x, u)),
    "Weibull(u, scale=2)": (POSITIVE, lambda x, u: stats.weibull_min.pdf(x, u, 0, 2)),
    "Weibull(1.5, scale=u)": (POSITIVE, lambda x, u: stats.weibull_min.pdf(x, 1.5, 0, u)),
    "Normal(u, sd=u)": (REAL, lambda x, u: stats.norm.pdf(x, u, u)),
    "Cauchy(u, scale=u)": (REAL, lambda x, u: stats.cauchy.pdf(x, u, u)),
    "StudentT(u, 0, scale=1)": (REAL, lambda x, u: stats.t.pdf(x, u)),
    "StudentT(3, u, scale=u)": (REAL, lambda x, u: stats.t.pdf(x, 3, u, u)),
    "Logistic(u, scale=u)": (REAL, lambda x, u: stats.logistic.pdf(x, u, u)),
    "Truncated(Normal(u, sd=1), -2, 3)": (REAL, lambda x, u: stats.truncnorm.pdf(x, -2 - u, 3 - u, u)),
    "Truncated(Poisson(u), 1, inf)": ([1, 2, 4], lambda x, u: stats.poisson.pmf(x, u) / (1 - exp(-u))),
    "Truncated(Binomial(9, u), 1, 5)": (
        [1, 2, 5], lambda x, u: stats.binom.pmf(x, 9, u) / stats.binom.pmf(range(1, 6), 9, u).sum(),
    ),
    "Truncated(Gamma(2.5, rate=u), 0, 4)": (
        POSITIVE, lambda x, u: stats.gamma.pdf(x, 2.5, 0, 1 / u) / stats.gamma.cdf(4 * u, 2.5),
    ),
    "Truncated(Cauchy(u, scale=1), 0, inf)": (POSITIVE, lambda x, u: stats.cauchy.pdf(x, u) / stats.cauchy.sf(0, u)),
    "Truncated(Weibull(u, scale=2), 0.1, inf)": (
        POSITIVE, lambda x, u: stats.weibull_min.pdf(x, u, 0, 2) / stats.weibull_min.sf(0.1, u, 0, 2),
    ),
    "Truncated(LogNormal(u, sd=1), 0, 4)": (
        POSITIVE, lambda x, u: stats.lognorm.pdf(x, 1, 0, exp(u)) / stats.norm.cdf(log(4) - u),
    ),
    "Mixture([u, 1 - u], [Normal(u, sd=1), Exponential(rate=u)])": (
        REAL, lambda x, u: u * stats.norm.pdf(x, u) + (1 - u) * stats.expon.pdf(x, 0, 1 / u),
    ),
    "Density(x^(-u - 1), 0.1, inf)": (POSITIVE, lambda x, u: stats.pareto.pdf(x, u, 0, 0.1)),
}  # fmt: skip


@pytest.mark.parametrize("call", LIKELIHOODS)
def test_as_likelihood(call):
    x, density = LIKELIHOODS[call]
    area = quad(lambda u: np.prod(density(x, u)), 0.2, 0.9, points=[0.55], epsabs=0, epsrel=1e-10)[0]
    assert evidence("u ~ Uniform(0.2, 0.9)", f"x ~ {call}", x=x) == area / 0.7


def test_a_normaliser_with_no_closed_form_gives_an_estimate():
    text = model(H=["u ~ Uniform(0.2, 0.9)", "x ~ Truncated(StudentT(3, u, scale=1), 0, inf)"])
    found = symbayes.compare(text, set={"x": POSITIVE}, digits=10)["evidence.H"]
    area = quad(lambda u: np.prod(stats.t.pdf(POSITIVE, 3, u) / stats.t.sf(0, 3, u)), 0.2, 0.9, epsabs=0)[0]
    assert found.status == "estimated" and float(found) == pytest.approx(area / 0.7, rel=1e-9)


def test_noncentral_t():
    for x in REAL:
        assert evidence("x ~ NoncentralT(4.5, 1.2)", x=x) == stats.nct.pdf(x, 4.5, 1.2)
    with pytest.raises(InputError, match="positive"):
        evidence("x ~ NoncentralT(0, 1)", x=1)


def test_sample_correlation():
    def fisher(r, n=9, rho=0.4):
        area = quad(lambda w: (np.cosh(w) - rho * r) ** (1 - n), 0, 40, epsabs=0)[0]
        return (n - 2) / pi * (1 - rho**2) ** ((n - 1) / 2) * (1 - r * r) ** (n / 2 - 2) * area

    assert quad(fisher, -1, 1)[0] == pytest.approx(1)
    for r in -0.9, 0, 0.55:
        assert evidence("x ~ SampleCorrelation(9, 0.4)", x=r) == fisher(r)
    with pytest.raises(InputError, match="impossible"):
        evidence("x ~ SampleCorrelation(9, 0.4)", x=1)


def test_multinomial():
    call = "x ~ Multinomial(6, [0.2, 0.5, 0.3])"
    for x in [1, 2, 3], [0, 6, 0]:
        assert evidence(call, x=x) == stats.multinomial.pmf(x, 6, [0.2, 0.5, 0.3])
    for x in [1, 2, 2], [-1, 4, 3], [0.5, 2.5, 3], [3, 3]:
        with pytest.raises(InputError):
            evidence(call, x=x)
    with pytest.raises(InputError, match="sum to 1"):
        evidence("x ~ Multinomial(6, [0.2, 0.5, 0.4])", x=[1, 2, 3])


def test_dirichlet():
    call, alphas = "p ~ Dirichlet([0.5, 2, 3])", [0.5, 2, 3]
    assert evidence(call, p=[0.2, 0.5, 0.3]) == stats.dirichlet.pdf([0.2, 0.5, 0.3], alphas)
    assert evidence(call, "y ~ Bernoulli(1/4)", y=1) == 0.25
    expected = stats.dirichlet_multinomial.pmf([1, 0, 5], alphas, 6)
    assert evidence(call, "x ~ Multinomial(6, p)", x=[1, 0, 5]) == expected
    for p in [0.2, 0.5, 0.4], [-0.2, 0.9, 0.3]:
        with pytest.raises(InputError, match="impossible"):
            evidence(call, p=p)
    with pytest.raises(InputError, match="positive"):
        evidence("p ~ Dirichlet([0, 1])", "y ~ Bernoulli(p[1])", y=1)


@pytest.mark.parametrize("call", ["Multinomial(2, [0.5, 0.5])", "Dirichlet([1, 1])"])
def test_a_distribution_of_a_list_cannot_be_truncated(call):
    with pytest.raises(InputError, match="whole list"):
        evidence(f"x ~ Truncated({call}, 0, 1)", x=[1, 1])


@pytest.mark.parametrize(
    ("call", "lo", "density"),
    [
        ("Flat()", -inf, lambda x: 1),
        ("Reciprocal()", 0, lambda x: 1 / x),
        ("Truncated(Flat(), 1, inf)", 1, lambda x: 1),
    ],
)
def test_improper_priors(call, lo, density):
    def area(sd):
        return quad(
            lambda x: density(x) * x * x / (1 + x * x) * prod(stats.norm.pdf([1, 2], x, sd)), lo, inf
        )[0]

    a, b = ([f"x ~ {call}", "k ~ Bernoulli(x^2 / (1 + x^2))", f"y ~ Normal(x, sd={sd})"] for sd in (1, 2))
    assert proved("bf.A.B", model(A=a, B=b), {"y": [1, 2], "k": 1}) == area(1) / area(2)
    with pytest.raises(InputError, match="improper"):
        evidence(*a, y=[1, 2], k=1)
