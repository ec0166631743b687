"""The referee's value for a quantity, under the name that a report gives it."""

from collections.abc import Iterable, Mapping
from functools import cache, partial, reduce

from flint import arb

from symbayes.read.syntax import parse
from symbayes.referee.comparison import Comparison, ratio
from symbayes.referee.integrals import USUAL, Effort
from symbayes.referee.laplace import Laplace
from symbayes.referee.model import Scope, read
from symbayes.referee.posterior import Marginal
from symbayes.referee.runs import NoRoute, Run, quietly


class Referee:
    """The values that are `printed` say where a search begins, and which of equal modes is meant."""

    def __init__(
        self,
        text: str,
        settings: Mapping[str, str] | None = None,
        effort: Effort = USUAL,
        printed: Mapping[str, float] | None = None,
    ) -> None:
        self.comparison, self.printed = Comparison(read(text, settings), effort), dict(printed or {})
        self.posteriors = self.comparison.posteriors
        self.expansion, self.marginal = cache(self._expansion), cache(self._marginal)

    def _expansion(self, h: str) -> Laplace:
        prefix = f"mode.{h}."
        near = {name.removeprefix(prefix): x for name, x in self.printed.items() if name.startswith(prefix)}
        return Laplace(self.posteriors[h], near)

    def _marginal(self, h: str, expression: str) -> Marginal:
        return Marginal(self.posteriors[h], expression)

    @quietly
    def value(self, expression: str) -> float:
        """Of an expression in the model's data."""
        h = next(iter(self.posteriors.values())).h
        return float(Scope(h, {}, Run(False)).value(parse(expression, "a value", "expression"))[0])

    def compare(self, name: str) -> arb:
        match name.split("."):
            case "evidence", h:
                return self.comparison.evidence(h)
            case "ln_evidence", h:
                return logarithm(self.comparison.evidence(h))
            case "bf", a, b:
                return self.comparison.factor(a, b)
            case "posterior", h:
                return self.comparison.probability(h)
        raise NoRoute("the referee has no formula for it")

    def test(self, name: str) -> arb:
        """Of H1 against H0."""
        comparison = self.comparison
        match name:
            case "bf10":
                return comparison.factor("H1", "H0")
            case "bf01":
                return comparison.factor("H0", "H1")
            case "ln_bf10" | "log10_bf10" | "two_ln_bf10":
                unit = {"ln_bf10": arb(1), "log10_bf10": arb(10).log(), "two_ln_bf10": arb(0.5)}[name]
                return logarithm(self.test("bf10")) / unit
            case "prior_odds":
                return ratio(comparison.weight("H1"), comparison.weight("H0"))
            case "posterior_odds":
                return ratio(*(comparison.weight(h) * self.posteriors[h].evidence for h in ("H1", "H0")))
        return self.compare(name)

    def laplace(self, name: str) -> arb:
        """To order 0, in the parameters themselves."""
        match name.split("."):
            case "mode", h, parameter:
                return self.expansion(h).mode(parameter)
            case "sd", h, parameter:
                return self.expansion(h).sd(parameter)
            case "best_fit", h:
                return self.expansion(h).best_fit
            case "occam", h:
                return self.expansion(h).approximation / self.expansion(h).best_fit
            case "laplace", h:
                return self.expansion(h).approximation
            case "ratio", h:
                return self.expansion(h).approximation / self.posteriors[h].evidence
            case "bic", h:
                return self.expansion(h).bic
            case ("fit_ratio" | "occam_ratio" | "laplace_bf") as kind, a, b:
                each = {"fit_ratio": "best_fit", "occam_ratio": "occam", "laplace_bf": "laplace"}[kind]
                return self.laplace(f"{each}.{a}") / self.laplace(f"{each}.{b}")
        return self.compare(name)

    def posterior(self, name: str, h: str, of: str, level: float = 0.95, at: float = 0.0) -> arb:
        """`of` is an expression, or for `probability` an event."""
        if name == "probability":
            return self.posteriors[h].probability(of)
        marginal = self.marginal(h, of)
        quantile = partial(marginal.quantile, near=self.printed.get(name))
        return {
            "mean": lambda: marginal.mean,
            "sd": lambda: marginal.sd,
            "mode": lambda: marginal.mode(self.printed.get(name, float("nan"))),
            "median": lambda: quantile(1 / 2),
            "lower": lambda: quantile((1 - level) / 2),
            "upper": lambda: quantile((1 + level) / 2),
            "density": lambda: marginal.density(at),
            "cumulative": lambda: marginal.below(at),
        }[name]()


def logarithm(x: arb) -> arb:
    return arb.neg_inf() if x == 0 else x if x == arb.pos_inf() else x.log()


def stands_for(decimal: str, estimated: bool = False, bounds: Iterable[tuple[int, int]] = ()) -> arb:
    """A proved decimal is a correct rounding, and an estimate may be off by one in its last digit.

    An estimated 0 lies within its `bounds`, each of which is m · 2^e.
    """
    mantissa, _, exponent = decimal.partition("e")
    if mantissa.endswith("inf"):
        return arb.neg_inf() if mantissa.startswith("-") else arb.pos_inf()
    if mantissa == "0":
        return reduce(arb.union, (m * arb(2) ** e for m, e in bounds), arb(0))
    unit = arb(10) ** (int(exponent or 0) - len(mantissa.partition(".")[2]))
    return arb(decimal) + arb(0, 1.5 if estimated else 0.5) * unit
