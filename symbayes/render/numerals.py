"""Numbers as shapes: whole, abbreviated, or in prime factors. FLINT prints them, at any length."""

from decimal import ROUND_HALF_UP, Context, Decimal

from flint import fmpq, fmpz

from symbayes.render.layout import (
    Binding,
    Fence,
    Fraction,
    Joint,
    Node,
    Raised,
    Row,
    Word,
    bound,
    multiplied,
    negated,
)

LONG = 60  # an integer of more digits is abbreviated in a formula
_PLACES = 12
_TRIAL_BITS = 15  # every prime below 2¹⁵ is found
_SEARCH_BITS, _SEARCH_DIGITS = 36, 150  # and those of about 36 bits, in a cofactor of up to 150 digits


def integer(n: fmpz, full: bool = False) -> Node:
    digits = str(n)
    if full or len(digits) <= LONG:
        return Word(digits, "number")
    ends = Word(f"{digits[:8]}…{digits[-8:]}", "number")
    return Row((ends, Joint(" "), Word(f"({len(digits)} digits)")), Binding.PRODUCT)


def number(q: fmpq, full: bool = False) -> Node:
    above = integer(abs(q.p), full)
    size = above if q.q == 1 else Fraction(above, integer(q.q, full))
    return negated(size) if q < 0 else size


def datum(q: fmpq, full: bool = False) -> Node:
    """A value put into a formula: 0.93 and 28.8, where the decimal is exact and about as short."""
    scaled = abs(q) * 10**_PLACES
    if q.q > 1 and scaled.q == 1:
        digits = str(scaled).zfill(_PLACES + 1)
        decimal = f"{digits[:-_PLACES]}.{digits[-_PLACES:]}".rstrip("0")
        if len(decimal) <= min(len(str(abs(q))) + 1, LONG):
            return negated(Word(decimal, "number")) if q < 0 else Word(decimal, "number")
    return number(q, full)


def sketch(q: fmpq, room: int) -> str:
    """A long fraction in a few words: how many digits it has and, if there is room, the first of them."""
    parts = [str(abs(q.p)), *([str(q.q)] if q.q != 1 else [])]
    starts = "−" * (q < 0) + "/".join(part if len(part) <= 4 else part[:3] + "…" for part in parts)
    count = f"({'/'.join(str(len(part)) for part in parts)} digits)"
    return f"{starts} {count}" if len(starts + count) < room else count


def factored(q: fmpq, full: bool = False) -> Node:
    above = _primes(abs(q.p), full)
    size = above if q.q == 1 else Fraction(above, _primes(q.q, full))
    return negated(size) if q < 0 else size


def _primes(n: fmpz, full: bool) -> Node:
    if n <= 1:
        return integer(n)
    # FLINT would test a cofactor of any length for primality, so the smooth part is split off first.
    smooth = n.gcd(pow(fmpz.primorial_ui(1 << _TRIAL_BITS), 1 << n.bit_length().bit_length(), n))
    rest = n // smooth
    found = rest.factor_smooth(_SEARCH_BITS) if len(str(rest)) <= _SEARCH_DIGITS else [(rest, 1)]
    return multiplied([_power(p, k, full) for p, k in sorted(smooth.factor_smooth(_TRIAL_BITS) + found)])


def _power(p: fmpz, exponent: int, full: bool) -> Node:
    base = integer(p, full)
    if len(str(p)) > _SEARCH_DIGITS or not p.is_prime():
        base = Fence(Row((base, Joint(" "), Word("unfactored"))), "[]")
    return base if exponent == 1 else Raised(bound(base, Binding.ATOM), integer(fmpz(exponent)))


def rounded(decimal: str, digits: int) -> str:
    """A correctly rounded decimal, correctly rounded again to fewer digits.

    A tail of exactly 5 may itself have been rounded from either side, so there the 5 is kept."""
    mantissa, e, exponent = decimal.partition("e")
    figures = mantissa.replace(".", "").lstrip("-0")
    if len(figures) <= digits or not figures.isdigit():
        return decimal
    kept = digits + (figures[digits:].rstrip("0") == "5")
    short = Context(prec=kept, rounding=ROUND_HALF_UP).create_decimal(Decimal(mantissa))
    if e and abs(short) >= 10:
        return f"{short.scaleb(-1):f}e{int(exponent) + 1:+d}"
    return f"{short:f}{e}{exponent}"
