"""The symbols and functions that derivations are written in.

SymPy's own factorial, gamma and binomial expand as soon as they meet a number, so 10⁹! would never
return and 1!·29! would not stay on the page. These stand still until an arithmetic evaluates them.
Integrals and sums over parameters are SymPy's `Integral` and `Sum`, on which `doit` is never called.
"""

from symbayes.notation.functions import *  # noqa: F403
from symbayes.notation.structure import *  # noqa: F403
from symbayes.notation.symbols import *  # noqa: F403
