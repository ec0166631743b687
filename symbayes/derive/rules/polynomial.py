"""A polynomial between polynomial limits is integrated term by term, in FLINT. Chains of order
constraints on rates come out as fractions this way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from math import prod
from operator import add, mul
from typing import Any

import sympy as sp
from flint import fmpq, fmpq_mpoly_ctx
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.term import Rewrite, Site, Term, product
from symbayes.evaluate.closed import Data
from symbayes.evaluate.facts import Facts
from symbayes.evaluate.program import distinct_rows

MAX_DEGREE = 3000
MAX_TERMS = 400_000


class NotPolynomial(Exception):
    """The integrand is no polynomial with rational coefficients, or too large a one."""


@dataclass(frozen=True)
class Ring:
    """Reads expressions at the data as polynomials. `atom` gives the polynomial of a part, if it is one
    of the ring's generators."""

    context: Any
    facts: Facts
    atom: Callable[[Expr, Data], Any]

    def number(self, expr: Expr, row: Data) -> fmpq:
        value = self.facts.evaluator.exact(expr, row) if not nt.parameters_of(expr) else None
        if not isinstance(value, fmpq):
            raise NotPolynomial
        return value

    def factors(self, expr: Expr, row: Data) -> list[tuple[Any, int]]:
        """The polynomial as a product of powers, not yet multiplied out."""
        if not nt.parameters_of(expr):
            return [(self.context.constant(self.number(expr, row)), 1)]
        if (atom := self.atom(expr, row)) is not None:
            return [(atom, 1)]
        if expr.is_Mul:
            return [factor for part in expr.args for factor in self.factors(part, row)]
        if expr.is_Add:
            return [(reduce(add, (multiplied(self.factors(term, row)) for term in expr.args)), 1)]
        if expr.is_Pow and (k := self.number(expr.exp, row)).q == 1 and k >= 0:
            return [(p, n * int(k)) for p, n in self.factors(expr.base, row)]
        if isinstance(expr, nt.Prod):
            columns = tuple(nt.columns_of(expr.args[0]))
            rows = zip(*distinct_rows(columns), strict=True)
            if len(distinct_rows(columns)[1]) <= MAX_DEGREE:
                return [
                    (p, n * k)
                    for values, k in rows
                    for p, n in self.factors(expr.args[0], dict(zip(columns, values, strict=True)))
                ]
        raise NotPolynomial


def multiplied(factors: list[tuple[Any, int]]) -> Any:
    """The product, unless it proves too large on the way."""
    if sum(p.total_degree() * n for p, n in factors if len(p) > 1) > 20 * MAX_DEGREE:
        raise NotPolynomial
    result = factors[0][0].context().constant(1)
    for p, n in sorted(factors, key=lambda factor: len(factor[0])):
        if (n + 1) ** min(len(p) - 1, sum(d > 0 for d in p.degrees())) > MAX_TERMS or (
            len(p) > 1 and n > MAX_DEGREE
        ):
            raise NotPolynomial
        power = p**n
        if len(result) * len(power) > 50 * MAX_TERMS or len(result := result * power) > MAX_TERMS:
            raise NotPolynomial
    return result


def antiderivative(site: Site) -> Iterator[Rewrite]:
    term = site.term
    whole = sp.Tuple(term.integrand, *(end for ends in term.limits.values() for end in ends))
    if (
        any(map(term.discrete, term.limits))
        or nt.columns_of(whole)
        or not nt.parameters_of(whole) <= term.limits.keys()
    ):
        return
    if sp.E in site.powers or whole.has(sp.oo, -sp.oo):
        return
    try:
        value = _integrate(term, site.region.facts)
    except NotPolynomial:
        return
    fraction = site.worked("J", value, nt.sealed(term.expr))
    reason = (
        "The integrand is a polynomial, so multiplying it out and integrating each term gives a fraction."
    )
    yield Rewrite(
        "polynomial integral",
        reason,
        Term(product(site.powers), term.limits).expr,
        fraction,
        [Term(fraction, {})],
    )


def _integrate(term: Term, facts: Facts) -> fmpq:
    variables = term.outermost_first()
    context = fmpq_mpoly_ctx.get(("x", len(variables)), "lex")
    generators = dict(zip(variables, context.gens(), strict=True))
    ring = Ring(context, facts, lambda e, _: generators.get(e))
    factors = ring.factors(term.integrand, {})
    for j, x in reversed(list(enumerate(variables))):
        inside = [(p, n) for p, n in factors if p.degrees()[j] > 0]
        degrees = [sum(p.degrees()[i] * n for p, n in inside) for i in range(len(variables))]
        if max(degrees) > MAX_DEGREE or prod(d + 1 for d in degrees) > MAX_TERMS // 10:
            raise NotPolynomial
        primitive = multiplied([(context.constant(1), 1), *inside]).integral(j)
        lo, hi = (_at(primitive, j, multiplied(ring.factors(end, {}))) for end in term.limits[x])
        factors = [(p, n) for p, n in factors if p.degrees()[j] <= 0] + [(hi - lo, 1)]
    return reduce(mul, (p.coefficient(0) ** n if p else fmpq(0) ** n for p, n in factors))


def _at(polynomial: Any, j: int, value: Any) -> Any:
    """With `value` in place of the j-th variable, by Horner's rule."""
    if value.is_constant():
        return polynomial.subs({j: value.coefficient(0) if value else 0})
    return polynomial.compose(*(value if i == j else g for i, g in enumerate(polynomial.context().gens())))
