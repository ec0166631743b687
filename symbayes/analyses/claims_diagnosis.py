"""What the author of a false number may have computed instead."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from itertools import islice

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes.analyses.claims import holds, within
from symbayes.analyses.contest import relation
from symbayes.analyses.effects import other_sides
from symbayes.analyses.question import Question
from symbayes.analyses.request import Request
from symbayes.errors import InputError, OutOfReach
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.truth import YES
from symbayes.read.printed import Decimal, Printed

MOST_CAUSES = 3

# Words for a value, and the value with the evaluator of its data. Both wait until they are needed.
Suspect = tuple[str, Callable[[], tuple[Expr, Evaluator]]]
Variants = Mapping[str, Mapping[str, object]]  # words for another question, and the arguments that change

_BETA_PRIORS = {"the flat prior, Beta(1, 1)": "1,1", "Jeffreys's prior, Beta(1/2, 1/2)": "1/2,1/2"}
_LOGARITHMS: dict[str, Callable[[Expr], Expr]] = {
    "the natural logarithm of": sp.log,
    "the base-10 logarithm of": lambda x: sp.log(x) / sp.log(10),
    "twice the natural logarithm of": lambda x: 2 * sp.log(x),
}


def diagnosis(name: str, printed: Printed, question: Question, evaluator: Evaluator, request: Request) -> str:
    """The slips that would give the printed value, the plainest first. A match is no proof of the cause."""
    ratio = _ratio_behind(name, question)
    if printed.kind == "inequality":  # too many values satisfy one for any other match to be telling
        formula = question.targets[name].formula()
        swapped = 1 / formula if name == ratio else -formula
        words = "the reciprocal ratio, with the hypotheses swapped"
        suspects: list[Suspect] = [(words, lambda: (swapped, evaluator))] * _reversible(ratio)
    else:
        suspects = [*_rescalings(name, ratio, question, evaluator)]
        telling = printed.figures > 1 or printed.kind == "fraction"  # one digit is easily matched by chance
        variants = (
            {**_sides(request), **_priors(request), **question.variants} if telling else _sides(request)
        )
        suspects += _variants(name, question, request, variants)
        suspects += _neighbours(name, ratio, question, evaluator) if telling else ()
    matches = [*islice((words for words, value in suspects if _fits(printed, value)), MOST_CAUSES)]
    said = [f"It matches {'; and '.join(matches)}."] * bool(matches)
    if printed.decimal:
        said[:0] = islice(_misrounding(printed.decimal, question.targets[name].formula(), evaluator), 1)
    return " ".join(said)


def _fits(printed: Printed, suspect: Callable[[], tuple[Expr, Evaluator]]) -> bool:
    with suppress(InputError, OutOfReach):
        return holds(printed, *suspect()) is YES
    return False


def _misrounding(decimal: Decimal, value: Expr, evaluator: Evaluator) -> Iterator[str]:
    def between(inward: fmpq, outward: fmpq, of: Decimal = decimal) -> bool:
        return within(of.between(inward, outward), value, evaluator, of.figures) is YES

    half = fmpq(1, 2)
    if between(fmpq(0), fmpq(1)) and not between(fmpq(-1), fmpq(1)):
        yield "The true value was truncated, not rounded."
    figures = str(abs(decimal.significand))
    zeros = len(figures) - len(figures.rstrip("0"))
    if zeros and decimal.significand and decimal.place == 0:
        shorter = Decimal(decimal.significand // 10**zeros, zeros)
        if between(half, half, shorter):
            yield f"It is right if its final zeros only mark the place: claim {shorter.significand}e{zeros}."
    if decimal.figures > 1 and between(3 * half, 3 * half):
        yield "Its last digit is off by one, as when a number is rounded on the way."


def _ratio_behind(name: str, question: Question) -> str:
    """The Bayes factor, odds or evidence that the quantity is, or is a logarithm of; if there is one."""
    plain = name.removeprefix("two_").removeprefix("ln_").removeprefix("log10_")
    is_ratio = plain.startswith(("bf", "evidence.", "laplace.", "ratio.", "occam.")) or plain.endswith("odds")
    return plain if is_ratio and plain in question.targets else ""


def _reversible(ratio: str) -> bool:
    return ratio.startswith("bf") or ratio in ("prior_odds", "posterior_odds")


def _rescalings(name: str, ratio: str, question: Question, evaluator: Evaluator) -> Iterator[Suspect]:
    """The right number on the wrong scale."""
    target = question.targets[ratio or name]

    def suspect(words: str, function: Callable[[Expr], Expr]) -> Suspect:
        return words, lambda: (function(target.formula()), evaluator)

    if ratio and target.formula() not in (0, sp.oo):
        reversible = _reversible(ratio)
        if name != ratio:
            yield suspect(f"{target.label} itself, with no logarithm taken", lambda x: x)
        if reversible:
            yield suspect(f"the reciprocal of {target.label}, with the hypotheses swapped", lambda x: 1 / x)
        for words, log in _LOGARITHMS.items():
            yield suspect(f"{words} {target.label}", log)
            negated = f"{words} the reciprocal of" if reversible else f"minus {words}"
            yield suspect(f"{negated} {target.label}", lambda x, log=log: -log(x))  # type: ignore[misc]
    elif name.startswith(("posterior.", "p_", "probability")) or name.endswith(".p"):
        yield suspect(f"the complement, 1 − {target.label}", lambda p: 1 - p)
        yield suspect("the value in per cent, without its % sign", lambda p: 100 * p)
        if name.endswith(".p"):
            yield suspect("half the p-value: one-sided for two-sided", lambda p: p / 2)
    elif not ratio:
        yield suspect("the value with its sign changed", lambda x: -x)


def _variants(name: str, question: Question, request: Request, variants: Variants) -> Iterator[Suspect]:
    """The right quantity of another question: another side, prior or sampling plan."""

    posed = cache(lambda words: request.changed(variants[words]).question())

    def value(words: str, inverted: bool) -> tuple[Expr, Evaluator]:
        other = posed(words)
        differs = name in other.targets and (not (model := other.model()) or model != question.model())
        formula = other.targets[name].formula() if differs else sp.nan
        return 1 / formula if inverted else formula, other.facts.evaluator

    for words in variants:
        yield f"the result of {words}", partial(value, words, False)
    for words in variants if name.startswith("bf") else ():
        yield f"the reciprocal of the result of {words}", partial(value, words, True)


def _sides(request: Request) -> Variants:
    given = request.with_defaults
    return other_sides(relation(given["alternative"])) if "alternative" in given else {}


def _priors(request: Request) -> Variants:
    has_rates = request.pose.__name__ in ("proportions", "binomial")
    return {words: {"prior": prior} for words, prior in _BETA_PRIORS.items() if has_rates}


def _neighbours(name: str, ratio: str, question: Question, evaluator: Evaluator) -> Iterator[Suspect]:
    """Another quantity of the same question. Those that restate a Bayes factor have been tried."""
    pair = {"bf10", "bf01"} if ratio in ("bf10", "bf01") else {ratio, _reversed(ratio)}
    tried = {question.targets[each].formula() for each in (name, *pair) if each in question.targets}
    for other, target in question.targets.items():
        if other != name and not (ratio and _ratio_behind(other, question) in pair):

            def value(formula: Callable[[], Expr] = target.formula) -> tuple[Expr, Evaluator]:
                return sp.nan if formula() in tried else formula(), evaluator

            yield f"another quantity, {other}", value


def _reversed(name: str) -> str:
    kind, *hypotheses = name.split(".")
    return ".".join([kind, *hypotheses[::-1]])
