"""The posterior of an expression in discrete parameters, which is read off a table of masses."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses.posterior_summary import DATA, Summary, given_data
from symbayes.analyses.question import Target
from symbayes.derive.masses import MAX_VALUES, Masses, Row
from symbayes.derive.moments import expectation
from symbayes.errors import Undefined
from symbayes.evaluate.evaluator import Evaluator
from symbayes.read.numbers import written
from symbayes.report import Curve, Panel, Step

MOST_BARS = 24


class Discrete(Summary):
    @cached_property
    def _masses(self) -> Masses:
        return Masses(self.h, self.facts, self.g)

    def mode(self) -> Expr:
        best, *tied = values = [row.value for row in self._masses.modes()]
        if tied:
            shown = ", ".join(map(str, values)) if len(values) <= 6 else f"{len(values)} values"
            raise Undefined(f"there is no single mode, as {shown} are equally probable")
        return best

    def quantile(self, q: fmpq) -> Expr:
        return self._masses.quantile(q)

    def at(self, x: fmpq) -> dict[str, Target]:
        def chance(test: Callable[[Expr], Expr]) -> Callable[[], Expr]:
            return lambda: expectation(self.h, self.facts, test(nt.rational(x) - self.g)).value

        return {
            "density": Target(f"P({self.name} = {written(x)} | D)", chance(nt.Vanishes)),
            "cumulative": Target(f"P({self.name} ≤ {written(x)} | D)", chance(nt.NonNegative), side=True),
        }

    def headline(self, evaluator: Evaluator | None) -> Step | None:
        if not self.g.is_Symbol or not self._masses.formula:
            return None
        return self.formula_step(nt.Probability(self.g, DATA), self._masses.formula.value, evaluator)

    def shape_steps(self) -> Sequence[Step]:
        if not self._masses.formula:
            return ()
        left = nt.Probability(sp.Tuple(*self._masses.parameters), DATA)
        others = self._masses.marginal.term.without(
            self._masses.parameters, self._masses.marginal.term.integrand
        )
        reason = "Likelihood × prior, with any other parameters summed or integrated out, over the evidence."
        steps = [
            Step("Bayes's rule", reason, left, given_data(others.expr, self.h)),
            *self._masses.formula.steps,
            Step(
                "posterior",
                "The mode and the quantiles are read off these masses.",
                left,
                self._masses.formula.value,
                outline=True,
            ),
        ]
        return [replace(step, section=f"Posterior of {self.name}") for step in steps]

    def panels(self) -> Sequence[Panel]:
        def nearly_all(rows: list[Row], rest: arb) -> list[Row] | None:
            return rows if rest < 0.005 or len(self._masses.listed) > MAX_VALUES // 8 else None

        table = [
            (self.facts.evaluator.at_data(row.value), row.mass) for row in self._masses.until(nearly_all)
        ]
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
