"""Arrays of the processor's longest floats, each with a proved bound on its relative error.

Where the significand has 64 bits this is just enough for 15 digits, at a twentieth of Arb's cost. Only
+, −, ×, ÷ and √ are trusted, which IEEE 754 rounds correctly; exp and log are built from them, and any other
function goes through Arb. Use it under `vouched()`, which raises FloatingPointError where there is no bound.

Errors are counted in units of rounding and to first order. None may pass MOST_ERROR where it is used
nonlinearly, and MARGIN covers the higher orders and the rounding of the errors themselves.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache, reduce
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.arithmetics.balls import BALLS
from symbayes.evaluate.arithmetics.taylor import Array
from symbayes.evaluate.program import Arithmetic, Batch, Rows
from symbayes.precision import precision

# PowerPC's long double is a pair of doubles, whose operations are not correctly rounded.
Long: Any = np.longdouble if np.finfo(np.longdouble).nmant in (63, 112) else np.float64
BITS = min(int(np.finfo(Long).nmant) + 1, 64)
UNIT = 2.0**-BITS
MOST_ERROR, MARGIN = 2.0 ** (BITS - 30), 1.01
ROWS_AT_ONCE = 16
STEPS = 256  # of the table of exponentials, in each power of 2


@contextmanager
def vouched() -> Iterator[None]:
    """No bound survives an overflow, an underflow or a division by zero. Nor does one hold unless the
    processor rounds to nearest at full length: WSL 1 starts the x87 unit at 53 bits, and any library
    can change it later, so it is tried anew each time."""
    one, step = Long(1), Long(2.0 ** -int(np.finfo(Long).nmant))
    if not (one + step * 0.75 - one == step and one + step * 0.25 == one):
        raise FloatingPointError
    with precision(96), np.errstate(all="raise"):
        yield


@dataclass(frozen=True)
class Rounded:
    """The true number is value · 2^shift · (1 + δ), where |δ| ≤ error · UNIT."""

    value: Array
    error: Array = 0.0
    shift: int = 0
    sign: int = 0  # 1 or −1 if no entry has the other sign

    def __getitem__(self, part: slice | int) -> "Rounded":
        error = self.error[part] if np.ndim(self.error) else self.error
        return Rounded(self.value[part], error, self.shift, self.sign)

    @property
    def unshifted(self) -> Array:
        return np.ldexp(self.value, self.shift) if self.shift else self.value

    @property
    def small_error(self) -> Array:
        if not np.max(self.error) < MOST_ERROR:
            raise FloatingPointError
        return self.error


def rounded(numbers: Any) -> Rounded:
    """From balls or fractions, through two doubles. Call it at more than BITS of precision."""
    exact, shift = np.asarray(_each(arb)(numbers), object), 0
    high = exact.astype(float)
    if not np.all((np.abs(high) > 1e-60) & (np.abs(high) < 1e60) | (exact == 0)):
        twos = np.asarray(_each(_binade)(exact), int)
        shift = int(top) if abs(top := twos.max()) > 200 else 0
        near_one = rounded(exact * _each(lambda k: arb(2) ** -k)(twos))
        return Rounded(np.ldexp(near_one.value, twos - shift), near_one.error, shift, near_one.sign)
    rest = exact - high
    low = np.asarray(rest, float)
    lost = np.asarray(_each(arb.abs_upper)(rest - low), float)
    value, error = high.astype(Long) + low, (low != 0) + lost / np.maximum(np.abs(high), 1e-60) / UNIT
    return Rounded(value, float(np.max(error)) if np.max(error) < 2 else error, shift, _sign(value))


def _binade(x: arb) -> int:
    if x.is_zero():
        return 0
    mantissa, exponent = x.mid().man_exp() if x.is_finite() else (0, 0)
    if not mantissa or abs(exponent) > 1 << 28:
        raise FloatingPointError
    return int(exponent + mantissa.bit_length())


def balls(x: Rounded) -> Any:
    mantissa, twos = np.frexp(x.value)
    high = np.asarray(mantissa, float)
    radius = np.abs(high) * (x.small_error + 2**-30) * UNIT * MARGIN
    return _each(lambda a, b, r, k: (arb(a, r) + b) * arb((1, k)), 4)(
        high, np.asarray(mantissa - high, float), radius, twos + x.shift
    )


def _each(function: Callable[..., Any], arguments: int = 1) -> Any:
    return np.frompyfunc(function, arguments, 1)


def _sign(value: Array) -> int:
    return 1 if np.min(value) >= 0 else -1 if np.max(value) <= 0 else 0


def _double(x: Array) -> Array:
    """For the size of an error, where an underflow does no harm."""
    with np.errstate(under="ignore"):
        return np.abs(np.asarray(x, float))


def _times(x: Rounded, y: Rounded) -> Rounded:
    return Rounded(x.value * y.value, x.error + (y.error + 1), x.shift + y.shift, x.sign * y.sign)


def _plus(x: Rounded, y: Rounded) -> Rounded:
    """Each term's error is weighted by its size over the sum's. Terms of one sign have weights that sum
    to 1, up to the 2⁻⁵⁰ by which a double may miss."""
    x, y = (x, y) if x.shift >= y.shift else (y, x)
    other = np.ldexp(y.value, y.shift - x.shift) if y.shift < x.shift else y.value
    total, sign, (first, second) = (
        x.value + other,
        x.sign * (x.sign == y.sign),
        (x.small_error, y.small_error),
    )
    if sign and (worst := max(np.max(first), np.max(second))) <= 4:
        return Rounded(total, worst + 1, x.shift, sign)
    share = _double(x.value / total)
    error = share * first + ((1 + 2.0**-50 - share) if sign else _double(other / total)) * second
    return Rounded(total, error + 1, x.shift, sign or _sign(total))


def _smallest_first(operation: Callable[[Rounded, Rounded], Rounded]) -> Callable[..., Rounded]:
    return lambda *operands: reduce(operation, sorted(operands, key=lambda x: np.size(x.value)))


add = _smallest_first(_plus)


def _rescaled(x: Rounded) -> Rounded:
    size = int(np.frexp(np.max(np.abs(x.value)))[1])
    return Rounded(np.ldexp(x.value, -size), x.error, x.shift + size, x.sign) if abs(size) > 64 else x


@cache
def _tables() -> tuple[Array, Any, Any, list[Any]]:
    """2^(j/STEPS); ln 2/STEPS as a short part and a rest; and 1/6!, …, 1/2!."""
    with precision(160):
        step = arb.const_log2() / STEPS
        short = round(float(step) * 2**30) / 2**30
        series = [rounded(1 / arb(k).fac()).value for k in range(6, 1, -1)]
        return (
            rounded([(j * step).exp() for j in range(STEPS)]).value,
            Long(short),
            rounded(step - short).value,
            series,
        )


def exp(x: Rounded) -> Rounded:
    """2^(k/STEPS) (1 + r + … + r⁶/6!). The table and the last sum each err by a unit, and since
    |r| < 1/700 all else errs by less than a tenth of one. An error in x is passed on times |x|. So is that of
    k · rest, two units of less than 2⁻²² |x|; k · short is exact, as it has 29 + 22 bits at most."""
    powers, short, rest, series = _tables()
    z = x.unshifted
    if not np.max(size := _double(z)) < 2**20:
        raise FloatingPointError
    k = np.rint(np.asarray(z, float) * (STEPS / np.log(2)))
    r = (z - k * short) - k * rest  # the first difference is exact
    twos, j = np.divmod(k.astype(np.int32), STEPS)
    shift = int(top) if abs(top := np.max(twos)) > 200 else 0
    value = powers[j] + powers[j] * (r + r * r * reduce(lambda total, c: total * r + c, series))
    return Rounded(np.ldexp(value, twos - shift), 2.1 + size * (x.small_error + 2.0**-20), shift, 1)


def log(x: Rounded) -> Rounded:
    """A guess y from the C library, which is not trusted: ln x = y + ln(1 + δ), where δ = x e^(−y) − 1.
    For |δ| < 2⁻³⁴, ln(1 + δ) is within one unit of δ."""
    mantissa, twos = np.frexp(x.value)
    guess = np.asarray(np.log(np.asarray(mantissa, float)) + (twos + x.shift) * np.log(2), Long)
    near = _times(x, exp(Rounded(-guess)))
    delta = near.unshifted - 1
    if not np.max(_double(delta)) < 2.0**-34:
        raise FloatingPointError
    value = guess + delta
    return Rounded(value, 1 + (near.small_error + 1) / _double(value), 0, _sign(value))


class Log1p(nt.Internal):
    """ln(1 + x), in one piece because a large power would multiply the rounding of 1 + x."""


@lru_cache(maxsize=64)
def with_log1p(expr: Expr) -> Expr:
    return expr.replace(
        lambda e: e.is_Pow and e.base.is_Add and 1 in e.base.args and not e.exp.is_number,
        lambda e: sp.exp(e.exp * Log1p(e.base - 1)),
    )


def log1p(x: Rounded) -> Rounded:
    """For 0 ≤ x < 1/4 it is 2(s + s³/3 + …) at s = x/(2 + x) < 1/9, whose ten terms leave a tenth of a unit.
    s errs by two units, the series by less than two, and x's own error is passed on at most whole."""
    z = x.unshifted
    small = (z >= 0) & (z < 0.25)
    value, error = np.empty_like(z), np.empty(z.shape)
    own = np.broadcast_to(x.small_error, z.shape)
    s = z[small] / (2 + z[small])
    square = s * s
    series = reduce(lambda total, k: (total + Long(1) / k) * square, range(19, 1, -2), Long(0))
    value[small], error[small] = 2 * (s + s * series), own[small] + 4
    if np.any(large := ~small):
        rest = log(_plus(Rounded(z[large], own[large], 0, x.sign), Rounded(Long(1), sign=1)))
        value[large], error[large] = rest.value, rest.error
    return Rounded(value, error, 0, x.sign)


def _natural_power(base: Rounded, n: Array) -> Rounded:
    """By repeated squaring, for one whole number or one in each row."""
    result, square = None, _rescaled(base) if np.max(n) > 4 else base
    while True:
        if np.any(odd := n % 2 == 1):
            factor = square
            if not np.all(odd):
                factor = Rounded(
                    np.where(odd, square.unshifted, 1), square.error * odd, 0, int(square.sign > 0)
                )
            result = factor if result is None else _times(result, factor)
        if not np.any(n := n // 2):
            return result or Rounded(Long(1), sign=1)
        square = _times(square, square)
        square = Rounded(square.value, square.error, square.shift, 1)
        square = _rescaled(square) if np.max(n) > 2 else square


def _reciprocal(x: Rounded) -> Rounded:
    return Rounded(1 / x.value, x.small_error + 1, -x.shift, x.sign)


def _root(x: Rounded) -> Rounded:
    return Rounded(np.sqrt(x.value * 2 if x.shift % 2 else x.value), x.small_error / 2 + 1, x.shift // 2, 1)


def power(base: Rounded, exponent: Rounded) -> Rounded:
    k = exponent.unshifted
    plain = np.size(k) <= ROWS_AT_ONCE and not np.any(exponent.error) and np.max(np.abs(k)) < 2**20
    if plain and not np.any(2 * k % 1) and exponent.sign:
        base, k = (_root(base), 2 * k) if np.any(k % 1) else (base, k)
        raised = _natural_power(base, np.abs(k).astype(int))
        return _reciprocal(raised) if exponent.sign < 0 else raised
    return exp(_times(exponent, log(base)))


def _by_arb(function: Callable[..., Any]) -> Callable[..., Rounded]:
    return lambda *args: rounded(_each(function, len(args))(*map(balls, args)))


def rising(x: Rounded, k: Rounded) -> Rounded:
    if np.size(k.value) > 1 or k.error or k.shift or k.value % 1 or not 0 < k.value <= 300:
        return _by_arb(BALLS.table[nt.Rising])(x, k)
    return _rescaled(reduce(_times, (_plus(x, Rounded(Long(j), sign=1)) for j in range(int(k.value.item())))))


def _total(x: Rounded, axis: int) -> Rounded:
    """In any order of addition, n terms err by at most n − 1 units of the sum of their sizes."""
    value, steps = np.sum(x.value, axis=axis, keepdims=True), x.value.shape[axis] - 1
    if x.sign and (worst := np.max(x.error)) <= 64:
        return Rounded(value, worst + steps, x.shift, x.sign)
    error = np.sum(np.abs(x.value) * (x.small_error + steps), axis=axis, keepdims=True) / value
    return Rounded(value, _double(error), x.shift, x.sign)


def weighted_total(x: Rounded, weights: Rounded) -> Rounded:
    """Along the axis of the weights."""
    return (
        _total(_times(x, weights), int(np.argmax(weights.value.shape)))
        if weights.value.size > 1
        else _times(x, weights)
    )


def _product(x: Rounded) -> Rounded:
    """Relative errors add, with one unit for each multiplication."""
    errors = (
        np.broadcast_to(x.error, x.value.shape).sum(axis=0) if np.ndim(x.error) else x.error * len(x.value)
    )
    value = np.prod(x.value, axis=0)
    return _rescaled(Rounded(value, errors + (len(x.value) - 1), x.shift * len(x.value), int(x.sign > 0)))


class Extended(Arithmetic):
    """Inputs are arrays of `dimensions` axes; rows of data run along further axes in front of them."""

    table = {op: _by_arb(function) for op, function in BALLS.table.items()} | {
        sp.Add: add,
        sp.Mul: _smallest_first(_times),
        sp.Pow: power,
        sp.exp: exp,
        sp.log: log,
        Log1p: log1p,
        nt.Rising: rising,
        sp.Abs: lambda x: Rounded(np.abs(x.value), x.small_error, x.shift, 1),
    }

    def __init__(self, dimensions: int) -> None:
        self.dimensions = dimensions

    def lift(self, number: Any) -> Rounded:
        return rounded(number)

    def batches(self, rows: Rows, depth: int) -> Sequence[Batch]:
        shape = (-1,) + (1,) * (self.dimensions + depth)
        # Rows alike share a batch, so that an exponent of 0 or 1 is one number in it.
        order = sorted(range(len(rows[1])), key=lambda i: (rows[1][i], [*map(_kind, rows[0][i])]))
        entries, counts = np.array(rows[0], object)[order], np.array(rows[1])[order]
        parts = (slice(i, i + ROWS_AT_ONCE) for i in range(0, len(counts), ROWS_AT_ONCE))
        return [([rounded(c.reshape(shape)) for c in entries[p].T], counts[p].reshape(shape)) for p in parts]

    def fold(self, multiply: bool, parts: Iterable[tuple[Any, Any]], depth: int) -> Rounded:
        def spread(x: Rounded, counts: Array) -> Rounded:
            value = np.broadcast_to(x.value, np.broadcast_shapes(np.shape(x.value), counts.shape))
            return Rounded(value, x.error, x.shift, x.sign)

        if multiply:
            return reduce(_times, (_product(spread(_natural_power(x, n), n)) for x, n in parts))
        return reduce(_plus, (_total(_times(x, Rounded(n.astype(Long), sign=1)), 0)[0] for x, n in parts))


def _kind(entry: Any) -> int:
    return int(entry) if type(entry) is fmpq and entry in (0, 1) else 2
