"""The modes of a part: by algebra where the stationary equations can be solved, and otherwise by search."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.laplace.integrand import Part
from symbayes.errors import OutOfReach, Undefined
from symbayes.evaluate.algebra import linear, split
from symbayes.evaluate.roots import Maxima, Peak, maxima
from symbayes.evaluate.roots.landscape import Face
from symbayes.notation import parameters_of

MOST_UNKNOWNS = 3
LONGEST = 90  # operations; algebra on a longer formula is slow, and what it gives cannot be read
Point = dict[Expr, Expr]


@dataclass(frozen=True)
class Modes:
    found: Maxima
    formulas: Point | None = None  # the parameters at the highest, in the data's symbols


def modes_of(part: Part) -> Modes:
    land = part.land
    if len(part.axes) == 1 and (only := _of_one_variable(part)):
        return only
    found = maxima(land.log_density, land.limits, land.evaluator, land.constraints)
    if not found.spoiled:
        top, *others = found.peaks
        for point in _candidates(part, top.face):
            if (peak := _proved(part, top.face, point)) and peak.coincides(top):
                return Modes(Maxima([peak, *others], found.unproved, found.starts), point)
    return Modes(found)


def is_short(expr: Expr) -> bool:
    return bool(sp.count_ops(expr) <= LONGEST)


def is_algebraic(log: Expr) -> bool:
    """Whether its derivatives are short formulas in powers alone."""
    return is_short(log) and not any(
        parameters_of(f) and not isinstance(f, sp.log) for f in log.atoms(sp.Function, sp.Sum)
    )


def _of_one_variable(part: Part) -> Modes | None:
    """A smooth density with one stationary point, a maximum, has no other mode."""
    (a,), land = part.axes, part.land
    if land.constraints or not is_algebraic(log := _in_free_parameters(part)):
        return None
    slope = sp.factor(log.diff(a.parameter))
    poles = _factors(sp.denom(slope), [a.parameter])
    if not all(_is_outside(pole, a.parameter, part) for pole in poles):
        return None
    roots = _factors(sp.numer(slope), [a.parameter])
    if len(roots) > 1 or not all(linear(root, a.parameter) for root in roots):
        return None
    inside = land.face([])
    for point in _candidates(part, inside) if roots else ():
        if peak := _proved(part, inside, point):
            return Modes(Maxima([peak]), point)
    return None


def _is_outside(pole: Expr, x: Expr, part: Part) -> bool:
    """Whether the zero of a linear factor is the end 1 of a rate, as that of ln(1 − p) is."""
    return pole in (x - 1, 1 - x) and (part.axes[0].limits[1] == 1 or part.axes[0].kind == "logit")


def _in_free_parameters(part: Part) -> Expr:
    free = [a.parameter for a in part.axes]
    return part.log.xreplace(_last_shares(part, {x: x for x in free}))


def _last_shares(part: Part, point: Point) -> Point:
    """The share of each simplex that the others leave."""
    return {
        x: 1 - sp.Add(*(point[a.parameter] for a in part.axes if a.symbol in parameters_of(e)))
        for x, e in part.parameters.items()
        if x not in point
    }


def _candidates(part: Part, face: Face) -> Iterator[Point]:
    """Points of the face at which the gradient along it vanishes identically in the data."""
    if not face.free:
        yield {x: face.on(e) for x, e in part.parameters.items()}
    elif not face.distances and (shares := _proportions(part)):
        yield shares
    elif len(face.free) <= MOST_UNKNOWNS and not (face.distances and any(a.kind for a in part.axes)):
        log = face.on(_in_free_parameters(part))
        unknowns = [a.parameter for a in part.axes if a.symbol in face.free]
        for root in _solutions([log.diff(x) for x in unknowns], unknowns) if is_algebraic(log) else ():
            point = {a.parameter: face.on(a.parameter).xreplace(root) for a in part.axes}
            yield point | _last_shares(part, point)


def _proportions(part: Part) -> Point | None:
    """On a simplex, Σ cᵢ ln pᵢ is greatest at pᵢ = cᵢ / Σ c."""
    weights = {v: c for c, v in (split(term, parameters_of) for term in sp.Add.make_args(part.log))}
    if len(part.parameters) != len(part.axes) + 1 or set(weights) != set(map(sp.log, part.parameters)):
        return None
    if not any(len(parameters_of(e)) == len(part.axes) for e in part.parameters.values()):
        return None
    return {p: weights[sp.log(p)] / sp.Add(*weights.values()) for p in part.parameters}


def _solutions(equations: Sequence[Expr], unknowns: Sequence[Expr]) -> Iterator[Point]:
    """By elimination, for as long as some equation is linear in an unknown, or the last is quadratic."""
    if not unknowns:
        yield {}
        return
    if not all(map(is_short, equations)):
        return
    factored = [(e, _factors(sp.numer(sp.factor(e)), unknowns)) for e in equations]
    options = (
        (equation, x, roots)
        for equation, factors in factored
        for x in unknowns
        if (roots := [r for f in factors for r in _roots(f, x, len(unknowns) == 1)])
    )
    equation, x, roots = min(options, key=lambda o: sp.count_ops(o[2]), default=(None, None, []))
    for root in roots:
        others = [e.xreplace({x: root}) for e in equations if e is not equation]
        for rest in _solutions(others, [y for y in unknowns if y != x]):
            value = root.xreplace(rest)
            if is_short(value):
                yield rest | {x: sp.factor(value) if rest else value}


def _factors(expr: Expr, unknowns: Sequence[Expr]) -> list[Expr]:
    """Those that can vanish."""
    bases = (f.as_base_exp()[0] for f in sp.Mul.make_args(expr))
    return [b for b in bases if parameters_of(b) & set(unknowns) and not b.is_positive]


def _roots(factor: Expr, x: Expr, quadratic: bool) -> list[Expr]:
    if x not in parameters_of(factor):
        return []
    if line := linear(factor, x):
        return [sp.factor(-line[1] / line[0])]
    if not (quadratic and (polynomial := factor.as_poly(x)) and polynomial.degree() == 2):
        return []
    a, b, c = polynomial.all_coeffs()
    if b == 0:
        return [sign * sp.sqrt(sp.factor(-c / a)) for sign in (1, -1)]
    return [(sign * sp.sqrt(sp.factor(b**2 - 4 * a * c)) - b) / (2 * a) for sign in (1, -1)]


def _proved(part: Part, face: Face, point: Mapping[Expr, Expr]) -> Peak | None:
    start = {a.symbol: a.forward.xreplace(point) for a in part.axes if a.symbol in face.free}
    if not any(e.has(sp.nan, sp.zoo, sp.I) or nt.parameters_of(e) for e in start.values()):
        with suppress(Undefined, OutOfReach, ZeroDivisionError):
            return Peak(part.land, face, start)
    return None
