"""The posterior of a continuous expression: its quantiles are roots of its distribution function."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from fractions import Fraction
from functools import cached_property

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses import posterior_mode
from symbayes.analyses.posterior_check import check_total
from symbayes.analyses.posterior_density import Density
from symbayes.analyses.posterior_summary import DATA, Posterior, Summary, given_data
from symbayes.analyses.question import Target
from symbayes.derive.integrator import dimensions
from symbayes.derive.marginal import Marginal, inside, span
from symbayes.errors import Divergent, OutOfReach, Undefined
from symbayes.evaluate.curves import POINT, at_point
from symbayes.evaluate.enclosure import Enclosure
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.monotone import Crossing, near
from symbayes.evaluate.truth import YES, at_least, greater
from symbayes.model.region import Region
from symbayes.read.numbers import written
from symbayes.report import Curve, Panel, Step

MAX_UNASKED = 2  # dimensions of the integrals behind a mode or a quantile that was not asked for by name
PLOTTED = 241


class Continuous(Summary):
    def __init__(self, belief: Posterior, g: Expr, name: str, level: fmpq) -> None:
        super().__init__(belief, g, name, level)
        self._roots: dict[fmpq, Expr] = {}
        self._mode: tuple[Expr, str] | None = None

    @cached_property
    def _marginal(self) -> Marginal:
        return Marginal.of(self.h, self.facts, self.g)

    @cached_property
    def _span(self) -> tuple[Expr, Expr]:
        return span(self.g, self.h.limits, self.facts)

    @cached_property
    def x(self) -> Expr:
        """The variable of the density."""
        if self.g.is_Symbol:
            return self.g
        name = next(name for name in ("x", "u", "w", "x_0", "·") if name not in self.h.names)
        return sp.Symbol(name, **{"positive" if self._span[0].is_extended_nonnegative else "real": True})

    @cached_property
    def _attempt(self) -> Density | OutOfReach:
        self.belief.require()
        try:
            density = Density(self.belief, self._marginal, self.x, self._span)
        except OutOfReach as error:
            return error
        check_total(density)
        return density

    @property
    def found(self) -> Density | None:
        return self._attempt if isinstance(self._attempt, Density) else None

    @property
    def density(self) -> Density:
        if not isinstance(self._attempt, Density):
            raise self._attempt
        return self._attempt

    def cost(self, name: str) -> str:
        self.belief.require()
        if self.belief.sampled:
            return "the posterior is an integral in too many dimensions for a proof"
        needed = self.found.dimensions + 1 if self.found else dimensions(self._below(self._middle)[0])
        if needed <= MAX_UNASKED or (name == "mode" and not self.found):
            return ""
        return "each takes many multiple integrals" + "; ask for it with --get" * (needed == 3)

    def mode(self) -> Expr:
        self.facts.pin(sp.Tuple(*self.facts.data))
        self._mode = self._mode or posterior_mode.mode(self.density)
        return self._mode[0]

    def _below(self, x: fmpq) -> tuple[Expr, Evaluator]:
        """P(g ≤ POINT), by a derivation that holds at x."""
        closed = self.found and not self.found.dimensions
        parts = self.density.as_marginals() if closed else [self._marginal]
        facts = self.facts.extended({POINT: x})
        key = ("below", *((m.term.expr, m.g, m.evidence) for m in parts))
        return facts.once(key, lambda: sp.Add(*(m.below(POINT, facts).value for m in parts))), facts.evaluator

    @cached_property
    def _middle(self) -> fmpq:
        mean = self.approximately(self.mean)
        return near(self.facts.evaluator.approximate(inside(*self._span)) if mean is None else mean)

    def quantile(self, q: fmpq) -> Expr:
        self.facts.pin(sp.Tuple(*self.facts.data))
        if q not in self._roots:
            self._roots[q] = self._quantile(q)
        return self._roots[q]

    def _atom_at(self, q: fmpq) -> Expr | None:
        """The value whose own mass carries the distribution function across q, if one is proved to."""
        level, evaluator = nt.rational(q), self.facts.evaluator
        for atom in self._marginal.atoms():
            under, upto = (
                self._marginal.below(atom, self.facts, strictly).value for strictly in (True, False)
            )
            if (greater(level, under, evaluator) & at_least(upto, level, evaluator)) is YES:
                return atom
        return None

    def _quantile(self, q: fmpq) -> Expr:
        density = self.found
        if not density and (atom := self._atom_at(q)) is not None:
            return atom
        if density and density.slope and 2 * q == 1 and (centre := density.slope.centre()) is not None:
            return nt.rational(centre)
        sketch = density.sketch if density and density.dimensions <= MAX_UNASKED else None
        if sketch and sketch.error < 0.1:
            start, scale, gain = (
                near(sketch.quantile(float(q))),
                sketch.scale,
                sketch.quantile_height(float(q)),
            )
            trust = 40 if sketch.error < 1e-9 else 16
        else:
            start, gain, trust = self._middle, None, 0
            scale = self.approximately(lambda: sp.sqrt(self.variance())) or 1.0
        simple = Fraction(int(start.p), int(start.q)).limit_denominator(10_000)
        if trust > 16 and abs(float(simple) - float(start)) < 1e-10 * scale:
            formula, evaluator = self._below(guess := fmpq(*simple.as_integer_ratio()))
            if (
                evaluator.exact(formula) == q
                and density
                and density.derivative(0, guess, evaluator, 24).ball > 0
            ):
                return nt.rational(guess)
        searches: dict[str, Crossing] = {}

        def enclose(evaluator: Evaluator, bits: int) -> Enclosure:
            def excess(x: fmpq, bits: int) -> Enclosure:
                # Near 1, the digits of the tail lie that much further down.
                extra = int(1 / (1 - q)).bit_length() - 2
                found = at_point(self._below(x)[0], x, evaluator, bits + extra)
                return replace(found, ball=found.ball - q)

            def height(x: fmpq | arb, bits: int) -> Enclosure:
                return self.density.derivative(0, x, evaluator, bits)

            if evaluator.engine not in searches:
                slope = height if density and evaluator.engine == "auto" else None
                searches[evaluator.engine] = Crossing(
                    excess, start, scale, slope=slope, gain=gain, trust=trust
                )
            return searches[evaluator.engine].enclose(bits)

        return nt.Implicit("quantile", enclose)

    def at(self, x: fmpq) -> dict[str, Target]:
        point, region = nt.Named(self.x.name, nt.rational(x)), Region(self.facts, {})

        def density() -> Expr:
            try:
                value = self._marginal.density(point, region).value
                self.facts.evaluator.enclose(value, 16)
            except Divergent:
                self.belief.require()
                raise Undefined(f"it is infinite at {written(x)}") from None
            return value

        return {
            "density": Target(f"density at {written(x)}", density),
            "cumulative": Target(
                f"P({self.name} ≤ {written(x)} | D)",
                lambda: self._marginal.below(point, self.facts).value,
                True,
            ),
        }

    def headline(self, evaluator: Evaluator | None) -> Step | None:
        if not (density := self.found):
            return None
        pieces = density.pieces if density.family and evaluator else density.derived
        if len(pieces) > 1 or dimensions(pieces[0].formula):
            return None
        return self.formula_step(nt.Density(self.x, DATA), pieces[0].formula, evaluator)

    def notes(self) -> Sequence[str]:
        notes = [self._mode[1]] if self._mode and self._mode[1] else []
        if self.belief.options.get("get") or self.belief.sampled or not self.found:
            return notes
        where = "" if self.g.is_Symbol else f"{self.x.name} = "
        return (
            [f"The posterior of {where}{self.name} is {self._spelled()}.", *notes]
            if self.found.family
            else notes
        )

    def _spelled(self) -> str:
        """The family, in the model language."""
        family, arguments, long = self.density.family, [], []
        keywords = " ".join(family.forms)  # type: ignore[union-attr]
        for field in fields(family):  # type: ignore[arg-type]
            if (number := getattr(family, field.name)) is not None:
                value = self.facts.evaluator.measure(number, 8)
                short = value.fraction is not None and value.fraction.height_bits() < 48
                long += [f"{number.name} ≈ {value.decimal}"] * (not short)
                text = written(value.fraction) if short else number.name
                arguments.append(f"{field.name}={text}" if f"{field.name}=" in keywords else text)
        return f"{type(family).__name__}({', '.join(arguments)})" + f", with {' and '.join(long)}" * bool(
            long
        )

    def shape_steps(self) -> Sequence[Step]:
        if self.belief.sampled or not self.found:
            return ()
        return [
            replace(step, section=f"Posterior of {self.name}") for step in self._density_steps(self.found)
        ]

    def _density_steps(self, density: Density) -> Iterator[Step]:
        x, left = self.x, nt.Density(self.x, DATA)
        roots, terms = self._marginal.changed(x, Region(self.facts, {x: self._span}))
        ((y, values),) = roots.items()
        if self.g.is_Symbol:
            reason = "The density is likelihood × prior over the evidence"
            reason += ", with the other parameters integrated out." if len(self.h.parameters) > 1 else "."
        else:
            yield Step(
                "change of variable",
                f"Call the expression {x.name}, and solve for {y.name}.",
                x,
                self.g,
                outline=True,
            )
            yield from (Step("", "", y, value, outline=True) for value in values)
            reason = f"Likelihood × prior gains the Jacobian |∂{y.name}/∂{x.name}|, over the evidence."
        whole = (
            self._marginal.term.without([y], self._marginal.term.integrand).expr
            if self.g.is_Symbol
            else sp.Add(*(t.expr for t in terms))
        )
        yield Step("Bayes's rule", reason, left, given_data(whole, self.h))
        for piece, steps in zip(density.derived, density.steps, strict=True):
            yield from (replace(step, outline=False) for step in steps if not self.g.is_Symbol or steps)
            ends = [self._short(end) for end in piece[:2]]
            yield Step(f"density from {ends[0]} to {ends[1]}", "", left, piece.formula, outline=True)
        reason = "The median and the interval's ends are where the area under the density reaches "
        reason += ", ".join(written(q) for q in self.tails.values()) + "."
        t = sp.Symbol("t" if x.name != "t" else "s", real=True)
        area = sp.Integral(left, (x, density.derived[0].lo, t))
        yield Step("quantiles", reason, nt.Probability(nt.NonNegative(t - x), DATA), area)

    def _short(self, end: Expr) -> str:
        return (
            str(end).replace("oo", "∞").replace("-", "−")
            if end.is_infinite
            else f"{self.facts.evaluator.approximate(end):.6g}"
        )

    def panels(self) -> Sequence[Panel]:
        import numpy as np

        sketch = self.density.whole_sketch()
        median, lower, upper = (sketch.quantile(float(q)) for q in self.tails.values())
        lo, hi = sketch.view(lower, upper)
        xs = np.linspace(lo, hi, 2 * PLOTTED + 1)[1::2]
        xs = np.unique([*xs, lower, upper, *(peak.x for peak in sketch.peaks() if lo < peak.x < hi)])
        label = f"posterior, with its {written(100 * self.level)}% interval"
        heights = sketch.heights_at(xs)
        shown = np.isfinite(heights)
        curve = Curve(label, tuple(xs[shown].tolist()), tuple(heights[shown].tolist()), shaded=(lower, upper))
        marks = ((median, f"median {median:.4g}"),)
        return [Panel(f"Posterior of {self.name}", self.name, "density", (curve,), x_marks=marks)]
