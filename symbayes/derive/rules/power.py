"""∫ xᵖ dx = x^(p+1)/(p + 1), or ln x."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.rules.beta import lines
from symbayes.derive.term import Rewrite, Site
from symbayes.errors import Divergent


def integral(site: Site) -> Iterator[Rewrite]:
    for x in site.term.innermost():
        (lo, hi), factors = site.term.limits[x], lines(site, x)
        if factors == []:
            if (hi - lo).has(sp.oo, -sp.oo):
                raise Divergent(f"the integral over {x.name} diverges")
            yield site.removing(
                x, hi - lo, "constant integrand", f"The integrand does not depend on {x.name}."
            )
        elif factors and len(factors) == 1 and (value := _power(site, x, *factors[0])) is not None:
            yield site.removing(
                x,
                value,
                "power rule",
                f"The integrand is a single power, so the integral over {x.name} is elementary.",
            )


def _power(site: Site, x: Expr, slope: Expr, root: Expr, p: Expr) -> Expr | None:
    region = site.region
    if len(site.term.limits) > 1 and nt.parameters_of(root) and not site.needed:
        return None  # the difference of two powers would cancel inside another integral
    if nt.parameters_of(slope) and root != 0 and p in (1, 2):
        return None  # and so it would where the slope is small, while the terms apart are few
    sign = region.sign(slope)
    ends = [sign * end if end.is_infinite else slope * (end - root) for end in site.term.limits[x]][::sign]
    small, large = (sp.S.Zero if region.zero(end) else end for end in ends)
    if not region.natural(p) and region.whole(p) and region.nonnegative(-large) and small != large:
        mirrored = _power(site, x, -slope, root, p)
        return mirrored and (mirrored if region.whole(p / 2) else -mirrored)
    if not (region.natural(p) or region.nonnegative(small)) or small.is_infinite:
        return None
    if (large == sp.oo and region.nonnegative(p + 1)) or (small == 0 and region.nonnegative(-p - 1)):
        raise Divergent(f"the integral over {x.name} diverges")
    if region.zero(p + 1):
        return sp.log(large / small) / (sign * slope)
    if not region.sign(p + 1):
        return None
    upper, lower = (0 if end in (0, sp.oo) else end ** (p + 1) for end in (large, small))
    return (
        (upper - lower) / (sign * slope * (p + 1))
        if region.positive(p + 1)
        else (lower - upper) / (sign * slope * (-p - 1))
    )
