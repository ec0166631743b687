"""One formula at many rows of data in NumPy's floats, with an error estimate for each row."""

from collections.abc import Iterable, Sequence
from math import log
from typing import Any

import numpy as np
from flint import fmpq
from sympy import Expr

from symbayes.evaluate.arithmetics import running
from symbayes.evaluate.arithmetics.running import ULP, Logarithmic, Plain
from symbayes.evaluate.many import Many
from symbayes.evaluate.rounding import decimal_text

FLOAT_BITS = 60  # of what is computed once for all rows


class ManyFloats(Many):
    """A column may also be an array of whole numbers."""

    arithmetic = running.RUNNING

    def decimals(self, expr: Expr, digits: int) -> list[str | None]:
        """None wherever the estimated error leaves the rounding in doubt."""
        sign, ln, error = self.logarithms(expr)
        with np.errstate(all="ignore"):
            decade = np.floor(ln / log(10))
            scaled = np.exp(ln - decade * log(10)) * 10.0 ** (digits - 1)
            doubt = scaled * np.expm1(error + 2 * ULP * (np.abs(ln) + 2))
            nearest = np.rint(scaled)
            # Below a power of ten the digits are ten times finer.
            sure = (np.abs(scaled - nearest) + doubt < 0.5) & (scaled - doubt > 10.0 ** (digits - 1) - 0.05)
            sure &= (np.abs(sign) == 1) & (nearest <= 10.0**digits)
        parts = (sign < 0, *(np.where(sure, x, 0).astype(np.int64) for x in (nearest, decade)))
        rows = zip(*(part.tolist() for part in parts), strict=True)
        return [decimal_text(negative, whole, at, digits) if whole else None for negative, whole, at in rows]

    def logarithms(self, expr: Expr) -> Logarithmic:
        with np.errstate(all="ignore"):
            parts = running.as_logarithm(self.values([expr], FLOAT_BITS)[0])
        return Logarithmic(*(np.broadcast_to(part, self.count) for part in parts))

    def values(self, exprs: Iterable[Expr], bits: int) -> list[Any]:
        return super().values(exprs, FLOAT_BITS)

    def _lifted(self, column: Sequence[Any]) -> Any:
        if isinstance(column, np.ndarray):
            return Plain(column.astype(float), 0.0)
        return running.fractions(column) if {*map(type, column)} == {fmpq} else running.balls(column)

    def _integral(self, integral: Expr, bits: int) -> Any:
        from symbayes.evaluate.quadrature.shared import estimate_many

        return estimate_many(integral, self)
