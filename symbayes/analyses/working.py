"""The working as it is shown: the derivation in symbols, its abbreviations, and then the data put in."""

import re
from collections.abc import Iterator
from dataclasses import replace

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses.question import Question
from symbayes.derive.conditions import as_relation, conditions, required
from symbayes.errors import OutOfReach, Undefined
from symbayes.evaluate.evaluator import Evaluator, residuals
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
    expr = expr.xreplace({name: name.formula for name in expr.atoms(nt.Worked)})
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
        if isinstance(step.right, nt.Worked) and not evaluator:
            defined.add(step.right)  # the step has just said what it is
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
        if isinstance(name, nt.Worked) and not evaluator:
            formula = name.formula
        if formula is not None:
            yield Step("", "where", name, formula, outline=True)
        if evaluator or formula is None:
            yield Step("", "where", name, (evaluator or Evaluator({})).measure(name, 6), outline=True)
        if formula is not None:
            yield from _definitions(formula, defined, evaluator)


def conditions_of(question: Question) -> tuple[Expr, ...]:
    """Of the formulas that have been derived so far."""
    return tuple(conditions((question.shown or question).facts.answers))


def in_callers_symbols(question: Question, name: str, side: bool) -> Quantity:
    """The formula alone, where some of the data are a caller's SymPy symbols. The question is a fresh one."""
    facts, target = question.facts, question.targets[name]
    posed = dict(facts.answers)
    formula = target.formula()
    unknown = {d: q.symbol for d, q in facts.data.items() if isinstance(q, Unknown)}
    # The values that only showed the model to be valid have no part in the formula.
    facts.answers = {q: a for q, a in facts.answers.items() if not (isinstance(q, nt.Aside) and q in posed)}
    if pinned := sorted(map(str, (unknown[d] for d in facts.pinned & unknown.keys()))):
        raise (Undefined if side else OutOfReach)(f"there is no general formula in {pinned[0]}")

    def theirs(expr: Expr) -> Expr:
        while names := expr.atoms(nt.Named):
            expr = expr.xreplace({each: each.content for each in names})
        return expr.xreplace({d: nt.rational(q) for d, q in facts.data.items()} | unknown)

    own, models = (
        [as_relation(theirs(fact)) for fact in found if nt.data_of(fact) & unknown.keys()]
        for found in (conditions(facts.answers), required(facts.answers))
    )
    whole = tuple(dict.fromkeys([*own, *models]))
    formula = sp.Piecewise((theirs(formula), sp.And(*whole))) if own else theirs(formula)
    return Quantity("exact", "", 0, closed_form=formula, label=target.label, conditions=whole)
