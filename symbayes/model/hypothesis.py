"""A hypothesis: its parameters with their priors, and the likelihood of the data."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.errors import InputError, OutOfReach, excerpt
from symbayes.evaluate.facts import AS_GIVEN, Facts, Undecided
from symbayes.model.calls import Call
from symbayes.model.checks import Ranges, first_failure, require, shown
from symbayes.model.distributions.base import Distribution, Joint, Requirement, variable
from symbayes.model.expressions import Scope
from symbayes.model.region import Limits, Region
from symbayes.model.support import Support, factors_that_restrict
from symbayes.model.vectors import Misuse, Value, Vector, as_vector, elementwise
from symbayes.read.syntax import Node, parse, unparse

MAX_PARAMETERS = 2000
MAX_SYMBOLIC_ROWS = 100  # that each have parameters of their own


@dataclass(frozen=True)
class Parameter:
    symbol: Expr  # an integer to SymPy if it runs over a range of integers
    lo: Expr
    hi: Expr
    prior: Expr  # a list drawn as a whole has its joint density on its last entry
    atoms: tuple[Expr, ...] = ()  # its values, where they are listed
    improper: bool = False
    fellows: tuple[Expr, ...] = ()  # the entries of a list that is drawn as a whole


@dataclass(frozen=True)
class Observation:
    """Some entries of a name, which one statement gives a distribution."""

    rows: Sequence[int]  # from 1
    measure: Literal["mass", "density", "simplex"]


@dataclass(frozen=True, eq=False)
class Hypothesis:
    name: str
    place: str
    weight: Expr | None
    parameters: tuple[Parameter, ...]  # each after those that its prior depends on
    given: Expr  # the indicator that restricts the prior
    likelihood: Expr
    observed: Mapping[str, Sequence[Observation]]
    trials: Expr  # the size of the sample
    impossible: str  # why the data cannot occur, if they lie outside a support
    names: Mapping[str, Value]
    prior_lines: tuple[str, ...]
    likelihood_lines: tuple[str, ...]

    @cached_property
    def prior(self) -> Expr:
        return sp.Mul(*(p.prior for p in self.parameters))

    @cached_property
    def limits(self) -> Limits:
        return {p.symbol: (p.lo, p.hi) for p in self.parameters}

    @cached_property
    def counts(self) -> bool:
        """Whether all the data have masses, so that the evidence is a probability."""
        return all(each.measure == "mass" for seen in self.observed.values() for each in seen)

    def behind(self, symbols: Iterable[Expr]) -> tuple[Parameter, ...]:
        """These parameters, and all that their joint prior needs. The others integrate to 1."""
        needed = set(symbols)
        for p in reversed(self.parameters):
            if needed & {p.symbol, *p.fellows}:
                needed |= nt.parameters_of(sp.Tuple(p.symbol, p.prior, p.lo, p.hi, *p.fellows))
        return tuple(p for p in self.parameters if p.symbol in needed)

    def read(self, text: str, option: str, facts: Facts, start: str = "expression") -> Expr:
        """A user's expression or condition in this hypothesis's names."""
        node, scope = (
            parse(text, option, start),
            Scope(facts, self.names, divides_anywhere=start == "expression"),
        )
        with placed(option):
            result = scope.scalar(node) if start == "expression" else scope.condition(node)
            for need in scope.requirements():
                require(*need, support_of(facts, self.given, self.parameters), {})
        return result


@contextmanager
def placed(place: str) -> Iterator[None]:
    try:
        yield
    except Misuse as error:
        raise InputError(f"{place}: {error}") from None
    except Undecided as error:
        raise OutOfReach(f"{place}: {error}") from None


def target_of(statement: Node) -> str:
    node = statement.parts[0]
    while node.parts:
        node = node.parts[0]
    return "" if statement.kind == "given" else node.text


def in_order(statements: Sequence[Node], origin: str, known: Mapping[str, Value]) -> list[Node]:
    """Each statement after those that define the names that it uses, and otherwise as written."""
    defining: dict[str, list[Node]] = {}
    for s in statements:
        if s.kind == "definition" or target_of(s) not in known:
            defining.setdefault(target_of(s), []).append(s)
    done: dict[Node, None] = {}

    def visit(statement: Node, path: tuple[Node, ...]) -> None:
        if statement in done:
            return
        own = target_of(statement)
        if statement in path or len(path) > 100:
            raise InputError(f"{origin}, line {statement.line}: {own} depends on itself. Break the circle.")
        for name in sorted(statement.names()):
            for other in defining.get(name, ()):
                if name != own or (other.kind == "definition" and other is not statement):
                    visit(other, (*path, statement))
        done[statement] = None

    for statement in statements:
        visit(statement, ())
    return list(done)


def support_of(facts: Facts, given: Expr, parameters: Sequence[Parameter]) -> Support:
    limits = {p.symbol: (p.lo, p.hi) for p in parameters}
    conditions = factors_that_restrict([given, *(p.prior for p in parameters)])
    return Support(facts, limits, conditions, {p.symbol: p.atoms for p in parameters if p.atoms})


def _by_row(needs: Callable[..., Iterable[Requirement]], *values: Value) -> list[tuple[Vector, Vector, str]]:
    """Each requirement, with its indicators and its values in all the rows."""

    def table(*row: Expr) -> Expr:
        return sp.Tuple(*(sp.Tuple(test, value, nt.Label(text)) for test, value, text in needs(*row)))

    rows = as_vector(elementwise(table, *values))

    def column(k: int, j: int) -> Vector:
        return as_vector(elementwise(lambda t: t[k][j], rows))

    return [(column(k, 0), column(k, 1), text.name) for k, (_, _, text) in enumerate(rows.cells[0])]


@dataclass
class Builder:
    """Reads a hypothesis's statements one at a time."""

    facts: Facts
    origin: str
    names: dict[str, Value]
    parameters: list[Parameter] = field(default_factory=list)
    given: Expr = sp.S.One
    likelihood: Expr = sp.S.One
    observed: dict[str, list[Observation]] = field(default_factory=dict)
    trials: Expr = sp.S.Zero
    impossible: str = ""
    defined: set[str] = field(default_factory=set)
    entries: dict[str, dict[int, Expr]] = field(default_factory=dict)  # of lists of parameters
    pending: list[tuple[str, Vector, Vector, str, Ranges]] = field(default_factory=list)

    def build(self, name: str, line: int, weight: Expr | None, statements: Sequence[Node]) -> Hypothesis:
        lines: dict[bool, list[str]] = {True: [], False: []}
        for statement in in_order(statements, self.origin, self.names):
            place = f"{self.origin}, line {statement.line}"
            with placed(place):
                observes = self._statement(statement, place)
            lines[observes].append(unparse(statement))
        self._check()
        here = f"{self.origin}, line {line}"
        return Hypothesis(
            name, here, weight, tuple(self.parameters), self.given, self.likelihood, self.observed,
            self.trials, self.impossible, self.names,
            tuple(lines[False]), tuple(lines[True]),
        )  # fmt: skip

    def _check(self) -> None:
        """The restrictions may come last, so domains are checked once all is read."""
        support = support_of(self.facts, self.given, self.parameters)
        for place, conditions, values, text, ranges in self.pending:
            with placed(place):
                require(conditions, values, text, support, ranges)

    def _statement(self, statement: Node, place: str) -> bool:
        name = target_of(statement)
        scope, observes = Scope(self.facts, self.names), False
        ranges: Ranges = {}
        if statement.kind == "given":
            self.given *= scope.condition(statement.parts[1])
        elif statement.kind == "definition":
            if name in self.defined or name in self.entries:
                raise Misuse(f"{name} is defined twice. Remove one, or rename it.")
            self.names[name] = scope.definition(name, statement.parts[1])
            self.defined.add(name)
        else:
            call = Call(scope, name)
            build = call.read(statement.parts[1])
            observes = name in self.names and name not in self.entries
            ranges = self._requirements(call, build, place)
            (self._observe if observes else self._declare)(statement, call, build, place)
        self._note(place, scope.requirements(), ranges)
        return observes

    def _note(self, place: str, needs: Sequence[tuple[Vector, Vector, str]], ranges: Ranges) -> None:
        for conditions, values, text in needs:
            if first_failure(conditions, self.facts) is not None:  # at once, before it spoils a density
                require(conditions, values, text, Support(self.facts), {})
            self.pending.append((place, conditions, values, text, ranges))

    def _requirements(self, call: Call, build: Any, place: str) -> Ranges:
        """Note what the distribution asks of its arguments. Returns the ranges of a Density's variable."""
        if not call.own_variables:
            self._note(place, call.scope.requirements(), {})
        self._note(place, _by_row(lambda *row: build(row).requirements(), *call.arguments), {})
        self._note(place, _by_row(lambda *row: build(row).overlaps(self.facts), *call.arguments), {})
        for _, lo, _ in call.own_variables:
            call.scope.needs.append((call.arguments[lo - 1], "a density must be 0 or more", nt.NonNegative))
        return {
            u: elementwise(sp.Tuple, call.arguments[lo], call.arguments[hi])
            for u, lo, hi in call.own_variables
        }

    def _observe(self, statement: Node, call: Call, build: Any, place: str) -> None:
        target, facts, name = statement.parts[0], self.facts, call.target
        x = call.scope.value(target)
        if any(map(nt.parameters_of, as_vector(x).distinct)):
            raise Misuse(
                f"{name} is computed from parameters, so it cannot also be drawn. Draw those instead."
            )
        first: Distribution = build([as_vector(a).cells[0] for a in call.arguments])
        if first.improper:
            raise Misuse(f"{name} has a value, and an improper density is no likelihood. Remove its value.")
        size = (
            first.size()
            if isinstance(first, Joint)
            else len(as_vector(elementwise(lambda *_: x, *call.arguments)))
        )
        if size > 1 and size != len(as_vector(x)):
            raise Misuse(
                f"{excerpt(unparse(target))} has {len(as_vector(x))} values and its distribution has "
                f"{size}. Give them one length."
            )
        x, seen = as_vector(x), self.observed.setdefault(name, [])
        rows = (
            range(1, len(x) + 1)
            if target.kind == "name"
            else call.scope.integers(as_vector(call.scope.value(target.parts[1])))
        )
        taken = [*rows, *(i for each in seen for i in each.rows)] if seen or target.kind != "name" else []
        if len({*taken}) < len(taken):
            raise Misuse(f"{name} is observed twice. Remove one of the lines.")
        whole = as_vector(self.names[name]).cells
        continuous: Any = "simplex" if isinstance(first, Joint) else "density"
        seen.append(Observation(rows, "mass" if first.discrete else continuous))
        if any(len(as_vector(a).distinct) > MAX_SYMBOLIC_ROWS for a in call.arguments):
            facts.provided(AS_GIVEN)  # SymPy is far quicker with a number than with a new symbol in each row
            x = x.in_numbers()
        each = as_vector(elementwise(lambda _, *row: build(row).trials(), x, *call.arguments))
        self.trials += first.trials() if isinstance(first, Joint) else each.total()
        self._note(place, _by_row(lambda v, *row: build(row).bounded_at(v, facts), x, *call.arguments), {})
        inside = as_vector(
            elementwise(lambda v, *row: sp.Mul(*build(row).conditions(v, facts)), x, *call.arguments)
        )
        on_data = as_vector(
            elementwise(
                lambda c: sp.Mul(*(f for f in sp.Mul.make_args(c) if not nt.parameters_of(f))), inside
            )
        )
        family = statement.parts[1].parts[0].text
        if (row := first_failure(on_data, facts)) is not None:
            lo, hi = build(
                [as_vector(a).item(row if isinstance(a, Vector) else 0) for a in call.arguments]
            ).support(facts)
            ends = " to ".join(
                shown(e, facts) if nt.is_constant(e) and not e.is_infinite else str(e).replace("oo", "inf")
                for e in (lo, hi)
            )
            entry = f"{name}[{rows[row]}]" if len(whole) > 1 else name
            kind = "whole numbers" if first.discrete else "values"
            cause = f"{entry} = {shown(x.item(row), facts)}, but this {family} gives {kind} from {ends}"
            self.impossible = self.impossible or f"{place}: {cause}"
        elif isinstance(first, Joint):
            self._note(place, _by_row(lambda: first.bounded_at_list(x)), {})
            if first_failure(Vector((sp.Mul(*first.joint_conditions(x)),)), facts) is not None:
                self.impossible = (
                    self.impossible
                    or f"{place}: {name} sums to {shown(x.total(), facts)}, which this {family} cannot give"
                )
            self.likelihood *= sp.Mul(
                first.joint_density(x), *filter(nt.parameters_of, first.joint_conditions(x))
            )
        else:

            def term(v: Expr, condition: Expr, *row: Expr) -> Expr:
                return sp.Mul(
                    build(row).density(v, facts), *filter(nt.parameters_of, sp.Mul.make_args(condition))
                )

            self.likelihood *= as_vector(elementwise(term, x, inside, *call.arguments)).product()
        if self.impossible:
            with facts.asking(nt.Aside):  # its words quote these values
                facts.pin(sp.Tuple(*(cell for v in (x, *call.arguments) for cell in as_vector(v).distinct)))

    def _declare(self, statement: Node, call: Call, build: Any, place: str) -> None:
        target, facts, name = statement.parts[0], self.facts, call.target
        lengths = elementwise(lambda *_: sp.S.One, *call.arguments)
        first: Distribution = build([as_vector(a).item(0) for a in call.arguments])
        size = (
            first.size() if isinstance(first, Joint) else len(lengths) if isinstance(lengths, Vector) else 0
        )
        rows = [*range(1, size + 1)] or [0]
        if target.kind == "index":
            rows = call.scope.integers(as_vector(call.scope.value(target.parts[1])))
            if size not in (0, len(rows)) or min(rows) < 1:
                raise Misuse(
                    f"{excerpt(unparse(target))} does not fit its distribution. "
                    f"Write {name}[1..{size or 'n'}]."
                )
        entries = self.entries.setdefault(name, {})
        if len({*rows, *entries}) < len(rows) + len(entries) or (entries and 0 in {*rows, *entries}):
            raise Misuse(f"{name} has two priors. Remove one, or rename it.")
        if len(self.parameters) + len(rows) > MAX_PARAMETERS:
            raise Misuse(
                f"this passes the limit of {MAX_PARAMETERS} parameters. Stan and PyMC fit such models."
            )
        for place_in_call, i in enumerate(rows):
            dist = build([a.item(place_in_call) if isinstance(a, Vector) else a for a in call.arguments])
            lo, hi = dist.support(facts)
            label = f"{name}[{i}]" if i else name
            atoms = dist.atoms(facts)
            entries[i] = x = (
                nt.Listed(label, real=True) if atoms else variable(dist.discrete, lo, facts, label)
            )
            whole = Vector(())
            if not isinstance(dist, Joint):
                prior = dist.density(x, facts) * (sp.Mul(*dist.conditions(x, facts)) if atoms else 1)
            else:
                whole = Vector(tuple(entries[j] for j in rows if j in entries))
                prior = (
                    sp.Mul(dist.joint_density(whole), *dist.joint_conditions(whole))
                    if i == rows[-1]
                    else sp.S.One
                )
            if atoms := tuple(v for v in atoms if not Region(facts, {}).zero(prior.xreplace({x: v}))):
                lo, hi = atoms[0], atoms[-1]
            elif isinstance(x, nt.Listed):
                raise Misuse("the distribution has no probability between lo and hi. Widen the range.")
            self.parameters.append(Parameter(x, lo, hi, prior, atoms, dist.improper, whole.cells))
        known = next(i for i in range(1, len(entries) + 2) if i not in entries)
        if 0 in entries or known > 1:
            self.names[name] = (
                entries[0] if 0 in entries else Vector(tuple(entries[i] for i in range(1, known)))
            )
