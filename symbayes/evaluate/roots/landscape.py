"""A log-density over a region, and the faces of that region."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, permutations
from typing import Literal

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.errors import Undefined
from symbayes.evaluate.algebra import linear
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.truth import YES, decide

Limits = Mapping[Expr, tuple[Expr, Expr]]
Flaw = Literal["singular", "unbounded", "rough", "corner", "outside", "no maximum", "undecided"]


class NoPeak(Undefined):
    """A point that is not proved to be a regular local maximum."""

    def __init__(self, flaw: Flaw, involved: Sequence[Expr] = ()) -> None:
        super().__init__(flaw)
        self.flaw, self.involved = flaw, tuple(involved)  # the variables or the walls at fault


@dataclass(frozen=True)
class Landscape:
    log_density: Expr
    limits: Limits  # may depend on the other variables
    evaluator: Evaluator
    constraints: tuple[Expr, ...] = ()  # each is 0 or more inside the region

    @property
    def variables(self) -> list[Expr]:
        return list(self.limits)

    @property
    def walls(self) -> tuple[Expr, ...]:
        """The constraints and the finite limits, each as an expression that is 0 on it."""
        ends = [
            w for x, (lo, hi) in self.limits.items() for w in (x - lo, hi - x) if not w.has(sp.oo, -sp.oo)
        ]
        return tuple(dict.fromkeys([*self.constraints, *ends]))

    def constant(self, expr: Expr) -> float | None:
        return self.evaluator.approximate(expr) if nt.is_constant(expr) else None

    def _sign(self, slope: Expr) -> int | None:
        """None unless it is a constant whose sign is decided."""
        tests = {0: nt.Vanishes(slope), 1: nt.Positive(slope), -1: nt.Positive(-slope)}
        signs = (sign for sign, test in tests.items() if decide(test, self.evaluator) is YES)
        return next(signs, None) if nt.is_constant(slope) else None

    def face(self, walls: Sequence[Expr]) -> "Face":
        """Where more walls meet than the corner needs, those that imply the others are chosen."""
        for order in islice(permutations(walls), 120):
            if face := self._face(order):
                return face
        raise NoPeak("corner", walls)

    def _face(self, walls: Sequence[Expr]) -> "Face | None":
        chart, jacobian = {x: x for x in self.limits}, sp.S.One
        distances: dict[Expr, Expr] = {}
        free = self.variables
        for wall in walls:
            lines = {x: linear(wall.xreplace(chart), x) for x in (*free, *distances)}
            slopes = {x: line and self._sign(line[0]) for x, line in lines.items()}
            if None in slopes.values():
                return None
            pivot = next((x for x in reversed(free) if slopes[x]), None)
            if pivot is None or (line := lines[pivot]) is None:
                if any(slopes[s] < 0 for s in distances):  # type: ignore[operator]
                    return None
                continue
            distances[s := sp.Dummy("s", real=True)] = wall
            chart = {x: e.xreplace({pivot: (s - line[1]) / line[0]}) for x, e in chart.items()}
            jacobian /= line[0] if slopes[pivot] > 0 else -line[0]  # type: ignore[operator]
            free.remove(pivot)
        return Face(chart, tuple(free), distances, jacobian, tuple(walls))


@dataclass(frozen=True)
class Face:
    """Coordinates where some flat walls meet: the variables left free, and the distance from each wall."""

    chart: Mapping[Expr, Expr]  # each variable, in the coordinates
    free: tuple[Expr, ...]
    distances: Mapping[Expr, Expr] = field(default_factory=dict)  # coordinate → its wall
    jacobian: Expr = sp.S.One
    touched: tuple[Expr, ...] = ()  # those walls, and any that they imply

    @property
    def coordinates(self) -> list[Expr]:
        return [*self.free, *self.distances]

    def on(self, expr: Expr) -> Expr:
        """The expression on the face itself."""
        return expr.xreplace(self.chart).xreplace(dict.fromkeys(self.distances, sp.S.Zero))
