"""Gauss–Legendre nodes, and the weighted sum over a grid of them."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import prod
from typing import Any, TypeAlias

import numpy as np
from flint import arb
from numpy.typing import NDArray

from symbayes.precision import precision

Array: TypeAlias = NDArray[np.object_]

NODES_AT_ONCE = 20_000


@lru_cache(maxsize=256)
def legendre(n: int, bits: int) -> tuple[Array, Array]:
    """Nodes and weights on [−1, 1], as balls."""
    with precision(bits):
        half = [arb.legendre_p_root(n, k, weight=True) for k in range((n + 1) // 2)]
        nodes, weights = zip(*half, *((-x, w) for x, w in half[: n // 2]), strict=True)
    return np.array(nodes, object), np.array(weights, object)


def tensor_rule(
    f: Callable[..., Any], nodes: Sequence[Array], weights: Sequence[Array], rows: int = 0
) -> Any:
    """With `rows`, f has an axis of that length in front, and so has the result."""
    step, total = max(1, NODES_AT_ONCE // prod(map(len, nodes[1:])) // max(1, rows)), 0
    for part in (slice(i, i + step) for i in range(0, len(nodes[0]), step)):
        grid = np.ix_(nodes[0][part], *nodes[1:])
        values = np.broadcast_to(
            np.asarray(f(*grid), object), ([rows] if rows else []) + [x.size for x in grid]
        )
        for w in reversed([weights[0][part], *weights[1:]]):
            values = values.dot(w)
        total += values
    return total
