"""The posterior of an expression in discrete parameters: a table of masses, listed until it settles the
question. What has not been listed is known to be 1 less the rest, so an infinite range is no obstacle."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import accumulate, islice, product
from typing import Any

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes import progress
from symbayes.analyses.posterior_summary import DATA, Summary, given_data
from symbayes.analyses.question import Target
from symbayes.derive.evidence import Derivation, evidence
from symbayes.derive.marginal import Marginal, span
from symbayes.derive.moments import expectation
from symbayes.errors import OutOfReach, Undefined
from symbayes.evaluate.evaluator import GUARD_BITS, Evaluator, residuals
from symbayes.model.region import Region
from symbayes.precision import precision
from symbayes.read.numbers import written
from symbayes.report import Curve, Panel, Step

MAX_VALUES, MAX_DERIVED = 1 << 17, 512  # with one formula for all; with a derivation for each
MAX_EXACT = 4096  # values, among which a tie is looked into
BITS = 64
MOST_BARS = 24

Point = tuple[fmpq, ...]
Masses = list[tuple[Expr, Any]]  # each value of the expression, in order, with its probability


class Discrete(Summary):
    @cached_property
    def _parameters(self) -> list[Expr]:
        return [p.symbol for p in self.h.parameters if p.symbol in nt.parameters_of(self.g)]

    @cached_property
    def _marginal(self) -> Marginal:
        return Marginal(self.belief.term(sp.S.One), self.g, evidence(self.h, self.facts).value)

    @cached_property
    def _formula(self) -> Derivation | None:
        """The mass in the parameters themselves, if it is closed."""
        ranges = {y: span(y, self.h.limits, self.facts) for y in self._parameters}
        try:
            found = self._marginal.mass({y: y for y in self._parameters}, Region(self.facts, ranges))
        except (OutOfReach, Undefined):
            return None
        return None if any(map(nt.parameters_of, residuals(found.value))) else found

    def _values(self, y: Expr) -> Sequence[Any]:
        if atoms := next(p.atoms for p in self.h.parameters if p.symbol == y):
            values = [*map(self.facts.value, atoms)]
            if None in values:
                raise OutOfReach(f"the values of {y.name} are not all fractions")
            return sorted(set(values))
        lo, hi = (
            None if end.is_infinite else self.facts.value(end) for end in span(y, self.h.limits, self.facts)
        )
        if lo is None:
            raise OutOfReach(f"{y.name} has no lowest value")
        first = int(lo.ceil())
        return range(
            first, first + 2 * MAX_VALUES if hi is None else min(int(hi.floor()) + 1, first + 2 * MAX_VALUES)
        )

    def _points(self) -> Iterator[Point]:
        """In shells about the lowest corner, so that every point is reached."""
        axes = [*map(self._values, self._parameters)]
        for n in range(max(map(len, axes))):
            for j, axis in enumerate(axes):
                sides = [*(a[:n] for a in axes[:j]), axis[n : n + 1], *(a[: n + 1] for a in axes[j + 1 :])]
                yield from (tuple(map(fmpq, point)) for point in product(*sides))

    def _mass(self, point: Point, exactly: bool) -> Any:
        at, evaluator = dict(zip(self._parameters, point, strict=True)), self.facts.evaluator
        if self._formula:
            formula = self._formula.value
        else:
            values = {y: nt.Named(y.name, nt.rational(v)) for y, v in at.items()}
            formula, at = self._marginal.mass(values, Region(self.facts, {})).value, {}
        if exactly:
            return evaluator.exact(formula, at)
        if residuals(formula) and not evaluator.enclose(formula, BITS, at).proved:
            raise OutOfReach("its probabilities can only be estimated")
        return arb(evaluator.balls(BITS)(formula, at))

    @cached_property
    def _listed(self) -> tuple[list[tuple[Point, arb]], Iterator[Point]]:
        self.facts.pin(sp.Tuple(*self.facts.data))
        return [], self._points()

    def _table(self, masses: Sequence[tuple[Point, Any]]) -> Masses:
        evaluator, table = self.facts.evaluator, dict[Any, Any]()
        for point, mass in masses:
            if mass != 0:
                at = dict(zip(self._parameters, point, strict=True))
                value = point[0] if self.g.is_Symbol else evaluator.exact(self.g, at)
                if value is None:
                    raise OutOfReach("its values are too long to be listed")
                key = nt.rational(value) if isinstance(value, fmpq) else value
                table[key] = table.get(key, 0) + mass
        return sorted(
            table.items(), key=lambda row: nt.fraction(row[0]) if row[0].is_Rational else _near(row[0])
        )

    def _settled(self, decide: Callable[[Masses, Any], Any]) -> Any:
        """The first answer that `decide` gives, from ever more masses and the mass that is not listed."""
        (listed, points), most = self._listed, MAX_VALUES if self._formula else MAX_DERIVED
        with precision(BITS + GUARD_BITS):
            while True:
                rest = 1 - sum(mass for _, mass in listed)
                if listed and (answer := decide(self._table(listed), rest)) is not None:
                    return answer
                if len(listed) >= most or (listed and not rest > 0):
                    break
                progress.advance("listing the values", len(listed))
                more = list(islice(points, max(8, len(listed) // 2)))
                listed += [(point, self._mass(point, False)) for point in more]
                if not more:
                    break
            # Balls never settle a tie.
            exact = [(point, self._mass(point, True)) for point, _ in listed if len(listed) <= MAX_EXACT]
            rational = exact and all(isinstance(mass, fmpq) for _, mass in exact)
            if rational and (answer := decide(self._table(exact), 1 - sum(m for _, m in exact))) is not None:
                return answer
        raise OutOfReach(f"{len(listed):,} values of {self.name} did not settle it")

    def mode(self) -> Expr:
        def decide(table: Masses, rest: Any) -> Expr | None:
            if not table:
                return None
            best, top = max(table, key=lambda row: row[1] if isinstance(row[1], fmpq) else row[1].mid())
            # Points that are not listed can add to a listed value only if several share one value.
            hidden = 0 if self.g.is_Symbol else rest
            rivals = [(value, mass) for value, mass in table if value != best and not mass + hidden < top]
            if rivals and top > rest and hidden == 0 and all(mass == top for _, mass in rivals):
                tied = [str(value) for value, mass in table if mass == top]
                shown = ", ".join(tied) if len(tied) <= 6 else f"{len(tied)} values"
                raise Undefined(f"there is no single mode, as {shown} are equally probable")
            return best if not rivals and top > rest else None

        return self._settled(decide)

    def quantile(self, q: fmpq) -> Expr:
        """The least value whose distribution function reaches q."""

        def decide(table: Masses, rest: Any) -> Expr | None:
            totals = accumulate(mass for _, mass in table)
            hidden = 0 if self.g.is_Symbol else rest  # a lone parameter is listed in order
            for (value, mass), total in zip(table, totals, strict=True):
                if total >= q:
                    return value if total - mass + hidden < q else None
            return None

        return self._settled(decide)

    def at(self, x: fmpq) -> dict[str, Target]:
        def chance(test: Callable[[Expr], Expr]) -> Callable[[], Expr]:
            return lambda: expectation(self.h, self.facts, test(nt.rational(x) - self.g)).value

        return {
            "density": Target(f"P({self.name} = {written(x)} | D)", chance(nt.Vanishes)),
            "cumulative": Target(f"P({self.name} ≤ {written(x)} | D)", chance(nt.NonNegative), side=True),
        }

    def headline(self, evaluator: Evaluator | None) -> Step | None:
        if not self.g.is_Symbol or not self._formula:
            return None
        return self.formula_step(nt.Probability(self.g, DATA), self._formula.value, evaluator)

    def shape_steps(self) -> Sequence[Step]:
        if not self._formula:
            return ()
        left = nt.Probability(sp.Tuple(*self._parameters), DATA)
        others = self._marginal.term.without(self._parameters, self._marginal.term.integrand)
        reason = "Likelihood × prior, with any other parameters summed or integrated out, over the evidence."
        steps = [
            Step("Bayes's rule", reason, left, given_data(others.expr, self.h)),
            *self._formula.steps,
            Step(
                "posterior",
                "The mode and the quantiles are read off these masses.",
                left,
                self._formula.value,
                outline=True,
            ),
        ]
        return [replace(step, section=f"Posterior of {self.name}") for step in steps]

    def panels(self) -> Sequence[Panel]:
        def nearly_all(table: Masses, rest: Any) -> Masses | None:
            return table if rest < 0.005 or len(self._listed[0]) > MAX_VALUES // 8 else None

        table = self._settled(nearly_all)
        top = max(float(mass) for _, mass in table)
        seen = [i for i, (_, mass) in enumerate(table) if float(mass) > top / 2000]
        table = table[seen[0] : seen[-1] + 1]
        panel = Panel(f"Posterior of {self.name}", self.name, "probability")
        if len(table) <= MOST_BARS:
            return [
                replace(panel, bars=tuple((str(value), "posterior", float(mass)) for value, mass in table))
            ]
        xs, ys = (tuple(float(row[i]) for row in table) for i in (0, 1))
        ends = [self.approximately(partial(self.quantile, self.tails[name])) for name in ("lower", "upper")]
        marks = tuple((x, f"{x:.6g}") for x in ends if x is not None)
        return [replace(panel, curves=(Curve("posterior", xs, ys, "points"),), x_marks=marks)]


def _near(value: Expr) -> fmpq:
    return Evaluator({}).enclose(value, BITS).ball.mid().fmpq()
