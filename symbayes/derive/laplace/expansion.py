"""Evidence ≈ best fit × Occam factor, for one hypothesis."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from typing import Any, TypeVar

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.evidence import evidence, joint, share_given
from symbayes.derive.integrator import Integrator
from symbayes.derive.laplace.flaws import explanation
from symbayes.derive.laplace.integrand import Integrand, Part, integrand_of
from symbayes.derive.laplace.local import Local
from symbayes.derive.laplace.modes import Modes, modes_of
from symbayes.derive.laplace.self_check import check_against_model
from symbayes.derive.masses import Masses, Row
from symbayes.errors import OutOfReach, Undefined
from symbayes.evaluate.facts import Facts
from symbayes.evaluate.roots.numbers import computed
from symbayes.evaluate.roots.peak import ONE, hat
from symbayes.evaluate.truth import YES, decide
from symbayes.model.hypothesis import Hypothesis
from symbayes.model.region import Region

T = TypeVar("T")


@dataclass(frozen=True)
class Expansion:
    """What cannot be had raises `Undefined` or `OutOfReach`, with the reason."""

    h: Hypothesis
    facts: Facts
    basis: Mapping[str, str] = field(default_factory=dict)
    _known: dict[Any, Any] = field(default_factory=dict, compare=False)

    def _once(self, key: object, work: Callable[[], T]) -> T:
        """A failure is remembered too, as every quantity would meet it again."""
        if key not in self._known:
            try:
                self._known[key] = work()
            except (Undefined, OutOfReach) as failure:
                self._known[key] = failure
        if isinstance(self._known[key], Exception):
            raise self._known[key]
        return self._known[key]  # type: ignore[no-any-return]

    @cached_property
    def continuous(self) -> list[Expr]:
        return [x for x in self.h.limits if not nt.is_discrete(x)]

    @property
    def integrand(self) -> Integrand:
        def derive() -> Integrand:
            if self.h.impossible:
                raise Undefined(f"the data are impossible under {self.h.name}")
            # Modes are found for these numbers, so no formula in them serves other data.
            with self.facts.asking(nt.Aside):
                self.facts.pin(
                    sp.Tuple(self.h.likelihood, self.h.prior, self.h.given, *self.h.limits.values())
                )
            self.facts.provided("the modes are as many as for these data, and on the same walls")
            return integrand_of(self.h, Region(self.facts, {}), self.basis)

        return self._once("integrand", derive)

    @property
    def tops(self) -> list[tuple[Part, Modes]]:
        return self._once("tops", lambda: [(part, self._modes(part)) for part in self.integrand.parts()])

    def _modes(self, part: Part) -> Modes:
        with self.facts.asking(nt.Aside):
            return modes_of(part)

    @property
    def locals(self) -> list[Local]:

        def checked() -> list[Local]:
            found = self._locals(self.tops)
            with self.facts.asking(nt.Aside):
                check_against_model(self.h, self.integrand, [(each.part, each.peak) for each in found])
            return found

        return self._once("locals", checked) if self.continuous else []

    def _locals(self, tops: list[tuple[Part, Modes]]) -> list[Local]:
        if self.integrand.latent:
            raise OutOfReach(f"the likelihood of {self.h.name} is itself an integral, with no closed form")
        for part, modes in tops:
            if modes.found.spoiled:
                raise Undefined(explanation(self.h.name, part, modes.found, self.integrand.region))
        return [Local(p, modes, f"_{p.axes[0].parameter.name}" if tops[1:] else "") for p, modes in tops]

    def local(self, x: Expr) -> Local:
        return next(local for local in self.locals if x in local.part.parameters)

    @property
    def masses(self) -> Masses:
        if self.h.impossible or self.evidence == 0:
            raise Undefined(f"the data are impossible under {self.h.name}")
        return self._once("masses", lambda: Masses(self.h, self.facts))

    @property
    def discrete_modes(self) -> list[Row]:
        return self._once("discrete modes", self.masses.modes)

    @property
    def point(self) -> dict[Expr, Expr]:
        """The continuous parameters at the highest mode; if there are none, the discrete ones."""
        if self.continuous or not self.h.parameters:
            return {x: value for local in self.locals for x, value in local.point.items()}
        first = self.discrete_modes[0]  # of those that tie
        return {x: nt.Named(hat(x), value) for x, value in zip(self.h.limits, first.value, strict=True)}

    def mode(self, x: Expr) -> Expr:
        return self.point[x]

    def sd(self, x: Expr) -> Expr:
        local = self.local(x)
        return local.sd(local.part.parameters[x])

    def width(self, x: Expr) -> Expr:
        return self.local(x).width(x)

    def improper(self, x: Expr) -> bool:
        return any(p.improper and p.symbol == x for p in self.h.parameters)

    @property
    def evidence(self) -> Expr:
        return evidence(self.h, self.facts).value

    @property
    def best_fit(self) -> Expr:
        """The likelihood at the mode."""
        if self.continuous:
            return self.integrand.likelihood.xreplace(self.point)
        return sp.S.Zero if self.h.impossible else joint(self.h, self.facts).likelihood.xreplace(self.point)

    @property
    def prior_at_mode(self) -> Expr:
        """The density of the variables of integration."""
        return (self.integrand.prior * self.integrand.jacobian).xreplace(self.point)

    def occam(self, order: int = 0) -> Expr:
        if not self.continuous:
            return self.evidence / self.best_fit if self.h.parameters else sp.S.One
        volumes = (local.volume * local.multiplicity for local in self.locals)
        return sp.Mul(self.prior_at_mode, *volumes, sp.Add(1, *self.corrections(order)))

    def approximation(self, order: int = 0, upto: int | None = None) -> Expr:
        """To a lower order `upto`, it shares the terms of the higher one."""
        if not self.continuous:
            return self.evidence
        return self.best_fit * self.occam() * sp.Add(1, *self.corrections(order)[:upto])

    def ratio(self, order: int = 0, upto: int | None = None) -> Expr:
        """The approximation over the true evidence."""
        if self.evidence == 0:
            raise Undefined(f"the data are impossible under {self.h.name}")
        return self.approximation(order, upto) / self.evidence

    @property
    def schwarz(self) -> Expr:
        """exp(−BIC/2), after Schwarz (1978)."""
        likelihood, count = self.greatest_likelihood
        if likelihood == 0 or Region(self.facts, {}).zero(self.h.trials) or nt.parameters_of(self.h.trials):
            raise Undefined("BIC needs possible data, and a known number of trials")
        return likelihood / self.h.trials ** sp.Rational(count, 2)

    def corrections(self, order: int) -> list[Expr]:
        """The terms of relative size 1/n, …, 1/n^order, of the product of all the parts."""

        def times(a: list[Any], b: list[Any]) -> list[Any]:
            return [sum(a[j] * b[m - j] for j in range(m + 1)) for m in range(order + 1)]

        def term(m: int, bits: int) -> Any:
            return reduce(times, ([ONE, *local.corrections(order, bits)] for local in self.locals))[m]

        def derive() -> list[Expr]:
            complete = all(local.modes.found.complete for local in self.locals)
            return [computed(f"T{m}", partial(term, m), complete) for m in range(1, order + 1)]

        return self._once(("corrections", order), derive)

    def prior_width(self, x: Expr) -> Expr:
        """1 over the parameter's own prior density at the mode. A simplex's is shared among its axes."""
        group = [y for y in self.h.parameters if any(x in s.args for s in y.prior.atoms(nt.Simplex))]
        own = (group or [p for p in self.h.parameters if p.symbol == x])[0].prior
        if any(map(nt.is_discrete, nt.parameters_of(own))):
            raise Undefined("a prior that depends on a discrete parameter has no one width")
        axes = sum(len(s.args) - 1 for s in own.atoms(nt.Simplex)) or 1
        density = Integrator().closed_inside(own, self.integrand.region)
        density = density.xreplace(dict.fromkeys(own.atoms(nt.Simplex), sp.S.One))
        return (density.xreplace(self.point) / self._kept(x, own)) ** sp.Rational(-1, axes)

    def _kept(self, x: Expr, own: Expr) -> Expr:
        """The share of a parameter's own prior that `given` keeps."""
        alone = {x}.union(*(s.args for s in own.atoms(nt.Simplex)))
        behind = {
            c: {p.symbol for p in self.h.behind(nt.parameters_of(c))} for c in sp.Mul.make_args(self.h.given)
        }
        conditions = [c for c, symbols in behind.items() if x in symbols]
        if any(behind[c] != alone for c in conditions):
            raise Undefined("a prior that `given` ties to another has no one width")
        restricted = replace(self.h, given=sp.Mul(*conditions))
        return (
            share_given(restricted, Integrator(), Region(self.facts, self.h.limits))
            if conditions
            else sp.S.One
        )

    def _has_gaps(self, prior: Expr, point: Mapping[Expr, Expr]) -> bool:
        """Whether a mixture of priors with different ranges may leave the point out."""
        stepped = (f for f in sp.Mul.make_args(prior) if f.has(nt.Indicator))
        return any(
            decide(nt.Positive(f.xreplace(point)), self.facts.evaluator) is not YES
            for f in stepped
            if nt.parameters_of(f) <= point.keys() and not self.integrand.region.positive(f)
        )

    @property
    def greatest_likelihood(self) -> tuple[Expr, int]:
        """With the number of free parameters that the likelihood depends on."""

        def derive() -> tuple[Expr, int]:
            if not self.h.parameters:
                return self.evidence, 0
            if not self.continuous:
                raise Undefined(f"BIC expands about continuous parameters, and {self.h.name} has none")
            plain = Expansion(self.h, self.facts) if self.basis else self
            likelihood, known = plain.integrand.likelihood, {p.land.log_density: m for p, m in plain.tops}
            parts = [part for part in plain.integrand.parts(likelihood) if part.log != 0]
            tops = [(part, known.get(part.land.log_density) or self._modes(part)) for part in parts]
            if any(modes.found.spoiled for _, modes in tops):
                raise Undefined(f"the likelihood of {self.h.name} has no regular maximum")
            point = {x: value for local in plain._locals(tops) for x, value in local.point.items()}
            if self._has_gaps(plain.integrand.prior, point):
                raise Undefined(f"the likelihood of {self.h.name} may be greatest where its prior is 0")
            return likelihood.xreplace(point), sum(len(part.axes) for part in parts)

        return self._once("greatest", derive)
