"""Output files, written whole or not at all."""

import os
import signal
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from symbayes.errors import InputError

_STANDARD_INPUT = 0


def check_destination(path: Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse, before any work, a file that cannot be written or that is one of the inputs."""
    with _explained(path):
        if path.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder. Name a file in it.")
        if path.exists() and not path.is_file():
            return
        sources = (_STANDARD_INPUT if source == "-" else source for source in inputs)
        if path.exists() and any(
            os.path.exists(source) and os.path.samefile(path, source) for source in sources
        ):
            raise InputError(f"Cannot write {path}: it is an input of this command. Choose another name.")
        folder = Path(os.path.realpath(path)).parent
        if not folder.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Make it first.")
        if not all(os.access(place, os.W_OK) for place in (folder, path) if place.exists()):
            raise InputError(f"Cannot write {path}: permission denied. Choose another place.")


@contextmanager
def whole_file(path: Path, inputs: Iterable[str | Path] = (), binary: bool = False) -> Iterator[IO[Any]]:
    """A file that takes the place of `path` only if the block ends without an exception."""
    check_destination(path, inputs)
    how: dict[str, Any] = {"mode": "wb"} if binary else {"mode": "w", "encoding": "utf-8", "newline": ""}
    with _explained(path):
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            with open(path, **how) as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".symbayes-{os.urandom(6).hex()}.part")
        with _removed_at_the_end(draft):
            with open(draft, **how) as file:
                if target.exists():
                    draft.chmod(stat.S_IMODE(target.stat().st_mode))
                yield file
            draft.replace(target)


@contextmanager
def _removed_at_the_end(draft: Path) -> Iterator[None]:
    """Also when the process is told to end, which runs no `finally`."""

    def end(number: int, _: object) -> None:
        draft.unlink(missing_ok=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    endings = [
        s for s in signal.Signals if s.name in ("SIGTERM", "SIGHUP") and signal.getsignal(s) is signal.SIG_DFL
    ]
    try:
        for ending in endings:
            signal.signal(ending, end)
        yield
    finally:
        draft.unlink(missing_ok=True)
        for ending in endings:
            signal.signal(ending, signal.SIG_DFL)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None
