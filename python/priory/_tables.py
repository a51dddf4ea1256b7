"""Reads columns from pandas, Polars and Arrow tables and from dicts, all in one form."""

from __future__ import annotations

import difflib
import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priory._core import as_floats
from priory._typing import Array, Table

# "declared" has levels in an order that the user chose; the others' levels are sorted.
Kind = Literal["real", "integer", "boolean", "text", "declared", "time"]


@dataclass(frozen=True)
class Column:
    """Numbers, or codes into `levels`. Entries that `gaps` marks hold anything."""

    kind: Kind
    values: NDArray[Any]
    gaps: NDArray[np.bool_] | None = None
    levels: Sequence[Any] | None = None

    def take(self, rows: NDArray[Any]) -> Column:
        """Keep some rows."""
        gaps = None if self.gaps is None else _any(self.gaps[rows])
        return replace(self, values=self.values[rows], gaps=gaps)

    def numbers(self, name: str) -> Array:
        """Give the values as floats, or say why the column has none."""
        if self.kind == "time":
            raise ValueError(
                f"{name} holds dates or times; convert it to a number, such as days since a start, "
                f"or write C({name}) to treat it as categories"
            )
        if self.levels is not None:
            words = [level for level in self.levels if not looks_numeric(level)] or self.levels
            example = f", such as {words[0]!r}" if words else ""
            what = "text" if self.kind == "text" else "categories"
            raise ValueError(f"{name} must hold numbers, but it holds {what}{example}; convert it")
        return as_floats(self.values, name)

    def coded(self) -> Column:
        """Give the column as codes into levels, whatever it holds."""
        if self.levels is not None:
            return self
        if self.kind == "boolean":
            return replace(self, values=self.values.astype(np.int32), levels=[False, True])
        if self.kind == "integer" and len(self.values):
            low, high = int(self.values.min()), int(self.values.max())
            if high - low < len(self.values) // 8:
                # Dense labels need no hashing. Those that do not occur are dropped later.
                codes = (
                    self.values - np.uint64(low)
                    if self.values.dtype.kind == "u"
                    else self.values - np.int64(low)
                ).astype(np.int32)
                return replace(self, values=codes, levels=range(low, high + 1))
        codes, levels = pd.factorize(self.values, sort=True)
        return replace(self, values=codes.astype(np.int32), levels=levels.tolist())

    def compacted(self) -> Column:
        """Give the column as codes into just the levels that occur."""
        column = self.coded()
        levels = column.levels or []
        present = column.values if column.gaps is None else column.values[~column.gaps]
        used = np.bincount(present, minlength=len(levels)) > 0
        if used.all():
            return column
        codes = (np.cumsum(used, dtype=np.int32) - 1).take(column.values, mode="clip")
        return replace(column, values=codes, levels=list(itertools.compress(levels, used)))


def looks_numeric(text: Any) -> bool:
    """Say whether text is a number as some locale or spreadsheet writes it."""
    digits = str(text).strip().strip("$€£%()").lstrip("+-−")
    return (
        digits.translate(str.maketrans("", "", ".,' \u00a0\u202feE+-")).isdecimal()
        and digits[:1] not in "eE"
    )


def _any(gaps: NDArray[np.bool_]) -> NDArray[np.bool_] | None:
    return gaps if gaps.any() else None


def from_array(values: NDArray[Any]) -> Column:
    """Wrap an array of numbers or booleans."""
    if values.dtype.kind == "f":
        return Column("real", values, _any(np.isnan(values)))
    return Column("boolean" if values.dtype.kind == "b" else "integer", values)


def _categories(kind: Kind, codes: NDArray[Any], levels: list[Any]) -> Column:
    """Sort undeclared levels, and count blank text as missing, as a blank cell is."""
    order: list[int] = [
        k for k, level in enumerate(levels) if not isinstance(level, str) or level.strip()
    ]
    if kind != "declared":
        order.sort(key=levels.__getitem__)
    renumbered = np.full(len(levels) + 1, -1, dtype=np.int32)
    renumbered[order] = np.arange(len(order))
    codes = renumbered[codes]
    return Column(kind, codes, _any(codes < 0), [levels[k] for k in order])


def _from_pandas(series: pd.Series[Any], name: str) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return from_array(series.to_numpy())
    if isinstance(dtype, pd.CategoricalDtype):
        return _categories("declared", series.cat.codes.to_numpy(), dtype.categories.tolist())
    holds = pd.api.types.infer_dtype(series, skipna=True)
    if dtype.kind in "biu" or holds in ("boolean", "integer"):
        gaps = series.isna().to_numpy()
        is_flag = dtype.kind == "b" or holds == "boolean"
        values = series.to_numpy(
            dtype=bool if is_flag else getattr(dtype, "numpy_dtype", np.int64), na_value=0
        )
        return Column("boolean" if is_flag else "integer", values, _any(gaps))
    if dtype.kind == "f" or holds in ("floating", "mixed-integer-float", "decimal", "empty"):
        return from_array(series.to_numpy(dtype=float, na_value=np.nan))
    codes, found = pd.factorize(series)
    levels = found.tolist()
    if dtype.kind in "mM" or holds.startswith(("date", "time", "period")):
        return _categories("time", codes, levels)
    for level in levels:
        if not isinstance(level, str):
            text = next((other for other in levels if isinstance(other, str)), None)
            beside = "" if text is None else f" beside the text {text!r}"
            raise ValueError(
                f"{name} holds {level!r}{beside}; make it all real numbers or all text"
            )
    return _categories("text", codes, levels)


def _from_narwhals(series: Any, name: str) -> Column:
    import narwhals.stable.v2 as nw

    dtype = series.dtype
    if dtype.is_integer() or dtype == nw.Boolean:
        gaps = series.is_null().to_numpy() if series.null_count() else None
        filled = series if gaps is None else series.fill_null(False if dtype == nw.Boolean else 0)
        return replace(from_array(filled.to_numpy()), gaps=gaps)
    if dtype.is_numeric() or series.null_count() == len(series):
        return from_array(np.asarray(series.cast(nw.Float64).to_numpy(), dtype=float))
    is_categorical = dtype in (nw.Categorical, nw.Enum)
    if not (is_categorical or dtype == nw.String or dtype.is_temporal()):
        raise ValueError(f"{name} has the type {dtype}, which a model cannot use; convert it")
    # Polars keeps no order for a Categorical, only for an Enum.
    declared = dtype == nw.Enum or (is_categorical and not series.implementation.is_polars())
    values = series.cast(nw.String) if is_categorical else series
    if dtype == nw.Enum:
        levels = list(dtype.categories)
    else:
        listed = series.cat.get_categories().cast(nw.String) if declared else values
        levels = listed.drop_nulls().unique(maintain_order=True).to_list()
    codes = values.replace_strict(
        levels, list(range(len(levels))), default=-1, return_dtype=nw.Int32
    )
    kind: Kind = "declared" if declared else "time" if dtype.is_temporal() else "text"
    return _categories(kind, codes.fill_null(-1).to_numpy(), levels)


def read_column(values: Any, name: str) -> Column:
    """Read anything that holds one column."""
    if isinstance(values, pd.Series):
        return _from_pandas(values, name)
    if isinstance(
        values, np.ndarray | list | tuple | range | pd.Index | pd.api.extensions.ExtensionArray
    ):
        if getattr(values, "ndim", 1) != 1:
            raise ValueError(f"{name} must be one column, but its shape is {np.shape(values)}")
        if type(values) is np.ndarray and values.dtype.kind in "biuf":
            return from_array(values)
        return _from_pandas(
            pd.Series(values, dtype=object if isinstance(values, list | tuple) else None), name
        )
    import narwhals.stable.v2 as nw

    if type(values).__module__.startswith("pyarrow") and not hasattr(values, "chunks"):
        import pyarrow

        values = pyarrow.chunked_array([values])
    series = nw.from_native(values, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):
        raise TypeError(f"{name} must be a column, but it is a {type(values).__name__}")
    return _from_narwhals(series, name)


class Source:
    """A table whose columns are read when they are asked for."""

    def __init__(self, table: Table) -> None:
        if not isinstance(table, Mapping | pd.DataFrame):
            import narwhals.stable.v2 as nw

            wrapped = nw.from_native(table, pass_through=True)
            if not isinstance(wrapped, nw.DataFrame | nw.LazyFrame):
                raise TypeError(
                    "data must be a pandas, Polars or Arrow table or a dict of columns, "
                    f"but it is a {type(table).__name__}"
                )
            table = wrapped.collect() if isinstance(wrapped, nw.LazyFrame) else wrapped
        self.table = table
        keys = list(table if isinstance(table, Mapping) else table.columns)
        self.names = [str(key) for key in keys]
        self._keys = dict(zip(self.names, keys, strict=True))

    def __contains__(self, name: str) -> bool:
        return name in self._keys

    def raw(self, name: str) -> Any:
        """Give a column as its library holds it."""
        if name not in self._keys:
            joined = [own for own in self.names if name in re.split(r"[,;\t]", own)]
            hint = (
                f", but have {joined[0]!r}; read the file with the separator that it uses"
                if joined
                else suggest(name, self.names)
            )
            raise ValueError(f"the data have no column {name!r}{hint}")
        if len(self._keys) < len(self.names) and self.names.count(name) > 1:
            raise ValueError(f"the data have several columns called {name!r}; rename them")
        column = self.table[self._keys[name]]
        return column.to_native() if hasattr(column, "to_native") else column


def suggest(name: str, known: Iterable[str]) -> str:
    """Offer the closest names, or the first few, as the end of an error message."""
    names = list(known)
    if close := difflib.get_close_matches(name, names, n=3, cutoff=0.7):
        return f"; did you mean {' or '.join(map(repr, close))}?"
    return f"; the names are {', '.join(map(repr, names[:12]))}{', …' if len(names) > 12 else ''}"


def require_aligned(named: Mapping[str, Any]) -> None:
    """Raise if columns differ in length, or if those from pandas differ in their index."""
    first = labelled = None
    for name, column in named.items():
        first = first or (name, len(column))
        if len(column) != first[1]:
            raise ValueError(f"{name} has {len(column)} rows, but {first[0]} has {first[1]}")
        if isinstance(column, pd.Series | pd.DataFrame):
            labelled = labelled or (name, column.index)
            if not column.index.equals(labelled[1]):
                raise ValueError(
                    f"the pandas index of {name} differs from that of {labelled[0]}; align them "
                    "with .reindex(), or pass .to_numpy() to pair them by position"
                )


@dataclass(frozen=True)
class Frame:
    """Columns of one length, with the place that each row had in the user's table."""

    columns: dict[str, Column]
    n: int
    places: NDArray[np.intp] | None = None

    @classmethod
    def read(
        cls, source: Source, names: Iterable[str], given: Mapping[str, Any] | None = None
    ) -> Frame:
        """Read some of a table's columns, and further ones that were given beside it."""
        raw = {name: source.raw(name) for name in names} | dict(given or {})
        columns = {name: read_column(values, name) for name, values in raw.items()}
        if not raw and source.names:
            raw = {"data": source.raw(source.names[0])}
        require_aligned(raw)
        return cls(columns, len(next(iter(raw.values()), ())))

    def place(self, row: int) -> int:
        """Give a row's position in the user's table."""
        return int(row if self.places is None else self.places[row])

    def complete(self, drop: bool, remedy: str) -> Frame:
        """Drop the rows with gaps, or raise for the first gap."""
        gapped = {name: c.gaps for name, c in self.columns.items() if c.gaps is not None}
        if not gapped:
            return self
        if not drop:
            name, gaps = next(iter(gapped.items()))
            count = (
                f"{gaps.sum()} missing values, the first" if gaps.sum() > 1 else "a missing value"
            )
            raise ValueError(
                f"{name} has {count} in row {self.place(int(gaps.argmax()))}; {remedy}"
            )
        return self.take(np.flatnonzero(~np.logical_or.reduce(list(gapped.values()))))

    def take(self, rows: NDArray[np.intp]) -> Frame:
        """Keep some rows."""
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return Frame(columns, len(rows), rows if self.places is None else self.places[rows])
