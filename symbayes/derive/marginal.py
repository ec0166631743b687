"""The posterior of one expression in the parameters: its density, its distribution function, its masses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice, product

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.evidence import Derivation, evidence, joint, term_of
from symbayes.derive.factor import quotient
from symbayes.derive.integrator import Integrator
from symbayes.derive.rules import RULES
from symbayes.derive.rules.dirichlet import stick_breaking
from symbayes.derive.term import Term
from symbayes.errors import OutOfReach
from symbayes.evaluate.algebra import linear
from symbayes.evaluate.curves import Piece
from symbayes.evaluate.facts import Facts
from symbayes.model.hypothesis import Hypothesis
from symbayes.model.inversion import NotInvertible, inverses
from symbayes.model.region import Limits, Region
from symbayes.model.region import inside as inside
from symbayes.model.zeros import is_true, sign_changes, stretches
from symbayes.notation import parameters_of
from symbayes.report import Step

MAX_PIECES, MAX_BROKEN, MAX_ATOMS = 12, 8, 256


@dataclass(frozen=True)
class Marginal:
    """Likelihood × prior, ready to be integrated at, or up to, one value of g."""

    term: Term
    g: Expr
    evidence: Expr

    @classmethod
    def of(cls, h: Hypothesis, facts: Facts, g: Expr) -> "Marginal":
        density = joint(h, facts)
        term = term_of(density.likelihood * density.prior, h.parameters)
        for y in sp.ordered(parameters_of(g)):
            term, g = _off_simplex(term, g, y)
        if sp.count_ops(g) < 200 and nt.is_constant(
            multiplied := sp.expand_mul(g)
        ):  # as the sum of all shares is
            g = multiplied
        return cls(term, g, evidence(h, facts).value)

    def below(self, x: Expr, facts: Facts, strictly: bool = False) -> Derivation:
        """P(g ≤ x | D), or P(g < x | D)."""
        event = (nt.Positive if strictly else nt.NonNegative)(x - self.g)
        return self._share([replace(self.term, integrand=self.term.integrand * event)], Region(facts, {}))

    def atoms(self) -> list[Expr]:
        """The values at which g stands still for some outcome of its discrete parts. They may have a mass."""
        sides = {node: (node.args[0], -node.args[0]) for node in self.g.atoms(sp.Abs)}
        sides |= dict.fromkeys(self.g.atoms(nt.Indicator), (sp.S.Zero, sp.S.One))
        for y in filter(self.term.discrete, parameters_of(self.g)):
            lo = self.term.limits[y][0]
            sides[y] = self.term.atoms.get(y) or (sp.S.Zero, sp.S.One, *([lo] if nt.is_constant(lo) else ()))
        outcomes = islice(product(*sides.values()), MAX_ATOMS)
        values = (self.g.xreplace(dict(zip(sides, outcome, strict=True))) for outcome in outcomes)
        return [*dict.fromkeys(v for v in values if nt.is_constant(v) and not v.has(sp.zoo, sp.nan, sp.oo))]

    def density(self, x: Expr, outer: Region) -> Derivation:
        """At a constant x, or at a variable that the region limits."""
        return self._share(self.changed(x, outer)[1], outer)

    def mass(self, values: dict[Expr, Expr], outer: Region) -> Derivation:
        """The probability that some discrete parameters have these values."""
        return self._share([_held(self.term, values)], outer)

    def changed(self, x: Expr, outer: Region) -> tuple[dict[Expr, list[Expr]], list[Term]]:
        """One parameter in terms of x, on each branch, and the integrals over the others."""
        term, g, level = self.term, self.g, sp.Dummy("x", real=True)
        region = outer.within({y: term.limits[y] for y in term.outermost_first()})
        choices = [y for y in term.limits if y in parameters_of(g) and not term.discrete(y)]
        for y in sorted(choices, key=lambda y: (not linear(g, y), y not in term.innermost())):
            try:
                branches = inverses(g, y, level, region)
            except NotInvertible:
                continue
            terms = []
            for root, where in branches:
                stretch = abs(sp.factor_terms(sp.together(root.diff(level)))).xreplace({level: x})
                held = _held(term, {y: root.xreplace({level: x})})
                terms.append(replace(held, integrand=held.integrand * stretch * where.xreplace({level: x})))
            return {y: [root.xreplace({level: x}) for root, _ in branches]}, terms
        raise OutOfReach("no density was found, as the expression cannot be solved for any one parameter")

    def _share(self, terms: Sequence[Term], outer: Region) -> Derivation:
        # Stick breaking seldom removes a variable, and among many it takes minutes to find that out.
        many = any(len(term.limits) > MAX_BROKEN for term in terms)
        work = Integrator([rule for rule in RULES if not (many and rule is stick_breaking)])
        above = sp.Add(*(work.integrate(term, outer) for term in terms))
        return Derivation(
            above if above == 0 else quotient(above, self.evidence, outer.facts), tuple(work.steps)
        )


def _held(term: Term, values: dict[Expr, Expr]) -> Term:
    """With some parameters at these values. Each range that they have a part in becomes an indicator."""
    integrand, limits = term.integrand, {}
    for y, (lo, hi) in term.limits.items():
        tied = any(parameters_of(end) & values.keys() for end in (lo, hi))
        circular = tied and any(y in parameters_of(v) for v in values.values())
        if (y in values and y not in term.atoms) or circular:
            integrand *= sp.Mul(*(nt.NonNegative(gap) for gap in (y - lo, hi - y) if not gap.has(sp.oo)))
        if y not in values:
            whole = (sp.S.Zero if y.is_positive else -sp.oo, sp.oo)
            limits[y] = whole if circular else (lo.xreplace(values), hi.xreplace(values))
    return Term(nt.put(integrand, values), limits, term.atoms)


def _off_simplex(term: Term, g: Expr, y: Expr) -> tuple[Term, Expr]:
    """Stick breaking: y is freed from its simplex, and the other components become shares of 1 − y."""
    simplex = next((s for s in term.integrand.atoms(nt.Simplex) if y in s.args), None)
    if simplex is None:
        return term, g
    others = [p for p in simplex.args if p != y]
    last = len(others) == 1
    shares = {p: (1 - y) * (1 if last else p) for p in others}
    freed = replace(term, integrand=term.integrand.xreplace({simplex: sp.S.One})).changed(shares)
    rest = freed.integrand * (1 - y) ** (len(others) - 1)
    freed = freed.without(others, rest) if last else replace(freed, integrand=rest * nt.Simplex(*others))
    return freed, g.xreplace(shares)


def span(g: Expr, limits: Limits, facts: Facts) -> tuple[Expr, Expr]:
    """A range that holds every value of g."""
    if g in limits and nt.is_constant(sp.Tuple(*limits[g])):
        return limits[g]
    facts.pin(sp.Tuple(g, *(end for ends in limits.values() for end in ends)))
    return Region(facts, limits).span(g)


def pieces(
    marginal: Marginal, x: Expr, ends: tuple[Expr, Expr], facts: Facts
) -> tuple[list[Piece], list[tuple[Step, ...]]]:
    """The density, with its derivation, on each stretch of x where it has one formula and is not 0."""
    whole = marginal.density(x, Region(facts, {x: ends}))
    tests = [t for t in whole.value.atoms(nt.Indicator, sp.Abs) if nt.symbols_of(t) and _in_x_alone(t, x)]
    try:
        ranges = stretches([cut for t in tests for cut in sign_changes(t.args[0], x, facts)], ends, facts)
    except NotInvertible:
        raise OutOfReach("no density was found, as the ends of its range have no formula") from None
    if len(ranges) > MAX_PIECES:
        raise OutOfReach(f"the density has more than {MAX_PIECES} pieces")
    found, steps = [], []
    for lo, hi in ranges:
        if _decided(whole.value, tests, x, inside(lo, hi), facts) == 0:
            continue
        # On a narrower range, more signs are known and so more rules apply.
        own = whole if len(ranges) == 1 else marginal.density(x, Region(facts, {x: (lo, hi)}))
        if any(t not in tests and _in_x_alone(t, x) for t in own.value.atoms(nt.Indicator, sp.Abs)):
            own = whole
        found.append(Piece(lo, hi, _decided(own.value, tests, x, inside(lo, hi), facts)))
        steps.append(own.steps)
    return found, steps


def _in_x_alone(test: Expr, x: Expr) -> bool:
    return parameters_of(test) == {x} and not nt.columns_of(test)


def _decided(formula: Expr, tests: Sequence[Expr], x: Expr, point: Expr, facts: Facts) -> Expr:
    """None of the tests changes within a piece, so one point settles them."""

    def outcome(test: Expr) -> Expr:
        z = test.args[0].xreplace({x: point})
        if isinstance(test, sp.Abs):
            return -test.args[0] if is_true(nt.Positive(-z), facts) else test.args[0]
        return sp.S(int(is_true(test.func(z), facts)))

    # The outermost test goes first, and one inside an absolute value is left for the next round.
    for test in sorted(tests, key=sp.count_ops, reverse=True):
        formula = formula.xreplace({test: outcome(test)})
    return formula
