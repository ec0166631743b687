"""Whether a printed number is right. The true value is not rounded, but set against the claim's edges."""

from sympy import Expr, nan, oo, zoo

from symbayes import notation as nt
from symbayes.errors import Undefined
from symbayes.evaluate.evaluator import Evaluator, residuals
from symbayes.evaluate.truth import NO, YES, Truth, decide
from symbayes.precision import bits_for
from symbayes.read.printed import Printed, Span

SPARE_BITS = 20  # beyond the digits printed: all but one claim in a million is settled at once


def holds(printed: Printed, value: Expr, evaluator: Evaluator) -> Truth:
    if value.has(nan, zoo):
        raise Undefined("it is 0/0 for these data")
    if printed.kind in ("inf", "-inf"):
        return YES if value == (oo if printed.kind == "inf" else -oo) else NO
    return within(printed.span, value, evaluator, printed.figures)


def within(span: Span, value: Expr, evaluator: Evaluator, figures: int) -> Truth:
    """An estimate may settle a claim, and the report then shows it as one."""
    if value in (oo, -oo):
        return YES if (span.high if value == oo else span.low) is None else NO
    bits, most = bits_for(figures) + SPARE_BITS + abs(span.scale).bit_length(), 0
    if span.low is not None and span.low == span.high:  # a near miss agrees to twice the fraction's length
        most = bits + min(2 * span.low.height_bits(), 128 if residuals(value) else 10**6)
    unit = nt.Power(10, span.scale) if span.scale else 1
    inside, truth = nt.Positive if span.strict else nt.NonNegative, YES
    for side, end in [(1, span.low), (-1, span.high)]:
        if end is not None:
            truth &= decide(
                inside(side * (value - unit * nt.rational(end))), evaluator.trusting, bits, most=most
            )
    return truth
