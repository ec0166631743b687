"""Enclosures of what no rule removes: integrals in a few dimensions, and sums to infinity."""

from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np
import sympy as sp
from flint import arb
from sympy import Expr

from symbayes.errors import OutOfReach, Undefined
from symbayes.evaluate.algebra import split
from symbayes.evaluate.closed import Closed
from symbayes.evaluate.enclosure import Enclosure, Estimated
from symbayes.evaluate.evaluator import GUARD_BITS, Evaluator
from symbayes.evaluate.quadrature import gauss, nested
from symbayes.evaluate.quadrature.charts import Chart, Kind, chart
from symbayes.evaluate.quadrature.integrand import Integrand
from symbayes.evaluate.quadrature.pairing import kernel, paired
from symbayes.evaluate.quadrature.plan import Plan, Unbounded
from symbayes.notation import columns_of, is_constant, parameters_of
from symbayes.precision import precision

MAX_PROVED_DIMENSIONS, MAX_DIMENSIONS = 3, 15
HUGE_POWER = 10**9
BOUND_BITS = 128  # of the constants that error bounds start from


def enclose(part: Expr, evaluator: Evaluator, bits: int) -> Enclosure:
    if not is_constant(part):
        if columns_of(part):
            raise OutOfReach(nested.BY_ROW)
        if not isinstance(part, sp.Sum):
            raise OutOfReach("an integral with no closed form stands inside another")
        name = part.limits[-1][0].name
        raise OutOfReach(f"{name} has no fixed end, inside a sum over another parameter. Truncate its prior.")
    if isinstance(part, sp.Sum):
        return _sum(part, evaluator, bits)
    if len(part.limits) > MAX_DIMENSIONS:
        raise OutOfReach(
            f"{len(part.limits)} parameters are left that no rule integrates out, past the limit of "
            f"{MAX_DIMENSIONS}. Use Stan with bridgesampling, PyMC's sequential Monte Carlo, or dynesty."
        )
    if nested.inner_parts(part):
        return nested.refined(
            part, evaluator, bits, lambda integral: _integral(integral, evaluator, bits, guessing=True)
        )
    return _integral(part, evaluator, bits)


def _sum(part: Expr, evaluator: Evaluator, bits: int) -> Enclosure:
    if not all(map(is_constant, part.function.atoms(sp.Integral))):
        raise OutOfReach(
            f"The sum over {part.limits[0][0].name} has no end, and each term holds an integral with no"
            " closed form. Truncate its prior."
        )
    with precision(bits + GUARD_BITS):
        if evaluator.engine == "mpmath":
            from symbayes.evaluate.quadrature.estimate.sums import estimate_sum

            return estimate_sum(part, evaluator.balls(bits), bits)
        from symbayes.evaluate.quadrature.infinite_sums import enclose_sum

        return enclose_sum(part, evaluator.balls(bits), bits)


def _integral(part: Expr, evaluator: Evaluator, bits: int, guessing: bool = False) -> Enclosure:
    if len(part.limits) > MAX_PROVED_DIMENSIONS:
        return _sampled(part, evaluator)
    if evaluator.engine == "mpmath":
        from symbayes.evaluate.quadrature.estimate.integrals import estimate_integral

        with precision(bits + GUARD_BITS):
            return estimate_integral(part, evaluator.balls(bits), bits)
    found = _by_rules(part, evaluator, bits, guessing)
    starved = found.obstacle in (gauss.LIMIT, Plan.LIMIT) and found.ball.rel_accuracy_bits() < 8
    return _sampled(part, evaluator) if starved and len(part.limits) > 1 else found


def _sampled(integral: Expr, evaluator: Evaluator) -> Enclosure:
    from symbayes.evaluate.quadrature.sampling import estimate  # SciPy is slow to load

    with precision(BOUND_BITS):
        return estimate(integral, evaluator.trusting.balls_at(BOUND_BITS, 53))


def _by_rules(integral: Expr, evaluator: Evaluator, bits: int, guessing: bool) -> Enclosure:
    with precision(BOUND_BITS):
        closed = evaluator.balls_at(BOUND_BITS, bits)
        factor, charted = _with_powers_paired(chart(integral, chart_kinds(integral, closed)), closed)
        f = Integrand(charted, closed)
        try:
            plan = Plan(f, bits, guessing=True) if guessing else _plan(f, bits)
        except Unbounded as trouble:
            return Estimated(arb.nan(), str(trouble))
    with precision(bits + GUARD_BITS):
        found = gauss.integrate(plan, gauss.arb_rule(plan, evaluator))
        return replace(found, ball=found.ball * evaluator.balls(bits)(factor))


def _with_powers_paired(whole: Chart, closed: Closed) -> tuple[Expr, Chart]:
    """A constant factor and the rest. Floats cannot see two huge powers cancel, unless they are one."""
    exponents = (f.exp for f in sp.Mul.make_args(whole.integrand) if f.is_Pow and is_constant(f.exp))
    if any(abs(closed(k)) > HUGE_POWER for k in exponents):
        with suppress(Undefined):
            if arb(closed(split(paired(whole.integrand), parameters_of)[0])).is_finite():
                return kernel(whole)
    return sp.S.One, whole


def _plan(f: Integrand, bits: int) -> Plan:
    try:
        return Plan(f, bits)
    except Unbounded:
        return Plan(f, bits, guessing=True)


def chart_kinds(integral: Expr, closed: Closed) -> tuple[Kind, ...]:
    """For each finite range: which ends are singular, or else whether it spans decades."""
    kinds: list[Kind] = [
        "geometric"
        if is_constant(sp.Tuple(lo, hi))
        and hi.is_finite
        and lo.is_finite
        and 0 < 16 * closed(lo) < closed(hi)
        else "plain"
        for _, lo, hi in integral.limits
    ]
    f = Integrand(chart(integral, tuple(kinds)), closed)
    places = [[0.377] if axis.logarithmic else [0.0, 0.377, 1.0] for axis in f.axes]
    grid = [x[None] for x in np.ix_(*places)]
    model = f.log_modulus(grid, [np.full_like(x, 1e-9) for x in grid])
    singular = ~np.isfinite(np.broadcast_to(model.radius, (1, *map(len, places))))[0]
    # A singular face is also singular at its edges; only the most open part that is singular counts.
    ends: set[tuple[int, int]] = set()
    faces = {
        at: {(j, i) for j, i in enumerate(at) if places[j][i] != 0.377}
        for at in product(*map(range, singular.shape))
    }
    for at in sorted(faces, key=lambda at: len(faces[at])):
        if singular[at] and not faces[at] & ends:
            ends |= faces[at]
    if ends and not all(is_constant(sp.Tuple(lo, hi)) for _, lo, hi in integral.limits):
        # Where ranges are nested, a singular end of the outer one is a singular corner of them all.
        ends |= {(j, end) for j, axis in enumerate(f.axes) if not axis.logarithmic for end in (0, 2)}
    for j in {j for j, _ in ends}:
        lower, upper = (j, 0) in ends, (j, 2) in ends
        kinds[j] = "both ends" if lower and upper else "lower end" if lower else "upper end"
    return tuple(kinds)
