"""A finite mixture with conjugate parts, as an exact fraction.

The likelihood is a polynomial in atoms such as p, 1 − p and e^(−λ), and the other rules give the integral
of any monomial in them: a product of weights, each depending on a linear form in the exponents. So only
those forms need tracking. A form is summed out as soon as all the factors that mention it have been
multiplied, which keeps the polynomial small: a 4 × 4 table needs 15,000 terms and not 3.9 million.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import itemgetter
from typing import Any

import sympy as sp
from flint import fmpq, fmpq_mpoly_ctx, fmpz
from sympy import Expr

from symbayes import notation as nt
from symbayes import progress
from symbayes.derive.rules.polynomial import NotPolynomial, Ring, multiplied
from symbayes.derive.term import Rewrite, Site, Term, product
from symbayes.errors import Divergent
from symbayes.evaluate.algebra import linear
from symbayes.evaluate.closed import Data
from symbayes.evaluate.evaluator import residuals
from symbayes.evaluate.program import distinct_rows, plain
from symbayes.notation import parameters_of

MAX_WEIGHTS = 30_000


@dataclass(frozen=True)
class Weight:
    """A factor of a monomial's integral over its value at exponents 0, as a function of some forms."""

    forms: tuple[int, ...]
    value: Callable[[Sequence[int]], fmpq]


def moments(site: Site) -> Iterator[Rewrite]:
    term = site.term
    ends = sp.Tuple(*(end for limits in term.limits.values() for end in limits))
    if any(map(term.discrete, term.limits)) or parameters_of(ends) or nt.columns_of(term.integrand):
        return
    mixed = {
        b: e for b, e in site.powers.items() if isinstance(b, nt.Prod) or (b.is_Add and not _edge(b, site))
    }
    if not mixed or not parameters_of(term.integrand) <= term.limits.keys():
        return
    kernel = replace(term, integrand=product({b: e for b, e in site.powers.items() if b not in mixed}))
    try:
        with site.region.facts.asking(nt.Aside):
            average = _average(site, product(mixed), kernel)
    except (NotPolynomial, Divergent):  # the kernel may diverge where the whole does not
        return
    mean = site.worked("M", average, nt.Ratio(nt.sealed(term.expr), nt.sealed(kernel.expr)))
    result = replace(kernel, integrand=mean * kernel.integrand)
    reason = (
        "The mixture is multiplied out; each monomial has a conjugate integral, "
        "and their weighted sum is a fraction."
    )
    yield site.becoming([result], "polynomial expansion", reason)


def _edge(base: Expr, site: Site) -> tuple[Expr, Expr] | None:
    """c and hi − x, or c and x − lo, if the base is their product."""
    x, *others = parameters_of(base) or [None]
    if others or x not in site.term.limits or nt.columns_of(base) or not (line := linear(base, x)):
        return None
    for sign, end in zip((1, -1), site.term.limits[x], strict=True):
        if not end.is_infinite and site.region.zero(line[0] * end + line[1]):
            return sign * line[0], sign * (x - end)
    return None


def _atoms(site: Site, mixture: Expr) -> tuple[list[Expr], Ring]:
    limits, facts = site.term.limits, site.region.facts
    if any(lo.is_infinite for lo, _ in limits.values()):
        raise NotPolynomial
    units = _exponential_units(mixture, site)
    atoms = [x - lo for x, (lo, _) in limits.items()] + [
        hi - x for x, (_, hi) in limits.items() if hi != sp.oo
    ]
    atoms += [sp.exp(-x / int(unit)) for x, unit in units.items()]
    context = fmpq_mpoly_ctx.get(("a", len(atoms)), "lex")
    generator = dict(zip(atoms, context.gens(), strict=True))

    def atom(e: Expr, row: Data) -> Any:
        if e in limits:
            return generator[e - limits[e][0]] + ring.number(limits[e][0], row)
        if isinstance(e, sp.exp):
            x, slope = _decay(e)
            k = -ring.number(slope, row) * units[x]
            if k < 0 or k > 10**9:
                raise NotPolynomial
            return generator[sp.exp(-x / int(units[x]))] ** int(k)
        edge = _edge(e, site) if e.is_Add else None
        return edge and generator[edge[1]] * ring.number(edge[0], row)

    ring = Ring(context, facts, atom)
    return atoms, ring


def _decay(exponential: Expr) -> tuple[Expr, Expr]:
    x, *others = parameters_of(exponential)
    if others or not (line := linear(exponential.exp, x)) or line[1] != 0:
        raise NotPolynomial
    return x, line[0]


def _exponential_units(mixture: Expr, site: Site) -> dict[Expr, fmpz]:
    """For each x, the D that makes every e^(−cx) a whole power of e^(−x/D)."""
    units: dict[Expr, fmpz] = defaultdict(lambda: fmpz(1))
    for x, slope in (_decay(e) for e in mixture.atoms(sp.exp) if parameters_of(e)):
        columns = tuple(nt.columns_of(slope))
        for row in distinct_rows(columns)[0] if columns else [()]:
            rate = site.region.facts.evaluator.exact(slope, dict(zip(columns, row, strict=True)))
            if not isinstance(rate, fmpq):
                raise NotPolynomial
            units[x] = units[x].lcm(rate.q)
    return units


def _average(site: Site, mixture: Expr, kernel: Term) -> fmpq:
    """The mixture's mean under the kernel."""
    atoms, ring = _atoms(site, mixture)
    factors = ring.factors(mixture, {})
    used = [j for j in range(len(atoms)) if any(p.degrees()[j] > 0 for p, _ in factors)]
    exponents = {j: sp.Dummy("e", integer=True, nonnegative=True) for j in used}
    general = replace(
        kernel, integrand=sp.Mul(kernel.integrand, *(atoms[j] ** e for j, e in exponents.items()))
    )
    moment = site.integrate(
        general, site.region.within(dict.fromkeys(exponents.values(), (sp.S.Zero, sp.oo)))
    )
    if residuals(moment):
        raise NotPolynomial
    forms, weights = _weights(plain(moment), ring)
    context = fmpq_mpoly_ctx.get(("z", max(1, len(forms))), "lex")
    images = [
        context.term(exp_vec=[int(form.coeff(exponents[j])) for form in forms] or [0])
        if j in used
        else context.constant(1)
        for j in range(len(atoms))
    ]
    return _eliminate([(p.compose(*images, ctx=context), n) for p, n in factors], weights)


def _weights(moment: Expr, ring: Ring) -> tuple[list[Expr], list[Weight]]:
    forms: dict[Expr, Expr] = {}

    def in_forms(e: Expr) -> Expr:
        """With a symbol for each linear form that has whole, positive coefficients."""
        if not parameters_of(e):
            return e
        lines = {x: linear(e, x) for x in parameters_of(e)}
        if not all(line and line[0].is_Rational for line in lines.values()):
            return e.func(*map(in_forms, e.args))
        unit, form = sp.Add(*(line[0] * x for x, line in lines.items() if line)).primitive()
        unit, form = (-unit, -form) if form.could_extract_minus_sign() else (unit, form)
        if any(form.coeff(x) < 0 for x in lines):
            raise NotPolynomial
        return unit * forms.setdefault(form, sp.Dummy("z")) + e.xreplace(dict.fromkeys(lines, sp.S.Zero))

    groups: dict[frozenset[Expr], Expr] = {}
    for factor in map(in_forms, filter(parameters_of, sp.Mul.make_args(moment))):
        joined = [key for key in groups if key & parameters_of(factor)]
        merged = sp.Mul(factor, *(groups.pop(key) for key in joined))
        groups[parameters_of(merged)] = merged
    order = list(forms.values())

    def weight(factor: Expr) -> Weight:
        symbols = [z for z in order if z in parameters_of(factor)]
        origin = [sp.Dummy() for _ in symbols]  # literal zeros would let SymPy work out large powers
        relative = factor / factor.xreplace(dict(zip(symbols, origin, strict=True)))

        def value(at: Sequence[int]) -> fmpq:
            point = dict(zip([*symbols, *origin], [*map(fmpq, at), *[fmpq(0)] * len(at)], strict=True))
            if not isinstance(found := ring.facts.evaluator.exact(relative, point), fmpq):
                raise NotPolynomial
            return found

        value([1] * len(symbols))
        return Weight(tuple(map(order.index, symbols)), value)

    return list(forms), [weight(factor) for factor in groups.values()]


def _eliminate(factors: list[tuple[Any, int]], weights: list[Weight]) -> fmpq:
    """Bucket elimination, taking next the weight whose factors span the fewest forms."""

    def span(p: Any) -> set[int]:
        return {j for j, d in enumerate(p.degrees()) if d > 0}

    count = len(weights)
    while weights:
        progress.advance("expanding the mixture", count - len(weights), count)
        spans = [span(p) for p, _ in factors]
        buckets = [[i for i, s in enumerate(spans) if s & set(w.forms)] for w in weights]
        bucket = min(
            buckets,
            key=lambda b: (len(set().union(*(spans[i] for i in b))), sum(len(factors[i][0]) for i in b)),
        )
        ready = [w for w, b in zip(weights, buckets, strict=True) if set(b) <= set(bucket)]
        weights = [w for w in weights if w not in ready]
        if bucket:
            summed = _contract(multiplied([factors[i] for i in bucket]), ready)
            factors = [f for i, f in enumerate(factors) if i not in bucket] + [(summed, 1)]
    result = multiplied(factors)
    return result.coefficient(0) if result else fmpq(0)


def _contract(polynomial: Any, weights: Sequence[Weight]) -> Any:
    """Put each weight in place of its forms, in whole numbers over one denominator."""
    coefficients = polynomial.coeffs()
    scale = reduce(fmpz.lcm, {c.q for c in coefficients}, fmpz(1))
    monomials = [(*map(int, m), 0) for m in polynomial.monoms()]  # the last 0 stands for a form that is gone
    terms = dict(zip(monomials, ((c * scale).p for c in coefficients), strict=True))
    tables = []
    for weight in weights:
        keys = set(map(itemgetter(*weight.forms, -1), monomials))
        if len(keys) > MAX_WEIGHTS:
            raise NotPolynomial
        values = {key: weight.value(key[:-1]) for key in keys}
        denominator = reduce(fmpz.lcm, (v.q for v in values.values()), fmpz(1))
        tables.append(
            (denominator, weight.forms, {key: v.p * (denominator // v.q) for key, v in values.items()})
        )
    # Factorials go before their reciprocals, by when few terms are left to carry the long denominators.
    for denominator, forms, table in sorted(tables, key=lambda t: (t[0], -len(t[2]))):
        key = itemgetter(*forms, -1)
        rest = itemgetter(*(-1 if j in forms else j for j in range(polynomial.context().nvars())), -1)
        merged: dict[tuple[int, ...], fmpz] = defaultdict(fmpz)
        for monomial, c in terms.items():
            merged[rest(monomial)] += c * table[key(monomial)]
        terms, scale = merged, scale * denominator
    return polynomial.context().from_dict({m[:-1]: c for m, c in terms.items()}) / scale
