"""The one comparison of numbers. It has three outcomes, and only fractions and balls decide it."""

from enum import Enum
from typing import NoReturn

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.arithmetics.exact import TESTS, is_zero
from symbayes.evaluate.closed import Data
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


def decide(condition: Expr, evaluator: Evaluator, bits: int = 24, at: Data | None = None) -> Truth:
    """Whether an indicator, or a product of them, is 1. `bits` is the first precision that is tried.

    An estimate decides nothing, unless the evaluator is one that is `trusting`.
    """
    if isinstance(exact := evaluator.exact(condition, at), fmpq):
        return YES if exact == 1 else NO
    # A value on the edge never leaves it, so the loop is capped; quadrature is capped sooner.
    limit = 2 * bits + 112 if residuals(condition) else 8 * bits + 4096
    while True:
        found = evaluator.enclose(condition, bits, at)
        if not (found.proved or evaluator.trusts):
            return UNDECIDED
        if found.ball > 0.75 or found.ball < 0.25:
            return YES if found.ball > 0.75 else NO
        if found.obstacle or bits >= limit:
            return _on_the_edge(condition, evaluator, at)
        bits = min(3 * bits, limit)


def _on_the_edge(condition: Expr, evaluator: Evaluator, at: Data | None) -> Truth:
    """No ball shows that a number is 0, but algebra may."""
    if isinstance(condition, nt.Indicator):
        gap = evaluator.exact(condition.args[0], at)
        if isinstance(gap, sp.Expr) and is_zero(gap):
            return YES if TESTS[type(condition)](fmpq(0)) else NO
    return UNDECIDED
