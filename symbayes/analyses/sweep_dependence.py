"""One quantity of a command as a function of one variable, and what a sweep finds out about it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from flint import arb, fmpq
from sympy import Expr

from symbayes import progress
from symbayes.analyses.repetition import Side, Value, placed, shared_enclosures, side, spelled
from symbayes.analyses.template import Template
from symbayes.errors import InputError, OutOfReach
from symbayes.evaluate.curves import with_numbers
from symbayes.evaluate.enclosure import Enclosure, Estimated
from symbayes.evaluate.evaluator import Engine, residuals
from symbayes.evaluate.univariate.interval import Interval

SCAN_BITS = 30
FEW_ROWS = 4  # are quicker one by one than on shared nodes


@dataclass(frozen=True)
class Extreme:
    """Its place and its height need no data."""

    at: Expr | OutOfReach  # or why it has no one place
    height: Expr
    near: fmpq
    remark: str = ""


@dataclass(frozen=True)
class Change:
    at: Expr
    near: Interval
    level: fmpq
    rising: bool
    stage: int = 0  # which formula or which point between two formulas it belongs to, from the left

    def precedes(self, other: "Change") -> bool:
        """Two changes whose brackets meet lie on one monotone stretch, so their levels order them."""
        if self.stage != other.stage:
            return self.stage < other.stage
        if not self.near.meets(other.near):
            return bool(self.near.hi < other.near.lo)
        return bool(self.level < other.level) == self.rising


@dataclass(frozen=True)
class Changes:
    """Of the side of one level."""

    above: bool  # at the start
    changes: Sequence[Change]


class Dependence:
    """Its values are enclosed by Arb, whichever engine is to give the digits of what is found."""

    def __init__(self, template: Template, variable: str, name: str) -> None:
        self.template, self.variable, self.name = template, variable, name
        self._values = cache(self._value)
        self._known: dict[tuple[fmpq, Engine], tuple[int, Enclosure]] = {}
        self._heights: dict[Expr, Expr] = {}

    def _value(self, x: fmpq, engine: Engine) -> Value:
        with placed(f"At {spelled({self.variable: x})}"):
            return Value.of(self.template.pose({self.variable: x}), self.name, engine)

    def value(self, x: fmpq) -> Value:
        return self._values(x, "auto")

    def scan(self, points: Sequence[fmpq], bits: int = SCAN_BITS) -> dict[fmpq, Enclosure]:
        """A point at which the quantity does not exist is left out, and one that is out of reach has nan."""
        new = [x for x in points if self._known.get((x, "auto"), (0,))[0] < bits]
        if len(new) > FEW_ROWS:
            [column] = shared_enclosures(self.template, [self.name], {self.variable: new}, bits, "auto")
            self._known |= {(x, "auto"): (bits, y) for x, y in zip(new, column, strict=True) if y}
        found: dict[fmpq, Enclosure] = {}
        for x in points:
            with suppress(InputError):
                try:
                    found[x] = self(x, bits)
                except OutOfReach as error:
                    found[x] = Estimated(arb.nan(), str(error))
        return found

    def __call__(self, x: fmpq, bits: int = SCAN_BITS, engine: Engine = "auto") -> Enclosure:
        if self._known.get((x, engine), (0,))[0] < bits:
            progress.advance(f"following {self.name}", len(self._known))
            self._known[x, engine] = bits, self._values(x, engine).enclose(bits)
        return self._known[x, engine][1]

    def height(self, x: fmpq) -> Expr:
        """A number that needs no data. Two integrals that read alike at their data are one number."""
        value = self.value(x)
        if not residuals(value.formula):
            return value.alone()
        return self._heights.setdefault(with_numbers(value.formula, value.evaluator), value.alone())

    def side(self, x: fmpq, level: fmpq) -> Side:
        return side(self(x), level, lambda: self.value(x))
