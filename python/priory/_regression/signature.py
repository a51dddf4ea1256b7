"""A few sums of a table's columns, by which a fit knows its rows again without keeping them."""

from __future__ import annotations

import numpy as np

from priory._regression.rows import Layout
from priory._tables import Column, Frame
from priory._typing import Array


def _numbers(column: Column) -> Array:
    values = (column if column.levels is None else column.compacted()).values
    values = values.reshape(len(values), -1).astype(float, copy=False)
    return values if column.gaps is None else np.where(column.gaps[:, None], 0.5, values)


def signature(layout: Layout, frame: Frame) -> Array:
    """Give each column's sum, its sum times the response, and a bound on the rounding of each."""
    names = [*layout.needed(), *(f"{role}=" for role in layout.roles)]
    columns = [
        _numbers(frame.columns[name]) for name in (names if layout.encoding else frame.columns)
    ]
    response = _numbers(frame.columns[layout.response_columns[0]])[:, 0]
    with np.errstate(all="ignore"):
        weights = np.stack([np.ones(frame.n), response - response.mean()])
        sizes = np.stack([weights[0], np.abs(response) + np.abs(weights[1])])
        return np.hstack([np.vstack([weights @ own, sizes @ np.abs(own)]) for own in columns])


def agree(ours: Array, theirs: Array) -> bool:
    """Say whether two signatures are those of the same rows, in any order."""
    with np.errstate(all="ignore"):
        return ours.shape == theirs.shape and not np.any(abs(ours - theirs)[:2] > 1e-12 * ours[2:])
