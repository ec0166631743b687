"""Two large powers that all but cancel, written as one."""

from dataclasses import replace
from functools import lru_cache
from itertools import permutations

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.algebra import linear, split
from symbayes.evaluate.quadrature.charts import Chart


@lru_cache(maxsize=64)
def kernel(chart: Chart) -> tuple[Expr, Chart]:
    """The integrand's constant factor, and the rest."""
    factor, rest = split(paired(chart.integrand), nt.parameters_of)
    return factor, replace(chart, integrand=rest)


@lru_cache(maxsize=64)
def paired(product: Expr) -> Expr:
    """Aᵖ (λA + ρ)^q as λ^q A^(p + q) (1 + ρ/λA)^q, where p and q are large and cancel.

    Apart, each power changes as fast as the sample is large; together they do not. The identity needs
    A > 0, and λ^q to have a value. A is a line in a positive variable, so the constant factor is given no
    value where its slope or its intercept is not positive.
    """
    factors = sp.Mul.make_args(product)
    powers = [f for f in factors if f.is_Pow and nt.is_constant(f.exp) and len(nt.parameters_of(f)) == 1]
    for first, second in permutations(powers, 2):
        (a, p), (b, q), (x,) = first.args, second.args, nt.parameters_of(first)
        terms = [t for e in (p, q) for t in sp.Add.make_args(sp.expand_mul(e)) if not t.is_number]
        if len([t for t in sp.Add.make_args(sp.Add(*terms)) if not t.is_number]) >= len(terms) - 1:
            continue
        lines = linear(a, x), linear(b, x)
        if a.is_Add and b.is_Add and lines[0] and lines[1] and lines[1][0] != 0:
            if any(c.could_extract_minus_sign() or c == 0 for c in lines[0]):
                continue
            ratio = lines[1][0] / lines[0][0]
            rest = sp.expand_mul(lines[1][1] - ratio * lines[0][1])
            if not rest.could_extract_minus_sign():  # the other order may do without a difference
                pair = ratio**q * a ** sp.expand_mul(p + q) * (1 + rest / ratio / a) ** q
                positive = sp.Mul(*map(nt.Positive, lines[0]))
                return sp.Mul(*(f for f in factors if f not in (first, second))) * pair / positive
    return product
