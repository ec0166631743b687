"""Why Laplace's method gives no number for a density, in words."""

from collections.abc import Iterable, Mapping

from sympy import Expr

from symbayes.derive.laplace.basis import Axis, natural_kind, stem
from symbayes.derive.laplace.integrand import Part
from symbayes.evaluate.roots import Maxima
from symbayes.model.region import Region
from symbayes.notation import parameters_of


def listed(words: Iterable[object], most: int = 6) -> str:
    *first, last = names = [*map(str, words)]
    if len(names) > most:
        return f"{', '.join(names[: most - 1])} and {len(names) - most + 1} more"
    return f"{', '.join(first)} and {last}" if first else last


def title(a: Axis) -> str:
    """A variable of integration, as the reader knows it."""
    return f"{a.kind}_{a.parameter.name}" if a.kind else str(a.parameter.name)


def place(part: Part, point: Mapping[Expr, float]) -> str:
    return listed(f"{title(a)} = {round(point[a.symbol], 9) + 0:.3g}" for a in part.axes)


def better_basis(part: Part, variables: Iterable[Expr], region: Region) -> dict[str, str]:
    """The usual change of variable for each of these that has had none."""
    shares = {
        a for a in part.axes for x, e in part.parameters.items() if x != e and a.symbol in parameters_of(e)
    }
    kinds = {
        stem(a.parameter): "softmax" if a in shares else natural_kind(*a.limits, region)
        for a in part.axes
        if a.symbol in set(variables) and not a.kind
    }
    return {name: kind for name, kind in kinds.items() if kind}


def as_options(basis: Mapping[str, str]) -> str:
    return " ".join(f"--basis {name}={kind}" for name, kind in basis.items())


def explanation(name: str, part: Part, found: Maxima, region: Region) -> str:
    if not found.unproved:
        return f"the search found no point at which the integrand of {name} is above 0"
    top = found.unproved[0]
    involved = {x for e in top.involved for x in parameters_of(e)} or set(part.land.limits)
    names = listed(title(a) for a in part.axes if a.symbol in involved)
    where, options = place(part, top.point), as_options(better_basis(part, involved, region))
    mend = f". Another basis may have a regular mode: try {options}" * bool(options)
    if top.flaw == "singular":
        return (
            f"the Hessian of {name} is singular at its top, near {where}, or too nearly so to prove "
            f"otherwise. The integrand is flat to second order along {names}: there is a ridge, a plateau or "
            f"a flat top, and no Gaussian fits it{mend}"
        )
    if top.flaw == "unbounded":
        return f"the integrand of {name} has no bound at the boundary near {where}, so it has no mode{mend}"
    if top.flaw == "rough":
        return f"the integrand of {name} has a kink or a jump at its top, near {where}, so it has no Hessian"
    if top.flaw == "corner":
        return (
            f"the mode of {name} lies on a curved boundary or a many-sided corner, near {where}, "
            "and the boundary expansion is for flat walls. Choose parameters in which the wall is flat"
        )
    return f"the top of {name}, near {where}, could not be proved to be a smooth, strict maximum{mend}"
