"""The posterior masses of some discrete parameters, listed until they settle a question.

What has not been listed is known to be 1 less the rest, so an infinite range is no obstacle.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, product
from operator import itemgetter
from typing import Any, TypeVar

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes import progress
from symbayes.derive.evidence import Derivation, evidence, joint, term_of
from symbayes.derive.factor import quotient
from symbayes.derive.marginal import Marginal, span
from symbayes.errors import OutOfReach, SelfCheckFailed, Undefined
from symbayes.evaluate.evaluator import GUARD_BITS, residuals
from symbayes.evaluate.facts import Facts
from symbayes.evaluate.truth import UNDECIDED, YES, Truth, at_least, equal, greater
from symbayes.model.hypothesis import Hypothesis
from symbayes.model.region import Region
from symbayes.precision import precision

MAX_VALUES, MAX_DERIVED = 1 << 17, 512  # with one formula for all; with a derivation for each
MAX_EXACT = 4096  # values, among which a tie is looked into
BITS = 64

T = TypeVar("T")
Point = tuple[fmpq, ...]


@dataclass
class Row:
    """One value of an expression, with the points that give it."""

    value: Expr
    mass: arb
    points: list[Point] = field(default_factory=list)


class Masses:
    """Of the expression g in the parameters. Without g, each point is a row of its own."""

    def __init__(self, h: Hypothesis, facts: Facts, g: Expr | None = None) -> None:
        self.h, self.facts, self.g = h, facts, g
        self.parameters = [x for x in h.limits if g is None or x in nt.parameters_of(g)]
        density = joint(h, facts)
        self.evidence = evidence(h, facts).value
        self.marginal = Marginal(term_of(density.likelihood * density.prior, h.parameters), g, sp.S.One)
        self.listed: list[tuple[Point, arb]] = []
        self._unlisted, self._complete = self._points(), False

    @cached_property
    def _weight(self) -> Derivation | None:
        """Likelihood × prior in the parameters themselves, if it is closed."""
        ranges = {y: span(y, self.h.limits, self.facts) for y in self.parameters}
        try:
            found = self.marginal.mass({y: y for y in self.parameters}, Region(self.facts, ranges))
        except (OutOfReach, Undefined):
            return None
        return None if any(map(nt.parameters_of, residuals(found.value))) else found

    @cached_property
    def formula(self) -> Derivation | None:
        weight = self._weight
        return weight and Derivation(quotient(weight.value, self.evidence, self.facts), weight.steps)

    def until(self, answer: Callable[[list[Row], arb], T | None]) -> T:
        """The first answer that is given, from ever more rows and the mass that is not listed."""
        self.facts.pin(sp.Tuple(*self.facts.data))
        most = MAX_VALUES if self.formula else MAX_DERIVED
        with precision(BITS + GUARD_BITS):
            while True:
                rest = 1 - sum((mass for _, mass in self.listed), arb(0))
                if rest < 0 or (self._complete and rest > 0):
                    raise SelfCheckFailed(f"the posterior masses sum to {(1 - rest).str(4, radius=False)}")
                rest = arb(0) if self._complete else rest
                if (rows := self._rows()) and (found := answer(rows, rest)) is not None:
                    return found
                if self._complete or len(self.listed) >= most or rest < 2.0 ** (-BITS - 32):
                    raise OutOfReach(f"{len(self.listed):,} values did not settle it")
                progress.advance("listing the values", len(self.listed))
                more = [*islice(self._unlisted, wanted := max(8, len(self.listed) // 2))]
                self.listed += [(point, self._mass(point)) for point in more]
                self._complete = len(more) < wanted

    def modes(self) -> list[Row]:
        """The most probable row, with any that are proved to be as probable."""

        def answer(rows: list[Row], rest: arb) -> list[Row] | None:
            top, hidden = max(row.mass.lower() for row in rows), self._hidden(rest)
            rivals = [row for row in rows if not row.mass + hidden < top]
            return self._highest(rivals) if top > rest and (hidden.is_zero() or len(rivals) == 1) else None

        return self.until(answer)

    def quantile(self, q: fmpq) -> Expr:
        """The least value whose distribution function reaches q."""

        def answer(rows: list[Row], rest: arb) -> Expr | None:
            total, hidden = arb(0), self._hidden(rest)
            for i, row in enumerate(rows, 1):
                total += row.mass
                if total + hidden < q:
                    continue
                if not hidden.is_zero():
                    return row.value if total > q and total - row.mass + hidden < q else None
                level = nt.rational(q) * self.evidence
                if total > q or _decided(at_least(self._total(rows[:i]), level, self.facts.evaluator)):
                    return row.value
            return None

        return self.until(answer)

    def _hidden(self, rest: arb) -> arb:
        """What unlisted points may add to the listed rows. A lone parameter is listed in order."""
        return arb(0) if self.g is None or self.g.is_Symbol else rest

    def _highest(self, rivals: Sequence[Row]) -> list[Row]:
        if len(rivals) > MAX_EXACT:
            raise OutOfReach(f"{len(rivals):,} values are about equally probable")
        best, top = [rivals[0]], self._total(rivals[:1]) if rivals[1:] else sp.S.Zero
        for row in rivals[1:]:
            if _decided(equal(weight := self._total([row]), top, self.facts.evaluator)):
                best.append(row)
            elif _decided(greater(weight, top, self.facts.evaluator)):
                best, top = [row], weight
        return best

    def _total(self, rows: Sequence[Row]) -> Expr:
        """Likelihood × prior over some rows, as a formula."""
        points = [point for row in rows for point in row.points]
        if len(points) > MAX_EXACT:
            raise OutOfReach("it lies too near a tie among too many values")
        return sp.Add(*map(self._weight_at, points))

    def _weight_at(self, point: Point) -> Expr:
        at = dict(zip(self.parameters, point, strict=True))
        values = {y: nt.Named(y.name, nt.rational(v)) for y, v in at.items()}
        if not self._weight:
            return self.marginal.mass(values, Region(self.facts, {})).value
        exact = self.facts.evaluator.exact(self._weight.value, at)
        return nt.rational(exact) if isinstance(exact, fmpq) else self._weight.value.xreplace(values)

    def _mass(self, point: Point) -> arb:
        formula = self.formula.value if self.formula else self._weight_at(point) / self.evidence
        at = dict(zip(self.parameters, point, strict=True)) if self.formula else {}
        for bits in (BITS, 8 * BITS, 64 * BITS):  # a formula may cancel
            with precision(bits + GUARD_BITS):
                mass = arb(self.facts.evaluator.balls(bits)(formula, at))
            if mass.rad() < 2.0**-48 or residuals(formula):
                break
        return mass

    def _rows(self) -> list[Row]:
        """In the order of their values, which are merged where they are equal."""
        possible = [(point, mass) for point, mass in self.listed if not mass.is_zero()]
        if self.g is None:
            return [
                Row(sp.Tuple(*map(nt.rational, p)), mass, [p])
                for p, mass in sorted(possible, key=itemgetter(0))
            ]
        rows: dict[Expr, Row] = {}
        for point, mass in possible:
            row = rows.setdefault(value := self._value(point), Row(value, arb(0)))
            row.mass += mass
            row.points.append(point)
        if all(value.is_Rational for value in rows):
            return sorted(rows.values(), key=lambda row: nt.fraction(row.value))
        merged = []
        for first, *others in self.facts.in_order([*rows]):
            same = [rows[value] for value in (first, *others)]
            merged.append(Row(first, sum(row.mass for row in same), [p for row in same for p in row.points]))
        return merged

    def _value(self, point: Point) -> Expr:
        at = dict(zip(self.parameters, point, strict=True))
        value = point[0] if self.g in at else self.facts.evaluator.exact(self.g, at)
        if value is None:
            return self.g.xreplace({y: nt.Named(y.name, nt.rational(v)) for y, v in at.items()})  # type: ignore[union-attr]
        return nt.rational(value) if isinstance(value, fmpq) else value

    def _points(self) -> Iterator[Point]:
        """In shells about the lowest corner, so that every point is reached."""
        axes = [*map(self._axis, self.parameters)]
        for n in range(max(map(len, axes))):
            for j, axis in enumerate(axes):
                sides = [*(a[:n] for a in axes[:j]), axis[n : n + 1], *(a[: n + 1] for a in axes[j + 1 :])]
                yield from (tuple(map(fmpq, point)) for point in product(*sides))

    def _axis(self, y: Expr) -> Sequence[Any]:
        """An endless one is cut where no listing gets to."""
        if atoms := next(p.atoms for p in self.h.parameters if p.symbol == y):
            if None in (values := [*map(self.facts.value, atoms)]):
                raise OutOfReach(f"the values of {y.name} are not all fractions")
            return values
        ends = span(y, self.h.limits, self.facts)
        lo, hi = (None if end.is_infinite else self.facts.value(end) for end in ends)
        if lo is None:
            raise OutOfReach(f"{y.name} has no lowest value")
        first = int(lo.ceil())
        stop = first + 2 * MAX_VALUES
        return range(first, stop if hi is None else min(int(hi.floor()) + 1, stop))


def _decided(truth: Truth) -> bool:
    if truth is UNDECIDED:
        raise OutOfReach("it lies too near a tie to be decided")
    return truth is YES
