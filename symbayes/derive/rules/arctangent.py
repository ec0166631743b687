"""∫ du/(1 + u²) = arctan u: the share of a Cauchy prior that a restriction keeps."""

from collections.abc import Iterator

import sympy as sp

from symbayes import notation as nt
from symbayes.derive.rules.scale_mixture import kernels
from symbayes.derive.term import Rewrite, Site
from symbayes.model.region import settled


def integral(site: Site) -> Iterator[Rewrite]:
    for x in site.term.innermost():
        ends = site.term.limits[x]
        for k in kernels(site, x) if len(site.involving(x)) == 1 else ():
            sign = site.region.sign(k.slope)
            # Inside another integral, the difference of two arctangents could cancel.
            inside = nt.parameters_of(sp.Tuple(k.base, *ends)) != {x} and not all(e.is_infinite for e in ends)
            if k.exponent != -1 or inside or not sign or not site.region.positive(k.weight):
                continue
            rate = settled(sign * sp.sqrt(k.weight) / sp.sqrt(k.level), site.region)
            lo, hi = (sp.atan(e if e.is_infinite else rate * (k.slope * e + k.intercept)) for e in ends)
            reason = f"The integrand is a Cauchy kernel in {x.name}: ∫ du/(1 + u²) is arctan u."
            yield site.removing(x, (hi - lo) / (rate * k.slope * k.level), "arctangent integral", reason)
