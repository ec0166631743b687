"""A log-density and its walls on boxes: bounds on its value, its gradient and its Hessian."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import inf
from typing import Any

import numpy as np
from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.algebra import linear
from symbayes.evaluate.arithmetics import envelopes
from symbayes.evaluate.arithmetics.intervals import Interval, IntervalJets, exactly
from symbayes.evaluate.arithmetics.jets import Jet
from symbayes.evaluate.arithmetics.rays import ceiling_of
from symbayes.evaluate.arithmetics.taylor import Array
from symbayes.evaluate.functions import program_of
from symbayes.evaluate.quadrature.growth import forms
from symbayes.evaluate.quadrature.tails import fans
from symbayes.evaluate.roots.landscape import Landscape

BITS = 128
Box = Sequence[Interval]  # one side for each variable, with an entry for each of many boxes
Direction = Sequence[int]
ZERO = exactly(0)


@dataclass(frozen=True)
class Bounds:
    value: Interval
    gradient: Sequence[Interval]
    hessian: Sequence[Sequence[Interval]]
    least: Array  # the greatest value is at least this

    def slope(self, v: Sequence[Any]) -> Interval:
        return dot(self.gradient, v)

    def bend(self, v: Sequence[Any], w: Sequence[Any]) -> Interval:
        return dot([dot(row, w) for row in self.hessian], v)


def dot(xs: Sequence[Interval], v: Sequence[Any]) -> Interval:
    return sum((x * c for x, c in zip(xs, v, strict=True) if not exactly(c) == 0), ZERO)  # noqa: SIM201


class Terrain:
    """`density` is the exponential of the land's log-density.

    Use it under `precision(BITS)` and `np.errstate(all="ignore")`.
    """

    def __init__(self, land: Landscape, density: Expr) -> None:
        self.land, self.density, self.size = land, density, len(land.limits)
        self.closed, jets = land.evaluator.balls_at(BITS, 53), IntervalJets(self.size)
        self._density = jets.function(land.log_density, land.variables, self.closed)
        self._walls = [jets.function(wall, land.variables, self.closed) for wall in land.walls]
        self._normals = [*map(self._normal, land.walls)]
        rows = program_of(land.log_density).size(lambda loop: len(self.closed.rows(loop)[1]))
        by_arb = 30 if land.log_density.has(nt.Gamma, nt.Phi, nt.NormalMass) else 1
        self.cost = by_arb * (rows + 10) * (self.size + 1) ** 2  # operations for one box

    @cached_property
    def ranges(self) -> list[tuple[float, float]]:
        """They hold the region."""
        jets, sides = IntervalJets(self.size), dict[Expr, Interval]()
        for x, ends in self.land.limits.items():
            lo, hi = (
                exactly(float(end))
                if end.is_infinite
                else jets.function(end, [*sides], self.closed)(*sides.values())
                for end in ends
            )
            sides[x] = Interval(lo.lo, hi.hi)
        return [(float(side.lo), float(side.hi)) for side in sides.values()]

    @cached_property
    def directions(self) -> list[Direction]:
        """Along the axes, and along each flat wall in each plane of two axes."""
        found: list[Direction] = [[int(i == j) for i in range(self.size)] for j in range(self.size)]
        for normal in filter(None, self._normals):
            for i, j in combinations([k for k, c in enumerate(normal) if c != 0], 2):
                ratio = normal[i] / normal[j]
                if ratio.height_bits() < 53:
                    found.append([{i: int(ratio.q), j: -int(ratio.p)}.get(k, 0) for k in range(self.size)])
        return found

    def _normal(self, wall: Expr) -> list[fmpq] | None:
        """Of a flat wall whose slopes are fractions."""
        lines = [linear(wall, x) for x in self.land.variables]
        slopes = [self.closed(line[0]) if line and nt.is_constant(line[0]) else None for line in lines]
        return slopes if all(isinstance(slope, fmpq) for slope in slopes) else None

    def _jet(self, f: Callable[..., Any], box: Box, degree: int) -> Jet:
        jet = f(*(Jet.variable(side, i, degree, exactly(1)) for i, side in enumerate(box)))
        return jet if isinstance(jet, Jet) else Jet([{0: jet}, *[{}] * degree])

    def room(self, box: Box) -> list[Interval]:
        """The value of each wall."""
        return [wall(*box) for wall in self._walls]

    def is_open(self, box: Box, v: Direction, room: Sequence[Interval]) -> Array:
        """Whether, from all of a box, a small step along v stays in the region and nears no infinity."""
        free = np.ones(len(box[0].lo), bool)
        for side, step in zip(box, v, strict=True):
            free &= ((step <= 0) | (side.hi < inf)) & ((step >= 0) | (side.lo > -inf))
        for wall, normal, value in zip(self._walls, self._normals, room, strict=True):
            if normal:
                inwards = sum(c * step for c, step in zip(normal, v, strict=True)) >= 0
            else:
                inwards = dot(self._jet(wall, box, 1).gradient(self.size, ZERO), v).lo > 0
            free &= inwards | (value.lo > 0)
        return free

    def bounds(self, box: Box, room: Sequence[Interval]) -> Bounds:
        """By the mean value theorem too, where the centre is inside and no curved wall meets the box."""
        jet = self._jet(self._density, box, 2)
        gradient, hessian = jet.gradient(self.size, ZERO), jet.hessian(range(self.size), ZERO)
        centre = [exactly(np.nan_to_num(side.lo / 2 + side.hi / 2, posinf=0, neginf=0)) for side in box]
        inside = np.all([np.isfinite(side.hi - side.lo) for side in box], axis=0)
        for normal, value, at_centre in zip(self._normals, room, self.room(centre), strict=True):
            inside &= (at_centre if normal else value).lo > 0
        middle, steps = self._jet(self._density, centre, 1), [x - c for x, c in zip(box, centre, strict=True)]
        rows = zip(gradient, middle.gradient(self.size, ZERO), hessian, strict=True)
        gradient = [g & (at_centre + dot(row, steps)).where(inside) for g, at_centre, row in rows]
        value = jet.value & (middle.value + dot(gradient, steps)).where(inside)
        return Bounds(value, gradient, hessian, middle.value.where(inside).lo)

    @cached_property
    def _ceilings(self) -> list[Callable[[Sequence[envelopes.Interval]], arb]]:
        formulas = [self.land.log_density, *forms(self.density)]
        return [ceiling_of(e, self.land.variables, self.closed, fans) for e in formulas]

    def is_below(self, sides: Sequence[tuple[float, float]], level: float) -> bool:
        """By the envelopes that bound the evidence's tails, for one box that reaches to an end."""
        box = [envelopes.Interval(envelopes.End(arb(lo)), envelopes.End(arb(hi))) for lo, hi in sides]
        of_log, *of_density = self._ceilings
        return bool(of_log(box) < level or any(f(box) < arb(level).exp() for f in of_density))
