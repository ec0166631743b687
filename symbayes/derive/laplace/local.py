"""One independent part of the integrand, expanded about its modes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.laplace import series
from symbayes.derive.laplace.integrand import Part
from symbayes.derive.laplace.modes import MOST_UNKNOWNS, Modes, is_algebraic, is_short
from symbayes.errors import OutOfReach
from symbayes.evaluate.algebra import factored
from symbayes.evaluate.arithmetics.jets import unit
from symbayes.evaluate.roots import Peak
from symbayes.evaluate.roots.numbers import computed
from symbayes.evaluate.roots.peak import ONE, ZERO, hat


@dataclass(frozen=True)
class Local:
    part: Part
    modes: Modes  # the highest top is a proved peak
    tag: str = ""  # tells this part's symbols from another's
    _known: dict[Any, Any] = field(default_factory=dict, compare=False)

    @property
    def peak(self) -> Peak:
        return self.modes.found.peaks[0]

    @cached_property
    def point(self) -> dict[Expr, Expr]:
        """The parameters at the highest mode."""
        if formulas := self.modes.formulas:
            return {x: nt.Named(hat(x), formulas[x]) for x in self.part.parameters}
        return {x: self._value(e, hat(x)) for x, e in self.part.parameters.items()}

    def _value(self, expr: Expr, name: str) -> Expr:
        if self.modes.found.highest and nt.is_constant(on_face := self.peak.face.on(expr)):
            return nt.Named(name, on_face)
        return self._computed(name, lambda bits: self.peak.value(expr, bits))

    def _computed(self, name: str, compute: Callable[[int], Any]) -> Expr:
        """A number of the highest mode is proved only if that mode is proved to be the highest."""
        return computed(name, compute, self.modes.found.highest)

    @cached_property
    def log(self) -> Expr:
        """The log integrand, in the coordinates of the mode's face."""
        return self.part.land.log_density.xreplace(self.peak.face.chart)

    def formula_at_mode(self, expr: Expr, any_length: bool = False) -> Expr | None:
        """An expression in the face's coordinates, at the mode, in the data's symbols."""
        if not self.modes.formulas or len(self.part.axes) > MOST_UNKNOWNS or not is_algebraic(self.part.log):
            return None
        value = expr.xreplace(dict.fromkeys(self.peak.face.distances, sp.S.Zero) | (self.peak.formulas or {}))
        if not (any_length or is_short(value)) or value.has(sp.nan, sp.zoo):
            return None
        return min(self.oriented(value), value, key=sp.count_ops)

    def oriented(self, expr: Expr) -> Expr:
        """With each difference the way round that is positive for these data: n − k, and not k − n."""
        sign, factors = 1, []
        for factor in sp.Mul.make_args(factored(expr)):
            base, power = factor.as_base_exp()
            flat = base.is_Add and all(term.as_coeff_Mul()[1].is_Atom for term in base.args)
            if flat and power.is_Integer and (self.part.land.constant(base) or 0) < 0:
                sign, factor = sign * (-1) ** power, (-base) ** power
            factors.append(factor)
        return sp.Mul(sign, *factors)

    def _number(self, name: str, formula: Callable[[], Expr | None], compute: Callable[[int], Any]) -> Expr:
        closed = formula()
        return self._computed(name, compute) if closed is None else nt.Named(name, closed)

    @cached_property
    def curvature(self) -> Any:
        """Minus the Hessian as a matrix of formulas, if it has short ones."""
        bell = [self.peak.face.coordinates[i] for i in self.peak.bell]
        if not self.modes.formulas or len(bell) > MOST_UNKNOWNS:
            return None
        rows = [[self.formula_at_mode(-self.log.diff(x, y)) for y in bell] for x in bell]
        return None if any(None in row for row in rows) else sp.ImmutableMatrix(rows)

    @cached_property
    def determinant(self) -> Expr:
        def formula() -> Expr | None:
            with sp.matrices.dotprodsimp(False):  # it would multiply everything out
                value = None if self.curvature is None else self.curvature.det(method="laplace")
            return (
                min(self.oriented(value), value, key=sp.count_ops)
                if value is not None and is_short(value)
                else None
            )

        name = f"A{self.tag}" if len(self.peak.bell) == 1 else "det A"
        return self._number(name, formula, lambda bits: series.determinant(self.peak.curvature(bits)))

    @cached_property
    def slopes(self) -> dict[Expr, Expr]:
        """How fast the log integrand falls away from each wall that it meets with a slope."""
        found = {}
        for place, i in enumerate(self.peak.steep, 1):
            s = self.peak.face.coordinates[i]
            found[s] = self._number(
                f"g{place if self.peak.steep[1:] else ''}{self.tag}",
                lambda s=s: self.formula_at_mode(-self.log.diff(s)),  # type: ignore[misc]
                lambda bits, i=i: self.peak.slope(i, bits),  # type: ignore[misc]
            )
        return found

    @cached_property
    def inside(self) -> Expr:
        """The share of the Gaussian that lies within the walls that it is centred on."""
        peak, walls = self.peak, [*map(self.peak.bell.index, self.peak.level)]
        if len(walls) < 2:
            return sp.S.Half ** len(walls)
        return self._computed("q", lambda bits: series.orthant(series.inverse(peak.curvature(bits)), walls))

    @cached_property
    def volume(self) -> Expr:
        """∫ exp(ℓ − ℓ at the mode), with ℓ cut off after its leading terms."""
        size = len(self.peak.bell)
        gaussian = (2 * sp.pi) ** sp.Rational(size, 2) / sp.sqrt(self.determinant) if size else 1
        return self.inside * gaussian * self.peak.face.jacobian / sp.Mul(*self.slopes.values())

    def weights(self, bits: int) -> list[Any]:
        """The mass of each mode, over that of the highest."""
        peaks, log = self.modes.found.peaks, self.part.land.log_density
        logs = [p.value(log, bits) + series.volume(p, bits).log() for p in peaks] if peaks[1:] else []
        return [ONE, *((x - logs[0]).exp() for x in logs[1:])]

    @cached_property
    def multiplicity(self) -> Expr:
        """The mass of all the modes over that of the highest."""
        found = self.modes.found
        if not found.settled:
            raise OutOfReach("the integrand has too many modes for their sum to be known")
        if found.complete and len(found.peaks) == 1:
            return sp.S.One
        return computed(f"M{self.tag}", lambda bits: sum(self.weights(bits)), found.complete)

    def corrections(self, order: int, bits: int) -> list[Any]:
        """Each mode's, averaged by mass."""
        if (order, bits) not in self._known:
            weights = self.weights(bits)
            columns = zip(*(series.corrections(p, order, bits) for p in self.modes.found.peaks), strict=True)
            self._known[order, bits] = [
                sum(w * c for w, c in zip(weights, column, strict=True)) / sum(weights) for column in columns
            ]
        return self._known[order, bits]  # type: ignore[no-any-return]

    def sd(self, expr: Expr) -> Expr:
        """Of an expression in the variables, made linear about the highest mode.

        One that moves along the mode's face has the Gaussian's sd. Its distance from a wall is of a lower
        order, and would depend on which variable stands for that distance.
        """
        peak = self.peak
        along = not nt.parameters_of(sp.expand_mul(expr.xreplace(peak.face.chart))) <= set(self.slopes)

        def variance(bits: int) -> Any:
            if bits not in self._known:
                self._known[bits] = series.inverse(peak.curvature(bits))
            linear = peak.taylor(expr, 2, bits).forms
            bell = {j: linear[1][unit(i)] for j, i in enumerate(peak.bell) if unit(i) in linear[1]}
            steep = (linear[2].get(unit(i), ZERO) / peak.slope(i, bits) for i in peak.steep)
            gaussian = (a * b * self._known[bits][i][j] for i, a in bell.items() for j, b in bell.items())
            return sum(gaussian if along else (x * x for x in steep), ZERO)

        if [expr] == peak.face.coordinates:
            return 1 / sp.sqrt(self.determinant)
        return sp.sqrt(self._computed("variance", variance))

    def width(self, x: Expr) -> Expr:
        """Of a parameter's approximate posterior: its area over its height."""
        expr, face = self.part.parameters[x], self.peak.face
        moving = nt.parameters_of(expr.xreplace(face.chart))
        if moving <= set(self.slopes):
            return self.sd(expr)
        return sp.sqrt(2 * sp.pi) * self.sd(expr) / (1 if moving & set(face.free) else 2)
