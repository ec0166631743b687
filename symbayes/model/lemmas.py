"""The slower proofs of a condition on a region, for where the form of an expression does not show it."""

from contextlib import suppress

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.errors import OutOfReach
from symbayes.evaluate.algebra import split
from symbayes.evaluate.arithmetics.rays import ceiling_of
from symbayes.model.region import Region, inside
from symbayes.notation import parameters_of
from symbayes.precision import precision


def proves(condition: Expr, region: Region) -> bool:
    """Whether the indicator is 1 almost everywhere. The data behind the proof are not pinned."""
    if region.holds(condition):
        return True
    if isinstance(condition, nt.Vanishes):
        return _cancels(condition.args[0], region)
    if not isinstance(condition, nt.Positive | nt.NonNegative) or not _nonnegative(
        z := condition.args[0], region
    ):
        return False
    return isinstance(condition, nt.NonNegative) or _nonzero(z, region)


def _nonnegative(z: Expr, region: Region) -> bool:
    return region.nonnegative(z) or _by_growth(z, region) or _by_slope(z, region)


def _by_slope(z: Expr, region: Region) -> bool:
    """What is bounded, smooth and monotone in a parameter is least at one of its ends."""
    free = [x for x in region.limits if x in parameters_of(z)]
    if not 0 < len(free) <= 3 or sp.count_ops(z) > 60 or z.has(sp.Abs, nt.Inert):
        return False
    smooth = all(region.positive(p.base) for p in z.atoms(sp.Pow) if parameters_of(p.exp))
    if not smooth or any(end.is_infinite for end in region.span(z)):
        return False
    inner = (
        x for x in reversed(free) if not any(x in parameters_of(sp.Tuple(*region.limits[y])) for y in free)
    )
    for x in inner:
        for sign, end in zip((1, -1), region.limits[x], strict=True):
            if not end.is_infinite and region.nonnegative(sign * z.diff(x)):
                return _nonnegative(nt.put(z, {x: end}), region)
    return False


def _by_growth(z: Expr, region: Region) -> bool:
    free = [x for x in region.limits if x in parameters_of(z)]
    with precision(128), suppress(OutOfReach):
        ceiling = ceiling_of(-z, free, region.facts.evaluator.balls_at(128, 32))
        return bool(ceiling([*map(region.interval, free)]) <= 0)
    return False


def _cancels(z: Expr, region: Region) -> bool:
    """Whether, over one denominator and multiplied out, each function of the parameters is gone."""
    if sp.count_ops(z) > 400 or any(abs(p.exp) > 8 for p in z.atoms(sp.Pow) if p.exp.is_Number):
        return False
    coefficients: dict[Expr, Expr] = {}
    for term in sp.Add.make_args(sp.expand(z.as_numer_denom()[0])):
        fixed, varying = split(term, parameters_of)
        coefficients[varying] = coefficients.get(varying, 0) + fixed
    return all(map(region.zero, coefficients.values()))


def _nonzero(z: Expr, region: Region) -> bool:
    """On a connected region, an analytic function that is not 0 at one point is 0 on a null set at most."""
    if region.nonzero(z):
        return True
    if z.is_Mul or z.is_Pow or isinstance(z, sp.Abs):
        return all(_nonzero(factor, region) for factor in (z.args if z.is_Mul else z.args[:1]))
    roots = (p.base for p in z.atoms(sp.Pow) if not p.exp.is_Integer)
    rough = [*z.atoms(sp.Abs, nt.Indicator), *(base for base in roots if not base.is_positive)]
    if any(map(parameters_of, rough)) or any(map(nt.is_discrete, parameters_of(z))):
        return False
    point: dict[Expr, Expr] = {}
    for i, (x, (lo, hi)) in enumerate(region.limits.items()):
        point[x] = inside(lo.xreplace(point), hi.xreplace(point), sp.Rational(377 + 10 * i, 991 + 20 * i))
    return region.positive(nt.put(z, point) ** 2)
