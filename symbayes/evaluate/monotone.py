"""The point where a function rises through 0, with a proof.

The proof is a change of sign between two fractions or, where the slope can be bounded, interval Newton:
if x − f(x)/f′(X) lies inside X, then it holds the one root in X. That takes far fewer values of f.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import log2

from flint import arb, fmpq

from symbayes import progress
from symbayes.evaluate.enclosure import Enclosure, Estimated, Proved
from symbayes.evaluate.evaluator import GUARD_BITS
from symbayes.precision import precision

MAX_STEPS = 60
SPARED = 64  # a root this much wider than was asked nearly always rounds, and saves a value of f
QUICK_BITS = 64  # below this, a coarser value of f saves little

Function = Callable[[fmpq, int], Enclosure]  # at a point, to about so many bits


def near(x: float) -> fmpq:
    return fmpq(*x.as_integer_ratio())


@dataclass
class Crossing:
    """f is continuous, below 0 just after `lo` and above 0 just before `hi`; None is an infinite end.

    Those ends only guide the search: the ball lies between two points whose signs were proved. If f is
    monotone it holds every root, and otherwise some root.
    """

    f: Function
    start: fmpq
    scale: float  # about the distance over which f changes
    lo: fmpq | None = None
    hi: fmpq | None = None
    slope: Callable[[fmpq | arb, int], Enclosure] | None = None  # f′ at a point, or all over a ball
    gain: float | None = None  # about f′ at the start
    trust: int = 8  # the bits, of the scale, to which the start is likely right
    _proved: bool = field(default=True, init=False)
    _signs: dict[int, fmpq] = field(default_factory=dict, init=False)  # the innermost point of each sign

    def enclose(self, bits: int) -> Enclosure:
        """The root, to about `bits` significant bits. What an earlier call found is kept."""
        with precision(2 * bits + 2 * GUARD_BITS):
            obstacle = self._narrow(bits)
            ball = arb(self._signs[-1]).union(arb(self._signs[1])) if len(self._signs) == 2 else arb.nan()
        return Proved(ball, obstacle) if self._proved else Estimated(ball, obstacle)

    def _narrow(self, bits: int) -> str:
        x, scale, extra = arb(self.start), arb(self.scale), 0
        gain, last, good = arb(self.gain) if self.gain else None, None, self.trust
        signless = 0
        for step in range(MAX_STEPS + bits.bit_length()):
            # A root at 0 has no significant bits, so a small share of the scale is enough there.
            tolerance = abs(x).max(scale * arb(2) ** -bits).lower() * arb(2) ** -bits
            if len(self._signs) == 2 and arb(abs(self._signs[1] - self._signs[-1])) < SPARED * tolerance:
                return ""
            progress.advance("finding a root", step)
            wanted = max(16, int(float((scale / tolerance).log()) * log2(2.72)) + 3)
            point = x.mid().fmpq()
            found = self.f(point, extra + min(wanted, max(QUICK_BITS if good > 20 else 32, 2 * good + 16)))
            y, self._proved = found.ball, self._proved and found.proved
            if not y.is_finite() or (found.obstacle and y.contains(0)):
                return found.obstacle or "the function has no value at some point"
            if sign := (y > 0) - (y < 0):
                self._bound(point, sign)
            else:
                signless += 1
                extra += 16 * (gain is None and extra < 64)  # f may barely change over the scale
            if last is not None and not y.overlaps(last[1]) and (rise := (y - last[1]) / (x - last[0])) > 0:
                gain = rise.mid()
            if gain is None and self.slope and (rise := self.slope(point, 24).ball) > 0:
                gain = rise.mid()
            if gain is not None:
                gain = self._newton(point, y, gain, scale, wanted) or gain
                good = max(0, int(float((scale * gain / (y.abs_upper() + tolerance * gain)).log()) * 2.6))
                extra += 16 * bool(y.rad() > gain * tolerance / 4 and (not sign or good > 2 * wanted))
                extra -= 16 * bool(extra and not sign and 2 * self.trust + 16 < wanted)
                self.gain, self.trust = float(gain), good
            last, x = (x, y), self._next(x, y, gain, tolerance, scale * 2**step)
            self.start = x.fmpq()
        if signless > MAX_STEPS / 2:
            return f"the function stays at its level around {float(x):.3g}, so no one point is the root"
        return "the search for the root did not settle"

    def _bound(self, x: fmpq, sign: int) -> None:
        if sign > 0:
            self.hi = self._signs[1] = min(self._signs.get(1, x), x)
        else:
            self.lo = self._signs[-1] = max(self._signs.get(-1, x), x)

    def _newton(self, x: fmpq, y: arb, gain: arb, scale: arb, wanted: int) -> arb | None:
        """Narrow the bracket if the test succeeds, and then return the slope."""
        reach = (1.5 * y.abs_upper() / gain + scale * arb(2) ** (-wanted - 8)).upper()
        known = int(float((scale / reach).log()) * log2(2.7))
        if self.slope is None or known < 20:
            return None
        around = arb(x) + arb(0, reach)
        # The slope over a ball is no sharper than the ball, so no more bits are asked of it.
        found = self.slope(around, max(8, min(known - 4, wanted - known + 6)))
        root = arb(x) - y / found.ball
        if not (found.ball > 0 and around.contains_interior(root)):
            return None
        self._proved &= found.proved
        self._bound(root.lower().fmpq(), -1)
        self._bound(root.upper().fmpq(), 1)
        return found.ball.mid()

    def _next(self, x: arb, y: arb, gain: arb | None, tolerance: arb, stride: arb) -> arb:
        """Newton's step if it stays in the bracket, and otherwise its middle. The last steps overshoot a
        little, so that they fall on both sides of the root."""
        lo, hi = (None if end is None else arb(end) for end in (self.lo, self.hi))
        if gain is None:
            guess = x - (1 if y > 0 else -1) * stride / 1024
        else:
            guess = x - (y.mid() / gain).max(-stride).min(stride)
            if abs(guess - x) < 2**10 * tolerance:
                is_far = lo is None or -1 not in self._signs or guess - lo > tolerance
                guess += tolerance * (-0.5 if is_far else 0.5)
        if (lo is not None and not guess > lo) or (hi is not None and not guess < hi):
            guess = hi - stride if lo is None else lo + stride if hi is None else (lo + hi) / 2
        with precision(int(float((abs(guess).max(tolerance) / tolerance).log()) * 1.45) + 12):
            return (+guess).mid()
