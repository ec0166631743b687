"""The value of an expression at many points at once.

A number is an array with one entry for each point, or a single entry if it is a constant. A list has one
such row for each item, so NumPy's broadcasting is the language's.
"""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import reduce
from itertools import pairwise

import numpy as np

from symbayes.read.syntax import Node, unparse
from symbayes.referee.runs import EPSILON, Array, Invalid, Mask, NoRoute, Run, close, snapped

Value = Callable[[Node], Array]

MAX_ITEMS = 10**6
CONSTANTS = {"pi": np.pi, "inf": np.inf}
FUNCTIONS = {"exp": np.exp, "log": np.log, "sqrt": np.sqrt, "abs": np.abs, "sin": np.sin, "cos": np.cos}
OPERATORS = (
    {"+": np.add, "/": np.divide} | dict.fromkeys("-−–", np.subtract) | dict.fromkeys("*×·", np.multiply)
)
# The signs of left − right at which a relation holds.
RELATIONS = {
    "<": [-1], "<=": [-1, 0], "≤": [-1, 0], "==": [0], ">=": [0, 1], "≥": [0, 1], ">": [1],
    "!=": [-1, 1], "≠": [-1, 1],
}  # fmt: skip


def elementwise(node: Node) -> bool:
    return node.kind not in ("index", "list") and (node.kind != "call" or node.parts[0].text in FUNCTIONS)


def operate(node: Node, value: Value, run: Run, constant: bool) -> Array:
    """One step of the evaluation of anything but a name. `value` evaluates the parts."""
    parts = node.parts

    def rounded(operation: Callable[..., Array], *operands: Array) -> Array:
        if len({len(x) for x in operands if x.ndim == 2}) > 1:
            raise Invalid(f"line {node.line} joins lists of different lengths")
        return _rounded(operation(*operands), operands, node, run, constant)

    match node.kind:
        case "number":
            return _number(node, run)
        case "expression" | "positive" | "truth" | "keyword":
            return value(parts[-1])
        case "negative":
            return -value(parts[-1])
        case "sum" | "product":
            total = value(parts[0])
            for sign, operand in zip(parts[1::2], parts[2::2], strict=True):
                total = rounded(OPERATORS[sign.text], total, value(operand))
            return total
        case "power":
            return rounded(np.power, value(parts[0]), snapped(value(parts[1])))
        case "chain":
            links = zip(parts[1::2], pairwise(map(value, parts[::2])), strict=True)
            return reduce(np.multiply, (_holds(word.text, a, b) for word, (a, b) in links))
        case "condition":
            return np.asarray(_joined(parts, value).min(axis=0))
        case "list":
            return _joined(parts[1:], value)
        case "range":
            first, last = (_whole(value(part))[0] for part in parts)
            return np.arange(first, first + _limited(last + 1 - first), dtype=float)[:, None]
        case "index":
            return _items_at(value(parts[0]), snapped(value(parts[1])))
        case "call" if parts[0].text in FUNCTIONS and len(parts) == 2:
            return rounded(FUNCTIONS[parts[0].text], value(parts[1]))
        case "call":
            return _of_lists(parts[0].text, [np.atleast_2d(value(part)) for part in parts[1:]])
    raise NoRoute(f"the referee cannot read {unparse(node)}")


def stacked(rows: Sequence[Array]) -> Array:
    return np.stack(np.broadcast_arrays(*rows))


def _joined(parts: Sequence[Node], value: Value) -> Array:
    return stacked([row for part in parts for row in np.atleast_2d(value(part))])


def _number(node: Node, run: Run) -> Array:
    text = node.parts[0].text.replace("−", "-")
    written = Decimal(text.removesuffix("%"))
    x = np.array([float(written) / (100 if text.endswith("%") else 1)])
    # 0.99999999999999999999 is not whole, though its float is.
    return _rounded(x, [np.array([0 if written == written.to_integral() else 0.5])], node, run, True)


def _rounded(x: Array, operands: Sequence[Array], node: Node, run: Run, constant: bool) -> Array:
    # Far in a tail, exp(a)/(1 + exp(a)) is still 1. If the ceiling matters, the two runs will differ.
    ceiling = 1e200 if run.second else 1e300
    if node.kind == "call" and node.parts[0].text == "exp":
        x = np.maximum(x, 1 / ceiling)
    if np.isinf(x).any() and all(np.isfinite(a).all() for a in operands):
        if constant:
            raise NoRoute(f"a number in line {node.line} is too large for a float")
        x = np.clip(x, -ceiling, ceiling)
    if not run.second:
        return x
    exact = reduce(np.logical_and, (a == np.round(a) for a in (x, *operands)))
    return np.where(exact, x, x * (1 + EPSILON * (-1, 2, 1)[node.column % 3]))


def _holds(relation: str, left: Array, right: Array) -> Array:
    sign = np.where(close(left, right), 0, np.sign(left - right))
    return np.isin(sign, RELATIONS[relation]).astype(float)


def _whole(x: Array) -> list[int]:
    if x.shape[-1] > 1 or not is_whole(x).all():
        raise NoRoute("the length of a list is not a fixed whole number")
    return [round(item) for item in x.ravel()]


def is_whole(x: Array) -> Mask:
    return close(x, np.round(x))


def _limited(length: int) -> int:
    if length > MAX_ITEMS:
        raise NoRoute(f"a list has more than {MAX_ITEMS:,} items")
    return length


def _items_at(items: Array, places: Array) -> Array:
    """An index outside the list gives nan, which is in no argument's domain."""
    items = np.atleast_2d(items)
    inside = (places >= 1) & (places <= len(items)) & (places == np.round(places))
    found = items[np.where(inside, places - 1, 0).astype(int), np.arange(items.shape[1])]
    return np.where(inside, found, np.nan)


def _of_lists(function: str, lists: Sequence[Array]) -> Array:
    match function, lists:
        case "sum", [items]:
            return np.asarray(items.sum(axis=0))
        case "mean", [items]:
            return np.asarray(items.mean(axis=0))
        case "len", [items]:
            return np.array([float(len(items))])
        case "repeat", [items, counts]:
            times = np.broadcast_to(_whole(counts), len(items))
            _limited(times.sum())
            return np.repeat(items, times, axis=0)
    raise NoRoute(f"the referee does not know the function {function}")
