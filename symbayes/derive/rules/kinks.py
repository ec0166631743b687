"""At a kink or a jump the domain is cut, so that the integrand is smooth on each piece."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import sympy as sp
from flint import fmpq
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.term import Rewrite, Site, Term
from symbayes.evaluate.algebra import linear

MAX_PIECES = 3000
RULE, REASON = "cases", "The range is cut wherever an absolute value or an inequality changes its sign."


def cases(site: Site) -> Iterator[Rewrite]:
    term = site.term
    for node in sp.ordered(term.integrand.atoms(sp.Abs, nt.Positive, nt.NonNegative)):
        z = node.args[0]
        free = nt.parameters_of(z)
        bound = not free <= site.region.limits.keys()  # by an integral inside this one
        if bound or not free & term.limits.keys() or any(map(term.discrete, free & term.limits.keys())):
            continue
        if nt.columns_of(z):
            if terms := _between_rows(site, node):
                yield Rewrite(
                    RULE, REASON, term.expr, sp.Sum(nt.Label("pieces"), (sp.Dummy("j"), 1, len(terms))), terms
                )
        elif site.powers.get(node) != 1 or isinstance(node, sp.Abs):
            # z may be 0 on a whole stretch, as |x| − x is, so one of the sides takes that case.
            closed = -1 if isinstance(node, nt.Positive) else 1
            sides = {closed: nt.NonNegative(closed * z), -closed: nt.Positive(-closed * z)}
            signs = [term.integrand.xreplace({node: _on_side(node, s)}) * sides[s] for s in (1, -1)]
            yield site.becoming([replace(term, integrand=f) for f in signs], RULE, REASON)


def poles(site: Site) -> Iterator[Rewrite]:
    """A denominator's zero becomes an end of two ranges, where it is seen whether the integral exists."""
    term, region = site.term, site.region
    for base, exponent in site.powers.items():
        slopes = (line[0] for x in term.limits if not term.discrete(x) and (line := linear(base, x)))
        if (
            exponent.is_negative
            and not nt.columns_of(base)
            and not region.sign(base)
            and any(map(region.sign, slopes))
        ):
            sides = [nt.Positive(base), nt.Positive(-base)]
            if not site.powers.keys() & sides:
                terms = [replace(term, integrand=term.integrand * side) for side in sides]
                yield site.becoming(terms, RULE, "The range is cut where a denominator is 0.")


def _on_side(node: Expr, sign: Expr | int) -> Expr:
    return sign * node.args[0] if isinstance(node, sp.Abs) else nt.Positive(sign)


def _between_rows(site: Site, node: Expr) -> list[Term]:
    """|xᵢ − μ| has a kink at each observation; between two of them each row has a fixed sign."""
    x, *others = nt.parameters_of(node)
    line = None if others else linear(node.args[0], x)
    if not line or not (direction := site.region.sign(line[0])):
        return []
    roots = site.region.facts.column(-line[1] / line[0])
    known = [root for root in roots if root is not None]
    cuts = sorted(set(known))
    if len(known) < len(roots) or len(cuts) > MAX_PIECES:
        return []
    terms = []
    for lo, hi in pairwise([None, *cuts, None]):
        signs = nt.Column(
            "s", tuple(fmpq(direction if lo is not None and root <= lo else -direction) for root in known)
        )
        inside = [
            nt.Positive(s * (x - nt.rational(end))) for s, end in [(1, lo), (-1, hi)] if end is not None
        ]
        terms.append(
            replace(
                site.term,
                integrand=sp.Mul(site.term.integrand.xreplace({node: _on_side(node, signs)}), *inside),
            )
        )
    return terms
