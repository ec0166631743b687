"""The identities that remove an integral or a sum, in the order in which they are tried.

A rule looks at the form of an integrand and yields each rewriting that it can offer. A new one is a file
here and a line in `RULES`.
"""

from symbayes.derive.rules import (
    arctangent,
    beta,
    constraints,
    dirichlet,
    expansion,
    gamma,
    gaussian,
    kinks,
    multivariate_gaussian,
    non_centring,
    order,
    polynomial,
    power,
    scale_mixture,
    sums,
    symmetry,
    termwise,
)
from symbayes.derive.term import Rule

RULES: tuple[Rule, ...] = (
    sums.listed,
    non_centring.standardised,
    symmetry.exchangeable,
    constraints.as_limits,
    dirichlet.integral,
    multivariate_gaussian.integral,
    gaussian.whole_line,
    beta.integral,
    gamma.integral,
    power.integral,
    gamma.exponential,
    arctangent.integral,
    order.series,
    termwise.few_terms,
    polynomial.antiderivative,
    expansion.moments,
    dirichlet.stick_breaking,
    kinks.cases,
    kinks.poles,
    scale_mixture.student,
    termwise.many_terms,
    gaussian.truncated,
    gamma.incomplete,
    beta.incomplete,
    sums.over_range,
)
