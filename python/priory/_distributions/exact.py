"""The distributions that a linear model's exact posterior is made of."""

from priory._distributions.base import Parameter, show
from priory._distributions.univariate import Continuous


class NormalMixture(Continuous, family=True):
    """A marginal that is normal given the variance, with a component for each quadrature node.

    Its probabilities are accurate to about 1e-20 in absolute terms.
    """

    __slots__ = ()
    weights = Parameter("Each component's probability, along the last axis.")
    means = Parameter("Each component's mean.")
    sds = Parameter("Each component's sd.")

    def __repr__(self) -> str:
        return _by_moments(self)


class ResidualSd(Continuous, family=True):
    """The posterior of a linear model's residual sd."""

    __slots__ = ()

    def __repr__(self) -> str:
        return _by_moments(self)


def _by_moments(distribution: Continuous) -> str:
    mean, sd = show(distribution.mean()), show(distribution.std())
    return f"<{type(distribution).__name__} with mean {mean} and sd {sd}>"
