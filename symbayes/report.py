"""What a question comes to: plain data, which can be pickled and which the renderers only print."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from flint import fmpq, fmpz
from mpmath import mp
from sympy import Expr

from symbayes.errors import suggestion
from symbayes.notation import ordinary, rational
from symbayes.precision import bits_for, precision

Status = Literal["exact", "certified", "estimated"]
Dyadic = tuple[int, int]  # mantissa · 2^exponent; as a fraction, 10^(10^9) would not fit


@dataclass(frozen=True)
class Quantity:
    """A number, and how it was got."""

    status: Status
    decimal: str  # "3.05228901922450", "5.23e+427", "0" or "inf"
    digits: int  # the significant digits in `decimal`
    bounds: tuple[Dyadic, Dyadic] | None = None  # enclose the value; if estimated, only probably
    fraction: fmpq | None = None  # the value, if it is a rational of at most 100,000 digits
    closed_form: Expr | None = None  # the value, if it is exact and there is no `fraction`
    label: str = ""
    shortfall: str = ""  # what kept `digits` below those asked for
    conditions: tuple[Expr, ...] = ()  # of a formula in a caller's symbols: where it holds

    @property
    def exact(self) -> Expr | None:
        """The value as a SymPy expression, where a closed form is known."""
        if self.fraction is not None:
            return rational(self.fraction)
        return None if self.closed_form is None else ordinary(self.closed_form)

    @property
    def value(self) -> Any:
        """The decimal as an mpmath number."""
        mantissa, _, exponent = self.decimal.partition("e")
        if mantissa.endswith("inf"):
            return mp.mpf(mantissa)
        whole, _, places = mantissa.partition(".")
        with precision(bits_for(self.digits) + 32):  # FLINT parses past Python's 4,300 digits
            return int(fmpz(whole + places)) * mp.mpf(10) ** (int(exponent or 0) - len(places))

    def __float__(self) -> float:
        return float(self.decimal)


@dataclass(frozen=True)
class Step:
    """One line of a derivation: `left relation right`, and why."""

    rule: str  # the identity or the move, in a few words: "Beta integral"
    reason: str  # one sentence of plain text
    left: Expr
    right: Expr | Quantity  # a quantity shows as its fraction and its decimal
    section: str = ""  # consecutive steps of one section stand under this heading
    outline: bool = False  # shown by `--steps outline` too
    relation: str = "="  # or "≈", "∝"
    values: Mapping[Expr, fmpq] = field(default_factory=dict)  # printed in place of these subexpressions


@dataclass(frozen=True)
class Hypothesis:
    name: str
    meaning: str = ""  # "the two rates differ"
    priors: tuple[str, ...] = ()  # in the model language: "f ~ Beta(1, 1)", "given f1 < f2"
    likelihood: tuple[str, ...] = ()


Cell = str | Quantity


@dataclass(frozen=True)
class Table:
    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    main: bool = False  # the table is the result: it is what `--format csv` writes


@dataclass(frozen=True)
class Curve:
    label: str
    x: tuple[float, ...]
    y: tuple[float, ...]
    style: Literal["solid", "dashed", "dotted", "points"] = "solid"
    shaded: tuple[float, float] | None = None  # fill under the curve between these x
    group: str = ""  # curves of one group share a colour


@dataclass(frozen=True)
class Surface:
    label: str
    x: tuple[float, ...]
    y: tuple[float, ...]
    z: tuple[tuple[float, ...], ...]  # z[row of y][column of x]


@dataclass(frozen=True)
class Panel:
    """One set of axes of a plot."""

    title: str
    x_label: str
    y_label: str
    curves: tuple[Curve, ...] = ()
    surface: Surface | None = None
    bars: tuple[tuple[str, str, float], ...] = ()  # category, series, height
    x_marks: tuple[tuple[float, str], ...] = ()  # labelled vertical lines
    y_marks: tuple[tuple[float, str], ...] = ()
    log_x: bool = False
    log_y: bool = False


@dataclass(frozen=True)
class Check:
    """The outcome of a claim or of a cross-check."""

    label: str
    printed: str
    true: Cell
    verdict: Literal["holds", "false", "undecided", "error"]
    cause: str = ""


@dataclass(frozen=True)
class Report(Mapping[str, Quantity]):
    """The quantities by name, with all that is said about them."""

    title: str
    quantities: Mapping[str, Quantity]
    hypotheses: tuple[Hypothesis, ...] = ()
    headline: Step | None = None  # the one formula that stands above the numbers
    steps: tuple[Step, ...] = ()
    conditions: tuple[Expr, ...] = ()  # under which formulas in symbols hold, beside the model's own
    tables: tuple[Table, ...] = ()
    panels: tuple[Panel, ...] = ()
    verdicts: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()
    notes: tuple[str, ...] = ()
    model: str = ""  # a model file that gives the same result
    bare: bool = False  # only named quantities were asked for: text prints their decimals alone
    preface: str = ""  # words that stand under the title
    parts: tuple["Report", ...] = ()  # the worked examples of a handout

    def __getitem__(self, name: str) -> Quantity:
        if name not in self.quantities:
            raise KeyError(f"The report has no {name}. {suggestion(name, self.quantities)}")
        return self.quantities[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.quantities)

    def __len__(self) -> int:
        return len(self.quantities)

    @property
    def exit_status(self) -> int:
        verdicts = {check.verdict for check in self.checks}
        # A handout that shows up a false number has done its job; one with a part missing has not.
        verdicts |= {check.verdict for part in self.parts for check in part.checks} & {"error"}
        if verdicts & {"false", "error"}:
            return 1
        short = any(q.shortfall for report in (self, *self.parts) for q in report.values())
        return 3 if short or "undecided" in verdicts else 0

    def render(self, format: str = "text") -> str:
        """The report as text, json, latex, markdown, html or csv."""
        from symbayes.render import render

        return render(self, format)

    def __str__(self) -> str:
        return self.render()

    def _repr_markdown_(self) -> str:
        return self.render("markdown")
