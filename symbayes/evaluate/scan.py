"""What values at some points suggest of a function. It proves nothing."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any


def local_maxima(values: Sequence[Any]) -> list[tuple[int, int]]:
    """The first and last index of each level stretch that is higher than its neighbours."""
    rises = [1, *(int(b > a) - int(b < a) for a, b in pairwise(values)), -1]
    steps = [(i, rise) for i, rise in enumerate(rises) if rise]
    return [(i, j - 1) for (i, up), (j, down) in pairwise(steps) if up > down]


def interleaved(count: int) -> list[list[int]]:
    """The indexes of two scans that share only their ends."""
    return [sorted({0, *range(start, count, 2), count - 1}) for start in (0, 1)]


def is_seen_twice(points: Sequence[Any], values: Sequence[Any], place: Any) -> bool:
    """Whether every other point by itself, and the rest by themselves, both show a peak at the place."""

    def shows(scan: list[int]) -> bool:
        around = (
            (scan[max(i - 1, 0)], scan[min(j + 1, len(scan) - 1)])
            for i, j in local_maxima([values[k] for k in scan])
        )
        return any(
            (i == 0 or points[i] <= place) and (j == scan[-1] or place <= points[j]) for i, j in around
        )

    return all(map(shows, interleaved(len(points))))
