import json
import shlex
from decimal import Context
from fractions import Fraction
from pathlib import Path

import pytest
from mpmath import mp

from symbayes.cli import run

EXAMPLES = Path(__file__).parent.parent / "examples"


def agrees(quantity, true):
    """It is proved, and is this fraction or this longer decimal correctly rounded. A float is good to 1e-9."""
    q = quantity if isinstance(quantity, dict) else vars(quantity) | {"exact": str(quantity.fraction)}
    assert q["status"] in ("exact", "certified")
    if isinstance(true, Fraction | int):
        return Fraction(q["exact"]) == true
    if isinstance(true, float):
        return float(q["decimal"]) == pytest.approx(true, rel=1e-9, abs=0)
    rounded = Context(prec=q["digits"], Emin=-(10**9), Emax=10**9).create_decimal
    return q["digits"] >= 15 and rounded(q["decimal"]) == rounded(
        true if isinstance(true, str) else mp.nstr(true, 40)
    )


@pytest.fixture(autouse=True)
def thirty_digits():
    with mp.workdps(30):
        yield


@pytest.fixture
def ask(capsys, monkeypatch):
    """A command line's JSON report, run in examples/."""
    monkeypatch.chdir(EXAMPLES)

    def report(line, status=0):
        assert run([*shlex.split(line), "--format", "json"]) == status
        return json.loads(capsys.readouterr().out)

    return report


@pytest.fixture
def check(ask):
    def against(line, expected):
        found = ask(line + "".join(f" --get {name}" for name in expected))["quantities"]
        assert {name: found[name] for name, true in expected.items() if not agrees(found[name], true)} == {}

    return against


def model(data, *hypotheses):
    """A model's text, with the hypotheses A, B, … and `; ` between its lines."""
    parts = (f"hypothesis {name}:;     {lines.replace('; ', ';     ')}" for name, lines in zip("ABC", hypotheses, strict=False))  # fmt: skip
    return "; ".join([data, *parts]).replace("; ", "\n") + "\n"
