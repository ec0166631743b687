"""What --claim, --rounded-inputs and --cross-check add to a report."""

from dataclasses import replace

from symbayes.analyses.answer import Options, digits_of, wanted
from symbayes.analyses.claims import holds, within
from symbayes.analyses.claims_diagnosis import diagnosis
from symbayes.analyses.claims_rounding import Range, RoundedInputs, Value
from symbayes.analyses.question import Question
from symbayes.analyses.request import Request
from symbayes.errors import InputError, OutOfReach, Undefined
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.truth import NO, UNDECIDED, YES, Truth
from symbayes.read.numbers import Unknown
from symbayes.read.printed import Printed, read_claims
from symbayes.report import Check, Quantity, Report, Table

_SHORT_FRACTION_BITS = 100
_RANGE_DIGITS = 6


class Checker:
    """Reads the claims at once, so that a bad one is refused before any long work."""

    def __init__(self, request: Request, question: Question, evaluator: Evaluator, options: Options) -> None:
        if any(isinstance(value, Unknown) for value in question.facts.data.values()):
            raise InputError("A formula in symbols has no value to check. Give numbers for the data.")
        self.request, self.question, self.evaluator, self.options = request, question, evaluator, options
        self.claims = [*read_claims(options.get("claims") or ())]
        self.claimed = wanted(question, [name for name, _ in self.claims], "--claim")
        self.rounded = RoundedInputs(request) if options.get("rounded_inputs") else None

    def added_to(self, report: Report) -> Report:
        report = replace(report, checks=(*report.checks, *(self.check(*claim) for claim in self.claims)))
        if self.rounded:
            report = self._with_ranges(report, self.rounded)
        if self.options.get("cross_check"):
            report = self.cross_checked(report, [*report, *self.claimed])
        return report

    def cross_checked(self, report: Report, names: list[str]) -> Report:
        from symbayes.analyses.crosscheck import cross_checked  # it loads SciPy

        return cross_checked(
            report, self.request, self.question, [*dict.fromkeys(names)], digits_of(self.options)
        )

    def check(self, name: str, printed: Printed) -> Check:
        target = self.question.targets[name]
        try:
            right = holds(printed, target.formula(), self.evaluator)
            true = self.evaluator.measure(target.formula(), max(printed.figures + 3, 6), target.label)
        except Undefined as error:
            return Check(name, printed.text, "undefined", "false", f"It does not exist: {_clause(error)}.")
        except OutOfReach as error:
            return Check(name, printed.text, "out of reach", "undecided", f"{_clause(error)}.")
        check = Check(name, printed.text, true, "holds")
        if right is YES:
            return check
        said = []
        if self.rounded and self.rounded.inputs:
            found = self.rounded.range(name)
            reached = _reached(printed, found)
            where = {YES: "It lies in", NO: "It lies outside", UNDECIDED: "It is on the edge of"}[reached]
            low, high = _ends(found, max(printed.figures + 2, _RANGE_DIGITS))
            said.append(f"{where} the range found for the rounded inputs, {low.decimal} to {high.decimal}.")
            if reached is not NO:
                return replace(check, verdict="holds" if reached is YES else "undecided", cause=said[0])
        if right is UNDECIDED:
            return replace(check, verdict="undecided", cause=_why_undecided(printed, true))
        if (
            printed.kind == "fraction"
            and true.fraction
            and true.fraction.height_bits() < _SHORT_FRACTION_BITS
        ):
            said.append(f"The true value is {true.fraction}.")
        said.append(diagnosis(name, printed, self.question, self.evaluator, self.request))
        return replace(check, verdict="false", cause=" ".join(said).strip())

    def _with_ranges(self, report: Report, rounded: RoundedInputs) -> Report:
        if not rounded.inputs:
            note = "No input is rounded: counts, fractions, priors and data files are taken as exact."
            return replace(report, notes=(*report.notes, note))
        names = [*self.claimed, *wanted(self.question, self.options.get("get", ()))]
        names = names or [self.question.result if self.question.result in report else next(iter(report))]
        undefined = {check.label for check in report.checks if isinstance(check.true, str)}
        ranges = {name: rounded.range(name) for name in names if name not in undefined}
        digits = min(digits_of(self.options), _RANGE_DIGITS + 2)
        rows = tuple((name, *_ends(found, digits)) for name, found in ranges.items())
        ends = (
            "have every input at an end"
            if all(r.at_corners for r in ranges.values())
            else "are not all at the ends"
        )
        note = (
            f"The inputs were taken as rounded: {', '.join(map(str, rounded.inputs))}. "
            f"The range comes from a search over them, whose extremes {ends}. "
            "Its values are attained; that none lies beyond them is not proved."
        )
        table = Table("Range over the rounded inputs", ("", "lowest", "highest"), rows)
        return replace(report, tables=(*report.tables, table), notes=(*report.notes, note), bare=False)


def _ends(found: Range, digits: int) -> tuple[Quantity, Quantity]:
    def end(value: Value) -> Quantity:
        decimal = value[1].measure(value[0], digits)
        return replace(decimal, status="estimated", fraction=None, closed_form=None)

    return end(found.lowest), end(found.highest)


def _reached(printed: Printed, found: Range) -> Truth:
    """Whether the claim meets the range. A continuous result takes every value between its ends."""
    if printed.kind in ("inf", "-inf"):
        return holds(printed, *(found.highest if printed.kind == "inf" else found.lowest))
    low_enough = within(replace(printed.span, low=None), *found.lowest, printed.figures)
    return low_enough & within(replace(printed.span, high=None), *found.highest, printed.figures)


def _why_undecided(printed: Printed, true: Quantity) -> str:
    if true.status == "estimated" and printed.kind != "fraction":
        return "The value is an estimate, and its error is too large to settle this claim."
    if printed.kind == "fraction":
        return "The fraction agrees with every digit reached, but no digits can prove it equal."
    if true.shortfall:
        return f"Too few digits were reached: {_clause(true.shortfall)}."
    return "The value cannot be told from the edge of the claim."


def _clause(sentence: object) -> str:
    return str(sentence).rstrip(".")
