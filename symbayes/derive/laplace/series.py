"""The integral about one peak, as a series in 1/n.

Write the log integrand as −q + S₃ + S₄ + …, where q is the quadratic form (linear across a wall that it
meets with a slope) and Sₘ has degree m. If the whole is of size n, then Sₘ is of size n^(1 − m/2) where the
mass lies. So exp(S₃ + S₄ + …) is a series in 1/√n, and its terms are integrated by the moments of e^(−q).
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations
from math import factorial
from typing import Any

from flint import arb, fmpq

from symbayes.errors import OutOfReach
from symbayes.evaluate.arithmetics.jets import Form, exponential, exponents, unit
from symbayes.evaluate.roots.peak import ONE, Matrix, Peak, matrix

MOST_MOMENTS = 150_000
MOST_LEVEL_WALLS = 3  # past that, the Gaussian's mass in the corner has no formula
Moment = Callable[[int], Any]


def terms(forms: Sequence[Form], moment: Moment, lift: Callable[[fmpq], Any] = fmpq) -> list[Any]:
    """The terms of relative size 1/n, 1/n², …, each with the half order before it."""
    powers = exponential([{}, *forms[3:]], lift(ONE), lift)
    means = [sum((c * moment(m) for m, c in form.items()), lift(fmpq(0))) for form in powers]
    return [half + whole for half, whole in zip(means[1::2], means[2::2], strict=True)]


def corrections(peak: Peak, order: int, bits: int) -> list[Any]:
    forms = peak.taylor(peak.land.log_density, 2 * order + 2, bits).forms
    if len(peak.face.coordinates) > 1 and order > 3:  # fractions would grow too long
        forms = [{m: arb(c) for m, c in form.items()} for form in forms]
    slopes = {i: peak.slope(i, bits) for i in peak.steep}
    return terms(forms, moments(peak.curvature(bits), peak.bell, peak.level, slopes))


def inverse(rows: Matrix) -> Matrix:
    return matrix(rows).inv().tolist() if rows else []


def determinant(rows: Matrix) -> Any:
    return matrix(rows).det() if rows else ONE


def orthant(covariance: Matrix, walls: Sequence[int]) -> Any:
    """The share of a centred Gaussian in which some of its coordinates are positive."""
    if len(walls) > MOST_LEVEL_WALLS:
        raise OutOfReach(f"the mode lies on more than {MOST_LEVEL_WALLS} walls that it meets without a slope")
    angles = [
        (covariance[i][j] / arb(covariance[i][i] * covariance[j][j]).sqrt()).asin() * 2 / arb.pi()
        for i, j in combinations(walls, 2)
    ]
    return sum(angles, ONE) / 2 ** len(walls)


def gaussian_volume(curvature: Matrix, walls: Sequence[int]) -> Any:
    whole = ((2 * arb.pi()) ** len(curvature) / determinant(curvature)).sqrt()
    return whole * orthant(inverse(curvature), walls)


def volume(peak: Peak, bits: int) -> Any:
    """∫ e^(−q): the Gaussian's volume, times 1/slope for each wall that is met with a slope."""
    result = gaussian_volume(peak.curvature(bits), [*map(peak.bell.index, peak.level)])
    for i in peak.steep:
        result /= peak.slope(i, bits)
    return result * peak.value(peak.face.jacobian, bits)


def moments(curvature: Matrix, bell: Sequence[int], level: Sequence[int], slopes: dict[int, Any]) -> Moment:
    """The mean of a monomial under e^(−q), by parts: E[xᵢ f] = Σⱼ Cᵢⱼ (E[∂ⱼ f] + f's mean on wall j)."""
    size = len(bell) + len(slopes)

    @cache
    def face(live: tuple[int, ...]) -> tuple[dict[int, dict[int, Any]], Any]:
        rows = [[curvature[bell.index(i)][bell.index(j)] for j in live] for i in live]
        spread = {i: dict(zip(live, row, strict=True)) for i, row in zip(live, inverse(rows), strict=True)}
        return spread, gaussian_volume(rows, [live.index(i) for i in level if i in live]) if level else ONE

    known: dict[tuple[tuple[int, ...], int], Any] = {}

    def integral(live: tuple[int, ...], monomial: int) -> Any:
        if not monomial:
            return face(live)[1]
        if (live, monomial) not in known:
            if len(known) > MOST_MOMENTS:
                raise OutOfReach("the expansion has too many terms")
            i = (monomial.bit_length() - 1) // 8
            rest, total = monomial - unit(i), fmpq(0)
            powers = exponents(rest, size)
            for j, c in face(live)[0][i].items():
                if powers[j]:
                    total += c * powers[j] * integral(live, rest - unit(j))
                elif j in level:
                    total += c * integral(tuple(k for k in live if k != j), rest)
            known[live, monomial] = total
        return known[live, monomial]

    def moment(monomial: int) -> Any:
        powers, value = exponents(monomial, size), ONE
        for i, slope in slopes.items():
            value, monomial = (
                value * factorial(powers[i]) / slope ** powers[i],
                monomial - powers[i] * unit(i),
            )
        if not level and sum(exponents(monomial, size)) % 2:
            return fmpq(0)
        return value * integral(tuple(bell), monomial) / face(tuple(bell))[1]

    return moment
