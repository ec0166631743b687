"""What is reported of any expression in the parameters, be it continuous or discrete."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses.answer import Options, digits_of
from symbayes.analyses.question import Target
from symbayes.analyses.working import LONGEST_HEADLINE, values_in, written_out
from symbayes.derive import moments
from symbayes.derive.evidence import evidence, joint, no_posterior, probability_of_data, term_of
from symbayes.derive.integrator import dimensions
from symbayes.derive.term import Term
from symbayes.errors import Divergent, InputError, OutOfReach, Undefined
from symbayes.evaluate.evaluator import MAX_PROVED_DIMENSIONS, Evaluator, residuals
from symbayes.evaluate.facts import Facts
from symbayes.evaluate.rounding import working_bits
from symbayes.model.hypothesis import Hypothesis
from symbayes.read.numbers import written
from symbayes.report import Panel, Step

DATA = nt.Label("D")


def given_data(above: Expr, h: Hypothesis) -> Expr:
    return nt.Ratio(above, probability_of_data(h))


@dataclass(frozen=True)
class Posterior:
    """A hypothesis with its data."""

    h: Hypothesis
    facts: Facts
    options: Options

    @property
    def bits(self) -> int:
        """An integral that is checked at these bits need not be done again to be reported."""
        return working_bits(digits_of(self.options)) + 14  # a variance cancels

    @property
    def sampled(self) -> bool:
        return dimensions(evidence(self.h, self.facts).value) > MAX_PROVED_DIMENSIONS

    def term(self, weight: Expr) -> Term:
        density = joint(self.h, self.facts)
        return term_of(weight * density.likelihood * density.prior, self.h.parameters)

    def require(self) -> None:
        """Refuse a posterior that does not exist: the evidence must be finite, and above 0."""
        h, total = self.h, evidence(self.h, self.facts).value
        if total == 0:
            cause = h.impossible or f"{h.place}: the data are impossible under {h.name}"
            raise InputError(f"{cause}, so there is no posterior. Correct the data, or widen a distribution.")
        try:
            if residuals(total):
                self.facts.evaluator.enclose(total, self.bits)
        except Divergent as error:
            raise no_posterior(h, error) from None


class Summary:
    """The moments, and the targets. Each kind supplies its own mode, quantiles and picture."""

    def __init__(self, belief: Posterior, g: Expr, name: str, level: fmpq) -> None:
        self.belief, self.h, self.facts = belief, belief.h, belief.facts
        self.g, self.name, self.level = g, name, level
        self.tails = {"median": fmpq(1, 2), "lower": (1 - level) / 2, "upper": (1 + level) / 2}

    def mode(self) -> Expr:
        raise NotImplementedError

    def quantile(self, q: fmpq) -> Expr:
        raise NotImplementedError

    def at(self, x: fmpq) -> dict[str, Target]:
        """The density at a point, and the probability up to it."""
        raise NotImplementedError

    def cost(self, _: str) -> str:
        """Why the mode or a quantile is not worth its work unless it is asked for."""
        return ""

    def headline(self, evaluator: Evaluator | None) -> Step | None:
        return None

    def shape_steps(self) -> Sequence[Step]:
        return ()

    def panels(self) -> Sequence[Panel]:
        raise NotImplementedError

    def notes(self) -> Sequence[str]:
        return ()

    def mean(self) -> Expr:
        return moments.mean(self.h, self.facts, self.g, self.belief.bits)

    def variance(self) -> Expr:
        return moments.variance(self.h, self.facts, self.g, self.belief.bits)

    def targets(self, at: fmpq | None = None) -> dict[str, Target]:
        # An estimate that falls short of its digits is still the answer, where nothing can be proved.
        found = {
            "mean": Target("mean", self.mean, side=True, rough=True),
            "sd": Target("sd", lambda: sp.sqrt(self.variance()), side=True, rough=True),
            "mode": Target("mode", self.mode, side=True, costly=partial(self.cost, "mode")),
        }
        for name, q in self.tails.items():
            label = name if name == "median" else f"{name} ({written(100 * q)}%)"
            found[name] = Target(label, partial(self.quantile, q), side=True, costly=partial(self.cost, name))
        found |= {} if at is None else self.at(at)
        return {name: replace(t, formula=partial(self._checked, t.formula)) for name, t in found.items()}

    def _checked(self, formula: Callable[[], Expr]) -> Expr:
        self.belief.require()
        if (defined := moments.where_defined(self.h, self.facts, self.g)) != 1:
            chance = moments.expectation(self.h, self.facts, 1 - defined).value
            if not self.facts.holds(nt.Vanishes(chance)):
                raise Undefined(f"{self.name} divides by 0 with a posterior probability above 0")
        return formula()

    def steps(self) -> Iterator[Step]:
        yield from self.shape_steps()
        with suppress(Undefined, OutOfReach):
            for step in self._moment_steps():
                yield replace(step, section=f"Mean and sd of {self.name}")

    def _moment_steps(self) -> Iterator[Step]:
        def expected(weight: Expr) -> Expr:
            return nt.Expectation(weight, DATA)

        def derived(weight: Expr, rule: str, reason: str) -> Iterator[Step]:
            found = moments.expectation(self.h, self.facts, weight)
            first = weight == self.g
            yield Step(rule, reason, expected(weight), given_data(self.belief.term(weight).expr, self.h))
            yield from (replace(step, outline=False) for step in found.steps)
            reason = "The evidence divides it, and shared factors cancel."
            yield Step(rule, reason, expected(weight), found.value, outline=first)

        mean = self.mean()
        yield from derived(self.g, "mean", "The mean weights each value by likelihood × prior.")
        yield from self.value_step(expected(self.g), mean)
        variance = self.variance()
        yield from derived(self.g**2, "second moment", "The square is averaged in the same way.")
        spread = sp.sqrt(expected(self.g**2) - expected(self.g) ** 2)
        yield Step("sd", "The variance is the second moment less the squared mean.", nt.Label("sd"), spread)
        yield from self.value_step(nt.Label("sd"), sp.sqrt(variance))

    def value_step(self, left: Expr, formula: Expr) -> list[Step]:
        if self.belief.options.get("symbolic"):
            return []
        return [Step("", "", left, self.facts.evaluator.measure(formula, digits_of(self.belief.options)))]

    def formula_step(self, left: Expr, formula: Expr, evaluator: Evaluator | None) -> Step | None:
        """A headline: in symbols, or with the data put in if it is short."""
        if evaluator is None:
            return Step("general formula", "", left, written_out(formula))
        if residuals(formula) or sp.count_ops(formula) > LONGEST_HEADLINE:
            return None
        return Step("data put in", "", left, formula, values=values_in(formula, evaluator))

    def approximately(self, formula: Callable[[], Expr]) -> float | None:
        try:
            return self.facts.evaluator.approximate(formula())
        except (Undefined, OutOfReach):
            return None
