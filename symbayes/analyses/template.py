"""A call of a command in which names stand for some of the numbers: `binomial k/n --prior a,a`."""

import inspect
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from symbayes.analyses.answer import Command, Options, wanted
from symbayes.analyses.question import Question
from symbayes.errors import InputError, excerpt, suggestion
from symbayes.model.model import outline
from symbayes.read.syntax import read_text

COMMANDS = (
    "proportions", "binomial", "diagnostic", "odds", "compare", "laplace", "posterior", "table",
    "multinomial", "mcnemar", "rates", "ttest", "correlation", "regression", "anova", "classical",
)  # fmt: skip
# The usual names of the two parts of each positional pair.
PAIRS = {"proportions": ("k{}", "n{}"), "binomial": ("k", "n"), "rates": ("k{}", "t{}")}
_LISTS = {"prior", "null_prior", "interval", "raw_interval", "counts", "results", "multinomial null"}
_NOT_NUMBERS = {"data", "set", "columns"}


@dataclass(frozen=True)
class Slot:
    """Where a row's value goes."""

    name: str


def command_named(name: object) -> str:
    name = getattr(name, "__name__", name)
    if name not in COMMANDS:
        raise InputError(
            f"{excerpt(name)} is not a command that can be repeated. {suggestion(str(name), COMMANDS)}"
        )
    return str(name)


@dataclass(frozen=True)
class Template:
    command: str
    arguments: tuple[Any, ...]
    options: Mapping[str, Any]

    @classmethod
    def of(cls, command: object, arguments: Sequence[object], options: Mapping[str, object]) -> "Template":
        """A model and its data are read here, once, so that no worker needs their files."""
        template = cls(command_named(command), tuple(arguments), dict(options))
        known = template.parameters
        for name in options:
            if name in Options.__annotations__:
                option = "claim" if name == "claims" else name.replace("_", "-")
                raise InputError(f"--{option} is for a single question. Leave it out.")
            if name not in known:
                raise TypeError(f"There is no argument {name}. {suggestion(name, known)}")
        if "model" not in known:
            return template
        if len(arguments) != 1:
            raise InputError(f"{template.command} takes one model file. Name it after the command.")
        is_text = isinstance(model := arguments[0], str) and "\n" in model
        source = str(model) if is_text else read_text(str(model)) + "\n"
        settable = outline(source, "the model" if is_text else str(model)).settable
        if isinstance(data := options.get("data"), str | Path):
            from symbayes.read.tables import read_columns

            options = {**options, "data": read_columns(data, settable)}
        return cls(template.command, (source,), dict(options))

    @property
    def function(self) -> Command[...]:
        return resolve_name(f"symbayes:{self.command}")  # type: ignore[no-any-return]

    @property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        declared = inspect.signature(self.function.question).parameters
        return {name: p for name, p in declared.items() if p.kind is not p.VAR_KEYWORD}

    @property
    def settable(self) -> list[str]:
        """The model's names, if the command takes a model."""
        return outline(self.arguments[0], "the model").settable if "model" in self.parameters else []

    @property
    def free(self) -> list[str]:
        """The options and the model's names that have no value from the caller."""
        options = [
            name
            for name, p in self.parameters.items()
            if p.kind is p.KEYWORD_ONLY and name not in _NOT_NUMBERS and not isinstance(p.default, bool)
        ]
        given = {*self.options, *(self.options.get("set") or ()), *self.options.get("data", ())}
        return [name for name in dict.fromkeys([*self.settable, *options]) if name not in given]

    def takes_text(self, name: str) -> bool:
        """Whether an option is a word or a list, so that `1,5` is not one and a half."""
        if name in self.settable or name not in self.parameters or self.command == "odds":
            return False
        return bool({name, f"{self.command} {name}"} & _LISTS) or self._is_word(name)

    def _is_word(self, option: str) -> bool:
        return self.parameters[option].annotation in (str, str | None, bool) or option in ("data", "columns")

    def with_pairs(self, count: int) -> "Template":
        """With k1/n1, k2/n2 and so on, if the command takes pairs and has none."""
        if self.arguments or self.command not in PAIRS:
            return self
        pairs = ("/".join(PAIRS[self.command]).format(i, i) for i in range(1, count + 1))
        return replace(self, arguments=tuple(dict.fromkeys(pairs)))

    def mentioned(self) -> list[str]:
        """The names that stand in the arguments."""
        found: dict[str, None] = {}
        self._slotted(lambda name: bool(found.setdefault(name)))
        return list(found)

    def with_slots(self, mentioned: Collection[str], free: Collection[str]) -> "Template":
        """With a slot for each of these names in the arguments, and for each of these free names."""
        template = self._slotted(mentioned.__contains__)
        options = dict(template.options)
        for name in free:
            if name in self.settable:
                options["set"] = {**(options.get("set") or {}), name: Slot(name)}
            else:
                options[name] = Slot(name)
        return replace(template, options=options)

    def _slotted(self, is_slot: Callable[[str], bool]) -> "Template":
        takes_pairs = self.command in PAIRS
        arguments = tuple(_slotted(x, "/", is_slot) if takes_pairs else x for x in self.arguments)
        options = {
            name: x if self._is_word(name) else _slotted(x, "" if name == "set" else ";,", is_slot)
            for name, x in self.options.items()
        }
        return replace(self, arguments=arguments, options=options)

    def pose(self, row: Mapping[str, object]) -> Question:
        options = _filled(self.options, row)
        required = (
            name for name, p in self.parameters.items() if p.kind is p.KEYWORD_ONLY and p.default is p.empty
        )
        if missing := [name for name in required if name not in options]:
            raise InputError(f"--{missing[0].replace('_', '-')} is missing. Give it a value.")
        return self.function.question(*_filled(self.arguments, row), **options)


def _slotted(value: Any, separators: str, is_slot: Callable[[str], bool]) -> Any:
    """The value in parts if a slot is among them, and otherwise as it was."""
    if isinstance(value, Mapping):
        return {key: _slotted(x, separators, is_slot) for key, x in value.items()}
    if isinstance(value, list | tuple):
        return [_slotted(x, separators, is_slot) for x in value]
    if not isinstance(value, str):
        return value
    if separator := next((mark for mark in separators if mark in value), None):
        parts = [_slotted(part.strip(), separators, is_slot) for part in value.split(separator)]
        return parts if any(_slots(parts)) else value
    return Slot(value) if re.fullmatch(r"(?!\d)\w[\w .]*", value) and is_slot(value) else value


def _slots(value: Any) -> Iterator[Slot]:
    if isinstance(value, Slot):
        yield value
    elif isinstance(value, list):
        for part in value:
            yield from _slots(part)


def _filled(value: Any, row: Mapping[str, object]) -> Any:
    if isinstance(value, Slot):
        return row[value.name]
    if isinstance(value, dict):
        return {
            key: x if key == "data" and not isinstance(x, Slot) else _filled(x, row)
            for key, x in value.items()
        }
    return [_filled(x, row) for x in value] if isinstance(value, list | tuple) else value


def chosen(question: Question, get: Sequence[str]) -> tuple[str, ...]:
    """The quantities asked for; by default the command's Bayes factor, or else its main results."""
    if get:
        return tuple(wanted(question, get))
    if question.contests:
        return (question.contests[0].target,)
    return tuple(name for name, target in question.targets.items() if not target.side)
