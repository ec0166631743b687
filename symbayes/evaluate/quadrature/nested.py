"""A normalising constant with no closed form, inside the integral over the parameters that it varies with.

A fixed rule takes its place, and is refined until the whole integral stops changing. That is an estimate.
"""

from collections.abc import Callable

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.errors import OutOfReach
from symbayes.evaluate.enclosure import Enclosure, Estimated
from symbayes.evaluate.evaluator import residuals
from symbayes.precision import precision

LEVELS = range(3, 9)
BY_ROW = (
    "A density's normalising constant has no closed form and differs from row to row, which is not supported."
)


def inner_parts(integral: Expr) -> list[Expr]:
    parts = integral.function.atoms(sp.Integral, sp.Sum)
    return [part for part in parts if nt.parameters_of(part) and _endless(part)]


def _endless(part: Expr) -> bool:
    return isinstance(part, sp.Integral) or part.limits[-1][2] == sp.oo


def refined(integral: Expr, bits: int, enclose: Callable[[Expr], Enclosure]) -> Enclosure:
    parts, last = inner_parts(integral), None
    if any(nt.columns_of(part) or len(part.limits) > 1 or residuals(part.function) for part in parts):
        raise OutOfReach(BY_ROW)
    for level in LEVELS:
        found = enclose(integral.xreplace({part: _rule(part, level, bits) for part in parts}))
        ball = found.ball if last is None else found.ball + arb(0, abs(found.ball - last).upper())
        if last is not None and (found.obstacle or ball.rel_accuracy_bits() >= bits - 9):
            return Estimated(ball, found.obstacle)
        last = found.ball.mid()
    return Estimated(ball, "a normalising constant does not settle")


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
