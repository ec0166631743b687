"""The evidence integrand as Laplace's method needs it: smooth, with its walls apart, in independent parts."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import prod

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.evidence import joint, term_of
from symbayes.derive.integrator import Integrator
from symbayes.derive.laplace.basis import Axis, Range, axis, kind_of, simplex_axes
from symbayes.derive.term import components, powers_of, product
from symbayes.errors import OutOfReach
from symbayes.evaluate.algebra import bottom_up, collected, split, without_cancellation
from symbayes.evaluate.program import plain
from symbayes.evaluate.roots import Landscape
from symbayes.model.hypothesis import Hypothesis
from symbayes.model.inversion import NotInvertible
from symbayes.model.region import Region, settled
from symbayes.model.zeros import where_positive
from symbayes.notation import parameters_of

MAX_CELLS = 16


@dataclass(frozen=True)
class Part:
    """Variables that no term and no wall ties to any other."""

    axes: tuple[Axis, ...]
    log: Expr  # in the parameters, without its constant terms
    parameters: Mapping[Expr, Expr]  # each, in the variables
    land: Landscape
    cells: tuple[Landscape, ...]  # the same, divided where a wall leaves a gap in one variable
    region: Region  # of the parameters


@dataclass(frozen=True)
class Integrand:
    likelihood: Expr  # in the continuous parameters; discrete ones are summed out
    prior: Expr
    axes: tuple[Axis, ...]
    parameters: Mapping[Expr, Expr]  # each, in the variables
    walls: tuple[Expr, ...]  # each is 0 or more inside the region, in the variables
    gaps: Mapping[Expr, Sequence[Range]]  # the stretches that some walls in one variable leave
    latent: tuple[Expr, ...]  # the variables of a likelihood that is itself an integral
    region: Region

    @property
    def jacobian(self) -> Expr:
        return sp.Mul(*(a.stretch for a in self.axes))

    def parts(self, density: Expr | None = None) -> list[Part]:
        """Of the whole integrand, or of another density in the same parameters."""
        density = self.likelihood * self.prior * self.jacobian if density is None else density
        terms = {t: self.in_variables(t) for t in sp.Add.make_args(logarithm(density, self.region))}
        ranges = [sp.Tuple(a.symbol, *a.limits) for a in self.axes]
        ties = [*terms.values(), *self.walls, *ranges, *self.parameters.values()]
        found = []
        for group in dict.fromkeys(
            components((a.symbol for a in self.axes), map(parameters_of, ties)).values()
        ):
            axes = tuple(a for a in self.axes if a.symbol in group)
            own = {t: e for t, e in terms.items() if parameters_of(e) & group}
            walls = tuple(wall for wall in self.walls if parameters_of(wall) & group)
            limits = {a.symbol: a.limits for a in axes}
            land = Landscape(collected_terms(own.values()), limits, self.region.facts.evaluator, walls)
            parameters = {x: e for x, e in self.parameters.items() if parameters_of(e) & group}
            found.append(Part(axes, sp.Add(*own), parameters, land, self._cells(land), self.region))
        return found

    def _cells(self, land: Landscape) -> tuple[Landscape, ...]:
        gaps = {wall: self.gaps[wall] for wall in land.constraints if wall in self.gaps}
        variables = [x for wall in gaps for x in parameters_of(wall)]
        if len({*variables}) < len(variables) or prod(map(len, gaps.values())) > MAX_CELLS:
            return (land,)
        walls = tuple(wall for wall in land.constraints if wall not in gaps)
        return tuple(
            replace(
                land, limits={**land.limits, **dict(zip(variables, ranges, strict=True))}, constraints=walls
            )
            for ranges in itertools.product(*gaps.values())
        )

    def in_variables(self, log: Expr) -> Expr:
        changed = log.xreplace(self.parameters)
        if not any(a.kind and a.parameter in parameters_of(log) for a in self.axes):
            return changed
        return bottom_up(
            lambda e: sp.expand_log(e) if isinstance(e, sp.log) else e, without_cancellation(changed)
        )


def collected_terms(terms: Iterable[Expr]) -> Expr:
    """The sum, with one coefficient for each function of the variables."""
    pieces = []
    for fixed, varying in (split(term, parameters_of) for term in terms):
        pieces += [fixed * piece for piece in sp.Add.make_args(varying)]
    return collected([piece for piece in pieces if parameters_of(piece)])


def integrand_of(h: Hypothesis, region: Region, basis: Mapping[str, str]) -> Integrand:
    likelihood, prior = _without_discrete(h, region)
    limits = {x: ends for x, ends in h.limits.items() if not nt.is_discrete(x)}
    likelihood, latent = _with_latent(likelihood)
    region = region.within(limits := limits | latent)
    (likelihood, cuts), (prior, restrictions) = (_smooth(f, region) for f in (likelihood, prior))
    shares = {p for c in restrictions if isinstance(c, nt.Simplex) for p in c.args}
    walls = [c.args[0] for c in (*cuts, *restrictions) if not isinstance(c, nt.Simplex)]
    for wall in [wall for wall in walls if not parameters_of(wall) & shares]:
        if len(kept := _stretches(wall, limits, region)) == 1:  # the wall is an end of one range
            limits |= dict.fromkeys(parameters_of(wall), kept[0])
            walls.remove(wall)
    plain_walls = (w for w in walls if not any(kind_of(x, basis) or x in shares for x in parameters_of(w)))
    gaps = {wall: kept for wall in plain_walls if (kept := _stretches(wall, limits, region))}
    axes: dict[Expr, Axis] = {}
    lasts: dict[Expr, Expr] = {}
    for simplex in (c for c in restrictions if isinstance(c, nt.Simplex)):
        free, lasts[simplex.args[-1]] = simplex_axes(simplex.args, basis)
        axes |= {a.parameter: a for a in free}
        if any(not a.kind for a in free):
            walls.append(simplex.args[-1])
    parameters: dict[Expr, Expr] = {}
    for x, (lo, hi) in limits.items():
        if x not in lasts:
            a = axes.get(x) or axis(x, lo, hi, kind_of(x, basis), region)
            lo, hi = (end.xreplace(parameters) for end in a.limits)
            axes[x] = replace(a, limits=(lo, hi), back=a.back.xreplace(parameters))
        parameters[x] = lasts[x] if x in lasts else axes[x].back
    ordered = tuple(axes[x] for x in limits if x in axes)
    inside = tuple(wall.xreplace(parameters) for wall in walls)
    return Integrand(likelihood, prior, ordered, parameters, inside, gaps, tuple(latent), region)


def logarithm(density: Expr, region: Region) -> Expr:
    """ln of a product, factor by factor, without the terms that no parameter is in."""
    return collected_terms(_logarithms(density, region))


def _logarithms(density: Expr, region: Region, constants: bool = False) -> Iterator[Expr]:
    signed = []  # factors that are positive only together
    for base, exponent in powers_of(without_cancellation(plain(density)), region).items():
        if not (constants or parameters_of(base) or parameters_of(exponent)) or region.zero(exponent):
            continue  # p⁰ is 1 even at p = 0
        if base == sp.E:
            yield from sp.Add.make_args(exponent)
        elif isinstance(base, nt.Prod) and parameters_of(base):
            # Under an exponent that varies, a constant factor varies too.
            whole = constants or bool(parameters_of(exponent))
            terms = [*_logarithms(base.args[0], region, whole)]
            yield exponent * nt.total(
                sp.Add(*terms) if whole else collected_terms(terms), nt.rows_of(base.args[0])
            )
        elif exponent.is_Integer and not region.nonnegative(base):
            signed.append(base**exponent)
        else:
            yield exponent * sp.log(base)
    if signed:
        yield sp.log(sp.Mul(*signed))


def _without_discrete(h: Hypothesis, region: Region) -> tuple[Expr, Expr]:
    """The likelihood averaged over the discrete parameters, and the prior of the others."""
    density = joint(h, region.facts)
    discrete = tuple(p for p in h.parameters if nt.is_discrete(p.symbol))
    if not discrete:
        return density.likelihood, density.prior
    symbols = {p.symbol for p in discrete}
    rest = {x: ends for x, ends in h.limits.items() if x not in symbols}
    if tied := [x for x, ends in rest.items() if parameters_of(sp.Tuple(*ends)) & symbols]:
        raise OutOfReach(f"the range of {tied[0]} moves with a discrete parameter")
    work, inner = Integrator(), region.within(rest)
    behind = h.behind([*rest, *parameters_of(h.given)])
    own = work.closed_inside(sp.Mul(*(p.prior for p in behind)), inner) * h.given / density.share
    others = work.closed_inside(sp.Mul(*(p.prior for p in h.parameters if p not in behind)), inner)
    prior = work.integrate(term_of(own, tuple(p for p in discrete if p in behind)), inner, True)
    return work.integrate(term_of(density.likelihood * others * own, discrete), inner, True) / prior, prior


def _with_latent(likelihood: Expr) -> tuple[Expr, dict[Expr, Range]]:
    rest, inner = split(likelihood, lambda f: isinstance(f, sp.Integral) and parameters_of(f))
    integrals = [f for f in sp.Mul.make_args(inner) if f != 1]
    opened = [*map(nt.opened, integrals)]
    return sp.Mul(rest, *(f for f, _ in opened)), {x: ends for _, own in opened for x, ends in own.items()}


def _smooth(density: Expr, region: Region) -> tuple[Expr, list[Expr]]:
    """The density, and apart from it the conditions that only say where it is not 0."""
    powers = powers_of(settled(density, region), region)
    kinds = (nt.Positive, nt.NonNegative, nt.Simplex)
    conditions = [b for b, e in powers.items() if isinstance(b, kinds) and parameters_of(b) and e == 1]
    return product({b: e for b, e in powers.items() if b not in conditions}), conditions


def _stretches(wall: Expr, limits: Mapping[Expr, Range], region: Region) -> list[Range]:
    """What a wall across one parameter leaves of its fixed range. Empty for any other wall."""
    x, *others = parameters_of(wall)
    if not others and not nt.columns_of(wall) and not parameters_of(sp.Tuple(*limits[x])):
        with suppress(NotInvertible, OutOfReach):
            return where_positive(wall, x, limits[x], region.facts)
    return []
