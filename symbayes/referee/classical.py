"""The classical statistics and their p-values, by `scipy.stats`."""

from collections.abc import Sequence

import numpy as np
from flint import arb
from scipy import stats

from symbayes.referee.runs import NoRoute, quietly

Grid = Sequence[Sequence[float]]
Found = dict[str, float]

MAX_TOTAL = 1e10  # past this, a count less its expectation has too few digits in a float
MAX_EXACT = 1e6  # past this, SciPy takes neighbouring outcomes for equally probable


def trusted(found: Found, name: str) -> arb:
    """SciPy gives no error. Nine digits are allowed, less what the logarithm of a small p takes."""
    if name not in found:
        raise NoRoute("the counts are too large for SciPy's test")
    x = float(found[name])
    if not np.isfinite(x) or (name.endswith(".p") and x < 1e-290):
        raise NoRoute("it is beyond the range of a float")
    return arb(x, 1e-9 * x * (1 - np.log(x)) if name.endswith(".p") else 1e-9 * abs(x) + 1e-13)


def _chi_squared(name: str, statistic: float, freedom: float) -> Found:
    return {f"{name}.chi2": statistic, f"{name}.p": stats.chi2.sf(statistic, freedom)}


@quietly
def of_table(counts: Grid, alternative: str) -> Found:
    cells, found = np.array(counts), Found()
    if cells.sum() <= MAX_TOTAL and cells.sum(axis=0).all() and cells.sum(axis=1).all():
        for name, correction in [("pearson", False), ("yates", True)]:
            test = stats.chi2_contingency(cells, correction=correction)
            found |= {f"{name}.chi2": test.statistic, f"{name}.p": test.pvalue}
    if cells.shape == (2, 2) and cells.sum() <= MAX_EXACT:
        found["fisher.p"] = stats.fisher_exact(cells.astype(int), alternative).pvalue
    return found


@quietly
def of_shares(counts: Sequence[float], shares: Sequence[float], alternative: str) -> Found:
    """Counts against the shares of their total that are expected."""
    total, chances, found = sum(counts), np.array(shares) / sum(shares), Found()
    if total <= MAX_TOTAL:
        found |= _chi_squared(
            "pearson", ((counts - total * chances) ** 2 / (total * chances)).sum(), len(counts) - 1
        )
    if len(counts) == 2 and total <= MAX_EXACT:
        test = stats.binomtest(int(counts[0]), int(total), chances[0], alternative) if total else None
        found["binomial.p"] = test.pvalue if test else 1
    return found


def of_pairs(up: float, down: float, alternative: str) -> Found:
    found = of_shares([up, down], [1, 1], alternative)
    if 0 < up + down <= MAX_TOTAL:
        for name, gap in [("mcnemar", up - down), ("edwards", max(0, abs(up - down) - 1))]:
            found |= _chi_squared(name, gap**2 / (up + down), 1)
    return found


def of_t(t: float, freedom: float, alternative: str) -> Found:
    tails = {"less": stats.t.cdf(t, freedom), "greater": stats.t.sf(t, freedom)}
    return {"student.t": t, "student.p": tails.get(alternative, 2 * min(tails.values()))}


def of_f(f: float, above: float, below: float) -> Found:
    share = above * f / (above * f + below)
    return {"fisher.f": f, "fisher.p": stats.f.sf(f, above, below), "r2": share, "eta2": share}


def of_strata(tables: Sequence[Grid]) -> Found:
    """Cochran, Mantel and Haenszel."""
    strata = [cells for cells in map(np.array, tables) if cells.sum() > 1]
    if sum(cells.sum() for cells in strata) > MAX_EXACT:
        return {}
    corners = [stats.hypergeom(cells.sum(), cells[0].sum(), cells[:, 0].sum()) for cells in strata]
    gap = sum(cells[0, 0] - corner.mean() for cells, corner in zip(strata, corners, strict=True))
    return _chi_squared("cmh", gap**2 / sum(corner.var() for corner in corners), 1)


@quietly
def of_layout(values: Grid) -> Found:
    """Tukey's test, as the regression of the additive fit's residuals on the products of its effects."""
    y = np.array(values) - np.mean(values)
    rows, columns = y.mean(axis=1, keepdims=True), y.mean(axis=0, keepdims=True)
    r = stats.pearsonr((y - rows - columns).ravel(), (rows * columns).ravel()).statistic
    freedom = (len(rows) - 1) * (columns.size - 1) - 1
    f = freedom * r**2 / (1 - r**2) if r**2 < 1 - 1e-5 else np.nan
    return {"tukey.f": f, "tukey.p": stats.f.sf(f, 1, freedom)}


def of_series(values: Sequence[float], lags: int, fitted: int) -> Found:
    """Ljung and Box."""
    x, n = np.array(values) - np.mean(values), len(values)
    q = n * (n + 2) * sum((x[k:] @ x[:-k] / (x @ x)) ** 2 / (n - k) for k in range(1, lags + 1))
    return {"portmanteau.q": q, "portmanteau.p": stats.chi2.sf(q, lags - fitted)}
