"""Standard output and standard error, whatever their encoding and whoever has closed them."""

import os
import sys
from typing import TextIO

import typer

from symbayes.errors import InputError
from symbayes.render.characters import in_ascii, printable_lines

_CLOSED_PIPE = 141  # what a shell reports for a program that SIGPIPE ends


def is_unicode(stream: TextIO | None = None) -> bool:
    return ((stream or sys.stdout).encoding or "utf-8").lower().startswith("utf")


def emit(text: str, for_eyes: bool = False) -> None:
    """Write to standard output: in UTF-8 for programs, and for eyes in what the stream can show."""
    try:
        if is_unicode() or for_eyes:
            sys.stdout.write(text if is_unicode() else in_ascii(text))
        else:
            sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()
    except OSError as error:
        # Python flushes once more as it exits, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise typer.Exit(_CLOSED_PIPE) from None
        raise InputError(f"Cannot write the output: {error.strerror}.") from None


def complain(message: str) -> None:
    text = printable_lines(message)
    print(text if is_unicode(sys.stderr) else in_ascii(text), file=sys.stderr)
