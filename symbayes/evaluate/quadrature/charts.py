"""Changes of variable that put an integral on a product of simple axes.

A plain axis is u in [0, 1]. A logarithmic axis is u = ln w over a half-line or the whole line: it carries
an infinite range or a singular end off to infinity, where the integrand is a power of w or smaller.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import inf
from typing import Literal

import sympy as sp
from sympy import Expr

from symbayes.evaluate.algebra import one_exponential, without_cancellation
from symbayes.evaluate.program import plain
from symbayes.notation import symbols_of

Kind = Literal["plain", "geometric", "lower end", "upper end", "both ends"]
Sides = tuple[tuple[float, float], ...]  # a box: the range of u on each axis


@dataclass(frozen=True)
class Axis:
    symbol: Expr  # u itself on a plain axis, and w = eᵘ on a logarithmic one
    lo: float
    hi: float
    parameter: Expr

    @property
    def logarithmic(self) -> bool:
        return self.lo == -inf


@dataclass(frozen=True)
class Chart:
    axes: tuple[Axis, ...]
    integrand: Expr  # with the Jacobian, so that it is integrated over u
    points: tuple[Expr, ...]  # each parameter, in the axes' symbols


def _axis(x: Expr, lo: Expr, hi: Expr, kind: Kind, place: int) -> tuple[Axis, Expr, Expr]:
    """The axis, x on it, and dx/du. Each map is monotone and onto; a geometric one has no value unless
    the two ends have one sign."""
    w = sp.Symbol(f"·{place}", positive=True)
    line, half_line, unit = (Axis(w, *ends, x) for ends in [(-inf, inf), (-inf, 0.0), (0.0, 1.0)])
    if lo == -sp.oo and hi == sp.oo:
        return line, (w - 1 / w) / 2, (w + 1 / w) / 2
    if lo == -sp.oo or hi == sp.oo:
        return line, lo + w if hi == sp.oo else hi - w, w
    width = hi - lo
    match kind:
        case "geometric":
            point = lo * sp.exp(w * sp.log(hi / lo))
            return unit, point, point * sp.log(hi / lo)
        case "lower end":
            return half_line, lo + width * w, width * w
        case "upper end":
            return half_line, hi - width * w, width * w
        case "both ends":
            return line, (lo + hi * w) / (1 + w), width * w / (1 + w) ** 2
    return unit, lo + width * w, width


@lru_cache(maxsize=256)
def chart(integral: Expr, kinds: tuple[Kind, ...]) -> Chart:
    """Inner limits may depend on outer variables, so the variables are changed from the inside out.
    A normalising constant inside the integrand may bind the same symbol, and keeps it."""
    integrand, axes = one_exponential(plain(integral.function)), []
    points = [x for x, _, _ in integral.limits]
    for place, ((x, lo, hi), kind) in enumerate(zip(integral.limits, kinds, strict=True)):
        axis, point, jacobian = _axis(x, plain(lo), plain(hi), kind, place)
        binders = {part: part for part in integrand.atoms(sp.Integral, sp.Sum) if x not in symbols_of(part)}
        integrand = integrand.xreplace(binders | {x: point}) * jacobian
        points = [p.xreplace({x: point}) for p in points]
        axes.append(axis)
    return Chart(tuple(axes), without_cancellation(integrand), tuple(points))
