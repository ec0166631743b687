"""The mode of a continuous posterior is its highest point, or is said not to be proved so."""

from fractions import Fraction as F

import pytest
from conftest import EXAMPLES, agrees
from mpmath import mp

import symbayes
from symbayes.errors import OutOfReach, Undefined
from symbayes.evaluate.univariate import interval, maximum


def model(data, *lines):
    return "\n    ".join([f"{data}\nhypothesis H:", *lines])


def mode(*parts, **options):
    return symbayes.posterior(model(*parts), get=["mode"], **options)


SPIKE = (
    "y = 2",
    "m ~ Mixture([0.0005, 0.9995], [Normal(0, sd=0.00001), Normal(0, sd=3)])",
    "y ~ Normal(m, sd=1)",
)
TWINS = "m ~ Mixture([1/2, 1/2], [Normal(-3, sd=1), Normal(3, sd=1)])", "y ~ Normal(m, sd=5)"
STEPS = "m ~ Mixture([1/2, 1/2], [Uniform(0, 1), Uniform(0, 4)])"
LAPLACE = "y ~ Density(exp(-abs(y - m))/2, -inf, inf)"


def peak(density, lo, hi):
    return mp.findroot(lambda x: mp.diff(lambda t: mp.log(density(t)), x), (lo, hi), solver="anderson")


def test_a_narrow_spike():
    def density(m):
        return (5 * mp.npdf(m, 0, mp.mpf("1e-5")) + 9995 * mp.npdf(m, 0, 3)) * mp.npdf(2, m, 1)

    report = mode(*SPIKE)
    assert agrees(report["mode"], peak(density, 0, 1e-9))
    assert report["mode"].decimal == "2.01332666646654e-10"
    assert not report.notes


def test_the_higher_of_two_peaks_that_floats_cannot_rank():
    def density(m):
        return (mp.npdf(m, -3) + mp.npdf(m, 3)) * mp.npdf(mp.mpf("-1e-20"), m, 5)

    assert agrees(mode("y = -1e-20", *TWINS)["mode"], peak(density, -3, -2.8))


@pytest.mark.parametrize(
    ("parts", "true", "note"),
    [
        (("x = [1, 3]", "t ~ Reciprocal()", "x ~ Uniform(0, t)"), 3, ""),
        (("y = 1.5", STEPS, "y ~ Normal(m, sd=1)"), 1, "jumps"),
        (("k = 0", "p ~ Beta(1/2, 1/2)", "k ~ Binomial(5, p)"), 0, "no bound"),
        (("y = 0.5", "p ~ Beta(1/2, 3)", "y ~ Normal(sin(p), sd=0.1)"), 0, "no bound"),
        (("y = -1", "p ~ Uniform(0, 1)", "y ~ Normal(sqrt(p), sd=1)"), 0, ""),
        (("y = [0.3, 1.7, 2.9]", "m ~ Normal(0, sd=10)", LAPLACE), "1.7", ""),
        (("y = 3", "m ~ Uniform(0, sqrt(2))", "y ~ Normal(sin(m), sd=1)"), "1.41421356237309504880", ""),
        (("y = 0", "m ~ Mixture([1/2, 1/2], [Normal(-0.3, sd=1), Normal(0.3, sd=1)])", "y ~ Normal(m, sd=5)"), 0, ""),
    ],
)  # fmt: skip
def test_ends_jumps_poles_and_kinks(parts, true, note):
    report = mode(*parts)
    assert agrees(report["mode"], true)
    assert note in " ".join(report.notes) if note else not report.notes


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        (("y = 0", *TWINS), "peaks near -2.885 and 2.885"),
        (("y = 0", "p ~ Beta(1/2, 1/2)", "y ~ Normal(p, sd=1)"), "no bound at 0, nor at 1"),
        (("y = 0", STEPS, "y ~ Normal(0, sd=1)"), "flat at its top, from 0 to 1"),
        (("y = [0.3, 1.7, 2.9, 4]", "m ~ Uniform(-5, 5)", LAPLACE), "flat at its top, from 1.7 to 2.9"),
    ],
)
def test_no_one_highest_point(parts, cause):
    with pytest.raises((Undefined, OutOfReach), match=cause):
        mode(*parts)


def test_a_density_that_is_an_integral():
    def density(d):
        return mp.quad(lambda f: f**3 * (1 - f) ** 7 * (f + d) * (1 - f - d) ** 29, mp.linspace(-d, 1, 5))

    report = symbayes.posterior(
        EXAMPLES / "vaccine.bayes", hypothesis="different", of="f_v - f_c", get=["mode"]
    )
    assert agrees(report["mode"], float(peak(density, -0.25, -0.23)))


def test_a_mode_that_is_not_proved_is_estimated(monkeypatch):
    monkeypatch.setattr(interval, "MAX_OPERATIONS", 0)
    report = mode("y = 1", "m ~ Cauchy(0, scale=1)", "y ~ Normal(m, sd=1)")
    assert report["mode"].status == "estimated"
    assert float(report["mode"]) == pytest.approx(float(peak(lambda m: mp.npdf(1, m) / (1 + m * m), 0, 1)))
    assert "work limit" in report.notes[0]


def test_an_estimate_is_refused_if_a_higher_point_is_known(monkeypatch):
    """The proof stops after it has met the spike, which the scan misses."""
    survivors = maximum._BranchAndBound.survivors

    def stopped(*arguments):
        survivors(*arguments)
        raise OutOfReach("it was stopped")

    monkeypatch.setattr(maximum._BranchAndBound, "survivors", stopped)
    with pytest.raises(OutOfReach, match="higher elsewhere"):
        mode(*SPIKE)


def test_a_median_between_two_pieces_is_no_one_point():
    gap = model("y = 0", "m ~ Mixture([1/2, 1/2], [Uniform(0, 1), Uniform(2, 3)])", "y ~ Normal(0, sd=1)")
    with pytest.raises(OutOfReach, match="stays at its level"):
        symbayes.posterior(gap, get=["median"])
    assert agrees(symbayes.posterior(gap, get=["lower"], level=F(1, 2))["lower"], 0.5)
