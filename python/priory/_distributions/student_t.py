"""Student's t distribution, and its absolute value."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike

from priory._distributions.base import Parameter
from priory._distributions.univariate import Continuous


class StudentT(Continuous, family=True):
    """Student's t distribution, shifted by `mu` and stretched by `scale`.

    Examples:
        >>> round(pr.StudentT(29).ppf(0.975), 6)
        2.04523
    """

    __slots__ = ()
    df = Parameter("The degrees of freedom.")
    mu = Parameter("The centre.")
    scale = Parameter("The scale, which is less than the sd.")

    def __init__(self, df: ArrayLike, *, mu: ArrayLike = 0.0, scale: ArrayLike = 1.0) -> None:
        self._batch = self._family.members(df, mu, scale)

    @classmethod
    def from_moments(cls, *, mean: ArrayLike, sd: ArrayLike, df: ArrayLike) -> StudentT:
        """Return the member with this mean, sd and `df`, which must be above 2."""
        return cls._construct("from_moments", mean, sd, df)

    @classmethod
    def from_interval(
        cls, low: ArrayLike, high: ArrayLike, prob: ArrayLike = 0.95, *, df: ArrayLike
    ) -> StudentT:
        """Return the member with this `df` that has `prob` between `low` and `high`."""
        return cls._construct("from_interval", low, high, prob, df)

    def _to_scipy(self, stats: Any) -> Any:
        return stats.t(self.df, self.mu, self.scale)


class HalfStudentT(Continuous, family=True):
    """The absolute value of a t variable that is centred on zero: a weak prior for an sd.

    Examples:
        >>> round(pr.HalfStudentT(1, scale=5).median(), 12)
        5.0
    """

    __slots__ = ()
    df = Parameter("The degrees of freedom. With 1 it is the half-Cauchy distribution.")
    scale = Parameter("The scale of the t variable.")

    def __init__(self, df: ArrayLike, *, scale: ArrayLike) -> None:
        self._batch = self._family.members(df, scale)

    def _to_scipy(self, stats: Any) -> Any:
        class HalfT(stats.rv_continuous):  # type: ignore[misc]
            def _pdf(self, x: Any, df: Any) -> Any:
                return 2 * stats.t.pdf(x, df)

            def _cdf(self, x: Any, df: Any) -> Any:
                return stats.f.cdf(x * x, 1, df)

            def _sf(self, x: Any, df: Any) -> Any:
                return 2 * stats.t.sf(x, df)

            def _ppf(self, q: Any, df: Any) -> Any:
                return stats.f.ppf(q, 1, df) ** 0.5

            def _isf(self, q: Any, df: Any) -> Any:
                return stats.t.isf(q / 2, df)

        # SciPy has no half-t of its own.
        return HalfT(a=0, name="half_t")(self.df, scale=self.scale)
