"""∫ exp(−W (x − m)²/2) dx = √(2π/W), after completing the square.

The exponent is kept as a sum of squares and never multiplied out. What is left of it is then again a sum
of squares, in which nothing cancels: for the next Gaussian parameter, and for the bounds of quadrature.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.term import Rewrite, Site
from symbayes.derive.tidy import tidy
from symbayes.errors import Divergent
from symbayes.evaluate.algebra import linear, split, terms_of
from symbayes.notation import symbols_of

MAX_MOMENT = 12


@dataclass(frozen=True)
class Square:
    """−w (c x + d)²/2. Unless it is summed over the rows, a column in it is one row's value."""

    w: Expr
    c: Expr
    d: Expr
    over_rows: bool

    def summed(self, term: Expr) -> Expr:
        if not self.over_rows:
            return self.w * term
        shared, own = split(self.w * term, nt.columns_of)
        return shared * nt.total(own, nt.rows_of(sp.Tuple(self.w, self.c, self.d)))


@dataclass(frozen=True)
class Kernel:
    """exp(Σ squares + slope · x + constant), times a polynomial, or times one Φ(αx + β)."""

    squares: list[Square]
    slope: Expr
    constant: Expr
    polynomial: Expr
    probit: tuple[Expr, Expr] | None


def kernel(site: Site, x: Expr) -> Kernel | None:
    powers = site.involving(x)
    squares, slope, constant, polynomial, probit = [], sp.S.Zero, sp.S.Zero, sp.S.One, None
    for term in terms_of(powers.pop(sp.E, sp.S.Zero), lambda f: x in symbols_of(f)):
        if line := linear(term, x):
            slope, constant = slope + line[0], constant + line[1]
        elif square := square_in(term, x):
            squares.append(square)
        else:
            return None
    for base, k in powers.items():
        if isinstance(base, nt.Phi) and k == 1 and len(powers) == 1 and (line := linear(base.args[0], x)):
            probit = line
        elif k.is_Integer and 0 < k <= MAX_MOMENT and not base.has(nt.Fold) and base.is_polynomial(x):
            polynomial *= base**k
        else:
            return None
    small = polynomial == 1 or (sp.count_ops(polynomial) < 30 and sp.degree(polynomial, x) <= MAX_MOMENT)
    return Kernel(squares, slope, constant, polynomial, probit) if squares and small else None


def square_in(term: Expr, x: Expr) -> Square | None:
    weight, varying = split(term, lambda f: x in symbols_of(f))
    if over_rows := isinstance(varying, nt.Total):
        own, varying = split(varying.args[0], lambda f: x in symbols_of(f))
        weight *= own
    line = linear(varying.base, x) if varying.is_Pow and varying.exp == 2 else None
    return line and Square(-2 * weight, *line, over_rows)


def whole_line(site: Site) -> Iterator[Rewrite]:
    candidates = [x for x in site.term.innermost() if site.term.limits[x] == (-sp.oo, sp.oo)]
    # Fewest squares first: a hierarchy is then integrated from its leaves.
    sizes = {
        x: sum(x in symbols_of(t) for t in sp.Add.make_args(site.powers.get(sp.E, sp.S.Zero)))
        for x in candidates
    }
    for x in sorted(candidates, key=sizes.__getitem__):
        yield from _rewrites(site, x, "Gaussian integral", "∫ exp(−W (x − m)²/2) dx is √(2π/W)")


def truncated(site: Site) -> Iterator[Rewrite]:
    for x in site.term.innermost():
        ends = site.term.limits[x]
        # Between ends that move with other parameters, the difference of two Φ could cancel.
        safe = site.needed or len(site.term.limits) > 1 or not nt.parameters_of(sp.Tuple(*ends))
        if safe and ends != (-sp.oo, sp.oo):
            identity = "the normal distribution function Φ gives the share in range"
            yield from _rewrites(site, x, "truncated Gaussian integral", identity)


def _rewrites(site: Site, x: Expr, rule: str, identity: str) -> Iterator[Rewrite]:
    (lo, hi), k, name = site.term.limits[x], kernel(site, x), site.name
    if not k or (k.probit and not (lo.is_infinite and hi.is_infinite)):
        return
    precision = tidy(sp.Add(*(s.summed(s.c**2) for s in k.squares)), name)
    if not site.region.positive(precision):
        if lo.is_infinite and hi.is_infinite and k.polynomial == 1 and site.region.nonnegative(-precision):
            raise Divergent(f"the integral over {x.name} diverges")
        return
    centre = tidy(tidy(-sp.Add(*(s.summed(s.c * s.d) for s in k.squares)), name) / precision, name)
    exponent = (
        _least(k.squares, centre, precision, site)
        + k.slope * centre
        + k.slope**2 / (2 * precision)
        + k.constant
    )
    mean, sd = centre + k.slope / precision, precision**-sp.S.Half
    if k.probit:
        share = nt.Phi(
            tidy(k.probit[0] * mean + k.probit[1], name)
            / sp.sqrt(tidy(1 + k.probit[0] ** 2 / precision, name))
        )
    else:
        ends = [end if end.is_infinite else tidy(end - mean, name) / sd for end in (lo, hi)]
        share = _expectation(k.polynomial, x, mean, sd, *ends)
    reason = f"The exponent is quadratic in {x.name}; with the square completed, {identity}."
    yield site.removing(x, sp.sqrt(2 * sp.pi) * sd * sp.exp(exponent) * share, rule, reason)


def _least(squares: list[Square], centre: Expr, precision: Expr, site: Site) -> Expr:
    """The sum of the squares at the x that makes it least in size."""
    if len(squares) <= 2 and not any(s.over_rows for s in squares):
        if len(squares) == 1:
            return sp.S.Zero
        p, q = squares
        return -tidy(p.w * q.w / precision, site.name) * tidy(p.c * q.d - q.c * p.d, site.name) ** 2 / 2
    residuals = [s.c * centre + s.d for s in squares]
    # A long centre stays whole, so that all the squares share it.
    most = 0 if len(squares) > 4 and nt.parameters_of(precision) else 6 + 2 * len(site.term.limits)
    short = [r if nt.columns_of(r) or len(terms_of(r)) > most else _shorter(r, site) for r in residuals]
    return -sp.Add(*(s.summed(r**2) for s, r in zip(squares, short, strict=True))) / 2


def _shorter(residual: Expr, site: Site) -> Expr:
    tidied = tidy(residual, site.name)
    return tidied if len(sp.Add.make_args(tidied)) <= 1 + len(nt.parameters_of(residual)) else residual


def _expectation(polynomial: Expr, x: Expr, mean: Expr, sd: Expr, lo: Expr, hi: Expr) -> Expr:
    """∫ p(mean + sd·z) φ(z) dz, by Taylor's formula and Mₖ = (k − 1) Mₖ₋₂ − [zᵏ⁻¹ φ(z)]."""

    def edge(z: Expr, k: int) -> Expr:
        return sp.S.Zero if z.is_infinite else z**k * sp.exp(-(z**2) / 2) / sp.sqrt(2 * sp.pi)

    moments, total, k = [nt.NormalMass(lo, hi)], sp.S.Zero, 0
    while polynomial != 0:
        total += polynomial.xreplace({x: mean}) * sd**k * moments[k]
        k += 1
        moments.append((k - 1) * moments[k - 2] + edge(lo, k - 1) - edge(hi, k - 1))
        polynomial = polynomial.diff(x) / k
    return total
