"""symbayes derives Bayes factors and proves their digits.

Each command of the command line is a function here that returns a `Report`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from symbayes.errors import InputError as InputError
from symbayes.errors import OutOfReach as OutOfReach

if TYPE_CHECKING:
    from symbayes.analyses.compare import compare as compare
    from symbayes.analyses.diagnostic import diagnostic as diagnostic
    from symbayes.analyses.diagnostic import odds as odds
    from symbayes.analyses.proportions import binomial as binomial
    from symbayes.analyses.proportions import proportions as proportions
    from symbayes.cli.entries import handout as handout
    from symbayes.cli.entries import verify as verify
    from symbayes.report import Quantity as Quantity
    from symbayes.report import Report as Report

# Each name is imported when it is first used, so that `--help` does not wait for SymPy.
_HOMES = {
    "Quantity": "report",
    "Report": "report",
    "laplace": "analyses.laplace",
    "posterior": "analyses.posterior",
    "ttest": "analyses.ttest",
    "correlation": "analyses.correlation",
    "regression": "analyses.regression",
    "anova": "analyses.anova",
    "table": "analyses.table",
    "multinomial": "analyses.counts",
    "mcnemar": "analyses.counts",
    "rates": "analyses.counts",
    "classical": "analyses.classical",
    "verify": "cli.entries",
    "handout": "cli.entries",
    "batch": "analyses.batch",
    "sweep": "analyses.sweep",
    "sequential": "analyses.sequential",
    "design": "analyses.design",
    "binomial": "analyses.proportions",
    "compare": "analyses.compare",
    "diagnostic": "analyses.diagnostic",
    "odds": "analyses.diagnostic",
    "proportions": "analyses.proportions",
}
__all__ = ["InputError", "OutOfReach"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'symbayes' has no attribute {name!r}")
    return getattr(import_module(f"symbayes.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
