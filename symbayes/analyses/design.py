"""Before the data: how likely is decisive evidence, and how likely is it to mislead?"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from math import gcd
from typing import Any

from flint import fmpq
from sympy import Expr

from symbayes.analyses.answer import wanted
from symbayes.analyses.design_outcomes import FINDINGS, MAX_OUTCOMES, Experiment, Outcomes
from symbayes.analyses.question import Question, Target
from symbayes.analyses.repetition import Repetition, Value, about, asked, divided, fraction, thresholds, whole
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
    multiple: Callable[[], int] = partial(gcd, *sizes)
    if goal is not None:
        truth, wished = choice(under, "--under", ["h1", "h0"]).upper(), probability(goal, "--goal")
        if wished in (0, 1):
            raise InputError(f"--goal: {excerpt(goal)} is no goal. Give a probability such as 0.8.")
        search = cache(lambda: _least(at, truth, wished))
        multiple = lambda: search()[0]  # noqa: E731
        label = "least size" + " of the first group" * (len(unit) > 1)
        targets["size"] = Target(label, lambda: whole(unit[0] * search()[0], search()[1] == 0))
        notes.append(lambda: _said_of_search(search(), unit, truth, wished))
    for side in ("H1", "H0"):
        for finding in FINDINGS:
            targets[f"{finding}.{side}"] = Target(
                f"P({finding} | {side})", partial(_chance, lambda: at(multiple()), finding, side)
            )
    question = about(inner, title=f"{inner.title}: design", targets=targets)
    wanted(question, asked(options))

    def verdicts(_: Evaluator) -> list[str]:
        listed = " and ".join(str(multiple() * size) for size in unit)
        return [
            f"At size {listed}, evidence is decisive if BF10 reaches {fraction(high)} under H1, or falls to "
            f"{fraction(low)} under H0. It misleads if it does the opposite. Each hypothesis's rates are "
            "drawn from its prior."
        ]

    def panels(evaluator: Evaluator) -> list[Panel]:
        steps = {max(1, multiple() * i // PLOTTED) for i in range(1, PLOTTED + 1)}
        shown = [m for m in sorted(steps) if m == multiple() or at(m).count <= MAX_PLOTTED]
        curves = tuple(
            Curve(
                f"{finding} under {side}",
                tuple(float(m * unit[0]) for m in shown),
                tuple(float(at(m).ball(finding, side, 24).ball) for m in shown),
                "solid" if finding == "decisive" else "dashed",
                group=side,
            )
            for side in ("H1", "H0")
            for finding in FINDINGS[:2]
        )
        return [Panel("The chance of each finding", "sample size", "probability", curves)]

    return about(
        inner, title=question.title, targets=targets, verdicts=verdicts, panels=panels,
        notes=lambda: [note() for note in notes],
    )  # fmt: skip


def _chance(outcomes: Callable[[], Outcomes], finding: str, side: str) -> Expr:
    return outcomes().chance(finding, side)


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


def _least(at: Callable[[int], Outcomes], side: str, goal: fmpq) -> tuple[int, int]:
    """The least multiple found to reach the goal, and the greatest below it that was not tried.

    The chance rises in a sawtooth, so bisection is followed by trying each smaller size.
    """

    def reaches(m: int) -> bool:
        ball = at(m).ball("decisive", side, 40).ball
        tied = not (ball < goal or ball > goal)
        return (
            Value(at(m).chance("decisive", side), Evaluator({})).against(goal) >= 0 if tied else ball > goal
        )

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
    return hi, untried


def _said_of_search(found: tuple[int, int], unit: Sequence[int], side: str, goal: fmpq) -> str:
    said = f"The size is the least at which P(decisive | {side}) reaches {written(goal)}. "
    if found[1]:
        return said + f"Sizes up to {found[1] * unit[0]} were only sampled, so it is marked estimated."
    return said + "The chance rises in a sawtooth, so a slightly larger size may miss it."
