"""The predictive distributions of one count."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priory._distributions.base import Parameter
from priory._distributions.univariate import Univariate
from priory._typing import Floats, Seed, Size


def as_integers(draws: Floats) -> Any:
    """Give drawn counts an integer type."""
    is_single = isinstance(draws, float)
    if (draws if is_single else draws.max(initial=0)) >= 2.0**63:
        raise ValueError("a drawn count is too large for a 64-bit integer; use larger units")
    return int(draws) if is_single else draws.astype(np.int64)


class Discrete(Univariate):
    """A distribution on 0, 1, 2, …, whose quantiles are the smallest counts that reach them."""

    __slots__ = ()

    def pmf(self, x: ArrayLike) -> Floats:
        """Return P(X = x)."""
        return self._batch.apply("pmf", x)

    def logpmf(self, x: ArrayLike) -> Floats:
        """Return ln P(X = x)."""
        return self._batch.apply("logpmf", x)

    def sample(self, size: Size = None, *, rng: Seed = None, progress: bool = True) -> Any:
        """Draw integers, in an array of shape `size + batch_shape`."""
        return as_integers(super().sample(size, rng=rng, progress=progress))


class BetaBinomial(Discrete, family=True):
    """The number of successes in `trials`, where their chance is Beta(alpha, beta).

    Examples:
        >>> pr.Beta(20, 30).predictive(trials=100).interval()
        (24.0, 57.0)
    """

    __slots__ = ()
    trials = Parameter("The number of trials.")
    alpha = Parameter("The chance's first shape.")
    beta = Parameter("The chance's second shape.")

    def __init__(self, trials: ArrayLike, *, alpha: ArrayLike, beta: ArrayLike) -> None:
        self._batch = self._family.members(trials, alpha, beta)

    def _to_scipy(self, stats: Any) -> Any:
        return stats.betabinom(np.asarray(self.trials, dtype=np.int64), self.alpha, self.beta)


class NegativeBinomial(Discrete, family=True):
    """A Poisson count whose rate is gamma, with mean `mu` and variance mu + mu²/alpha.

    Examples:
        >>> pr.Gamma(20, rate=4).predictive(exposure=2)
        NegativeBinomial(alpha=20, mu=10)
    """

    __slots__ = ()
    alpha = Parameter("The rate's shape.")
    mu = Parameter("The mean.")

    def __init__(self, alpha: ArrayLike, *, mu: ArrayLike) -> None:
        self._batch = self._family.members(alpha, mu)

    def _to_scipy(self, stats: Any) -> Any:
        return stats.nbinom(self.alpha, self.alpha / (self.alpha + self.mu))
