"""Laplace's method, by finite differences of the log joint. Discrete parameters are summed out."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from math import prod

import numpy as np
from flint import arb

from symbayes.referee.integrals import Integral, nested
from symbayes.referee.joint import Factor
from symbayes.referee.laws import arguments
from symbayes.referee.model import Scope
from symbayes.referee.peaks import DEPTH, Peaks, Surface, heaviest, highest, peaks, plateau
from symbayes.referee.posterior import Posterior
from symbayes.referee.runs import Array, Logs, NoRoute, Run, pooled, quietly

SAME = 0.05  # peaks so many sds apart are one


@dataclass(frozen=True)
class Gaussian:
    """The fit at a regular peak. Each field has one row for each of two sizes of step."""

    place: Array
    covariance: Array
    ln_mass: Array


class Laplace:
    """Of modes that are equally high, the nearest to `near` is the one described."""

    def __init__(self, posterior: Posterior, near: Mapping[str, float] | None = None) -> None:
        if posterior.evidence == 0:
            raise NoRoute("no point was found at which the data are possible")
        self.posterior, self.summed = posterior, bool(posterior.joint.continuous)
        self.parts = [
            _Part(posterior.integral(f), near or {}, self.summed) for f in posterior.joint.separated()
        ]

    def _having(self, name: str) -> tuple["_Part", Array]:
        """A coordinate as a linear form in the part's free coordinates, with its constant last."""
        part, c = next((p, c) for p in self.parts for c in p.factor.coordinates if c.name == name)
        if c.bound and not c.discrete:
            own = {d.name for d in part.factor.coordinates if d.draw == c.draw}
            return part, np.array([*(-1.0 if x in own else 0.0 for x in part.names), 1])
        return part, np.array([*(float(x == name) for x in part.names), 0])

    def mode(self, name: str) -> arb:
        part, form = self._having(name)
        return sum((k * x for k, x in zip(form.tolist(), [*part.mode, 1], strict=True)), arb(0))

    def sd(self, name: str) -> arb:
        part, form = self._having(name)
        return _ball(np.sqrt(form[:-1] @ part.gaussian.covariance @ form[:-1]))

    @property
    def best_fit(self) -> arb:
        return prod(part.best_fit for part in self.parts)

    @property
    def approximation(self) -> arb:
        return prod(part.approximation for part in self.parts) / self.posterior.restriction

    @property
    @quietly
    def bic(self) -> arb:
        """−2 ln(greatest likelihood) + d ln n. A Binomial or a Multinomial counts as its trials."""
        h, trials = self.posterior.h, 0.0
        scope = Scope(h, {}, Run(False))
        for draw in h.observations:
            family, given = arguments(draw.law)
            each = np.ones(1 if family in ("Dirichlet", "Multinomial") else len(scope.value(draw.target)))
            if family in ("Binomial", "Multinomial"):
                if h.behind(given["n"]):
                    raise NoRoute("the number of trials is a parameter")
                each = each * scope.value(given["n"]).ravel()
            trials += each.sum()
        tops = [part.greatest_likelihood for part in self.parts]
        return sum((-2 * ln + d * arb(trials).log() for ln, d in tops), arb(0))


class _Part:
    """One factor of the joint."""

    def __init__(self, integral: Integral, near: Mapping[str, float], summed: bool) -> None:
        self.integral, self.factor, self.runs = integral, integral.factor, integral.runs()
        self.names = self.factor.continuous if summed else [c.name for c in self.factor.coordinates]
        self.near = np.array([near.get(name, np.nan) for name in self.names])

    def _joint(self, run: Run, x: Array) -> Logs:
        return nested(self.factor, dict(zip(self.names, x.T, strict=True)), np.zeros(len(x)), run)

    def _likelihood(self, run: Run, x: Array) -> Logs:
        points = dict(zip(self.names, x.T, strict=True))
        (joint, error), (prior, doubt) = (nested(f, points, np.zeros(len(x)), run) for f in self._quotient)
        alive = (joint > -np.inf) & (prior > -1e9)  # past this the difference has no digits
        found = np.where(alive, joint - prior, -np.inf)
        return found, np.where(alive, np.logaddexp(error - prior, found + doubt - prior), -np.inf)

    @cached_property
    def _quotient(self) -> tuple[Factor, Factor]:
        """The likelihood is the joint over the prior. A prior outside every sum cancels, so is left out."""
        factor = self.factor
        summed = {c.draw.name for c in factor.coordinates if c.discrete and c.name not in self.names}
        outside = tuple(d for d in factor.priors if not summed & {d.name, *factor.h.behind(d.law)})
        return replace(factor, flattened=outside), replace(factor, flattened=outside, observations=())

    @cached_property
    def _seen(self) -> Array:
        points, heights = self.integral.visited
        order = np.argsort(-heights)
        chosen = np.union1d(order[:100], order[:: 1 + len(order) // 1500])
        seen = np.column_stack([points[name][chosen] for name in self.names])
        if self.names != self.factor.continuous[:1]:
            return seen
        return np.vstack([seen, self.factor.h.landmarks[:, None]])  # a narrow part of a prior is at one

    def _searched(self, f: Surface, run: Run, depth: float) -> Peaks:
        return peaks(f, self._seen, self.near, run.random, depth)

    @cached_property
    @quietly
    def _searches(self) -> list[Peaks]:
        return [self._searched(partial(self._joint, run), run, DEPTH) for run in self.runs]

    @cached_property
    @quietly
    def mode(self) -> list[arb]:
        surfaces = [partial(self._joint, run) for run in self.runs]
        if not self.factor.continuous:
            return heaviest(surfaces, self._seen, self.near)
        if (fit := self._regular) is None:
            return highest(surfaces, self._searches)[0]
        sds = np.sqrt(np.diag(fit.covariance[0]))
        return [_ball(x) + arb(0, 1e-8 * sd) for x, sd in zip(fit.place.T, sds, strict=True)]

    @cached_property
    @quietly
    def _regular(self) -> Gaussian | None:
        """The fit at the highest peak, if it is smooth and both searches found it."""
        fit = _gaussian(partial(self._joint, self.runs[0]), self._searches[0], 0)
        return fit if fit and _distance(self._searches[1].places[0], fit) < SAME else None

    @property
    def gaussian(self) -> Gaussian:
        if (fit := self._regular) is None:
            raise NoRoute("its mode is not a smooth peak inside the support")
        return fit

    @cached_property
    @quietly
    def best_fit(self) -> arb:
        if not self.names:
            fits = (self._likelihood(run, np.empty((1, 0))) for run in self.runs)
            return pooled([(value[0], error[0]) for value, error in fits])
        centre, radii = np.array([(float(x.mid()), float(x.rad())) for x in self.mode]).T
        x = centre[None]
        if self.factor.continuous:  # Any point so near may be the mode, but for a wall or a jump.
            x = centre + np.array([*product((-1, 0, 1), repeat=len(centre))]) * radii
            x = np.vstack([x, self._searches[0].places[0]])
            heights = self._joint(self.runs[0], x)[0]
            x = x[heights > heights.max() - 1e-2]
        value, error = np.concatenate([self._likelihood(run, x) for run in self.runs], axis=1)
        return pooled([*zip(value, error, strict=True)]) * arb(1, 1e-8 if self.factor.continuous else 0)

    @cached_property
    @quietly
    def approximation(self) -> arb:
        if not self.factor.continuous:
            return self.integral.value
        sums = []
        for run, search in zip(self.runs, self._searches, strict=True):
            distinct = [self.gaussian]
            if not search.complete:
                raise NoRoute("its search for modes has not found them all")
            for i, place in enumerate(search.places):
                if all(_distance(place, other) > SAME for other in distinct):
                    if not (fit := _gaussian(partial(self._joint, run), search, i)):
                        raise NoRoute("not all of its modes are smooth peaks")
                    if all(_distance(fit.place[0], other) > SAME for other in distinct):
                        distinct.append(fit)
            sums += [*np.logaddexp.reduce([fit.ln_mass for fit in distinct])]
        return pooled([(ln, ln - DEPTH + 8) for ln in sums])

    @cached_property
    @quietly
    def greatest_likelihood(self) -> tuple[arb, int]:
        """Its logarithm, and the number of continuous parameters that it depends on."""
        if not self.names:
            return self.best_fit.log(), 0
        surfaces = [partial(self._likelihood, run) for run in self.runs]
        if not self.factor.continuous:
            tops = [(value.max(), error.max()) for value, error in (f(self._seen) for f in surfaces)]
            return pooled(tops).log(), 0
        searches = [self._searched(f, run, 3) for f, run in zip(surfaces, self.runs, strict=True)]
        x = self._seen[np.argsort(-self._joint(self.runs[0], self._seen)[0])[:200]]
        partners = self._seen[self.runs[0].random.integers(len(self._seen), size=len(x))]

        def matters(axis: Array) -> bool:
            """A small step may stay on a plateau, and a large one may leave the support."""
            tried = (x + share * axis * (partners - x) for share in (1e-3, 1))
            moves = np.concatenate([surfaces[0](y)[0] - surfaces[0](x)[0] for y in tried])
            return bool((abs(moves[np.isfinite(moves)]) > 1e-7).any())

        moving = {name for i, name in enumerate(self.names) if matters(np.eye(len(self.names))[i])}
        own = [c for c in self.factor.coordinates if c.name in self.names]
        simplices = {c.draw for c in own if c.name in moving and arguments(c.draw.law)[0] == "Dirichlet"}
        free = sum(c.name in moving or c.draw in simplices for c in own)
        return highest(surfaces, searches)[1], free


def _ball(values: Array) -> arb:
    return arb(float(values[-1]), float(4 * np.ptp(values) + 1e-8 * abs(values[-1])))


def _distance(place: Array, fit: Gaussian) -> float:
    return float(np.sqrt((place - fit.place[0]) @ np.linalg.solve(fit.covariance[0], place - fit.place[0])))


def _gaussian(f: Surface, search: Peaks, which: int) -> Gaussian | None:
    """Central differences with Richardson's extrapolation, at two sizes of step that must agree."""
    place, top, d = search.places[which], search.heights[which], search.places.shape[1]
    steps = np.diag(plateau(f, place, top - 3e-4, search.spread))
    offsets = np.array([s * steps[:, None] + t * steps[None, :] for s in (1, -1) for t in (1, -1)]) / 2
    sizes = np.array([1, 1 / 2, 1 / 4])[:, None, None]
    around = f((place + sizes[..., None, None] * offsets).reshape(-1, d))[0].reshape(3, 4, d, d)
    hessians = (around[:, 0] - around[:, 1] - around[:, 2] + around[:, 3]) / sizes**2
    slopes = np.diagonal((around[:, 0] - around[:, 3]) / (2 * sizes), axis1=1, axis2=2)
    curvature, slope = -(4 * hessians[1:] - hessians[:-1]) / 3, (4 * slopes[1:] - slopes[:-1]) / 3
    if not np.isfinite(curvature).all() or np.linalg.eigvalsh(curvature).min() <= 0:
        return None
    inverse = np.linalg.inv(curvature)
    shift, ln_volume = (inverse @ slope[..., None])[..., 0], np.linalg.slogdet(2 * np.pi * inverse)[1] / 2
    if np.ptp(ln_volume) > 1e-4 or abs(shift).max() > 1e-2:
        return None
    ln_mass = f(place[None])[0] + ln_volume + np.log(np.diag(steps)).sum()
    slack = np.array([abs(shift).max() / 10, 0])  # the curvature was taken a little off the peak
    covariance = steps @ inverse @ steps * (1 + slack[:, None, None])
    return Gaussian(place + shift @ steps, covariance, ln_mass + slack)
