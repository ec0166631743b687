"""Numbers, read exactly from the first character."""

import re
from collections.abc import Iterable
from numbers import Integral, Rational

from flint import fmpq, fmpz

from symbayes.errors import InputError, excerpt

MAX_LITERAL_DIGITS = 10**6
MAX_COUNT = 10**18

_DECIMAL = re.compile(r"([+-]?)([0-9]*)(?:\.([0-9]*))?(?:[eE]([+-]?)0*([0-9]+))?\s*(%?)")


class Unknown(fmpq):  # type: ignore[misc]
    """A caller's SymPy symbol. An ordinary value stands in for it while the rules are chosen."""

    symbol: object


def number(value: object, place: str, ordinary: fmpq = fmpq(2, 7)) -> fmpq:  # noqa: B008
    """0.00148, 1.48e-3, 37/25000 and 0.148% are one rational. A float is its shortest decimal."""
    if isinstance(value, fmpq):
        return value
    if getattr(value, "is_Symbol", False):
        unknown = Unknown(ordinary.p, ordinary.q)
        unknown.symbol = value
        return unknown
    if isinstance(value, fmpz | Integral):
        return fmpq(int(value))
    if isinstance(value, Rational):
        return fmpq(int(value.numerator), int(value.denominator))
    text = str(value).strip().replace("−", "-")
    above, slash, below = text.partition("/")
    numerator, denominator = _decimal(above, place), _decimal(below, place) if slash else fmpq(1)
    if numerator is None or denominator is None:
        raise InputError(f"{place}: '{excerpt(text)}' is not a number. Write one like 3, 0.25, 1/4 or 25%.")
    if denominator == 0:
        raise InputError(f"{place}: {excerpt(text)} divides by zero. Change the denominator.")
    return numerator / denominator


def _decimal(text: str, place: str) -> fmpq | None:
    match = _DECIMAL.fullmatch(text.strip())
    if not match or not (match[2] or match[3]):
        return None
    sign, whole, places, exponent_sign, exponent, percent = match.groups("")
    if len(exponent) > 7 or int(exponent or 0) + len(whole + places) > MAX_LITERAL_DIGITS:
        raise InputError(f"{place}: {excerpt(text)} passes the limit of a million digits. Rescale it.")
    scale = int(exponent_sign + exponent or 0) - len(places) - 2 * len(percent)
    size = fmpz(whole + places) * fmpq(10) ** scale
    return -size if sign == "-" else size


def written(q: fmpq) -> str:
    """A number as a user would write it: a short decimal where there is one, or else the fraction."""
    places = next((k for k in range(1, 25) if 10**k % q.q == 0), None) if q.q != 1 else None
    if places is None:
        return str(q)
    digits = str(abs(q.p) * 10**places // q.q).rjust(places + 1, "0")
    return f"{'-' * (q < 0)}{digits[:-places]}.{digits[-places:]}"


def count(value: object, place: str, least: int = 0) -> fmpq:
    n = number(value, place, fmpq(least + 3))
    if n.q != 1 or n < least:
        raise InputError(f"{place}: {excerpt(value)} is not a count. Give a whole number, {least} or more.")
    if n > MAX_COUNT:
        raise InputError(f"{place}: {excerpt(value)} passes the limit of 10^18 for a count.")
    return n


def positive(value: object, place: str) -> fmpq:
    if (x := number(value, place)) <= 0:
        raise InputError(f"{place}: {excerpt(value)} is not positive. Give a number above 0.")
    return x


def probability(value: object, place: str) -> fmpq:
    if not 0 <= (p := number(value, place)) <= 1:
        raise InputError(f"{place}: {excerpt(value)} is not a probability. Give 0 to 1, or 0% to 100%.")
    return p


def odds(value: object, place: str) -> fmpq:
    """A positive number, or A:B."""
    first, *others = items(value, ":")
    if len(others) > 1:
        raise InputError(f"{place}: '{excerpt(value)}' is not odds. Write a number, or A:B.")
    return positive(first, place) / positive(others[0], place) if others else positive(first, place)


def choice(value: object, place: str, known: Iterable[str]) -> str:
    word, words = str(value).strip().lower().replace("_", "-").replace(".", "-"), list(known)
    if word not in words:
        raise InputError(f"{place}: '{excerpt(value)}' is not known. Choose from {', '.join(words)}.")
    return word


def items(value: object, separator: str = ",") -> list[object]:
    """The parts of '1,2,3', or of any sequence."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(separator)]
    return list(value) if isinstance(value, Iterable) else [value]


def pair(value: object, place: str, form: str) -> tuple[object, object]:
    """The two parts of a value written as `form` is: 'K/N' or 'A,B'. A pair is never reduced."""
    parts = items(value, "/" if "/" in form else ",")
    if len(parts) != 2:
        raise InputError(f"{place}: '{excerpt(value)}' is not a pair. Write it as {form}.")
    return parts[0], parts[1]


def cases_in_trials(value: object, place: str) -> tuple[fmpq, fmpq]:
    cases, trials = pair(value, place, "K/N")
    k = count(number(cases, place, fmpq(1)) if getattr(cases, "is_Symbol", False) else cases, place)
    n = count(number(trials, place, k + 9) if getattr(trials, "is_Symbol", False) else trials, place)
    if k > n:
        raise InputError(f"{place}: {k} cases is more than {n} trials. Write cases/trials.")
    return k, n
