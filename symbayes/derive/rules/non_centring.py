"""θ ~ Normal(μ, τ) as θ = μ + τz. The density in θ and τ is a funnel, whose neck no sampler finds."""

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from symbayes import notation as nt
from symbayes.derive.rules.gaussian import Square, kernel, square_in
from symbayes.derive.term import Rewrite, Site, product

MANY = 3  # with τ, so many are past a quadrature that proves where the mass is


def standardised(site: Site) -> Iterator[Rewrite]:
    term = site.term
    if len(term.limits) <= MANY or any(map(term.discrete, term.limits)):
        return
    exponent, found = list(sp.Add.make_args(site.powers.get(sp.E, sp.S.Zero))), {}
    for x in term.innermost():
        squares = [(t, s) for t in exponent if x in nt.symbols_of(t) and (s := square_in(t, x))]
        if term.limits[x] == (-sp.oo, sp.oo) and len(squares) == 1 and _funnel(squares[0][1], site):
            found[x] = squares[0]
    quadratics = sp.Tuple(*(t for t, _ in found.values()))
    leaves = [x for x in found if sum(x in nt.symbols_of(t) for t in quadratics) == 1 and not kernel(site, x)]
    if len(leaves) < MANY:
        return
    zs = {x: sp.Dummy(f"z_{x.name}", real=True) for x in leaves}
    change, weight = {}, sp.S.One
    for x, z in zs.items():
        quadratic, s = found[x]
        exponent.remove(quadratic)
        change[x] = z * s.w**-sp.S.Half - s.d / s.c
        weight *= sp.exp(-(z**2) / 2) * s.w**-sp.S.Half
    changed = product({**site.powers, sp.E: sp.Add(*exponent)}).xreplace(change) * weight
    limits = {zs.get(x, x): ends for x, ends in term.limits.items()}
    reason = "Each effect is written as its mean plus z standard deviations, so that z has a fixed width."
    yield site.becoming([replace(term, integrand=changed, limits=limits)], "non-centring", reason)


def _funnel(s: Square, site: Site) -> bool:
    return (
        s.c**2 == 1
        and bool(nt.parameters_of(s.w))
        and not nt.columns_of(s.w + s.d)
        and site.region.positive(s.w)
    )
