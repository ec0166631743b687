"""A Cauchy or Student kernel is a Gaussian with a Gamma-distributed precision."""

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from symbayes import notation as nt
from symbayes.derive.rules import gaussian
from symbayes.derive.term import Rewrite, Site, Term, powers_of, product
from symbayes.evaluate.algebra import linear, split


def student(site: Site) -> Iterator[Rewrite]:
    """(A + Q)^(−p) = A^(−p)/Γ(p) ∫ h^(p−1) exp(−h (1 + Q/A)) dh. It pays if more can then be integrated."""
    if len(site.term.limits) < 2:
        return
    for x in site.term.innermost():
        for base, exponent in site.involving(x).items():
            squares = [t for t in sp.Add.make_args(base) if x in nt.symbols_of(t)]
            level, power = (
                base - sp.Add(*squares),
                split(squares[0] if squares else base, lambda f, x=x: x in nt.symbols_of(f))[1],
            )
            if len(squares) != 1 or not (power.is_Pow and power.exp == 2 and linear(power.base, x)):
                continue
            if x in nt.symbols_of(exponent) or not all(map(site.region.positive, (level, -exponent))):
                continue
            h = sp.Dummy("h", positive=True)
            mixed = (
                level**exponent
                * h ** (-exponent - 1)
                * sp.exp(-h - h * squares[0] / level)
                / nt.Gamma(-exponent)
            )
            rest = product({b: e for b, e in site.powers.items() if b != base})
            term = Term(rest * mixed, {h: (sp.S.Zero, sp.oo), **site.term.limits})
            region = site.region.within(term.limits)
            if gaussian.kernel(
                replace(site, term=term, region=region, powers=powers_of(term.integrand, region)), x
            ):
                reason = f"This factor is a mixture of Gaussians in {x} over their precision h, and each of them can be integrated."
                yield Rewrite(
                    "scale mixture of Gaussians",
                    reason,
                    base**exponent,
                    sp.Integral(mixed, (h, 0, sp.oo)),
                    [term],
                    "if fewer",
                )
