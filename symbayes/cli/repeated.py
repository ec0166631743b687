"""For the commands that repeat another one: its words are parsed by its own declaration."""

import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any, get_args

import typer
from typer.models import ArgumentInfo

from symbayes.cli.answer import Call
from symbayes.cli.app import Command, app, command
from symbayes.errors import InputError, excerpt, suggestion

Words = list[str] | None


def repeating(*examples: str) -> Callable[[Command], Command]:
    """As `command`, but options that are not its own are kept among its words, for `inner_call`."""

    def register(function: Command) -> Command:
        command(*examples)(function)
        app.registered_commands[-1].context_settings = {"ignore_unknown_options": True}
        return function

    return register


def inner_call(words: Words, outer: str, with_file: bool = False) -> tuple[Call, str]:
    """The call that the words make, with nothing required, and the file that is named among them."""
    known = {c.name: f for c in app.registered_commands if (f := getattr(c.callback, "declared", None))}
    name, *rest = words or [""]
    if name not in known:
        cause = (
            f"'{excerpt(name)}' is not a command that it can repeat" if name else "name the command to repeat"
        )
        raise InputError(f"{outer}: {cause}. {suggestion(name, map(str, known))}")
    parameters = inspect.signature(known[name], eval_str=True).parameters
    positional = [p for p in parameters.values() if isinstance(get_args(p.annotation)[1], ArgumentInfo)]
    options = [_optional(p) for p in parameters.values() if p not in positional]
    given = _parsed(rest, options, f"symbayes {outer} {name}")
    loose = given.pop("loose") or []
    if with_file and not loose:
        raise InputError(f"{outer} {name}: name the table's file, or - for standard input.")
    file = loose.pop(len(loose) > 1 and loose[0].endswith(".bayes")) if with_file else ""
    for p in positional:
        many = "list" in str(get_args(p.annotation)[0])
        given[p.name], loose = (loose, []) if many else (loose[0] if loose else None, loose[1:])
    if loose:
        raise InputError(f"{outer} {name}: '{excerpt(loose[0])}' is one argument too many. Leave it out.")
    call: Call = known[name](**given)
    call.arguments = tuple(argument for argument in call.arguments if argument is not None)
    return call, file


def _optional(p: inspect.Parameter) -> inspect.Parameter:
    return p.replace(kind=p.KEYWORD_ONLY, default=None if p.default is p.empty else p.default)


def _parsed(words: Sequence[str], options: Sequence[inspect.Parameter], program: str) -> dict[str, Any]:
    def collect(**given: Any) -> dict[str, Any]:
        return given

    loose = Annotated[Words, typer.Argument()]
    parameters = [
        inspect.Parameter("loose", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=loose),
        *options,
    ]
    collect.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    collect.__annotations__ = {p.name: p.annotation for p in parameters}
    parser = typer.Typer(add_completion=False, rich_markup_mode=None)
    parser.command()(collect)
    found: dict[str, Any] = typer.main.get_command(parser).main(
        words, prog_name=program, standalone_mode=False
    )
    return found
