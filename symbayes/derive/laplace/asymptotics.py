"""The higher terms about an inner mode of one variable, as formulas."""

from math import factorial

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.laplace import series
from symbayes.derive.laplace.local import Local
from symbayes.evaluate.algebra import linear
from symbayes.evaluate.arithmetics.jets import unit

MOST_TERMS = 4  # a later one fills a page


def in_derivatives(derivatives: list[Expr], curvature: Expr) -> list[Expr]:
    """The terms of size 1/n, 1/n², …, from the log integrand's derivatives of order 3, 4, … at the mode."""

    def moment(monomial: int) -> Expr:
        m = monomial // unit(0)
        return sp.S.Zero if m % 2 else sp.factorial2(m - 1) / curvature ** (m // 2)

    forms = [{}, {}, {}, *({m * unit(0): d / factorial(m)} for m, d in enumerate(derivatives, 3))]
    return series.terms(forms, moment, nt.rational)


def closed_terms(local: Local, order: int) -> list[Expr]:
    """In the data's symbols and the mode, so that the powers of 1/n show. Empty if there is no formula."""
    face = local.peak.face
    if len(face.coordinates) != 1 or face.distances or local.curvature is None or local.modes.found.peaks[1:]:
        return []
    (x,), found = face.coordinates, []
    slope = local.log.diff(x, 2)
    for _ in range(2 * min(order, MOST_TERMS)):
        slope = slope.diff(x)
        found.append(local.formula_at_mode(slope, any_length=True))
    if None in found:
        return []
    bend, *higher = (through_mode(local, d) for d in (local.curvature[0, 0], *found))
    return [*map(local.oriented, in_derivatives(higher, bend))]


def through_mode(local: Local, expr: Expr) -> Expr:
    """With a datum in terms of the mode, as k = n p̂, so that the mode stays fixed while n grows."""
    if not local.modes.formulas or len(local.point) > 1:
        return expr
    ((parameter, mode),) = local.point.items()
    above, below = sp.fraction(local.modes.formulas[parameter])
    for datum in sorted(nt.symbols_of(above) - nt.symbols_of(below), key=str):
        if below != 1 and (line := linear(above, datum)) and line[0].is_Number:
            return local.oriented(expr.xreplace({datum: (mode * below - line[1]) / line[0]}))
    return expr
