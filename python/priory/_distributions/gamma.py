"""The gamma distribution and its reciprocal."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priory import _core
from priory._distributions.base import Parameter
from priory._distributions.conjugate import Conjugate, Evidence
from priory._distributions.counts import NegativeBinomial
from priory._distributions.observations import (
    exactly_one,
    observation_axis,
    summarise,
    uses_observations,
)
from priory._distributions.student_t import StudentT
from priory._distributions.univariate import Elicitable
from priory._typing import Floats


class Gamma(Elicitable, Conjugate, family=True):
    """A rate, with density proportional to x^(alpha − 1) exp(−rate x).

    Pass either `rate` or its reciprocal `scale`.

    Examples:
        >>> pr.Gamma(942, rate=1950).update(count=556, exposure=1067)
        Gamma(alpha=1498, rate=3017)
    """

    __slots__ = ()
    alpha = Parameter("The shape, which counts events.")
    rate = Parameter("The rate, which adds up exposure.")

    def __init__(
        self, alpha: ArrayLike, *, rate: ArrayLike | None = None, scale: ArrayLike | None = None
    ) -> None:
        if (rate is None) == (scale is None):
            exactly_one(rate=rate, scale=scale)
        if scale is None:
            self._batch = self._family.members(alpha, rate)
        else:
            self._batch = self._family.construct("from_scale", alpha, scale)

    @property
    def scale(self) -> Floats:
        """The reciprocal of the rate."""
        return self._batch.apply("scale")

    @classmethod
    def jeffreys(cls) -> Gamma:
        """Return Jeffreys' prior for a Poisson rate, which is improper: x^(−1/2)."""
        return cls._improper(0.5, 0.0)

    @classmethod
    def exponential(cls, *, rate: ArrayLike) -> Gamma:
        """Return the exponential distribution."""
        return cls(1.0, rate=rate)

    @classmethod
    def chi_square(cls, df: ArrayLike) -> Gamma:
        """Return the chi-square distribution."""
        return cls._construct("chi_square", df)

    @classmethod
    def empirical(cls, *, count: ArrayLike, exposure: ArrayLike) -> Gamma:
        """Return the prior that best explains many groups' counts, as `Beta.empirical` does."""
        cls(1, rate=1).update(count=count, exposure=exposure)
        return cls._empirical(count, exposure)

    def inverse(self) -> InverseGamma:
        """Return the distribution of 1/X."""
        inverse: InverseGamma = self._derive("inverse")
        return inverse

    def update(
        self,
        observations: ArrayLike | None = None,
        /,
        *,
        count: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
        axis: int | None = None,
    ) -> Gamma:
        """Return the posterior after Poisson data.

        Args:
            observations: Counts, each over one unit of exposure.
            count: The total number of events.
            exposure: The total time or size in which they were counted.
            axis: Where the observations lie, if they or the prior have other axes.
        """
        return self._updated(self._data(observations, count, exposure, axis))

    def log_evidence(self, *observations: Any, **data: Any) -> Floats:
        """Return the log marginal probability of the observations, or of their total `count`."""
        of_total = super().log_evidence(*observations, **data)
        if not observations or observations[0] is None:
            return of_total
        counts = np.atleast_1d(_core.as_floats(observations[0], "observations"))
        axis = observation_axis(self, counts.shape, data.get("axis"))
        return of_total + _core.ln_allocation(counts, axis)

    def predictive(self, *, exposure: ArrayLike) -> NegativeBinomial:
        """Return the distribution of the number of events in a further exposure."""
        predictive: NegativeBinomial = self._derive("predictive", exposure)
        return predictive

    def _data(
        self,
        observations: Any = None,
        count: Any = None,
        exposure: Any = None,
        axis: int | None = None,
    ) -> Evidence:
        if uses_observations(observations, axis, count=count, exposure=exposure):
            summaries = summarise(self, observations, axis, "count")
            return Evidence((summaries.sum, summaries.n))
        return Evidence((count, exposure))

    def _to_scipy(self, stats: Any) -> Any:
        return stats.gamma(self.alpha, scale=self.scale)


class InverseGamma(Elicitable, Conjugate, family=True):
    """A variance, with density proportional to x^(−alpha − 1) exp(−scale/x).

    Examples:
        >>> pr.InverseGamma(2, scale=3).update([1.0, 5.0], known_mean=2)
        InverseGamma(alpha=3, scale=8)
    """

    __slots__ = ()
    alpha = Parameter("The shape, which counts half of each observation.")
    scale = Parameter("The scale, which adds up half of each squared deviation.")

    def __init__(self, alpha: ArrayLike, *, scale: ArrayLike) -> None:
        self._batch = self._family.members(alpha, scale)

    @classmethod
    def jeffreys(cls) -> InverseGamma:
        """Return Jeffreys' prior for a variance, which is improper: 1/x."""
        return cls._improper(0.0, 0.0)

    @classmethod
    def inverse_chi_square(cls, df: ArrayLike, *, variance: ArrayLike) -> InverseGamma:
        """Return the prior that is worth `df` observations with this variance."""
        return cls._construct("inverse_chi_square", df, variance)

    def inverse(self) -> Gamma:
        """Return the distribution of 1/X."""
        inverse: Gamma = self._derive("inverse")
        return inverse

    def update(
        self,
        observations: ArrayLike | None = None,
        /,
        *,
        known_mean: ArrayLike | None = None,
        sum_squares: ArrayLike | None = None,
        n: ArrayLike | None = None,
        axis: int | None = None,
    ) -> InverseGamma:
        """Return the posterior after normal data whose mean is known.

        Args:
            observations: Values, with `known_mean`.
            known_mean: The mean of the distribution that the observations come from.
            sum_squares: The sum of squared deviations from the known mean, with `n`.
            n: The number of values.
            axis: Where the observations lie, if they or the prior have other axes.
        """
        return self._updated(self._data(observations, known_mean, sum_squares, n, axis))

    def predictive(self, *, known_mean: ArrayLike) -> StudentT:
        """Return the distribution of one further value."""
        predictive: StudentT = self._derive("predictive", known_mean)
        return predictive

    def _data(
        self,
        observations: Any = None,
        known_mean: Any = None,
        sum_squares: Any = None,
        n: Any = None,
        axis: int | None = None,
    ) -> Evidence:
        if uses_observations(observations, axis, sum_squares=sum_squares, n=n):
            summaries = summarise(self, observations, axis, known_mean=known_mean)
            arguments = (summaries.mean, summaries.sd, summaries.n, known_mean)
            return Evidence(arguments, "_observed", "_observed")
        if known_mean is not None:
            raise TypeError("known_mean= goes with observations; sum_squares= is already about it")
        return Evidence((sum_squares, n))

    def _to_scipy(self, stats: Any) -> Any:
        return stats.invgamma(self.alpha, scale=self.scale)
