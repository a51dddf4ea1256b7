"""Multiple imputation of a table, and Rubin's rules."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from priory import _core, _progress
from priory._distributions.student_t import StudentT
from priory._regression.fit import count
from priory._tables import Column, Frame, Source, require_aligned
from priory._typing import Array, Seed, Table

IMPUTATIONS = 20
MAX_IMPUTATIONS = 10_000
SWEEPS = 10
MAX_LEVELS = 200


class Variable(NamedTuple):
    """Numbers, or the codes of so many levels, with NaN in the gaps."""

    values: Array
    levels: int

    @property
    def holders(self) -> NDArray[np.intp]:
        """For each level, a row that has it."""
        return np.unique(self.values, return_index=True)[1][: self.levels]


def variable_of(name: str, column: Column, is_factor: bool = False) -> Variable:
    """Treat a column as categories if it has them or has two values, and otherwise as numbers."""
    seen = column.values if column.gaps is None else column.values[~column.gaps]
    if not len(seen):
        raise ValueError(f"{name} has no observed value to impute from; drop the column")
    if not np.isfinite(seen).all():
        raise ValueError(f"{name} must be finite, but it is infinite in a row")
    is_binary = column.gaps is not None and np.all((seen == seen.min()) | (seen == seen.max()))
    levels = 0
    if is_factor or is_binary or column.kind in ("boolean", "text", "declared"):
        column = column.compacted()
        levels = len(column.levels or ())
    if column.gaps is not None and _is_identifier(column, levels, len(seen)):
        raise ValueError(
            f"{name} has {levels} different values in {len(seen)} rows, too many to impute as "
            "categories; if it is an identifier or numbers held as text, drop it or convert it"
        )
    values = column.values.astype(float)
    return Variable(
        values if column.gaps is None else np.where(column.gaps, np.nan, values), levels
    )


def _is_identifier(column: Column, levels: int, rows: int) -> bool:
    is_varied = levels == rows > 3 or levels > max(rows / 2, 8)
    return levels > MAX_LEVELS or (column.kind == "text" and is_varied)


def _take(values: Any, rows: NDArray[np.intp]) -> Any:
    """Give some entries of a column in a column of its own kind, with its own index."""
    if isinstance(values, pd.Series):
        return values.take(rows).set_axis(values.index)
    if isinstance(values, list | tuple):
        return type(values)(values[row] for row in rows.tolist())
    return values.take(rows) if hasattr(values, "take") else values[rows]


def _filled(source: Source, donors: dict[str, NDArray[np.intp]]) -> Table:
    table = source.table
    if isinstance(table, Mapping):
        return {
            key: _take(values, donors[str(key)]) if str(key) in donors else values
            for key, values in table.items()
        }
    if isinstance(table, pd.DataFrame):
        table = table.copy()
        for name, rows in donors.items():
            table.isetitem(source.names.index(name), _take(source.raw(name), rows))
        return table
    return table.with_columns([table[name][rows] for name, rows in donors.items()]).to_native()


def impute(
    data: Table,
    *,
    m: int = IMPUTATIONS,
    sweeps: int = SWEEPS,
    rng: Seed = None,
    progress: bool = True,
) -> list[Table]:
    """Return `m` copies of a table, each with its gaps filled by chained equations.

    Numbers and dates are filled from rows with like predictions, and categories from a multinomial
    logit. Each imputed value is one that its column has. Every other column is a predictor, except
    text that identifies rows.

    Args:
        data: A pandas, Polars or Arrow table, or a dict of columns. The copies have its type.
        m: The number of copies.
        sweeps: The passes over the columns that are made for each.
        rng: A seed, a `SeedSequence` or a `Generator`.
        progress: Whether work that passes two seconds shows a bar.

    Examples:
        >>> table = {"x": [1, 2, 3, 4, 5, 6], "y": [2.0, 4.1, None, 8.2, 9.9, 12.0]}
        >>> [None in filled["y"] for filled in pr.impute(table, m=2, rng=0)]
        [False, False]
    """
    m, sweeps = count("m", m, MAX_IMPUTATIONS), count("sweeps", sweeps, 10**6)
    source = Source(data)
    frame = Frame.read(source, source.names)
    _core.require_memory(float(m) * frame.n * len(source.names), "so many completed tables")
    variables = {
        name: variable
        for name, column in frame.columns.items()
        if not _is_identifier(column, (variable := variable_of(name, column)).levels, frame.n)
    }
    with _progress.showing(progress):
        found = _core.impute(list(variables.values()), True, m, sweeps, _core.draw_key(rng))
    tables = []
    for index in range(m):
        donors = {}
        for name, own in zip(variables, found, strict=True):
            if (gaps := frame.columns[name].gaps) is not None:
                donors[name] = np.arange(frame.n)
                donors[name][gaps] = own.reshape(m, -1)[index]
        tables.append(_filled(source, donors))
    return tables


def pool(estimates: ArrayLike, variances: ArrayLike, *, df: float = math.inf) -> StudentT:
    """Combine the results of fits to imputed tables by Rubin's rules.

    Args:
        estimates: Each fit's estimates, with the imputations on the first axis.
        variances: Their squared standard errors, in the same shape.
        df: The degrees of freedom that a fit to complete data would have (Barnard and Rubin 1999).

    Examples:
        >>> pooled = pr.pool([1.0, 2.0, 3.0], [0.5, 0.5, 0.5])
        >>> pooled.mu, round(pooled.df, 5)
        (2.0, 3.78125)
    """
    named = {"estimates": estimates, "variances": variances}
    first, second = (_core.as_floats(values, name) for name, values in named.items())
    if first.shape != second.shape or first.ndim == 0:
        raise ValueError(
            "estimates and variances must have one shape, with the imputations on the first "
            f"axis, but theirs are {first.shape} and {second.shape}"
        )
    require_aligned(named)
    if first.ndim > 1:
        tables = {name: _labelled_rows(values) for name, values in named.items()}
        require_aligned(
            {f"{n}[{k}]": row for n, own in tables.items() for k, row in enumerate(own)}
        )
    shape = len(first), math.prod(first.shape[1:])
    found = _core.pool(first.reshape(shape), second.reshape(shape), float(df))
    mu, scale, freedom, _ = np.moveaxis(found.reshape(*first.shape[1:], 4), -1, 0)
    return StudentT(freedom, mu=mu, scale=scale)


def _labelled_rows(values: Any) -> list[Any]:
    if isinstance(values, pd.DataFrame):
        return [values.iloc[0]] if len(values) else []
    return list(values) if isinstance(values, list | tuple) else []
