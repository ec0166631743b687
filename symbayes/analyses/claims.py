"""Whether a printed number is right. The true value is not rounded, but set against the claim's edges."""

from flint import arb, fmpq
from sympy import Expr, nan, oo, zoo

from symbayes.errors import Undefined
from symbayes.evaluate.evaluator import GUARD_BITS, Evaluator, residuals
from symbayes.precision import bits_for, precision
from symbayes.read.printed import Printed, Span

SPARE_BITS = 20  # beyond the digits printed: all but one claim in a million is settled at once


def holds(printed: Printed, value: Expr, evaluator: Evaluator) -> bool | None:
    """None if it cannot be decided."""
    if value.has(nan, zoo):
        raise Undefined("it is 0/0 for these data")
    if printed.kind in ("inf", "-inf"):
        return bool(value == (oo if printed.kind == "inf" else -oo))
    return within(printed.span, value, evaluator, printed.figures)


def within(span: Span, value: Expr, evaluator: Evaluator, figures: int) -> bool | None:
    if value in (oo, -oo):
        return (span.high if value == oo else span.low) is None
    if not span.scale and isinstance(exact := evaluator.exact(value), fmpq):
        return _placed(exact, span.low, span.high, span.strict)
    bits = bits_for(figures) + SPARE_BITS + abs(span.scale).bit_length()
    # A value on an edge never leaves it, so the loop is capped; quadrature is capped sooner.
    limit = 2 * bits + 64 if residuals(value) else 8 * bits + 4096
    if span.low is not None and span.low == span.high:  # a near miss agrees to twice the fraction's length
        limit += min(2 * span.low.height_bits(), 128 if residuals(value) else 10**6)
    while True:
        found = evaluator.enclose(value, bits)
        with precision(bits + GUARD_BITS):
            unit = arb(10) ** span.scale
            low, high = (None if end is None else arb(end) * unit for end in (span.low, span.high))
            verdict = _placed(found.ball, low, high, span.strict)
        if verdict is not None or found.obstacle or bits >= limit:
            return verdict
        bits = min(2 * bits, limit)


def _placed(x: fmpq | arb, low: fmpq | arb | None, high: fmpq | arb | None, strict: bool) -> bool | None:
    """Balls compare as true only if all their points do, so `not a < b` is not `a >= b`."""
    pairs = [(a, b) for a, b in [(low, x), (x, high)] if a is not None and b is not None]
    if any(a >= b if strict else a > b for a, b in pairs):
        return False
    return True if all(a < b if strict else a <= b for a, b in pairs) else None
