"""Models that a false bound once gave wrong digits, against values by other routes."""

import sympy as sp
from conftest import agrees
from flint import fmpq
from mpmath import mp

import symbayes
from symbayes import notation as nt
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.many import Many

n = sp.Symbol("n", integer=True)


def evidence(*lines, **options):
    model = "\n    ".join(["hypothesis h:", *lines])
    return symbayes.compare(model, get=["evidence.h"], **options)["evidence.h"]


def test_a_peak_beyond_a_deep_valley():
    found = evidence("x ~ Density(x^(-3/2), 3, inf)", "y ~ Poisson(100 * log(x)^4 / x)", set={"y": 0})
    area = mp.quad(
        lambda u: mp.exp(-u / 2 - 100 * u**4 * mp.exp(-u)), [mp.log(3), *range(2, 30, 2), 60, mp.inf]
    )
    assert agrees(found, area * mp.sqrt(3) / 2)


def test_the_unit_of_a_parameter_does_not_matter():
    true = mp.quad(lambda r: 100 / mp.pi / (1 + (40 - 100 / r**4) ** 2), [1, 1.2, 1.25, 1.3, 2])
    for unit in ("1e-45", "1e39", "1e45", "1e59", "1e300"):
        found = evidence(
            "r ~ Uniform(u, 2 * u)",
            "y ~ Cauchy((u / r)^4, scale=0.01)",
            set={"y": "0.4", "u": unit},
            digits=2,
        )
        lo, hi = (mp.ldexp(*end) for end in found.bounds)
        assert found.status == "certified" and found.decimal == "0.80" and lo < true < hi


def summed(term):
    return Evaluator({}).measure(sp.Sum(term, (n, 0, sp.oo)), 15)


def test_a_base_that_turns_negative_in_the_tail_of_a_sum():
    """The terms all but vanish near n = 20, and come back far larger."""
    terms = (((20 - k) / mp.mpf(k + 20)) ** k * mp.mpf(9) ** k / mp.factorial(k) ** 0.5 for k in range(900))
    with mp.workdps(80):
        assert agrees(summed(((20 - n) / (n + 20)) ** n * 9**n / sp.sqrt(nt.Gamma(n + 1))), mp.fsum(terms))


def test_an_alternating_sum_has_a_proved_tail():
    assert agrees(summed(sp.Integer(-3) ** n / nt.Gamma(n + 1)), mp.exp(-3))


def test_a_constant_inside_an_integrand_keeps_its_variable():
    x = sp.Symbol("x", real=True)
    inner = sp.Integral(sp.exp(sp.sin(x)), (x, 0, 1))
    found = Evaluator({}).measure(sp.Integral(sp.exp((1 - x) / inner), (x, 1, sp.oo)), 15)
    assert agrees(found, mp.quad(lambda u: mp.exp(mp.sin(u)), [0, 1]))


def test_rows_in_which_a_base_turns_negative_are_not_paired():
    a, k = nt.Datum("a"), nt.Datum("k")
    x = sp.Symbol("x", real=True)
    integral = sp.Integral((1 + a * x) ** (2 * k) * (2 + x) ** (-2 * k - sp.Rational(7, 2)), (x, 0, sp.oo))
    columns = {a: [fmpq(1, 3), fmpq(-1, 10**15)], k: [fmpq(5), fmpq(5)]}
    first, second = Many(Evaluator({a: fmpq(1, 3), k: fmpq(5)}), columns, {}).column(integral, 40)
    assert (
        abs(float(first) / mp.quad(lambda u: (1 + u / 3) ** 10 / (2 + u) ** 13.5, [0, 1, mp.inf]) - 1) < 1e-11
    )
    assert not second.is_finite()
