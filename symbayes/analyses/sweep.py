"""A Bayes factor against a prior's setting or a datum, with its extremes and where the verdict changes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise
from math import log10
from typing import Any

from flint import arb, fmpq

from symbayes.analyses.answer import Options, digits_of, wanted
from symbayes.analyses.question import Question, Target
from symbayes.analyses.repetition import Repetition, about, asked, chart, divided, fraction, placed, spelled
from symbayes.analyses.shapes import Results, fill
from symbayes.analyses.sweep_search import GENERIC, Change, Dependence, Search
from symbayes.analyses.template import Template, chosen
from symbayes.analyses.verdicts import LECTURE
from symbayes.derive.integrator import dimensions
from symbayes.errors import InputError, excerpt, suggestion
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.rounding import round_fraction
from symbayes.evaluate.summit import octaves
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
    axis, inner, marker = _inside(template, axis)
    if points is not None and (not axis.is_range or count(points, "--points", 2) > MAX_POINTS):
        raise InputError(f"--points: give from 2 to {MAX_POINTS:,}, and only with a range LO..HI.")
    rows = axis.spread(int(count(points or POINTS, "--points"))) if axis.is_range else axis.listed
    others = [name for name in asked(options) if not _OWN.fullmatch(name)]
    names = chosen(inner, [*wanted(inner, track, "--track"), *others])
    variable, label = axis.variable, inner.targets[names[0]].label
    f = Dependence(template, variable, names[0], options.get("engine", "auto"))
    if options.get("show_model"):
        return about(template.pose({variable: rows[0]}), title="", targets={})
    scan = SCANS.get(dimensions(f.value(marker, f.engine).formula), POINTS)
    search = Search(f, sorted({*axis.spread(scan), *rows[:: 1 + len(rows) // 2000]}), axis.counted)
    extremes = {"maximum": search.extreme(1), "minimum": search.extreme(-1)}
    sides = _contestants(names[0]) if threshold is None else ()
    levels = EDGES if sides else [number(x, "--threshold") for x in items(threshold or ())]
    changes = [c for level in levels for c in search.changes(level, -1 if sides and level < 1 else 1)]
    changes.sort(key=lambda c: (c.near, c.level if c.rising else -c.level))
    targets = {}
    for word, extreme in extremes.items():
        targets[word] = Target(f"{word} of {label}", partial(getattr, extreme, "height"))
        targets[f"{word}.at"] = Target(f"{variable} at the {word}", partial(getattr, extreme, "at"))
    for i, change in enumerate(changes, 1):
        words = (
            f"{variable} where {label} {'rises' if change.rising else 'falls'} to {fraction(change.level)}"
        )
        targets[f"crossing.{i}"] = Target(words, partial(getattr, change, "at"))
    wanted(replace(inner, targets=targets), [*filter(_OWN.fullmatch, asked(options))])
    table = cache(lambda: _table(template, variable, rows, names, options))

    def tables(evaluator: Evaluator) -> list[Table]:
        return [table()[0], *([_verdicts(search, changes, sides, evaluator)] if sides else ())]

    def panels(_: Evaluator) -> list[Panel]:
        values = [f(x).ball for x in search.points]
        seen = [
            c for c in levels if c == 1 or (any(y > c / 2 for y in values) and any(y < 2 * c for y in values))
        ]
        panel = chart(
            f"{label} against {variable}", variable, label, [*map(float, search.points)], values, seen
        )
        inside = {
            word: e.near for word, e in extremes.items() if search.points[0] < e.near < search.points[-1]
        }
        marks = tuple((float(x), f"{word} at {round_fraction(x, 3)}") for word, x in inside.items())
        return [replace(panel, x_marks=marks, log_x=axis.log)]

    def notes() -> list[str]:
        complete = axis.counted and len(search.points) > search.points[-1] - search.points[0]
        scanned = (
            f"The extremes and crossings are those seen in a scan of {len(search.points)} values of "
            f"{variable}. One that comes and goes between two of them would be missed."
        )
        return [*(table()[1] if table.cache_info().currsize else ()), *[scanned] * (not complete)]

    return about(
        inner, title=f"{inner.title}: {label} against {variable}", targets=targets, tables=tables,
        hypotheses=tuple(_named(h, written(marker), variable) for h in inner.hypotheses),
        panels=panels, notes=notes,
    )  # fmt: skip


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
    return template.with_slots([variable], [variable] * (variable not in mentioned))


def _inside(template: Template, axis: Axis) -> tuple[Axis, Question, fmpq]:
    """The question at an ordinary value. A variable that the command takes only whole is counted."""
    lo, hi = min(axis.listed), max(axis.listed)

    def posed(x: fmpq) -> Question:
        with placed(f"At {spelled({axis.variable: x})}"):
            question = template.pose({axis.variable: x})
            question.targets[chosen(question, ())[0]].formula()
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


def _verdicts(search: Search, changes: Sequence[Change], sides: Sequence[str], evaluator: Evaluator) -> Table:
    """The stretches of the variable, each with its band on the lecture's scale."""
    f, lo, hi = search.f, search.points[0], search.points[-1]
    first = lo if search.counted else search.points[1]
    place = sum((f.against(first, edge) or (-1 if edge < 1 else 1)) > 0 for edge in EDGES)
    bands = [(sides[1], name) for _, name in LECTURE[::-1]] + [(sides[0], name) for _, name in LECTURE]
    starts: list[Cell] = [written(lo), *(evaluator.measure(change.at, 6) for change in changes)]
    if search.counted:
        ends: list[Cell] = [*(written(change.near - 1) for change in changes), written(hi)]
    else:
        ends = [*starts[1:], written(hi)]
    places = [EDGES.index(c.level) + c.rising for c in changes]
    places.insert(0, EDGES.index(changes[0].level) + (not changes[0].rising) if changes else place)
    nears = [lo - 1, *(change.near for change in changes), hi + 1]
    rows = zip(starts, ends, places, pairwise(nears), strict=True)
    return Table(
        "Verdicts",
        (f"{f.variable} from", "to", "the data favour", "strength"),
        tuple((start, end, *bands[i]) for start, end, i, (a, b) in rows if a != b),
    )
