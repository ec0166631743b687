"""A slice of the random models, and proof that the judge sees each kind of fault."""

from dataclasses import replace
from math import floor, log10
from random import Random

import pytest
from conftest import model
from random_models import rewrites, trials
from random_models.cases import drawn
from random_models.judge import GRAVE, Judge

import symbayes
from symbayes.referee.laws import SIGNATURES

SLICE = [seed for seed in range(24) if drawn(seed).dimensions < 2] + [200421]  # a slope that underflows


@pytest.mark.parametrize("seed", SLICE)
def test_the_engine_agrees_with_the_referee(seed):
    judge = trials.tried(seed)
    assert [finding for finding in judge.findings if finding.kind in GRAVE] == [], judge.case.text


def test_every_distribution_is_drawn():
    texts = "".join(drawn(seed).text for seed in range(1500))
    assert [name for name in SIGNATURES if f"{name}(" not in texts] == []


def off_by_a_digit(report):
    def wrong(q):
        return replace(
            q,
            decimal=f"{float(q) + 3 * 10.0 ** (floor(log10(abs(float(q)))) + 1 - q.digits):.{q.digits - 1}e}",
        )

    return replace(report, quantities={name: wrong(q) for name, q in report.items()})


@pytest.mark.parametrize(
    ("fault", "kind"), [(off_by_a_digit, "wrong value"), (lambda report: report["?"], "traceback")]
)
def test_a_planted_fault_is_found(monkeypatch, fault, kind):
    right = symbayes.compare
    monkeypatch.setattr(symbayes, "compare", lambda *words, **options: fault(right(*words, **options)))
    assert {finding.kind for finding in trials.tried(1).findings} == {kind}


def test_a_false_rewriting_is_found():
    judge, text = Judge(drawn(0)), model("twice = 2", "p ~ Beta(2, 3); twice ~ Binomial(5, p)")
    with rewrites.recorded() as seen:
        symbayes.compare(text)
    rewrites.both_sides(judge, seen, Random(0))
    assert judge.counts["compared/the two sides of a rewriting"] and not judge.findings
    rewrites.both_sides(judge, [(replace(r, right=r.right * 1001 / 1000), at) for r, at in seen], Random(0))
    assert [finding.kind for finding in judge.findings] == ["wrong value"]
