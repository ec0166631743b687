"""Differentiation under the integral sign."""

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.families import log_derivative


def derivative(expr: Expr, x: Expr) -> Expr:
    """An integrand keeps its shape, times its logarithmic derivative, so that quadrature can bound it."""
    if x not in nt.symbols_of(expr):
        return sp.S.Zero
    if isinstance(expr, sp.Integral):
        *inner, (y, lo, hi) = expr.limits
        f = sp.Integral(expr.function, *inner) if inner else expr.function
        moving = [(end, sign * end.diff(x)) for end, sign in [(hi, 1), (lo, -1)] if x in nt.symbols_of(end)]
        inside = (sp.Integral(term, (y, lo, hi)) for term in sp.Add.make_args(derivative(f, x)) if term != 0)
        return sp.Add(*inside, *(speed * f.xreplace({y: end}) for end, speed in moving))
    if not any(x in nt.symbols_of(part) for part in expr.atoms(sp.Integral)):
        return expr * log_derivative(expr, x) if expr.is_Mul else expr.diff(x)
    stand_ins = [sp.Dummy(real=True) for _ in expr.args]
    outer, back = expr.func(*stand_ins), dict(zip(stand_ins, expr.args, strict=True))
    return sp.Add(
        *(
            outer.diff(u).xreplace(back) * derivative(arg, x)
            for u, arg in back.items()
            if x in nt.symbols_of(arg)
        )
    )
