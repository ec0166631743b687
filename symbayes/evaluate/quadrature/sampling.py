"""An integral in too many dimensions for a proof: importance sampling on scrambled Sobol points."""

from math import inf

import numpy as np
import sympy as sp
from flint import arb
from scipy import special
from scipy.stats import qmc
from sympy import Expr

from symbayes import notation as nt
from symbayes import progress
from symbayes.evaluate.arithmetics import floats
from symbayes.evaluate.arithmetics.taylor import Array
from symbayes.evaluate.closed import Closed
from symbayes.evaluate.enclosure import Enclosure, Estimated
from symbayes.evaluate.functions import function_of
from symbayes.evaluate.quadrature.charts import chart
from symbayes.evaluate.quadrature.proposal import Proposal, efficiency, normalised, tempered

PARTICLES, PARTS = 2048, 10
SCRAMBLES, POINTS = 16, 1 << 13
STANDARD_ERRORS = 5
WIDE = 4.0  # the sd of the first particles, in the logarithm of each parameter's size
AT_ONCE = 1024


class Unconstrained:
    """The integrand on all of ℝᵈ. A parameter that already runs over the whole line is left as it is,
    so that a straight ridge stays straight."""

    def __init__(self, integral: Expr, closed: Closed) -> None:
        line = chart(integral, ("both ends",) * len(integral.limits))
        self.whole = np.array([(lo, hi) == (-sp.oo, sp.oo) for _, lo, hi in integral.limits])
        symbols, arithmetic = [axis.symbol for axis in line.axes], floats.Floats(1)
        self._log, self._sign = (
            function_of(e, symbols, arithmetic, closed)
            for e in (floats.logarithm(line.integrand), _sign(line.integrand))
        )

    def _inputs(self, x: Array) -> Array:
        return np.exp(np.where(self.whole, np.arcsinh(x), x)).T

    def _stretch(self, x: Array) -> Array:
        return np.log(np.hypot(1, x[:, self.whole])).sum(axis=1)

    def log_size(self, x: Array) -> Array:
        values = np.concatenate(
            [self._log(*self._inputs(x[i : i + AT_ONCE])) for i in range(0, len(x), AT_ONCE)]
        )
        return np.where(np.isfinite(values), values - self._stretch(x), -inf)

    def sign(self, x: Array) -> Array:
        return np.nan_to_num(self._sign(*self._inputs(x)))

    def scattered(self, random: np.random.Generator) -> Array:
        u = random.normal(0, WIDE, (PARTICLES, len(self.whole)))
        return np.where(self.whole, np.sinh(u), u)

    def log_scatter(self, x: Array) -> Array:
        return -np.square(np.where(self.whole, np.arcsinh(x), x)).sum(axis=1) / (2 * WIDE**2) - self._stretch(
            x
        )


def _sign(expr: Expr) -> Expr:
    """Factor by factor, since the product itself may underflow. Densities are never negative."""
    if expr.is_Mul:
        return sp.Mul(*map(_sign, expr.args))
    if isinstance(expr, sp.exp | nt.Gamma | nt.Prod) or expr.is_positive:
        return sp.S.One
    return _sign(expr.base) ** expr.exp if expr.is_Pow else 1 - 2 * nt.Positive(-expr)


def estimate(integral: Expr, closed: Closed, seed: int = 0) -> Enclosure:
    """The error is some standard errors of the independent scrambles, plus the largest single term."""
    f, random, d = Unconstrained(integral, closed), np.random.default_rng(seed), len(integral.limits)

    def sample(proposal: Proposal) -> tuple[Array, Array]:
        x = proposal.points(qmc.Sobol(d + 2, rng=random).random(POINTS) + 2.0**-31)
        return x, f.log_size(x) - proposal.log_density(x)

    with np.errstate(all="ignore"):
        particles = tempered(f.log_size, f.log_scatter, f.scattered(random), random)
        if particles is None:
            return Estimated(arb.nan(), f"no mode was found in {d} dimensions")
        proposal = Proposal.around(particles, PARTS, random)
        proposal = proposal.improved(particles, np.ones(PARTICLES), 12)
        for _ in range(8):
            x, logs = sample(proposal)
            if efficiency(logs) > 0.7:
                break
            cap = special.logsumexp(logs) - np.log(POINTS) / 2  # so that a few points cannot decide the fit
            proposal = proposal.improved(x, normalised(np.minimum(logs, cap)), 3)
        rounds = []
        for scramble in range(SCRAMBLES):
            progress.advance("sampling", scramble, SCRAMBLES)
            x, logs = sample(proposal)
            rounds.append((logs, f.sign(x) + np.zeros(POINTS)))
        logs, signs = map(np.array, zip(*rounds, strict=True))
        means = np.mean(signs * np.exp(logs - logs.max()), axis=1)
    error = STANDARD_ERRORS * means.std(ddof=1) / SCRAMBLES**0.5 + 1 / logs.size
    ball = arb(float(means.mean()), float(error)) * arb(float(logs.max())).exp()
    return Estimated(ball, f"sampling in {d} dimensions reaches no more")
