"""A ball around a number, whose type says whether it is proved to hold the number."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

from flint import arb

from symbayes.errors import OutOfReach


@dataclass(frozen=True)
class Proved:
    ball: arb
    obstacle: str = ""  # why it is no tighter, if asking for more bits would not help
    proved: ClassVar[bool] = True


@dataclass(frozen=True)
class Estimated:
    """The radius is an error estimate."""

    ball: arb
    obstacle: str = ""
    proved: ClassVar[bool] = False


Enclosure: TypeAlias = Proved | Estimated


def resting_on(grounds: Iterable[Enclosure], ball: arb, obstacle: str = "") -> Enclosure:
    """A ball that follows from some others is proved only if they all are."""
    return Proved(ball, obstacle) if all(each.proved for each in grounds) else Estimated(ball, obstacle)


class Unproved(OutOfReach):
    """A proof has met a number that is only estimated."""
