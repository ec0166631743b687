"""A Bayes factor in words, on the usual scales. A band includes its lower edge."""

import sympy as sp
from sympy import Expr

from symbayes.analyses.question import Contest, Question
from symbayes.errors import OutOfReach
from symbayes.evaluate.evaluator import Evaluator
from symbayes.notation import NonNegative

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


def at_least(value: Expr, edge: Expr, evaluator: Evaluator) -> bool:
    """A value that cannot be told from the edge counts as on it."""
    condition = NonNegative(value - edge)
    for bits in (16, 64):
        if (ball := evaluator.enclose(condition, bits).ball).rad() < 0.25:
            return bool(ball > 0.5)
    return evaluator.exact(condition) != 0  # type: ignore[no-any-return]


def band(value: Expr, scale: Scale, evaluator: Evaluator) -> str:
    place = sum(at_least(value, sp.Rational(edge), evaluator) for edge, _ in scale[1:])
    edge, name = scale[place]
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
        if at_least(sp.S.One, factor, evaluator):
            if at_least(factor, sp.S.One, evaluator):
                return (
                    f"The data do not tell {first} from {second}: the Bayes factor is 1, "
                    "to the precision checked."
                )
            factor, first, second = 1 / factor, second, first
        size, twice = (evaluator.measure(x, 3).decimal for x in (factor, 2 * sp.log(factor)))
    except OutOfReach:
        return ""
    words = f"The data favour {first} over {second} by {size} to 1: {band(factor, LECTURE, evaluator)}; "
    words += f"2 ln BF = {twice}, {band(2 * sp.log(factor), KASS_RAFTERY, evaluator)}"
    if jeffreys:
        decades = sp.log(factor) / sp.log(10)
        size = evaluator.measure(decades, 3).decimal
        words += f"; on Jeffreys's scale log₁₀ BF = {size}, {band(decades, JEFFREYS, evaluator)}"
    return words + "."
