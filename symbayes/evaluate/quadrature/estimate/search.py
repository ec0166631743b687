"""Where an integrand's mass lies: a scan, and climbs from its local maxima."""

from dataclasses import dataclass
from math import inf, log

import numpy as np
from flint import arb
from sympy import Expr

from symbayes.evaluate.arithmetics.grids import BALL_GRID
from symbayes.evaluate.closed import Closed
from symbayes.evaluate.functions import function_of
from symbayes.evaluate.quadrature.ascent import Points, climb, widths_at
from symbayes.evaluate.quadrature.unconstrained import Unconstrained

REACH = 128.0  # in u; beyond it a few powers of eᵘ overflow a float
SCAN_POINTS, SCAN_OPERATIONS = {1: 4096, 2: 128**2, 3: 40**3}, 3e8
SLOWNESS = 100  # of Arb beside floats
MOST_CLIMBS = 128


@dataclass(frozen=True)
class Mode:
    centre: Points
    widths: Points
    log_mass: float  # roughly


class Scout(Unconstrained):
    """Rough values in u: in floats, or in Arb's midpoints where floats cannot be trusted."""

    def __init__(self, integral: Expr, closed: Closed) -> None:
        super().__init__(integral, closed)
        self._in_arb = function_of(
            self.chart.integrand, [a.symbol for a in self.chart.axes], BALL_GRID, closed
        )
        self.reach = REACH

    def _slowly(self, u: Points) -> tuple[Points, Points]:
        self.operations += len(u) * self.cost * SLOWNESS
        values = self._in_arb(*np.exp(np.frompyfunc(arb, 1, 1)(u)).T)
        balls = [*map(arb, np.broadcast_to(np.asarray(values, object), len(u)))]
        logs = [float(abs(x).log()) if x > 0 or x < 0 else -inf for x in balls]
        return np.fmax(logs, -inf), np.array([-1.0 if x < 0 else 1.0 for x in balls])

    def log_in_u(self, u: Points) -> Points:
        values = super().log_in_u(u)
        if (far := np.abs(u).max(axis=1) >= self.reach).any():
            values[far] = self._slowly(u[far])[0]
        return values

    def signed_logs(self, u: Points) -> tuple[Points, Points]:
        return (
            self._slowly(u) if np.abs(u).max() >= self.reach else (self.log_in_u(u), self.sign(self.x_of(u)))
        )

    def modes(self) -> list[Mode]:
        """The heaviest first. Floats are given up if they are wrong at their own mode, or at the origin."""
        modes = self._modes()
        u = np.array([np.full(self.dimensions, 0.1), *(mode.centre for mode in modes[:1])])
        rough, fine = self.log_in_u(u), self._slowly(u)[0]
        if modes and abs(rough[1] - fine[1]) < 1e-7 and not (rough[0] == -inf and fine[0] > fine[1] - 700):
            return modes
        self.reach = 0.0
        return self._modes()

    def _modes(self) -> list[Mode]:
        cost, d = self.cost * (1 if self.reach else SLOWNESS), self.dimensions
        count = max(9, int(min(SCAN_POINTS[d], SCAN_OPERATIONS / cost) ** (1 / d)))
        line = np.sinh(np.linspace(-1, 1, count) * np.arcsinh(REACH - 1)) + 0.01
        grid = np.stack(np.meshgrid(*[line] * d, indexing="ij"), axis=-1)
        values = self.log_in_u(grid.reshape(-1, d)).reshape(grid.shape[:-1])
        padded, inner = np.pad(values, 1, constant_values=-inf), (slice(1, -1),) * d
        neighbours = [np.roll(padded, step, axis)[inner] for axis in range(d) for step in (-1, 1)]
        tops = (values >= np.max(neighbours, axis=0)) & (values > -inf)
        starts = grid[tops][np.argsort(-values[tops])[: MOST_CLIMBS if self.reach else 8]]
        return self._distinct(*climb(self.log_in_u, starts)) if len(starts) else []

    def _distinct(self, ends: Points, heights: Points) -> list[Mode]:
        modes: list[Mode] = []
        for i in np.argsort(-heights):
            known = any(np.all(np.abs(ends[i] - mode.centre) < 2 * mode.widths) for mode in modes)
            if not known and heights[i] > heights.max() - 3000:
                widths = np.minimum(widths_at(self.log_in_u, ends[i], heights[i]), 4)
                modes.append(
                    Mode(ends[i], widths, float(heights[i] + np.log(widths).sum() + self.dimensions * log(2)))
                )
        return sorted(modes, key=lambda mode: -mode.log_mass)
