"""Claims, their diagnosis and rounded inputs. Expected values come from fractions, `decimal` and mpmath."""

import decimal
import random
from fractions import Fraction
from math import comb

import mpmath
import pytest
import sympy as sp
from flint import arb

import symbayes
from symbayes import InputError
from symbayes.analyses.answer import answer
from symbayes.analyses.question import Question, Target
from symbayes.cli import run
from symbayes.evaluate.enclosure import Estimated, Proved
from symbayes.evaluate.facts import Facts
from symbayes.notation import Implicit

VACCINE = (1, 30), (3, 10)
NORMAL = "x = [{}]\nhypothesis a:\n    x ~ Normal({}, sd=1)\nhypothesis b:\n    x ~ Normal(0, sd=2)\n"


def check(claim, command=symbayes.proportions, *arguments, **keywords):
    arguments = arguments or (VACCINE if command is symbayes.proportions else ())
    [outcome] = command(*arguments, claims=[claim], **keywords).checks
    return outcome


def of_number(value, printed):
    question = Question("", Facts({}), {"x": Target("x", lambda: value)})
    return answer(question, {"claims": {"x": printed}, "digits": 1}).checks[0].verdict


@pytest.mark.parametrize(
    ("printed", "verdict"),
    [
        *(
            (p, "holds")
            for p in ["3", "3.1", "3.05", "3.0523", "305%", "30.5e-1", "3.05×10⁰", "0.305 x 10^1"]
        ),
        *(
            (p, "holds")
            for p in ["374699/122760", "749398/245520", "1/0.3276", "3.04±0.02", "3+-2%", "≈ 3.05"]
        ),
        *((p, "holds") for p in [">3", "< 3.06", ">=374699/122760", "≤374699/122760"]),
        *((p, "false") for p in ["3.0", "3.050", "3.0522", "3/1", "3.04+/-0.01", "3±1%", "−3.05", "inf"]),
        *((p, "false") for p in [">374699/122760", "<3", "374699/122761", "1/0.3277", "3e99999999999"]),
    ],
)
def test_forms_of_a_claim(printed, verdict):
    assert of_number(sp.Rational(374699, 122760), printed) == verdict


@pytest.mark.parametrize(
    ("value", "printed", "verdict"),
    [
        ("1.25", "1.2", "holds"),
        ("1.25", "1.3", "holds"),
        ("-1.25", "-1.3", "holds"),
        ("1.24999999999999999999999999", "1.3", "false"),
        ("1.25000000000000000000000001", "1.2", "false"),
        ("996", "1.00e3", "false"),
        ("999.6", "1.00e3", "holds"),
        ("9.96", "10.0", "holds"),
        ("-0.004", "0.00", "holds"),
        ("0.006", "0.00", "false"),
    ],
)
def test_ties_and_edges(value, printed, verdict):
    assert of_number(sp.Rational(value), printed) == verdict


def test_an_irrational_near_a_tie_is_not_rounded_twice():
    below = sp.Rational(5, 4) - sp.exp(-200)
    assert [of_number(below, p) for p in ("1.2", "1.3", "5/4")] == ["holds", "false", "false"]


def test_only_the_correct_rounding_holds():
    rng = random.Random(6)
    for _ in range(25):
        n = rng.randrange(5, 400)
        k, figures = rng.randrange(n), rng.randrange(2, 40)
        factor = Fraction(2**n, (n + 1) * comb(n, k))
        context = decimal.Context(figures)
        right = context.divide(factor.numerator, factor.denominator)
        claims = {"bf10": [f"{x:e}" for x in (right, right.next_plus(context), right.next_minus(context))]}
        with decimal.localcontext(decimal.Context(200)):
            checks = symbayes.binomial((k, n), claims=claims, digits=2, get=["bf10"]).checks
        assert [c.verdict for c in checks] == ["holds", "false", "false"], (k, n, right)


def test_a_power_of_ten_too_large_to_write_out():
    with mpmath.workdps(40):
        true = mpmath.nstr(mpmath.mpf(2) ** 10**9 / (10**9 + 1), 12)
    wrong = true.replace("e+3", "e+2")
    checks = symbayes.binomial((10**9, 10**9), claims={"bf10": [true, wrong]}, get=["bf10"]).checks
    assert [c.verdict for c in checks] == ["holds", "false"]


def test_an_estimate_settles_only_what_its_error_allows():
    estimate = Implicit("x", lambda *_: Estimated(arb(3.14, 0.003), obstacle="few samples"))
    verdicts = [of_number(estimate, p) for p in ("3.14", "3.15", "3.141", "157/50", ">3.14", ">3")]
    assert verdicts == ["holds", "false", "undecided", "undecided", "undecided", "holds"]


def test_a_fraction_is_refuted_by_a_certified_value_but_not_proved():
    third = Implicit("x", lambda *_: Proved(arb(1) / 3))
    verdicts = [of_number(third, p) for p in ("1/3", "333333333333/1000000000000", "0.33333333333333333333")]
    assert verdicts == ["undecided", "false", "holds"]


def test_infinite_and_undefined_quantities():
    claims = {"bf10": ["inf", ">1e9", "5"], "bf01": "0/1", "ln_bf10": "-inf"}
    checks = symbayes.binomial((1, 4), null=0, claims=claims).checks
    assert [c.verdict for c in checks] == ["holds", "holds", "false", "holds", "false"]
    undefined = check("pearson.p=0.5", symbayes.proportions, (0, 10), (0, 10))
    assert (undefined.verdict, undefined.true) == ("false", "undefined")


def test_python_values_keep_their_digits():
    claims = {"bf10": [3.05, 3, decimal.Decimal("3.050"), Fraction(374699, 122760), Fraction(3)]}
    checks = symbayes.proportions(*VACCINE, claims=claims).checks
    assert [c.verdict for c in checks] == ["holds", "holds", "false", "holds", "false"]


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        ("bf10=0.3276", "the reciprocal"),
        ("bf01>3", "reciprocal"),
        ("ln_bf10<0", "swapped"),
        ("bf10=1.116", "the natural logarithm of BF10"),
        ("bf10=0.4846", "base-10 logarithm"),
        ("bf10=2.232", "twice the natural logarithm"),
        ("ln_bf10=-1.116", "logarithm of the reciprocal"),
        ("ln_bf10=3.052", "no logarithm"),
        ("bf10=3.0522", "truncated"),
        ("yates.chi2=3.34", "off by one"),
        ("pearson.p=0.068", "yates.p"),
        ("pearson.p=0.00746", "one-sided"),
        ("p_less=0.0126", "complement"),
        ("p_less=98.7", "per cent"),
        ("bf10=6.028", "one-sided"),
        ("bf10=3/1", "374699/122760"),
    ],
)
def test_diagnosis(claim, cause):
    outcome = check(claim)
    assert outcome.verdict == "false"
    assert cause in outcome.cause


def test_no_cause_is_invented():
    assert check("bf10=3.042").cause == ""


def test_final_zeros_that_only_mark_the_place():
    assert "22e1" in check("bf10=220", symbayes.binomial, (5, 6), null="1/6").cause  # 7776/35 = 222.2


def test_another_prior_is_recognised():
    t, n = mpmath.mpf("2.03"), 80

    def likelihood(g):
        return (1 + n * g) ** -0.5 * (1 + t**2 / ((1 + n * g) * (n - 1))) ** (-n / 2)

    def prior(g):  # a Cauchy of scale 1
        return mpmath.exp(-1 / (2 * g)) / mpmath.sqrt(2 * mpmath.pi * g**3)

    wide = mpmath.quad(lambda g: likelihood(g) * prior(g), [0, 1, mpmath.inf]) / likelihood(0)
    assert "wide prior" in check(f"bf10={mpmath.nstr(wide, 4)}", symbayes.ttest, t="2.03", n=n).cause


@pytest.mark.parametrize(
    ("claim", "said"),
    [
        ("bf1O=3", "bf10"),
        ("bf10", "NAME=VALUE"),
        ("=3", "NAME=VALUE"),
        ("bf10=", "not a printed number"),
        ("bf10=1,234", "decimal point"),
        ("bf10=1/0", "zero"),
        ("bf10=3+--1", "negative"),
        ("bf10=__import__('os')", "not a printed number"),
        pytest.param("bf10=" + "1" * 100_001, "limit", id="long"),
    ],
)
def test_a_bad_claim_is_refused(claim, said):
    with pytest.raises(InputError, match=said):
        check(claim)


def test_exit_status(capsys):
    statuses = [run(["binomial", "5/6", "--claim", f"bf10={x}"]) for x in ("1.52", "1.53", "x")]
    assert statuses == [0, 1, 2]  # 2⁶/(7 · 6) = 1.5238


def ends(report):
    [(_, low, high)] = report.tables[-1].rows
    assert low.status == high.status == "estimated"
    return float(low), float(high)


def test_rounded_inputs_give_the_range_and_forgive_what_lies_in_it():
    test = {"prevalence": "1/1000", "sensitivity": "93%", "specificity": "0.990"}
    report = symbayes.diagnostic(**test, rounded_inputs=True, claims={"bf10": ["97.9", "98.5", ">98", "87"]})
    assert ends(report) == pytest.approx((0.925 / 0.0105, 0.935 / 0.0095))
    assert [c.verdict for c in report.checks] == ["holds", "false", "holds", "false"]
    assert "sensitivity in [0.925, 0.935]" in report.notes[-1]
    assert "prevalence" not in report.notes[-1]


def test_an_extreme_inside_the_rounding_is_found():
    # With a mean of m, the factor 2 exp(x²/8 − (x − m)²/2) peaks at x = 4m/3, where it is 2 exp(m²/6).
    for mean in (0.15, 0.36):
        report = symbayes.compare(NORMAL.format("0", mean), rounded_inputs=True)
        low = 2 * mpmath.exp(0.25 / 8 - (0.5 + mean) ** 2 / 2)
        assert ends(report) == pytest.approx((low, 2 * mpmath.exp(mean**2 / 6)), rel=1e-7)
        assert "not all at the ends" in report.notes[-1]


def test_a_rounded_input_stays_in_its_domain():
    report = symbayes.diagnostic(
        prevalence="1/10", sensitivity="100%", specificity="1/2", rounded_inputs=True
    )
    assert ends(report) == pytest.approx((1.99, 2))


def test_counts_and_priors_are_not_rounded():
    report = symbayes.binomial((5, 6), null="0.5", prior="0.5,0.5", rounded_inputs=True)
    assert "No input is rounded" in report.notes[-1]
    model = "k = 3\nhypothesis h:\n    k ~ Poisson(m)\n"
    report = symbayes.compare(model, set={"k": "1.0", "m": "2.0"}, rounded_inputs=True)
    assert ends(report) == pytest.approx((2.05 * mpmath.exp(-2.05), 1.95 * mpmath.exp(-1.95)))
