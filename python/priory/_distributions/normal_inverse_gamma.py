"""The joint distribution of a normal mean and variance."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, NamedTuple, overload

from numpy.typing import ArrayLike

from priory._distributions.base import Parameter, exponential
from priory._distributions.conjugate import Conjugate, Evidence
from priory._distributions.gamma import InverseGamma
from priory._distributions.observations import summarise, uses_observations
from priory._distributions.student_t import StudentT
from priory._extras import require
from priory._typing import Floats, Seed, Size

if TYPE_CHECKING:
    import pandas as pd


class MeanAndVariance(NamedTuple):
    """A value for each of the two unknowns."""

    mean: Floats
    variance: Floats


class NormalInverseGamma(Conjugate, family=True):
    """A variance that is InverseGamma(alpha, scale), and a mean that is N(mu, variance/kappa).

    Examples:
        >>> scores = pr.NormalInverseGamma.jeffreys().update(mean=75, sd=10, n=30)
        >>> scores.marginal("mean")
        StudentT(df=29, mu=75, scale=1.825741858)
    """

    __slots__ = ()
    mu = Parameter("The centre of the mean.")
    kappa = Parameter("The number of observations that `mu` is worth.")
    alpha = Parameter("The variance's shape.")
    scale = Parameter("The variance's scale.")

    def __init__(
        self, mu: ArrayLike, *, kappa: ArrayLike, alpha: ArrayLike, scale: ArrayLike
    ) -> None:
        self._batch = self._family.members(mu, kappa, alpha, scale)

    @classmethod
    def jeffreys(cls) -> NormalInverseGamma:
        """Return the improper prior 1/variance, whose intervals are the classical ones."""
        return cls._improper(0.0, 0.0, -0.5, 0.0)

    def update(
        self,
        observations: ArrayLike | None = None,
        /,
        *,
        mean: ArrayLike | None = None,
        sd: ArrayLike | None = None,
        n: ArrayLike | None = None,
        axis: int | None = None,
    ) -> NormalInverseGamma:
        """Return the posterior after normal data.

        Args:
            observations: Values.
            mean: The sample mean. It may be NaN where `n` is 0.
            sd: The sample sd, with divisor n − 1. It may be NaN where `n` is 0 or 1.
            n: The number of values.
            axis: Where the observations lie, if they or the prior have other axes.
        """
        return self._updated(self._data(observations, mean, sd, n, axis))

    def predictive(self) -> StudentT:
        """Return the distribution of one further value."""
        predictive: StudentT = self._derive("predictive")
        return predictive

    def _data(
        self,
        observations: Any = None,
        mean: Any = None,
        sd: Any = None,
        n: Any = None,
        axis: int | None = None,
    ) -> Evidence:
        if uses_observations(observations, axis, mean=mean, sd=sd, n=n):
            summaries = summarise(self, observations, axis)
            return Evidence((summaries.mean, summaries.sd, summaries.n))
        return Evidence((mean, sd, n))

    @overload
    def marginal(self, of: Literal["mean"]) -> StudentT: ...
    @overload
    def marginal(self, of: Literal["variance"]) -> InverseGamma: ...
    def marginal(self, of: str) -> Any:
        """Return the distribution of the `"mean"` or of the `"variance"` alone."""
        if of not in MeanAndVariance._fields:
            raise ValueError(f"the marginals are 'mean' and 'variance', not {of!r}")
        return self._marginal(self._derive(f"marginal_{of}"))

    def logpdf(self, mean: ArrayLike, variance: ArrayLike) -> Floats:
        """Return the logarithm of the joint density."""
        return self._batch.apply("logpdf", mean, variance)

    def pdf(self, mean: ArrayLike, variance: ArrayLike) -> Floats:
        """Return the joint density."""
        return exponential(self.logpdf(mean, variance))

    def mean(self) -> MeanAndVariance:
        """Return the mean of each unknown."""
        return MeanAndVariance(self.marginal("mean").mean(), self.marginal("variance").mean())

    def var(self) -> MeanAndVariance:
        """Return the variance of each unknown."""
        return MeanAndVariance(self.marginal("mean").var(), self.marginal("variance").var())

    def std(self) -> MeanAndVariance:
        """Return the sd of each unknown."""
        return MeanAndVariance(self.marginal("mean").std(), self.marginal("variance").std())

    def mode(self) -> MeanAndVariance:
        """Return where the joint density is highest."""
        return MeanAndVariance(*self._batch.apply("mode"))

    def sample(
        self, size: Size = None, *, rng: Seed = None, progress: bool = True
    ) -> MeanAndVariance:
        """Draw `(mean, variance)`, each of shape `size + batch_shape`."""
        drawn: Any = super().sample(size, rng=rng, progress=progress)
        return MeanAndVariance(*drawn)

    def summary(self, prob: float = 0.95) -> pd.DataFrame:
        """Return the summaries of the two marginals."""
        import pandas as pd

        mean, variance = self.marginal("mean"), self.marginal("variance")
        table = pd.concat({"mean": mean.summary(prob), "variance": variance.summary(prob)})
        return table if self.batch_shape else table.droplevel(1)

    def to_scipy(self) -> Any:
        """Return the same distribution as a frozen one from `scipy.stats`."""
        self._batch.require_proper()
        stats = require("scipy.stats", "scipy")
        return stats.normal_inverse_gamma(self.mu, self.kappa, self.alpha, self.scale)
