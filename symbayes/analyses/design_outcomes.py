"""Every outcome of an experiment in counts, with its Bayes factor and its two probabilities."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise, product
from math import comb, prod
from typing import Any, TypeVar

from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses.question import Question
from symbayes.analyses.repetition import Value, enclosures, side, spelled
from symbayes.analyses.shapes import Columns, row_of, shapes
from symbayes.analyses.tallies import Counts, Tally
from symbayes.errors import InputError, OutOfReach
from symbayes.evaluate.curves import implicit
from symbayes.evaluate.enclosure import Enclosure, Estimated, resting_on
from symbayes.evaluate.evaluator import GUARD_BITS, Engine, Evaluator
from symbayes.precision import precision

FINDINGS = ("decisive", "misleading", "inconclusive")
MAX_OUTCOMES, MAX_EXACT = 300_000, 12_000
BITS = 56
T = TypeVar("T")


def compositions(total: int, parts: int) -> Iterator[tuple[int, ...]]:
    """By stars and bars."""
    for bars in combinations(range(total + parts - 1), parts - 1):
        yield tuple(b - a - 1 for a, b in pairwise((-1, *bars, total + parts - 1)))


@dataclass(frozen=True)
class Experiment:
    tally: Tally
    shape: tuple[int, int]
    pooled: bool  # only the grand total is fixed
    low: fmpq
    high: fmpq

    @property
    def parts(self) -> int:
        return prod(self.shape) if self.pooled else self.shape[1]

    def tables(self, sizes: Sequence[int]) -> Iterator[Counts]:
        if not self.pooled:
            return product(*(compositions(size, self.parts) for size in sizes))
        width = self.shape[1]
        return (
            [c[i : i + width] for i in range(0, len(c), width)] for c in compositions(sizes[0], self.parts)
        )

    def example(self, sizes: Sequence[int]) -> Question:
        table = next(self.tables([min(size, 2) for size in sizes]))
        return self.tally.template.pose(row_of(self.tally.columns([table]), 0))


class Outcomes:
    """An evidence includes its combinatorial constant, so it is the outcome's probability."""

    def __init__(self, experiment: Experiment, sizes: Sequence[int], engine: Engine) -> None:
        self.experiment, self.sizes, self.engine = experiment, sizes, engine
        self.template, parts = experiment.tally.template, experiment.parts
        self.count = prod(comb(size + parts - 1, parts - 1) for size in sizes)
        self._sums: dict[int, dict[tuple[str, int], Enclosure]] = {}
        self._leanings: list[int] = []
        self._proved = True  # whether the leanings are

    def _columns(self) -> Columns:
        if self.count > MAX_OUTCOMES:
            raise InputError(
                f"--n: this design passes the limit of {MAX_OUTCOMES:,} outcomes. Make it smaller."
            )
        return self.experiment.tally.columns([*self.experiment.tables(self.sizes)])

    def _leaning(self, above: Enclosure, below: Enclosure, columns: Columns, i: int) -> int:
        """From its two evidences: 1 if the outcome is decisive for H1, −1 if for H0, and otherwise 0."""
        if above.ball.is_zero() and below.ball.is_zero():
            return 0
        factor = resting_on([above, below], above.ball / below.ball)
        for way, level in [(1, self.experiment.high), (-1, self.experiment.low)]:
            sign, proved = side(
                factor, level, lambda: Value.of(self.template.pose(row_of(columns, i)), "bf10")
            )
            if sign is None:
                raise OutOfReach(f"At {spelled(row_of(columns, i))}, BF10 cannot be told from the threshold.")
            self._proved &= proved
            if sign != -way:
                return way
        return 0

    def _summed(self, bits: int) -> dict[tuple[str, int], Enclosure]:
        if (bits := max(BITS, bits, *self._sums)) not in self._sums:
            columns = self._columns()
            found = enclosures(self.template, ["evidence.H1", "evidence.H0"], columns, bits + 8, self.engine)
            grounds = [each for column in found for each in column]
            with precision(bits + GUARD_BITS):
                self._leanings = self._leanings or [
                    self._leaning(a, b, columns, i) for i, (a, b) in enumerate(zip(*found, strict=True))
                ]
                if not self._proved:
                    grounds.append(Estimated(arb.nan()))
                self._sums[bits] = {
                    (truth, way): resting_on(
                        grounds, sum((each.ball for each in self._those(column, way)), arb(0))
                    )
                    for truth, column in zip(("H1", "H0"), found, strict=True)
                    for way in (1, 0, -1)
                }
        return self._sums[bits]

    def _those(self, column: Sequence[T], way: int) -> Iterator[T]:
        return (x for x, leaning in zip(column, self._leanings, strict=True) if leaning == way)

    def ball(self, finding: str, truth: str, bits: int) -> Enclosure:
        return self._summed(bits)[truth, _way(finding, truth)]

    def chance(self, finding: str, truth: str) -> Expr:
        """A fraction, if the outcomes are few enough and their probabilities are fractions."""
        if self.ball(finding, truth, BITS).proved and self.count <= MAX_EXACT:
            terms = [*self._those(self._fractions[truth], _way(finding, truth))]
            if all(isinstance(term, fmpq) for term in terms):
                return nt.rational(sum(terms, fmpq(0)))
        return implicit(lambda _, bits: self.ball(finding, truth, bits))

    @cached_property
    def _fractions(self) -> dict[str, list[Any]]:
        columns, names = self._columns(), ["evidence.H1", "evidence.H0"]
        found: dict[str, list[Any]] = {truth: [None] * self.count for truth in ("H1", "H0")}
        for shape in shapes(self.template, names, columns, range(self.count)):
            for i, data in zip(
                shape.rows, shape.many.data() if shape.many else [None] * self.count, strict=False
            ):
                if data is None:
                    question = self.template.pose(row_of(columns, i))
                    formulas, data = [question.targets[name].formula() for name in names], question.facts.data
                evaluator = Evaluator(data)
                for column, formula in zip(found.values(), shape.formulas or formulas, strict=True):
                    column[i] = evaluator.exact(formula)
        return found


def _way(finding: str, truth: str) -> int:
    return {"decisive": 1, "misleading": -1, "inconclusive": 0}[finding] * (1 if truth == "H1" else -1)
