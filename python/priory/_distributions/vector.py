"""The methods that every distribution of a vector has."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from priory import _core
from priory._distributions.base import Distribution
from priory._distributions.observations import observation_axis
from priory._distributions.univariate import Univariate
from priory._extras import require
from priory._typing import Floats

if TYPE_CHECKING:
    import pandas as pd


class Multivariate(Distribution):
    """A distribution of a vector or a matrix, which lies along the last axes of an array."""

    __slots__ = ()

    @property
    def dimension(self) -> int:
        """The length of the vector, or the side of the matrix."""
        return self._batch.dimension

    def to_scipy(self) -> Any:
        """Return the same distribution as a frozen one from `scipy.stats`, which has no batches."""
        self._batch.require_proper()
        if self.batch_shape:
            raise ValueError(f"SciPy's {type(self).__name__} cannot be a batch; index it first")
        return self._to_scipy(require("scipy.stats", "scipy"))

    def _to_scipy(self, stats: Any) -> Any:
        raise TypeError(f"SciPy has no counterpart of {type(self).__name__}")

    def _summarise_rows(self, observations: Any, axis: int | None) -> tuple[Floats, Floats, int]:
        """Give the mean, the covariance and the number of some rows."""
        rows = _core.as_floats(observations, "observations")
        if rows.shape == (0,):
            rows = rows.reshape(0, self.dimension)
        if rows.ndim < 2 or rows.shape[-1] != self.dimension:
            raise ValueError(
                f"observations must be rows of length {self.dimension}, "
                f"but their shape is {rows.shape}"
            )
        axis = observation_axis(self, rows.shape, axis, rank=1)
        mean, cov = _core.summarise_rows(rows, axis)
        if rows.ndim == 2 and hasattr(observations, "axes"):
            import pandas as pd

            return pd.Series(mean, index=observations.axes[1]), cov, rows.shape[axis]
        return mean, cov, rows.shape[axis]


class Vector(Multivariate):
    """A distribution of a vector, whose summaries are those of its entries."""

    __slots__ = ()

    def marginal(self) -> Univariate:
        """Return the distribution of each entry alone, along a further batch axis."""
        raise NotImplementedError

    def mean(self) -> Floats:
        """Return each entry's mean."""
        return self.marginal().mean()

    def var(self) -> Floats:
        """Return each entry's variance."""
        return self.marginal().var()

    def std(self) -> Floats:
        """Return each entry's sd."""
        return self.marginal().std()

    def interval(self, prob: ArrayLike = 0.95) -> tuple[Floats, Floats]:
        """Return `(low, high)`, each entry's own interval with equal tails."""
        return self.marginal().interval(prob)

    def summary(self, prob: float = 0.95) -> pd.DataFrame:
        """Return a row for each entry, with `mean sd median low high`."""
        return self.marginal().summary(prob)
