"""The referee's view of a sweep, a sequence or a design: it answers each of their single questions anew."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import product
from math import prod

import numpy as np
from flint import arb

from symbayes.analyses.crosscheck_referee import referee_of
from symbayes.analyses.question import Question
from symbayes.analyses.repetition import asked, divided, thresholds
from symbayes.analyses.request import Request
from symbayes.analyses.sequential_records import record_of
from symbayes.analyses.sweep import EDGES, Axis
from symbayes.analyses.template import Template, chosen, command_named
from symbayes.errors import InputError
from symbayes.read.numbers import count, items, number
from symbayes.referee.integrals import QUICK, USUAL, Effort
from symbayes.referee.runs import NoRoute

MAX_QUESTIONS = 400
SCANNED = 9  # values of a sweep's variable, none of which may pass an extreme


class Objection(Exception):
    """The referee has no value of its own, but finds that the printed one cannot be right."""


class Repeated:
    def __init__(self, request: Request, printed: Callable[[str], float], effort: Effort) -> None:
        self.kind, self.given, self.printed, self.effort = (
            request.pose.__name__,
            request.with_defaults,
            printed,
            effort,
        )
        self.command, self.arguments = command_named(self.given["command"]), self.given.get("arguments", ())
        self.options, self.own = divided(self.given["keywords"])
        self.followed, self.outcomes = cache(self._followed), cache(self._outcomes)

    def __call__(self, name: str) -> arb:
        return {"sweep": self._sweep, "sequential": self._sequential, "design": self._design}[self.kind](name)

    def _value(self, question: Question, name: str) -> arb:
        if self.command in ("laplace", "posterior") or (
            self.command == "compare" and "prior_odds" in self.own
        ):
            raise NoRoute(f"the referee does not repeat this form of {self.command}")
        return referee_of(question, self.effort).test(name)

    def _followed(self, x: float) -> arb:
        """What a sweep follows, at one value of its variable."""
        template, variable = Template.of(self.command, self.arguments, self.own), self._axis.variable
        template = template.with_slots([variable], [] if variable in template.mentioned() else [variable])
        question = template.pose({variable: number(x, variable)})
        tracked = [
            name for name in [*items(self.given["track"]), *asked(self.options)] if name in question.targets
        ]
        return self._value(question, chosen(question, [*map(str, tracked)])[0])

    @property
    def _axis(self) -> Axis:
        return Axis.read(self.given["vary"], self.given["log"])

    def _sweep(self, name: str) -> arb:
        lo, hi = float(min(self._axis.listed)), float(max(self._axis.listed))
        kind, f = name.partition(".")[0], self.followed
        x = min(hi, max(lo, self.printed(name if kind == "crossing" else f"{kind}.at")))
        scan = (np.geomspace if self._axis.log else np.linspace)(lo, hi, SCANNED).tolist()
        try:
            f(lo + (hi - lo) / np.pi)
            steps, whole = [(abs(x) or hi - lo) * 10.0**k for k in (-9, -6, -4, -2)], False
        except InputError:  # the variable is a count
            steps, whole, scan = [1.0], True, [*map(round, scan)]
        sides = [(step, max(lo, x - step), min(hi, x + step)) for step in steps]
        if kind == "crossing":
            levels = [arb(number(level, "--threshold")) for level in items(self.given["threshold"] or EDGES)]
            for step, before, after in sides:
                if any((f(before) - level) * (f(x if whole else after) - level) < 0 for level in levels):
                    return arb(x, 0 if whole else step)
            if not any(f(sides[-1][1]).union(f(sides[-1][2])).overlaps(level) for level in levels):
                raise Objection(f"it has {f(x).str(6, radius=False)} there, which is no threshold")
            raise NoRoute("it cannot be told from the threshold on both sides")
        way = 1 if kind == "maximum" else -1
        for other in scan:
            if way * (f(other) - f(x)) > 0:
                raise Objection(f"it has {f(other).str(6, radius=False)} at {other:.6g}")
        if name == kind:
            return f(x)
        for step, *beside in sides:
            gains = [way * (f(other) - f(x)) for other in beside if other != x]
            if any(gain > 0 for gain in gains):
                raise Objection(f"the {kind} is passed within {step:.1g} of it")
            if all(gain < 0 for gain in gains):
                return arb(x, 0 if whole else step)
        raise NoRoute("the curve is too flat there")

    def _sequential(self, name: str) -> arb:
        record = record_of(self.command, self.arguments, dict(self.own), self.given["outcomes"])
        if not name.startswith("crossing"):
            return self._value(record.question(record.length), name)
        stride, (low, high) = int(count(self.given["every"], "--every")), thresholds(self.given["threshold"])
        for n in [*range(stride, record.length, stride), record.length][:MAX_QUESTIONS]:
            with suppress(InputError):  # too few data for the test
                question = record.question(n)
                factor = self._value(question, question.contests[0].target)
                if factor > arb(high) or factor < arb(low):
                    return arb(n) if name == "crossing" else factor
                if not arb(low) < factor < arb(high):
                    raise NoRoute(f"after {n} observations it cannot be told from the threshold")
        if record.length > MAX_QUESTIONS * stride:
            raise NoRoute(f"the referee follows only {MAX_QUESTIONS} observations")
        raise Objection("it never reaches a threshold")

    def _outcomes(self) -> list[Mapping[str, arb]]:
        """The probability of each outcome under each hypothesis."""
        sizes = [int(count(size, "--n")) for size in items(self.given["n"] or 1)]
        if self.command == "proportions" and len(sizes) == 1:
            sizes = [*sizes, *sizes]
        if self.given["goal"] is not None:
            sizes = [round(size * self.printed("size") / sizes[0]) for size in sizes]
        if self.command not in ("binomial", "proportions") or prod(n + 1 for n in sizes) > MAX_QUESTIONS:
            raise NoRoute(f"the referee sums at most {MAX_QUESTIONS} outcomes, of binomial or proportions")

        def each() -> Iterator[Mapping[str, arb]]:
            for cases in product(*(range(n + 1) for n in sizes)):
                question = Template.of(self.command, [*zip(cases, sizes, strict=True)], self.own).pose({})
                referee = referee_of(question, QUICK if self.effort is USUAL else self.effort)
                yield {h: referee.compare(f"evidence.{h}") for h in ("H1", "H0")}

        return [*each()]

    def _design(self, name: str) -> arb:
        if name == "size":
            raise NoRoute("every smaller design would have to be summed")
        (finding, truth), (low, high) = name.split("."), map(arb, thresholds(self.given["threshold"]))
        total = arb(0)
        for chances in self.outcomes():
            # Each margin is above 0 where the outcome is decisive for that hypothesis.
            margins = {"H1": chances["H1"] - high * chances["H0"], "H0": low * chances["H0"] - chances["H1"]}
            own, other = margins[truth], margins["H0" if truth == "H1" else "H1"]
            margin = {"decisive": own, "misleading": other, "inconclusive": -own.max(other)}[finding]
            total += chances[truth] * (1 if margin > 0 else 0 if margin < 0 else arb(0.5, 0.5))
        return total
