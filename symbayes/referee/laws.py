"""What stands to the right of a ~, with its arguments evaluated at many points."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np
from scipy import special, stats

from symbayes.read.syntax import Node, unparse
from symbayes.referee import quadrature
from symbayes.referee.expressions import Value, elementwise, is_whole, operate
from symbayes.referee.families import DOMAINS, FAMILIES, SYNONYMS
from symbayes.referee.quadrature import Support
from symbayes.referee.runs import Array, Index, Invalid, Logs, NoRoute, Run, close, snapped

ZERO, ONE, INF = np.zeros(1), np.ones(1), np.full(1, np.inf)
SLACK = 1e-9  # by which rounding may carry a probability, or a sum of them, past 1
NEGATIVE = "a density is negative"
SIGNATURES = {
    "Categorical": "p", "Multinomial": "n p", "Discrete": "values weights", "Dirichlet": "alphas",
    "DirichletHypergeometric": "drawn marked total a", "Truncated": "dist lo hi", "Mixture": "weights dists",
    "Density": "expression lo hi", "Mass": "expression lo hi", "Flat": "", "Reciprocal": "",
} | {name: " ".join(family.domains) for name, family in FAMILIES.items()}  # fmt: skip


@dataclass(frozen=True)
class Law:
    ln: Callable[[Array], Array]  # the log density or mass
    support: Support
    improper: bool = False
    parts: int = 0  # if above 0, one value is a list so long, whose sum is the support's upper end
    tails: Callable[[Array], tuple[Array, Array]] | None = None  # ln P(X ≤ x) and ln P(X > x)
    median: Callable[[], Array] | None = None


@dataclass
class Reader:
    """Makes laws for the variable `name`, and keeps what it notices of their arguments."""

    name: str
    value: Value
    items: Callable[[Node], Sequence[Array]]
    landmarks: Array
    run: Run
    fixed: Callable[[Node], bool] = lambda _: False  # whether a part depends on no parameter
    discrete: Callable[[Node], bool] = lambda _: False  # whether it depends on no continuous one
    faults: list[tuple[str, Any]] = field(default_factory=list)  # each with the points at which it is there
    sizes: list[Array] = field(default_factory=list)  # counts and shapes, whose log-gammas cancel

    def law(self, node: Node) -> Law:
        family, given = arguments(node)
        if family in FAMILIES:
            return self._standard(family, given)
        match family:
            case "Flat":
                return Law(np.zeros_like, Support(-INF, INF, False, ZERO, ONE), True)
            case "Reciprocal":
                return Law(lambda x: np.where(x > 0, -np.log(x), -np.inf), _interval(ZERO, INF), True)
            case "Categorical":
                p = self._shares(given["p"])
                return _atoms([ONE + k for k in range(len(p))], p)
            case "Discrete":
                weights = [self._checked(w, "weight", given["weights"]) for w in self.items(given["weights"])]
                return _atoms(self.items(given["values"]), [w / sum(weights) for w in weights])
            case "Dirichlet":
                return _dirichlet(
                    [self._checked(a, "shape", given["alphas"]) for a in self.items(given["alphas"])]
                )
            case "Multinomial":
                return _multinomial(self._argument(given["n"], "count"), self._shares(given["p"]))
            case "Mixture":
                return _mixture(self._shares(given["weights"]), [*map(self.law, given["dists"].parts[1:])])
        return self._normalised(node)

    def _argument(self, node: Node, domain: str) -> Array:
        return self._checked(self.value(node), domain, node)

    def _checked(self, x: Array, domain: str, node: Node) -> Array:
        lo, hi = DOMAINS[domain]
        fits = (x >= lo - SLACK) & ((x <= hi + SLACK) | (hi > 1))
        if lo > 0 and self.discrete(node):  # this 0 has a probability, and is no underflow
            fits &= x != 0
        if domain in ("count", "whole"):
            fits, x = fits & is_whole(x), np.round(x)
        if not fits.all():
            self.faults.append((f"{unparse(node)} leaves its domain", ~fits))
        x = np.where(fits, np.clip(x, lo, hi), np.nan)
        if domain in ("count", "rate", "shape"):
            self.sizes.append(x)
        return x

    def _shares(self, node: Node) -> list[Array]:
        shares = [self._checked(p, "probability", node) for p in self.items(node)]
        self.faults.append(("the chances do not sum to 1", ~(abs(sum(shares) - ONE) < SLACK)))
        return shares

    def _standard(self, name: str, given: dict[str, Node]) -> Law:
        family, values = FAMILIES[name], {}
        for key, node in given.items():
            own, power = (key, 1.0) if key in family.domains else SYNONYMS[key]
            values[own] = self._argument(node, family.domains[own]) ** power
        self.faults.append((f"the arguments of {name} do not fit", np.logical_not(family.fits(**values))))
        scipy, shapes, loc, scale = family.standard(**values)
        discrete = isinstance(scipy, stats.rv_discrete)
        placed = (*shapes, loc) if discrete else (*shapes, loc, scale)
        lo, hi = (ZERO + end for end in scipy.support(*placed))

        def ln(x: Array) -> Array:
            if discrete:
                return np.asarray(scipy.logpmf(snapped(x), *placed))
            inside = np.clip(x, lo, hi)
            if name == "Uniform":  # SciPy's test of (x − loc)/scale can lose a datum on the boundary
                inside = (lo + hi) / 2 + 0 * x
            return np.where(_between(x, lo, hi), scipy.logpdf(inside, *placed), -np.inf)

        def tails(x: Array) -> tuple[Array, Array]:
            if name in ("Normal", "Exponential", "Logistic"):  # SciPy has their tails in logarithms
                return scipy.logcdf(x, *placed), scipy.logsf(x, *placed)
            below, above = (
                np.where((p > 1e-280) | (p == 0), np.log(p), np.nan)
                for p in (scipy.cdf(x, *placed), scipy.sf(x, *placed))
            )
            return below, above

        support = Support(lo, hi, discrete, ZERO + loc, ZERO + scale)
        if name in ("NoncentralT", "SampleCorrelation"):  # these have a density only
            return Law(ln, support)
        return Law(ln, support, tails=tails, median=lambda: scipy.median(*placed))

    def _unnormalised(self, node: Node) -> Law:
        family, given = arguments(node)
        if family == "DirichletHypergeometric":
            drawn, marked, total = (
                self._argument(given[key], "count") for key in ("drawn", "marked", "total")
            )
            a = self._argument(given["a"], "shape")
            lo, hi = np.maximum(0, drawn + marked - total), np.minimum(drawn, marked)

            def cells(x: Array) -> Array:
                table = [x, drawn - x, marked - x, total - drawn - marked + x]
                return sum((special.gammaln(n + a) - special.gammaln(n + 1) for n in table), ZERO)

            inner = Law(cells, _interval(lo, hi, True))
        else:
            lo, hi = self.value(given["lo"]), self.value(given["hi"])
            if family == "Truncated":
                inner = self.law(given["dist"])
            else:
                inner = Law(
                    lambda x: self._ln_formula(given["expression"], x), _interval(lo, hi, family == "Mass")
                )
        self.faults.append((f"the range of {family} is empty", ~(lo <= hi)))
        old = inner.support
        ends = (np.ceil(snapped(lo)), np.floor(snapped(hi))) if old.discrete else (lo, hi)
        support = replace(old, lo=np.maximum(old.lo, ends[0]), hi=np.minimum(old.hi, ends[1]))

        def ln(x: Array) -> Array:
            inside = _between(x, lo, hi) & (is_whole(x) | (family == "Truncated") | (not old.discrete))
            return np.where(inside, inner.ln(np.clip(x, lo, hi)), -np.inf)

        improper = inner.improper and not np.isfinite(support.hi - support.lo + inner.ln(support.lo)).all()
        return replace(inner, ln=ln, support=support, improper=improper, median=None)

    def _ln_formula(self, formula: Node, x: Array) -> Array:
        def value(node: Node) -> Array:
            if self.name not in node.names() or not elementwise(node):
                return self.value(node)
            return x if node.kind == "name" else operate(node, value, self.run, False)

        height = value(formula) + np.zeros_like(x)
        self.faults.append((NEGATIVE, height < -SLACK))
        return np.log(np.maximum(height, 0))

    def _normalised(self, node: Node) -> Law:
        law = self._unnormalised(node)
        if law.improper:
            return law
        if (ln_total := self.run.constants.get(node)) is None:
            ln_total = self._ln_total(node, law)
            if self.fixed(node):
                self.run.constants[node] = ln_total
        self.faults.append((NEGATIVE, np.isnan(ln_total)))
        self.sizes.append(np.minimum(abs(ln_total), 1e9))
        # Logarithms so large have no digit left after the point. They lie far out in some prior's tail.
        return Law(lambda x: np.where(abs(ln_total) < 1e9, law.ln(x) - ln_total, -np.inf), law.support)

    def _ln_total(self, node: Node, law: Law) -> Array:
        """From SciPy's distribution function where that keeps its digits, and else by quadrature."""
        used: list[Array] = []

        def noted(a: Array) -> Array:
            used.append(a)
            return a

        self._through(noted)._unnormalised(node).ln(ONE)
        shape = np.broadcast_shapes(*(a.shape for a in used))
        totals = np.broadcast_to(_ln_difference(law), shape).flatten()
        if len(left := np.flatnonzero(np.isnan(totals))):
            columns = np.array([np.broadcast_to(a, shape).flat[left] for a in used])
            _, first, same = np.unique(columns, axis=1, return_index=True, return_inverse=True)
            totals[left] = self._ln_integrals(node, shape, left[first])[same]
        return totals.reshape(shape)

    def _ln_integrals(self, node: Node, shape: tuple[int, ...], places: Index) -> Array:
        def at(chosen: Index) -> "Reader":
            return self._through(lambda a: a if a.shape == (1,) else np.broadcast_to(a, shape).flat[chosen])

        negative = np.zeros(len(places), bool)

        def f(rows: Index, x: Array, ln_weight: Array) -> Logs:
            self.run.spend(len(x))
            reader = at(places[rows])
            ln_f = reader._unnormalised(node).ln(x) + ln_weight
            for cause, where in reader.faults:
                negative[rows[where & (cause == NEGATIVE) & np.ones(len(rows), bool)]] = True
            return np.where(np.isnan(ln_f), -np.inf, ln_f), np.full(len(x), -np.inf)

        support = quadrature.mended(at(places)._unnormalised(node).support.rows(len(places)))
        panels, tolerance = (200, 1e-13) if len(places) < 20 else (12, max(self.run.tolerance / 100, 1e-11))
        run = replace(self.run, panels=panels, tolerance=tolerance)
        value, error = quadrature.total(f, support, self.landmarks, run, jointly=False)
        if self.fixed(node) and (error > value - 3).any():
            raise NoRoute(f"the normalising constant in line {node.line} does not settle")
        value = np.logaddexp(value, error) if run.second else value  # so its error shows between the runs
        return np.where(negative, np.nan, value)

    def _through(self, f: Callable[[Array], Array]) -> "Reader":
        """A reader of the same arguments, each passed through f."""
        return Reader(
            self.name, lambda node: f(self.value(node)), lambda node: [*map(f, self.items(node))],
            self.landmarks, self.run,
        )  # fmt: skip


def arguments(node: Node) -> tuple[str, dict[str, Node]]:
    if node.kind != "call" or (family := node.parts[0].text) not in SIGNATURES:
        raise NoRoute(f"the referee does not know the distribution {unparse(node)}")
    named = {part.parts[0].text: part.parts[1] for part in node.parts[1:] if part.kind == "keyword"}
    unnamed = [part for part in node.parts[1:] if part.kind != "keyword"]
    keys = [key for key in SIGNATURES[family].split() if key not in named]
    return family, dict(zip(keys, unnamed, strict=False)) | named


def _ln_difference(law: Law) -> Array:
    """ln P(lo ≤ X ≤ hi), from the smaller tails. It is nan where they cancel or underflow."""
    if not law.tails:
        return np.full(1, np.nan)
    below, above = law.tails(law.support.lo - 1 if law.support.discrete else law.support.lo)
    upto, beyond = law.tails(law.support.hi)
    large, small = np.minimum(upto, above), np.where(upto < above, below, beyond)
    return np.where(large - small > 1e-3, large + np.log1p(-np.exp(small - large)), np.nan)


def _interval(lo: Array, hi: Array, discrete: bool = False) -> Support:
    return Support(lo, hi, discrete, ZERO, ONE)


def _between(x: Array, lo: Array, hi: Array) -> Any:
    return ((lo <= x) | close(lo, x)) & ((x <= hi) | close(x, hi))


def _atoms(values: Sequence[Array], masses: Sequence[Array]) -> Law:
    def ln(x: Array) -> Array:
        return np.log(sum((m * close(x, v) for v, m in zip(values, masses, strict=True)), ZERO))

    return Law(ln, Support(INF, -INF, True, ZERO, ONE, values))


def _mixture(weights: Sequence[Array], parts: Sequence[Law]) -> Law:
    def ln(x: Array) -> Array:
        return reduce(np.logaddexp, (np.log(w) + part.ln(x) for w, part in zip(weights, parts, strict=True)))

    supports = [part.support for part in parts]
    if len({s.discrete for s in supports}) > 1:
        raise Invalid("a Mixture has both a mass and a density")
    marks = [x for s in supports for x in s.marks]
    if not supports[0].discrete:
        marks += [x for s in supports for x in (s.lo, s.hi, s.centre)]
        marks += [part.median() for part in parts if part.median and part.support.scale.size == 1]
    lo, hi = reduce(np.minimum, (s.lo for s in supports)), reduce(np.maximum, (s.hi for s in supports))
    scale = reduce(np.maximum, (s.scale for s in supports))
    return Law(ln, replace(supports[0], lo=lo, hi=hi, scale=scale, marks=marks))


def _dirichlet(alphas: Sequence[Array]) -> Law:
    def ln(x: Array) -> Array:
        terms = (special.xlogy(a - 1, p) - special.gammaln(a) for a, p in zip(alphas, x, strict=True))
        inside = (x >= 0).all(axis=0) & (abs(x.sum(axis=0) - 1) < SLACK)
        return np.where(inside, special.gammaln(sum(alphas)) + sum(terms), -np.inf)

    return Law(ln, _interval(ZERO, ONE), parts=len(alphas))


def _multinomial(n: Array, shares: Sequence[Array]) -> Law:
    def ln(x: Array) -> Array:
        terms = (
            special.xlogy(k, p) - special.gammaln(k + 1) for k, p in zip(snapped(x), shares, strict=True)
        )
        inside = ((x >= 0) & is_whole(x)).all(axis=0) & close(x.sum(axis=0), n)
        return np.where(inside, special.gammaln(n + 1) + sum(terms), -np.inf)

    return Law(ln, _interval(ZERO, n, True), parts=len(shares))
