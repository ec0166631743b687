"""What `sweep`, `sequential` and `design` share: each is one question about many calls of another command."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import isfinite
from typing import Any, NamedTuple, ParamSpec

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes import progress
from symbayes.analyses import working
from symbayes.analyses.answer import Command, Options, answer, digits_of, evaluator_of, wanted
from symbayes.analyses.question import Question, Target
from symbayes.analyses.request import Request
from symbayes.analyses.shapes import Columns, row_of, shapes
from symbayes.analyses.template import Template
from symbayes.errors import InputError, OutOfReach, excerpt
from symbayes.evaluate.curves import detached, side_of
from symbayes.evaluate.enclosure import Enclosure, Proved
from symbayes.evaluate.evaluator import GUARD_BITS, Engine, Evaluator, estimated
from symbayes.evaluate.facts import Facts
from symbayes.precision import precision
from symbayes.read.numbers import items, positive, written
from symbayes.report import Curve, Panel, Quantity, Report, Step

P = ParamSpec("P")
STRONG = 20  # where the lecture's scale and Kass and Raftery's both begin to say "strong"


class Repetition(Command[P]):
    """A command whose other keywords are those of the command that it repeats."""

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Report:
        request = Request(self.question, args, kwargs)
        question, options = request.question(), divided(kwargs)[0]
        # A name that is not the repetition's own has chosen a column of its table.
        options["get"] = [name for name in asked(options) if name in question.targets]
        report = answer(question, options, request)
        return replace(
            report, quantities={name: _in_full(question.targets[name], q) for name, q in report.items()}
        )


def divided(keywords: Mapping[str, Any]) -> tuple[Options, dict[str, Any]]:
    """The options that every command takes, and the rest."""
    options: Any = {key: value for key, value in keywords.items() if key in Options.__annotations__}
    digits_of(options)
    if options.get("rounded_inputs"):
        raise InputError("--rounded-inputs is for a single question. Leave it out.")
    return options, {key: value for key, value in keywords.items() if key not in options}


def asked(options: Options) -> list[str]:
    return [*map(str, items(options.get("get", ())))]


class Side(NamedTuple):
    sign: int | None  # of a value less a level; None if that is undecided
    proved: bool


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

    def side(self, level: fmpq) -> Side:
        """Estimates are heard only where no proof can be had."""
        if self.formula.is_infinite:
            return Side(1 if self.formula > 0 else -1, True)
        proved = self.enclose(24).proved
        return Side(
            side_of(self.formula, level, self.evaluator if proved else self.evaluator.trusting), proved
        )

    def alone(self) -> Expr:
        """The same number, for an evaluator that has no data."""
        return detached(self.formula, self.evaluator)


def side(known: Enclosure, level: fmpq, value: Callable[[], Value]) -> Side:
    """One of many rows against a level. Its call is posed only if the ball that is known holds the level."""
    if known.ball < level or known.ball > level:
        return Side(1 if known.ball > level else -1, known.proved)
    return value().side(level)


def labelled(number: Expr, proved: bool) -> Expr:
    """A number that was chosen by comparing others is only as sure as those comparisons."""
    return number if proved or number.is_infinite else estimated(number)


@dataclass(frozen=True)
class Count(Target):
    """A whole number, which is printed in full at any digits."""


def count_target(label: str, found: Callable[[], tuple[fmpq | int, bool]], side: bool = False) -> Count:
    """`found` gives the number, and whether it is proved."""
    return Count(label, lambda: labelled(nt.rational(fmpq(found()[0])), found()[1]), side)


def _in_full(target: Target, quantity: Quantity) -> Quantity:
    if not isinstance(target, Count):
        return quantity
    decimal = str(Evaluator({}).enclose(target.formula(), 128).ball.unique_fmpz())
    return replace(quantity, decimal=decimal, digits=len(decimal.lstrip("-")))


@contextmanager
def placed(where: str) -> Iterator[None]:
    try:
        yield
    except (InputError, OutOfReach) as error:
        raise (InputError if isinstance(error, InputError) else OutOfReach)(f"{where}: {error}") from None


def spelled(row: Mapping[str, fmpq]) -> str:
    return ", ".join(f"{name} = {excerpt(written(value), 24)}" for name, value in row.items())


def shared_enclosures(
    template: Template, names: Sequence[str], columns: Columns, bits: int, engine: Engine
) -> list[list[Enclosure | None]]:
    """A column for each name, from the derivations that rows share. None is a row to be done alone."""
    rows = range(len(next(iter(columns.values()))))
    found: list[list[Enclosure | None]] = [[None] * len(rows) for _ in names]
    for shape in shapes(template, names, columns, rows) if engine == "auto" else ():
        for formula, column in zip(shape.formulas, found, strict=False):
            values = shape.many.column(formula, bits) if shape.many else ()
            with precision(bits + GUARD_BITS):
                for i, ball in zip(shape.rows, map(arb, values), strict=False):
                    column[i] = Proved(ball) if ball.is_finite() else None
    return found


def enclosures(
    template: Template, names: Sequence[str], columns: Columns, bits: int, engine: Engine
) -> list[list[Enclosure]]:
    """A column for each name."""

    def alone(name: str, i: int, rows: int) -> Enclosure:
        progress.advance(f"evaluating {name}", i, rows)
        with placed(f"At {spelled(row := row_of(columns, i))}"):
            return Value.of(template.pose(row), name, engine).enclose(bits)

    shared = shared_enclosures(template, names, columns, bits, engine)
    return [
        [found or alone(name, i, len(column)) for i, found in enumerate(column)]
        for name, column in zip(names, shared, strict=True)
    ]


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
