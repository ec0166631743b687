"""Exact arithmetic: FLINT's fractions while a value is rational, SymPy's closed forms once it is not.

Gamma functions and large powers wait inside a `Product` until a sum or the end needs their value. By
then most of them have cancelled, so n!/(n + 1)! costs nothing at n = 10⁹.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import log2
from typing import Any

import sympy as sp
from flint import fmpq, fmpz
from sympy import Expr

from symbayes import notation as nt
from symbayes.errors import Undefined
from symbayes.evaluate.program import Arithmetic, Table
from symbayes.notation import fraction, rational

MAX_BITS = 1_500_000  # of a product before it is reduced
MAX_SURD_BITS = 400  # SymPy factors a number to take its root
MAX_ROWS = 3000  # distinct rows of a product
MAX_TERMS = 12  # irrational terms of one closed form


class TooLarge(ArithmeticError):
    """The value has a closed form, but one that is better left unexpanded."""


@dataclass(frozen=True)
class Product:
    """coefficient · Π Γ(z)^k · Π b^e, not yet multiplied out."""

    coefficient: Any  # a fraction or a closed form
    gammas: tuple[tuple[fmpq, fmpq], ...] = ()
    powers: tuple[tuple[fmpq, fmpq], ...] = ()


def expanded(x: Any) -> Any:
    """A fraction, or else a closed form."""
    if not isinstance(x, Product):
        return x
    if x.coefficient == 0:
        return fmpq(0)
    # Only now, since a false indicator may yet have made the whole product 0.
    if any(z <= 0 for z, _ in x.gammas):
        raise Undefined("a formula takes the factorial of a negative number")
    if any(base <= 0 and (exponent.q != 1 or base == 0) for base, exponent in x.powers):
        raise Undefined("a formula divides by zero, or takes the root of a negative number")
    budget = _Budget()
    factors = [*_gamma_factors(x.gammas, budget), *_power_factors(x.powers, budget)]
    return multiply(x.coefficient, *factors)


def _symbolic(x: Any) -> Expr:
    x = expanded(x)
    return rational(x) if isinstance(x, fmpq) else x


def _lowered(expr: Expr) -> Any:
    if expr.has(sp.zoo, sp.nan):
        raise Undefined("a formula has no value at these numbers")
    return fraction(expr) if expr.is_Rational else expr


class _Budget:
    def __init__(self) -> None:
        self.bits = 0.0

    def spend(self, bits: float) -> None:
        self.bits += bits
        if self.bits > MAX_BITS:
            raise TooLarge


def _gamma_factors(gammas: Sequence[tuple[fmpq, fmpq]], budget: _Budget) -> list[Any]:
    """Gamma functions whose arguments differ by whole numbers telescope."""
    classes: dict[str, dict[int, fmpq]] = defaultdict(lambda: defaultdict(fmpq))
    for z, k in gammas:
        whole = z.ceil() - 1
        classes[str(z - whole)][int(whole)] += k
    factors = []
    for text, exponents in classes.items():
        start = fmpq(text)
        if start == 1 and all(k.q == 1 for k in exponents.values()):
            factors.append(_factorials({n: int(k) for n, k in exponents.items()}, budget))
            continue
        steps, running = sorted({0, *exponents}, reverse=True), fmpq(0)
        for above, below in zip(steps, steps[1:], strict=False):  # noqa: RUF007
            if (running := running + exponents[above]) != 0:
                budget.spend(abs(float(running)) * (above - below) * log2((above + 1) * int(start.q) ** 2))
                factors.append(expanded(power(_rising(start + below, above - below), running)))
        factors.append(power(_lowered(nt.Gamma(rational(start))), running + exponents[0]))
    return factors


def _factorials(exponents: dict[int, int], budget: _Budget) -> fmpq:
    """Π n!^k, through n! = C(n, m) m! (n − m)!, which keeps the integers small as Euclid's steps do."""
    left = defaultdict(int, exponents)
    above = below = fmpz(1)
    while left and (n := max(left)) > 1:
        if (k := left.pop(n)) == 0:
            continue
        partners = [m for m, j in left.items() if j * k < 0 and m > 1]
        if n >= 1 << 63:
            raise TooLarge
        if partners:
            m = max(partners)
            fewer = min(m, n - m)
            budget.spend(abs(k) * fewer * log2(2.72 * n / fewer))
            factor = fmpz.bin_uiui(n, fewer)
            left[m] += k
            left[n - m] += k
        else:
            budget.spend(abs(k) * n * log2(n))
            factor = fmpz.fac_ui(n)
        budget.spend(100)  # a long run of small steps is work too
        above, below = (above * factor**k, below) if k > 0 else (above, below * factor**-k)
    return fmpq(above, below)


def _rising(x: fmpq, n: int) -> fmpq:
    def numerator(lo: int, hi: int) -> fmpz:
        middle = (lo + hi) // 2
        return x.p + lo * x.q if hi - lo == 1 else numerator(lo, middle) * numerator(middle, hi)

    return fmpq(numerator(0, n), x.q**n) if n else fmpq(1)


def _power_factors(powers: Sequence[tuple[fmpq, fmpq]], budget: _Budget) -> list[Any]:
    exponents: dict[fmpq, fmpq] = defaultdict(fmpq)
    for base, exponent in powers:
        exponents[base] += exponent
    factors = []
    for base, exponent in exponents.items():
        whole = exponent.trunc()
        budget.spend(min(abs(int(whole)), MAX_BITS) * base.height_bits())
        factors.append(base**whole)
        if rest := exponent - whole:
            small = base.height_bits() * rest.q <= 2 * MAX_SURD_BITS
            factors.append(_lowered((sp.Pow if small else nt.Power)(rational(base), rational(rest))))
    return factors


def add(*terms: Any) -> Any:
    values = [*map(expanded, terms)]
    exact = sum((x for x in values if isinstance(x, fmpq)), fmpq(0))
    if exact.height_bits() > MAX_BITS:
        raise TooLarge
    if not (closed := [x for x in values if not isinstance(x, fmpq)]):
        return exact
    result = sp.Add(rational(exact), *closed)
    if len(sp.Add.make_args(result)) > MAX_TERMS:
        raise TooLarge
    return _lowered(result)


def multiply(*factors: Any) -> Any:
    exact, closed = fmpq(1), []
    gammas: tuple[tuple[fmpq, fmpq], ...] = ()
    powers: tuple[tuple[fmpq, fmpq], ...] = ()
    for x in factors:
        if isinstance(x, Product):
            x, gammas, powers = x.coefficient, gammas + x.gammas, powers + x.powers
        if isinstance(x, fmpq):
            exact *= x
        else:
            closed.append(x)
    if exact == 0:
        return exact
    if exact.height_bits() > MAX_BITS or sum(len(sp.Mul.make_args(x)) for x in closed) > 2 * MAX_TERMS:
        raise TooLarge
    if len(gammas) + len(powers) > 4000:
        raise TooLarge
    coefficient = _lowered(sp.Mul(rational(exact), *closed)) if closed else exact
    return Product(coefficient, gammas, powers) if gammas or powers else coefficient


def power(base: Any, exponent: Any) -> Any:
    exponent = expanded(exponent)
    if exponent == 0 or base == 1:
        return fmpq(1)
    if exponent == 1:
        return base
    if not isinstance(exponent, fmpq):
        if base == 0:
            raise TooLarge  # a ball decides the exponent's sign
        return nt.Power(_symbolic(base), exponent)
    if isinstance(base, Product) and exponent.q != 1 and not _factors_are_positive(base):
        base = expanded(base)  # √(a b) is √a √b only where no factor is negative
    if isinstance(base, Product):
        gammas, powers = (tuple((z, k * exponent) for z, k in part) for part in (base.gammas, base.powers))
        return multiply(power(base.coefficient, exponent), Product(fmpq(1), gammas, powers))
    if not isinstance(base, fmpq):
        coefficient, rest = base.as_coeff_Mul()
        if abs(exponent) > 1000 or (exponent.q != 1 and fraction(coefficient).height_bits() > MAX_SURD_BITS):
            raise TooLarge
        if exponent.q != 1 and has_hidden_sign(base):
            return nt.Power(base, rational(exponent))
        return _lowered((coefficient * rest) ** rational(exponent))
    if (base == 0 and exponent < 0) or (base < 0 and exponent.q != 1):
        return Product(fmpq(1), powers=((base, exponent),))
    if base < 0:  # so that a root of the power is taken of a positive number
        return multiply(fmpq(-1) ** (exponent.p % 2), power(-base, exponent))
    if base == 0 or (exponent.q == 1 and (abs(exponent) == 1 or abs(exponent.p) * base.height_bits() < 4096)):
        return base if base == 0 else base**exponent.p
    return Product(fmpq(1), powers=((base, exponent),))


def _factors_are_positive(x: Product) -> bool:
    return all(z > 0 for z, _ in (*x.gammas, *x.powers))


def has_hidden_sign(constant: Expr) -> bool:
    """Whether SymPy would guess a sign in it from two digits, which fails for ln(1 + e⁻⁴⁰) − 10⁻¹⁸."""
    return bool(constant.has(sp.log, sp.sin, sp.cos))


def is_zero(constant: Expr) -> bool:
    """True only if algebra shows it. Logarithms of fractions are written in those of primes."""

    def in_primes(logarithm: Expr) -> Expr:
        q = fraction(logarithm.args[0])
        parts = ((sign * k, p) for sign, n in [(1, q.p), (-1, q.q)] for p, k in n.factor())
        return sp.Add(*(k * sp.log(int(p)) for k, p in parts))

    logs = (e for e in constant.atoms(sp.log) if e.args[0].is_Rational)
    short = {e: in_primes(e) for e in logs if fraction(e.args[0]).height_bits() < 100}
    low = all(abs(p.exp) < 9 for p in constant.atoms(sp.Pow) if p.exp.is_Number)
    small = low and sp.count_ops(constant) < 200
    return bool(
        small and sp.expand_mul(sp.expand_multinomial(constant.xreplace(short).as_numer_denom()[0])) == 0
    )


def _absolute(x: Any) -> Any:
    if isinstance(x := expanded(x), fmpq):
        return abs(x)
    if has_hidden_sign(x):
        raise TooLarge  # a ball decides it
    return _lowered(sp.Abs(x))


def gamma(z: Any) -> Any:
    if not isinstance(z := expanded(z), fmpq):
        return nt.Gamma(z)
    return Product(fmpq(1), gammas=((z, fmpq(1)),))


def _function(function: Any, special: dict[int, fmpq] | None = None) -> Callable[..., Any]:
    """A function that SymPy need not look into, unless its last argument has a special value."""

    def apply(*args: Any) -> Any:
        values = [*map(_symbolic, args)]
        last = values[-1]
        if special and last.is_Integer and last.p in special:
            return special[last.p]
        simple = function is sp.exp or not (last.is_Rational or has_hidden_sign(last))
        return _lowered(function(*values, evaluate=simple or issubclass(function, nt.Inert)))

    return apply


def _log(x: Any) -> Any:
    if isinstance(x := expanded(x), fmpq) and x <= 0:
        raise Undefined("a formula takes the logarithm of a number that is not positive")
    return _function(sp.log, {1: fmpq(0)})(x)


def _indicator(test: Callable[[fmpq], bool]) -> Callable[..., fmpq]:
    def decide(x: Any) -> fmpq:
        if not isinstance(x := expanded(x), fmpq):
            raise TooLarge  # a ball decides it
        return fmpq(int(test(x)))

    return decide


TESTS: dict[type, Callable[[Any], bool]] = {
    nt.Positive: lambda x: x > 0,
    nt.NonNegative: lambda x: x >= 0,
    nt.Vanishes: lambda x: x == 0,
    nt.Whole: lambda x: x % 1 == 0 if not isinstance(x, fmpq) else x.q == 1,
}
_ZERO, _ONE = fmpq(0), fmpq(1)


def _gamma_ratio(x: Any, k: Any) -> Any:
    return multiply(gamma(add(x, k)), power(gamma(x), -_ONE))


class Exact(Arithmetic):
    table: Table = {  # noqa: RUF012
        sp.Add: add,
        sp.Mul: multiply,
        sp.Pow: power,
        sp.exp: _function(sp.exp),
        sp.log: _log,
        sp.Abs: _absolute,
        sp.sin: _function(sp.sin, {0: _ZERO}),
        sp.cos: _function(sp.cos, {0: _ONE}),
        sp.atan: _function(sp.atan, {0: _ZERO}),
        nt.Gamma: gamma,
        nt.Rising: _gamma_ratio,
        nt.Polygamma: _function(nt.Polygamma),
        nt.OneMinusExp: _function(nt.OneMinusExp, {0: _ZERO}),
        nt.Phi: _function(nt.Phi, {0: fmpq(1, 2)}),
        nt.NormalMass: _function(nt.NormalMass),
        nt.GammaP: _function(nt.GammaP, {0: _ZERO}),
        nt.GammaQ: _function(nt.GammaQ, {0: _ONE}),
        nt.BetaI: _function(nt.BetaI, {0: _ZERO, 1: _ONE}),
        nt.Zeta: _function(nt.Zeta),
        **{indicator: _indicator(test) for indicator, test in TESTS.items()},
    }

    def fold(self, multiply: bool, parts: Iterable[tuple[Any, Any]], depth: int) -> Any:
        def limited() -> Iterable[tuple[Any, Any]]:
            for row, (x, count) in enumerate(parts):
                if row > MAX_ROWS and (multiply or not isinstance(x, fmpq) or x.height_bits() > 128):
                    raise TooLarge
                yield x, count

        return super().fold(multiply, limited(), depth)


EXACT = Exact()
