"""The highest point of a density: by algebra, by branch and bound, or else as an estimate."""

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses.posterior_density import POLE, Density
from symbayes.derive.families import Slope
from symbayes.derive.marginal import inside
from symbayes.errors import OutOfReach, Undefined
from symbayes.evaluate.curves import (
    POINT,
    Piece,
    substituted,
)
from symbayes.evaluate.truth import YES, greater


def mode(density: Density) -> tuple[Expr, str]:
    """With a note on what is unusual about it."""
    if density.slope and (found := _by_algebra(density.slope, density.derived[0], density)):
        return found
    from symbayes.analyses.posterior_mode_proof import contenders, highest  # NumPy is slow to load
    from symbayes.analyses.posterior_mode_scan import estimate, proposed_height

    pieces = _unnormalised(density)
    try:
        best, parts = contenders(pieces, density.facts.evaluator, proposed_height(pieces, density))
    except OutOfReach as error:
        return estimate(pieces, density, error)
    return highest(best, parts)


def _by_algebra(slope: Slope, piece: Piece, density: Density) -> tuple[Expr, str] | None:
    """Where the slope changes its sign once at most, and at a fraction."""
    if slope.above == 0:
        raise Undefined("the density is flat, so it has no mode")
    match slope.turns():
        case []:
            somewhere = density.facts.evaluator.exact(inside(piece.lo, piece.hi))
            end, at = (piece.hi, slope.hi) if slope.sign(somewhere) > 0 else (piece.lo, slope.lo)
            # The integral of a rational function diverges at a pole, and so then does ln p.
            return None if at is None else (end, POLE if slope.below(at) == 0 else "")
        case [fmpq() as turn]:
            left = turn - 1 if slope.lo is None else (slope.lo + turn) / 2
            right = turn + 1 if slope.hi is None else (slope.hi + turn) / 2
            return (nt.rational(turn), "") if slope.sign(left) > 0 > slope.sign(right) else None
    return None


def _unnormalised(density: Density) -> list[Piece]:
    """In POINT, without the constant factors that all pieces share, so that the evidence is not needed."""
    pieces = [p for p in density.pieces if p.formula != 0]
    shared = set.intersection(*({*filter(nt.is_constant, sp.Mul.make_args(p.formula))} for p in pieces))
    constant = sp.Mul(*shared)
    if greater(constant, sp.S.Zero, density.facts.evaluator.trusting) is not YES:
        constant = sp.S.One
    return [p._replace(formula=substituted(p.formula / constant, {density.x: POINT})) for p in pieces]
