"""What the data say about the parameters of one hypothesis."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from flint import fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses.answer import Command, Options
from symbayes.analyses.compare import Table, described
from symbayes.analyses.posterior_summary import Posterior, Summary, given_data
from symbayes.analyses.question import Question, Target
from symbayes.derive.evidence import evidence
from symbayes.derive.moments import expectation
from symbayes.errors import InputError, excerpt
from symbayes.evaluate.evaluator import Evaluator
from symbayes.model.model import load
from symbayes.read.numbers import number, probability
from symbayes.read.syntax import parse, unparse
from symbayes.report import Panel, Step

USUAL_LEVEL = fmpq(19, 20)


@Command
def posterior(
    model: str | Path,
    *,
    of: str | None = None,
    event: str | None = None,
    at: object = None,
    level: object = None,
    set: Mapping[str, object] | None = None,
    data: Table = None,
    hypothesis: str | None = None,
    **options: Unpack[Options],
) -> Question:
    """The posterior of an expression in the parameters, or the probability of an event, or both."""
    loaded = load(model, set, data)
    h, facts = loaded.hypothesis(hypothesis), loaded.facts
    belief, names = Posterior(h, facts, options), [p.symbol.name for p in h.parameters]
    if not names:
        raise InputError(f"{h.place}: {h.name} has no parameter, so it has no posterior. Use compare.")
    if of is None and event is None:
        if len(names) > 1:
            raise InputError(
                f"Name what to infer, as in --of {names[0]!r} or --event '{names[0]} < {names[1]}'. "
                f"{h.name} has {excerpt(', '.join(names), 100)}."
            )
        of = names[0]

    def panels(_: Evaluator) -> list[Panel]:
        from symbayes.analyses import figures
        from symbayes.derive.laplace.expansion import Expansion

        return figures.panels([Expansion(h, facts)])

    question = Question(
        f"Posterior under {h.name}", facts, {}, (described(h),), steps=lambda: evidence(h, facts).steps,
        panels=panels, notes=lambda: loaded.notes, model=loaded.text,
    )  # fmt: skip
    if of is not None:
        name = unparse(parse(str(of), "--of", "expression"))
        summary = summary_of(belief, h.read(str(of), "--of", facts), name, _level(level))
        question = with_summary(question, summary, None if at is None else number(at, "--at"))
        question = replace(question, title=f"Posterior of {name}", headline=summary.headline)
    elif at is not None or level is not None:
        raise InputError(f"--{'level' if at is None else 'at'} describes an expression. Name one with --of.")
    return question if event is None else _with_event(question, belief, str(event))


def _level(value: object) -> fmpq:
    level = USUAL_LEVEL if value is None else probability(value, "--level")
    if level in (0, 1):
        raise InputError(f"--level: an interval cannot hold {excerpt(value)}. Give a mass such as 0.95.")
    return level


def summary_of(belief: Posterior, g: Expr, name: str, level: fmpq = USUAL_LEVEL) -> Summary:
    if not (used := nt.parameters_of(g)):
        raise InputError(f"--of: {excerpt(name)} depends on no parameter. Name one that has a prior.")
    if all(map(nt.is_discrete, used)):
        from symbayes.analyses.posterior_discrete import Discrete

        return Discrete(belief, g, name, level)
    from symbayes.analyses.posterior_continuous import Continuous

    return Continuous(belief, g, name, level)


def with_summary(question: Question, summary: Summary, at: fmpq | None = None) -> Question:
    return replace(
        question,
        targets={**question.targets, **summary.targets(at)},
        steps=lambda: [*question.steps(), *summary.steps()],
        panels=lambda _: summary.panels(),
        notes=lambda: [*question.notes(), *summary.notes()],
    )


def _with_event(question: Question, belief: Posterior, text: str) -> Question:
    h, facts = belief.h, belief.facts
    holds = h.read(text, "--event", facts, "condition")
    label = f"P({unparse(parse(text, '--event', 'condition'))} | D)"

    def chance() -> Expr:
        belief.require()
        return expectation(h, facts, holds).value

    def steps() -> list[Step]:
        left, derived = nt.Label(label), expectation(h, facts, holds)
        reason = "It is the share of likelihood × prior that lies where the event holds."
        found = [
            Step(
                "probability of an event", reason, left, given_data(belief.term(holds).expr, h), outline=True
            ),
            *derived.steps,
            Step("probability", "The evidence divides it.", left, derived.value, outline=True),
        ]
        return [*question.steps(), *(replace(step, section="Probability of the event") for step in found)]

    targets = {**question.targets, "probability": Target(label, chance, chance=True)}
    return replace(question, targets=targets, steps=steps, result="probability")
