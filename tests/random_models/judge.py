"""Calls the engine and the referee on one case, and keeps the score."""

import shlex
import signal
import time
import traceback
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

from flint import arb

import symbayes
from symbayes.referee.integrals import HARD, QUICK
from symbayes.referee.names import Referee, stands_for
from symbayes.referee.runs import Diverges, Invalid, NoRoute

from .cases import written

GRAVE = ("wrong value", "number for an invalid model", "batch differs", "traceback", "referee traceback")
LESSER = ("refusal of a valid model", "timeout", "unsettled")
LOOSE = 1e-2  # an agreement within a wider ball than this is counted apart


class Timeout(BaseException):
    """No `except Exception` of the code under test may swallow it."""


@dataclass(frozen=True)
class Finding:
    kind: str
    command: str
    detail: str


@dataclass(frozen=True)
class Call:
    words: tuple  # the command, after the one that repeats it if there is one
    options: dict

    def __str__(self):
        parts = ["symbayes", *self.words, "model.bayes"]
        for key, value in self.options.items():
            if isinstance(value, dict):
                value = [f"{name}={written(x)}" for name, x in value.items()]
            for each in value if isinstance(value, list) else [value]:
                parts += [f"--{key}", str(each)]
        return shlex.join(parts)


class Judge:
    def __init__(self, case, seconds=None):
        """With no limit of `seconds`, nothing depends on a clock."""
        self.case, self.seconds, self.counts, self.findings = case, seconds, Counter(), []
        self._referee = cache(lambda settings, effort: Referee(case.text, dict(settings), effort))

    def find(self, kind, call, detail):
        if not any(f.kind == kind and f.command == str(call) for f in self.findings):
            self.findings.append(Finding(kind, str(call), detail))

    @contextmanager
    def limited(self, side="engine"):
        """The referee has longer, as it may have to try hard."""

        def expire(*_):
            raise Timeout

        if self.seconds:
            signal.signal(signal.SIGPROF, expire)
            signal.setitimer(signal.ITIMER_PROF, self.seconds * (8 if side == "referee" else 1), 1)
        start = time.process_time()
        try:
            yield
        finally:
            self.counts[f"CPU seconds/{side}"] += time.process_time() - start
            if self.seconds:
                signal.setitimer(signal.ITIMER_PROF, 0)

    def engine(self, call, *arguments):
        """The report, or the refusal, or None. A timeout ends the case."""
        command, *repeated = call.words
        try:
            with self.limited():
                report = getattr(symbayes, command)(*repeated, *arguments, self.case.text, **call.options)
                report.render("text")
                return report
        except symbayes.InputError as refusal:
            self.counts[f"refused/{command}"] += 1
            return refusal
        except symbayes.OutOfReach:
            self.counts[f"out of reach/{command}"] += 1
        except Timeout:
            self.find("timeout", call, f"no answer in {self.seconds} s")
            raise
        except Exception:
            self.find("traceback", call, traceback.format_exc(limit=-3))
        return None

    def referee(self, ask, call, settings=None, printed=None, effort=QUICK):
        """What `ask` gets from a referee, or why it has no route."""
        settings = call.options.get("set", {}) if settings is None else settings
        try:
            with self.limited("referee"):
                referee = self._referee(tuple((name, written(x)) for name, x in settings.items()), effort)
                referee.printed |= printed or {}
                return ask(referee)
        except NoRoute as obstacle:
            return obstacle
        except Timeout:
            self.find("unsettled", call, "the referee ran out of time")
            raise
        except Exception:
            self.find("referee traceback", call, traceback.format_exc(limit=-3))
            return NoRoute("it failed")

    def compare(self, call, name, quantity, ask, settings=None, printed=None, ball=None):
        """A printed value against the referee, which tries much harder before it finds a fault."""
        ball = printed_ball(quantity) if ball is None else ball
        true = first = self.referee(ask, call, settings, printed)
        if isinstance(true, Invalid | Diverges) or (isinstance(true, arb) and not true.overlaps(ball)):
            self.counts["second looks"] += 1
            true = self.referee(ask, call, settings, printed, HARD)
        said = f"{name} is {quantity.decimal or ball.str(10, radius=False)} ({quantity.status})"
        if isinstance(true, Invalid | Diverges):
            self.find("number for an invalid model", call, f"{said}, but {true}")
        elif isinstance(true, NoRoute):
            self.counts[f"referee had no route/{call.words[0]}"] += 1
            if true is not first:
                self.find("unsettled", call, f"{said}; a quick look gave {first}, and a hard one: {true}")
        elif not true.overlaps(ball):
            self.find("wrong value", call, f"{said}; the referee has {true.str(12, more=True)}")
        else:
            loose = true.rad() > LOOSE * max(abs(true.mid()), arb(LOOSE))
            self.counts[f"compared/{call.words[0]}/{'loosely' if loose else quantity.status}"] += 1

    def refusal(self, call, refusal, ask):
        """A refusal is a lesser finding if the referee has a value."""
        true = self.referee(ask, call)
        if isinstance(true, arb) and true.is_finite():
            self.find("refusal of a valid model", call, f"{refusal} The referee has {true.str(8)}.")


def printed_ball(quantity):
    return stands_for(quantity.decimal, quantity.status == "estimated", quantity.bounds or ())
