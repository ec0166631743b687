"""Each rule of integration against QUADPACK or a plain sum.

A case is one model text, run on several sets of values. The first two sets are the edges: the first and
the last of each list of choices. The later ones meet the derivations that the earlier ones left in the cache.
"""

import random
from dataclasses import dataclass
from itertools import pairwise, product
from math import comb, exp, factorial, inf, lgamma, log, pi, prod, sqrt

import numpy as np
import pytest
import sympy as sp
from scipy.integrate import quad
from scipy.special import betainc
from scipy.stats import multivariate_normal

from symbayes.derive import rules
from symbayes.derive.evidence import evidence
from symbayes.derive.rules import RULES
from symbayes.model.model import load

DRAWS = 5

SHAPE = [0.5, 1, 1.5, 2, 3, 4.25]
WHOLE = [1, 2, 3, 5]
SCALE = [1, 0.4, 2.5, 0.75]
PLACE = [0, 1, 0.3, 2.5, -1.75]
HEADS = [0, 1, 3, 6, 7]  # of 7
COUNTS = [[0], [0, 0, 0], [2, 2], [1, 0, 4], [3]]
TIMES = [[1], [0.4, 1.3, 2.2], [2, 0.5], [1.5, 1.5, 1.5]]
POINTS = [[0], [-1.2, 0.4, 2], [0.7], [1, -1], [-0.5, -0.5, -0.5]]


def over(lo, hi, f, *kinks):
    cuts = [lo, *sorted({k for k in kinks if lo < k < hi}), hi] if lo < hi else []
    return sum(quad(f, a, b, epsabs=0, epsrel=1e-10, full_output=1)[0] for a, b in pairwise(cuts))


def normal(x, mean, sd):
    return exp(-(((x - mean) / sd) ** 2) / 2) / sd / sqrt(2 * pi)


def normals(xs, mean, sd):
    return prod(normal(x, mean, sd) for x in xs)


def beta(x, a, b):
    return x ** (a - 1) * (1 - x) ** (b - 1) * exp(lgamma(a + b) - lgamma(a) - lgamma(b))


def gamma(x, shape, rate):
    return exp(shape * log(rate) + (shape - 1) * log(x) - rate * x - lgamma(shape))


def binomial(k, n, p):
    return comb(n, k) * p**k * (1 - p) ** (n - k) if k <= n else 0


def poissons(ks, rate):
    return prod(rate**k * exp(-rate) / factorial(k) for k in ks)


def averaged(lo, hi, prior, likelihood, *kinks):
    """The evidence under a prior that is cut to a range and renormalised."""
    return over(lo, hi, lambda x: prior(x) * likelihood(x), *kinks) / over(lo, hi, prior, *kinks)


def flat(_):
    return 1


@dataclass
class Case:
    rule: object
    step: str
    statements: str
    reference: object
    choices: dict

    def values(self, draws=DRAWS):
        rng = random.Random(self.statements)
        picks = [lambda c: c[0], lambda c: c[-1], *[rng.choice] * (draws - 2)]
        return [{name: pick(among) for name, among in self.choices.items()} for pick in picks]

    def derived(self, values):
        text = "hypothesis H:\n" + "".join(f"    {line.strip()}\n" for line in self.statements.split(";"))
        model = load(text, values, None)
        derivation = evidence(model.hypotheses[0], model.facts)
        used = {step.rule for step in derivation.steps}
        if derivation.value.has(sp.Sum):
            used.add("a sum is left")
        return model.facts.evaluator.measure(derivation.value, 12), used


CASES = {}


def case(rule, step, statements, **choices):
    """The decorated function computes the evidence without symbayes."""
    return lambda reference: CASES.update(
        {reference.__name__: Case(rule, step, statements, reference, choices)}
    )


@case(rules.beta.integral, "Beta integral", "p ~ Beta(a, b); k ~ Binomial(7, p)", a=SHAPE, b=SHAPE, k=HEADS)
def beta_binomial(a, b, k):
    return over(0, 1, lambda p: beta(p, a, b) * binomial(k, 7, p))


@case(
    rules.beta.integral, "Beta integral", "x ~ Uniform(lo, lo + w); k ~ Binomial(7, (x - lo) / w)",
    lo=PLACE, w=SCALE, k=[1, 3, 6],
)  # fmt: skip
def beta_on_a_shifted_range(lo, w, k):
    return averaged(lo, lo + w, flat, lambda x: binomial(k, 7, (x - lo) / w))


@case(
    rules.beta.integral, "Beta integral", "x ~ Density(x^(a - 1) / (s + x)^(a + b), 0, inf); k ~ Geometric(s / (s + x))",
    a=[0.5, 1.5, 2, 3], b=SHAPE, s=SCALE, k=HEADS,
)  # fmt: skip
def beta_of_the_second_kind(a, b, s, k):
    return averaged(
        0, inf, lambda x: x ** (a - 1) / (s + x) ** (a + b), lambda x: s / (s + x) * (x / (s + x)) ** k, 1
    )


@case(
    rules.beta.incomplete, "incomplete Beta integral", "p ~ Truncated(Beta(a, b), lo, hi); k ~ Binomial(7, p)",
    a=[0.5, 1.5, 4.25], b=[0.5, 2.5], lo=[0, 0.1, 0.45], hi=[0.5, 0.9, 1], k=HEADS,
)  # fmt: skip
def truncated_beta(a, b, lo, hi, k):
    return averaged(lo, hi, lambda p: beta(p, a, b), lambda p: binomial(k, 7, p))


@case(
    rules.gamma.integral, "Gamma integral", "r ~ Gamma(a, rate=b); y ~ Poisson(r)", a=SHAPE, b=SCALE, y=COUNTS
)
def gamma_poisson(a, b, y):
    return over(0, inf, lambda r: gamma(r, a, b) * poissons(y, r), 1)


@case(
    rules.gamma.integral, "inverse Gamma integral", "v ~ InverseGamma(a, scale=b); y ~ Normal(m, variance=v)",
    a=SHAPE, b=SCALE, m=PLACE, y=POINTS,
)  # fmt: skip
def unknown_variance(a, b, m, y):
    return over(0, inf, lambda t: gamma(t, a, b) * normals(y, m, t**-0.5), 1)


@case(
    rules.gamma.integral, "Gamma integral", "r ~ Weibull(k, scale=s); y ~ Exponential(rate=r^k)",
    k=SHAPE, s=SCALE, y=TIMES,
)  # fmt: skip
def gamma_in_a_power(k, s, y):
    return over(0, inf, lambda u: gamma(u, 1, s**-k) * prod(gamma(t, 1, u) for t in y))


@case(
    rules.gamma.exponential, "exponential integral", "x ~ Density(exp(b * x), lo, lo + w); y ~ Exponential(rate=1)",
    b=[1, -2, 0.3, -0.5], lo=PLACE, w=SCALE, y=TIMES,
)  # fmt: skip
def exponential_normalised(b, lo, w, y):
    return exp(-sum(y))


@case(
    rules.gamma.exponential, "exponential integral", "x ~ Uniform(lo, lo + w); y ~ Density(exp(b * (x - y)), x, inf)",
    b=SCALE, lo=[-3, -0.5, 0], w=[1, 4], y=[0.5, 1, 2.5],
)  # fmt: skip
def unknown_onset(b, lo, w, y):
    return over(lo, min(lo + w, y), lambda x: b * exp(b * (x - y)) / w)


@case(
    rules.gamma.incomplete, "incomplete Gamma integral", "r ~ Truncated(Gamma(a, rate=b), lo, hi); y ~ Poisson(r)",
    a=[0.5, 1.5, 3], b=SCALE, lo=[0, 0.5, 1], hi=[1.5, 6], y=COUNTS,
)  # fmt: skip
def truncated_gamma(a, b, lo, hi, y):
    return averaged(lo, hi, lambda r: gamma(r, a, b), lambda r: poissons(y, r))


@case(
    rules.gamma.incomplete, "incomplete Gamma integral",
    "v ~ Truncated(InverseGamma(a, scale=b), lo, inf); y ~ Normal(0, variance=v)",
    a=[0.5, 1.5, 3], b=SCALE, lo=SCALE, y=POINTS,
)  # fmt: skip
def truncated_inverse_gamma(a, b, lo, y):
    return averaged(0, 1 / lo, lambda t: gamma(t, a, b), lambda t: normals(y, 0, t**-0.5))


@case(
    rules.power.integral, "power rule", "t ~ Density(t^(-a - 1), m, inf); y ~ Uniform(0, t)",
    a=SHAPE, m=SCALE, y=TIMES,
)  # fmt: skip
def pareto_uniform(a, m, y):
    return over(max(m, *y), inf, lambda t: a * m**a * t ** (-a - 1 - len(y)))


@case(
    rules.power.integral, "power rule", "t ~ Uniform(-hi, -lo); y ~ Uniform(t, 0)",
    lo=[0.1, 1, 2], hi=[3, 5], y=[[-1], [-2.5, -0.5], [-0.05], [-1, -1, -1]],
)  # fmt: skip
def power_on_a_negative_range(lo, hi, y):
    return over(-hi, min(-lo, *y), lambda t: (-t) ** -len(y) / (hi - lo))


@case(
    rules.gaussian.whole_line, "Gaussian integral", "mu ~ Normal(m, sd=s); y ~ Normal(c * mu + d, sd=t)",
    m=PLACE, s=SCALE, c=PLACE, d=PLACE, t=SCALE, y=POINTS,
)  # fmt: skip
def normal_mean(m, s, c, d, t, y):
    return over(-inf, inf, lambda mu: normal(mu, m, s) * normals(y, c * mu + d, t), m)


@case(
    rules.gaussian.whole_line, "Gaussian integral",
    "a ~ Normal(m, sd=s); b ~ Normal(a, sd=1); y ~ Normal(a + b * x, sd=1)",
    m=PLACE, s=SCALE, x=[[0, 0, 0], [-1, 0, 1], [1, 2, 4], [-1, -1, -1]], y=[[0, 0, 0], [1, -0.5, 2], [1, 1, 1]],
)  # fmt: skip
def straight_line(m, s, x, y):
    def given(a):
        return over(
            -25,
            25,
            lambda b: normal(b, a, 1) * prod(normal(v, a + b * u, 1) for u, v in zip(x, y, strict=True)),
            0,
        )

    return over(-15, 15, lambda a: normal(a, m, s) * given(a), 0)


@case(
    rules.gaussian.whole_line, "Gaussian integral", "mu ~ Density((mu - c)^2 * exp(-mu^2 / 2), -inf, inf); y ~ Normal(mu, sd=s)",
    c=PLACE, s=SCALE, y=POINTS,
)  # fmt: skip
def gaussian_moments(c, s, y):
    return averaged(-inf, inf, lambda mu: (mu - c) ** 2 * normal(mu, 0, 1), lambda mu: normals(y, mu, s), 0)


@case(
    rules.gaussian.truncated, "truncated Gaussian integral",
    "mu ~ Truncated(Normal(m, sd=s), lo, lo + w); y ~ Normal(mu, sd=1)",
    m=PLACE, s=SCALE, lo=PLACE, w=SCALE, y=POINTS,
)  # fmt: skip
def truncated_normal(m, s, lo, w, y):
    return averaged(lo, lo + w, lambda mu: normal(mu, m, s), lambda mu: normals(y, mu, 1))


@case(
    rules.gaussian.truncated, "truncated Gaussian integral", "mu ~ Gamma(3, rate=b); y ~ Normal(-mu, sd=s)",
    b=SCALE, s=SCALE, y=POINTS,
)  # fmt: skip
def truncated_moments(b, s, y):
    return over(0, inf, lambda mu: gamma(mu, 3, b) * normals(y, -mu, s), 2)


@case(
    rules.gaussian.truncated, "truncated Gaussian integral",
    "a ~ Normal(m, sd=s); b ~ Normal(0, sd=1); given a < b + d; x ~ Normal(a, sd=1); y ~ Normal(b, sd=1)",
    m=PLACE, s=SCALE, d=PLACE, x=POINTS, y=POINTS,
)  # fmt: skip
def two_ordered_means(m, s, d, x, y):
    def kept(x, y):
        def below(b):
            return over(-25, b + d, lambda a: normal(a, m, s) * normals(x, a, 1), m)

        return over(-10, 10, lambda b: normal(b, 0, 1) * normals(y, b, 1) * below(b), 0)

    return kept(x, y) / kept([], [])


def on_simplex(a, f):
    """The mean of f(p, q, r) under Dirichlet(a)."""

    def given(p):
        return over(0, 1, lambda v: beta(v, a[1], a[2]) * f(p, (1 - p) * v, (1 - p) * (1 - v)))

    return over(0, 1, lambda p: beta(p, a[0], a[1] + a[2]) * given(p))


def multinomial(ks, ps):
    return factorial(sum(ks)) * prod(p**k / factorial(k) for p, k in zip(ps, ks, strict=True))


TRIPLES = [[0, 0, 0], [1, 0, 4], [3, 1, 2], [2, 2, 2]]


@case(
    rules.dirichlet.integral, "Dirichlet integral", "p ~ Dirichlet(a); k ~ Multinomial(sum(k), p)",
    a=[[1, 1, 1], [2, 1, 3], [0.5, 1.5, 1]], k=TRIPLES,
)  # fmt: skip
def dirichlet_multinomial(a, k):
    return on_simplex(a, lambda *p: multinomial(k, p))


@case(
    rules.dirichlet.stick_breaking, "stick-breaking", "p ~ Dirichlet(a); given p[1] < p[2]; k ~ Multinomial(sum(k), p)",
    a=[[1, 1, 1], [2, 1, 3], [1, 3, 2]], k=TRIPLES,
)  # fmt: skip
def ordered_shares(a, k):
    def kept(k):
        def given(r):
            return over(
                0, 0.5, lambda v: beta(v, a[0], a[1]) * multinomial(k, [(1 - r) * v, (1 - r) * (1 - v), r])
            )

        return over(0, 1, lambda r: beta(r, a[2], a[0] + a[1]) * given(r))

    return kept(k) / kept([0, 0, 0])


def two_rates(a, b, j, k, lo, hi, *kinks):
    """Beta priors on p and q, restricted to lo(q) < p < hi(q)."""

    def kept(first, second):
        def given(q):
            return over(max(0, lo(q)), min(1, hi(q)), lambda p: beta(p, a, b) * first(p))

        return over(0, 1, lambda q: beta(q, a, b) * second(q) * given(q), *kinks)

    return kept(lambda p: binomial(j, 7, p), lambda q: binomial(k, 7, q)) / kept(flat, flat)


RATES = "p ~ Beta(a, b); q ~ Beta(a, b); given {}; j ~ Binomial(7, p); k ~ Binomial(7, q)"


@case(
    rules.order.series,
    "Beta tail as a finite sum",
    RATES.format("p < q"),
    a=[2, 3],
    b=[0.5, 2, 1.5],
    j=HEADS,
    k=HEADS,
)
def ordered_rates(a, b, j, k):
    return two_rates(a, b, j, k, lambda q: 0, lambda q: q)


@case(
    rules.constraints.as_limits, "constraint as a limit", RATES.format("p < c * q + d"),
    a=WHOLE, b=WHOLE, j=HEADS, k=HEADS, c=[1, 0.5, 2, -1], d=[0.25, 0.1, 1, 0.5],
)  # fmt: skip
def slanted_constraint(a, b, j, k, c, d):
    return two_rates(a, b, j, k, lambda q: 0, lambda q: c * q + d, -d / c, (1 - d) / c)


@case(
    rules.constraints.as_limits, "constraint as a limit", RATES.format("abs(p - q) < d"),
    a=[1, 2], b=[1, 3], j=HEADS, k=HEADS, d=[0.1, 0.5, 0.75],
)  # fmt: skip
def nearly_equal_rates(a, b, j, k, d):
    return two_rates(a, b, j, k, lambda q: q - d, lambda q: q + d, d, 1 - d)


@case(
    rules.constraints.as_limits, "constraint as a limit", "mu ~ Normal(m, sd=1); given (mu - c)^2 > d; y ~ Normal(mu, sd=1)",
    m=PLACE, c=PLACE, d=SCALE, y=POINTS,
)  # fmt: skip
def outside_an_interval(m, c, d, y):
    def prior(mu):
        return normal(mu, m, 1) * ((mu - c) ** 2 > d)

    return averaged(-inf, inf, prior, lambda mu: normals(y, mu, 1), c - sqrt(d), c + sqrt(d))


@case(
    rules.constraints.as_limits, "constraint as a limit",
    "n ~ DiscreteUniform(-20, 30); given c * n > d; y ~ Normal(n, sd=5)", c=[1, 2, -1, -0.5], d=PLACE, y=POINTS,
)  # fmt: skip
def constraint_on_integers(c, d, y):
    kept = [n for n in range(-20, 31) if c * n > d]
    return sum(normals(y, n, 5) for n in kept) / len(kept)


@case(
    rules.polynomial.antiderivative, "polynomial integral",
    "p[1..3] ~ Uniform(0, 1); given p[1] < p[2] < p[3]; k ~ Binomial(4, p)", k=TRIPLES[1:],
)  # fmt: skip
def chain_of_rates(k):
    def both_sides(q):
        return over(0, q, lambda p: binomial(k[0], 4, p)) * over(q, 1, lambda r: binomial(k[2], 4, r))

    return 6 * over(0, 1, lambda q: binomial(k[1], 4, q) * both_sides(q))


@case(
    rules.polynomial.antiderivative, "polynomial integral", "x ~ Uniform(lo, hi); k ~ Binomial(7, (1 + x + x^2) / 8)",
    lo=[-2, -1, 0], hi=[0.5, 1, 2], k=[2, 3, 7],
)  # fmt: skip
def polynomial_on_a_signed_range(lo, hi, k):
    return averaged(lo, hi, flat, lambda x: binomial(k, 7, (1 + x + x * x) / 8))


@case(
    rules.expansion.moments, "polynomial expansion",
    "w ~ Beta(a, b); p ~ Beta(b, a); y ~ Mixture([w, 1 - w], [Binomial(4, p), Binomial(4, c)])",
    a=SHAPE, b=[1, 2, 1.5], c=[0.5, 0.2], y=[[0, 0, 1], [1, 4, 2, 2], [0, 4, 4]],
)  # fmt: skip
def coin_mixture(a, b, c, y):
    def given(w):
        return over(
            0,
            1,
            lambda p: beta(p, b, a) * prod(w * binomial(k, 4, p) + (1 - w) * binomial(k, 4, c) for k in y),
        )

    return over(0, 1, lambda w: beta(w, a, b) * given(w))


@case(
    rules.expansion.moments, "polynomial expansion",
    "r ~ Gamma(a, rate=b); s ~ Gamma(2, rate=1); y ~ Mixture([w, 1 - w], [Exponential(rate=r), Exponential(rate=s)])",
    a=WHOLE, b=SCALE, w=[0.5, 0.1], y=[[1, 2], [0.4, 1.3, 2.2], [1.5, 1.5, 0.5]],
)  # fmt: skip
def exponential_mixture(a, b, w, y):
    def part(shape, rate, ts):
        return over(0, inf, lambda r: gamma(r, shape, rate) * r ** len(ts) * exp(-r * sum(ts)))

    splits = (
        [[t for t, z in zip(y, zs, strict=True) if z == side] for side in (0, 1)]
        for zs in product((0, 1), repeat=len(y))
    )
    return sum(w ** len(u) * (1 - w) ** len(v) * part(a, b, u) * part(2, 1, v) for u, v in splits)


@case(
    rules.termwise.few_terms, "linearity",
    "mu ~ Mixture([w, 1 - w], [Normal(m, sd=s), Uniform(-2, 1)]); y ~ Normal(mu, sd=1)",
    w=[0.5, 0.1, 0.9], m=PLACE, s=SCALE, y=POINTS,
)  # fmt: skip
def mixture_prior(w, m, s, y):
    def prior(mu):
        return w * normal(mu, m, s) + (1 - w) * (-2 < mu < 1) / 3

    return averaged(-inf, inf, prior, lambda mu: normals(y, mu, 1), -2, 1, m)


@case(
    rules.termwise.many_terms, "linearity",
    "mu ~ Normal(m, sd=s); y ~ Mixture([0.75, 0.25], [Normal(mu, sd=1), Normal(mu, sd=3)]);"
    "x ~ Mixture([0.5, 0.5], [Normal(mu, sd=1), Normal(-mu, sd=1)]);"
    "z ~ Mixture([0.5, 0.25, 0.25], [Normal(mu, sd=2), Normal(0, sd=1), Normal(1, sd=1)])",
    m=PLACE, s=SCALE, x=PLACE, y=PLACE, z=PLACE,
)  # fmt: skip
def product_of_mixtures(m, s, x, y, z):
    def likelihood(mu):
        first, second = 3 * normal(y, mu, 1) + normal(y, mu, 3), normal(x, mu, 1) + normal(x, -mu, 1)
        return first * second * (2 * normal(z, mu, 2) + normal(z, 0, 1) + normal(z, 1, 1)) / 32

    return averaged(-inf, inf, lambda mu: normal(mu, m, s), likelihood, m)


@case(
    rules.kinks.cases, "cases", "mu ~ Density(exp(-abs(mu - m) / s), -inf, inf); y ~ Normal(mu, sd=1)",
    m=PLACE, s=SCALE, y=POINTS,
)  # fmt: skip
def laplace_prior(m, s, y):
    return averaged(-inf, inf, lambda mu: exp(-abs(mu - m) / s), lambda mu: normals(y, mu, 1), m)


@case(
    rules.kinks.cases, "cases", "mu ~ Uniform(lo, 3); y ~ Density(exp(-abs(y - mu) / s), -inf, inf)",
    lo=[-3, -1, -0.75], s=SCALE, y=POINTS,
)  # fmt: skip
def laplace_likelihood(lo, s, y):
    return averaged(lo, 3, flat, lambda mu: prod(exp(-abs(x - mu) / s) / 2 / s for x in y), *y)


@case(
    rules.scale_mixture.student, "scale mixture of Gaussians",
    "a ~ StudentT(n, m, scale=s); b ~ Normal(a, sd=1); v ~ Gamma(2, rate=1); y ~ Normal(a / sqrt(v), precision=v)",
    n=WHOLE, m=[0], s=SCALE, y=POINTS,
)  # fmt: skip
def student_effect_size(n, m, s, y):
    def given(a):
        return over(0, 60, lambda v: gamma(v, 2, 1) * normals(y, a / sqrt(v), v**-0.5))

    return averaged(-inf, inf, lambda a: (1 + ((a - m) / s) ** 2 / n) ** (-(n + 1) / 2), given, 0)


@case(
    rules.sums.listed, "finite sum", "m ~ Discrete(values, weights); y ~ Normal(m, sd=1)",
    values=[[0, 1, 2], [-1, 0.5, 0], [2, -3, 1], [1, 1, 0]], weights=[[1, 1, 1], [0, 2, 5], [0.2, 0.3, 0.5]], y=POINTS,
)  # fmt: skip
def listed_values(values, weights, y):
    return sum(w * normals(y, m, 1) for m, w in zip(values, weights, strict=True)) / sum(weights)


@case(
    rules.sums.listed, "finite sum", "n ~ DiscreteUniform(lo, lo + w); j ~ Binomial(n, p); k ~ Binomial(j, 1/2)",
    lo=[0, 1, 2], w=[1, 2, 3], p=[0.5, 0.1, 1], k=[0, 1],
)  # fmt: skip
def nested_counts(lo, w, p, k):
    return sum(binomial(k, n, p / 2) for n in range(lo, lo + w + 1)) / (w + 1)


@case(
    rules.sums.over_range, "a sum is left", "n ~ DiscreteUniform(1, hi); p ~ Beta(a, b); y ~ Binomial(n, p)",
    hi=[12, 25], a=SHAPE, b=[1, 2], y=COUNTS,
)  # fmt: skip
def unknown_trials(hi, a, b, y):
    return (
        over(
            0, 1, lambda p: beta(p, a, b) * sum(prod(binomial(k, n, p) for k in y) for n in range(1, hi + 1))
        )
        / hi
    )


@case(
    rules.sums.over_range,
    "a sum is left",
    "n ~ Poisson(r); y ~ Binomial(n, p)",
    r=SCALE,
    p=[0.5, 0.1, 0.9],
    y=COUNTS,
)
def thinned_poisson(r, p, y):
    return sum(poissons([n], r) * prod(binomial(k, n, p) for k in y) for n in range(80))


@case(
    rules.sums.over_range, "series", "n ~ Mass(n^-s, 1, inf); y ~ DiscreteUniform(1, n)",
    s=[4, 4.5, 6], y=[[1], [3, 9], [4, 4, 4]],
)  # fmt: skip
def power_law_fleet(s, y):
    return sum(n ** (-s - len(y)) for n in range(max(y), 20_000)) / sum(n**-s for n in range(1, 20_000))


@case(
    rules.arctangent.integral, "arctangent integral", "x ~ Cauchy(m, scale=s); given x > lo; y ~ Normal(x, sd=1)",
    m=PLACE, s=SCALE, lo=PLACE, y=POINTS,
)  # fmt: skip
def truncated_cauchy(m, s, lo, y):
    return averaged(lo, inf, lambda x: 1 / (s * s + (x - m) ** 2), lambda x: normals(y, x, 1))


@case(
    rules.symmetry.exchangeable, "symmetry", "p ~ Beta(a, b); q ~ Beta(a, b); given p < q; k ~ Binomial(7, q)",
    a=WHOLE, b=WHOLE, k=HEADS,
)  # fmt: skip
def greater_of_two(a, b, k):
    return 2 * over(0, 1, lambda q: beta(q, a, b) * betainc(a, b, q) * binomial(k, 7, q))


@case(
    rules.multivariate_gaussian.integral, "multivariate Gaussian integral",
    "a ~ Normal(m, sd=s); b ~ Normal(0, sd=1); c ~ Normal(1, sd=2); y ~ Normal(a + b * x + c * x^2, sd=t)",
    m=PLACE, s=SCALE, t=SCALE, x=[[-1, 0.5, 1, 2], [1, 2, 3, 4]], y=[[0, 0, 0, 0], [1, -0.5, 2, 7]],
)  # fmt: skip
def parabola(m, s, t, x, y):
    design = np.vander(x, 3, increasing=True)
    covariance = design @ np.diag([s * s, 1, 4]) @ design.T + t * t * np.eye(4)
    return multivariate_normal.pdf(y, design @ [m, 0, 1], covariance)


@case(
    rules.kinks.poles, "cases", "x ~ Uniform(-1, hi); y ~ Normal(1 / (x - m), sd=1); z ~ Normal(x, sd=(x - m)^2)",
    hi=[1, 2], m=[0, 0.3], y=[1, -2], z=[1.5, -0.7],
)  # fmt: skip
def across_a_pole(hi, m, y, z):
    return averaged(-1, hi, flat, lambda x: normal(y, 1 / (x - m), 1) * normal(z, x, (x - m) ** 2), m)


def test_non_centring_keeps_the_evidence():
    """Four dimensions are left, so the value is an estimate."""
    text = "tau ~ Uniform(0, 2); theta[1..3] ~ Normal(0, sd=tau); k ~ Binomial(7, 1 / (1 + exp(-theta)))"
    found, steps = Case(None, "", text, None, {}).derived({"k": [1, 4, 6]})

    def group(k, tau):
        return over(-9, 9, lambda z: normal(z, 0, 1) * binomial(k, 7, 1 / (1 + exp(-tau * z))))

    true = over(0, 2, lambda tau: prod(group(k, tau) for k in (1, 4, 6)) / 2)
    assert "non-centring" in steps and found.status == "estimated" and found.digits >= 2
    assert float(found) == pytest.approx(true, rel=10.0 ** (1 - found.digits))


@pytest.mark.parametrize("name", CASES)
def test_rule_agrees_with_direct_integration(name):
    case, used = CASES[name], []
    for values in case.values():
        found, steps = case.derived(values)
        assert float(found) == pytest.approx(case.reference(**values), rel=1e-8, abs=0), values
        assert found.status != "estimated" and not found.shortfall, values
        used.append(case.step in steps)
    # At an edge the integrand may be simple enough for an earlier rule.
    assert sum(used) > DRAWS / 2


def test_every_rule_has_a_case():
    assert {case.rule for case in CASES.values()} | {rules.non_centring.standardised} == set(RULES)
