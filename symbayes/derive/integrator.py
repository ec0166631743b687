"""Applies the rules until none fits. What is shown as steps is what was computed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import permutations, starmap

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes import progress
from symbayes.derive.rules import RULES, beta, constraints, dirichlet, gamma, gaussian
from symbayes.derive.statistics import Statistics
from symbayes.derive.term import (
    Powers,
    Rewrite,
    Rule,
    Site,
    Term,
    by_variables,
    components,
    joined,
    pieces_of,
    powers_of,
    product,
)
from symbayes.errors import Divergent, OutOfReach
from symbayes.evaluate.evaluator import MAX_DIMENSIONS, residuals
from symbayes.evaluate.program import plain
from symbayes.model.region import Region, settled
from symbayes.model.vectors import row_of
from symbayes.notation import parameters_of
from symbayes.report import Step

MAX_REWRITES = 20_000
MAX_DETOURS = 40  # rewritings tried in the hope of fewer dimensions
MAX_DEPTH = 120
MAX_ROW_INTEGRALS = 200
MAX_WORK = 500_000  # parameters times operations
# Which of these goes first can decide how many dimensions are left.
RIVALS = (constraints.as_limits, dirichlet.integral, gaussian.whole_line, beta.integral, gamma.integral)


@lru_cache(maxsize=4096)
def dimensions(expr: Expr) -> int:
    """The most variables that any one integral in it leaves to quadrature."""
    own = len(expr.limits) if isinstance(expr, sp.Integral) else 0
    return own + max(map(dimensions, expr.args), default=0)


class Integrator:
    def __init__(self, rules: Sequence[Rule] = RULES) -> None:
        self.rules = rules
        self.steps: list[Step] = []
        self._names: dict[Expr, Expr] = {}
        self._stems: Counter[str] = Counter()
        self._rewrites = self._detours = self._depth = 0

    def name(self, stem: str, expr: Expr) -> Expr:
        """A symbol for a formula in the data, unless the formula is as short as a symbol."""
        if expr.is_Symbol or (expr.is_Rational and nt.fraction(expr).height_bits() < 24):
            return expr
        if (
            stem == "c"
            and len(nt.symbols_of(expr)) <= 2
            and not expr.has(nt.Fold)
            and sp.count_ops(expr) <= 3
        ):
            return expr
        if expr not in self._names:
            self._stems[stem] += 1
            numbered = self._stems[stem] > 1 or stem == "c"
            self._names[expr] = nt.Named(f"{stem}{self._stems[stem]}" if numbered else stem, expr)
        return self._names[expr]

    def note(self, rule: str, reason: str, left: Expr, right: Expr, outline: bool = False) -> None:
        if left != right:
            self.steps.append(Step(rule, reason, left, right, outline=outline))

    def closed_inside(self, expr: Expr, region: Region) -> Expr:
        """With each normalising integral or sum inside the expression worked out."""
        if not expr.has(sp.Integral, sp.Sum):
            return expr
        if isinstance(expr, sp.Integral | sp.Sum):
            function, limits = nt.opened(expr)
            if nt.columns_of(expr) and any(parameters_of(f) & limits.keys() for f in function.atoms(nt.Fold)):
                return expr  # a rule could carry this row's value into a sum over all rows
            integrand = self.closed_inside(function, region.within(limits))
            return self.integrate(Term(integrand, limits), region, needed=not nt.is_constant(expr))
        closed = expr.func(*(self.closed_inside(arg, region) for arg in expr.args))
        inner = closed.atoms(sp.Integral, sp.Sum) if isinstance(expr, nt.Fold) else ()
        if left := [*filter(nt.columns_of, inner)]:
            return self.closed_inside(_row_by_row(expr, left), region)
        return closed

    def integrate(self, term: Term, outer: Region, needed: bool = False) -> Expr:
        term = _with_latent_variables(term)
        region = outer.within({x: term.limits[x] for x in term.outermost_first()})
        integrand = settled(term.integrand, region)
        if any(isinstance(f, nt.Fold) and parameters_of(f) for f in integrand.atoms(nt.Fold)):
            integrand = settled(Statistics(region, self.name).reduce(integrand), region)
        constant, powers = by_variables(powers_of(integrand, region), term.limits)
        fixed = [*constant.items(), *(pair for pair in powers.items() if nt.is_constant(pair[0]))]
        if any(region.zero(base) and region.positive(exponent) for base, exponent in fixed):
            return sp.S.Zero
        if region.zero(constant.get(sp.S.Zero, sp.S.One)):
            del constant[sp.S.Zero]  # 0⁰ is 1, but SymPy would turn its reciprocal into an infinity
        parts = list(_independent(term, powers))
        if len(parts) > 1:
            reason = "The parameters fall into groups that share no factor, so the integral is a product."
            apart = sp.Mul(product(constant), *(part.expr for part, _ in parts))
            self.note("independent parameters", reason, replace(term, integrand=integrand).expr, apart)
        sites = (Site(part, region, own, self.name, self._quietly, needed) for part, own in parts)
        return sp.Mul(product(constant), *(self._connected(site, outer) for site in sites))

    def _quietly(self, term: Term, outer: Region) -> Expr:
        return Integrator().integrate(term, outer)

    def _connected(self, site: Site, outer: Region) -> Expr:
        """The first rewriting that works, unless it leaves a multiple integral and another leaves less."""
        mark, best = len(self.steps), None
        for rule in self.rules if self._depth < MAX_DEPTH else ():
            if best and rule not in RIVALS:
                break
            for rewrite in rule(site):
                if (value := self._apply(rewrite, site, outer)) is not None:
                    if best is None or dimensions(value) < dimensions(best[0]):
                        best = value, self.steps[mark:]
                    self._detours += dimensions(best[0]) > 1
                del self.steps[mark:]
                if best and (dimensions(best[0]) < 2 or rule not in RIVALS or self._detours > MAX_DETOURS):
                    self.steps += best[1]
                    return best[0]
                if best and rule is not constraints.as_limits:
                    break
        self.steps += best[1] if best else []
        return best[0] if best else _residual(site)

    def _apply(self, rewrite: Rewrite, site: Site, outer: Region) -> Expr | None:
        self._rewrites += 1
        # Parameters that stay tied go one at a time, and each step takes the whole integrand.
        left = len(site.term.limits)
        if self._depth > 1 and left > MAX_DIMENSIONS and left * nt.size_of(site.term.integrand) > MAX_WORK:
            raise OutOfReach(
                f"{left} parameters are tied together, which passes the work limit of the derivation."
                " Use Stan with bridgesampling, PyMC's sequential Monte Carlo, or dynesty."
            )
        if self._rewrites > MAX_REWRITES:
            raise OutOfReach(f"The derivation passed the limit of {MAX_REWRITES:,} steps.")
        progress.advance("deriving", self._rewrites)
        self.note(rewrite.rule, rewrite.reason, rewrite.left, rewrite.right, outline=True)
        self._depth += 1
        try:
            return self._follow(rewrite, site, outer)
        finally:
            self._depth -= 1

    def _follow(self, rewrite: Rewrite, site: Site, outer: Region) -> Expr | None:
        continuous = sum(not site.term.discrete(x) for x in site.term.limits)
        most = {"always": sp.oo, "if fewer": continuous - 1, "if closed": 0}[rewrite.kept]
        values = []
        for term in rewrite.terms:
            try:
                values.append(self.integrate(term, outer, site.needed))
            except Divergent:
                if rewrite.kept == "always":
                    raise
                return None  # the terms of a sum may diverge where the sum does not
            if dimensions(values[-1]) > most:
                return None
        return sp.Add(*values)


def _row_by_row(fold: Expr, left: Sequence[Expr]) -> Expr:
    """A fold written out, since no arithmetic takes an integral or a sum that differs from row to row."""
    body = fold.args[0]
    rows = [*zip(*(map(str, column.content) for column in nt.columns_of(body)), strict=True)]
    counts = Counter(rows)
    endless = sp.Tuple(*filter(residuals, left))
    if len(counts) > MAX_ROW_INTEGRALS or not all(map(nt.is_discrete, parameters_of(endless))):
        raise OutOfReach(
            "A density holds an integral with no closed form that differs from row to row. That is supported"
            f" for {MAX_ROW_INTEGRALS} distinct rows, where it depends on no continuous parameter."
        )
    parts = ((row_of(body, rows.index(row)), count) for row, count in counts.items())
    return sp.Mul(*starmap(sp.Pow, parts)) if isinstance(fold, nt.Prod) else sp.Add(*starmap(sp.Mul, parts))


def _with_latent_variables(term: Term) -> Term:
    """A density that is itself an integral, as the noncentral t is, brings its variable into the whole."""
    for factor in sp.Mul.make_args(term.integrand):
        if isinstance(factor, sp.Integral) and parameters_of(factor) & term.limits.keys():
            function, limits = nt.opened(factor)
            term = replace(
                term, integrand=term.integrand / factor * function, limits={**term.limits, **limits}
            )
    return term


def _independent(term: Term, powers: Powers) -> Iterator[tuple[Term, Powers]]:
    """The groups of variables that no factor and no range ties together."""
    pieces = [*pieces_of(powers)]
    ranges = (parameters_of(sp.Tuple(x, *ends)) for x, ends in term.limits.items())
    group = components(term.limits, [*ranges, *(free for _, free in pieces)])
    parts: dict[frozenset[Expr], tuple[list[tuple[Expr, Expr]], dict[Expr, tuple[Expr, Expr]]]] = {}
    for x, ends in term.limits.items():
        parts.setdefault(group[x], ([], {}))[1][x] = ends
    for pair, free in pieces:
        parts[next(group[x] for x in free if x in group)][0].append(pair)
    for pairs, limits in parts.values():
        yield replace(term, integrand=product(own := joined(pairs)), limits=limits), own


def _residual(site: Site) -> Expr:
    if discrete := [x for x in site.term.limits if site.term.discrete(x)]:
        raise OutOfReach(
            f"The sum over {discrete[0]} has too many terms, or no lower end, for what depends on it."
        )
    return nt.sealed(replace(site.term, integrand=rising_factorials(site.term.integrand, site.region)).expr)


def rising_factorials(expr: Expr, region: Region) -> Expr:
    """Γ(x + k)/Γ(x) in one piece, since no bound on its two halves could show how they cancel."""
    if not expr.has(nt.Gamma, nt.GammaQuotient) or not parameters_of(expr):
        return expr
    if isinstance(expr, nt.Prod):
        return nt.Prod(rising_factorials(expr.args[0], region))
    powers = powers_of(plain(expr), region)
    gammas = [g for g in sp.ordered(powers) if isinstance(g, nt.Gamma) and parameters_of(g)]
    for above, below in permutations(gammas, 2):
        gap, k, j = above.args[0] - below.args[0], powers[above], powers[below]
        if k == 0 or parameters_of(gap) or region.sign(k) != -region.sign(j) or not region.nonnegative(gap):
            continue
        k = -j if k.is_Number and j.is_Number and abs(k) > abs(j) else k
        rising = nt.Rising(below.args[0], gap)
        powers |= {above: powers[above] - k, below: j + k, rising: powers.get(rising, 0) + k}
    return product(
        {rising_factorials(b, region) if isinstance(b, nt.Prod) else b: e for b, e in powers.items()}
    )
