"""Compares independent arms by quadrature."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from priory import _core
from priory._distributions.base import Distribution, show
from priory._distributions.dirichlet import Dirichlet
from priory._distributions.gamma import Gamma
from priory._distributions.univariate import Continuous, batch_index
from priory._typing import Floats

if TYPE_CHECKING:
    import pandas as pd


def _stack(arms: Mapping[str, Any]) -> _core.Batch:
    """Check arms, and put their parameters side by side along a last axis."""
    origins: dict[str, str] = {}
    columns, labelled = [], None
    for name, arm in arms.items():
        if not isinstance(arm, Distribution) or arm._batch.family not in _core.COMPARABLE:
            kinds = ", ".join(_core.COMPARABLE)
            raise TypeError(f"{name} must be one of {kinds}, but it is a {type(arm).__name__}")
        arm._batch.require_proper()
        if hasattr(arm, "_origin") and origins.setdefault(arm._origin, name) != name:
            raise ValueError(
                f"{origins[arm._origin]} and {name} are marginals of one joint distribution, so "
                "they are not independent; pass a Dirichlet to prob_best whole, or compare draws"
            )
        if (index := arm._batch.index) is not None:
            if labelled and not index.equals(labelled[1]):
                raise ValueError(
                    f"the pandas index of {name} differs from that of {labelled[0]}; "
                    "align their data with .reindex() first"
                )
            labelled = name, index
        columns.append((_core.COMPARABLE.index(arm._batch.family), *arm._stored(), 0.0)[:4])
    shapes = [arm.batch_shape for arm in arms.values()]
    try:
        shape = np.broadcast_shapes(*set(shapes))
    except ValueError:
        raise ValueError(f"the arms' batch shapes do not broadcast: {shapes}") from None
    table = np.empty((4, *shape, len(columns)))
    for arm, values in enumerate(columns):
        for row, value in zip(table, values, strict=True):
            row[..., arm] = value
    return _core.Family("Arms").members(*table)


class Contrast:
    """The distribution of the difference or the ratio of two arms."""

    def __init__(self, arms: _core.Batch, kind: str) -> None:
        self._arms, self._kind = arms, kind

    def cdf(self, x: ArrayLike) -> Floats:
        """Return the probability of a value up to `x`."""
        return self._arms.apply(f"{self._kind}_cdf", x)

    def sf(self, x: ArrayLike) -> Floats:
        """Return the probability of a value above `x`."""
        return self._arms.apply(f"{self._kind}_sf", x)

    def ppf(self, q: ArrayLike) -> Floats:
        """Return the point with probability `q` below it."""
        return self._arms.apply(f"{self._kind}_ppf", q)

    def isf(self, q: ArrayLike) -> Floats:
        """Return the point with probability `q` above it."""
        return self._arms.apply(f"{self._kind}_isf", q)

    def median(self) -> Floats:
        """Return the median."""
        return self.ppf(0.5)

    def interval(self, prob: ArrayLike = 0.95) -> tuple[Floats, Floats]:
        """Return `(low, high)`, the interval that holds `prob` and leaves equal tails."""
        low, high = (self._arms.apply(f"{self._kind}_{end}", prob) for end in ("low", "high"))
        return low, high


class Comparison:
    """How a treatment compares with a control. Each figure is computed when first asked for."""

    def __init__(self, control: Continuous, treatment: Continuous, higher_is_better: bool) -> None:
        self._inputs = control, treatment, higher_is_better
        self._arms = _stack({"control": control, "treatment": treatment})
        self._higher = higher_is_better
        self._figures: dict[str, Floats] = {}

    def _figure(self, rule: str, *arguments: float) -> Floats:
        if rule not in self._figures:
            figure = self._figures[rule] = self._arms.apply(rule, *arguments)
            if isinstance(figure, np.ndarray):
                figure.flags.writeable = False
        return self._figures[rule]

    @property
    def prob_better(self) -> Floats:
        """The probability that the treatment is better than the control."""
        return self._figure("difference_sf" if self._higher else "difference_cdf", 0.0)

    @property
    def treatment_loss(self) -> Floats:
        """The expected shortfall from choosing the treatment: E[max(control − treatment, 0)]."""
        return self._figure("control_excess" if self._higher else "treatment_excess")

    @property
    def control_loss(self) -> Floats:
        """The expected shortfall from choosing the control."""
        return self._figure("treatment_excess" if self._higher else "control_excess")

    @property
    def difference(self) -> Contrast:
        """The distribution of treatment − control."""
        return Contrast(self._arms, "difference")

    @property
    def ratio(self) -> Contrast:
        """The distribution of treatment/control."""
        return Contrast(self._arms, "ratio")

    def summary(self) -> pd.DataFrame:
        """Return a row for each pair, with `prob_better treatment_loss control_loss`."""
        import pandas as pd

        names = ("prob_better", "treatment_loss", "control_loss")
        labels = (arm._batch.index for arm in self._inputs[:2])
        index = batch_index(self._arms.shape, next((x for x in labels if x is not None), None))
        return pd.DataFrame({name: np.ravel(getattr(self, name)) for name in names}, index=index)

    def __reduce__(self) -> tuple[Any, ...]:
        return Comparison, self._inputs

    def __repr__(self) -> str:
        return f"Comparison(prob_better={show(self.prob_better)})"


def compare(
    *, control: Continuous, treatment: Continuous, higher_is_better: bool = True
) -> Comparison:
    """Compare two independent arms, or two batches of them, with no Monte Carlo error.

    Args:
        control: A Beta, Gamma, InverseGamma, Normal or StudentT.
        treatment: Another, whose batch broadcasts against the control's.
        higher_is_better: False for a cost or a rate of failure. It turns `prob_better` and the
            losses round, and leaves `difference` and `ratio` as they are.

    Examples:
        >>> test = pr.compare(control=pr.Beta(1, 1), treatment=pr.Beta(2, 1))
        >>> round(test.prob_better, 9), round(test.treatment_loss, 9)
        (0.666666667, 0.083333333)
    """
    return Comparison(control, treatment, higher_is_better)


def prob_best(arms: Iterable[Continuous] | Dirichlet, *, higher_is_better: bool = True) -> Floats:
    """Return each arm's chance of being the best, with the arms on the first axis.

    Args:
        arms: Independent distributions, as for `compare`, or one Dirichlet whose categories are
            the arms.
        higher_is_better: False to find the chance of being the smallest.

    Examples:
        >>> pr.prob_best([pr.Beta(1, 1), pr.Beta(2, 1), pr.Beta(5, 1)]).round(9)
        array([0.125, 0.25 , 0.625])
    """
    if isinstance(arms, Dirichlet):
        # The shares are independent gamma variables over their sum, which keeps their order.
        arms = Gamma(np.moveaxis(arms.alpha, -1, 0), rate=1.0)
    named = arms.items() if isinstance(arms, Mapping) else enumerate(arms)
    listed = {f"arm {name!r}": arm for name, arm in named}
    if not listed:
        raise ValueError("arms is empty")
    return np.moveaxis(_stack(listed).apply("largest" if higher_is_better else "smallest"), -1, 0)
