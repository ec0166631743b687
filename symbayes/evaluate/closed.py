"""Closed forms at the data: what the exact, the Arb and the mpmath routes have in common."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, reduce
from typing import Any

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes import progress
from symbayes.errors import OutOfReach, Undefined
from symbayes.evaluate import series
from symbayes.evaluate.arithmetics.balls import shortened
from symbayes.evaluate.arithmetics.exact import EXACT, TooLarge, expanded
from symbayes.evaluate.program import Arithmetic, Loop, Program, Rows, distinct_rows
from symbayes.notation import Fold, Named, columns_of, fraction, is_constant, parameters_of

Data = Mapping[Expr, fmpq]

MAX_EXACT_TERMS = 30_000


def _is_leaf(expr: Expr) -> bool:
    return (
        expr.is_Atom
        or isinstance(expr, sp.Integral | sp.Sum)
        or (isinstance(expr, Fold) and is_constant(expr))
    )


@lru_cache(maxsize=4096)
def compiled(*exprs: Expr) -> Program:
    return Program(exprs, lambda e: _is_leaf(e) and not (isinstance(e, Fold) and e in exprs))


def _column_rows(loop: Loop) -> Rows:
    return distinct_rows(loop.entries)


@lru_cache(maxsize=4096)
def _bound(program: Program, arithmetic: Arithmetic, bits: int) -> Callable[[Iterable[Any]], list[Any]]:
    """`bits` only keys the cache: an arithmetic may round the rows as it binds them."""
    return program.bind(arithmetic, _column_rows)


class Closed:
    """The values of expressions in the data, in one arithmetic at one precision.

    `other` supplies what has no formula: π and e, residual integrals, implicit numbers, infinite sums.
    """

    def __init__(self, data: Data, arithmetic: Arithmetic, bits: int, other: Callable[[Expr], Any]) -> None:
        self.data, self.arithmetic, self.bits, self.other = data, arithmetic, bits, other
        self._known: dict[Expr, Any] = {}

    def __call__(self, expr: Expr, at: Data | None = None) -> Any:
        """The value, with summation indexes and other parameters at the given fractions."""
        return self.function([expr], tuple(at or ()), at)(*map(self.arithmetic.lift, (at or {}).values()))[0]

    def function(
        self, exprs: Sequence[Expr], variables: Sequence[Expr], at: Data | None = None
    ) -> Callable[..., list[Any]]:
        """The expressions as a function of some symbols, which may be columns or data."""
        program = compiled(*exprs)
        run = _bound(program, self.arithmetic, self.bits)
        position = {x: i for i, x in enumerate(variables)}
        fixed = [None if e in position else self._leaf(e, at or {}) for e in program.inputs]
        places = [(i, position[e]) for i, e in enumerate(program.inputs) if e in position]

        def evaluate(*values: Any) -> list[Any]:
            inputs = fixed.copy()
            for slot, place in places:
                inputs[slot] = values[place]
            return run(inputs)

        return evaluate

    def rows(self, loop: Loop) -> Rows:
        """The entries that a loop of an integrand reads, for each of its distinct rows."""
        if isinstance(loop.node, sp.Sum):
            index, lo, hi = loop.node.limits[0]
            if parameters_of(sp.Tuple(lo, hi)) or (hi - lo).has(sp.oo, -sp.oo):
                raise OutOfReach(f"The inner sum over {index.name} has no fixed end. Truncate its prior.")
            indexes = self._range(lo, hi, {})
            return [[self(e, {index: fmpq(i)}) for e in loop.entries] for i in indexes], [1] * len(indexes)
        columns = tuple(columns_of(loop.node.args[0]))
        rows, counts = distinct_rows(columns)
        entries = self.function(loop.entries, columns)
        return [entries(*map(self.arithmetic.lift, row)) for row in rows], counts

    def _leaf(self, expr: Expr, at: Data) -> Any:
        if expr.is_Rational:
            return self.arithmetic.lift(fraction(expr))
        if (value := self.data.get(expr)) is not None:
            return self.arithmetic.lift(value)
        if isinstance(expr, sp.Sum) and parameters_of(expr):
            return self._sum(expr, at)
        if expr in (sp.zoo, sp.nan):
            raise Undefined("a formula divides by 0 for these data")
        if expr not in self._known:
            if isinstance(expr, Named | Fold):
                self._known[expr] = self(expr.content if isinstance(expr, Named) else expr)
            else:
                self._known[expr] = self._sum(expr, {}) if isinstance(expr, sp.Sum) else self.other(expr)
        return self._known[expr]

    def _range(self, lo: Expr, hi: Expr, at: Data) -> range:
        ends = Closed(self.data, EXACT, 0, self.other)
        indexes = range(int(expanded(ends(lo, at)).ceil()), int(expanded(ends(hi, at)).floor()) + 1)
        if indexes.stop - indexes.start > series.MAX_TERMS:
            raise OutOfReach(f"a sum has more than {series.MAX_TERMS:,} terms")
        return indexes

    def _sum(self, node: Expr, at: Data) -> Any:
        term, (index, lo, hi) = node.args
        if hi == sp.oo:
            return self.other(node)
        indexes, table, lift = self._range(lo, hi, at), self.arithmetic.table, self.arithmetic.lift
        if self.arithmetic is EXACT and len(indexes) > MAX_EXACT_TERMS:
            raise TooLarge
        if len(indexes) > 4 and (by_ratios := self._by_ratios(term, index, indexes, at)) is not None:
            return by_ratios

        def terms() -> Iterable[Any]:
            for i in indexes:
                if not at and i % 256 == 255:
                    progress.advance("summing", i - indexes.start, len(indexes))
                value = self(term, {**at, index: fmpq(i)})
                yield value if self.arithmetic is EXACT else shortened(value, always=True)

        return reduce(table[sp.Add], terms(), lift(fmpq(0)))

    def _by_ratios(self, term: Expr, index: Expr, indexes: range, at: Data) -> Any:
        """A hypergeometric sum from its first term and rational steps, if no term on the way is 0."""
        ratio = series.term_ratio(term, index)
        if ratio is None or self.arithmetic is not EXACT:
            return None
        step = self.function([ratio], [index, *at], at)
        try:
            ratios = [expanded(step(fmpq(i), *at.values())[0]) for i in indexes[:-1]]
            first = self(term, {**at, index: fmpq(indexes.start)})
        except Undefined:
            return None
        if not all(isinstance(r, fmpq) and r != 0 for r in ratios) or first == 0:
            return None
        last, others = series.sum_by_ratios(ratios.__getitem__, 0, len(ratios))
        return self.arithmetic.table[sp.Mul](first, others + last)
