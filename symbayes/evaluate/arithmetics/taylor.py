"""First-order Taylor models on complex discs, in arrays of floats rounded outwards.

A model (c, g, r) says that a function differs from c + Σ gⱼεⱼ by at most r wherever every |εⱼ| ≤ 1.
Linear parts cancel as they do in the function. So the overestimate for n observations on a disc of
radius h is of order nh², not nh, and a peak costs the same number of discs whatever n is.

These models only bound errors; no digit of a result is computed with them. Failure is `nan` or `inf`.

Rounding: each r ends with a term EPS · (|c| + radius), which covers the rounding of c, of g and of the sums
that bound them. An overflow leaves `inf` or `nan` in r. An underflow loses less than TINY, so it is covered
unless something large then multiplies it: only a slope is at that risk, and `composed` allows for it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

Array = Any
EPS = 2.0**-46  # 64 units in the last place, for operations that are good to 4
TINY = 1e-280  # covers underflow


@dataclass(frozen=True)
class Taylor:
    c: Array
    g: dict[int, Array]
    r: Array

    @cached_property
    def size(self) -> Array:
        return np.abs(self.c)

    @cached_property
    def spread(self) -> Array:
        return sum(map(np.abs, self.g.values()), 0.0)

    @cached_property
    def radius(self) -> Array:
        return self.spread + self.r

    def __neg__(self) -> "Taylor":
        return Taylor(-self.c, {j: -g for j, g in self.g.items()}, self.r)

    def __add__(self, other: "Taylor") -> "Taylor":
        return rounded(self.c + other.c, _merged(self.g, other.g), self.r + other.r)

    def __sub__(self, other: "Taylor") -> "Taylor":
        return self + -other

    def __mul__(self, other: "Taylor") -> "Taylor":
        """(c + δ)(c′ + δ′) = cc′ + cδ′ + c′δ + δδ′."""
        g = _merged({j: g * other.c for j, g in self.g.items()}, {j: g * self.c for j, g in other.g.items()})
        r = self.size * other.r + other.size * self.r + self.radius * other.radius
        slack = EPS * (self.size + self.radius) * (other.size + other.radius)
        return Taylor(self.c * other.c, g, r + slack + TINY)

    def widened(self, r: Array) -> "Taylor":
        return Taylor(self.c, self.g, (self.r + r) * (1 + EPS))


def _merged(first: dict[int, Array], second: dict[int, Array]) -> dict[int, Array]:
    return first | {j: g + first[j] if j in first else g for j, g in second.items()}


def rounded(c: Array, g: dict[int, Array], r: Array) -> Taylor:
    """The model, widened by the rounding errors of the step that made it."""
    raw = Taylor(c, g, r)
    model = Taylor(c, g, r + EPS * (raw.size + raw.radius))
    model.__dict__.update(size=raw.size, spread=raw.spread)
    return model


def constant(c: Array) -> Taylor:
    return Taylor(c, {}, EPS * np.abs(c))


def choose(condition: Array, first: Taylor, second: Taylor) -> Taylor:
    g = {j: np.where(condition, first.g.get(j, 0), second.g.get(j, 0)) for j in first.g | second.g}
    return Taylor(np.where(condition, first.c, second.c), g, np.where(condition, first.r, second.r))


def unless(trouble: Array) -> Array:
    """A widening that spoils a model where there is trouble."""
    return np.where(trouble, np.nan, 0.0)


def composed(z: Taylor, value: Array, slope: Array, remainder: Array) -> Taylor:
    """f(z), from f(c), f′(c) and a bound on |f(z) − f(c) − f′(c)(z − c)| over the disc.
    The value and the slope may each be off by a few units in the last place, or by an underflow."""
    r = np.abs(slope) * z.r + remainder + TINY * (1 + z.radius)
    return rounded(value, {j: g * slope for j, g in z.g.items()}, r)


def _exp_remainder(z: Taylor) -> Array:
    """|e^c| (e^R − 1 − R), without overflow where e^c is tiny and R is huge.
    It is e^(Re c + R) times 1 − (1 + R) e^(−R), which is at most R²/2."""
    radius = z.radius * (1 + EPS)
    share = np.minimum(radius * radius / 2, 1 + EPS - (1 + radius) * np.exp(-radius))
    return np.exp(z.c.real + radius + EPS * (z.size + radius)) * share


def exp(z: Taylor) -> Taylor:
    value = np.exp(z.c)
    return composed(z, value, value, _exp_remainder(z))


def expm1(z: Taylor) -> Taylor:
    """The real part of e^c − 1 is a difference, whose smaller term 1 − cos(Im c) is below |c| and 2."""
    return composed(z, np.expm1(z.c), np.exp(z.c), _exp_remainder(z) + EPS * np.minimum(z.size, 2))


def closeness(z: Taylor) -> Array:
    """The disc's radius over its distance from 0: below 1, the function has no zero on it."""
    return z.radius / z.size * (1 + EPS)


def log_modulus(z: Taylor) -> Taylor:
    """A logarithm up to an imaginary constant, which is all that a modulus needs.
    For |s| ≤ q < 1, |ln(1 + s) − s| ≤ −ln(1 − q) − q, term by term."""
    q = closeness(z)
    return composed(z, np.log(z.size), 1 / z.c, -np.log1p(-q) - q + EPS)


def log(z: Taylor) -> Taylor:
    """The principal logarithm, on discs that keep off its cut. From a centre on the right, the nearest
    point of the cut is 0. The angle is at most π, and so errs by less than 4 EPS."""
    modulus = log_modulus(z)
    off_cut = (z.c.real > 0) | (np.abs(np.imag(z.c)) > z.radius * (1 + EPS))
    return Taylor(modulus.c + 1j * np.angle(z.c), modulus.g, modulus.r + 4 * EPS + unless(~off_cut))


def reciprocal(z: Taylor) -> Taylor:
    """1/c(1 + s) = (1 − s + s²/(1 + s))/c. The slope −1/c² is applied in two steps, since it underflows
    long before 1/c does. The margin on q keeps 1 − q from being all rounding."""
    q, value = closeness(z), 1 / z.c
    r = (z.r / z.size + q * q / (1 - q)) / z.size + TINY + unless(~(q < 1 - 1e-9))
    return rounded(value, {j: -(g * value) * value for j, g in z.g.items()}, r)


def sin(z: Taylor) -> Taylor:
    """|sin″ z| ≤ cosh(Im z)."""
    height = np.cosh(np.abs(np.imag(z.c)) + z.radius)
    return composed(z, np.sin(z.c), np.cos(z.c), height * (z.radius**2 / 2 + EPS))


def atan(z: Taylor) -> Taylor:
    """Its cuts run away from ±i, and |atan″ z| = 2|z|/|z − i|²|z + i|². Near ±i, the rounding of 1 + c²
    moves the slope by less than EPS |c| times that."""
    c, radius = z.c, z.radius * (1 + EPS)
    off_cuts = (np.abs(c.real) > radius) | (np.abs(np.imag(c)) + radius < 1 - 1e-9)
    curvature = 2 * (z.size + radius) / ((np.abs(c - 1j) - radius) * (np.abs(c + 1j) - radius)) ** 2
    remainder = curvature * radius * (radius / 2 + EPS * z.size) + EPS + unless(~off_cuts)
    return composed(z, np.arctan(c), 1 / (1 + c * c), remainder)


def _principal_log(c: Array) -> Array:
    """NumPy's complex logarithm takes four times as long as its two real parts."""
    return np.log(np.abs(c)) + 1j * np.angle(c) if np.iscomplexobj(c) else np.log(c)


def softplus(z: Taylor, height: Array) -> Taylor:
    """ln(1 + eᶻ) where |Im z| ≤ height, with cuts straight up from iπ and down from −iπ.

    Its second derivative has modulus 1/2(cosh x + cos y). Its first is (1 + tanh(z/2))/2, where
    |tanh(z/2)|² = (cosh x − cos y)/(cosh x + cos y). Each bounds the remainder, at the least |x| and the
    largest |y|. A gap of 10⁻³ keeps the disc off the cuts, and |1 + e^∓z| above 1/32. So rounding is
    magnified less than 64 times in the value and the slope, and stays below 10⁻⁹ in the gap.
    """
    right, radius = z.c.real > 0, z.radius * (1 + EPS)
    small = np.exp(np.where(right, -z.c, z.c))
    cosh = np.cosh(np.clip(np.abs(z.c.real) * (1 - EPS) - radius, 0, 700))
    cos = np.cos(np.minimum(height * (1 + EPS), np.pi))
    gap = np.where(cosh + cos > 1e-3, cosh + cos, np.nan)
    remainder = np.minimum(radius / (4 * gap), np.sqrt(np.maximum(1, (cosh - cos) / gap))) * radius
    value, slope = _principal_log(1 + small) + right * z.c, np.where(right, 1, small) / (1 + small)
    return composed(z, value, slope, remainder * (1 + 1e-9) + 64 * EPS * (1 + np.abs(slope) * radius))


def total(z: Taylor) -> Taylor:
    """The sum along the first axis. In any order, n terms err by less than n units of their sizes."""
    shape = np.broadcast_shapes(np.shape(z.c), np.shape(z.radius))

    def summed(x: Array) -> Array:
        return np.broadcast_to(x, shape).sum(axis=0)

    rounding = shape[0] * 2.0**-52 * summed(z.size + z.radius)
    return Taylor(summed(z.c), {j: summed(g) for j, g in z.g.items()}, summed(z.r) + rounding)
