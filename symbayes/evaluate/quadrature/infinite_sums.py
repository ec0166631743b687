"""A sum to infinity: finitely many terms, and a proved bound on the rest."""

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes.errors import Divergent
from symbayes.evaluate.arithmetics.envelopes import INF, Envelopes
from symbayes.evaluate.closed import Closed
from symbayes.evaluate.evaluator import Enclosure
from symbayes.evaluate.functions import function_of
from symbayes.evaluate.program import plain
from symbayes.evaluate.quadrature.tails import for_envelopes, ray
from symbayes.evaluate.series import term_ratio

MAX_TERMS = 1 << 18


def enclose_sum(node: Expr, closed: Closed, bits: int) -> Enclosure:
    term, (index, lo, _) = plain(node).args
    start, total, length = int(closed(lo).ceil()), arb(0), 32
    while True:
        end = max(start + length, 3)
        total += closed(plain(sp.Sum(term, (index, start, end - 1))))
        start, length = end, 2 * length
        tail = _tail(term, index, start, closed)
        if tail < abs(total) * arb(2) ** -bits or tail == 0:
            return Enclosure(total + arb(0, tail))
        if length > MAX_TERMS:
            return Enclosure(total + arb(0, tail), obstacle=f"the sum over {index} converges too slowly")


def _tail(term: Expr, index: Expr, start: int, closed: Closed) -> arb:
    """A bound on Σ|t(i)| from i = start on: by a geometric series, or else by an integral."""
    arithmetic = Envelopes()
    arithmetic.starts = [arb(start).log().mid().fmpq()]
    indexes = ray(arb(start), [1])
    if (ratio := term_ratio(term, index)) is not None:
        lo, hi = arithmetic.flat(function_of(ratio, [index], arithmetic, closed)(indexes))
        first = abs(arb(closed(term, {index: fmpq(start)})))
        if lo >= 0 and hi < 1:
            return (first / (1 - hi)).upper()
        if lo >= 1 and first > 0:
            raise Divergent(f"the sum over {index} diverges")
    lower, upper = function_of(for_envelopes(term), [index], arithmetic, closed)(indexes)
    flat = (fmpq(0), fmpq(0))
    if lower.c > 0 and arithmetic.floors(lower.growth or flat)[0] >= -1:
        raise Divergent(f"the sum over {index} diverges")
    rate = arithmetic.ceilings(upper.growth or flat)[0]
    return (upper.c * (1 - start / (rate + 1))).upper() if lower.c >= 0 and rate < -1 else INF
