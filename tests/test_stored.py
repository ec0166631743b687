"""Files as release 0.1.0 read and wrote them. They are never edited."""

import json
from pathlib import Path

import symbayes

STORED = Path(__file__).with_name("stored")


def test_a_claims_file_and_its_model():
    assert [check.verdict for check in symbayes.verify(STORED / "claims.toml").checks] == ["holds"] * 3


def keys(record, path=""):
    if isinstance(record, list):
        return set().union(*(keys(entry, path) for entry in record))
    if isinstance(record, dict):
        return set().union(*(keys(value, f"{path}/{key}") for key, value in record.items()))
    return {(path, type(record))}


def test_a_report_keeps_every_key_and_every_number():
    old = json.loads((STORED / "report.json").read_text())
    report = symbayes.compare(STORED / "coin.bayes", claims=["posterior.fair>0.5"], steps="outline")
    new = json.loads(report.render("json"))
    assert new["schema"] == old["schema"] and keys(old) <= keys(new)
    assert {name: q["decimal"] for name, q in old["quantities"].items()} == {name: q.decimal for name, q in report.items()}  # fmt: skip
