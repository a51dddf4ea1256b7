"""The multivariate normal and t distributions."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priory._distributions.base import Parameter, exponential
from priory._distributions.conjugate import Conjugate, Evidence
from priory._distributions.normal import Normal
from priory._distributions.observations import uses_observations
from priory._distributions.student_t import StudentT
from priory._distributions.vector import Vector
from priory._typing import Floats


class Elliptical(Vector):
    """A distribution whose density has ellipses for contours."""

    __slots__ = ()
    mu = Parameter("The centre, along the last axis.")

    def logpdf(self, x: ArrayLike) -> Floats:
        """Return the logarithm of the density, at vectors along the last axis."""
        return self._batch.apply("logpdf", x)

    def pdf(self, x: ArrayLike) -> Floats:
        """Return the density."""
        return exponential(self.logpdf(x))

    def mode(self) -> Floats:
        """Return where the density is highest."""
        return self.marginal().mode()


class MultivariateNormal(Elliptical, Conjugate, family=True):
    """A normal vector with mean `mu` and covariance `cov`.

    Examples:
        >>> pr.MultivariateNormal([1, 2], cov=[[4, 1], [1, 9]]).marginal()
        Normal(mu=[1, 2], sd=[2, 3])
    """

    __slots__ = ()
    cov = Parameter("The covariance, along the last two axes.")

    def __init__(self, mu: ArrayLike, *, cov: ArrayLike) -> None:
        self._batch = self._family.members(mu, cov)

    @classmethod
    def jeffreys(cls, dimension: int) -> MultivariateNormal:
        """Return Jeffreys' prior for a mean of this length, which is improper: flat."""
        return cls._improper(np.zeros(dimension), np.diag(np.full(dimension, np.inf)))

    def update(
        self,
        observations: ArrayLike | None = None,
        /,
        *,
        known_cov: ArrayLike,
        mean: ArrayLike | None = None,
        n: ArrayLike | None = None,
        axis: int | None = None,
    ) -> MultivariateNormal:
        """Return the posterior after normal rows whose covariance is known.

        Args:
            observations: Rows.
            known_cov: The covariance of one row, not that of their mean.
            mean: The sample mean, with `n`. It may be NaN where `n` is 0.
            n: The number of rows.
            axis: Where the rows lie, if they or the prior have other batch axes.
        """
        data = self._data(observations, known_cov, mean, n, axis)
        return self._updated(Evidence(data.arguments[:3]))

    def _data(
        self,
        observations: Any = None,
        known_cov: Any = None,
        mean: Any = None,
        n: Any = None,
        axis: int | None = None,
    ) -> Evidence:
        if uses_observations(observations, axis, mean=mean, n=n):
            mean, cov, n = self._summarise_rows(observations, axis)
            return Evidence((mean, n, known_cov, cov), evidence="_observed")
        return Evidence((mean, n, known_cov))

    def predictive(self, *, known_cov: ArrayLike) -> MultivariateNormal:
        """Return the distribution of one further row."""
        predictive: MultivariateNormal = self._derive("predictive", known_cov)
        return predictive

    def marginal(self) -> Normal:
        """Return each entry's normal distribution, along a further batch axis."""
        self._batch.require_proper()
        marginal: Normal = self._marginal(Normal(self.mu, var=np.linalg.diagonal(self.cov)))
        return marginal

    def _to_scipy(self, stats: Any) -> Any:
        return stats.multivariate_normal(self.mu, self.cov)


class MultivariateT(Elliptical, family=True):
    """A t vector, whose covariance is df/(df − 2) times `scale_matrix`.

    Examples:
        >>> pr.MultivariateT(5, mu=[0, 1], scale_matrix=[[4, 1], [1, 9]]).marginal()
        StudentT(df=5, mu=[0, 1], scale=[2, 3])
    """

    __slots__ = ()
    df = Parameter("The degrees of freedom.")
    scale_matrix = Parameter("The scale matrix, along the last two axes.")

    def __init__(self, df: ArrayLike, *, mu: ArrayLike, scale_matrix: ArrayLike) -> None:
        self._batch = self._family.members(df, mu, scale_matrix)

    def marginal(self) -> StudentT:
        """Return each entry's t distribution, along a further batch axis."""
        df = np.asarray(self.df)[..., None] if self.batch_shape else self.df
        scale = np.sqrt(np.linalg.diagonal(self.scale_matrix))
        marginal: StudentT = self._marginal(StudentT(df, mu=self.mu, scale=scale))
        return marginal

    def cov(self) -> Floats:
        """Return the covariance, which is NaN unless `df` is above 2."""
        return self._batch.apply("cov")

    def _to_scipy(self, stats: Any) -> Any:
        return stats.multivariate_t(self.mu, self.scale_matrix, df=self.df)
