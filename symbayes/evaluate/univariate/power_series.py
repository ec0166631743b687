"""An arithmetic of Taylor series in one variable, and what they prove of a formula on an interval.

A value is e^L · P. Powers, exponentials and gamma functions go into L, where they are nearly polynomials
however large the sample is. Sums and zeros stay in P.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial, reduce
from operator import add, mul
from typing import Any

import sympy as sp
from flint import arb, arb_series, ctx, fmpq

from symbayes import notation as nt
from symbayes.errors import OutOfReach
from symbayes.evaluate.arithmetics.balls import BALLS
from symbayes.evaluate.program import Arithmetic
from symbayes.evaluate.univariate.interval import Bounds, sign_of
from symbayes.evaluate.univariate.series import Series, by_ends, composed, without_slope
from symbayes.precision import precision

_ONE = fmpq(1)


@dataclass(slots=True)
class Scaled:
    log: Series | None
    factor: Any = _ONE  # a series or a number


def expanded(z: Any) -> Any:
    """A value as one series. A constant stays a number."""
    if not isinstance(z, Scaled):
        return z
    return z.factor if z.log is None else z.log.tightened().map(arb_series.exp) * z.factor


def _scaled(z: Any) -> Scaled:
    return z if isinstance(z, Scaled) else Scaled(None, z)


def _joined(operation: Callable[[Any, Any], Any], parts: Iterable[Any]) -> Any:
    """A number cannot stand to the left of a series."""
    return reduce(operation, sorted(parts, key=lambda part: not isinstance(part, Series)))


def _in_logs(z: Scaled) -> Scaled:
    """With all but its sign in L, if it has a sign."""
    if isinstance(z.factor, Series) and (p := z.factor.signed()).sign:
        size = (p if p.sign > 0 else p * -1).map(arb_series.log)
        return Scaled(size if z.log is None else size + z.log, fmpq(p.sign))
    return z


def _multiply(*factors: Any) -> Any:
    if any(not isinstance(z, Scaled) and z == 0 for z in factors):  # a false indicator
        return fmpq(0)
    parts = [*map(_scaled, factors)]
    logs = [z.log for z in parts if z.log is not None]
    return Scaled(reduce(add, logs) if logs else None, _joined(mul, (z.factor for z in parts)))


def _add(*terms: Any) -> Scaled:
    """The term that leads at the centre lends its L to the sum."""
    parts = [*map(_scaled, terms)]

    def level(z: Scaled) -> float:
        size = arb(z.factor.over[0] if isinstance(z.factor, Series) else z.factor).abs_upper()
        return float(size.log() + (0 if z.log is None else z.log.at[0])) if size > 0 else float("-inf")

    leader = max(parts, key=level) if any(z.log is not None for z in parts) else parts[0]
    if leader.log is None:
        return Scaled(None, _joined(add, map(expanded, parts)))
    below = Scaled(leader.log * -1)
    rest = (z.factor if z is leader else expanded(_multiply(z, below)) for z in parts)
    return Scaled(leader.log, _joined(add, rest))


def _log(z: Any) -> Any:
    z = _scaled(z)
    size = z.factor.signed().map(arb_series.log) if isinstance(z.factor, Series) else arb(z.factor).log()
    return size if z.log is None else z.log + size


def _whole_power(z: arb_series, n: int) -> arb_series:
    if n < 0 and not sign_of(z[0]):
        return without_slope(arb.nan(), z.prec)
    return (z if n > 0 else z.inv()) ** abs(n)


def _power(base: Any, exponent: Any) -> Any:
    if not (isinstance(exponent, fmpq) and exponent.q == 1):
        return Scaled(_joined(mul, [_log(base), expanded(exponent)]))
    if exponent == 0:
        return fmpq(1)
    z = base if abs(exponent) <= 2 else _in_logs(base)
    if isinstance(z.factor, Series):
        factor = (z.factor.signed() if exponent < 0 else z.factor).map(partial(_whole_power, n=int(exponent)))
    else:
        factor = BALLS.table[sp.Pow](z.factor, exponent)
    return Scaled(None if z.log is None else z.log * exponent, factor)


def _absolute(z: Scaled) -> Scaled:
    if not isinstance(z.factor, Series):
        return Scaled(z.log, abs(z.factor))
    p = z.factor.signed()
    return Scaled(z.log, p * p.sign if p.sign else p.map(lambda s: without_slope(abs(s[0]), s.prec)))


def _indicator(kind: type, z: Scaled) -> Any:
    p = expanded(z).tightened()
    steady = p.over[0].is_finite() and not p.over[0].contains_integer() if kind is nt.Whole else p.sign
    if steady:
        return BALLS.table[kind](p.over[0])
    return Scaled(None, p.map(lambda s: without_slope(arb(0.5, 0.5), s.prec)))


def _ln_gamma(z: arb_series) -> arb_series:
    """For z > 0, ψ and all its derivatives are monotone. Arb's own series is far wider on a ball."""
    if not z[0] > 0:
        return without_slope(arb.nan(), z.prec)
    coefficients = by_ends(arb_series.lgamma, z)
    if not sign_of(coefficients[1]):  # the least value of Γ may lie between the ends
        coefficients[0] += coefficients[1] * arb(0, z[0].rad())
    return composed(coefficients, z)


def _gamma(z: Any) -> Any:
    return Scaled(expanded(z).signed().map(_ln_gamma)) if isinstance(z, Scaled) else arb(z).gamma()


def _rising(x: Any, k: Any) -> Any:
    below = _gamma(x)
    return _multiply(_gamma(_add(x, k)), _power(below, fmpq(-1)) if isinstance(x, Scaled) else 1 / below)


def _phi(z: arb_series) -> arb_series:
    return (z * (-1 / arb(2).sqrt())).erfc() / 2


def _mills(z: arb_series) -> arb_series:
    """Φ(z) e^(z²/2) is ∫ e^(zt − t²/2) dt/√(2π) over t > 0, so all its derivatives increase."""
    if not z[0].is_finite():
        return without_slope(arb.nan(), z.prec)
    with precision(ctx.prec + 2 * z.prec * int(float(z[0].abs_upper().log1p()) * 1.5 + 1)):  # they cancel
        return composed(by_ends(lambda s: _phi(s) * (s * s / 2).exp(), z), z)


def _normal_cdf(z: Scaled) -> Scaled:
    """On the left, its decay goes into L."""
    s = expanded(z)
    return Scaled(s * s * fmpq(-1, 2), s.map(_mills)) if s.at[0] < 0 else Scaled(None, s.map(_phi))


def _normal_mass(lo: Any, hi: Any) -> Scaled:
    """From the nearer tail."""
    if _joined(add, [expanded(lo), expanded(hi)]).at[0] > 0:
        lo, hi = (_TABLE[sp.Mul](z, fmpq(-1)) for z in (hi, lo))
    return _add(_TABLE[nt.Phi](hi), _TABLE[sp.Mul](_TABLE[nt.Phi](lo), fmpq(-1)))


def _of_last(name: str, function: Callable[..., arb_series]) -> Callable[..., Scaled]:
    def apply(*arguments: Any) -> Scaled:
        *fixed, z = arguments
        if any(isinstance(x, Scaled) for x in fixed):
            raise OutOfReach(f"there is no rule for the derivatives of {name} in its shape")
        return Scaled(None, expanded(z).map(partial(function, *map(arb, fixed))))

    return apply


def _or_constant(operation: type, rule: Callable[..., Any]) -> Callable[..., Any]:
    def apply(*arguments: Any) -> Any:
        return (rule if Scaled in map(type, arguments) else BALLS.table[operation])(*arguments)

    return apply


_OF_LAST: dict[type, Callable[..., arb_series]] = {
    sp.sin: arb_series.sin,
    sp.cos: arb_series.cos,
    sp.atan: arb_series.atan,
    nt.OneMinusExp: lambda z: arb_series([-(-z[0]).expm1(), *(-(-z).exp()).coeffs()[1:]], prec=z.prec),
    nt.GammaP: partial(arb_series.gamma_lower, regularized=1),
    nt.GammaQ: partial(arb_series.gamma_upper, regularized=1),
    nt.BetaI: partial(arb_series.beta_lower, regularized=1),
}
_RULES: dict[type, Callable[..., Any]] = {
    sp.Add: _add,
    sp.Mul: _multiply,
    sp.Pow: _power,
    sp.exp: lambda z: Scaled(expanded(z)),
    sp.log: lambda z: Scaled(None, _log(z)),
    sp.Abs: _absolute,
    nt.Gamma: _gamma,
    nt.Rising: _rising,
    nt.Phi: _normal_cdf,
    nt.NormalMass: _normal_mass,
    nt.Zeta: lambda s, a: _of_last("ζ", lambda a, s: s.zeta(a))(a, s),
    **{kind: partial(_indicator, kind) for kind in (nt.Positive, nt.NonNegative, nt.Vanishes, nt.Whole)},
    **{function: _of_last(function.__name__, rule) for function, rule in _OF_LAST.items()},
}
_TABLE = {operation: _or_constant(operation, rule) for operation, rule in _RULES.items()}


class PowerSeries(Arithmetic):
    table = _TABLE

    def fold(self, multiply: bool, parts: Iterable[tuple[Any, Any]], depth: int) -> Any:
        if multiply:
            parts = ((_in_logs(z) if isinstance(z, Scaled) else z, count) for z, count in parts)
        return super().fold(multiply, parts, depth)


POWER_SERIES = PowerSeries()


def bounds_of(value: Any) -> Bounds:
    """Where f has a sign and a part in L, its slope and its bend are read from ln|f|."""
    if not isinstance(value, Scaled):
        return _ranging(arb(value), central=arb(value), curvature=arb(0), flat=True)
    z = value if value.log is None else _in_logs(value)
    f = expanded(z).tightened()
    known = {"central": f.at[0], "curvature": _ranging(2 * abs(f.over[2])).high}
    if z.log is None or isinstance(z.factor, Series) or not (sign := sign_of(arb(z.factor))):
        return _ranging(f.over[0], **known, **_shape(f))
    g = z.log.tightened()
    if not g.over[0].is_finite():
        return Bounds()
    low, high = (abs(z.factor) * end.exp() for end in (g.over[0].lower(), g.over[0].upper()))
    known["central"] = f.at[0] * sign
    return Bounds(_ranging(low).low, _ranging(high).high, **known, **_shape(g)).times(sign)


def _ranging(ball: arb, **more: Any) -> Bounds:
    return Bounds(ball.lower(), ball.upper(), **more) if ball.is_finite() else Bounds()


def _shape(g: Series) -> dict[str, Any]:
    slope = g.over[1]
    flat = slope.is_finite() and slope.contains(0) and slope.rad() <= 4 * g.at[1].rad()
    return {"slope": sign_of(slope), "bend": sign_of(g.over[2]), "flat": flat}
