"""Posterior moments, and whether they exist.

The rules integrate one parameter at a time, which Fubini's theorem allows only if the integral converges
absolutely. A Cauchy posterior that is a mixture of normals would otherwise be given a mean.
"""

from contextlib import suppress

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.evidence import Derivation, evidence, integral
from symbayes.derive.factor import quotient
from symbayes.derive.marginal import span
from symbayes.errors import Divergent, OutOfReach, Undefined
from symbayes.evaluate.evaluator import residuals
from symbayes.evaluate.facts import Facts
from symbayes.model.hypothesis import Hypothesis
from symbayes.model.region import Region


def expectation(h: Hypothesis, facts: Facts, weight: Expr) -> Derivation:
    """E[weight | D], given that it exists."""
    above = integral(h, facts, weight)
    value = above.value if above.value == 0 else quotient(above.value, evidence(h, facts).value)
    return Derivation(value, above.steps)


def mean(h: Hypothesis, facts: Facts, g: Expr, bits: int) -> Expr:
    """`bits` is the precision that its integrals will be wanted at, so that none is done twice."""
    try:
        if not _bounded_on_one_side(h, facts, g):
            _require_integrable(h, facts, g, bits)
        return _finite(h, facts, g, bits)
    except Divergent as error:
        raise Undefined(f"the posterior has no mean, and so no sd, because {error}") from None


def variance(h: Hypothesis, facts: Facts, g: Expr, bits: int) -> Expr:
    first = mean(h, facts, g, bits)
    try:
        return _finite(h, facts, g**2, bits) - first**2
    except Divergent as error:
        raise Undefined(f"the posterior has no variance, because {error}") from None


def _finite(h: Hypothesis, facts: Facts, weight: Expr, bits: int) -> Expr:
    value = expectation(h, facts, weight).value
    if residuals(value) and not (found := facts.evaluator.enclose(value, bits)).ball.is_finite():
        raise OutOfReach(f"its integral was not bounded, and may diverge: {found.obstacle}")
    return value


def _bounded_on_one_side(h: Hypothesis, facts: Facts, g: Expr) -> bool:
    region = Region(facts, h.limits)
    if region.nonnegative(g) or region.nonnegative(-g):
        return True
    return any(not end.is_infinite for end in span(g, h.limits, facts))


def _require_integrable(h: Hypothesis, facts: Facts, g: Expr, bits: int) -> None:
    """E|g| is finite if E[g²] is, and that is usually wanted anyway."""
    with suppress(Divergent, OutOfReach):
        _finite(h, facts, g**2, bits)
        return
    for sign in (sp.S.One, -sp.S.One):
        _finite(h, facts, sign * g * nt.Positive(sign * g), 8)
