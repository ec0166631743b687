"""A Cauchy or Student kernel is a Gaussian whose variance has an inverse Gamma distribution."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.rules import gaussian
from symbayes.derive.term import Rewrite, Site, Term, powers_of, product
from symbayes.evaluate.algebra import linear, split

RULE = "scale mixture of Gaussians"


@dataclass(frozen=True)
class Kernel:
    """(level + weight · (slope · x + intercept)²)^exponent, with a positive level and a negative exponent."""

    base: Expr
    exponent: Expr
    level: Expr
    weight: Expr
    slope: Expr
    intercept: Expr


def kernels(site: Site, x: Expr) -> Iterator[Kernel]:
    for base, exponent in site.involving(x).items():
        squares = [t for t in sp.Add.make_args(base) if x in nt.symbols_of(t)]
        if len(squares) != 1 or x in nt.symbols_of(exponent):
            continue
        level, (weight, square) = base - squares[0], split(squares[0], lambda f: x in nt.symbols_of(f))
        line = linear(square.base, x) if square.is_Pow and square.exp == 2 else None
        if line and all(map(site.region.positive, (level, -exponent))):
            yield Kernel(base, exponent, level, weight, *line)


def student(site: Site) -> Iterator[Rewrite]:
    """(A + Q)^(−p) = (2A)^(−p)/Γ(p) ∫ g^(−p−1) exp(−(1 + Q/A)/2g) dg.

    It pays if more can then be integrated, or if x follows another parameter along a ridge: the ridge can
    be as thin as the data make it, and in g there is none.
    """
    if len(site.term.limits) < 2:
        return
    for x in site.term.innermost():
        for k in kernels(site, x):
            g = sp.Dummy("g", positive=True)
            mixed = (2 * k.level) ** k.exponent * g ** (k.exponent - 1) / nt.Gamma(-k.exponent)
            mixed *= sp.exp(-1 / (2 * g) - (k.base - k.level) / (2 * g * k.level))
            rest = product({b: e for b, e in site.powers.items() if b != k.base})
            term = Term(rest * mixed, {g: (sp.S.Zero, sp.oo), **site.term.limits})
            region = site.region.within(term.limits)
            wider = replace(site, term=term, region=region, powers=powers_of(term.integrand, region))
            if not (normal := gaussian.kernel(wider, x)):
                continue
            reason = f"This factor is a mixture of Gaussians in {x.name} over their relative variance g"
            mixture = sp.Integral(mixed, (g, 0, sp.oo))
            ridge = _on_a_ridge(normal, x, site)
            if site.term.limits[x] == (-sp.oo, sp.oo):
                reason += ", and each of them can be integrated."
                yield Rewrite(
                    RULE, reason, k.base**k.exponent, mixture, [term], "always" if ridge else "if fewer"
                )
            elif ridge:  # x goes in the same step, or the Gamma integral would take g out again
                for step in (s for s in gaussian.truncated(wider) if x not in s.terms[0].limits):
                    reason += ", and Φ gives the share of each that is in range."
                    yield site.becoming(step.terms, RULE, reason)


def _on_a_ridge(normal: gaussian.Kernel, x: Expr, site: Site) -> bool:
    """Whether x has an unbounded range, and a square whose centre moves with another parameter."""
    moving = any(nt.parameters_of(s.d / s.c) & site.term.limits.keys() for s in normal.squares)
    return moving and any(end.is_infinite for end in site.term.limits[x])
