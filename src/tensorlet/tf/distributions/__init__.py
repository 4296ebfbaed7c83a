"""`tf.distributions`, which is also `tf.contrib.distributions`."""

from .._namespace import missing_names as _missing_names
from .base import Distribution, kl_divergence
from .continuous import (
    Beta,
    Dirichlet,
    Exponential,
    Gamma,
    Laplace,
    MultivariateNormalDiag,
    Normal,
    Uniform,
)
from .discrete import Bernoulli, Categorical

__getattr__ = _missing_names(__name__)
