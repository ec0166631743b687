"""Laplace's method against Stirling's series and other expansions that are known."""

from fractions import Fraction as F

import pytest
from conftest import agrees
from mpmath import mp

import symbayes


def model(*lines, values=""):
    return values + "\nhypothesis H:\n" + "".join(f"    {line}\n" for line in lines)


def stirling(n, order):
    series = sum(
        c / mp.mpf(n) ** k
        for k, c in enumerate([1, 1 / mp.mpf(12), 1 / mp.mpf(288), -139 / mp.mpf(51840)][: order + 1])
    )
    return mp.sqrt(2 * mp.pi * n) * (n / mp.e) ** n * series / mp.factorial(n)


POISSON = model("r ~ Exponential(rate=2)", "k ~ Poisson(r)", values="k = 24")


@pytest.mark.parametrize("order", range(4))
def test_a_gamma_kernel_gives_stirlings_series(order):
    report = symbayes.laplace(POISSON, order=order)
    assert agrees(report["mode.H.r"], 8)
    assert agrees(report["ratio.H"], stirling(24, order))


def test_the_logarithm_adds_one_to_the_power():
    assert agrees(symbayes.laplace(POISSON, basis=["r=log"])["ratio.H"], stirling(25, 0))


def test_the_logit_and_the_softmax():
    coin = model("p ~ Uniform(0, 1)", "k ~ Binomial(10, p)", values="k = 3")
    assert agrees(
        symbayes.laplace(coin, basis=["p=logit"])["ratio.H"],
        stirling(4, 0) * stirling(8, 0) / stirling(12, 0),
    )
    die = model("p ~ Dirichlet([1, 1, 1])", "k ~ Multinomial(9, p)", values="k = [2, 3, 4]")
    true = stirling(3, 0) * stirling(4, 0) * stirling(5, 0) / stirling(12, 0)
    assert agrees(symbayes.laplace(die, basis=["p=softmax"])["ratio.H"], true)


def test_higher_terms_in_coupled_dimensions():
    """In u and v − u the integral is two gamma functions, and a linear map leaves each order alone."""
    text = model(
        "u ~ Exponential(rate=1)",
        "v ~ Truncated(Exponential(rate=1), u, inf)",
        "j ~ Poisson(u)",
        "k ~ Poisson(v - u)",
        values="j = 5\nk = 9",
    )
    true = stirling(5, 0) * stirling(9, 0) * (1 + mp.mpf(1) / 60 + mp.mpf(1) / 108)
    assert agrees(symbayes.laplace(text, order=1)["ratio.H"], true)


def test_the_bacteria(check):
    check(
        "laplace bacteria.bayes --hypothesis one",
        {
            "mode.one.lambda": "3.957502629025887777294198",
            "sd.one.lambda": "1.798110939373532145041974",
            "best_fit.one": "8.608414716875432234597330e-7",
            "occam.one": "0.05637518100759230053976315",
            "ratio.one": "0.4424033874027832679793719",
        },
    )


def test_independent_rates(check):
    check(
        "laplace vaccine.bayes --hypothesis different",
        {
            "mode.different.f_v": F(1, 30),
            "sd.different.f_c": mp.sqrt("0.021"),
            "ratio.different": "1.015822560982496889832436",
        },
    )


def test_a_mode_on_the_boundary():
    """∫ (1 − p)ⁿ dp is 1/(n + 1), and its boundary expansion is 1/n − 1/n² + …"""
    text = model("p ~ Uniform(0, 1)", "k ~ Binomial(20, p)", values="k = 0")
    assert agrees(symbayes.laplace(text)["laplace.H"], 1 / 20)
    assert agrees((report := symbayes.laplace(text, order=1))["laplace.H"], 1 / 20 - 1 / 400)
    assert "boundary" in str(report)


def test_two_modes_are_summed():
    report = symbayes.laplace(model("x ~ Uniform(-5, 5)", "y ~ Normal(x^2, sd=0.1)", values="y = 4"))
    assert agrees(report["laplace.H"], 2 / 10 / 4)


def test_a_singular_hessian_gets_words_and_no_number():
    report = symbayes.laplace(
        model("a ~ Uniform(0, 1)", "b ~ Uniform(0, 1)", "k ~ Binomial(10, a * b)", values="k = 3")
    )
    assert "laplace.H" not in report
    assert "singular" in str(report)
