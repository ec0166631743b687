"""Discrete parameters and zeros, where a set that is null for a density has weight. Against plain sums."""

from itertools import product

import numpy as np
import pytest
from conftest import agrees
from scipy import stats
from scipy.integrate import quad

import symbayes

FACTORS = {
    "x ~ Bernoulli(0.3)": {0: 7, 1: 3},
    "x ~ DiscreteUniform(-1, 6)": dict.fromkeys(range(-1, 7), 1),
    "x ~ Discrete([0, 0.5, 2], [1, 2, 1])": {0: 1, 0.5: 2, 2: 1},
}
CONDITIONS = {
    "x * z < 1": lambda x, z: x * z < 1,
    "x * z >= 0": lambda x, z: x * z >= 0,
    "x * z > 0": lambda x, z: x * z > 0,
    "x * z == 0": lambda x, z: x * z == 0,
    "x * z != 0": lambda x, z: x * z != 0,
    "abs(x * z) < 1": lambda x, z: abs(x * z) < 1,
}


def evidence(*lines, values="y = 1"):
    text = values + "\nhypothesis H:\n" + "".join(f"    {line}\n" for line in lines)
    return symbayes.compare(text, get=["evidence.H"])["evidence.H"]


def summed(weights, f):
    kinks = sorted({s / k for s in (-1, 0, 1) for k in range(2, 7)})
    return sum(
        w * quad(lambda z, x=x: f(x, z), -1, 2, points=[*kinks, 1], epsrel=1e-12)[0]
        for x, w in weights.items()
    )


@pytest.mark.parametrize(("prior", "condition"), [*product(FACTORS, CONDITIONS)])
def test_a_factor_that_can_be_zero(prior, condition):
    holds, weights = CONDITIONS[condition], FACTORS[prior]
    true = summed(weights, lambda x, z: holds(x, z) * np.exp(-((1 - x - z) ** 2) / 2)) / summed(
        weights, holds
    )
    found = evidence(prior, "z ~ Uniform(-1, 2)", f"given {condition}", "y ~ Normal(x + z, sd=1)")
    assert agrees(found, float(true / np.sqrt(2 * np.pi)))


def test_an_unbounded_factor_that_can_be_zero():
    """x z < 2 leaves z below 2/x, and leaves it whole at x = 0."""
    tops = {x: min(0.7, 2 / x) if x else 0.7 for x in range(10)}
    joint = sum(
        0.7**x * quad(lambda z, x=x: stats.binom.pmf(1, x, z), 0.2, top)[0] for x, top in tops.items()
    )
    true = joint / sum(0.7**x * (top - 0.2) for x, top in tops.items())
    found = evidence("x ~ Geometric(0.3)", "z ~ Uniform(0.2, 0.7)", "given x * z < 2", "y ~ Binomial(x, z)")
    assert agrees(found, true)


def test_a_datum_that_is_zero():
    lines = "x ~ Uniform(-1, 1)", "z ~ Uniform(-1, 1)", "y ~ Bernoulli(0.25 + 0.5 * (a * x * z < 1))"
    assert agrees(evidence(*lines, values="y = 1\na = 0"), 0.75)


@pytest.mark.parametrize(("relation", "true"), [("<=", 2 / 3), (">", 1 / 3), (">=", 1.0)])
def test_a_difference_that_is_zero_on_a_stretch(relation, true):
    assert agrees(evidence("x ~ Uniform(-1, 2)", f"y ~ Bernoulli((abs(x) - x {relation} 0))"), true)


def test_listed_values_are_the_only_ones_checked():
    found = evidence("n ~ Discrete([2, 5], [1, 3])", "p ~ Uniform(0, 1)", "y ~ Binomial(n, p)")
    assert agrees(found, 1 / 4 / 3 + 3 / 4 / 6)


@pytest.mark.parametrize("condition", ["x >= 0", "x > z"])
def test_a_sum_to_infinity_beside_a_finite_one(condition):
    x, z = np.ogrid[:99, :20]
    prior = stats.poisson.pmf(x, 5) * (x > z if "z" in condition else 1 + 0 * z)
    found = evidence(
        "x ~ Poisson(5)", "z ~ DiscreteUniform(0, 19)", f"given {condition}", "y ~ Poisson(x + z + 1)"
    )
    assert agrees(found, float((prior * stats.poisson.pmf(1, x + z + 1)).sum() / prior.sum()))


def test_an_estimate_is_not_misled_by_floats_that_overflow():
    x = np.arange(200)

    def f(z):
        return (
            stats.beta.pdf(z, 2.1, 2)
            * (stats.nbinom.pmf(x, 2.5, 0.4) * stats.poisson.pmf([[0], [2]], (x + 1) * z).prod(0)).sum()
        )

    found = evidence(
        "x ~ NegativeBinomial(2.5, 0.4)", "z ~ Beta(2.1, 2)", "y ~ Poisson((x + 1) * z)", values="y = [0, 2]"
    )
    assert float(found) == pytest.approx(quad(f, 0, 1, epsabs=0, epsrel=1e-11)[0], rel=1e-9)


def test_an_equality_among_three_sums():
    lines = [f"{name} ~ DiscreteUniform(1, 12)" for name in "abc"]
    bs = [b for a in range(1, 12) for b in range(1, 13 - a)]
    assert agrees(evidence(*lines, "given a + b == c", "y ~ Uniform(0, b)"), sum(1 / b for b in bs) / len(bs))
