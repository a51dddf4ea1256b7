"""Reduces a Dask DataFrame on its workers: once to find the levels, and once for the statistics."""

from __future__ import annotations

import copy
import functools
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import dask
import numpy as np

from priory._regression.rows import FIT_REMEDY, Layout

Statistics = TypeVar("Statistics")
# The number of rows, and for each factor its levels, their order's source, and those that occur.
Survey = tuple[int, dict[str, tuple[list[Any], str, set[Any]]]]
FAN_IN = 8
_delayed: Any = dask.delayed  # type: ignore[attr-defined]


@contextmanager
def _naming(partition: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"in partition {partition}, {error}") from None


def _survey(layout: Layout, given: dict[str, Any], index: int, partition: Any) -> Survey:
    assert layout.encoding is not None
    with _naming(index):
        frame = layout.frame(partition, given).complete(layout.missing == "drop", FIT_REMEDY)
        values = layout.encoding.evaluate(frame, response=False, may_learn=False)
    used, declared = (layout.encoding.survey(values, keep) for keep in (False, True))
    return frame.n, {name: (*declared[name], set(used[name][0])) for name in declared}


def _join(first: Survey, second: Survey) -> Survey:
    joined = first[1] | second[1]
    for name in first[1].keys() & second[1].keys():
        (ours, order, used), (theirs, _, more) = first[1][name], second[1][name]
        joined[name] = ours if ours == theirs else sorted({*ours, *theirs}), order, used | more
    return first[0] + second[0], joined


def _reduce(
    piece: Callable[..., Any], layout: Layout, given: dict[str, Any], index: int, partition: Any
) -> Any:
    with _naming(index):
        return piece(copy.deepcopy(layout), partition, given)


def _tree(work: Callable[..., Any], partitions: list[Any], join: Callable[[Any, Any], Any]) -> Any:
    # The partial hides the work's arguments from Dask, which would search them for its own objects.
    tasks = [
        _delayed(work, pure=False)(index, partition) for index, partition in enumerate(partitions)
    ]
    fold = _delayed(functools.partial(functools.reduce, join), pure=False)
    while len(tasks) > 1:
        tasks = [fold(tasks[start : start + FAN_IN]) for start in range(0, len(tasks), FAN_IN)]
    return tasks[0].compute()


def reduce_partitions(
    layout: Layout,
    table: Any,
    given: dict[str, Any],
    keep_declared: bool,
    piece: Callable[..., Statistics],
) -> Statistics:
    """Reduce each partition with `piece`, and add the results as a tree."""
    for role in (role for role, value in given.items() if np.ndim(value) > 0):
        raise TypeError(f"with a Dask table, {role} must be a column's name or a number")
    encoding = layout.encoding
    if encoding is None:
        raise TypeError("a Dask table needs a formula")
    # A missing column is reported here, and not from each worker.
    empty = layout.frame(table._meta, given)
    named = [value for value in given.values() if isinstance(value, str)]
    partitions = table[list(dict.fromkeys([*layout.needed(), *named]))].to_delayed()
    is_numeric = all(table.dtypes[name].kind in "iuf" for name in encoding.formula.columns(False))
    values = encoding.evaluate(empty, response=True, may_learn=False) if is_numeric else None
    if layout.names is None and (values is None or encoding.survey(values, True)):
        rows, found = _tree(functools.partial(_survey, layout, given), partitions, _join)
        kept = {
            name: ([level for level in levels if keep_declared or level in used], order)
            for name, (levels, order, used) in found.items()
        }
        encoding.settle(kept, rows)
    total: Statistics = _tree(
        functools.partial(_reduce, piece, layout, given), partitions, operator.add
    )
    return total
