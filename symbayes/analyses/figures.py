"""The plots of a model: each posterior with its prior and its Laplace curve, likelihoods, and Occam's razor.

A panel that cannot be had within the work limits is left out.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

import numpy as np
import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses.figures_marginals import Array, in_floats, log_density, marginals, rows_in
from symbayes.analyses.figures_shapes import Shape, guessed_hill, shapes
from symbayes.derive.evidence import joint
from symbayes.derive.integrator import Integrator
from symbayes.derive.laplace.basis import Axis
from symbayes.derive.laplace.expansion import Expansion
from symbayes.derive.laplace.flaws import title
from symbayes.derive.laplace.integrand import Part, logarithm
from symbayes.errors import OutOfReach, Undefined
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.roots import Landscape
from symbayes.model.model import Model
from symbayes.report import Curve, Panel, Surface

MOST_PANELS = 12
MOST_PARAMETERS = 30
MOST_WORK = 60_000  # rows of data times the size of a Hessian; the proof of a mode takes about a second
POINTS = 400


def comparison_panels(model: Model, evaluator: Evaluator) -> list[Panel]:
    return panels([Expansion(h, model.facts) for h in model.hypotheses])


def panels(expansions: Sequence[Expansion]) -> list[Panel]:
    drawable = [e for e in expansions[:MOST_PANELS] if is_drawable(e)]
    room = max(1, 8 // max(1, sum(bool(e.h.parameters) for e in drawable)))
    makers: list[Callable[[], Sequence[Panel]]] = [
        *(partial(posteriors, e, room) for e in drawable),
        *(partial(surface, e) for e in drawable[:4]),
        partial(occam, drawable),
    ]
    found: list[Panel] = []
    for make in makers:
        with suppress(Undefined, OutOfReach), np.errstate(all="ignore"):
            found += make()
    return found


def is_drawable(e: Expansion) -> bool:
    size = len(e.h.parameters)
    if e.h.impossible or size > MOST_PARAMETERS:
        return False
    return rows_in(joint(e.h, e.facts).likelihood) * (size + 1) ** 2 <= MOST_WORK


def posteriors(e: Expansion, most: int) -> list[Panel]:
    """Parameters of one range and a like scale share a panel."""
    if not e.continuous:
        return [_discrete(e, x) for x in [*e.h.limits][:most]]
    shown: list[tuple[Axis, Shape]] = []
    for part, modes in e.tops:
        with suppress(OutOfReach):
            found = shapes(part, modes.found)
            shown += [(a, found[a.symbol]) for a in part.axes if a.parameter not in e.integrand.latent]
    groups: list[list[tuple[Axis, Shape]]] = []
    for a, shape in shown:
        if groups and len(groups[-1]) < 4 and all(_alike(a, shape, *other) for other in groups[-1]):
            groups[-1].append((a, shape))
        else:
            groups.append([(a, shape)])
    return [_densities(e, group) for group in groups[:most]]


def _alike(a: Axis, shape: Shape, b: Axis, other: Shape) -> bool:
    (lo, hi), (low, high) = _window(shape), _window(other)
    related = a.parameter.name[0] == b.parameter.name[0] and (a.kind, shape.ends) == (b.kind, other.ends)
    return related and max(hi, high) - min(lo, low) < 12 * min(hi - lo, high - low)


def _window(shape: Shape) -> tuple[float, float]:
    """The bulk of the mass and of each bell, out to an end of the range where that is near."""
    far, near = shape.true.quantile([2e-3, 1 - 2e-3]), shape.true.quantile([0.1, 0.9])
    lo, hi = np.clip(far, *(near + 2 * np.diff(near) * [-1, 1]))
    for bell in (bell for bell in shape.bells if bell.mass > 0.01):
        lo, hi = min(lo, bell.centre - 3.5 * bell.width), max(hi, bell.centre + 3.5 * bell.width)
    first, last = shape.ends
    return (first if lo - first < (hi - lo) / 4 else lo), (last if last - hi < (hi - lo) / 4 else hi)


def _curve(label: str, x: Array, y: Array, style: str, group: str) -> Curve:
    finite = np.isfinite(y)
    return Curve(label, tuple(x[finite].tolist()), tuple(y[finite].tolist()), style, group=group)  # type: ignore[arg-type]


def _densities(e: Expansion, group: Sequence[tuple[Axis, Shape]]) -> Panel:
    windows = np.array([_window(shape) for _, shape in group])
    lo, hi = windows[:, 0].min(), windows[:, 1].max()
    even, curves, priors = np.linspace(lo, hi, 2 * POINTS + 1)[1::2], [], []
    for a, shape in group:
        name, true = title(a), shape.true
        whose = f"{name}: " * (len(group) > 1)
        x = np.union1d(even, true.x[(lo < true.x) & (true.x < hi)])
        x = x[(even[0] <= x) & (x <= even[-1])] if not shape.bells else x  # a pole would flatten the rest
        label = f"{whose}posterior{' (sampled)' * true.sampled}"
        curves.append(_curve(label, x, _heights(shape, x), "solid", name))
        if shape.bells:
            y = sum(bell.density(x) for bell in shape.bells)
            curves.append(_curve(whose + _laplace_label(shape), x, y, "dashed", name if whose else "Laplace"))
        with suppress(OutOfReach):
            priors.append((name, _prior(e, a, even)))
    top = 1.6 * max(max(curve.y) for curve in curves)
    if len(priors) == len(group) and all(np.allclose(y, priors[0][1]) for _, y in priors):
        priors = [("", priors[0][1])]
    for name, y in priors:
        label = f"{name}: prior" if name else "prior"
        curves.append(_curve(label, even, np.where(y < top, y, np.nan), "dotted", name or "prior"))
    names = ", ".join(title(a) for a, _ in group)
    return Panel(
        f"{e.h.name}: prior and posterior" if priors else f"{e.h.name}: posterior",
        names,
        "density",
        tuple(curves),
    )


def _heights(shape: Shape, x: Array) -> Array:
    true = shape.true
    return ((true.edges[0] <= x) & (x <= true.edges[-1])) * np.interp(x, true.x, true.density)


def _laplace_label(shape: Shape) -> str:
    first, *others = shape.bells
    area = sum(bell.mass for bell in shape.bells)
    said = f", area {area:.2f}" * bool(shape.scaled and abs(area - 1) > 0.05)
    if others or first.side:
        return f"Laplace, {f'{len(shape.bells)} modes' if others else 'at the boundary'}{said}"
    figures = int(np.clip(3 + np.log10(abs(first.centre) / first.width + 1e-9), 3, 15))
    return f"Laplace, {first.centre:.{figures}g} ± {first.width:.3g}{said}"


def _prior(e: Expansion, a: Axis, x: Array) -> Array:
    """The marginal prior density, where it is the parameter's own or its range is bounded."""
    whole, p = e.integrand, next(p for p in e.h.parameters if p.symbol == a.parameter)
    part = _part_of(a, whole.parts(whole.prior * whole.jacobian))
    land, alone = part.land, nt.parameters_of(sp.Tuple(p.prior, p.lo, p.hi)) <= {p.symbol}
    shared = len(part.parameters) > len(part.axes)
    if p.improper:
        raise OutOfReach("an improper prior has no scale")
    restricted = nt.parameters_of(e.h.given)
    if alone and not shared and (p.symbol not in restricted or len(restricted) == 1):
        work, line = Integrator(), Landscape(sp.S.Zero, {a.symbol: a.limits}, land.evaluator)
        own = work.closed_inside(p.prior, whole.region) * a.stretch
        if p.symbol in restricted:
            own *= joint(e.h, e.facts).prior / work.closed_inside(e.h.prior, whole.region)
        return in_floats(own.xreplace(whole.parameters), line)(x[:, None])
    if len(part.axes) > 3 or any(end.is_infinite for b in part.axes for end in b.limits):
        raise OutOfReach("the prior's marginal is out of reach")
    marginal = marginals(land, [guessed_hill(land)]).of[a.symbol]
    return np.interp(x, marginal.x, marginal.density)


def _part_of(a: Axis, parts: Sequence[Part]) -> Part:
    return next(part for part in parts if a in part.axes)


def _discrete(e: Expansion, x: Expr) -> Panel:
    masses: dict[float, float] = {}
    for row in e.masses.until(lambda rows, rest: rows if rest < 0.001 else None):
        value = float(row.value[e.masses.parameters.index(x)])
        masses[value] = masses.get(value, 0) + float(row.mass)
    curve = _curve("", np.array([*masses]), np.array([*masses.values()]), "points", "")
    return Panel(f"{e.h.name}: posterior", x.name, "probability", (curve,))


def surface(e: Expansion) -> list[Panel]:
    """The likelihood of two parameters, where the posterior is."""
    if not e.continuous or len(axes := e.integrand.axes) != 2 or e.integrand.latent:
        return []
    whole = e.integrand
    found = {x: shape for part, modes in e.tops for x, shape in shapes(part, modes.found).items()}
    x, y = (np.linspace(*_window(found[a.symbol]), 241)[1::2] for a in axes)
    log = whole.in_variables(logarithm(whole.likelihood, whole.region))
    land = Landscape(log, {a.symbol: a.limits for a in axes}, e.facts.evaluator, whole.walls)
    logs = log_density(land)(np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)).reshape(len(y), len(x))
    if not np.ptp(logs[logs > -np.inf]) > 0:
        return []
    z = np.where(logs > -np.inf, np.exp(logs - logs.max()), np.nan)
    heights = Surface(
        "likelihood over its greatest", tuple(x.tolist()), tuple(y.tolist()), tuple(map(tuple, z.tolist()))
    )
    across, up = (np.array([point[a.symbol] for point in _modes(e)]) for a in axes)
    marks = [_curve("posterior mode", across, up, "points", "")] * bool(len(up))
    return [Panel(f"{e.h.name}: likelihood", title(axes[0]), title(axes[1]), tuple(marks), heights)]


def _modes(e: Expansion) -> Iterator[dict[Expr, float]]:
    first, *other = [[] if modes.found.spoiled else modes.found.peaks for _, modes in e.tops]
    for peak in first:
        yield from (peak.floats() | p.floats() for p in other[0]) if other else [peak.floats()]


def occam(expansions: Sequence[Expansion]) -> list[Panel]:
    """Each hypothesis's best fit, and the evidence that is left of it after the Occam factor."""
    logs: dict[str, list[float]] = {}
    for e in expansions:
        with suppress(Undefined, OutOfReach):
            if not any(p.improper for p in e.h.parameters):
                pair = [e.facts.evaluator.enclose(x, 20).ball for x in (e.best_fit, e.evidence)]
                logs |= {e.h.name: [float(x.log()) for x in pair]} if all(x > 0 for x in pair) else {}
    if len(logs) < 2 or all(fit == evidence for fit, evidence in logs.values()):
        return []
    top, low = max(map(max, logs.values())), min(map(min, logs.values()))
    wide = top - low > 40
    bars = [
        (f"{name} × {_exponential(evidence - fit)}", series, log - top if wide else float(np.exp(log - top)))
        for name, (fit, evidence) in logs.items()
        for series, log in [("best fit", fit), ("evidence", evidence)]
    ]
    heights = f"{'ln of the ' * wide}share of the greatest best fit"
    heading = "Occam's razor: evidence = best fit × Occam factor"
    return [
        Panel(heading, "hypothesis × its Occam factor", heights, bars=tuple(bars), log_y=4 < top - low <= 40)
    ]


def _exponential(log: float) -> str:
    return f"{np.exp(log):.2g}" if abs(log) < 700 else f"1e{log / np.log(10):.0f}"
