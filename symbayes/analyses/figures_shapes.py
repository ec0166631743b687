"""A posterior as it is, beside the shape that Laplace's method gives it. All in floats."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import sympy as sp
from sympy import Expr

from symbayes.analyses.figures_marginals import Array, Hill, Marginal, ends, marginals
from symbayes.derive.laplace import series
from symbayes.derive.laplace.integrand import Part
from symbayes.errors import OutOfReach
from symbayes.evaluate.roots import Landscape, Maxima, Peak
from symbayes.evaluate.roots.numbers import run


@dataclass(frozen=True)
class Bell:
    """One mode's share of a variable's approximate density: a Gaussian, half of one, or an exponential."""

    mass: float
    centre: float
    width: float
    side: int = 0  # of the centre that it lies on, if the centre is at a wall
    steep: bool = False

    def density(self, x: Array) -> Array:
        z = (x - self.centre) / self.width
        shape = np.exp(-np.abs(z)) if self.steep else np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
        return (
            self.mass / self.width * shape * (1 if not self.side else (z * self.side >= 0) * (2 - self.steep))
        )


@dataclass(frozen=True)
class Shape:
    true: Marginal
    bells: tuple[Bell, ...]  # their masses are shares of the true mass, where that is known
    ends: tuple[float, float]
    scaled: bool


def shapes(part: Part, found: Maxima) -> dict[Expr, Shape]:
    land = part.land
    hills = [*map(_hill, found.peaks), *(guessed_hill(land, top.point) for top in found.unproved[:3])]
    if not hills:
        raise OutOfReach("the density has no top")
    true = marginals(land, hills)
    peaks = [] if found.spoiled else found.peaks
    logs = np.array([float(p.height() + run(lambda bits, p=p: series.volume(p, bits).log())) for p in peaks])  # type: ignore[misc]
    masses = np.exp(logs - (np.logaddexp.reduce(logs) if true.log_mass is None else true.log_mass))
    return {
        x: Shape(marginal, _bells(x, peaks, masses), ends(land, x), true.log_mass is not None)
        for x, marginal in true.of.items()
    }


def guessed_hill(land: Landscape, point: dict[Expr, float] | None = None) -> Hill:
    """For a density with no curvature to go by. Without a point, every range must be finite."""
    lo, hi = np.array([ends(land, x) for x in land.variables]).T
    centre = (lo + hi) / 2 if point is None else np.array([point[x] for x in land.variables])
    width = np.minimum((hi - lo) / 8, np.inf if point is None else np.abs(centre) / 4 + 1e-3)
    return Hill(centre, np.diag(width**2))


def _chart(peak: Peak) -> Array:
    """How each variable moves with each coordinate of the peak's face."""
    rows = [[e.diff(s) for s in peak.face.coordinates] for e in peak.face.chart.values()]
    return np.array([[float(d) if d.is_Number else peak.land.constant(d) for d in row] for row in rows])


def _hill(peak: Peak) -> Hill:
    size, chart = len(peak.land.limits), _chart(peak)
    spread = np.zeros((size, size))
    if peak.bell:
        spread[np.ix_(peak.bell, peak.bell)] = run(lambda bits: _floats(series.inverse(peak.curvature(bits))))
    for i in peak.steep:
        spread[i, i] = float(run(lambda bits, i=i: peak.slope(i, bits))) ** -2  # type: ignore[misc]
    return Hill(np.array([*peak.floats().values()]), chart @ spread @ chart.T)


def _floats(rows: Sequence[Sequence[sp.Expr]]) -> list[list[float]]:
    return [[*map(float, row)] for row in rows]


def _bells(x: Expr, peaks: Sequence[Peak], masses: Array) -> tuple[Bell, ...]:
    """None, if at some mode the variable runs slantwise into a wall."""
    bells = []
    for peak, mass in zip(peaks, masses, strict=True):
        i, hill, free = peak.land.variables.index(x), _hill(peak), len(peak.face.free)
        moves = _chart(peak)[i]
        across = [j for j in np.flatnonzero(moves) if j >= free]
        if across and np.count_nonzero(moves) > 1:
            return ()
        side, steep = (int(np.sign(moves[across[0]])), across[0] in peak.steep) if across else (0, False)
        bells.append(Bell(mass, hill.centre[i], np.sqrt(hill.covariance[i, i]), side, steep))
    return tuple(bells)
