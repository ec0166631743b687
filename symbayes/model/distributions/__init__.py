"""The distributions of the model language. A new one is a file here and a line in `FAMILIES`."""

from symbayes.model.distributions.base import Distribution
from symbayes.model.distributions.bernoulli import Bernoulli
from symbayes.model.distributions.beta import Beta
from symbayes.model.distributions.binomial import Binomial
from symbayes.model.distributions.categorical import Categorical
from symbayes.model.distributions.cauchy import Cauchy
from symbayes.model.distributions.density import Density, Mass
from symbayes.model.distributions.dirichlet import Dirichlet
from symbayes.model.distributions.discrete import Discrete
from symbayes.model.distributions.discrete_uniform import DiscreteUniform
from symbayes.model.distributions.exponential import Exponential
from symbayes.model.distributions.fisher_f import FisherF
from symbayes.model.distributions.gamma import Gamma
from symbayes.model.distributions.geometric import Geometric
from symbayes.model.distributions.hypergeometric import DirichletHypergeometric, Hypergeometric
from symbayes.model.distributions.improper import Flat, Reciprocal
from symbayes.model.distributions.inverse_gamma import InverseGamma
from symbayes.model.distributions.log_normal import LogNormal
from symbayes.model.distributions.log_uniform import LogUniform
from symbayes.model.distributions.logistic import Logistic
from symbayes.model.distributions.mixture import Mixture
from symbayes.model.distributions.multinomial import Multinomial
from symbayes.model.distributions.negative_binomial import NegativeBinomial
from symbayes.model.distributions.noncentral_t import NoncentralT
from symbayes.model.distributions.normal import Normal
from symbayes.model.distributions.poisson import Poisson
from symbayes.model.distributions.sample_correlation import SampleCorrelation
from symbayes.model.distributions.stretched_beta import StretchedBeta
from symbayes.model.distributions.student_t import StudentT
from symbayes.model.distributions.truncated import Truncated
from symbayes.model.distributions.uniform import Uniform
from symbayes.model.distributions.weibull import Weibull

_ALL: list[type[Distribution]] = [
    Bernoulli,
    Binomial,
    Categorical,
    Multinomial,
    Poisson,
    Geometric,
    NegativeBinomial,
    Hypergeometric,
    DirichletHypergeometric,
    DiscreteUniform,
    Discrete,
    Uniform,
    LogUniform,
    Beta,
    StretchedBeta,
    Dirichlet,
    Exponential,
    Gamma,
    InverseGamma,
    LogNormal,
    Weibull,
    Normal,
    Cauchy,
    StudentT,
    Logistic,
    NoncentralT,
    FisherF,
    SampleCorrelation,
    Truncated,
    Mixture,
    Density,
    Mass,
    Flat,
    Reciprocal,
]
FAMILIES = {family.__name__: family for family in _ALL}
