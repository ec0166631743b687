"""Each number beside the referee's, which owes nothing to its derivation, and in several arithmetics."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from math import log, log10

from flint import arb

from symbayes import progress
from symbayes.analyses import crosscheck_arithmetic as arithmetic
from symbayes.analyses.crosscheck_referee import Opinions
from symbayes.analyses.crosscheck_repeated import Objection, Repeated
from symbayes.analyses.question import Question
from symbayes.analyses.request import Request
from symbayes.errors import InputError, OutOfReach
from symbayes.evaluate.evaluator import Evaluator
from symbayes.precision import precision
from symbayes.referee.integrals import HARD, USUAL, Effort
from symbayes.referee.names import stands_for
from symbayes.referee.runs import Invalid, NoRoute
from symbayes.report import Check, Quantity, Report, Table

FLOAT_DIGITS = 15
DOUBT = 3  # the referee's error is an estimate, so it disagrees only from this many of them away


@dataclass(frozen=True)
class Opinion:
    """What the referee makes of a printed number."""

    ball: arb | None = None
    digits: int = 0  # on which the two agree
    objection: str = ""
    obstacle: str = ""  # why it has no route


def cross_checked(
    report: Report, request: Request, question: Question, names: Sequence[str], digits: int
) -> Report:
    proving, estimating = question.facts.evaluator, Evaluator(question.facts.data, "mpmath")
    rows, printed = {}, {}
    for i, name in enumerate(names):
        progress.advance("cross-checking", i, len(names))
        with suppress(InputError, OutOfReach):  # a claim on it has said so
            formula = question.targets[name].formula()
            printed[name] = report[name] if name in report else proving.measure(formula, digits)
            rows[name] = arithmetic.readings_of(formula, proving, estimating, digits)
    opinions = dict(_opinions(request, question, printed))
    # A side quantity that was not asked for may lack a route, as it may lack a value.
    asked = {*request.keywords.get("get", ()), *(name for name in names if name not in report)}
    needed = [name for name in opinions if name in asked or not question.targets[name].side]
    checks = [*arithmetic.disagreements(rows, digits), *_objections(opinions, printed)]
    return replace(
        report,
        tables=(*report.tables, *arithmetic.table(rows, digits), *_table(opinions)),
        checks=(
            *report.checks,
            *(checks or _agreement(opinions, needed, arithmetic.agreed_digits(rows, digits), digits)),
        ),
        notes=(*report.notes, *_missing(rows, opinions)),
        bare=False,
    )


def _opinions(
    request: Request, question: Question, printed: Mapping[str, Quantity]
) -> Iterator[tuple[str, Opinion]]:
    def place(name: str) -> float:
        return float(question.facts.evaluator.measure(question.targets[name].formula(), FLOAT_DIGITS))

    @cache
    def source(effort: Effort) -> Callable[[str], arb]:
        if request.pose.__name__ in ("sweep", "sequential", "design"):
            return Repeated(request, cache(place), effort)
        places = {name: float(quantity) for name, quantity in printed.items()}
        for name in (name for name in question.targets if name.startswith("mode.") and name not in places):
            with suppress(InputError, OutOfReach):  # it says which of equal modes an sd belongs to
                places[name] = place(name)
        return Opinions(request, question, effort, places)

    for i, (name, quantity) in enumerate(printed.items()):
        progress.advance("asking the referee", i, len(printed))
        opinion = _opinion(source(USUAL), name, quantity)
        yield name, _opinion(source(HARD), name, quantity) if opinion.objection else opinion


def _opinion(source: Callable[[str], arb], name: str, quantity: Quantity) -> Opinion:
    with precision(64):
        try:
            ball = source(name)
        except (Invalid, Objection) as objection:
            return Opinion(objection=f"The referee objects: {objection}.")
        except NoRoute as obstacle:
            return Opinion(obstacle=str(obstacle))
        shown = stands_for(quantity.decimal, quantity.status == "estimated", quantity.bounds or ())
        if ball == shown:
            return Opinion(ball, min(FLOAT_DIGITS, quantity.digits or FLOAT_DIGITS))
        if ball.is_nan() or (ball.is_finite() and (ball + arb(0, (DOUBT - 1) * ball.rad())).overlaps(shown)):
            agreed = min(FLOAT_DIGITS, quantity.digits or FLOAT_DIGITS, _shared_digits(ball, shown))
            return (
                Opinion(ball, agreed)
                if agreed > 0
                else Opinion(obstacle="the referee reaches no digit of it")
            )
        if isinstance(source, Opinions) and any(
            p.blind for r in source.referees for p in r.posteriors.values()
        ):
            return Opinion(obstacle="no point was found at which the data are possible")
        return Opinion(ball, objection="The referee disagrees.")


def _shared_digits(ball: arb, shown: arb) -> int:
    """Significant digits, or for a value that cannot be told from 0, decimal places."""
    if not ball.is_finite():
        return 0
    error = ball.rad() if shown.contains(0) else ball.rad() / abs(shown.mid())
    return FLOAT_DIGITS if error == 0 else round(-float(error.log()) / log(10) - 0.3)


def _decimal(ball: arb) -> str:
    """With the first digit that is in doubt."""
    if not ball.mid().is_finite():
        return "inf" if ball > 0 else "-inf"
    if ball.contains(0):
        return "0"
    digits = min(FLOAT_DIGITS, max(1, int(ball.rel_accuracy_bits() * log10(2))) + 1)
    return str(ball.mid().str(digits, radius=False))


def _table(opinions: Mapping[str, Opinion]) -> Iterator[Table]:
    with precision(64):
        rows = tuple(
            (name, _decimal(o.ball), o.ball.rad().str(1, radius=False), str(o.digits))
            for name, o in opinions.items()
            if o.ball is not None
        )
    if rows:
        yield Table("Cross-check by the referee, in floats", ("", "value", "error", "digits agreed"), rows)


def _objections(opinions: Mapping[str, Opinion], printed: Mapping[str, Quantity]) -> Iterator[Check]:
    for name, o in opinions.items():
        if o.objection:
            true = "unknown" if o.ball is None else _decimal(o.ball)
            yield Check(f"cross-check of {name}", printed[name].decimal, true, "false", o.objection)


def _agreement(
    opinions: Mapping[str, Opinion], needed: Sequence[str], shared: int, digits: int
) -> Iterator[Check]:
    """Routes that share a derivation cannot make a check hold."""
    confirmed = [o.digits for o in opinions.values() if not o.obstacle]
    lacking = [name for name, o in opinions.items() if o.obstacle]
    undecided = not confirmed or any(name in needed for name in lacking)
    if shared and not undecided:
        yield Check("cross-check", "", "", "holds", f"All routes agree, on {_digits(shared, digits)}.")
    words = []
    if confirmed:
        which = "every number" if not lacking else f"{len(confirmed)} of {len(opinions)} numbers"
        words.append(f"It confirms {which}, on {_digits(min(confirmed), max(confirmed))}.")
    if lacking or not confirmed:
        words.append(f"Nothing independent of the derivation checks {', '.join(lacking) or 'this report'}.")
    yield Check("referee", "", "", "undecided" if undecided else "holds", " ".join(words))


def _digits(least: int, most: int) -> str:
    words = "1 digit" if least == 1 else f"{least} digits"
    return words if least == most else f"at least {words}"


def _missing(rows: Mapping[str, arithmetic.Readings], opinions: Mapping[str, Opinion]) -> Iterator[str]:
    missing: dict[tuple[str, str], list[str]] = {}
    for name, readings in rows.items():
        for route, cause in [*readings.items(), ("independent", opinions[name].obstacle)]:
            if cause and isinstance(cause, str):
                missing.setdefault((route, cause), []).append(name)
    return (f"No {route} route for {', '.join(names)}: {cause}." for (route, cause), names in missing.items())
