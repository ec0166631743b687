"""Each number by routes that share as little as they can, and the digits on which the routes agree."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import log10

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes import progress
from symbayes.analyses.question import Question
from symbayes.derive.evidence import evidence, joint, term_of
from symbayes.derive.integrator import Integrator, dimensions
from symbayes.derive.rules import constraints, dirichlet, kinks, sums
from symbayes.errors import InputError, OutOfReach
from symbayes.evaluate.evaluator import GUARD_BITS, Evaluator, residuals
from symbayes.evaluate.facts import Facts
from symbayes.evaluate.quadrature import MAX_PROVED_DIMENSIONS
from symbayes.evaluate.rounding import most_digits, round_fraction, working_bits
from symbayes.model.hypothesis import Hypothesis
from symbayes.model.model import load
from symbayes.model.region import Region
from symbayes.precision import precision
from symbayes.report import Check, Report, Table

# These only say where to integrate, and sum what is discrete. No integral is done by any of them.
LIMITS_ONLY = (sums.listed, constraints.as_limits, dirichlet.stick_breaking, kinks.cases, sums.over_range)
# The most digits asked of a second quadrature, by its dimensions. More would take minutes.
QUADRATURE_DIGITS = {1: 200, 2: 30, 3: 12}
MPMATH_DIGITS = {1: 200, 2: 30, 3: 6}
_DOUBT = 1000  # an error estimate is no bound, so a route disagrees only if it is this many of them away


@dataclass(frozen=True)
class Reading:
    """What one route makes of a number."""

    ball: arb
    decimal: str
    proved: bool = True


Readings = dict[str, Reading | str]  # by route: its reading, or why it has none


def cross_checked(report: Report, question: Question, names: Sequence[str], digits: int) -> Report:
    proving, estimating = question.facts.evaluator, Evaluator(question.facts.data, "mpmath")
    arithmetics: dict[str, Readings] = {}
    for i, name in enumerate(names):
        progress.advance("cross-checking", i, len(names))
        try:
            formula = question.targets[name].formula()
        except (InputError, OutOfReach):  # a claim on it has said so
            continue
        arithmetics[name] = {
            "exact": _exact(formula, proving, digits),
            "Arb": _read(formula, proving, digits),
            "mpmath": _read(formula, estimating, min(digits, MPMATH_DIGITS.get(dimensions(formula), digits))),
        }
    derivations = dict(_against_quadrature(question, digits))
    sections = {
        "Cross-check of the arithmetic": arithmetics,
        "Cross-check of the derivation, by quadrature of the integral it starts from": derivations,
    }
    compared = [
        (name, _found(readings)) for rows in sections.values() for name, readings in rows.items()
        if len(_found(readings)) > 1
    ]  # fmt: skip
    return replace(
        report,
        tables=(
            *report.tables,
            *(t for title, rows in sections.items() for t in _table(title, rows, digits)),
        ),
        checks=(*report.checks, *_checks(compared, digits)),
        notes=(*report.notes, *_impossible([*arithmetics.items(), *derivations.items()])),
        bare=False,
    )


def _exact(formula: Expr, evaluator: Evaluator, digits: int) -> Reading | str:
    try:
        value = None if formula.is_infinite else evaluator.exact(formula)
    except InputError:
        value = None
    if not isinstance(value, fmpq):
        return "it is not a fraction of manageable size"
    with precision(working_bits(digits) + GUARD_BITS):
        return Reading(arb(value), round_fraction(value, digits))


def _read(formula: Expr, evaluator: Evaluator, digits: int) -> Reading | str:
    """By enclosure alone: `measure` would hand every route the same exact fraction."""
    if formula.is_infinite:
        return "it is infinite"
    if evaluator.engine == "mpmath" and dimensions(formula) > MAX_PROVED_DIMENSIONS:
        return f"it has an integral in more than {MAX_PROVED_DIMENSIONS} dimensions"
    bits = working_bits(digits)
    for attempt in (bits, bits + 32) if residuals(formula) else (bits, 2 * bits + 128, 8 * bits + 4096):
        try:
            found = evaluator.enclose(formula, attempt)
        except (InputError, OutOfReach) as error:
            return str(error).rstrip(".")
        with precision(attempt + GUARD_BITS):
            decimal, reached = most_digits(found.ball, digits) or ("", 0)
        if reached == digits or found.obstacle:
            break
    if not found.ball.is_finite() or (not decimal and found.obstacle):
        return found.obstacle or "it has no finite bound"
    return Reading(found.ball, decimal or "0", found.proved)


def _against_quadrature(question: Question, digits: int) -> Iterator[tuple[str, Readings]]:
    """The evidences and Bayes factors as reported, beside their integrals with no identity applied."""
    if not (text := question.model()):
        yield question.result or "the result", {"quadrature": "it is no integral over a model"}
        return
    model = load(text)
    facts = model.facts
    integrals = {h.name: _underived(h, facts) for h in model.hypotheses}
    derived = {h.name: h for h in model.hypotheses}
    ratios: dict[str, tuple[str, ...]] = {
        f"evidence.{name}": (name,) for name in integrals if f"evidence.{name}" in question.targets
    }
    ratios |= {c.target: (c.first, c.second) for c in question.contests} if not ratios else {}
    ratios |= {c.target: (c.first, c.second) for c in question.contests[:1]}
    for name, sides in ratios.items():
        parts = [integrals.get(side, "its model has other hypotheses") for side in sides]
        if obstacles := [part for part in parts if isinstance(part, str)]:
            yield name, {"quadrature": obstacles[0]}
        elif 0 in parts or not any(map(dimensions, parts)):
            yield name, {"quadrature": "there is nothing to integrate"}
        elif all(
            part == evidence(derived[side], facts).value for side, part in zip(sides, parts, strict=True)
        ):
            yield name, {"quadrature": "no rule changes its integral, so there is no second form of it"}
        else:
            integral = sp.Mul(*(sp.Pow(part, power) for part, power in zip(parts, (1, -1), strict=False)))
            reach = min(digits, QUADRATURE_DIGITS.get(dimensions(integral), digits))
            readings = {
                "derived": _read(question.targets[name].formula(), question.facts.evaluator, digits),
                "quadrature": _read(integral, facts.evaluator, reach),
            }
            yield name, readings


def _underived(h: Hypothesis, facts: Facts) -> Expr | str:
    if h.impossible:
        return "the data are impossible, so there is nothing to integrate"
    try:
        density = joint(h, facts)
        term = term_of(density.likelihood * density.prior, h.parameters)
        integral = Integrator(LIMITS_ONLY).integrate(term, Region(facts, {}))
    except (InputError, OutOfReach) as error:
        return str(error).rstrip(".")
    if (count := dimensions(integral)) > MAX_PROVED_DIMENSIONS:
        return f"its integral has {count} dimensions, and the limit is {MAX_PROVED_DIMENSIONS}"
    return integral


def _found(readings: Readings) -> dict[str, Reading]:
    return {route: reading for route, reading in readings.items() if isinstance(reading, Reading)}


def _shared_digits(readings: Mapping[str, Reading], digits: int) -> int:
    """The significant digits to which all the routes are known to be equal."""
    with precision(working_bits(digits) + GUARD_BITS):
        balls = [reading.ball for reading in readings.values()]
        if all(ball.contains(0) for ball in balls):
            return digits
        whole = balls[0]
        for ball in balls[1:]:
            whole = whole.union(ball)
        return max(0, min(digits, int(whole.rel_accuracy_bits() * log10(2))))


def _disagree(first: Reading, second: Reading, digits: int) -> bool:
    with precision(working_bits(digits) + GUARD_BITS):
        a, b = (r.ball if r.proved else r.ball + arb(0, _DOUBT * r.ball.rad()) for r in (first, second))
        if a.overlaps(b):
            return False
    return (first.proved and second.proved) or _shared_digits({"": first, " ": second}, digits) < digits


def _table(title: str, rows: Mapping[str, Readings], digits: int) -> Iterator[Table]:
    """The routes of a number stand in one column, so that the eye can run down each digit."""
    lines = []
    for name, readings in rows.items():
        if len(found := _found(readings)) > 1:
            first = name, str(_shared_digits(found, digits))
            for i, (route, reading) in enumerate(found.items()):
                label, agreed = first if i == 0 else ("", "")
                lines.append((label, route + " (estimated)" * (not reading.proved), reading.decimal, agreed))
    if lines:
        yield Table(title, ("", "route", "value", "digits agreed"), tuple(lines))


def _checks(compared: Sequence[tuple[str, Mapping[str, Reading]]], digits: int) -> list[Check]:
    failures = [
        Check(
            f"cross-check of {name}", a.decimal, b.decimal, "false", f"The routes {one} and {other} disagree."
        )
        for name, readings in compared
        for (one, a), (other, b) in combinations(readings.items(), 2)
        if _disagree(a, b, digits)
    ]
    if failures:
        return failures
    if not compared:
        return [Check("cross-check", "", "", "undecided", "No number could be got by two routes.")]
    least = min(_shared_digits(readings, digits) for _, readings in compared)
    said = f"All routes agree, on {'' if least == digits else 'at least '}{least} digits."
    return [Check("cross-check", "", "", "holds" if least else "undecided", said)]


def _impossible(rows: Sequence[tuple[str, Readings]]) -> Iterator[str]:
    missing: dict[tuple[str, str], list[str]] = {}
    for name, readings in rows:
        for route, reading in readings.items():
            if isinstance(reading, str):
                missing.setdefault((route, reading), []).append(name)
    return (f"No {route} route for {', '.join(names)}: {cause}." for (route, cause), names in missing.items())
