"""NumPy's floats, each with a running estimate of its error. Nothing is vouched for where either is nan.

Sums and products of short numbers keep an error of 0, so a condition on counts is decided outright.
Gamma functions and powers are held as logarithms, so 10⁵⁰⁰⁰ is an ordinary value.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from math import lgamma
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from flint import arb, fmpq

from symbayes import notation as nt
from symbayes.evaluate.arithmetics.balls import BALLS
from symbayes.evaluate.arithmetics.exact import TESTS
from symbayes.evaluate.arithmetics.floats import Floats
from symbayes.evaluate.program import Arithmetic

ULP = 2.0**-52
TINY = 1e-290  # what underflow may have lost
SPECIAL = 2e-12  # the relative error allowed to SciPy's special functions, beside their sensitivity


class Plain(NamedTuple):
    value: Any
    error: Any


class Logarithmic(NamedTuple):
    """sign · exp(ln ± error). An exact zero has the sign 0."""

    sign: Any
    ln: Any
    error: Any


Number = Plain | Logarithmic
UNKNOWN = Plain(np.float64(np.nan), np.nan)


def as_plain(x: Number) -> Plain:
    if isinstance(x, Plain):
        return x
    size = np.exp(x.ln) * np.abs(x.sign)
    return Plain(x.sign * size, size * (np.expm1(x.error) + 2 * ULP) + TINY * np.abs(x.sign))


def as_logarithm(x: Number) -> Logarithmic:
    if isinstance(x, Logarithmic):
        return x
    size = np.abs(x.value)
    size = np.where((size == 0) & (x.error == 0), 1.0, size)
    ln = np.log(size)
    return Logarithmic(np.sign(x.value), ln, 2 * ULP * np.abs(ln) - np.log1p(-x.error / size))


def add(x: Number, y: Number) -> Number:
    if isinstance(x, Plain) and isinstance(y, Plain):
        total = x.value + y.value
        part = total - x.value  # Knuth's two-sum gives the rounding error exactly.
        return Plain(total, x.error + y.error + np.abs((x.value - (total - part)) + (y.value - part)))
    terms = as_logarithm(x), as_logarithm(y)
    top = np.fmax(*(np.where(t.sign == 0, np.nan, t.ln) for t in terms))
    scaled = (
        as_plain(Logarithmic(t.sign, gap := np.minimum(t.ln - top, 0), t.error - ULP * gap)) for t in terms
    )
    sign, ln, error = as_logarithm(add(*scaled))
    return Logarithmic(sign, ln + top, error + ULP * np.abs(ln + top))


def _short(x: Any) -> Any:
    return np.float32(x) == x


def multiply(x: Number, y: Number) -> Number:
    if isinstance(x, Logarithmic) or isinstance(y, Logarithmic):
        a, b = as_logarithm(x), as_logarithm(y)
        ln = a.ln + b.ln
        return Logarithmic(a.sign * b.sign, ln, a.error + b.error + ULP / 2 * np.abs(ln))
    product = x.value * y.value
    if np.ndim(x.value) == 0 and x.error == 0 and abs(x.value) == 1:
        return Plain(product, y.error)
    exact = (_short(x.value) & _short(y.value)) | ((np.abs(x.value) == 0.5) & (np.abs(y.value) > TINY))
    carried = (np.abs(x.value) + x.error) * y.error + np.abs(y.value) * x.error
    underflow = np.minimum(x.error + y.error, TINY)  # of what is carried
    return Plain(product, carried + np.where(exact, underflow, ULP * np.abs(product) + TINY))


def log(x: Number) -> Plain:
    sign, ln, error = as_logarithm(x)
    return Plain(np.where(sign > 0, ln, np.nan), error)


def exp(x: Number) -> Logarithmic:
    return Logarithmic(1.0, *as_plain(x))


def _algebraic_power(base: Plain, exponent: Plain) -> Plain | None:
    """A small whole or half power, by the operations that IEEE 754 rounds correctly."""
    k = exponent.value
    if np.ndim(k) or exponent.error != 0 or not 0 < abs(k) <= 4 or 2 * k % 1:
        return None
    if k % 1:
        root = np.sqrt(np.where(base.value >= 2 * base.error, base.value, np.nan))
        base, k = Plain(root, base.error / np.maximum(root, TINY) + ULP * root), 2 * k
    factors: list[Number] = [base] * int(abs(k))
    value, error = as_plain(reduce(multiply, factors))
    if k > 0:
        return Plain(value, error)
    inverse = 1 / np.where(np.abs(value) > 4 * error, value, np.nan)
    return Plain(inverse, np.abs(inverse) * (1.4 * error * np.abs(inverse) + ULP) + TINY)


def power(base: Number, exponent: Number) -> Number:
    k = as_plain(exponent)
    if isinstance(base, Plain) and (algebraic := _algebraic_power(base, k)):
        return algebraic
    sign, ln, error = as_logarithm(base)
    real = (sign > 0) | ((sign < 0) & (k.error == 0)) | ((sign == 0) & (k.value > k.error))
    ln_power = ln * k.value
    error = error * (np.abs(k.value) + k.error) + np.abs(ln) * k.error + ULP * np.abs(ln_power)
    return Logarithmic(np.where(real, np.power(sign, k.value), np.nan), ln_power, error)


def _log_gammas(z: Any) -> Any:
    """Importing SciPy for this would take longer, and more memory, than the rest of a batch."""
    if z.max() < z.size / 2 and (z == np.floor(z)).all():  # counts recur
        return _log_gammas(np.arange(1.0, z.max() + 1))[z.astype(int) - 1]
    return np.fromiter(map(lgamma, z.ravel().tolist()), float, z.size).reshape(z.shape)


def gamma(x: Number) -> Logarithmic:
    value, error = as_plain(x)
    usable = (value > 2 * error) & (value > TINY) & (value < 1e300)
    z = np.where(usable, value, 1.0)
    ln = _log_gammas(z)
    slope = np.abs(np.log(z)) + 2 / z + 1  # above |ψ| throughout the argument's range
    return Logarithmic(1.0, np.where(usable, ln, np.nan), slope * error + 4 * ULP * (np.abs(ln) + z + 4))


def _shaken(function: Callable[..., Any]) -> Callable[..., Plain]:
    """A function whose error is seen by moving each argument to both ends of its own."""

    def apply(*arguments: Number) -> Plain:
        given = [*map(as_plain, arguments)]
        values = [x.value for x in given]
        value = function(*values)
        error = SPECIAL * np.abs(value) + TINY
        for i, x in enumerate(given):
            step = x.error + 8 * ULP * np.abs(x.value)
            moved = (function(*values[:i], x.value + way * step, *values[i + 1 :]) for way in (-1, 1))
            error = error + np.maximum(*(np.abs(other - value) for other in moved))
        return Plain(value, error)

    return apply


def _indicator(indicator: type) -> Callable[[Number], Plain]:
    def decide(x: Number) -> Plain:
        if isinstance(x, Logarithmic) and indicator is not nt.Whole:
            x = Plain(x.sign, 0 * (x.ln + x.error))
        value, error = as_plain(x)
        gap = np.abs(value - np.rint(value) if indicator is nt.Whole else value)
        truth = gap == 0 if indicator is nt.Whole else TESTS[indicator](value)
        return Plain(np.where((gap > 2 * error) | (error + 0 * gap == 0), 1.0 * truth, np.nan), 0.0)

    return decide


def _absolute(x: Number) -> Number:
    return Plain(np.abs(x.value), x.error) if isinstance(x, Plain) else x._replace(sign=np.abs(x.sign))


class Algebraic(Arithmetic):
    """Plain numbers under +, ×, ÷ and √, where twice the error is a proved bound. All else is unknown."""

    table = {  # noqa: RUF012
        **dict.fromkeys(BALLS.table, lambda *_: UNKNOWN),
        **{indicator: _indicator(indicator) for indicator in TESTS},
        sp.Add: lambda *terms: reduce(add, terms),
        sp.Mul: lambda *factors: reduce(multiply, factors),
        sp.Pow: lambda base, exponent: _algebraic_power(base, exponent) or UNKNOWN,
        sp.Abs: _absolute,
    }

    def lift(self, number: Any) -> Any:
        if type(number) is fmpq:
            return Plain(*(part[0] for part in fractions([number])))
        value = np.float64(float(number))
        return (
            Plain(value, float(number.rad()) + ULP * abs(value)) if 1e-200 < abs(value) < 1e200 else UNKNOWN
        )


class Running(Algebraic):
    table = {  # noqa: RUF012
        **{function: _shaken(operation) for function, operation in Floats.table.items()},
        **{function: Algebraic.table[function] for function in (*TESTS, sp.Add, sp.Mul, sp.Abs)},
        sp.Pow: power,
        sp.exp: exp,
        sp.log: log,
        nt.Gamma: gamma,
        nt.Rising: lambda x, k: multiply(gamma(add(x, k)), power(gamma(x), Plain(-1.0, 0.0))),
    }

    def lift(self, number: Any) -> Any:
        near = super().lift(number)
        return Logarithmic(*(part[0] for part in balls([number]))) if np.isnan(near.value) else near


def fractions(column: Sequence[fmpq]) -> Plain:
    heights = np.fromiter(map(fmpq.height_bits, column), int, len(column))
    if heights.max() >= 900:
        column = [q if height < 900 else fmpq(0) for q, height in zip(column, heights, strict=True)]
    values = np.fromiter(map(float, column), float, len(column))
    # A fraction with parts below 2ʰ is over 2^(−h−20) from any other multiple of 2⁻²⁰ than itself.
    exact = ((heights <= 52) & (values == np.rint(values))) | (
        (heights <= 30) & (np.ldexp(values, 20) % 1 == 0)
    )
    return Plain(np.where(heights < 900, values, np.nan), np.where(exact, 0.0, ULP * np.abs(values)))


def balls(column: Sequence[Any]) -> Logarithmic:
    def parts(x: arb) -> tuple[float, float, float]:
        if x.is_zero():
            return 0.0, 0.0, 0.0
        ln = abs(x).log()
        return 1.0 if x > 0 else -1.0 if x < 0 else np.nan, float(ln), float(ln.rad()) + ULP * abs(float(ln))

    return Logarithmic(*np.array([parts(arb(x)) for x in column]).T)


ALGEBRAIC, RUNNING = Algebraic(), Running()
