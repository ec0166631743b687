"""Before the data: how likely is decisive evidence, and how likely is it to mislead?"""

from collections.abc import Callable
from functools import cache, partial
from math import gcd
from typing import Any, NamedTuple

from flint import fmpq
from sympy import Expr

from symbayes.analyses.answer import wanted
from symbayes.analyses.design_outcomes import FINDINGS, MAX_OUTCOMES, Experiment, Outcomes
from symbayes.analyses.question import Question, Target
from symbayes.analyses.repetition import (
    Repetition,
    Value,
    about,
    asked,
    count_target,
    divided,
    fraction,
    labelled,
    side,
    thresholds,
)
from symbayes.analyses.tallies import COUNT_TESTS, Tally
from symbayes.analyses.template import command_named
from symbayes.errors import InputError, OutOfReach, excerpt
from symbayes.evaluate.evaluator import Evaluator
from symbayes.read.numbers import choice, count, items, probability, written
from symbayes.report import Curve, Panel

MAX_RECHECKED = 300_000  # outcomes, over all the sizes below one that reaches the goal
PLOTTED, MAX_PLOTTED = 16, 20_000  # sizes, and the outcomes of each


@Repetition
def design(
    command: object,
    /,
    *,
    n: object = None,
    goal: object = None,
    under: str = "H1",
    threshold: object = None,
    categories: object = None,
    **keywords: Any,
) -> Question:
    """Sum a count test over every outcome at the sizes `n`, or find the least size that reaches `goal`."""
    options, own = divided(keywords)
    if (name := command_named(command)) not in COUNT_TESTS:
        raise InputError(f"design sums over all outcomes, so it takes one of {', '.join(COUNT_TESTS)}.")
    if n is None and goal is None:
        raise InputError("design needs a size or a goal. Give --n 100, or --goal 0.8.")
    sizes, shape = _layout(name, own, n, categories)
    low, high = thresholds(threshold)
    experiment = Experiment(Tally.of(name, own, *shape), shape, len(sizes) < shape[0], low, high)
    inner, unit = experiment.example(sizes), [size // gcd(*sizes) for size in sizes]
    at = cache(lambda m: Outcomes(experiment, [m * size for size in unit], options.get("engine", "auto")))
    targets: dict[str, Target] = {}
    notes: list[Callable[[], str]] = []
    least: Callable[[], _Least] = partial(_Least, gcd(*sizes), "")
    if goal is not None:
        truth, wished = choice(under, "--under", ["h1", "h0"]).upper(), probability(goal, "--goal")
        if wished in (0, 1):
            raise InputError(f"--goal: {excerpt(goal)} is no goal. Give a probability such as 0.8.")
        least = cache(lambda: _least(at, truth, wished))
        label = "least size of the first group" if len(unit) > 1 else "least size"
        targets["size"] = count_target(label, lambda: (unit[0] * least().multiple, not least().doubt))
        notes.append(lambda: _said_of(least(), truth, wished))

    def chance(finding: str, h: str) -> Expr:
        return labelled(at(least().multiple).chance(finding, h), not least().doubt)

    for h in ("H1", "H0"):
        for finding in FINDINGS:
            targets[f"{finding}.{h}"] = Target(f"P({finding} | {h})", partial(chance, finding, h))
    question = about(inner, title=f"{inner.title}: design", targets=targets)
    wanted(question, asked(options))

    def verdicts(_: Evaluator) -> list[str]:
        listed = " and ".join(str(least().multiple * size) for size in unit)
        return [
            f"At size {listed}, evidence is decisive if BF10 reaches {fraction(high)} under H1, or falls to "
            f"{fraction(low)} under H0. It misleads if it does the opposite. Each hypothesis's rates are "
            "drawn from its prior."
        ]

    def panels(evaluator: Evaluator) -> list[Panel]:
        steps = {max(1, least().multiple * i // PLOTTED) for i in range(1, PLOTTED + 1)}
        shown = [m for m in sorted(steps) if m == least().multiple or at(m).count <= MAX_PLOTTED]
        curves = tuple(
            Curve(
                f"{finding} under {h}",
                tuple(float(m * unit[0]) for m in shown),
                tuple(float(at(m).ball(finding, h, 24).ball) for m in shown),
                "solid" if finding == "decisive" else "dashed",
                group=h,
            )
            for h in ("H1", "H0")
            for finding in FINDINGS[:2]
        )
        return [Panel("The chance of each finding", "sample size", "probability", curves)]

    return about(
        inner, title=question.title, targets=targets, verdicts=verdicts, panels=panels,
        notes=lambda: [note() for note in notes],
    )  # fmt: skip


def _layout(
    command: str, options: dict[str, Any], n: object, categories: object
) -> tuple[list[int], tuple[int, int]]:
    """The totals that the design fixes, and the shape of its table of counts."""
    sizes = [int(count(size, "--n", 1)) for size in items(1 if n is None else n)]
    kinds = [int(count(k, "--categories", 2)) for k in items(() if categories is None else categories)]
    if command == "multinomial" and not kinds and "null" in options:
        kinds = [
            len(
                items(
                    str(options["null"]).replace(":", ",")
                    if isinstance(options["null"], str)
                    else options["null"]
                )
            )
        ]
    if command == "table":
        if options.get("plan") not in ("rows", "joint") or len(kinds) not in (0, 2):
            raise InputError("design table: give --plan rows or joint, and its shape as --categories 2,3.")
        groups, columns = kinds or (max(2, len(sizes)), 2)
        fixed = groups if options["plan"] == "rows" else 1
    elif len(kinds) != (command == "multinomial"):
        raise InputError("--categories: give one number for multinomial, and leave it out for a rate.")
    else:
        groups, columns = max(2, len(sizes)) if command == "proportions" else 1, kinds[0] if kinds else 2
        fixed = groups
    if len(sizes) not in (1, fixed):
        raise InputError(f"--n has {len(sizes)} sizes, and this design fixes {fixed}. Give one, or {fixed}.")
    return sizes * (fixed // len(sizes)), (groups, columns)


class _Least(NamedTuple):
    multiple: int
    doubt: str  # why it is not proved to be the least


def _least(at: Callable[[int], Outcomes], truth: str, goal: fmpq) -> _Least:
    """The chance rises in a sawtooth, so bisection is followed by trying each smaller size."""
    doubt = ""

    def reaches(m: int) -> bool:
        nonlocal doubt
        chance = at(m).ball("decisive", truth, 40)
        sign, proved = side(chance, goal, lambda: Value(at(m).chance("decisive", truth), Evaluator({})))
        if sign is None:
            raise OutOfReach(
                f"At size {at(m).sizes[0]}, the chance cannot be told from the goal. Move that a little."
            )
        if not proved:
            doubt = "The chances behind it are estimates"
        return sign >= 0

    lo, hi = 0, 1
    while not reaches(hi):
        lo, hi = hi, max(hi + 1, 3 * hi // 2)
        if at(hi).count > MAX_OUTCOMES:
            raise OutOfReach(
                f"No size tried, up to {at(lo).sizes[0]}, reaches the goal, and larger ones pass the "
                f"limit of {MAX_OUTCOMES:,} outcomes. Lower --goal or --threshold."
            )
    while hi - lo > 1:
        lo, hi = (lo, middle) if reaches(middle := (lo + hi) // 2) else (middle, hi)
    untried, spent = hi - 1, 0
    while untried and (spent := spent + at(untried).count) <= MAX_RECHECKED:
        hi, untried = untried if reaches(untried) else hi, untried - 1
    return _Least(hi, f"Sizes up to {at(untried).sizes[0]} were only sampled" if untried else doubt)


def _said_of(least: _Least, truth: str, goal: fmpq) -> str:
    reached = f"at which P(decisive | {truth}) reaches {written(goal)}"
    if least.doubt:
        return f"The size is the least found {reached}. {least.doubt}, so it is estimated."
    sawtooth = "The chance rises in a sawtooth, so a slightly larger size may miss it."
    return f"The size is the least {reached}. {sawtooth}"
