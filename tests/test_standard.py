"""The standard tests against R's BayesFactor, mpmath and SciPy, and at the inputs that break other tools."""

import csv
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pytest
from conftest import agrees
from mpmath import mp
from scipy import stats

import symbayes

with (Path(__file__).parent / "reference/bayesfactor.csv").open() as file:
    FROM_R = {row["command"]: float(row["ln_bf10"]) for row in csv.DictReader(file)}


def over_g(likelihood_ratio, scale):
    """The mean under g ~ InverseGamma(1/2, scale), by a trapezoid rule in ln g."""
    gs = (mp.exp(mp.mpf(j) / 8) for j in range(-120, 900))
    return mp.fsum(likelihood_ratio(g) * mp.sqrt(scale / g / mp.pi) * mp.exp(-scale / g) for g in gs) / 8


def anova(f, groups, n, r):
    between, total = groups - 1, groups * n - 1
    share = f * between / (f * between + total - between)
    return over_g(
        lambda g: (
            (1 + n * g) ** (mp.mpf(total - between) / 2) * (1 + n * g * (1 - share)) ** (-mp.mpf(total) / 2)
        ),
        r * r / 2,
    )


def jzs(t, n, r):
    return over_g(
        lambda g: (1 + n * g) ** -0.5 * ((n - 1 + t * t / (1 + n * g)) / (n - 1 + t * t)) ** (-mp.mpf(n) / 2),
        r * r / 2,
    )


# R's integrate() stops at a relative error of about 1e-4. Where it is off by more than 1e-5, mpmath settles it.
SETTLED = {"anova --f 7.7 --groups 6 --per-group 46 --scale medium": lambda: anova(mp.mpf("7.7"), 6, 46, 0.5)}


@pytest.mark.parametrize("line", FROM_R)
def test_against_bayesfactor(line, ask, check):
    if line in SETTLED:
        check(line, {"bf10": SETTLED[line]()})
    else:
        found = ask(f"{line} --get ln_bf10 --digits 9")["quantities"]["ln_bf10"]
        assert found["status"] != "estimated"
        assert float(found["decimal"]) == pytest.approx(FROM_R[line], abs=1e-5)


HARD = {
    "correlation --r -0.856 --n 64 --alternative greater": 0.0185712415765,
    "ttest --t 5.01 --n 8 --interval -0.1,0.1": 29.58293635,
    "ttest --t 5.91 --n 6 --alternative less": "0.1411190692476270563457585",
    "ttest --t 10000 --n 3": "6909.382989449206475801357",
    "ttest --t 1000 --n 100 --n2 100": "1.2401324914289825241463280e+363",
    "correlation --r 0.92 --n 500 --kappa 1/3": 1.53260789183e199,
    "ttest --t 2.1 --n 60000 --n2 60000": "0.05906736237606826135979219",
    "table --counts '1,29;3,7' --plan rows": F(374699, 122760),
    "mcnemar --counts '30,12;3,55'": F(2**15, 16 * 455),
    "multinomial --counts 2,0,1": F(2 * 2 * 27, 120),
    "rates 2/1 1/3 --prior 1,1": F(2, 2**3) * F(1, 4**2) / F(6, 5**4),
}


@pytest.mark.parametrize("line", HARD)
def test_known_value(line, check):
    check(line, {"bf10": HARD[line]})


@pytest.mark.parametrize(
    ("t", "n", "r"), [("0", 2, "1"), ("2.03", 80, "0.707"), ("-35", 10**6, "0.01"), ("400", 5, "30")]
)
def test_all_the_digits_of_a_t_test(t, n, r, check):
    check(f"ttest --t {t} --n {n} --scale {r}", {"bf10": jzs(mp.mpf(t), n, mp.mpf(r))})


def test_informed_priors():
    deltas = np.linspace(-6, 7, 5201)
    ratio = stats.nct.pdf(2.2, 11, deltas * 12**0.5) / stats.t.pdf(2.2, 11)
    for prior, density in [
        ({"prior": "normal"}, stats.norm),
        ({"prior": "t", "prior_df": 3}, stats.t(3)),
        ({}, stats.cauchy),
    ]:
        true = np.trapezoid(ratio * density.pdf((deltas - 0.35) / 0.2) / 0.2, deltas)
        assert agrees(
            symbayes.ttest(t=2.2, n=12, centre=0.35, scale=0.2, get=["bf10"], **prior)["bf10"], float(true)
        )


def test_a_logistic_prior_has_proved_tails(check):
    def f(w):
        p = 1 / (1 + mp.exp(-w) * 7 / 3)
        return (p * 10 / 3) ** 14 * ((1 - p) * 10 / 7) ** 11 * mp.sech(w) ** 2 / 2

    check("binomial 14/25 --null 0.3 --prior logistic", {"bf10": mp.quad(f, mp.linspace(-10, 10, 21))})


def test_raw_data_give_the_statistics_that_scipy_does():
    x, y = [1.2, 3.4, 2.2, 5.1, 4.4, 2.9], [2.0, 3.1, 4.8, 6.6, 4.9, 5.2]
    data = {"x": x, "y": y}
    for report, name, true in [
        (symbayes.ttest(data=data, columns="x", null=2), "student.p", stats.ttest_1samp(x, 2)),
        (symbayes.ttest(data=data, paired=True), "student.p", stats.ttest_rel(x, y)),
        (
            symbayes.ttest(data=data, columns="x,y", alternative="less"),
            "student.p",
            stats.ttest_ind(x, y, alternative="less"),
        ),
        (symbayes.correlation(data=data), "student.p", stats.pearsonr(x, y)),
        (symbayes.regression(data=data, response="y"), "fisher.p", stats.linregress(x, y)),
        (symbayes.anova(data=data), "fisher.p", stats.f_oneway(x, y)),
        (symbayes.proportions((7, 20), (15, 22)), "fisher.p", stats.fisher_exact([[7, 13], [15, 7]])),
    ]:
        assert agrees(report[name], float(true.pvalue))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cmh --counts '19,132;11,52' --counts '0,9;6,97'", {"cmh.chi2": F(662545584947, 547691269509), "cmh.p": "0.2713902941396268016214566"}),
        ("portmanteau --values 2.1,2.9,3.4,3.1,2.2,1.4,1.1,1.9,2.8,3.6,3.3,2.4 --lags 3", {"portmanteau.q": F(9467025638, 739478685), "portmanteau.p": "0.005084254210485523935161661"}),
        ("tukey --values '12,15,21;14,19,27;18,26,41;11,13,16'", {"tukey.f": F(1539310580, 1494477), "tukey.p": "5.517016332084488856654854e-7"}),
    ],
)  # fmt: skip
def test_classical(line, expected, check):
    check(f"classical {line}", expected)
