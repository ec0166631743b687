"""The Typer application, and the decorator that makes a function one of its commands."""

import inspect
from collections.abc import Callable, Sequence
from copy import copy
from typing import Annotated, Any

import typer

from symbayes.cli.answer import Call, answer
from symbayes.cli.options import Options
from symbayes.cli.streams import emit

app = typer.Typer(
    rich_markup_mode=None,  # Rich takes longer to load than the help takes to print
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Command = Callable[..., Call | int]


def with_examples(function: Callable[..., object], *examples: str) -> str:
    """A command's help. A paragraph that starts with \\b is not rewrapped, so it can be pasted."""
    lines = "".join(f"\n  symbayes {example}" for example in examples)
    return f"{inspect.getdoc(function)}\n\n\b\nExample{'s' * (len(examples) > 1)}:{lines}"


def parser(words: Sequence[str]) -> Any:
    """Typer takes a millisecond for each command that it builds, so only the one named is built."""
    narrow = copy(app)
    named = [each for each in app.registered_commands if [each.name] == [*words[:1]]]
    narrow.registered_commands = named or app.registered_commands
    return typer.main.get_command(narrow)


def command(*examples: str) -> Callable[[Command], Command]:
    """Register a command, with examples for its help, and give it the options that every command takes.

    The function declares only its own parameters, and returns the `Call` to make. One that writes its
    own output declares `options: Options` as well, and returns its exit status.
    """
    common = inspect.signature(Options).parameters

    def register(function: Command) -> Command:
        own = dict(inspect.signature(function, eval_str=True).parameters)
        wants_options = own.pop("options", None) is not None

        def invoke(**given: Any) -> int:
            options = Options(**{name: given.pop(name) for name in common})
            outcome = function(**given, **({"options": options} if wants_options else {}))
            return answer(outcome, options) if isinstance(outcome, Call) else outcome

        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own.values(), *common.values())]
        invoke.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        # A claims file may name any command that only builds a `Call`.
        invoke.declared = None if wants_options else function  # type: ignore[attr-defined]
        invoke.__annotations__ = {p.name: p.annotation for p in parameters}
        app.command(function.__name__, help=with_examples(function, *examples))(invoke)
        return function

    return register


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        emit(f"symbayes {version('symbayes')}\n")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def _start(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", is_eager=True, callback=_print_version)
    ] = False,
) -> None:
    """Derive Bayes factors and prove their digits.

    \b
    Examples:
      symbayes proportions 1/30 3/10
      symbayes binomial 140/250 --steps full
      symbayes examples
    """
    if context.invoked_subcommand is None:
        emit(context.get_help() + "\n")
