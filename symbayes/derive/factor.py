"""The Bayes factor: a ratio of two evidences, with what they share cancelled."""

import sympy as sp
from flint import arb
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.evidence import Derivation, evidence, probability_of_data
from symbayes.errors import OutOfReach
from symbayes.evaluate.enclosure import Estimated
from symbayes.evaluate.evaluator import Evaluator, residuals
from symbayes.evaluate.facts import Facts
from symbayes.model.hypothesis import Hypothesis
from symbayes.model.region import Region
from symbayes.report import Step


def bayes_factor(first: Hypothesis, second: Hypothesis, facts: Facts, label: str) -> Derivation:
    return facts.once(
        ("factor", first, second, label), lambda: _derive(first, second, facts, nt.Label(label))
    )


def _derive(first: Hypothesis, second: Hypothesis, facts: Facts, left: Expr) -> Derivation:
    above, below = evidence(first, facts).value, evidence(second, facts).value
    forms = [
        (
            "Bayes factor",
            "The Bayes factor is the ratio of the evidences.",
            nt.Ratio(*map(probability_of_data, (first, second))),
        ),
        ("evidences put in", "Each evidence is the formula found above.", nt.Ratio(above, below)),
    ]
    if 0 in (above, below):
        _require_positive(above + below, facts)
        forms.append(
            (
                "impossible data",
                "One evidence is 0.",
                sp.nan if above == below else sp.oo if below == 0 else above,
            )
        )
    else:
        shorter = quotient(above, below, facts)
        forms.append(("cancellation", "Factors that the two evidences share cancel.", shorter))
        reason = "For whole numbers, Γ(a) = (a − 1)! and B(a, b) = (a − 1)! (b − 1)!/(a + b − 1)!."
        with facts.asking(nt.Aside):  # a factorial stands for the gamma function at any number
            forms.append(("factorials", reason, in_factorials(shorter, Region(facts, {}))))
    shown = [form for i, form in enumerate(forms) if i == 0 or form[2] != forms[i - 1][2]]
    steps = (
        Step(rule, reason, left, right, "Bayes factor", right is shown[-1][2])
        for rule, reason, right in shown
    )
    return Derivation(forms[-1][2], tuple(steps))


def quotient(above: Expr, below: Expr, facts: Facts) -> Expr:
    """The ratio, without the factors that both have. Only what is finite and not 0 may cancel."""
    shared = set(sp.Mul.make_args(above)) & set(sp.Mul.make_args(below))
    above, below = (
        sp.Mul(*(f for f in sp.Mul.make_args(side) if f not in shared)) for side in (above, below)
    )
    doubted = [
        f for f in sp.ordered(shared) if residuals(f) and nt.is_constant(f) and not _is_positive(f, facts)
    ]
    return sp.Mul(above if below == 1 else nt.Ratio(above, below), *map(_over_itself, doubted))


def _is_positive(number: Expr, facts: Facts) -> bool:
    """A ball is above 0 only if it is finite, so this also proves that an integral exists."""
    return bool(facts.value(nt.Positive(number**2)) == 1)


def _over_itself(number: Expr) -> Expr:
    """1, as far as an estimate shows that the number is finite and not 0."""

    def one(evaluator: Evaluator, _: int) -> Estimated:
        found = evaluator.enclose(number, 24)
        if found.ball.is_finite() and not found.ball.contains(0):
            return Estimated(arb(1))
        return Estimated(arb.nan(), f"an integral that cancels may not exist: {found.obstacle}")

    return nt.Implicit("1", one, number)


def _require_positive(other: Expr, facts: Facts) -> None:
    """Against an evidence of 0, the other one decides between 0, ∞ and no value at all."""
    if (
        residuals(other)
        and not _is_positive(other, facts)
        and not facts.evaluator.enclose(other, 24).ball > 0
    ):
        raise OutOfReach("One evidence is 0, and the other cannot be told from 0 or from infinity.")


def in_factorials(expr: Expr, region: Region) -> Expr:
    if not expr.has(nt.Beta, nt.Gamma) or isinstance(expr, sp.Integral | sp.Sum | nt.Fold):
        return expr
    if isinstance(expr, nt.Beta | nt.Gamma) and all(map(region.whole, expr.args)):
        above = sp.Mul(*(nt.Factorial(a - 1) for a in expr.args))
        return nt.Ratio(above, nt.Factorial(sp.Add(*expr.args) - 1)) if isinstance(expr, nt.Beta) else above
    return expr.func(*(in_factorials(arg, region) for arg in expr.args))
