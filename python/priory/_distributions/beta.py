"""The beta distribution."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike

from priory._core import as_floats
from priory._distributions.base import Parameter
from priory._distributions.conjugate import Conjugate, Evidence
from priory._distributions.counts import BetaBinomial
from priory._distributions.observations import exactly_one, summarise, uses_observations
from priory._distributions.univariate import Elicitable


class Beta(Elicitable, Conjugate, family=True):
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

    @classmethod
    def empirical(
        cls,
        *,
        successes: ArrayLike,
        trials: ArrayLike | None = None,
        failures: ArrayLike | None = None,
    ) -> Beta:
        """Return the prior that best explains many groups' counts, by empirical Bayes.

        It maximises their marginal likelihood times a penalty that keeps it from a single point
        (Chung et al. 2013), and is never worth more trials than all the groups have together.
        """
        cls(1, 1).update(successes=successes, trials=trials, failures=failures)
        if failures is None:
            failures = as_floats(trials, "trials") - as_floats(successes, "successes")
        return cls._empirical(successes, failures)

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
        return self._updated(self._data(observations, successes, trials, failures, axis))

    def predictive(self, *, trials: ArrayLike) -> BetaBinomial:
        """Return the distribution of the number of successes in further trials."""
        predictive: BetaBinomial = self._derive("predictive", trials)
        return predictive

    def _data(
        self,
        observations: Any = None,
        successes: Any = None,
        trials: Any = None,
        failures: Any = None,
        axis: int | None = None,
    ) -> Evidence:
        if uses_observations(
            observations, axis, successes=successes, trials=trials, failures=failures
        ):
            summaries = summarise(self, observations, axis, "binary")
            return Evidence((summaries.sum, summaries.n), evidence="_observed")
        if (trials is None) == (failures is None):
            exactly_one(trials=trials, failures=failures)
        if failures is None:
            return Evidence((successes, trials))
        return Evidence((successes, failures), "_failures", "_failures")

    def _to_scipy(self, stats: Any) -> Any:
        return stats.beta(self.alpha, self.beta)
