"""A normalising constant with no closed form, inside the integral over the parameters that it varies with.

A fixed rule takes its place, and is refined until the whole integral stops changing. That is an estimate.
"""

from collections.abc import Callable
from math import exp

import numpy as np
import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.errors import OutOfReach
from symbayes.evaluate.enclosure import Enclosure, Estimated
from symbayes.evaluate.evaluator import GUARD_BITS, Evaluator, residuals
from symbayes.evaluate.quadrature.ascent import Points, climb
from symbayes.evaluate.quadrature.charts import chart
from symbayes.evaluate.quadrature.unconstrained import Unconstrained
from symbayes.precision import precision

INF = arb.pos_inf()
LEVELS = range(3, 9)
BY_ROW = (
    "A density's normalising constant has no closed form and differs from row to row, which is not supported."
)


def inner_parts(integral: Expr) -> list[Expr]:
    parts = integral.function.atoms(sp.Integral, sp.Sum)
    return [part for part in parts if nt.parameters_of(part) and _endless(part)]


def _endless(part: Expr) -> bool:
    return isinstance(part, sp.Integral) or part.limits[-1][2] == sp.oo


def refined(
    integral: Expr, evaluator: Evaluator, bits: int, enclose: Callable[[Expr], Enclosure]
) -> Enclosure:
    parts, last = inner_parts(integral), None
    if any(nt.columns_of(part) or len(part.limits) > 1 or residuals(part.function) for part in parts):
        raise OutOfReach(BY_ROW)
    for level in LEVELS:
        found = enclose(ruled := integral.xreplace({part: _rule(part, level, bits) for part in parts}))
        with precision(bits + GUARD_BITS):
            change = INF if last is None else abs(found.ball - last).upper()
            ball, last = found.ball + arb(0, change), found.ball.mid()
            reached = ball.rel_accuracy_bits()
            if not found.ball.is_finite():
                return Estimated(ball, found.obstacle)
            settled = ball.is_finite() and (found.obstacle or reached >= bits - 9)
            if settled or level == LEVELS[-1]:
                missed = _missed(integral, ruled, evaluator.trusting, min(bits, max(reached, 4)), abs(last))
                if settled and missed < 4 * ball.rad():
                    return Estimated(ball + arb(0, missed), found.obstacle)
                if not (ball := ball + arb(0, 4 * missed)).is_finite():
                    break
    return Estimated(ball, "a normalising constant does not settle")


def _missed(integral: Expr, ruled: Expr, evaluator: Evaluator, bits: int, size: arb) -> arb:
    """What the fixed rule is known to miss, for its levels agree if they all miss a far peak or a tail.
    At the integrand's peak, and at some points far apart, the inner part is done in full."""
    with np.errstate(all="ignore"):
        f = Unconstrained(ruled, evaluator.balls(bits))
        directions = np.unique(np.vstack([np.eye(f.dimensions), np.ones(f.dimensions)]), axis=0)
        spread = np.vstack([np.zeros(f.dimensions), *(r * directions for r in (-5, -2, 2, 5))])
        ends, heights = climb(f.log_in_u, spread)
    place = {axis.symbol: nt.Datum(f"·{j}") for j, axis in enumerate(f.chart.axes)}
    whole = chart(integral, ("both ends",) * f.dimensions).integrand

    def gap(u: Points, relative: bool = False) -> arb:
        at = evaluator.extended({w: arb(exp(x)).fmpq() for w, x in zip(place.values(), u, strict=True)})
        true, fixed = (at.enclose(e.xreplace(place), bits).ball for e in (whole, f.chart.integrand))
        known = (true - fixed).abs_lower() if true.is_finite() else INF
        return known / abs(true).max(abs(fixed)) if relative and 0 < known < INF else known

    peak = gap(np.clip(ends[heights.argmax()], -700, 700), relative=True) * size
    return (peak + 3**f.dimensions * sum(map(gap, spread))).upper()


def _rule(part: Expr, level: int, bits: int) -> Expr:
    """Takahasi and Mori's double-exponential rule, of step 2^−level; for a sum, its first terms."""
    ((x, lo, hi),) = part.limits
    if isinstance(part, sp.Sum):
        return sp.Sum(part.function, (x, lo, lo + (4 << level)))
    step, s = fmpq(1, 1 << level), sp.Dummy("s", positive=True)
    if lo == -sp.oo and hi == sp.oo:
        point, slope = (s - 1 / s) / 2, (s + 1 / s) / 2
    elif lo == -sp.oo or hi == sp.oo:
        point, slope = lo + s if hi == sp.oo else hi - s, s
    else:
        point, slope = (lo + hi * s) / (1 + s), (hi - lo) * s / (1 + s) ** 2
    with precision(bits + 32):
        reach = int(float(arb(bits + 10 * level).asinh() / step))
        ts = [arb(k * step) for k in range(-reach, reach + 1)]
        nodes = nt.Column("s", tuple(t.sinh().exp().mid().fmpq() for t in ts))
        weights = nt.Column("w", tuple((t.cosh() * step).mid().fmpq() for t in ts))
    return nt.Total((part.function.xreplace({x: point}) * slope).xreplace({s: nodes}) * weights)
