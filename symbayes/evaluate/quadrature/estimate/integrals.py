"""An integral in up to three dimensions, by Gauss's rule in mpmath."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from math import inf, log, prod
from typing import Any

import numpy as np
from flint import arb
from mpmath import mp
from sympy import Expr

from symbayes.evaluate.arithmetics.grids import Grid
from symbayes.evaluate.arithmetics.multiprecision import MPMATH, to_ball, to_mpf
from symbayes.evaluate.closed import Closed
from symbayes.evaluate.enclosure import Estimated
from symbayes.evaluate.functions import function_of
from symbayes.evaluate.quadrature.cores import summed
from symbayes.evaluate.quadrature.estimate.panels import Panel, Splits, panels
from symbayes.evaluate.quadrature.estimate.search import Mode, Scout
from symbayes.evaluate.quadrature.rules import legendre, tensor_rule

MAX_OPERATIONS = 3e8  # of one run
SLOWNESS = 10  # of mpmath beside Arb
RUNS = ((), 0.5), ((0.3,), 0.45)  # the first cuts and the share of each one's splits


def estimate_integral(integral: Expr, closed: Closed, bits: int) -> Estimated:
    """Call it at some more than `bits` of precision."""
    with np.errstate(all="ignore"):
        f = Scout(integral, closed)
        return around(f, f.modes(), closed, bits)


def around(f: Scout, modes: Sequence[Mode], closed: Closed, bits: int) -> Estimated:
    if not modes:
        return Estimated(arb.nan(), "no point was found at which the integrand is not 0")
    if not f.falls_off(modes[0].centre, 4096):
        return Estimated(arb.nan(), "the integrand does not fall off, and its integral may diverge")
    modes = [mode for mode in modes if mode.log_mass > modes[0].log_mass - bits * log(2) - 10]
    function = function_of(f.chart.integrand, [a.symbol for a in f.chart.axes], Grid(MPMATH), closed)
    # A tail may look like a power series in floats and not be one, so a second attempt cuts every tail off.
    aim, open_ends, obstacle = bits, f.dimensions > 1, ""
    while True:
        runs = [panels(f, modes, aim, Splits(cuts, share, open_ends)) for cuts, share in RUNS]
        if max(sum(prod(p.points) for p in run[0]) for run in runs) * f.cost > MAX_OPERATIONS and aim > 8:
            aim, obstacle = aim * 2 // 3, "the work limit for quadrature was reached"
            continue
        first, second = (_total(function, run[0], f.cost) for run in runs)
        scale, unresolved = max(run[1] for run in runs), max(run[2] for run in runs)
        if unresolved > scale - aim * log(2):
            obstacle = "the integrand has a kink, a jump or a slow tail"
        tolerance = arb(scale - min(aim, bits) * log(2)).exp()
        if obstacle or aim > bits or not abs(first - second) > 8 * tolerance:
            break
        aim, open_ends = bits + bits // 4 + 4, False
    error = 2 * abs(first - second) + tolerance + arb(max(unresolved, -1e300)).exp()
    if not error.is_finite():
        obstacle = "the integrand has no value at some point of the domain"
    return Estimated((first + second) / 2 + arb(0, error.upper()), obstacle)


def _total(function: Callable[..., Any], parts: Sequence[Panel], cost: int) -> arb:
    def rule(panel: Panel) -> arb:
        axes = (_axis(*side, n, mp.prec) for side, n in zip(panel.sides, panel.points, strict=True))
        nodes, weights = zip(*axes, strict=True)
        return to_ball(tensor_rule(function, nodes, weights))

    return summed([partial(rule, p) for p in parts], [prod(p.points) * cost * SLOWNESS for p in parts])


@lru_cache(maxsize=1024)
def _axis(lo: float, hi: float, n: int, bits: int) -> tuple[Any, Any]:
    """eᵘ at the nodes, and the weights."""
    x, w = (np.frompyfunc(to_mpf, 1, 1)(part) for part in legendre(n, bits))
    if hi - lo < inf:
        half = (mp.mpf(hi) - lo) / 2
        return np.frompyfunc(mp.exp, 1, 1)(x * half + (half + lo)), w * half
    outward = ((1 - x) + mp.exp(lo if hi == inf else -hi) * 2) / (1 + x)
    return outward if hi == inf else 1 / outward, w * (1 + 1 / outward) / (1 + x)
