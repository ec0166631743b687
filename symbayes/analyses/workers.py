"""Rows in chunks across processes, with the results in order and only a few chunks in memory."""

import multiprocessing
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import ExitStack
from itertools import islice
from time import perf_counter
from typing import TypeVar

from symbayes.errors import OutOfReach
from symbayes.processes import FORKS, follow_parent
from symbayes.progress import listening

Row = TypeVar("Row")
T = TypeVar("T")

SECONDS = 1.0  # a chunk is sized to take about this long; its size changes no proved digit
WORTH_A_POOL = 0.15  # seconds of work
MOST_ON_WINDOWS = 61  # ProcessPoolExecutor refuses more there


def in_order(
    work: Callable[[list[Row]], T],
    rows: Iterator[Row],
    largest: int,
    jobs: int,
    executor: Executor | None = None,
) -> Generator[T, None, None]:
    """The work on each chunk of the rows. Without an executor it starts here, and spreads if it is long."""
    size, spent = 8 if executor else 2, 0.0
    pending: deque[Future[tuple[T, int, float]]] = deque()
    with ExitStack() as stack:
        stack.callback(lambda: [future.cancel() for future in pending])
        while (chunk := list(islice(rows, size))) or pending:
            if executor is None and jobs > 1 and spent > WORTH_A_POOL:
                executor = _pool(jobs)
                stack.callback(executor.shutdown, cancel_futures=True)
            try:
                if executor is None:
                    result, done, seconds = _timed(work, chunk)
                else:
                    pending += [executor.submit(_timed, work, chunk)] if chunk else []
                    if chunk and len(pending) <= jobs:
                        continue
                    result, done, seconds = pending.popleft().result()
            except BrokenExecutor:
                raise OutOfReach(
                    "A worker process was ended, perhaps for want of memory. Try --jobs 1."
                ) from None
            # Several rows share the fixed cost of a derivation, so a slow small chunk still grows a little.
            size = int(min(max(done * SECONDS / max(seconds, 1e-6), min(2 * done, 8)), 16 * done, largest))
            spent += seconds
            yield result


def _timed(work: Callable[[list[Row]], T], chunk: list[Row]) -> tuple[T, int, float]:
    start = perf_counter()
    with listening(lambda *_: None):  # the progress that matters is in rows
        return work(chunk), len(chunk), perf_counter() - start


def _pool(jobs: int) -> Executor:
    workers = min(jobs, MOST_ON_WINDOWS) if sys.platform == "win32" else jobs
    return ProcessPoolExecutor(workers, multiprocessing.get_context("fork" if FORKS else None), follow_parent)
