"""What algebra can say of a density whose logarithmic derivative is a rational function.

That function is of low degree for the textbook families (Pearson's system), and its roots are the modes.
"""

from dataclasses import dataclass
from functools import reduce
from operator import mul

import sympy as sp
from flint import arb, fmpq, fmpq_poly
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.closed import Data
from symbayes.evaluate.curves import Piece
from symbayes.evaluate.derivatives import log_derivative
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.program import distinct_rows, plain
from symbayes.model.distributions.base import Distribution
from symbayes.model.distributions.beta import Beta
from symbayes.model.distributions.gamma import Gamma
from symbayes.model.distributions.inverse_gamma import InverseGamma
from symbayes.model.distributions.normal import Normal
from symbayes.model.distributions.student_t import StudentT
from symbayes.model.distributions.uniform import Uniform
from symbayes.precision import precision

MAX_DEGREE = 60
X, ONE = fmpq_poly([0, 1]), fmpq_poly([1])
Fraction = tuple[fmpq_poly, fmpq_poly]


class _NotRational(Exception):
    pass


def _reduced(above: fmpq_poly, below: fmpq_poly) -> Fraction:
    common = above.gcd(below) * below.leading_coefficient()
    if max(above.degree(), below.degree()) - common.degree() > MAX_DEGREE or below == 0:
        raise _NotRational
    return above // common, below // common


def _add(a: Fraction, b: Fraction) -> Fraction:
    return _reduced(a[0] * b[1] + b[0] * a[1], a[1] * b[1])


def _rational(expr: Expr, x: Expr, evaluator: Evaluator, row: Data) -> Fraction:
    if expr == x:
        return X, ONE
    if x not in nt.symbols_of(expr):
        if not isinstance(value := evaluator.exact(expr, row), fmpq):
            raise _NotRational
        return fmpq_poly([value]), ONE
    if expr.is_Add or expr.is_Mul:
        parts = [_rational(arg, x, evaluator, row) for arg in expr.args]
        return (
            reduce(_add, parts)
            if expr.is_Add
            else _reduced(*(reduce(mul, s) for s in zip(*parts, strict=True)))
        )
    if expr.is_Pow and expr.exp.is_Integer and abs(expr.exp) <= MAX_DEGREE:
        above, below = _rational(expr.base, x, evaluator, row)[:: 1 if expr.exp > 0 else -1]
        return _reduced(above ** abs(expr.exp.p), below ** abs(expr.exp.p))
    if isinstance(expr, nt.Total):
        columns, total = tuple(nt.columns_of(expr.args[0])), (0 * ONE, ONE)
        for values, count in zip(*distinct_rows(columns), strict=True):
            above, below = _rational(expr.args[0], x, evaluator, dict(zip(columns, values, strict=True)))
            total = _add(total, (count * above, below))
        return total
    raise _NotRational


@dataclass(frozen=True)
class Slope:
    """d ln p/dx = above/below, in lowest terms, between `lo` and `hi`. None is an infinite end."""

    above: fmpq_poly
    below: fmpq_poly
    lo: fmpq | None
    hi: fmpq | None

    def family(self) -> Distribution | None:
        above, below, number = self.above, self.below, nt.rational

        def line(times: fmpq_poly) -> fmpq_poly | None:
            whole, rest = divmod(above * times, below)
            return whole if rest == 0 and whole.degree() <= 1 else None

        if (self.lo, self.hi) == (0, 1) and (p := line(X * (1 - X))) is not None:
            return Beta(number(1 + p(0)), number(1 - p(1)))
        if self.lo is not None and self.hi is not None and above == 0:
            return Uniform(number(self.lo), number(self.hi))
        if (self.lo, self.hi) == (0, None):
            if (p := line(X)) is not None:
                return Gamma(number(1 + p[0]), rate=number(-p[1]))
            if (p := line(X * X)) is not None:
                return InverseGamma(number(-1 - p[1]), number(p[0]))
        if self.lo is None and self.hi is None and above.degree() == 1 and (m := self.centre()) is not None:
            if below == ONE:
                return Normal(number(m), variance=number(-1 / above[1]))
            if below.degree() == 2 and below(m) > 0:
                df = -above[1] - 1
                return StudentT(number(df), number(m), nt.Power(number(below(m) / df), sp.S.Half))
        return None

    def centre(self) -> fmpq | None:
        """The point about which the density is symmetric, if there is one."""
        if self.lo is not None and self.hi is not None:
            m = (self.lo + self.hi) / 2
        elif self.lo is None and self.hi is None and (n := self.above.degree()) > 0:
            m = -self.above[n - 1] / (n * self.above[n])
        else:
            return None
        odd = self.above(m + X) * self.below(m - X) == -self.above(m - X) * self.below(m + X)
        return m if odd and not self._roots(self.below) else None

    def turns(self) -> list[fmpq | arb] | None:
        """The points inside at which the slope is 0, in order. None if it has a pole inside."""
        return None if self._roots(self.below) else self._roots(self.above)

    def sign(self, x: fmpq) -> int:
        value = self.above(x) * self.below(x)
        return int(value > 0) - int(value < 0)

    def _roots(self, polynomial: fmpq_poly) -> list[fmpq | arb]:
        """An irrational root that cannot be told from an end counts as inside."""
        found = []
        with precision(256):
            for factor, _ in polynomial.factor()[1]:
                if factor.degree() == 1:
                    found.append(-factor[0] / factor[1])
                else:
                    found += [z.real for z, _ in factor.complex_roots() if z.imag == 0]
            outside = [(self.lo, 1), (self.hi, -1)]
            kept = [r for r in found if not any(end is not None and s * (r - end) <= 0 for end, s in outside)]
        return sorted(kept, key=float)


def slope_of(piece: Piece, x: Expr, evaluator: Evaluator) -> Slope | None:
    ends = [None if end.is_infinite else evaluator.exact(end) for end in (piece.lo, piece.hi)]
    if any(not end.is_infinite and not isinstance(q, fmpq) for end, q in zip(piece[:2], ends, strict=True)):
        return None
    if any(x in nt.symbols_of(part) for part in piece.formula.atoms(sp.Integral, sp.Sum, nt.Indicator)):
        return None
    try:
        return Slope(*_rational(log_derivative(plain(piece.formula), x), x, evaluator, {}), *ends)
    except _NotRational:
        return None
