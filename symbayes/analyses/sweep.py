"""A Bayes factor against a prior's setting or a datum, with its extremes and where the verdict changes."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise
from math import log10
from typing import Any

from flint import arb, fmpq
from sympy import Expr

from symbayes.analyses.answer import Options, digits_of, wanted
from symbayes.analyses.question import Question, Target
from symbayes.analyses.repetition import (
    Count,
    Repetition,
    about,
    asked,
    chart,
    divided,
    fraction,
    labelled,
    placed,
    spelled,
)
from symbayes.analyses.shapes import Results, fill
from symbayes.analyses.sweep_dependence import Change, Dependence
from symbayes.analyses.sweep_findings import WORDS, Crossings, Findings
from symbayes.analyses.template import Template, chosen
from symbayes.analyses.verdicts import LECTURE
from symbayes.derive.integrator import dimensions
from symbayes.errors import InputError, OutOfReach, excerpt, suggestion
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.rounding import round_fraction
from symbayes.evaluate.univariate.interval import GENERIC, octaves
from symbayes.precision import precision
from symbayes.read.numbers import count, items, number, written
from symbayes.report import Cell, Hypothesis, Panel, Table

MAX_POINTS = 100_000
POINTS = 21
SCANS = {0: 257, 1: 65}  # by the dimensions of the integral; beyond these, the table's own number
EDGES = sorted({fmpq(int(edge)) ** power for edge, _ in LECTURE for power in (-1, 1)})
_OWN = re.compile(r"(maximum|minimum)(\.at)?|crossing\.\d+")


@dataclass(frozen=True)
class Axis:
    variable: str
    listed: Sequence[fmpq]  # the ends of a range, or all the values
    is_range: bool
    log: bool
    counted: bool = False

    @staticmethod
    def read(vary: object, log: bool | None) -> "Axis":
        parts = [*vary.items()] if isinstance(vary, Mapping) else [str(vary).partition("=")[::2]]
        if len(parts) != 1 or not parts[0][0] or (isinstance(parts[0][1], str) and not parts[0][1]):
            raise InputError("--vary: write one NAME=LO..HI, such as a=0.1..100, or a list, as in a=1,2,5.")
        variable, values = str(parts[0][0]).strip(" -").replace("-", "_"), parts[0][1]
        place, is_range = f"--vary {excerpt(variable)}", isinstance(values, str) and ".." in values
        listed = [number(x, place) for x in items(values, ".." if is_range else ",")]
        if len({*listed}) < 2 or (is_range and (len(listed) > 2 or listed[0] > listed[1])):
            raise InputError(f"{place}: give a range LO..HI with LO below HI, or a list of two or more.")
        if len(listed) > MAX_POINTS:
            raise InputError(f"{place}: the list passes the limit of {MAX_POINTS:,} values. Shorten it.")
        if log and min(listed) <= 0:
            raise InputError(f"--log: {variable} reaches {written(min(listed))}. Begin above 0.")
        wide = 0 < 100 * min(listed) <= max(listed)
        return Axis(variable, listed, is_range, wide if log is None else log)

    def spread(self, points: int) -> list[fmpq]:
        """Even steps, rounded to as few digits as keep them apart, since the rounded values are used."""
        lo, hi, steps = min(self.listed), max(self.listed), points - 1
        if self.counted and hi - lo <= steps:
            return [lo + i for i in range(int(hi - lo) + 1)]

        def between(i: int) -> fmpq:
            if self.log:
                ratio = arb(hi / lo) ** fmpq(1, steps)
                x, step = lo * ratio**i, lo * ratio**i * (1 - 1 / ratio)
            else:
                x, step = arb(lo + (hi - lo) * i / steps), arb((hi - lo) / steps)
            unit = fmpq(10) ** (int(float(step.log() / arb.const_log10()) // 1) - 1 - (not self.log))
            unit = max(unit, fmpq(1)) if self.counted else unit
            return (x.mid().fmpq() / unit + fmpq(1, 2)).floor() * unit

        with precision(96 + lo.height_bits() + hi.height_bits()):
            return sorted({lo, hi, *map(between, range(1, steps))})


@Repetition
def sweep(
    command: object,
    /,
    *arguments: object,
    vary: object,
    points: object = None,
    log: bool | None = None,
    track: Sequence[str] = (),
    threshold: object = None,
    **keywords: Any,
) -> Question:
    """Repeat a command along `vary`, which is 'a=0.1..100', 'a=1,2,5' or {'a': values}.

    The variable is an option of the command, a value of its model, or a name in its arguments.
    """
    options, own = divided(keywords)
    axis = Axis.read(vary, log)
    template = _with_variable(Template.of(command, arguments, own), axis.variable)
    others = [name for name in asked(options) if not _OWN.fullmatch(name)]
    axis, inner, marker = _inside(template, axis, partial(_followed, track=track, others=others))
    if points is not None and (not axis.is_range or count(points, "--points", 2) > MAX_POINTS):
        raise InputError(f"--points: give from 2 to {MAX_POINTS:,}, and only with a range LO..HI.")
    rows = axis.spread(int(count(points or POINTS, "--points"))) if axis.is_range else axis.listed
    names = _followed(inner, track, others)
    variable, label = axis.variable, inner.targets[names[0]].label
    f = Dependence(template, variable, names[0])
    if options.get("show_model"):
        return about(template.pose({variable: rows[0]}), title="", targets={})
    depth = dimensions(f.value(marker).formula)
    scanned = sorted({*axis.spread(SCANS.get(depth, POINTS)), *rows[:: 1 + len(rows) // 2000]})
    findings = Findings(f, scanned, axis.counted, depth)
    sides = _contestants(names[0]) if threshold is None else ()
    levels = EDGES if sides else sorted({number(x, "--threshold") for x in items(threshold or ())})
    own_names = [*filter(_OWN.fullmatch, asked(options))]
    crossings = None
    if not own_names or options.get("claims") or any(name.startswith("crossing") for name in own_names):
        crossings = findings.crossings(levels, lambda level: -1 if sides and level < 1 else 1)
    targets = _targets(findings, crossings, label)
    if crossings is None and any(name not in targets for name in own_names):
        raise OutOfReach(findings.notes()[0])
    wanted(replace(inner, targets=targets), own_names)
    table = cache(lambda: _table(template, variable, rows, names, options))

    def tables(evaluator: Evaluator) -> list[Table]:
        if sides and crossings:
            return [table()[0], _verdicts(findings, crossings, sides, evaluator)]
        return [table()[0]]

    def panels(_: Evaluator) -> list[Panel]:
        return [replace(_panel(findings, levels, label), log_x=axis.log)]

    def notes() -> list[str]:
        return [*(table()[1] if table.cache_info().currsize else ()), *findings.notes()]

    return about(
        inner, title=f"{inner.title}: {label} against {variable}", targets=targets, tables=tables,
        hypotheses=tuple(_named(h, written(marker), variable) for h in inner.hypotheses),
        panels=panels, notes=notes,
    )  # fmt: skip


def _targets(findings: Findings, crossings: Crossings | None, label: str) -> dict[str, Target]:
    """One that fails is left out with a note, and the rest stand."""
    variable, place = findings.f.variable, Count if findings.counted else Target

    def height(way: int) -> Expr:
        return findings.extreme(way).height

    def at(way: int) -> Expr:
        if isinstance(found := findings.extreme(way).at, OutOfReach):
            raise found
        return found

    targets = {}
    for way, word in WORDS.items():
        targets[word] = Target(f"{word} of {label}", partial(height, way), side=True, rough=True)
        targets[f"{word}.at"] = place(f"{variable} at the {word}", partial(at, way), side=True, rough=True)
    for i, change in enumerate(crossings.changes if crossings else (), 1):
        words = (
            f"{variable} where {label} {'rises' if change.rising else 'falls'} to {fraction(change.level)}"
        )
        formula = partial(labelled, change.at, bool(crossings and crossings.proved))
        targets[f"crossing.{i}"] = place(words, formula, side=True, rough=True)
    return targets


def _panel(findings: Findings, levels: Sequence[fmpq], label: str) -> Panel:
    variable, ends, marked = findings.f.variable, (findings.points[0], findings.points[-1]), {}
    for way, word in WORDS.items():
        with suppress(OutOfReach):  # its target has said why
            marked[word] = findings.extreme(way).near
    curve = {x: y.ball for x, y in findings.f.scan(sorted({*findings.points, *marked.values()})).items()}
    values = [*curve.values()]
    seen = [
        c for c in levels if c == 1 or (any(y > c / 2 for y in values) and any(y < 2 * c for y in values))
    ]
    panel = chart(f"{label} against {variable}", variable, label, [*map(float, curve)], values, seen)
    marks = tuple(
        (float(x), f"{word} at {round_fraction(x, 3)}") for word, x in marked.items() if x not in ends
    )
    return replace(panel, x_marks=marks)


def _with_variable(template: Template, variable: str) -> Template:
    mentioned, free = template.mentioned(), template.free
    if variable not in (*mentioned, *free):
        if variable in template.options or variable in (template.options.get("set") or ()):
            raise InputError(f"--vary {variable}: it has a fixed value too. Leave that out.")
        raise InputError(
            f"--vary {excerpt(variable)}: {template.command} has no such name. Write it in the place of a "
            f"number, as in k/250 or --prior a,a, or name an option. "
            f"{suggestion(variable, [*mentioned, *free])}"
        )
    return template.with_slots([variable], [] if variable in mentioned else [variable])


def _followed(question: Question, track: Sequence[str], others: Sequence[str]) -> tuple[str, ...]:
    """The table's columns. The first is the curve."""
    if not (names := chosen(question, [*wanted(question, track, "--track"), *others])):
        raise InputError(f"Name what to follow with --track. {suggestion('', question.targets)}")
    return names


def _inside(
    template: Template, axis: Axis, names: Callable[[Question], Sequence[str]]
) -> tuple[Axis, Question, fmpq]:
    """The question at an ordinary value. A variable that the command takes only whole is counted."""
    lo, hi = min(axis.listed), max(axis.listed)

    def posed(x: fmpq) -> Question:
        with placed(f"At {spelled({axis.variable: x})}"):
            question = template.pose({axis.variable: x})
            question.targets[names(question)[0]].formula()
        return question

    posed(lo), posed(hi)
    unit = fmpq(10) ** min(int(octaves(hi - lo) * log10(2)) - 7, -1)
    marker = (((lo + (hi - lo) * GENERIC) / unit / 10).floor() * 10 + 7) * unit
    try:
        return axis, posed(marker), marker
    except InputError:
        if any(x.q != 1 for x in axis.listed):
            raise
    return replace(axis, counted=True), posed(marker := fmpq(marker.floor())), marker


def _named(h: Hypothesis, value: str, variable: str) -> Hypothesis:
    """With the variable's name where its value stands."""

    def line(text: str) -> str:
        return text.replace(value, variable) if "." in value else text

    return replace(h, meaning=line(h.meaning), priors=tuple(map(line, h.priors)))


def _contestants(name: str) -> tuple[str, ...]:
    """The hypotheses that a Bayes factor is for and against."""
    named = {"bf10": ("H1", "H0"), "bf01": ("H0", "H1")}
    return named.get(name, tuple(name.split(".")[1:]) if name.startswith("bf.") else ())


def _table(
    template: Template, variable: str, rows: Sequence[fmpq], names: Sequence[str], options: Options
) -> tuple[Table, list[str]]:
    results = Results.blank(names, digits_of(options), len(rows))
    fill(results, template, {variable: rows}, engine=options.get("engine", "auto"))
    cells = tuple((written(x), *results.cells(i)) for i, x in enumerate(rows))
    faults = [f"At {spelled({variable: x})}: {e}" for x, e in zip(rows, results.errors, strict=True) if e]
    return Table(f"By {variable}", (variable, *names), cells, main=True), faults[:5]


def _verdicts(findings: Findings, crossings: Crossings, sides: Sequence[str], evaluator: Evaluator) -> Table:
    """The stretches of the variable, each with its band on the lecture's scale."""
    lo, hi, changes = findings.points[0], findings.points[-1], crossings.changes

    def start(change: Change) -> Cell:
        if findings.counted:
            return written(change.near.lo)
        try:
            return evaluator.measure(labelled(change.at, crossings.proved), 6)
        except OutOfReach:  # its target has said why
            return "?"

    bands = [(sides[1], name) for _, name in LECTURE[::-1]] + [(sides[0], name) for _, name in LECTURE]
    starts = [written(lo), *map(start, changes)]
    ends = [written(change.near.lo - 1) for change in changes] if findings.counted else starts[1:]
    places = [crossings.start, *(EDGES.index(c.level) + c.rising for c in changes)]
    # A jump over several edges leaves no room for the bands between them.
    empty = [False, *(a.at == b.at and a.rising == b.rising for a, b in pairwise(changes)), False]
    rows = zip(starts, [*ends, written(hi)], places, empty[: len(starts)], strict=True)
    return Table(
        "Verdicts" if crossings.proved else "Verdicts, as a scan sees them",
        (f"{findings.f.variable} from", "to", "the data favour", "strength"),
        tuple((a, b, *bands[i]) for a, b, i, skipped in rows if not skipped),
    )
