"""mpmath's floating point: a route to every value that shares no arithmetic with Arb's."""

from functools import reduce
from operator import add, mul
from typing import Any

import sympy as sp
from flint import arb, fmpq
from mpmath import mp

from symbayes import notation as nt
from symbayes.evaluate.arithmetics.exact import TESTS
from symbayes.evaluate.program import Arithmetic


def to_mpf(number: Any) -> Any:
    if isinstance(number, fmpq):
        return mp.mpf(int(number.p)) / int(number.q)
    if isinstance(number, arb):
        return mp.mpf(tuple(map(int, number.mid().man_exp()))) if number.is_finite() else mp.nan
    return number


def to_ball(value: Any, error: Any = 0) -> arb:
    def exactly(x: Any) -> arb:
        sign, mantissa, exponent, _ = mp.mpf(x)._mpf_
        return arb((-int(mantissa) if sign else int(mantissa), int(exponent)))

    real = not isinstance(value, mp.mpc) and mp.isfinite(value) and mp.isfinite(error)
    return exactly(value) + arb(0, exactly(abs(error))) if real else arb.nan()


def _normal_mass(lo: Any, hi: Any) -> Any:
    return mp.ncdf(-lo) - mp.ncdf(-hi) if lo + hi > 0 else mp.ncdf(hi) - mp.ncdf(lo)


def _beta_i(a: Any, b: Any, x: Any) -> Any:
    """DLMF 8.17.8, whose terms are positive; mpmath's own `betainc` fails at counts in the thousands."""
    if x > (a + 1) / (a + b + 2):
        return 1 - _beta_i(b, a, 1 - x)
    series = mp.hyper([a + b, 1], [a + 1], x, maxterms=10**7, force_series=True)
    return x**a * (1 - x) ** b / (a * mp.beta(a, b)) * series


class Multiprecision(Arithmetic):
    table = {  # noqa: RUF012
        sp.Add: lambda *terms: reduce(add, terms),
        sp.Mul: lambda *factors: reduce(mul, factors) if all(factors) else mp.zero,
        sp.Pow: lambda base, exponent: base**exponent if base or exponent >= 0 else mp.inf,
        sp.exp: mp.exp,
        sp.log: mp.log,
        sp.Abs: abs,
        sp.sin: mp.sin,
        sp.cos: mp.cos,
        sp.atan: mp.atan,
        nt.Gamma: lambda z: mp.gamma(z) if z > 0 else mp.inf,
        nt.Rising: mp.rf,
        nt.Polygamma: lambda n, z: mp.psi(int(n), z),
        nt.OneMinusExp: lambda z: -mp.expm1(-z),
        nt.Phi: mp.ncdf,
        nt.NormalMass: _normal_mass,
        nt.GammaP: lambda a, x: mp.gammainc(a, 0, x, regularized=True),
        nt.GammaQ: lambda a, x: mp.gammainc(a, x, mp.inf, regularized=True),
        nt.BetaI: _beta_i,
        nt.Zeta: mp.zeta,
        **{indicator: lambda x, test=test: mp.mpf(int(test(x))) for indicator, test in TESTS.items()},
    }

    def lift(self, number: Any) -> Any:
        return to_mpf(number)


MPMATH = Multiprecision()
