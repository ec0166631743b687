"""Whole reports in each format."""

import csv
import json
import re
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser
from io import StringIO

import pytest
import sympy as sp
from flint import fmpq, fmpz
from markdown_it import MarkdownIt

from symbayes.errors import InputError
from symbayes.notation import Datum, Factorial, Label, Ratio
from symbayes.render import FORMATS, render
from symbayes.render.characters import cells, in_ascii
from symbayes.render.plots import figure, picture
from symbayes.render.records import csv_cell
from symbayes.render.text import asides
from symbayes.report import Check, Curve, Hypothesis, Panel, Quantity, Report, Step, Surface, Table


def exact(label, decimal, p, q=1):
    return Quantity("exact", decimal, 15, fraction=fmpq(p, q), label=label)


def beta_integral(k, n):
    return Ratio(Factorial(k) * Factorial(n - k), Factorial(n + 1))


k1, n1, k2, n2 = map(Datum, ["k1", "n1", "k2", "n2"])
FORMULA = Ratio(beta_integral(k1, n1) * beta_integral(k2, n2), beta_integral(k1 + k2, n1 + n2))
VALUES = {
    part: fmpq(int(part.xreplace({k1: 1, n1: 30, k2: 3, n2: 10})))
    for (part,) in (factorial.args for factorial in FORMULA.atoms(Factorial))
}
BF = exact("BF10", "3.05228901922450", 374699, 122760)
VACCINE = Report(
    "",
    {
        "bf10": BF,
        "pearson.chi2": exact("Pearson χ²", "5.92592592592593", 160, 27),
        "pearson.p": Quantity("exact", "0.0149196965", 9, closed_form=sp.erfc(sp.sqrt(sp.Rational(80, 27)))),
    },
    (Hypothesis("H1", "the two rates differ", ("f1, f2 ~ Beta(1, 1)",)),),
    Step("", "", Label("BF10"), FORMULA, values=VALUES),
)
ODD = r"<b>&$x$ 5% #_{\input}^~|*[é中]" + "\x1b[2J\u202e"
ODD_REPORT = Report(
    ODD,
    {"x": replace(BF, label=ODD, shortfall=ODD)},
    (Hypothesis(ODD, ODD, (ODD, ODD)),),
    steps=(Step(ODD, ODD, Label(ODD), sp.Symbol(ODD) ** 2, ODD),),
    tables=(Table(ODD, (ODD, ODD), ((ODD, BF), ("[1]", "*"))),),
    verdicts=(ODD,),
    checks=(Check(ODD, ODD, ODD, "false", ODD),),
    notes=(ODD,),
)


def alone(quantity):
    return Report("", {"x": quantity})


def test_the_first_screen():
    assert render(VACCINE) == (
        "H1   the two rates differ   f1, f2 ~ Beta(1, 1)\n"
        "\n"
        "          1! 29!   3! 7!\n"
        "          ────── · ─────\n"
        "           31!      11!     374699\n"
        "  BF10 = ──────────────── = ──────\n"
        "              4! 36!        122760\n"
        "              ──────\n"
        "               41!\n"
        "\n"
        "               exact           numeric\n"
        "  BF10         374699/122760   3.05228901922450\n"
        "  Pearson χ²   160/27          5.92592592592593   p = 0.0149\n"
    )


def test_steps_with_one_left_side_continue():
    steps = (
        Step("first", "Why.", Label("BF10"), k1 + k2),
        Step("second", "", Label("BF10"), exact("", "4.0", 4)),
    )
    text = render(Report("", {}, steps=steps))
    assert "First. Why.\n\n  BF10 = k₁ + k₂\n" in text
    assert text.endswith("\n       = 4\n")


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("status", ["certified", "estimated"])
@pytest.mark.parametrize("digits", [5, 200])
def test_the_status_is_in_sight(format, status, digits):
    q = Quantity(status, "0." + "7" * digits, digits)
    assert status in render(alone(q), format)
    assert status in render(Report("", {}, tables=(Table("", ("a", "b"), ((BF, q),), main=True),)), format)


@pytest.mark.parametrize("digits", [50, 74, 1000, 100_000])
def test_a_long_decimal_folds_and_loses_no_digit(digits):
    decimal = "1." + ("0123456789" * 10_000)[: digits - 1] + "e+427"
    q = Quantity("certified", decimal, digits, label="P(D | two)")
    for report in (alone(q), Report("", {}, steps=(Step("", "", Label("Z"), q),))):
        text = render(report)
        assert max(map(cells, text.splitlines())) <= 80
        assert decimal in re.sub(r"\s", "", text)


def test_a_long_fraction_is_abbreviated_unless_asked_for():
    report = alone(exact("BF10", "3.33333333333333e+4999", fmpz(10) ** 5000, 3))
    assert "100…/3 (5001/1 digits)" in render(report)
    full = render(report, full=True)
    assert f"1{'0' * 5000}/3" in re.sub(r"\s", "", full)
    assert max(map(cells, full.splitlines())) <= 80
    assert "2⁵⁰⁰⁰ · 5⁵⁰⁰⁰" in render(report, factor=True)
    assert json.loads(render(report, "json"))["quantities"]["x"]["exact"] == f"1{'0' * 5000}/3"


def test_a_wide_table_is_printed_in_parts():
    header = ("row", *(f"column{i}" for i in range(9)))
    text = render(Report("", {}, tables=(Table("Wide", header, (("first", *[BF] * 9),)),)))
    assert max(map(cells, text.splitlines())) <= 80
    assert (text.count(BF.decimal), text.count("first")) == (9, 3)


def test_bare_decimals_leave_the_rest_to_standard_error():
    guess = Quantity("estimated", "0.25", 2, shortfall="the work limit was reached")
    report = replace(VACCINE, quantities={"bf10": BF, "z": guess}, bare=True)
    assert render(report) == "3.05228901922450\n0.25\n"
    assert "z is estimated" in asides(report)[0]
    assert "work limit" in asides(report)[1]


def test_json():
    record = json.loads(render(VACCINE, "json"))
    assert record["schema"] == 1
    assert record["quantities"]["bf10"] == {
        "status": "exact",
        "exact": "374699/122760",
        "decimal": "3.05228901922450",
        "digits": 15,
        "label": "BF10",
    }
    assert record["headline"]["right"] == "(1!·29!/31!)·(3!·7!/11!)/(4!·36!/41!)"
    assert json.loads(render(ODD_REPORT, "json"))["notes"] == [ODD]


def test_csv():
    rows = list(csv.reader(StringIO(render(VACCINE, "csv"))))
    assert rows[:2] == [
        ["name", "status", "exact", "decimal"],
        ["bf10", "exact", "374699/122760", BF.decimal],
    ]
    for formula in ("=1+1", "+A1", "-2+3", "@SUM(A1)", " =1"):
        assert csv_cell(formula) == "'" + formula
    assert [csv_cell(text) for text in ("-2.5", "-1e-3", "a=b")] == ["-2.5", "-1e-3", "a=b"]


@pytest.mark.parametrize("format", FORMATS)
def test_no_control_character_gets_through(format):
    assert render(ODD_REPORT, format).replace("\n", "").replace("\xa0", " ").isprintable()


def tags_and_text(page):
    tags, text = set(), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.handle_data = text.append
    parser.feed(page)
    return tags, "".join(text)


def test_users_text_stays_text_in_html_and_markdown():
    markdown = MarkdownIt("commonmark").enable("table").render(render(ODD_REPORT, "markdown"))
    for page in (render(ODD_REPORT, "html"), markdown):
        tags, text = tags_and_text(page)
        assert not tags & {"b", "a", "em"}
        assert text.count(ODD.partition("\x1b")[0]) >= 16


def test_the_page_holds_its_mathematics_and_plots():
    page = render(replace(VACCINE, panels=(PANELS[0],)), "html")
    assert {"math", "mfrac", "table", "svg"} <= tags_and_text(page)[0]
    assert not re.search(r'(src|href)="[^#]|@import', page)


def test_latex_is_ascii_and_runs_none_of_the_users_text():
    source = render(ODD_REPORT, "latex")
    assert source.isascii()
    assert r"\input" not in source
    assert "documentclass" not in source


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_and_stays_on_the_page(tmp_path):
    thetas = sp.symbols("theta1:60")
    long = exact("BF10", "3." + "3" * 4999 + "e+4999", fmpz(10) ** 5000, 3)
    wide = Step("wide", "", Label("Z"), sp.Mul(*map(Factorial, thetas)) / sp.Add(*thetas))
    report = replace(ODD_REPORT, quantities={"x": long}, steps=(*ODD_REPORT.steps, VACCINE.headline, wide))
    (tmp_path / "x.tex").write_text(render(report, "latex", standalone=True, full=True))
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "x.tex"], cwd=tmp_path, capture_output=True, input=b""
    )
    assert done.returncode == 0, done.stdout[-600:]
    assert all(float(points) < 10 for points in re.findall(rb"Overfull .*?\(([\d.]+)pt", done.stdout))


def test_text_for_a_terminal_without_unicode():
    assert in_ascii("λ₁² ≤ 10⁴ − χ²") == "lambda1^2 <= 10^4 - chi^2"
    assert "BF10 = (1!*29!/31!)*(3!*7!/11!)/(4!*36!/41!) = 374699/122760" in in_ascii(
        render(VACCINE, flat=True)
    )


def test_an_unknown_format():
    with pytest.raises(InputError, match="Did you mean latex"):
        render(VACCINE, "late")


X = (0.1, 0.5, 0.9)
PANELS = (
    Panel(
        r"$\nonsense$",
        "f",
        "density",
        (Curve("_hidden", X, (1, 2, 1), shaded=(0.2, 0.8)),),
        x_marks=((0.5, "$"),),
    ),
    Panel("surface", "a", "b", surface=Surface("L", X, X, ((1, 2, 3), (2, 3, 4), (1, 1, float("nan"))))),
    Panel("bars", "", "", bars=(("one", "fit", 0.1), ("one", "Occam", 0.01)), log_y=True),
)


@pytest.mark.parametrize(("format", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_pictures(format, start):
    assert picture(PANELS if format == "png" else PANELS[:1], format).startswith(start)


def test_a_plot_shows_its_data_and_labels():
    axes = figure(PANELS[:1]).axes[0]
    assert list(axes.lines[0].get_ydata()) == [1, 2, 1]
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["_hidden"]


def test_no_number_of_a_tight_table_is_cut():
    evidence = exact("posterior odds H1:H0", "9.99999998000000e-19", 1, (10**9 + 1) ** 2)
    text = render(Report("", {"a": evidence, "b": Quantity("certified", "0.000765777094652889", 15)}))
    assert "1/1000000002000000001 " in text


def test_an_outline_names_its_rules_and_the_headline_is_not_repeated():
    step = replace(VACCINE.headline, rule="data put in", reason="Because.", outline=True)
    text = render(replace(VACCINE, steps=(step,)))
    assert ("Data put in." in text, "Because" in text, text.count("1! 29!")) == (True, False, 1)


def test_powers_in_prose_are_raised():
    report = Report("", {}, notes=("t^(a − 1) and x^2",))
    assert "t<sup>a − 1</sup> and x<sup>2</sup>" in render(report, "html")
    assert r"x\textsuperscript{2}" in render(report, "latex")
