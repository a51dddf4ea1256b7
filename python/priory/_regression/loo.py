"""The result of leave-one-out cross-validation."""

from __future__ import annotations

import math
from dataclasses import dataclass

from priory._typing import Array


@dataclass(frozen=True, eq=False)
class LeaveOneOut:
    """How well each row is predicted by all the others. A higher `elpd` is better.

    Attributes:
        pointwise: The log predictive density of each fitted row.
        pareto_k: Each row's Pareto shape, where draws were reweighted; above 0.7 that row's
            estimate is unreliable. It is None where the result is exact.
    """

    pointwise: Array
    pareto_k: Array | None = None

    @property
    def elpd(self) -> float:
        """The expected log predictive density: the sum over the rows."""
        return float(self.pointwise.sum())

    @property
    def se(self) -> float:
        """The standard error of `elpd`, over other data sets of this size."""
        return math.sqrt(len(self.pointwise) * float(self.pointwise.var()))

    def __repr__(self) -> str:
        method = "exact" if self.pareto_k is None else f"largest Pareto k {self.pareto_k.max():.2f}"
        return (
            f"<LeaveOneOut: elpd {self.elpd:.2f}, se {self.se:.2f}, {len(self.pointwise)} rows, "
            f"{method}>"
        )
