"""What Laplace's method comes to, in tables and in words: the widths, the error, and its cause."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from math import sqrt

from sympy import Expr

from symbayes.derive.laplace import series
from symbayes.derive.laplace.expansion import Expansion
from symbayes.derive.laplace.flaws import as_options, better_basis, listed, place, title
from symbayes.derive.laplace.local import Local
from symbayes.errors import OutOfReach, Undefined
from symbayes.evaluate.arithmetics.jets import unit
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.roots.numbers import run
from symbayes.notation import parameters_of
from symbayes.report import Cell, Table

DIGITS = 6
CLOSE = 0.05  # an error below this needs no explanation
SKEWED = 0.4  # the third derivative of the log posterior, in units of its sd
NEAR = 2.5  # sds from the mode to a wall
MOST_EXAMINED = 6  # parameters


def _cell(formula: Callable[[], Expr], evaluator: Evaluator, digits: int = DIGITS) -> Cell:
    try:
        return evaluator.measure(formula(), digits)
    except (Undefined, OutOfReach):
        return ""


def tables(expansions: Sequence[Expansion], order: int, evaluator: Evaluator) -> list[Table]:
    widths = [row for e in expansions for row in _widths(e, evaluator) if row[2]]
    errors = [row for e in expansions if e.continuous for row in _errors(e, order, evaluator) if row[2]]
    header = ("", "parameter", "posterior width", "prior width", "posterior over prior")
    found = [
        Table("What the Occam factor charges for", header, tuple(widths)),
        Table("The error of each form", ("", "form", "over the true evidence", "error"), tuple(errors)),
    ]
    return [table for table in found if table.rows]


def _widths(e: Expansion, evaluator: Evaluator) -> Iterator[tuple[Cell, ...]]:
    def share(x: Expr) -> Expr:
        return e.width(x) / e.prior_width(x)

    for x in e.continuous:
        formulas = [e.width] if e.improper(x) else [e.width, e.prior_width, share]
        yield e.h.name, x.name, *(_cell(partial(formula, x), evaluator) for formula in formulas)


def _errors(e: Expansion, order: int, evaluator: Evaluator) -> Iterator[tuple[Cell, ...]]:
    def row(form: str, ratio: Callable[[], Expr]) -> tuple[Cell, ...]:
        return e.h.name, form, _cell(ratio, evaluator), _cell(lambda: ratio() - 1, evaluator, 3)

    if not any(map(e.improper, e.continuous)):
        yield row("BIC", lambda: e.schwarz / e.evidence)
    for upto in range(order + 1):
        yield row(f"order {upto}", partial(e.ratio, order, upto))


def verdicts(expansions: Sequence[Expansion], order: int, evaluator: Evaluator) -> Iterator[str]:
    for e in (e for e in expansions if e.continuous):
        with suppress(Undefined, OutOfReach):
            share = evaluator.measure(100 * e.ratio(order), 3).decimal
            words = f"Laplace's method finds {share}% of the evidence for {e.h.name}."
            if abs(float(share) / 100 - 1) > CLOSE:
                yield " ".join([words, *_causes(e, order, evaluator)])


def _causes(e: Expansion, order: int, evaluator: Evaluator) -> Iterator[str]:
    sizes = [abs(evaluator.approximate(term)) for term in e.corrections(order)]
    if sizes and sizes[-1] > min(1, *sizes[-2:]):
        yield "The series is asymptotic, and with so few data its terms grow: a lower order may be closer."
    flaws = [flaw for local in e.locals if len(local.part.axes) <= MOST_EXAMINED for flaw in _flaws(local)]
    yield from flaws[:3] or ["The posterior's tails do not fall as the approximation's do."]
    region = e.integrand.region
    basis = {
        name: kind
        for part in (local.part for local in e.locals)
        for name, kind in better_basis(part, part.land.variables, region).items()
    }
    if 0 < len(basis) <= 3:
        yield f"Another basis may fit better: try {as_options({**e.basis, **basis})}."


def _flaws(local: Local) -> Iterator[str]:
    """How the posterior departs from a Gaussian, along each variable that is free at the mode."""
    peak, part = local.peak, local.part
    names = {a.symbol: title(a) for a in part.axes}
    cubic = run(lambda bits: peak.taylor(part.land.log_density, 3, bits).forms[3])
    curvature = run(peak.curvature)
    for i, x in enumerate(peak.face.free):
        skew = 6 * float(cubic.get(3 * unit(i), 0)) / float(curvature[i][i]) ** 1.5
        sd = sqrt(float(run(lambda bits: series.inverse(peak.curvature(bits)))[i][i]))
        walls = [wall for wall in part.land.walls if parameters_of(wall) == {x}]
        room = min((float(run(partial(peak.value, wall))) for wall in walls), default=NEAR * sd)
        if abs(skew) > SKEWED:
            side = "high" if skew > 0 else "low"
            yield f"The posterior of {names[x]} is skewed, with a long tail of {side} values."
        elif room < NEAR * sd:
            yield f"The Gaussian for {names[x]} spills over an end of its range."


def notes(expansions: Sequence[Expansion]) -> Iterator[str]:
    return (note for e in expansions for note in _notes(e))


def _notes(e: Expansion) -> Iterator[str]:
    name = e.h.name
    if e.h.parameters and not e.continuous:
        yield f"{name} has only discrete parameters, so its sum is done in full."
        with suppress(Undefined, OutOfReach):
            if e.discrete_modes[1:]:
                yield f"{name} has {len(e.discrete_modes)} equally probable modes. The first is given."
    with suppress(Undefined, OutOfReach):
        for local in e.locals:
            peaks, part = local.modes.found.peaks, local.part
            if local.peak.face.distances:
                shape = "an exponential" if local.peak.steep else "part of a Gaussian"
                yield (
                    f"The mode of {name} lies on the boundary, at {place(part, local.peak.floats())}. "
                    f"The boundary expansion is used: across the boundary it integrates {shape}."
                )
            if peaks[1:] and local.modes.found.settled:
                yield f"{name} has {len(peaks)} modes, and all are summed. The mode and sd are the highest's."
            if not local.modes.found.complete:
                what = (
                    "its other modes are all found"
                    if local.modes.found.highest
                    else "its mode is the highest"
                )
                yield f"For {name}, it could not be proved that {what}, so what rests on that is estimated."
            if local.modes.found.unproved:
                yield f"{name} has a lower top that is no regular mode, and is left out of the sum."
        if changed := [a for local in e.locals for a in local.part.axes if a.kind]:
            yield (
                f"{name} is expanded in {listed(map(title, changed))}. "
                "Its modes and sds are carried back to the parameters."
            )
