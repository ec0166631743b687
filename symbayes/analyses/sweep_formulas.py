"""The formulas of a swept quantity, each with a stretch of the variable on which it is proved to hold.

A derivation holds wherever the questions that it asked of the data get the same answers. Those answers change
at cuts, where a sign changes, and on lattices, where a linear function of the variable is a whole number.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses.sweep_dependence import Dependence
from symbayes.errors import InputError, OutOfReach
from symbayes.evaluate.algebra import linear
from symbayes.evaluate.curves import POINT, at_point, substituted
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.facts import AS_GIVEN
from symbayes.evaluate.program import distinct_rows, plain
from symbayes.evaluate.truth import UNDECIDED, YES, decide
from symbayes.evaluate.univariate.crossings import Unresolved, crossings
from symbayes.evaluate.univariate.function import Function
from symbayes.evaluate.univariate.interval import GENERIC, Interval, Work
from symbayes.read.watched import Watch, Watched

ONE_AT_A_TIME = "its derivation holds for one value at a time"
MAX_FORMULAS = 200
MAX_RESIDUES = 12  # points of the lattices in one period


@dataclass(frozen=True)
class _Derivation:
    formula: Expr  # in POINT
    evaluator: Evaluator  # of the data that do not move
    signs: frozenset[Expr]  # the functions of POINT whose signs it asked for
    wholes: frozenset[Expr]  # and those of which it asked whether they are whole


@dataclass(frozen=True)
class _Lattice:
    origin: fmpq
    step: fmpq

    def between(self, lo: fmpq, hi: fmpq, most: int) -> list[fmpq]:
        first, last = (
            ((lo - self.origin) / self.step).floor() + 1,
            ((hi - self.origin) / self.step).ceil() - 1,
        )
        if last - first >= most:
            raise OutOfReach("its formula changes at too many values")
        return [self.origin + j * self.step for j in range(int(first), int(last) + 1)]


class Formulas:
    """If `counted`, they hold for the whole numbers of their stretches."""

    def __init__(self, f: Dependence, counted: bool) -> None:
        self.f, self.counted, self.work, self._stretches = f, counted, Work(), 0

    def between(self, lo: fmpq, hi: fmpq) -> list[Function]:
        """In order. The ends of each stretch are not part of it."""
        return [
            Function(derivation.formula, derivation.evaluator, a, b, self.work)
            for (a, b), derivation in self._covered(lo, hi)
        ]

    def _covered(self, lo: fmpq, hi: fmpq) -> Iterator[tuple[Interval, _Derivation]]:
        if self.counted and hi.ceil() - lo.floor() < 2:
            return
        if (stretches := self._stretches + 1) > MAX_FORMULAS:
            raise OutOfReach("its formula changes at too many values")
        self._stretches, x = stretches, lo + (hi - lo) * GENERIC
        x = max(fmpq(x.floor()), fmpq(lo.floor() + 1)) if self.counted else x
        derivation = self._derived(x)
        if cuts := self._cuts(derivation, x, Interval(lo, hi)):
            for a, b in pairwise([lo, *sorted(cuts), hi]):
                yield from self._covered(a, b)
        else:
            self._confirm(derivation, fmpq(hi.ceil() - 1) if self.counted else hi - (hi - lo) * GENERIC)
            yield Interval(lo, hi), derivation

    def _cuts(self, first: _Derivation, x: fmpq, cell: Interval) -> set[fmpq]:
        """There are none if no sign changes, and each residue of the lattices gives the same formula."""
        derivations, tried = [first], {x}
        while True:
            lattices = {_Lattice(fmpq(0), fmpq(1))} if self.counted else set()
            cuts: set[fmpq] = set()
            for each in derivations:
                for z in each.signs:
                    cuts |= self._solutions(z, each.evaluator, cell, [fmpq(0)])
                for z in each.wholes:
                    if (line := _line(z, each.evaluator)) is None:
                        cuts |= self._solutions(
                            z, each.evaluator, cell, _whole_values(z, each.evaluator, cell)
                        )
                    elif line[0] != 0:
                        lattices.add(_Lattice(-line[1] / line[0], abs(1 / line[0])))
            if cuts or not (fresh := self._residues(lattices, cell) - tried):
                return cuts
            tried |= fresh
            try:
                derivations += map(self._derived, fresh)
                alike = all(each.formula == first.formula for each in derivations)
            except OutOfReach:
                alike = False
            if not alike:
                return {x for lattice in lattices for x in lattice.between(*cell, MAX_FORMULAS)}

    def _residues(self, lattices: set[_Lattice], cell: Interval) -> set[fmpq]:
        """The points of the lattices in one period, from the left end of the cell."""
        if not lattices:
            return set()
        period = reduce(lambda a, b: a * (a / b).q, (lattice.step for lattice in lattices))
        hi = min(cell.hi, cell.lo + period * fmpq(3, 2))
        points = {x for lattice in lattices for x in lattice.between(cell.lo, hi, 4 * MAX_RESIDUES)}
        return {x for x in points if x <= cell.lo + period and (x.q == 1 or not self.counted)}

    def _solutions(self, z: Expr, evaluator: Evaluator, cell: Interval, levels: Sequence[fmpq]) -> set[fmpq]:
        """Points inside the cell at which z may be on a level. It is empty only if there is none."""
        if (line := _line(z, evaluator)) is not None:
            roots = {(level - line[1]) / line[0] for level in levels if line[0] != 0}
            return {x for x in roots if cell.lo < x < cell.hi}
        function, found = Function(z, evaluator, *cell, self.work), set()
        for level in levels:
            try:
                found |= {root.near.simplest() for root in crossings(function, level, touches=False)[1]}
            except Unresolved as trouble:
                found.add(trouble.cell.widened(2**16).simplest())
        if any(x in cell or x.height_bits() > 32 + max(map(fmpq.height_bits, cell)) for x in found):
            raise OutOfReach("its formula changes at a value that is no short fraction")
        return found

    def _derived(self, x: fmpq) -> _Derivation:
        watch = Watch()
        try:
            question = self.f.template.pose({self.f.variable: Watched(x, POINT, watch)})
            formula, facts = question.targets[self.f.name].formula(), question.facts
        except InputError as error:
            raise OutOfReach(f"it has no formula for some values of {self.f.variable} ({error})") from None
        if any(isinstance(d, nt.Implicit) for e in (formula, *facts.answers) for d in nt.data_of(e)):
            raise OutOfReach("each of its values is found by a search of its own")
        if formula.is_infinite or formula.has(sp.nan, sp.zoo):
            raise OutOfReach(f"it has no finite value for some values of {self.f.variable}")
        moving = {d: q.formula for d, q in facts.data.items() if isinstance(q, Watched)} | {POINT: POINT}
        questions = [e for e in watch.answers | facts.answers if not isinstance(e, nt.Aside)]
        formula, *asked = (substituted(_general(e, moving), moving) for e in (formula, *questions))
        provisos = [e for e in questions if isinstance(e, nt.Proviso) and e.name != AS_GIVEN]
        if watch.pinned or provisos or not all(map(_rests_on_indicators, asked)):
            raise OutOfReach(ONE_AT_A_TIME)
        asked = [e for e in asked if POINT in nt.data_of(e)]
        tests = {row for e in asked for test in e.atoms(nt.Indicator) for row in _by_rows(test)}
        evaluator = Evaluator({d: q for d, q in facts.evaluator.data.items() if d not in moving})
        here = evaluator.extended({POINT: x})
        arguments = {t: _without_indicators(t.args[0], here) for t in tests if POINT in nt.data_of(t)}
        signs = frozenset(z for t, z in arguments.items() if not isinstance(t, nt.Whole))
        wholes = frozenset(z for t, z in arguments.items() if isinstance(t, nt.Whole))
        return _Derivation(plain(formula), evaluator, signs, wholes)

    def _confirm(self, derivation: _Derivation, x: fmpq) -> None:
        """Compiled code can read a watched number unseen. The formula would then be wrong elsewhere."""
        known = self.f.scan([x]).get(x)
        if not (
            known and known.ball.overlaps(at_point(derivation.formula, x, derivation.evaluator, 30).ball)
        ):
            raise OutOfReach(ONE_AT_A_TIME)


def _general(e: Expr, moving: Mapping[Expr, Expr]) -> Expr:
    """With its formula for each fraction that a rule has worked out from the data that move."""

    def spelled(name: Expr) -> Expr:
        formula = name.formula if isinstance(name, nt.Worked) else name.content
        general = _general(formula, moving)
        return general if nt.data_of(general) & moving.keys() else name

    return e.xreplace({name: spelled(name) for name in e.atoms(nt.Named)})


def _rests_on_indicators(e: Expr) -> bool:
    """Whether its value changes only where an indicator does."""
    if isinstance(e, nt.Indicator) or POINT not in nt.data_of(e):
        return True
    return e != POINT and all(map(_rests_on_indicators, e.args))


def _without_indicators(z: Expr, evaluator: Evaluator) -> Expr:
    """Each has cuts of its own, and between them one value."""
    truths = {t: decide(t, evaluator) for t in z.atoms(nt.Indicator) if nt.is_constant(t)}
    return z.xreplace({t: sp.S(int(truth is YES)) for t, truth in truths.items() if truth is not UNDECIDED})


def _by_rows(test: Expr) -> Iterator[Expr]:
    if nt.parameters_of(test):
        raise OutOfReach(ONE_AT_A_TIME)
    columns = tuple(nt.columns_of(test))
    for row in distinct_rows(columns)[0] if columns else [()]:
        yield nt.in_row(test, {column: nt.rational(q) for column, q in zip(columns, row, strict=True)})


def _line(z: Expr, evaluator: Evaluator) -> tuple[fmpq, fmpq] | None:
    """The slope and the intercept, if they are fractions."""
    slope, intercept = map(evaluator.exact, linear(z, POINT) or (sp.pi, sp.pi))
    return (slope, intercept) if isinstance(slope, fmpq) and isinstance(intercept, fmpq) else None


def _whole_values(z: Expr, evaluator: Evaluator, cell: Interval) -> list[fmpq]:
    """At least those that z takes."""
    function = Function(z, evaluator, *cell, Work())
    cells: list[Interval] = [cell]
    for _ in range(5):
        cells = [half for each in cells for half in each.halves()]
    bounds = [*map(function.over, cells)]
    low, high = min(b.low for b in bounds), max(b.high for b in bounds)
    if not high - low < MAX_FORMULAS:
        raise OutOfReach("its formula changes at too many values")
    return [*map(fmpq, range(int(low.fmpq().ceil()), int(high.fmpq().floor()) + 1))]
