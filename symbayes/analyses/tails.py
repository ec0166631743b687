"""The p-values of t and F, each taken from its own tail."""

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.facts import Facts

MAX_SERIES = 2000  # past this many degrees of freedom, Arb's series for Iₓ loses to quadrature


def f_tail(f: Expr, df1: Expr, df2: Expr, facts: Facts) -> Expr:
    """P(F ≥ f). The ratio of the sums of squares has a Beta distribution of the second kind."""
    a, b, ratio = df1 / 2, df2 / 2, f * df1 / df2
    if not facts.holds(nt.Positive(ratio)):
        return sp.S.One
    if facts.holds(nt.Positive(MAX_SERIES - df1 - df2)):
        return nt.BetaI(b, a, 1 / (1 + ratio))
    u = sp.Dummy("u", positive=True)
    return sp.Integral(u ** (a - 1) * (1 + u) ** (-a - b), (u, ratio, sp.oo)) / nt.Beta(a, b)


def t_tail(t: Expr, df: Expr, sign: str, facts: Facts) -> Expr:
    """The chance of a t as far out, on the side that `sign` names or on either."""
    both = f_tail(t**2, sp.S.One, df, facts)
    if sign == "≠":
        return both
    return both / 2 if facts.holds(nt.Positive(t if sign == ">" else -t)) else 1 - both / 2
