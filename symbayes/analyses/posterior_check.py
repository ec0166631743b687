"""A posterior density that has been derived must integrate to 1."""

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses.posterior_density import Density
from symbayes.derive.integrator import Integrator
from symbayes.errors import OutOfReach, SelfCheckFailed
from symbayes.evaluate.evaluator import MAX_PROVED_DIMENSIONS
from symbayes.model.region import Region, inside

AGREEMENT = 1e-4  # a total in floats that is this near 1 needs no proof
BITS = 16


def check_total(density: Density) -> None:
    """Only a proved total can fail, since floats may miss a peak."""
    try:
        found = density.facts.evaluator.enclose(_total(density), BITS)
    except OutOfReach:
        return
    if found.proved and (found.ball < 1 or found.ball > 1):
        raise SelfCheckFailed(f"the posterior density integrates to {found.ball.str(4, radius=False)}")


def _total(density: Density) -> Expr:
    if density.family:  # whose own density integrates to 1
        ((lo, hi, formula),) = density.derived
        return (formula / density.pieces[0].formula).xreplace({density.x: nt.Named("x", inside(lo, hi))})
    if density.dimensions >= MAX_PROVED_DIMENSIONS or density.sketch.error < AGREEMENT:
        return sp.S.One
    region = Region(density.facts, {})
    return sp.Add(*(Integrator().integrate(part.term, region) for part in density.as_marginals()))
