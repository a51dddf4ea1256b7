"""The Dirichlet distribution, and its predictive."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priory._core import as_floats
from priory._distributions.base import Parameter, exponential
from priory._distributions.beta import Beta
from priory._distributions.conjugate import Conjugate, Evidence
from priory._distributions.counts import BetaBinomial, as_integers
from priory._distributions.observations import exactly_one, observation_axis
from priory._distributions.vector import Vector
from priory._typing import Floats, Seed, Size


class Dirichlet(Vector, Conjugate, family=True):
    """Shares that sum to one, with density proportional to the product of x^(alpha − 1).

    Examples:
        >>> pr.Dirichlet([1, 1, 1]).update(counts=[556, 511, 40]).marginal()
        Beta(alpha=[557, 512, 41], beta=[553, 598, 1069])
    """

    __slots__ = ()
    alpha = Parameter("A shape for each category, along the last axis.")

    def __init__(self, alpha: ArrayLike) -> None:
        self._batch = self._family.members(alpha)

    @classmethod
    def jeffreys(cls, dimension: int) -> Dirichlet:
        """Return Jeffreys' prior for so many categories, whose shapes are all 1/2."""
        return cls(np.full(dimension, 0.5))

    @classmethod
    def empirical(cls, *, counts: ArrayLike) -> Dirichlet:
        """Return the prior that best explains each group's row of counts, as for a `Beta`."""
        table = as_floats(counts, "counts")
        if table.ndim != 2:
            raise ValueError(
                f"counts must have a row for each group, but its shape is {table.shape}"
            )
        cls.jeffreys(table.shape[1]).update(counts=table)
        return cls._empirical(*table.T)

    def update(
        self,
        *,
        counts: ArrayLike | None = None,
        codes: ArrayLike | None = None,
        axis: int | None = None,
    ) -> Dirichlet:
        """Return the posterior after multinomial data.

        Args:
            counts: How often each category occurred, along the last axis.
            codes: The category of each observation, counted from 0.
            axis: Where the codes lie, if they or the prior have other axes.
        """
        return self._updated(self._data(counts=counts, codes=codes, axis=axis))

    def _data(self, *, counts: Any = None, codes: Any = None, axis: int | None = None) -> Evidence:
        exactly_one(counts=counts, codes=codes)
        if codes is None:
            if axis is not None:
                raise TypeError("axis= applies to codes; counts lie along the last axis")
            return Evidence((counts,))
        values, width = np.atleast_1d(as_floats(codes, "codes")), self.dimension
        valid = (values >= 0) & (values < width) & (values == np.floor(values))
        if not valid.all():
            position = tuple(int(k) for k in np.unravel_index(np.argmin(valid), values.shape))
            raise ValueError(
                f"codes must be whole numbers from 0 to {width - 1}, but one is "
                f"{values[position]:g} at position {position if values.ndim > 1 else position[0]}"
            )
        values = np.moveaxis(values, observation_axis(self, values.shape, axis), -1)
        offsets = width * np.arange(np.prod(values.shape[:-1], dtype=int)).reshape(
            values.shape[:-1]
        )
        cells = (values.astype(np.intp) + offsets[..., None]).ravel()
        tally = np.bincount(cells, minlength=offsets.size * width).reshape(*offsets.shape, width)
        return Evidence((tally,), evidence="_observed")

    def predictive(self, *, trials: ArrayLike) -> DirichletMultinomial:
        """Return the distribution of the counts in further trials."""
        predictive: DirichletMultinomial = self._derive("predictive", trials)
        return predictive

    def marginal(self) -> Beta:
        """Return each share's beta distribution, along a further batch axis."""
        marginal: Beta = self._marginal(Beta(self.alpha, self._batch.apply("others")))
        return marginal

    def logpdf(self, x: ArrayLike) -> Floats:
        """Return the logarithm of the density, at shares along the last axis."""
        return self._batch.apply("logpdf", x)

    def pdf(self, x: ArrayLike) -> Floats:
        """Return the density."""
        return exponential(self.logpdf(x))

    def cov(self) -> Floats:
        """Return the covariance of the shares."""
        return self._batch.apply("cov")

    def mode(self) -> Floats:
        """Return where the density is highest, or NaN if a shape is below 1 or all are 1."""
        return self._batch.apply("mode")

    def _to_scipy(self, stats: Any) -> Any:
        return stats.dirichlet(self.alpha)


class DirichletMultinomial(Vector, family=True):
    """The count of each category in `trials`, where their chances are Dirichlet(alpha).

    Examples:
        >>> round(pr.Dirichlet([1, 1, 1]).predictive(trials=2).pmf([1, 1, 0]), 6)
        0.166667
    """

    __slots__ = ()
    trials = Parameter("The number of trials.")
    alpha = Parameter("A shape for each category, along the last axis.")

    def __init__(self, trials: ArrayLike, *, alpha: ArrayLike) -> None:
        self._batch = self._family.members(trials, alpha)

    def marginal(self) -> BetaBinomial:
        """Return each count's distribution, along a further batch axis."""
        shares, trials = Dirichlet(self.alpha).marginal(), np.asarray(self.trials)[..., None]
        marginal: BetaBinomial = self._marginal(shares.predictive(trials=trials))
        return marginal

    def logpmf(self, x: ArrayLike) -> Floats:
        """Return the log probability of counts along the last axis."""
        return self._batch.apply("logpmf", x)

    def pmf(self, x: ArrayLike) -> Floats:
        """Return the probability of counts along the last axis."""
        return exponential(self.logpmf(x))

    def cov(self) -> Floats:
        """Return the covariance of the counts."""
        return self._batch.apply("cov")

    def sample(self, size: Size = None, *, rng: Seed = None, progress: bool = True) -> Any:
        """Draw integers, in an array of shape `size + batch_shape + (dimension,)`."""
        return as_integers(super().sample(size, rng=rng, progress=progress))

    def _to_scipy(self, stats: Any) -> Any:
        return stats.dirichlet_multinomial(self.alpha, int(self.trials))
