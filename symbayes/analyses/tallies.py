"""The count tests as functions of a table of counts, so that one derivation serves many tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from flint import fmpq

from symbayes.analyses.shapes import Columns
from symbayes.analyses.template import Slot, Template

COUNT_TESTS = ("binomial", "proportions", "mcnemar", "multinomial", "table")
Counts = Sequence[Sequence[int]]  # a row for each group, and a column for each kind of outcome


@dataclass(frozen=True)
class Tally:
    template: Template

    @staticmethod
    def of(command: str, options: Mapping[str, object], groups: int, kinds: int) -> "Tally":
        template = Template.of(command, (), options)
        cells = [[Slot(f"y{i}_{j}") for j in range(kinds)] for i in range(groups)]
        if command in ("binomial", "proportions"):
            return Tally(
                replace(template, arguments=tuple([row[0], Slot(f"n{i}")] for i, row in enumerate(cells)))
            )
        discordant = [[0, cells[0][0]], [cells[0][1], 0]]
        counts = {"mcnemar": discordant, "multinomial": cells[0]}.get(command, cells)
        return Tally(replace(template, options={**template.options, "counts": counts}))

    def columns(self, tables: Sequence[Counts]) -> Columns:
        groups = [*enumerate(zip(*tables, strict=True))]
        if self.template.arguments:
            cases = {f"y{i}_0": [fmpq(row[0]) for row in rows] for i, rows in groups}
            return cases | {f"n{i}": [fmpq(sum(row)) for row in rows] for i, rows in groups}
        return {
            f"y{i}_{j}": [*map(fmpq, column)]
            for i, rows in groups
            for j, column in enumerate(zip(*rows, strict=True))
        }
