"""That each argument stays in its domain wherever the prior can put the parameters."""

from collections.abc import Iterator, Mapping, Sequence
from random import Random

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.errors import OutOfReach, excerpt
from symbayes.evaluate.closed import Data
from symbayes.evaluate.facts import Facts
from symbayes.model.region import Region
from symbayes.model.vectors import Misuse, Vector, row_of
from symbayes.read.numbers import written

TRIALS = 300
Atoms = Mapping[Expr, Sequence[Expr]]  # the values of each parameter that has them listed


def shown(expr: Expr, facts: Facts, at: Data | None = None) -> str:
    value = facts.evaluator.exact(expr, at)
    if isinstance(value, fmpq) and value.height_bits() < 64:
        return written(value)
    return excerpt(facts.evaluator.enclose(expr, 24, at).ball.str(6, radius=False))


def first_failure(conditions: Vector, facts: Facts) -> int | None:
    """The first row in which a condition on the data alone is false."""
    for cell, rows in conditions.groups().items():
        if nt.parameters_of(cell) or facts.value(nt.prod(cell, 1)) != 0:
            continue
        if not nt.columns_of(cell):
            return rows[0]
        truths = facts.column(cell)
        if (row := next((i for i in rows if truths[i] == 0), None)) is not None:
            return row
    return None


def require(
    conditions: Vector, values: Vector, text: str, region: Region, restrictions: Sequence[Expr], atoms: Atoms
) -> None:
    """Refuse the statement if a condition fails. Where it is not proved, search for a counterexample."""
    facts = region.facts
    if (row := first_failure(conditions, facts)) is not None:
        where = f" in row {row + 1}" * (len(conditions) > 1)
        raise Misuse(f"{text}, but is {shown(values.item(row), facts)}{where}. Correct that value.")
    for cell, rows in conditions.groups().items():
        if not nt.parameters_of(cell) or region.holds(cell):
            continue
        facts.pin(sp.Tuple(cell, *restrictions, *(end for ends in region.limits.values() for end in ends)))
        several = len(rows) == len(conditions) and nt.columns_of(cell)
        for test in [nt.Prod(cell)] if several else dict.fromkeys(row_of(cell, i) for i in rows):
            for point in _points(
                region, restrictions, atoms, TRIALS // (12 if isinstance(cell, nt.Vanishes) else 1)
            ):
                if _is(test, point, facts, 0):
                    row = next(i for i in rows if _is(conditions.item(i), point, facts, 0))
                    free = sorted(nt.parameters_of(cell), key=str)[:3]
                    at = ", ".join(f"{x.name} = {shown(x, facts, point)}" for x in free)
                    value = shown(values.item(row), facts, point)
                    raise Misuse(f"{text}, but is {value} at {at}. Narrow the prior, or change the formula.")


def _is(condition: Expr, point: Data, facts: Facts, truth: int) -> bool:
    try:
        return bool(facts.evaluator.enclose(condition, 24, point).ball == truth)
    except OutOfReach:
        return False


def _points(region: Region, restrictions: Sequence[Expr], atoms: Atoms, trials: int) -> Iterator[Data]:
    """Points of the prior's support, most of them near its ends, where a domain is left first."""
    random, facts = Random(0), region.facts
    simplices = [r.args for r in restrictions if isinstance(r, nt.Simplex)]
    for trial in range(trials):
        point: dict[Expr, fmpq] = {}
        for x, ends in region.limits.items():
            lo, hi = (None if end.is_infinite else _near(end, point, facts) for end in ends)
            small = fmpq(random.randint(1, 9), 10 ** random.choice([1, 1, 2, 6] if trial > 8 else [1]))
            share = random.choice([small, 1 - small])
            if lo is None or hi is None:
                reach = share / (1 - share)
                value = lo + reach if lo is not None else hi - reach if hi is not None else reach - 1 / reach
            else:
                value = lo + share * (hi - lo)
            value = _near(random.choice(atoms[x]), point, facts) if x in atoms else value
            point[x] = fmpq((value + fmpq(1, 2)).floor()) if x.is_integer else value
        for parts in simplices:
            whole = sum(point[p] for p in parts)
            point |= {p: point[p] / whole for p in parts}
        if all(isinstance(r, nt.Simplex) or _is(r, point, facts, 1) for r in restrictions):
            yield point


def _near(end: Expr, point: Data, facts: Facts) -> fmpq:
    if nt.columns_of(end):
        end = row_of(end, 0)
    exact = facts.evaluator.exact(end, point)
    return exact if isinstance(exact, fmpq) else facts.evaluator.enclose(end, 64, point).ball.mid().fmpq()
