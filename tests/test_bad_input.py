"""Bad input gets a short message: no traceback, no hang, and nothing run as code."""

import os
import pickle
import random
import re
import resource
import shlex
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import flint
import pytest
from conftest import EXAMPLES, model
from mpmath import mp

import symbayes
from symbayes.cli import run
from symbayes.model.model import load
from symbayes.read.claims import read_document
from symbayes.read.tables import read_columns

MUTANTS = int(os.environ.get("MUTANTS", 60))
PIECES = [
    *"()[],=~:#\"'\\/^*-+.%;\t\n\0 09e−λ²",
    "inf",
    "1e400",
    "..",
    "9^9^9",
    "__import__('os')",
    "given",
    "nan",
    "1/0",
    "[]",
    "\ufeff",
]
ONE = "y = 1\nhypothesis H:\n    x ~ Uniform(0, 1)\n    y ~ Normal(x, sd=1)\n"


def mutants(text):
    for rng in map(random.Random, range(MUTANTS)):
        tokens = re.findall(r"\w+|\W", text)
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(tokens))
            tokens[at : at + rng.randint(0, 1)] = [rng.choice([rng.choice(PIECES), rng.choice(tokens), ""])]
        yield "".join(tokens)


@pytest.mark.parametrize("name", ["bacteria", "schools", "change_point", "blood_groups"])
def test_a_damaged_model_is_read_or_refused(name):
    refused = 0
    for text in mutants(re.sub("#.*", "", (EXAMPLES / f"{name}.bayes").read_text())):
        try:
            load(text, {})
        except symbayes.InputError as error:
            refused += 1
            assert len(str(error)) < 400
    assert refused > MUTANTS / 3


@pytest.mark.parametrize("line", ["proportions 1/30 3/10 --prior 0.5,2", "odds --prior 1:99 --bf 2.5e1 --claim posterior.H1=20%", "table --counts 1,29;3,7 --plan rows"])  # fmt: skip
def test_a_damaged_command_line_is_answered_or_refused(line, capsys):
    command, rest = line.split(" ", 1)
    for text in mutants(rest):
        assert run([command, *text.split(" "), "--get", "bf10"]) in (0, 1, 2)
        assert "fault" not in capsys.readouterr().err.replace("default", "")


@pytest.mark.parametrize(("name", "read"), [("model_comparison.toml", read_document), ("sleep.csv", lambda path: read_columns(path, ["first"]))])  # fmt: skip
def test_a_damaged_file_is_read_or_refused(name, read, tmp_path):
    readable = 0
    for text in mutants((EXAMPLES / name).read_text()):
        (tmp_path / name).write_text(text)
        with suppress(symbayes.InputError):
            readable += bool(read(tmp_path / name))
    assert readable > MUTANTS / 5


@pytest.mark.parametrize(
    ("line", "mention"),
    [("proportions 31/30 3/10", "31"), ("proportions 1.5/30 3/10", "1.5"), ("binomial 3/10 --null 1.2", "1.2"), ("table --counts '1.9,2;3,4'", "1.9"), ("correlation --r 1.1 --n 9", "1.1"), ("compare nowhere.bayes", "nowhere.bayes"), ("compare bacteria.bayes --set etta=1/5", "eta"), ("compare bacteria.bayes --set t=[0.5,2]", "0.5")],
)  # fmt: skip
def test_a_message_names_the_cause(line, mention, capsys, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    assert run(shlex.split(line)) == 2
    out, err = capsys.readouterr()
    assert not out and mention in err and len(err) < 300


@pytest.mark.parametrize(
    ("text", "mention"),
    [
        (ONE.replace("Uniform", "Unifrom"), "Uniform"),
        (ONE.replace("Normal(x, sd=1)", "Bernoulli(2 * x)"), "line 4"),
        (ONE + "hypothesis G:\n    y ~ Poisson(1)", "density"),
        ("z = 2\n" + ONE + "hypothesis G:\n    z ~ Normal(0, sd=1)", "same data"),
        (ONE.replace("Uniform(0, 1)", "Flat()") + "hypothesis G:\n    y ~ Normal(0, sd=1)", "improper"),
        ("y = __import__('os').getpid()\n" + ONE, "line 1"),
    ],
)
def test_a_model_that_makes_no_sense_is_refused(text, mention):
    with pytest.raises(symbayes.InputError, match=mention):
        symbayes.compare(text)


def test_every_limit_refuses_under_a_memory_cap(tmp_path):
    models = {"power": "a = 9^9^9^9\n", "literal": "a = 1e999999999999\n", "deep": f"a = {'(' * 101}1{')' * 101}\n", "long": "#" * 10**6 + "\n", "values": "a = repeat(1, 10^7 + 1)\n", "range": "a = [1..10^12]\n", "fine": ""}  # fmt: skip
    for name, text in models.items():
        (tmp_path / name).write_text(text + ONE)
    lines = [f"compare {name}" for name in models if name != "fine"]
    lines += ["laplace fine --order 21", "binomial 1/2 --digits 100001", f"binomial 1/{10**18 + 1}", "odds --bf 1e999999999999"]  # fmt: skip
    code = f"from symbayes.cli import run; print(*(run(line.split()) for line in {lines}))"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, timeout=120, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29)))  # fmt: skip
    assert done.stdout.split() == ["2"] * len(lines), done.stderr
    assert done.stderr.count("limit") == len(lines), done.stderr


@pytest.mark.parametrize(
    "line", ["compare bacteria.bayes --digits 1500", "binomial 30000/100001 --prior 1/3,1/7 --digits 100000"]
)
def test_ctrl_c_ends_long_work_without_a_traceback(line):
    code = "import sys, symbayes.analyses.compare; from symbayes.cli import main; print(flush=True); main()"
    words = [sys.executable, "-c", code, *line.split()]
    with subprocess.Popen(words, cwd=EXAMPLES, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        with suppress(subprocess.TimeoutExpired):
            process.wait(1.5)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60) == (b"", b"")
        assert process.returncode in (130, -signal.SIGINT)


def test_threads_share_nothing_and_leave_the_precision_alone():
    def evidence(digits):
        return symbayes.compare(
            "y = 1\nhypothesis H:\n    x ~ Uniform(0, 1)\n    y ~ Bernoulli(sin(x))", digits=digits
        )

    before = mp.prec, flint.ctx.prec
    with ThreadPoolExecutor(4) as pool:
        reports = [*pool.map(evidence, [10, 90, 25, 60] * 2)]
    assert (mp.prec, flint.ctx.prec) == before
    with mp.workdps(120):
        for report in reports:
            found = pickle.loads(pickle.dumps(report))["evidence.H"]
            assert found.decimal == mp.nstr(1 - mp.cos(1), found.digits, strip_zeros=False)


@pytest.mark.parametrize(
    ("data", "lines"),
    [
        ("y = 1", "; ".join(["a0 ~ Normal(0, sd=1)", *(f"a{i + 1} = sin(a{i}) + cos(a{i})" for i in range(40)), "y ~ Normal(a40, sd=1)"])),
        ("x = repeat(10, 100000)^900000; y = 1", "y ~ Normal(0, sd=1)"),
    ],
)  # fmt: skip
def test_a_model_that_would_not_end_is_refused(data, lines):
    with pytest.raises(symbayes.InputError, match="limit"):
        symbayes.compare(model(data, lines))


def shell(line, folder):
    command = f"{sys.executable} -m symbayes {line}"
    return subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize(
    "line", ["odds --prior 1 --bf 2 >&-", "--help >/dev/full", "odds 2>/dev/full", "batch binomial - --output in.csv <in.csv"]
)  # fmt: skip
def test_a_stream_that_cannot_be_used(line, tmp_path):
    (tmp_path / "in.csv").write_text(rows := "k,n\n1,2\n")
    done = shell(line, tmp_path)
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert (tmp_path / "in.csv").read_text() == rows


def test_a_process_that_is_told_to_end_leaves_no_draft(tmp_path):
    code = "import os, pathlib, symbayes.cli.files as f\nwith f.whole_file(pathlib.Path('a')): os.kill(os.getpid(), 15)"
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == -signal.SIGTERM
    assert not [*tmp_path.iterdir()]


@pytest.mark.parametrize("name", ["../private", "link"])
def test_a_claims_file_reads_only_its_own_folder(name, tmp_path):
    (tmp_path / "private").write_text("a secret line\n")
    (folder := tmp_path / "audit").mkdir()
    (folder / "link").symlink_to(tmp_path / "private")
    (folder / "c.toml").write_text(
        f'version = 1\n[[entry]]\ncommand = "compare {name}"\nprinted.bf10 = "1"\n'
    )
    [check] = symbayes.verify(folder / "c.toml").checks
    assert check.verdict == "error" and "outside" in check.cause
