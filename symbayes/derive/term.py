"""An integral in the form that the rules read: a product of powers, over a range for each variable."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from graphlib import TopologicalSorter
from itertools import groupby
from typing import Literal

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.model.region import Limits, Region
from symbayes.notation import parameters_of

Powers = dict[Expr, Expr]  # base → exponent; all exponentials share the base e


@dataclass(frozen=True)
class Term:
    integrand: Expr
    limits: Limits  # an integer symbol is summed, any other integrated
    atoms: Mapping[Expr, tuple[Expr, ...]] = field(default_factory=dict)  # summed over listed values

    def discrete(self, x: Expr) -> bool:
        return bool(x.is_integer) or x in self.atoms

    def innermost(self) -> list[Expr]:
        """The continuous variables on which no range depends: those that can be integrated next."""
        needed = {x for ends in self.limits.values() for end in ends for x in parameters_of(end)}
        return [x for x in reversed(list(self.limits)) if x not in needed and not self.discrete(x)]

    def outermost_first(self) -> list[Expr]:
        places = {x: i for i, x in enumerate(self.limits)}
        needs = {
            x: sorted((y for end in ends for y in parameters_of(end) if y in places), key=places.__getitem__)
            for x, ends in self.limits.items()
        }
        return list(TopologicalSorter(needs).static_order())

    def without(self, variables: Iterable[Expr], integrand: Expr) -> "Term":
        gone = set(variables)
        return replace(
            self, integrand=integrand, limits={x: r for x, r in self.limits.items() if x not in gone}
        )

    def changed(self, change: Mapping[Expr, Expr]) -> "Term":
        """With some variables replaced wherever they occur: in the integrand, and in the others' ranges."""
        limits = {x: (lo.xreplace(change), hi.xreplace(change)) for x, (lo, hi) in self.limits.items()}
        return replace(self, integrand=nt.put(self.integrand, change), limits=limits)

    @property
    def expr(self) -> Expr:
        result = self.integrand
        for discrete, run in groupby(reversed(self.outermost_first()), self.discrete):
            result = (sp.Sum if discrete else sp.Integral)(result, *((x, *self.limits[x]) for x in run))
        return result


@dataclass(frozen=True)
class Rewrite:
    """A rule's answer: the term equals the sum of `terms`, because `left` equals `right`."""

    rule: str
    reason: str
    left: Expr
    right: Expr
    terms: Sequence[Term]
    # Some rewritings are kept only if they end with fewer dimensions for quadrature, or with none.
    kept: Literal["always", "if fewer", "if closed"] = "always"


@dataclass
class Site:
    """A term that does not fall into independent parts, with all that a rule may ask about it."""

    term: Term
    region: Region
    powers: Powers
    name: Callable[[str, Expr], Expr]  # abbreviates a formula in the data
    integrate: Callable[[Term, Region], Expr]  # without recording steps
    needed: bool = False  # it lies inside another integrand, where only a closed form will do

    def involving(self, *variables: Expr) -> Powers:
        """The factors in which any of the variables occur; of an exponential, just those terms."""
        wanted = set(variables)
        return joined(pair for pair, free in self._pieces if not free.isdisjoint(wanted))

    @cached_property
    def _pieces(self) -> list[tuple[tuple[Expr, Expr], frozenset[Expr]]]:
        return [*pieces_of(self.powers)]

    def favours(self, margin: Expr) -> bool:
        """Whether the margin is positive, for a choice between methods that are both right."""
        with self.region.facts.asking(nt.Aside):
            return self.region.positive(margin)

    def worked(self, stem: str, value: fmpq, formula: Expr) -> Expr:
        """A name for the value of a formula at these data."""
        with self.region.facts.asking(nt.Aside):
            self.region.facts.pin(formula)
        if not nt.data_of(formula) and not formula.has(nt.Column):
            return self.name(stem, nt.rational(value))
        return nt.Worked(
            self.name(stem, formula).name, nt.rational(value), sp.Tuple(nt.rational(value), formula)
        )

    def apart_from(self, *variables: Expr) -> Powers:
        return by_variables(self.powers, variables)[0]

    def removing(self, x: Expr, value: Expr, rule: str, reason: str) -> Rewrite:
        """The rewriting that puts `value` in place of the integral over x."""
        rest, part = by_variables(self.powers, [x])
        left = Term(product(part), {x: self.term.limits[x]}, self.term.atoms).expr
        return Rewrite(rule, reason, left, value, [self.term.without([x], product(rest) * value)])

    def becoming(self, terms: Sequence[Term], rule: str, reason: str) -> Rewrite:
        return Rewrite(rule, reason, self.term.expr, sp.Add(*(term.expr for term in terms)), terms)


Rule = Callable[[Site], Iterable[Rewrite]]


def product(powers: Powers) -> Expr:
    return sp.Mul(*(sp.exp(e) if base == sp.E else base**e for base, e in powers.items()))


def by_variables(powers: Powers, variables: Collection[Expr]) -> tuple[Powers, Powers]:
    """The factors free of the variables, and the others. An exponential is divided term by term."""
    wanted, pieces = set(variables), [*pieces_of(powers)]
    apart = joined(pair for pair, free in pieces if free.isdisjoint(wanted))
    return apart, joined(pair for pair, free in pieces if not free.isdisjoint(wanted))


def pieces_of(powers: Powers) -> Iterator[tuple[tuple[Expr, Expr], frozenset[Expr]]]:
    """Each power with its parameters. An exponential is taken term by term."""
    for base, exponent in powers.items():
        for piece in sp.Add.make_args(exponent) if base == sp.E else [exponent]:
            yield (base, piece), parameters_of(base) | parameters_of(piece)


def joined(pieces: Iterable[tuple[Expr, Expr]]) -> Powers:
    exponents: dict[Expr, list[Expr]] = {}
    for base, piece in pieces:
        exponents.setdefault(base, []).append(piece)
    return {base: sp.Add(*parts) for base, parts in exponents.items()}


def components(variables: Iterable[Expr], ties: Iterable[Iterable[Expr]]) -> dict[Expr, frozenset[Expr]]:
    """For each variable, all those that a chain of ties joins it to."""
    group = {x: frozenset([x]) for x in variables}
    for tie in ties:
        if len(met := {group[x] for x in tie if x in group}) > 1:
            group |= dict.fromkeys(whole := frozenset().union(*met), whole)
    return group


def powers_of(expr: Expr, region: Region) -> Powers:
    """The product taken apart. A power is spread over a product only where the signs allow it."""
    exponents: dict[Expr, list[Expr]] = {}

    def gather(factor: Expr, exponent: Expr) -> None:
        base, inner = (
            factor.as_base_exp() if factor.is_Pow or isinstance(factor, sp.exp) else (factor, sp.S.One)
        )
        if base == sp.E and factor != sp.E:
            exponents.setdefault(sp.E, []).extend(term * exponent for term in sp.Add.make_args(inner))
        elif inner != 1 and (exponent.is_Integer or region.nonnegative(base) or region.whole(exponent)):
            gather(base, inner * exponent)
        elif factor.is_Mul and (exponent.is_Integer or parameters_of(factor) or nt.columns_of(factor)):
            free = dict.fromkeys(f for f in factor.args if exponent.is_Integer or region.nonnegative(f))
            for f in free:
                gather(f, exponent)
            rest = [f for f in factor.args if f not in free]
            if len(rest) == 2 and rest[0] == -1 and rest[1].is_Pow and rest[1].exp == -1:
                gather(-rest[1].base, -exponent)  # SymPy writes 1/(−x) as −1/x
            elif rest:
                exponents.setdefault(sp.Mul(*rest), []).append(exponent)
        elif factor != 1:
            exponents.setdefault(factor, []).append(exponent)

    gather(expr, sp.S.One)
    powers = {base: sp.Add(*parts) for base, parts in exponents.items()}
    for condition in [base for base in powers if isinstance(base, nt.Indicator)]:
        exponent = powers[condition]
        powers[condition] = (
            sp.S.One if region.positive(exponent) else 0 if region.zero(exponent) else exponent
        )
    return {base: exponent for base, exponent in powers.items() if exponent != 0}
