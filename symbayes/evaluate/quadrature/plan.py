"""The division of a domain into boxes, each either negligible or tame enough for a Gauss rule.

Every box carries a proved bound on its share of the integral, and the boxes with the largest bounds are
divided first. So a peak is found because it cannot be excluded, however narrow and far off it is.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import inf, isfinite, log, prod

import numpy as np
from flint import arb

from symbayes import progress
from symbayes.errors import Divergent
from symbayes.evaluate.arithmetics.taylor import Array, Taylor
from symbayes.evaluate.quadrature import ellipses
from symbayes.evaluate.quadrature.integrand import Integrand, Sides

MAX_BOXES = 30_000
MAX_DISC_OPERATIONS = 1.5e9
FARTHEST = 2.0**32  # in u, for a tail that has a finite bound
FARTHEST_UNBOUNDED = 1024.0  # and for one that has none yet
ELEMENTS_AT_ONCE = 40_000


@dataclass(eq=False)
class Box:
    sides: Sides
    upper: float = inf  # ln of a bound on ∫|f|
    lower: float = -inf  # about the ln of a bound from below; it only sets the tolerance
    slack: float = inf  # how much of `upper` is overestimate
    roughness: Array = None  # of ln|f| along each axis
    constants: list[Array | None] = field(default_factory=list)  # of the Gauss error along each axis
    envelope: tuple[arb, arb] | None = None

    @property
    def unbounded(self) -> list[int]:
        return [j for j, (lo, hi) in enumerate(self.sides) if hi - lo == inf]

    @property
    def log_volume(self) -> float:
        return sum(log(hi - lo) for lo, hi in self.sides)

    def halves(self, j: int) -> list["Box"]:
        lo, hi = self.sides[j]
        middle = 2 * hi if lo == -inf else 2 * lo if hi == inf else (lo + hi) / 2
        return [Box((*self.sides[:j], side, *self.sides[j + 1 :])) for side in [(lo, middle), (middle, hi)]]


class Unbounded(Exception):
    """Some part of the domain has no finite bound."""


class Plan:
    """With `guessing`, a part that has no finite bound is judged by sampled values, and nothing is proved."""

    def __init__(self, f: Integrand, bits: int, guessing: bool = False) -> None:
        self.f, self.bits, self.guessing = f, bits, guessing
        self.dimensions = d = len(f.axes)
        self.pieces = 4 if d > 1 or f.cost > 300 else 8 if bits < 300 else 16
        self.cover = ellipses.cover(self.pieces, 8.2 if d > 1 else 17 if bits < 300 else 65)
        self.most_points = 0.55 * bits + 8
        self.scale = -inf  # about ln ∫|f|
        self.boxes: list[Box] = []
        self.obstacle = ""
        self._made, self._spent = 0, 0.0
        cuts = [[a.lo, *(u for u in (-2.0, 2.0) if a.logarithmic and u < a.hi), a.hi] for a in f.axes]
        self._divide([Box(sides) for sides in product(*(zip(c, c[1:], strict=False) for c in cuts))])  # noqa: RUF007

    def log_tolerance(self, bits: int, boxes: int) -> float:
        return self.scale - bits * log(2) - log(boxes)

    def points(self, box: Box, log_tolerance: float) -> list[float]:
        """The Gauss points that each axis needs. A polynomial is integrated exactly."""
        share = log_tolerance - log(self.dimensions)
        return [
            min(
                k // 2 + 1 if isfinite(k) else inf,
                inf if c is None else ellipses.points_needed(self.cover, c, share),
            )
            for k, c in zip(self.f.degrees, box.constants, strict=True)
        ]

    def _divide(self, fresh: list[Box]) -> None:
        waiting: list[Box] = []
        while True:
            self._survey(fresh)
            waiting += fresh
            self.scale = max(self.scale, float(np.logaddexp.reduce([b.lower for b in self.boxes + waiting])))
            tolerance = self.log_tolerance(self.bits, 2 * len(self.boxes + waiting) + 8)
            self.boxes += [b for b in waiting if b.upper <= tolerance]
            waiting = [b for b in waiting if b.upper > tolerance]
            if self._made > MAX_BOXES or self._spent > MAX_DISC_OPERATIONS:
                self._give_up(waiting, "the work limit for dividing the domain was reached")
                return
            if not waiting:
                return
            progress.advance("bounding the integrand", self._made)
            chosen = self._most_urgent(waiting)
            waiting = [b for b in waiting if b not in chosen]
            self._bound_errors([b for b in chosen if b.slack < 4 + self.bits / 5 and not b.constants])
            fresh = [half for box in chosen for half in self._settle(box, tolerance)]

    def _most_urgent(self, waiting: list[Box]) -> dict[Box, None]:
        """Until the peak has been found there is no telling what is negligible, so few are taken."""
        finite = sorted((b for b in waiting if b.upper < inf), key=lambda b: -b.upper)
        found = not finite or finite[0].upper < self.scale + 12
        return dict.fromkeys([b for b in waiting if b.upper == inf][:64] + finite[: 256 if found else 6])

    def _settle(self, box: Box, tolerance: float) -> list[Box]:
        """File the box as done, or return its halves."""
        need = self.points(box, tolerance) if box.constants else None
        if need and prod(need) <= self.most_points**self.dimensions and max(need) <= 1.5 * self.most_points:
            self.boxes.append(box)
            return []
        if box.envelope is None and box.slack > 8:
            self._envelop(box)
        if box.upper <= tolerance:
            self.boxes.append(box)
            return []
        j = self._open_side(box) if box.unbounded else self._roughest_side(box, need)
        lo, hi = box.sides[j]
        if hi - lo == inf and min(abs(lo), abs(hi)) >= (FARTHEST if box.upper < inf else FARTHEST_UNBOUNDED):
            self._give_up([box], f"the tail in {self.f.axes[j].parameter} does not fall off fast enough")
        elif hi - lo < 2.0**-46 * max(abs(lo), abs(hi), 2.0**-60):
            self._give_up(
                [box], f"the integrand has a kink, a jump or too narrow a peak in {self.f.axes[j].parameter}"
            )
        else:
            return box.halves(j)
        return []

    def _give_up(self, boxes: list[Box], obstacle: str) -> None:
        for box in boxes:
            if box.envelope is None:
                self._envelop(box)
            if box.upper == inf:
                raise Unbounded(obstacle)
        self.boxes += boxes
        self.obstacle = self.obstacle or (obstacle if boxes else "")

    def _open_side(self, box: Box) -> int:
        """Push a tail further out, unless it is the width of the other sides that spoils its bound."""
        bounded = [j for j in range(self.dimensions) if j not in box.unbounded]
        widest = max(bounded, key=lambda j: box.sides[j][1] - box.sides[j][0], default=None)
        if box.upper == inf and widest is not None and box.sides[widest][1] - box.sides[widest][0] > 2**-6:
            thin = tuple(s if s[1] - s[0] == inf else (sum(s) / 2, sum(s) / 2 + 2**-20) for s in box.sides)
            if all(end.is_finite() for end in self.f.envelope_integral(thin)):
                return widest
        return min(box.unbounded, key=lambda j: min(map(abs, box.sides[j])))

    def _roughest_side(self, box: Box, need: list[float] | None) -> int:
        widths = [hi - lo for lo, hi in box.sides]
        if self.dimensions == 1:
            return 0
        by_need = need if need and box.slack < 4 + self.bits / 12 else [0.0] * self.dimensions
        return max(range(self.dimensions), key=lambda j: (by_need[j], box.roughness[j], widths[j]))

    def _envelop(self, box: Box) -> None:
        below, over = box.envelope = self.f.envelope_integral(box.sides)
        if below == arb.pos_inf() or over == arb.neg_inf():
            names = " and ".join(str(self.f.axes[j].parameter) for j in box.unbounded)
            raise Divergent(f"the integral over {names} diverges")
        if below.is_finite() and over.is_finite():
            size = abs(below).max(abs(over))
            bound = -inf if size.is_zero() else max(float(size.upper().log().upper()), -1e300)
            box.upper = min(box.upper, bound + 1e-12 * abs(bound) if bound > -inf else bound)
        if self.guessing and box.upper > self.scale:
            box.upper = min(box.upper, self._guess(box))

    def _guess(self, box: Box) -> float:
        near = Box(
            tuple(
                (1.5 * hi, hi) if lo == -inf else (lo, 1.5 * lo if hi == inf else hi) for lo, hi in box.sides
            )
        )
        values = self.f.log_values(self._grid([near], [np.linspace(-1, 1, 9)] * self.dimensions)[0])
        return float(np.max(np.nan_to_num(values, nan=-inf, neginf=-inf))) + near.log_volume + 4

    def _grid(self, boxes: Sequence[Box], offsets: Sequence[Array]) -> tuple[list[Array], list[Array]]:
        """Points at these offsets in [−1, 1] along each axis of each box, and the half-widths."""
        sides = np.array([b.sides for b in boxes])
        shape = (len(boxes),) + (1,) * self.dimensions
        halves = [((sides[:, j, 1] - sides[:, j, 0]) / 2).reshape(shape) for j in range(self.dimensions)]
        middles = [((sides[:, j, 1] + sides[:, j, 0]) / 2).reshape(shape) for j in range(self.dimensions)]
        return [
            m + h * self._along(j, o)
            for j, (m, h, o) in enumerate(zip(middles, halves, offsets, strict=True))
        ], halves

    def _along(self, j: int, values: Array) -> Array:
        return np.reshape(values, [-1 if i == j else 1 for i in range(-1, self.dimensions)])

    def _model(self, boxes: Sequence[Box], offsets: Sequence[Array], radii: Sequence[Array]) -> Taylor:
        centres, halves = self._grid(boxes, offsets)
        self._spent += len(boxes) * prod(map(len, offsets)) * self.f.cost
        return self.f.log_modulus(centres, [h * r for h, r in zip(halves, radii, strict=True)])

    def _in_batches(self, boxes: list[Box], discs: int) -> Iterator[list[Box]]:
        size = max(1, ELEMENTS_AT_ONCE // (discs * min(64, 1 + self.f.cost // 12)))
        return (boxes[i : i + size] for i in range(0, len(boxes), size))

    @property
    def _real_offsets(self) -> Array:
        return (2 * np.arange(self.pieces) + 1) / self.pieces - 1

    def _survey(self, fresh: list[Box]) -> None:
        """Bound each box on the real line: first as a whole, then with one axis at a time left wide."""
        d, self._made = self.dimensions, self._made + len(fresh)
        wide = np.vstack([np.ones(d), np.eye(d)] if d > 1 else [np.ones(1)])
        for box in fresh:
            if box.unbounded:
                self._envelop(box)
        for boxes in self._in_batches([b for b in fresh if not b.unbounded], len(wide) * self.pieces**d):
            radii = [
                np.repeat(wide[:, j], len(boxes)).reshape((-1,) + (1,) * d) / self.pieces for j in range(d)
            ]
            model = self._model(boxes * len(wide), [self._real_offsets] * d, radii)
            shape = (len(wide) * len(boxes),) + (self.pieces,) * d
            centre, spread, rest = (
                np.broadcast_to(x, shape).reshape(len(wide), len(boxes), -1)
                for x in (model.c.real, model.spread, model.r)
            )
            with np.errstate(all="ignore"):
                top = _ceiling(centre + spread + rest)
                floor = np.nan_to_num(centre[0] - spread[0] - rest[0], nan=-inf, neginf=-inf)
                slack = _ceiling(top - np.fmax.reduce(centre + spread, axis=-1, keepdims=True)).max(axis=-1)
                roughness = slack + 0.02 * _ceiling(spread).max(axis=-1)
            for i, box in enumerate(boxes):
                piece = box.log_volume - d * log(self.pieces)
                box.upper = float(_ceiling(np.logaddexp.reduce(top[0, i]) + piece)) + 1e-6
                box.lower = float(np.logaddexp.reduce(floor[i])) + piece
                box.slack, box.roughness = float(slack[0, i]), roughness[-d:, i]

    def _bound_errors(self, tame: list[Box]) -> None:
        d, cover = self.dimensions, self.cover
        for boxes in self._in_batches(tame, len(cover.centres) * self.pieces ** (d - 1)):
            volumes = np.array([[b.log_volume - log(2)] for b in boxes])
            for j in range(d):
                constants = [None] * len(boxes)
                if self.f.degrees[j] > self.most_points:
                    offsets = [cover.centres if i == j else self._real_offsets for i in range(d)]
                    radii = [self._along(j, cover.radii) if i == j else 1 / self.pieces for i in range(d)]
                    model = self._model(boxes, offsets, radii)
                    shape = (len(boxes), *map(len, offsets))
                    with np.errstate(all="ignore"):
                        top = np.broadcast_to(_ceiling(model.c.real + model.radius), shape)
                    maxima = top.max(axis=tuple(i + 1 for i in range(d) if i != j))
                    constants = list(ellipses.log_constants(cover, maxima) + volumes)
                for box, constant in zip(boxes, constants, strict=True):
                    box.constants.append(constant)


def _ceiling(x: Array) -> Array:
    """Rounded upwards, with failure as +∞."""
    with np.errstate(all="ignore"):
        return np.where(np.isfinite(x), x + 2.0**-48 * np.abs(x), inf)
