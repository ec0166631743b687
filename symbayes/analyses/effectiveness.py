"""A treatment's effectiveness, 1 − f1/f2: its posterior, and a curve that is often mistaken for it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from flint import fmpq

from symbayes.analyses.answer import Options
from symbayes.analyses.posterior import summary_of
from symbayes.analyses.posterior_summary import Posterior
from symbayes.analyses.question import Question
from symbayes.analyses.repetition import Value, enclosures
from symbayes.analyses.template import Template
from symbayes.evaluate.evaluator import Evaluator
from symbayes.model.hypothesis import Hypothesis
from symbayes.model.model import Model
from symbayes.read.numbers import written
from symbayes.report import Cell, Curve, Panel, Table

NAME = "effectiveness"
TABULATED = [fmpq(percent, 100) for percent in (0, 25, 50, 75, 90, 95, 99)]
POINTS = 120


def with_effectiveness(
    question: Question, free: Hypothesis, scaled: Callable[[], Model], options: Options
) -> Question:
    """`free` has independent rates. `scaled` sets f1 = alpha·f2, as H1, against them."""
    first, second = (p.symbol for p in free.parameters)
    summary = summary_of(Posterior(free, question.facts, options), 1 - first / second, NAME)
    own = {
        f"{NAME}.{name}": replace(t, label=f"1 − f1/f2: {t.label.partition('(')[2][:-1] or name}")
        for name, t in summary.targets().items()
    }

    @cache
    def template() -> Template:
        return Template.of("compare", [scaled().text()], {}).with_slots([], ["alpha"])

    def tables(evaluator: Evaluator) -> list[Table]:
        def row(x: fmpq) -> tuple[Cell, ...]:
            factor = Value.of(template().pose({"alpha": 1 - x}), "bf.H1.H0", evaluator.engine)
            both = summary.at(x)["density"].formula(), factor.alone()
            return f"{written(100 * x)}%", *(evaluator.measure(y, 6) for y in both)

        rows = tuple(map(row, TABULATED))
        header = (NAME, "posterior density", "BF of this value over free rates")
        return [*question.tables(evaluator), Table("Effectiveness, 1 − f1/f2", header, rows)]

    def panels(evaluator: Evaluator) -> list[Panel]:
        (density,) = summary.panels()
        lo = fmpq(int(1000 * min(max(density.curves[0].x[0], 0), 0.9)), 1000)
        xs = [lo + (1 - lo) * fmpq(i, POINTS) for i in range(POINTS)]
        (factors,) = enclosures(template(), ["bf.H1.H0"], {"alpha": [1 - x for x in xs]}, 16, "auto")
        curve = Curve("", tuple(map(float, xs)), tuple(float(y.ball) for y in factors))
        title = "Bayes factor of each value over free rates"
        return [*question.panels(evaluator), density, Panel(title, NAME, "Bayes factor", (curve,))]

    note = (
        "The Bayes factor of f1 = α f2 over free rates is no density of α: it lacks the Jacobian f2. "
        "The interval comes from the posterior density, under free rates."
    )
    return replace(
        question,
        targets={**question.targets, **own},
        steps=lambda: [*question.steps(), *summary.steps()],
        tables=tables,
        panels=panels,
        notes=lambda: [*question.notes(), *summary.notes(), *(() if options.get("get") else [note])],
    )
