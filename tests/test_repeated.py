"""batch, sweep, sequential and design, against fractions worked here and against single questions."""

import csv
import io
import random
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction as F
from itertools import accumulate, count
from math import comb

import pytest
from conftest import agrees
from distributed import Client
from mpmath import mp
from test_standard import jzs

import symbayes
from symbayes.cli import run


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
