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
from symbayes.derive.integrator import dimensions
from symbayes.derive.marginal import span
from symbayes.errors import Divergent, OutOfReach, Undefined
from symbayes.evaluate.evaluator import MAX_PROVED_DIMENSIONS, estimated, residuals
from symbayes.evaluate.facts import Facts
from symbayes.model.hypothesis import Hypothesis
from symbayes.model.region import Region


def expectation(h: Hypothesis, facts: Facts, weight: Expr) -> Derivation:
    """E[weight | D], given that it exists."""
    above = integral(h, facts, weight)
    value = above.value if above.value == 0 else quotient(above.value, evidence(h, facts).value, facts)
    return Derivation(value, above.steps)


def mean(h: Hypothesis, facts: Facts, g: Expr, bits: int) -> Expr:
    """`bits` is the precision that its integrals will be wanted at, so that none is done twice."""
    try:
        exists = _bounded_on_one_side(h, facts, g) or _is_integrable(h, facts, g, bits)
        value = _finite(h, facts, g, bits)
    except Divergent as error:
        raise Undefined(f"the posterior has no mean, and so no sd, because {error}") from None
    return value if exists else estimated(value)


def variance(h: Hypothesis, facts: Facts, g: Expr, bits: int) -> Expr:
    first = mean(h, facts, g, bits)
    try:
        return _finite(h, facts, g**2, bits) - first**2
    except Divergent as error:
        raise Undefined(f"the posterior has no variance, because {error}") from None


def where_defined(h: Hypothesis, facts: Facts, g: Expr) -> Expr:
    """The indicator that no denominator of g is 0, for those that a discrete parameter can make 0."""
    region = Region(facts, h.limits)
    bases = {p.base for p in g.atoms(sp.Pow) if p.exp.is_negative and nt.parameters_of(p.base)}
    return sp.Mul(*(nt.Positive(base**2) for base in bases if not region.nonzero(base)))


def _finite(h: Hypothesis, facts: Facts, weight: Expr, bits: int) -> Expr:
    value = expectation(h, facts, weight * where_defined(h, facts, weight)).value
    if residuals(value) and not (found := facts.evaluator.enclose(value, bits)).ball.is_finite():
        raise OutOfReach(f"its integral was not bounded, and may diverge: {found.obstacle}")
    return value


def _bounded_on_one_side(h: Hypothesis, facts: Facts, g: Expr) -> bool:
    region = Region(facts, h.limits)
    if region.nonnegative(g) or region.nonnegative(-g):
        return True
    return any(not end.is_infinite for end in span(g, h.limits, facts))


def _is_integrable(h: Hypothesis, facts: Facts, g: Expr, bits: int) -> bool:
    """Whether E|g| is proved finite. It is if E[g²] is, and that is usually wanted anyway."""

    def proved(weight: Expr, bits: int) -> bool:
        value = _finite(h, facts, weight, bits)
        return not residuals(value) or facts.value(nt.NonNegative(value + 1)) == 1

    with suppress(Divergent, OutOfReach):
        if proved(g**2, bits):
            return True
        if dimensions(evidence(h, facts).value) > MAX_PROVED_DIMENSIONS:
            return False
    above, below = (proved(side * nt.Positive(side), 8) for side in (g, -g))
    return above and below
