"""Jets: Taylor polynomials in several variables, with floats or balls for coefficients.

One run of a formula on jets gives all its derivatives at a point, and on balls it bounds them over a box.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial, reduce
from math import factorial
from typing import Any

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.errors import OutOfReach
from symbayes.evaluate.arithmetics.balls import BALLS
from symbayes.evaluate.closed import Closed
from symbayes.evaluate.functions import function_of
from symbayes.evaluate.program import Arithmetic, Batch, Program, Rows

# A monomial is an integer with one byte for each exponent, so monomials multiply by adding.
Form = dict[int, Any]  # a homogeneous polynomial: monomial → coefficient
MOST_PRODUCTS = 1_000_000  # for one form
EXACT_ROWS = 40  # over more rows, sums of fractions grow too long


def unit(i: int) -> int:
    return 1 << 8 * i


def exponents(monomial: int, variables: int) -> bytes:
    return monomial.to_bytes(variables, "little")


def sum_of_products(pairs: Iterable[tuple[Form, Form]]) -> Form:
    total: Form = {}
    pairs = list(pairs)
    if sum(len(first) * len(second) for first, second in pairs) > MOST_PRODUCTS:
        raise OutOfReach("the expansion has too many terms")
    for first, second in pairs:
        for i, a in first.items():
            for j, b in second.items():
                total[i + j] = total[i + j] + a * b if i + j in total else a * b
    return total


def added(forms: Iterable[Form]) -> Form:
    total: Form = {}
    for form in forms:
        total |= {i: total[i] + a if i in total else a for i, a in form.items()}
    return total


def scaled(form: Form, factor: Any) -> Form:
    return {i: a * factor for i, a in form.items()}


def exponential(forms: Sequence[Form], first: Any, lift: Callable[[fmpq], Any]) -> list[Form]:
    """The forms of first · exp(forms[1] + forms[2] + …), from m Eₘ = Σ j Sⱼ Eₘ₋ⱼ."""
    weighted, result = [scaled(form, j) for j, form in enumerate(forms)], [{0: first}]
    for m in range(1, len(forms)):
        total = sum_of_products((weighted[j], result[m - j]) for j in range(1, m + 1))
        result.append(scaled(total, lift(fmpq(1, m))))
    return result


@dataclass(frozen=True)
class Jet:
    forms: Sequence[Form]  # by degree

    @staticmethod
    def variable(value: Any, i: int, degree: int, one: Any, weight: int = 1) -> "Jet":
        """The i-th variable. One of weight 2 counts twice towards a monomial's degree."""
        return Jet([{0: value}, *({unit(i): one} if m == weight else {} for m in range(1, degree + 1))])

    @property
    def value(self) -> Any:
        return self.forms[0][0]

    def __mul__(self, other: "Jet") -> "Jet":
        a, b = self.forms, other.forms
        return Jet([sum_of_products((a[j], b[m - j]) for j in range(m + 1)) for m in range(len(a))])

    def gradient(self, variables: int, zero: Any) -> list[Any]:
        return [self.forms[1].get(unit(i), zero) for i in range(variables)]

    def hessian(self, indexes: Sequence[int], zero: Any) -> list[list[Any]]:
        second = self.forms[2]
        return [[second.get(unit(i) + unit(j), zero) * (1 + (i == j)) for j in indexes] for i in indexes]


class LnGamma(nt.Internal):
    """ln Γ in one piece, since Γ overflows a float."""


def _value(x: Any) -> Any:
    return x.value if isinstance(x, Jet) else x


@lru_cache(maxsize=64)
def _derivative(function: type, arity: int) -> tuple[Program, tuple[Expr, ...]]:
    """In the last argument."""
    arguments = sp.symbols(f"z:{arity}", real=True)
    return Program(
        [function(*arguments).diff(arguments[-1])], lambda e: not nt.symbols_of(e) or e.is_Symbol
    ), arguments


class Jets(Arithmetic):
    """What does not depend on a variable stays a plain number of the base arithmetic."""

    def __init__(self, base: Arithmetic, ln_gamma: Callable[[Any], Any]) -> None:
        self.base = base
        self.on: dict[type, Callable[..., Any]] = {**base.table, LnGamma: ln_gamma}
        self.one = base.lift(fmpq(1))
        rules: dict[type, Callable[..., Any]] = {
            sp.Add: self.add,
            sp.Mul: lambda *factors: reduce(self.multiply, sorted(factors, key=lambda x: isinstance(x, Jet))),
            sp.Pow: self.power,
            sp.exp: lambda z: self.exp(z, self.on[sp.exp](z.value)),
            sp.log: self.log,
            sp.Abs: self.absolute,
            sp.sin: partial(self.wave, 0),
            sp.cos: partial(self.wave, 1),
            LnGamma: self.ln_gamma,
            nt.Gamma: lambda z: self.exp(self.ln_gamma(z), self.on[nt.Gamma](z.value)),
            nt.NormalMass: self.normal_mass,
            **{kind: partial(self.indicator, kind) for kind in nt.Indicator.__subclasses__()},
        }
        self.table = {op: self._or_plain(op, rules.get(op, partial(self.integrated, op))) for op in self.on}

    def _or_plain(self, op: type, rule: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *args: (rule if any(isinstance(x, Jet) for x in args) else self.on[op])(*args)

    def function(self, expr: Expr, variables: Sequence[Expr], closed: Closed) -> Callable[..., Any]:
        whole = {e: LnGamma(*e.args[0].args) for e in expr.atoms(sp.log) if isinstance(e.args[0], nt.Gamma)}
        if any(map(nt.parameters_of, expr.atoms(sp.Integral))):
            raise OutOfReach("the density holds an integral that has no closed form")
        return function_of(expr.xreplace(whole), variables, self, closed)

    def lift(self, number: Any) -> Any:
        return self.base.lift(number)

    def batches(self, rows: Rows, depth: int) -> Sequence[Batch]:
        return self.base.batches(rows, depth)

    def fold(self, multiply: bool, parts: Iterable[tuple[Any, Any]], depth: int) -> Any:
        def total(x: Any, counts: Any, multiply: bool = False) -> Any:
            if not isinstance(x, Jet):
                return self.base.fold(multiply, [(x, counts)], depth)
            if multiply:
                return self.exp(total(self.log(x), counts), total(x.value, counts, True))
            return Jet([{i: total(a, counts) for i, a in form.items()} for form in x.forms])

        return reduce(self.table[sp.Mul if multiply else sp.Add], (total(*part, multiply) for part in parts))

    def add(self, *terms: Any) -> Jet:
        rising = zip(*(x.forms[1:] for x in terms if isinstance(x, Jet)), strict=True)
        return Jet([{0: self.on[sp.Add](*map(_value, terms))}, *map(added, rising)])

    def multiply(self, x: Any, y: Any) -> Any:
        x, y = (y, x) if isinstance(y, Jet) else (x, y)
        if not isinstance(x, Jet):
            return self.on[sp.Mul](x, y)
        return x * y if isinstance(y, Jet) else Jet([scaled(form, y) for form in x.forms])

    def absolute(self, z: Jet) -> Jet:
        """z (2 [z > 0] − 1)."""
        step = self.indicator(nt.Positive, z)
        return self.table[sp.Mul](z, self.table[sp.Add](step, step, -self.one))  # type: ignore[no-any-return]

    def reciprocal(self, x: Any) -> Any:
        return self.on[sp.Pow](x, -self.one)

    def composed(self, coefficients: Sequence[Any], z: Jet) -> Jet:
        """Σ cₘ (z − z₀)ᵐ."""
        step = power = Jet([{}, *z.forms[1:]])
        terms = [coefficients[0], self.multiply(step, coefficients[1])]
        for c in coefficients[2:]:
            terms.append(self.multiply(power := power * step, c))
        return Jet([{0: terms[0]}, *map(added, zip(*(t.forms[1:] for t in terms[1:]), strict=True))])

    def power(self, base: Any, exponent: Any) -> Jet:
        raised = self.on[sp.Pow]
        if isinstance(exponent, Jet):
            logarithm = self.multiply(exponent, self.table[sp.log](base))
            return self.exp(logarithm, raised(_value(base), exponent.value))
        coefficients, choose = [], self.one
        for m in range(len(base.forms)):
            coefficients.append(self.on[sp.Mul](choose, raised(base.value, exponent - m)))
            choose = choose * (exponent - m) / (m + 1)
            if m and not getattr(choose, "ndim", 0) and choose == 0:
                break
        return self.composed(coefficients, base)

    def exp(self, z: Jet, value: Any) -> Jet:
        return Jet(exponential(z.forms, value, self.lift))

    def log(self, z: Jet) -> Jet:
        """ln|z|, from z · m Lₘ = m zₘ − Σ j Lⱼ zₘ₋ⱼ."""
        inverse = self.reciprocal(z.value)
        ratios, forms = [{}, *(scaled(form, inverse) for form in z.forms[1:])], [{}]  # type: ignore[var-annotated]
        for m in range(1, len(ratios)):
            earlier = (
                (scaled(forms[j], self.lift(fmpq(-j, m))), ratios[m - j])
                for j in range(1, m)
                if ratios[m - j]
            )
            forms.append(added([ratios[m], sum_of_products(earlier)]))
        return Jet([{0: self.on[sp.log](self.on[sp.Abs](z.value))}, *forms[1:]])

    def wave(self, phase: int, z: Jet) -> Jet:
        sine, cosine = self.on[sp.sin](z.value), self.on[sp.cos](z.value)
        cycle = [sine, cosine, -sine, -cosine]
        return self.composed([cycle[(m + phase) % 4] / factorial(m) for m in range(len(z.forms))], z)

    def ln_gamma(self, z: Jet) -> Jet:
        rising = (
            self.on[nt.Polygamma](self.lift(fmpq(m - 1)), z.value) / factorial(m)
            for m in range(1, len(z.forms))
        )
        return self.composed([self.on[LnGamma](z.value), *rising], z)

    def normal_mass(self, lo: Any, hi: Any) -> Jet:
        phi = self.table[nt.Phi]
        difference = self.add(phi(hi), self.multiply(phi(lo), -self.one))
        return Jet([{0: self.on[nt.NormalMass](_value(lo), _value(hi))}, *difference.forms[1:]])

    def indicator(self, kind: type, z: Jet) -> Any:
        """Constant on either side of its jump, and without a value at the jump."""
        return self.on[kind](z.value) + 0 * self.reciprocal(z.value)

    def integrated(self, function: type, *arguments: Any) -> Jet:
        """A function whose derivative is simpler than itself, such as Φ or arctan."""
        *others, z = arguments
        if any(isinstance(x, Jet) for x in others) or function in (nt.Zeta, nt.Rising, nt.Polygamma):
            raise OutOfReach(f"there is no rule for the derivatives of {function.__name__} in its shape")
        program, symbols = _derivative(function, len(arguments))
        degree = len(z.forms) - 1
        known = dict(zip(symbols, [*others, Jet.variable(z.value, 0, degree, self.one)], strict=True))
        constants = Closed({}, BALLS, 0, lambda _: arb.pi())
        inputs = [known[e] if e in known else self.lift(constants(e)) for e in program.inputs]
        slope = program.bind(self, constants.rows)(inputs)[0]
        rising = (form.get(m, 0 * self.one) / (m + 1) for m, form in enumerate(slope.forms[:-1]))
        return self.composed([self.on[function](*others, z.value), *rising], z)


def _by_rows(function: Callable[..., Any]) -> Callable[..., Any]:
    def apply(*arguments: Any) -> Any:
        if not any(hasattr(x, "ndim") for x in arguments):
            return function(*arguments)
        import numpy as np

        return np.frompyfunc(function, len(arguments), 1)(*arguments)

    return apply


class BallRows(Arithmetic):
    """Balls, with all the rows of the data in one array, so that a jet's bookkeeping is done once."""

    table = {op: _by_rows(function) for op, function in BALLS.table.items()}  # noqa: RUF012

    def batches(self, rows: Rows, depth: int) -> Sequence[Batch]:
        import numpy as np

        def array(values: Iterable[Any]) -> Any:
            return np.fromiter(values, object).reshape((-1,) + (1,) * depth)

        long = len(rows[1]) > EXACT_ROWS
        columns = [
            array(arb(x) if long and not (type(x) is fmpq and x.q == 1) else x for x in column)
            for column in zip(*rows[0], strict=True)
        ]
        return [(columns, array(map(arb if long else fmpq, rows[1])))]

    def fold(self, multiply: bool, parts: Iterable[tuple[Any, Any]], depth: int) -> Any:
        ((x, counts),) = parts
        return self.table[sp.Pow](x, counts).prod(axis=0) if multiply else (counts * x).sum(axis=0)


BALL_JETS = Jets(BallRows(), _by_rows(lambda z: arb(z).lgamma()))
