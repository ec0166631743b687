"""What is asked of each case: one function for each command."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from random import Random

import sympy as sp
from flint import arb

from symbayes import InputError, Quantity, Report
from symbayes.referee.integrals import HARD
from symbayes.referee.names import stands_for
from symbayes.referee.runs import NoRoute

from . import productions as grammar
from . import rewrites
from .cases import drawn
from .judge import Call, Judge, Timeout, printed_ball

SUMMARIES = ["mean", "sd", "mode", "median", "lower", "upper"]


def tried(seed, seconds=None):
    """The judge of a seed's case, after `compare` and a random few of the other commands."""
    judge = Judge(drawn(seed), seconds)
    share = 1 if judge.case.dimensions < 2 else 0.4
    chances = {posterior: 0.7, laplace: 0.55, symbolic: 0.4, batch: 0.3, sweep: 0.12, sequential: 0.6}
    with suppress(Timeout):
        with rewrites.recorded() as seen:
            answered = compare(judge, Random(f"{seed} compare"))
        if answered:
            for trial, chance in chances.items():
                if (random := Random(f"{seed} {trial.__name__}")).random() < chance * share:
                    trial(judge, random)
            rewrites.both_sides(judge, seen, Random(f"{seed} rewrites"))
    return judge


def digits(judge, random):
    return random.choice([2, 6, 8, 8, 10, 12] if judge.case.dimensions < 2 else [2, 4, 5, 6])


def headline(case):
    return "bf.A.B" if case.hypotheses[1:] else "evidence.A"


def compare(judge, random):
    """Whether the model has an answer, so that the other commands are worth asking."""
    call = Call(("compare",), {"digits": digits(judge, random)})
    report = judge.engine(call)
    if isinstance(report, InputError):
        judge.refusal(call, report, every_evidence)
    elif report:
        for name, quantity in report.items():
            judge.compare(call, name, quantity, lambda r, name=name: r.compare(name))
    return isinstance(report, Report) and not judge.findings


def every_evidence(referee):
    first, *others = referee.posteriors
    if all(posterior.evidence == 0 for posterior in [*referee.posteriors.values()][:2]):
        raise NoRoute("the data are impossible")
    return referee.compare(f"posterior.{first}" if others else f"evidence.{first}")


def question(case, random):
    """The options of a random question about a posterior, if any hypothesis has one."""
    if not (having := [h for h in case.hypotheses if h.kinds]):
        return None
    h = random.choice(having)
    if random.random() < 0.2:
        return {"hypothesis": h.name, "event": h.about(grammar.CONDITIONS, random)}
    bare = random.random() < 0.55
    of = random.choice(sorted(h.kinds)) if bare else h.about(grammar.EXPRESSIONS, random)
    if (vectors := sorted(name for name in h.kinds if "[" in name)) and random.random() < 0.1:
        of = f"sum({vectors[0].partition('[')[0]})"
    return {"hypothesis": h.name, "of": of, "level": random.choice(["0.95", "0.95", "0.5", "0.99"])}


def summary(options, name):
    of, level, at = options.get("of") or options["event"], options.get("level", 0), options.get("at", 0)
    return lambda r: r.posterior(name, options["hypothesis"], of, float(level), float(Fraction(at)))


def posterior(judge, random):
    if not (options := question(judge.case, random)):
        return
    names = (
        ["probability"]
        if "event" in options
        else random.sample(SUMMARIES, 4 if judge.case.dimensions < 2 else 2)
    )
    if "of" in options and random.random() < 0.25:
        options["at"], names = random.choice(["0.37", "1.13", "0.61"]), [*names[1:], "density", "cumulative"]
    options["digits"] = min(8, digits(judge, random))
    for name in names:
        call = Call(("posterior",), options | {"get": [name]})
        report = judge.engine(call)
        if isinstance(report, InputError) and name != "mode":  # a flat top or a tie has no one mode
            judge.refusal(call, report, summary(options, name))
        elif isinstance(report, Report):
            judge.compare(
                call, name, report[name], summary(options, name), printed={name: float(report[name])}
            )


def laplace(judge, random):
    call = Call(("laplace",), {"digits": min(8, digits(judge, random))})
    report = judge.engine(call)
    if isinstance(report, InputError):
        judge.refusal(call, report, every_evidence)
    elif report:
        printed = {name: float(quantity) for name, quantity in report.items()}
        for name, quantity in report.items():
            if not name.startswith(("evidence.", "bf.")):
                judge.compare(call, name, quantity, lambda r, name=name: r.laplace(name), printed=printed)


def symbolic(judge, random):
    """A formula in one or two symbols, at other data at which its conditions hold."""
    case, name = judge.case, headline(judge.case)
    if not (names := random.sample(sorted(case.pools), min(len(case.pools), random.choice([1, 2])))):
        return
    report = judge.engine(Call(("compare",), {"set": {x: sp.Symbol(x) for x in names}, "get": [name]}))
    if not isinstance(report, Report):
        return
    formula, conditions = report[name].exact, getattr(report[name], "conditions", ())
    for _ in range(3):
        settings = {x: random.choice(case.pools[x]) for x in names}
        at = {sp.Symbol(x): sp.Rational(Fraction(text)) for x, text in settings.items()}
        with judge.limited():
            value = closed_value(formula, conditions, at)
        if value is None:
            judge.counts["formula not closed, or outside its conditions"] += 1
            continue
        call, shown = Call(("symbolic", "compare"), {"set": settings}), replace(report[name], decimal="")
        # Data that make the model invalid, or that are impossible, have no formula to be wrong about.
        if (
            isinstance(true := judge.referee(lambda r: r.compare(name), call), arb)
            and true.is_finite()
            and true != 0
        ):
            judge.compare(
                call, f"{name} = {str(formula)[:200]}", shown, lambda r: r.compare(name), ball=value
            )


def closed_value(formula, conditions, at):
    try:
        if formula is None or formula.has(sp.Integral) or not all(c.subs(at) == sp.true for c in conditions):
            return None
    except TypeError:  # a condition has no value there, as ln y > 0 has none at 0
        return None
    value = formula.subs(at).doit().evalf(30, maxn=200)
    if not value.is_real or not value.is_Number:
        return None
    return arb(str(value)) * arb(1, 1e-14)


def batch(judge, random):
    """Each row is the single command's answer, digit for digit, and the last is the referee's too."""
    case = judge.case
    if not case.pools:
        return
    column, command = random.choice(sorted(case.pools)), random.choice(["compare", "laplace", "posterior"])
    rows, options = random.choices(case.pools[column], k=3), {"digits": min(8, digits(judge, random))}
    asked, parameters = question(case, random), [x for x in sorted(case.hypotheses[0].kinds) if "/" not in x]
    if command == "posterior" and asked:
        options, name = options | asked, "probability" if "event" in asked else random.choice(SUMMARIES)
    elif command == "laplace" and parameters:
        name = random.choice([f"mode.A.{random.choice(parameters)}"] * 2 + ["best_fit.A", "ratio.A", "bic.A"])
    else:
        command, name = "compare", headline(case)
    options["get"] = [name]
    report = judge.engine(Call(("batch", command), options | {"jobs": 1}), {column: rows})
    if not isinstance(report, Report):
        return
    for value, (_, cell, *error) in zip(rows, report.tables[0].rows, strict=True):
        call = Call((command,), options | {"set": {column: value}})
        if (single := judge.engine(call)) is None:
            continue
        alone = single[name] if isinstance(single, Report) else None
        if alone and isinstance(cell, Quantity):
            estimated = "estimated" in (cell.status, alone.status) or cell.digits != alone.digits
            same = (
                printed_ball(cell).overlaps(printed_ball(alone))
                if estimated
                else cell.decimal == alone.decimal
            )
        else:
            same = not alone and not isinstance(cell, Quantity)
        judge.counts["compared/batch/with the single command"] += 1
        if not same:
            row, own = getattr(cell, "decimal", error), alone.decimal if alone else single
            judge.find(
                "batch differs",
                call,
                f"over {column} = {', '.join(rows)} the row has {row}, and alone it is {own}",
            )
    if single is not None and alone:
        ask = summary(options, name) if command == "posterior" else lambda r: r.laplace(name)
        judge.compare(call, name, alone, ask, printed={name: float(alone)})


def sweep(judge, random):
    """The extremes are attained and not passed, each crossing is one, and none between two rows is missed."""
    case, name = judge.case, headline(judge.case)
    ranges = {x: sorted(pool, key=Fraction) for x, pool in case.pools.items() if any("." in v for v in pool)}
    if not ranges or judge.case.dimensions > 1:
        return
    x = random.choice(sorted(ranges))
    call = Call(
        ("sweep", "compare"), {"vary": f"{x}={ranges[x][0]}..{ranges[x][-1]}", "points": 7, "digits": 8}
    )

    def at(place, effort=None):
        return judge.referee(
            lambda r: r.compare(name), call, {x: str(place)}, **({"effort": effort} if effort else {})
        )

    lo, hi = (float(Fraction(ranges[x][i])) for i in (0, -1))
    seen = {place: at(place) for place in sorted(round(random.uniform(lo, hi), 4) for _ in range(8))}
    if not all(isinstance(value, arb) and value.is_finite() and value > 0 for value in seen.values()):
        return
    level = f"{float(random.choice([*seen.values()])) * 1.01:.3g}"
    call.options["threshold"] = level
    if not isinstance(report := judge.engine(call), Report):
        return
    for place, cell, *_ in report.tables[0].rows:
        if isinstance(cell, Quantity):
            judge.compare(call, f"{name} at {place}", cell, lambda r: r.compare(name), {x: place})

    def around(quantity):
        """The values over all that a printed place stands for."""
        ball = printed_ball(quantity)
        places = [min(hi, max(lo, float(end))) for end in (ball.lower(), ball.mid(), ball.upper())]
        values = [*map(at, places)]
        return (
            values[0].union(values[1]).union(values[2]) if all(isinstance(v, arb) for v in values) else None
        )

    for word, way in [("maximum", 1), ("minimum", -1)]:
        if word not in report or f"{word}.at" not in report:
            continue
        extreme, there = report[word], around(report[f"{word}.at"])
        if there is not None:
            judge.compare(call, word, extreme, lambda _, there=there: there * arb(1, 1e-6), {})
        for place, value in seen.items():
            beyond = way * (value - printed_ball(extreme)) > 0
            if (
                beyond
                and isinstance(value := at(place, HARD), arb)
                and way * (value - printed_ball(extreme)) > 0
            ):
                judge.find(
                    "wrong value", call, f"the {word} is {extreme.decimal}, but at {place} it is {value}"
                )
    crossings = [quantity for key, quantity in report.items() if key.startswith("crossing.")]
    for crossing in crossings:
        if (there := around(crossing)) is not None:
            judge.compare(
                call, f"{name} at the crossing", crossing, lambda _, there=there: there, {}, ball=arb(level)
            )
    for (a, before), (b, after) in pairwise(seen.items()):
        if (before - arb(level)) * (after - arb(level)) < 0 and not any(
            a <= float(c) <= b for c in crossings
        ):
            said = any(note.startswith("crossing") or "crossings" in note for note in report.notes)
            kind = "refusal of a valid model" if said else "wrong value"
            judge.find(kind, call, f"no crossing is given between {a} and {b}")


def sequential(judge, random):
    case = judge.case
    if not case.hypotheses[1:] or case.observed != ["y"] or not case.rows:
        return
    level = random.choice(["1.2", "2", "3"])
    call = Call(("sequential", "compare"), {"threshold": level, "digits": min(8, digits(judge, random))})
    report = judge.engine(call)
    if isinstance(report, InputError):
        judge.refusal(call, report, lambda r: r.compare("bf.A.B"))
    if not isinstance(report, Report):
        return
    decisive, clear = [], True
    for n, cell, *_ in report.tables[0].rows:
        first = {name: case.values[name][: int(n)] for name in case.rows}
        true = judge.referee(lambda r: r.compare("bf.A.B"), call, first)
        if isinstance(cell, Quantity):
            judge.compare(call, f"bf.A.B after {n}", cell, lambda r: r.compare("bf.A.B"), first)
        elif isinstance(true, arb):
            judge.find(
                "refusal of a valid model", call, f"the row after {n} is blank. The referee has {true}."
            )
        if isinstance(true, arb) and (true > arb(level) or true < 1 / arb(level)):
            decisive.append(n)
        elif not decisive:
            clear &= isinstance(true, arb) and 1 / arb(level) < true < arb(level)
    crossing = report.get("crossing")
    if clear and crossing and not (decisive and stands_for(crossing.decimal).contains(int(decisive[0]))):
        judge.find("wrong value", call, f"the crossing is {crossing.decimal}; the referee has {decisive[:1]}")
    elif clear and decisive and not crossing:
        kind = "wrong value" if "stay" in " ".join(report.notes) else "refusal of a valid model"
        judge.find(kind, call, f"there is no crossing; the referee has {decisive[0]}")
