"""Long data in clusters of neighbouring rows, so that a bound costs much less than a value.

A cluster is a Taylor model: its mean, plus its half-width times a noise symbol of its own (with a negative
key). Those symbols sum to 0 over the cluster's rows, so only second-order terms in the width remain.
"""

from collections.abc import Sequence
from heapq import heapify, heappop, heappush
from itertools import count

import numpy as np

from symbayes.evaluate.arithmetics.taylor import EPS, Array, Taylor

SLACK = 1.5  # Σ over rows of (half-width/sd)², which is about the loss in ln of a bound


def clustered(columns: Sequence[Taylor], counts: Array, fewest: int) -> tuple[list[Taylor], Array]:
    """The loosest cluster is halved along its widest column until all are tight."""
    values = np.array([column.c for column in columns]).T
    spread = np.subtract(*np.percentile(values, [84, 16], axis=0)) / 2
    spread = np.where(spread > 0, spread, values.std(axis=0) + 1e-300)
    serial = count()

    def entry(rows: Array) -> tuple[float, int, Array]:
        return (
            -counts[rows].sum() * float(np.sum((np.ptp(values[rows], axis=0) / 2 / spread) ** 2)),
            next(serial),
            rows,
        )

    heapify(heap := [entry(np.arange(len(counts)))])
    loss = -heap[0][0]
    while heap[0][0] < 0 and (len(heap) < fewest or loss > SLACK * len(columns) ** 2):
        worst, _, rows = heappop(heap)
        along = values[rows, np.argmax(np.ptp(values[rows], axis=0) / spread)]
        low = along < max(along.min() / 2 + along.max() / 2, np.nextafter(along.min(), np.inf))
        halves = [entry(rows[low]), entry(rows[~low])]
        loss += worst - halves[0][0] - halves[1][0]
        for half in halves:
            heappush(heap, half)
    groups = [rows for _, _, rows in heap]
    return [_model(z, -1 - k, groups, counts) for k, z in enumerate(columns)], np.array(
        [counts[g].sum() for g in groups]
    )


def _model(column: Taylor, key: int, groups: Sequence[Array], counts: Array) -> Taylor:
    """A row is the exact mean plus its deviation, and the deviations sum to 0. The mean of n floats errs by
    less than 2(n + 8) units of the largest: that error goes into r, and once more into the half-width."""
    means = np.array([np.average(column.c[g], weights=counts[g]) for g in groups])
    widths = np.array([np.abs(column.c[g] - mean).max() for g, mean in zip(groups, means, strict=True)])
    errors = np.array(
        [column.r[g].max() + (len(g) + 8) * 2.0**-51 * np.abs(column.c[g]).max() for g in groups]
    )
    return Taylor(means, {key: widths * (1 + EPS) + 2 * errors}, errors)
