"""Solving g = x for one parameter, as a change of variable needs."""

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.algebra import factored, split
from symbayes.model.region import Region
from symbayes.notation import symbols_of

Branch = tuple[Expr, Expr]  # a solution, and the indicator of where it is one
LONGEST_RATIONAL = 40  # operations, of an expression that is multiplied out


class NotInvertible(Exception):
    """No formula was found for the solutions, or they are not isolated."""


def inverses(g: Expr, y: Expr, x: Expr, region: Region) -> list[Branch]:
    """Every y at which g = x, for almost all values of x and of the other parameters."""

    def inner(part: Expr, value: Expr, holds: Expr = sp.S.One) -> list[Branch]:
        return [(root, holds * where) for root, where in inverses(part, y, value, region)]

    if g == y:
        return [(x, sp.S.One)]
    if sum(y in symbols_of(arg) for arg in g.args) > 1 and (g.is_Add or g.is_Mul):
        return _rational(g, y, x, region)
    if g.is_Add:
        varying = next(term for term in g.args if y in symbols_of(term))
        return inner(varying, x - (g - varying))
    if g.is_Mul:
        fixed, varying = split(g, lambda factor: y in symbols_of(factor))
        return inner(varying, x / _nonzero(fixed, region))
    if isinstance(g, sp.exp):
        return inner(g.exp, sp.log(x), nt.Positive(x))
    if isinstance(g, sp.log):
        return inner(g.args[0], sp.exp(x))
    if g.is_Pow and y not in symbols_of(g.base) and region.positive(g.base):
        return inner(g.exp, sp.log(x) / _nonzero(sp.log(g.base), region), nt.Positive(x))
    u, k = (g.args[0], sp.S.One) if isinstance(g, sp.Abs) else g.as_base_exp()
    if u == g or y in symbols_of(k):
        raise NotInvertible
    if k == -1:
        return inner(u, 1 / x)
    root = x ** (1 / _nonzero(k, region))
    reached = nt.NonNegative(x) if region.positive(k) else nt.Positive(x)
    if region.nonnegative(u) or (k.is_Rational and not k.is_Integer):
        return inner(u, root, reached)
    if isinstance(g, sp.Abs) or k.is_even:
        return inner(u, root, reached) + inner(u, -root, reached)
    if k.is_odd:
        return inner(u, root, reached) + inner(u, -((-x) ** (1 / k)), nt.Positive(-x))
    raise NotInvertible


def _nonzero(factor: Expr, region: Region) -> Expr:
    if not (region.sign(factor) or region.positive(factor**2)):
        raise NotInvertible
    return factor


def _rational(g: Expr, y: Expr, x: Expr, region: Region) -> list[Branch]:
    """y/(1 − y) and y (1 − y): once cleared of fractions, of the first degree or the second."""
    above, below = g.as_numer_denom()
    level = sp.Dummy()
    if sp.count_ops(g) > LONGEST_RATIONAL or any(abs(p.exp) > 4 for p in g.atoms(sp.Pow) if p.exp.is_Number):
        raise NotInvertible
    for u in (y, *sp.ordered(e for e in g.atoms(sp.exp) if y in symbols_of(e))):
        v = sp.Dummy()
        equation = (above - level * below).xreplace({u: v})
        if y in symbols_of(equation) or not equation.is_polynomial(v):
            continue
        coefficients = [c.xreplace({level: x}) for c in sp.Poly(equation, v).all_coeffs()]
        if len(coefficients) not in (2, 3) or not _varies(g.xreplace({u: v}), v, u, region):
            continue
        if len(coefficients) == 2:
            return inverses(u, y, factored(-coefficients[1] / coefficients[0]), region)
        a, b, c = coefficients
        if nt.parameters_of(a) <= nt.parameters_of(x) and not region.zero(a):
            gap = sp.expand(b**2 - 4 * a * c)
            return [
                (root, where * nt.NonNegative(gap))
                for sign in (1, -1)
                for root, where in inverses(u, y, (sign * sp.sqrt(gap) - b) / (2 * a), region)
            ]
    raise NotInvertible


def _varies(g: Expr, v: Expr, u: Expr, region: Region) -> bool:
    """Whether the rational function is constant in v only with probability 0."""
    slope = sp.Poly(sp.together(g.diff(v)).as_numer_denom()[0], v)
    return any(region.sign(c) or region.positive(c**2) for c in slope.coeffs())
