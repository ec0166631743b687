"""The posterior of one expression in the parameters: its density, its distribution function, its masses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import sympy as sp
from flint import arb
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.evidence import Derivation, evidence, joint, term_of
from symbayes.derive.factor import quotient
from symbayes.derive.integrator import Integrator
from symbayes.derive.inversion import NotInvertible, inverses
from symbayes.derive.rules import RULES
from symbayes.derive.rules.dirichlet import stick_breaking
from symbayes.derive.term import Term
from symbayes.errors import OutOfReach
from symbayes.evaluate.algebra import linear
from symbayes.evaluate.curves import Piece
from symbayes.evaluate.facts import Facts
from symbayes.model.hypothesis import Hypothesis
from symbayes.model.region import Limits, Region
from symbayes.notation import parameters_of
from symbayes.precision import precision
from symbayes.report import Step

MAX_PIECES, MAX_BROKEN = 12, 8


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
        return cls(term, g, evidence(h, facts).value)

    def below(self, x: Expr, facts: Facts) -> Derivation:
        """P(g ≤ x | D)."""
        inside = nt.NonNegative(x - self.g)
        return self._share([replace(self.term, integrand=self.term.integrand * inside)], Region(facts, {}))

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
        return Derivation(above if above == 0 else quotient(above, self.evidence), tuple(work.steps))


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
    atoms = {y: tuple(v.xreplace(values) for v in listed) for y, listed in term.atoms.items()}
    return Term(integrand.xreplace(values), limits, atoms)


def _off_simplex(term: Term, g: Expr, y: Expr) -> tuple[Term, Expr]:
    """Stick breaking: y is freed from its simplex, and the other components become shares of 1 − y."""
    simplex = next((s for s in term.integrand.atoms(nt.Simplex) if y in s.args), None)
    if simplex is None:
        return term, g
    others = [p for p in simplex.args if p != y]
    last = len(others) == 1
    shares = {p: (1 - y) * (1 if last else p) for p in others}
    rest = term.integrand.xreplace({simplex: sp.S.One}).xreplace(shares) * (1 - y) ** (len(others) - 1)
    freed = term.without(others, rest) if last else replace(term, integrand=rest * nt.Simplex(*others))
    return freed, g.xreplace(shares)


def span(g: Expr, limits: Limits, facts: Facts) -> tuple[Expr, Expr]:
    """A range that holds every value of g."""
    if g in limits and nt.is_constant(sp.Tuple(*limits[g])):
        return limits[g]
    facts.pin(sp.Tuple(g, *(end for ends in limits.values() for end in ends)))
    try:
        with precision(128):
            bounds = Region(facts, limits).interval(g)
            return _rounded_down(bounds.lo.c), -_rounded_down(-bounds.hi.c)
    except OutOfReach:
        return -sp.oo, sp.oo


def _rounded_down(bound: arb) -> Expr:
    return (
        sp.Integer(int(bound.lower().fmpq().floor())) if bound.is_finite() and abs(bound) < 2**64 else -sp.oo
    )


def pieces(
    marginal: Marginal, x: Expr, ends: tuple[Expr, Expr], facts: Facts
) -> tuple[list[Piece], list[tuple[Step, ...]]]:
    """The density, with its derivation, on each stretch of x where it has one formula and is not 0."""
    whole = marginal.density(x, Region(facts, {x: ends}))
    tests = [t for t in whole.value.atoms(nt.Indicator, sp.Abs) if nt.symbols_of(t) and _in_x_alone(t, x)]
    cuts = {t: _sign_changes(t.args[0], x, facts) for t in tests}
    if None in cuts.values():
        raise OutOfReach("no density was found, as the ends of its range have no formula")
    edges = _in_order([cut for found in cuts.values() for cut in found or ()], ends, facts)
    if len(edges) > MAX_PIECES + 1:
        raise OutOfReach(f"the density has more than {MAX_PIECES} pieces")
    found, steps = [], []
    for lo, hi in pairwise(edges):
        if _decided(whole.value, tests, x, inside(lo, hi), facts) == 0:
            continue
        # On a narrower range, more signs are known and so more rules apply.
        own = whole if len(edges) == 2 else marginal.density(x, Region(facts, {x: (lo, hi)}))
        if any(t not in tests and _in_x_alone(t, x) for t in own.value.atoms(nt.Indicator)):
            own = whole
        found.append(Piece(lo, hi, _decided(own.value, tests, x, inside(lo, hi), facts)))
        steps.append(own.steps)
    return found, steps


def inside(lo: Expr, hi: Expr) -> Expr:
    """Some point between the two."""
    if lo.is_infinite:
        return sp.S.Zero if hi.is_infinite else hi - 1
    return lo + 1 if hi.is_infinite else (lo + hi) / 2


def _in_x_alone(test: Expr, x: Expr) -> bool:
    return parameters_of(test) == {x} and not nt.columns_of(test)


def _sign_changes(z: Expr, x: Expr, facts: Facts) -> list[Expr] | None:
    """The zeros and the poles of z, and the ends of its domain."""
    region, level = Region(facts, {x: (-sp.oo, sp.oo)}), sp.Dummy(real=True)
    inner = [p.base for p in z.atoms(sp.Pow) if not (p.exp.is_Integer and p.exp > 0)]
    inner += [logarithm.args[0] for logarithm in z.atoms(sp.log)]
    parts = [f.as_base_exp()[0] for part in (z, *inner) for f in sp.Mul.make_args(part)]
    try:
        branches = [b for part in parts if x in parameters_of(part) for b in inverses(part, x, level, region)]
    except NotInvertible:
        return None
    roots = []
    for root, where in branches:
        # A root on the edge of a branch's domain, such as that of x², counts too.
        closed = where.replace(nt.Positive, nt.NonNegative).xreplace({level: sp.S.Zero})
        value = root.xreplace({level: sp.S.Zero})
        if not value.has(sp.zoo, sp.nan, sp.I) and not closed.has(sp.zoo, sp.nan) and facts.holds(closed):
            roots.append(value)
    return roots


def _in_order(cuts: Sequence[Expr], ends: tuple[Expr, Expr], facts: Facts) -> list[Expr]:
    region, edges = Region(facts, {}), list(ends)
    for cut in sp.ordered(cuts):
        for i, (lo, hi) in enumerate(pairwise(edges)):
            if region.positive(cut - lo) and region.positive(hi - cut):
                edges.insert(i + 1, cut)
                break
    return edges


def _decided(formula: Expr, tests: Sequence[Expr], x: Expr, point: Expr, facts: Facts) -> Expr:
    """None of the tests changes within a piece, so one point settles them."""

    def outcome(test: Expr) -> Expr:
        z = test.args[0].xreplace({x: point})
        if isinstance(test, sp.Abs):
            return -test.args[0] if _is_true(nt.Positive(-z), facts) else test.args[0]
        return sp.S(int(_is_true(test.func(z), facts)))

    return formula.xreplace({test: outcome(test) for test in tests})


def _is_true(test: Expr, facts: Facts) -> bool:
    """Outside its domain a test is false: another indicator makes its term 0 there."""
    return not test.has(sp.I, sp.zoo, sp.nan) and facts.value(test) == 1
