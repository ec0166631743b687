"""Linear regression, with the prior of Zellner and Siow.

Given g, the effects are Gaussian and inflate the explained mean square, so F is a scaled F variable.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Unpack

import sympy as sp
from flint import fmpq, fmpq_mat

from symbayes.analyses import samples
from symbayes.analyses.answer import Command, Options
from symbayes.analyses.contest import Contested, Side, contest, extended, with_notes
from symbayes.analyses.effects import other_scales, prior_scale
from symbayes.analyses.limits import limit
from symbayes.analyses.question import Question, Target
from symbayes.analyses.tails import f_tail
from symbayes.errors import InputError, Undefined, excerpt
from symbayes.read.numbers import count, number

MAX_PREDICTORS = 200  # columns of raw data; a printed R² may have any number
SCALES = {"medium": "sqrt(2)/4", "wide": "1/2", "ultrawide": "sqrt(2)/2"}


@Command
def regression(
    *,
    r2: object = None,
    f: object = None,
    n: object = None,
    predictors: object = None,
    data: object = None,
    response: str | None = None,
    columns: object = None,
    scale: object = "medium",
    prior_odds: object = None,
    **options: Unpack[Options],
) -> Question:
    """Do the predictors explain any of the response? From R² or F, or from columns of data."""
    note = ""
    if data is not None:
        samples.instead_of_data(r2=r2, f=f, n=n, predictors=predictors)
        observed, note = _from_data(data, response, columns)
    else:
        samples.only_with_data(response=response, columns=columns)
        if options.get("symbolic") and all(x is None for x in (r2, f, n, predictors)):
            r2, n, predictors = sp.Symbol("R2"), sp.Symbol("n"), sp.Symbol("p")
        observed = _from_print(r2, f, n, predictors)
    h1 = Side(
        "the predictors have an effect",
        ["g ~ InverseGamma(1/2, scale=n*r^2/2)", "F ~ FisherF(p, df, scale=1 + g)"],
    )
    h0 = Side("they have none", ["F ~ FisherF(p, df)"])
    statistic = "F" if "F" in observed else "R2"
    definitions = ["df = n - p - 1", "R2 = p*F/(p*F + df)" if statistic == "F" else "F = R2/p/((1 - R2)/df)"]

    def pose(values: Mapping[str, fmpq]) -> Contested:
        settings = {**values, "r": prior_scale(scale, "--scale", SCALES)}
        return contest("Linear regression", settings, h1, h0, prior_odds, definitions, False, ("r",))

    near = observed | {statistic: fmpq(1, 2)}
    if statistic == "R2" and observed["R2"] == 1:
        question = limit(pose(near), observed, "the fit is perfect", sp.oo)
    else:
        posed = pose(near if observed[statistic] == 0 else observed)
        question = posed if observed[statistic] != 0 else limit(posed, observed, "nothing is explained")
        r2_target = {"r2": Target("R²", lambda: posed.names["R2"], side=True)}
        question = extended(question, r2_target | f_test(question, posed.names, "p", "df"))
    variants = other_scales(SCALES)
    variants |= {
        "Zellner and Siow's own prior, with scale 1": {"scale": 1},
        "the prior scale rounded to 0.354": {"scale": "0.354"},
    }
    if data is None and observed["p"] > 1:
        variants["one predictor fewer, the intercept not counted"] = {"predictors": observed["p"] - 1}
    return replace(with_notes(question, note), variants=variants)


def f_test(question: Question, names: Mapping[str, sp.Expr], df1: str, df2: str) -> dict[str, Target]:
    def p() -> sp.Expr:
        return f_tail(names["F"], names[df1], names[df2], question.facts)

    return {
        "fisher.f": Target("Fisher's F", lambda: names["F"], side=True),
        "fisher.p": Target("Fisher's p", p, side=True),
    }


def f_statistic(f: object) -> fmpq:
    if (value := number(f, "--f")) < 0:
        raise InputError(f"--f: {excerpt(f)} is negative, and F is a ratio of squares. Give 0 or more.")
    return value


def _from_print(r2: object, f: object, n: object, predictors: object) -> dict[str, fmpq]:
    if r2 is not None and f is not None:
        raise InputError("--r2 and --f both describe the fit. Keep one.")
    example = "--r2 0.35 --n 40 --predictors 3"
    samples.required("regression", example, r2=r2 if f is None else f, n=n, predictors=predictors)
    p = count(predictors, "--predictors", 1)
    values = {"n": count(number(n, "--n", p + 9) if getattr(n, "is_Symbol", False) else n, "--n"), "p": p}
    _enough(values["n"], p, "--n")
    if f is not None:
        return {"F": f_statistic(f), **values}
    if not 0 <= (share := number(r2, "--r2")) <= 1:
        raise InputError(f"--r2: {excerpt(r2)} is not an R². Give the unadjusted one, from 0 to 1.")
    return {"R2": share, **values}


def _enough(n: fmpq, p: fmpq, place: str) -> None:
    if n < p + 2:
        raise InputError(
            f"{place}: {n} observations leave no estimate of the variance beside {p} "
            f"predictor{'s' * (p != 1)} and the intercept. The test needs {p + 2}."
        )


def _from_data(data: object, response: str | None, columns: object) -> tuple[dict[str, fmpq], str]:
    if response is None:
        raise InputError("regression --data needs --response. Name the column that is to be explained.")
    names = samples.column_names(data, columns, range(1, MAX_PREDICTORS + 1), response, take_all=True)
    y, *xs = samples.numbers(data, [response, *names])
    n, p = fmpq(len(y)), fmpq(len(xs))
    _enough(n, p, "--data")
    if samples.scatter(y, y) == 0:
        raise Undefined(
            f"--response: {excerpt(response)} has no variance, so R² is 0/0. Give data that vary."
        )
    note = f"{response} is regressed on {', '.join(names)}."
    return {"R2": _explained(y, xs, names), "n": n, "p": p}, note


def _explained(y: samples.Numbers, xs: Sequence[samples.Numbers], names: Sequence[str]) -> fmpq:
    """R², from the normal equations in exact arithmetic."""

    def centred(columns: Sequence[samples.Numbers]) -> fmpq_mat:
        return fmpq_mat([[v - mean for v in x] for x in columns for mean in [sum(x) / len(x)]])

    x = centred(xs)
    gram, cross = x * x.transpose(), x * centred([y]).transpose()
    echelon, rank = gram.rref()
    if rank < len(names):
        name = next(name for i, name in enumerate(names) if echelon[i, i] == 0)
        raise InputError(
            f"--data: column {excerpt(name)} is constant or follows from earlier predictors. Leave it out."
        )
    return (cross.transpose() * gram.solve(cross))[0, 0] / samples.scatter(y, y)
