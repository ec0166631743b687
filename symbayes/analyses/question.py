"""A question: all that a command wants to know, in formulas that have not been evaluated yet."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from sympy import Expr

from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.facts import Facts
from symbayes.report import Hypothesis, Panel, Step, Table


@dataclass(frozen=True)
class Target:
    """A quantity to be reported. Its formula is derived only if it is wanted."""

    label: str
    formula: Callable[[], Expr]
    side: bool = False  # if undefined or out of reach, it is left out with a note
    rough: bool = False  # a side quantity that is kept even if it falls short of its digits
    chance: bool = False  # it is a probability, and is checked to be one
    costly: Callable[[], str] = str  # why a side quantity is not worth its work unless it is asked for


@dataclass(frozen=True)
class Contest:
    """Two hypotheses, and the target that is the Bayes factor of the first over the second."""

    target: str
    first: str
    second: str


@dataclass(frozen=True)
class Question:
    title: str
    facts: Facts  # the data, and all that the formulas so far have assumed of them
    targets: Mapping[str, Target]
    hypotheses: tuple[Hypothesis, ...] = ()
    contests: tuple[Contest, ...] = ()  # each gets a verdict
    steps: Callable[[], Sequence[Step]] = tuple  # the derivation in symbols
    result: str = ""  # the target whose formula is the headline, and ends the derivation
    headline: Callable[[Evaluator | None], Step | None] | None = None  # in place of the result's formula
    tables: Callable[[Evaluator], Sequence[Table]] = lambda _: ()
    verdicts: Callable[[Evaluator], Iterable[str]] = lambda _: ()  # beside those of the contests
    panels: Callable[[Evaluator], Sequence[Panel]] = lambda _: ()
    notes: Callable[[], Sequence[str]] = tuple
    model: Callable[[], str] = str
    shown: "Question | None" = None  # the question whose formulas are shown, if it is another
    # What else an author may have computed, in words, with the arguments that would give it.
    variants: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
