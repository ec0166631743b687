"""∫ exp(−(xᵀAx + 2bᵀx + c)/2) dx = √((2π)ᵏ/|A|) exp(−(c − bᵀA⁻¹b)/2), for many coefficients at once.

One at a time, each would lengthen the formula manifold. Here FLINT takes the determinants, as polynomials in
the precisions. By the Cauchy–Binet formula their coefficients are positive, so nothing in them cancels.
"""

from collections.abc import Iterator, Sequence
from math import comb
from typing import Any

import sympy as sp
from flint import fmpq, fmpq_mpoly_ctx
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.rules.gaussian import kernel
from symbayes.derive.term import Rewrite, Site, Term, by_variables, product
from symbayes.evaluate.algebra import linear, split, terms_of

FEWEST, MAX_MONOMIALS = 3, 3000
Square = tuple[Expr, fmpq, list[fmpq]]  # −w q (c₁x₁ + … + cₖxₖ + d)²/2, as w, q and the c with d last


def integral(site: Site) -> Iterator[Rewrite]:
    term = site.term
    kernels = {x: kernel(site, x) for x in term.innermost() if term.limits[x] == (-sp.oo, sp.oo)}
    xs = [x for x, k in kernels.items() if k and k.polynomial == 1 and not k.probit][::-1]
    rest, part = by_variables(site.powers, xs)
    if len(xs) < FEWEST or set(part) != {sp.E}:
        return
    terms = terms_of(part[sp.E], lambda f: nt.parameters_of(f) & set(xs))
    tied = [nt.parameters_of(t) & set(xs) for t in terms]
    if max(map(len, tied)) < FEWEST:  # as in a hierarchy, whose leaves go one by one
        return
    squares = [_square(t, xs, site) for t, free in zip(terms, tied, strict=True) if free]
    weights = list(dict.fromkeys(s[0] for s in squares if s and s[0] != 1))
    if None in squares or comb(len(xs) + 1 + len(weights), len(weights)) > MAX_MONOMIALS:
        return
    if not (minors := _last_minors([*filter(None, squares)], weights)):
        return
    scale = minors[0].leading_coefficient()
    det, bordered = (_as_expr(p / scale, weights, site) for p in minors)
    free = sp.Add(*(t for t, free in zip(terms, tied, strict=True) if not free))
    value = (2 * sp.pi) ** sp.Rational(len(xs), 2) * sp.exp(free - bordered / det / 2)
    value *= site.name("c", nt.rational(scale)) ** -sp.S.Half * det**-sp.S.Half
    reason = (
        "The exponent is a quadratic form in the coefficients, with matrix A: the integral is √((2π)ᵏ/|A|) "
        "times the integrand's peak, and both come from determinants."
    )
    left = Term(product(part), {x: term.limits[x] for x in xs}).expr
    rest_of_term = term.without(xs, product(rest) * value)
    yield Rewrite("multivariate Gaussian integral", reason, left, value, [rest_of_term])


def _square(term: Expr, xs: Sequence[Expr], site: Site) -> Square | None:
    factor, square = split(term, lambda f: nt.parameters_of(f) & set(xs))
    if not (square.is_Pow and square.exp == 2) or not all(lines := [linear(square.base, x) for x in xs]):
        return None
    fixed, weight = split(-2 * factor, nt.parameters_of)
    parts = [fixed, *(line[0] for line in lines if line), square.base.xreplace(dict.fromkeys(xs, sp.S.Zero))]
    values = [site.region.facts.value(e) if nt.is_constant(e) else None for e in parts]
    q, *row = [v for v in values if v is not None] or [None]
    return (weight, q, row) if None not in values and site.region.positive(weight) and q >= 0 else None


def _last_minors(squares: Sequence[Square], weights: Sequence[Expr]) -> tuple[Any, Any] | None:
    """|A|, and the determinant of A bordered by b and c, by Bareiss's elimination. None if A is singular."""
    ring = fmpq_mpoly_ctx.get(("w", max(1, len(weights))), "lex")
    of = {sp.S.One: ring.constant(1), **dict(zip(weights, ring.gens(), strict=False))}
    size = len(squares[0][2])
    m = {
        (i, j): sum((of[w] * (q * row[i] * row[j]) for w, q, row in squares), ring.constant(0))
        for i in range(size)
        for j in range(i, size)
    }
    pivot = ring.constant(1)
    for k in range(size - 1):
        if not m[k, k]:
            return None
        m, pivot = {(i, j): (m[k, k] * m[i, j] - m[k, i] * m[k, j]) / pivot for i, j in m if i > k}, m[k, k]
    return pivot, m[size - 1, size - 1]


def _as_expr(polynomial: Any, weights: Sequence[Expr], site: Site) -> Expr:
    return sp.Add(*(
        site.name("c", nt.rational(c)) * sp.Mul(*(w ** int(k) for w, k in zip(weights, powers, strict=False)))
        for powers, c in polynomial.terms()
    ))  # fmt: skip
