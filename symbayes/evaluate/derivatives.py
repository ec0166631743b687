"""Derivatives, in forms that can be bounded as well as the function itself."""

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.algebra import split


def log_derivative(expr: Expr, x: Expr) -> Expr:
    if x not in nt.symbols_of(expr):
        return sp.S.Zero
    if expr.is_Mul:
        return sp.Add(*(log_derivative(factor, x) for factor in expr.args))
    if isinstance(expr, nt.Prod):
        return nt.total(log_derivative(expr.args[0], x), nt.rows_of(expr.args[0]))
    if isinstance(expr, sp.exp):
        return expr.exp.diff(x)
    if expr.is_Pow:
        return expr.exp * log_derivative(expr.base, x) + expr.exp.diff(x) * sp.log(expr.base)
    return expr.diff(x) / expr


def derivative(expr: Expr, x: Expr) -> Expr:
    """A share such as eˣ/(1 + eˣ) stays whole as a factor, so that it is still seen to be bounded."""
    if x not in nt.symbols_of(expr):
        return sp.S.Zero
    if expr.is_Add:
        return sp.Add(*(derivative(term, x) for term in expr.args))
    if isinstance(expr, nt.Total):
        return nt.total(derivative(expr.args[0], x), nt.rows_of(expr.args[0]))
    if not expr.is_Mul:
        return expr.diff(x)
    rest, share = split(expr, lambda f: isinstance(f, sp.exp) or (f.is_Pow and f.exp == -1))
    others = (expr / factor * derivative(factor, x) for factor in sp.Mul.make_args(rest))
    return sp.Add(expr * log_derivative(share, x), *others)


def may_jump(expr: Expr, x: Expr) -> bool:
    """Whether the expression or its slope may jump as x moves, which no derivative would show."""
    return any(x in nt.symbols_of(part) for part in expr.atoms(nt.Indicator, sp.Abs))
