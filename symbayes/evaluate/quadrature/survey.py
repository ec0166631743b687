"""Bounds on an integrand over boxes: on the real line, and on Bernstein ellipses around it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import inf, log, prod

import numpy as np
from flint import arb

from symbayes.errors import Divergent
from symbayes.evaluate.arithmetics.taylor import Array, Taylor
from symbayes.evaluate.quadrature import ellipses
from symbayes.evaluate.quadrature.charts import Sides
from symbayes.evaluate.quadrature.integrand import Integrand

ELEMENTS_AT_ONCE = 30_000  # arrays of this size stay in the processor's cache


@dataclass(eq=False)
class Box:
    sides: Sides
    copies: int = 1  # it stands for its mirror image too
    clusters: bool = False  # its bounds take long data in clusters
    blur: float = 0.0  # the slack that those cause
    upper: float = inf  # ln of a bound on ∫|f|
    lower: float = -inf  # about the ln of a bound from below; it only sets the tolerance
    peak: float = -inf  # ln of the volume times the largest sampled value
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
        parts = [(lo, middle), (middle, hi)]
        return [
            Box((*self.sides[:j], side, *self.sides[j + 1 :]), self.copies, self.clusters) for side in parts
        ]


class Survey:
    """Each side of a box is covered by `pieces` discs. Many boxes are bounded in one pass of NumPy."""

    def __init__(self, f: Integrand, pieces: int, widest: float) -> None:
        self.f, self.pieces, self.dimensions = f, pieces, len(f.axes)
        self.cover = ellipses.cover(pieces, widest)
        self.operations = 0.0
        self._offsets = (2 * np.arange(pieces) + 1) / pieces - 1

    def on_the_line(self, bounded: list[Box]) -> None:
        """Bound each box as a whole, and then with one axis at a time left wide, to see which to halve."""
        d = self.dimensions
        wide = np.vstack([np.ones(d), *[np.zeros(d)] * self.f.has_clusters, *[np.eye(d)] * (d > 1)])
        for boxes in self._in_batches(bounded, len(wide) * self.pieces**d):
            radii = [np.repeat(w, len(boxes)).reshape((-1,) + (1,) * d) / self.pieces for w in wide.T]
            model = self._model(boxes * len(wide), [self._offsets] * d, radii)
            shape = (len(wide) * len(boxes),) + (self.pieces,) * d
            centre, spread, rest = (
                np.broadcast_to(x, shape).reshape(len(wide), len(boxes), -1)
                for x in (model.c.real, model.spread, model.r)
            )
            with np.errstate(all="ignore"):
                top = ceiling(centre + spread + rest)
                floor = -ceiling(spread[0] + rest[0] - centre[0])
                slack = ceiling(top.max(axis=-1) - np.fmax.reduce(centre + spread, axis=-1))
                roughness = slack + 0.02 * ceiling(spread).max(axis=-1)
                pieces = np.array([box.log_volume for box in boxes]) - d * log(self.pieces)
                upper = ceiling(np.logaddexp.reduce(top[0], axis=-1) + pieces) + 1e-6
                lower = np.logaddexp.reduce(floor, axis=-1) + pieces
                peak = np.fmax.reduce(centre[0], axis=-1) + pieces
            for i, box in enumerate(boxes):
                box.upper, box.lower, box.peak = float(upper[i]), float(lower[i]), float(peak[i])
                box.slack, box.roughness = float(slack[0, i]), roughness[-d:, i]
                box.blur = float(slack[1, i]) if box.clusters else 0.0

    def on_ellipses(self, tame: list[Box], axes: Sequence[bool]) -> None:
        """The constants of the Gauss error, along the axes that need them."""
        d, cover = self.dimensions, self.cover
        for boxes in self._in_batches(tame, len(cover.centres) * self.pieces ** (d - 1)):
            volumes = np.array([[box.log_volume - log(2)] for box in boxes])
            for j, wanted in enumerate(axes):
                constants = [None] * len(boxes)
                if wanted:
                    offsets = [cover.centres if i == j else self._offsets for i in range(d)]
                    radii = [self._along(j, cover.radii) if i == j else 1 / self.pieces for i in range(d)]
                    model = self._model(boxes, offsets, radii)
                    with np.errstate(all="ignore"):
                        top = ceiling(model.c.real + model.radius)
                    top = np.broadcast_to(top, (len(boxes), *map(len, offsets)))
                    maxima = top.max(axis=tuple(i + 1 for i in range(d) if i != j))
                    constants = list(ellipses.log_constants(cover, maxima) + volumes)
                for box, constant in zip(boxes, constants, strict=True):
                    box.constants.append(constant)

    def envelop(self, box: Box) -> None:
        """Bound a box by real intervals, which need it neither small nor bounded."""
        below, over = box.envelope = self.f.envelope_integral(box.sides)
        self.operations += 1000 * self.f.clustered_cost
        if below == arb.pos_inf() or over == arb.neg_inf():
            names = " and ".join(self.f.axes[j].parameter.name for j in box.unbounded)
            raise Divergent(f"the integral over {names} diverges")
        if below.is_finite() and over.is_finite():
            size = abs(below).max(abs(over)).upper()
            bound = -inf if size.is_zero() else float(ceiling(max(float(size.log().upper()), -1e300)))
            box.upper = min(box.upper, bound)

    def _grid(self, boxes: Sequence[Box], offsets: Sequence[Array]) -> tuple[list[Array], list[Array]]:
        """Points at these offsets in [−1, 1] along each axis of each box, and the half-widths."""
        lo, hi = np.array([box.sides for box in boxes]).T.reshape(
            (2, self.dimensions, -1) + (1,) * self.dimensions
        )
        halves = (hi - lo) / 2
        points = [(hi[j] + lo[j]) / 2 + halves[j] * self._along(j, o) for j, o in enumerate(offsets)]
        return points, list(halves)

    def _along(self, j: int, values: Array) -> Array:
        return np.reshape(values, [-1 if i == j else 1 for i in range(-1, self.dimensions)])

    def _model(self, boxes: Sequence[Box], offsets: Sequence[Array], radii: Sequence[Array]) -> Taylor:
        centres, halves = self._grid(boxes, offsets)
        self.operations += (
            len(boxes)
            * prod(map(len, offsets))
            * (self.f.clustered_cost if boxes[0].clusters else self.f.cost)
        )
        # The last term covers the rounding of a centre that lies near 0 in a wide box.
        return self.f.log_modulus(
            centres, [h * (r + 2.0**-40) for h, r in zip(halves, radii, strict=True)], boxes[0].clusters
        )

    def _in_batches(self, boxes: list[Box], discs: int) -> Iterator[list[Box]]:
        size = max(1, ELEMENTS_AT_ONCE // (discs * self.f.breadth))
        kinds = [[box for box in boxes if box.clusters == clusters] for clusters in (True, False)]
        return (alike[i : i + size] for alike in kinds for i in range(0, len(alike), size))


def ceiling(x: Array) -> Array:
    """Rounded upwards, with failure as +∞."""
    with np.errstate(all="ignore"):
        return np.where(np.isfinite(x), x + 2.0**-48 * np.abs(x), inf)
