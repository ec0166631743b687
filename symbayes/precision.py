"""The one place that sets the global precision of Arb and mpmath."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil, log2
from threading import RLock

from flint import ctx
from mpmath import mp

_LOCK = RLock()


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Work at this many bits, holding other threads off, and restore what was there."""
    with _LOCK:
        before = ctx.prec, mp.prec
        ctx.prec = mp.prec = bits
        try:
            yield
        finally:
            ctx.prec, mp.prec = before


def bits_for(digits: int) -> int:
    return ceil(digits * log2(10))
