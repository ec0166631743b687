"""A sum to infinity: finitely many terms, and a proved bound on the rest."""

from functools import cache
from itertools import pairwise
from math import inf, log

import numpy as np
import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes.errors import Divergent
from symbayes.evaluate.algebra import terms_of
from symbayes.evaluate.arithmetics import floats
from symbayes.evaluate.arithmetics.envelopes import INF, Envelopes, between
from symbayes.evaluate.arithmetics.majorants import absolute
from symbayes.evaluate.closed import Closed
from symbayes.evaluate.enclosure import Enclosure, Estimated, Proved
from symbayes.evaluate.functions import function_of
from symbayes.evaluate.program import plain
from symbayes.evaluate.quadrature.growth import for_envelopes
from symbayes.evaluate.quadrature.tails import ray
from symbayes.evaluate.series import term_ratio

DOUBLINGS, GUESSED_DOUBLINGS = 14, 10  # of the terms added, with a bound on the rest and without one
OCTAVES, DESCENT = 64, 12  # a rest with no bound is sampled to 2⁶⁴, after so many halvings of each octave


def enclose_sum(node: Expr, closed: Closed, bits: int) -> Enclosure:
    term, (index, lo, _) = plain(node).args
    start, total = int(closed(lo).ceil()), arb(0)
    ends = [max(start, 0) + (32 << k) for k in range(DOUBLINGS)]

    @cache
    def bound(end: int) -> arb:
        whole = _tail(term, index, end, closed)
        return whole if whole.is_finite() else _tail_by_terms(term, index, end, closed)

    proved = any(bound(end).is_finite() for end in ends)
    kind, octaves = (Proved, []) if proved else (Estimated, _octaves(term, index, closed))
    for first, end in pairwise([start, *ends[: DOUBLINGS if proved else GUESSED_DOUBLINGS]]):
        total += (block := closed(plain(sp.Sum(term, (index, first, end - 1)))))
        if proved:
            rest = bound(end)
        else:  # floats may underflow, so the last terms added are a witness too
            rest = (abs(arb(block)) + _guessed_tail(octaves, end)).upper() if total != 0 else INF
        if rest < abs(total) * arb(2) ** -bits or rest == 0:
            return kind(total + arb(0, rest))
    return kind(total + arb(0, rest), f"the sum over {index.name} converges too slowly")


def _octaves(term: Expr, index: Expr, closed: Closed) -> list[float]:
    """For each k, ln of 2ᵏ times the largest term sampled from 2ᵏ to 2ᵏ⁺¹. Besides even samples there is
    one where the envelope is highest, which finds a narrow peak."""
    envelope = function_of(for_envelopes(term), [index], Envelopes(), closed)
    log_size = function_of(floats.logarithm(term), [index], floats.Floats(), closed)

    def height(ends: tuple[int, int]) -> arb:
        return absolute(envelope(between(*map(arb, ends)))).hi.c

    def octave(k: int) -> float:
        lo, hi = 1 << k, 2 << k
        for _ in range(min(k, DESCENT)):
            lo, hi = max((lo, (lo + hi) // 2), ((lo + hi) // 2, hi), key=height)
        with np.errstate(all="ignore"):
            sizes = log_size(np.append(np.floor(2 ** np.linspace(k, k + 1, 64)), float(lo)))
        return float(np.max(sizes, where=np.isfinite(sizes), initial=-inf)) + k * log(2)

    return [*map(octave, range(OCTAVES))]


def _guessed_tail(octaves: list[float], start: int) -> arb:
    """The octaves must shrink at least as 1/k^1.6. Those past the kth then sum to less than 2k times it."""
    if octaves[-1] > octaves[OCTAVES // 2 - 1] - log(3):
        return INF
    size = np.logaddexp.reduce([*octaves[start.bit_length() - 1 :], octaves[-1] + log(2 * OCTAVES)])
    return arb(max(float(size), -1e300)).exp()


def _tail_by_terms(term: Expr, index: Expr, start: int, closed: Closed) -> arb:
    """For a mixture, whose parts fall off each in its own way."""
    try:
        return sum((_tail(piece, index, start, closed) for piece in terms_of(term)), arb(0))
    except Divergent:  # the parts may diverge where their sum does not
        return INF


def _tail(term: Expr, index: Expr, start: int, closed: Closed) -> arb:
    """A bound on Σ|t(i)| from i = start on.

    If |t(i + 1)/t(i)| ≤ q < 1 it is |t(start)|/(1 − q). If |t(x)| ≤ c (x/start)ʳ with r < −1, the integral
    test gives c (1 + start/|r + 1|). The sum diverges if its terms do not shrink, or keep one sign and are
    at least a multiple of 1/x.
    """
    arithmetic, indexes = Envelopes([arb(start).log().mid().fmpq()]), ray(arb(start), [1])
    if (ratio := term_ratio(term, index)) is not None:
        lo, hi = arithmetic.flat(absolute(function_of(ratio, [index], arithmetic, closed)(indexes)))
        first = abs(arb(closed(term, {index: fmpq(start)})))
        if hi < 1:
            return (first / (1 - hi)).upper()
        if lo >= 1 and first > 0:
            raise Divergent(f"the sum over {index.name} diverges")
    lower, upper = absolute(function_of(for_envelopes(term), [index], arithmetic, closed)(indexes))
    flat = (fmpq(0), fmpq(0))
    if lower.c > 0 and arithmetic.floors(lower.growth or flat)[0] >= -1:
        raise Divergent(f"the sum over {index.name} diverges")
    if upper.c.is_zero():
        return arb(0)
    rate = arithmetic.ceilings(upper.growth or flat)[0]
    return (upper.c * (1 - start / (rate + 1))).upper() if rate < -1 else INF
