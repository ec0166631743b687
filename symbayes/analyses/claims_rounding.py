"""How far a result can move while its inputs stay within their own rounding.

Each value on the way is proved, but the search for the extremes is not: the range may be too narrow.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from flint import arb, fmpq
from sympy import Expr

from symbayes import progress
from symbayes.analyses.request import Request
from symbayes.errors import InputError, OutOfReach
from symbayes.evaluate.evaluator import Evaluator
from symbayes.model.model import load, outline
from symbayes.read.numbers import items, number, written
from symbayes.read.printed import decimal
from symbayes.read.syntax import unparse

MAX_INPUTS = 24
SEARCH_BITS = 48

# The arguments that report a measurement. Priors, nulls and levels are chosen, and so are exact.
MEASUREMENTS = (
    *("t", "r", "r2", "f", "mean", "mean2", "sd", "sd2", "se"),
    *("prevalence", "sensitivity", "specificity", "bf", "prior", "posterior"),
)
LISTS = ("means", "sds")
_LITERAL = re.compile(r"(?<![\w./^])(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?%?(?![\w./^])")
_ALONE = re.compile(rf"\s*[+−-]?{_LITERAL.pattern}\s*")

Point = tuple[fmpq, ...]  # how far each input is moved, from −1 to 1, in halves of its last place
Value = tuple[Expr, Evaluator]


@dataclass(frozen=True)
class Input:
    name: str
    value: fmpq
    half_unit: fmpq

    @classmethod
    def read(cls, name: str, text: str) -> "Input":
        place = decimal(text.replace("−", "-"), name).place
        return cls(name, number(text, name), fmpq(10) ** place / 2)

    def __str__(self) -> str:
        low, high = self.value - self.half_unit, self.value + self.half_unit
        return f"{self.name} in [{written(low)}, {written(high)}]"


@dataclass(frozen=True)
class Argument:
    """An argument that holds rounded inputs, and how it is written with other values in their places."""

    keyword: str
    inputs: tuple[Input, ...]
    rewritten: Callable[[list[fmpq]], object]


def _arguments(request: Request) -> Iterator[Argument]:
    given = request.arguments
    for keyword in (*MEASUREMENTS, *LISTS):
        texts = [*map(str, items(given.get(keyword)) if keyword in LISTS else [given.get(keyword)])]
        if all(map(_ALONE.fullmatch, texts)):
            yield Argument(keyword, _inputs(keyword, texts), lambda new: new if new[1:] else new[0])
    if "model" in given:
        yield _in_model(given)
    elif request.pose.__name__ == "rates":
        yield _exposures(items(given["groups"]))


def _inputs(name: str, texts: Sequence[str]) -> tuple[Input, ...]:
    return tuple(Input.read(f"{name}[{i}]" if texts[1:] else name, text) for i, text in enumerate(texts, 1))


def _exposures(groups: Sequence[object]) -> Argument:
    """In K/T, a whole T may well be a count of years or of plots, so only a decimal one is rounded."""
    pairs = [items(group, "/") for group in groups]
    inputs = {i: Input.read(f"exposure {i + 1}", str(t)) for i, (_, t) in enumerate(pairs) if "." in str(t)}

    def rewritten(values: list[fmpq]) -> tuple[object, ...]:
        moved = dict(zip(inputs, values, strict=True))
        return tuple((k, moved.get(i, t)) for i, (k, t) in enumerate(pairs))

    return Argument("groups", tuple(inputs.values()), rewritten)


def _in_model(given: Mapping[str, object]) -> Argument:
    """The observations that have a density, and the decimals of --set. A data file's digits are not kept."""
    settings: dict[str, object] = dict(given.get("set") or {})  # type: ignore[call-overload]
    model = load(given["model"], settings, given.get("data"))  # type: ignore[arg-type]
    observed = {
        name: all(each.measure != "mass" for each in rows)
        for name, rows in model.hypotheses[0].observed.items()
    }
    texts = {
        name: unparse(statement.parts[1])
        for name, statement in outline(model.source, model.origin).definitions.items()
        if observed.get(name) and name not in model.settings
    }
    for name, value in settings.items():
        text = value if isinstance(value, str) else ", ".join(map(str, items(value)))
        if observed.get(name, bool(re.search("[.%]", text))):
            texts[name] = text
    lists = {name: [part.strip() for part in text.strip(" []").split(",")] for name, text in texts.items()}
    lists = {name: parts for name, parts in lists.items() if all(map(_ALONE.fullmatch, parts))}
    inputs = tuple(each for name, parts in lists.items() for each in _inputs(name, parts))

    def rewritten(values: list[fmpq]) -> dict[str, object]:
        rest = iter(values)
        moved = {name: [next(rest) for _ in parts] for name, parts in lists.items()}
        listed = {name for name in lists if lists[name][1:] or "[" in texts[name]}
        return settings | {name: new if name in listed else new[0] for name, new in moved.items()}

    return Argument("set", inputs, rewritten)


@dataclass(frozen=True)
class Range:
    lowest: Value
    highest: Value
    at_corners: bool  # both extremes have every input at an end of its interval


class RoundedInputs:
    def __init__(self, request: Request) -> None:
        self._request, self._arguments = request, [*_arguments(request)]
        self.inputs = [each for argument in self._arguments for each in argument.inputs]
        if len(self.inputs) > MAX_INPUTS:
            raise InputError(
                f"--rounded-inputs: {len(self.inputs)} inputs pass the limit of {MAX_INPUTS}. "
                "Leave the option out."
            )
        self._question = cache(lambda point: self._moved(point).question())
        self.range = cache(self._range)

    def _moved(self, point: Point) -> Request:
        values = (each.value + u * each.half_unit for each, u in zip(self.inputs, point, strict=True))
        return self._request.changed(
            {a.keyword: a.rewritten([next(values) for _ in a.inputs]) for a in self._arguments if a.inputs}
        )

    def _range(self, name: str) -> Range:
        def value(point: Point) -> Value:
            question = self._question(point)
            if name not in question.targets:
                raise InputError(f"{name} does not exist there")
            return question.targets[name].formula(), question.facts.evaluator

        @cache
        def size(point: Point) -> arb:
            progress.advance(f"ranging {name}", size.cache_info().misses)
            try:
                formula, evaluator = value(point)
                if formula.is_infinite:
                    return arb("inf" if formula.is_extended_positive else "-inf")
                return evaluator.enclose(formula, SEARCH_BITS).ball
            except (InputError, OutOfReach):  # such as a probability moved past 1
                return arb.nan()

        lowest = _climb(lambda a, b: size(a) < size(b), len(self.inputs))
        highest = _climb(lambda a, b: size(a) > size(b), len(self.inputs))
        return Range(value(lowest), value(highest), all(abs(u) == 1 for u in lowest + highest))


def _climb(better: Callable[[Point, Point], bool], dimensions: int) -> Point:
    """A pattern search, one input at a time. It closes in on a peak only where a small step shows one."""
    best = (fmpq(0),) * dimensions

    def sweep(moves: Callable[[fmpq], list[fmpq]]) -> bool:
        nonlocal best
        start = best
        for i in range(dimensions):
            for u in moves(best[i]):
                if abs(u) <= 1 and better(point := (*best[:i], u, *best[i + 1 :]), best):
                    best = point
        return best != start

    grid = [fmpq(k, 2) for k in ((-2, 2, -1, 1, 0) if dimensions <= 3 else (-2, 2))]
    for _ in range(4):
        if not sweep(lambda _: grid):
            break
    if sweep(lambda u: [u - fmpq(1, 256), u + fmpq(1, 256)]):
        for step in (fmpq(1, 2**k) for k in range(1, 17)):
            sweep(lambda u, step=step: [u - step, u + step])  # type: ignore[misc]
    return best
