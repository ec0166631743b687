"""The working as it is shown: the derivation in symbols, its abbreviations, and then the data put in."""

import re
from collections.abc import Iterator
from dataclasses import replace

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses.question import Question, Target
from symbayes.errors import OutOfReach, Undefined
from symbayes.evaluate.evaluator import Evaluator, residuals
from symbayes.evaluate.facts import Facts
from symbayes.read.numbers import Unknown
from symbayes.report import Quantity, Step

LONGEST_HEADLINE = 60  # operations; a longer formula is for --steps


def values_in(expr: Expr, evaluator: Evaluator) -> dict[Expr, fmpq]:
    """The value of each largest part that is plain arithmetic on the data, so 1!·29!/31! stays standing."""
    if expr.is_Number or not nt.symbols_of(expr):
        return {}
    arithmetic = not expr.has(sp.Function, sp.Sum, sp.Integral) and all(
        p.exp.is_Integer for p in expr.atoms(sp.Pow)
    )
    if isinstance(expr, Expr) and nt.is_constant(expr) and arithmetic and not expr.has(nt.Label):
        value = evaluator.exact(expr)
        if isinstance(value, fmpq) and value.height_bits() < 48:
            return {expr: value}
    return {part: value for arg in expr.args for part, value in values_in(arg, evaluator).items()}


def headline(question: Question, evaluator: Evaluator | None) -> Step | None:
    """The result's formula: in symbols, or with the data put in where that makes it all numbers."""
    if question.headline:
        return question.headline(evaluator)
    if not question.result:
        return None
    target = question.targets[question.result]
    formula = target.formula()
    if evaluator is None:
        return Step("general formula", "", nt.Label(target.label), written_out(formula))
    values = values_in(formula, evaluator)
    numbers = not any(
        isinstance(s, nt.Carrier | nt.Datum)
        for s in formula.xreplace(dict.fromkeys(values, sp.Dummy())).atoms()
    )
    short = formula.args and numbers and sp.count_ops(formula) <= LONGEST_HEADLINE
    return Step("data put in", "", nt.Label(target.label), formula, values=values) if short else None


def written_out(expr: Expr) -> Expr:
    """With each abbreviation replaced by its formula, as far as the whole stays readable."""
    names = {s: s.content for s in expr.atoms(nt.Named) if not s.content.is_Rational}
    longer = expr.xreplace(names)
    return written_out(longer) if names and sp.count_ops(longer) <= 3 * LONGEST_HEADLINE else expr


def steps(question: Question, evaluator: Evaluator | None, digits: int) -> Iterator[Step]:
    """Without an evaluator, the data stay symbols."""
    defined: set[Expr] = set()
    section = ""
    for step in question.steps():
        section, words = step.section, {}
        if step.left != step.right:
            yield step
        else:  # the step only introduces a name
            words = {"rule": step.rule, "reason": step.reason}
        if isinstance(step.right, Expr | sp.MatrixBase):
            for each in _definitions(step.right, defined, evaluator):
                yield replace(each, section=section, **words)  # type: ignore[arg-type]
    if question.result and evaluator:
        target = question.targets[question.result]
        left, formula = nt.Label(target.label), target.formula()
        if values := values_in(formula, evaluator):
            yield Step(
                "data put in", "The symbols take their values.", left, formula, section, True, values=values
            )
        value = evaluator.measure(formula, digits, target.label)
        yield Step("value", _how(value, formula), left, value, section, True)


def _how(value: Quantity, formula: Expr) -> str:
    if value.status == "estimated":
        return "This is a numerical estimate, without a proof."
    if residuals(formula):
        return "Quadrature with a bound on every error proves these digits."
    return (
        "Exact arithmetic reduces this to lowest terms."
        if value.fraction is not None
        else "Ball arithmetic proves these digits of the closed form."
    )


def _definitions(expr: Expr, defined: set[Expr], evaluator: Evaluator | None) -> Iterator[Step]:
    """Each abbreviation that is new, with its formula and its value, and then those inside it."""
    for name in sorted(expr.atoms(nt.Named, nt.Implicit), key=str):
        if name in defined or not re.fullmatch(r"\w[\w \[\]]*", name.name):
            continue
        defined.add(name)
        formula = name.content if isinstance(name, nt.Named) and not name.content.is_Rational else None
        if formula is not None:
            yield Step("", "where", name, formula, outline=True)
        if evaluator or formula is None:
            yield Step("", "where", name, (evaluator or Evaluator({})).measure(name, 6), outline=True)
        if formula is not None:
            yield from _definitions(formula, defined, evaluator)


def in_callers_symbols(target: Target, facts: Facts) -> Quantity:
    """The formula alone, where some of the data are a caller's SymPy symbols."""
    before, facts.answers = facts.answers, {}
    formula = target.formula()
    used, facts.answers = facts.answers, before | facts.answers
    data = {d: q.symbol if isinstance(q, Unknown) else nt.rational(q) for d, q in facts.data.items()}
    if pinned := [data[d] for d, q in facts.data.items() if isinstance(q, Unknown) and d in used]:
        raise (Undefined if target.side else OutOfReach)(f"there is no general formula in {pinned[0]}")
    while names := formula.atoms(nt.Named):
        formula = formula.xreplace({name: name.content for name in names})
    return Quantity("exact", "", 0, closed_form=formula.xreplace(data), label=target.label)
