"""A model's lines, sorted into values, priors, restrictions and observations."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

import numpy as np

from symbayes.read.syntax import Node, parse, unparse
from symbayes.referee.expressions import CONSTANTS, operate, stacked
from symbayes.referee.laws import ONE, Law, Reader
from symbayes.referee.quadrature import Support
from symbayes.referee.runs import Array, Invalid, NoRoute, Points, Run, quietly

MAX_LANDMARKS = 60


@dataclass(frozen=True)
class Draw:
    """A line with a ~."""

    name: str
    target: Node
    law: Node


@dataclass(frozen=True)
class Coordinate:
    """One number among the parameters."""

    name: str
    draw: Draw
    place: int  # among the coordinates of its line
    discrete: bool
    improper: bool
    bound: bool  # it is the last part of a Dirichlet or a Multinomial, so the others settle it


class Hypothesis:
    def __init__(self, header: Node, values: Mapping[str, Node], lines: Sequence[Node]) -> None:
        self.name, self.weight = header.parts[1].text, header.parts[2] if header.parts[2:] else None
        self.values = {**values, **{s.parts[0].text: s.parts[1] for s in lines if s.kind == "definition"}}
        self.conditions = [part for s in lines if s.kind == "given" for part in _clauses(s.parts[1])]
        draws = [Draw(_name(s.parts[0]), *s.parts) for s in lines if s.kind == "draw"]
        self.observations = [d for d in draws if d.name in self.values]
        self.parameters = {d.name for d in draws} - set(self.values)
        self._behind: dict[Node, frozenset[str]] = {}
        self.coordinates: list[Coordinate] = []
        self.priors = self._in_order([d for d in draws if d.name in self.parameters])
        for draw in self.priors:
            self.coordinates += self._coordinates_of(draw)

    def behind(self, node: Node) -> frozenset[str]:
        """The parameters that an expression depends on."""
        if node not in self._behind:
            defined = (self.behind(self.values[name]) for name in node.names() & set(self.values))
            self._behind[node] = frozenset(node.names() & self.parameters).union(*defined)
        return self._behind[node]

    def only_discrete(self, node: Node) -> bool:
        return all(c.discrete for c in self.coordinates if c.draw.name in self.behind(node))

    def _in_order(self, priors: Sequence[Draw]) -> list[Draw]:
        parents = {
            d: [e for e in priors if e.name in self.behind(d.law) and (e.name != d.name or e in priors[:i])]
            for i, d in enumerate(priors)
        }
        try:
            return [*TopologicalSorter(parents).static_order()]
        except CycleError:
            raise NoRoute("its priors depend on one another in a circle") from None

    def _coordinates_of(self, draw: Draw) -> list[Coordinate]:
        scope = Scope(self, {}, Run(False))
        law = scope.reader(draw).law(draw.law)
        if draw.target.kind == "index":
            names = [f"{draw.name}[{i:.0f}]" for i in scope.value(draw.target.parts[1]).ravel()]
        elif length := law.parts or (len(shaped) if (shaped := law.ln(ONE)).ndim == 2 else 0):
            names = [f"{draw.name}[{i + 1}]" for i in range(length)]
        else:
            names = [draw.name]
        return [
            Coordinate(name, draw, i, law.support.discrete, law.improper, i + 1 == law.parts)
            for i, name in enumerate(names)
        ]

    @cached_property
    def landmarks(self) -> Array:
        """Every number in the model is a place where something narrow may happen."""
        scope, found = Scope(self, {}, Run(False)), [np.zeros(1)]

        def gather(node: Node) -> None:
            if node.kind != "word" and not self.behind(node):
                with suppress(NoRoute):  # it may be a distribution
                    found.append(scope.value(node).ravel())
            for part in node.parts:
                gather(part)

        used = [node for d in (*self.priors, *self.observations) for node in (d.target, d.law)]
        for node in [*used, *self.conditions, *filter(self.behind, self.values.values())]:
            gather(node)
        numbers: Array = np.unique(np.concatenate(found))
        numbers = numbers[np.isfinite(numbers)]
        return numbers[:: 1 + len(numbers) // MAX_LANDMARKS]


class Scope:
    """A hypothesis at some points. A coordinate that they lack stands at 1."""

    def __init__(self, h: Hypothesis, points: Points, run: Run) -> None:
        self.h, self.points, self.run = h, points, run
        self._known: dict[Node, Array] = {}

    def value(self, node: Node) -> Array:
        constant = not self.h.behind(node)
        known = self.run.constants if constant else self._known
        if node not in known and node.kind == "name":
            known[node] = self._named(node.parts[0].text)
        elif node not in known:
            known[node] = operate(node, self.value, self.run, constant)
        return known[node]

    def _named(self, name: str) -> Array:
        if name in self.h.values:
            return self.value(self.h.values[name])
        if name in self.h.parameters:
            if count := sum(c.name.startswith(f"{name}[") for c in self.h.coordinates):
                return stacked([self.points.get(f"{name}[{i + 1}]", ONE) for i in range(count)])
            return self.points.get(name, ONE)
        if name in CONSTANTS:
            return np.array([CONSTANTS[name]])
        raise NoRoute(f"{name} has no value")

    def reader(self, draw: Draw) -> Reader:
        def fixed(node: Node) -> bool:
            return not self.h.behind(node) - {draw.name}

        def items(node: Node) -> list[Array]:
            return [*np.atleast_2d(self.value(node))]

        complete = len({c.draw for c in self.h.coordinates}) == len(self.h.priors)
        landmarks = self.h.landmarks if complete else np.zeros(1)
        return Reader(draw.name, self.value, items, landmarks, self.run, fixed, self.h.only_discrete)

    def support(self, c: Coordinate) -> Support:
        law = self.reader(c.draw).law(c.draw.law)
        if not law.parts:
            return law.support.mapped(lambda a: a[c.place] if a.ndim == 2 else a)
        earlier = [self.points[d.name] for d in self.h.coordinates if d.draw == c.draw and d.place < c.place]
        rest = law.support.hi - sum(earlier)
        if c.bound:
            return replace(law.support, lo=ONE, hi=-ONE, discrete=True, marks=[rest])
        # The next part may be the last, which has no coordinate of its own in which to meet the landmarks.
        mirrored = c.place + 2 == law.parts and not c.discrete
        return replace(
            law.support, hi=rest, marks=[rest - x for x in self.h.landmarks if mirrored and 0 < x < 1][:8]
        )


@quietly
def read(text: str, settings: Mapping[str, str] | None = None) -> dict[str, Hypothesis]:
    """The hypotheses of a model. Each setting is an expression that replaces a value."""
    statements = parse(text, "the model").parts
    margin = min(s.column for s in statements)
    values: dict[str, Node] = {}
    bodies: list[list[Node]] = []
    for s in statements:
        if s.kind == "hypothesis":
            bodies.append([s])
        elif s.column > margin and bodies:
            bodies[-1].append(s)
        else:
            values[s.parts[0].text] = s.parts[1]
    values |= {name: parse(value, name, "expression") for name, value in (settings or {}).items()}
    hypotheses = [Hypothesis(header, values, lines) for header, *lines in bodies]
    if len({_measures(h) for h in hypotheses}) > 1:
        raise Invalid("its hypotheses do not measure the same data in the same way")
    return {h.name: h for h in hypotheses}


def _measures(h: Hypothesis) -> frozenset[tuple[str, str]]:
    def measure(law: Law) -> str:
        return "mass" if law.support.discrete else "simplex" if law.parts else "density"

    scope = Scope(h, {}, Run(False))
    return frozenset((d.name, measure(scope.reader(d).law(d.law))) for d in h.observations)


def _name(target: Node) -> str:
    return unparse(target).partition("[")[0]


def _clauses(condition: Node) -> Iterable[Node]:
    return (replace(condition, parts=(chain,)) for chain in condition.parts)
