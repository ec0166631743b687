"""Standard output and standard error, whatever their encoding and whoever has closed them."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

import typer

from symbayes.errors import InputError
from symbayes.render.characters import in_ascii, printable_lines

_CLOSED_PIPE = 141  # what a shell reports for a program that SIGPIPE ends


def stand_in_for_closed() -> None:
    """Python has None for a closed stream. Its stand-in fails as a file does, with an OSError."""
    for name, mode in [("stdin", "r"), ("stdout", "w"), ("stderr", "w")]:
        if getattr(sys, name) is None:
            setattr(
                sys, name, os.fdopen(os.open(os.devnull, os.O_RDONLY if mode == "w" else os.O_WRONLY), mode)
            )


def is_unicode(stream: TextIO | None = None) -> bool:
    return ((stream or sys.stdout).encoding or "utf-8").lower().startswith("utf")


def emit(text: str, for_eyes: bool = False) -> None:
    """Write to standard output: in UTF-8 for programs, and for eyes in what the stream can show."""
    with writing():
        if is_unicode() or for_eyes:
            sys.stdout.write(text if is_unicode() else in_ascii(text))
        else:
            sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()


@contextmanager
def writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        _give_up(sys.stdout)
        if isinstance(error, BrokenPipeError):
            raise typer.Exit(_CLOSED_PIPE) from None
        raise InputError(f"Cannot write the output: {error.strerror}.") from None


def complain(message: str) -> None:
    """If nobody can be told, the exit status still says what happened."""
    text = printable_lines(message)
    try:
        print(text if is_unicode(sys.stderr) else in_ascii(text), file=sys.stderr, flush=True)
    except OSError:
        _give_up(sys.stderr)


def _give_up(stream: TextIO) -> None:
    """Python flushes once more as it exits, and would fail then."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
