"""What `sweep`, `sequential` and `design` share: each is one question about many calls of another command."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from math import isfinite
from typing import Any, ParamSpec

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes import progress
from symbayes.analyses import working
from symbayes.analyses.answer import Command, Options, answer, digits_of, evaluator_of, wanted
from symbayes.analyses.question import Question
from symbayes.analyses.request import Request
from symbayes.analyses.shapes import Columns, row_of, shapes
from symbayes.analyses.template import Template
from symbayes.errors import InputError, OutOfReach, excerpt
from symbayes.evaluate.enclosure import Enclosure, Estimated, Proved
from symbayes.evaluate.evaluator import GUARD_BITS, Engine, Evaluator, residuals
from symbayes.evaluate.facts import Facts
from symbayes.precision import precision
from symbayes.read.numbers import items, positive, written
from symbayes.report import Curve, Panel, Report, Step

P = ParamSpec("P")
STRONG = 20  # where the lecture's scale and Kass and Raftery's both begin to say "strong"


class Repetition(Command[P]):
    """A command whose other keywords are those of the command that it repeats."""

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Report:
        request = Request(self.question, args, kwargs)
        question, options = request.question(), divided(kwargs)[0]
        # A name that is not the repetition's own has chosen a column of its table.
        options["get"] = [name for name in asked(options) if name in question.targets]
        return answer(question, options, request)


def divided(keywords: Mapping[str, Any]) -> tuple[Options, dict[str, Any]]:
    """The options that every command takes, and the rest."""
    options: Any = {key: value for key, value in keywords.items() if key in Options.__annotations__}
    digits_of(options)
    if options.get("rounded_inputs"):
        raise InputError("--rounded-inputs is for a single question. Leave it out.")
    return options, {key: value for key, value in keywords.items() if key not in options}


def asked(options: Options) -> list[str]:
    return [*map(str, items(options.get("get", ())))]


@dataclass(frozen=True)
class Value:
    """A quantity of one call."""

    formula: Expr
    evaluator: Evaluator

    @staticmethod
    def of(question: Question, name: str, engine: Engine = "auto") -> "Value":
        formula = wanted(question, [name])[name].formula()
        if formula.has(sp.nan, sp.zoo):
            raise InputError(f"{name} is 0/0.")
        return Value(formula, evaluator_of(question, {"engine": engine}))

    def enclose(self, bits: int) -> Enclosure:
        if self.formula.is_infinite:
            return Proved(arb("inf" if self.formula > 0 else "-inf"))
        return self.evaluator.enclose(self.formula, bits)

    def against(self, level: fmpq) -> int:
        """The sign of the value less the level. One that cannot be told from the level counts as on it."""
        for bits in (24, 64) if residuals(self.formula) else (64, 1024):
            ball = self.enclose(bits).ball
            with precision(bits + GUARD_BITS):
                if ball < level or ball > level:
                    return 1 if ball > level else -1
        exact = self.evaluator.exact(self.formula)
        return (exact > level) - (exact < level) if isinstance(exact, fmpq) else 0

    def alone(self) -> Expr:
        """The same number, for an evaluator that has no data."""
        if not residuals(self.formula):
            return self.evaluator.at_data(self.formula)
        evaluators = cache(lambda engine: Evaluator(self.evaluator.data, engine))
        return implicit(lambda engine, bits: evaluators(engine).enclose(self.formula, bits))


def implicit(enclose: Callable[[Engine, int], Enclosure]) -> Expr:
    return nt.Implicit("x", lambda evaluator, bits: enclose(evaluator.engine, bits))


def whole(number: fmpq | int, proved: bool) -> Expr:
    """A place that was found by comparing numbers, which is only as sure as they are."""
    if proved:
        return nt.rational(fmpq(number))
    return implicit(lambda *_: Estimated(arb(number)))


@contextmanager
def placed(where: str) -> Iterator[None]:
    try:
        yield
    except (InputError, OutOfReach) as error:
        raise (InputError if isinstance(error, InputError) else OutOfReach)(f"{where}: {error}") from None


def spelled(row: Mapping[str, fmpq]) -> str:
    return ", ".join(f"{name} = {excerpt(written(value), 24)}" for name, value in row.items())


def enclosures(
    template: Template, names: Sequence[str], columns: Columns, bits: int, engine: Engine
) -> list[list[Enclosure]]:
    """A column for each name. Rows share a derivation where they can, and are done alone where not."""
    rows = range(len(next(iter(columns.values()))))
    found: list[list[Any]] = [[None] * len(rows) for _ in names]
    for shape in shapes(template, names, columns, rows) if engine == "auto" else ():
        for formula, column in zip(shape.formulas, found, strict=False):
            values = shape.many.column(formula, bits) if shape.many else ()
            with precision(bits + GUARD_BITS):
                for i, ball in zip(shape.rows, map(arb, values), strict=False):
                    column[i] = Proved(ball) if ball.is_finite() else None
    for name, column in zip(names, found, strict=True):
        for i in (i for i in rows if column[i] is None):
            progress.advance(f"evaluating {name}", i, len(rows))
            with placed(f"At {spelled(row := row_of(columns, i))}"):
                column[i] = Value.of(template.pose(row), name, engine).enclose(bits)
    return found


def thresholds(given: object) -> tuple[fmpq, fmpq]:
    """The Bayes factors at or beyond which the evidence is decisive: 1/T and T, or LOW and HIGH."""
    levels = [positive(part, "--threshold") for part in items(STRONG if given is None else given)]
    low, high = sorted([*levels, 1 / levels[0]][:2]) if levels else (fmpq(1), fmpq(1))
    if len(levels) > 2 or not low < 1 < high:
        raise InputError(
            f"--threshold: '{excerpt(given)}' does not lie on both sides of 1. Write T for 1/T and T, "
            "as in 10, or both, as in 1/6,10."
        )
    return low, high


def fraction(level: fmpq) -> str:
    """1/20, as thresholds are written."""
    return str(level) if level.p == 1 else written(level)


def about(inner: Question, **own: Any) -> Question:
    """A question of its own, with the hypotheses, the working and the model of one of its calls."""

    def steps() -> Iterator[Step]:
        for step in working.steps(inner, None, 15):
            if isinstance(step.right, Expr):  # the values of abbreviations differ from call to call
                bare = {name: sp.Symbol(name.name) for name in step.right.atoms(nt.Named)}
                step = replace(step, right=step.right.xreplace(bare))
            yield step

    shared: dict[str, Any] = {
        "hypotheses": inner.hypotheses,
        "steps": lambda: [*steps()],
        "headline": lambda evaluator: None if evaluator else working.headline(inner, None),
        "model": inner.model,
        "shown": inner,
    }
    return Question(facts=Facts({}), **shared | own)


def chart(
    title: str, x_label: str, label: str, x: Sequence[float], y: Sequence[arb], levels: Sequence[fmpq]
) -> Panel:
    """One curve. A ratio is drawn on a logarithmic axis, or as its logarithm if floats cannot hold it."""
    ratio = any(level > 1 for level in levels) and not any(value < 0 for value in y)
    huge = ratio and any(value.is_finite() and abs(value.log()) > 40 for value in y)

    def height(value: arb) -> float:
        return float(value.log() / arb.const_log10() if huge else value)

    points = [(a, b) for a, b in zip(x, map(height, y), strict=True) if isfinite(b)]
    xs, ys = zip(*points, strict=True) if points else ((), ())
    marks = () if huge else tuple((float(level), fraction(level)) for level in levels)
    y_label = f"log₁₀ {label}" if huge else label
    return Panel(title, x_label, y_label, (Curve("", xs, ys),), y_marks=marks, log_y=ratio and not huge)
