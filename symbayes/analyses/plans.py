"""The five sampling plans of a table of counts, as models, after Gunel and Dickey (1974).

A table is its total, then its row totals, then each row's counts. Each plan that fixes less of these
adds a line for what it leaves to chance. With this, a Dirichlet on all the cells factors into one on the
row totals and one on each row, and independent gamma rates into a gamma total and a Dirichlet.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from symbayes.analyses.contest import restriction

DESIGNS = {
    "rows": "the row totals were fixed, as in a trial's arms",
    "columns": "the column totals were fixed",
    "joint": "only the grand total was fixed, as in a survey",
    "poisson": "nothing was fixed, as in counting for a set time",
    "hypergeometric": "both margins were fixed, as in two median splits",
}
Names = Sequence[Sequence[str]]


@dataclass
class Lines:
    definitions: list[str] = field(default_factory=list)
    associated: list[str] = field(default_factory=list)
    independent: list[str] = field(default_factory=list)


def cell_names(rows: int, columns: int) -> list[list[str]]:
    gap = "_" * (max(rows, columns) > 9)
    return [[f"y{i}{gap}{j}" for j in range(1, columns + 1)] for i in range(1, rows + 1)]


def listed(names: Iterable[str]) -> str:
    return f"[{', '.join(names)}]"


def lines_of(plan: str, cells: Names, flat: bool, sign: str) -> Lines:
    """If `flat`, every concentration is 1. Otherwise that of a cell is named a."""
    if plan == "hypergeometric":
        (a, b), (c, d) = cells
        return Lines(
            [f"r1 = {a} + {b}", f"c1 = {a} + {c}", f"N = {a} + {b} + {c} + {d}"],
            [f"{a} ~ DirichletHypergeometric(r1, c1, N, {1 if flat else 'a'})"],
            [f"{a} ~ Hypergeometric(r1, c1, N)"],
        )
    if plan == "columns":
        return _given_totals([*zip(*cells, strict=True)], "column", flat, sign)
    lines, rows, columns = _given_totals(cells, "row", flat, sign), len(cells), len(cells[0])
    if plan == "rows":
        return lines
    totals = [f"r{i}" for i in range(1, rows + 1)]
    lines.definitions.append(f"N = {' + '.join(totals)}")
    seen = _observed("totals", totals, "N", "u", lines)
    lines.associated += [_prior("u", rows, _pooled(columns, 0, flat)), seen]
    lines.independent += [_prior("u", rows, _pooled(columns, columns - 1, flat)), seen]
    if plan == "poisson":
        size, freedom = rows * columns, (rows - 1) * (columns - 1)
        lines.definitions.append(f"b = {_pooled(size, 0, flat)}/N")
        for side, lost in [(lines.associated, 0), (lines.independent, freedom)]:
            side += [f"lambda ~ Gamma({_pooled(size, lost, flat)}, rate=b)", "N ~ Poisson(lambda)"]
    return lines


def _given_totals(groups: Names, kind: str, flat: bool, sign: str) -> Lines:
    """Each group has its own probabilities, or all share them."""
    lines, size = Lines(), len(groups[0])
    lines.independent.append(_prior("p", size, _pooled(len(groups), len(groups) - 1, flat)))
    for i, group in enumerate(groups, 1):
        lines.definitions.append(f"{kind[0]}{i} = {' + '.join(group)}")
        seen = _observed(f"{kind}{i}", group, f"{kind[0]}{i}", "{}", lines)
        lines.associated += [_prior(f"p{i}", size, "1" if flat else "a"), seen.format(f"p{i}")]
        lines.independent.append(seen.format("p"))
    lines.associated += restriction("p1", sign, "p2")
    return lines


def _pooled(cells: int, lost: int, flat: bool) -> str:
    """The concentration of so many cells together. Independence takes 1 off for each that it ties."""
    return str(cells - lost) if flat else f"{cells}*a - {lost}" if lost else f"{cells}*a"


def _prior(name: str, size: int, each: str) -> str:
    if size == 2:
        return f"{name} ~ Beta({each}, {each})"
    return f"{name} ~ Dirichlet({listed([each] * size) if size < 5 else f'repeat({each}, {size})'})"


def _observed(name: str, counts: Sequence[str], total: str, chances: str, lines: Lines) -> str:
    if len(counts) == 2:
        return f"{counts[0]} ~ Binomial({total}, {chances})"
    lines.definitions.append(f"{name} = {listed(counts)}")
    return f"{name} ~ Multinomial({total}, {chances})"
