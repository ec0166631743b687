"""What the tests of an effect size share: the prior's scale, and the effect's range under H1 and H0."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from flint import fmpq

from symbayes.analyses.contest import RELATIONS, Side, restriction
from symbayes.errors import InputError, excerpt
from symbayes.model.model import Setting
from symbayes.read.numbers import Unknown, number, pair, positive, written
from symbayes.read.syntax import parse

_SURD = re.compile(r"(?:([0-9.]+)/)?(?:sqrt\(([0-9.]+)\)|√([0-9.]+))(?:/([0-9.]+))?")


def prior_scale(value: object, place: str, named: Mapping[str, str]) -> Setting:
    """A positive number, a root such as sqrt(2)/2 or 1/√2, or one of BayesFactor's names for them."""
    if isinstance(value, fmpq):
        return positive(value, place)
    if not isinstance(value, str):
        return prior_scale(str(value), place, named) if "sqrt" in str(value) else positive(value, place)
    text = named.get(value.strip().lower(), value).replace(" ", "")
    if not (surd := _SURD.fullmatch(text)):
        if text[:1].isalpha():
            raise InputError(
                f"{place}: '{excerpt(value)}' is not a scale. "
                f"Write one like 0.5, sqrt(2)/2 or {', '.join(named)}."
            )
        return positive(text, place)
    for part in filter(None, surd.groups()):
        positive(part, place)
    return parse(re.sub(r"√([0-9.]+)", r"sqrt(\1)", text), place, "expression")


def other_scales(named: Mapping[str, str], option: str = "scale") -> dict[str, dict[str, object]]:
    return {f"the {name} prior, with {option} {size}": {option: size} for name, size in named.items()}


def other_sides(sign: str) -> dict[str, dict[str, object]]:
    return {
        "the two-sided test" if other == "≠" else f"the one-sided test ({name})": {"alternative": name}
        for name, other in RELATIONS.items()
        if other != sign
    }


@dataclass(frozen=True)
class Interval:
    """H0's range for the effect. An end that is None is the end of all that the effect can be."""

    lo: fmpq | None
    hi: fmpq | None
    shifted: bool = False  # the model moves both ends, so a symmetry of these is not one of its own

    @staticmethod
    def read(value: object, place: str, bound: fmpq | None = None) -> "Interval":
        """`bound` is the largest size that the effect can have."""
        ends = []
        for side, part in zip((-1, 1), pair(value, place, "LO,HI"), strict=True):
            infinite = str(part).lower().replace("−", "-").lstrip("+") in (
                ("inf", "oo") if side > 0 else ("-inf", "-oo")
            )
            end = None if infinite else number(part, place, fmpq(side, 7))
            if end is not None and bound is not None and (abs(end) > bound or end == -side * bound):
                raise InputError(f"{place}: {excerpt(part)} is out of range. Keep it between ±{bound}.")
            ends.append(None if bound is not None and end == side * bound else end)
        lo, hi = ends
        if lo is None and hi is None:
            raise InputError(f"{place}: this leaves nothing outside for H1. Narrow the interval.")
        if lo is not None and hi is not None and lo > hi:
            raise InputError(f"{place}: {written(lo)} is above {written(hi)}. Put the lower end first.")
        return Interval(lo, hi)

    @property
    def is_point(self) -> bool:
        return self.lo is not None and self.hi is not None and bool(self.lo == self.hi)

    @property
    def is_symmetric(self) -> bool:
        if self.lo is None or self.hi is None or self.shifted:
            return False
        return not any(isinstance(end, Unknown) for end in (self.lo, self.hi)) and bool(-self.lo == self.hi)

    def values(self) -> dict[str, fmpq]:
        ends = {"lo": self.lo} if self.is_point else {"lo": self.lo, "hi": self.hi}
        return {name: end for name, end in ends.items() if end is not None}

    def inside(self, effect: str) -> str:
        if self.is_point:
            return f"{effect} = lo"
        return "lo < " * (self.lo is not None) + effect + " < hi" * (self.hi is not None)

    def outside(self, effect: str, sign: str) -> str:
        """H1's condition: outside on the side that `sign` names, or on either. Empty if it has none."""
        sides = {"<": self.lo is not None, ">": self.hi is not None}
        if sign != "≠" and not sides[sign]:
            raise InputError("--alternative: nothing lies on that side of the interval. Change either.")
        if sign == "≠" and all(sides.values()):
            if self.is_point:
                return ""
            return (
                f"abs({effect}) > hi" if self.is_symmetric else f"abs({effect} - (lo + hi)/2) > (hi - lo)/2"
            )
        if sign == "<" or not sides[">"]:
            return f"{effect} < lo"
        return f"{effect} > {'lo' if self.is_point else 'hi'}"


def sides_on(
    words: str,
    effect: str,
    prior: str,
    null: Interval | None,
    sign: str,
    likelihood: Sequence[str],
    at_zero: Sequence[str],
) -> tuple[Side, Side]:
    """H1 and H0, which share out the effect's prior. `at_zero` is the likelihood where the effect is 0."""
    if null is None:
        apart = [prior, *restriction(effect, sign, "0"), *likelihood]
        return Side(f"{words} {effect} {sign} 0", apart), Side(f"{effect} = 0", at_zero)
    outside, inside = null.outside(effect, sign), null.inside(effect)
    where = f"{effect} is outside lo to hi" if outside.startswith("abs") else outside or f"{effect} ≠ lo"
    h1 = Side(f"{words} {where}", [prior, *[f"given {outside}"] * bool(outside), *likelihood])
    return h1, Side(inside, [*([inside] if null.is_point else [prior, f"given {inside}"]), *likelihood])
