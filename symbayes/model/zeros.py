"""Where a function of one variable may change its sign, and the stretches between those points."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import sympy as sp
from flint import arb, fmpq, fmpq_poly
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.algebra import degree
from symbayes.evaluate.enclosure import Proved
from symbayes.evaluate.facts import Facts
from symbayes.model.inversion import NotInvertible, inverses
from symbayes.model.region import Region, inside
from symbayes.precision import precision

MAX_DEGREE = 12
Range = tuple[Expr, Expr]


def sign_changes(z: Expr, x: Expr, facts: Facts) -> list[Expr]:
    """The zeros and the poles of z, and the ends of its domain. Raises `NotInvertible` if one has no formula.

    Lemma: elsewhere z is continuous and not 0, so between two of them it keeps its sign.
    """
    inner = [p.base for p in z.atoms(sp.Pow) if not (p.exp.is_Integer and p.exp > 0)]
    inner += [logarithm.args[0] for logarithm in z.atoms(sp.log)]
    return [root for part in (z, *inner) for root in _zeros(part, x, facts)]


def _zeros(z: Expr, x: Expr, facts: Facts) -> list[Expr]:
    """Every zero, and perhaps some other points."""
    if x not in nt.symbols_of(z) or isinstance(z, sp.exp):
        return []
    if z.is_Mul:
        return [root for factor in z.args for root in _zeros(factor, x, facts)]
    if z.is_Pow or isinstance(z, sp.Abs):
        return _zeros(z.args[0], x, facts)
    if isinstance(z, sp.log):
        return _zeros(z.args[0] - 1, x, facts)
    for u in (x, *sp.ordered(e for e in z.atoms(sp.exp, sp.log, sp.Abs) if x in nt.symbols_of(e))):
        v = sp.Dummy(real=True)
        above = z.xreplace({u: v}).as_numer_denom()[0]
        if x not in nt.symbols_of(above) and degree(above, v, _literal) <= MAX_DEGREE:
            levels = _real_roots(sp.Poly(above, v).all_coeffs(), facts)
            return [root for level in levels for root in _preimages(u, x, level, facts)]
    return _by_inversion(z, x, facts)


def _literal(exponent: Expr) -> fmpq | None:
    return nt.fraction(exponent) if exponent.is_Rational else None


def _preimages(u: Expr, x: Expr, level: Expr, facts: Facts) -> list[Expr]:
    """The x at which u = level."""
    if u == x:
        return [level]
    (inner,) = u.args
    if isinstance(u, sp.exp):
        return _zeros(inner - sp.log(level), x, facts) if facts.holds(nt.Positive(level)) else []
    if isinstance(u, sp.log):
        return _zeros(inner - sp.exp(level), x, facts)
    return _zeros(inner - level, x, facts) + _zeros(inner + level, x, facts)


def _by_inversion(z: Expr, x: Expr, facts: Facts) -> list[Expr]:
    """c · uᵏ + d, for a power k that is not whole."""
    terms = [term for term in sp.Add.make_args(z) if x in nt.symbols_of(term)]
    c, f = terms[0].as_independent(x, as_Add=False)
    if terms[1:] or not f.is_Pow:
        raise NotInvertible
    if facts.holds(nt.Vanishes(c)):
        return []
    level, v = (terms[0] - z) / c, sp.Dummy(real=True)
    inner = f.base if x in nt.symbols_of(f.base) else f.exp
    if facts.holds(nt.Vanishes(level)):
        return _zeros(f, x, facts)
    branches = inverses(f.xreplace({inner: v}), v, level, Region(facts, {v: (-sp.oo, sp.oo)}))
    return [
        root for value, where in branches if facts.holds(where) for root in _zeros(inner - value, x, facts)
    ]


def _real_roots(coefficients: Sequence[Expr], facts: Facts) -> list[Expr]:
    """From the highest power down. Up to the second degree they are formulas in the data."""
    while coefficients and facts.holds(nt.Vanishes(coefficients[0])):
        coefficients = coefficients[1:]
    if not coefficients:
        raise NotInvertible  # the zeros are not isolated
    if len(coefficients) <= 2:
        return [-b / coefficients[0] for b in coefficients[1:]]
    if coefficients[-1] == 0:
        return [sp.S.Zero, *_real_roots(coefficients[:-1], facts)]
    if len(coefficients) == 3:
        a, b, c = coefficients
        gap = b**2 - 4 * a * c
        if not facts.holds(nt.Positive(gap)):
            return [-b / (2 * a)] if facts.holds(nt.Vanishes(gap)) else []
        return [(sign * sp.sqrt(gap) - b) / (2 * a) for sign in (1, -1)]
    values = [*map(facts.value, coefficients)]
    if None in values:
        raise NotInvertible
    return [root for factor, _ in fmpq_poly(values[::-1]).factor()[1] for root in _algebraic(factor)]


def _algebraic(irreducible: fmpq_poly) -> list[Expr]:
    """FLINT isolates the roots, and gives the real ones first, in order, with no imaginary part."""
    if irreducible.degree() == 1:
        return [nt.rational(-irreducible[0] / irreducible[1])]

    def real(bits: int) -> list[arb]:
        with precision(bits + 64):
            return [z.real for z, _ in irreducible.complex_roots() if z.imag.is_zero()]

    def root(i: int, _: object, bits: int) -> Proved:
        return Proved(real(bits)[i])

    keys = [(str(irreducible), i) for i in range(len(real(64)))]
    return [nt.Implicit(f"r{key[1] + 1}", partial(root, key[1]), key) for key in keys]


def stretches(cuts: Sequence[Expr], ends: Range, facts: Facts) -> list[Range]:
    """The range, divided at those cuts that lie inside it."""

    def before(a: Expr, b: Expr) -> bool:
        return a.is_infinite or b.is_infinite or facts.holds(nt.Positive(b - a))

    edges = list(ends)
    for cut in sp.ordered(cuts):
        inner = (i for i, (lo, hi) in enumerate(pairwise(edges), 1) if before(lo, cut) and before(cut, hi))
        if place := next(inner, 0):
            edges.insert(place, cut)
    return [*pairwise(edges)]


def is_true(test: Expr, facts: Facts) -> bool:
    """Outside its domain a test is false: another indicator makes its term 0 there."""
    roots = (
        nt.NonNegative(p.base) for p in test.atoms(sp.Pow) if not p.exp.is_integer and not _is_whole(p, facts)
    )
    needs = [*roots, *(nt.Positive(*logarithm.args) for logarithm in test.atoms(sp.log))]
    inner_first = sorted(needs, key=sp.count_ops)
    return not test.has(sp.I, sp.zoo, sp.nan) and all(map(facts.holds, [*inner_first, test]))


def _is_whole(power: Expr, facts: Facts) -> bool:
    return facts.holds(nt.Whole(power.exp))


def where_positive(z: Expr, x: Expr, ends: Range, facts: Facts) -> list[Range]:
    """The stretches of a range on which z > 0, but for single points."""
    if z.has(nt.Indicator):
        raise NotInvertible
    found: list[Range] = []
    for lo, hi in stretches(sign_changes(z, x, facts), ends, facts):
        at = z.xreplace({x: inside(lo, hi)})
        if is_true(nt.Vanishes(at), facts):
            raise NotInvertible  # it is 0 on the whole stretch
        if is_true(nt.Positive(at), facts):
            found.append((found.pop()[0] if found and found[-1][1] == lo else lo, hi))
    return found
