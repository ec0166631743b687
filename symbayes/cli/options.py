"""The options that commands share. An option left out is None or False, and the API's default holds."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from symbayes.errors import InputError, excerpt

Format = Literal["text", "json", "latex", "markdown", "html", "csv"]

_FORMATS: dict[str, Format] = {
    ".json": "json",
    ".tex": "latex",
    ".md": "markdown",
    ".markdown": "markdown",
    ".html": "html",
    ".htm": "html",
    ".csv": "csv",
}
_NOT_WRITTEN = {
    ".pdf": "Write a .tex file and run pdflatex on it, or draw the plots with --plot.",
    ".png": "Draw the plots with --plot.",
    ".svg": "Draw the plots with --plot.",
    ".xlsx": "Write a .csv file.",
    ".docx": "Write a .html or .md file.",
}


def text_option(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help, show_default=False)


def flag(name: str, help: str) -> Any:
    return Option(name, help=help)


PriorOdds = Annotated[
    str | None, text_option("ODDS", "Prior odds of H1 to H0, as 3, 1/3 or 1:3. Default: 1.")
]
Alternative = Annotated[
    Literal["two-sided", "less", "greater"] | None, Option(help="What H1 says. Default: two-sided.")
]
Set = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="Replace a value of the model. Repeatable.")
]
Data = Annotated[str | None, text_option("FILE", "A table whose columns replace the model's lists.")]
Hypothesis = Annotated[str | None, text_option("NAME", "Take this hypothesis alone.")]


def assignments(settings: list[str] | None) -> dict[str, str] | None:
    """The values of `--set`, by name."""
    values: dict[str, str] = {}
    for setting in settings or ():
        name, _, value = (part.strip() for part in setting.partition("="))
        if not name or not value:
            raise InputError(f"--set {excerpt(setting)}: write NAME=VALUE, such as --set n=30.")
        if name in values:
            raise InputError(f"--set gives {excerpt(name)} twice. Keep one.")
        values[name] = value
    return values or None


@dataclass(frozen=True)
class Options:
    """What every command takes."""

    digits: Annotated[int | None, text_option("N", "Significant digits. Default: 15.")] = None
    steps: Annotated[
        Literal["none", "outline", "full"] | None, Option(help="How much of the derivation to show.")
    ] = None
    symbolic: Annotated[bool, flag("--symbolic", "Leave the data as symbols.")] = False
    get: Annotated[list[str] | None, text_option("NAME", "Print this quantity alone. Repeatable.")] = None
    claim: Annotated[
        list[str] | None, text_option("NAME=VALUE", "Check a printed number, to its last digit. Repeatable.")
    ] = None
    rounded_inputs: Annotated[
        bool, flag("--rounded-inputs", "Let each printed input range over its own rounding.")
    ] = False
    format: Annotated[Format | None, Option(help="Default: from --output's extension, else text.")] = None
    output: Annotated[Path | None, Option(metavar="FILE", help="Write the report here.", readable=False)] = (
        None
    )
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the plots to a PNG, SVG or PDF file.", readable=False)
    ] = None
    full: Annotated[bool, flag("--full", "Print long exact values whole.")] = False
    factor: Annotated[bool, flag("--factor", "Show exact fractions in prime factors.")] = False
    jeffreys: Annotated[bool, flag("--jeffreys", "Give the verdict on Jeffreys's scale too.")] = False
    engine: Annotated[
        Literal["auto", "mpmath"] | None, Option(help="auto proves digits with Arb; mpmath estimates them.")
    ] = None
    cross_check: Annotated[bool, flag("--cross-check", "Compare independent routes to each number.")] = False
    show_model: Annotated[bool, flag("--show-model", "Print a model file for this question.")] = False

    def chosen_format(self, default: Format = "text") -> Format:
        suffix = self.output.suffix.lower() if self.output else ""
        if suffix in _NOT_WRITTEN:
            raise InputError(f"--output does not write {suffix} files. {_NOT_WRITTEN[suffix]}")
        return self.format or _FORMATS.get(suffix, default)

    def keywords(self) -> dict[str, object]:
        """Those that were given and that the API takes, under its names."""
        ours = ("claim", "format", "output", "plot", "full", "factor")
        names = [name for name in vars(self) if name not in ours]
        plot = self.plot is not None or (self.chosen_format() == "html" and not self.show_model)
        return given({name: getattr(self, name) for name in names} | {"claims": self.claim, "plot": plot})


def given(keywords: dict[str, object]) -> dict[str, object]:
    return {name: value for name, value in keywords.items() if value is not None and value is not False}
