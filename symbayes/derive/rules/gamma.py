"""∫ x^(p−1) exp(−b xᵏ) dx = Γ(p/k)/(|k| b^(p/k)): the Gamma and the inverse Gamma integral in one."""

from collections.abc import Iterator
from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.term import Rewrite, Site
from symbayes.derive.tidy import monomial, tidy
from symbayes.errors import Divergent
from symbayes.evaluate.algebra import terms_of
from symbayes.notation import symbols_of

MAX_INCOMPLETE = 2000  # past this shape, Arb's series lose to quadrature


@dataclass(frozen=True)
class Kernel:
    """scale · x^(p−1) exp(−b xᵏ)."""

    p: Expr
    b: Expr
    k: Expr
    scale: Expr

    @property
    def shape(self) -> Expr:
        return self.p / self.k


def kernel(site: Site, x: Expr) -> Kernel | None:
    p, exponent = sp.S.One, sp.S.Zero
    for base, power in site.involving(x).items():
        if base == x and x not in symbols_of(power):
            p += power
        elif x not in symbols_of(base) and site.region.positive(base):
            exponent += power * sp.log(base)
        else:
            return None
    terms = terms_of(exponent, lambda f: x in symbols_of(f))
    found = [monomial(term, x, site.name) for term in terms if x in symbols_of(term)]
    orders = {m[1] if m else None for m in found}
    if len(orders) != 1 or None in orders or not site.region.sign(k := orders.pop()):
        return None
    b = tidy(-sp.Add(*(m[0] for m in found if m)), site.name)
    return Kernel(p, b, k, sp.exp(sp.Add(*(term for term in terms if x not in symbols_of(term)))))


def _whole(k: Kernel, site: Site) -> Expr:
    return k.scale * nt.Gamma(k.shape) * k.b**-k.shape / (k.k * site.region.sign(k.k))


def integral(site: Site) -> Iterator[Rewrite]:
    region = site.region
    for x in site.term.innermost():
        lo, hi = site.term.limits[x]
        if hi != sp.oo or lo.is_infinite or not region.zero(lo) or not (k := kernel(site, x)):
            continue
        if region.nonnegative(-k.b) or region.nonnegative(-k.shape):
            raise Divergent(f"the integral over {x.name} diverges")
        if region.positive(k.b) and region.positive(k.shape):
            inverse = region.positive(-k.k)
            kind = "an inverse Gamma" if inverse else "a Gamma"
            change = (
                "" if k.k == 1 else f", with t = 1/{x.name}" if k.k == -1 else f", with t a power of {x.name}"
            )
            reason = (
                f"The integrand is {kind} kernel in {x.name}: "
                f"∫ t^(a−1) e^(−bt) dt over t > 0 is Γ(a)/b^a{change}."
            )
            yield site.removing(
                x, _whole(k, site), "inverse Gamma integral" if inverse else "Gamma integral", reason
            )


def exponential(site: Site) -> Iterator[Rewrite]:
    """∫ exp(−b xᵏ) d(xᵏ), written from its larger end so that nothing cancels."""
    region = site.region
    for x in site.term.innermost():
        (lo, hi), k = site.term.limits[x], kernel(site, x)
        if (
            not k
            or not region.zero(k.p - k.k)
            or (k.k != 1 and not (region.positive(k.k) and region.nonnegative(lo)))
        ):
            continue
        lo, hi = (end if end.is_infinite or end == 0 else end**k.k for end in (lo, hi))
        if not (sign := region.sign(k.b)):
            if region.zero(k.b) and not (hi - lo).has(sp.oo, -sp.oo):
                yield site.removing(
                    x, k.scale * (hi - lo) / k.k, "constant integrand", f"The terms in {x.name} cancel."
                )
            continue
        top, bottom = (lo, hi)[::sign]
        if top.is_infinite:
            raise Divergent(f"the integral over {x.name} diverges")
        share = 1 if bottom.is_infinite else nt.OneMinusExp(sign * k.b * (hi - lo))
        value = k.scale * sp.exp(-k.b * top) * share / (sign * k.b * k.k)
        yield site.removing(
            x,
            value,
            "exponential integral",
            f"The integrand is an exponential in {x.name}, which is its own antiderivative.",
        )


def incomplete(site: Site) -> Iterator[Rewrite]:
    region = site.region
    for x in site.term.innermost():
        (lo, hi), k = site.term.limits[x], kernel(site, x)
        if not k or not (region.nonnegative(lo) and region.positive(k.b) and region.positive(k.shape)):
            continue
        if not (
            site.needed
            or (nt.is_constant(sp.Tuple(k.b, k.shape, lo, hi)) and site.favours(MAX_INCOMPLETE - k.shape))
        ):
            continue
        ends = [None if end == sp.oo or region.zero(end) else k.b * end**k.k for end in (lo, hi)]
        start, end = ends[:: region.sign(k.k)]
        if start is None:
            share = nt.GammaP(k.shape, end)
        else:
            share = nt.GammaQ(k.shape, start) - (0 if end is None else nt.GammaQ(k.shape, end))
        reason = (
            f"The integrand is a Gamma kernel in {x.name} over part of its range, "
            "which the functions P and Q measure."
        )
        yield site.removing(x, _whole(k, site) * share, "incomplete Gamma integral", reason)
