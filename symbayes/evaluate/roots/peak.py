"""The proof that a point is a strict local maximum, and the Taylor expansions about it."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from flint import arb, arb_mat, fmpq, fmpq_mat
from sympy import Expr

from symbayes import notation as nt
from symbayes.errors import OutOfReach
from symbayes.evaluate.arithmetics.jets import BALL_JETS, Jet, unit
from symbayes.evaluate.roots.landscape import Face, Landscape, NoPeak
from symbayes.evaluate.roots.numbers import LEAST_BITS, run

Matrix = list[list[Any]]
ZERO, ONE = fmpq(0), fmpq(1)


def matrix(rows: Matrix) -> Any:
    """Of fractions if it can be, and otherwise of balls."""
    return (fmpq_mat if all(isinstance(x, fmpq) for row in rows for x in row) else arb_mat)(rows)


def positive_definite(rows: Matrix) -> bool | None:
    """By the pivots of Gaussian elimination; None if one of them may be 0."""
    while rows:
        (pivot, *first), *rest = rows
        if not pivot > 0:
            return False if pivot < 0 else None
        shares = [row[0] / pivot for row in rest]
        rows = [
            row[1:] if share == 0 else [x - share * y for x, y in zip(row[1:], first, strict=True)]
            for share, row in zip(shares, rest, strict=True)
        ]
    return True


def hat(x: Expr, suffix: str = "") -> str:
    stem, bracket, index = x.name.partition("[")
    return f"{stem}_hat{suffix}{bracket}{index}"


class Peak:
    """A local maximum. Its free coordinates are given as formulas that make the gradient vanish, or as
    floats near a root of the gradient. Whatever is not proved of it raises `NoPeak`."""

    def __init__(self, land: Landscape, face: Face, start: Mapping[Expr, Expr | float]) -> None:
        self.land, self.face = land, face
        self._functions: dict[tuple[Expr, int], Callable[..., Any]] = {}
        self._boxes: dict[int, list[Any]] = {}
        self._jets: dict[int, Jet] = {}
        self.formulas: dict[Expr, Expr] | None = {x: start[x] for x in face.free}
        if any(isinstance(start[x], float) for x in face.free):
            self.formulas = None
            run(lambda bits: self._isolate([arb(start[x]) for x in face.free], bits))
        self.steep: list[int] = []  # the coordinates along which the density falls with a slope
        self.level: list[int] = []  # the walls that it meets with none
        run(self._classify)

    @property
    def bell(self) -> list[int]:
        """The coordinates along which the density falls as a Gaussian."""
        return [*range(len(self.face.free)), *self.level]

    def box(self, bits: int) -> list[Any]:
        """Fractions or balls that hold the free coordinates."""
        if bits not in self._boxes:
            if self.formulas is not None:
                self._boxes[bits] = [*map(self.land.evaluator.balls(bits), self.formulas.values())]
            else:
                finer = self._root([x.mid() for x in self._boxes[max(self._boxes)]], bits)[0]
                if not all(map(arb.contains, self._alone, finer)):
                    raise OutOfReach("the mode could not be refined")
                self._boxes[bits] = finer
        return self._boxes[bits]

    def value(self, expr: Expr, bits: int) -> Any:
        return self._function(expr, bits)(*self.box(bits), *[ZERO] * len(self.face.distances))

    def taylor(self, expr: Expr, degree: int, bits: int) -> Jet:
        """About the peak. A steep coordinate is as small as the square of another, so it has weight 2."""
        return self._expand(expr, self.box(bits), degree, bits, self.steep)

    def curvature(self, bits: int) -> Matrix:
        """Minus the Hessian in the Gaussian coordinates."""
        return [[-x for x in row] for row in self._quadratic(bits).hessian(self.bell, ZERO)]

    def slope(self, i: int, bits: int) -> Any:
        """How fast the log-density falls along a coordinate."""
        return -self._quadratic(bits).forms[1].get(unit(i), ZERO)

    def _quadratic(self, bits: int) -> Jet:
        if bits not in self._jets:
            self._jets[bits] = self._expand(self.land.log_density, self.box(bits), 2, bits)
        return self._jets[bits]

    def _function(self, expr: Expr, bits: int) -> Callable[..., Any]:
        if (expr, bits) not in self._functions:
            closed = self.land.evaluator.balls(bits)
            charted = expr.xreplace(self.face.chart)
            self._functions[expr, bits] = BALL_JETS.function(charted, self.face.coordinates, closed)
        return self._functions[expr, bits]

    def _expand(
        self, expr: Expr, at: Sequence[Any], degree: int, bits: int, steep: Sequence[int] = ()
    ) -> Jet:
        values = enumerate([*at, *[ZERO] * len(self.face.distances)])
        jet = self._function(expr, bits)(
            *(Jet.variable(x, i, degree, ONE, 1 + (i in steep)) for i, x in values)
        )
        return jet if isinstance(jet, Jet) else Jet([{0: jet}, *[{}] * degree])

    def _newton(self, at: Sequence[Any], bits: int) -> tuple[Any, Any]:
        """The gradient and the Hessian in the free coordinates."""
        jet, size = self._expand(self.land.log_density, at, 2, bits), len(at)
        self._check_smooth(jet)
        return arb_mat(size, 1, jet.gradient(size, ZERO)), arb_mat(jet.hessian(range(size), ZERO))

    def _root(self, x: list[arb], bits: int) -> tuple[list[arb], list[arb]]:
        """Krawczyk's test: if x − Y g(x) + (I − Y H(X))(X − x) lies inside X, then g has exactly one zero
        in X, and it lies in the former. Returns both boxes."""
        size, last = len(x), arb.pos_inf()
        identity = arb_mat([[int(i == j) for j in range(size)] for i in range(size)])
        for attempt in range(bits.bit_length() + 8):
            gradient, hessian = self._newton(x, bits)
            try:
                inverse = hessian.mid().solve(identity, algorithm="approx").mid()
            except ZeroDivisionError:
                break
            step = (inverse * gradient).entries()
            widths = [abs(inverse[i, i]).sqrt() + abs(x[i]) * 2.0**-48 for i in range(size)]
            length = max((abs(s) / w).upper() for s, w in zip(step, widths, strict=True))
            if length < arb(2) ** -bits:
                radii = [arb(0, (w * arb(2) ** (4 - bits)).upper()) for w in widths]
                box = [centre + r for centre, r in zip(x, radii, strict=True)]
                offsets = arb_mat(size, 1, [b - centre for b, centre in zip(box, x, strict=True)])
                rest = ((identity - inverse * self._newton(box, bits)[1]) * offsets).entries()
                image = [centre - s + r for centre, s, r in zip(x, step, rest, strict=True)]
                if all(map(arb.contains_interior, box, image)):
                    return image, box
                break
            if attempt > 3 and not length < last / 4:  # only a singular root is neared so slowly
                break
            x, last = [(centre - s).mid() for centre, s in zip(x, step, strict=True)], length
        raise NoPeak("singular")

    def _isolate(self, start: list[arb], bits: int) -> None:
        self._boxes[bits], self._alone = self._root(start, bits)
        nearest = (Fraction(float(x)).limit_denominator(10**6) for x in self._boxes[bits])
        simple = [fmpq(q.numerator, q.denominator) for q in nearest]
        if all(map(arb.contains, self._alone, simple)):
            jet = self._expand(self.land.log_density, simple, 1, bits)
            if all(g == 0 for g in jet.gradient(len(simple), ZERO)):  # so the one root is this fraction
                self.formulas = dict(zip(self.face.free, map(nt.rational, simple), strict=True))
                self._boxes[bits] = simple

    def _check_smooth(self, jet: Jet) -> None:
        if not all(arb(a).is_finite() for form in jet.forms for a in form.values()):
            raise NoPeak("rough" if arb(jet.value).is_finite() or not self.face.distances else "unbounded")

    def _classify(self, bits: int) -> None:
        for wall in self.land.walls:
            if wall not in self.face.touched and not self.value(wall, bits) > 0:
                raise NoPeak("outside", [wall])
        self._check_smooth(self._quadratic(bits))
        for i, wall in enumerate(self.face.distances.values(), len(self.face.free)):
            slope = self.slope(i, bits)
            if not (slope > 0 or slope == 0):
                raise NoPeak("no maximum" if slope < 0 else "undecided", [wall])
            (self.steep if slope > 0 else self.level).append(i)
        if not (definite := positive_definite(self.curvature(bits))):
            raise NoPeak("singular" if definite is None else "no maximum")

    def floats(self) -> dict[Expr, float]:
        return {x: float(run(lambda bits, x=x: self.value(x, bits))) for x in self.land.limits}  # type: ignore[misc]

    def height(self, bits: int = LEAST_BITS) -> Any:
        """The log-density, as a ball."""
        return run(lambda bits: arb(self._quadratic(bits).value), bits)

    def coincides(self, other: "Peak") -> bool:
        if set(self.face.touched) != set(other.face.touched):
            return False
        return bool(run(lambda bits: all(
            arb(self.value(x, bits)).overlaps(arb(other.value(x, bits))) for x in self.land.limits
        )))  # fmt: skip
