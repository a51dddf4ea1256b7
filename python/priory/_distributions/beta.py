"""The beta distribution."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike

from priory._distributions.base import Parameter
from priory._distributions.observations import exactly_one, summarise, uses_observations
from priory._distributions.univariate import Continuous


class Beta(Continuous, family=True):
    """A proportion, with density proportional to x^(alpha − 1) (1 − x)^(beta − 1).

    Examples:
        >>> poll = pr.Beta(942, 1008).update(successes=556, trials=1067)
        >>> poll
        Beta(alpha=1498, beta=1519)
        >>> round(poll.sf(0.5), 5)
        0.35109
    """

    __slots__ = ()
    alpha = Parameter("The first shape, which counts successes.")
    beta = Parameter("The second shape, which counts failures.")

    def __init__(self, alpha: ArrayLike, beta: ArrayLike) -> None:
        self._batch = self._family.members(alpha, beta)

    @classmethod
    def jeffreys(cls) -> Beta:
        """Return Jeffreys' prior for a proportion, Beta(1/2, 1/2)."""
        return cls(0.5, 0.5)

    def update(
        self,
        observations: ArrayLike | None = None,
        /,
        *,
        successes: ArrayLike | None = None,
        trials: ArrayLike | None = None,
        failures: ArrayLike | None = None,
        axis: int | None = None,
    ) -> Beta:
        """Return the posterior after binomial data.

        Args:
            observations: Outcomes, as 0 and 1 or as booleans.
            successes: The number of successes, with either `trials` or `failures`.
            trials: The number of trials.
            failures: The number of failures.
            axis: Where the observations lie, if they or the prior have other axes.
        """
        data = self._data(observations, successes, trials, failures, axis)
        posterior: Beta = self._derive("update" + data[0], *data[1:])
        return posterior

    def _data(
        self,
        observations: Any = None,
        successes: Any = None,
        trials: Any = None,
        failures: Any = None,
        axis: int | None = None,
    ) -> tuple[Any, ...]:
        if uses_observations(
            observations, axis, successes=successes, trials=trials, failures=failures
        ):
            summaries = summarise(self, observations, axis, "binary")
            return "", summaries.sum, summaries.n
        if (trials is None) == (failures is None):
            exactly_one(trials=trials, failures=failures)
        return ("", successes, trials) if failures is None else ("_failures", successes, failures)

    def _to_scipy(self, stats: Any) -> Any:
        return stats.beta(self.alpha, self.beta)
