"""What stands between a fault and the user: the checks that always run, the provers, and stated conditions."""

from fractions import Fraction as F
from math import comb
from random import Random

import numpy as np
import pytest
import sympy as sp
from conftest import model
from flint import arb, fmpq
from mpmath import mp

import symbayes
from symbayes import notation as nt
from symbayes.analyses import posterior_density
from symbayes.derive.laplace import integrand
from symbayes.evaluate.arithmetics.intervals import Interval, Intervals
from symbayes.evaluate.enclosure import Estimated
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.functions import function_of
from symbayes.evaluate.truth import NO, UNDECIDED, YES, equal, greater
from symbayes.model.lemmas import proves
from symbayes.model.model import load
from symbayes.model.region import Region
from symbayes.precision import precision


def test_a_term_dropped_from_laplaces_integrand_prints_no_number(monkeypatch):
    whole = integrand.logarithm
    monkeypatch.setattr(integrand, "logarithm", lambda *words: sp.Add(*whole(*words).args[1:]))
    with pytest.raises(symbayes.OutOfReach, match="not its likelihood"):
        symbayes.laplace(
            model("checked = [1, 2.5, 3]", "a ~ Exponential(rate=0.1); checked ~ Gamma(a, rate=1)")
        )


def test_a_mode_outside_the_support_prints_no_number(monkeypatch):
    whole = integrand._smooth
    monkeypatch.setattr(integrand, "_smooth", lambda *words: (whole(*words)[0], []))
    with pytest.raises(symbayes.OutOfReach, match="outside its support"):
        symbayes.laplace(model("walled = 2", "p ~ Uniform(0, 1); given p > 1/2; walled ~ Binomial(10, p)"))


def test_a_posterior_that_does_not_integrate_to_one_prints_no_number(monkeypatch):
    whole = posterior_density.pieces

    def doubled(*words):
        pieces, steps = whole(*words)
        return [piece._replace(formula=2 * piece.formula) for piece in pieces], steps

    monkeypatch.setattr(posterior_density, "pieces", doubled)
    with pytest.raises(symbayes.OutOfReach, match="integrates to 2"):
        symbayes.posterior(model("k = 2", "p ~ Beta(1, 1); k ~ Binomial(7, p)"), get=["median"])


def test_a_comparison_has_three_outcomes():
    evaluator, log = Evaluator({}), lambda n: nt.Constant("c", sp.log(n))
    guess = nt.Implicit("x", lambda *_: Estimated(arb(2)))
    assert greater(log(10**40 + 1), log(10**40), evaluator) is YES
    assert greater(log(12), log(3) + log(4), evaluator) is NO
    assert equal(log(12), log(3) + log(4), evaluator) is YES
    assert greater(guess, sp.S.One, evaluator) is UNDECIDED


def test_sympy_guesses_no_sign_of_a_special_function():
    assert (nt.Phi(22) - nt.Phi(20)).is_positive is None


def random_formula(random, leaves, depth=3):
    if depth == 0 or random.random() < 0.15:
        return random.choice([*leaves, *leaves, sp.Rational(random.randint(-6, 9), random.choice([1, 2, 5]))])
    a, b = (random_formula(random, leaves, depth - 1) for _ in "ab")
    forms = [a + b, a - b, a * b, 1 - a, a**2, a**3, a / (1 + b**2), sp.Abs(a), sp.exp(-a), sp.log(1 + a**2), sp.sin(a), nt.Phi(a)]  # fmt: skip
    return random.choice(forms)


def in_mpmath(formula, variables):
    return sp.lambdify(variables, formula, [{"Phi": mp.ncdf}, "mpmath"])


PRIORS = "a ~ Uniform(0, 1); b ~ Uniform(-a, 2 * a); c ~ Exponential(rate=1); k ~ DiscreteUniform(0, 3); y ~ Normal(0, sd=1)"


def test_a_proved_sign_holds_at_every_point_tried():
    loaded, random, proved = load(model("y = 0", PRIORS), {}, None), Random(3), 0
    region = Region(loaded.facts, loaded.hypotheses[0].limits)
    for _ in range(150):
        formula = random_formula(random, random.sample([*region.limits], 2))
        f = in_mpmath(formula, [*region.limits])
        shares = [[mp.mpf(random.choice([1e-6, 1 - 1e-6, random.random()])) * 0.999999 for _ in "abc"] for _ in range(12)]  # fmt: skip
        values = [f(a, a * (3 * b - 1), 9 * c, mp.mpf(i % 4)) for i, (a, b, c) in enumerate(shares)]
        for sign in (1, -1):
            if proves(nt.NonNegative(sign * formula), region):
                assert min(sign * value for value in values) > -1e-20, formula
                proved += 1
            if region.positive(sign * formula):
                assert all(value != 0 for value in values), formula
    assert proved > 80


def test_an_interval_holds_every_value_and_shrinks():
    (x, y), random = sp.symbols("x y", real=True), Random(5)
    for _ in range(150):
        if not (formula := random_formula(random, [x, y])).free_symbols:
            continue
        corner, widths = [random.uniform(-2, 2) for _ in "xy"], np.array([1, 1e-3, 1e-12])
        with precision(128), np.errstate(all="ignore"):
            f = function_of(formula, [x, y], Intervals(), Evaluator({}).balls(64))
            found = f(*(Interval(c + 0 * widths, c + widths) for c in corner))
        for lo, hi, width in zip(found.lo, found.hi, widths, strict=True):
            for share in (0, 0.37, 0.99):
                assert lo <= in_mpmath(formula, [x, y])(*(mp.mpf(c) + share * width for c in corner)) <= hi
        assert hi - lo < 1e-6 * (1 + abs(hi))


def at(quantity, **data):
    """A formula's value, or None where it does not claim one."""
    values = {sp.Symbol(name): sp.Rational(value) for name, value in data.items()}
    holds = all(condition.subs(values) for condition in quantity.conditions)
    return float(quantity.exact.subs(values).doit()) if holds else None


def test_a_formula_keeps_no_number_of_the_data_at_hand():
    text = model("k = 1; n = 3", "p ~ Beta(1, 1); k ~ Binomial(n, 0.9 * p + 0.05)")
    formula = symbayes.compare(text, symbolic=True).headline.right
    found = Evaluator({nt.Datum("k"): fmpq(2), nt.Datum("n"): fmpq(10)}).measure(formula, 12)
    assert float(found) == pytest.approx(comb(10, 2) * mp.betainc(3, 9, 0.05, 0.95) / 0.9)


def test_a_symbol_may_stand_for_a_count():
    text = model("k = 1; n = 3", "p ~ Beta(2, 1); k ~ Binomial(n, p)")
    found = symbayes.compare(text, set={x: sp.Symbol(x) for x in "kn"}, get=["evidence.A"])["evidence.A"]
    assert at(found, k=2, n=10) == pytest.approx(2 * 3 / (11 * 12))


def test_a_moment_in_symbols_exists_where_it_does_for_the_model():
    text = model("a = 2; y = 0", "t ~ Beta(a, 2); y ~ Bernoulli(t)")
    found = symbayes.posterior(text, of="1/t", set={"a": sp.Symbol("a")}, get=["mean"])["mean"]
    assert at(found, a=3) == pytest.approx(5 / 2) and at(found, a=F(1, 2)) is None


def test_a_formula_states_the_signs_that_it_used():
    text = model("x = 1", "t ~ Uniform(1, 5); x ~ Uniform(0, t)")
    found = symbayes.compare(text, set={"x": sp.Symbol("x")}, get=["evidence.A"])["evidence.A"]
    assert at(found, x=3) == pytest.approx(mp.log(mp.mpf(5) / 3) / 4)
    assert at(found, x=F(1, 2)) is None
    assert "hold where" in symbayes.compare(text, symbolic=True).render("text")
