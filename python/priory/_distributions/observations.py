"""Reads the raw observations that `update` takes in place of summaries."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from priory import _core
from priory._distributions.base import Distribution
from priory._typing import Floats


class Summaries(NamedTuple):
    """What observations along one axis come to."""

    n: int
    sum: Floats
    mean: Floats
    sd: Floats


def exactly_one(**given: Any) -> None:
    """Raise unless just one of some alternative keywords was given."""
    if sum(value is not None for value in given.values()) != 1:
        raise TypeError("pass exactly one of " + " and ".join(f"{name}=" for name in given))


def uses_observations(observations: Any, axis: int | None, **summaries: Any) -> bool:
    """Say whether data came as observations, and raise if they came as summaries too."""
    if observations is None:
        if axis is not None:
            raise TypeError("axis= applies to observations, not to summaries")
        return False
    for name, value in summaries.items():
        if value is not None:
            raise TypeError(f"pass observations or {name}=, not both")
    return True


def observation_axis(
    prior: Distribution, shape: tuple[int, ...], axis: int | None, rank: int = 0
) -> int:
    """Find the axis along which observations lie, where each has `rank` axes of its own."""
    spare = len(shape) - rank
    if axis is not None:
        return normalize_axis_index(normalize_axis_index(axis, len(shape)), spare)
    if spare > 1 or prior.batch_shape:
        raise ValueError(
            f"observations of shape {shape} for a prior with batch shape {prior.batch_shape} "
            "are ambiguous; pass axis= to say along which axis the observations lie"
        )
    return 0


def summarise(
    prior: Distribution,
    observations: Any,
    axis: int | None,
    kind: Literal["real", "count", "binary"] = "real",
    **per_distribution: Any,
) -> Summaries:
    """Check and reduce observations. Each keyword is an argument that is common to them."""
    values = np.atleast_1d(_core.as_floats(observations, "observations"))
    axis = observation_axis(prior, values.shape, axis)
    for name, value in per_distribution.items():
        if values.shape[axis] > 1 and np.shape(value) == values.shape:
            raise ValueError(
                f"{name} has a value for each observation, but must be common to them; "
                "pr.regress takes data that differ in this way"
            )
    n, *reduced = _core.summarise(values, kind, axis)
    if values.ndim == 2 and hasattr(observations, "axes"):
        import pandas as pd

        reduced = [pd.Series(each, index=observations.axes[1 - axis]) for each in reduced]
    return Summaries(n, *reduced)
