"""The highest peak that floats see in a density: where a proof starts, or an estimate where there is none."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from math import inf

from flint import arb, fmpq
from sympy import Expr

from symbayes.analyses.posterior_density import Density
from symbayes.errors import OutOfReach
from symbayes.evaluate.curves import (
    Piece,
    at_point,
    detached,
    implicit,
    piece_at,
)
from symbayes.evaluate.enclosure import Enclosure, Estimated
from symbayes.evaluate.evaluator import Engine, Evaluator, estimated
from symbayes.evaluate.monotone import near
from symbayes.evaluate.scan import is_seen_twice
from symbayes.evaluate.univariate.bracket import Bracket
from symbayes.evaluate.univariate.maximum import Unfinished

TIE = 1e-4  # peaks whose heights are as close as this cannot be ranked in floats


def _height(pieces: Sequence[Piece], x: fmpq, evaluator: Evaluator, bits: int) -> Enclosure:
    if piece := piece_at(pieces, x, evaluator.trusting, bits):
        return at_point(piece.formula, x, evaluator, bits)
    return Estimated(arb.nan(), "the density has a corner there")


def proposed_height(pieces: Sequence[Piece], density: Density) -> arb | None:
    """A proved height at the point that floats propose, where values are integrals and so cost much."""
    if not density.dimensions:
        return None
    with suppress(OutOfReach):
        x = float(density.sketch.xs[density.sketch.heights.argmax()])
        if abs(x) < inf and (found := _height(pieces, near(x), density.facts.evaluator, 30)).proved:
            return found.ball.lower() if found.ball.is_finite() else None
    return None


def estimate(pieces: Sequence[Piece], density: Density, cause: OutOfReach) -> tuple[Expr, str]:
    """The highest peak in floats, if two scans both see it and the unfinished proof saw nothing higher."""
    sketch, evaluator = density.whole_sketch(), density.facts.evaluator
    why = str(cause).rstrip(".")
    if not (peaks := sketch.peaks()):
        raise OutOfReach(f"no peak was seen, and {why}")
    (x, height, lo, hi), *others = peaks
    if others and others[0].height >= height * (1 - TIE):
        first, second = sorted([x, others[0].x])
        raise OutOfReach(f"the density has peaks near {first:.4g} and {second:.4g} that cannot be ranked")
    if height == inf:
        raise OutOfReach(f"the density appears to have no bound at {x:.4g}")
    if not is_seen_twice([*sketch.xs], [*sketch.heights], x):
        raise OutOfReach(f"two scans of the density do not agree on its highest peak, and {why}")
    if lo == hi:
        ends = [end for piece in pieces for end in piece[:2] if not end.is_infinite]
        place = detached(min(ends, key=lambda end: abs(evaluator.approximate(end) - x)), evaluator)
        x = sketch.xs[abs(sketch.xs - x).argmin()]
    else:
        place = _peak(pieces, density, near(x), near(lo), near(hi))
    if (
        isinstance(cause, Unfinished)
        and _height(pieces, near(x), evaluator, 30).ball * (1 + TIE) < cause.height
    ):
        raise OutOfReach(f"the density is higher elsewhere than at the peak that a scan sees, and {why}")
    return estimated(place), f"The mode is the highest peak that a scan sees, so it is estimated: {why}."


def _peak(pieces: Sequence[Piece], density: Density, middle: fmpq, lo: fmpq, hi: fmpq) -> Expr:
    @cache
    def bracket(engine: Engine) -> Bracket:
        evaluator = density.facts.evaluator if engine == "auto" else Evaluator(density.facts.data, engine)
        height = cache(lambda x, bits: _height(pieces, x, evaluator, bits))
        reach = (scale := near(density.sketch.scale)) / 2**12
        for a, b in [(middle - reach, middle + reach), (lo, hi)]:
            if all(height(middle, 56).ball > height(end, 56).ball for end in (a, b)):
                return Bracket(height, (a, middle, b), scale)
        raise OutOfReach("the density is too flat at its top")

    return implicit(lambda engine, bits: bracket(engine).narrowed(bits))
