"""Two runs that share no node and no rounding, and what their difference says of the error."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import ParamSpec, TypeVar

import numpy as np
from flint import arb
from numpy.typing import NDArray

from symbayes.read.syntax import Node

Array = NDArray[np.float64]
Index = NDArray[np.intp]
Mask = NDArray[np.bool_]
Points = dict[str, Array]  # a column of values for each coordinate: "mu", "p[2]"
Logs = tuple[Array, Array]  # the logarithms of some values, and of their errors

P = ParamSpec("P")
T = TypeVar("T")

EPSILON = float(np.finfo(float).eps)


class NoRoute(Exception):
    """The referee cannot vouch for any value. The message says why, as a clause."""


class Invalid(NoRoute):
    """The model has no meaning, as where a probability passes 1."""


class Diverges(NoRoute):
    """An integrand does not fall off towards an end of its range."""


class OverBudget(NoRoute):
    """The work passes its limit, which counts densities and never seconds."""


@dataclass
class Run:
    """The second run also moves each inexact result by a few ulps, so that cancellation shows as an error."""

    second: bool
    seed: int = 0
    panels: int = 16  # with which the quadrature of one variable begins
    tolerance: float = 1e-11
    budget: float = 1e8
    windows: dict[str, Array] = field(default_factory=dict)  # ends of short runs of a coordinate's integers
    strict: bool = True  # an argument outside its domain is a fault, and not just a point of density 0
    constants: dict[Node, Array] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.random = np.random.default_rng([self.seed, self.second])

    def spend(self, work: float) -> None:
        self.budget -= work
        if self.budget < 0:
            raise OverBudget("its integral passes the referee's work limit")


def quietly(f: Callable[P, T]) -> Callable[P, T]:
    """ln 0 is the logarithm of an impossible point, and no cause for a warning."""

    @wraps(f)
    def quiet(*args: P.args, **kwargs: P.kwargs) -> T:
        with np.errstate(all="ignore"):
            return f(*args, **kwargs)

    return quiet


def pooled(runs: Sequence[tuple[float, float]], loosest: float = 0.3) -> arb:
    """One ball from the logarithms of each run's value and error."""
    values, errors = np.array(runs).T
    if np.isnan(runs).any() or values.max() == np.inf:
        raise NoRoute("a density is infinite, or overflows a float")
    if (top := values.max()) == -np.inf:
        return arb(0)
    if errors.min() > top + np.log(30 * loosest):
        raise Diverges("its integral does not settle")
    shares = np.exp(values - top)
    radius = 4 * np.ptp(shares) + np.exp(errors.max() - top) + 8 * EPSILON * (1 + abs(top))
    if radius > loosest:
        raise NoRoute("independent runs agree on no digit")
    return arb(shares.mean(), radius) * arb(top).exp()


def ln_sum(terms: Array, rows: Index, count: int) -> Array:
    """The logarithm of the sum of exp(terms) in each of `count` rows."""
    top = np.full(count, -np.inf)
    np.maximum.at(top, rows, terms)
    shift = np.where(np.isfinite(top), top, 0)
    return shift + np.log(np.bincount(rows, np.exp(terms - shift[rows]), count))


def close(a: Array, b: Array) -> Mask:
    """Equal but for rounding, as 0.1 + 0.2 and 0.3 are."""
    return np.asarray((a == b) | (abs(a - b) < 64 * EPSILON * np.minimum(abs(a), abs(b))))


def snapped(x: Array) -> Array:
    return np.where(close(x, np.round(x)), np.round(x), x)
