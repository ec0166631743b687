"""A number as it was printed, and all the true values that would make it right."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Rational
from typing import Literal

from flint import fmpq, fmpz

from symbayes.errors import InputError, excerpt
from symbayes.read.numbers import number

MAX_FIGURES = 100_000
_WRITTEN_OUT = 10_000  # a larger power of ten stays an exponent

_RELATION = re.compile(r"<=|>=|==?|[<>≤≥≈]")
_DECIMAL = re.compile(r"([+-]?)(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?(?:[eE]([+-]?[0-9]{1,24}))?\s*(%?)")
_TIMES_TEN = re.compile(r"\s*[x×*·]\s*10\s*(?:\^|\*\*|(?=[⁺⁻⁰¹²³⁴⁵⁶⁷⁸⁹]))[({]?([^\s)}%]+)[)}]?")
_PLAIN = str.maketrans("−–⁺⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--+-0123456789")


@dataclass(frozen=True)
class Span:
    """The numbers from low · 10^scale to high · 10^scale. An end that is None is infinite."""

    low: fmpq | None
    high: fmpq | None
    scale: int = 0
    strict: bool = False  # the ends are left out


@dataclass(frozen=True)
class Decimal:
    """significand · 10^place, where `place` is that of the last digit printed."""

    significand: fmpz
    place: int
    scientific: bool = False
    percent: bool = False

    @property
    def figures(self) -> int:
        return len(str(abs(self.significand)))

    def between(self, inward: fmpq, outward: fmpq) -> Span:
        """From so many units of the last place nearer to 0, to so many farther from it."""
        size, sign = abs(self.significand), -1 if self.significand < 0 else 1
        scale = self.place if abs(self.place) > _WRITTEN_OUT else 0
        ends = (sign * end * fmpq(10) ** (self.place - scale) for end in (size - inward, size + outward))
        low, high = sorted(ends)
        return Span(low, high, scale)

    def rounded_from(self) -> Span:
        # 1.00e3 has three significant digits, so 996 does not round to it.
        new_decade = self.scientific and abs(self.significand) == fmpz(10) ** (self.figures - 1)
        return self.between(fmpq(1, 20 if new_decade else 2), fmpq(1, 2))


@dataclass(frozen=True)
class Printed:
    text: str
    kind: Literal["decimal", "fraction", "interval", "inequality", "inf", "-inf"]
    span: Span
    figures: int = 1  # the significant digits at which it is decided
    decimal: Decimal | None = None


Claim = tuple[str, Printed]
Claims = Sequence[str] | Mapping[str, object]


def read_claims(claims: Claims) -> Iterator[Claim]:
    """Each is NAME=VALUE or NAME>VALUE. A mapping holds each name's value, or a list of values."""
    if isinstance(claims, Mapping):
        for name, values in claims.items():
            for value in values if isinstance(values, list | tuple) else [values]:
                yield name, printed(value, f"--claim {excerpt(name)}")
        return
    for claim in map(str, [claims] if isinstance(claims, str) else claims):
        relation = _RELATION.search(claim)
        if not relation or not (name := claim[: relation.start()].strip()):
            raise InputError(
                f"--claim {excerpt(claim)}: write NAME=VALUE, or put an inequality in quotes: 'bf10>100'."
            )
        yield name, printed(claim[relation.start() :], f"--claim {excerpt(name)}")


def printed(value: object, place: str) -> Printed:
    """3.05, 98.7%, 5.23e427, 374699/122760, 1/3.05, 3.04 ± 0.02, >100 or inf."""
    if isinstance(value, fmpq | Rational) and not isinstance(value, Integral):
        exact = number(value, place)
        value = f"{exact.p}/{exact.q}"
    text = str(fmpz(value) if type(value) is int else value).strip()
    relation = match[0] if (match := _RELATION.match(text)) else ""
    text = text.removeprefix(relation).strip()
    body = _TIMES_TEN.sub(r"e\1", text).translate(_PLAIN)
    if relation not in ("", "=", "==", "≈"):
        return _inequality(relation, text, body, place)
    if body.lower().lstrip("+-") in ("inf", "∞"):
        return Printed(text, "-inf" if body[0] == "-" else "inf", Span(None, None))
    centre, *tolerance = re.split(r"±|\+/?-", body, maxsplit=1)
    if tolerance:
        return _within(text, centre, tolerance[0], place)
    if "/" in body:
        return _quotient(text, body, place)
    found = decimal(body, place)
    return Printed(text, "decimal", found.rounded_from(), found.figures, found)


def decimal(text: str, place: str) -> Decimal:
    if not (match := _DECIMAL.fullmatch(text.strip())):
        mend = (
            "Write a decimal point, and no separator of thousands."
            if "," in text
            else "Write one like 3.05, 98.7%, 5.23e427, 5/4, 3.04+-0.02 or >100."
        )
        raise InputError(f"{place}: '{excerpt(text.strip())}' is not a printed number. {mend}")
    sign, whole, places, exponent, percent = match.groups("")
    if len(whole + places) > MAX_FIGURES:
        raise InputError(f"{place}: the number passes the limit of 100,000 digits. Round it.")
    last = int(exponent or 0) - len(places) - 2 * len(percent)
    return Decimal(fmpz(sign.strip("+") + whole + places), last, bool(exponent), bool(percent))


def _exactly(text: str, place: str) -> tuple[fmpq, int]:
    """A number taken at its word, and its scale."""
    if "/" in text:
        return number(text, place), 0
    span = decimal(text, place).between(fmpq(0), fmpq(0))
    return span.low, span.scale


def _inequality(relation: str, text: str, body: str, place: str) -> Printed:
    edge, scale = _exactly(body, place)
    low, high = (edge, None) if relation[0] in ">≥" else (None, edge)
    return Printed(f"{relation} {text}", "inequality", Span(low, high, scale, relation in "<>"))


def _within(text: str, centre: str, tolerance: str, place: str) -> Printed:
    """A tolerance in per cent is relative, unless the value is a percentage too."""
    (middle, scale), (radius, radius_scale) = _exactly(centre, place), _exactly(tolerance, place)
    if "%" in tolerance and "%" not in centre:
        radius, radius_scale = radius * abs(middle), radius_scale + scale
    if radius < 0 or abs(radius_scale - scale) > 2 * MAX_FIGURES:
        raise InputError(f"{place}: '{excerpt(text)}' has a tolerance that is negative or out of scale.")
    radius *= fmpq(10) ** (radius_scale - scale)
    figures = len(str((abs(middle) / radius).ceil())) if radius else 1
    return Printed(text, "interval", Span(middle - radius, middle + radius, scale), min(figures, MAX_FIGURES))


def _quotient(text: str, body: str, place: str) -> Printed:
    """A fraction of integers is exact. In 1/3.05 or 0.55/0.44, what has a decimal point was rounded."""
    value, parts = number(body, place), body.split("/")
    if "." not in body:
        return Printed(text, "fraction", Span(value, value))
    decimals = [decimal(part, place) for part in parts]
    above, below = (
        [number(part, place) + fmpq(side * ("." in part), 2) * fmpq(10) ** d.place for side in (-1, 1)]
        for part, d in zip(parts, decimals, strict=True)
    )
    corners = [a / b for a in above for b in below]
    return Printed(text, "interval", Span(min(corners), max(corners)), max(d.figures for d in decimals))
