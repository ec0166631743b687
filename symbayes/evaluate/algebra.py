"""Small rewritings that leave a value alone. SymPy's `expand` and `simplify` do too much, too slowly."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import inf, prod

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes.evaluate.program import plain
from symbayes.notation import Fold, Prod, Total, is_constant, parameters_of, rows_of, symbols_of, total

MAX_DEGREE = 24


def linear(expr: Expr, x: Expr) -> tuple[Expr, Expr] | None:
    """The slope and the intercept, if the expression is linear in x."""
    if x not in symbols_of(expr):
        return sp.S.Zero, expr
    if expr == x:
        return sp.S.One, sp.S.Zero
    if expr.is_Add:
        lines = [line for term in expr.args if (line := linear(term, x))]
        if len(lines) == len(expr.args):
            return sp.Add(*(slope for slope, _ in lines)), sp.Add(*(intercept for _, intercept in lines))
    elif expr.is_Mul:
        fixed, varying = split(expr, lambda factor: x in symbols_of(factor))
        if not varying.is_Mul and (line := linear(varying, x)):
            return fixed * line[0], fixed * line[1]
    elif isinstance(expr, Total) and (line := linear(expr.args[0], x)):
        return total(line[0], rows_of(expr.args[0])), total(line[1], rows_of(expr.args[0]))
    return None


def degree(expr: Expr, x: Expr, value: Callable[[Expr], object]) -> float:
    """The degree as a polynomial in x, or infinity. `value` gives that of a constant exponent."""
    if x not in symbols_of(expr) or expr == x:
        return int(expr == x)
    if expr.is_Add or expr.is_Mul:
        return (max if expr.is_Add else sum)(degree(a, x, value) for a in expr.args)
    if isinstance(expr, Fold):
        return degree(expr.args[0], x, value) * (rows_of(expr.args[0]) if isinstance(expr, Prod) else 1)
    k = value(expr.exp) if expr.is_Pow and is_constant(expr.exp) else None
    return degree(expr.base, x, value) * int(k) if isinstance(k, fmpq) and k.q == 1 and k > 0 else inf


def split(product: Expr, test: Callable[[Expr], object]) -> tuple[Expr, Expr]:
    """The product of the factors that fail a test, and of those that pass."""
    factors = sp.Mul.make_args(product)
    return sp.Mul(*(f for f in factors if not test(f))), sp.Mul(*filter(test, factors))


def terms_of(expr: Expr, spread: Callable[[Expr], object] = parameters_of, most: int = 64) -> list[Expr]:
    """The terms, with products multiplied out over those sums that pass a test. Powers stay whole."""
    terms = []
    for term in sp.Add.make_args(expr):
        rest, _ = split(term, lambda f: f.is_Add and spread(f))
        sums = [terms_of(f, spread, most) for f in sp.Mul.make_args(term) if f.is_Add and spread(f)]
        pieces = [rest] if prod(map(len, sums)) <= most else [term]
        for parts in sums if pieces != [term] else ():
            pieces = [a * b for a in pieces for b in parts]
        terms += pieces
    return terms


def bottom_up(rewrite: Callable[[Expr], Expr], expr: Expr) -> Expr:
    """Rewrite every part that depends on a parameter, each shared part once."""

    @lru_cache(maxsize=None)  # noqa: UP033
    def visit(e: Expr) -> Expr:
        if not e.args or not parameters_of(e):
            return e
        if isinstance(e, sp.Sum):
            return plain(sp.Sum(visit(e.function), *e.limits))
        args = tuple(map(visit, e.args))
        return rewrite(e if args == e.args else e.func(*args))

    return visit(expr)


def without_cancellation(expr: Expr) -> Expr:
    """1 − w/(1 + w) as 1/(1 + w): as a difference it loses every digit, and every bound, when w is large."""
    return bottom_up(lambda e: _over_common_denominator(e) if e.is_Add else e, expr)


def one_exponential(expr: Expr) -> Expr:
    """In each product, e^(1/λ) e^(−t/λ) as e^((1 − t)/λ), and like terms of the exponent collected."""

    def merge(product: Expr) -> Expr:
        if not (product.is_Mul or isinstance(product, sp.exp)):
            return product
        rest, growth = split(product, lambda f: isinstance(f, sp.exp) and parameters_of(f))
        terms = [t for f in sp.Mul.make_args(growth) if f != 1 for t in sp.Add.make_args(f.as_base_exp()[1])]
        return rest * sp.exp(collected(terms))

    return bottom_up(merge, expr)


def _over_common_denominator(total: Expr) -> Expr:
    terms = total.args
    parts = (part for term in terms for factor in sp.Mul.make_args(term) for part in sp.Add.make_args(factor))
    if len(terms) > 6 or not any(part.could_extract_minus_sign() for part in parts):
        return total
    denominators: dict[Expr, Expr] = {}
    for factor in (f for term in terms for f in sp.Mul.make_args(term)):
        if factor.is_Pow and factor.base.is_Add and factor.exp in (-1, -2) and parameters_of(factor):
            denominators[factor.base] = max(-factor.exp, denominators.get(factor.base, 0))
    if not 0 < len(denominators) <= 3:
        return total
    below = sp.Mul(*(base**k for base, k in denominators.items()))
    pieces = [piece for term in terms for piece in distributed(term * below)]
    above = collected(pieces)
    return (
        above / below if len(sp.Add.make_args(sp.Add(*pieces))) < len(pieces) and _one_sign(above) else total
    )


def _one_sign(total: Expr) -> bool:
    return (
        not any(term.could_extract_minus_sign() for term in sp.Add.make_args(total)[1:])
        or len(total.args) < 3
    )


def distributed(product: Expr) -> list[Expr]:
    terms = [sp.S.One]
    for factor in sp.Mul.make_args(product):
        base, k = factor.as_base_exp()
        for part in [base] * k if base.is_Add and k in (1, 2) else [factor]:
            terms = [a * b for a in terms for b in sp.Add.make_args(part)]
    return terms


def collected(terms: Sequence[Expr]) -> Expr:
    """The sum, with one coefficient in the data for each function of the parameters."""
    coefficients: dict[Expr, list[Expr]] = {}
    for term in terms:
        fixed, varying = split(term, parameters_of)
        coefficients.setdefault(varying, []).append(fixed)
    return sp.Add(*(sp.Add(*parts) * varying for varying, parts in coefficients.items()))


def factored(expr: Expr) -> Expr:
    """Into irreducible factors. A high power stays whole, as SymPy stalls on one, such as e^(361/800)."""

    def is_high(exponent: Expr) -> bool:
        coefficients = (term.as_coeff_Mul()[0] for term in sp.Add.make_args(sp.expand(exponent)))
        return any(max(abs(c.p), c.q) > MAX_DEGREE for c in coefficients)

    high = {power: sp.Dummy() for power in sp.ordered(expr.atoms(sp.Pow, sp.exp)) if is_high(power.exp)}
    return sp.factor(expr.xreplace(high)).xreplace({symbol: power for power, symbol in high.items()})
