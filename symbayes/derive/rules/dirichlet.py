"""∫ Π pₖ^(aₖ−1) over the simplex = Π Γ(aₖ)/Γ(Σ aₖ)."""

from collections.abc import Iterator

import sympy as sp

from symbayes import notation as nt
from symbayes.derive.term import Rewrite, Site, Term, product
from symbayes.errors import Divergent


def integral(site: Site) -> Iterator[Rewrite]:
    for simplex in (base for base in site.powers if isinstance(base, nt.Simplex)):
        parts, powers = simplex.args, site.involving(*simplex.args)
        if not set(powers) <= {simplex, *parts} or any(
            nt.symbols_of(e) & set(parts) for e in powers.values()
        ):
            continue
        alphas = [powers.get(p, 0) + sp.S.One for p in parts]
        if not set(parts) <= set(site.term.innermost()):
            continue
        if any(site.region.nonnegative(-alpha) for alpha in alphas):
            raise Divergent(f"the integral over {parts[0].name} diverges")
        if all(map(site.region.positive, alphas)):
            value = sp.Mul(*map(nt.Gamma, alphas)) / nt.Gamma(sp.Add(*alphas))
            rest = product({b: e for b, e in site.powers.items() if b not in powers})
            reason = "The integrand is a Dirichlet kernel: over the simplex, ∫ Π p^(a−1) is Π Γ(a)/Γ(Σ a)."
            left = Term(product(powers), {p: site.term.limits[p] for p in parts}).expr
            yield Rewrite("Dirichlet integral", reason, left, value, [site.term.without(parts, rest * value)])


def stick_breaking(site: Site) -> Iterator[Rewrite]:
    """Each component as a share of what the earlier ones leave, so that the simplex becomes a cube."""
    for simplex in (base for base in site.powers if isinstance(base, nt.Simplex)):
        others = sp.Tuple(
            *(sp.Tuple(b if b not in simplex.args else 1, e) for b, e in site.powers.items() if b != simplex)
        )
        # Components that occur only as powers go last, where the Beta integral removes them.
        parts = sorted(simplex.args, key=lambda p: p not in nt.symbols_of(others))
        shares = [sp.Dummy(f"v{k}", positive=True) for k in range(1, len(parts))]
        left = [sp.Mul(*(1 - v for v in shares[:k])) for k in range(len(parts))]
        change = {p: v * rest for p, v, rest in zip(parts, [*shares, 1], left, strict=True)}
        rest = site.term.without(parts, product({b: e for b, e in site.powers.items() if b != simplex}))
        rest = rest.changed(change)
        integrand = rest.integrand * sp.Mul(*left[:-1])
        limits = {**dict.fromkeys(shares, (sp.S.Zero, sp.S.One)), **rest.limits}
        reason = (
            "Each probability is written as a share v of what the earlier ones leave, "
            "so each v runs from 0 to 1."
        )
        yield site.becoming([Term(integrand, limits, site.term.atoms)], "stick-breaking", reason)
