"""The one-way analysis of variance of Rouder, Morey, Speckman and Province.

The groups' standardised effects are Gaussian with variance g, and g has Zellner and Siow's prior.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Unpack

import sympy as sp
from flint import fmpq

from symbayes.analyses import samples
from symbayes.analyses.answer import Command, Options
from symbayes.analyses.contest import Contested, Side, contest, extended
from symbayes.analyses.effects import other_scales, prior_scale
from symbayes.analyses.limits import limit
from symbayes.analyses.question import Question, Target
from symbayes.analyses.regression import f_statistic, f_test
from symbayes.analyses.samples import Summary
from symbayes.errors import InputError, Undefined
from symbayes.model.model import Setting
from symbayes.read.numbers import count, items, number

MAX_GROUPS = 200  # with their own means; a printed F may have any number
FEW = 8  # groups, each of which has symbols of its own
SCALES = {"medium": "1/2", "wide": "sqrt(2)/2", "ultrawide": "1"}
PRIOR = "g ~ InverseGamma(1/2, scale=r^2/2)"
Observed = dict[str, fmpq]


@Command
def anova(
    *,
    f: object = None,
    groups: object = None,
    per_group: object = None,
    means: object = None,
    sds: object = None,
    data: object = None,
    columns: object = None,
    by: str | None = None,
    scale: object = "medium",
    prior_odds: object = None,
    **options: Unpack[Options],
) -> Question:
    """Do the groups' means differ? From F, from means and standard deviations, or from data."""
    if data is not None:
        samples.instead_of_data(f=f, groups=groups, per_group=per_group, means=means, sds=sds)
        observed = _summed(_from_data(data, columns, by))
    else:
        samples.only_with_data(columns=columns, by=by)
        if means is not None or sds is not None:
            observed = _summed(_from_means(means, sds, per_group, f=f, groups=groups))
        elif options.get("symbolic") and all(x is None for x in (f, groups, per_group)):
            observed = _from_print(*sp.symbols("F J n"))
        else:
            observed = _from_print(f, groups, per_group)
    definitions, apart, alike = _balanced(observed) if "n" in observed else _unbalanced(int(observed["J"]))
    h1, h0 = Side("the groups' means differ", [PRIOR, *apart]), Side("they share one mean", alike)

    def pose(values: Mapping[str, fmpq]) -> Contested:
        settings = {**_listed(values), "r": prior_scale(scale, "--scale", SCALES)}
        return contest("One-way ANOVA", settings, h1, h0, prior_odds, definitions, False, ("r",))

    statistic = "F" if "F" in observed else "between"
    if observed.get("within", 1) == 0:
        near = pose(observed | {"within": fmpq(1)})
        question = limit(near, observed, "no group has any variance", sp.oo)
    else:
        if "n" in observed and observed[statistic] == 0:
            posed = pose(observed | {statistic: fmpq(1)})
            question = limit(posed, observed, "the groups' means are equal")
        else:
            question = posed = pose(observed)
        explained = posed.names["df1"] * posed.names["F"]
        share = {"eta2": Target("η²", lambda: explained / (explained + posed.names["df2"]), side=True)}
        question = extended(question, share | f_test(question, posed.names, "df1", "df2"))
    return replace(question, variants=other_scales(SCALES) | _other_sizes(observed))


def _balanced(observed: Observed) -> tuple[list[str], list[str], list[str]]:
    """The definitions, and the likelihoods under H1 and H0. With n in each group, F is all that matters."""
    ratio = ["F = between/df1/(within/df2)"] * ("F" not in observed)
    return (
        ["df1 = J - 1", "df2 = J*(n - 1)", *ratio],
        ["F ~ FisherF(df1, df2, scale=1 + n*g)"],
        ["F ~ FisherF(df1, df2)"],
    )


def _unbalanced(groups: int) -> tuple[list[str], list[str], list[str]]:
    """Each mean has its own precision, so all of them enter, with the squares within the groups."""

    def listed(name: str) -> str:
        return f"[{', '.join(f'{name}{j}' for j in range(1, groups + 1))}]"

    definitions = [
        *([f"means = {listed('m')}", f"sizes = {listed('n')}"] if groups <= FEW else ()),
        "df1 = J - 1",
        "df2 = sum(sizes) - J",
        "F = between/df1/(within/df2)",
    ]
    shared = ["mu ~ Flat()", "v ~ Reciprocal()", "within ~ Gamma(df2/2, scale=2*v)"]
    return (
        definitions,
        [*shared, "means ~ Normal(mu, variance=v*(g + 1/sizes))"],
        [*shared, "means ~ Normal(mu, variance=v/sizes)"],
    )


def _listed(values: Mapping[str, fmpq]) -> Mapping[str, Setting]:
    """Many groups' means and sizes go into two lists, whose rows share one formula."""
    if "m1" not in values or (groups := int(values["J"])) <= FEW:
        return values
    rest = dict(values)
    means, sizes = (tuple(rest.pop(f"{stem}{j}") for j in range(1, groups + 1)) for stem in "mn")
    return {**rest, "means": means, "sizes": sizes}


def _from_print(f: object, groups: object, per_group: object) -> Observed:
    samples.required("anova", "--f 4.2 --groups 3 --per-group 12", f=f, groups=groups, per_group=per_group)
    if len(items(per_group)) > 1:
        raise InputError(
            "--per-group: with unequal groups, F does not fix the result. Give --means and --sds."
        )
    return {"F": f_statistic(f), "J": count(groups, "--groups", 2), "n": count(per_group, "--per-group", 2)}


def _from_means(means: object, sds: object, per_group: object, **others: object) -> list[Summary]:
    samples.required(
        "anova", "--means 5,6,8 --sds 2,2,3 --per-group 12", means=means, sds=sds, per_group=per_group
    )
    if extra := [name for name, value in others.items() if value is not None]:
        raise InputError(f"--{extra[0]} is not needed beside --means. Keep one.")
    centres, spreads = [number(x, "--means") for x in items(means)], [number(x, "--sds") for x in items(sds)]
    sizes = [count(x, "--per-group", 1) for x in items(per_group)]
    sizes *= len(centres) if len(sizes) == 1 else 1
    if not len(centres) == len(spreads) == len(sizes):
        raise InputError(
            f"--means, --sds and --per-group have {len(centres)}, {len(spreads)} and {len(items(per_group))} "
            "values. Give each group one of each."
        )
    if any(sd < 0 for sd in spreads):
        raise InputError("--sds: a spread cannot be negative. Give 0 or more.")
    return [Summary(n, m, (n - 1) * sd**2) for n, m, sd in zip(sizes, centres, spreads, strict=True)]


def _from_data(data: object, columns: object, by: str | None) -> list[Summary]:
    if by is not None:
        (name,) = samples.column_names(data, columns, range(1, 2), by)
        return [*map(Summary.of, samples.groups(data, name, by).values())]
    names = samples.column_names(data, columns, range(2, MAX_GROUPS + 1))
    return [*map(Summary.of, samples.numbers(data, names, ragged=True))]


def _summed(groups: Sequence[Summary]) -> Observed:
    if not 2 <= len(groups) <= MAX_GROUPS:
        raise InputError(
            f"anova compares from 2 to {MAX_GROUPS} groups, not {len(groups)}. Check the groups."
        )
    if all(s.n == 1 for s in groups):
        raise InputError("One value in each group leaves no estimate of the variance. Give more values.")
    grand = sum(s.n * s.mean for s in groups) / sum(s.n for s in groups)
    sums = {
        "between": sum(s.n * (s.mean - grand) ** 2 for s in groups),
        "within": sum(s.squares for s in groups),
        "J": fmpq(len(groups)),
    }
    if sums["between"] == 0 and sums["within"] == 0:
        raise Undefined("All the values are equal, so F is 0/0. Give data that vary.")
    if all(s.n == groups[0].n for s in groups):
        return sums | {"n": groups[0].n}
    return sums | {f"{k}{j}": x for j, s in enumerate(groups, 1) for k, x in [("m", s.mean), ("n", s.n)]}


def _other_sizes(observed: Observed) -> dict[str, dict[str, object]]:
    if "F" not in observed:
        return {}
    return {"--per-group as the size of all groups together": {"per_group": observed["n"] / observed["J"]}}
