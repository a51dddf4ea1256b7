"""The distributions of a covariance matrix and of its inverse."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priory._distributions.base import Parameter, exponential
from priory._distributions.conjugate import Conjugate, Evidence
from priory._distributions.multivariate_normal import MultivariateT
from priory._distributions.observations import uses_observations
from priory._distributions.vector import Multivariate
from priory._typing import Floats


class PositiveDefinite(Multivariate):
    """A distribution of symmetric positive definite matrices, with SciPy's parameters."""

    __slots__ = ()
    df = Parameter("The degrees of freedom, which are above the side less one.")
    scale = Parameter("The scale matrix, along the last two axes.")

    def __init__(self, df: ArrayLike, *, scale: ArrayLike) -> None:
        self._batch = self._family.members(df, scale)

    def logpdf(self, x: ArrayLike) -> Floats:
        """Return the logarithm of the density, at matrices along the last two axes."""
        return self._batch.apply("logpdf", x)

    def pdf(self, x: ArrayLike) -> Floats:
        """Return the density."""
        return exponential(self.logpdf(x))

    def mean(self) -> Floats:
        """Return the mean matrix, which is not finite where it does not exist."""
        return self._batch.apply("mean")

    def mode(self) -> Floats:
        """Return where the density is highest, or NaN where it is unbounded."""
        return self._batch.apply("mode")

    def var(self) -> Floats:
        """Return each entry's variance."""
        return self._batch.apply("var")

    def std(self) -> Floats:
        """Return each entry's sd."""
        return np.sqrt(self.var())


class Wishart(PositiveDefinite, family=True):
    """A precision matrix, whose mean is `df` times `scale`.

    Examples:
        >>> pr.Wishart(4, scale=[[1, 0], [0, 4]]).inverse()
        InverseWishart(df=4, scale=[[1, 0], [0, 0.25]])
    """

    __slots__ = ()

    def inverse(self) -> InverseWishart:
        """Return the distribution of the inverse matrix."""
        inverse: InverseWishart = self._derive("inverse")
        return inverse

    def _to_scipy(self, stats: Any) -> Any:
        return stats.wishart(self.df, self.scale)


class InverseWishart(PositiveDefinite, Conjugate, family=True):
    """A covariance matrix, whose mean is `scale` over df − side − 1.

    Examples:
        >>> pr.InverseWishart(4, scale=[[1, 0], [0, 1]]).update([[1, 2]], known_mean=[0, 0])
        InverseWishart(df=5, scale=[[2, 2], [2, 5]])
    """

    __slots__ = ()

    @classmethod
    def jeffreys(cls, dimension: int) -> InverseWishart:
        """Return Jeffreys' prior for a covariance, which is improper: det^(−(side + 1)/2)."""
        return cls._improper(0.0, np.zeros((dimension, dimension)))

    def inverse(self) -> Wishart:
        """Return the distribution of the inverse matrix."""
        inverse: Wishart = self._derive("inverse")
        return inverse

    def update(
        self,
        observations: ArrayLike | None = None,
        /,
        *,
        known_mean: ArrayLike | None = None,
        scatter: ArrayLike | None = None,
        n: ArrayLike | None = None,
        axis: int | None = None,
    ) -> InverseWishart:
        """Return the posterior after normal rows whose mean is known.

        Args:
            observations: Rows, with `known_mean`.
            known_mean: The mean of the distribution that the rows come from.
            scatter: The sum of the outer products of deviations from the known mean, with `n`.
            n: The number of rows.
            axis: Where the rows lie, if they or the prior have other batch axes.
        """
        return self._updated(self._data(observations, known_mean, scatter, n, axis))

    def _data(
        self,
        observations: Any = None,
        known_mean: Any = None,
        scatter: Any = None,
        n: Any = None,
        axis: int | None = None,
    ) -> Evidence:
        if uses_observations(observations, axis, scatter=scatter, n=n):
            arguments = (*self._summarise_rows(observations, axis), known_mean)
            return Evidence(arguments, "_observed", "_observed")
        if known_mean is not None:
            raise TypeError("known_mean= goes with observations; scatter= is already about it")
        return Evidence((scatter, n))

    def predictive(self, *, known_mean: ArrayLike) -> MultivariateT:
        """Return the distribution of one further row."""
        predictive: MultivariateT = self._derive("predictive", known_mean)
        return predictive

    def _to_scipy(self, stats: Any) -> Any:
        return stats.invwishart(self.df, self.scale)
