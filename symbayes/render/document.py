"""What a report says and in what order, as blocks that each format prints in its own way."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from symbayes.notation import Label, symbols_of
from symbayes.render.blocks import Block, Equation, Figures, Grid, Heading, Paragraph, Style
from symbayes.render.layout import Node, Word
from symbayes.render.numerals import number
from symbayes.render.oneline import line
from symbayes.render.tables import checks, quantities, table, trimmed
from symbayes.render.typeset import statement, typeset
from symbayes.report import Quantity, Report, Step

_SHORT = 44  # a fraction of at most this many characters may end the headline


def document(report: Report, style: Style, files: Sequence[str] = ()) -> list[Block]:
    """`files` hold the figures of the report and then of each of its parts."""
    blocks: list[Block] = [Heading(report.title, 1)] if report.title else []
    blocks += [Paragraph(report.preface)] * bool(report.preface)
    blocks += _hypotheses(report)
    blocks += _derivation(report.steps, style)
    if report.steps and (report.headline or report.quantities):
        blocks.append(Heading("Result", 2))
    if report.headline and not any(_is_same(step, report.headline) for step in report.steps):
        blocks.append(_headline(report, report.headline, style))
    if report.conditions:
        blocks.append(Paragraph(f"{'; '.join(conditions(report))}.", "The formulas hold where:"))
    blocks += quantities(report.quantities, style)
    for each in report.tables:
        blocks += table(each)
    blocks += [Paragraph(verdict) for verdict in report.verdicts]
    blocks += [Figures(report.panels, *files[:1])] * bool(report.panels)
    blocks += checks(report.checks)
    blocks += [Paragraph(text, "Short of the digits asked for:") for text in shortfalls(report)]
    blocks += [Paragraph(note, "Note:") for note in report.notes]
    for i, part in enumerate(report.parts, 1):
        own = document(part, style, files[i : i + 1])
        blocks += [replace(b, level=b.level + 1) if isinstance(b, Heading) else b for b in own]
    return blocks


def conditions(report: Report) -> list[str]:
    return [line(statement(condition)) for condition in report.conditions]


def _is_same(step: Step, other: Step) -> bool:
    return (step.left, step.right, step.values) == (other.left, other.right, other.values)


def _is_outline(steps: tuple[Step, ...]) -> bool:
    """An outline names each rule and leaves out its reason."""
    return all(step.outline for step in steps)


def shortfalls(report: Report) -> Iterator[str]:
    """One line for each cause, with the quantities that it held back."""
    held: dict[str, list[str]] = {}
    for name, q in report.items():
        if q.shortfall:
            held.setdefault(q.shortfall, []).append(f"{q.label or name} has {q.digits}")
    return (
        f"{', '.join(names)}. {cause[0].upper()}{cause[1:].rstrip('.')}." for cause, names in held.items()
    )


def _hypotheses(report: Report) -> Iterator[Block]:
    rows = []
    for h in report.hypotheses:
        likelihood = h.likelihood if not (h.meaning and _is_outline(report.steps)) else ()
        rows.append((h.name, h.meaning, "\n".join((*h.priors, *likelihood))))
    if rows:
        yield Grid(("hypothesis", "meaning", "model"), tuple(rows), headed=False).without_empty_columns()


def _derivation(steps: tuple[Step, ...], style: Style) -> Iterator[Block]:
    outline = _is_outline(steps)
    for section, group in groupby(steps, lambda step: step.section):
        yield Heading(section or "Derivation", 2)
        said, left = Paragraph(""), None
        for step in group:
            lead = step.rule and f"{step.rule[0].upper()}{step.rule[1:].rstrip('.')}."
            words = Paragraph("" if outline and lead else step.reason, lead)
            if words not in (said, Paragraph("")):
                yield words
            yield Equation(typeset(step.left), tuple(_sides(step, style)), step.left == left)
            said, left = words, step.left


def _headline(report: Report, step: Step, style: Style) -> Equation:
    sides = list(_sides(step, style))
    label = step.left.name if isinstance(step.left, Label) else line(typeset(step.left))
    in_numbers = not isinstance(step.right, Quantity) and (step.values or not symbols_of(step.right))
    for q in report.values():
        if q.label == label and q.fraction is not None and in_numbers:
            value = number(q.fraction, full=True)
            if len(line(value)) <= _SHORT and line(value) != line(sides[-1][1]):
                sides.append(("=", value))
            break
    return Equation(typeset(step.left), tuple(sides))


def _sides(step: Step, style: Style) -> Iterator[tuple[str, Node]]:
    q = step.right
    if not isinstance(q, Quantity):
        yield step.relation, typeset(q, step.values, style.full)
    elif q.fraction is None:
        yield "≈" if q.status == "estimated" else step.relation, Word(q.decimal, "number")
    else:
        yield step.relation, number(q.fraction, style.full)
        if q.fraction.q != 1 or len(str(q.fraction)) > q.digits:
            yield "=", Word(trimmed(q), "number")
