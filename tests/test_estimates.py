"""An estimate covers the truth, or has no digit."""

from math import lgamma, log, pi

import numpy as np
import pytest
from mpmath import mp
from test_bounds import evidence

import symbayes
from symbayes.evaluate.quadrature import sampling
from symbayes.evaluate.quadrature.ascent import climb, distinct_peaks


def two_modes(weight):
    """A normal bump at the origin, and a narrow Student's bump far off. The sine keeps the rules away."""
    near, far = (" + ".join(f"(x[{i}] - {centre})^2" for i in (1, 2, 3, 4)) for centre in (0, 9))
    rate = f"(exp(-({near}) / 2) + {weight} * (1 + 100 * ({far}))^(-20)) * (1 + 1e-12 * sin(sum(x)))"
    true = (4 * pi**2 + weight * pi**2 * np.exp(lgamma(18) - lgamma(20)) / 100**2) / 100**4
    return evidence("x[1..4] ~ Uniform(-50, 50)", f"y ~ Exponential(rate={rate})", set={"y": 0}), true


def test_the_sampler_finds_a_narrow_distant_mode():
    found, true = two_modes(10**7)
    lo, hi = (mp.ldexp(*end) for end in found.bounds)
    assert found.status == "estimated" and lo < true < hi < 1.02 * lo


@pytest.mark.parametrize(
    ("fault", "cause"), [("one run is blind", "disagree"), ("no proposal has it", "higher point")]
)
def test_a_missed_mode_leaves_no_digit(fault, cause, monkeypatch):
    found, runs = sampling._peaks, iter(range(sampling.RUNS))

    def peaks(f, particles, random):
        every, summit, height = found(f, particles, random)
        near = [peak for peak in every if abs(peak.centre).max() < 0.1]
        if fault == "no proposal has it":
            return near, summit, height
        return (every if next(runs) else near), summit, -np.inf

    monkeypatch.setattr(sampling, "_peaks", peaks)
    monkeypatch.setattr(sampling, "tempered", lambda *args: args[-1].normal(0, 0.04, (sampling.PARTICLES, 4)))
    with pytest.raises(symbayes.OutOfReach, match=cause):
        two_modes(10**7)


def test_climbs_end_on_a_tilted_peak_and_measure_it():
    root = np.array([[1e-3, 0], [5, 0.1]])

    def log_f(x):
        return -np.sum(np.linalg.solve(root, (x - 2).T) ** 2, axis=0) / 2

    with np.errstate(all="ignore"):
        (peak,) = distinct_peaks(log_f, *climb(log_f, np.random.default_rng(0).normal(size=(8, 2))), 8)
    assert peak.log_mass == pytest.approx(log(2 * pi * 1e-4), abs=0.05)


CAUCHY = "y ~ Cauchy(1 / x, scale=1)"
NO_DIGIT = {
    "a faint tail that diverges": ["x ~ Density(exp(-x) + 1e-25 * sin(x)^2 / x, 3, inf)", CAUCHY],
    "a faint pole": ["x ~ Uniform(0, 1)", "y ~ Mixture([1e-9, 1 - 1e-9], [Normal(2, sd=abs(sin(x) - 0.3)), Normal(x, sd=1)])"],
    "a faint sum that diverges": ["x ~ Mass(2^(-x) + 1e-30 / (x * log(x)), 2, inf)", CAUCHY],
    "a normaliser that diverges": ["m ~ Uniform(1, 2)", "y ~ Density(exp(-m * y^3) + 1e-30 / (1 + y), 0, inf)"],
    "a far term of an inner sum": ["m ~ Uniform(0.6, 0.7)", "n ~ Geometric(m)", "y ~ Mixture([1e-990, 1 - 1e-990], [Cauchy(n, scale=1), Normal(n - 1100, sd=1)])"],
    "a sampled integral that diverges": ["x[1..4] ~ Uniform(0, 1)", "y ~ Normal(2, sd=(2 + sin(sum(x))) / (1 + 1e-9 / x[1]))"],
}  # fmt: skip


@pytest.mark.parametrize("name", NO_DIGIT)
def test_what_diverges_or_is_missed_has_no_digit(name):
    with pytest.raises((symbayes.OutOfReach, symbayes.InputError), match=r"No digit|diverges"):
        evidence(*NO_DIGIT[name], set={"y": 2}, digits=5)


def test_a_guessed_sum_reaches_its_far_peak():
    found = evidence(
        "y ~ Mass(2^(-y) / (4^(-y) + y^3 * abs(1 / y - sin(1 / y))) + exp(-(y - 700)^2), 1, inf)",
        set={"y": 700},
        digits=8,
    )
    total = mp.fsum(2**-k / (4**-k + k**3 * (1 / k - mp.sin(1 / k))) for k in map(mp.mpf, range(1, 99)))
    assert found.status == "estimated"
    assert float(found) == pytest.approx(1 / (total + mp.jtheta(3, 0, 1 / mp.e)), rel=1e-7)


def test_a_guessed_tail_does_not_hide_a_needle():
    def f(u):
        return (
            mp.npdf(u)
            / mp.gamma(mp.exp(u))
            * 2 ** mp.expm1(u)
            * mp.exp(-2)
            * (mp.npdf(u, 1.5, 1e-7) + mp.npdf(u, 1.5))
            / 2
        )

    lines = (
        "u ~ Normal(0, sd=1)",
        "y ~ Gamma(exp(u), rate=1)",
        "z ~ Mixture([0.5, 0.5], [Normal(u, sd=1e-7), Normal(u, sd=1)])",
    )
    found = evidence(*lines, set={"y": 2, "z": "1.5"}, digits=8)
    assert float(found) == pytest.approx(mp.quad(f, [-12, 0, 1.5 - 1e-6, 1.5, 1.5 + 1e-6, 6]), rel=1e-7)
