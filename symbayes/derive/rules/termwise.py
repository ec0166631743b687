"""The integral of a sum is the sum of the integrals."""

from collections.abc import Iterator
from dataclasses import replace
from math import comb, prod

import sympy as sp

from symbayes.derive.term import Rewrite, Site, product
from symbayes.notation import parameters_of

FEW, MANY = 8, 5000


def few_terms(site: Site) -> Iterator[Rewrite]:
    return _multiplied_out(site, range(FEW + 1))


def many_terms(site: Site) -> Iterator[Rewrite]:
    """Only for one long sum, such as a prior on listed values, or a handful of short ones."""
    return _multiplied_out(site, range(FEW + 1, MANY))


def _multiplied_out(site: Site, sizes: range) -> Iterator[Rewrite]:
    variables = site.term.limits.keys()
    sums = {
        b: int(k)
        for b, k in site.powers.items()
        if b.is_Add and k.is_Integer and k > 0 and parameters_of(b) & variables
    }
    size = prod(comb(len(base.args) + k - 1, k) for base, k in sums.items())
    if not sums or size not in sizes or (size > 64 and list(sums.values()) != [1]):
        return
    # A short sum of distinct pieces, such as a mixture, goes first; 1 − x is better left as it is.
    base = max(sums, key=lambda b: (sp.count_ops(b), sp.default_sort_key(b)))
    pieces = sp.S.One
    for _ in range(sums[base]):
        pieces = sp.Add(*(a * b for a in sp.Add.make_args(pieces) for b in base.args))
    rest = product({b: e for b, e in site.powers.items() if b != base})
    terms = [replace(site.term, integrand=rest * piece) for piece in pieces.args]
    rewrite = site.becoming(terms, "linearity", "The integrand is a sum, which is integrated term by term.")
    yield replace(rewrite, kept="if fewer")
