"""What a sweep reports of its curve: proved if it can be, and otherwise estimated, with the cause."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, cmp_to_key

from flint import fmpq

from symbayes.analyses.sweep_dependence import Change, Dependence, Extreme
from symbayes.analyses.sweep_proof import Reals, Wholes
from symbayes.analyses.sweep_scan import Scan
from symbayes.errors import InputError, OutOfReach
from symbayes.evaluate.univariate.maximum import Unfinished

WORDS = {1: "maximum", -1: "minimum"}


@dataclass(frozen=True)
class Crossings:
    """Of all the levels, in order."""

    changes: Sequence[Change]
    start: int  # how many of the levels lie below the curve where it begins
    proved: bool


class Findings:
    """Each is worked out when it is first asked for. `points` are those of the scan, from end to end."""

    def __init__(self, f: Dependence, points: Sequence[fmpq], counted: bool, dimensions: int) -> None:
        self.f, self.points, self.counted, self.dimensions = f, points, counted, dimensions
        self._estimated: dict[str, list[str]] = {}  # by cause
        self._remarks: list[str] = []
        self._extreme = cache(self._found)

    @cached_property
    def _attempt(self) -> Reals | Wholes | OutOfReach:
        lo, hi = self.points[0], self.points[-1]
        try:
            return Wholes(self.f, lo, hi, self.dimensions) if self.counted else Reals(self.f, lo, hi)
        except OutOfReach as error:
            return error

    @property
    def _proof(self) -> Reals | Wholes:
        if isinstance(self._attempt, OutOfReach):
            raise self._attempt
        return self._attempt

    @cached_property
    def _scan(self) -> Scan:
        return Scan(self.f, self.points, self.counted)

    def extreme(self, way: int) -> Extreme:
        if isinstance(found := self._extreme(way), OutOfReach):
            raise found
        return found

    def _found(self, way: int) -> Extreme | OutOfReach:
        try:
            found = self._proof.extreme(way)
        except (InputError, OutOfReach) as cause:
            try:
                found = self._scan.extreme(way, cause.place if isinstance(cause, Unfinished) else None)
            except (InputError, OutOfReach) as error:
                return OutOfReach(f"{_clause(cause)}, and {_clause(error)}")
            self._estimated.setdefault(_clause(cause), []).append(f"the {WORDS[way]}")
        self._remarks += filter(None, [found.remark])
        return found

    def crossings(self, levels: Sequence[fmpq], touching: Callable[[fmpq], int]) -> Crossings | None:
        """A value on a level counts as on the side `touching`. One level's doubt is the whole count's."""
        found, causes = [], []
        for level in levels:
            try:
                found.append(self._proof.changes(level, touching(level)))
            except (InputError, OutOfReach) as cause:
                causes.append(_clause(cause))
                try:
                    found.append(self._scan.changes(level, touching(level)))
                except (InputError, OutOfReach) as error:
                    self._remarks.append(f"The crossings are left out: {causes[-1]}, and {_clause(error)}.")
                    return None
        if causes:
            self._estimated.setdefault(causes[0], []).append("the crossings")
        changes = [change for each in found for change in each.changes]
        if causes:  # a scan knows no stages
            changes = [Change(c.at, c.near, c.level, c.rising) for c in changes]
        changes.sort(key=cmp_to_key(lambda a, b: -1 if a.precedes(b) else 1))
        return Crossings(changes, sum(each.above for each in found), not causes)

    def notes(self) -> list[str]:
        def note(cause: str, what: Sequence[str]) -> str:
            listed = " and ".join(filter(None, [", ".join(what[:-1]), what[-1]]))
            return (
                f"Estimated from a scan of {len(self._scan.points)} values of {self.f.variable}, which can "
                f"miss what lies between two of them: {listed}. There is no proof, as {cause}."
            )

        return [*self._remarks, *(note(*each) for each in self._estimated.items())]


def _clause(error: Exception) -> str:
    text = str(error).rstrip(".")
    return text[0].lower() + text[1:] if text[:3] == "At " else text
