"""A Bayes factor in words, on the usual scales. A band includes its lower edge."""

import sympy as sp
from sympy import Expr

from symbayes.analyses.question import Contest, Question
from symbayes.errors import OutOfReach
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.truth import NO, UNDECIDED, YES, at_least, equal, greater

Scale = tuple[tuple[str, str], ...]  # each band's lower edge as it is printed, and its name

LECTURE = (("1", "barely worth a mention"), ("3", "positive"), ("20", "strong"), ("150", "very strong"))
KASS_RAFTERY = (("0", "barely worth a mention"), ("2", "positive"), ("6", "strong"), ("10", "very strong"))
JEFFREYS = (
    ("0", "barely worth a mention"),
    ("0.5", "substantial"),
    ("1", "strong"),
    ("1.5", "very strong"),
    ("2", "decisive"),
)


def band(value: Expr, scale: Scale, evaluator: Evaluator) -> str:
    truths = [at_least(value, sp.Rational(edge), evaluator) for edge, _ in scale[1:]]
    place = truths.count(YES)
    edge, name = scale[place]
    if UNDECIDED in truths:
        edge, above = scale[truths.index(UNDECIDED) + 1]
        return f"{name} or {above} (it cannot be told from {edge})"
    return (
        f"{name} ({edge} to {scale[place + 1][0]})" if place + 1 < len(scale) else f"{name} ({edge} or more)"
    )


def verdict(question: Question, contest: Contest, evaluator: Evaluator, jeffreys: bool) -> str:
    factor, first, second = question.targets[contest.target].formula(), contest.first, contest.second
    if factor == sp.nan:
        return ""
    if factor in (0, sp.oo):
        return f"The data rule out {first if factor == 0 else second}: they are impossible under it."
    try:
        judge = evaluator.trusting  # a verdict on an estimate says that it is one
        if (even := equal(factor, sp.S.One, judge)) is not NO:
            words = "is 1" if even is YES else "cannot be told from 1"
            return f"The data do not tell {first} from {second}: the Bayes factor {words}."
        if greater(factor, sp.S.One, judge) is NO:
            factor, first, second = 1 / factor, second, first
        size, twice = (evaluator.measure(x, 3) for x in (factor, 2 * sp.log(factor)))
    except OutOfReach:
        return ""
    about = "an estimated " if size.status == "estimated" else ""
    words = f"The data favour {first} over {second} by {about}{size.decimal} to 1: "
    words += f"{band(factor, LECTURE, judge)}; "
    words += f"2 ln BF = {twice.decimal}, {band(2 * sp.log(factor), KASS_RAFTERY, judge)}"
    if jeffreys:
        decades = sp.log(factor) / sp.log(10)
        words += f"; on Jeffreys's scale log₁₀ BF = {evaluator.measure(decades, 3).decimal}, "
        words += band(decades, JEFFREYS, judge)
    return words + "."
