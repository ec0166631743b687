"""That a density has some mass to be normalised, wherever the prior can put its parameters.

A normalising constant that is analytic in continuous parameters is 0 on a null set at most, or everywhere,
which a division shows. So only one with a discrete parameter, a jump or a kink needs a proof.
"""

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.integrator import Integrator
from symbayes.evaluate.facts import Facts
from symbayes.model.checks import require
from symbayes.model.hypothesis import Hypothesis, placed, support_of
from symbayes.model.region import Region
from symbayes.model.vectors import Vector

NEED = "a density's total over its range must be positive"


def require_mass(h: Hypothesis, facts: Facts) -> None:
    powers = sp.Tuple(h.likelihood, h.prior).atoms(sp.Pow)
    totals = {p.base for p in powers if p.exp.could_extract_minus_sign() and _may_vanish(p.base)}
    for total in sp.ordered(totals):
        # The density's own zeros may not hide the place where it has no mass.
        priors = [replace(p, prior=sp.S.One) if p.prior.has(total) else p for p in h.parameters]
        support = support_of(facts, h.given, priors)
        with facts.asking(nt.Aside), placed(h.place):
            if not _has_positive_terms(total, support.region()):
                value = Integrator().closed_inside(total, Region(facts, h.limits))
                rows = nt.rows_of(value) if nt.columns_of(value) else 1
                require(Vector((nt.Positive(value),) * rows), Vector((value,) * rows), NEED, support, {})


def _may_vanish(base: Expr) -> bool:
    rough = any(map(nt.parameters_of, base.atoms(nt.Indicator, sp.Abs)))
    free = nt.parameters_of(base)
    return bool(free and base.has(sp.Integral, sp.Sum)) and (rough or any(map(nt.is_discrete, free)))


def _has_positive_terms(total: Expr, region: Region) -> bool:
    """A sum is read on to infinity, since the total may be 1 less the sum of the first terms."""
    for function, limits in map(nt.opened, total.atoms(sp.Integral, sp.Sum)):
        ranges = {x: (lo, sp.oo if x.is_integer else hi) for x, (lo, hi) in limits.items()}
        if not region.within(ranges).positive(function):
            return False
    return True
