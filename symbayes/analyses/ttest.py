"""The t-test of Jeffreys, Zellner and Siow, and its kin with informed priors and interval nulls."""

from dataclasses import dataclass, field, replace
from typing import Unpack

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes.analyses import samples
from symbayes.analyses.answer import Command, Options
from symbayes.analyses.contest import Contested, contest, extended, relation, with_notes
from symbayes.analyses.effects import Interval, other_scales, prior_scale, sides_on
from symbayes.analyses.limits import limit
from symbayes.analyses.question import Question, Target
from symbayes.analyses.samples import Summary
from symbayes.analyses.tails import t_tail
from symbayes.errors import InputError, Undefined
from symbayes.model.model import Setting
from symbayes.read.numbers import choice, count, number, positive

SCALES = {"medium": "sqrt(2)/2", "wide": "1", "ultrawide": "sqrt(2)"}
PRIORS = {"cauchy": "Cauchy({}, scale=r)", "t": "StudentT(nu, {}, scale=r)", "normal": "Normal({}, sd=r)"}


@dataclass(frozen=True)
class Sample:
    """The data as the model has them: values, and the definitions that make t from them."""

    values: dict[str, fmpq]
    definitions: list[str] = field(default_factory=list)
    note: str = ""

    @property
    def size(self) -> str:
        """The name of the effective sample size."""
        return "n_eff" if "n2" in self.values else "n"

    @property
    def freedom(self) -> fmpq:
        return self.values["n"] - 1 + self.values.get("n2", 1) - 1

    @property
    def lines(self) -> list[str]:
        two = ["df = n + n2 - 2", "n_eff = n*n2/(n + n2)"]
        return [*(two if "n2" in self.values else ["df = n - 1"]), *self.definitions]

    @property
    def without_spread(self) -> bool:
        spreads = [self.values[name] for name in ("squares", "sd", "sd2", "se") if name in self.values]
        return bool(spreads) and not any(spreads)


@Command
def ttest(
    *,
    t: object = None,
    n: object = None,
    n2: object = None,
    mean: object = None,
    sd: object = None,
    mean2: object = None,
    sd2: object = None,
    se: object = None,
    data: object = None,
    columns: object = None,
    by: str | None = None,
    paired: bool = False,
    null: object = None,
    scale: object = None,
    prior: str = "cauchy",
    centre: object = None,
    prior_df: object = None,
    interval: object = None,
    raw_interval: object = None,
    alternative: str = "two-sided",
    prior_odds: object = None,
    **options: Unpack[Options],
) -> Question:
    """Is the effect size δ zero? From t and the sizes, from means and standard deviations, or from data."""
    sign = relation(alternative)
    printed = {"t": t, "n": n, "n2": n2, "mean": mean, "sd": sd, "mean2": mean2, "sd2": sd2, "se": se}
    if data is not None:
        samples.instead_of_data(**printed)
        sample = _from_data(data, columns, by, paired)
    else:
        samples.only_with_data(columns=columns, by=by, paired=paired)
        if options.get("symbolic") and all(value is None for value in printed.values()):
            printed |= {"t": sp.Symbol("t"), "n": sp.Symbol("n")}
        sample = _from_print({name: value for name, value in printed.items() if value is not None})
    sample = _against(sample, null, raw_interval is not None)
    values: dict[str, Setting] = {**sample.values}
    belief = _prior(prior, scale, centre, prior_df, values)
    definitions, inside = sample.lines, None
    if interval is not None and raw_interval is not None:
        raise InputError("--interval and --raw-interval both give H0. Keep one.")
    if interval is not None:
        values |= (inside := Interval.read(interval, "--interval")).values()
    elif raw_interval is not None:
        inside = _in_effect_sizes(Interval.read(raw_interval, "--raw-interval"), sample, values, definitions)

    def question(likelihood: list[str], at_zero: list[str], definitions: list[str]) -> Contested:
        h1, h0 = sides_on("the effect size", "delta", belief, inside, sign, likelihood, at_zero)
        title = "Two-sample t-test" if "n2" in values else "Paired t-test" if paired else "One-sample t-test"
        shown = ("r", "nu", "centre", "lo", "hi")
        return contest(title, values, h1, h0, prior_odds, definitions, evidences=False, shown=shown)

    likelihood, central = (
        [f"t ~ NoncentralT(df, delta*sqrt({sample.size}))"],
        ["t ~ StudentT(df, 0, scale=1)"],
    )
    if sample.without_spread:
        direction = _direction(sample)
        values["t"], definitions = direction, [d for d in definitions if not d.startswith(("t =", "se ="))]
        if (value := _unbounded(direction, sign, inside, values, sample.freedom, prior)) is not None:
            result = limit(question(likelihood, central, definitions), {}, "the data have no variance", value)
        else:
            values["side"] = values.pop("t")
            spread = ["sigma ~ Reciprocal()", "residuals ~ Normal(0, sd=sigma)"]
            shifted = f"side ~ Normal(delta*sqrt({sample.size})*sigma, sd=sigma)"
            definitions.append("residuals = repeat(0, df)")
            result = question([*spread, shifted], [*spread, "side ~ Normal(0, sd=sigma)"], definitions)
            result = with_notes(result, "As the data have no variance, the Bayes factor is a limit.")
    else:
        posed = question(likelihood, central, definitions)
        result = extended(posed, _classical(posed, sample.size, sign))
    variants = other_scales(SCALES)
    variants["the prior scale rounded to 0.707"] = {"scale": "0.707"}
    return replace(with_notes(result, sample.note), variants=variants | _other_designs(sample))


def _prior(family: str, scale: object, centre: object, df: object, values: dict[str, Setting]) -> str:
    family = choice(family, "--prior", PRIORS)
    if (family == "t") != (df is not None):
        raise InputError("--prior t and --prior-df go together. Give both, or neither.")
    values["r"] = prior_scale("medium" if scale is None else scale, "--scale", SCALES)
    if df is not None:
        values["nu"] = positive(df, "--prior-df")
    if centre is not None and (middle := number(centre, "--centre")) != 0:
        values["centre"] = middle
    return "delta ~ " + PRIORS[family].format("centre" if "centre" in values else 0)


def _from_print(given: dict[str, object]) -> Sample:
    two = bool({"n2", "mean2", "sd2"} & given.keys())
    if "t" in given or "mean" not in given:
        needed, example = ["t", "n", *["n2"] * two], "--t 2.03 --n 80"
    elif "se" in given:
        needed, example = ["mean", "se", "n", *["n2"] * two], "--mean 0.5 --se 0.2 --n 20"
    else:
        needed = ["mean", "sd", "n", *["mean2", "sd2", "n2"] * two]
        example = "--mean 5.1 --sd 1.2 --n 20" + " --mean2 4.3 --sd2 1.1 --n2 25" * two
    samples.required("ttest", example, **{name: given.get(name) for name in needed})
    if extra := [name for name in given if name not in (*needed, "se", *["mean2"] * ("mean" in needed))]:
        raise InputError(f"--{extra[0]} is not needed beside --{'t' if 't' in given else 'se'}. Keep one.")
    values = {
        name: count(value, f"--{name}", 1 if two else 2) if name[0] == "n" else number(value, f"--{name}")
        for name, value in given.items()
    }
    if two and values["n"] + values["n2"] < 3:
        raise InputError(
            "--n and --n2: two observations leave no estimate of the variance. The test needs 3."
        )
    if negative := [name for name in ("sd", "sd2", "se") if values.get(name, 0) < 0]:
        raise InputError(f"--{negative[0]}: a spread cannot be negative. Give 0 or more.")
    if "t" in values and "se" in values:
        positive(values["se"], "--se")
    if "sd" not in values:
        return Sample(values)
    if two:
        values |= {f"sd{i}": fmpq(0) for i in ("", "2") if values[f"n{i}"] == 1}
    return Sample(
        values, ["se = sqrt(((n - 1)*sd^2 + (n2 - 1)*sd2^2)/df/n_eff)" if two else "se = sd/sqrt(n)"]
    )


def _from_data(data: object, columns: object, by: str | None, paired: bool) -> Sample:
    if paired and by is not None:
        raise InputError("--paired and --by do not go together. Put each pair in one row, in two columns.")
    sizes = range(1, 2) if by is not None else range(2, 3) if paired else range(1, 3)
    names = samples.column_names(data, columns, sizes, by)
    if by is not None:
        found = samples.groups(data, names[0], by)
        if len(found) != 2:
            raise InputError(
                f"--by {by}: a t-test compares 2 groups, and this column has {len(found)}. See anova."
            )
        names, parts = list(found), list(found.values())
    else:
        parts = samples.numbers(data, names, ragged=not paired)
    if paired:
        parts = [[a - b for a, b in zip(*parts, strict=True)]]
    summaries = [*map(Summary.of, parts)]
    if sum(s.n - 1 for s in summaries) < 1:
        raise InputError("--data: there are too few values to estimate a variance. Give more rows.")
    values = {"squares": sum(s.squares for s in summaries)}
    for suffix, s in zip(("", "2"), summaries, strict=False):
        values |= {f"mean{suffix}": s.mean, f"n{suffix}": s.n}
    sample = Sample(values, note=f"The effect is that of {' minus '.join(names)}." * (len(names) > 1))
    return replace(sample, definitions=[f"se = sqrt(squares/df/{sample.size})"])


def _against(sample: Sample, null: object, raw: bool) -> Sample:
    """With t defined against the mean under H0. A printed t is taken to be against it already."""
    values = sample.values if null is None else {**sample.values, "mu0": number(null, "--null")}
    if "t" in values:
        if null is not None and not raw:
            raise InputError(
                "--null: a t is measured from its null already. Leave it out, or give --mean and --sd."
            )
        return replace(sample, values=values)
    gap = " - ".join(name for name in ("mean", "mean2", "mu0") if name in values)
    definition = f"t = ({gap})/se" if " " in gap else "t = mean/se"
    return replace(sample, values=values, definitions=[*sample.definitions, definition])


def _in_effect_sizes(
    raw: Interval, sample: Sample, values: dict[str, Setting], definitions: list[str]
) -> Interval:
    """The ends are divided by the observed standard deviation, which is se · √n."""
    if "t" in values and "se" not in values:
        raise InputError("--raw-interval needs the standard error to go with --t. Give --se.")
    if sample.without_spread:
        raise InputError("--raw-interval: the data have no variance to measure it in. Use --interval.")
    for name, end in raw.values().items():
        values[f"raw_{name}"] = end
        gap = f"(raw_{name} - mu0)" if "mu0" in values else f"raw_{name}"
        definitions.append(f"{name} = {gap}/(se*sqrt({sample.size}))")
    return replace(raw, shifted="mu0" in values)


def _direction(sample: Sample) -> fmpq:
    gap = sample.values["mean"] - sample.values.get("mean2", 0) - sample.values.get("mu0", 0)
    if gap == 0:
        raise Undefined("The data have no variance and no effect, so t is 0/0. Give data that vary.")
    return gap / abs(gap)


def _unbounded(
    direction: fmpq, sign: str, null: Interval | None, values: dict[str, Setting], df: fmpq, prior: str
) -> Expr | None:
    """BF10 as t → ±∞, if it is 0 or ∞. The likelihood ratio grows as δ^df; a t prior falls as δ^(−ν−1)."""
    if choice(prior, "--prior", PRIORS) == "normal" or df < values.get("nu", 1):
        return None
    if null is not None and (null.hi if direction > 0 else null.lo) is None:
        return sp.S.Zero
    return sp.oo if sign in ("≠", ">" if direction > 0 else "<") else None


def _classical(question: Contested, size: str, sign: str) -> dict[str, Target]:
    t, df, n = (question.names[name] for name in ("t", "df", size))
    return {
        "cohen.d": Target("Cohen's d", lambda: t / sp.sqrt(n), side=True),
        "student.t": Target("Student's t", lambda: t, side=True),
        "student.p": Target("Student's p", lambda: t_tail(t, df, sign, question.facts), side=True),
    }


def _other_designs(sample: Sample) -> dict[str, dict[str, object]]:
    if "t" not in sample.values:
        return {}
    n, n2 = sample.values["n"], sample.values.get("n2")
    if n2 is not None:
        return {"a one-sample test on both groups' observations": {"n": n + n2, "n2": None}}
    return {"a two-sample test with n in each group": {"n2": n}}
