"""A progress bar on standard error, for work that turns out to be long."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

from symbayes.progress import listening
from symbayes.render.characters import printable

if TYPE_CHECKING:
    from rich.progress import Progress

PATIENCE = 0.5  # seconds of work before the bar appears
_FRAME = 0.1


@contextmanager
def showing_progress() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    due = monotonic() + PATIENCE
    bar: Progress | None = None

    def show(task: str, done: int, total: int | None) -> None:
        nonlocal due, bar
        if monotonic() < due:
            return
        if bar is None:
            bar = _bar()
            bar.start()
            bar.console.show_cursor()  # an abrupt end would leave it hidden
        for earlier in bar.task_ids:
            bar.remove_task(earlier)
        count = f"{done:,}" if total is None else f"{done:,} of {total:,}"
        bar.add_task(printable(task), completed=done, total=total, count=count)
        due = monotonic() + _FRAME

    try:
        with listening(show):
            yield
    finally:
        if bar is not None:
            bar.stop()


def _bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[count]}"),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,  # no thread, since the work may fork
        redirect_stdout=False,
        redirect_stderr=False,
    )
