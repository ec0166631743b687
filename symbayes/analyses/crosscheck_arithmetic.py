"""Each formula in several arithmetics. They share its derivation, so they check only its evaluation."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from math import log10

from flint import arb, fmpq
from sympy import Expr

from symbayes.derive.integrator import dimensions
from symbayes.errors import InputError, OutOfReach
from symbayes.evaluate.evaluator import GUARD_BITS, Evaluator, residuals
from symbayes.evaluate.quadrature import MAX_PROVED_DIMENSIONS
from symbayes.evaluate.rounding import most_digits, round_fraction, working_bits
from symbayes.precision import precision
from symbayes.report import Check, Table

# The most digits asked of mpmath, by the dimensions of the integral. More would take minutes.
MPMATH_DIGITS = {1: 200, 2: 30, 3: 6}
_DOUBT = 1000  # an error estimate is no bound, so a route disagrees only if it is this many of them away


@dataclass(frozen=True)
class Reading:
    """What one route makes of a number."""

    ball: arb
    decimal: str
    proved: bool = True


Readings = dict[str, Reading | str]  # by route: its reading, or why it has none


def readings_of(formula: Expr, proving: Evaluator, estimating: Evaluator, digits: int) -> Readings:
    return {
        "exact": _exact(formula, proving, digits),
        "Arb": _read(formula, proving, digits),
        "mpmath": _read(formula, estimating, min(digits, MPMATH_DIGITS.get(dimensions(formula), digits))),
    }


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


def _compared(rows: Mapping[str, Readings]) -> dict[str, dict[str, Reading]]:
    """The numbers that two or more routes reach."""
    found = {name: {k: x for k, x in row.items() if isinstance(x, Reading)} for name, row in rows.items()}
    return {name: readings for name, readings in found.items() if len(readings) > 1}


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


def table(rows: Mapping[str, Readings], digits: int) -> Iterator[Table]:
    """The routes of a number stand in one column, so that the eye can run down each digit."""
    lines = []
    for name, found in _compared(rows).items():
        first = name, str(_shared_digits(found, digits))
        for i, (route, reading) in enumerate(found.items()):
            label, agreed = first if i == 0 else ("", "")
            lines.append(
                (label, route if reading.proved else f"{route} (estimated)", reading.decimal, agreed)
            )
    if lines:
        yield Table("Cross-check of the arithmetic", ("", "route", "value", "digits agreed"), tuple(lines))


def disagreements(rows: Mapping[str, Readings], digits: int) -> list[Check]:
    return [
        Check(
            f"cross-check of {name}", a.decimal, b.decimal, "false", f"The routes {one} and {other} disagree."
        )
        for name, found in _compared(rows).items()
        for (one, a), (other, b) in combinations(found.items(), 2)
        if _disagree(a, b, digits)
    ]


def agreed_digits(rows: Mapping[str, Readings], digits: int) -> int:
    """The fewest of any number that has two routes, or 0 if none has."""
    return min((_shared_digits(found, digits) for found in _compared(rows).values()), default=0)
