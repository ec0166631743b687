"""Laplace's method as it is shown, from the evidence integral to best fit × Occam factor."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.evidence import DATA, evidence, joint, probability_of_data, term_of
from symbayes.derive.laplace.asymptotics import closed_terms, in_derivatives, through_mode
from symbayes.derive.laplace.expansion import Expansion
from symbayes.derive.laplace.local import Local
from symbayes.derive.laplace.modes import MOST_UNKNOWNS, is_short
from symbayes.errors import OutOfReach, Undefined
from symbayes.report import Step

SHOWN_TERMS = 2  # of the series, where the data are symbols
FIT, OCCAM = nt.Label("best fit"), nt.Label("Occam factor")


def headline(expansions: Sequence[Expansion], order: int, symbolic: bool) -> Step:
    """The first hypothesis's expansion in symbols, or else the scheme of them all."""
    for e in (e for e in expansions if symbolic and e.continuous):
        with suppress(Undefined, OutOfReach):
            sums = (closed_terms(local, max(order, SHOWN_TERMS)) for local in e.locals)
            volumes = (
                local.volume.xreplace(
                    {a: through_mode(local, a.content) for a in local.volume.atoms(nt.Named)}
                )
                for local in e.locals
            )
            occam = sp.Mul(e.prior_at_mode, *volumes, *(local.multiplicity for local in e.locals))
            right = nt.Factors(e.best_fit, occam, *(nt.Series(1, *terms) for terms in sums if terms))
            return Step("Laplace's method", "", probability_of_data(e.h), right, relation="≈")
    return Step("Laplace's method", "", nt.Label("evidence"), nt.Factors(FIT, OCCAM), relation="≈")


def steps(e: Expansion, order: int, symbolic: bool) -> Iterator[Step]:
    if e.continuous:
        with suppress(Undefined, OutOfReach):
            found = [*_steps(e, order, max(order, SHOWN_TERMS) if symbolic else order)]
            yield from (replace(step, section=f"Laplace's method for {e.h.name}") for step in found)
            return
    yield from evidence(e.h, e.facts).steps


def _steps(e: Expansion, order: int, shown: int) -> Iterator[Step]:
    h, left, density = e.h, probability_of_data(e.h), joint(e.h, e.facts)
    yield from density.steps
    whole = term_of(density.likelihood * density.prior, h.parameters).expr
    yield Step("evidence", "The evidence is the likelihood averaged over the prior.", left, whole)
    for a in (a for a in e.integrand.axes if a.kind):
        reason = "The integral is taken over a new variable, so the integrand gains a Jacobian."
        yield Step("change of basis", reason, a.symbol, a.forward, outline=True)
    for local in e.locals:
        yield from _about_mode(local)
        yield from _higher_terms(local, shown)
    at_mode = sp.Tuple(*e.point.values()) if len(e.point) <= 4 else nt.Label("mode")
    name = nt.Label(h.name)
    yield Step("best fit", "This is the likelihood at the mode.", FIT, nt.Probability(DATA, at_mode, name))
    yield Step("best fit", "This is the likelihood at the mode.", FIT, e.best_fit, outline=True)
    reason = "The prior's density at the mode, times the posterior's volume, is the share of the prior left."
    yield Step("Occam factor", reason, OCCAM, e.occam(order), outline=True)
    reason = "The fit rewards a hypothesis, and the Occam factor charges for the values that it wasted."
    yield Step("Laplace's approximation", reason, left, nt.Factors(FIT, OCCAM), outline=True, relation="≈")
    with suppress(Undefined, OutOfReach):
        yield _schwarz(e)


def _about_mode(local: Local) -> Iterator[Step]:
    part, face = local.part, local.peak.face
    log, variables = sp.Symbol(f"ℓ{local.tag}"), part.land.variables
    reason = "Call ℓ the logarithm of the integrand, less its constant terms."
    yield Step("log integrand", reason, log, part.log, outline=True)
    density = part.land.log_density
    if density != part.log and is_short(density):
        yield Step("log integrand", reason, log, density)
    few = len(variables) <= MOST_UNKNOWNS and is_short(density)
    for x in variables if few else ():
        yield Step("slope", "It is differentiated once.", nt.Slope(log, x), density.diff(x))
    if face.distances:
        reason = "ℓ still rises at the boundary, or is level there, so that is where it is greatest."
    elif local.modes.formulas:
        reason = "Setting the slope to 0 and solving gives the mode."
    else:
        reason = "The slope is 0 at the mode. No formula gives it, so it is found numerically, and proved."
    for value in local.point.values():
        yield Step("mode", reason, value, value, outline=True)
    if local.peak.bell:
        yield from _curvature(local, log, few and not face.distances)
    for slope in local.slopes.values():
        reason = "Across the boundary, ℓ falls along a straight line, and the integrand as an exponential."
        s = sp.Symbol("s", positive=True)
        area = sp.Integral(sp.exp(-slope * s), (s, 0, sp.oo))
        yield Step("boundary integral", reason, area, 1 / slope, outline=True)
    if local.multiplicity != 1:
        reason = "Each mode is expanded alike. Their sum is this many times the highest one's share."
        yield Step("several modes", reason, nt.Label("all modes / highest"), local.multiplicity, outline=True)


def _curvature(local: Local, log: Expr, in_full: bool) -> Iterator[Step]:
    variables, size = local.part.land.variables, len(local.peak.bell)
    density, matrix = local.part.land.log_density, sp.Symbol(f"A{local.tag}")
    if in_full and size == 1 and is_short(bend := density.diff(variables[0], 2)):
        yield Step("curvature", "It is differentiated again.", nt.Slope(log, *variables * 2), bend)
    if size > 1 and local.curvature is not None:
        yield Step("curvature", "A is minus the Hessian of ℓ at the mode.", matrix, local.curvature)
    z = sp.Symbol("z", real=True)
    if size == 1:
        bell = sp.Integral(sp.exp(-local.determinant * z**2 / 2), (z, -sp.oo, sp.oo))
        reason = "At a distance z from the mode, ℓ has fallen by about A z²/2, where A is −ℓ″ at the mode."
    else:
        bell = nt.Label("∫ exp(−z′Az/2) dz")
        reason = "At a step z from the mode, ℓ has fallen by about z′Az/2, where A is minus its Hessian."
    volume = (2 * sp.pi) ** sp.Rational(size, 2) / sp.sqrt(local.determinant)
    yield Step("Gaussian integral", reason, bell, volume, outline=True)


def _higher_terms(local: Local, order: int) -> Iterator[Step]:
    if not order or len(local.peak.face.free) != 1 or local.peak.face.distances:
        return
    names = [sp.Symbol(f"T{m}{local.tag}") for m in range(1, order + 1)]
    derivatives = [sp.Symbol(f"ℓ{m}") for m in range(3, 3 + 2 * min(order, SHOWN_TERMS))]
    reason = (
        "The rest of ℓ's Taylor series, with derivatives ℓ₃, ℓ₄, … at the mode, is exponentiated "
        "and averaged over the Gaussian. Each term is about n times smaller than the last."
    )
    for name, term in zip(names, in_derivatives(derivatives, sp.Symbol("A")), strict=False):
        yield Step("higher terms", reason, name, sp.expand(term))
    for name, term in zip(names, closed_terms(local, order), strict=False):
        yield Step("series in 1/n", "The derivatives are put in.", name, term, outline=True)


def _schwarz(e: Expansion) -> Step:
    count = e.greatest_likelihood[1]
    reason = (
        f"Each of the d = {count} widths shrinks as 1/√n. Keeping that alone, and the greatest likelihood, "
        "leaves the expansion's crudest form; −2 ln of it is the BIC."
    )
    crude = nt.Ratio(nt.Label("max likelihood"), sp.Symbol("n") ** sp.Rational(count, 2))
    return Step("BIC", reason, probability_of_data(e.h), crude, relation="≈")
