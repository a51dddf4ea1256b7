"""The methods that every distribution on the line has."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from priory._distributions.base import Distribution
from priory._extras import require
from priory._typing import Floats

if TYPE_CHECKING:
    import pandas as pd

    from priory._distributions.normal import Normal


def batch_index(shape: tuple[int, ...], labels: Any) -> Any:
    """Give the index for a table with a row for each element, from the last axis's labels."""
    import pandas as pd

    axes: list[Any] = [pd.RangeIndex(length) for length in shape or (1,)]
    if (
        labels is not None
        and len(labels) == len(axes[-1])
        and (len(axes) == 1 or labels.nlevels == 1)
    ):
        axes[-1] = labels
    return pd.MultiIndex.from_product(axes) if len(axes) > 1 else axes[0]


class Univariate(Distribution):
    """A distribution on the line. Arguments broadcast against the batch, as in NumPy."""

    __slots__ = ()

    def cdf(self, x: ArrayLike) -> Floats:
        """Return P(X ≤ x)."""
        return self._batch.apply("cdf", x)

    def sf(self, x: ArrayLike) -> Floats:
        """Return P(X > x), to full precision however small it is."""
        return self._batch.apply("sf", x)

    def logcdf(self, x: ArrayLike) -> Floats:
        """Return ln P(X ≤ x), which stays accurate where `cdf` underflows."""
        return self._batch.apply("logcdf", x)

    def logsf(self, x: ArrayLike) -> Floats:
        """Return ln P(X > x), which stays accurate where `sf` underflows."""
        return self._batch.apply("logsf", x)

    def ppf(self, q: ArrayLike) -> Floats:
        """Return the point with probability `q` below it."""
        return self._batch.apply("ppf", q)

    def isf(self, q: ArrayLike) -> Floats:
        """Return the point with probability `q` above it."""
        return self._batch.apply("isf", q)

    def interval(self, prob: ArrayLike = 0.95) -> tuple[Floats, Floats]:
        """Return `(low, high)`, the interval that holds `prob` and leaves equal tails."""
        ends: tuple[Floats, Floats] = self._batch.apply("interval", prob)
        return ends

    def hdi(self, prob: ArrayLike = 0.95) -> tuple[Floats, Floats]:
        """Return `(low, high)`, the shortest interval that holds `prob`.

        For a monotone density it touches the end of the support. A U-shaped density has two
        regions of highest density, and this is still the shortest single interval: the one at the
        end that holds more mass, or at 0 if they hold the same.
        """
        ends: tuple[Floats, Floats] = self._batch.apply("hdi", prob)
        return ends

    def mean(self) -> Floats:
        """Return the mean, which is infinite where it does not exist."""
        return self._batch.apply("mean")

    def median(self) -> Floats:
        """Return the median."""
        return self.ppf(0.5)

    def mode(self) -> Floats:
        """Return where the density is highest, or NaN where no single point is."""
        return self._batch.apply("mode")

    def var(self) -> Floats:
        """Return the variance, which is infinite or NaN where it does not exist."""
        return self._batch.apply("var")

    def std(self) -> Floats:
        """Return the standard deviation."""
        return self._batch.apply("std")

    def normal_approximation(self) -> Normal:
        """Return the normal distribution with the same mean and sd."""
        approximation: Normal = self._derive("normal_approximation")
        return approximation

    def summary(self, prob: float = 0.95) -> pd.DataFrame:
        """Return a row for each distribution, with `mean sd median low high`."""
        import pandas as pd

        if np.ndim(prob):
            raise ValueError("prob must be a single probability; interval() takes an array")
        low, high = self.interval(prob)
        columns = {"mean": self.mean(), "sd": self.std(), "median": self.median()}
        columns |= {"low": low, "high": high}
        index = batch_index(self.batch_shape, self._batch.index)
        return pd.DataFrame({name: np.ravel(c) for name, c in columns.items()}, index=index)

    def to_scipy(self) -> Any:
        """Return the same distribution as a frozen one from `scipy.stats`."""
        self._batch.require_proper()
        return self._to_scipy(require("scipy.stats", "scipy"))

    def _to_scipy(self, stats: Any) -> Any:
        raise TypeError(f"SciPy has no counterpart of {type(self).__name__}")


class Continuous(Univariate):
    """A distribution on the line that has a density."""

    __slots__ = ()

    def pdf(self, x: ArrayLike) -> Floats:
        """Return the density."""
        return self._batch.apply("pdf", x)

    def logpdf(self, x: ArrayLike) -> Floats:
        """Return the logarithm of the density."""
        return self._batch.apply("logpdf", x)


class Elicitable(Continuous):
    """A family whose two parameters follow from two moments, or from an interval."""

    __slots__ = ()

    @classmethod
    def from_moments(cls, *, mean: ArrayLike, sd: ArrayLike) -> Self:
        """Return the member with this mean and sd."""
        return cls._construct("from_moments", mean, sd)

    @classmethod
    def from_interval(cls, low: ArrayLike, high: ArrayLike, prob: ArrayLike = 0.95) -> Self:
        """Return the member that has `prob` between `low` and `high`, and equal tails."""
        return cls._construct("from_interval", low, high, prob)
