"""That each argument stays in its domain wherever the prior can put the parameters."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.errors import excerpt
from symbayes.evaluate.closed import Data
from symbayes.evaluate.facts import Facts, Undecided
from symbayes.model.support import Support
from symbayes.model.vectors import Misuse, Value, Vector, as_vector, elementwise, row_of
from symbayes.read.numbers import written

MAX_ROWS = 5000  # that are proved one by one
Ranges = Mapping[Expr, Value]  # for the variable of a Density, the two ends of its range in each row


def shown(expr: Expr, facts: Facts, at: Data | None = None) -> str:
    value = facts.evaluator.exact(expr, at)
    if isinstance(value, fmpq) and value.height_bits() < 32:
        return written(value)
    return excerpt(facts.evaluator.enclose(expr, 24, at).ball.str(6, radius=False))


def first_failure(conditions: Vector, facts: Facts) -> int | None:
    """The first row in which a condition on the data alone is false."""
    for cell, rows in conditions.groups().items():
        with facts.asking(nt.Required):
            if nt.parameters_of(cell) or facts.value(nt.prod(cell, 1)) == 1:
                continue
        truths = facts.column(cell) if nt.columns_of(cell) else [facts.value(cell)] * len(conditions)
        if (row := next((i for i in rows if truths[i] == 0), None)) is not None:
            return row
    return None


def require(conditions: Vector, values: Vector, text: str, support: Support, ranges: Ranges) -> None:
    """Refuse the statement unless each condition is proved."""
    facts = support.facts
    if (row := first_failure(conditions, facts)) is not None:
        where = f" in row {row + 1}" if len(conditions) > 1 else ""
        raise Misuse(f"{text}, but is {shown(values.item(row), facts)}{where}. Correct that value.")
    ranges = {
        u: ends for u, ends in ranges.items() if any(u in nt.symbols_of(c) for c in conditions.distinct)
    }
    columns = (x.cells[0] if len(x) == 1 else x for x in (conditions, values))
    for claim, rows in as_vector(elementwise(sp.Tuple, *columns, *ranges.values())).groups().items():
        condition, _, *ends = claim
        with facts.asking(nt.Aside):  # no formula rests on how the model was found to be valid
            own = dict(zip(ranges, ends, strict=True))
            if not (support.ranges.within(own) if own else support.ranges).holds(condition):
                facts.pin(sp.Tuple(claim, *support.conditions, *support.limits.values()))
                _require_in_rows(claim, rows, text, support, [*ranges])


def _require_in_rows(
    claim: Expr, rows: Sequence[int], text: str, support: Support, own: Sequence[Expr]
) -> None:
    """A claim is a condition, the value that it is about, and the ranges of the variables `own`."""
    facts = support.facts

    def counterexample(claim: Expr, free: Mapping[Expr, tuple[Expr, Expr]]) -> Data | None:
        limits = {**free, **support.limits, **{u: ends.args for u, ends in zip(own, claim[2:], strict=True)}}
        return replace(support, limits=limits).counterexample(claim[0])

    # If it holds wherever each column is in its own range, no row need be looked at.
    if len(rows) > 8 and (columns := nt.columns_of(claim)):
        free = {column: sp.Dummy(real=True) for column in columns}
        spans = {x: (nt.rational(min(c.content)), nt.rational(max(c.content))) for c, x in free.items()}
        with suppress(Undecided):
            wide = all(lo < hi for lo, hi in spans.values())
            if wide and counterexample(nt.in_row(claim, free), spans) is None:
                return
    alike = {str([c.content[i] for c in nt.columns_of(claim)]): i for i in reversed(rows)}
    try:
        for count, row in enumerate(sorted(alike.values())):
            if count > MAX_ROWS:
                raise Undecided
            one = row_of(claim, row)
            if (point := counterexample(one, {})) is not None:
                named = sorted(nt.parameters_of(one[0]), key=str)[:3]
                at = ", ".join(f"{x.name} = {shown(x, facts, point)}" for x in named)
                value = shown(one[1], facts, point)
                raise Misuse(f"{text}, but is {value} at {at}. Narrow the prior, or change the formula.")
    except Undecided:
        raise Undecided(
            f"{text}, and that could be neither proved nor refuted. Write it in a form whose range is plain."
        ) from None
