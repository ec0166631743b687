"""An incomplete Beta integral with a whole parameter is a finite sum. So P(f₁ < f₂) is a fraction.

For whole a, the upper tail from t is B(a, b) Σ C(b + i − 1, i) tⁱ (1 − t)ᵇ over i < a, by a integrations
by parts. The lower tail is the same with a and b, and t and 1 − t, exchanged.
"""

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.rules.beta import Kernel, kernel
from symbayes.derive.term import Rewrite, Site, Term, product

MAX_TERMS = 25_000
MAX_TERMS_UNDER_INTEGRAL = 200


def series(site: Site) -> Iterator[Rewrite]:
    term, region = site.term, site.region
    if len(term.limits) > 2 or any(map(term.discrete, region.limits)):
        return
    for x in term.innermost():
        k = kernel(site, x)
        if not k or (k.start != 0) == (k.end != 1):
            continue
        upper = k.end == 1
        t = k.start if upper else k.end
        direct, other = [(k.a, k.b, t, 1 - t), (k.b, k.a, 1 - t, t)][:: 1 if upper else -1]
        usable = [
            s
            for s in (direct, other)
            if nt.is_constant(s[0]) and region.whole(s[0]) and site.favours(MAX_TERMS - s[0])
        ]
        short = direct in usable and site.favours(MAX_TERMS_UNDER_INTEGRAL - direct[0])
        if len(usable) == 2 and not short and site.favours(direct[0] - other[0]):
            usable.reverse()
        for choice in usable:
            # The complement would cancel under quadrature, where a small tail must come directly.
            rewrite = _rewrite(site, x, k, *choice, complement=choice is other)
            yield rewrite if choice is direct and short else replace(rewrite, kept="if closed")


def _rewrite(
    site: Site, x: Expr, k: Kernel, a: Expr, b: Expr, t: Expr, rest: Expr, complement: bool
) -> Rewrite:
    i = sp.Dummy("i", integer=True)
    whole = k.scale * nt.Beta(k.a, k.b)
    summand, span = nt.Choose(b + i - 1, i) * t**i * rest**b, (sp.S.Zero, a - 1)
    outside = site.term.without([x], product(site.apart_from(x)) * whole)
    tail = Term((-1 if complement else 1) * outside.integrand * summand, {i: span, **outside.limits})
    value = sp.Sum(summand, (i, *span))
    reason = (
        f"One exponent is a whole number, so repeated integration by parts in {x.name} ends in a finite sum."
    )
    shown = site.removing(
        x, whole * (1 - value if complement else value), "Beta tail as a finite sum", reason
    )
    return replace(shown, terms=[outside, tail] if complement else [tail])
