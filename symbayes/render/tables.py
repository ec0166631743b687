"""Quantities, tables and checks as blocks, with the status of each number in sight."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, product

from flint import fmpq, fmpz
from sympy import preorder_traversal

from symbayes.render.blocks import Block, Digits, Entry, Equation, Grid, Heading, Paragraph, Style, plain
from symbayes.render.characters import WIDTH, cells, printable
from symbayes.render.layout import Node, Word
from symbayes.render.numerals import factored, number, rounded, sketch
from symbayes.render.typeset import typeset
from symbayes.report import Cell, Check, Quantity, Table

ROOM = WIDTH - 2
_STATISTICS = ("chi2", "f", "q")
_USUAL_DIGITS = 15  # whoever asks for more wants them in the p-values too
_WIDEST = 28  # an exact form in a table
_NARROWEST = 19
_WORDS = len("closed form")


def exact_form(q: Quantity, full: bool = True) -> Node | None:
    if q.fraction is not None:
        return number(q.fraction, full)
    return None if q.closed_form is None else typeset(q.closed_form, full=full)


def quantities(named: Mapping[str, Quantity], style: Style) -> Iterator[Block]:
    if not named:
        return
    forms = {name: _short_form(q) for name, q in named.items()}
    longest = max(_NARROWEST, *(len(q.decimal) for q in named.values()))
    for pairs, room in (*product((_p_values(named), {}), range(_WIDEST, _NARROWEST - 1, -1)), ({}, _WORDS)):
        entries = {name: _brief(q, forms[name], room) for name, q in named.items()}
        grid = _side_by_side(named, entries, pairs)
        # At the last, a long label may wrap, so long as no number does.
        if grid.fits(ROOM) or (room == _WORDS and max(grid.shares(ROOM)) >= longest):
            yield grid
            break
    else:
        entries = {name: _brief(q, forms[name], _WIDEST) for name, q in named.items()}
        yield from _one_below_another(named, entries)
    for name, q in named.items():
        sides = []
        if style.full and isinstance(entries[name], str) and (whole := exact_form(q)):
            sides.append(("=", whole))
        if style.factor and q.fraction is not None and q.fraction not in (0, 1):
            sides.append(("=", factored(q.fraction, style.full)))
        if sides:
            yield Equation(Word(printable(q.label or name)), tuple(sides))


def _short_form(q: Quantity) -> Node | None:
    many_parts = any(True for _ in islice(preorder_traversal(q.closed_form), 2 * _WIDEST, None))
    return None if many_parts else exact_form(q, full=False)


def _brief(q: Quantity, form: Node | None, room: int) -> Entry:
    """The exact form if it fits, words for it if it does not, and "" if there is none."""
    if form is not None and cells(plain(form)) <= room and "…" not in plain(form):
        return form
    if q.fraction is not None:
        return sketch(q.fraction, room) if room > _WORDS else "fraction"
    return "closed form" if q.status == "exact" else ""


def _p_values(named: Mapping[str, Quantity]) -> dict[str, str]:
    """The statistics whose p-value can stand beside them, sharing their status."""
    pairs = {}
    for name, q in named.items():
        test, _, kind = name.rpartition(".")
        p = named.get(f"{test}.p")
        if (
            kind in _STATISTICS
            and p is not None
            and p.status == q.status == "exact"
            and p.digits <= _USUAL_DIGITS
        ):
            pairs[name] = f"{test}.p"
    return pairs


def _side_by_side(
    named: Mapping[str, Quantity], forms: Mapping[str, Entry], pairs: Mapping[str, str]
) -> Grid:
    rows = []
    for name, q in named.items():
        if name not in pairs.values():
            remark: str = "" if q.status == "exact" else q.status
            if name in pairs:
                remark = f"p = {rounded(named[pairs[name]].decimal, 3)}"
            whole = q.fraction is not None and q.fraction.q == 1
            rows.append(
                (q.label or name, forms[name], Word(trimmed(q) if whole else q.decimal, "number"), remark)
            )
    return Grid(("", "exact", "numeric", ""), tuple(rows)).without_empty_columns()


def _one_below_another(named: Mapping[str, Quantity], forms: Mapping[str, Entry]) -> Iterator[Block]:
    for name, q in named.items():
        form = plain(forms[name])
        said = f"exact, {form}" if form else q.status
        yield Paragraph(
            f"{said}; {q.digits} digits" if q.decimal.lstrip("-") not in ("0", "inf") else said,
            f"{q.label or name}:",
        )
        yield Digits(q.decimal)


def table(source: Table) -> Iterator[Block]:
    """The table, in as many parts as its width calls for. Each part repeats the first column."""
    statuses = sorted({cell.status for row in source.rows for cell in row if isinstance(cell, Quantity)})
    covered = [status for status in statuses if status != "estimated"] or statuses
    title = f"{source.title} ({' or '.join(covered)})".strip() if covered else source.title
    count = max(map(len, (source.header, *source.rows)))
    rows = tuple(
        tuple(_entry(cell, covered) for cell in (*row, *[""] * (count - len(row)))) for row in source.rows
    )
    grid = Grid((*source.header, *[""] * (count - len(source.header))), rows, title, any(source.header))
    widths = [min(width, ROOM // 2 - 2) + 3 for width in grid.widths()]
    kept = [0]
    for column in range(1, count):
        if kept[1:] and sum(widths[i] for i in (*kept, column)) - 3 > ROOM:
            yield grid.columns(kept)
            grid, kept = replace(grid, title=""), [0]
        kept.append(column)
    if count:
        yield grid.columns(kept)


def _entry(cell: Cell, covered: Sequence[str]) -> Entry:
    if isinstance(cell, str):
        return cell
    return Word(trimmed(cell), "number") if cell.status in covered else f"{cell.decimal} ({cell.status})"


def trimmed(q: Quantity) -> str:
    """The decimal, without its trailing zeros if nothing follows them."""
    if q.fraction is not None and q.fraction.q == 1 and abs(q.fraction) < 10**_NARROWEST:
        return str(q.fraction)
    whole, point, places = q.decimal.partition(".")
    ends = places.isdigit() and q.fraction == fmpq(fmpz(whole + places), fmpz(10) ** len(places))
    return (whole + point + places.rstrip("0")).rstrip(".") if ends else q.decimal


def checks(outcomes: Sequence[Check]) -> Iterator[Block]:
    if not outcomes:
        return
    yield Heading("Checks", 2)
    rows = tuple((c.verdict, c.label, c.printed, _entry(c.true, ("exact", "certified"))) for c in outcomes)
    headed = any(check.printed for check in outcomes)
    yield Grid(("", "", "printed", "true"), rows, headed=headed).without_empty_columns()
    for check in outcomes:
        if check.cause:
            yield Paragraph(
                check.cause, f"{check.label}{f', printed {check.printed}' * bool(check.printed)}:"
            )
