"""A named test is two hypotheses in the model language, with the quantities that all such tests share."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses.compare import comparison, described, logarithm
from symbayes.analyses.question import Contest, Question, Target
from symbayes.errors import Undefined
from symbayes.model.model import Model, Setting, build
from symbayes.model.region import Region
from symbayes.read.numbers import Unknown, choice, odds
from symbayes.read.syntax import Node, unparse
from symbayes.read.watched import spoken
from symbayes.report import Hypothesis

RELATIONS = {"two-sided": "≠", "less": "<", "greater": ">"}


@dataclass(frozen=True)
class Side:
    """H1 or H0."""

    meaning: str
    lines: Sequence[str]
    weight: str = ""


@dataclass(frozen=True)
class Contested(Question):
    names: Mapping[str, Expr] = field(default_factory=dict)  # the model's values and definitions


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
    shown: Sequence[str] = (),
) -> Contested:
    """`evidences` is false where the model's data stand in for the real ones, so only ratios have a meaning.

    The values named in `shown` stand as numbers where the report states the hypotheses.
    """
    model = model_of(title, values, h1, h0, prior_odds, definitions)
    question = comparison(model, labels={"bf.H1.H0": "BF10", "bf.H0.H1": "BF01"})
    known, region = question.targets, Region(model.facts, {})
    first, second = (sp.S.One if h.weight is None else h.weight for h in model.hypotheses)

    def before() -> Expr:
        return sp.oo if region.zero(second) else sp.S.Zero if region.zero(first) else first / second

    kept = ("posterior.", "evidence.")[: 1 + evidences]
    targets = of_bayes_factor(known["bf.H1.H0"].formula, Target("prior odds H1:H0", before))
    targets |= {"bf01": known["bf.H0.H1"]} | {name: t for name, t in known.items() if name.startswith(kept)}
    hypotheses = tuple(
        _in_view(described(h, side.meaning), {name: values[name] for name in shown if name in values})
        for h, side in zip(model.hypotheses, (h1, h0), strict=True)
    )
    contests = (Contest("bf10", "H1", "H0"),)
    question = replace(
        question, title=title, targets=targets, hypotheses=hypotheses, contests=contests, result="bf10"
    )
    return Contested(**vars(question), names=model.hypotheses[0].names)


def of_bayes_factor(factor: Callable[[], Expr], before: Target) -> dict[str, Target]:
    """All that follows from BF10 and the prior odds."""

    def after() -> Expr:
        if {before.formula(), factor()} == {0, sp.oo}:
            raise Undefined(
                "the data are impossible under the one hypothesis that the prior allows. Correct either"
            )
        return sp.oo if sp.oo in (before.formula(), factor()) else before.formula() * factor()

    def inverse(x: Expr) -> Expr:
        return sp.oo if x == 0 else 1 / x

    return {
        "bf10": Target("BF10", factor),
        "bf01": Target("BF01", lambda: inverse(factor())),
        "ln_bf10": Target("ln BF10", lambda: logarithm(factor())),
        "log10_bf10": Target("log₁₀ BF10", lambda: logarithm(factor()) / sp.log(10)),
        "two_ln_bf10": Target("2 ln BF10", lambda: 2 * logarithm(factor())),
        "prior_odds": before,
        "posterior_odds": Target("posterior odds H1:H0", after),
        "posterior.H1": Target("P(H1 | D)", lambda: 1 / (1 + inverse(after()))),
        "posterior.H0": Target("P(H0 | D)", lambda: 1 / (1 + after())),
    }


def _in_view(h: Hypothesis, values: Mapping[str, Setting]) -> Hypothesis:
    def spelled(name: re.Match[str]) -> str:
        value = values.get(name[0])
        if value is None or isinstance(value, Unknown | tuple):
            return name[0]
        text = unparse(value) if isinstance(value, Node) else spoken(value)
        operand = name.string[: name.start()].rstrip().endswith(("/", "*", "+", "-"))
        operand |= name.string[name.end() :].startswith("^")
        return f"({text})" if operand and re.search("[-/]", text) else text

    def line(text: str) -> str:
        return re.sub(r"\b\w+\b(?!=)", spelled, text)

    return replace(h, meaning=line(h.meaning), priors=tuple(map(line, h.priors))) if values else h


def data(*names: str) -> list[Expr]:
    return [*map(nt.Datum, names)]


def extended(question: Question, targets: Mapping[str, Target]) -> Question:
    return replace(question, targets={**question.targets, **targets})


def with_notes(question: Question, *notes: str) -> Question:
    return replace(question, notes=lambda: [*filter(None, notes), *question.notes()])
