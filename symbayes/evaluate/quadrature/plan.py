"""The division of a domain into boxes, each either negligible or tame enough for a Gauss rule.

Every box carries a proved bound on its share of the integral, and the boxes with the largest bounds are
divided first. So a peak is found because it cannot be excluded, however narrow and far off it is.
"""

from dataclasses import replace
from itertools import pairwise, product
from math import inf, isfinite, log, prod

import numpy as np

from symbayes import progress
from symbayes.evaluate.quadrature import ellipses
from symbayes.evaluate.quadrature.guesses import guess, is_last_sight
from symbayes.evaluate.quadrature.integrand import Integrand
from symbayes.evaluate.quadrature.survey import Box, Survey

MAX_BOXES = 30_000
MAX_OPERATIONS, GUESS_OPERATIONS = 1e9, 4e5
FARTHEST = 2.0**32  # in u, for a tail that has a finite bound
FARTHEST_UNBOUNDED = 1024.0  # and for one that has none yet
PATIENCE = 2000  # boxes spent on bounds before one near the origin is guessed; at a distance u, 1/u² as many


class Unbounded(Exception):
    """Some part of the domain has no finite bound."""


class Plan:
    """With `guessing`, a part that resists bounds is judged by sampled values, and nothing is proved."""

    LIMIT = "the work limit for dividing the domain was reached"

    def __init__(self, f: Integrand, bits: int, guessing: bool = False, most_boxes: int = 0) -> None:
        self.f, self.bits, self.guessing, self.most_boxes = f, bits, guessing, most_boxes or MAX_BOXES
        self.dimensions = d = len(f.axes)
        # Finer discs give tighter bounds and so fewer nodes, which pays where a node costs much.
        if d == 1 and f.breadth <= 64:
            pieces, widest = (8, 17.0) if bits < 300 else (16, 65.0)
        else:
            pieces, widest = ((6, 3.2) if bits < 150 else (8, 8.2)) if d == 2 and f.cost > 60 else (4, 8.2)
        self.survey = Survey(f, pieces, widest)
        # A table of n nodes costs n², so at high precision more panels of lower degree are cheaper.
        self.most_points = min(
            (0.55 if widest > 4 else 0.8) * bits + 8, max(120, bits / (4 if f.cost < 300 else 2))
        )
        self.scale = -inf  # about ln ∫|f|
        self.boxes: list[Box] = []
        self.obstacle = ""
        self.made = 0
        cuts = [[a.lo, *(u for u in (-2.0, 2.0) if a.logarithmic and u < a.hi), a.hi] for a in f.axes]
        self._divide(
            self._unmirrored([Box(sides, clusters=f.has_clusters) for sides in product(*map(pairwise, cuts))])
        )

    def log_tolerance(self, bits: int, boxes: int) -> float:
        return self.scale - bits * log(2) - log(boxes)

    def points(self, box: Box, log_tolerance: float) -> list[float]:
        """The Gauss points that each axis needs. A polynomial is integrated exactly."""
        share = log_tolerance - log(self.dimensions)
        bounded = (
            inf if c is None else ellipses.points_needed(self.survey.cover, c, share) for c in box.constants
        )
        return [
            min(k // 2 + 1 if isfinite(k) else inf, n) for k, n in zip(self.f.degrees, bounded, strict=True)
        ]

    def _divide(self, fresh: list[Box]) -> None:
        waiting: list[Box] = []
        while True:
            self.made += len(fresh)
            self.survey.on_the_line([box for box in fresh if not box.unbounded])
            for box in fresh:
                if box.unbounded:
                    self._envelop(box)
            waiting += fresh
            self.scale = max(self.scale, float(np.logaddexp.reduce([b.lower for b in self.boxes + waiting])))
            tolerance = self.log_tolerance(self.bits, 2 * len(self.boxes + waiting) + 8)
            self.boxes += [b for b in waiting if b.upper <= tolerance]
            if not (waiting := [b for b in waiting if b.upper > tolerance]):
                return
            if self.made > self.most_boxes or self.survey.operations > MAX_OPERATIONS:
                self._give_up(waiting, self.LIMIT)
                return
            progress.advance("bounding the integrand", self.made)
            chosen = self._most_urgent(waiting)
            waiting = [b for b in waiting if b not in chosen]
            tame = [b for b in chosen if b.slack < 4 + self.bits / 4 and not b.constants]
            self.survey.on_ellipses(tame, [k > self.most_points for k in self.f.degrees])
            fresh = [half for box in chosen for half in self._settle(box, tolerance)]

    def _most_urgent(self, waiting: list[Box]) -> dict[Box, None]:
        """Until the peak has been found there is no telling what is negligible, so few are taken."""
        finite = sorted((b for b in waiting if b.upper < inf), key=lambda b: -b.upper)
        found = not finite or finite[0].upper < self.scale + 12
        few = max(6, len(finite) // 8)
        return dict.fromkeys([b for b in waiting if b.upper == inf][:64] + finite[: 256 if found else few])

    def _settle(self, box: Box, tolerance: float) -> list[Box]:
        """File the box as done, or return its parts."""
        need = self.points(box, tolerance) if box.constants else None
        affordable = (
            need and prod(need) <= self.most_points**self.dimensions and max(need) <= 1.5 * self.most_points
        )
        if (
            not affordable
            and box.envelope is None
            and box.slack > 8
            and self._may_be_negligible(box, tolerance)
        ):
            self._envelop(box)
        if affordable or box.upper <= tolerance:
            self.boxes.append(box)
            return []
        if box.blur > max(3, box.slack / 3) or box.blur == inf:
            return [Box(box.sides, box.copies)]
        j = self._open_side(box) if box.unbounded else self._roughest_side(box, need)
        (lo, hi), name = box.sides[j], self.f.axes[j].parameter.name
        if hi - lo == inf and min(abs(lo), abs(hi)) >= (FARTHEST if box.upper < inf else FARTHEST_UNBOUNDED):
            self._give_up([box], f"the tail in {name} does not fall off fast enough")
        elif hi - lo < 2.0**-46 * max(abs(lo), abs(hi), 2.0**-60):
            self._give_up([box], f"the integrand has a kink, a jump or too narrow a peak in {name}")
        elif (pair := self.f.mirror) and j in pair and box.sides[pair[0]] == box.sides[pair[1]]:
            return self._unmirrored(
                [quarter for half in box.halves(pair[0]) for quarter in half.halves(pair[1])]
            )
        else:
            return box.halves(j)
        return []

    def _may_be_negligible(self, box: Box, tolerance: float) -> bool:
        """An envelope is slow, and is wasted on a box whose sampled values are already large."""
        return (
            not box.peak > tolerance + 2
            or (box.upper == inf and min(hi - lo for lo, hi in box.sides) < 2**-8)
            or self._may_guess(box)
        )

    def _unmirrored(self, boxes: list[Box]) -> list[Box]:
        """Of a set of boxes that is its own mirror image, one of each pair."""
        if not self.f.mirror:
            return boxes
        i, j = self.f.mirror
        return [replace(b, copies=1 + (b.sides[i] < b.sides[j])) for b in boxes if b.sides[i] <= b.sides[j]]

    def _give_up(self, boxes: list[Box], obstacle: str) -> None:
        for box in boxes:
            if box.envelope is None and (box.upper == inf or len(boxes) < 500):
                self._envelop(box)
            if box.upper == inf and self.guessing:
                box.upper = self._guess(box)
            if box.upper == inf:
                raise Unbounded(obstacle)
        self.boxes += boxes
        self.obstacle = self.obstacle or obstacle

    def _envelop(self, box: Box) -> None:
        self.survey.envelop(box)
        if self._may_guess(box) and box.upper > self.scale:
            box.upper = min(box.upper, self._guess(box))

    def _guess(self, box: Box) -> float:
        may_hold_a_pole = box.upper == inf and not box.unbounded  # which takes many more samples
        self.survey.operations += GUESS_OPERATIONS * (12 if may_hold_a_pole else 1)
        return guess(self.f, box, self.scale)

    def _may_guess(self, box: Box) -> bool:
        """Samples miss a narrow peak, and bounds do not. So bounds go on for as long as they are cheap."""
        distance = max(max(lo, -hi, 1) for lo, hi in box.sides)
        return self.guessing and (
            self.made * distance**2 > PATIENCE or (bool(box.unbounded) and is_last_sight(self.f, box))
        )

    def _open_side(self, box: Box) -> int:
        """Push a tail further out, unless it is the width of the other sides that spoils its bound."""
        widths = {j: hi - lo for j, (lo, hi) in enumerate(box.sides) if j not in box.unbounded}
        if box.upper == inf and widths and max(widths.values()) > 2**-6:
            thin = tuple(
                (sum(s) / 2, sum(s) / 2 + 2**-20) if j in widths else s for j, s in enumerate(box.sides)
            )
            if all(end.is_finite() for end in self.f.envelope_integral(thin)):
                return max(widths, key=widths.__getitem__)
        return min(box.unbounded, key=lambda j: min(map(abs, box.sides[j])))

    def _roughest_side(self, box: Box, need: list[float] | None) -> int:
        widths = [hi - lo for lo, hi in box.sides]
        by_need = need if need and box.slack < 4 + self.bits / 12 else [0.0] * self.dimensions
        return max(range(self.dimensions), key=lambda j: (by_need[j], box.roughness[j], widths[j]))
