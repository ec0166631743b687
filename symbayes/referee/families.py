"""The named distributions of one number, in the terms of `scipy.stats`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special, stats

from symbayes.referee.runs import Array

Standard = tuple[Any, tuple[Array, ...], Array | float, Array | float]  # distribution, shapes, loc, scale


@dataclass(frozen=True)
class Family:
    domains: Mapping[str, str]  # of the arguments, in their order
    standard: Callable[..., Standard]  # takes the arguments by name
    fits: Callable[..., Any] = lambda **_: True  # what the arguments must satisfy together


class _NoncentralT(stats.rv_continuous):  # type: ignore[misc]
    """T = (Z + δ)/S, so the density is the mean of S φ(tS − δ). SciPy's own underflows in its tails."""

    def _argcheck(self, df: Array, delta: Array) -> Any:
        return df > 0

    def _logpdf(self, t: Array, df: Array, delta: Array) -> Any:
        # The trapezoid rule in ln S, about the integrand's only peak.
        a, b = df + t**2, t * delta
        root = np.sqrt(b**2 + 4 * a * (df + 1))
        peak = np.where(b > 0, (b + root) / (2 * a), 2 * (df + 1) / (root - b))
        width, step = 1 / np.sqrt(a * peak**2 + df + 1), 1 / 16
        u = np.arange(-4.5, 3.1, step)[:, None]
        ln_s = np.log(peak) + width * np.sinh(u)
        chi = np.log(2) + special.xlogy(df / 2, df / 2) - special.gammaln(df / 2) - df / 2
        terms = (df + 1) * ln_s - df * np.expm1(2 * ln_s) / 2 - (t * np.exp(ln_s) - delta) ** 2 / 2
        return (
            chi + special.logsumexp(terms + np.log(width * step * np.cosh(u)), axis=0) - np.log(2 * np.pi) / 2
        )


class _SampleCorrelation(stats.rv_continuous):  # type: ignore[misc]
    """Hotelling's form of the density of r in n pairs."""

    def _argcheck(self, n: Array, rho: Array) -> Any:
        return n > 2

    def _logpdf(self, r: Array, n: Array, rho: Array) -> Any:
        z, k = (1 + rho * r) / 2, np.arange(40)[:, None]
        # SciPy's ₂F₁ overflows near z = 1 when n is large, and then the series is short.
        series = 1 + np.cumprod((k + 0.5) ** 2 * z / ((n - 0.5 + k) * (k + 1)), axis=0).sum(axis=0)
        gauss = np.where(n > 30, series, special.hyp2f1(0.5, 0.5, np.minimum(n, 30) - 0.5, z))
        constant = np.log(n - 2) + special.gammaln(n - 1) - special.gammaln(n - 0.5) - np.log(2 * np.pi) / 2
        powers = special.xlog1py((n - 1) / 2, -(rho**2)) + special.xlog1py((n - 4) / 2, -(r**2))
        return constant + powers - (n - 1.5) * np.log1p(-rho * r) + np.log(gauss)


_noncentral_t, _sample_correlation = (
    _NoncentralT(shapes="df, delta"),
    _SampleCorrelation(a=-1, b=1, shapes="n, rho"),
)
_ENDS = {"lo": "real", "hi": "real"}
_LOCATED = {"centre": "real", "scale": "positive"}

FAMILIES = {
    "Bernoulli": Family({"p": "probability"}, lambda p: (stats.bernoulli, (p,), 0, 1)),
    "Binomial": Family({"n": "count", "p": "probability"}, lambda n, p: (stats.binom, (n, p), 0, 1)),
    "Poisson": Family({"rate": "rate"}, lambda rate: (stats.poisson, (rate,), 0, 1)),
    "Geometric": Family({"p": "probability"}, lambda p: (stats.geom, (p,), -1, 1)),
    "NegativeBinomial": Family({"r": "shape", "p": "probability"}, lambda r, p: (stats.nbinom, (r, p), 0, 1)),
    "DiscreteUniform": Family(
        {"lo": "whole", "hi": "whole"},
        lambda lo, hi: (stats.randint, (lo, hi + 1), 0, 1),
        lambda lo, hi: lo <= hi,
    ),
    "Hypergeometric": Family(
        {"drawn": "count", "marked": "count", "total": "count"},
        lambda drawn, marked, total: (stats.hypergeom, (total, marked, drawn), 0, 1),
        lambda drawn, marked, total: np.maximum(drawn, marked) <= total,
    ),
    "Uniform": Family(_ENDS, lambda lo, hi: (stats.uniform, (), lo, hi - lo), lambda lo, hi: lo <= hi),
    "LogUniform": Family(
        {"lo": "positive", "hi": "positive"},
        lambda lo, hi: (stats.loguniform, (lo, hi), 0, 1),
        lambda lo, hi: lo <= hi,
    ),
    "Beta": Family({"a": "shape", "b": "shape"}, lambda a, b: (stats.beta, (a, b), 0, 1)),
    "StretchedBeta": Family({"a": "shape", "b": "shape"}, lambda a, b: (stats.beta, (a, b), -1, 2)),
    "Exponential": Family({"scale": "positive"}, lambda scale: (stats.expon, (), 0, scale)),
    "Gamma": Family(
        {"shape": "shape", "scale": "positive"}, lambda shape, scale: (stats.gamma, (shape,), 0, scale)
    ),
    "InverseGamma": Family(
        {"shape": "shape", "scale": "positive"}, lambda shape, scale: (stats.invgamma, (shape,), 0, scale)
    ),
    "LogNormal": Family(
        {"mu": "real", "sd": "positive"}, lambda mu, sd: (stats.lognorm, (sd,), 0, np.exp(mu))
    ),
    "Weibull": Family(
        {"shape": "shape", "scale": "positive"}, lambda shape, scale: (stats.weibull_min, (shape,), 0, scale)
    ),
    "Normal": Family({"mean": "real", "sd": "positive"}, lambda mean, sd: (stats.norm, (), mean, sd)),
    "Cauchy": Family(_LOCATED, lambda centre, scale: (stats.cauchy, (), centre, scale)),
    "StudentT": Family(
        {"df": "shape", **_LOCATED}, lambda df, centre, scale: (stats.t, (df,), centre, scale)
    ),
    "Logistic": Family(_LOCATED, lambda centre, scale: (stats.logistic, (), centre, scale)),
    "NoncentralT": Family(
        {"df": "shape", "noncentrality": "real"},
        lambda df, noncentrality: (_noncentral_t, (df, noncentrality), 0, 1),
    ),
    "FisherF": Family(
        {"df1": "shape", "df2": "shape", "scale": "positive"},
        lambda df1, df2, scale=1: (stats.f, (df1, df2), 0, scale),
    ),
    "SampleCorrelation": Family(
        {"n": "shape", "rho": "correlation"},
        lambda n, rho: (_sample_correlation, (n, rho), 0, 1),
        lambda n, rho: n > 2,
    ),
}

# A keyword that stands for a power of another argument.
SYNONYMS = {"rate": ("scale", -1.0), "variance": ("sd", 0.5), "precision": ("sd", -0.5)}
# These are closed: a parameter meets an end with probability 0, and a float meets it by underflow.
DOMAINS = {
    "real": (-np.inf, np.inf), "whole": (-np.inf, np.inf), "count": (0, np.inf), "probability": (0, 1),
    "positive": (1e-300, 1e300), "shape": (1e-300, 1e300), "rate": (0, 1e300),
    "weight": (0, np.inf), "correlation": (-1, 1),
}  # fmt: skip
