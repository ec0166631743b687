"""The lectures' examples. Fractions are worked here; the integrals were done apart, by two quadrature rules."""

from fractions import Fraction as F
from math import comb

import pytest
from mpmath import mp
from mpmath.calculus.quadrature import GaussLegendre


def beta(k, n):
    """∫ pᵏ (1 − p)ⁿ⁻ᵏ dp."""
    return F(1, (n + 1) * comb(n, k))


CASES = {
    "proportions 1/30 3/10": {"bf10": F(374699, 122760), "evidence.H1": F(1, 341), "evidence.H0": F(360, 374699), "posterior.H1": F(374699, 497459), "p_less": F(69998, 70889), "pearson.chi2": F(160, 27), "yates.chi2": F(10, 3), "pearson.p": "0.01491969630582186991705626", "yates.p": "0.06788915486182902364460215"},
    "proportions 1/30 3/10 --alternative less": {"bf10": F(41773, 6930)},
    "proportions 1/30 3/10 --prior 1/2,1/2": {"bf10": "3.3827801336465025579388678"},
    "proportions 0/3 1/2": {"bf10": F(5, 4), "posterior.H1": F(5, 9)},
    "proportions 0/10 0/10": {"bf10": F(21, 121)},
    "proportions 5/15000 90/15000": {"bf10": beta(5, 15000) * beta(90, 15000) / beta(95, 30000), "ln_bf10": "39.17050585139615226590538"},
    "proportions 5/15000 90/15000 --alternative greater": {"bf10": F(7654265950463592328143160859, 51662498630578426379481939223250)},
    "proportions 300000000/1000000000 300100000/1000000000": {"bf10": "7.5930346483737338376544804"},
    "proportions 3/10 5/12 9/11": {"bf10": beta(3, 10) * beta(5, 12) * beta(9, 11) / beta(17, 33)},
    "proportions 3/10 5/12 --null-prior 2,2": {"bf10": beta(3, 10) * beta(5, 12) / (6 * beta(9, 24))},
    "binomial 5/6 --null 1/6": {"bf10": F(7776, 35)},
    "binomial 140/250": {"bf10": beta(140, 250) * 2**250},
    "binomial 100/2000": {"bf10": "5.2349112325576256523662993e+427"},
    "binomial 49581/98451": {"bf01": "19.211393785818448205576559"},
    "diagnostic --prevalence 0.00148 --sensitivity 0.93 --specificity 0.99 --results pos": {"bf10": 93, "prior_odds": F(37, 24963), "posterior.H1": F(1147, 9468), "two_ln_bf10": "9.0651989863065118746488191"},
    "diagnostic --prevalence 0.148% --sensitivity 93% --specificity 99% --results pos,pos,neg": {"bf10": F(93 * 93 * 7, 99)},
    "odds --prior 0.00148 --bf 93": {"posterior.H1": F(1147, 9468)},
    "odds --prior 0.00148 --posterior 1147/9468": {"bf10": 93},
    "compare elisa.bayes": {"bf.infected.healthy": 93, "posterior.infected": F(1147, 9468)},
    "compare vaccine.bayes": {"bf.different.same": F(374699, 122760), "bf.better.same": F(41773, 6930)},
    "compare vaccine_scaled.bayes": {"evidence.scaled": sum(F(360 * (-1) ** j * comb(29, j), 10**j) * beta(4 + j, 11 + j) for j in range(30))},
    "compare bacteria.bayes --digits 25": {"ln_evidence.one": "-16.0255485690850735043396300314", "ln_evidence.two": "-16.0047006354221072673137676235", "bf.one.two": "0.979367882132942893220249216547"},
    "compare bacteria.bayes --set eta=1/5": {"ln_evidence.two": "-16.009275882783245799052614"},
    "compare bacteria_free.bayes": {"ln_evidence.free": "-16.009959304560718274070057"},
}  # fmt: skip


@pytest.mark.parametrize("line", CASES)
def test_value(line, check):
    check(line, CASES[line])


def test_fifty_digits_of_both_evidences(check):
    """The two-species integrand expands into 64 products of one-dimensional integrals."""
    with mp.workdps(58):
        waits = [mp.mpf(t) for t in ("1.2", "2.1", "3.4", "4.1", "7", "11")]
        edges = mp.linspace(mp.log("0.05"), mp.log(80), 9)
        rule = GaussLegendre(mp)
        nodes = [
            (mp.exp(u), w) for i in range(8) for u, w in rule.get_nodes(edges[i], edges[i + 1], 6, mp.prec)
        ]
        masses = [x * (mp.exp(-1 / x) - mp.exp(-20 / x)) for x, _ in nodes]

        def evidence(subset):
            ts = [t for i, t in enumerate(waits) if subset >> i & 1]
            terms = (
                w * x * mp.exp(-sum(ts) / x) / z ** len(ts) for (x, w), z in zip(nodes, masses, strict=True)
            )
            return mp.fsum(terms) / mp.mpf("79.95")

        parts = [*map(evidence, range(64))]
        true = {"evidence.one": str(parts[63]), "evidence.two": str(mp.fdot(parts, parts[::-1]) / 64)}
    check("compare bacteria.bayes --digits 50", true)


def test_a_side_quantity_that_is_undefined_is_left_out(ask):
    report = ask("proportions 0/10 0/10")
    assert "pearson.p" not in report["quantities"]
    assert any("pearson" in note for note in report["notes"])


def test_the_audits_find_the_slips(ask):
    checks = (
        ask("verify model_comparison.toml", status=1)["checks"]
        + ask("verify bayes_factors.toml", status=1)["checks"]
    )
    false = {c["printed"]: c.get("cause", "") for c in checks if c["verdict"] != "holds"}
    assert false.keys() == {"0.02", "3.34", "3.042", "3", "0.55", "-16.213", "-16.499", "1.33", "> 6"}
    assert "two-sided" in false["3"]
    assert "truncated" in false["0.55"]
