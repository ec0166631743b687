"""Importance sampling from a mixture of t densities, which is led to the posterior by tempering."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special, stats

from symbayes.read.syntax import Node
from symbayes.referee.joint import Factor
from symbayes.referee.model import Scope
from symbayes.referee.quadrature import Support, mended
from symbayes.referee.runs import Array, Mask, NoRoute, Points, Run

MAX_DIMENSIONS, MAX_WORK, MAX_ROUNDS = 15, 2e6, 60  # the work is densities in a round, over the draws
BATCHES, COMPONENTS, FREEDOM = 16, 6, 5

Mixture = list[tuple[float, Any]]  # of shares, and SciPy's multivariate t densities


@dataclass(frozen=True)
class Sample:
    scope: Scope
    ln_weights: Array
    rounding: Array

    @property
    def points(self) -> Points:
        return self.scope.points

    def weighted(self, weight: Callable[[Scope], Array | Mask]) -> tuple[float, float]:
        """The logarithms of the integral, and of six standard errors."""
        top = self.ln_weights.max()
        terms = np.where(self.ln_weights > -np.inf, np.exp(self.ln_weights - top) * weight(self.scope), 0)
        if 0 < terms.sum() ** 2 < 200 * (terms**2).sum():
            raise NoRoute("a few samples outweigh all the others")
        means = terms.reshape(BATCHES, -1).mean(axis=1)
        error = 6 * means.std(ddof=1) / np.sqrt(BATCHES) + (terms * self.rounding).mean()
        return top + np.log(means.mean()), top + np.log(error)


def sample(factor: Factor, draws: int, run: Run) -> Sample:
    dimensions = sum(not c.bound for c in factor.coordinates)
    if factor.depth > len(factor.continuous):
        raise NoRoute("each sample would need the integral of a Density")
    if dimensions > MAX_DIMENSIONS or dimensions * factor.size > MAX_WORK / 400:
        raise NoRoute(f"{dimensions} dimensions with {factor.size:,} terms pass the referee's limits")
    lines = [d.law for d in (*factor.priors, *factor.observations)] + [*factor.h.values.values()]
    waves = any(_calls(factor, line, {"sin", "cos"}) for line in lines)
    if waves or any(d.law.parts[0].text == "Mixture" for d in factor.priors):
        raise NoRoute("it may have many modes, and a sample may miss one")
    start = stats.multivariate_t(np.zeros(dimensions), 4 * np.eye(dimensions), df=2)
    proposal, power, settled = [(1.0, start)], 0.0, 0
    for _ in range(MAX_ROUNDS):
        t, ln_q = _drawn(proposal, draws * dimensions, run)
        ln_f, ln_start = _placed(factor, t, run)[1], start.logpdf(t)
        if np.isfinite(ln_f).sum() < 20 * dimensions:
            raise NoRoute("too few samples are possible")
        power, weights = _tempered(ln_start - ln_q, ln_f - ln_start, power)
        proposal = _fitted(t, weights, proposal, run)
        if (settled := settled + (power == 1)) == 5:
            batches = [_drawn(proposal, draws * dimensions, run) for _ in range(BATCHES)]
            t, ln_q = (np.concatenate(parts) for parts in zip(*batches, strict=True))
            scope, ln_f, rounding = _placed(factor, t, run)
            return Sample(scope, ln_f - ln_q, rounding)
    raise NoRoute("the sampler does not reach the posterior")


def _calls(factor: Factor, node: Node, functions: set[str]) -> bool:
    if node.kind == "call" and node.parts[0].text in functions and factor.h.behind(node):
        return True
    return any(_calls(factor, part, functions) for part in node.parts)


def _placed(factor: Factor, t: Array, run: Run) -> tuple[Scope, Array, Array]:
    """The points that t stands for, and the log density in t. A discrete value stands for a unit interval."""
    points: Points = {}
    ln_f, columns = np.zeros(len(t)), iter(np.clip(t.T, -300, 300))
    for c in factor.coordinates:
        support = mended(Scope(factor.h, points, run).support(c).rows(len(t)))
        if c.bound:
            points[c.name] = support.marks[0]
            continue
        x, ln_slope = _on(support, next(columns))
        points[c.name], ln_f = np.nan_to_num(x, nan=1), np.where(np.isnan(x), -np.inf, ln_f + ln_slope)
    scope = Scope(factor.h, points, run)
    prior, likelihood, rounding = factor.ln(scope, len(t))
    ln_f = ln_f + prior + likelihood
    return scope, np.where(np.isfinite(ln_f) & (rounding < 1), ln_f, -np.inf), np.minimum(rounding, 1)


def _on(support: Support, t: Array) -> tuple[Array, Array]:
    if not support.discrete:
        return support.at(t)
    if not support.marks:
        x, ln_slope = replace(support, hi=support.hi + 1).at(t)
        return np.floor(x), ln_slope
    if (support.lo <= support.hi).any():
        raise NoRoute("a parameter has both atoms and a range")
    count = len(support.marks)
    x, ln_slope = replace(support, lo=np.zeros(len(t)), hi=np.full(len(t), count)).at(t)
    return np.array(support.atoms())[np.minimum(x, count - 1).astype(int), np.arange(len(t))], ln_slope


def _drawn(proposal: Mixture, count: int, run: Run) -> tuple[Array, Array]:
    """Each part gets its share of the draws, from scrambled Sobol points."""
    parts = []
    for share, part in proposal:
        sobol = stats.qmc.Sobol(part.dim + 1, rng=run.random)
        size = max(1, round(share * count))
        u = sobol.random_base2(size.bit_length())[:size].clip(1e-15, 1 - 1e-15)
        stretch = np.sqrt(part.df / special.chdtri(part.df, u[:, :1]))
        parts.append(part.loc + stretch * special.ndtri(u[:, 1:]) @ np.linalg.cholesky(part.shape).T)
    t = np.concatenate(parts)
    terms = [
        np.log(len(own) / len(t)) + part.logpdf(t) for own, (_, part) in zip(parts, proposal, strict=True)
    ]
    return t, np.logaddexp.reduce(terms, axis=0)


def _tempered(base: Array, step: Array, power: float) -> tuple[float, Array]:
    """The highest power of the step whose weights keep half of their effective number."""

    def weights(power: float) -> Array:
        return np.asarray(special.softmax(np.where(step > -np.inf, base + power * step, -np.inf)))

    enough = 2 * (weights(power) ** 2).sum()
    trials = (power + (1 - power) / 1.5**k for k in range(120))
    power = next((trial for trial in trials if (weights(trial) ** 2).sum() <= enough), power)
    return power, weights(power)


def _fitted(t: Array, weights: Array, old: Mixture, run: Run) -> Mixture:
    """A few steps of weighted EM. A wide part about the whole keeps the weights bounded."""

    def fit(w: Array, prior: Array | float, widening: float = 1) -> Any:
        w = w / w.sum()
        mean, effective = w @ t, 1 / (w @ w)
        scatter = (w * (t - mean).T) @ (t - mean)
        shrunk = (effective * scatter + t.shape[1] * prior) / (effective + t.shape[1])
        return stats.multivariate_t(mean, widening * shrunk, df=FREEDOM)

    try:
        whole = fit(weights, np.diag(np.diag(old[-1][1].shape)) / 100)
        parts = old[:-1] or [
            (1 / COMPONENTS, stats.multivariate_t(centre, whole.shape, df=FREEDOM))
            for centre in run.random.choice(t, COMPONENTS, p=weights)
        ]
        for _ in range(2):
            owned = weights * special.softmax(
                [np.log(share) + part.logpdf(t) for share, part in parts], axis=0
            )
            parts = [
                (0.8 * w.sum() + 0.1 / COMPONENTS, fit(w + 1e-4 * weights, whole.shape / 4, 0.8))
                for w in owned
            ]
        return [*parts, (0.1, stats.multivariate_t(whole.loc, 2 * whole.shape, df=2))]
    except np.linalg.LinAlgError:
        raise NoRoute("the sample has collapsed") from None
