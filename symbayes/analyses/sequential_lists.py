"""Which lists of a model run along its observations, and so are cut with them.

A list does so if its i-th entry serves the i-th observation alone: as its value, as an argument of its
distribution, or on the way to one, through arithmetic or a parameter of that row. Any other use takes it
whole.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat

from flint import fmpq

from symbayes import notation as nt
from symbayes.errors import InputError, excerpt
from symbayes.model.distributions import FAMILIES
from symbayes.model.distributions.base import Joint
from symbayes.model.hypothesis import Hypothesis, target_of
from symbayes.model.model import Model, outline
from symbayes.model.vectors import Vector
from symbayes.read.syntax import Node, unparse

_OF_A_WHOLE_LIST = ("sum", "mean", "len", "repeat")


def lists_by_row(model: Model) -> dict[str, Sequence[fmpq]]:
    """With their values. A model that has no one meaning for its first n observations is refused."""
    first, parts = model.hypotheses[0], outline(model.source, model.origin)
    observed = [first.names[name] for name in first.observed]
    if not all(isinstance(x, Vector) for x in observed) or len({*map(len, observed)}) != 1:
        raise InputError("sequential: the model must observe lists of one length. List each observation.")
    shared: dict[str, Node | None] = {name: s.parts[1] for name, s in parts.definitions.items()}
    shared |= {name: value if isinstance(value, Node) else None for name, value in model.settings.items()}
    by_row: dict[str, Sequence[fmpq]] = {}
    whole: dict[str, str] = {}
    for h, (header, body) in zip(model.hypotheses, parts.hypotheses, strict=True):
        uses = _Uses(h, shared, body)
        uses.read(header.parts[2:])
        _refuse_both(uses.by_row, uses.whole)
        by_row |= uses.cut
        whole = {name: where for name, where in uses.whole.items() if name in uses.shared} | whole
    _refuse_both(by_row, whole)
    return by_row


def _refuse_both(by_row: Iterable[str], whole: Mapping[str, str]) -> None:
    if both := sorted(name for name in by_row if name in whole):
        cause = (
            f"{both[0]} runs along the observations, and is also used whole in '{excerpt(whole[both[0]])}'"
        )
        raise _uncut(cause, "Give that use a list or a number of its own")


@dataclass
class _Uses:
    """Of the names that one hypothesis reads."""

    h: Hypothesis
    shared: Mapping[str, Node | None]  # the model's own names, with their formulas
    body: Sequence[Node]
    by_row: set[str] = field(default_factory=set)
    whole: dict[str, str] = field(default_factory=dict)  # with the first expression that takes it so
    cut: dict[str, Sequence[fmpq]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        local = {target_of(s) for s in self.body if s.kind == "definition"}
        self.shared = {name: node for name, node in self.shared.items() if name not in local}

    def read(self, weights: Sequence[Node]) -> None:
        for s in self.body:
            if s.kind == "draw" and target_of(s) in self.h.observed:
                if s.parts[0].kind != "name":
                    raise _uncut(f"'{excerpt(unparse(s))}' observes a part of its list", "Observe it whole")
                self._row(s.parts[0], s)
                self._draw(s)
        for s in self.body:
            if s.kind == "given" or (s.kind == "draw" and target_of(s) not in self.by_row):
                self._whole(s.parts[1], s)
        for weight in weights:
            self._whole(weight, weight)

    def _draw(self, statement: Node) -> None:
        call = statement.parts[1]
        if issubclass(FAMILIES[call.parts[0].text], Joint):
            raise _uncut(f"'{excerpt(unparse(statement))}' draws its list as one", "List each observation")
        for argument, is_whole in _arguments(call):
            if is_whole:
                self._whole(argument, statement)
            else:
                self._row(argument, statement)

    def _row(self, node: Node, where: Node) -> None:
        """Each entry of the value serves one row, or its one value serves them all."""
        if node.kind == "name":
            self._name(node.parts[0].text, where)
        elif node.kind == "index":
            self._whole(node.parts[0], node)
            self._row(node.parts[1], where)
        elif node.kind in ("list", "range") or (node.kind == "call" and node.parts[0].text == "repeat"):
            raise _uncut(
                f"'{excerpt(unparse(node))}' cannot be cut with the data", "Name it above the hypotheses"
            )
        elif node.kind == "call" and node.parts[0].text in _OF_A_WHOLE_LIST:
            self._whole(node, node)
        else:
            for part in node.parts:
                self._row(part, where)

    def _name(self, name: str, where: Node) -> None:
        value = self.h.names.get(name)
        if not isinstance(value, Vector):
            self._taken_whole(name, where)
        elif name not in self.by_row:
            self.by_row.add(name)
            if (
                name in self.shared
                and isinstance(column := value.cells[0], nt.Column)
                and len({*value.cells}) == 1
            ):
                self.cut[name] = column.content
                return
            for formula in self._formulas(name):
                self._row(formula, formula)
            for s in (s for s in self.body if s.kind == "draw" and target_of(s) == name):
                if name not in self.h.observed:
                    self._parameter(s)

    def _parameter(self, statement: Node) -> None:
        """One for each row. Their number must follow that of the rows."""
        target = statement.parts[0]
        ranges = [f"1..len({name})" for name in self.h.observed]
        if target.kind == "index" and unparse(target.parts[1]) not in ranges:
            mend = f"Write {target_of(statement)}[{ranges[0]}]"
            raise _uncut(f"{excerpt(unparse(target))} does not shrink with the data", mend)
        self._draw(statement)

    def _whole(self, node: Node, where: Node) -> None:
        for name in sorted(node.names()):
            self._taken_whole(name, where)

    def _taken_whole(self, name: str, where: Node) -> None:
        if name not in self.whole:
            self.whole[name] = unparse(where)
            for formula in self._formulas(name):
                self._whole(formula, formula)

    def _formulas(self, name: str) -> list[Node]:
        local = [s.parts[1] for s in self.body if s.kind == "definition" and target_of(s) == name]
        return local or ([formula] if (formula := self.shared.get(name)) else [])


def _arguments(call: Node) -> Iterator[tuple[Node, bool]]:
    """Of a distribution and of those inside it, each with whether it is taken as a whole list."""
    slots = FAMILIES[call.parts[0].text].forms[0].split(", ")
    for slot, node in zip(chain(slots, repeat("")), call.parts[1:], strict=False):
        if node.kind == "keyword":
            slot, node = (
                next((s for s in slots if node.parts[0].text == s.strip("[]{}<>=")), ""),
                node.parts[1],
            )
        if slot.startswith("{"):
            for inner in node.parts[1:] if node.kind == "list" else [node]:
                yield from _arguments(inner)
        else:
            yield node, slot.startswith("[")


def _uncut(cause: str, mend: str) -> InputError:
    return InputError(f"sequential: {cause}. {mend}.")
