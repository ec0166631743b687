"""symbayes derives Bayes factors and proves their digits.

Each command of the command line is a function here that returns a `Report`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from symbayes.errors import InputError as InputError
from symbayes.errors import OutOfReach as OutOfReach

if TYPE_CHECKING:
    from symbayes.analyses.anova import anova as anova
    from symbayes.analyses.batch import batch as batch
    from symbayes.analyses.classical import classical as classical
    from symbayes.analyses.compare import compare as compare
    from symbayes.analyses.correlation import correlation as correlation
    from symbayes.analyses.counts import mcnemar as mcnemar
    from symbayes.analyses.counts import multinomial as multinomial
    from symbayes.analyses.counts import rates as rates
    from symbayes.analyses.design import design as design
    from symbayes.analyses.diagnostic import diagnostic as diagnostic
    from symbayes.analyses.diagnostic import odds as odds
    from symbayes.analyses.laplace import laplace as laplace
    from symbayes.analyses.posterior import posterior as posterior
    from symbayes.analyses.proportions import binomial as binomial
    from symbayes.analyses.proportions import proportions as proportions
    from symbayes.analyses.regression import regression as regression
    from symbayes.analyses.sequential import sequential as sequential
    from symbayes.analyses.sweep import sweep as sweep
    from symbayes.analyses.table import table as table
    from symbayes.analyses.ttest import ttest as ttest
    from symbayes.cli.entries import handout as handout
    from symbayes.cli.entries import verify as verify
    from symbayes.report import Quantity as Quantity
    from symbayes.report import Report as Report

# Each name is imported when it is first used, so that `--help` does not wait for SymPy.
_HOMES = {
    "anova": "analyses.anova",
    "batch": "analyses.batch",
    "classical": "analyses.classical",
    "compare": "analyses.compare",
    "correlation": "analyses.correlation",
    "mcnemar": "analyses.counts",
    "multinomial": "analyses.counts",
    "rates": "analyses.counts",
    "design": "analyses.design",
    "diagnostic": "analyses.diagnostic",
    "odds": "analyses.diagnostic",
    "laplace": "analyses.laplace",
    "posterior": "analyses.posterior",
    "binomial": "analyses.proportions",
    "proportions": "analyses.proportions",
    "regression": "analyses.regression",
    "sequential": "analyses.sequential",
    "sweep": "analyses.sweep",
    "table": "analyses.table",
    "ttest": "analyses.ttest",
    "handout": "cli.entries",
    "verify": "cli.entries",
    "Quantity": "report",
    "Report": "report",
}
__all__ = ["InputError", "OutOfReach"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'symbayes' has no attribute {name!r}")
    return getattr(import_module(f"symbayes.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
