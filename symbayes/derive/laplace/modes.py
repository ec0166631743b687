"""The modes of a part: by algebra where the stationary equations can be solved, and otherwise by search."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.integrator import rising_factorials
from symbayes.derive.laplace.concavity import CONCAVE, Curvature
from symbayes.derive.laplace.integrand import Part
from symbayes.errors import OutOfReach, Undefined
from symbayes.evaluate.algebra import factored, linear, split
from symbayes.evaluate.roots import Landscape, Maxima, Peak, joined, maxima
from symbayes.evaluate.roots.landscape import Face
from symbayes.model.region import Region
from symbayes.notation import parameters_of

MOST_UNKNOWNS = 3
LONGEST = 90  # operations; algebra on a longer formula is slow, and what it gives cannot be read
Point = dict[Expr, Expr]


@dataclass(frozen=True)
class Modes:
    found: Maxima
    formulas: Point | None = None  # the parameters at the highest, in the data's symbols


def modes_of(part: Part) -> Modes:
    if len(part.axes) == 1 and (only := _of_one_variable(part)):
        return only
    found = joined([maxima(cell, None if _is_concave(part, cell) else _density(part)) for cell in part.cells])
    if found.highest and not found.spoiled:
        top, *others = found.peaks
        for point in _candidates(part, top.face):
            if (peak := _proved(top.land, part, top.face, point)) and peak.coincides(top):
                return Modes(replace(found, peaks=[peak, *others]), point)
    return Modes(found)


def _density(part: Part) -> Expr:
    """exp of the log-density, as the product that the bounds on tails are written for."""

    def exponential(log: Expr) -> Expr:
        if log.is_Add:
            return sp.Mul(*map(exponential, log.args))
        rest, inner = split(log, lambda f: isinstance(f, sp.log | nt.Total) and parameters_of(f))
        if isinstance(inner, sp.log):
            return inner.args[0] ** rest
        if isinstance(inner, nt.Total) and inner.has(sp.log) and not nt.columns_of(rest):
            return nt.prod(exponential(inner.args[0]), nt.rows_of(inner.args[0])) ** rest
        return sp.exp(log)

    region = Region(part.region.facts, part.land.limits)
    return rising_factorials(exponential(part.land.log_density), region)


def _is_concave(part: Part, land: Landscape) -> bool:
    """In the variables or in the parameters: a function has the same local maxima in both."""
    in_variables, in_parameters = Curvature(Region(part.region.facts, land.limits)), Curvature(part.region)
    if not all(in_variables.is_(CONCAVE, wall) for wall in land.walls):
        return False
    if in_variables.is_(CONCAVE, land.log_density):
        return True
    boxed = not land.constraints and not any(
        parameters_of(sp.Tuple(*part.region.limits[x])) for x in part.parameters
    )
    return (boxed or not any(a.kind for a in part.axes)) and in_parameters.is_(CONCAVE, part.log)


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
    slope = factored(log.diff(a.parameter))
    poles = _factors(sp.denom(slope), [a.parameter])
    if not all(_is_outside(pole, a.parameter, part) for pole in poles):
        return None
    roots = _factors(sp.numer(slope), [a.parameter])
    if len(roots) > 1 or not all(linear(root, a.parameter) for root in roots):
        return None
    inside = land.face([])
    for point in _candidates(part, inside) if roots else ():
        if peak := _proved(land, part, inside, point):
            return Modes(Maxima([peak], [], highest=True, complete=True), point)
    return None


def _is_outside(pole: Expr, x: Expr, part: Part) -> bool:
    """Whether the zero of a linear factor is the end 1 of a rate, as that of ln(1 − p) is."""
    return pole in (x - 1, 1 - x) and part.region.limits[x][1] == 1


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
    products = [(e, _factors(sp.numer(factored(e)), unknowns)) for e in equations]
    options = (
        (equation, x, roots)
        for equation, factors in products
        for x in unknowns
        if (roots := [r for f in factors for r in _roots(f, x, len(unknowns) == 1)])
    )
    equation, x, roots = min(options, key=lambda o: sp.count_ops(o[2]), default=(None, None, []))
    for root in roots:
        others = [e.xreplace({x: root}) for e in equations if e is not equation]
        for rest in _solutions(others, [y for y in unknowns if y != x]):
            value = root.xreplace(rest)
            if is_short(value):
                yield rest | {x: factored(value) if rest else value}


def _factors(expr: Expr, unknowns: Sequence[Expr]) -> list[Expr]:
    """Those that can vanish."""
    bases = (f.as_base_exp()[0] for f in sp.Mul.make_args(expr))
    return [b for b in bases if parameters_of(b) & set(unknowns) and not b.is_positive]


def _roots(factor: Expr, x: Expr, quadratic: bool) -> list[Expr]:
    if x not in parameters_of(factor):
        return []
    if line := linear(factor, x):
        return [factored(-line[1] / line[0])]
    if not (quadratic and (polynomial := factor.as_poly(x)) and polynomial.degree() == 2):
        return []
    a, b, c = polynomial.all_coeffs()
    if b == 0:
        return [sign * sp.sqrt(factored(-c / a)) for sign in (1, -1)]
    return [(sign * sp.sqrt(factored(b**2 - 4 * a * c)) - b) / (2 * a) for sign in (1, -1)]


def _proved(land: Landscape, part: Part, face: Face, point: Mapping[Expr, Expr]) -> Peak | None:
    start = {a.symbol: a.forward.xreplace(point) for a in part.axes if a.symbol in face.free}
    if not any(e.has(sp.nan, sp.zoo, sp.I) or nt.parameters_of(e) for e in start.values()):
        with suppress(Undefined, OutOfReach, ZeroDivisionError):
            return Peak(land, face, start)
    return None
