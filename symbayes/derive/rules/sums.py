"""A discrete parameter is summed out."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.term import Rewrite, Site, product
from symbayes.errors import Divergent
from symbayes.evaluate.closed import MAX_EXACT_TERMS
from symbayes.model.region import settled
from symbayes.model.vectors import numeral
from symbayes.notation import parameters_of

FEW, SOME, MANY = 6, 40, 400


def _values(site: Site, x: Expr, most: int) -> list[Expr] | None:
    if x in site.term.atoms:
        return list(site.term.atoms[x])
    lo, hi = site.term.limits[x]
    if (
        not x.is_integer
        or (x.is_Dummy and x.name == "i")
        or not nt.is_constant(sp.Tuple(lo, hi))
        or (hi - lo).has(sp.oo, -sp.oo)
    ):
        return None
    if not site.favours(most - hi + lo):
        return None
    first, last = (site.region.facts.value(end) for end in (lo, hi))
    return (
        None
        if first is None or last is None
        else [numeral(sp.Integer(i)) for i in range(int(first.ceil()), int(last.floor()) + 1)]
    )


def _by_neighbours(site: Site) -> list[Expr]:
    """Variable elimination: first the variable whose factors involve the fewest others. A sum to infinity
    goes last, as it can only be the outermost."""
    discrete = [x for x in site.term.limits if site.term.discrete(x)]
    return sorted(
        discrete,
        key=lambda x: (site.term.limits[x][1] == sp.oo, len(parameters_of(product(site.involving(x))))),
    )


def _ranges_on(site: Site, x: Expr) -> bool:
    return any(x in parameters_of(sp.Tuple(*ends)) for ends in site.term.limits.values())


def _cases(site: Site, x: Expr, values: list[Expr]) -> Rewrite:
    """One term for each value, where other ranges depend on it."""
    rest = site.term.without([x], site.term.integrand)
    terms = [rest.changed({x: v}) for v in values]
    return site.becoming(terms, "finite sum", f"The sum has one term for each value of {x.name}.")


def listed(site: Site) -> Iterator[Rewrite]:
    """A few values, or listed ones, are written out."""
    for x in _by_neighbours(site):
        # A change point: each of its values sorts the rows into groups that have their own statistics.
        # Likewise each value puts a kink at its own place in a continuous parameter.
        cuts = any(
            x in parameters_of(t) and (nt.columns_of(t) or not all(map(nt.is_discrete, parameters_of(t))))
            for t in site.term.integrand.atoms(nt.Indicator, sp.Abs)
        )
        by_row = nt.columns_of(site.term.integrand)  # written out, one formula serves all the rows
        if (values := _values(site, x, MANY if cuts else SOME if by_row else FEW)) is None:
            continue
        if _ranges_on(site, x) or cuts:
            yield _cases(site, x, values)
        else:
            part = product(site.involving(x))
            value = sp.Add(*(settled(nt.put(part, {x: v}), site.region) for v in values))
            yield site.removing(x, value, "finite sum", f"The sum has one term for each value of {x.name}.")


def over_range(site: Site) -> Iterator[Rewrite]:
    """A longer sum stays a sum, and is added up when it is evaluated."""
    for x in _by_neighbours(site):
        (lo, hi), part = site.term.limits[x], site.involving(x)
        if _ranges_on(site, x):
            if (values := _values(site, x, MANY)) is not None:
                yield _cases(site, x, values)
        elif (value := _closed(site, x, lo, hi)) is not None:
            yield site.removing(x, value, "series", f"The sum over {x.name} is a standard series.")
        elif lo != -sp.oo:
            value = nt.sealed(sp.Sum(product(part), (x, lo, hi)))
            rest = product(site.apart_from(x))
            yield Rewrite("", "", value, value, [site.term.without([x], rest * value)])


def _closed(site: Site, x: Expr, lo: Expr, hi: Expr) -> Expr | None:
    """Σ 1, and Σ (x + c)^(−s) where it has too many terms to be added up."""
    part, region = site.involving(x), site.region
    base, power = next(iter(part.items()), (x, sp.S.Zero))
    if len(part) > 1 or x in parameters_of(s := -power) or not nt.is_constant(shift := base - x):
        return None
    if hi == sp.oo and region.nonnegative(1 - s):
        raise Divergent(f"the sum over {x.name} diverges")
    if not part:
        return hi - lo + 1
    if not (nt.is_constant(sp.Tuple(lo, hi)) and region.positive(first := lo + shift)):
        return None
    if hi == sp.oo:
        return nt.Zeta(s, first) if region.positive(s - 1) else None
    if not (nt.is_constant(s) and site.favours(hi - lo - MAX_EXACT_TERMS)):
        return None
    if not (region.whole(lo) and region.whole(hi) and region.nonnegative(hi + 1 - lo)):
        return None
    if region.zero(s - 1):
        return nt.Polygamma(0, hi + shift + 1) - nt.Polygamma(0, first)
    return nt.Zeta(s, first) - nt.Zeta(s, hi + shift + 1) if region.positive(s - 1) else None
