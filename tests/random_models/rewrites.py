"""The two sides of each rewriting that a derivation makes, by proved quadrature, which uses no rule."""

from contextlib import contextmanager, suppress
from unittest.mock import patch

import sympy as sp

from symbayes import InputError, OutOfReach
from symbayes import notation as nt
from symbayes.derive.integrator import Integrator, dimensions
from symbayes.evaluate.curves import substituted
from symbayes.model.region import inside

from .judge import Call

MOST, BITS = 3, 16


@contextmanager
def recorded():
    seen, apply = [], Integrator._apply

    def recording(self, rewrite, site, outer):
        seen.append((rewrite, site.region))
        return apply(self, rewrite, site, outer)

    with patch.object(Integrator, "_apply", recording):
        yield seen


def is_checkable(rewrite):
    """Quadrature takes no jump. The referee judges the rules that remove one."""
    both = sp.Tuple(rewrite.left, rewrite.right)
    return (
        rewrite.left != rewrite.right
        and dimensions(both) < 2
        and not both.has(nt.Indicator, sp.Abs, nt.Label, nt.Listed, nt.Simplex)
        and not nt.columns_of(both)
        and not any(map(nt.is_discrete, nt.parameters_of(both)))
    )


def both_sides(judge, seen, random):
    """The parameters that stay free are put at a random point of their ranges."""
    checkable = [(rewrite, region) for rewrite, region in seen if is_checkable(rewrite)]
    for rewrite, region in random.sample(checkable, min(MOST, len(checkable))):
        point = {}
        for x, ends in region.limits.items():
            if not nt.is_discrete(x):
                share = sp.Rational(random.randint(20, 80), 101)
                point[x] = nt.Named("x", inside(*(end.xreplace(point) for end in ends), share))
        sides = [substituted(side, point) for side in (rewrite.left, rewrite.right)]
        if any(nt.parameters_of(x.content) for side in sides for x in side.atoms(nt.Named)):
            continue
        with judge.limited(), suppress(InputError, OutOfReach):
            left, right = (region.facts.evaluator.enclose(side, BITS) for side in sides)
            if left.proved and right.proved and left.ball.is_finite() and right.ball.is_finite():
                judge.counts["compared/the two sides of a rewriting"] += 1
                if not left.ball.overlaps(right.ball):
                    detail = f"{rewrite.rule}: {rewrite.left} is {left.ball}, and its rewriting {right.ball}"
                    judge.find("wrong value", Call(("compare",), {"steps": "full"}), detail)
