"""The shapes of written mathematics. A formula is set in these once; each printer only draws them."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

# Nodes compare by identity, so that a printer can cache them without walking them.


class Binding(IntEnum):
    """How tightly a shape holds together, and so where it needs parentheses."""

    RELATION = 0
    SUM = 1  # also anything with a leading minus
    OPEN = 2  # Σ and Π, which take in all the factors that follow
    PRODUCT = 3
    POWER = 4
    ATOM = 5


@dataclass(frozen=True, eq=False)
class Word:
    text: str
    style: Literal["italic", "upright", "function", "number", "sign"] = "upright"
    accent: str = ""  # "bar", "hat" or "tilde"


@dataclass(frozen=True, eq=False)
class Joint:
    """What stands between two items of a row, and where a line may break."""

    sign: str  # "" is multiplication without a sign, and " " a mere gap


@dataclass(frozen=True, eq=False)
class Row:
    items: tuple["Node", ...]
    binding: Binding = Binding.ATOM


@dataclass(frozen=True, eq=False)
class Fraction:
    above: "Node"
    below: "Node"


@dataclass(frozen=True, eq=False)
class Binomial:
    above: "Node"
    below: "Node"


@dataclass(frozen=True, eq=False)
class Raised:
    base: "Node"
    exponent: "Node"


@dataclass(frozen=True, eq=False)
class Indexed:
    base: "Node"
    index: "Node"


@dataclass(frozen=True, eq=False)
class Fence:
    inner: "Node"
    pair: str = "()"  # or "[]", "||"


@dataclass(frozen=True, eq=False)
class Root:
    inner: "Node"


@dataclass(frozen=True, eq=False)
class Operator:
    sign: Literal["∫", "Σ", "Π"]
    lower: "Node | None" = None
    upper: "Node | None" = None


@dataclass(frozen=True, eq=False)
class Array:
    rows: tuple[tuple["Node", ...], ...]


@dataclass(frozen=True, eq=False)
class Pile:
    """The lines of a formula that was too wide for one."""

    lines: tuple["Node", ...]


Node = Word | Joint | Row | Fraction | Binomial | Raised | Indexed | Fence | Root | Operator | Array | Pile

MINUS = Word("−", "sign")
FACTORIAL = Word("!", "sign")
ONE = Word("1", "number")


def binding(node: Node) -> Binding:
    if isinstance(node, Row):
        return node.binding
    if isinstance(node, Fraction):
        return Binding.PRODUCT
    return Binding.POWER if isinstance(node, Raised | Root) else Binding.ATOM


def bound(node: Node, least: Binding) -> Node:
    """The node, in parentheses unless it binds at least this tightly."""
    return node if binding(node) >= least else Fence(node)


def negated(node: Node) -> Node:
    return Row((MINUS, bound(node, Binding.OPEN)), Binding.SUM)


def interleaved(sign: str, nodes: Iterable[Node]) -> list[Node]:
    return [item for node in nodes for item in (Joint(sign), node)][1:]


def joined(sign: str, nodes: Iterable[Node], strength: Binding = Binding.RELATION) -> Node:
    items = interleaved(sign, nodes)
    return items[0] if len(items) == 1 else Row(tuple(items), strength)


def applied(function: str | Node, *arguments: Node) -> Node:
    name = Word(function, "function") if isinstance(function, str) else function
    return Row((name, Fence(joined(",", arguments))))


def stroked(fraction: Fraction) -> tuple[Node, Node]:
    """The two halves as they stand either side of a stroke: (a + b)/(2c)."""
    above = Fence(fraction.above) if isinstance(fraction.above, Fraction) else fraction.above
    return bound(above, Binding.PRODUCT), bound(fraction.below, Binding.POWER)


def on_the_level(row: Row) -> list[Node]:
    """A row's items where fractions take a stroke, and so need parentheses as factors: (a/b)·c."""
    in_product = row.binding in (Binding.PRODUCT, Binding.OPEN)
    return [Fence(item) if in_product and isinstance(item, Fraction) else item for item in row.items]


def first_of(node: Node) -> Node:
    """The leftmost piece."""
    if isinstance(node, Row) and node.items:
        return first_of(node.items[0])
    return first_of(node.base) if isinstance(node, Raised) else node


def last_of(node: Node) -> Node:
    return last_of(node.items[-1]) if isinstance(node, Row) and node.items else node


def multiplied(factors: list[Node]) -> Node:
    """Factors side by side, with a dot wherever two of them could be read as one."""
    if len(factors) <= 1:
        return factors[0] if factors else ONE
    last = bound(factors[-1], Binding.OPEN)
    items: list[Node] = []
    for factor in [*(bound(factor, Binding.PRODUCT) for factor in factors[:-1]), last]:
        if items:
            items.append(Joint("·" if _run_together(last_of(items[-1]), first_of(factor)) else ""))
        items.append(factor)
    return Row(tuple(items), min(binding(last), Binding.PRODUCT))


def _run_together(left: Node, right: Node) -> bool:
    if isinstance(right, Fraction):
        return not isinstance(left, Binomial)
    if isinstance(right, Word) and right.style == "number":
        return left is not FACTORIAL
    return any(isinstance(w, Word) and w.style == "italic" and len(w.text) > 1 for w in (left, right))
