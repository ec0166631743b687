"""A SymPy expression set in the shapes of `layout`, with values put in as it is set.

No expression is rebuilt around a value, so 1!·29!/31! stays as it stands.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes import notation as n
from symbayes.render.characters import printable
from symbayes.render.layout import (
    FACTORIAL,
    ONE,
    Array,
    Binding,
    Binomial,
    Fence,
    Fraction,
    Indexed,
    Joint,
    Node,
    Operator,
    Raised,
    Root,
    Row,
    Word,
    applied,
    bound,
    joined,
    multiplied,
    negated,
)
from symbayes.render.names import name
from symbayes.render.numerals import datum, number
from symbayes.render.oneline import line
from symbayes.render.order import OPERATORS, as_power, is_negative, ordered_factors, ordered_terms

_CONSTANTS = {
    sp.pi: Word("π", "italic"),
    sp.E: Word("e", "italic"),
    sp.I: Word("i", "italic"),
    sp.EulerGamma: Word("γ", "italic"),
    sp.oo: Word("∞", "sign"),
    -sp.oo: negated(Word("∞", "sign")),
    sp.zoo: Word("undefined"),
    sp.nan: Word("undefined"),
}
_FUNCTIONS = {
    n.Gamma: "Γ",
    sp.gamma: "Γ",
    n.Beta: "B",
    n.Phi: "Φ",
    n.GammaP: "P",
    n.GammaQ: "Q",
    n.Zeta: "ζ",
    sp.log: "ln",
    sp.atan: "arctan",
    sp.Min: "min",
    sp.Max: "max",
}
_RELATIONS = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥", "<": "<", ">": ">"}
_COMPARISONS = {n.Positive: "<>", n.NonNegative: "≤≥", n.Vanishes: "=="}
_ZERO = Word("0", "number")
_APART = (n.Ratio, n.Indicator, n.Simplex, sp.MatrixBase, *OPERATORS)

Signed = tuple[bool, Node]  # whether a minus goes before it, and the rest


def typeset(expr: Expr, values: Mapping[Expr, fmpq] | None = None, full: bool = False) -> Node:
    return _Typesetter({part: fmpq(v) for part, v in (values or {}).items() if not part.is_Number}, full).set(
        expr
    )


def statement(condition: Expr) -> Node:
    """What a condition says, without its brackets."""
    if isinstance(condition, n.Proviso):
        return Word(condition.name)
    if condition.is_Add:
        return Row((Word("not "), statement(1 - condition)))
    return _Typesetter().event(condition)


@dataclass(frozen=True)
class _Typesetter:
    values: Mapping[Expr, fmpq] = field(default_factory=dict)
    full: bool = False

    def set(self, expr: Expr) -> Node:
        if isinstance(expr, sp.MatrixBase):
            return Fence(Array(tuple(tuple(map(self.set, row)) for row in expr.tolist())), "[]")
        if expr in self.values:
            return datum(self.values[expr], self.full)
        if expr in _CONSTANTS:
            return _CONSTANTS[expr]
        match expr:
            case sp.Rational():
                return number(n.fraction(expr), self.full)
            case sp.Float():
                return (
                    negated(self.set(-expr)) if expr < 0 else Word(sp.sstr(expr, full_prec=False), "number")
                )
            case n.Constant():
                return self.set(expr.content)
            case n.Label():
                return Word(printable(expr.name))
            case sp.Symbol():
                return name(expr.name, "i" if isinstance(expr, n.Column) else "")
            case sp.Add():
                return _added([self.term(term) for term in ordered_terms(expr.args)])
            case sp.Mul() | sp.Pow() | n.Power():
                return _added([self.term(expr)])
            case sp.Integral():
                return self.integral(expr)
            case sp.Sum() | sp.Product():
                return self.series(expr)
            case n.Slope():
                return self.slope(*expr.args)
            case n.Series():
                return _added([*map(self.term, expr.args), (False, Word("…", "number"))])
            case n.Probability():
                return self.probability(expr)
            case n.Indicator():
                return Fence(self.statement(expr), "[]")
            case sp.Rel():
                return joined(_RELATIONS[expr.rel_op], map(self.set, expr.args))
            case sp.Piecewise():
                ((formula, condition),) = expr.args
                return joined(",", [self.set(formula), joined(" ", [Word("where"), self.set(condition)])])
            case sp.And():
                return joined(",", map(self.set, expr.args))
        return self.function(expr, [self.set(argument) for argument in expr.args])

    def function(self, expr: Expr, args: list[Node]) -> Node:
        match expr:
            case n.Ratio():
                return Fraction(*args)
            case n.Factors():
                return joined("×", [bound(factor, Binding.PRODUCT) for factor in args], Binding.PRODUCT)
            case n.Factorial() | sp.factorial():
                return Row((bound(args[0], Binding.ATOM), FACTORIAL), Binding.POWER)
            case n.Choose() | sp.binomial():
                return Binomial(*args)
            case n.Total() | n.Prod():
                sign = Operator("Σ" if isinstance(expr, n.Total) else "Π", Word("i", "italic"))
                return _operated([sign], args[0])
            case n.Polygamma():
                order = Word("ψ", "italic")
                return applied(order if expr.args[0] == 0 else Raised(order, Fence(args[0])), args[1])
            case n.Rising():
                x, k = expr.args
                top = self.set(x + k) if x + k in self.values else _added([(False, a) for a in args])
                return Fraction(applied("Γ", top), applied("Γ", args[0]))
            case n.OneMinusExp():
                z = expr.args[0]
                return _added(
                    [
                        (False, ONE),
                        (True, _exponential(negated(args[0]) if z in self.values else self.set(-z))),
                    ]
                )
            case n.NormalMass():
                return _added([(False, applied("Φ", args[1])), (True, applied("Φ", args[0]))])
            case n.BetaI():
                return applied(Indexed(Word("I", "italic"), args[2]), *args[:2])
            case n.Simplex():
                return applied("δ", _added([(False, ONE), *((True, a) for a in args)]))
            case sp.exp():
                return _exponential(args[0])
            case sp.Abs():
                return Fence(args[0], "||")
            case sp.Tuple():
                return Fence(joined(",", args))
            case sp.UnevaluatedExpr():
                return args[0]
            case sp.Determinant():
                return applied("det", *args)
        return applied(_FUNCTIONS.get(type(expr), printable(type(expr).__name__)), *args)

    def term(self, expr: Expr) -> Signed:
        """A product with its sign taken out, and its negative powers below the line."""
        if expr in self.values:
            value = self.values[expr]
            return value < 0, datum(abs(value), self.full)
        if not (expr.is_Mul or expr.is_Rational or isinstance(expr, sp.Pow | n.Power)):
            return False, self.set(expr)
        negative = is_negative(expr)
        if negative and not expr.is_Rational and self.values and -expr in self.values:
            return True, self.set(-expr)
        factors = ordered_factors(self.factors(expr))
        under = [factor for factor in factors if self.is_reciprocal(factor)]
        # Integrals and standing fractions keep clear of the line, unless they are divided by their like.
        clear = not any(isinstance(as_power(factor)[0], _APART) for factor in under)
        apart: list[Node] = []
        before, above, below = [], [], []
        for factor in factors:
            if factor.is_Rational and factor not in self.values:
                q = abs(n.fraction(factor))
                above += [number(fmpq(q.p), self.full)] * (q.p != 1)
                below += [number(fmpq(q.q), self.full)] * (q.q != 1)
            elif factor in under:
                below.append(self.power(factor, inverted=True))
            elif isinstance(factor, n.Choose) and not above and not any(f.has(n.Choose) for f in under):
                before.append(self.set(factor))
            elif clear and (apart or isinstance(factor, _APART)):
                apart.append(self.power(factor))
            else:
                above.append(self.power(-factor if is_negative(factor) else factor))
        above, below = _under_one_root(above), _under_one_root(below)
        if below and not above:
            before, above = [], before
        middle: list[Node] = [Fraction(multiplied(above), multiplied(below))] if below else above
        return negative, multiplied(before + middle + apart)

    def factors(self, expr: Expr) -> list[Expr]:
        if expr.is_Mul and expr not in self.values:
            return [factor for argument in expr.args for factor in self.factors(argument)]
        return [expr]

    def is_reciprocal(self, factor: Expr) -> bool:
        exponent = as_power(factor)[1]
        if factor in self.values:
            return False
        if exponent in self.values:
            return bool(self.values[exponent] < 0)
        return all(map(is_negative, sp.Add.make_args(exponent)))

    def power(self, factor: Expr, inverted: bool = False) -> Node:
        if factor in self.values or not isinstance(factor, sp.Pow | n.Power):
            return self.set(factor)
        base, exponent = self.set(factor.args[0]), factor.args[1]
        if exponent in self.values:
            return Raised(bound(base, Binding.ATOM), datum(abs(self.values[exponent]), self.full))
        exponent = -exponent if inverted else exponent
        if exponent == 1:
            return base
        return Root(base) if exponent == sp.S.Half else Raised(bound(base, Binding.ATOM), self.set(exponent))

    def integral(self, expr: Expr) -> Node:
        signs: list[Node] = [Operator("∫", *map(self.set, limit[1:])) for limit in reversed(expr.limits)]
        body = [] if expr.function == 1 else [bound(self.set(expr.function), Binding.OPEN)]
        differentials = [Row((Word("d"), name(limit[0].name))) for limit in expr.limits]
        return joined(" ", [*signs, *body, joined(" ", differentials)], Binding.PRODUCT)

    def series(self, expr: Expr) -> Node:
        signs: list[Node] = [
            Operator(
                "Σ" if isinstance(expr, sp.Sum) else "Π",
                joined("=", [name(k.name), self.set(lo)]),
                self.set(hi),
            )
            for k, lo, hi in reversed(expr.limits)
        ]
        return _operated(signs, self.set(expr.function))

    def slope(self, f: Expr, x: Expr, *again: Expr) -> Node:
        d, below = Word("∂", "sign"), name(x.name)
        if again:
            order = self.set(sp.Integer(1 + len(again)))
            return Fraction(Row((Raised(d, order), self.set(f))), Row((d, Raised(below, order))))
        return Fraction(Row((d, self.set(f))), Row((d, below)))

    def probability(self, expr: Expr) -> Node:
        first, *given = map(self.event, expr.args)
        letter = Word({n.Density: "p", n.Expectation: "E"}.get(type(expr), "P"), "italic")
        return applied(letter, joined("|", [first, joined(",", given)]) if given else first)

    def event(self, expr: Expr) -> Node:
        """What stands inside P(…): a tuple loses its parentheses, and an indicator its brackets."""
        if isinstance(expr, n.Indicator):
            return self.statement(expr)
        if isinstance(expr, sp.Tuple):
            return joined(",", map(self.event, expr.args))
        if expr.is_Mul and all(isinstance(factor, n.Indicator) for factor in expr.args):
            return joined(",", map(self.event, ordered_factors(expr.args)))
        return self.set(expr)

    def statement(self, indicator: Expr) -> Node:
        """What an indicator says, with the negative terms moved across: f₁ < f₂."""
        z = indicator.args[0]
        if isinstance(indicator, n.Whole):
            return joined("∈", [self.set(z), Word("ℤ", "sign")])
        terms = [z] if z in self.values else ordered_terms(sp.Add.make_args(z))
        less = [-term for term in terms if is_negative(term) and term not in self.values]
        more = [term for term in terms if not is_negative(term) or term in self.values]
        small, large = (_added([self.term(term) for term in side]) for side in (less, more))
        forward, backward = list(_COMPARISONS[type(indicator)])
        if all(term.is_number for term in less):
            return joined(backward, [large, small])
        return joined(forward, [small, large])


def _added(terms: Sequence[Signed]) -> Node:
    if not terms:
        return _ZERO
    negative, first = terms[0]
    items = [negated(first) if negative else first]
    for negative, term in terms[1:]:
        items += [Joint("−" if negative else "+"), bound(term, Binding.OPEN)]
    return Row(tuple(items), Binding.SUM) if terms[1:] else items[0]


def _under_one_root(factors: list[Node]) -> list[Node]:
    """√(2π), where SymPy has √2 √π."""
    roots = [factor for factor in factors if isinstance(factor, Root)]
    if not roots[1:]:
        return factors
    merged = Root(multiplied([root.inner for root in roots]))
    return [merged if factor is roots[0] else factor for factor in factors if factor not in roots[1:]]


def _operated(signs: list[Node], body: Node) -> Node:
    return joined(" ", [*signs, bound(body, Binding.OPEN)], Binding.OPEN)


def _exponential(exponent: Node) -> Node:
    """eˣ while the exponent is small enough to read up there, and exp(x) after that."""
    small = len(line(exponent)) <= 14 and "^" not in line(exponent) and "Σ" not in line(exponent)
    return Raised(_CONSTANTS[sp.E], exponent) if small else applied("exp", exponent)
