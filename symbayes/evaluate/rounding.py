"""Correct rounding to significant digits, of a fraction and of everything in a ball."""

from flint import arb, fmpq, fmpz

from symbayes.precision import bits_for, precision
from symbayes.report import Dyadic


def round_fraction(q: fmpq, digits: int) -> str:
    """A tie goes to the even digit."""
    if q == 0:
        return "0"
    size, decade = abs(q), _decade(arb(q))
    while size >= fmpq(10) ** (decade + 1):
        decade += 1
    scaled = size * fmpq(10) ** (digits - 1 - decade)
    nearest = (scaled + fmpq(1, 2)).floor()
    if scaled.q == 2 and nearest % 2:
        nearest -= 1
    return decimal_text(q < 0, nearest, decade, digits)


def round_ball(x: arb, digits: int) -> str | None:
    """The decimal to which every point of the ball rounds, if there is one. Call it at x's precision."""
    if not x.is_finite() or x.contains(0):
        return "0" if x.is_zero() else None
    decade = _decade(x)
    nearest = (abs(x) * arb(10) ** (digits - 1 - decade) + 0.5).floor().unique_fmpz()
    if nearest is None or nearest > fmpz(10) ** digits:
        return None
    return decimal_text(x < 0, nearest, decade, digits)


def most_digits(x: arb, digits: int) -> tuple[str, int] | None:
    """The longest rounding, of at most so many digits, that the whole ball shares."""
    supported = int(x.rel_accuracy_bits() * 0.30103) + 2 if x.is_finite() else 0
    for fewer in range(min(digits, supported), 0, -1):
        if decimal := round_ball(x, fewer):
            return decimal, fewer
    return None


def ends(x: arb) -> tuple[Dyadic, Dyadic]:
    (a, b), (c, d) = x.lower().man_exp(), x.upper().man_exp()
    return (int(a), int(b)), (int(c), int(d))


def _decade(x: arb) -> int:
    """⌊log₁₀|x|⌋, or one less where x is very close to a power of ten."""
    lowest = x.abs_lower()
    with precision(64 + lowest.man_exp()[1].bit_length()):
        decade = int((lowest.log() / arb.const_log10()).lower().floor().unique_fmpz())
    return decade + 1 if lowest >= arb(10) ** (decade + 1) else decade


def decimal_text(negative: bool, significand: fmpz, decade: int, digits: int) -> str:
    figures = str(significand)
    if len(figures) > digits:  # 9.99… has rounded up to 10
        figures, decade = figures[:digits], decade + 1
    if not -5 <= decade < digits:
        return f"{'-' * negative}{figures[0]}.{figures[1:]}".rstrip(".") + f"e{decade:+d}"
    padded = "0" * -decade + figures
    point = max(decade, 0) + 1
    return f"{'-' * negative}{padded[:point]}.{padded[point:]}".rstrip(".")


def working_bits(digits: int) -> int:
    """Enough that all but one number in some hundreds is rounded at the first attempt."""
    return bits_for(digits) + 9
