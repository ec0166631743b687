"""The envelopes hold every value of any formula, far into their tails. The values are Arb's."""

import os
import random
from itertools import product
from math import inf

import pytest
import sympy as sp
from flint import arb, fmpq

from symbayes import notation as nt
from symbayes.evaluate.arithmetics.balls import BALLS
from symbayes.evaluate.arithmetics.envelopes import REALS, End, Envelopes, Interval, between
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.functions import function_of
from symbayes.evaluate.quadrature.charts import Axis, Chart
from symbayes.evaluate.quadrature.growth import forms
from symbayes.evaluate.quadrature.integrand import Integrand
from symbayes.evaluate.quadrature.tails import ray
from symbayes.precision import precision

SEEDS = range(int(os.environ.get("FORMULAS", 120)))
DEPTHS = 0, 0.25, 1, 3, 10, 40, 1e3, 1e6
v, w = sp.symbols("v w", positive=True)
ROWS = nt.Column("y", tuple(fmpq(k, 3) for k in (-4, 1, 2, 7)))


@pytest.fixture(autouse=True)
def working_precision():
    with precision(128):
        yield


# No sign is kept, and no argument is held in its domain.
OPERATIONS = [
    lambda x, y, c: x + c * y,
    lambda x, y, c: x + c,
    lambda x, y, c: x * y,
    lambda x, y, c: x / y,
    lambda x, y, c: x * sp.log(y) ** 4,
    lambda x, y, c: x**c,
    lambda x, y, c: x ** sp.floor(c),
    lambda x, y, c: x**y,
    lambda x, y, c: nt.Power(c, x),
    lambda x, y, c: sp.exp(c * x),
    lambda x, y, c: sp.exp(-x * y),
    lambda x, y, c: (c + sp.exp(x)) ** y,
    lambda x, y, c: (1 - c * sp.exp(x)) ** sp.floor(c),
    lambda x, y, c: sp.log(x),
    lambda x, y, c: sp.Abs(x, evaluate=False),
    lambda x, y, c: sp.sin(x),
    lambda x, y, c: sp.atan(x),
    lambda x, y, c: nt.Gamma(x) ** sp.floor(c),
    lambda x, y, c: nt.Rising(x, y),
    lambda x, y, c: nt.OneMinusExp(x),
    lambda x, y, c: nt.Phi(x) ** sp.floor(c),
    lambda x, y, c: nt.NormalMass(x, x + c),
    lambda x, y, c: nt.GammaQ(c * c, x * x),
    lambda x, y, c: nt.Positive(x) * y,
    lambda x, y, c: nt.Vanishes(x) + nt.NonNegative(y),
    lambda x, y, c: nt.Total((ROWS - x) ** 2),
    lambda x, y, c: nt.Prod((ROWS + c) ** (x + 3 * ROWS)),
]


def formula(rng, depth):
    c = sp.Rational(rng.choice([-1, 1]) * rng.randint(1, 40), rng.choice([1, 3, 10]))
    if depth == 0:
        return rng.choice([v, w, w, 1 / w, sp.log(w), c * w, c + v])
    return rng.choice(OPERATIONS)(formula(rng, depth - 1), formula(rng, rng.randrange(depth)), c)


def real_formula(rng):
    while True:
        expr = formula(rng, rng.randint(1, 3)) * formula(rng, rng.randint(0, 1))
        if nt.parameters_of(expr) and not expr.has(sp.I, sp.zoo, sp.nan, sp.re, sp.im):
            return expr


def curve(end, starts, depths):
    pairs = zip(end.growth[::2], end.growth[1::2], starts, depths, strict=False)
    return end.c * sum((a * arb(d) + b * (1 + arb(d) / T).log() for a, b, T, d in pairs), arb(0)).exp()


def corner(rng):
    """Two variables that run off along two sides, and the values that they take."""
    slopes = rng.choice([[(1, 0), (0, 1)], [(1, 0), (0, -1)], [(-1, 0), (0, -1)], [(1, 1), (0, 1)], [(2, 1), (-1, -1)]])  # fmt: skip
    firsts = [arb(rng.choice([1, 2, 7, 2**-3, 2**20])) for _ in slopes]
    points = [
        (ds, [first * (s * arb(ds[0]) + t * arb(ds[1])).exp() for first, (s, t) in zip(firsts, slopes, strict=True)])
        for ds in [(0, 0), *rng.sample([*product(DEPTHS, DEPTHS)], 11)]
    ]  # fmt: skip
    return [fmpq(rng.choice([1, 2, 16])) for _ in slopes], [*map(ray, firsts, slopes)], points


def box(rng):
    """It has whole points, where a negative base has a power."""
    sides = [(lo := rng.randint(1, 5), lo + rng.choice([0, 0.5, 3])) for _ in range(2)]
    points = [((), [*map(arb, point)]) for point in product(*((lo, (lo + hi) / 2, hi) for lo, hi in sides))]
    return [], [between(arb(lo), arb(hi)) for lo, hi in sides], points


@pytest.mark.parametrize("domain", [corner, box])
def test_every_form_holds_every_value(domain):
    closed, values, bounded = Evaluator({}).balls_at(128, 64), 0, 0
    for rng in map(random.Random, SEEDS):
        expr, (starts, sides, points) = real_formula(rng), domain(rng)
        f = function_of(expr, [v, w], BALLS, closed)
        known = [(depths, value) for depths, point in points if (value := arb(f(*point))).is_finite()]
        for form in [expr, *forms(expr)]:
            lo, hi = function_of(form, [v, w], Envelopes(starts), closed)(*sides)
            for depths, value in known:
                assert not (value < curve(lo, starts, depths) or value > curve(hi, starts, depths)), form
        values, bounded = values + len(known), bounded + (lo.c.is_finite() and hi.c.is_finite())
    assert values > 5 * len(SEEDS) and bounded > 0.3 * len(SEEDS)


def test_exp_holds_on_every_kind_of_curve():
    for c, a, b, T in product(
        [-100, -(2**-90), 3], [-1, fmpq(-1, 8), 0, 2], [-2, 0, fmpq(1, 2), 1, 4], [1, 16]
    ):
        x = End(arb(c), (fmpq(a), fmpq(b)))
        lo, hi = Envelopes([fmpq(T)]).exp(Interval(x, x))
        for d in DEPTHS:
            value = curve(x, [T], [d]).exp()
            assert not (value < curve(lo, [T], [d]) or value > curve(hi, [T], [d])), (x, T, d)


@pytest.mark.parametrize(
    ("expr", "area"),
    [
        (w**-0.5 * sp.exp(-100 * sp.log(w) ** 4 / w), 2 * arb(-16).exp()),
        (1 / (1 + w) ** 3, arb(-96).exp() / 3),
        (sp.log(w) / w, 33 * arb(-32).exp()),
        (nt.Rising(w, sp.S.Half) / w, 2 * arb(-16).exp()),
        (sp.atan(w) * nt.OneMinusExp(1 / w), arb.pi() / 2 * arb(-32).exp()),
    ],
)
def test_a_far_tail_is_held_closely(expr, area):
    """From u = 32 on, each is its leading term to five digits."""
    expr = sp.nsimplify(expr, rational=True)
    f = Integrand(Chart((Axis(w, -inf, inf, w),), expr, (w,)), Evaluator({}).balls_at(128, 64))
    below, above = f.envelope_integral(((32, inf),))
    assert area / 1.1 < below < area * 1.00001 and area / 1.00001 < above < 1.1 * area


@pytest.mark.parametrize(
    "expr", [nt.Gamma(w), nt.Rising(w, v), (v - w) ** 3, nt.NormalMass(w, v)]
)  # fmt: skip
def test_a_small_box_has_a_small_interval(expr):
    sides = (between(arb(x), arb(x) + 1e-9) for x in (0.75, 2.5))
    lo, hi = function_of(expr, [v, w], Envelopes(), Evaluator({}).balls_at(128, 64))(*sides)
    assert 0 < hi.c - lo.c < 1e-7


@pytest.mark.parametrize("expr", [sp.log(w), sp.sqrt(w), nt.Gamma(w)])
def test_outside_a_domain_there_is_no_bound(expr):
    f = function_of(expr, [w], Envelopes(), Evaluator({}).balls_at(128, 64))
    assert f(between(arb(-3), arb(-2))) == REALS
