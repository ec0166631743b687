"""A long sum of balls, shared among the processor's cores."""

import multiprocessing
import signal
import threading
from collections.abc import Callable, Sequence
from itertools import accumulate

from flint import arb

from symbayes import progress
from symbayes.evaluate.rounding import ends
from symbayes.processes import FORKS, cores, follow_parent
from symbayes.report import Dyadic

WORTH_A_FORK = 2.5e6  # operations: about ten times what starting the workers costs

_tasks: Sequence[Callable[[], arb]] = ()  # the workers inherit these, since closures do not pickle


def workers() -> int:
    """Forking is safe only on Linux, in a lone thread; and a worker of a batch has no core to spare."""
    alone = threading.active_count() == 1 and multiprocessing.parent_process() is None
    return min(cores(), 8) if FORKS and alone else 1


def _run(i: int) -> tuple[int, tuple[Dyadic, Dyadic] | None]:
    ball = _tasks[i]()
    return i, ends(ball) if ball.is_finite() else None  # balls do not pickle either


def summed(tasks: Sequence[Callable[[], arb]], costs: Sequence[float]) -> arb:
    """Call it under `precision`, whose lock also guards `_tasks`."""
    global _tasks
    total, whole = arb(0), sum(costs)
    if whole < WORTH_A_FORK or len(tasks) < 2 or workers() == 1:
        for task, done in zip(tasks, accumulate(costs, initial=0.0), strict=False):
            progress.advance("integrating", int(done), int(whole))
            total += task()
        return total
    order, done = sorted(range(len(tasks)), key=costs.__getitem__), 0.0
    total, _tasks = tasks[order.pop(0)](), tasks  # the first call compiles the integrand for all
    results = {}
    context = multiprocessing.get_context("fork")
    # The pool ends its workers itself: one that died holding the queue's lock would hang it.
    with context.Pool(workers(), follow_parent, [signal.SIG_IGN]) as pool:
        for i, bounds in pool.imap_unordered(_run, order[::-1]):
            results[i], done = arb.union(*map(arb, bounds)) if bounds else arb.nan(), done + costs[i]
            progress.advance("integrating", int(done), int(whole))
    _tasks = ()
    return sum((results[i] for i in order), total)
