"""What worker processes need to know of the machine, and of their parent."""

import multiprocessing
import os
import signal
import sys
from threading import Thread

# A forked worker inherits the imports and the derivations, and needs no guard in the caller's script.
FORKS = sys.platform == "linux"


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def follow_parent(at_ctrl_c: signal.Handlers = signal.SIG_DFL) -> None:
    """A worker says nothing at Ctrl-C, and ends when its parent does."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, at_ctrl_c)
    Thread(target=wait, daemon=True).start()
