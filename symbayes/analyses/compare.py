"""Every hypothesis of a model against every other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, permutations
from pathlib import Path
from typing import Unpack

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes import report
from symbayes.analyses.answer import Command, Options
from symbayes.analyses.question import Contest, Question, Target
from symbayes.derive.evidence import evidence
from symbayes.derive.factor import bayes_factor
from symbayes.errors import InputError
from symbayes.evaluate.evaluator import Evaluator
from symbayes.model.hypothesis import Hypothesis
from symbayes.model.model import Model, load
from symbayes.model.region import Region
from symbayes.read.numbers import odds

Table = str | Path | Mapping[str, object] | None


@Command
def compare(
    model: str | Path,
    *,
    set: Mapping[str, object] | None = None,
    data: Table = None,
    hypothesis: str | None = None,
    prior_odds: object = None,
    **_: Unpack[Options],
) -> Question:
    """The evidence for each hypothesis of a model file or text, and the Bayes factor of each pair."""
    loaded = load(model, set, data)
    if hypothesis is not None:
        loaded = replace(loaded, hypotheses=(loaded.hypothesis(hypothesis),))
    if prior_odds is None:
        return comparison(loaded)
    if len(loaded.hypotheses) != 2:
        raise InputError("--prior-odds is for two hypotheses. Write `hypothesis name (prior 1/3):` on each.")
    return comparison(loaded, [nt.rational(odds(prior_odds, "--prior-odds")), sp.S.One])


def described(h: Hypothesis, meaning: str = "") -> report.Hypothesis:
    return report.Hypothesis(h.name, meaning, h.prior_lines, h.likelihood_lines)


def logarithm(x: Expr) -> Expr:
    return -sp.oo if x == 0 else sp.log(x)


def shared_improper(hypotheses: Sequence[Hypothesis]) -> list[str]:
    """The parameters with improper priors, whose arbitrary constants cancel only if all share them."""
    priors = [{p.symbol.name: (p.prior, p.lo, p.hi) for p in h.parameters if p.improper} for h in hypotheses]
    for h, own in zip(hypotheses, priors, strict=True):
        for name, prior in own.items():
            if len(priors) == 1 or any(other.get(name) != prior for other in priors):
                cause = "no other hypothesis shares" if len(priors) == 1 else "not every hypothesis shares"
                raise InputError(
                    f"{h.place}: {name} has an improper prior that {cause}, "
                    f"so the evidence of {h.name} is arbitrary. Give {name} a proper prior."
                )
    return list(priors[0])


def comparison(
    model: Model, weights: Sequence[Expr] | None = None, labels: Mapping[str, str] | None = None
) -> Question:
    facts, hypotheses = model.facts, model.hypotheses
    improper = shared_improper(hypotheses)
    weight = dict(
        zip(
            hypotheses,
            weights or [sp.S.One if h.weight is None else h.weight for h in hypotheses],
            strict=True,
        )
    )

    def marginal(h: Hypothesis) -> Expr:
        value = evidence(h, facts).value
        if value == 0 and all(evidence(other, facts).value == 0 for other in hypotheses):
            cause = next(
                (g.impossible for g in hypotheses if g.impossible), f"{model.origin}: every evidence is 0"
            )
            raise InputError(
                f"{cause}. The data are impossible under every hypothesis: correct them, "
                "or widen a distribution."
            )
        return value

    def label(a: Hypothesis, b: Hypothesis) -> str:
        return (labels or {}).get(f"bf.{a.name}.{b.name}", f"BF({a.name} : {b.name})")

    def factor(a: Hypothesis, b: Hypothesis) -> Expr:
        marginal(a)
        return bayes_factor(a, b, facts, label(a, b)).value

    def posterior(h: Hypothesis) -> Expr:
        alive = [g for g in hypotheses if marginal(g) != 0 and not Region(facts, {}).zero(weight[g])]
        if not alive:
            raise InputError(
                f"{model.origin}: the data are impossible under every hypothesis with a prior weight above "
                "0. Correct one or the other."
            )
        return (
            1 / sp.Add(1, *(weight[g] / weight[h] * factor(g, h) for g in alive if g != h))
            if h in alive
            else sp.S.Zero
        )

    targets = {}
    for a, b in permutations(hypotheses, 2):
        targets[f"bf.{a.name}.{b.name}"] = Target(
            label(a, b),
            partial(factor, a, b),
            side=len(hypotheses) > 2 and bool(a.impossible and b.impossible),
        )
    for h in hypotheses if len(hypotheses) > 1 else ():
        targets[f"posterior.{h.name}"] = Target(f"P({h.name} | D)", partial(posterior, h))
    for h in () if improper else hypotheses:
        targets[f"evidence.{h.name}"] = Target(f"P(D | {h.name})", partial(marginal, h), chance=h.counts)
    for h in () if improper else hypotheses:
        targets[f"ln_evidence.{h.name}"] = Target(f"ln P(D | {h.name})", lambda h=h: logarithm(marginal(h)))  # type: ignore[misc]
    pairs = list(combinations(hypotheses, 2))

    def steps() -> list[report.Step]:
        shown = [step for h in hypotheses for step in evidence(h, facts).steps]
        return shown + [
            s
            for a, b in pairs[: len(hypotheses) - 1][::-1]
            for s in bayes_factor(a, b, facts, label(a, b)).steps
        ]

    def notes() -> list[str]:
        found = [f"The evidence of {h.name} is 0. {h.impossible}." for h in hypotheses if h.impossible]
        if improper:
            found.append(
                f"The improper prior of {', '.join(improper)} cancels in each ratio; "
                "the evidences themselves are arbitrary."
            )
        return [*model.notes, *found]

    def panels(evaluator: Evaluator) -> list[report.Panel]:
        from symbayes.analyses.figures import comparison_panels

        return comparison_panels(model, evaluator)

    contests = tuple(Contest(f"bf.{a.name}.{b.name}", a.name, b.name) for a, b in pairs)
    result = contests[0].target if contests else f"evidence.{hypotheses[0].name}"
    title = f"Hypotheses of {Path(model.origin).name}"
    return Question(
        title, facts, targets, tuple(map(described, hypotheses)), contests, steps, result,
        panels=panels, notes=notes, model=model.text,
    )  # fmt: skip
