"""Enclosures over intervals, against mpmath; and the maxima and crossings that they prove."""

import random
from itertools import pairwise

import pytest
import sympy as sp
from flint import arb, fmpq
from mpmath import mp

from symbayes import notation as nt
from symbayes.errors import OutOfReach
from symbayes.evaluate.arithmetics.multiprecision import to_mpf
from symbayes.evaluate.curves import POINT as x
from symbayes.evaluate.enclosure import Proved
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.monotone import Crossing
from symbayes.evaluate.univariate import interval
from symbayes.evaluate.univariate.crossings import Unresolved, crossings
from symbayes.evaluate.univariate.function import Function
from symbayes.evaluate.univariate.interval import Interval, Unbounded, Work
from symbayes.evaluate.univariate.maximum import Unfinished, candidates, unbeaten

R = sp.Rational
y = sp.Symbol("y", positive=True)
MPMATH = {
    "Gamma": mp.gamma,
    "Phi": mp.ncdf,
    "NormalMass": lambda a, b: mp.ncdf(-a) - mp.ncdf(-b) if a > 0 else mp.ncdf(b) - mp.ncdf(a),
    "OneMinusExp": lambda z: -mp.expm1(-z),
    "Rising": mp.rf,
    "GammaP": lambda a, z: mp.gammainc(a, 0, z, regularized=True),
    "GammaQ": lambda a, z: mp.gammainc(a, z, regularized=True),
    "BetaI": lambda a, b, z: mp.betainc(a, b, 0, z, regularized=True),
    "Zeta": mp.zeta,
    "Positive": lambda z: mp.mpf(z > 0),
}


def function(formula, lo, hi):
    return Function(formula, Evaluator({}), *(None if end is None else fmpq(end) for end in (lo, hi)), Work())


def real(q):
    return mp.mpf(int(q.p)) / int(q.q)


def random_formula(rng, depth):
    def part():
        return random_formula(rng, depth - 1)

    def positive():
        return rng.choice([lambda: c + part() ** 2, lambda: sp.exp(sp.sin(part()))])()

    c = R(rng.randint(1, 40), 10)
    if not depth:
        return rng.choice([x, c * x - 1, c - x])
    return rng.choice([
        lambda: part() + c * part(),
        lambda: part() * part(),
        lambda: part() / positive(),
        lambda: part() ** rng.choice([2, 3, 7]),
        lambda: positive() ** rng.choice([R(1, 2), -c, -30, sp.cos(x)]),
        lambda: sp.exp(-(part() ** 2)) + sp.exp(c * sp.atan(part())),
        lambda: sp.log(positive()),
        lambda: sp.Abs(part(), evaluate=False),
        lambda: part() * nt.Positive(x - c),
        lambda: nt.Gamma(c + x**2) / nt.Gamma(c + sp.exp(x)),
        lambda: nt.Rising(c + x**2, rng.choice([c, 1 + x**2])),
        lambda: nt.Phi(c * x - 3) * part(),
        lambda: nt.NormalMass(c * x, c * x + c),
        lambda: nt.OneMinusExp(sp.sin(part())),
        lambda: rng.choice([nt.GammaP, nt.GammaQ])(c, c + x**2),
        lambda: nt.BetaI(c, 2, 1 / (2 + x**2)),
        lambda: nt.Zeta(2 + x**2, c),
    ])()  # fmt: skip


def assert_encloses(bounds, cell, true):
    """The values, the sign of each chord, the bend where a chord is level, and the curvature."""
    points = [real(cell.lo + cell.width * fmpq(i, 4)) for i in range(5)]
    values = [*map(true, points)]
    slack = max(map(abs, values)) * mp.mpf(10) ** (8 - mp.dps)
    low, high = (to_mpf(end) if end.is_finite() else float(end) for end in (bounds.low, bounds.high))
    assert low - slack <= min(values) and max(values) <= high + slack
    rises = [b - a for a, b in pairwise(values)]
    assert all(bounds.slope * rise >= -slack for rise in rises)
    for before, after in pairwise(rises):
        assert before * after >= 0 or bounds.bend * (after - before) >= -slack
        if bounds.curvature.is_finite():
            assert abs(after - before) <= to_mpf(bounds.curvature) * real(cell.width / 4) ** 2 + slack


def check_closed_form(seed):
    rng = random.Random(seed)
    formula = random_formula(rng, rng.randint(1, 2))
    f, true = function(formula, -3, 3), sp.lambdify(x, formula, [MPMATH, "mpmath"])
    for width in (fmpq(1), fmpq(1, 9), fmpq(1, 1000)):
        lo = rng.choice(
            [fmpq(-3), 3 - width, fmpq(rng.randint(-300, 200), 100), fmpq(rng.randint(-300, 200), 100)]
        )
        assert_encloses(f.over(cell := Interval(lo, lo + width)), cell, true)


@pytest.mark.parametrize("seed", range(60))
def test_random_formulas_lie_in_their_enclosures(seed):
    check_closed_form(seed)


def test_what_cancels_in_a_formula_cancels_in_its_enclosure():
    """Each gamma function changes by a factor of 10³⁰⁰ or more on this cell, and their quotient by 0.1%."""
    formula = nt.Beta(140 + x, 110 + x) / nt.Beta(x, x) * 2**250
    true = lambda a: mp.beta(140 + a, 110 + a) / mp.beta(a, a) * 2**250  # noqa: E731
    bounds = function(formula, 1, 10**4).over(cell := Interval(fmpq(2000), fmpq(2100)))
    assert_encloses(bounds, cell, true)
    assert bounds.slope == -1
    assert float(bounds.high - bounds.low) < 1.1 * (true(2000) - true(2100))


INTEGRALS = [
    (sp.Integral(sp.exp(-y - x / y) / y, (y, 0, sp.oo)), lambda a: 2 * mp.besselk(0, 2 * mp.sqrt(a)), 1, fmpq(3, 2)),
    (sp.Integral(sp.exp(x * y) * sp.sqrt(y * (1 - y)), (y, 0, 1)), lambda a: mp.pi / 8 * mp.hyp1f1(1.5, 3, a), -1, 1),
    (sp.Integral(1 / (1 + y**2), (y, 0, x)) * sp.exp(-x), lambda a: mp.atan(a) * mp.exp(-a), fmpq(1, 2), 1),
]  # fmt: skip


@pytest.mark.parametrize(("formula", "true", "lo", "hi"), INTEGRALS)
def test_an_integral_lies_in_its_enclosure_which_is_tight(formula, true, lo, hi):
    f = function(formula, lo, hi)
    assert_encloses(f.over(f.range), f.range, true)
    for i in range(8):
        start = f.range.lo + f.range.width * fmpq(i, 8)
        bounds = f.over(cell := Interval(start, start + fmpq(1, 10**4)))
        assert_encloses(bounds, cell, true)
        assert bounds.slope
        assert bounds.central.rel_accuracy_bits() > 30
        assert float(bounds.high - bounds.low) < 1.1 * abs(true(real(cell.lo)) - true(real(cell.hi)))


@pytest.mark.parametrize("cell", [Interval(fmpq(2), fmpq(5, 2)), Interval(fmpq(20), fmpq(22))])
def test_the_ceiling_of_an_integral(cell):
    formula, true, *_ = INTEGRALS[0]
    f, highest = function(formula, 0, None), true(real(cell.lo))
    assert highest <= to_mpf(f.ceiling(cell, arb(float(3 * highest)))) < 3 * highest
    assert f.ceiling(cell, arb(float(0.99 * highest))) > float(highest)


def test_the_ceiling_of_an_integral_on_a_half_line():
    f = function(sp.Integral(1 / (1 + x + y) ** 3, (y, 0, 1)), 0, None)
    true = (1 / mp.mpf(101) ** 2 - 1 / mp.mpf(102) ** 2) / 2
    assert true <= to_mpf(f.ceiling(Unbounded(fmpq(100), None), arb(1))) < 20 * true


def decimal(number, digits=20):
    found = Evaluator({}).measure(number, digits)
    assert found.status != "estimated"
    return mp.mpf(found.decimal)


@pytest.mark.parametrize(
    ("formula", "lo", "hi", "place", "height"),
    [
        (x**3 * sp.exp(-(x**2)), 0, None, "sqrt(3/2)", "(3/2)**(3/2) * exp(-3/2)"),
        (sp.exp(-(x**2)) + 2 * sp.exp(-((x - 10**6) ** 2) * 10**20), None, None, "10**6", "2"),
        (1 - sp.sqrt(x), 0, 1, "0", "1"),
        (sp.exp(-sp.Abs(x - sp.pi)), 0, 5, "pi", "1"),
        (2 - (x - sp.sqrt(2)) ** 4, 0, 5, "sqrt(2)", "2"),
        (INTEGRALS[0][0] * x**2, 0, 9, None, None),
    ],
)
def test_the_highest_point(formula, lo, hi, place, height):
    if place is None:
        true = lambda a: INTEGRALS[0][1](a) * a**2  # noqa: E731
        lo, height = fmpq(1), true(place := mp.findroot(lambda a: mp.diff(true, a), 3))
    else:
        place, height = (mp.mpf(sp.N(sp.S(text), 30)) for text in (place, height))
    (best,) = unbeaten(candidates([function(formula, lo, hi)]))
    assert abs(decimal(best.place) - place) <= 1e-19 * abs(place)
    assert abs(decimal(best.height) - height) <= 1e-19 * abs(height)


def test_the_lowest_point_of_a_negative_function():
    (best,) = unbeaten(candidates([function(-(x**3) * sp.exp(-x), 1, 9)], -1), -1)
    assert best.place == 3
    assert abs(decimal(best.height) + 27 * mp.exp(-3)) < 1e-18


def test_a_limit_is_not_the_value_that_a_zero_gives():
    assert abs(decimal(function(x**30 / nt.OneMinusExp(x) ** 30, 0, 1).value(fmpq(0))) - 1) < 1e-19


def test_every_crossing_of_a_fast_wave():
    first, roots = crossings(function(sp.sin(1 / x), fmpq(1, 100), 1), fmpq(0))
    assert first == -1
    assert [root.rising for root in roots] == [i % 2 == 0 for i in range(31)]
    assert all(abs(decimal(root.place) * mp.pi * (31 - i) - 1) < 1e-18 for i, root in enumerate(roots))


def test_a_touch_is_no_crossing_and_one_that_is_not_proved_is_no_answer():
    assert crossings(function(1 + (x - R(1, 3)) ** 2, 0, 1), fmpq(1)) == (1, [])
    with pytest.raises(Unresolved):
        crossings(function(1 + (x - sp.sqrt(2)) ** 2, 0, 2), fmpq(1))


def test_a_proof_ends_at_its_work_limit_with_the_best_point_that_it_saw(monkeypatch):
    monkeypatch.setattr(interval, "MAX_OPERATIONS", 500)
    with pytest.raises(Unfinished, match="work limit") as stop:
        candidates([function(sp.sin(1000 * x), 0, 10)])
    assert to_mpf(stop.value.height) <= mp.sin(1000 * real(stop.value.place))


def test_an_unbounded_function_has_no_maximum():
    with pytest.raises(OutOfReach, match=r"no finite bound near 1\.41421"):
        candidates([function(1 / (x**2 - 2) ** 2, 0, 2)])


def test_a_root_is_not_held_to_ends_that_were_only_assumed():
    """The root is just past `hi`, where interval Newton finds it."""
    root = 1 + fmpq(1, 10**12)
    search = Crossing(
        lambda t, _: Proved(arb(t - root)),
        1 - fmpq(1, 10**12),
        1.0,
        fmpq(0),
        fmpq(1),
        lambda *_: Proved(arb(1)),
    )
    found = Interval.around(search.enclose(60).ball)
    assert found.lo <= root <= found.hi
