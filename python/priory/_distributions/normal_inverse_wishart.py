"""The joint distribution of a normal vector's mean and covariance."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from priory._distributions.base import Parameter, exponential
from priory._distributions.conjugate import Conjugate, Evidence
from priory._distributions.multivariate_normal import MultivariateT
from priory._distributions.observations import uses_observations
from priory._distributions.vector import Multivariate
from priory._distributions.wishart import InverseWishart
from priory._typing import Floats, Seed, Size


class MeanAndCov(NamedTuple):
    """A value for each of the two unknowns."""

    mean: Floats
    cov: Floats


class NormalInverseWishart(Multivariate, Conjugate, family=True):
    """A covariance that is InverseWishart(df, scale), and a mean that is N(mu, cov/kappa).

    Examples:
        >>> rows = [[0, 0], [1, 0], [0, 2], [3, 2]]
        >>> pr.NormalInverseWishart.jeffreys(2).update(rows)
        NormalInverseWishart(mu=[1, 1], kappa=4, df=3, scale=[[6, 2], [2, 4]])
    """

    __slots__ = ()
    mu = Parameter("The centre of the mean, along the last axis.")
    kappa = Parameter("The number of rows that `mu` is worth.")
    df = Parameter("The covariance's degrees of freedom.")
    scale = Parameter("The covariance's scale matrix, along the last two axes.")

    def __init__(self, mu: ArrayLike, *, kappa: ArrayLike, df: ArrayLike, scale: ArrayLike) -> None:
        self._batch = self._family.members(mu, kappa, df, scale)

    @classmethod
    def jeffreys(cls, dimension: int) -> NormalInverseWishart:
        """Return the improper prior that is flat in the mean, and Jeffreys' for the covariance."""
        return cls._improper(np.zeros(dimension), 0.0, -1.0, np.zeros((dimension, dimension)))

    def update(
        self,
        observations: ArrayLike | None = None,
        /,
        *,
        mean: ArrayLike | None = None,
        cov: ArrayLike | None = None,
        n: ArrayLike | None = None,
        axis: int | None = None,
    ) -> NormalInverseWishart:
        """Return the posterior after normal rows.

        Args:
            observations: Rows.
            mean: The sample mean. It may be NaN where `n` is 0.
            cov: The sample covariance, with divisor n − 1. It may be NaN where `n` is 0 or 1.
            n: The number of rows.
            axis: Where the rows lie, if they or the prior have other batch axes.
        """
        return self._updated(self._data(observations, mean, cov, n, axis))

    def _data(
        self,
        observations: Any = None,
        mean: Any = None,
        cov: Any = None,
        n: Any = None,
        axis: int | None = None,
    ) -> Evidence:
        if uses_observations(observations, axis, mean=mean, cov=cov, n=n):
            return Evidence(self._summarise_rows(observations, axis))
        return Evidence((mean, cov, n))

    def predictive(self) -> MultivariateT:
        """Return the distribution of one further row."""
        predictive: MultivariateT = self._derive("predictive")
        return predictive

    @overload
    def marginal(self, of: Literal["mean"]) -> MultivariateT: ...
    @overload
    def marginal(self, of: Literal["cov"]) -> InverseWishart: ...
    def marginal(self, of: str) -> Any:
        """Return the distribution of the `"mean"` or of the `"cov"` alone."""
        if of not in MeanAndCov._fields:
            raise ValueError(f"the marginals are 'mean' and 'cov', not {of!r}")
        self._batch.require_proper()
        if of == "mean":
            return self._derive("marginal_mean")
        return InverseWishart(self.df, scale=self.scale)

    def logpdf(self, mean: ArrayLike, cov: ArrayLike) -> Floats:
        """Return the logarithm of the joint density."""
        return self._batch.apply("logpdf", mean, cov)

    def pdf(self, mean: ArrayLike, cov: ArrayLike) -> Floats:
        """Return the joint density."""
        return exponential(self.logpdf(mean, cov))

    def mean(self) -> MeanAndCov:
        """Return the mean of each unknown."""
        return MeanAndCov(self.marginal("mean").mean(), self.marginal("cov").mean())

    def sample(self, size: Size = None, *, rng: Seed = None, progress: bool = True) -> MeanAndCov:
        """Draw `(mean, cov)`, whose shapes begin with `size + batch_shape`."""
        drawn: Any = super().sample(size, rng=rng, progress=progress)
        return MeanAndCov(*drawn)
