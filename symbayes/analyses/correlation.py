"""Jeffreys's test of a correlation, with a stretched Beta prior and the exact likelihood of r."""

from dataclasses import replace
from typing import Unpack

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses import samples
from symbayes.analyses.answer import Command, Options
from symbayes.analyses.contest import Contested, contest, extended, relation
from symbayes.analyses.effects import Interval, other_scales, prior_scale, sides_on
from symbayes.analyses.limits import limit
from symbayes.analyses.question import Question, Target
from symbayes.analyses.tails import t_tail
from symbayes.errors import InputError, Undefined, excerpt
from symbayes.model.model import Setting
from symbayes.read.numbers import count, number

WIDTHS = {"medium": "1/3", "wide": "1/sqrt(3)", "ultrawide": "1"}


@Command
def correlation(
    *,
    r: object = None,
    n: object = None,
    data: object = None,
    columns: object = None,
    kappa: object = 1,
    null: object = None,
    interval: object = None,
    alternative: str = "two-sided",
    prior_odds: object = None,
    **options: Unpack[Options],
) -> Question:
    """Is the correlation ρ zero? From Pearson's r and the number of pairs, or from two columns of data."""
    sign = relation(alternative)
    if data is not None:
        samples.instead_of_data(r=r, n=n)
        observed, definitions = _from_data(data, columns)
    else:
        samples.only_with_data(columns=columns)
        if options.get("symbolic") and r is None and n is None:
            r, n = sp.symbols("r n")
        observed, definitions = _from_print(r, n), []
    inside = _null(null, interval)
    belief: dict[str, Setting] = {"kappa": prior_scale(kappa, "--kappa", WIDTHS)}
    belief |= inside.values() if inside else {}
    likelihood = "r ~ SampleCorrelation(n, {})"
    h1, h0 = sides_on(
        "the correlation", "rho", "rho ~ StretchedBeta(1/kappa, 1/kappa)", inside, sign,
        [likelihood.format("rho")], [likelihood.format(0)],
    )  # fmt: skip

    def pose(values: dict[str, fmpq]) -> Contested:
        return contest(
            "Correlation", {**values, **belief}, h1, h0, prior_odds, definitions, False, ("lo", "hi", "kappa")
        )

    if "r" not in observed or (observed["r"] != 1 and observed["r"] != -1):
        posed = pose(observed)
        question = extended(posed, _classical(posed, sign, at_zero=inside is None))
    else:
        near = pose({"r": observed["r"] / 2, "n": max(observed["n"], fmpq(3))})
        question = limit(near, observed, "the pairs lie on a line", _on_a_line(near, observed, sign, inside))
    return replace(question, variants=other_scales(WIDTHS, "kappa"))


def _from_print(r: object, n: object) -> dict[str, fmpq]:
    samples.required("correlation", "--r 0.6 --n 20", r=r, n=n)
    values = {"r": number(r, "--r"), "n": count(n, "--n", 2)}
    if not -1 <= values["r"] <= 1:
        raise InputError(f"--r: {excerpt(r)} is not a correlation. Give a number from -1 to 1.")
    if values["n"] == 2 and abs(values["r"]) != 1:
        raise InputError(f"--n: two pairs always have r = ±1, not {excerpt(r)}. Correct either.")
    return values


def _from_data(data: object, columns: object) -> tuple[dict[str, fmpq], list[str]]:
    names = samples.column_names(data, columns, range(2, 3))
    x, y = samples.numbers(data, names)
    sxx, syy, sxy = (samples.scatter(*pair) for pair in [(x, x), (y, y), (x, y)])
    if sxx == 0 or syy == 0:
        raise Undefined(
            f"--data: column {excerpt(names[sxx != 0])} has no variance, so r is 0/0. Give data that vary."
        )
    if sxy**2 == sxx * syy:
        return {"r": sxy / abs(sxy), "n": fmpq(len(x))}, []
    return {"sxx": sxx, "syy": syy, "sxy": sxy, "n": fmpq(len(x))}, ["r = sxy/sqrt(sxx*syy)"]


def _null(null: object, interval: object) -> Interval | None:
    if null is not None and interval is not None:
        raise InputError("--null and --interval both give H0. Keep one.")
    if interval is not None:
        return Interval.read(interval, "--interval", fmpq(1))
    if null is None or (value := number(null, "--null")) == 0:
        return None
    if not -1 < value < 1:
        raise InputError(f"--null: {excerpt(null)} is out of range. Keep it strictly between -1 and 1.")
    return Interval(value, value)


def _on_a_line(near: Contested, edge: dict[str, fmpq], sign: str, null: Interval | None) -> Expr | None:
    """BF10 at r = ±1, if it is 0, 1 or ∞. As ρ → r, likelihood times prior is |r − ρ|^(1/κ − n/2)."""
    if edge["n"] == 2:  # only the line's direction is seen, and a symmetric prior makes either as likely
        return sp.S.One if sign == "≠" and (null is None or null.is_symmetric) else None
    if near.facts.holds(nt.Positive(1 / near.names["kappa"] - near.names["n"] / 2 + 1)):
        return None
    if null is not None and (null.hi if edge["r"] > 0 else null.lo) is None:
        return sp.S.Zero
    return sp.oo if sign in ("≠", ">" if edge["r"] > 0 else "<") else None


def _classical(question: Contested, sign: str, at_zero: bool) -> dict[str, Target]:
    r, df = question.names["r"], question.names["n"] - 2
    t, against = r * sp.sqrt(df / (1 - r**2)), "" if at_zero else ", for ρ = 0"
    return {
        "pearson.r": Target("Pearson's r", lambda: r, side=True),
        "student.t": Target(f"Student's t{against}", lambda: t, side=True),
        "student.p": Target(f"Student's p{against}", lambda: t_tail(t, df, sign, question.facts), side=True),
    }
