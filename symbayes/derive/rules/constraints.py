"""An inequality in the integrand becomes a limit of integration."""

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.term import Rewrite, Site, Term, powers_of, product
from symbayes.errors import OutOfReach
from symbayes.evaluate.algebra import linear, split
from symbayes.model.inversion import NotInvertible
from symbayes.model.region import Region
from symbayes.model.zeros import where_positive
from symbayes.notation import parameters_of, symbols_of

# 1 for x > value, −1 for x < value, 0 for 0 < value: each as strict as the inequality that is solved.
# With None, the value is an indicator of the other variables.
Bound = tuple[int | None, Expr]


def as_limits(site: Site) -> Iterator[Rewrite]:
    term = site.term
    on_simplex = {p for base in site.powers if isinstance(base, nt.Simplex) for p in base.args}
    for condition in (b for b, e in site.powers.items() if isinstance(b, nt.Indicator) and e == 1):
        z = condition.args[0]
        rest = product({b: e for b, e in site.powers.items() if b != condition})
        if isinstance(condition, nt.Whole) or symbols_of(z) & on_simplex:
            continue
        if isinstance(condition, nt.Vanishes):
            never_zero, factor = split(z, lambda f: not site.region.nonzero(f))
            if factor == 1:
                reason = "A continuous parameter equals any one value with probability 0."
                yield site.becoming([], "null set", reason)
            elif parameters_of(never_zero):
                simpler = replace(term, integrand=rest * nt.Vanishes(factor))
                yield site.becoming([simpler], "null set", "The other factor is 0 with probability 0.")
            elif all(map(term.discrete, parameters_of(z) & term.limits.keys())):
                both = replace(term, integrand=rest * nt.NonNegative(z) * nt.NonNegative(-z))
                yield site.becoming([both], "equality", "The equality bounds the sum from both sides.")
            continue
        inner = {y for x in parameters_of(z) & term.limits.keys() for y in _outside(x, term)}
        choices = [x for x in term.limits if x in symbols_of(z) and x not in inner and x not in term.atoms]
        others = [b for b in site.powers if isinstance(b, nt.Indicator)]
        tried = {x: _solve(z, x, site.region) or _by_zeros(z, x, site.region) for x in choices}
        solved = {x: pieces for x, pieces in tried.items() if pieces is not None}
        # The ends of a chain go first, so that its middle is left with both its neighbours done.
        # A sum to infinity goes last, as it can only be the outermost.
        ranks = {
            x: (
                term.discrete(x) * (1 + (term.limits[x][1] == sp.oo)),
                sum(x in symbols_of(b) for b in others),
                _steepness(pieces),
            )
            for x, pieces in solved.items()
        }
        for x in sorted(solved, key=ranks.__getitem__):
            strict, bare = isinstance(condition, nt.Positive), replace(term, integrand=rest)
            terms = [t for bounds in solved[x] for t in _cut(bare, x, bounds, strict, site.region)]
            if None not in terms:
                reason = f"The inequality restricts the range of {x.name}."
                yield site.becoming([*filter(None, terms)], "constraint as a limit", reason)


def _steepness(pieces: list[list[Bound]]) -> Expr:
    """A limit that moves fast with the other variables shears the mass into a thin ridge."""
    lines = (
        linear(value, y) for bounds in pieces for side, value in bounds if side for y in parameters_of(value)
    )
    return max((abs(line[0]) for line in lines if line and line[0].is_Number), default=sp.S.One)


def _outside(x: Expr, term: Term) -> set[Expr]:
    """The variables on which the range of x depends, directly or not."""
    direct = parameters_of(sp.Tuple(*term.limits[x])) & term.limits.keys()
    return set(direct).union(*(_outside(y, term) for y in direct))


def _solve(z: Expr, x: Expr, region: Region) -> list[list[Bound]] | None:
    """Where z > 0, as a union of disjoint pieces, each an intersection of bounds on x."""
    if line := linear(z, x):
        slope, intercept = line
        if sign := region.sign(slope):
            return [[(sign, -intercept / slope)]]
        if not parameters_of(slope):
            return None
        sloping: list[list[Bound]] = [
            [(s, -intercept / slope), (None, nt.Positive(s * slope))] for s in (1, -1)
        ]
        return sloping if region.nonzero(slope) else [*sloping, [(0, intercept), (None, nt.Vanishes(slope))]]
    signs = {b: region.sign(b) for b in powers_of(z, region)} if z.is_Mul else {}
    if unsigned := [b for b, s in signs.items() if not s]:
        powers = powers_of(z, region)
        if (
            len(unsigned) == 1 < len(signs)
            and powers[unsigned[0]] in (1, -1)
            and all(s >= 0 or powers[b].is_Integer for b, s in signs.items())
        ):
            flips = sum(s < 0 and powers[b] % 2 == 1 for b, s in signs.items())
            if (simpler := (-1) ** flips * unsigned[0]) != z:
                return _solve(simpler, x, region)
    varying = [t for t in sp.Add.make_args(z) if x in symbols_of(t)]
    if len(varying) == 1 and (pieces := _invert(varying[0], z - varying[0], x, region)) is not None:
        return pieces
    numerator, denominator = z.as_numer_denom()
    if x in symbols_of(denominator) and (sign := region.sign(denominator)):
        return _solve(sign * sp.expand_mul(numerator), x, region)
    return None


def _by_zeros(z: Expr, x: Expr, region: Region) -> list[list[Bound]] | None:
    """The same, for any z in a continuous x alone whose zeros can be found."""
    if nt.is_discrete(x) or parameters_of(z) != {x} or nt.columns_of(z):
        return None
    try:
        found = where_positive(z, x, (sp.S.Zero if x.is_positive else -sp.oo, sp.oo), region.facts)
    except (NotInvertible, OutOfReach):
        return None
    return [[(side, end) for side, end in [(1, lo), (-1, hi)] if not end.is_infinite] for lo, hi in found]


def _invert(term: Expr, rest: Expr, x: Expr, region: Region) -> list[list[Bound]] | None:
    """c · f(u) + rest > 0, for a function f that has an inverse on each side of 0."""
    c, f = split(term, lambda factor: x in symbols_of(factor))
    if f.is_Mul or not (sign := region.sign(c)):
        return None
    level = -rest / c
    if f.is_Add:
        return _solve(sp.Add(*(sign * t for t in f.args)) - sign * level, x, region) if term != f else None
    if isinstance(f, sp.log):
        return _solve(sign * (f.args[0] - sp.exp(level)), x, region)
    if not region.positive(level):
        return None
    if isinstance(f, sp.exp):
        return _solve(sign * (f.exp - sp.log(level)), x, region)
    u, k = (f.args[0], sp.S.One) if isinstance(f, sp.Abs) else f.as_base_exp()
    if u == f or x in symbols_of(k) or not region.sign(k):
        return None
    sign, root = sign * region.sign(k), level ** (1 / k)
    if region.nonnegative(u):
        return _solve(sign * (u - root), x, region)
    if not (isinstance(f, sp.Abs) or k.is_even):
        return None
    right, left = _solve(sign * (u - root), x, region), _solve(sign * (-u - root), x, region)
    if right is None or left is None:
        return None
    return right + left if sign > 0 else [a + b for a in right for b in left]


def _cut(term: Term, x: Expr, bounds: list[Bound], strict: bool, region: Region) -> list[Term | None]:
    """The term with x's range narrowed. Where it is open which of two bounds is tighter, both cases."""
    if not bounds:
        return [term]
    (side, value), others = bounds[0], bounds[1:]
    if not side:
        condition = value if side is None else (nt.Positive if strict else nt.NonNegative)(value)
        return _cut(replace(term, integrand=term.integrand * condition), x, others, strict, region)
    near, far = term.limits[x][::side]
    inside: type[nt.Indicator] = nt.Positive
    if x.is_integer:
        if not region.whole(value):
            if (number := region.facts.value(value) if nt.is_constant(value) else None) is None:
                return [None]
            value = side * sp.Integer(int((side * number).ceil()))
        elif strict:
            value += side
        inside = nt.NonNegative
    tighter = sp.S.One if near.is_infinite else nt.Positive(side * (value - near))
    looser = sp.S.Zero if near.is_infinite else nt.NonNegative(side * (near - value))
    not_empty = sp.S.One if far.is_infinite else inside(side * (far - value))
    narrowed = replace(term, limits={**term.limits, x: (value, far)[::side]})
    if region.holds(looser):
        cases = [term]
    elif near.is_infinite or region.nonnegative(side * (value - near)):
        cases = [replace(narrowed, integrand=term.integrand * (1 if region.holds(not_empty) else not_empty))]
    else:
        cases = [
            replace(narrowed, integrand=term.integrand * tighter * not_empty),
            replace(term, integrand=term.integrand * looser),
        ]
    return [t for case in cases for t in _cut(case, x, others, strict, region)]
