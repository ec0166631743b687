"""Formulas on one line, in two dimensions and in LaTeX."""

import inspect
import random
import re

import pytest
import sympy as sp
from flint import fmpq, fmpz
from math_core import LatexToMathML
from sympy.parsing.sympy_parser import parse_expr, rationalize, standard_transformations

from symbayes import notation
from symbayes.notation import (
    Beta,
    BetaI,
    Choose,
    Column,
    Datum,
    Factorial,
    Gamma,
    Label,
    NonNegative,
    NormalMass,
    OneMinusExp,
    Positive,
    Power,
    Probability,
    Prod,
    Ratio,
    Rising,
    Simplex,
    Total,
    Vanishes,
    Whole,
)
from symbayes.render.blocks import Equation
from symbayes.render.characters import cells
from symbayes.render.drawing import draw
from symbayes.render.numerals import factored, rounded
from symbayes.render.oneline import line
from symbayes.render.tex import Tex
from symbayes.render.typeset import typeset

k, n, a, b = map(Datum, "knab")
f, f1, f2 = sp.symbols("f f1 f2")
t = Column("t", (fmpq(1), fmpq(2)))
D, H1 = Label("D"), Label("H1")
beta_integral = Ratio(Factorial(k) * Factorial(n - k), Factorial(n + 1))

WRITTEN = [
    (1 - f, "1 − f"),
    (n - k + 1, "n − k + 1"),
    (f**k * (1 - f) ** (n - k), "f^k·(1 − f)^(n − k)"),
    (beta_integral, "k!·(n − k)!/(n + 1)!"),
    (Choose(n, k) * f**k / Beta(a, b), "C(n, k)·(f^k/B(a, b))"),
    (f ** (-a - 1) * Gamma(a), "Γ(a)/f^(a + 1)"),
    (1 + 1 / (12 * n) - 1 / (288 * n**2), "1 + 1/(12·n) − 1/(288·n²)"),
    (sp.sqrt(2 * sp.pi) * sp.log(f), "√(2·π)·ln(f)"),
    (Positive(f2 - f1), "[f₁ < f₂]"),
    (NonNegative(f - 1), "[f ≥ 1]"),
    (Positive(-f), "[f < 0]"),
    (Vanishes(k - n), "[n = k]"),
    (Whole(k), "[k ∈ ℤ]"),
    (Probability(sp.Tuple(f1, f2), D, H1), "P(f₁, f₂ | D, H1)"),
    (Probability(Positive(f2 - f1), D), "P(f₁ < f₂ | D)"),
    (Total(t - f) * Prod(t), "(Πᵢ tᵢ)·Σᵢ (tᵢ − f)"),
    (Total(t) ** 2, "(Σᵢ tᵢ)²"),
    (a * sp.Integral(f1 + f2, (f1, 0, f2), (f2, 0, 1)), "a·∫[0..1] ∫[0..f₂] (f₁ + f₂) df₁ df₂"),
    (sp.Sum(f**2, (f, 1, n)), "Σ[f = 1..n] f²"),
    (a * OneMinusExp(f), "a·(1 − e^(−f))"),
    (a * NormalMass(k, n), "a·(Φ(n) − Φ(k))"),
    (1 / Rising(a, k), "1/(Γ(a + k)/Γ(a))"),
    (Simplex(f1, f2), "δ(1 − f₁ − f₂)"),
    (BetaI(a, b, f), "I_f(a, b)"),
    (Power(sp.Rational(1, 2), 10**9), "(1/2)¹⁰⁰⁰⁰⁰⁰⁰⁰⁰"),
    (notation.Slope(sp.Symbol("L"), f1, f1), "∂²L/∂f₁²"),
    (sp.ImmutableMatrix([[a, 0], [0, b]]), "[a, 0; 0, b]"),
    (sp.Le(sp.Abs(f), sp.atan(a)), "|f| ≤ arctan(a)"),
]


def drawn(expr, values=None):
    return [row.rstrip() for row in draw(typeset(expr, values)).lines]


@pytest.mark.parametrize(("expr", "text"), WRITTEN, ids=[text for _, text in WRITTEN])
def test_a_formula_reads_as_it_is_written_by_hand(expr, text):
    assert line(typeset(expr)) == text
    assert LatexToMathML().convert_with_local_state(Tex(web=True).math(typeset(expr)), displaystyle=True)


@pytest.mark.parametrize(
    ("name", "text", "latex"),
    [
        ("lambda", "λ", r"\lambda"),
        ("lambda1", "λ₁", r"\lambda_{1}"),
        ("theta_3", "θ₃", r"\theta_{3}"),
        ("θ", "θ", r"\theta"),
        ("y_bar", "ȳ", r"\bar{y}"),
        ("k_v", "k_v", "k_{v}"),
        ("p[12]", "p₁₂", "p_{12}"),
        ("log_rate", "log_rate", r"\mathit{log\_rate}"),
        ("_x__", "_x__", r"\mathit{\_x\_\_}"),
    ],
)
def test_names(name, text, latex):
    node = typeset(sp.Symbol(name))
    assert (line(node), Tex().math(node).replace(" ", "")) == (text, latex)


def test_every_function_of_the_notation_has_a_form_of_its_own():
    functions = [c for _, c in inspect.getmembers(notation, inspect.isclass) if issubclass(c, notation.Inert)]
    arity = {"Ratio": 2, "Power": 2, "Polygamma": 2, "Choose": 2, "Beta": 2, "Rising": 2, "BetaI": 3}
    arity |= {"NormalMass": 2, "GammaP": 2, "GammaQ": 2, "Zeta": 2, "Slope": 2}
    for function in (c for c in functions if not c.__subclasses__() and not issubclass(c, notation.Internal)):
        expr = function(*(a, b, f)[: arity.get(function.__name__, 1)])
        assert function.__name__ not in line(typeset(expr))


def test_values_stand_where_they_are_put():
    values = {k: fmpq(1), n - k: fmpq(29), n + 1: fmpq(31)}
    assert drawn(beta_integral, values) == ["1! 29!", "──────", " 31!"]
    assert Tex().math(typeset(beta_integral, values)) == r"\dfrac{1!\,29!}{31!}"
    values = {a: fmpq(-2), b: fmpq(1, 3), n: fmpq(93, 100), k: fmpq(3)}
    assert line(typeset(k - a, values)) == "3 − (−2)"
    assert line(typeset(b**k + n**k, values)) == "(1/3)³ + 0.93³"
    assert drawn(2 * k, values) == ["2 · 3"]


def random_expression(rng, depth):
    if depth == 0:
        return rng.choice([a, b, k, n, sp.Integer(rng.randint(2, 5)), sp.Rational(rng.randint(1, 5), 7)])
    x, y = (random_expression(rng, rng.randint(0, depth - 1)) for _ in range(2))
    forms = [x + y, x - y, x * y, -x * y, x / (y or 1), Ratio(x, y or 1), x**2, (x or 1) ** -3, x**k, x**-k]
    forms += [OneMinusExp(a - k) * x, x / OneMinusExp(a / n)]
    return rng.choice([*forms, sp.exp(-a) * x, sp.sqrt(n) * sp.sqrt(2) * x, x / sp.sqrt(n), Factorial(k) * x])


def read_back(text):
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", lambda m: f"**({m[0]})", text)
    text = re.sub(r"√([\w.]+)", r"√(\1)", text.translate(str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−·", "0123456789--*")))
    text = text.replace("√", "sqrt").replace("^", "**")
    return parse_expr(text, {"e": sp.E}, (*standard_transformations, rationalize))


def test_what_is_printed_has_the_value_of_the_expression():
    rng = random.Random(1)
    numbers = {a: sp.Rational(-3, 10), b: sp.Integer(-13), k: sp.Integer(3), n: sp.Rational(17, 19)}
    for _ in range(150):
        expr = random_expression(rng, 4)
        parts = [part for part in sp.preorder_traversal(expr) if not part.is_Number]
        values = {part: part.xreplace(numbers).doit() for part in rng.sample(parts, len(parts) // 3)}
        values = {part: notation.fraction(value) for part, value in values.items() if value.is_Rational}
        text = line(typeset(expr, values, full=True))
        read = read_back(text).xreplace({sp.Symbol(s.name): v for s, v in numbers.items()})
        true = expr.xreplace(numbers).doit().evalf(30)
        assert abs(read.evalf(30) - true) <= 1e-20 * abs(true), text


thetas = sp.symbols("theta1:40")
WIDE = [
    sp.Add(*thetas),
    sp.Mul(*(Gamma(x + a) for x in thetas)) / Gamma(sp.Add(*thetas)),
    sp.exp(sp.Add(*thetas) ** 2 / n),
    f ** sp.Add(*thetas),
    sp.sqrt(sp.Add(*thetas)),
    sp.Integral(sp.Mul(*thetas), *((x, 0, 1) for x in thetas)),
    sp.ImmutableMatrix([thetas[:20], thetas[19:]]),
    Ratio(sp.Add(*(Gamma(x + a) * Beta(x + k, n - k + b) for x in thetas)), n) * beta_integral,
]


@pytest.mark.parametrize("expr", WIDE, ids=range(len(WIDE)))
def test_a_wide_formula_is_broken_and_loses_nothing(expr):
    node = typeset(expr)
    left, lines = Equation(typeset(f), (("=", node),)).set(71)
    rows = [row for part in lines for row in draw(part).lines]
    assert line(left) + line(lines[0])[:3] == "f = "
    assert sum(row.count("+") for row in rows) == line(node).count("+")
    assert max(map(cells, rows)) <= 70
    assert sorted(re.findall("θ[₀-₉]+", "\n".join(rows))) == sorted(re.findall("θ[₀-₉]+", line(node)))


def test_an_integer_past_pythons_limit_prints():
    power = sp.Integer(10**5000)
    assert line(typeset(power, full=True)) == "1" + "0" * 5000
    assert line(typeset(f + power * a)) == "10000000…00000000 (5001 digits)·a + f"


def test_prime_factors():
    assert line(factored(fmpq(374699, 122760))) == "13·19·37·41/(2³·3²·5·11·31)"
    assert line(factored(fmpq(-2 * 1000003**2))) == "−2·1000003²"
    mersenne = (fmpz(2) ** 521 - 1) * (fmpz(2) ** 607 - 1)
    assert re.fullmatch(r"2²·3·\[\d+…\d+ \(340 digits\) unfactored\]", line(factored(fmpq(12 * mersenne))))


@pytest.mark.parametrize(
    ("decimal", "short"),
    [
        ("0.0149196965", "0.0149"),
        ("0.0678891", "0.0679"),
        ("9.99961e-12", "1.00e-11"),
        ("0.123500", "0.1235"),
    ],
)
def test_rounding_twice_is_never_wrong(decimal, short):
    assert rounded(decimal, 3) == short
