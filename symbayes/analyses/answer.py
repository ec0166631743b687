"""From a question to its report. Every command of the API ends here."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import update_wrapper
from typing import Any, Generic, Literal, ParamSpec, TypedDict

from symbayes.analyses import working
from symbayes.analyses.question import Question, Target
from symbayes.analyses.request import Request
from symbayes.analyses.verdicts import verdict
from symbayes.errors import Divergent, InputError, OutOfReach, SelfCheckFailed, Undefined, excerpt, suggestion
from symbayes.evaluate.evaluator import Engine, Evaluator
from symbayes.read.numbers import Unknown, choice
from symbayes.report import Quantity, Report

MAX_DIGITS = 100_000
P = ParamSpec("P")


class Options(TypedDict, total=False):
    """What every command takes."""

    digits: int
    get: Sequence[str]
    steps: Literal["none", "outline", "full"]
    symbolic: bool
    engine: Engine
    cross_check: bool
    claims: Sequence[str] | Mapping[str, object]
    rounded_inputs: bool
    jeffreys: bool
    plot: bool
    show_model: bool


class Command(Generic[P]):
    """A function that poses a question. Calling it returns the answer."""

    def __init__(self, question: Callable[P, Question]) -> None:
        self.question = question
        update_wrapper(self, question)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Report:
        code = self.question.__code__
        own = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        options: Any = {key: value for key, value in kwargs.items() if key not in own}
        if unknown := [key for key in options if key not in Options.__annotations__]:
            mend = suggestion(unknown[0], [*own, *Options.__annotations__])
            raise TypeError(f"There is no argument {unknown[0]}. {mend}")
        digits_of(options)
        request = Request(self.question, args, kwargs)
        return answer(request.question(), options, request)

    def __reduce__(self) -> str:
        return self.question.__qualname__


def digits_of(options: Options) -> int:
    digits = options.get("digits", 15)
    if not isinstance(digits, int) or not 1 <= digits <= MAX_DIGITS:
        raise InputError(
            f"--digits: {excerpt(digits)} is out of range. "
            "Give a whole number from 1 to the limit of 100,000."
        )
    return digits


def wanted(question: Question, names: Sequence[str], option: str = "--get") -> dict[str, Target]:
    names = [names] if isinstance(names, str) else names
    for name in names:
        if name not in question.targets:
            raise InputError(
                f"{option} {excerpt(name)}: there is no such quantity. {suggestion(name, question.targets)}"
            )
    return {name: replace(question.targets[name], side=False) for name in names}


def evaluator_of(question: Question, options: Options) -> Evaluator:
    engine = choice(options.get("engine", "auto"), "--engine", ["auto", "mpmath"])
    return question.facts.evaluator if engine == "auto" else Evaluator(question.facts.data, "mpmath")


def answer(question: Question, options: Options, request: Request | None = None) -> Report:
    """With the `request` that posed the question, claims can be tried on other arguments too."""
    checking = any(map(options.get, ("claims", "rounded_inputs", "cross_check")))
    if options.get("show_model"):
        if checking:
            raise InputError("--show-model computes nothing to check. Leave it out, or leave out the checks.")
        if not (model := question.model()):
            raise InputError("--show-model: this command has no model. Leave the option out.")
        return Report(question.title, {}, question.hypotheses, model=model)
    digits, detail = (
        digits_of(options),
        choice(options.get("steps", "none"), "--steps", ["none", "outline", "full"]),
    )
    evaluator, asked = evaluator_of(question, options), wanted(question, options.get("get", ()))
    general = any(isinstance(value, Unknown) for value in question.facts.data.values())
    symbolic = general or options.get("symbolic", False)

    if checking:
        from symbayes.analyses.checks import Checker

        checker = Checker(request or Request(lambda: question, (), {}), question, evaluator, options)

    def measure(name: str, target: Target) -> Quantity:
        if general:
            return working.in_callers_symbols(request.question() if request else question, name, target.side)
        quantity = evaluator.measure(target.formula(), digits, target.label)
        if target.chance and quantity.status != "estimated" and not 0 <= float(quantity) <= 1:
            raise SelfCheckFailed(f"{name} is a probability, and came to {quantity.decimal}")
        return quantity

    bare = bool(asked) and detail == "none" and not symbolic
    report = Report(question.title, {}, question.hypotheses, bare=bare)

    def with_working(report: Report, evaluator: Evaluator | None) -> Report:
        steps = working.steps(question, evaluator, digits) if detail != "none" else ()
        shown = tuple(step for step in steps if step.outline or detail == "full")
        return replace(report, steps=shown, headline=None if bare else working.headline(question, evaluator))

    if symbolic:  # first, since the numbers ask more of the data than the formulas do
        report = replace(with_working(report, None), conditions=working.conditions_of(question))
    notes: list[str] = []
    report = replace(report, quantities=dict(_measured(asked or question.targets, measure, notes)))
    if not symbolic:
        report = with_working(report, evaluator)
    if options.get("plot") and not general:
        report = replace(report, panels=tuple(question.panels(evaluator)))
    if not asked and not general:
        jeffreys = options.get("jeffreys", False)
        decided = (verdict(question, contest, evaluator, jeffreys) for contest in question.contests)
        verdicts = (*question.verdicts(evaluator), *filter(None, decided))
        report = replace(report, tables=tuple(question.tables(evaluator)), verdicts=verdicts)
    report = replace(report, notes=(*question.notes(), *notes))
    return checker.added_to(report) if checking else report


def _measured(
    targets: Mapping[str, Target], measure: Callable[[str, Target], Quantity], notes: list[str]
) -> Iterator[tuple[str, Quantity]]:
    left_out: dict[str, list[str]] = {}
    for name, target in targets.items():
        try:
            if target.side and (cost := target.costly()):
                raise OutOfReach(cost)
            quantity = measure(name, target)
            if target.side and quantity.shortfall and not target.rough:
                raise OutOfReach(f"its digits are out of reach: {quantity.shortfall}")
            yield name, quantity
        except (Undefined, OutOfReach) as error:
            if target.side and not isinstance(error, SelfCheckFailed):
                left_out.setdefault(str(error).rstrip("."), []).append(name)
            elif isinstance(error, Divergent):
                raise InputError(
                    f"{name} does not exist: {error}, so there is no posterior. Use a proper prior."
                ) from None
            elif isinstance(error, Undefined):
                raise Undefined(f"{name} does not exist: {str(error).rstrip('.')}.") from None
            else:
                raise
    notes += [f"{', '.join(names)} left out: {cause}." for cause, names in left_out.items()]
