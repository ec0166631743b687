"""A model file with its data: the hypotheses, checked against each other."""

import re
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.errors import InputError, excerpt, suggestion
from symbayes.evaluate.facts import Facts
from symbayes.model.checks import require
from symbayes.model.expressions import CONSTANTS, MAX_VALUES, Scope
from symbayes.model.hypothesis import Builder, Hypothesis, in_order, placed, target_of
from symbayes.model.support import Support
from symbayes.model.vectors import Misuse, Value, Vector, as_vector
from symbayes.read.numbers import Unknown, number, written
from symbayes.read.syntax import Node, parse, read_text, unparse

# A number, a list of numbers, or an expression of the model language.
Setting: TypeAlias = fmpq | tuple[fmpq, ...] | Node


@dataclass(frozen=True)
class Outline:
    """A model's statements, sorted by their indentation."""

    definitions: Mapping[str, Node]
    hypotheses: tuple[tuple[Node, tuple[Node, ...]], ...]

    @property
    def settable(self) -> list[str]:
        """The names that --set and --data can give a value to."""
        inner = [s for header, body in self.hypotheses for s in (header, *body)]
        local = {target_of(s) for s in inner if s.kind == "definition"}
        used = {name for s in (*inner, *self.definitions.values()) for name in s.names()}
        return [*self.definitions, *sorted(used - local - set(self.definitions) - set(CONSTANTS))]


@lru_cache(maxsize=128)
def outline(source: str, origin: str) -> Outline:
    definitions: dict[str, Node] = {}
    hypotheses: dict[str, tuple[Node, list[Node]]] = {}
    body: list[Node] | None = None
    margin = 1
    statements = parse(source, origin).parts
    if statements:
        margin = min(s.column for s in statements)
    for statement in statements:
        with placed(f"{origin}, line {statement.line}"):
            if statement.kind == "hypothesis":
                if (name := statement.parts[1].text) in hypotheses:
                    raise Misuse(f"there are two hypotheses named {name}. Rename one.")
                hypotheses[name] = (statement, body := [])
            elif statement.column > margin and body is not None:
                body.append(statement)
            elif statement.kind != "definition":
                raise Misuse("this line belongs to no hypothesis. Indent it under a line `hypothesis name:`.")
            elif (name := target_of(statement)) in definitions:
                raise Misuse(f"{name} is defined twice. Remove one, or rename it.")
            else:
                definitions[name], body = statement, None
    if not hypotheses:
        raise InputError(f"{origin}: there is no hypothesis. Begin one with a line `hypothesis name:`.")
    return Outline(definitions, tuple((header, tuple(lines)) for header, lines in hypotheses.values()))


@dataclass(frozen=True)
class Model:
    source: str
    origin: str
    settings: Mapping[str, Setting]  # in place of the source's own values
    facts: Facts
    hypotheses: tuple[Hypothesis, ...]
    notes: tuple[str, ...] = ()

    def hypothesis(self, name: str | None = None) -> Hypothesis:
        """The one of that name, which is optional where there is one."""
        by_name = {h.name: h for h in self.hypotheses}
        if name is None and len(by_name) > 1:
            raise InputError(
                f"{self.origin} has several hypotheses. Pick one with --hypothesis: {', '.join(by_name)}."
            )
        if name is not None and name not in by_name:
            raise InputError(
                f"--hypothesis: {self.origin} has no {excerpt(name)}. {suggestion(name, by_name)}"
            )
        return self.hypotheses[0] if name is None else by_name[name]

    def text(self) -> str:
        """A model file that needs no options."""
        if not self.settings:
            return self.source
        parts = outline(self.source, self.origin)
        values = {name: unparse(s.parts[1]) for name, s in parts.definitions.items()}
        values |= {name: _written(value) for name, value in self.settings.items()}
        lines = [f"{name} = {value}" for name, value in values.items()]
        for header, body in parts.hypotheses:
            weight = "".join(f" (prior {unparse(w)})" for w in header.parts[2:])
            lines += ["", f"hypothesis {header.parts[1].text}{weight}:", *(f"    {unparse(s)}" for s in body)]
        return (
            "\n".join([*re.findall(r"\A(?:#.*\n)+", self.source + "\n"), ""])[:-1] + "\n".join(lines) + "\n"
        )


def _written(value: Setting) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(written, value))}]"
    return unparse(value) if isinstance(value, Node) else written(value)


def load(
    model: str | Path,
    settings: Mapping[str, object] | None = None,
    data: str | Path | Mapping[str, object] | None = None,
) -> Model:
    """A model from a file, or from its text, with the values of --set and --data."""
    is_text = isinstance(model, str) and "\n" in model
    source, origin = (str(model), "the model") if is_text else (read_text(model), str(model))
    known = outline(source, origin).settable
    values: dict[str, Setting] = {}
    if isinstance(data, str | Path):
        from symbayes.read.tables import read_columns

        values |= read_columns(data, known)
    elif data is not None:
        values |= {name: setting(data[name], f"data {name}") for name in data if name in known}
        if not values:
            raise InputError(f"data: {origin} uses none of these columns. {suggestion('', known)}")
    notes = (f"Read from {data}: {', '.join(values)}.",) if isinstance(data, str | Path) else ()
    for name, value in (settings or {}).items():
        if name not in known:
            raise InputError(f"--set {excerpt(name)}: {origin} has no such name. {suggestion(name, known)}")
        values[name] = setting(value, f"--set {name}")
    return replace(_with_stand_ins(source, values, origin), notes=notes)


def _with_stand_ins(source: str, values: Mapping[str, Setting], origin: str) -> Model:
    """A symbol's stand-in is an ordinary fraction beside the model's own value, or that value itself where
    it must be, as for a count. Either way, the formula states what it needs of the symbol."""
    written = outline(source, origin).definitions
    own = {
        name: (x.symbol, value)
        for name, x in values.items()
        if isinstance(x, Unknown) and name in written
        if isinstance(value := _literal(written[name].parts[1], origin), fmpq)
    }

    def built(step: fmpq) -> Model:
        near = {name: number(x, name, q + i * step) for i, (name, (x, q)) in enumerate(own.items(), 1)}
        return build(source, {**values, **near}, origin)

    if own:
        with suppress(InputError):
            model = built(fmpq(2, 10**7 + 19))
            if not any(h.impossible for h in model.hypotheses):
                return model
    return built(fmpq(0))


def setting(value: object, place: str) -> Setting:
    if isinstance(value, str):
        return parse(value, place, "expression")
    if not isinstance(value, Iterable) or getattr(value, "ndim", 1) == 0:
        return number(value, place)
    if not 0 < len(entries := list(value)) <= MAX_VALUES:
        raise InputError(f"{place}: a list holds from 1 to 10 million values, and this has {len(entries)}.")
    return tuple(number(entry, f"{place}, entry {i}") for i, entry in enumerate(entries, 1))


def build(source: str, settings: Mapping[str, Setting], origin: str = "the model") -> Model:
    """Numbers are bound late: the hypotheses are shared with any earlier data that pass the same checks."""
    parts = outline(source, origin)
    given: dict[str, Setting] = {name: s.parts[1] for name, s in parts.definitions.items()} | dict(settings)
    places = {name: f"{origin}, line {s.line}" for name, s in parts.definitions.items()}
    places |= {name: f"--set {name}" for name in settings}
    values = {name: _literal(v, places[name]) if isinstance(v, Node) else v for name, v in given.items()}
    facts = Facts({nt.Datum(name): v for name, v in values.items() if isinstance(v, fmpq)})
    shape = tuple(
        (name, None if isinstance(v, fmpq) else v if isinstance(v, Node) else _key(v))
        for name, v in values.items()
    )
    hypotheses = facts.once(
        (source, origin, shape), lambda: _hypotheses(parts, values, places, origin, facts)
    )
    return Model(source, origin, settings, facts, hypotheses)


def _key(values: tuple[fmpq, ...]) -> Hashable:
    """FLINT's fractions hash slowly, so a list is known by its text, and a long one by itself alone."""
    return str(values) if len(values) <= 10**5 else _Itself(values)


@dataclass(frozen=True, eq=False)
class _Itself:
    thing: object

    def __hash__(self) -> int:
        return id(self.thing)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Itself) and self.thing is other.thing


@lru_cache(maxsize=1024)
def _literal(node: Node, place: str) -> Setting:
    """The number or the list, if the expression is one with no names in it."""
    if node.names():
        return node
    scope = Scope(Facts({}), {})
    with placed(place):
        value = scope.value(node)
        _check(scope)
    if not isinstance(value, Vector):
        return nt.fraction(value) if value.is_Rational else node
    if len(value.distinct) == 1 and nt.columns_of(value.cells[0]):
        if isinstance(cell := value.cells[0], nt.Column):
            return cell.content
        entries = scope.facts.column(cell)
    else:
        entries = [scope.facts.value(item) for item in value.items()]
    return node if None in entries else tuple(entries)


def _check(scope: Scope) -> None:
    for need in scope.requirements():
        require(*need, Support(scope.facts), {})


def _hypotheses(
    parts: Outline, values: Mapping[str, Setting], places: Mapping[str, str], origin: str, facts: Facts
) -> tuple[Hypothesis, ...]:
    names: dict[str, Value] = {}
    computed = []
    for name, value in values.items():
        if isinstance(value, Node):
            computed.append(Node("definition", (Node("word", (), name, 0, 0), value), "", value.line, 1))
        else:
            names[name] = (
                nt.Datum(name) if isinstance(value, fmpq) else Vector((nt.Column(name, value),) * len(value))
            )
    for statement in in_order(computed, origin, {}):
        name = target_of(statement)
        scope = Scope(facts, names)
        with placed(places[name]):
            names[name] = scope.definition(name, statement.parts[1])
            _check(scope)
    hypotheses = []
    for header, body in parts.hypotheses:
        with placed(f"{origin}, line {header.line}"):
            weight = _weight(header, Scope(facts, names))
        hypotheses.append(
            Builder(facts, origin, dict(names)).build(header.parts[1].text, header.line, weight, body)
        )
    _check_alike(hypotheses, facts)
    return tuple(hypotheses)


def _weight(header: Node, scope: Scope) -> Expr | None:
    if len(header.parts) < 3:
        return None
    weight = scope.scalar(header.parts[2])
    scope.needs.append(
        (weight, "a prior weight must be finite and 0 or more", lambda w: nt.NonNegative(w) * int(w != sp.oo))
    )
    _check(scope)
    return weight


def _check_alike(hypotheses: list[Hypothesis], facts: Facts) -> None:
    first = hypotheses[0]
    for other in hypotheses[1:]:
        if (first.weight is None) != (other.weight is None):
            raise InputError(
                f"{other.place}: only one of {first.name} and {other.name} has a prior weight. "
                "Give all hypotheses one, or none."
            )
        for name in {**first.observed, **other.observed}:
            with placed(other.place):
                _check_observed(name, first, other, facts)


def _check_observed(name: str, first: Hypothesis, other: Hypothesis, facts: Facts) -> None:
    """Two likelihoods can be compared only if they are of the same values, against the same measure."""
    pair, statements = f"{first.name} and {other.name}", [h.observed.get(name, ()) for h in (first, other)]
    if statements[0] == statements[1] and first.names[name] is other.names[name]:
        return
    ours, theirs = (
        {
            i: frozenset(each.rows) if each.measure == "simplex" else each.measure
            for each in seen
            for i in each.rows
        }
        for seen in statements
    )
    if ours.keys() != theirs.keys() or not all(
        _is_same(as_vector(first.names[name]), as_vector(other.names[name]), i - 1, facts) for i in ours
    ):
        raise Misuse(
            f"{pair} do not observe the same data: they differ in {name}. "
            "Give each of its values a distribution in both."
        )
    if any((ours[i] == "mass") != (theirs[i] == "mass") for i in ours):
        raise Misuse(
            f"{name} has a mass under one of {pair} and a density under the other, "
            "and the two cannot be compared. Use one kind for both."
        )
    if ours != theirs:
        raise Misuse(
            f"entries of {name} are held to a sum of 1 under one of {pair} and not under the other, "
            "so their densities cannot be compared. Give the same entries a Dirichlet in both."
        )


def _is_same(x: Vector, y: Vector, i: int, facts: Facts) -> bool:
    a, b = x.cells[i], y.cells[i]
    if isinstance(a, nt.Column) and isinstance(b, nt.Column):
        return bool(a.content[i] == b.content[i])
    return a == b or facts.holds(nt.Vanishes(x.item(i) - y.item(i)))
