"""Where a prior can put the parameters, and the proof that a condition holds almost everywhere there.

The support is divided until, on each cell, the condition is proved or the cell is proved empty.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from random import Random

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.errors import OutOfReach, Undefined
from symbayes.evaluate.algebra import linear
from symbayes.evaluate.closed import Data
from symbayes.evaluate.facts import Facts, Undecided
from symbayes.evaluate.truth import NO, YES, decide
from symbayes.model.inversion import NotInvertible
from symbayes.model.lemmas import proves
from symbayes.model.region import Limits, Region, settled
from symbayes.model.zeros import where_positive

MAX_CELLS = 600
FIRST_POINTS = 24  # tried before any division, since most faults are plain


@dataclass(frozen=True)
class Support:
    facts: Facts
    limits: Limits = field(default_factory=dict)  # each after those that its ends depend on
    conditions: tuple[Expr, ...] = ()  # indicators, and the simplices
    atoms: Mapping[Expr, tuple[Expr, ...]] = field(default_factory=dict)  # listed values, in order
    fixed: Mapping[Expr, Expr] = field(default_factory=dict)  # the parameters that are no longer free

    @cached_property
    def ranges(self) -> Region:
        return Region(self.facts, self.limits)

    def counterexample(self, claim: Expr) -> Data | None:
        """A point at which the indicator is 0, or None if it is proved to be 1. Otherwise `Undecided`."""
        whole, random = self._around(claim)._off_simplices(), Random(0)
        if whole._proves(claim):
            return None
        cells = deque((cell, 0) for cell in whole._boxed()._cut())
        for step in range(MAX_CELLS):
            if not cells:
                return None
            cell, depth = cells.popleft()
            if cell._proves(claim):
                continue
            for _ in range(1 if step else FIRST_POINTS):
                if cell._refutes(claim, point := cell._point(random)):
                    return point
            if not (halves := cell._halves(claim, depth)):
                break
            cells += [(half, depth + 1) for half in halves]
        raise Undecided("the division of its range did not settle it")

    def region(self, moving: bool = True) -> Region:
        """A region that holds the support: each linear condition bounds its last variable."""
        limits, plain = dict(self.limits), self.ranges
        for condition in (c for c in self.conditions if isinstance(c, nt.Positive | nt.NonNegative)):
            z = settled(condition.args[0], plain)
            x = next((x for x in reversed(limits) if x in nt.parameters_of(z)), None)
            if x is None or not (line := linear(z, x)) or not (side := plain.sign(line[0])):
                continue
            end, (near, far) = -line[1] / line[0], limits[x][::side]
            if x.is_integer and isinstance(condition, nt.Positive) and plain.whole(end):
                end += side
            if not nt.parameters_of(end):
                tighter = near.is_infinite or plain.nonnegative(side * (end - near))
            else:
                tighter = moving
            if tighter:
                limits[x] = (end, far)[::side]
        return Region(self.facts, limits)

    def _proves(self, claim: Expr) -> bool:
        claim = claim.xreplace(self.fixed)
        for region in {str(r.limits): r for r in (self.region(), self.region(moving=False))}.values():
            conditions = [settled(c, region) for c in self.conditions]
            if 0 in conditions or _is_empty(region) or proves(settled(claim, region), region):
                return True
            if isinstance(claim, nt.Indicator) and any(_implies(c, claim, region) for c in conditions):
                return True
        return False

    def _refutes(self, claim: Expr, point: Data) -> bool:
        gaps = (gap for x, (lo, hi) in self.limits.items() for gap in (x - lo, hi - x))
        inside = [*self.conditions, *(nt.NonNegative(gap) for gap in gaps if not gap.has(sp.oo))]
        evaluator = self.facts.evaluator
        with suppress(OutOfReach, Undefined):
            if decide(claim.xreplace(self.fixed), evaluator, at=point) is NO:
                return all(decide(condition, evaluator, at=point) is YES for condition in inside)
        return False

    def _point(self, random: Random) -> Data:
        """Most lie near the ends, where a domain is left first."""
        point: dict[Expr, fmpq] = {}
        for x, ends in self.region().limits.items():
            lo, hi = (None if end.is_infinite else self._near(end, point) for end in ends)
            small = fmpq(random.randint(11, 97), 10 ** random.choice([2, 2, 3, 7]))
            share = random.choice([small, 1 - small])
            if lo is None or hi is None:
                reach = share / (1 - share)
                value = lo + reach if lo is not None else hi - reach if hi is not None else reach - 1 / reach
            else:
                value = lo + share * (hi - lo)
            value = self._near(random.choice(self.atoms[x]), point) if x in self.atoms else value
            point[x] = fmpq((value + fmpq(1, 2)).floor()) if x.is_integer else value
        return point | {x: self._near(value, point) for x, value in self.fixed.items()}

    def _near(self, end: Expr, point: Data) -> fmpq:
        with suppress(Undefined):
            if isinstance(exact := self.facts.evaluator.exact(end, point), fmpq):
                return exact
            if (ball := self.facts.evaluator.enclose(end, 64, point).ball).is_finite():
                return ball.mid().fmpq()
        return fmpq(0)

    def _around(self, claim: Expr) -> "Support":
        """Only the parameters that bear on the claim."""
        near = set(nt.parameters_of(claim))
        while True:
            conditions = tuple(c for c in self.conditions if nt.parameters_of(c) & near)
            ties = map(nt.parameters_of, [*conditions, *(sp.Tuple(*self.limits[x]) for x in near)])
            if near == (near := near.union(*ties)):
                limits = {x: ends for x, ends in self.limits.items() if x in near}
                return replace(self, limits=limits, conditions=conditions)

    def _off_simplices(self) -> "Support":
        """The last share is what the others leave."""
        support = self
        for simplex in (c for c in self.conditions if isinstance(c, nt.Simplex)):
            *free, last = simplex.args
            limits = {p: (sp.S.Zero, 1 - sp.Add(*free[:i])) for i, p in enumerate(free)}
            others = tuple(c for c in support.conditions if c != simplex)
            support = replace(support, limits={**support.limits, **limits}, conditions=others)
            support = support._with(last, 1 - sp.Add(*free))
        return support

    def _with(self, x: Expr, value: Expr) -> "Support":
        change = {x: value}
        return replace(
            self,
            limits={y: sp.Tuple(*ends).xreplace(change).args for y, ends in self.limits.items() if y != x},
            conditions=tuple(c.xreplace(change) for c in self.conditions),
            fixed={y: v.xreplace(change) for y, v in self.fixed.items()} | change,
        )

    def _boxed(self) -> "Support":
        """With ends that do not move. Those that did become conditions."""
        region, limits, conditions = self.ranges, {}, list(self.conditions)
        for x, ends in self.limits.items():
            limits[x] = region.span(x) if nt.parameters_of(sp.Tuple(*ends)) else ends
            gaps = zip(ends, (x - ends[0], ends[1] - x), strict=True)
            conditions[:0] = [nt.NonNegative(gap) for end, gap in gaps if nt.parameters_of(end)]
        return replace(self, limits=limits, conditions=tuple(conditions))

    def _cut(self) -> list["Support"]:
        """One cell for each stretch that the conditions on a single continuous parameter leave."""
        cells = [self]
        for condition in (c for c in self.conditions if isinstance(c, nt.Positive | nt.NonNegative)):
            x, *others = nt.parameters_of(condition)
            with suppress(NotInvertible, OutOfReach):
                if not others and not nt.is_discrete(x):
                    cells = [
                        cell._narrowed(x, ends)
                        for cell in cells
                        for ends in where_positive(condition.args[0], x, cell.limits[x], self.facts)
                    ]
        return cells

    def _narrowed(self, x: Expr, ends: tuple[Expr, Expr]) -> "Support":
        return (
            self._with(x, ends[0]) if ends[0] == ends[1] else replace(self, limits={**self.limits, x: ends})
        )

    def _halves(self, claim: Expr, depth: int) -> list["Support"]:
        """The parameters take turns. Among many, only those in the claim do."""
        own = nt.parameters_of(claim.xreplace(self.fixed))
        free = [x for x in self.limits if x in own or len(self.limits) <= 3] or list(self.limits)
        return [*self._divided(free[depth % len(free)])] if free else []

    def _divided(self, x: Expr) -> Iterator["Support"]:
        if x in self.atoms:
            middle = len(self.atoms[x]) // 2
            for part in filter(None, (self.atoms[x][:middle], self.atoms[x][middle:])):
                yield replace(self, atoms={**self.atoms, x: part})._narrowed(x, (part[0], part[-1]))
            return
        lo, hi = (end if end.is_infinite else nt.rational(self._near(end, {})) for end in self.limits[x])
        if lo.is_infinite or hi.is_infinite:
            cut = sp.S.Zero if lo < 0 < hi else 4 * lo + 1 if hi == sp.oo else 4 * hi - 1
        else:
            cut = (lo + hi) / 2
        if not x.is_integer:
            parts = [(self.limits[x][0], cut), (cut, self.limits[x][1])]
        else:
            parts = [(sp.ceiling(lo), sp.floor(cut)), (sp.floor(cut) + 1, sp.floor(hi))]
        yield from (self._narrowed(x, (a, b)) for a, b in parts if not (x.is_integer and a > b))


def factors_that_restrict(densities: Iterable[Expr]) -> tuple[Expr, ...]:
    """The conditions among the factors of some densities."""
    factors = (factor for density in densities for factor in sp.Mul.make_args(density))
    return tuple(f for f in factors if isinstance(f, nt.Simplex) or nt.is_condition(f))


def _is_empty(region: Region) -> bool:
    ranges = ((x, lo - hi) for x, (lo, hi) in region.limits.items() if nt.is_constant(sp.Tuple(lo, hi)))
    return any(region.positive(gap) if nt.is_discrete(x) else region.nonnegative(gap) for x, gap in ranges)


def _implies(condition: Expr, claim: Expr, region: Region) -> bool:
    """w > 0 gives z > 0 where z is w plus something that is not negative, or w times something positive."""
    if isinstance(claim, nt.Positive) and claim.args[0].is_Pow and claim.args[0].exp == 2:
        base = claim.args[0].base
        apart = [1 - nt.Vanishes(base), 1 - nt.Vanishes(-base)]
        return condition in apart or any(_implies(condition, nt.Positive(z), region) for z in (base, -base))
    if not all(isinstance(c, nt.Positive | nt.NonNegative) for c in (condition, claim)):
        return condition == claim  # type: ignore[no-any-return]
    (w,), (z,) = condition.args, claim.args
    if isinstance(claim, nt.Positive) and isinstance(condition, nt.NonNegative) and not region.nonzero(w):
        return False
    short = sp.count_ops(z) + sp.count_ops(w) < 40 and z.is_polynomial() and w.is_polynomial()
    return region.nonnegative(z - w) or (short and region.positive(sp.cancel(z / w)))
