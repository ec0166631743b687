"""The conditions of a formula in symbols: what its derivation asked of the data, and the model did not."""

from collections.abc import Iterable, Iterator

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.algebra import linear
from symbayes.evaluate.facts import Answers

_OPPOSITES = {nt.Positive: nt.NonNegative, nt.NonNegative: nt.Positive}


def required(answers: Answers) -> list[Expr]:
    """What makes the model valid, and its data possible."""
    return [
        f
        for q, answer in answers.items()
        if isinstance(q, nt.Required) and answer == 1
        for f in _facts(q.args[0], 1)
    ]


def conditions(answers: Answers) -> list[Expr]:
    """Indicators and provisos, none of which follows from the others or from what is required."""
    relied = (
        (question.args[0] if isinstance(question, nt.Required) else question, answer)
        for question, answer in answers.items()
        if not isinstance(question, nt.Aside) and answer is not None
    )
    known = required(answers)
    kept = [*dict.fromkeys(fact for pair in relied for fact in _facts(*pair) if fact not in known)]
    kept = [fact for fact in kept if not _follows(fact, known)]
    for fact in [*kept] if len(kept) < 40 else ():
        if _follows(fact, [*known, *(other for other in kept if other != fact)]):
            kept.remove(fact)
    return kept


def _facts(question: Expr, answer: fmpq | int) -> Iterator[Expr]:
    """Indicators that are all 1, and that say that the question has this answer."""
    if isinstance(question, nt.Proviso):
        yield question
        return
    question = _spelled_out(question)
    if not nt.data_of(question) and not question.has(nt.Column):
        return
    if not nt.is_condition(question):
        yield nt.Vanishes(question - nt.rational(fmpq(answer)))
    elif answer == 1 and isinstance(question, sp.Mul | nt.Prod):
        for factor in question.args if question.is_Mul else question.args[:1]:
            yield from _facts(factor, 1)
    elif answer == 1:
        yield question
    else:
        yield _OPPOSITES[type(question)](-question.args[0]) if type(question) in _OPPOSITES else 1 - question


def _spelled_out(expr: Expr) -> Expr:
    while names := {name: name.content for name in expr.atoms(nt.Named) if nt.symbols_of(name.content)}:
        expr = expr.xreplace(names)
    return expr


def _follows(fact: Expr, known: Iterable[Expr]) -> bool:
    """Each known inequality is solved for a datum, in a new symbol whose sign SymPy then carries along."""
    if not isinstance(fact, nt.Indicator):
        return False
    near = [k for k in known if isinstance(k, nt.Indicator) and nt.symbols_of(k) & nt.symbols_of(fact)]
    z = fact.args[0].xreplace({n: n.content for n in fact.atoms(nt.Named) if not n.content.has(sp.Function)})
    if isinstance(fact, nt.Whole):
        whole = {k.args[0]: sp.Dummy(integer=True) for k in near if isinstance(k, nt.Whole)}
        return bool(z.xreplace(whole).is_integer)
    change: dict[Expr, Expr] = {}
    for k in sorted((k for k in near if not isinstance(k, nt.Whole)), key=_urgency):
        w = k.args[0].xreplace(change)
        slack = (
            sp.S.Zero
            if isinstance(k, nt.Vanishes)
            else sp.Dummy(nonnegative=True, positive=isinstance(k, nt.Positive) or None)
        )
        if (z - k.args[0]).is_Rational and _has_sign(fact, slack + z - k.args[0]):
            return True
        lines = ((x, linear(w, x)) for x in sp.ordered(nt.symbols_of(w)) if not x.is_Dummy)
        if solved := [
            (x, (slack - line[1]) / line[0]) for x, line in lines if line and line[0].is_Rational and line[0]
        ]:
            change = {y: e.xreplace(dict(solved[-1:])) for y, e in change.items()} | dict(solved[-1:])
    return _has_sign(fact, sp.expand_mul(z.xreplace(change)))


def _urgency(known: Expr) -> tuple[bool, int, bool, bool]:
    """Equations go first, then ties between data, lower bounds and strict ones."""
    z = known.args[0]
    upper = z.as_coeff_Add()[0].is_positive
    return (
        not isinstance(known, nt.Vanishes),
        -len(nt.symbols_of(z)),
        bool(upper),
        not isinstance(known, nt.Positive),
    )


def _has_sign(fact: Expr, z: Expr) -> bool:
    return bool(z == 0 if isinstance(fact, nt.Vanishes) else getattr(z, fact.sympy_knows))


def as_relation(fact: Expr) -> Expr:
    """In SymPy's own terms."""
    if fact.is_Add:
        return sp.Not(as_relation(1 - fact))
    if not isinstance(fact, nt.Indicator):
        return sp.Eq(fact, 1, evaluate=False)
    (z,) = fact.args
    if isinstance(fact, nt.Whole):
        return sp.Eq(sp.floor(z), z)
    constant, rest = z.as_coeff_Add()
    return {nt.Positive: sp.Gt, nt.NonNegative: sp.Ge, nt.Vanishes: sp.Eq}[type(fact)](
        rest, -constant
    ).canonical
