"""The command line's own work, with a stand-in for the API that records how it is called."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest
import typer
from flint import fmpq

import symbayes
from symbayes import progress
from symbayes.cli import display, run
from symbayes.cli.app import app
from symbayes.cli.examples import bundled
from symbayes.cli.files import whole_file
from symbayes.errors import InputError, OutOfReach
from symbayes.report import Check, Curve, Panel, Quantity, Report

HALF = Quantity("exact", "0.500", 3, fraction=fmpq(1, 2), label="λ")
REPORT = Report("Title", {"x": HALF}, model="k = 1\n")


class Api:
    outcome = REPORT
    called = None

    def __call__(self, *arguments, **keywords):
        self.called = arguments, keywords
        if isinstance(self.outcome, BaseException):
            raise self.outcome
        return self.outcome


@pytest.fixture
def api(monkeypatch, tmp_path):
    stand_in = Api()
    for name in ("proportions", "binomial", "compare"):
        monkeypatch.setitem(vars(symbayes), name, stand_in)
    monkeypatch.chdir(tmp_path)
    return stand_in


def python(code, **how):
    return subprocess.run([sys.executable, "-c", code], **{"capture_output": True, "timeout": 60} | how)


def test_only_what_was_given_is_passed_on(api):
    assert run(["proportions", "1/30", "3/10"]) == 0
    assert api.called == (("1/30", "3/10"), {})
    run(
        ["compare", "m", "--set", "t = [1, 2]", "--digits", "0", "--get", "a", "--get", "b", "--claim", "a=1"]
    )
    assert api.called == (("m",), {"set": {"t": "[1, 2]"}, "digits": 0, "get": ["a", "b"], "claims": ["a=1"]})


@pytest.mark.parametrize(
    ("outcome", "status", "said"),
    [
        (replace(REPORT, checks=(Check("x", "0.4", HALF, "false"),)), 1, ""),
        (replace(REPORT, quantities={"x": replace(HALF, shortfall="limit")}), 3, ""),
        (InputError("Bad \x1b[2J."), 2, "Bad \\x1b[2J.\n"),
        (OutOfReach("Too far."), 3, "Too far.\n"),
        (KeyboardInterrupt(), 130, ""),
    ],
)
def test_exit_status(api, capsys, outcome, status, said):
    api.outcome = outcome
    assert run(["binomial", "1/2"]) == status
    assert capsys.readouterr().err == said


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        ("--digts 3", "--digits"),
        ("--digits many", "--digits"),
        ("--format pdf", "latex"),
        ("--set k", "NAME=VALUE"),
        ("--set k=1 --set k=2", "twice"),
        ("--output missing/x.txt", "no folder"),
        ("--output .", "folder"),
        ("--output x.pdf", "pdflatex"),
        ("--output ./m.bayes", "input"),
        ("--data d.csv --output d.csv", "input"),
        ("--plot x.gif", ".png"),
    ],
)
def test_bad_usage_is_refused_before_the_work(api, capsys, tmp_path, arguments, word):
    for name in ("m.bayes", "d.csv"):
        (tmp_path / name).write_text("kept")
    assert run(["compare", "m.bayes", *arguments.split()]) == 2
    said = capsys.readouterr().err
    assert word in said
    assert len(said.splitlines()) <= 2
    assert api.called is None
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept", "kept"]


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("x.TEX", "\\documentclass"),
        ("x.html", "<!DOCTYPE"),
        ("x.md", "## Title"),
        ("x.csv", "name,"),
        ("x", "Title"),
    ],
)
def test_the_extension_chooses_the_format(api, tmp_path, name, start):
    assert run(["binomial", "1/2", "--output", name]) == 0
    assert (tmp_path / name).read_text(encoding="utf-8").startswith(start)
    assert api.called[1] == ({"plot": True} if name == "x.html" else {})


def test_the_model_and_bare_numbers_stand_alone(api, capsys):
    run(["binomial", "1/2", "--show-model"])
    assert capsys.readouterr() == ("k = 1\n", "")
    api.outcome = Report("Title", {"x": Quantity("estimated", "0.5", 1)}, bare=True)
    run(["binomial", "1/2", "--get", "x"])
    assert capsys.readouterr() == ("0.5\n", "x is estimated, not proved.\n")


def test_a_plot(api, tmp_path):
    assert run(["binomial", "1/2", "--plot", "x.svg"]) == 2
    assert not list(tmp_path.iterdir())
    api.outcome = replace(REPORT, panels=(Panel("", "x", "y", (Curve("c", (0, 1), (0, 1)),)),))
    assert run(["binomial", "1/2", "--plot", "x.svg"]) == 0
    assert "<svg" in (tmp_path / "x.svg").read_text()


def test_a_file_is_written_whole_or_not_at_all(tmp_path):
    path, link = tmp_path / "out", tmp_path / "link"
    path.write_text("old")
    path.chmod(0o600)
    link.symlink_to(path)
    with pytest.raises(KeyboardInterrupt), whole_file(path) as file:
        file.write("half")
        raise KeyboardInterrupt
    assert (path.read_text(), sorted(tmp_path.iterdir())) == ("old", [link, path])
    with whole_file(link) as file:
        file.write("new")
    assert (path.read_text(), path.stat().st_mode & 0o777, link.is_symlink()) == ("new", 0o600, True)


@pytest.mark.parametrize(
    ("terminal", "patience", "shown"), [(True, 0, True), (True, 99, False), (False, 0, False)]
)
def test_progress_shows_only_for_long_work_on_a_terminal(monkeypatch, capsys, terminal, patience, shown):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr(display, "PATIENCE", patience)
    monkeypatch.setenv("TERM", "xterm")
    with display.showing_progress():
        progress.advance("integrating [a, b]", 3, 10)
    assert ("integrating [a, b]" in capsys.readouterr().err) == shown


def test_each_help_has_an_example(capsys):
    for name in typer.main.get_command(app).commands:
        assert run([name, "--help"]) == 0
        assert f"  symbayes {name}" in capsys.readouterr().out


def test_examples(capsys):
    assert run(["examples"]) == 0
    listed = capsys.readouterr().out
    assert "bacteria" in listed
    for name, path in bundled().items():
        assert name in listed
        assert run(["examples", name]) == 0
        assert capsys.readouterr().out == path.read_text(encoding="utf-8")
    assert run(["examples", "../pyproject.toml"]) == 2


def test_help_and_usage_errors_load_nothing_heavy():
    done = python(
        "import sys; from symbayes.cli import run\n"
        "print([run(a) for a in (['-h'], ['--version'], ['compare', '-h'], ['binomial'], ['nonsense'])])\n"
        "print({'sympy', 'rich', 'numpy', 'flint'} & set(sys.modules))"
    )
    assert done.stdout.decode().splitlines()[-2:] == ["[0, 0, 0, 2, 2]", "set()"]


def test_completion():
    words = {
        "_SYMBAYES_COMPLETE": "complete_bash",
        "COMP_WORDS": "symbayes binomial --steps o",
        "COMP_CWORD": "3",
    }
    assert python("from symbayes.cli import main; main()", env=os.environ | words).stdout.split() == [
        b"outline"
    ]


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    done = python(
        "from symbayes.cli import main; main()", capture_output=False, stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_real_run_on_a_stream_that_is_not_utf8():
    done = python(
        "import sys; from symbayes.cli import run\n"
        "run(['proportions', '1/30', '3/10']); print('JSON')\n"
        "run(['proportions', '1/30', '3/10', '--format', 'json'])\n"
        "assert not {'rich', 'matplotlib'} & set(sys.modules)",
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert done.returncode == 0, done.stderr
    text, record = done.stdout.decode("ascii").split("JSON")
    assert "chi^2" in text
    assert json.loads(record)["quantities"]["bf10"]["exact"] == "374699/122760"
