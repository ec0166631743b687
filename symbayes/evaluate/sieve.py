"""Which rows answer some questions as another row did. Every answer is proved.

Floats with bounded errors decide nearly all; fractions and balls decide the rest.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from flint import fmpq
from sympy import Expr

from symbayes.errors import OutOfReach, Undefined
from symbayes.evaluate.arithmetics import running
from symbayes.evaluate.closed import Data
from symbayes.evaluate.facts import Facts
from symbayes.evaluate.many import Many, has_loop
from symbayes.notation import data_of

Answers = Mapping[Expr, fmpq | None]
BITS = 24


class _Bounded(Many):
    arithmetic = running.ALGEBRAIC

    def _lifted(self, column: Sequence[Any]) -> Any:
        return running.fractions(column)


def agreeing(many: Many, *rounds: Answers) -> list[int]:
    """Each round is put only to the rows that passed the one before, so bad rows meet no costly question."""
    floats, alike = many.taken_as(_Bounded), np.ones(many.count, bool)
    for answers in rounds:
        asked = {question: answer for question, answer in answers.items() if data_of(question) & many.varying}
        quick = {q: answer for q, answer in asked.items() if answer is not None and not has_loop(q)}
        undecided = {}
        for (question, answer), found in zip(quick.items(), floats.values(quick, BITS), strict=True):
            wanted = floats.arithmetic.lift(answer)
            gap, error = np.abs(found.value - wanted.value), found.error + wanted.error
            alike &= ~(gap > 2 * error)
            undecided[question] = ~(gap + error == 0)
        for question, doubt in undecided.items():
            if rows := np.flatnonzero(alike & doubt).tolist():
                exact = many.taken_as(Many).some(rows).column(question, BITS)
                alike[rows] = [x == quick[question] for x in exact]  # a ball must be exact to be equal
        slow = {q: answer for q, answer in asked.items() if q not in quick}
        if slow and (rows := np.flatnonzero(alike).tolist()):
            alike[rows] = [_agrees(row, slow) for row in many.some(rows).data()]
    return np.flatnonzero(alike).tolist()


def _agrees(row: Data, answers: Answers) -> bool:
    try:
        return Facts(row).agree(dict(answers))
    except (Undefined, OutOfReach):
        return False
