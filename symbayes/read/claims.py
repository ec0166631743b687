"""A claims file: the numbers that a document prints, each with the command that should give it."""

import re
import shlex
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from symbayes.errors import InputError, excerpt, suggestion
from symbayes.read.syntax import read_text

VERSION = 1

_HEADER = re.compile(r"^(?=[ \t]*\[\[[ \t]*entry[ \t]*\]\])", re.MULTILINE)
_LABEL = re.compile(r"""^\s*label\s*=\s*(["'])(.*)\1""", re.MULTILINE)


@dataclass(frozen=True)
class Entry:
    label: str
    command: tuple[str, ...] = ()  # the words after `symbayes`
    printed: tuple[tuple[str, str], ...] = ()  # a quantity's name, and its value as printed
    text: str = ""  # what a handout says before the entry
    fault: str = ""  # why the entry cannot be used


@dataclass(frozen=True)
class Document:
    title: str
    text: str
    entries: tuple[Entry, ...]


class _Float(str):
    """A TOML float as it was typed, since 3.050 claims more than 3.05."""


def read_document(path: str | Path) -> Document:
    source = re.sub(r"−(?=[0-9.])", "-", read_text(path))
    try:
        top = _toml(source)
    except InputError:
        top = _entry_by_entry(source, path)
    if "version" not in top:
        raise InputError(f"{path}: a claims file begins with the line `version = {VERSION}`. Add it.")
    if str(top["version"]) != str(VERSION):
        raise InputError(
            f"{path}: version {excerpt(top['version'])} is not known. This symbayes reads version {VERSION}."
        )
    try:
        _check_keys(top, ["version", "title", "text", "entry"])
        title, text = _words(top, "title"), _words(top, "text")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if not isinstance(tables := top.get("entry"), list) or not tables:
        raise InputError(f"{path}: there is no entry. Begin each with a line `[[entry]]`.")
    return Document(title, text, tuple(_entry(table, i) for i, table in enumerate(tables, 1)))


def _toml(source: str) -> dict[str, Any]:
    try:
        return tomllib.loads(source, parse_float=lambda text: _Float(text.replace("_", "")))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"this is not TOML: {error}. Put text and printed values in quotes.") from None
    except (ValueError, RecursionError):
        raise InputError("a value is too long or nested too deep. Put it in quotes.") from None


def _entry_by_entry(source: str, path: str | Path) -> dict[str, Any]:
    """A file that is not TOML as a whole, with the fault confined to the entries that have it."""
    head, *pieces = _HEADER.split(source)
    try:
        top = _toml(head)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    entries: list[object] = []
    line = head.count("\n")
    for i, piece in enumerate(pieces, 1):
        try:
            _check_keys(own := _toml("\n" * line + piece), ["entry"])
            entries += own["entry"]
        except InputError as error:
            label = _LABEL.search(piece)
            entries.append(Entry(label[2] if label else f"entry {i}", fault=str(error)))
        line += piece.count("\n")
    return top | {"entry": entries}


def _entry(table: object, position: int) -> Entry:
    if isinstance(table, Entry):
        return table
    label = f"entry {position}"
    try:
        if not isinstance(table, dict):
            raise InputError("an entry is a table. Begin it with a line `[[entry]]`.")
        label = _words(table, "label") or label
        _check_keys(table, ["label", "command", "printed", "text"])
        if not isinstance(values := table.get("printed", {}), dict):
            raise InputError('`printed` names each value. Write printed.bf10 = "3.05".')
        return Entry(label, _command(_words(table, "command")), tuple(_values(values)), _words(table, "text"))
    except InputError as error:
        return Entry(label, fault=str(error))


def _check_keys(table: Mapping[str, object], known: list[str]) -> None:
    if unknown := [key for key in table if key not in known]:
        raise InputError(f"the key {excerpt(unknown[0])} is not known here. {suggestion(unknown[0], known)}")


def _words(table: Mapping[str, object], key: str) -> str:
    if not isinstance(text := table.get(key, ""), str):
        raise InputError(f"`{key}` is text. Put it in quotes.")
    return " ".join(text.split())


def _command(line: str) -> tuple[str, ...]:
    """Quotes group words as in a shell. Nothing else of a shell applies."""
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise InputError(f"the command cannot be split into words: {str(error).lower()}.") from None
    if not (words := words[words[:1] == ["symbayes"] :]):
        raise InputError('there is no command. Add one, such as command = "binomial 140/250".')
    return tuple(words)


def _values(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    """TOML reads pearson.p as a table in a table; here it is one name."""
    for key, values in table.items():
        if isinstance(values, dict):
            yield from _values(values, f"{prefix}{key}.")
        else:
            yield from ((prefix + key, str(v)) for v in (values if isinstance(values, list) else [values]))
