"""A named test is two hypotheses in the model language. This gives it the quantities that all such tests share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses.compare import comparison, described, logarithm
from symbayes.analyses.question import Contest, Question, Target
from symbayes.errors import Undefined
from symbayes.model.model import Model, Setting, build
from symbayes.model.region import Region
from symbayes.read.numbers import choice, odds

RELATIONS = {"two-sided": "≠", "less": "<", "greater": ">"}


@dataclass(frozen=True)
class Side:
    """H1 or H0."""

    meaning: str
    lines: Sequence[str]
    weight: str = ""


def relation(alternative: str) -> str:
    return RELATIONS[choice(alternative, "--alternative", RELATIONS)]


def restriction(left: str, sign: str, right: str) -> list[str]:
    return [] if sign == "≠" else [f"given {left} {sign} {right}"]


def model_of(
    title: str,
    values: Mapping[str, Setting],
    h1: Side,
    h0: Side,
    prior_odds: object = None,
    definitions: Sequence[str] = (),
) -> Model:
    """The text holds no data, so all data share one derivation."""
    if prior_odds is not None:
        values = {**values, "prior_odds": odds(prior_odds, "--prior-odds")}
        h1, h0 = replace(h1, weight="prior_odds"), replace(h0, weight="1")
    lines = [f"# {title}", *definitions]
    for name, side in [("H1", h1), ("H0", h0)]:
        lines += [
            "",
            f"hypothesis {name}{f' (prior {side.weight})' * bool(side.weight)}:",
            *(f"    {line}" for line in side.lines),
        ]
    return build("\n".join(lines) + "\n", values, title)


def contest(
    title: str,
    values: Mapping[str, Setting],
    h1: Side,
    h0: Side,
    prior_odds: object = None,
    definitions: Sequence[str] = (),
    evidences: bool = True,
) -> Question:
    """`evidences` is false where the model's data stand in for the real ones, so only ratios have a meaning."""
    model = model_of(title, values, h1, h0, prior_odds, definitions)
    question = comparison(model, labels={"bf.H1.H0": "BF10", "bf.H0.H1": "BF01"})
    known, region = question.targets, Region(model.facts, {})
    first, second = (sp.S.One if h.weight is None else h.weight for h in model.hypotheses)

    def of_factor(label: str, function: Callable[[Expr], Expr]) -> Target:
        return Target(label, lambda: function(known["bf.H1.H0"].formula()))

    def before() -> Expr:
        return sp.oo if region.zero(second) else sp.S.Zero if region.zero(first) else first / second

    def after(factor: Expr) -> Expr:
        if {before(), factor} == {0, sp.oo}:
            raise Undefined(
                "the data are impossible under the one hypothesis that the prior allows. Correct either"
            )
        return sp.oo if sp.oo in (before(), factor) else before() * factor

    targets = {
        "bf10": known["bf.H1.H0"],
        "bf01": known["bf.H0.H1"],
        "ln_bf10": of_factor("ln BF10", logarithm),
        "log10_bf10": of_factor("log₁₀ BF10", lambda factor: logarithm(factor) / sp.log(10)),
        "two_ln_bf10": of_factor("2 ln BF10", lambda factor: 2 * logarithm(factor)),
        "prior_odds": Target("prior odds H1:H0", before),
        "posterior_odds": of_factor("posterior odds H1:H0", after),
        **{
            name: t
            for name, t in known.items()
            if name.startswith(("posterior.", "evidence.")[: 1 + evidences])
        },
    }
    hypotheses = tuple(map(described, model.hypotheses, (h1.meaning, h0.meaning)))
    contests = (Contest("bf10", "H1", "H0"),)
    return replace(
        question, title=title, targets=targets, hypotheses=hypotheses, contests=contests, result="bf10"
    )


def data(*names: str) -> list[Expr]:
    return [*map(nt.Datum, names)]


def extended(question: Question, targets: Mapping[str, Target]) -> Question:
    return replace(question, targets={**question.targets, **targets})
