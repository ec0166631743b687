"""Changes of variable. The evidence is the same in every basis, and Laplace's approximation is not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbayes.errors import InputError
from symbayes.model.region import Region

KINDS = ("log", "logit", "softmax")
Range = tuple[Expr, Expr]


@dataclass(frozen=True)
class Axis:
    """A variable of integration, and the parameter that it stands for."""

    symbol: Expr
    parameter: Expr
    limits: Range
    forward: Expr  # the variable, in the parameters
    back: Expr  # the parameter, in the variables
    stretch: Expr = sp.S.One  # its factor of the Jacobian, in the parameters
    kind: str = ""


def stem(x: Expr) -> str:
    """The name that a list of parameters shares."""
    return str(x.name.partition("[")[0])


def kind_of(x: Expr, basis: Mapping[str, str]) -> str:
    return basis.get(x.name, basis.get(stem(x), ""))


def axis(x: Expr, lo: Expr, hi: Expr, kind: str, region: Region) -> Axis:
    u = _variable(x)
    if kind == "log" and region.nonnegative(lo):
        lower = -sp.oo if region.zero(lo) else sp.log(lo)
        return Axis(u, x, (lower, sp.log(hi)), sp.log(x), sp.exp(u), x, kind)
    if kind == "logit" and not (lo.is_infinite or hi.is_infinite):
        back, stretch = lo + (hi - lo) / (1 + sp.exp(-u)), (x - lo) * (hi - x) / (hi - lo)
        return Axis(u, x, (-sp.oo, sp.oo), sp.log((x - lo) / (hi - x)), back, stretch, kind)
    if kind:
        need = {"log": "that is never negative", "logit": "with two finite ends"}.get(
            kind, "from a Dirichlet"
        )
        raise InputError(f"--basis {x}={kind}: {kind} is for a parameter {need}. {_mend(x, lo, hi, region)}")
    return Axis(x, x, (lo, hi), x, x)


def simplex_axes(shares: Sequence[Expr], basis: Mapping[str, str]) -> tuple[list[Axis], Expr]:
    """An axis for each share but the last, and the last in those variables."""
    *free, last = shares
    kinds = {kind_of(p, basis) for p in shares}
    if kinds == {""}:
        return [Axis(p, p, (sp.S.Zero, sp.oo), p, p) for p in free], 1 - sp.Add(*free)
    if kinds != {"softmax"}:
        raise InputError(
            f"--basis: the entries of {stem(last)} sum to 1, so they change together. "
            f"Write --basis {stem(last)}=softmax."
        )
    norm = 1 + sp.Add(*(sp.exp(_variable(p)) for p in free))
    stretches = [*free[:-1], free[-1] * last] if free else []
    return [
        Axis(u := _variable(p), p, (-sp.oo, sp.oo), sp.log(p / last), sp.exp(u) / norm, stretch, "softmax")
        for p, stretch in zip(free, stretches, strict=True)
    ], 1 / norm


def natural_kind(lo: Expr, hi: Expr, region: Region) -> str:
    """The basis that moves the ends of a range to infinity, or that suits a scale."""
    if region.nonnegative(lo) and (hi.is_infinite or region.positive(hi - 1)):
        return "log"
    return "" if lo.is_infinite or hi.is_infinite else "logit"


def _mend(x: Expr, lo: Expr, hi: Expr, region: Region) -> str:
    kind = natural_kind(lo, hi, region)
    return f"Write --basis {x}={kind}." if kind else f"Leave {x} out of --basis."


def _variable(x: Expr) -> Expr:
    return sp.Dummy(f"u_{x.name}", real=True, dummy_index=0)
