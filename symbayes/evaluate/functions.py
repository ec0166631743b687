"""An expression at the data, as a function of its parameters, in any arithmetic."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from sympy import Expr

from symbayes import notation as nt
from symbayes.evaluate.closed import Closed
from symbayes.evaluate.program import Arithmetic, Program


@lru_cache(maxsize=512)
def program_of(*exprs: Expr) -> Program:
    """Whatever the data alone fix is one input, computed beforehand with fractions and balls."""
    return Program(exprs, lambda e: e.is_Symbol or not (nt.parameters_of(e) or e.has(nt.Internal)))


def function_of(
    expr: Expr, variables: Sequence[Expr], arithmetic: Arithmetic, closed: Closed
) -> Callable[..., Any]:
    """The expression at the data, as a function of its parameters."""
    fixed = {e: arithmetic.lift(closed(e)) for e in constants_of(expr, variables)}
    return function_at(fixed, expr, variables, arithmetic, closed)


def constants_of(expr: Expr, variables: Sequence[Expr]) -> list[Expr]:
    return [e for e in program_of(expr).inputs if e not in variables]


def function_at(
    fixed: dict[Expr, Any], expr: Expr, variables: Sequence[Expr], arithmetic: Arithmetic, closed: Closed
) -> Callable[..., Any]:
    """The same, with its constants already in the arithmetic's numbers."""
    program = program_of(expr)
    run = program.bind(arithmetic, closed.rows)

    def evaluate(*values: Any) -> Any:
        known = fixed | dict(zip(variables, values, strict=True))
        return run([known[e] for e in program.inputs])[0]

    return evaluate
