"""∫ x^(a−1) (1 − x)^(b−1) dx = B(a, b), on any interval."""

from collections.abc import Iterator
from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.term import Rewrite, Site
from symbayes.errors import Divergent
from symbayes.evaluate.algebra import linear
from symbayes.notation import symbols_of

MAX_INCOMPLETE = 2000  # past this a + b, Arb's series for Iₓ loses to quadrature


@dataclass(frozen=True)
class Kernel:
    """The integrand and dx together are scale · t^(a−1) (1 − t)^(b−1) dt, for t from `start` to `end`."""

    a: Expr
    b: Expr
    scale: Expr
    start: Expr
    end: Expr

    @property
    def complete(self) -> bool:
        return bool(self.start == 0 and self.end == 1)


def lines(site: Site, x: Expr) -> list[tuple[Expr, Expr, Expr]] | None:
    """The slope, the root and the exponent of each factor in x, if all are powers of linear functions."""
    found = []
    for base, exponent in site.involving(x).items():
        if x in symbols_of(exponent) or not (line := linear(base, x)) or not site.region.sign(line[0]):
            return None
        found.append((line[0], -line[1] / line[0], exponent))
    return found


def kernel(site: Site, x: Expr) -> Kernel | None:
    region, (lo, hi), factors = site.region, site.term.limits[x], lines(site, x)
    if not factors:
        return None
    rising = [f for f in factors if region.positive(f[0])]
    falling = [f for f in factors if f not in rising]
    first, last = rising[0][1] if rising else lo, falling[0][1] if falling else hi
    if first.is_infinite or last.is_infinite or (len(factors) == 1 and not region.zero(last - first - 1)):
        return None
    if not all(
        region.zero(root - end) for side, end in [(rising, first), (falling, last)] for _, root, _ in side
    ):
        return None
    a, b = (sp.Add(1, *(exponent for _, _, exponent in side)) for side in (rising, falling))
    width = last - first
    slopes = sp.Mul(*(s**e for s, _, e in rising), *((-s) ** e for s, _, e in falling))
    start = sp.S.Zero if region.zero(lo - first) else (lo - first) / width
    end = sp.S.One if region.zero(hi - last) else (hi - first) / width
    if not (region.nonnegative(start) and region.nonnegative(1 - end)):
        return None
    if (start == 0 and region.nonnegative(-a)) or (end == 1 and region.nonnegative(-b)):
        raise Divergent(f"the integral over {x.name} diverges")
    return (
        Kernel(a, b, slopes * width ** (a + b - 1), start, end)
        if region.positive(a) and region.positive(b)
        else None
    )


def integral(site: Site) -> Iterator[Rewrite]:
    for x in site.term.innermost():
        if (k := kernel(site, x)) and k.complete:
            reason = (
                f"The integrand is a Beta kernel in {x.name}: "
                "∫ t^(a−1) (1 − t)^(b−1) dt from 0 to 1 is B(a, b)."
            )
            yield site.removing(x, k.scale * nt.Beta(k.a, k.b), "Beta integral", reason)
        elif (value := _second_kind(site, x)) is not None:
            reason = (
                f"The integrand is a Beta kernel of the second kind in {x.name}: "
                "∫ t^(a−1) (1 + t)^(−a−b) dt over t > 0 is B(a, b)."
            )
            yield site.removing(x, value, "Beta integral", reason)


def _second_kind(site: Site, x: Expr) -> Expr | None:
    region, (lo, hi), factors = site.region, site.term.limits[x], lines(site, x)
    if not factors or len(factors) != 2 or hi != sp.oo or lo.is_infinite:
        return None
    (s, near, p), (t, far, q) = sorted(factors, key=lambda f: not region.zero(f[1] - lo))
    a, b = p + 1, -p - q - 1
    if not region.zero(near - lo) or not all(map(region.positive, (s, t, lo - far, a, b))):
        return None
    return s**p * t**q * (lo - far) ** -b * nt.Beta(a, b)


def incomplete(site: Site) -> Iterator[Rewrite]:
    for x in site.term.innermost():
        k = kernel(site, x)
        if k and (
            site.needed
            or (
                nt.is_constant(sp.Tuple(k.a, k.b, k.start, k.end))
                and site.favours(MAX_INCOMPLETE - k.a - k.b)
            )
        ):
            if k.end == 1:
                share = nt.BetaI(k.b, k.a, 1 - k.start)
            else:
                share = nt.BetaI(k.a, k.b, k.end) - (nt.BetaI(k.a, k.b, k.start) if k.start != 0 else 0)
            reason = (
                f"The integrand is a Beta kernel in {x.name} over part of its range, "
                "which the function I measures."
            )
            yield site.removing(x, k.scale * nt.Beta(k.a, k.b) * share, "incomplete Beta integral", reason)
