"""Random models whose evidence is known, forced through quadrature.

    python tests/soundness.py 10000

Each kind of model returns its statements, its values, and its evidence by a formula in mpmath.
"""

import random
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from unittest.mock import patch

import sympy as sp
from flint import arb
from mpmath import mp

from symbayes.derive.evidence import joint, term_of
from symbayes.derive.integrator import Integrator
from symbayes.derive.rules import constraints, dirichlet, kinks
from symbayes.errors import OutOfReach
from symbayes.evaluate.quadrature import gauss, plan
from symbayes.model.model import load
from symbayes.model.region import Region
from symbayes.precision import precision

KINDS = []


def kind(weight):
    return lambda function: KINDS.extend([function] * weight) or function


def size(rng, lo, hi):
    """Three digits, anywhere from 10^lo to 10^hi."""
    return Fraction(f"{10 ** rng.uniform(lo, hi):.2e}")


def signed(rng, lo, hi):
    return rng.choice([-1, 1]) * size(rng, lo, hi)


def real(*values):
    return [real(*v) if isinstance(v, list) else mp.mpf(v.numerator) / v.denominator for v in values]


def trial(rng, decades):
    n = int(10 ** rng.uniform(0, decades))
    return rng.choice([0, n, rng.randint(0, n), rng.randint(0, n)]), n


@kind(6)
def singular_ends(rng):
    a, b, (k, n) = size(rng, -1, 2), size(rng, -1, 2), trial(rng, 8)
    x, y = real(a, b)
    true = mp.binomial(n, k) * mp.beta(x + k, y + n - k) / mp.beta(x, y)
    return "p ~ Beta(a, b); k ~ Binomial(n, p)", {"a": a, "b": b, "k": k, "n": n}, true


@kind(5)
def half_line(rng):
    a, b, t, k = size(rng, -1, 2), size(rng, -4, 4), size(rng, -3, 3), trial(rng, 5)[0]
    x, y, u = real(a, b, t)
    true = mp.gamma(x + k) / mp.gamma(x) / mp.factorial(k) * y**x * u**k / (y + u) ** (x + k)
    return "r ~ Gamma(a, rate=b); k ~ Poisson(r * t)", {"a": a, "b": b, "t": t, "k": k}, true


@kind(5)
def needle_under_a_heavy_tail(rng):
    y, s, c = signed(rng, -2, 4), size(rng, -5, 2), size(rng, -2, 2)
    at, sd, scale = real(y, s, c)
    z = mp.mpc(at, scale) / (sd * mp.sqrt(2))
    voigt = (mp.exp(-z * z) * mp.erfc(-1j * z)).real / (sd * mp.sqrt(2 * mp.pi))
    return "mu ~ Cauchy(0, scale=c); y ~ Normal(mu, sd=s)", {"y": y, "s": s, "c": c}, voigt


@kind(4)
def two_heavy_tails(rng):
    y, s, c = signed(rng, -2, 4), size(rng, -3, 3), size(rng, -3, 3)
    at, scale = real(y, s + c)
    true = scale / mp.pi / (at**2 + scale**2)
    return "mu ~ Cauchy(0, scale=c); y ~ Cauchy(mu, scale=s)", {"y": y, "s": s, "c": c}, true


@kind(4)
def two_far_modes(rng):
    m, n, y = (signed(rng, -1, 2) for _ in range(3))
    s, u, t = size(rng, -3, 0), size(rng, -3, 0), size(rng, 0, 2)
    true = sum(mp.npdf(*real(y, c), mp.hypot(*real(w, t))) for c, w in [(m, s), (n, u)]) / 2
    text = "x ~ Mixture([0.5, 0.5], [Normal(m, sd=s), Normal(n, sd=u)]); y ~ Normal(x, sd=t)"
    return text, {"m": m, "n": n, "s": s, "u": u, "t": t, "y": y}, true


@kind(4)
def tiny_evidence(rng):
    m, s, y, t = signed(rng, -1, 2), size(rng, -1, 1), signed(rng, -1, 3), size(rng, -2, 1)
    true = mp.npdf(*real(y, m), mp.hypot(*real(s, t)))
    return "mu ~ Normal(m, sd=s); y ~ Normal(mu, sd=t)", {"m": m, "s": s, "t": t, "y": y}, true


@kind(4)
def kink(rng):
    y, b, s = signed(rng, -1, 1), size(rng, -1, 1), size(rng, -1, 1)
    at, scale, sd = real(y, b, s)
    sides = (mp.exp(sign * at / scale) * mp.ncdf(-sign * at / sd - sd / scale) for sign in (1, -1))
    true = sum(sides) * mp.exp(sd**2 / scale**2 / 2) / (2 * scale)
    return "x ~ Density(exp(-abs(x) / b), -inf, inf); y ~ Normal(x, sd=s)", {"y": y, "b": b, "s": s}, true


@kind(3)
def slow_power_tail(rng):
    a, y = size(rng, -1, 1), 1 + size(rng, -1, 3)
    shape, at = real(a, y)
    true = shape / (shape + 1) / at ** (shape + 1)
    return "t ~ Density(t^(-a - 1), 1, inf); y ~ Uniform(0, t)", {"a": a, "y": y}, true


@kind(4)
def logistic_link(rng):
    (k, n), m, s = trial(rng, 6), signed(rng, -1, 1), size(rng, -2, 2)
    text = "w ~ Logistic(m, scale=s); k ~ Binomial(n, 1 / (1 + exp((m - w) / s)))"
    return text, {"k": k, "n": n, "m": m, "s": s}, mp.mpf(1) / (n + 1)


@kind(3)
def gamma_function_of_a_parameter(rng):
    a, b, p, y = size(rng, -0.5, 1), size(rng, -1, 1), Fraction(rng.randint(1, 99), 100), rng.randint(0, 12)
    shape, rate, chance = real(a, b, p)
    tilted = rate - mp.log(chance)
    moments = (abs(mp.stirling1(y, j)) * mp.rf(shape, j) / tilted**j for j in range(y + 1))
    true = sum(moments) * (rate / tilted) ** shape * (1 - chance) ** y / mp.factorial(y)
    return "r ~ Gamma(a, rate=b); y ~ NegativeBinomial(r, p)", {"a": a, "b": b, "p": p, "y": y}, true


@kind(3)
def wave(rng):
    c, y, j = 1 + size(rng, -1, 1), size(rng, -1, 2), rng.randint(1, 9)
    level, at = real(c, y)
    true = mp.exp(-at * level) * (level * mp.besseli(0, at) - mp.besseli(1, at))
    return "x ~ Uniform(0, 2 * pi); y ~ Exponential(rate=c + cos(j * x))", {"c": c, "y": y, "j": j}, true


@kind(2)
def normal_distribution_function(rng):
    """The truncation divides by Φ(μ), and the prior puts it back."""
    s, y = size(rng, -0.5, 0.5), size(rng, -1, 1)
    sd, at = real(s, y)
    text = "mu ~ Normal(0, sd=s); x ~ Normal(mu, sd=1); given x > 0; y ~ Normal(x, sd=1)"
    v = sd**2 + 1
    return text, {"s": s, "y": y}, 2 * mp.npdf(at, 0, mp.sqrt(v + 1)) * mp.ncdf(at * mp.sqrt(v / (v + 1)))


@kind(2)
def long_data(rng):
    xs = [
        Fraction(round(rng.gauss(rng.choice([0, 0, 2]), 1) * 1000), 1000) for _ in range(rng.randint(5, 160))
    ]
    coefficients = [mp.one]
    for x in real(*xs):
        first, second = mp.npdf(x, 0, 1), mp.npdf(x, 2, 1)
        coefficients = [
            a * second + b * first for a, b in zip([*coefficients, 0], [0, *coefficients], strict=True)
        ]
    true = sum(c * mp.beta(j + 0.5, len(xs) - j + 0.5) for j, c in enumerate(coefficients)) / mp.pi
    return "w ~ Beta(1/2, 1/2); x ~ Mixture([w, 1 - w], [Normal(0, sd=1), Normal(2, sd=1)])", {"x": xs}, true


@kind(2)
def mean_and_variance(rng):
    a, b, ys = size(rng, 0, 1), size(rng, -1, 1), [signed(rng, -1, 1) for _ in range(rng.randint(1, 9))]
    (shape, scale, y), n = real(a, b, ys), len(ys)
    after = scale + (sum(v * v for v in y) - sum(y) ** 2 / (n + 1)) / 2
    true = mp.rf(shape, n / 2) * scale**shape / after ** (shape + n / 2) / mp.sqrt((n + 1) * (2 * mp.pi) ** n)
    text = "v ~ InverseGamma(a, scale=b); z ~ Normal(0, sd=1); y ~ Normal(z * sqrt(v), variance=v)"
    return text, {"a": a, "b": b, "y": ys}, true


@kind(2)
def ordered_rates(rng):
    (j, m), (k, n) = trial(rng, 2), trial(rng, 2)
    terms = (mp.binomial(m + 1, i) * mp.beta(k + i + 1, n - k + m + 2 - i) for i in range(j + 1, m + 2))
    text = "p ~ Uniform(0, 1); q ~ Uniform(0, 1); given p < q; j ~ Binomial(m, p); k ~ Binomial(n, q)"
    return text, {"j": j, "m": m, "k": k, "n": n}, 2 * mp.binomial(n, k) * sum(terms) / (m + 1)


@kind(1)
def three_dimensions(rng):
    k, n = trial(rng, 1.5)
    text = "p ~ Beta(1, 1); q ~ Beta(2, 1); r ~ Beta(3, 1); k ~ Binomial(n, p * q * r)"
    product_is_beta = 3 * mp.binomial(n, k) * mp.beta(k + 1, n - k + 3)
    return text, {"k": k, "n": n}, product_is_beta


@dataclass
class Outcome:
    seed: int
    kind: str
    result: str  # "proved", "proved, short", "estimated", "no digit", or a fault in capitals


def by_quadrature(text, values):
    """The evidence integral, with no rule applied but those that describe its domain."""
    model = load("hypothesis H:\n" + "".join(f"    {line.strip()}\n" for line in text.split(";")), values)
    (h,), facts = model.hypotheses, model.facts
    density = joint(h, facts)
    work = Integrator((constraints.as_limits, dirichlet.stick_breaking, kinks.cases))
    integral = work.integrate(term_of(density.likelihood * density.prior, h.parameters), Region(facts, {}))
    assert integral.has(sp.Integral)
    return integral, facts.evaluator


def run(seed):
    rng = random.Random(seed)
    make, digits, starved = rng.choice(KINDS), rng.choice([1, 2, 3, 5, 8, 15, 15, 22, 40]), rng.random() < 0.3
    with mp.workdps(140):
        text, values, true = make(rng)
    integral, evaluator = by_quadrature(text, values)
    with ExitStack() as limits:
        if starved:
            limits.enter_context(patch.object(plan, "MAX_BOXES", rng.choice([3, 8, 20, 60])))
            limits.enter_context(patch.object(gauss, "MAX_OPERATIONS", 10 ** rng.uniform(2, 5)))
        try:
            found = evaluator.measure(integral, digits)
        except OutOfReach:
            return Outcome(seed, make.__name__, "no digit" if starved else "NO DIGIT")
        loose = evaluator.enclose(integral, 4)
    return Outcome(seed, make.__name__, judged(found, loose, true, digits, starved))


def judged(found, loose, true, digits, starved):
    with precision(500):
        truth = arb(true.man_exp) * (1 + arb(0, 1e-70))
        if found.status == "estimated":
            return "estimated" if starved else "NOT PROVED"
        lo, hi = map(arb, found.bounds)
        if truth < lo or truth > hi or (loose.proved and not loose.ball.overlaps(truth)):
            return "OUTSIDE THE ENCLOSURE"
        mantissa = found.decimal.partition("e")[0].replace(".", "").lstrip("0")
        unit = abs(found.value) / int(mantissa)
        if abs(found.value - true) > unit / 2 * (1 + mp.mpf(10) ** -60):
            return "WRONG DIGIT"
    return "proved" if found.digits >= digits else "proved, short" if starved else "TOO LOOSE"


if __name__ == "__main__":
    cases, first = int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0
    counts = Counter()
    with ProcessPoolExecutor() as pool:
        for outcome in pool.map(run, range(first, first + cases), chunksize=10):
            counts[outcome.result] += 1
            if outcome.result.isupper():
                print(outcome, flush=True)
    print(dict(counts))
    sys.exit(any(result.isupper() for result in counts))
