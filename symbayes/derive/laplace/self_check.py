"""Laplace's integrand against the model as it was written, at the mode and at a few points near it."""

from collections.abc import Iterator, Sequence
from random import Random

import sympy as sp
from flint import arb
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.evidence import joint, term_of
from symbayes.derive.integrator import Integrator
from symbayes.derive.laplace.integrand import Integrand, Part
from symbayes.errors import SelfCheckFailed
from symbayes.evaluate.arithmetics.jets import BALL_JETS
from symbayes.evaluate.evaluator import GUARD_BITS
from symbayes.evaluate.roots import Peak
from symbayes.model.hypothesis import Hypothesis
from symbayes.precision import precision

BITS = 64
Tops = Sequence[tuple[Part, Peak]]


def check_against_model(h: Hypothesis, integrand: Integrand, tops: Tops) -> None:
    """The model must be above 0, equal to likelihood × prior, and the exponential of what was expanded."""
    facts = integrand.region.facts
    model, derived = _as_written(h, integrand), integrand.likelihood * integrand.prior
    log = sp.Add(*(part.land.log_density for part, _ in tops))
    variables, parameters = [a.symbol for a in integrand.axes], list(integrand.parameters)
    offsets = []
    with precision(BITS + GUARD_BITS):
        closed = facts.evaluator.balls(BITS)
        in_variables = [
            BALL_JETS.function(e, variables, closed) for e in (log, *integrand.parameters.values())
        ]
        in_parameters = [
            BALL_JETS.function(e, parameters, closed) for e in (model, derived, integrand.jacobian)
        ]
        for point in _near_the_mode(tops):
            expanded, *values = (f(*map(point.__getitem__, variables)) for f in in_variables)
            written, product, jacobian = (arb(f(*values)) for f in in_parameters)
            if written <= 0:
                raise SelfCheckFailed(f"the mode of {h.name} lies outside its support")
            offsets.append((written * jacobian).log() - expanded)
            if not (written.overlaps(product) and offsets[-1].overlaps(offsets[0])):
                raise SelfCheckFailed(
                    f"what Laplace's method expands for {h.name} is not its likelihood × prior"
                )


def _as_written(h: Hypothesis, integrand: Integrand) -> Expr:
    """With no statistic and no logarithm. Only its normalising constants and its sums are worked out."""
    work, region = Integrator(), integrand.region
    density = h.likelihood * h.prior * h.given
    density = density.xreplace(dict.fromkeys(density.atoms(nt.Simplex), sp.S.One))
    density = work.closed_inside(density, region.within(h.limits)) / joint(h, region.facts).share
    if discrete := tuple(p for p in h.parameters if nt.is_discrete(p.symbol)):
        return work.integrate(term_of(density, discrete), region, needed=True)
    gaps = (gap for x, (lo, hi) in h.limits.items() for gap in (x - lo, hi - x) if not gap.has(sp.oo))
    return sp.Mul(density, *map(nt.NonNegative, gaps))


def _near_the_mode(tops: Tops) -> Iterator[dict[Expr, arb]]:
    """Inside the walls: one point all but at the mode, and two at a fraction of the peak's width from it."""
    random = Random(0)
    for reach in (2.0**-40, 0.1, 0.3):
        yield {x: value for _, peak in tops for x, value in _step_from(peak, reach, random).items()}


def _step_from(peak: Peak, reach: float, random: Random) -> dict[Expr, arb]:
    face, closed = peak.face, peak.land.evaluator.balls(BITS)
    widths = {i: 1 / arb(peak.slope(i, 2 * BITS)) for i in peak.steep}
    widths |= {i: arb(peak.curvature(2 * BITS)[j][j]).rsqrt() for j, i in enumerate(peak.bell)}
    start = [*peak.box(2 * BITS), *[0] * len(face.distances)]
    steps = [widths[i] * reach * random.uniform(0.5, 1) for i in range(len(start))]
    walls = [wall.xreplace(face.chart) for wall in peak.land.walls]
    for halvings in range(0, 200, 4):
        at = [(x + step / 2**halvings).mid() for x, step in zip(start, steps, strict=True)]
        if all(BALL_JETS.function(wall, face.coordinates, closed)(*at) > 0 for wall in walls):
            break
    return {x: arb(BALL_JETS.function(e, face.coordinates, closed)(*at)) for x, e in face.chart.items()}
