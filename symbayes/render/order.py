"""The order in which terms and factors are written: 1 − f, n − k + 1, fᵏ (1 − f)ⁿ⁻ᵏ."""

import re
from collections.abc import Iterable
from typing import Any

import sympy as sp
from sympy import Expr

from symbayes.notation import Choose, Fold, Indicator, Power, Ratio, Simplex, parameters_of

OPERATORS = (sp.Integral, sp.Sum, sp.Product, Fold)


def is_negative(expr: Expr) -> bool:
    """Whether the expression is written with a leading minus."""
    if expr.is_Mul:
        return sum(map(is_negative, expr.args)) % 2 == 1
    return bool(expr.is_Number and expr.is_extended_negative)


def as_power(expr: Expr) -> tuple[Expr, Expr]:
    return (expr.args[0], expr.args[1]) if isinstance(expr, sp.Pow | Power) else (expr, sp.S.One)


def ordered_terms(terms: Iterable[Expr]) -> list[Expr]:
    terms = sorted(terms, key=lambda t: (t.is_Number, is_negative(t), t.has(*OPERATORS), _names(t)))
    degrees = [_degree(term) for term in terms]
    if min(degrees, default=0) < 0 or all(_is_monomial(term) for term in terms):
        terms.sort(key=lambda term: -_degree(term))  # a series in 1/n, or a polynomial
    lead = next((i for i, term in enumerate(terms) if not is_negative(term)), 0)
    return terms[lead : lead + 1] + terms[:lead] + terms[lead + 1 :]


def ordered_factors(factors: Iterable[Expr]) -> list[Expr]:
    return sorted(factors, key=_place)


def _place(factor: Expr) -> tuple[Any, ...]:
    base = as_power(factor)[0]
    late = (Indicator, Simplex, *OPERATORS)
    kind = 0 if isinstance(base, Choose) else 2 if base.is_Function or isinstance(base, Ratio) else 1
    return (
        isinstance(base, sp.Integral | sp.Sum),
        isinstance(base, OPERATORS),
        isinstance(base, late),
        bool(parameters_of(factor)),
        bool(_names(factor)),
        not factor.is_Number,
        isinstance(base, sp.exp),
        kind,
        _names(base),
        base.is_Add,
    )


def _names(expr: Expr) -> tuple[str, ...]:
    """The names in the expression, spelt so that p2 sorts before p10."""
    return tuple(sorted(re.sub(r"\d+", lambda m: m[0].zfill(9), s.name) for s in expr.atoms(sp.Symbol)))


def _degree(term: Expr) -> Expr:
    powers = map(as_power, sp.Mul.make_args(term))
    return sum((exponent for base, exponent in powers if base.is_Symbol and exponent.is_Rational), sp.S.Zero)


def _is_monomial(term: Expr) -> bool:
    return all(f.is_Number or as_power(f)[0].is_Symbol for f in sp.Mul.make_args(term))
