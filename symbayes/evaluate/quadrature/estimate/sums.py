"""A sum to infinity: term by term as far as a scan finds any that matter, or else by Gregory's formula."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from math import inf, log
from typing import Any

import numpy as np
import sympy as sp
from flint import arb
from mpmath import mp
from sympy import Expr

from symbayes.evaluate.arithmetics import floats
from symbayes.evaluate.arithmetics.multiprecision import MPMATH, to_ball
from symbayes.evaluate.closed import Closed
from symbayes.evaluate.enclosure import Estimated
from symbayes.evaluate.functions import function_of
from symbayes.evaluate.program import plain
from symbayes.evaluate.quadrature.estimate.integrals import around
from symbayes.evaluate.quadrature.estimate.search import Scout

FEW_TERMS, MOST_TERMS = 1 << 12, 1 << 16


def estimate_sum(node: Expr, closed: Closed, bits: int) -> Estimated:
    """Call it at some more than `bits` of precision."""
    term, (index, lo, _) = plain(node).args
    start, function = int(closed(lo).ceil()), function_of(term, [index], MPMATH, closed)
    value = cache(lambda k: function(mp.mpf(start + k)))
    log_size = function_of(floats.logarithm(term), [index], floats.Floats(), closed)
    with np.errstate(all="ignore"):
        last, rough = _scan(lambda k: log_size(start + k) + 0 * k, bits)
    slow = Estimated(arb.nan(), f"the sum over {index.name} converges too slowly")
    if rough > MOST_TERMS:
        return slow
    if last < max(FEW_TERMS, 2 * rough) and last < MOST_TERMS:
        end = 2 * last + 32
        while end <= 4 * MOST_TERMS:  # floats may underflow, so the terms themselves must agree
            total, rest = (
                mp.fsum(map(value, range(end))),
                mp.fsum(abs(value(k)) for k in range(end // 2, end)),
            )
            if not rest > abs(total) * mp.ldexp(1, -bits):
                return Estimated(to_ball(total, rest + abs(total) * mp.ldexp(1, -bits)))
            end *= 2
        return slow

    def split_at(end: int) -> Estimated:
        with np.errstate(all="ignore"):
            f = Scout(sp.Integral(term, (index, start + end, sp.oo)), closed)
            modes = f.modes()
            if any(2 < np.exp(m.centre[0]) < 4 / m.widths[0] and m.widths[0] < 0.25 for m in modes):
                return slow  # a peak a few terms wide is not its own integral
            rest = around(f, modes, closed, bits)
        head = mp.fsum(map(value, range(end))) + _gregory([*map(value, range(end, end + bits // 3 + 4))])
        return Estimated(to_ball(head) + rest.ball, rest.obstacle)

    first, second = (split_at(share * (rough + 4 * bits)) for share in (2, 3))
    return Estimated(first.ball.union(second.ball), first.obstacle or second.obstacle)


def _scan(log_size: Callable[[Any], Any], bits: int) -> tuple[int, int]:
    """The last term that matters, and the last of those at which the terms bend too much for an integral."""
    ks = np.append(np.arange(1.0, FEW_TERMS), np.floor(FEW_TERMS * 2 ** np.arange(0, 50, 1 / 128)))
    before, sizes, after = (np.where(np.isfinite(x := log_size(ks + j)), x, -inf) for j in (-1, 0, 1))
    matter = sizes + np.log(ks) > max(before[0], sizes.max()) - bits * log(2) - 4
    bent = matter & (ks < 2**30) & ~(np.abs(before - 2 * sizes + after) < 4 / bits)
    return int(ks[matter].max(initial=0)), int(ks[bent].max(initial=0))


def _gregory(terms: list[Any]) -> Any:
    """The sum of some terms and all that follow, less their integral: Σ Gₖ₊₁ Δᵏ at the first term."""
    total = mp.zero
    for k in range(len(terms)):
        total += terms[0] * (g := _coefficient(k + 1)).numerator / g.denominator
        terms = [*np.diff(terms)] if len(terms) > 1 else []
    return total


@cache
def _coefficient(k: int) -> Fraction:
    """Of xᵏ in x/ln(1 + x)."""
    return (
        -sum((_coefficient(k - j) * Fraction((-1) ** j, j + 1) for j in range(1, k + 1)), Fraction(0))
        if k
        else Fraction(1)
    )
