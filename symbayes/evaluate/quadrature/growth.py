"""An integrand rewritten so that intervals can see how fast it falls off.

An envelope says nothing where its formula has no value, so a rewriting may not lose a point at which the
integrand has one. The laws of exponents are therefore applied to moduli, and the sign is set aside.
"""

from collections.abc import Iterator
from functools import lru_cache

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.algebra import bottom_up, split
from symbayes.evaluate.arithmetics.envelopes import Chernoff, Modulus, Sign, Softplus, StirlingRest


@lru_cache(maxsize=256)
def forms(expr: Expr) -> list[Expr]:
    """Formulas for the same value, to be tried in turn."""
    others = [*_normal_tail_in_exponent(expr), _logistic_in_exponent(expr)]
    return [*map(for_envelopes, dict.fromkeys([expr, *others]))]


def _normal_tail_in_exponent(product: Expr) -> Iterator[Expr]:
    """A normal tail may have to meet a growing exponential, or as a divisor to cancel a Gaussian.

    Φ(hi) − Φ(lo) is the mass within hi − lo below hi, and by symmetry below −lo.
    """

    def is_tail(factor: Expr) -> bool:
        base, k = factor.as_base_exp()
        varies = bool(nt.parameters_of(base)) and not nt.parameters_of(k)
        return isinstance(base, nt.Phi | nt.NormalMass) and varies

    rest, tails = split(product, is_tail)
    if not is_tail(tails):
        return
    mass, k = tails.as_base_exp()
    if k.could_extract_minus_sign():
        rest = sp.Mul(
            *(sp.exp(_expanded(f.exp)) if isinstance(f, sp.exp) else f for f in sp.Mul.make_args(rest))
        )
    *lower, upper = mass.args
    widths = [sp.expand_mul(upper - lo) for lo in lower]
    for z in [upper, *(-lo for lo in lower)]:
        yield rest * Chernoff(z, *widths) ** k * sp.exp(_expanded(-k * z**2 / 2))


def _logistic_in_exponent(product: Expr) -> Expr:
    """(a + beᶻ)⁻ⁿ as exp(−n ln(a + beᶻ)), so that it can cancel against eᵏᶻ inside one exponent."""

    def logarithm(base: Expr) -> Expr | None:
        if isinstance(base, nt.Prod):
            body, k = base.args[0].as_base_exp()
            return (inner := logarithm(body)) and nt.Total(k * inner)
        level, rest = base.as_independent(*nt.parameters_of(base), as_Add=True)
        weight, rising = split(rest, nt.parameters_of)
        return Softplus(rising.exp, level, weight) if isinstance(rising, sp.exp) and level != 0 else None

    factors, conditions = [], []
    for factor in sp.Mul.make_args(product):
        base, k = factor.as_base_exp()
        if log := logarithm(base):
            factors.append(sp.exp(k * log))
            conditions.append(nt.NonNegative(base))
        else:
            factors.append(factor)
    return sp.Mul(*factors) * _sign(conditions)


def _sign(conditions: list[Expr]) -> Expr:
    """One for all the conditions: the square of an unknown sign would pass for a product of two."""
    return sp.S.One if (whole := sp.Mul(*conditions)) == 1 else Sign(whole)


def _expanded(e: Expr) -> Expr:
    return sp.expand_mul(sp.expand_multinomial(e)) if sp.count_ops(e) < 60 else e


@lru_cache(maxsize=256)
def for_envelopes(expr: Expr) -> Expr:
    """Factors that outgrow every power go into one exponent, collected as α · ln(a product), where the
    fastest can prevail and α ln α can cancel. A gamma function joins them by Stirling's formula."""
    factors: list[Expr] = []
    conditions: list[Expr] = []  # under which no sign has been lost
    logs: dict[Expr, list[tuple[Expr, Expr]]] = {}

    def power(base: Expr, exponent: Expr) -> None:
        if not (base == sp.E or (base.is_Atom and base.is_positive)):
            conditions.append(nt.NonNegative(base))
            base = Modulus(base)
        for term in sp.Add.make_args(exponent if base == sp.E else sp.expand_mul(exponent)):
            fixed, varying = split(term, nt.parameters_of)
            if varying == 1:
                factors.append(base**term)
            else:
                logs.setdefault(varying, []).append((base, fixed))

    def row_factor(factor: Expr) -> Expr:
        """Π bᵢ^(α + yᵢ) as (Π bᵢ)^α · Π bᵢ^yᵢ."""
        base, exponent = factor.as_base_exp()
        terms = sp.Add.make_args(exponent)
        shared = sp.Add(*(t for t in terms if nt.parameters_of(t) and not nt.columns_of(t)))
        if shared == 0 or not nt.columns_of(base):
            return factor
        conditions.append(nt.Prod(nt.NonNegative(base)))
        power(nt.Prod(base), shared)
        return Modulus(base) ** (exponent - shared)

    for factor in sp.Mul.make_args(bottom_up(_one_power, bottom_up(_share_of_sum, expr))):
        base, exponent = factor.as_base_exp()
        if isinstance(factor, Sign):
            conditions.append(factor.args[0])
        elif isinstance(base, nt.Gamma) and nt.parameters_of(base) and not nt.parameters_of(exponent):
            z = base.args[0]
            factors.append(sp.exp(exponent * StirlingRest(z)))
            power(z, -exponent)
            power(1 + z, exponent * (z + sp.S.Half))
            power(sp.E, sp.expand_mul(-exponent * z))
        elif isinstance(base, nt.Prod) and exponent == 1:
            body = base.args[0]
            factors.append(nt.prod(sp.Mul(*map(row_factor, sp.Mul.make_args(body))), nt.rows_of(body)))
        elif nt.parameters_of(exponent):
            power(base, exponent)
        else:
            factors.append(factor)
    exponent = sp.Add(*(g * _log_of_product(terms) for g, terms in logs.items()))
    rest = sp.Mul(*factors) * _sign(conditions)
    return rest * sp.exp(exponent, evaluate=False) if logs else rest


def _log_of_product(powers: list[tuple[Expr, Expr]]) -> Expr:
    moving = sp.Mul(*(nt.Power(b, c) for b, c in powers if nt.parameters_of(b)))
    return sp.Add(sp.log(moving), *(c * sp.log(b) for b, c in powers if not nt.parameters_of(b)))


def _share_of_sum(product: Expr) -> Expr:
    """a/(a + b) as 1/(1 + b/a), which is seen to be at most 1 even where a has no bound."""
    factors = set(sp.Mul.make_args(product))
    for below in (f for f in factors if f.is_Pow and f.exp == -1 and f.base.is_Add):
        for above in (f for f in factors & set(below.base.args) if isinstance(f, sp.exp)):
            others = sp.Add(*(term for term in below.base.args if term != above))
            return sp.Mul(*factors - {above, below}) / (1 + others * sp.exp(-above.exp))
    return product


def _one_power(product: Expr) -> Expr:
    """s⁻ᵏ Σ tᵢᵏ as Σ (tᵢ/s)ᵏ for s > 0, since apart they are 0 and ∞. A column in s or k would be
    captured by the sum."""
    factors = set(sp.Mul.make_args(product))
    scales = [f for f in factors if f.is_Pow and not nt.columns_of(f)]
    for total in (f for f in factors if isinstance(f, nt.Total) and f.args[0].is_Pow):
        t, k = total.args[0].args
        for scale in (f for f in scales if f.exp == -k and f.base.is_positive):
            return sp.Mul(*factors - {total, scale}) * nt.Total(nt.Power(t / scale.base, k))
    return product
