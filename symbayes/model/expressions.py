"""The meaning of an expression in the model language: a SymPy expression, or a list of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from math import log2
from typing import Any

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.errors import InputError, excerpt, suggestion
from symbayes.evaluate.facts import AS_GIVEN, Facts
from symbayes.evaluate.program import distinct_rows
from symbayes.model.distributions import FAMILIES
from symbayes.model.region import Region
from symbayes.model.vectors import (
    SHORT,
    UNNAMED,
    Misuse,
    Value,
    Vector,
    as_vector,
    elementwise,
    named,
    numeral,
)
from symbayes.read.numbers import MAX_LITERAL_DIGITS, number
from symbayes.read.syntax import Node, unparse

MAX_VALUES = 10**7
MAX_BITS = MAX_LITERAL_DIGITS * log2(10)
MAX_LIST_BITS = 10**9 * log2(10)
MAX_REPEATED = 5000  # operations that a formula gains when its names are written out
TOO_MANY_DIGITS = "a list here would pass the limit of a thousand million digits in all. Rescale it."
CONSTANTS = {"pi": sp.pi, "π": sp.pi, "inf": sp.oo}
_TOO_LONG = "a number here would pass the limit of a million digits. Rescale it."


@dataclass
class Scope:
    """Names with their values. Reading an expression notes what its logarithms and roots need."""

    facts: Facts
    names: Mapping[str, Value]
    needs: list[tuple[Value, str, Callable[[Expr], Expr]]] = field(default_factory=list)
    divides_anywhere: bool = False  # the reader sees to the denominators that parameters make 0
    variable: Expr | None = None  # of the Density that is being read

    def value(self, node: Node) -> Value:
        parts = node.parts
        match node.kind:
            case "expression" | "positive":
                return self.value(parts[-1])
            case "number":
                return nt.rational(_literal(parts[0].text))
            case "name":
                return self._named(parts[0].text)
            case "truth":
                return self._truth(parts[0])
            case "negative":
                return elementwise(lambda x: -x, self.value(parts[1]))
            case "sum" | "product":
                return self._chain(node)
            case "power":
                return self._power(*map(self.value, parts))
            case "range":
                lo, hi = (self.integer(self.scalar(part)) for part in parts)
                return self._listed([*map(sp.Integer, range(lo, lo + _within_limit(hi - lo + 1)))])
            case "list":
                return self._listed([x for part in parts[1:] for x in as_vector(self.value(part)).items()])
            case "index":
                return self._index(parts[0], self.value(parts[1]))
            case "call":
                return self._call(parts[0].text, parts[1:])
        raise Misuse(f"'{excerpt(unparse(node))}' is not a value. Leave out the keyword.")

    def definition(self, name: str, node: Node) -> Value:
        """Names that each use the last one twice double a formula at every step."""
        value = named(name, self.value(node))
        for cell in as_vector(value).distinct[-1:]:
            if nt.size_of(cell) > MAX_REPEATED and nt.size_of(cell) - MAX_REPEATED > 8 * _distinct_parts(
                cell
            ):
                raise Misuse(
                    f"written out, {name} would repeat parts past the limit of {MAX_REPEATED:,} operations. "
                    "Use each earlier name fewer times."
                )
        return value

    def scalar(self, node: Node) -> Expr:
        if isinstance(value := self.value(node), Vector):
            raise Misuse(f"{excerpt(unparse(node))} is a list. Give a single number, or pick one with [1].")
        return value

    def condition(self, node: Node) -> Expr:
        """The indicator of some chains of comparisons."""
        return sp.Mul(*(as_vector(self._truth(part)).product() for part in node.parts))

    def _truth(self, node: Node) -> Value:
        """1 where a chain of comparisons holds, and 0 elsewhere."""
        sides = [*map(self.value, node.parts[::2])]
        links = zip(sides, node.parts[1::2], sides[1:], strict=False)
        return elementwise(sp.Mul, *(elementwise(_RELATIONS[sign.text], a, b) for a, sign, b in links))

    def integer(self, expr: Expr) -> int:
        value = self.facts.value(expr) if nt.is_constant(expr) and not expr.is_infinite else None
        if value is None or value.q != 1:
            raise Misuse(
                f"{excerpt(expr if value is None else value)} is not a known whole number. Give one."
            )
        return int(value)

    def integers(self, vector: Vector) -> list[int]:
        if len(vector.distinct) == 1 and isinstance(column := vector.cells[0], nt.Column):
            self.facts.provided(AS_GIVEN)
            return [int(q) if q.q == 1 else self.integer(nt.rational(q)) for q in column.content]
        return [*map(self.integer, vector.items())]

    def requirements(self) -> list[tuple[Vector, Vector, str]]:
        """What has been noted so far, each as its indicators, its values and its wording."""
        found = [(as_vector(elementwise(test, x)), as_vector(x), text) for x, text, test in self.needs]
        self.needs.clear()
        return found

    def _named(self, name: str) -> Value:
        if name not in self.names and name not in CONSTANTS:
            mend = suggestion(name, self.names)
            mend = mend if mend.startswith("Did") else f"Define it with {excerpt(name)} = …, --set or --data."
            raise Misuse(f"{excerpt(name)} has no value. {mend}")
        return self.names[name] if name in self.names else CONSTANTS[name]

    def _listed(self, items: Sequence[Expr]) -> Vector:
        if not items:
            raise Misuse("a list is empty. Give it at least one value.")
        return Vector.of(items)

    def _chain(self, node: Node) -> Value:
        result = self.value(node.parts[0])
        for operator, part in zip(node.parts[1::2], node.parts[2::2], strict=True):
            operand = self.value(part)
            if operator.text == "/":
                operand = self._power(operand, sp.S.NegativeOne)
            elif node.kind == "sum" and operator.text != "+":
                operand = elementwise(lambda x: -x, operand)
            join = sp.Add if node.kind == "sum" else sp.Mul
            result = elementwise(lambda a, b, join=join: _checked(join(a, b)), result, operand)
        return result

    def _power(self, base: Value, exponent: Value) -> Value:
        def raised(b: Expr, e: Expr) -> Expr:
            if e.is_Rational and b.is_Rational:
                size = max(abs(b.p), b.q)
                if size > 1 and abs(e) * log2(size) > MAX_BITS:
                    raise Misuse(_TOO_LONG)
                if b == 0 and e < 0:
                    raise Misuse("this divides by zero. Change the denominator.")
                return (
                    b**e
                    if e.is_Integer or (size < 10**30 and e.q < 100)
                    else sp.Pow(nt.Named(str(nt.fraction(b)), b), e)
                )
            if nt.is_constant(b + e) and not (e.is_Rational and abs(e) <= 4) and not (b + e).is_infinite:
                size = abs(numeral(e) * sp.log(abs(numeral(b)) + nt.Vanishes(b)))
                if (
                    self.facts.value(nt.NonNegative(sp.Integer(int(MAX_BITS / log2(2.718281828))) - size))
                    == 0
                ):
                    raise Misuse(_TOO_LONG)
            if e.is_Rational and nt.columns_of(b):
                tallest = max(q.height_bits() for c in nt.columns_of(b) for (q,) in distinct_rows((c,))[0])
                if abs(e) * tallest * nt.rows_of(b) > MAX_LIST_BITS:
                    raise Misuse(TOO_MANY_DIGITS)
            if (
                e.is_Rational
                and abs(e) * nt.fraction(b.as_coeff_Mul(rational=True)[0]).height_bits() > MAX_BITS
            ):
                return b ** nt.Named(str(nt.fraction(e)), e)
            return _checked(b ** numeral(e))

        region, powers = Region(self.facts, {}), as_vector(exponent).distinct
        if not all(map(region.whole, powers)):
            fractional = elementwise(_where_fractional, base, exponent)
            self.needs.append(
                (fractional, "the base of a fractional power must be 0 or more", nt.NonNegative)
            )
        if any(e.is_negative for e in powers):
            self.needs.append((base, "a denominator must not be 0", self._nonzero))
        return elementwise(raised, base, exponent)

    def _nonzero(self, x: Expr) -> Expr:
        return (
            sp.S.One
            if x.is_infinite or (self.divides_anywhere and nt.parameters_of(x))
            else nt.Positive(x**2)
        )

    def _index(self, node: Node, index: Value) -> Value:
        vector, name = self.value(node), excerpt(unparse(node))
        if not isinstance(vector, Vector):
            raise Misuse(f"{name} is a single number and has no entries. Leave out the index.")
        if any(map(nt.parameters_of, as_vector(index).distinct)):
            size = len(vector)
            for test in (nt.Whole, lambda i: nt.NonNegative(i - 1), lambda i: nt.NonNegative(size - i)):
                self.needs.append(
                    (index, f"an index of {name} must be a whole number from 1 to {size}", test)
                )
            entries = list(enumerate(vector.items(), 1))
            return elementwise(lambda i: sp.Add(*(x * nt.Vanishes(i - k) for k, x in entries)), index)
        rows = self.integers(as_vector(index))
        if outside := [i for i in rows if not 1 <= i <= len(vector)]:
            raise Misuse(f"{name} has no entry {outside[0]}. Its indexes run from 1 to {len(vector)}.")
        return vector.take([i - 1 for i in rows]) if isinstance(index, Vector) else vector.item(rows[0] - 1)

    def _call(self, name: str, nodes: Sequence[Node]) -> Value:
        if name in FAMILIES:
            raise Misuse(f"{name} is a distribution, not a value. Put it on the right of ~.")
        if name not in FUNCTIONS:
            raise Misuse(f"there is no function {excerpt(name)}. {suggestion(name, FUNCTIONS)}")
        if len(nodes) != (arity := 1 + (name == "repeat")):
            raise Misuse(f"{name} takes {arity} argument{'s' * (arity > 1)}, not {len(nodes)}.")
        arguments = [*map(self.value, nodes)]
        whole = name in ("sum", "mean", "len") and not isinstance(arguments[0], Vector)
        if whole and self.variable in nt.symbols_of(arguments[0]):
            y = self.variable.name  # type: ignore[union-attr]
            raise Misuse(
                f"inside a density, {y} is its variable and not the data, so {name}(…) of it is unclear. "
                f"Define m = {name}({excerpt(unparse(nodes[0]))}) on a line of its own, and write m here."
            )
        return FUNCTIONS[name](self, *arguments)

    def _log(self, x: Value) -> Value:
        self.needs.append((x, "the argument of log must be positive", nt.Positive))
        return elementwise(lambda z: _refuse(z) if z.is_Number and z <= 0 else _sealed(sp.log(z)), x)

    def _repeat(self, values: Value, times: Value) -> Vector:
        vector = as_vector(values)
        counts = self.integers(times) if isinstance(times, Vector) else [self.integer(times)] * len(vector)
        if len(counts) != len(vector) or min(counts) < 0 or not _within_limit(sum(counts)):
            raise Misuse("repeat needs a count, 0 or more, for each value, and at least one value in all.")
        if sum(counts) > SHORT and all(cell.is_Rational for cell in vector.distinct):
            entries = chain.from_iterable(map(repeat, map(nt.fraction, vector.cells), counts))
            return Vector((nt.Column(UNNAMED, tuple(entries)),) * sum(counts))
        return vector.take([i for i, n in enumerate(counts) for _ in range(n)])


def _where_fractional(base: Expr, exponent: Expr) -> Expr:
    """The base, or 0 where the exponent is whole."""
    may_be_whole = nt.symbols_of(exponent) and all(map(nt.is_discrete, nt.parameters_of(exponent)))
    return base * (1 - nt.Whole(exponent)) if may_be_whole and not nt.is_constant(exponent) else base


def _distinct_parts(expr: Expr) -> int:
    seen, waiting = {expr}, [expr]
    while waiting:
        part = waiting.pop()
        waiting += (new := {*([part.content] if isinstance(part, nt.Named) else part.args)} - seen)
        seen |= new
    return len(seen)


def _refuse(z: Expr) -> Any:
    raise Misuse(f"the argument of log must be positive, and is {excerpt(z)}.")


def _literal(text: str) -> Any:
    try:
        return number(text, "")
    except InputError as error:
        raise Misuse(str(error).removeprefix(": ")) from None


def _within_limit(length: int) -> int:
    if length > MAX_VALUES:
        raise Misuse("a list here would pass the limit of 10 million values.")
    return length


def _checked(expr: Expr) -> Expr:
    if expr in (sp.nan, sp.zoo) or (not expr.is_Atom and expr.has(sp.oo, -sp.oo)):
        raise Misuse("arithmetic with inf has no value here. Use inf only as the end of a range.")
    for factor in (term.as_coeff_Mul()[0] for term in sp.Add.make_args(expr)):
        if factor.is_Rational and max(factor.p.bit_length(), factor.q.bit_length()) > MAX_BITS:
            raise Misuse(_TOO_LONG)
    return expr


def _sealed(value: Expr) -> Expr:
    """Only Arb may decide the sign of a transcendental number."""
    known = value.is_Atom or nt.symbols_of(value) or not value.has(sp.Function)
    return value if known else nt.Constant(f"({value})", value)


def _each(function: Callable[[Expr], Expr]) -> Callable[[Scope, Value], Value]:
    return lambda _, x: elementwise(lambda z: _sealed(function(numeral(z))), x)


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "exp": _each(sp.exp),
    "log": Scope._log,
    "sqrt": lambda scope, x: scope._power(x, sp.S.Half),
    "abs": _each(sp.Abs),
    "sin": _each(sp.sin),
    "cos": _each(sp.cos),
    "sum": lambda _, x: as_vector(x).total(),
    "mean": lambda _, x: as_vector(x).total() / len(as_vector(x)),
    "len": lambda _, x: sp.Integer(len(as_vector(x))),
    "repeat": Scope._repeat,
}

_RELATIONS: dict[str, Callable[[Expr, Expr], Expr]] = {
    "<": lambda a, b: nt.Positive(b - a),
    ">": lambda a, b: nt.Positive(a - b),
    **dict.fromkeys(["<=", "≤"], lambda a, b: nt.NonNegative(b - a)),
    **dict.fromkeys([">=", "≥"], lambda a, b: nt.NonNegative(a - b)),
    "==": lambda a, b: nt.Vanishes(a - b),
    **dict.fromkeys(["!=", "≠"], lambda a, b: 1 - nt.Vanishes(a - b)),
}
