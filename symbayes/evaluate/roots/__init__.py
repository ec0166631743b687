"""The local maxima of a log-density. A search in floats proposes them, and proofs dispose.

Each peak is proved to be a strict local maximum. What is proved of the others, `Maxima` says.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cmp_to_key
from math import log
from typing import TYPE_CHECKING

from sympy import Expr

from symbayes import notation as nt
from symbayes.errors import OutOfReach
from symbayes.evaluate.roots.landscape import Flaw, Landscape, NoPeak
from symbayes.evaluate.roots.peak import Peak
from symbayes.precision import precision

if TYPE_CHECKING:
    from symbayes.evaluate.roots.climb import Summit

__all__ = ["Landscape", "Maxima", "NoPeak", "Peak", "Unproved", "joined", "maxima"]

MAX_VARIABLES = 120
MAX_PEAKS = 200
DEPTH = 30 * log(10)  # a peak this far below the highest, in the log-density, is left out
ROUNDS = 4  # of searching where a proof has failed
TIE_BITS = 384


@dataclass(frozen=True)
class Unproved:
    """A top of the density that is no regular peak: a ridge, a cusp or a pole."""

    flaw: Flaw
    point: dict[Expr, float]
    height: float
    involved: tuple[Expr, ...] = ()  # the variables along a ridge, or the walls at fault


@dataclass(frozen=True)
class Maxima:
    peaks: Sequence[Peak]  # highest first
    unproved: Sequence[Unproved]  # highest first
    highest: bool  # it is proved that no point is higher than the first peak
    complete: bool  # and that there is no other local maximum within DEPTH of it
    settled: bool = True  # if not, there are too many peaks to list, or two searches list different ones

    @property
    def spoiled(self) -> bool:
        """Whether the highest top is not among the proved peaks."""
        if not self.peaks or not self.unproved:
            return not self.peaks
        top = float(self.peaks[0].height())
        return self.unproved[0].height > top - _tolerance(top)


def maxima(land: Landscape, density: Expr | None) -> Maxima:
    """Those on the boundary too.

    `density` is the exponential of the log-density, or None where that is proved concave on a convex region.
    """
    from symbayes.evaluate.roots.climb import climb  # NumPy is slow to load

    if len(land.limits) > MAX_VARIABLES:
        raise OutOfReach(
            f"{len(land.limits)} parameters are tied together, past the limit of {MAX_VARIABLES}"
        )
    found = _with(Maxima([], [], False, False), land, climb(land))
    if density is None:
        return Maxima(found.peaks[:1], [], True, True) if found.peaks else found
    with suppress(OutOfReach):  # a function that has no bounds on boxes
        found = _excluding(found, land, density, DEPTH)
        found = found if found.complete else _excluding(found, land, density, 0.0)
    if found.complete or found.spoiled:
        return found
    jumps = (jump for e in (land.log_density, *land.walls) for jump in e.atoms(nt.Indicator))
    if not found.highest and any(map(nt.parameters_of, jumps)):
        raise OutOfReach("the density has a jump, at which it may be higher than at any peak")
    second = _with(Maxima([], [], False, False), land, climb(land, seed=1))
    if not found.highest and (second.spoiled or not _as_high(found.peaks[0], second.peaks[0])):
        raise OutOfReach("the density has many modes, and two searches do not agree on the highest")
    same = all(any(map(p.coincides, b.peaks)) for a, b in [(found, second), (second, found)] for p in a.peaks)
    return replace(found, settled=found.settled and same)


def _excluding(found: Maxima, land: Landscape, density: Expr, depth: float) -> Maxima:
    """With the proof that there is no other peak within `depth`, or with those that its failure shows."""
    import numpy as np

    from symbayes.evaluate.roots import boxes, exclusion
    from symbayes.evaluate.roots.climb import climb

    for _ in range(ROUNDS):
        if found.spoiled or len(land.limits) > exclusion.MAX_VARIABLES or (depth and not found.settled):
            break
        with precision(boxes.BITS), np.errstate(all="ignore"):
            left = exclusion.rivals(boxes.Terrain(land, density), found.peaks, depth)
        if not len(left):
            return replace(
                found, highest=True, complete=bool(depth), unproved=[] if depth else found.unproved
            )
        before, found = found, _with(found, land, climb(land, starts=left))
        if found.peaks == before.peaks:
            break
    return found


def _with(found: Maxima, land: Landscape, summits: Iterable["Summit"]) -> Maxima:
    """With the tops of a search, which come highest first."""
    peaks, unproved, settled = list(found.peaks), list(found.unproved), found.settled
    top = max((float(peak.height()) for peak in peaks), default=-float("inf"))
    for summit in summits:
        if summit.height < top - DEPTH - 1:
            break
        if len(peaks) + len(unproved) > MAX_PEAKS and summit.height < top - _tolerance(top):
            settled = False
            break
        if any(abs(summit.height - u.height) < _tolerance(u.height) for u in unproved):
            continue  # another point of one ridge
        try:
            if not any(map((peak := _proved(land, summit)).coincides, peaks)):
                peaks, top = [*peaks, peak], max(top, float(peak.height()))
            if len(peaks) > 2 * MAX_PEAKS:
                raise OutOfReach(f"the density has more equal modes than the limit of {MAX_PEAKS}")
        except NoPeak as failure:
            involved = failure.involved or (summit.flattest if failure.flaw == "singular" else summit.walls)
            height = float("inf") if failure.flaw == "unbounded" else summit.height
            unproved.append(Unproved(failure.flaw, summit.point, height, involved))
            if not peaks:
                break
    return joined([Maxima(peaks, unproved, False, False, settled)])


def joined(parts: Sequence[Maxima]) -> Maxima:
    """Of one density, on regions that lie apart."""
    peaks = sorted((peak for part in parts for peak in part.peaks), key=cmp_to_key(_precedence))
    peaks = [peak for peak in peaks if not peak.height() < peaks[0].height() - DEPTH]
    unproved = sorted((top for part in parts for top in part.unproved), key=lambda u: -u.height)
    flags = zip(*((part.highest, part.complete, part.settled) for part in parts), strict=True)
    return Maxima(peaks, unproved, *map(all, flags))


def _precedence(a: Peak, b: Peak) -> int:
    """The higher first. Of two whose heights agree to a hundred digits, that with the lower coordinates."""
    for bits in (128, TIE_BITS):
        if not a.height(bits).overlaps(b.height(bits)):
            return -1 if a.height(bits) > b.height(bits) else 1
    return -1 if [*a.floats().values()] < [*b.floats().values()] else 1


def _as_high(a: Peak, b: Peak) -> bool:
    return bool(a.height().overlaps(b.height()))


def _tolerance(height: float) -> float:
    return 1e-6 + 1e-12 * abs(height)


def _proved(land: Landscape, summit: "Summit") -> Peak:
    """Floats cannot tell a point on a wall from one very near it, so the proof may correct the list."""
    walls = set(summit.walls)
    for last in (False, False, True):
        try:
            return Peak(land, land.face([w for w in land.walls if w in walls]), summit.point)
        except NoPeak as failure:
            if last or failure.flaw not in ("outside", "no maximum") or not failure.involved:
                raise
            walls ^= set(failure.involved)
    raise AssertionError
