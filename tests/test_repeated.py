"""batch, sweep, sequential and design, against fractions worked here and against single questions."""

import csv
import io
import random
import re
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction as F
from importlib import import_module
from itertools import accumulate, count
from math import comb

import pytest
from conftest import agrees
from distributed import Client
from mpmath import mp
from test_standard import jzs

import symbayes
from symbayes.cli import run
from symbayes.errors import OutOfReach
from symbayes.evaluate import quadrature


def beta(k, n):
    return F(1, (n + 1) * comb(n, k))


def coin(k, n):
    return beta(k, n) * 2**n


def rounded(decimal, true, digits):
    return abs(mp.mpf(decimal) / mp.mpmathify(true) - 1) < 5.1 * 10.0**-digits


def batch(tmp_path, capsys, text, command, *options, status=0):
    (file := tmp_path / "rows.csv").write_text(text)
    assert run(["batch", command, str(file), *options]) == status
    return [*csv.DictReader(io.StringIO(capsys.readouterr().out))]


@pytest.mark.parametrize(
    ("options", "digits"), [((), 15), (("--fast",), 8), (("--jobs", "1", "--digits", "24"), 24)]
)
def test_tables_keep_their_order_and_their_columns(options, digits, tmp_path, capsys):
    rng = random.Random(digits)
    sizes = [(rng.randint(1, 300), rng.randint(1, 300)) for _ in range(1500)]
    tables = [(rng.randint(0, m), m, rng.randint(0, n), n) for m, n in sizes]
    text = "id,k1,n1,k2,n2\n" + "".join(f"row {i},{j},{m},{k},{n}\n" for i, (j, m, k, n) in enumerate(tables))
    rows = batch(tmp_path, capsys, text, "proportions", *options)
    for i, (row, (j, m, k, n)) in enumerate(zip(rows, tables, strict=True)):
        assert row["id"] == f"row {i}"
        assert rounded(row["bf10"], beta(j, m) * beta(k, n) / beta(j + k, m + n), digits)
    assert ("estimated" in {row["bf10_status"] for row in rows}) == ("--fast" in options)


@pytest.mark.parametrize(("options", "digits"), [((), 15), (("--fast",), 8)])
def test_t_tests_from_ordinary_to_extreme(options, digits, tmp_path, capsys):
    rng = random.Random(1)
    tests = [(f"{rng.gauss(0, 3):.2f}", rng.randint(3, 500)) for _ in range(300)]
    tests[::50] = [("10000", 3), ("0", 2), ("-60", 10**6), ("900", 200), ("1e-9", 10**9), ("2.03", 80)]
    rows = batch(
        tmp_path, capsys, "t,n\n" + "".join(f"{t},{n}\n" for t, n in tests), "ttest", "--scale", "1", *options
    )
    for row in rows[::25]:
        assert rounded(row["bf10"], jzs(mp.mpf(row["t"]), int(row["n"]), mp.one), digits), row
    usual = "estimated" if options else "certified"
    assert sum(row["bf10_status"] == usual for row in rows) > 290


def test_a_bad_row_keeps_its_line_and_a_formula_stays_text(tmp_path, capsys):
    text = "name,k,n\n=1+1,7,10\nb,11,10\nc,,10\nd,1.9,10\ne,1,3\n"
    rows = batch(tmp_path, capsys, text, "binomial", status=2)
    assert [bool(row["error"]) for row in rows] == [False, True, True, True, False]
    assert rows[0]["name"] == "'=1+1"
    assert rounded(rows[4]["bf10"], coin(1, 3), 15)


def test_the_input_is_never_written_over(tmp_path, capsys):
    batch(tmp_path, capsys, "k,n\n1,2\n", "binomial", "--output", str(tmp_path / "rows.csv"), status=2)
    assert (tmp_path / "rows.csv").read_text() == "k,n\n1,2\n"


def on(executor):
    (table,) = symbayes.batch("binomial", {"k": range(41), "n": [40] * 41}, executor=executor).tables
    return all(rounded(row[2].decimal, coin(k, 40), 15) for k, row in zip(range(41), table.rows, strict=True))


def test_threads_run_a_batch():
    with ThreadPoolExecutor(3) as pool:
        assert on(pool)


def test_a_dask_cluster_runs_a_batch():
    with Client(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as client:
        assert on(client.get_executor())


def test_the_best_symmetric_prior_for_the_euro():
    def ln_bf(a):
        return mp.log(mp.beta(140 + a, 110 + a) / mp.beta(a, a) * 2**250)

    top = mp.findroot(
        lambda a: (
            mp.psi(0, 140 + a)
            + mp.psi(0, 110 + a)
            - 2 * (mp.psi(0, 250 + 2 * a) + mp.psi(0, a) - mp.psi(0, 2 * a))
        ),
        48,
    )
    report = symbayes.sweep("binomial", "140/250", prior="a,a", vary="a=1..1000")
    assert agrees(report["maximum.at"], top)
    assert agrees(report["maximum"], mp.exp(ln_bf(top)))
    assert agrees(report["crossing.1"], mp.findroot(ln_bf, 4))


def test_the_first_crossing():
    outcomes = [1, 0, 1, 1, 0, *[1] * 14, 0, 0]
    path = [coin(k, n) for n, k in enumerate(accumulate(outcomes), 1)]
    first = next(n for n, bf in enumerate(path, 1) if bf >= 20)
    report = symbayes.sequential("binomial", outcomes=outcomes)
    assert agrees(report["crossing"], first)
    assert all(rounded(row[-1].decimal, bf, 15) for row, bf in zip(report.tables[0].rows, path, strict=True))


def test_the_chances_of_a_design():
    report = symbayes.design("binomial", n=60, threshold=3)
    up, down = [k for k in range(61) if coin(k, 60) >= 3], [k for k in range(61) if coin(k, 60) <= F(1, 3)]
    assert agrees(report["decisive.H1"], F(len(up), 61))
    assert agrees(report["misleading.H1"], F(len(down), 61))
    assert agrees(report["misleading.H0"], F(sum(comb(60, k) for k in up), 2**60))


def test_the_least_size_that_reaches_a_goal():
    least = next(n for n in count(1) if sum(coin(k, n) >= 10 for k in range(n + 1)) >= F(3, 5) * (n + 1))
    assert agrees(symbayes.design("binomial", goal="0.6", threshold=10)["size"], least)


def two(data, first, second):
    return "\n".join(
        [data, "hypothesis A:", *(f"    {line}" for line in first), "hypothesis B:", f"    {second}"]
    )


CAUCHY = two("y = [2, 2, 2]", ["m ~ Cauchy(0, scale=1)", "y ~ Normal(m, sd=1)"], "y ~ Normal(0, sd=1)")


@pytest.mark.parametrize(("side", "first"), [(1, 3), (-1, 2)])
def test_a_threshold_next_to_a_factor(side, first):
    with mp.workdps(40):
        factor = mp.quad(lambda m: mp.exp(4 * m - m * m) / (1 + m * m) / mp.pi, [-20, -2, 0, 2, 4, 20])
        threshold = mp.nstr(factor * (1 + side * mp.mpf("1e-29")), 35)
    assert agrees(
        symbayes.sequential("compare", CAUCHY, threshold=threshold, get=["crossing"])["crossing"], first
    )


def test_an_exact_tie_reaches_the_threshold():
    assert coin(3, 3) == 2
    assert agrees(symbayes.sequential("binomial", outcomes=[1] * 5, threshold=2)["crossing"], 3)
    assert agrees(symbayes.design("binomial", n=3, threshold=2)["decisive.H1"], F(1, 2))
    assert agrees(symbayes.design("binomial", goal="1/2", threshold=2)["size"], 3)


def test_a_tie_that_cannot_be_decided_is_no_answer():
    model = two("y = [0, 0, 0]", ["y ~ Normal(0, sd=(sin(1)^2 + cos(1)^2)/2)"], "y ~ Normal(0, sd=1)")
    with pytest.raises(OutOfReach, match="after observation 2, the factor cannot be told from 4"):
        symbayes.sequential("compare", model, threshold=4, get=["crossing"])


def test_a_row_that_is_out_of_reach_may_be_the_first_crossing(monkeypatch):
    enclose = quadrature.enclose

    def starved(part, evaluator, bits):
        if not calls:
            calls.append(part)
        if part == calls[0]:
            raise OutOfReach("the work limit was reached")
        return enclose(part, evaluator, bits)

    calls = []
    monkeypatch.setattr(quadrature, "enclose", starved)
    with pytest.raises(OutOfReach, match="observation 1 may be the first decisive one"):
        symbayes.sequential("compare", CAUCHY, get=["crossing"])


def test_a_prior_list_as_long_as_the_data_is_not_cut():
    model = two(
        "y = [1, 2, 1]\na = [1, 1, 1]",
        ["p ~ Dirichlet(a)", "y ~ Categorical(p)"],
        "y ~ DiscreteUniform(1, 3)",
    )
    report = symbayes.sequential("compare", model, threshold="0.8,2")
    assert agrees(report["crossing"], 2)
    assert agrees(report["crossing.bf"], F(1, 3) * F(1, 4) * 9)


def test_lists_and_parameters_of_each_row_are_cut():
    lines = ["p[1..len(k)] ~ Beta(1, 1)", "k ~ Binomial(n, p)"]
    model = two("k = [1, 0, 4]\nhalf = [1, 2, 3]\nn = 2 * half", lines, "k ~ Binomial(n, 1/2)")
    path = accumulate([coin(1, 2), coin(0, 4), coin(4, 6)], lambda a, b: a * b)
    rows = symbayes.sequential("compare", model).tables[0].rows
    assert all(agrees(row[1], factor) for row, factor in zip(rows, path, strict=True))


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["b ~ Normal(0, sd=1)", "y ~ Normal(b * (x - mean(x)), sd=1)"], r"x runs along .* whole in 'mean\(x\)'"),
        (["b ~ Normal(mean(y), sd=1)", "y ~ Normal(b, sd=1)"], "y runs along"),
        (["m[1..3] ~ Normal(0, sd=1)", "y ~ Normal(m, sd=1)"], r"Write m\[1..len\(y\)\]"),
        (["b ~ Normal(0, sd=1)", "y ~ Normal(b * [1, 2, 3], sd=1)"], "cannot be cut"),
    ],
)  # fmt: skip
def test_a_model_with_no_one_meaning_for_its_first_rows_is_refused(lines, cause):
    with pytest.raises(symbayes.InputError, match=cause):
        symbayes.sequential("compare", two("y = [1, 2, 4]\nx = [1, 2, 3]", lines, "y ~ Normal(0, sd=1)"))


@pytest.mark.parametrize("digits", [1, 15])
@pytest.mark.parametrize("rechecked", [0, 10**5])
def test_a_size_is_a_whole_number_in_every_format(digits, rechecked, monkeypatch):
    monkeypatch.setattr(import_module("symbayes.analyses.design"), "MAX_RECHECKED", rechecked)
    report = symbayes.design("binomial", goal="0.3", threshold=10, digits=digits, get=["size", "decisive.H1"])
    size = report["size"].decimal
    assert sum(coin(k, int(size)) >= 10 for k in range(int(size) + 1)) >= F(3, 10) * (int(size) + 1)
    assert {q.status for q in report.values()} == {"exact" if rechecked else "estimated"}
    for form in ("text", "json", "csv", "markdown", "latex", "html"):
        assert re.search(rf"\b{size}\b(?!\.\d)", text := report.render(form))
        assert f"{size}.0" not in text


def test_a_list_in_an_optional_argument_is_cut():
    text = "y = [9, 1]\ns = [4, 2]\nhypothesis A:\n y ~ FisherF(2, 2, scale=s)\nhypothesis B:\n y ~ FisherF(2, 2)"
    first = symbayes.sequential("compare", text, threshold=2, get=["crossing.bf"])["crossing.bf"]
    assert float(first) == pytest.approx(4 / (4 + 9) ** 2 * (1 + 9) ** 2)
