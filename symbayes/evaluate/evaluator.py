"""From a formula and data to a `Quantity`: the digits, and the status that says how they were got."""

from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any, Literal

import sympy as sp
from flint import arb, fmpq
from mpmath import mp
from sympy import Expr

from symbayes import notation as nt
from symbayes.errors import OutOfReach, Undefined
from symbayes.evaluate.arithmetics.balls import BALLS
from symbayes.evaluate.arithmetics.exact import EXACT, TooLarge, expanded, has_hidden_sign
from symbayes.evaluate.arithmetics.multiprecision import MPMATH, to_ball, to_mpf
from symbayes.evaluate.closed import Closed, Data
from symbayes.evaluate.enclosure import Enclosure, Estimated, Proved, Unproved
from symbayes.evaluate.program import plain
from symbayes.evaluate.rounding import ends, most_digits, round_ball, round_fraction, working_bits
from symbayes.precision import precision
from symbayes.report import Quantity, Status

Engine = Literal["auto", "mpmath"]

MAX_FRACTION_BITS = 332_193  # 100,000 digits
MAX_PROVED_DIMENSIONS, MAX_DIMENSIONS = 3, 15
GUARD_BITS = 64  # arithmetic on closed forms is cheap beside quadrature, so it runs this much finer


@lru_cache(maxsize=4096)
def residuals(expr: Expr) -> frozenset[Expr]:
    """The parts that have no closed form: integrals, infinite sums and implicit numbers."""
    inner = frozenset().union(*map(residuals, [expr.content] if isinstance(expr, nt.Named) else expr.args))
    infinite = isinstance(expr, sp.Sum) and expr.limits[-1][2] == sp.oo
    return inner | {plain(expr)} if infinite or isinstance(expr, nt.Implicit | sp.Integral) else inner


def estimated(value: Expr) -> Expr:
    """The same number, where something that it rests on is not proved."""

    def enclose(evaluator: "Evaluator", bits: int) -> Estimated:
        found = evaluator.enclose(value, bits)
        return Estimated(found.ball, found.obstacle)

    return nt.Implicit("x", enclose, value)


class Evaluator:
    """Evaluates formulas at one set of data, and remembers the integrals that it has done.

    Its bare balls are proved: where one would rest on an estimate, it raises `Unproved`. An evaluator that
    `trusts` estimates goes on, and all that it encloses is `Estimated`.
    """

    def __init__(self, data: Data, engine: Engine = "auto") -> None:
        self.data, self.engine, self.trusts = data, engine, engine != "auto"
        self._exact = Closed(data, EXACT, 0, _constant_or_too_large)
        self._balls: dict[tuple[int, int], Closed] = {}
        self._enclosures: dict[Expr, tuple[int, Enclosure]] = {}
        self._lender: Evaluator | None = None

    def extended(self, more: Data) -> "Evaluator":
        """With further data. The integrals that are free of those are still done here, once for all."""
        other = Evaluator({**self.data, **more}, self.engine)
        other._lender, other.trusts = self, self.trusts
        return other

    @cached_property
    def trusting(self) -> "Evaluator":
        """The same evaluator, for work that proves nothing."""
        if self.trusts:
            return self
        other = self.extended({})
        other.trusts = True
        return other

    def exact(self, expr: Expr, at: Data | None = None) -> Any:
        """A fraction or a short closed form; None where the value is neither."""
        try:
            return None if residuals(expr) else expanded(self._exact(expr, at))
        except TooLarge:
            return None

    def balls(self, bits: int) -> Closed:
        """Arb's route, with residuals good to about `bits`. Use it under `precision(bits + GUARD_BITS)`."""
        return self.balls_at(bits + GUARD_BITS, bits)

    def balls_at(self, working: int, bits: int) -> Closed:
        """The same, for use under `precision(working)`."""

        def other(expr: Expr) -> arb:
            if expr in (sp.pi, sp.E):
                return arb.pi() if expr == sp.pi else arb.const_e()
            found = self._residual(expr, bits)
            if not (found.proved or self.trusts):
                raise Unproved("it rests on an integral that can only be estimated")
            return found.ball

        if (working, bits) not in self._balls:
            self._balls[working, bits] = Closed(self.data, BALLS, working, other)
        return self._balls[working, bits]

    def enclose(self, expr: Expr, bits: int, at: Data | None = None) -> Enclosure:
        """One attempt at about `bits` bits. Cancellation can leave fewer."""
        with precision(bits + GUARD_BITS):
            parts = [self._residual(part, bits) for part in filter(nt.is_constant, residuals(expr))]
            obstacle = next((part.obstacle for part in parts if part.obstacle), "")
            if self.engine == "mpmath":
                return Estimated(self._estimate(expr, bits, at), obstacle)
            if not self.trusts:
                with suppress(Unproved):
                    return Proved(arb(self.balls(bits)(expr, at)), obstacle)
            return Estimated(arb(self.trusting.balls(bits)(expr, at)), obstacle)

    def approximate(self, expr: Expr, at: Data | None = None) -> float:
        """A float, for a plot or a choice of method."""
        return float(self.enclose(expr, 30, at).ball)

    def measure(self, expr: Expr, digits: int, label: str = "") -> Quantity:
        """The value, correctly rounded to so many significant digits, or to as many as can be reached."""
        if expr in (sp.oo, -sp.oo):
            return Quantity("exact", "inf" if expr > 0 else "-inf", digits, closed_form=expr, label=label)
        if expr.has(sp.nan, sp.zoo):
            raise Undefined(f"{label or 'the quantity'} is 0/0 for these data")
        value = self.exact(expr)
        if isinstance(value, fmpq):
            short = value.height_bits() <= MAX_FRACTION_BITS
            with precision(working_bits(digits) + GUARD_BITS):
                decimal, bounds = round_fraction(value, digits), ends(arb(value))
            form = None if short else self.at_data(expr)
            return Quantity("exact", decimal, digits, bounds, value if short else None, form, label)
        form = None if residuals(expr) else self.at_data(expr) if value is None else value
        return self._rounded(expr, digits, form, label)

    def _rounded(self, expr: Expr, digits: int, form: Expr | None, label: str) -> Quantity:
        bits = wanted = working_bits(digits)
        # A true zero or a tie never resolves, so the loop is capped; quadrature is capped sooner.
        limit = 2 * wanted + 32 if residuals(expr) else 8 * wanted + 20_000
        while True:
            found = self.enclose(expr, bits)
            status: Status = "estimated" if not found.proved else "certified" if form is None else "exact"
            with precision(bits + GUARD_BITS):
                ball = found.ball
                if decimal := round_ball(ball, digits):
                    return Quantity(status, decimal, digits, ends(ball), None, form, label)
                if found.obstacle or bits >= limit:
                    return _short(found, status, digits, form, label)
                lost = (
                    wanted - ball.rel_accuracy_bits() if ball.is_finite() and not ball.contains(0) else bits
                )
            bits = min(limit, bits + max(lost, 0) + (4 + bits - wanted if residuals(expr) else bits))

    def _residual(self, part: Expr, bits: int) -> Enclosure:
        if self._lender and all(d in self._lender.data for d in nt.data_of(part) if isinstance(d, nt.Datum)):
            # A search asks for ever more bits, so they are rounded up and the integral is seldom done again.
            exactly = bits < 56 or len(self.data) == len(self._lender.data)
            return self._lender._residual(part, bits if exactly else (bits + 24) | 15)
        reached, found = self._enclosures.get(part, (0, None))
        if found is None or (reached < bits and not found.obstacle):
            try:
                found = self._worked_out(part, bits)
            except Unproved:
                guess = self.trusting._worked_out(part, bits)
                found = Estimated(guess.ball, guess.obstacle)
            self._enclosures[part] = bits, found
        return found

    def _worked_out(self, part: Expr, bits: int) -> Enclosure:
        if isinstance(part, nt.Implicit):
            return part.content(self, bits)  # type: ignore[no-any-return]
        from symbayes.evaluate import quadrature  # NumPy is slow to load, and closed forms need none

        return quadrature.enclose(part, self, bits)

    def _estimate(self, expr: Expr, bits: int, at: Data | None) -> arb:
        """mpmath's value. Its error is the change with the precision, and with each residual's own error."""

        def run(extra: int, shaken: Expr | None = None) -> Any:
            def other(e: Expr) -> Any:
                if e in (sp.pi, sp.E):
                    return +mp.pi if e == sp.pi else +mp.e
                ball = self._residual(e, bits).ball
                return to_mpf(ball) + (to_mpf(ball.rad()) if e == shaken else 0)

            with precision(bits + extra):
                return Closed(self.data, MPMATH, bits + extra, other)(expr, at)

        # Two precisions can agree on a wrong value if both round the data alike, so the data must fit.
        room = GUARD_BITS + 2 * min(4096, max((q.height_bits() for q in self.data.values()), default=0))
        value = run(room + 32)
        others = [run(room), *(run(room + 32, part) for part in filter(nt.is_constant, residuals(expr)))]
        return to_ball(
            value, sum(abs(other - value) for other in others) + abs(value) * mp.eps + (not value) * mp.eps
        )

    def at_data(self, expr: Expr) -> Expr:
        """The formula with numbers in place of its symbols, and nothing large expanded."""
        if not nt.symbols_of(expr) and not expr.has(nt.Fold):
            return expr
        if nt.is_constant(expr) and not expr.has(nt.Gamma, nt.GammaQuotient, sp.Sum):
            value = self.exact(expr)
            if isinstance(value, fmpq) and (value.height_bits() < 512 or expr.is_Symbol):
                return nt.rational(value)
        if isinstance(expr, nt.Named):
            return self.at_data(expr.content)
        args = [*map(self.at_data, expr.args)]
        if expr.is_Pow and not (args[1].is_Rational and abs(args[1]) <= 64):
            return nt.Power(*args) if args[1].is_Rational or has_hidden_sign(args[0]) else sp.Pow(*args)
        if isinstance(expr, sp.Abs | sp.log) and has_hidden_sign(args[0]):
            return expr.func(*args, evaluate=False)
        if expr.is_Pow and not args[1].is_Integer and has_hidden_sign(args[0]):
            return nt.Power(*args)
        return expr.func(*args) if args else expr


def _constant_or_too_large(expr: Expr) -> Expr:
    if expr in (sp.pi, sp.E):
        return expr
    raise TooLarge


def _short(found: Enclosure, status: Status, digits: int, form: Expr | None, label: str) -> Quantity:
    """What can be said of a ball that does not round to the digits asked for."""
    ball, obstacle = found.ball, found.obstacle
    if not obstacle and (decimal := round_ball(ball, digits + 1)):  # a tie: one more digit settles it
        return Quantity(status, decimal, digits + 1, ends(ball), None, form, label)
    if reached := most_digits(ball, digits):
        return Quantity(status, *reached, ends(ball), None, form, label, obstacle or "cancellation")
    if ball.is_finite() and ball.contains(0) and not obstacle:
        reach = (2 * ball.abs_upper()).str(1, radius=False)
        return Quantity("estimated", "0", 0, ends(ball), None, form, label, f"it is within {reach} of 0")
    raise OutOfReach(
        f"No digit of {label or 'the value'} was reached: {obstacle or 'it has no finite bound'}."
    )
