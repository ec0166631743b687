"""A scalar arithmetic spread over a grid of nodes.

Each axis is an array of its own, and NumPy broadcasts them. So whatever depends on one parameter alone
is computed once for each node of that axis, and not once for each node of the grid.
"""

from collections.abc import Callable
from functools import reduce
from operator import add, mul
from typing import Any

import numpy as np
import sympy as sp
from flint import arb

from symbayes.evaluate.arithmetics.balls import BALLS
from symbayes.evaluate.program import Arithmetic


def _size(x: Any) -> int:
    return x.size if type(x) is np.ndarray else 0


def _smallest_first(operation: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda *operands: reduce(operation, sorted(operands, key=_size))


def _elementwise(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: np.frompyfunc(function, len(operands), 1)(*operands)


class Grid(Arithmetic):
    def __init__(self, scalars: Arithmetic) -> None:
        self.scalars = scalars
        self.table = {function: _elementwise(operation) for function, operation in scalars.table.items()}
        self.table |= {sp.Add: _smallest_first(add), sp.Mul: _smallest_first(mul)}

    def lift(self, number: Any) -> Any:
        return self.scalars.lift(number)


class BallGrid(Grid):
    """Arb on a grid, with the commonest operations called directly."""

    def __init__(self) -> None:
        super().__init__(BALLS)
        general = dict(self.table)

        def direct(function: type, method: Callable[[arb], arb]) -> Callable[[Any], Any]:
            spread = np.frompyfunc(method, 1, 1)
            return lambda x: spread(x) if _size(x) and type(x.flat[0]) is arb else general[function](x)

        root, inverse_root = direct(sp.sqrt, arb.sqrt), direct(sp.sqrt, arb.rsqrt)

        def power(base: Any, exponent: Any) -> Any:
            """Arb's power of a ball around 0 is nan; the caller then turns to the plain `Grid`."""
            if not _size(base) or type(base.flat[0]) is not arb:
                return general[sp.Pow](base, exponent)
            if type(exponent) is arb:
                if exponent == -1:
                    return _ONE / base
                if exponent in (2, 3, 4):
                    return reduce(mul, [base] * int(exponent.unique_fmpz()))
                if exponent in (0.5, -0.5):
                    return root(base) if exponent > 0 else inverse_root(base)
            return base**exponent

        self.table = general | {
            sp.Pow: power,
            sp.exp: direct(sp.exp, arb.exp),
            sp.log: direct(sp.log, arb.log),
        }

    def lift(self, number: Any) -> Any:
        return arb(number)


_ONE = arb(1)
BALL_GRID = BallGrid()
