"""An integral that is a polynomial in an outer variable is fixed by a few of its values.

So a mixing weight's whole posterior costs n + 1 integrals, and not one for each point that is asked about.
"""

from math import cos, pi

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.algebra import degree
from symbayes.evaluate.curves import Piece, substituted
from symbayes.evaluate.facts import Facts

MOST_DEGREE = 24


def interpolated(piece: Piece, x: Expr, facts: Facts) -> Expr:
    """The piece's formula, with Lagrange's form in place of each such integral."""
    if piece.lo.is_infinite or piece.hi.is_infinite:
        return piece.formula

    def lagrange(integral: Expr) -> Expr:
        moving = any(x in nt.symbols_of(limit) for limit in integral.limits)
        if moving or not 0 < (n := degree(integral.function, x, facts.value)) <= MOST_DEGREE:
            return integral
        nodes = [piece.lo + (piece.hi - piece.lo) * share for share in _chebyshev(int(n) + 1)]
        values = (nt.Named(f"v{j}", substituted(integral, {x: node})) for j, node in enumerate(nodes))
        cardinals = (sp.Mul(*((x - b) / (a - b) for b in nodes if b != a)) for a in nodes)
        return sp.Add(*(v * cardinal for v, cardinal in zip(values, cardinals, strict=True)))

    integrals = (part for part in piece.formula.atoms(sp.Integral) if not nt.columns_of(part))
    inner = (part for part in integrals if nt.parameters_of(part) == {x})
    return piece.formula.xreplace({part: lagrange(part) for part in inner})


def _chebyshev(count: int) -> list[Expr]:
    """Short fractions near Chebyshev's points in (0, 1), at which interpolation loses few digits."""
    return [sp.Rational(round(2048 * (1 - cos(pi * (j + 0.5) / count))), 4096) for j in range(count)]
