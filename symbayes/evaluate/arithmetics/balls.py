"""Arb's balls, which prove the digits. A value stays a fraction for as long as that is cheap."""

from collections.abc import Callable, Iterable
from functools import reduce
from operator import add, mul
from typing import Any

import sympy as sp
from flint import arb, fmpq

from symbayes import notation as nt
from symbayes.evaluate.arithmetics.exact import TESTS
from symbayes.evaluate.program import Arithmetic


def multiply(*factors: Any) -> Any:
    product = reduce(mul, factors)
    # A false indicator makes the product 0 even where the rest of it has no value.
    if type(product) is arb and not product.is_finite() and any(x == 0 for x in factors):
        return fmpq(0)
    return product


def power(base: Any, exponent: Any) -> Any:
    if type(exponent) is not fmpq or exponent.q != 1:
        if base == 0 and exponent > 0:
            return fmpq(0)
        return arb(base) ** exponent
    n = exponent.p
    if type(base) is fmpq and (n >= 0 or base != 0) and abs(n) * base.height_bits() < 2048:
        return base**n
    result = arb(base) ** n
    # Arb gives nan for a power of a ball around zero.
    return result if n < 0 or result.is_finite() else arb(0, arb(base).abs_upper() ** n)


def phi(z: Any) -> arb:
    return (-z / arb(2).sqrt()).erfc() / 2


def normal_mass(lo: Any, hi: Any) -> arb:
    return phi(-lo) - phi(-hi) if lo + hi > 0 else phi(hi) - phi(lo)


def _indicator(indicator: type, false: Callable[[arb], bool]) -> Callable[[Any], Any]:
    test = TESTS[indicator]

    def decide(x: Any) -> Any:
        if isinstance(x, fmpq):
            return fmpq(int(test(x)))
        if x.is_integer() if indicator is nt.Whole else test(x):
            return fmpq(1)
        return fmpq(0) if x.is_finite() and false(x) else arb(0.5, 0.5)

    return decide


def _unary(method: Callable[[arb], arb]) -> Callable[[Any], arb]:
    return lambda x: method(arb(x))


class Balls(Arithmetic):
    table = {  # noqa: RUF012
        sp.Add: lambda *terms: reduce(add, terms),
        sp.Mul: multiply,
        sp.Pow: power,
        sp.exp: _unary(arb.exp),
        sp.log: _unary(arb.log),
        sp.Abs: abs,
        sp.sin: _unary(arb.sin),
        sp.cos: _unary(arb.cos),
        sp.atan: _unary(arb.atan),
        nt.Gamma: _unary(arb.gamma),
        nt.Rising: lambda x, k: arb(x).rising(arb(k)),
        nt.Polygamma: lambda n, z: (
            arb(z).digamma() if n == 0 else (-1) ** int(n + 1) * arb(n).fac() * arb(n + 1).zeta(arb(z))
        ),
        nt.OneMinusExp: lambda z: -arb(-z).expm1(),
        nt.Phi: phi,
        nt.NormalMass: normal_mass,
        nt.GammaP: lambda a, x: arb(x).gamma_lower(arb(a), regularized=1),
        nt.GammaQ: lambda a, x: arb(x).gamma_upper(arb(a), regularized=1),
        nt.BetaI: lambda a, b, x: arb(x).beta_lower(arb(a), arb(b), regularized=1),
        nt.Zeta: lambda s, a: arb(s).zeta(arb(a)),
        nt.Positive: _indicator(nt.Positive, lambda x: x <= 0),
        nt.NonNegative: _indicator(nt.NonNegative, lambda x: x < 0),
        nt.Vanishes: _indicator(nt.Vanishes, lambda x: not x.contains(0)),
        nt.Whole: _indicator(nt.Whole, lambda x: not x.contains_integer()),
    }

    def fold(self, multiply: bool, parts: Iterable[tuple[Any, Any]], depth: int) -> Any:
        return super().fold(multiply, ((shortened(x, multiply), n) for x, n in parts), depth)


def shortened(x: Any, always: bool = False) -> Any:
    """A ball in place of a fraction that would grow with every term; 0 and 1 stay exact."""
    return arb(x) if type(x) is fmpq and x.height_bits() > (1 if always else 64) else x


BALLS = Balls()
