"""An integral in too many dimensions for a proof: importance sampling on scrambled Sobol points.

A sample cannot show a mode that its proposal lacks. So there are several runs, which share no random number.
Each finds its own modes, by climbing and by tempering, and fits its own proposal.
"""

from dataclasses import dataclass

import numpy as np
from flint import arb
from scipy import special
from scipy.stats import qmc
from sympy import Expr

from symbayes import progress
from symbayes.evaluate.closed import Closed
from symbayes.evaluate.enclosure import Enclosure, Estimated
from symbayes.evaluate.quadrature.ascent import Peak, Points, climb, distinct_peaks
from symbayes.evaluate.quadrature.proposal import Proposal, efficiency, normalised, tempered
from symbayes.evaluate.quadrature.unconstrained import Unconstrained

RUNS, SCRAMBLES, POINTS = 4, 4, 1 << 13
PARTICLES, PARTS, FITS = 512, 8, 3
CLIMBS, MOST_PEAKS = (24, 72, 288, 768), 32  # of one run; it climbs from more points while it finds new peaks
CLIMBING_OPERATIONS = 1e9  # of one run
SPREADS = 0.1, 0.5, 1.5, 1.5, 1.5, 4.0  # of its starts, in u; 1.5 is about even over a finite range
DRAWS = 16  # of which the highest is a start
STANDARD_ERRORS = 5


@dataclass(frozen=True)
class Run:
    log_weights: Points  # a row for each scramble
    signs: Points
    summit: Points  # the highest point known
    known: float  # its height
    sampled: float  # the greatest height in the sample


def estimate(integral: Expr, closed: Closed, seed: int = 0) -> Enclosure:
    """The error holds every run, and some standard errors of the scrambles, plus the largest single term."""
    f, runs = Unconstrained(integral, closed), []

    def failure(cause: str) -> Enclosure:
        return Estimated(arb.nan(), f"in {f.dimensions} dimensions, {cause}")

    with np.errstate(all="ignore"):
        for i, random in enumerate(np.random.default_rng(seed).spawn(RUNS)):
            progress.advance("sampling", i, RUNS)
            if (run := _run(f, random)) is None:
                return failure("no mode was found")
            if not f.falls_off(f.u_of(run.summit)):
                return failure("the integrand does not fall off, and its integral may diverge")
            runs.append(run)
    # Half of a normal sample is within d/2 of the mode's height.
    if max(run.known for run in runs) > min(run.sampled for run in runs) + f.dimensions / 2 + 2:
        return failure("sampling missed a higher point than any that it drew")
    logs, signs = np.array([run.log_weights for run in runs]), np.array([run.signs for run in runs])
    means = np.mean(signs * np.exp(logs - logs.max()), axis=2)
    variances, gaps = means.var(axis=1, ddof=1), np.abs(means.mean(axis=1) - means.mean())
    error = STANDARD_ERRORS * np.sqrt(variances.mean() / means.size) + 1 / logs.size
    if gaps.max() > np.sqrt(RUNS) * error:
        return failure("independent runs of the sampler disagree")
    ball = arb(float(means.mean()), float(max(error, gaps.max()))) * arb(float(logs.max())).exp()
    return Estimated(ball, f"sampling in {f.dimensions} dimensions reaches no more")


def _run(f: Unconstrained, random: np.random.Generator) -> Run | None:
    def sample(proposal: Proposal) -> tuple[Points, Points, Points]:
        x = proposal.points(qmc.Sobol(f.dimensions + 2, rng=random).random(POINTS) + 2.0**-31)
        return x, (heights := f.log_size(x)), heights - proposal.log_density(x)

    particles = tempered(f.log_size, f.log_scatter, f.scattered(random, PARTICLES), random)
    if particles is None:
        return None
    peaks, summit, known = _peaks(f, particles[:: PARTICLES // 8], random)
    proposal = Proposal.around(particles, PARTS, random).improved(particles, np.ones(PARTICLES), 6)
    proposal = proposal.with_peaks(peaks, 0.5)
    for _ in range(FITS):
        x, _, logs = sample(proposal)
        if efficiency(logs) > 0.7:
            break
        cap = special.logsumexp(logs) - np.log(len(x)) / 2  # so that a few points cannot decide the fit
        proposal = proposal.improved(x, normalised(np.minimum(logs, cap)), 3)
    proposal = proposal.with_peaks(peaks, 0.05)  # a fit drops what has little mass, however high it is
    xs, heights, logs = map(np.array, zip(*(sample(proposal) for _ in range(SCRAMBLES)), strict=True))
    return Run(logs, np.array([*map(f.sign, xs)]), summit, known, float(heights.max()))


def _peaks(
    f: Unconstrained, particles: Points, random: np.random.Generator
) -> tuple[list[Peak], Points, float]:
    """The peaks, and the highest point reached. By Boender and Rinnooy Kan's rule, w peaks are likely to be
    all that there are once they have come from more than 2w² + 3w + 2 starts."""
    limit, (x, heights) = f.operations + CLIMBING_OPERATIONS, climb(f.log_size, particles)
    floor = heights.min() - 100

    def gentle(points: Points) -> Points:
        """Far down, a log-density may itself fall exponentially, which Newton's steps climb slowly."""
        values = f.log_size(points)
        return np.where(values > floor, values, floor - 100 * np.log1p((floor - values) / 100))

    for count in CLIMBS:
        spreads = random.choice(SPREADS, (count, 1, 1))
        drawn = f.x_of(random.normal(0, spreads, (count, DRAWS, f.dimensions)))
        best = f.log_size(drawn.reshape(-1, f.dimensions)).reshape(count, DRAWS).argmax(axis=1)
        ends = climb(gentle, drawn[np.arange(count), best])[0]
        x, heights = np.vstack([x, ends]), np.append(heights, f.log_size(ends))
        w = len(peaks := distinct_peaks(f.log_size, x, heights, MOST_PEAKS))
        lowest = min((peak.height for peak in peaks), default=heights.max())
        if np.sum(heights[len(particles) :] > lowest - 1) > 2 * w * w + 3 * w + 2 or f.operations > limit:
            break
    return peaks, x[heights.argmax()], float(heights.max())
