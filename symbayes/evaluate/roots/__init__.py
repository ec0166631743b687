"""The local maxima of a log-density: found in floats, then proved in balls.

Each peak is proved to be a strict local maximum. That there is no other is not proved.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sympy import Expr

from symbayes.errors import OutOfReach
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.roots.landscape import Flaw, Landscape, Limits, NoPeak
from symbayes.evaluate.roots.peak import Peak

if TYPE_CHECKING:
    from symbayes.evaluate.roots.climb import Summit

__all__ = ["Landscape", "Maxima", "NoPeak", "Peak", "Unproved", "maxima"]

MAX_VARIABLES = 120
MAX_PEAKS = 48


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
    unproved: Sequence[Unproved] = ()  # highest first
    starts: int = 0  # of the search; 0 if algebra has shown that these are all

    @property
    def spoiled(self) -> bool:
        """Whether the highest top is not among the proved peaks."""
        if not self.peaks or not self.unproved:
            return not self.peaks
        top = float(self.peaks[0].height())
        return self.unproved[0].height > top - _tolerance(top)


def maxima(
    log_density: Expr, limits: Limits, evaluator: Evaluator, constraints: Sequence[Expr] = ()
) -> Maxima:
    """The maxima within the limits, where every constraint is 0 or more; those on the boundary too.

    `peaks[0].point()` gives the highest one's coordinates as expressions that the evaluator can measure.
    """
    from symbayes.evaluate.roots.climb import climb  # NumPy is slow to load

    if len(limits) > MAX_VARIABLES:
        raise OutOfReach(f"{len(limits)} parameters are tied together, past the limit of {MAX_VARIABLES}")
    land = Landscape(log_density, limits, evaluator, tuple(constraints))
    summits, starts = climb(land)
    peaks: list[Peak] = []
    unproved: list[Unproved] = []
    for summit in summits:
        if any(abs(summit.height - u.height) < _tolerance(u.height) for u in unproved):
            continue  # another point of one ridge
        try:
            peak = _proved(land, summit)
            peaks += [peak] * (not any(map(peak.coincides, peaks)))
        except NoPeak as failure:
            involved = failure.involved or (summit.flattest if failure.flaw == "singular" else summit.walls)
            height = float("inf") if failure.flaw == "unbounded" else summit.height
            unproved.append(Unproved(failure.flaw, summit.point, height, involved))
            if not peaks:
                break
        if len(peaks) > MAX_PEAKS:
            raise OutOfReach(f"the density has more modes than the limit of {MAX_PEAKS}")
    return Maxima(ordered(peaks), sorted(unproved, key=lambda u: -u.height), starts)


def ordered(peaks: Sequence[Peak]) -> list[Peak]:
    """Highest first; of equal ones, that with the lower coordinates."""
    if len(peaks) < 2:
        return list(peaks)
    top = max(peak.height().mid() for peak in peaks)
    return sorted(peaks, key=lambda p: (round(float(top - p.height()), 12), [*p.floats().values()]))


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
