"""NumPy's floats, which find peaks, draw curves and sample. They prove nothing."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import add, mul
from typing import Any

import numpy as np
import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.arithmetics.exact import TESTS
from symbayes.evaluate.program import Arithmetic, Batch, Rows, plain

ROWS_AT_ONCE = 256


class LogGamma(nt.Internal):
    pass


class LogPower(nt.Internal):
    """exponent · ln|base|, which is 0 where both are 0."""


class LogSum(nt.Internal):
    """ln|a sum|, from the sign and the logarithm of each term in turn."""


class LogPhi(nt.Internal):
    pass


def logarithm(expr: Expr) -> Expr:
    """ln|expr|, taken factor by factor so that a likelihood of 1e-5000 does not underflow."""
    expr = plain(expr)
    if not nt.symbols_of(expr):
        return sp.log(abs(expr))
    if expr.is_Mul:
        return sp.Add(*map(logarithm, expr.args))
    if isinstance(expr, sp.exp):
        return expr.exp
    if expr.is_Pow:
        inner = logarithm(expr.base)
        return (
            LogPower(expr.base, expr.exp * inner.args[1]) if isinstance(inner, LogPower) else expr.exp * inner
        )
    if isinstance(expr, nt.Prod):
        return nt.total(logarithm(expr.args[0]), nt.rows_of(expr.args[0]))
    if isinstance(expr, nt.Gamma):
        return LogGamma(*expr.args)
    if isinstance(expr, nt.Rising):
        return LogGamma(sp.Add(*expr.args)) - LogGamma(expr.args[0])
    if isinstance(expr, nt.Phi):
        return LogPhi(*expr.args)
    if expr.is_Add and expr.has(sp.exp):
        return LogSum(*(part for term in expr.args for part in (sign(term), logarithm(term))))
    return LogPower(expr, 1)


def sign(expr: Expr) -> Expr:
    """±1, factor by factor, since the product itself may underflow. A product over rows is a likelihood."""
    if expr.is_Mul:
        return sp.Mul(*map(sign, expr.args))
    if isinstance(expr, sp.exp | nt.Gamma | nt.Phi | nt.Prod) or (expr.is_Atom and expr.is_positive):
        return sp.S.One
    if expr.is_Add and all(sign(term) == 1 for term in expr.args):
        return sp.S.One
    return sign(expr.base) ** expr.exp if expr.is_Pow else 1 - 2 * nt.Positive(-expr)


def _special(name: str) -> Callable[..., Any]:
    def call(*args: Any) -> Any:
        from scipy import special

        return getattr(special, name)(*args)

    return call


def _normal_mass(lo: Any, hi: Any) -> Any:
    phi = _special("ndtr")
    return np.where(lo + hi > 0, phi(-lo) - phi(-hi), phi(hi) - phi(lo))


def _log_sum(*parts: Any) -> Any:
    top = np.nan_to_num(reduce(np.maximum, parts[1::2]))
    terms = (s * np.exp(x - top) for s, x in zip(parts[::2], parts[1::2], strict=True))
    return top + np.log(np.abs(reduce(add, terms)))


def _log_power(base: Any, exponent: Any) -> Any:
    value = exponent * np.log(np.abs(base))
    return value if np.all(exponent) else np.where(exponent == 0, 0.0, value)


class Floats(Arithmetic):
    """Inputs are arrays of `dimensions` axes; rows of data run along further axes in front of them."""

    table = {  # noqa: RUF012
        sp.Add: lambda *terms: reduce(add, terms),
        sp.Mul: lambda *factors: reduce(mul, factors),
        sp.Pow: np.power,
        sp.exp: np.exp,
        sp.log: np.log,
        sp.Abs: np.abs,
        sp.sin: np.sin,
        sp.cos: np.cos,
        sp.atan: np.arctan,
        nt.Gamma: _special("gamma"),
        nt.Rising: _special("poch"),
        nt.Polygamma: _special("polygamma"),
        nt.OneMinusExp: lambda z: -np.expm1(-z),
        nt.Phi: _special("ndtr"),
        nt.NormalMass: _normal_mass,
        nt.GammaP: _special("gammainc"),
        nt.GammaQ: _special("gammaincc"),
        nt.BetaI: _special("betainc"),
        nt.Zeta: _special("zeta"),
        LogGamma: _special("gammaln"),
        LogPhi: _special("log_ndtr"),
        LogPower: _log_power,
        LogSum: _log_sum,
        **{indicator: lambda x, test=test: 1.0 * test(x) for indicator, test in TESTS.items()},
    }

    def __init__(self, dimensions: int = 1) -> None:
        self.dimensions = dimensions

    def lift(self, number: Any) -> Any:
        return np.float64(float(number))

    def batches(self, rows: Rows, depth: int) -> Sequence[Batch]:
        shape = (-1,) + (1,) * (self.dimensions + depth)
        entries, counts = np.array([[*map(float, row)] for row in rows[0]]), np.array(rows[1], float)
        parts = (slice(i, i + ROWS_AT_ONCE) for i in range(0, len(counts), ROWS_AT_ONCE))
        return [([c.reshape(shape) for c in entries[part].T], counts[part].reshape(shape)) for part in parts]

    def fold(self, multiply: bool, parts: Iterable[tuple[Any, Any]], depth: int) -> Any:
        if multiply:
            return reduce(mul, (np.prod(x**n, axis=0) for x, n in parts))
        return reduce(add, (np.sum(x * n, axis=0) for x, n in parts))
