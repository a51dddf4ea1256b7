"""Student's t distribution."""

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

    def _to_scipy(self, stats: Any) -> Any:
        return stats.t(self.df, self.mu, self.scale)
