"""Bayes factors, and the probabilities of the hypotheses."""

from collections.abc import Mapping

from flint import arb

from symbayes.read.syntax import unparse
from symbayes.referee.integrals import USUAL, Effort
from symbayes.referee.model import Hypothesis, Scope
from symbayes.referee.posterior import Posterior
from symbayes.referee.runs import EPSILON, Invalid, NoRoute, Run, quietly


class Comparison:
    def __init__(self, hypotheses: Mapping[str, Hypothesis], effort: Effort = USUAL) -> None:
        self.weights: dict[str, arb] = {}  # in place of the model's own
        self.posteriors = {name: Posterior(h, effort) for name, h in hypotheses.items()}

    def evidence(self, name: str) -> arb:
        if _improper(self.posteriors[name].h):
            raise Invalid(f"an improper prior leaves the evidence of {name} arbitrary")
        return self.posteriors[name].evidence

    def factor(self, first: str, second: str) -> arb:
        a, b = self.posteriors[first], self.posteriors[second]
        if _improper(a.h) != _improper(b.h):
            raise Invalid("an improper prior is not shared")
        return ratio(a.evidence, b.evidence)

    @quietly
    def weight(self, name: str) -> arb:
        h = self.posteriors[name].h
        if self.weights or h.weight is None:
            return self.weights.get(name, arb(1))
        first, second = (float(Scope(h, {}, Run(second)).value(h.weight)[0]) for second in (False, True))
        return arb(first, 4 * abs(first - second) + 4 * EPSILON * abs(first))

    def probability(self, name: str) -> arb:
        shares = {h: self.weight(h) * p.evidence for h, p in self.posteriors.items()}
        return share_of(shares.pop(name), sum(shares.values(), arb(0)))


def ratio(above: arb, below: arb) -> arb:
    if above == 0 and below == 0:
        raise NoRoute("no point was found at which the data are possible")
    return arb.pos_inf() if below == 0 else above / below


def share_of(own: arb, others: arb) -> arb:
    """own/(own + others), in a form that counts each error once."""
    return arb(0) if own == 0 and others != 0 else 1 / (1 + ratio(others, own))


def _improper(h: Hypothesis) -> set[tuple[str, str]]:
    return {(c.name, unparse(c.draw.law)) for c in h.coordinates if c.improper}
