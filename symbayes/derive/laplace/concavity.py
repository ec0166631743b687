"""That a function is concave, from its form: the rules of composition of convex analysis.

A concave function on a convex region has no local maximum but the highest. Each answer is True only when
proved. The rules are in Boyd and Vandenberghe, Convex Optimization, sections 3.2 and 3.5.
"""

from dataclasses import dataclass
from itertools import permutations

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.algebra import split
from symbayes.model.region import Region
from symbayes.notation import parameters_of

CONCAVE, CONVEX = 1, -1


@dataclass(frozen=True)
class Curvature:
    region: Region

    def is_affine(self, f: Expr) -> bool:
        if f.is_Symbol or not parameters_of(f):
            return True
        if f.is_Mul:
            varying = split(f, parameters_of)[1]
            return not varying.is_Mul and self.is_affine(varying)
        return isinstance(f, sp.Add | nt.Total) and all(map(self.is_affine, f.args))

    def is_(self, way: int, f: Expr) -> bool:
        """Whether f is concave, or convex."""
        if self.is_affine(f):
            return True
        if f.is_Add:
            return all(self.is_(way, term) for term in self._without_normalisers(way, f))
        if isinstance(f, nt.Total | sp.Sum):
            return self.is_(way, f.args[0])
        if f.is_Mul:
            fixed, varying = split(f, parameters_of)
            if self.region.zero(fixed):
                return True
            way *= self._sign(fixed)
            if varying.is_Mul:  # what is log-convex is convex
                return way == CONVEX and self.region.nonnegative(varying) and self.is_log(way, varying)
            return way != 0 and self.is_(way, varying)
        if isinstance(f, sp.log):
            return self.is_log(way, f.args[0]) or self.is_log(way, _factored(f.args[0]))
        if isinstance(f, sp.Abs):
            return way == CONVEX and self.is_affine(f.args[0])
        if f.is_Pow and not parameters_of(f.exp) and self._is_power(way, *f.args):
            return True
        return way == CONVEX and (isinstance(f, sp.exp) or f.is_Pow) and self.is_log(CONVEX, f)

    def _without_normalisers(self, way: int, total: Expr) -> list[Expr]:
        """The terms, less multiples of the log-normaliser of the Gamma or the Beta family.

        By Hölder's inequality, ln Γ(a) − a ln b and ln Γ(a) + ln Γ(b) − ln Γ(a + b) are convex in a and b.
        """
        weights: dict[Expr, Expr] = {}
        for fixed, varying in (split(term, parameters_of) for term in total.args):
            weights[varying] = weights.get(varying, 0) + fixed
        positive = [x for x in parameters_of(total) if x.is_positive] if total.has(nt.Gamma) else []
        for a, b in permutations(positive, 2):
            first, second, both = (sp.log(nt.Gamma(z)) for z in (a, b, a + b))
            for plus, minus in [([first], a * sp.log(b)), ([first, second], both)]:
                if minus in weights and self._sign(c := weights[minus]) == way:
                    del weights[minus]
                    weights |= {term: weights.get(term, 0) + c for term in plus}
        return [weight * term for term, weight in weights.items()]

    def _is_power(self, way: int, base: Expr, k: Expr) -> bool:
        region = self.region
        if way == CONVEX and k.is_even and k.is_positive and self.is_affine(base):
            return True
        if not (region.nonnegative(base) and region.nonnegative(k)):
            return False
        return region.nonnegative(way * (1 - k)) and self.is_(way, base)

    def is_log(self, way: int, f: Expr) -> bool:
        """The same of ln f, for an f that is known not to be negative."""
        region = self.region
        if not parameters_of(f):
            return True
        if isinstance(f, sp.exp):
            return self.is_(way, f.exp)
        if f.is_Mul or isinstance(f, nt.Prod) or (way == CONVEX and isinstance(f, sp.Add | nt.Total)):
            parts = f.args[:1] if isinstance(f, nt.Fold) else f.args
            if all(region.nonnegative(part) and self.is_log(way, part) for part in parts):
                return True
        if f.is_Pow and region.nonnegative(f.base):
            if not parameters_of(f.base):
                return self.is_affine(f.exp)
            sign = 0 if parameters_of(f.exp) else self._sign(f.exp)
            return sign != 0 and self.is_log(sign * way, f.base)
        if isinstance(f, nt.Gamma):
            return way == CONVEX and self.is_affine(f.args[0]) and region.positive(f.args[0])
        if isinstance(f, nt.Phi | nt.NormalMass):  # by Prékopa's theorem
            return way == CONCAVE and all(map(self.is_affine, f.args))
        return way == CONCAVE and self.is_(CONCAVE, f)

    def _sign(self, constant: Expr) -> int:
        return 1 if self.region.nonnegative(constant) else -1 if self.region.nonnegative(-constant) else 0


def _factored(f: Expr) -> Expr:
    """p² + 2pq as p (p + 2q)."""
    return sp.factor_terms(f) if sp.count_ops(f) < 40 else f
