"""Each arithmetic that bounds an error, on random formulas, against mpmath's value of the same formula."""

import cmath
import ctypes
import math
import os
import platform
import random

import numpy as np
import pytest
import sympy as sp
from flint import acb, arb
from mpmath import mp

import symbayes
from symbayes import notation as nt
from symbayes.evaluate.arithmetics import extended, mills, taylor
from symbayes.evaluate.arithmetics.envelopes import Envelopes, between
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.quadrature.charts import Axis, Chart
from symbayes.evaluate.quadrature.integrand import Integrand
from symbayes.precision import precision

SEEDS = range(int(os.environ.get("FORMULAS", 120)))
w = sp.Symbol("w", positive=True)


class Wild(Exception):
    """Too near a branch cut, or too large, for mpmath's principal value to be the reference."""


def tame(z, most=1e4):
    if not 1e-200 < abs(z) < most or abs(mp.arg(z)) > 1.5:
        raise Wild
    return z


def phi(z):
    return mp.erfc(-z / mp.sqrt(2)) / 2


# Each keeps a positive value positive: in SymPy, and in mpmath. x and y are formulas, and c is a constant.
OPERATIONS = [
    (lambda x, y, c: x + c * y,) * 2,
    (lambda x, y, c: x * y,) * 2,
    (lambda x, y, c: x / (c + y),) * 2,
    (lambda x, y, c: (x - y) ** 2 + c,) * 2,
    (lambda x, y, c: x**c, lambda x, y, c: tame(x, 1e99) ** c),
    (lambda x, y, c: (c + x) ** -y, lambda x, y, c: tame(c + x) ** -tame(y)),
    (lambda x, y, c: (1 + x / 30) ** (-9 * y), lambda x, y, c: tame(1 + x / 30) ** (-9 * tame(y))),
    (lambda x, y, c: sp.exp(-c * x), lambda x, y, c: mp.exp(-c * tame(x))),
    (lambda x, y, c: (c + sp.exp(x - y)) ** -c, lambda x, y, c: tame(c + mp.exp(tame(x) - tame(y)), 1e99) ** -c),
    (lambda x, y, c: sp.log(1 + x), lambda x, y, c: mp.log1p(tame(x, 1e99))),
    (lambda x, y, c: 1 + c + sp.sin(x), lambda x, y, c: 1 + c + mp.sin(tame(x))),
    (lambda x, y, c: 1 + c + sp.cos(x), lambda x, y, c: 1 + c + mp.cos(tame(x))),
    (lambda x, y, c: sp.atan(x), lambda x, y, c: mp.atan(tame(x))),
    (lambda x, y, c: nt.Gamma(x) ** -1, lambda x, y, c: mp.rgamma(tame(x))),
    (lambda x, y, c: nt.Rising(x, c), lambda x, y, c: mp.rf(tame(x), c)),
    (lambda x, y, c: nt.OneMinusExp(x), lambda x, y, c: -mp.expm1(-tame(x))),
    (lambda x, y, c: nt.Phi(x - c * y), lambda x, y, c: phi(tame(x) - c * tame(y))),
    (lambda x, y, c: nt.NormalMass(x, x + c), lambda x, y, c: phi(-tame(x)) - phi(-x - c)),
    (lambda x, y, c: nt.GammaQ(c, x), lambda x, y, c: mp.gammainc(c, tame(x), regularized=True)),
    (lambda x, y, c: nt.GammaP(c, x), lambda x, y, c: mp.gammainc(c, 0, tame(x, 200), regularized=True)),
]  # fmt: skip


def formula(rng, depth):
    c = sp.Rational(rng.randint(1, 40), rng.choice([3, 7, 10]))
    if depth == 0:
        return c * w, lambda z: mp.mpf(c.p) / c.q * z
    symbolic, numeric = rng.choice(OPERATIONS)
    (x, f), (y, g) = formula(rng, depth - 1), formula(rng, rng.randrange(depth))
    return symbolic(x, y, c), lambda z: numeric(f(z), g(z), mp.mpf(c.p) / c.q)


def integrand(rng, factor=1):
    while not (pair := formula(rng, rng.randint(1, 3)))[0].has(w):
        pass
    chart = Chart((Axis(w, -math.inf, math.inf, w),), pair[0] * factor, (w,))
    return Integrand(chart, Evaluator({}).balls_at(128, 64)), pair[1]


def samples(f, points):
    for point in points:
        try:
            with mp.workdps(60):
                yield point, f(mp.exp(point))
        except Wild:
            continue


@pytest.fixture(autouse=True)
def working_precision():
    with precision(128):
        yield


def test_a_disc_holds_every_value_and_shrinks_with_its_radius():
    tight = tried = 0
    for rng in map(random.Random, SEEDS):
        f, true = integrand(rng)
        for radius in (0.3, 0.03, 1e-6):
            centre = complex(rng.uniform(-2, 2), rng.uniform(0, 3) * radius)
            model = f.log_modulus([np.array([[centre]])], [np.array([[radius]])])
            middle, reach = np.real(model.c).item(), np.ravel(model.radius)[0]
            for _, value in samples(true, [centre + cmath.rect(0.999 * radius, k) for k in range(7)]):
                excess = mp.log(abs(value)) - middle  # a wide disc may hold a zero, and has no lower bound
                assert not (abs(excess) if reach < 0.4 else excess) > reach + 1e-25, f.expr
        tried, tight = tried + 1, tight + (reach < 1e-2)
    assert tight > 0.85 * tried


def test_an_envelope_holds_the_integral_over_a_box():
    tight = 0
    for rng in map(random.Random, SEEDS):
        (f, true), lo = integrand(rng), rng.uniform(-3, 3)
        for width in (2, 1e-5):
            below, above = (
                mp.mpf(end) if end.is_finite() else float(end)
                for end in f.envelope_integral(((lo, lo + width),))
            )
            for _, value in samples(true, [lo + width * k / 4 for k in (0.01, 1, 2, 3, 3.99)]):
                assert below * (1 - 1e-9) <= value * width <= above * (1 + 1e-9), f.expr
        tight += above < 1.01 * below
    assert tight > 0.4 * len(SEEDS)


def test_an_envelope_holds_a_tail():
    """The integrand is positive, so a stretch of the tail is below the bound on all of it."""
    bounded = 0
    for rng in map(random.Random, SEEDS):
        (f, true), sign, start = integrand(rng, w**2 / (1 + w) ** 4), rng.choice([-1, 1]), rng.uniform(0.5, 3)
        above = f.envelope_integral(((start, math.inf) if sign > 0 else (-math.inf, -start),))[1]
        if above.is_finite():
            points = [sign * (start + (k + 0.5) / 8) for k in range(24)]
            stretch = (
                sum(value * mp.exp(2 * u) / (1 + mp.exp(u)) ** 4 for u, value in samples(true, points)) / 8
            )
            assert stretch < 1.02 * mp.mpf(above), f.expr
            bounded += 1
    assert bounded > 0.6 * len(SEEDS)


def test_extended_floats_know_their_error():
    tight = 0
    for rng in map(random.Random, SEEDS):
        (f, true), u = integrand(rng), rng.uniform(-2, 2)
        try:
            with extended.vouched():
                ball = extended.balls(
                    f.compiled(extended.with_log1p(f.expr), extended.Extended(1))(
                        extended.rounded([arb(u).exp()])
                    )
                ).item()
        except (FloatingPointError, OverflowError):
            continue
        for _, value in samples(true, [u]):
            assert ball.overlaps(arb(value.man_exp) * (1 + arb(0, 1e-30))), f.expr
            tight += ball.rel_accuracy_bits() > extended.BITS - 16
    assert tight > 0.7 * len(SEEDS)


def test_a_logarithm_near_one_keeps_its_relative_error():
    rng = random.Random(0)
    xs = [0.25 * rng.random() ** k for k in (0.01, 1, 30) for _ in range(1000)] + [0.25, 3.0, -0.5]
    found = extended.log1p(extended.Rounded(np.array(xs, extended.Long)))
    assert all(ball.contains(arb(x).log1p()) for ball, x in zip(extended.balls(found), xs, strict=True))
    assert found.error.max() < 40


@pytest.mark.parametrize("width", [None, 2**-20, 0.25, 8])
def test_a_normal_tail_is_held_from_both_sides(width):
    for z in (0, -0.125, -1, -4, -50, -4096):
        lo, hi = Envelopes().chernoff(*(between(arb(x), arb(x)) for x in (z, width) if x is not None))
        true = (phi(mp.mpf(z)) - (phi(mp.mpf(z) - width) if width else 0)) * mp.exp(mp.mpf(z) ** 2 / 2)
        assert mp.mpf(lo.c) <= true <= mp.mpf(hi.c)
        assert mp.mpf(lo.c) > true / 2 or width


def decades(rng):
    return 10.0 ** rng.choice([rng.uniform(-300, 300), rng.choice([-1, 1]) * rng.uniform(150, 165), 0])


MODELS = {
    "reciprocal": (taylor.reciprocal, lambda z: 1 / z),
    "square": (lambda z: z * z, lambda z: z * z),
    "log": (taylor.log, acb.log),
    "exp": (taylor.exp, acb.exp),
    "expm1": (taylor.expm1, acb.expm1),
    "sin": (taylor.sin, acb.sin),
    "atan": (taylor.atan, acb.atan),
    "softplus": (lambda z: taylor.softplus(z, np.abs(z.c.imag) + z.radius), lambda z: z.exp().log1p() if z.real < 0 else z + (-z).exp().log1p()),
    "mills": (mills.ratio, lambda z: (z / arb(2).sqrt()).erfc() * (z * z / 2).exp() * (arb.pi() / 2).sqrt()),
}  # fmt: skip


@pytest.mark.parametrize("name", MODELS)
def test_a_taylor_model_holds_at_every_scale(name):
    """Its linear part too, since that is what later cancels."""
    rng, (model, true), held = random.Random(0), MODELS[name], 0
    for _ in range(2 * len(SEEDS)):
        c = cmath.rect(decades(rng), rng.choice([0, math.pi, rng.uniform(-3, 3)]))
        g = abs(c) * rng.choice([0.9, 0.3, 1e-3, 1e-12])
        with np.errstate(all="ignore"), precision(2200 if name == "mills" else 200):
            z = model(taylor.rounded(np.array([c]), {0: np.array([g])}, 0.0))
            if np.isfinite(z.radius + z.size):
                for e in (0, 1, -1, 1j):
                    miss = true(acb(c) + acb(e) * g) - complex(z.c[0]) - acb(e) * complex(z.g[0][0])
                    assert not abs(miss) > float(z.r[0]), (c, g, e)
                held += 1
    assert held > 0.8 * len(SEEDS)


def test_a_disc_holds_at_every_scale():
    """The variable is huge or tiny, and a chain of powers brings it back."""
    tight = 0
    for rng in map(random.Random, SEEDS):
        k, j, unit = rng.randint(1, 4), rng.randint(1, 4), sp.Integer(10) ** rng.randint(-300, 300)
        unit = rng.choice([unit, sp.Integer(10) ** rng.randint(-60, 60)])
        ratio = nt.Power(nt.Power(unit + unit * w, k), -j) * unit ** (k * j)
        (expr, true), u, radius = formula(rng, 1), rng.random(), rng.choice([0.1, 1e-3])
        f = Integrand(
            Chart((Axis(w, 0, 1, w),), expr.xreplace({w: ratio}), (w,)), Evaluator({}).balls_at(128, 64)
        )
        model = f.log_modulus([np.array([[u + 0j]])], [np.array([[radius]])])
        middle, reach = np.real(model.c).item(), np.ravel(model.radius)[0]
        for _, value in samples(true, [-k * j * mp.log(1 + u + e * radius) for e in (1, -1, 1j)]):
            assert not mp.log(abs(value)) - middle > reach + 1e-14, f.expr
        tight += reach < 1
    assert tight > 0.5 * len(SEEDS)


@pytest.mark.skipif(
    platform.machine() != "x86_64" or platform.system() != "Linux", reason="it sets the x87 unit"
)
@pytest.mark.parametrize("control", [0x027F, 0x0F7F], ids=["53 bits", "towards zero"])
def test_a_processor_that_rounds_otherwise_is_noticed(control):
    def digits():
        rows = [{"t": f"{k / 7:.3f}", "n": 9 + k} for k in range(40)]
        return [row["bf10"] for row in symbayes.batch("ttest", rows)]

    libm, usual = ctypes.CDLL("libm.so.6"), ctypes.create_string_buffer(64)
    expected = digits()
    libm.fegetenv(usual)
    try:
        libm.fesetenv(control.to_bytes(2, "little") + usual.raw[2:])
        with pytest.raises(FloatingPointError), extended.vouched():
            pass
        assert digits() == expected
    finally:
        libm.fesetenv(usual)
