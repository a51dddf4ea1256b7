"""The normal distribution."""

from __future__ import annotations

import math
from typing import Any

from numpy.typing import ArrayLike

from priory._distributions.base import Parameter
from priory._distributions.conjugate import Conjugate, Evidence
from priory._distributions.observations import exactly_one, summarise, uses_observations
from priory._distributions.univariate import Elicitable


class Normal(Elicitable, Conjugate, family=True):
    """A mean, with a normal density. Pass either `sd` or `var`.

    Examples:
        >>> pr.Normal(70, sd=5).update(mean=75, n=30, known_sd=10)
        Normal(mu=74.41176471, sd=1.714985851)
    """

    __slots__ = ()
    mu = Parameter("The mean.")
    sd = Parameter("The standard deviation.")

    def __init__(
        self, mu: ArrayLike, *, sd: ArrayLike | None = None, var: ArrayLike | None = None
    ) -> None:
        if (sd is None) == (var is None):
            exactly_one(sd=sd, var=var)
        if var is None:
            self._batch = self._family.members(mu, sd)
        else:
            self._batch = self._family.construct("from_var", mu, var)

    @classmethod
    def jeffreys(cls) -> Normal:
        """Return Jeffreys' prior for a mean, which is improper: flat."""
        return cls._improper(0.0, math.inf)

    @classmethod
    def empirical(cls, *, mean: ArrayLike, known_sd: ArrayLike, n: ArrayLike = 1) -> Normal:
        """Return the prior that best explains many groups' means, as `Beta.empirical` does."""
        cls(0, sd=1).update(mean=mean, n=n, known_sd=known_sd)
        return cls._empirical(mean, n, known_sd)

    def update(
        self,
        observations: ArrayLike | None = None,
        /,
        *,
        known_sd: ArrayLike,
        mean: ArrayLike | None = None,
        n: ArrayLike | None = None,
        axis: int | None = None,
    ) -> Normal:
        """Return the posterior after normal data whose sd is known.

        Where the sd is not known, use `NormalInverseGamma`.

        Args:
            observations: Values.
            known_sd: The sd of one observation, not that of their mean.
            mean: The sample mean, with `n`. It may be NaN where `n` is 0.
            n: The number of values.
            axis: Where the observations lie, if they or the prior have other axes.
        """
        data = self._data(observations, known_sd, mean, n, axis)
        return self._updated(Evidence(data.arguments[:3]))

    def predictive(self, *, known_sd: ArrayLike) -> Normal:
        """Return the distribution of one further value."""
        predictive: Normal = self._derive("predictive", known_sd)
        return predictive

    def _data(
        self,
        observations: Any = None,
        known_sd: Any = None,
        mean: Any = None,
        n: Any = None,
        axis: int | None = None,
    ) -> Evidence:
        if uses_observations(observations, axis, mean=mean, n=n):
            summaries = summarise(self, observations, axis, known_sd=known_sd)
            arguments = (summaries.mean, summaries.n, known_sd, summaries.sd)
            return Evidence(arguments, evidence="_observed")
        return Evidence((mean, n, known_sd))

    def _to_scipy(self, stats: Any) -> Any:
        return stats.norm(self.mu, self.sd)
