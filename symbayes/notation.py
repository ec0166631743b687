"""The symbols and functions that derivations are written in.

SymPy's own factorial, gamma and binomial expand as soon as they meet a number, so 10⁹! would never
return and 1!·29! would not stay on the page. These stand still until an arithmetic evaluates them.
Integrals and sums over parameters are SymPy's `Integral` and `Sum`, on which `doit` is never called.
"""

from collections.abc import Mapping
from functools import lru_cache
from itertools import count
from os import getpid
from typing import Any, ClassVar, Self

import sympy as sp
from flint import fmpq
from sympy import Expr, S

_serial = count()


class Datum(sp.Symbol):
    """A number of the model, whose value is bound only when a formula is evaluated."""

    def __new__(cls, name: str, **_: bool) -> Self:
        return super().__new__(cls, name, real=True)  # type: ignore[no-any-return]


class Carrier(sp.Symbol):
    """A symbol that prints as its name and carries something that SymPy must not look into."""

    __slots__ = ("content", "key")
    content: Any
    key: Any

    def __new__(cls, name: str, content: Any, key: Any = None) -> Self:
        self: Self = sp.Symbol.__xnew__(cls, name, real=True)
        self.content = content
        self.key = (getpid(), next(_serial)) if key is None else key
        return self

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (self.name, self.content, self.key), {}

    def _hashable_content(self) -> tuple[Any, ...]:
        return (self.name, self.key)


class Column(Carrier):
    """A list of exact values. Inside a `Total` or a `Prod` it is the value in the current row: xᵢ."""

    content: tuple[fmpq, ...]


class Named(Carrier):
    """An abbreviation for an expression in the data alone, such as a sufficient statistic."""

    content: Expr

    def __new__(cls, name: str, content: Expr, key: Any = None) -> Self:
        return super().__new__(cls, name, content, content)


class Constant(Named):
    """A number such as ln 2. It prints as its formula, but SymPy cannot see it, and so guess its sign."""


class Proviso(Named):
    """A condition in words, which holds for the data at hand."""

    def __new__(cls, name: str, content: Expr = S.One, key: Any = None) -> Self:
        return super().__new__(cls, name, S.One)


class Worked(Named):
    """A fraction that a rule has worked out for the data at hand. Its key is that and the general formula."""

    def __new__(cls, name: str, content: Expr, key: Any = None) -> Self:
        return Carrier.__new__(cls, name, content, key)

    @property
    def formula(self) -> Expr:
        return self.key[1]


class Implicit(Carrier):
    """A number with no formula, such as a mode or a quantile. Its content, called with the evaluator
    and a number of bits, returns an enclosure of it."""

    def __new__(cls, name: str, content: Any, key: Any = None) -> Self:
        # SymPy sorts like symbols by their keys, and can compare an expression only with another.
        return super().__new__(cls, name, content, sp.Tuple(getpid(), next(_serial)) if key is None else key)


class Listed(sp.Symbol):
    """A parameter that takes one of some listed values. One that runs over integers is an integer symbol."""


class Label(sp.Symbol):
    """Words in a formula, set upright: a hypothesis's name, or BF10."""


class Inert(sp.Function):
    is_real = True
    is_number = False  # or SymPy would take the sign of Φ(22) − Φ(20) from two bits of each

    def _eval_evalf(self, prec: int) -> Expr | None:
        known = self.in_sympy()
        return None if known is None else known._eval_evalf(prec)

    def doit(self, **hints: Any) -> Expr:
        inner = self.func(*(arg.doit(**hints) for arg in self.args))
        known = inner.in_sympy() if isinstance(inner, Inert) else None
        return inner if known is None else known.doit()

    def in_sympy(self) -> Expr | None:
        """The same value in SymPy's own functions, unevaluated, for users who carry on there."""
        return None


class Internal(Inert):
    """An operation that one arithmetic adds for its own use."""


class Probability(Inert):
    """P(first | the others), as the left side of a step."""


class Density(Probability):
    """p(first | the others)."""


class Expectation(Probability):
    """E[first | the others]."""


class Slope(Inert):
    """The first argument's derivative in each of the others, as the left side of a step."""


class Factors(Inert):
    """A product whose factors keep their order on the page."""


class Series(Inert):
    """The first terms of a series, in order, on the page."""


class Ratio(Inert):
    """A fraction whose numerator and denominator stay apart on the page."""

    def in_sympy(self) -> Expr:
        return self.args[0] / self.args[1]


class Asked(Internal):
    """A question about the data, with what its answer was wanted for."""


class Required(Asked):
    """One that the model itself asks: is an argument in its domain, is a datum possible?"""


class Aside(Asked):
    """One that only chose a method, and on whose answer no formula's truth rests."""


class Power(Inert):
    """A power of numbers that is too large to expand."""

    def in_sympy(self) -> Expr:
        return sp.Pow(*self.args, evaluate=False)


class Gamma(Inert):
    @classmethod
    def eval(cls, z: Expr) -> Expr | None:
        return {S.One: S.One, S(2): S.One, S.Half: sp.sqrt(sp.pi)}.get(z)

    def fdiff(self, argindex: int = 1) -> Expr:
        return self * Polygamma(0, self.args[0])

    def in_sympy(self) -> Expr:
        return sp.gamma(*self.args, evaluate=False)


class Polygamma(Inert):
    def fdiff(self, argindex: int = 2) -> Expr:
        return Polygamma(self.args[0] + 1, self.args[1])

    def in_sympy(self) -> Expr:
        return sp.polygamma(*self.args, evaluate=False)


class GammaQuotient(Inert):
    """A product of gamma functions that has a name of its own."""

    def in_gammas(self) -> Expr:
        raise NotImplementedError

    def _eval_derivative(self, x: Expr) -> Expr:
        return self.in_gammas().diff(x)

    def in_sympy(self) -> Expr:
        return self.in_gammas()


class Factorial(GammaQuotient):
    def in_gammas(self) -> Expr:
        return Gamma(self.args[0] + 1)

    def in_sympy(self) -> Expr:
        return sp.factorial(*self.args, evaluate=False)


class Choose(GammaQuotient):
    def in_gammas(self) -> Expr:
        n, k = self.args
        return Gamma(n + 1) / (Gamma(k + 1) * Gamma(n - k + 1))


class Beta(GammaQuotient):
    @classmethod
    def eval(cls, a: Expr, b: Expr) -> Expr | None:
        return 1 / (a * b) if a.is_Rational and b.is_Rational and 1 in (a, b) else None

    def in_gammas(self) -> Expr:
        a, b = self.args
        return Gamma(a) * Gamma(b) / Gamma(a + b)


class Rising(Inert):
    """Γ(x + k)/Γ(x) for k ≥ 0, in one piece because its two halves all but cancel when x is large."""

    def in_sympy(self) -> Expr:
        x, k = self.args
        return Gamma(x + k) / Gamma(x)


class OneMinusExp(Inert):
    """1 − e^(−z), in one piece because it cancels when z is small."""

    def fdiff(self, argindex: int = 1) -> Expr:
        return sp.exp(-self.args[0])

    def in_sympy(self) -> Expr:
        return 1 - sp.exp(-self.args[0])


class Phi(Inert):
    """The standard normal distribution function Φ(z)."""

    def fdiff(self, argindex: int = 1) -> Expr:
        return sp.exp(-(self.args[0] ** 2) / 2) / sp.sqrt(2 * sp.pi)

    def in_sympy(self) -> Expr:
        return sp.erfc(-self.args[0] / sp.sqrt(2)) / 2


class NormalMass(Inert):
    """Φ(hi) − Φ(lo), in one piece so that it is taken from the nearer tail."""

    @classmethod
    def eval(cls, lo: Expr, hi: Expr) -> Expr | None:
        if lo == -sp.oo:
            return S.One if hi == sp.oo else Phi(hi)
        return Phi(-lo) if hi == sp.oo else None

    def _eval_derivative(self, x: Expr) -> Expr:
        return self.in_sympy().diff(x)

    def in_sympy(self) -> Expr:
        return Phi(self.args[1]) - Phi(self.args[0])


class GammaP(Inert):
    """The regularised lower incomplete gamma function P(a, x)."""

    def fdiff(self, argindex: int = 2) -> Expr:
        a, x = self.args
        return x ** (a - 1) * sp.exp(-x) / Gamma(a) if argindex == 2 else super().fdiff(argindex)

    def in_sympy(self) -> Expr:
        return sp.lowergamma(*self.args, evaluate=False) / Gamma(self.args[0])


class GammaQ(Inert):
    """The regularised upper incomplete gamma function Q(a, x) = 1 − P(a, x)."""

    def _eval_derivative(self, x: Expr) -> Expr:
        return -GammaP(*self.args).diff(x)

    def in_sympy(self) -> Expr:
        return sp.uppergamma(*self.args, evaluate=False) / Gamma(self.args[0])


class BetaI(Inert):
    """The regularised incomplete beta function Iₓ(a, b), with arguments (a, b, x)."""

    def fdiff(self, argindex: int = 3) -> Expr:
        a, b, x = self.args
        return x ** (a - 1) * (1 - x) ** (b - 1) / Beta(a, b) if argindex == 3 else super().fdiff(argindex)

    def in_sympy(self) -> Expr:
        a, b, x = self.args
        return sp.betainc_regularized(a, b, 0, x)


class Zeta(Inert):
    """Hurwitz's ζ(s, a)."""

    def in_sympy(self) -> Expr:
        return sp.zeta(*self.args, evaluate=False)


class Indicator(Inert):
    """1 where a statement about the argument holds and 0 elsewhere. These also serve as conditions."""

    sympy_knows: ClassVar[str]

    @classmethod
    def eval(cls, z: Expr) -> Expr | None:
        known = getattr(z, cls.sympy_knows) if z.is_Number else None
        return None if known is None else S(int(known))

    def fdiff(self, argindex: int = 1) -> Expr:
        return S.Zero


class Positive(Indicator):
    sympy_knows = "is_extended_positive"


class NonNegative(Indicator):
    sympy_knows = "is_extended_nonnegative"


class Vanishes(Indicator):
    sympy_knows = "is_zero"


class Whole(Indicator):
    sympy_knows = "is_integer"


class Simplex(Inert):
    """δ(1 − Σ arguments): it holds a Dirichlet's components to a sum of 1."""


class Fold(Inert):
    """An operation over the rows of the columns in its argument, which are all of one length.

    The second argument is that length. It is kept because a substitution may take the last column away."""

    def __new__(cls, body: Expr, rows: Expr | None = None, **options: Any) -> Expr:
        if columns_of(body):
            return super().__new__(cls, body, sp.Integer(rows_of(body)), **options)
        return (prod if issubclass(cls, Prod) else total)(body, Named("n", rows))

    @property
    def free_symbols(self) -> set[Expr]:
        return set(symbols_of(self))


class Total(Fold):
    """Σᵢ."""

    def _eval_derivative(self, x: Expr) -> Expr:
        return total(self.args[0].diff(x), rows_of(self.args[0]))


class Prod(Fold):
    """Πᵢ."""

    def _eval_derivative(self, x: Expr) -> Expr:
        body = self.args[0]
        return self * total(body.diff(x) / body, rows_of(body))


@lru_cache(maxsize=1 << 16)
def symbols_of(expr: Expr) -> frozenset[Expr]:
    """The free symbols. SymPy's own property walks a shared subexpression once for each use."""
    if expr.is_Symbol:
        return frozenset([expr])
    if isinstance(expr, sp.Integral | sp.Sum):
        free = symbols_of(expr.function)
        for x, lo, hi in expr.limits:
            free = free - {x} | symbols_of(lo) | symbols_of(hi)
        return free
    free = frozenset().union(*map(symbols_of, expr.args))
    return frozenset(s for s in free if not isinstance(s, Column)) if isinstance(expr, Fold) else free


@lru_cache(maxsize=1 << 14)
def data_of(expr: Expr) -> frozenset[Expr]:
    """The data and the implicit numbers in an expression, behind its abbreviations too."""
    parts = (data_of(s.content) if isinstance(s, Named) else {s} for s in symbols_of(expr))
    return frozenset(s for part in parts for s in part if isinstance(s, Datum | Implicit))


@lru_cache(maxsize=1 << 16)
def size_of(expr: Expr) -> int:
    """Its operations and operands, with each abbreviation and each repeated part written out."""
    return size_of(expr.content) if isinstance(expr, Named) else 1 + sum(map(size_of, expr.args))


@lru_cache(maxsize=1 << 16)
def parameters_of(expr: Expr) -> frozenset[Expr]:
    """The free symbols that are still to be integrated or summed out."""
    return frozenset(s for s in symbols_of(expr) if not isinstance(s, Datum | Carrier))


def is_discrete(parameter: Expr) -> bool:
    return bool(parameter.is_integer) or isinstance(parameter, Listed)


def is_condition(expr: Expr) -> bool:
    """Whether it is 0 or 1, by its form."""
    if expr.is_Mul:
        return all(map(is_condition, expr.args))
    if expr.is_Add:
        return len(expr.args) == 2 and expr.args[0] == 1 and is_condition(-expr.args[1])
    return is_condition(expr.args[0]) if isinstance(expr, Prod) else isinstance(expr, Indicator)


def columns_of(expr: Expr) -> list[Column]:
    return sorted((s for s in symbols_of(expr) if isinstance(s, Column)), key=lambda s: (s.name, s.key))


def is_constant(expr: Expr) -> bool:
    """Whether the data alone fix one value for the expression."""
    return not parameters_of(expr) and not columns_of(expr)


def rows_of(expr: Expr) -> int:
    return len(columns_of(expr)[0].content)


def sealed(operation: Expr) -> Expr:
    """An integral or a sum with variables of its own, so that no substitution for a parameter enters it.

    They are numbered by their depth and their place, so equal integrals stay equal, and nested ones apart.
    """
    first = 4096 * _depth(operation.function)
    own = {
        x: sp.Dummy(x.name, dummy_index=first + i, **x.assumptions0)
        for i, x in enumerate(operation.variables, 1)
    }
    return operation.xreplace(own)


def opened(operation: Expr) -> tuple[Expr, dict[Expr, tuple[Expr, Expr]]]:
    """What is integrated or summed, and the ranges from the outermost in, in variables that are new."""
    new = operation.xreplace({x: sp.Dummy(x.name, **x.assumptions0) for x in operation.variables})
    return new.function, {x: (lo, hi) for x, lo, hi in reversed(new.limits)}


@lru_cache(maxsize=1 << 14)
def _depth(expr: Expr) -> int:
    own = len(expr.limits) if isinstance(expr, sp.Integral | sp.Sum) else 0
    return own + max(map(_depth, expr.args), default=0)


def put(product: Expr, change: Mapping[Expr, Expr]) -> Expr:
    """A substitution. A condition that fails makes the product 0, even where the rest of it has no value."""
    if not (result := product.xreplace(change)).has(sp.zoo, sp.nan):
        return result
    # As a symbol, 0 is left for the conditions to rule out.
    zero = Named("0", S.Zero)
    return product.xreplace({x: zero + value for x, value in change.items()})


def in_row(expr: Expr, replacements: dict[Expr, Expr]) -> Expr:
    """With columns replaced where they mean the current row, and not inside a sum such as mean(x)."""
    return expr.xreplace({fold: fold for fold in expr.atoms(Fold)} | replacements)


def total(body: Expr, rows: int | Expr) -> Expr:
    return Total(body) if columns_of(body) else rows * body


def prod(body: Expr, rows: int | Expr) -> Expr:
    return Prod(body) if columns_of(body) else body**rows


def rational(q: fmpq) -> Expr:
    """FLINT's fraction as SymPy's, without reducing it a second time."""
    return sp.Integer(int(q.p)) if q.q == 1 else sp.Rational.from_coprime_ints(int(q.p), int(q.q))


def fraction(number: Expr) -> fmpq:
    return fmpq(number.p, number.q)


def ordinary(expr: Expr) -> Expr:
    """In SymPy's own functions, but for those of numbers so large that SymPy would stall on them."""
    if not expr.has(Inert):
        return expr
    rebuilt = expr.func(*map(ordinary, expr.args))
    if not isinstance(rebuilt, Inert) or (known := rebuilt.in_sympy()) is None:
        return rebuilt
    large = not isinstance(rebuilt, Ratio) and any(a.is_Rational and abs(a) > 1000 for a in rebuilt.args)
    return rebuilt if large else ordinary(known)
