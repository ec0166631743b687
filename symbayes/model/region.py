"""What is true wherever the parameters can be: signs, proved from the form of an expression."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import sympy as sp
from flint import arb
from sympy import Expr

from symbayes import notation as nt
from symbayes.errors import OutOfReach
from symbayes.evaluate.algebra import factored, linear, without_cancellation
from symbayes.evaluate.arithmetics.envelopes import REALS, Envelopes, Interval
from symbayes.evaluate.facts import Facts
from symbayes.evaluate.functions import function_of
from symbayes.notation import parameters_of
from symbayes.precision import precision

Limits = Mapping[Expr, tuple[Expr, Expr]]

_ALWAYS_POSITIVE = (sp.exp, nt.Gamma, nt.GammaQuotient, nt.Rising, nt.Phi, nt.NormalMass, nt.Zeta)
_NEVER_NEGATIVE = (sp.Abs, nt.Indicator, nt.GammaP, nt.GammaQ, nt.BetaI)


@dataclass(frozen=True)
class Region:
    """Each answer is True only when proved. A continuous parameter's end points do not count."""

    facts: Facts
    limits: Limits
    _known: dict[tuple[Expr, bool], bool] = field(default_factory=dict, compare=False)

    @cached_property
    def _places(self) -> dict[Expr, int]:
        return {x: i for i, x in enumerate(self.limits)}

    def within(self, limits: Limits) -> "Region":
        return Region(self.facts, {**self.limits, **limits})

    def holds(self, condition: Expr) -> bool:
        if not isinstance(condition, nt.Indicator):
            return bool(condition == 1)
        if isinstance(condition, nt.Positive | nt.NonNegative):
            return self._above(condition.args[0], isinstance(condition, nt.Positive))
        return self.whole(*condition.args) if isinstance(condition, nt.Whole) else self.zero(*condition.args)

    def positive(self, expr: Expr) -> bool:
        return self._above(expr, True)

    def nonnegative(self, expr: Expr) -> bool:
        return self._above(expr, False)

    def sign(self, expr: Expr) -> int:
        """1 or −1, or 0 where neither is proved."""
        return 1 if self.positive(expr) else -1 if self.positive(-expr) else 0

    def nonzero(self, expr: Expr) -> bool:
        """But for a null set. A discrete parameter or a datum can make a factor 0 on more than that."""
        if self.sign(expr):
            return True
        if expr.is_Mul or expr.is_Pow or isinstance(expr, sp.Abs):
            return all(map(self.nonzero, expr.args if expr.is_Mul else expr.args[:1]))
        lines = (linear(expr, x) for x in parameters_of(expr) if not nt.is_discrete(x))
        return any(line and self.nonzero(line[0]) for line in lines)

    def zero(self, expr: Expr) -> bool:
        if expr.is_Number or isinstance(expr, (*_ALWAYS_POSITIVE, sp.Integral)):
            return bool(expr == 0)
        if expr.is_Mul and not nt.columns_of(expr):
            return any(map(self.zero, expr.args))
        if expr.is_Pow:
            return self.zero(expr.base) and self.positive(expr.exp)
        if not parameters_of(expr):
            return not expr.has(sp.oo, -sp.oo) and self._ask(nt.Vanishes(expr))
        return expr.is_Add and sp.count_ops(expr) < 40 and sp.expand_mul(expr) == 0  # type: ignore[no-any-return]

    def whole(self, expr: Expr) -> bool:
        if not parameters_of(expr):
            return self._ask(nt.Whole(expr))
        if expr.is_integer or isinstance(expr, nt.Indicator):
            return True
        if expr.is_Pow:
            return self.whole(expr.base) and self.natural(expr.exp)
        return isinstance(expr, sp.Add | sp.Mul | sp.Abs | nt.Fold) and all(map(self.whole, expr.args))

    def natural(self, expr: Expr) -> bool:
        return self.whole(expr) and self.nonnegative(expr)

    def _ask(self, condition: Expr) -> bool:
        try:
            return self.facts.proves(condition)
        except OutOfReach:
            return False

    def _above(self, expr: Expr, strict: bool) -> bool:
        if (expr, strict) not in self._known:
            self._known[expr, strict] = False  # a proof may not lean on itself
            self._known[expr, strict] = self._prove(expr, strict)
        return self._known[expr, strict]

    def _prove(self, expr: Expr, strict: bool) -> bool:
        if expr.is_Number or (expr.is_Add and expr.args[0].is_infinite):
            lead = expr if expr.is_Number else expr.args[0]
            return bool(lead > 0 if strict else lead >= 0)
        if isinstance(expr, _ALWAYS_POSITIVE) or (not strict and isinstance(expr, _NEVER_NEGATIVE)):
            return True
        if self._by_form(expr, strict):
            return True
        if not parameters_of(expr):
            return self._ask((nt.Positive if strict else nt.NonNegative)(expr))
        if expr.is_Mul and expr.args[0] == -1 and len(expr.args) == 2 and expr.args[1].is_Pow:
            return False
        return (
            self._by_ends(expr, strict) or self._by_factors(expr, strict) or self._by_intervals(expr, strict)
        )

    def _by_form(self, expr: Expr, strict: bool) -> bool:
        if expr.is_Mul:
            signs = [1 if self._above(f, strict) else -1 if self._above(-f, strict) else 0 for f in expr.args
                     if len(expr.args) > 2 or expr.args[0] != -1]  # fmt: skip
            if not signs:  # −f: ask about f's own argument, not about −f again
                inner = expr.args[1]
                return isinstance(inner, nt.OneMinusExp | sp.atan) and self._above(-inner.args[0], strict)
            return all(signs) and signs.count(-1) % 2 == 0
        if expr.is_Pow:
            even = bool(expr.exp.is_even) and (not strict or _has_continuous(expr.base))
            return even or self._above(expr.base, strict)
        if isinstance(expr, nt.Fold | nt.OneMinusExp | sp.atan):
            return self._above(expr.args[0], strict)
        if isinstance(expr, sp.Integral):
            return self.within({x: (lo, hi) for x, lo, hi in expr.limits})._above(expr.function, strict)
        if isinstance(expr, sp.Abs):
            return _has_continuous(expr)
        if expr.is_Add and parameters_of(expr) and all(map(self.nonnegative, expr.args)):
            return not strict or any(map(self.positive, expr.args))
        return False

    def _by_ends(self, expr: Expr, strict: bool) -> bool:
        """What is linear in a parameter is least at one of its ends."""
        free = sorted(
            (x for x in parameters_of(expr) if x in self.limits), key=self._places.__getitem__, reverse=True
        )
        x, line = next(((x, line) for x in free if (line := linear(expr, x))), (None, None))
        if x is None or line is None or len(free) > 6:
            return False
        (slope, intercept), (lo, hi) = line, self.limits[x]
        ends = [
            slope * end + intercept if end.is_finite is not False else slope * sp.sign(end)
            for end in (lo, hi)
        ]
        if lo == -sp.oo and hi == sp.oo:
            return self.zero(slope) and self._above(intercept, strict)
        if strict and nt.is_discrete(x):
            return all(
                self._above(e, end.is_finite is not False) for e, end in zip(ends, (lo, hi), strict=True)
            )
        return all(map(self.nonnegative, ends)) and (not strict or any(map(self.positive, ends)))

    def _by_factors(self, expr: Expr, strict: bool) -> bool:
        if not expr.is_Add:
            return False
        form = without_cancellation(expr)
        if form == expr and nt.symbols_of(expr) == parameters_of(expr) and expr.is_polynomial():
            small = all(abs(p.exp) <= 8 for p in expr.atoms(sp.Pow)) and sp.count_ops(expr) < 20
            form = factored(expr) if small else expr
        return form != expr and self._above(form, strict)

    def _by_intervals(self, expr: Expr, strict: bool) -> bool:
        if expr.is_Symbol or nt.columns_of(expr) or not parameters_of(expr) <= self.limits.keys():
            return False
        try:
            with precision(128):
                lowest = self.interval(expr).lo.c
        except OutOfReach:
            return False
        if proved := bool(lowest > 0 if strict else lowest >= 0):
            self._pin(expr)
        return proved

    def _pin(self, expr: Expr) -> None:
        self.facts.pin(expr)
        for x in parameters_of(expr):
            self._pin(sp.Tuple(*self.limits[x]))

    def span(self, expr: Expr) -> tuple[Expr, Expr]:
        """Whole numbers, or infinities, between which it lies. The data behind them are not pinned."""
        with precision(128), suppress(OutOfReach):
            bounds = self.interval(expr)
            return _rounded_down(bounds.lo.c), -_rounded_down(-bounds.hi.c)
        return -sp.oo, sp.oo

    def interval(self, expr: Expr) -> Interval:
        """Bounds over the region, at the precision in force. The data behind them are not pinned."""
        if expr.is_infinite:
            return REALS
        free = list(parameters_of(expr))
        sides = [
            Interval(self.interval(self.limits[x][0]).lo, self.interval(self.limits[x][1]).hi) for x in free
        ]
        return function_of(expr, free, Envelopes(), self.facts.evaluator.balls_at(128, 32))(*sides)  # type: ignore[no-any-return]


def settled(expr: Expr, region: Region) -> Expr:
    """With every indicator and absolute value that the region decides replaced by what it is."""
    decided = {}
    for node in expr.atoms(nt.Indicator, sp.Abs):
        z = node.args[0]
        if not parameters_of(z) <= region.limits.keys():
            continue
        if isinstance(node, sp.Abs):
            decided[node] = z if region.nonnegative(z) else -z if region.nonnegative(-z) else node
        elif region.holds(node):
            decided[node] = sp.S.One
        elif _fails(node, region):
            decided[node] = sp.S.Zero
    # A condition that fails makes a product 0 before the rest of it, which may have no value, is looked at.
    return sp.S.Zero if any(decided.get(f) == 0 for f in sp.Mul.make_args(expr)) else nt.put(expr, decided)


def _fails(indicator: Expr, region: Region) -> bool:
    z = indicator.args[0]
    if nt.is_constant(z):
        return region.facts.value(indicator) == 0
    if isinstance(indicator, nt.Vanishes):
        return bool(region.sign(z))
    if isinstance(indicator, nt.Whole):
        return False
    return region.nonnegative(-z) if isinstance(indicator, nt.Positive) else region.positive(-z)


def inside(lo: Expr, hi: Expr, share: Expr = sp.S.Half) -> Expr:
    """Some point between the two."""
    if lo.is_infinite:
        return 2 * share - 1 if hi.is_infinite else hi - 2 * share
    return lo + 2 * share if hi.is_infinite else lo + share * (hi - lo)


def _rounded_down(bound: arb) -> Expr:
    finite = bound.is_finite() and abs(bound) < 2**64
    return sp.Integer(int(bound.lower().fmpq().floor())) if finite else -sp.oo


def _has_continuous(expr: Expr) -> bool:
    """Whether the expression plainly moves with a continuous parameter, and so is almost never 0."""
    inner = expr.args[0] if isinstance(expr, sp.Abs) else expr
    lines = (linear(inner, x) for x in parameters_of(inner) if not nt.is_discrete(x))
    return any(line and line[0].is_Number and line[0] != 0 for line in lines)
