"""Mills's ratio M(x) = ∫ exp(−xt − t²/2) dt over t > 0, on complex discs. It gives Φ without underflow.

M′ = xM − 1, and the integral shows that no derivative is larger at x than it is at Re x.
"""

from functools import lru_cache
from math import pi, sqrt

import numpy as np
from flint import acb, arb

from symbayes.evaluate.arithmetics import taylor as t
from symbayes.evaluate.arithmetics.taylor import EPS, Array, Taylor
from symbayes.precision import precision

FAR, TERMS = 30, 10
# |M⁽¹⁰⁾| ≤ 945 √(π/2) where Re x ≥ 0, and the nearest point of the grid is within √2/4. So Taylor's
# remainder is below 10⁻⁸. As much again covers the rounding.
TRUNCATION = 2e-8


@lru_cache(maxsize=1 << 14)
def _series(point: complex) -> list[complex]:
    """Taylor's coefficients: k cₖ = x cₖ₋₁ + cₖ₋₂, from the differential equation."""
    with precision(192):
        x = acb(point)
        value = (x / arb(2).sqrt()).erfc() * (x * x / 2).exp() * (arb.pi() / 2).sqrt()
        terms = [value, x * value - 1]
        for k in range(2, TERMS):
            terms.append((x * terms[-1] + terms[-2]) / k)
        return [complex(c) if c.rad() < 1e-20 else np.nan for c in terms]


def _on_the_right(x: Array) -> tuple[Array, Array]:
    """The value and its error. Far out, three integrations by parts give |M − 1/x| < 3/|x|³:
    h = exp(−t²/2) has |h″(0)| = 1, and h″ has the total variation 1 + 4e^(−3/2) < 2."""
    far = ~(np.abs(x) < FAR)
    grid = np.where(far, 0, np.round(2 * x) / 2)
    points, places = np.unique(grid, return_inverse=True)
    value = 0 * x
    for coefficients in np.array([_series(complex(p)) for p in points]).T[::-1]:
        value = value * (x - grid) + coefficients[places].reshape(x.shape)
    return np.where(far, 1 / x, value), np.where(far, (3 / np.abs(x) ** 2 + EPS) / np.abs(x), TRUNCATION)


def ratio(z: Taylor) -> Taylor:
    """On the left, M(x) = √(2π) exp(x²/2) − M(−x).

    For real x, M″ = ∫ t² exp(−xt − t²/2) dt. For x > 0 that is below 2/x³ and √(π/2) < 1.26. For any x it
    is below the integral over the whole line, √(2π) (1 + x²) exp(x²/2), where √(2π) < 2.51.
    The slope xM − 1 errs by |x| times the value's error.
    """
    x = np.asarray(z.c, complex)
    left = x.real < 0
    value, error = _on_the_right(np.where(left, -x, x))
    whole = np.where(left, sqrt(2 * pi) * np.exp(np.where(left, x * x / 2, 0)), 0)
    value, error = np.where(left, whole - value, value), error + np.abs(whole) * EPS * (1 + z.size**2)
    least = x.real - z.radius * (1 + EPS)
    curvature = np.where(
        least > 0, np.minimum(2 / least**3, 1.26), 2.51 * (1 + least**2) * np.exp(least**2 / 2)
    )
    remainder = curvature * z.radius**2 / 2 + error + (error * z.size + EPS) * z.radius
    return t.composed(z, value, x * value - 1, remainder * (1 + 1e-9))
