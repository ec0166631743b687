"""A whole document at once: the audit of its printed numbers, and a handout of its worked examples."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from os.path import realpath
from pathlib import Path
from typing import Any, cast

from symbayes import progress
from symbayes.analyses.answer import Command, Options, answer, digits_of, evaluator_of, wanted
from symbayes.analyses.checks import Checker
from symbayes.analyses.request import Request
from symbayes.errors import InputError, OutOfReach, excerpt
from symbayes.read.claims import Entry, read_document
from symbayes.read.printed import read_claims
from symbayes.report import Check, Report

# From the words of a command line to a function of the API, its arguments and its keywords.
Parser = Callable[[Sequence[str]], tuple[Callable[..., Report], tuple[Any, ...], dict[str, Any]]]

_FILES = ("model", "data")
_FOR_ANY_ENTRY = ("digits", "engine", "cross_check", "rounded_inputs")
_FOR_A_HANDOUT = (*_FOR_ANY_ENTRY, "steps", "symbolic", "jeffreys", "plot")


def verify(path: str | Path, parse: Parser, options: Options) -> Report:
    """A check for each printed value of a claims file."""
    _only(options, _FOR_ANY_ENTRY, "verify")
    document, checks = read_document(path), list[Check]()
    for entry in _in_turn(document.entries):
        try:
            checks += _audit(entry, _request(entry, Path(path).parent, parse, options))
        except (InputError, OutOfReach) as error:
            checks.append(_failure(entry.label, "", error))
    if not checks:
        raise InputError(f'{path}: no entry has a printed value. Add one, such as printed.bf10 = "3.05".')
    return Report(
        document.title or f"Audit of {path}", {}, verdicts=(_summary(checks),), checks=tuple(checks)
    )


def handout(path: str | Path, parse: Parser, options: Options) -> Report:
    """The full report of each entry of a claims file, one after another."""
    _only(options, _FOR_A_HANDOUT, "handout")
    document, parts = read_document(path), []
    for entry in _in_turn(document.entries):
        try:
            request = _request(entry, Path(path).parent, parse, options, {"steps": "outline"})
            request = replace(request, keywords={**request.keywords, "claims": _claims(entry, request)})
            part = replace(answer(request.question(), cast(Options, request.keywords), request), bare=False)
        except (InputError, OutOfReach) as error:
            part = Report("", {}, checks=(_failure(entry.label, "", error),))
        parts.append(replace(part, title=entry.label, preface=entry.text))
    return Report(document.title or str(path), {}, preface=document.text, parts=tuple(parts))


def _only(options: Options, known: Sequence[str], command: str) -> None:
    digits_of(options)
    if extra := [name for name, value in options.items() if value and name not in known]:
        option = "--" + extra[0].replace("_", "-").replace("claims", "claim")
        raise InputError(f"{command} does not take {option}. Leave it out, or put it in an entry's command.")


def _in_turn(entries: Sequence[Entry]) -> Iterator[Entry]:
    for i, entry in enumerate(entries):
        progress.advance(entry.label, i, len(entries))
        yield entry


def _request(
    entry: Entry, folder: Path, parse: Parser, options: Options, defaults: Options | None = None
) -> Request:
    """The entry's command, with its files found from the claims file's folder. `options` override its own."""
    if entry.fault:
        raise InputError(entry.fault)
    function, positional, keywords = parse(entry.command)
    if not isinstance(function, Command):
        raise InputError(
            f"{entry.command[0]} cannot stand in a claims file. Use a command that asks one question."
        )
    request = Request(function.question, positional, {**(defaults or {}), **keywords, **options})
    files = {name: str(value) for name, value in request.arguments.items() if name in _FILES}
    if "-" in files.values():
        raise InputError("an entry cannot read standard input. Name a file.")
    for file in files.values():
        if not Path(realpath(folder / file)).is_relative_to(realpath(folder)):
            raise InputError(
                f"{excerpt(file)} lies outside the claims file's folder. Copy it into that folder."
            )
    return request.changed({name: str(folder / file) for name, file in files.items()})


def _claims(entry: Entry, request: Request) -> list[str]:
    stated = [
        f"{name}{'=' * (value.lstrip()[:1] not in tuple('<>≤≥≈='))}{value}" for name, value in entry.printed
    ]
    return [*stated, *request.keywords.get("claims", ())]


def _audit(entry: Entry, request: Request) -> Iterator[Check]:
    """Only what is claimed is computed, and each claim stands or falls alone."""
    options, question = cast(Options, request.keywords), request.question()
    checker = Checker(request, question, evaluator_of(question, options), {**options, "claims": ()})
    checks, names = list[Check](), list[str]()
    for claim in _claims(entry, request):
        try:
            [(name, printed)] = read_claims([claim])
            wanted(question, [name], "--claim")
            checks.append(checker.check(name, printed))
            names.append(name)
        except InputError as error:
            checks.append(_failure("claim", claim, error))
    if names and options.get("cross_check"):
        checks += checker.cross_checked(Report("", {}), names).checks
    return (replace(check, label=f"{entry.label}: {check.label}") for check in checks)


def _failure(label: str, printed: str, error: Exception) -> Check:
    cause = str(error).removeprefix("--claim ")
    return Check(label, printed, "", "undecided" if isinstance(error, OutOfReach) else "error", cause)


def _summary(checks: Sequence[Check]) -> str:
    count = Counter(check.verdict for check in checks)
    rest = [f"{verdict}: {count[verdict]}" for verdict in ("false", "undecided", "error") if count[verdict]]
    return "; ".join([f"{count['holds']} of {len(checks)} checks hold", *rest]) + "."
