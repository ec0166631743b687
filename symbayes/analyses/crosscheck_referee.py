"""Which of the referee's answers is each quantity of a single command."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from flint import arb

from symbayes.analyses import samples
from symbayes.analyses.question import Question
from symbayes.analyses.request import Request
from symbayes.analyses.table import Counts, grid
from symbayes.errors import InputError
from symbayes.read.numbers import cases_in_trials, choice, items, number, odds, probability
from symbayes.referee import classical
from symbayes.referee.integrals import Effort
from symbayes.referee.names import Referee
from symbayes.referee.runs import NoRoute

CLASSICAL = ("pearson.", "yates.", "fisher.", "binomial.", "mcnemar.", "edwards.", "student.", "cohen.")
CLASSICAL_TOO = ("r2", "eta2")
UNCHANGED_BY_ORDER = ("mode.", "sd.", "best_fit.", "fit_ratio.")
UNCHANGED_BY_BASIS = ("evidence.", "bf.", "bic.")


def referee_of(question: Question, effort: Effort, printed: Mapping[str, float] | None = None) -> Referee:
    try:
        if not (text := question.model()):
            raise NoRoute("it has no model")
        return Referee(text, effort=effort, printed=printed)
    except InputError:
        raise NoRoute("it is a limit of models, or its model is too long to be read again") from None


class Opinions:
    """The referee's value of each quantity, or else `NoRoute`."""

    def __init__(
        self, request: Request, question: Question, effort: Effort, printed: Mapping[str, float]
    ) -> None:
        self.request, self.question, self.effort, self.printed = request, question, effort, printed
        self.command, self.given = request.pose.__name__, request.with_defaults
        self.referees: list[Referee] = []
        self.referee, self.classical = cache(self._referee), cache(self._classical)

    def _referee(self, **changes: str) -> Referee:
        question = self.request.changed(changes).question() if changes else self.question
        printed = {name.removeprefix("effectiveness."): x for name, x in self.printed.items()}
        self.referees.append(referee := referee_of(question, self.effort, printed))
        return referee

    def __call__(self, name: str) -> arb:
        match self.command:
            case "compare":
                return self._compare(name)
            case "laplace":
                return self._laplace(name)
            case "posterior":
                return self._posterior(name)
        if self.command == "classical" or name.startswith(CLASSICAL) or name in CLASSICAL_TOO:
            return classical.trusted(self.classical(), name)
        kind, _, which = name.partition(".")
        if kind in ("p_less", "p_greater", "effectiveness"):  # these are under independent rates
            free = self.referee(alternative="two-sided")
            event = "f1 < f2" if kind == "p_less" else "f1 > f2"
            return (
                free.posterior(which, "H1", "1 - f1/f2")
                if which
                else free.posterior("probability", "H1", event)
            )
        return (
            self.referee(plan=which).test("bf10") if kind == "bf10" and which else self.referee().test(name)
        )

    def _compare(self, name: str) -> arb:
        comparison = self.referee().comparison
        if self.given["prior_odds"] is not None:
            comparison.weights = {
                next(iter(comparison.posteriors)): arb(odds(self.given["prior_odds"], "--prior-odds"))
            }
        return self.referee().compare(name)

    def _laplace(self, name: str) -> arb:
        if not name.startswith(UNCHANGED_BY_BASIS):
            if self.given["basis"]:
                raise NoRoute("the referee expands in the parameters themselves, and in no other basis")
            if number(self.given["order"], "--order") > 0 and not name.startswith(UNCHANGED_BY_ORDER):
                raise NoRoute("finite differences do not reach the terms past order 0")
        return self.referee().laplace(name)

    def _posterior(self, name: str) -> arb:
        referee, given = self.referee(), self.given
        h = given["hypothesis"] or next(iter(referee.posteriors))
        of = (
            given["event"]
            if name == "probability"
            else given["of"] or referee.posteriors[h].h.coordinates[0].name
        )
        level = probability(given["level"] or "0.95", "--level")
        return referee.posterior(name, h, str(of), float(level), _float(given["at"] or 0))

    def _classical(self) -> classical.Found:
        """Counts are the command's own arguments. A test of measurements gives its statistic in its model."""
        given = self.given
        side = choice(
            given.get("alternative", "two-sided"), "--alternative", ["two-sided", "less", "greater"]
        )
        match self.command:
            case "proportions":
                groups = (cases_in_trials(group, "a group") for group in given["groups"])
                return classical.of_table([(float(k), float(n - k)) for k, n in groups], side)
            case "table":
                counts = (
                    Counts.read(given["counts"])
                    if given["data"] is None
                    else Counts.tallied(given["data"], given["columns"])
                )
                return classical.of_table([[*map(float, row)] for row in counts.cells], side)
            case "classical":
                return _without_a_model(given)
        return self._from_the_model(self.referee().value, side)

    def _from_the_model(self, value: Callable[[str], float], side: str) -> classical.Found:
        names = next(iter(self.referee().posteriors.values())).h.values

        def numbered(stem: str) -> list[float]:
            return [value(name) for i in range(1, len(names)) if (name := f"{stem}{i}") in names]

        match self.command:
            case "binomial":
                return classical.of_shares([value("k"), value("n - k")], [value("p0"), value("1 - p0")], side)
            case "multinomial":
                return classical.of_shares(numbered("y"), numbered("q") or [1.0 for _ in numbered("y")], side)
            case "rates":
                return classical.of_shares(numbered("k"), numbered("t"), side)
            case "mcnemar":
                return classical.of_pairs(value("y12"), value("y21"), side)
            case "ttest":
                effect = value("t * sqrt(1/n + 1/n2)" if "n2" in names else "t / sqrt(n)")
                return classical.of_t(value("t"), value("df"), side) | {"cohen.d": effect}
            case "correlation":
                t = value("r * sqrt((n - 2)/(1 - r)/(1 + r))")
                return classical.of_t(t, value("n - 2"), side) | {"pearson.r": value("r")}
            case "regression":
                return classical.of_f(value("F"), value("p"), value("df"))
        return classical.of_f(value("F"), value("df1"), value("df2"))


def _float(value: object) -> float:
    return float(number(value, "a value"))


def _without_a_model(given: Mapping[str, Any]) -> classical.Found:
    def floats(table: object) -> classical.Grid:
        return [[*map(_float, row)] for row in grid(table, "a table", limit=10**6)]

    if (counts := given["counts"]) is not None:
        return classical.of_strata([*map(floats, [counts] if isinstance(counts, str) else items(counts))])
    if choice(given["test"], "classical", ["tukey", "portmanteau"]) == "tukey":
        return classical.of_layout(floats(given["values"]))
    series = given["values"]
    if series is None:
        (series,) = samples.numbers(
            given["data"], samples.column_names(given["data"], given["columns"], range(1, 2))
        )
    lags, fitted = int(_float(given["lags"] or 1)), int(_float(given["fitted"] or 0))
    return classical.of_series([*map(_float, items(series))], lags, fitted)
