"""A claims file's commands are command lines, so the command line's own parser reads them.

It only parses: what comes back is a function of the API, and nothing here can write or run anything.
"""

from collections.abc import Callable, Sequence
from functools import cache
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import typer

import symbayes
from symbayes.analyses import verify as documents
from symbayes.cli.app import app
from symbayes.cli.options import Options
from symbayes.errors import InputError, excerpt, suggestion
from symbayes.read.claims import read_document
from symbayes.report import Report

if TYPE_CHECKING:
    from symbayes.analyses.answer import Options as Keywords

_OF_THE_DOCUMENT = ("output", "plot", "format", "show_model", "full", "factor")


def verify(path: str | Path, **options: "Unpack[Keywords]") -> Report:
    """Audit every printed number of a claims file. The report's `checks` hold the outcomes."""
    return documents.verify(path, parse, options)


def handout(path: str | Path, **options: "Unpack[Keywords]") -> Report:
    """Work every entry of a claims file in full. The report's `parts` hold their reports."""
    return documents.handout(path, parse, options)


def inputs(claims: str) -> list[Path]:
    """Whatever may name a file that the entries read."""
    words = (word for entry in read_document(claims).entries for word in entry.command)
    named = (word.partition("=")[2] if word.startswith("--") else word for word in words)
    return [Path(claims), *(Path(claims).parent / word for word in named)]


@cache
def _commands() -> Any:
    return typer.main.get_command(app)


def parse(words: Sequence[str]) -> tuple[Callable[..., Report], tuple[Any, ...], dict[str, Any]]:
    command, name, rest = _commands(), "symbayes", list(words)
    while known := getattr(command, "commands", None):
        if (name := rest.pop(0) if rest else "") not in known:
            raise InputError(f"there is no command '{excerpt(name)}'. {suggestion(name, known)}")
        command = known[name]
    if not (declared := getattr(command.callback, "declared", None)):
        raise InputError(f"{name} cannot stand in a claims file. Use a command that asks one question.")
    try:
        given = command.make_context(name, rest, help_option_names=[]).params
    except typer.TyperException as error:
        raise InputError(error.format_message()) from None
    options = Options(**{option: given.pop(option) for option in signature(Options).parameters})
    if misplaced := [option for option in _OF_THE_DOCUMENT if getattr(options, option)]:
        raise InputError(f"an entry cannot have --{misplaced[0].replace('_', '-')}. Take it out.")
    call = declared(**given)
    return getattr(symbayes, call.function), call.arguments, call.keywords | options.keywords()
