"""Bayes factors of data at the edge of what can be observed, such as r = 1, where a density is 0 or ∞."""

from collections.abc import Mapping
from dataclasses import replace

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses.contest import of_bayes_factor
from symbayes.analyses.question import Question
from symbayes.errors import InputError
from symbayes.evaluate.facts import Facts


def limit(near: Question, edge: Mapping[str, fmpq], cause: str, value: Expr | None = None) -> Question:
    """The question as its data tend to `edge`, from the same question on ordinary data.

    The factor that is 0 or ∞ cancels in the formula for BF10, which then holds at the edge too. Where it
    diverges or vanishes there, `value` says so.
    """
    facts = Facts({**near.facts.data, **{nt.Datum(name): x for name, x in edge.items()}})
    facts.pin(sp.Tuple(*facts.data))  # no other data may borrow these formulas

    def factor() -> Expr:
        return near.targets["bf10"].formula() if value is None else value

    def no_model() -> str:
        raise InputError(f"--show-model: {cause}, so the Bayes factor is a limit of models. Leave it out.")

    return replace(
        near,
        facts=facts,
        targets=of_bayes_factor(factor, near.targets["prior_odds"]),
        steps=near.steps if value is None else tuple,
        panels=lambda _: (),
        notes=lambda: [*near.notes(), f"As {cause}, the Bayes factor is a limit."],
        model=no_model,
    )
