"""The posterior density of a continuous expression: its formula, its family, its sketch."""

from collections.abc import Callable
from dataclasses import fields, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.analyses.posterior_summary import Posterior
from symbayes.derive.families import Slope, slope_of
from symbayes.derive.integrator import dimensions
from symbayes.derive.interpolation import interpolated
from symbayes.derive.marginal import Marginal, pieces
from symbayes.derive.term import Term
from symbayes.errors import OutOfReach
from symbayes.evaluate.curves import POINT, Piece, at_point, piece_at, substituted
from symbayes.evaluate.enclosure import Enclosure, Estimated
from symbayes.evaluate.evaluator import Evaluator
from symbayes.evaluate.program import plain
from symbayes.model.distributions.base import Distribution

if TYPE_CHECKING:
    from symbayes.evaluate.sketch import Sketch

LETTERS = {"mean": "m", "centre": "m", "variance": "v", "scale": "s", "rate": "b", "shape": "a"}
POLE = "The density has no bound at its mode."
MISSED_MASS = 1e-3  # a sketch that is further off than this has missed a peak


class Density:
    """Building one raises OutOfReach if no change of variable is found."""

    def __init__(self, belief: Posterior, marginal: Marginal, x: Expr, ends: tuple[Expr, Expr]) -> None:
        self.belief, self.facts, self.x = belief, belief.facts, x
        self.derived, self.steps = pieces(marginal, x, ends, self.facts)
        if not self.derived:
            raise OutOfReach("no density was found")

    @cached_property
    def slope(self) -> Slope | None:
        return slope_of(self.derived[0], self.x, self.facts.evaluator) if len(self.derived) == 1 else None

    @cached_property
    def family(self) -> Distribution | None:
        """With a letter for each of its numbers, so that SymPy leaves them unexpanded."""
        family = self.slope.family() if self.slope else None
        if family is None:
            return None
        numbers = {f.name: getattr(family, f.name) for f in fields(family)}  # type: ignore[arg-type]
        letters = {name: LETTERS.get(name, name) for name in numbers}
        letters = {name: f"{c}_0" if c == self.x.name else c for name, c in letters.items()}
        named = {name: nt.Named(letters[name], n) for name, n in numbers.items() if n is not None}
        return replace(family, **named)  # type: ignore[type-var]

    @cached_property
    def pieces(self) -> list[Piece]:
        """In the form that is quickest to evaluate."""
        if self.family:
            return [self.derived[0]._replace(formula=self.family.density(self.x, self.facts))]
        return [p._replace(formula=plain(interpolated(p, self.x, self.facts))) for p in self.derived]

    @property
    def dimensions(self) -> int:
        """Of the integrals that each of its values needs."""
        parts = (part for piece in self.pieces for part in piece.formula.atoms(sp.Integral))
        return max((dimensions(part) for part in parts if self.x in nt.symbols_of(part)), default=0)

    def as_marginals(self) -> list[Marginal]:
        """A closed density, as a model with one parameter."""
        return [Marginal(Term(p.formula, {self.x: (p.lo, p.hi)}), self.x, sp.S.One) for p in self.pieces]

    @cached_property
    def sketch(self) -> "Sketch":
        from symbayes.evaluate.sketch import Sketch  # NumPy is slow to load

        tolerance = [1e-12, 1e-10, 1e-6, 1e-3][min(self.dimensions, 3)]
        return Sketch(self.pieces, self.x, self.facts.evaluator, tolerance)

    def whole_sketch(self) -> "Sketch":
        if not self.sketch.error < MISSED_MASS:
            raise OutOfReach("the density is too sharp or too rough to be surveyed")
        return self.sketch

    def derivative(self, order: int, x: fmpq | arb, evaluator: Evaluator, bits: int) -> Enclosure:
        """At a point or over a ball, inside one piece."""
        piece = piece_at(self.pieces, x, self.facts.evaluator, bits)
        if piece is None:
            return Estimated(arb.nan(), "the density has a corner there")
        return at_point(self._in_point(piece.formula, order), x, evaluator, bits)

    @cached_property
    def _in_point(self) -> Callable[[Expr, int], Expr]:
        return cache(lambda formula, order: substituted(formula.diff(self.x, order), {self.x: POINT}))
