"""The one comparison of numbers. It has three outcomes, and only fractions and balls decide it."""

from dataclasses import replace
from enum import Enum
from typing import NoReturn

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.arithmetics.balls import BALLS
from symbayes.evaluate.arithmetics.exact import TESTS, is_zero
from symbayes.evaluate.closed import Data
from symbayes.evaluate.enclosure import Enclosure
from symbayes.evaluate.evaluator import Evaluator, residuals


class Truth(Enum):
    YES = "yes"
    NO = "no"
    UNDECIDED = "undecided"

    def __bool__(self) -> NoReturn:
        raise TypeError("A truth has three values. Say which of them is meant.")

    def __and__(self, other: "Truth") -> "Truth":
        return NO if NO in (self, other) else YES if self is other is YES else UNDECIDED


YES, NO, UNDECIDED = Truth.YES, Truth.NO, Truth.UNDECIDED


def greater(a: Expr, b: Expr, evaluator: Evaluator, bits: int = 24) -> Truth:
    return decide(nt.Positive(a - b), evaluator, bits)


def at_least(a: Expr, b: Expr, evaluator: Evaluator, bits: int = 24) -> Truth:
    return decide(nt.NonNegative(a - b), evaluator, bits)


def equal(a: Expr, b: Expr, evaluator: Evaluator, bits: int = 24) -> Truth:
    return decide(nt.Vanishes(a - b), evaluator, bits)


def decide(
    condition: Expr, evaluator: Evaluator, bits: int = 24, at: Data | None = None, most: int = 0
) -> Truth:
    """Whether an indicator, or a product of them, is 1. It is tried from `bits` up, to `most` at least.

    An estimate decides nothing, unless the evaluator is one that is `trusting`.
    """
    first, limit = bits, max(most, _limit(condition, bits))
    while True:
        found = _enclosed(condition, evaluator, bits, at)
        if not (found.proved or evaluator.trusts):
            return UNDECIDED
        settled = found.ball.is_exact() and found.ball in (0, 1)
        doubted = bits == first and not (settled and evaluator.engine == "auto")
        if doubted and isinstance(exact := evaluator.exact(condition, at), fmpq):
            return YES if exact == 1 else NO
        if settled:
            return YES if found.ball == 1 else NO
        if found.obstacle or bits >= limit:
            return _on_the_edge(condition, evaluator, at)
        bits = min(3 * bits, limit)


def _limit(condition: Expr, bits: int) -> int:
    """A value on the edge never leaves it, so the precision is capped: the sooner, the more it costs."""
    if not (parts := residuals(condition)):
        return 8 * bits + 4096
    multiple = any(isinstance(part, sp.Integral) and len(part.limits) > 1 for part in parts)
    return 2 * bits + (24 if multiple else 208)


def _enclosed(condition: Expr, evaluator: Evaluator, bits: int, at: Data | None) -> Enclosure:
    """The argument of an indicator is enclosed first, so that an estimate's error counts on both sides."""
    if not isinstance(condition, nt.Indicator):
        return evaluator.enclose(condition, bits, at)
    found = evaluator.enclose(condition.args[0], bits, at)
    return replace(found, ball=arb(BALLS.table[type(condition)](found.ball)))


def _on_the_edge(condition: Expr, evaluator: Evaluator, at: Data | None) -> Truth:
    """No ball shows that a number is 0, but algebra may."""
    if isinstance(condition, nt.Indicator):
        gap = evaluator.exact(condition.args[0], at)
        if isinstance(gap, sp.Expr) and is_zero(gap):
            return YES if TESTS[type(condition)](fmpq(0)) else NO
    return UNDECIDED
