"""The evidence of a hypothesis: the integral of its likelihood over its prior, derived in symbols."""

from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.integrator import Integrator, dimensions
from symbayes.derive.normalisers import require_mass
from symbayes.derive.statistics import Statistics
from symbayes.derive.term import Term, powers_of, product
from symbayes.errors import Divergent, InputError, OutOfReach
from symbayes.evaluate.algebra import one_exponential, without_cancellation
from symbayes.evaluate.evaluator import residuals
from symbayes.evaluate.facts import Facts
from symbayes.model.hypothesis import Hypothesis, Parameter
from symbayes.model.region import Region
from symbayes.report import Step

DATA = nt.Label("D")


@dataclass(frozen=True)
class Derivation:
    value: Expr
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Joint:
    """Likelihood and prior with their normalising constants worked out, over the hypothesis's limits."""

    likelihood: Expr  # in sufficient statistics
    prior: Expr  # with the indicator of `given`, and divided by its prior probability
    share: Expr  # that probability
    steps: tuple[Step, ...]


def probability_of_data(h: Hypothesis) -> Expr:
    return nt.Probability(DATA, nt.Label(h.name))


def joint(h: Hypothesis, facts: Facts) -> Joint:
    return facts.once(("joint", h), lambda: _joint(h, facts))


def evidence(h: Hypothesis, facts: Facts) -> Derivation:
    return facts.once(("evidence", h), lambda: _evidence(h, facts))


def integral(h: Hypothesis, facts: Facts, weight: Expr) -> Derivation:
    """∫ weight · likelihood · prior. Over the evidence, it is the weight's posterior mean."""
    return facts.once(("integral", h, weight), lambda: _integral(h, facts, weight))


def term_of(integrand: Expr, parameters: tuple[Parameter, ...]) -> Term:
    limits = {p.symbol: (p.lo, p.hi) for p in parameters}
    return Term(integrand, limits, {p.symbol: p.atoms for p in parameters if p.atoms})


def _joint(h: Hypothesis, facts: Facts) -> Joint:
    work, region, name = Integrator(), Region(facts, h.limits), nt.Label(h.name)
    symbols = [p.symbol for p in h.parameters]
    theta = sp.Tuple(*symbols) if len(symbols) <= 4 else nt.Label("θ")
    of_data, of_theta = nt.Probability(DATA, *[theta] * bool(symbols), name), nt.Probability(theta, name)
    work.note(
        "likelihood",
        "Given the parameters, the observations are independent, so their probabilities multiply.",
        of_data,
        h.likelihood,
        not symbols,
    )
    try:
        require_mass(h, facts)
        closed = one_exponential(without_cancellation(work.closed_inside(h.likelihood, region)))
        likelihood = product(powers_of(Statistics(region, work.name).reduce(closed), region))
        if h.likelihood.has(nt.Fold, sp.Integral, sp.Sum):
            reason = "Like factors are collected, so the data enter through a few sums wherever they can."
            work.note("sufficient statistics", reason, of_data, likelihood)
        if symbols:
            work.note(
                "prior",
                "The prior is the product of the densities that the hypothesis states.",
                of_theta,
                h.prior * h.given,
            )
        prior = work.closed_inside(h.prior, region) * h.given
        if sp.Tuple(likelihood, prior).has(sp.zoo, sp.nan):
            raise Divergent("it has no probability in its range")
        share = sp.S.One if h.given == 1 else share_given(h, work, region)
    except Divergent as error:
        raise InputError(
            f"{h.place}: a density of {h.name} cannot be normalised, as {error}. "
            "Change the range or the formula."
        ) from None
    # An outline has no room for normalising constants.
    steps = (replace(step, outline=step.outline and step.left == of_data) for step in work.steps)
    return Joint(likelihood, prior / share, share, tuple(steps))


def share_given(h: Hypothesis, work: Integrator, region: Region) -> Expr:
    """The prior probability of the restriction. Only the parameters behind it matter."""
    parameters = h.behind(nt.parameters_of(h.given))
    if improper := [p.symbol for p in parameters if p.improper]:
        raise InputError(
            f"{h.place}: `given` cannot renormalise the improper prior of {improper[0]}. "
            "Give it a proper one."
        )
    term = term_of(work.closed_inside(sp.Mul(*(p.prior for p in parameters)), region) * h.given, parameters)
    left = nt.Probability(nt.Label("restriction"), nt.Label(h.name))
    work.note(
        "restriction",
        "The restricted prior is divided by the prior probability of the restriction.",
        left,
        term.expr,
    )
    share = work.integrate(term, Region(region.facts, {}))
    if region.zero(share):
        raise InputError(
            f"{h.place}: the prior of {h.name} gives its `given` probability 0. Loosen the condition."
        )
    if residuals(share) and not region.facts.evaluator.enclose(share, 24).ball > 0:
        raise OutOfReach(
            f"{h.place}: the prior of {h.name} gives its `given` a probability that cannot be told from 0. "
            "Loosen the condition."
        )
    work.note("restriction", "Put together, this is the share of the prior that is kept.", left, share)
    return share


def _integral(h: Hypothesis, facts: Facts, weight: Expr) -> Derivation:
    if h.impossible:
        return Derivation(sp.S.Zero, ())
    density, work = joint(h, facts), Integrator()
    term = term_of(weight * density.likelihood * density.prior, h.parameters)
    if weight == 1 and h.parameters:
        reason = "The evidence is the likelihood averaged over the prior."
        work.note("evidence", reason, probability_of_data(h), term.expr, outline=True)
    value = work.integrate(term, region := Region(facts, {}))
    return Derivation(sp.S.Zero if not residuals(value) and region.zero(value) else value, tuple(work.steps))


def _evidence(h: Hypothesis, facts: Facts) -> Derivation:
    left = probability_of_data(h)
    if h.impossible:
        steps = [Step("impossible data", f"{h.impossible}.", left, sp.S.Zero, outline=True)]
        value = sp.S.Zero
    else:
        try:
            derived = _integral(h, facts, sp.S.One)
        except Divergent as error:
            raise no_posterior(h, error) from None
        value, steps = derived.value, [*joint(h, facts).steps, *derived.steps]
        rest = (
            "No rule removes what is left, so it goes to quadrature."
            if dimensions(value)
            else "Put together, these give the evidence."
        )
        if h.parameters:
            steps.append(Step("evidence", rest, left, value, outline=True))
    return Derivation(value, tuple(replace(step, section=f"Evidence for {h.name}") for step in steps))


def no_posterior(h: Hypothesis, error: Divergent) -> InputError:
    improper = ", ".join(str(p.symbol) for p in h.parameters if p.improper)
    mend = (
        f"Give {improper} a proper prior."
        if improper
        else "Keep the prior away from where the likelihood has no bound."
    )
    return InputError(f"{h.place}: {h.name} has no posterior, because {error}. {mend}")
