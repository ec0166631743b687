"""A density that resembles a given one, and that is easy to draw from: Student's t around each mode."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from symbayes.evaluate.arithmetics.taylor import Array
from symbayes.evaluate.quadrature.ascent import LogDensity, Peak

MOST_STAGES = 400
MOVES = 10  # of each particle at each stage
CORE_DF, TAIL_DF, TAIL_SHARE = 12, 2, 0.15  # heavy tails keep the weights bounded where the fit is poor


def normalised(log_weights: Array) -> Array:
    return special.softmax(log_weights)


def efficiency(log_weights: Array) -> float:
    """Kish's effective sample size, as a share of the sample."""
    return float(1 / np.sum(normalised(log_weights) ** 2) / len(log_weights))


def tempered(log_f: LogDensity, log_start: LogDensity, x: Array, random: np.random.Generator) -> Array | None:
    """Particles from a wide density, cooled into f through start^(1−β) f^β. They gather at every mode
    that holds a fair share of the mass."""
    beta, (size, d) = 0.0, x.shape
    f, start = log_f(x), log_start(x)
    for _ in range(MOST_STAGES):
        if not (alive := f > -np.inf).any():
            return None
        step = _cooling(f[alive] - start[alive], 1 - beta)
        kept = random.choice(size, size, p=normalised(step * (f - start)))
        x, f, start, beta = x[kept], f[kept], start[kept], min(beta + step, 1.0)
        for _ in range(MOVES * (3 if beta == 1 else 1)):
            # The difference of two particles has the shape of the density, or is a jump between modes.
            stride = np.minimum(np.exp(random.uniform(-4, 0.3, (size, 1))), 1)
            stride = stride * (random.random((size, d)) < random.choice([0.3, 1.0], (size, 1)))
            y = x + stride * (x[random.permutation(size)] - x[random.permutation(size)])
            new_f, new_start = log_f(y), log_start(y)
            moved = np.log(random.random(size)) < beta * (new_f - f) + (1 - beta) * (new_start - start)
            x[moved], f[moved], start[moved] = y[moved], new_f[moved], new_start[moved]
        if beta == 1:
            return x
    return None


def _cooling(gains: Array, most: float) -> float:
    """The rise in β at which half the particles still count."""

    def excess(log_step: float) -> float:
        return efficiency(np.exp(log_step) * gains) - 0.5

    if excess(np.log(most)) >= 0:
        return most
    return float(np.exp(optimize.brentq(excess, -745, np.log(most), xtol=0.05)))


@dataclass(frozen=True)
class Proposal:
    shares: Array
    centres: Array
    roots: Array  # the Cholesky factor of each scatter matrix

    @staticmethod
    def around(x: Array, parts: int, random: np.random.Generator) -> "Proposal":
        """Centres far apart among the particles, as k-means++ picks them."""
        scaled = (x - x.mean(axis=0)) / x.std(axis=0)
        distances = [np.sum((scaled - random.choice(scaled)) ** 2, axis=1)]
        while len(distances) < parts and (nearest := np.min(distances, axis=0)).any():
            distances.append(np.sum((scaled - random.choice(scaled, p=nearest / nearest.sum())) ** 2, axis=1))
        return _fitted(x, (np.argmin(distances, axis=0) == np.arange(len(distances))[:, None]) / len(x))

    def improved(self, x: Array, weights: Array, rounds: int) -> "Proposal":
        """Expectation and maximisation on a weighted sample."""
        fit = self
        for _ in range(rounds):
            fit = _fitted(x, weights * special.softmax(fit._log_parts(x), axis=0))
        return fit

    def with_peaks(self, peaks: Sequence[Peak], share: float) -> "Proposal":
        """Laplace's approximations take a share, by their masses. The highest peak has at least a tenth."""
        if not peaks:
            return self
        shares = 0.9 * normalised([peak.log_mass for peak in peaks])
        shares[np.argmax([peak.height for peak in peaks])] += 0.1
        kept = [peak for peak, part in zip(peaks, shares, strict=True) if part > 1e-6]
        return Proposal(
            normalised(np.log(np.append((1 - share) * self.shares, share * shares[shares > 1e-6]))),
            np.vstack([self.centres, [peak.centre for peak in kept]]),
            np.vstack([self.roots, [peak.root for peak in kept]]),
        )

    def log_density(self, x: Array) -> Array:
        return special.logsumexp(self._log_parts(x), axis=0)

    def _log_parts(self, x: Array) -> Array:
        d = x.shape[1]
        standard = (x - self.centres[:, None]) @ np.linalg.inv(self.roots).transpose(0, 2, 1)
        squares = np.einsum("kpi,kpi->kp", standard, standard)

        def student(df: int) -> Array:
            constant = special.gammaln((df + d) / 2) - special.gammaln(df / 2) - d / 2 * np.log(df * np.pi)
            return constant - (df + d) / 2 * np.log1p(squares / df)

        sizes = np.log(np.diagonal(self.roots, axis1=1, axis2=2)).sum(axis=1)
        shape = np.logaddexp(np.log1p(-TAIL_SHARE) + student(CORE_DF), np.log(TAIL_SHARE) + student(TAIL_DF))
        return shape + (np.log(self.shares) - sizes)[:, None]

    def points(self, uniform: Array) -> Array:
        """From points in the unit cube, of which two coordinates pick the part and the radius."""
        ends = np.cumsum(np.outer(self.shares, [1 - TAIL_SHARE, TAIL_SHARE]))
        part, heavy = np.divmod(np.searchsorted(ends[:-1], uniform[:, 0]), 2)
        df = np.where(heavy, TAIL_DF, CORE_DF)
        radius = np.sqrt(df / 2 / special.gammaincinv(df / 2, uniform[:, 1]))
        normal = special.ndtri(uniform[:, 2:]) * radius[:, None]
        return self.centres[part] + np.einsum("pij,pj->pi", self.roots[part], normal)


def _fitted(x: Array, shares: Array) -> Proposal:
    """From the share of each point in each part. A part with too few points for its shape is dropped."""
    d = x.shape[1]
    counts = shares.sum(axis=1) ** 2 / (np.sum(shares**2, axis=1) + 1e-300)
    shares = shares[counts >= min(3 * d, counts.max())]
    totals = shares.sum(axis=1)
    centres = shares @ x / totals[:, None]
    gaps = x - centres[:, None]
    scatter = (gaps * (shares / totals[:, None])[:, :, None]).transpose(0, 2, 1) @ gaps
    ridge = 1e-10 * np.diagonal(scatter, axis1=1, axis2=2) + (1e-15 * centres) ** 2 + 1e-300
    return Proposal(totals / totals.sum(), centres, np.linalg.cholesky(scatter + ridge[:, None] * np.eye(d)))
