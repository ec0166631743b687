"""symbayes beside its peers, with the answers compared. Arguments choose contests by name."""

import csv
import io
import math
import random
import shutil
import subprocess
import sys
from functools import partial
from importlib.util import find_spec

import mpmath as mp
from timing import EXAMPLES, SYMBAYES, best, call, clocked, process

WAITS = ["1.2", "2.1", "3.4", "4.1", "7", "11"]
SAMPLE = 2000  # a slow peer is timed on so many of the rows, without its start
R = "suppressMessages(library(BayesFactor));"
INSTALL = {
    "BayesFactor": "apt-get install r-cran-bayesfactor",
    "PARI/GP": "apt-get install pari-gp",
    "pingouin": '.venv/bin/pip install --editable ".[bench]"',
}


def installed(peer):
    if peer == "BayesFactor":
        return shutil.which("Rscript") and not subprocess.run(["Rscript", "-e", R], check=False).returncode
    return shutil.which("gp") if peer == "PARI/GP" else find_spec(peer.lower())


def agreement(ours, theirs):
    """The significant digits on which the worst pair agrees."""
    with mp.workdps(1100):
        gap = max(abs(mp.mpf(b) / mp.mpf(a) - 1) for a, b in zip(ours, theirs, strict=False))
        return int(-mp.log10(gap)) if gap else "all"


def cold():
    formula = 'contingencyTableBF(matrix(c(1, 3, 29, 7), 2), "indepMulti", "rows")'
    ours, text, _ = best(7, process, SYMBAYES, "proportions", "1/30", "3/10")
    theirs, bf, _ = best(7, process, "Rscript", "-e", f"{R} cat(sprintf('%.17g', as.vector({formula})))")
    found = next(line.split()[-1] for line in text.splitlines() if line.startswith("  BF10  "))
    return ours, theirs, agreement([found], [bf])


def table_rows(count):
    def group():
        n = rng.randint(10, 500)
        return f"{round(n * rng.uniform(0.1, 0.5))},{n}"

    rng = random.Random(count)
    return ["k1,n1,k2,n2", *(f"{group()},{group()}" for _ in range(count))]


def t_rows(count):
    rng = random.Random(count)
    return [
        "t,n,n2",
        *(f"{rng.gauss(0, 2):.3f},{rng.randint(5, 200)},{rng.randint(5, 200)}" for _ in range(count)),
    ]


def batch(rows, *words):
    """A whole process. It uses every core, where the peers use one; `taskset 1` evens that."""
    run = partial(process, stdin="\n".join(rows))
    seconds, text, _ = best(3, run, SYMBAYES, "batch", *words, "-")
    return seconds, [row["bf10"] for row in csv.DictReader(io.StringIO(text))]


def r_batch(rows, body):
    script = (
        f'{R} d <- read.csv(file("stdin")); f <- function({rows[0]}) {body};'
        'time <- system.time(bf <- do.call(mapply, c(f, d)))[["elapsed"]];'
        'cat(time, sprintf("%.17g", exp(bf)))'
    )
    seconds, *found = process("Rscript", "-e", script, stdin="\n".join(rows[: SAMPLE + 1]))[1].split()
    return float(seconds) * (len(rows) - 1) / SAMPLE, found


def tables():
    rows = table_rows(50_000)
    body = 'contingencyTableBF(matrix(c(k1, k2, n1 - k1, n2 - k2), 2), "indepMulti", "rows")@bayesFactor$bf'
    (ours, found), (theirs, other) = batch(rows, "proportions"), r_batch(rows, body)
    return ours, theirs, agreement(found, other)


def t_tests():
    rows = t_rows(10_000)
    (ours, found), (theirs, other) = batch(rows, "ttest"), r_batch(rows, "ttest.tstat(t, n, n2)$bf")
    return ours, theirs, agreement(found, other)


def fast_t_tests():
    from pingouin import bayesfactor_ttest

    rows = t_rows(200_000)
    sample = [(float(t), int(n), int(n2)) for t, n, n2 in csv.reader(rows[1 : 10 * SAMPLE + 1])]
    ours, found = batch(rows, "ttest", "--fast")
    theirs, other = best(3, clocked, lambda: [bayesfactor_ttest(*row, r=0.5**0.5) for row in sample])
    return ours, theirs * (len(rows) - 1) / len(sample), agreement(found, other)


def evidence(name, waits, digits=15):
    import symbayes

    report = symbayes.compare(
        EXAMPLES / "bacteria.bayes", data={"t": waits}, digits=digits, get=[f"evidence.{name}"]
    )
    assert report[f"evidence.{name}"].status == "certified"
    return report[f"evidence.{name}"].decimal


def by_mpmath(digits):
    """In ln λ, split by hand."""

    def f(u):
        x = mp.exp(-u)
        e = mp.exp(-x)
        return x**5 * mp.exp(-total * x) / (e - e**20) ** 6

    with mp.workdps(digits + 5):
        total = mp.mpf("28.8")
        return str(mp.quad(f, mp.linspace(mp.log("0.05"), mp.log(80), 5)) / mp.mpf("79.95"))


def by_pari(digits):
    script = f"""default(realprecision, {digits + 5});
        f(u) = my(x = exp(-u), e = exp(-x)); x^5 * exp(-144/5 * x) / (e - e^20)^6
        a = log(1/20); h = log(1600) / 4; start = getwalltime(); nodes = intnuminit(0, 1);
        v = sum(i = 0, 3, intnum(u = a + i * h, a + (i + 1) * h, f(u), nodes)) * 20 / 1599;
        print((getwalltime() - start) / 1000.); print(v)"""
    seconds, value = process("gp", "-q", "-s", "1G", stdin=script)[1].replace(" E", "e").split()[-2:]
    return float(seconds), value


def one_species(digits):
    times = 3 if digits < 500 else 1
    ours, found = best(times, call, evidence, ("one", ["2", "3"]), "one", WAITS, digits)
    rivals = best(times, by_pari, digits), best(times, call, by_mpmath, (15,), digits)
    return ours, min(seconds for seconds, _ in rivals), agreement([found] * 2, [value for _, value in rivals])


def by_dblquad(waits):
    """Scaled by its peak. Short data are quicker in a loop, and long data in NumPy."""
    import numpy as np
    from scipy.integrate import dblquad

    ts = [*map(float, waits)]
    t = np.array(ts)

    def mass(x):
        return 2 * x * (math.exp(-1 / x) - math.exp(-20 / x))

    def short(x, y):
        a, b = mass(x), mass(y)
        return math.prod(math.exp(-s / x) / a + math.exp(-s / y) / b for s in ts)

    def log_likelihood(x, y):
        return np.log(np.exp(-t / x) / mass(x) + np.exp(-t / y) / mass(y)).sum()

    def long(x, y):
        return math.exp(log_likelihood(x, y) - peak)

    peak = max(log_likelihood(x, y) for x in (1, 2, 4, 8) for y in (4, 8, 16)) if len(t) > 30 else 0
    value, _ = dblquad(long if peak else short, 0.05, 80, 0.05, 80, epsabs=0, epsrel=1e-13)
    return str(value * mp.exp(peak) / 79.95**2)


def two_species(count):
    rng = random.Random(count)
    draws = (rng.expovariate(1 / rng.choice([2, 9])) for _ in range(9 * count))
    waits = WAITS if count == len(WAITS) else [f"{t:.2f}" for t in draws if 1 < t < 20][:count]
    ours, found = best(3, call, evidence, ("two", ["2", "3"]), "two", waits)
    theirs, other = best(3, call, by_dblquad, (["2"],), waits)
    return ours, theirs, agreement([found], [other])


def exact(j, k, n):
    import symbayes

    return symbayes.proportions((j, n), (k, n), get=["bf10"])["bf10"].exact


def by_sympy(j, k, n):
    from sympy import factorial

    def beta(k, n):
        return factorial(k) * factorial(n - k) / factorial(n + 1)

    return beta(j, n) * beta(k, n) / beta(j + k, 2 * n)


def fraction():
    (ours, found), (theirs, other) = (
        best(3, call, f, (2, 3, 9), 5000, 5050, 15000) for f in (exact, by_sympy)
    )
    return ours, theirs, "all" if found == other else 0


# The work, its peers, the target ratio, and the contest.
CONTESTS = [
    ("cold command", ["BayesFactor"], 2, cold),
    ("50,000 tables", ["BayesFactor"], 30, tables),
    ("10,000 t-tests", ["BayesFactor"], 4, t_tests),
    ("200,000 t-tests, fast", ["pingouin"], 5, fast_t_tests),
    ("1-D, 200 digits", ["PARI/GP", "mpmath"], 2, partial(one_species, 200)),
    ("1-D, 1,000 digits", ["PARI/GP", "mpmath"], 2, partial(one_species, 1000)),
    ("2-D, 6 waits", ["SciPy"], 2, partial(two_species, 6)),
    ("2-D, 200 waits", ["SciPy"], 2, partial(two_species, 200)),
    ("exact fraction", ["SymPy"], 10, fraction),
]

if __name__ == "__main__":
    print(f"{'work':22} {'peer':15} {'ours, s':>8} {'peer, s':>8} {'ratio':>6} {'target':>6} {'agreed':>6}")
    for work, peers, target, contest in CONTESTS:
        if sys.argv[1:] and not any(word in work for word in sys.argv[1:]):
            continue
        if missing := [peer for peer in peers if not installed(peer)]:
            print(f"{work:22} needs {missing[0]}: {INSTALL[missing[0]]}")
            continue
        ours, theirs, digits = contest()
        times = f"{ours:8.3g} {theirs:8.3g} {theirs / ours:6.1f}"
        print(f"{work:22} {', '.join(peers):15} {times} {target:6} {digits:>6}", flush=True)
