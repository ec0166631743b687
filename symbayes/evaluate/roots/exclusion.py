"""The proof that a log-density has no local maximum above a level, but for some known peaks.

The region is divided into boxes that overlap by a hair. A box is excluded if it lies outside the region,
or below the level, or where a known peak is the only one; or if from each of its points some step that
stays inside leads higher. A supremum at infinity or at a pole is caught too: no step may lead out to it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from symbayes import progress
from symbayes.evaluate.arithmetics.intervals import Interval, exactly, of_number
from symbayes.evaluate.arithmetics.taylor import Array
from symbayes.evaluate.roots.boxes import Bounds, Box, Terrain, dot
from symbayes.evaluate.roots.numbers import run
from symbayes.evaluate.roots.peak import Peak

MAX_VARIABLES = 4
MAX_OPERATIONS, MAX_ROUNDS, MAX_BOXES, MAX_ENVELOPES = 6e7, 80, 40_000, 1500
FEWEST, AT_ONCE = 128, 2048  # boxes; fewer cost as much, and more leave the processor's cache
FINEST, FARTHEST = 2.0**-40, 500.0  # along an axis
LOOSE = 1000.0  # a bound this far above the level is worth an envelope
REACHES = 4.0 ** -np.arange(-1, 12)  # from a peak, in its widths


@dataclass(frozen=True)
class Axis:
    """A range laid along the whole line, so that halving reaches its ends and its far parts quickly."""

    lo: float
    hi: float
    centre: float
    width: float

    def point(self, u: Array) -> Array:
        """It only has to keep neighbouring boxes joined, so its rounding does no harm."""
        if self.lo == -inf:
            return self.centre + self.width * np.sinh(u) if self.hi == inf else self.hi - np.exp(-u)
        if self.hi == inf:
            return self.lo + np.exp(u)
        share = (self.hi - self.lo) / (1 + np.exp(np.abs(u)))
        return np.where(u < 0, self.lo + share, self.hi - share)

    def side(self, ends: Array) -> Interval:
        lo, hi = self.point(ends[:, 0]), self.point(ends[:, 1])
        lo, hi = np.nextafter(np.minimum(lo, hi), -inf), np.nextafter(np.maximum(lo, hi), inf)
        return Interval(np.maximum(lo, self.lo), np.minimum(hi, self.hi))


def rivals(terrain: Terrain, peaks: Sequence[Peak], depth: float) -> Array:
    """A point in each box that may hold another local maximum, less than `depth` below the highest.

    So none is a proof. The likeliest come first.
    """
    alone = [zone for peak in peaks if (zone := _alone(terrain, peak))]
    places, widths = [*peaks[0].floats().values()], _widths(peaks[0])
    axes = [Axis(*ends, x, w) for ends, x, w in zip(terrain.ranges, places, widths, strict=True)]
    top = float(of_number(peaks[0].height()).lo)
    boxes = np.array([[[-inf, inf, 0.0]] * terrain.size])  # on each axis: the two ends, and the cuts so far
    scores, heights, stuck = np.ones((1, terrain.size)), np.zeros(1), []
    spent, envelopes = 0, MAX_ENVELOPES
    for step in range(MAX_ROUNDS):
        far = (boxes[..., 0] > FARTHEST) | (boxes[..., 1] < -FARTHEST)
        hopeless = len(boxes) > MAX_BOXES or far.any()
        if hopeless or (spent := spent + 2 * len(boxes) * terrain.cost) > MAX_OPERATIONS:
            break
        final = (boxes[..., 1] - boxes[..., 0] < FINEST).any(axis=1)
        stuck.append((boxes[final], heights[final]))
        if not len(boxes := boxes[~final]):
            heights = heights[~final]
            break
        boxes = _divided(boxes, scores[~final])
        progress.advance("excluding other modes", step)
        kept = []
        for part in np.array_split(boxes, -(-len(boxes) // AT_ONCE)):
            box = [axis.side(part[:, j]) for j, axis in enumerate(axes)]
            room = terrain.room(box)
            bounds = terrain.bounds(box, room)
            top = max(top, float(np.max(bounds.least)))
            level = np.nextafter(top - depth, -inf)
            left = ~(_is_excluded(terrain, box, room, bounds, alone) | (bounds.value.hi < level))
            loose = np.where(
                _is_far(part), bounds.value.hi > level + LOOSE, (bounds.value.hi == inf) & (step > 3)
            )
            for i in np.flatnonzero(left & loose)[:envelopes]:
                left[i] = not terrain.is_below([(side.lo[i], side.hi[i]) for side in box], float(level))
                envelopes -= 1
            kept.append(
                (part[left], _scores(box, bounds)[left], np.broadcast_to(bounds.least, left.shape)[left])
            )
        boxes, scores, heights = map(np.concatenate, zip(*kept, strict=True))
    boxes, heights = map(np.concatenate, zip(*stuck, (boxes, heights), strict=True))
    middles = _middles(boxes[..., 0], boxes[..., 1])[np.argsort(-heights, kind="stable")]
    return np.array([axis.point(u) for axis, u in zip(axes, middles.T, strict=True)]).T


def _is_excluded(terrain: Terrain, box: Box, room: Box, bounds: Bounds, alone: Sequence[Box]) -> Array:
    excluded = np.zeros(len(box[0].lo), bool)
    for wall in room:
        excluded |= wall.hi < 0
    for zone in alone:
        excluded |= np.all([(z.lo <= x.lo) & (x.hi <= z.hi) for x, z in zip(box, zone, strict=True)], axis=0)
    for v in terrain.directions:
        forward, back = (terrain.is_open(box, [way * step for step in v], room) for way in (1, -1))
        slope, bend = bounds.slope(v), bounds.bend(v, v)
        excluded |= forward & (slope.lo > 0) | back & (slope.hi < 0) | forward & back & (bend.lo > 0)
    if terrain.size > 1:  # a saddle curves upwards along the last eigenvector
        shape = excluded.shape
        middle = [[np.broadcast_to(h.lo / 2 + h.hi / 2, shape) for h in row] for row in bounds.hessian]
        up: Array = np.linalg.eigh(np.nan_to_num(np.array(middle).T, posinf=0, neginf=0))[1][..., -1].T
        clear = np.all([np.isfinite(x.hi - x.lo) for x in box], axis=0) & np.all(
            [w.lo > 0 for w in room], axis=0
        )
        excluded |= clear & (bounds.bend(up, up).lo > 0)
    return excluded


def _alone(terrain: Terrain, peak: Peak) -> Box | None:
    """The largest box tried about a peak in which it is the only local maximum.

    There the density falls away from each wall that the peak meets with a slope, so any maximum lies on
    those walls; and along them it is strictly concave, by Gershgorin's theorem in the peak's own metric.
    """
    land, chart = terrain.land, _chart(terrain, peak)
    places = [of_number(run(lambda bits, x=x: peak.value(x, bits))) for x in land.variables]  # type: ignore[misc]
    box = [
        (x + Interval(-w * REACHES, w * REACHES)) & Interval(*ends)
        for x, w, ends in zip(places, _widths(peak), terrain.ranges, strict=True)
    ]
    room = terrain.room(box)
    bounds, only = terrain.bounds(box, room), np.ones(len(REACHES), bool)
    for wall, value in zip(land.walls, room, strict=True):
        only &= (wall in peak.face.touched) | (value.lo > 0)
    for i in peak.steep:
        only &= bounds.slope(chart[i]).hi < 0
    metric: Array = np.linalg.inv(np.linalg.cholesky(_curvature(peak))) if peak.bell else []
    basis = [[dot([chart[i][j] for i in peak.bell], row) for j in range(terrain.size)] for row in metric]
    for v in basis:
        others = (bounds.bend(v, w) for w in basis if w is not v)
        only &= sum((exactly(np.maximum(-x.lo, x.hi)) for x in others), bounds.bend(v, v)).hi < 0
    return [Interval(side.lo[i], side.hi[i]) for side in box] if only[i := int(np.argmax(only))] else None


def _chart(terrain: Terrain, peak: Peak) -> list[list[Interval]]:
    """How the variables move with each coordinate of the peak's face."""
    face = peak.face
    return [[of_number(terrain.closed(e.diff(s))) for e in face.chart.values()] for s in face.coordinates]


def _curvature(peak: Peak) -> Array:
    return np.array([[*map(float, row)] for row in run(peak.curvature)])


def _widths(peak: Peak) -> Array:
    """Roughly, along each variable."""
    face, own = peak.face, np.zeros(len(peak.face.coordinates))
    if peak.bell:
        own[peak.bell] = np.diag(np.linalg.inv(_curvature(peak))) ** 0.5
    slopes = [float(run(lambda bits, i=i: peak.slope(i, bits))) for i in peak.steep]  # type: ignore[misc]
    own[peak.steep] = 1 / np.maximum(slopes, 1e-100)  # a slope may underflow
    moves = [[peak.land.constant(e.diff(s)) for s in face.coordinates] for e in face.chart.values()]
    return np.abs(np.array(moves, float)) @ own


def _is_far(boxes: Array) -> Array:
    return np.isinf(boxes[..., :2]).any(axis=(1, 2))


def _scores(box: Box, bounds: Bounds) -> Array:
    """How much each side adds to the doubt in the value."""
    doubts = [(g.hi - g.lo) * (x.hi - x.lo) for g, x in zip(bounds.gradient, box, strict=True)]
    return np.clip(np.nan_to_num(np.array(doubts).T, nan=inf), 1e-300, 1e100)


def _middles(lo: Array, hi: Array) -> Array:
    outer = np.where(lo == -inf, np.where(hi == inf, 0, 2 * np.minimum(hi, -1)), 2 * np.maximum(lo, 1))
    return np.where(np.isfinite(hi - lo), (lo + hi) / 2, outer)


def _divided(boxes: Array, scores: Array) -> Array:
    """Each box is halved along its worst side, again and again while they are few. No side lags far."""
    while True:
        cuts, rows = boxes[..., 2], np.arange(len(boxes))
        lagging = cuts.max(axis=1) - cuts.min(axis=1) > np.where(scores.max(axis=1) < 1e90, 24, 1)
        j = np.where(lagging, cuts.argmin(axis=1), scores.argmax(axis=1))
        middles = _middles(boxes[rows, j, 0], boxes[rows, j, 1])
        boxes[rows, j, 2], scores[rows, j] = cuts[rows, j] + 1, scores[rows, j] / 4
        lower, upper = boxes.copy(), boxes.copy()
        lower[rows, j, 1] = upper[rows, j, 0] = middles
        boxes, scores = np.concatenate([lower, upper]), np.concatenate([scores, scores])
        if len(boxes) >= FEWEST:
            return boxes
