"""Every example of the manual runs, in a copy of examples/, and prints what the page says."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command

from symbayes.cli import run
from symbayes.cli.app import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def session(page):
    """Each command of a page, with what stands below it."""
    return [
        pair
        for block in blocks(page, "console")
        for pair in re.findall(r"\$ (.*)\n((?:(?!\$ ).*\n)*)", block)
    ]


def typed(line, shown, capsys):
    """What the terminal shows. `cat` of a file that is not there yet is how a page supplies one."""
    program, *words = shlex.split(line)
    if program == "cat":
        if not (file := Path(*words)).exists():
            file.write_text(shown)
        return file.read_text()
    assert program == "symbayes"
    words, file = (words[:-2], words[-1]) if words[-2:-1] == [">"] else (words, None)
    run(words)
    out, err = capsys.readouterr()
    if file:
        Path(file).write_text(out)
    return ("" if file else out) + err


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [*filter(session, PAGES)], ids=lambda page: page.name)
def test_commands(page, folder, capsys):
    for line, shown in session(page):
        printed = typed(line, shown, capsys)
        assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), f"$ {line}\n{printed}"


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "pycon")], ids=lambda page: page.name)
def test_python(page, folder):
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks(page, "pycon")), {}, page.name, None, 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_command_is_in_the_manual():
    manual = (ROOT / "docs/commands.md").read_text()
    assert [name for name in get_command(app).commands if f"`{name}" not in manual] == []


HELPED = [
    line
    for c in get_command(app).commands.values()
    for line in re.findall(r"^ *symbayes (.*)", c.help, re.MULTILINE)
]


@pytest.mark.parametrize("line", HELPED)
def test_an_example_in_the_help_lacks_at_most_the_users_file(line, folder, capsys):
    assert run(shlex.split(line.partition(" > ")[0])) in (0, 1) or "Check the path" in capsys.readouterr().err
