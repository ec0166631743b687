"""A call such as `Normal(mu, sd=s)`, read against the forms that its family allows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import sympy as sp
from sympy import Expr

from symbayes.errors import excerpt, suggestion
from symbayes.model.distributions import FAMILIES
from symbayes.model.distributions.base import Distribution, Joint
from symbayes.model.expressions import Scope
from symbayes.model.vectors import Misuse, Value, as_vector, elementwise, numeral
from symbayes.read.syntax import Node, unparse

Builder = Callable[[Sequence[Expr]], Any]  # from one row of the call's arguments


@dataclass
class Call:
    """Its scalar arguments may be lists, so it stands for one distribution in each row."""

    scope: Scope
    target: str  # the name left of ~, which is the variable of a Density
    arguments: list[Value] = field(default_factory=list)
    own_variables: list[tuple[Expr, int, int]] = field(default_factory=list)  # with the places of lo and hi

    def read(self, node: Node, inner: bool = False) -> Callable[[Sequence[Expr]], Distribution]:
        if node.kind != "call":
            raise Misuse(f"{excerpt(unparse(node))} is not a distribution. Write one such as Uniform(0, 1).")
        name, given = node.parts[0].text, node.parts[1:]
        if name not in FAMILIES:
            raise Misuse(f"there is no distribution {excerpt(name)}. {suggestion(name, FAMILIES)}")
        family = FAMILIES[name]
        if inner and issubclass(family, Joint):
            raise Misuse(f"{name} is a distribution of a whole list, and cannot be part of another.")
        slots = next(filter(None, (_matched(form, given) for form in family.forms if form)), {})
        if not slots and (given or family.forms != ("",)):
            forms = " or ".join(f"{name}({_shown(form)})" for form in family.forms)
            raise Misuse(f"{excerpt(unparse(node))} has the wrong arguments. Write {forms}.")
        builders = {_bare(slot): self._argument(slot, part, family) for slot, part in slots.items()}
        return lambda row: family(**{key: build(row) for key, build in builders.items()})

    def _argument(self, slot: str, node: Node, family: type[Distribution]) -> Builder:
        if slot == "{dist}":
            return self.read(node, inner=True)
        if slot == "{dists}":
            if node.kind != "list" or len(node.parts) < 2:
                raise Misuse("the parts of a Mixture go in a list: [Normal(0, sd=1), Normal(3, sd=1)].")
            parts = [self.read(part, inner=True) for part in node.parts[1:]]
            return lambda row: tuple(build(row) for build in parts)
        if slot.startswith("["):
            vector = as_vector(self.scope.value(node))
            return lambda _: vector
        place = len(self.arguments)
        if slot.startswith("<"):
            u = sp.Dummy(self.target, integer=True) if family.discrete else sp.Dummy(self.target, real=True)
            scope = replace(self.scope, names={**self.scope.names, self.target: u}, variable=u)
            self.arguments.append(scope.value(node))
            self.own_variables.append((u, place + 1, place + 2))
            return lambda row: sp.Lambda(u, row[place])
        value = elementwise(numeral, self.scope.value(node))
        ends = slot in ("lo", "hi") and any("{" in form or "<" in form for form in family.forms)
        if not ends and any(cell.is_infinite for cell in as_vector(value).distinct):
            raise Misuse(
                f"{_bare(slot)} of {family.__name__} must be finite. For no bounds at all, use Flat()."
            )
        self.arguments.append(value)
        return lambda row: row[place]


def _bare(slot: str) -> str:
    return slot.strip("[]{}<>=")


def _shown(form: str) -> str:
    return ", ".join(_bare(slot) + "=…" * slot.endswith("=") for slot in form.split(", "))


def _matched(form: str, given: Sequence[Node]) -> dict[str, Node] | None:
    slots = form.split(", ")
    positional = [node for node in given if node.kind != "keyword"]
    keywords = {
        node.parts[0].text.replace("center", "centre"): node.parts[1]
        for node in given
        if node.kind == "keyword"
    }
    first, rest = slots[: len(positional)], slots[len(positional) :]
    if (
        len(given) != len(slots)
        or any(s.endswith("=") for s in first)
        or set(map(_bare, rest)) != set(keywords)
    ):
        return None
    return dict(zip(first, positional, strict=True)) | {slot: keywords[_bare(slot)] for slot in rest}
