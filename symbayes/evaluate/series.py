"""Sums over a discrete parameter."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes.evaluate.program import plain
from symbayes.notation import Gamma, Named, Prod, prod, rows_of, symbols_of

MAX_TERMS = 2_000_000


@lru_cache(maxsize=256)
def term_ratio(term: Expr, i: Expr) -> Expr | None:
    """t(i + 1)/t(i) as a rational function, where the term is hypergeometric."""
    ratios = []
    for factor in sp.Mul.make_args(plain(term)):
        if i not in symbols_of(factor):
            continue
        base, exponent = factor.as_base_exp()
        if i in symbols_of(exponent):
            slope = sp.expand_mul(exponent.xreplace({i: i + 1}) - exponent)
            if i in symbols_of(slope) | symbols_of(base):
                return None
            ratios.append(base**slope)
        elif (ratio := _ratio(base, i)) is not None:
            ratios.append(ratio**exponent)
        else:
            return None
    return sp.Mul(*ratios)


def _ratio(base: Expr, i: Expr) -> Expr | None:
    if isinstance(base, Prod):
        inner = term_ratio(base.args[0], i)
        return None if inner is None else prod(inner, rows_of(base.args[0]))
    if isinstance(base, Gamma):
        z = base.args[0]
        counts = {n: n.content for n in z.atoms(Named)}
        step = sp.expand_mul(z.xreplace({i: i + 1}) - z).xreplace(counts)
        if not step.is_Integer or abs(step) > 64:
            return None
        return sp.Mul(*(z + j for j in range(step))) / sp.Mul(*(z - j - 1 for j in range(-step)))
    return base.xreplace({i: i + 1}) / base if base.is_polynomial(i) else None


def sum_by_ratios(ratio: Callable[[int], Any], lo: int, hi: int) -> tuple[Any, Any]:
    """t(hi)/t(lo), and the sum of t(i)/t(lo) for lo ≤ i < hi, split in halves to keep fractions short."""
    if hi - lo == 1:
        return ratio(lo), fmpq(1)
    middle = (lo + hi) // 2
    (first, left), (second, right) = sum_by_ratios(ratio, lo, middle), sum_by_ratios(ratio, middle, hi)
    return first * second, left + first * right
