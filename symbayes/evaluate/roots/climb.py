"""The search for local maxima, in floats. It proves nothing, and it can miss one.

Newton's method runs from many starts at once. A fading barrier μ Σ ln(wall) keeps it inside the region,
and the walls that a point follows as μ falls are those that it lies on.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes import progress
from symbayes.evaluate.algebra import linear
from symbayes.evaluate.arithmetics.floats import Floats, LogGamma
from symbayes.evaluate.arithmetics.jets import Jet, Jets
from symbayes.evaluate.program import distinct_rows
from symbayes.evaluate.roots.landscape import Landscape
from symbayes.precision import precision

Array = Any
BARRIERS = (1e-2, 1e-4, 1e-6, 1e-8)
MOST_STEPS = 80  # for each barrier
STRIDES = np.array([1, 3, 12, 0.4, 0.1, 0.01, 1e-4, 1e-7])
FLOAT_JETS = Jets(Floats(), Floats.table[LogGamma])


@dataclass(frozen=True)
class Summit:
    point: dict[Expr, float]
    height: float
    walls: tuple[Expr, ...]  # that it lies on
    widths: dict[Expr, float]  # roughly, of the peak
    flattest: tuple[Expr, ...]  # the variables that move along the least curved direction
    settled: bool  # if not, it was still climbing


def _centres(land: Landscape) -> list[float]:
    """Where a line in one variable is 0, as x − c is at the centre of a narrow spike."""
    sums = (e for e in sp.ordered(land.log_density.atoms(sp.Add)) if len(e.args) < 4)
    lines = (linear(e, *free) for e in sums if len(free := nt.parameters_of(e)) == 1)
    ends = ([*map(land.constant, line)] for line in lines if line)
    return [-intercept / slope for slope, intercept in ends if slope and intercept is not None]


class Climber:
    def __init__(self, land: Landscape) -> None:
        self.land, self.size = land, len(land.limits)
        with precision(128):
            closed = land.evaluator.trusting.balls_at(128, 53)
            self._density, self._barrier, *self._walls = (
                FLOAT_JETS.function(e, land.variables, closed)
                for e in (land.log_density, sp.Add(*map(sp.log, land.walls)), *land.walls)
            )
        columns = sorted(land.log_density.atoms(nt.Column), key=lambda c: (c.name, c.key))
        distinct = [distinct_rows((column,))[0] for column in columns]
        data = [float(x) for rows in distinct for (x,) in rows[:: 1 + len(rows) // 500]]
        self.data = np.array([*data, *_centres(land)])
        work = max([1, *map(len, distinct)]) * (self.size + 2) ** 2 + self.size**3 // 4
        self.starts = int(np.clip(1_500_000 // work, 12, 48 * min(self.size, 3)))

    def room(self, x: Array) -> Array:
        """The value of each wall at each point."""
        return np.reshape([wall(*x.T) + 0 * x[:, 0] for wall in self._walls], (-1, len(x))).T

    def height(self, x: Array, mu: float = 0.0) -> Array:
        room = self.room(x)
        value = self._density(*x.T) + mu * np.log(room).sum(axis=1)
        return np.where((room > 0).all(axis=1) & np.isfinite(value), value, -np.inf)

    def shape(self, x: Array, mu: float) -> tuple[Array, Array, Array, Array]:
        """The gradient, and minus the Hessian as the scale of each axis, eigenvalues and eigenvectors."""
        jets = [Jet.variable(column, i, 2, 1.0) for i, column in enumerate(x.T)]
        jet = FLOAT_JETS.add(
            Jet([{0: 0.0}, {}, {}]), self._density(*jets), FLOAT_JETS.multiply(self._barrier(*jets), mu)
        )
        zero = np.zeros(len(x))
        gradient = np.nan_to_num([g + zero for g in jet.gradient(self.size, 0.0)]).T
        bend = -np.array([[h + zero for h in row] for row in jet.hessian(range(self.size), 0.0)]).T
        scale = np.abs(np.diagonal(bend, 0, 1, 2)) ** -0.5
        scale = np.where(np.isfinite(scale) & (scale > 0), scale, 1 + np.abs(x))
        bend = np.nan_to_num(bend * scale[:, None, :] * scale[:, :, None], posinf=0, neginf=0)
        return gradient, scale, *np.linalg.eigh(bend)

    def step(self, x: Array, mu: float) -> tuple[Array, Array]:
        """One step uphill, and whether each point is at rest."""
        gradient, scale, values, vectors = self.shape(x, mu)
        along = np.einsum("pij,pi->pj", vectors, gradient * scale)
        lengths = along / np.maximum(np.abs(values), 1e-13)  # |λ| turns Newton away from saddles
        step, gain = scale * np.einsum("pij,pj->pi", vectors, lengths), (along * lengths).sum(axis=1)
        room = self.room(x)
        spent = np.nan_to_num(1 - self.room(x + step) / room).max(axis=1, initial=0)
        step *= np.minimum(1, 0.99 / np.maximum(spent, 1e-300))[:, None]
        tries = x + STRIDES[:, None, None] * step
        here, *others = self.height(np.concatenate([x, *tries]), mu).reshape(-1, len(x))
        noise = 1e-13 * (1 + np.abs(here))
        others[0] = others[0] + noise  # near the top, heights differ by less than their rounding
        rises = np.max(others, axis=0) >= here
        moved = np.where(rises[:, None], tries[np.argmax(others, axis=0), np.arange(len(x))], x)
        still = (np.abs(moved - x) <= 4e-16 * np.abs(x)).all(axis=1)
        return moved, (gain < 1e-5 * mu) | still

    def scattered(self, seed: int) -> Array:
        """Starts on many scales and at the data's own values: the highest, and some of all heights."""
        random, count = np.random.default_rng(seed), 12 * self.starts
        spread = np.exp(random.uniform(-1, 2, (count, 1)))
        u = random.normal(size=(count, self.size)) * spread
        ends = [
            [e if e.is_infinite else self.land.constant(e) for e in pair]
            for pair in self.land.limits.values()
        ]
        for j, pair in enumerate(ends):
            lo, hi = (
                far if end is None else float(end) for end, far in zip(pair, (-np.inf, np.inf), strict=True)
            )
            if np.isfinite(hi - lo):
                u[:, j] = lo + (hi - lo) / (1 + np.exp(-u[:, j]))
            else:
                u[:, j] = (
                    lo + np.exp(u[:, j])
                    if lo > -np.inf
                    else hi - np.exp(u[:, j])
                    if hi < np.inf
                    else np.sinh(u[:, j])
                )
            if len(inside := self.data[(lo < self.data) & (self.data < hi)]):
                near = random.choice(inside, count // 3) * (1 + 1e-6 * random.normal(size=count // 3))
                u[::3, j] = near
        x = self._inside(u, random)
        heights = self.height(x)
        x, heights = x[heights > -np.inf], heights[heights > -np.inf]
        best = np.argsort(-heights)[: self.starts // 3]
        return np.concatenate([x[best], np.delete(x, best, axis=0)[: self.starts - len(best)]])

    def _inside(self, x: Array, random: Any) -> Array:
        """Each point reflected in the wall that it is behind, until it is behind none."""
        for _ in range(20 * len(self._walls)):
            room = self.room(x)
            if (room > 0).all(axis=1).mean() > 0.7:
                break
            for wall, behind in zip(self._walls, (room <= 0).any(axis=0), strict=True):
                jet = behind and wall(*(Jet.variable(column, i, 1, 1.0) for i, column in enumerate(x.T)))
                if isinstance(jet, Jet):  # a wall that only jumps has no normal
                    normal = np.array([g + 0 * x[:, 0] for g in jet.gradient(self.size, 0.0)]).T
                    depth = np.minimum(jet.value, 0) / (normal**2).sum(axis=1)
                    x = x - (random.uniform(1.2, 2, len(x)) * depth)[:, None] * normal
        return x

    def distinct(self, x: Array, mu: float) -> Array:
        """The places of the points, highest first, without those that have met a higher one."""
        scale, kept = self.shape(x, mu)[1], []  # type: ignore[var-annotated]
        for i in np.argsort(-self.height(x, mu), kind="stable"):
            near = 1e-2 * np.minimum(scale[kept], scale[i]) + 1e-14 * np.abs(x[i])
            if not (np.abs(x[kept] - x[i]) <= near).all(axis=1).any():
                kept.append(i)
        return np.array(kept)

    def summits(self, x: Array, barriers: Sequence[float] = BARRIERS) -> Iterator[Summit]:
        if not len(x):
            return
        for mu in barriers:
            before, moving = self.room(x), np.ones(len(x), bool)
            for i in range(MOST_STEPS):
                progress.advance("finding modes", i)
                x[moving], rests = self.step(x[moving], mu)
                moving[moving] = ~rests
                if not moving.any():
                    break
            kept = self.distinct(x, mu)
            x, before, moving = x[kept], before[kept], moving[kept]
        room, (_, scale, _, vectors) = self.room(x), self.shape(x, mu)
        size = np.abs(self.room(0 * x)) + np.abs(self.room(2 * x) - room)
        touching = (room < 0.4 * before) | (room < 1e-14 * size) | (room < 1e-60)
        names = self.land.variables
        for i, height in enumerate(self.height(x)):
            flattest = np.abs(vectors[i, :, 0])
            yield Summit(
                dict(zip(names, x[i].tolist(), strict=True)),
                float(height),
                tuple(wall for wall, on in zip(self.land.walls, touching[i], strict=True) if on),
                dict(zip(names, scale[i].tolist(), strict=True)),
                tuple(
                    name for name, share in zip(names, flattest, strict=True) if share > 0.1 * flattest.max()
                ),
                not moving[i],
            )


def climb(land: Landscape, seed: int = 0, starts: Array = None) -> list[Summit]:
    """Where the search comes to rest, highest first. It starts from the highest of `starts`, or at random."""
    with np.errstate(all="ignore"):
        climber = Climber(land)
        if starts is None:
            return sorted(climber.summits(climber.scattered(seed)), key=lambda s: -s.height)
        x = starts[:: 1 + len(starts) // 4096]
        x = x[climber.height(x) > -np.inf]
        x = x[climber.distinct(x, 0.0)[: 2 * climber.starts]] if len(x) else x
        # On a density that is all but flat, a strong barrier would push these points off their own peaks.
        return sorted(climber.summits(x, BARRIERS[2:]), key=lambda s: -s.height)
