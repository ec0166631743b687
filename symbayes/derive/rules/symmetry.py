"""Parameters with one and the same density are in each of their k! orders with equal probability."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from math import factorial

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.term import Rewrite, Site, product

MAX_ORDERED = 14


def exchangeable(site: Site) -> Iterator[Rewrite]:
    term = site.term
    conditions = (b for b, e in site.powers.items() if isinstance(b, nt.Positive | nt.NonNegative) and e == 1)
    pairs = {b: pair for b in conditions if (pair := _pair(b))}
    ordered = sorted({x for pair in pairs.values() for x in pair}, key=str)
    if not 2 <= len(ordered) <= MAX_ORDERED or not set(ordered) <= set(term.innermost()):
        return
    rest = product({b: e for b, e in site.powers.items() if b not in pairs})
    first, *others = ordered
    if any(
        term.limits[x] != term.limits[first] or rest.xreplace({x: first, first: x}) != rest for x in others
    ):
        return
    share = sp.Rational(_orders(frozenset(ordered), set(pairs.values())), factorial(len(ordered)))
    reason = (
        "The parameters are exchangeable, so all their orders are equally probable, and these are counted."
    )
    yield site.becoming([replace(term, integrand=share * rest)], "symmetry", reason)


def _pair(condition: Expr) -> tuple[Expr, Expr] | None:
    """The lesser and the greater, if the condition is x < y."""
    (z,) = condition.args
    free = nt.parameters_of(z)
    return next(((x, y) for x in free for y in free if z == y - x), None)


def _orders(items: frozenset[Expr], pairs: set[tuple[Expr, Expr]]) -> int:
    """The linear extensions of a partial order: any item with none above it may come last."""

    @cache
    def count(left: frozenset[Expr]) -> int:
        last = (x for x in left if not any((x, y) in pairs for y in left))
        return sum(count(left - {x}) for x in last) if left else 1

    return count(items)
