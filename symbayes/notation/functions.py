"""Functions that stand still until an arithmetic evaluates them."""

from typing import Any, ClassVar

import sympy as sp
from sympy import Expr, S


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
