"""An integrand on all of ℝᵈ, in floats."""

from itertools import product
from math import inf, log

import numpy as np
import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.arithmetics import floats
from symbayes.evaluate.closed import Closed
from symbayes.evaluate.functions import function_of, program_of
from symbayes.evaluate.quadrature.ascent import Points
from symbayes.evaluate.quadrature.charts import chart

WIDE = 4.0  # the sd of scattered points, in the logarithm of each parameter's size
AT_ONCE = 15_000  # values in one array; the allocator gives larger ones fresh pages each time


class Unconstrained:
    """Its coordinates x are those of the chart, u, but for a parameter that already runs over the whole
    line. That is left as it is, x = sinh u, so that a straight ridge stays straight."""

    def __init__(self, integral: Expr, closed: Closed) -> None:
        self.chart = chart(integral, ("both ends",) * len(integral.limits))
        self.whole = np.array([(lo, hi) == (-sp.oo, sp.oo) for _, lo, hi in integral.limits])
        self.dimensions = len(self.whole)
        symbols, formula = [axis.symbol for axis in self.chart.axes], floats.logarithm(self.chart.integrand)
        self._log, self._sign = (
            function_of(e, symbols, floats.Floats(1), closed)
            for e in (formula, floats.sign(self.chart.integrand))
        )
        self.cost = program_of(formula).size(lambda loop: len(closed.rows(loop)[1]))
        self.operations = 0
        rows = max((len(column.content) for column in self.chart.integrand.atoms(nt.Column)), default=1)
        self._step = AT_ONCE // min(rows, floats.ROWS_AT_ONCE)

    def u_of(self, x: Points) -> Points:
        return np.where(self.whole, np.arcsinh(x), x)

    def x_of(self, u: Points) -> Points:
        return np.where(self.whole, np.sinh(u), u)

    def _stretch(self, x: Points) -> Points:
        return np.log1p(x[:, self.whole] ** 2).sum(axis=1) / 2  # type: ignore[no-any-return]

    def log_in_u(self, u: Points) -> Points:
        self.operations += len(u) * self.cost
        parts = (u[i : i + self._step] for i in range(0, len(u), self._step))
        values = np.concatenate([self._log(*np.exp(part).T) + np.zeros(len(part)) for part in parts])
        return np.where(np.isfinite(values), values, -inf)

    def log_size(self, x: Points) -> Points:
        return np.fmax(self.log_in_u(self.u_of(x)) - self._stretch(x), -inf)

    def sign(self, x: Points) -> Points:
        return np.nan_to_num(self._sign(*np.exp(self.u_of(x)).T)) + np.zeros(len(x))  # type: ignore[no-any-return]

    def scattered(self, random: np.random.Generator, count: int) -> Points:
        return self.x_of(random.normal(0, WIDE, (count, self.dimensions)))

    def log_scatter(self, x: Points) -> Points:
        return -np.square(self.u_of(x)).sum(axis=1) / (2 * WIDE**2) - self._stretch(x)  # type: ignore[no-any-return]

    def falls_off(self, u: Points, radius: float = 64) -> bool:
        """From a point, along each axis and two diagonals: r f must halve as the radius r is quadrupled."""
        directions = np.vstack([np.eye(self.dimensions), np.ones(self.dimensions)])
        steps = np.array([sign * r * directions for r, sign in product([radius, 4 * radius], [1, -1])])
        near, far = self.log_in_u(u + steps.reshape(-1, self.dimensions)).reshape(2, -1)
        return bool(np.all((far <= near - log(8)) | (far < -1e12)))  # there, rounding hides a fall
