"""Keeping formulas short: like terms together, common factors out, and the data under names."""

from collections.abc import Callable

import sympy as sp
from sympy import Expr

from symbayes.evaluate.algebra import collected, split, terms_of
from symbayes.notation import is_constant, parameters_of, symbols_of

Namer = Callable[[str, Expr], Expr]


def tidy(expr: Expr, name: Namer) -> Expr:
    """0.06τ + nτ as cτ, and 1 + 1/v as (v + 1)/v."""
    if not parameters_of(expr):
        return name("c", expr) if is_constant(expr) else expr
    if expr.is_Mul:
        fixed, varying = split(expr, parameters_of)
        return sp.Mul(tidy(fixed, name), *(tidy(f, name) for f in sp.Mul.make_args(varying)))
    if expr.is_Pow and expr.exp.is_Integer:
        return tidy(expr.base, name) ** expr.exp
    if not expr.is_Add:
        return expr
    common = _common_factor(expr.args)
    inner = collected(terms_of(sp.Add(*(term / common for term in expr.args))))
    parts = (split(term, parameters_of) for term in sp.Add.make_args(inner))
    return common * sp.Add(*(tidy(fixed, name) * varying for fixed, varying in parts))


def _common_factor(terms: tuple[Expr, ...]) -> Expr:
    tables = [dict(f.as_base_exp() for f in sp.Mul.make_args(term) if parameters_of(f)) for term in terms]
    lowest = {}
    for base in dict.fromkeys(base for table in tables for base in table):
        exponents = [table.get(base, sp.S.Zero) for table in tables]
        if all(e.is_Rational for e in exponents) and (
            base.is_positive or all(e.is_Integer for e in exponents)
        ):
            lowest[base] = min(exponents)
    # Clearing many different denominators would multiply the length of the formula.
    few = sum(base.is_Add and e.is_negative for base, e in lowest.items()) <= 1
    shared = {base for base in lowest if all(base in table for table in tables)}
    return sp.Mul(
        *(
            base**e
            for base, e in lowest.items()
            if base in shared or (few and (base.is_positive or base.is_Add))
        )
    )


def monomial(term: Expr, x: Expr, name: Namer) -> tuple[Expr, Expr] | None:
    """c and k, if the term is c · xᵏ."""
    fixed, varying = split(term, lambda f: x in symbols_of(f))
    if varying.as_base_exp()[0] != x:
        fixed, varying = split(tidy(term, name), lambda f: x in symbols_of(f))
    powers = [f.as_base_exp() for f in sp.Mul.make_args(varying)]
    k = sp.Add(*(e for _, e in powers))
    return (fixed, k) if all(base == x for base, _ in powers) and x not in symbols_of(k) else None
