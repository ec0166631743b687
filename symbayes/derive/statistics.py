"""Sufficient statistics: a product over the rows of data, reduced to a few sums over them."""

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes import notation as nt
from symbayes.derive.term import powers_of
from symbayes.derive.tidy import Namer
from symbayes.evaluate.algebra import split, terms_of
from symbayes.model.region import Region
from symbayes.model.vectors import row_of, selection
from symbayes.notation import columns_of, parameters_of


@dataclass(frozen=True)
class Statistics:
    region: Region
    name: Namer

    def reduce(self, expr: Expr) -> Expr:
        """Each product and sum over rows, with as much taken out of it as can be."""
        if not expr.has(nt.Fold):
            return expr
        if isinstance(expr, nt.Fold):
            body = self.reduce(expr.args[0])
            if not parameters_of(body) and isinstance(expr, nt.Total):
                return self._statistic(body)
            rows = nt.Named("n", sp.Integer(nt.rows_of(expr.args[0])))
            return self._product(body, rows) if isinstance(expr, nt.Prod) else self._sum(body, rows)
        return expr.func(*map(self.reduce, expr.args))

    def _product(self, body: Expr, rows: Expr) -> Expr:
        if (by_cases := self._by_cases(body)) is not None:
            return by_cases
        outside, constant, inside = [], [], []
        for base, exponent in powers_of(body, self.region).items():
            if isinstance(base, nt.Indicator) and exponent == 1:
                outside.append(self._every_row(base))
            elif not columns_of(base):
                outside.append(base ** self._sum(exponent, rows))
            elif not parameters_of(base * exponent):
                constant.append(base**exponent)
            elif not parameters_of(base) and self.region.positive(base):
                fixed, varying = _split_terms(exponent, parameters_of)
                constant.append(base**fixed)
                whole = not columns_of(varying)
                outside.append(
                    nt.Prod(base) ** varying if whole else sp.exp(self._sum(varying * sp.log(base), rows))
                )
            elif not columns_of(exponent) and self.region.nonnegative(base):
                outside.append(nt.Prod(base) ** exponent)
            else:
                inside.append(base**exponent)
        return sp.Mul(*outside, nt.prod(sp.Mul(*constant), rows), nt.prod(sp.Mul(*inside), rows))

    def _by_cases(self, body: Expr) -> Expr | None:
        """Rows in which a condition on the data holds go apart from those in which it does not."""
        bases = (factor.as_base_exp()[0] for factor in sp.Mul.make_args(body))
        tests = (
            t for b in bases if not isinstance(b, nt.Indicator) for t in sp.ordered(b.atoms(nt.Indicator))
        )
        test = next((t for t in tests if _of_the_row(t, body)), None)
        if test is None or None in (truths := self.region.facts.column(test)):
            return None
        cases = {
            truth: [i for i, t in enumerate(truths) if t == truth] for truth in (1, 0) if truth in truths
        }
        parts = []
        for truth, rows in cases.items():
            case = nt.in_row(body, {test: sp.Integer(truth)})
            case = nt.in_row(case, selection(case, rows, str(truth))) if len(cases) > 1 else case
            parts.append(
                self._product(case, nt.Named(f"n{truth}" if len(cases) > 1 else "n", sp.Integer(len(rows))))
            )
        return sp.Mul(*parts)

    def _every_row(self, condition: Expr) -> Expr:
        """That θ ≥ xᵢ for every i is that θ ≥ max xᵢ."""
        if not columns_of(condition) or self.region.holds(condition):
            return condition if not columns_of(condition) else sp.S.One
        if not parameters_of(condition):
            return sp.S.Zero
        z = condition.args[0]
        shared, own = _split_terms(z, columns_of)
        if isinstance(condition, nt.Positive | nt.NonNegative) and not parameters_of(own):
            values = self.region.facts.column(own)
            if None not in values:
                return condition.func(shared + row_of(own, values.index(min(values))))  # type: ignore[type-var]
        rows = range(nt.rows_of(z))
        return sp.Mul(*{row_of(condition, i) for i in rows}) if len(rows) <= 30 else nt.Prod(condition)

    def _sum(self, body: Expr, rows: Expr) -> Expr:
        parts: dict[Expr, list[Expr]] = {}
        for term in terms_of(body, lambda f: columns_of(f) or parameters_of(f)):
            shared, own = split(_exponentials_apart(term), columns_of)
            parts.setdefault(own, []).append(shared)
        return sp.Add(
            *(shared * self._total(own, rows) for own, factors in parts.items() for shared in factors)
        )

    def _total(self, own: Expr, rows: Expr) -> Expr:
        if own == 1:
            return rows
        if not parameters_of(own):
            return self._statistic(own)
        weight, square = split(own, parameters_of)
        columns = _columns_by_coefficient(square.base) if square.is_Pow and square.exp == 2 else {}
        if columns and self.region.nonnegative(weight):
            return self._squares(columns, weight, rows)
        return nt.Total(own)

    def _statistic(self, body: Expr) -> Expr:
        return self.name(f"S_{body.name}" if body.is_Symbol else "S", nt.Total(body))

    def _squares(self, columns: dict[Expr, Expr], weight: Expr, rows: Expr) -> Expr:
        """Σ wᵢ (Σₖ gₖ hₖᵢ)² as a sum of squares in the g, by Gram–Schmidt on the columns h.
        For a mean, that is n (μ − ȳ)² + Σ (yᵢ − ȳ)²."""

        def dot(first: Expr, second: Expr) -> Expr:
            return nt.total(weight * first * second, rows)

        order = sorted(columns, key=lambda g: (g == 1, bool(columns_of(columns[g])), str(g)))
        squares, left = [], dict(columns)
        for place, g in enumerate(order):
            h, form = left[g], g
            length = self.name("S", dot(h, h))
            if self.region.zero(length):
                continue
            for other in order[place + 1 :]:
                sign = -1 if left[other].could_extract_minus_sign() else 1
                mean = h in (1, -1) and weight == 1 and (sign * left[other]).is_Symbol
                stem = f"{(sign * left[other]).name}_bar" if mean else "c"
                unit = h if h in (1, -1) else 1
                share = sign * unit * self.name(stem, dot(h * unit, sign * left[other]) / length)
                form, left[other] = form + share * other, left[other] - share * h
            squares.append(length * form**2)
        return sp.Add(*squares)


def _of_the_row(test: Expr, body: Expr) -> bool:
    return bool(columns_of(test)) and not parameters_of(test) and nt.in_row(body, {test: sp.S.One}) != body


def _split_terms(total: Expr, test: Callable[[Expr], object]) -> tuple[Expr, Expr]:
    terms = sp.Add.make_args(total)
    passing = [t for t in terms if test(t)]
    return sp.Add(*(t for t in terms if t not in passing)), sp.Add(*passing)


def _exponentials_apart(term: Expr) -> Expr:
    """e^(a + b xᵢ) as eᵃ · e^(b xᵢ)."""
    return sp.Mul(*(
        sp.Mul(*map(sp.exp, _split_terms(f.exp, columns_of))) if isinstance(f, sp.exp) else f
        for f in sp.Mul.make_args(term)
    ))  # fmt: skip


def _columns_by_coefficient(residual: Expr) -> dict[Expr, Expr]:
    """The residual as Σ gₖ hₖᵢ, with the parameters in g and the data in h; empty if they do not part."""
    columns: dict[Expr, Expr] = {}
    for term in terms_of(residual):
        h, g = split(term, parameters_of)
        if columns_of(g):
            return {}
        columns[g] = columns.get(g, 0) + h
    return columns
