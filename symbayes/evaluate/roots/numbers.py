"""Numbers that are computed, not written down: a root, or whatever is worked out at one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.enclosure import Enclosure, Estimated, Proved
from symbayes.evaluate.evaluator import GUARD_BITS, Evaluator
from symbayes.precision import precision

LEAST_BITS = 128
Computation = Callable[[int], Any]  # a fraction or a ball; it runs at its argument plus the guard bits


def run(compute: Computation, bits: int = LEAST_BITS) -> Any:
    with precision(bits + GUARD_BITS):
        return compute(bits)


@dataclass(frozen=True)
class _Computed:
    compute: Computation
    kind: type[Enclosure]

    def __call__(self, _: Evaluator | None, bits: int) -> Enclosure:
        # Few distinct precisions, so that the numbers of one root share their work.
        working = max(LEAST_BITS, -(-(bits + 32) // 64) * 64)
        for attempt in (working, 2 * working, 4 * working + 256):
            ball = run(lambda b: arb(self.compute(b)), attempt)
            if ball.rel_accuracy_bits() >= bits:
                break
        return self.kind(ball)

    def __reduce__(self) -> tuple[Any, ...]:
        ball = self(None, 64).ball
        return _Stored, (ball.mid().man_exp(), ball.rad().man_exp(), self.kind)


@dataclass(frozen=True)
class _Stored:
    """What is left of a computed number in a pickled report."""

    mid: tuple[Any, Any]
    radius: tuple[Any, Any]
    kind: type[Enclosure]

    def __call__(self, _: Evaluator, bits: int) -> Enclosure:
        return self.kind(arb(self.mid, self.radius), "the report was stored")


def computed(name: str, compute: Computation, proved: bool) -> Expr:
    """A symbol for the number: exact if it is proved and stays in fractions, and otherwise implicit."""
    if isinstance(value := run(compute), fmpq) and proved:
        return nt.Named(name, nt.rational(value))
    return nt.Implicit(name, _Computed(compute, Proved if proved else Estimated))
