"""Laplace's method beside the true evidence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Unpack

import sympy as sp
from sympy import Expr

from symbayes.analyses import laplace_findings as findings
from symbayes.analyses.answer import Command, Options
from symbayes.analyses.compare import Table, comparison, shared_improper
from symbayes.analyses.question import Question, Target
from symbayes.derive.laplace import steps as working
from symbayes.derive.laplace.basis import KINDS, stem
from symbayes.derive.laplace.expansion import Expansion
from symbayes.errors import InputError, Undefined, excerpt, suggestion
from symbayes.evaluate.evaluator import Evaluator
from symbayes.model.hypothesis import Hypothesis
from symbayes.model.model import load
from symbayes.read.numbers import choice, count, items
from symbayes.report import Panel

MAX_ORDER = 20
Named = Iterator[tuple[str, Target]]


@Command
def laplace(
    model: str | Path,
    *,
    order: object = 0,
    basis: Mapping[str, str] | Sequence[str] = (),
    set: Mapping[str, object] | None = None,
    data: Table = None,
    hypothesis: str | None = None,
    **options: Unpack[Options],
) -> Question:
    """Evidence ≈ best fit × Occam factor, with the terms up to 1/n^order, for each hypothesis."""
    if (k := int(count(order, "--order"))) > MAX_ORDER:
        raise InputError(f"--order: {k} passes the limit of {MAX_ORDER}. Give a lower order.")
    loaded = load(model, set, data)
    improper = shared_improper(loaded.hypotheses)
    chosen = loaded.hypotheses if hypothesis is None else (loaded.hypothesis(hypothesis),)
    kinds = _basis(basis, chosen)
    expansions = [Expansion(h, loaded.facts, kinds) for h in chosen]
    whole, symbolic = comparison(loaded), options.get("symbolic", False)
    targets = dict(target for e in expansions for target in _of_hypothesis(e, k, bool(improper)))
    targets |= dict(t for a, b in combinations(expansions, 2) for t in _of_pair(a, b, k, whole))

    def panels(_: Evaluator) -> list[Panel]:
        from symbayes.analyses import figures  # NumPy is slow to load

        return figures.panels(expansions)

    return replace(
        whole,
        title=f"Laplace's method for {Path(loaded.origin).name}",
        targets=targets,
        hypotheses=tuple(h for h in whole.hypotheses if hypothesis in (None, h.name)),
        contests=whole.contests if hypothesis is None else (),
        result="",
        steps=lambda: [step for e in expansions for step in working.steps(e, k, symbolic)],
        headline=lambda evaluator: working.headline(expansions, k, evaluator is None),
        tables=lambda evaluator: findings.tables(expansions, k, evaluator),
        verdicts=lambda evaluator: findings.verdicts(expansions, k, evaluator),
        panels=panels,
        notes=lambda: [*whole.notes(), *findings.notes(expansions)],
    )


def _basis(given: Mapping[str, str] | Sequence[str], hypotheses: Sequence[Hypothesis]) -> dict[str, str]:
    if not isinstance(given, Mapping):
        given = dict(str(each).replace(" ", "").partition("=")[::2] for each in items(given))
    continuous = [x for h in hypotheses for x in h.limits if not x.is_integer]
    known = [*dict.fromkeys([*map(stem, continuous), *(x.name for x in continuous)])]
    for name, kind in given.items():
        if not kind:
            raise InputError(f"--basis {excerpt(name)}: write PARAM=KIND, such as --basis lambda=log.")
        if name not in known:
            raise InputError(
                f"--basis {excerpt(name)}: there is no such continuous parameter. {suggestion(name, known)}"
            )
    return {name: choice(kind, f"--basis {name}", KINDS) for name, kind in given.items()}


def _of_hypothesis(e: Expansion, order: int, improper: bool) -> Named:
    name, lacking = e.h.name, partial(Target, side=True, rough=True)
    for x in e.continuous or e.h.limits:
        yield f"mode.{name}.{x.name}", lacking(f"{name}: mode of {x.name}", partial(e.mode, x))
        if e.continuous:
            yield f"sd.{name}.{x.name}", lacking(f"{name}: sd of {x.name}", partial(e.sd, x))
    yield f"best_fit.{name}", lacking(f"{name}: best fit", lambda: e.best_fit)
    if not improper:
        yield f"occam.{name}", lacking(f"{name}: Occam factor", lambda: e.occam(order))
        yield f"laplace.{name}", lacking(f"{name}: Laplace", lambda: e.approximation(order))
        yield f"evidence.{name}", Target(f"{name}: true evidence", lambda: e.evidence)
    yield f"ratio.{name}", lacking(f"{name}: Laplace over true", lambda: e.ratio(order))
    yield f"bic.{name}", lacking(f"{name}: BIC", lambda: -2 * sp.log(e.schwarz))


def _of_pair(a: Expansion, b: Expansion, order: int, whole: Question) -> Named:
    key, pair = f"{a.h.name}.{b.h.name}", f"({a.h.name} : {b.h.name})"

    def fit() -> Expr:
        if a.h.impossible or b.h.impossible:
            raise Undefined("data that are impossible under a hypothesis have no best fit")
        return a.best_fit / b.best_fit

    def occam() -> Expr:
        return a.occam(order) / b.occam(order)

    yield f"fit_ratio.{key}", Target(f"fit ratio {pair}", fit, side=True)
    yield f"occam_ratio.{key}", Target(f"Occam ratio {pair}", occam, side=True, rough=True)
    yield f"laplace_bf.{key}", Target(f"Laplace BF{pair}", lambda: fit() * occam(), side=True, rough=True)
    yield f"bf.{key}", whole.targets[f"bf.{key}"]
