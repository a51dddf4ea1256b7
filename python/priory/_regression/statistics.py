"""Sufficient statistics, which take rows in pieces and merge in any order."""

from __future__ import annotations

from typing import Any

import numpy as np

from priory import _core, _progress
from priory._regression.labels import group_codes
from priory._regression.rows import Arrays, Layout, Rows, choose_data, is_dask, present
from priory._storage import Storable
from priory._typing import Table


class SufficientStats(Storable):
    """All that a linear model needs from its rows, in memory that does not grow with them.

    Pass it to `regress` in place of a formula and data. The first piece settles each factor's
    levels, so declare those that it may lack with `C(g, levels=[...])`.

    Args:
        formula: The model, as for `regress`. Transforms need explicit constants.
        data: The first piece: a pandas, Polars, Arrow or Dask table, or a dict of columns.
        X: Predictors, in place of a formula and data.
        y: Responses, with `X`.
        by: A column's name, or a list of names, to keep statistics for each group.
        weights: Precision weights, as a column's name or an array.
        known_sd: The residual sd, as a number, a column's name or an array.
        missing: `"raise"` or `"drop"`.
        progress: Whether work that passes two seconds shows a bar.

    Examples:
        >>> monday = {"x": [1, 2, 3], "y": [2.1, 3.9, 6.2]}
        >>> tuesday = {"x": [4, 5], "y": [7.8, 10.1]}
        >>> stats = pr.SufficientStats("y ~ x", monday).update(tuesday)
        >>> round(pr.regress(stats).exact["x"].mean(), 2)
        1.99
    """

    _layout: Layout
    _sums: _core.Statistics
    # None unless the rows are grouped.
    _labels: list[Any] | None
    _n_dropped: int

    def __init__(
        self,
        formula: str | None = None,
        data: Table = None,
        *,
        X: Any = None,
        y: Any = None,
        by: str | list[str] | None = None,
        weights: Any = None,
        known_sd: Any = None,
        missing: str = "raise",
        progress: bool = True,
    ) -> None:
        if missing == "impute":
            raise ValueError('missing="impute" needs all the rows at once; pass them to regress')
        given, data = present(weights=weights, known_sd=known_sd), model_data(formula, data, X, y)
        with _progress.showing(progress):
            self.__dict__ = reduce(
                Layout.start(formula, data, given, missing, by), data, given, True
            ).__dict__

    @classmethod
    def _of(
        cls, layout: Layout, sums: _core.Statistics, labels: list[Any] | None, n_dropped: int
    ) -> SufficientStats:
        stats = object.__new__(cls)
        stats._layout, stats._sums, stats._labels, stats._n_dropped = (
            layout,
            sums,
            labels,
            n_dropped,
        )
        return stats

    @classmethod
    def _from_rows(cls, layout: Layout, rows: Rows) -> SufficientStats:
        if layout.has_groups:
            raise ValueError(
                "group terms such as (1 | g) need all the rows at once; pass them to regress"
            )
        if not layout.names:
            raise ValueError("the model has no coefficients; keep the intercept or add a term")
        if not layout.by:
            return cls._of(layout, _core.Statistics(rows, None), None, rows.n_dropped)
        codes, labels = group_codes([rows.frame.columns[name] for name in layout.by])
        return cls._of(layout, _core.Statistics(rows, (codes, len(labels))), labels, rows.n_dropped)

    @property
    def names(self) -> list[str]:
        """The coefficients' names."""
        return list(self._layout.names or [])

    @property
    def n(self) -> int:
        """The number of rows so far, in all groups."""
        return int(self._sums.counts().sum())

    @property
    def n_dropped(self) -> int:
        """The number of rows that `missing="drop"` left out."""
        return self._n_dropped

    @property
    def groups(self) -> list[Any] | None:
        """The groups' labels, or None without `by`."""
        return None if self._labels is None else list(self._labels)

    def update(
        self,
        data: Table = None,
        *,
        X: Any = None,
        y: Any = None,
        weights: Any = None,
        known_sd: Any = None,
    ) -> SufficientStats:
        """Return the statistics with more rows. Weights and sds that were arrays are needed."""
        self._layout.require_constants()
        given = present(weights=weights, known_sd=known_sd)
        return self._merged(reduce(self._layout, choose_data(data, X, y), given, True))

    def __add__(self, other: object) -> SufficientStats:
        if not isinstance(other, SufficientStats):
            return NotImplemented
        _require_same_model(self._layout, other._layout)
        return self._merged(other)

    def __radd__(self, other: object) -> SufficientStats:
        # The built-in sum starts from 0.
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def _merged(self, other: SufficientStats) -> SufficientStats:
        labels, places = None, ([0], [0])
        if self._labels is not None and other._labels is not None:
            labels = (
                self._labels
                if self._labels == other._labels
                else _union(self._labels, other._labels)
            )
            place_of = {label: place for place, label in enumerate(labels)}
            places = (
                [place_of[label] for label in self._labels],
                [place_of[label] for label in other._labels],
            )
        sums = self._sums.merge(other._sums, places, 1 if labels is None else len(labels))
        return self._of(self._layout, sums, labels, self._n_dropped + other._n_dropped)

    def _group(self, place: int) -> SufficientStats:
        return self._of(self._layout.ungrouped(), self._sums.take(place), None, 0)

    def _export(self) -> dict[str, Any]:
        arrays = dict(
            zip(
                ("rows", "products", "ln_weights", "fingerprints"), self._sums.arrays(), strict=True
            )
        )
        return {
            "layout": self._layout.export(),
            "labels": self._labels,
            "n_dropped": self._n_dropped,
            **arrays,
        }

    @classmethod
    def _restore(cls, state: dict[str, Any]) -> SufficientStats:
        layout, labels = Layout.restore(state["layout"]), state["labels"]
        arrays = [
            np.asarray(state[name]) for name in ("rows", "products", "ln_weights", "fingerprints")
        ]
        if len(arrays[0]) != (len(set(labels)) if layout.by else 1) or (labels is None) == bool(
            layout.by
        ):
            raise ValueError("the groups do not match their statistics")
        return cls._of(
            layout,
            _core.Statistics.from_arrays(len(layout.names or []), *arrays),
            labels,
            int(state["n_dropped"]),
        )

    def __repr__(self) -> str:
        groups = "" if self._labels is None else f" in {len(self._labels)} groups"
        return f"<SufficientStats of {self._layout.description} from {self.n} rows{groups}>"


def _union(first: list[Any], second: list[Any]) -> list[Any]:
    try:
        return sorted({*first, *second})
    except TypeError:
        raise ValueError(
            f"the group labels differ in type between pieces, as {first[0]!r} and {second[0]!r} do"
        ) from None


def _require_same_model(ours: Layout, theirs: Layout) -> None:
    levels = [layout.encoding.levels if layout.encoding else {} for layout in (ours, theirs)]
    for name in (
        name for name in levels[0] if levels[0][name] != levels[1].get(name, levels[0][name])
    ):
        raise ValueError(
            f"the levels of {name} differ between the pieces ({levels[0][name][:8]} and "
            f"{levels[1][name][:8]}); declare them in both with C(..., levels=[...])"
        )
    aspects: dict[str, list[Any]] = {
        "formulas": [(layout.response_name, layout.names) for layout in (ours, theirs)],
        "by= columns": [ours.by, theirs.by],
        "uses of weights= and known_sd=": [sorted(ours.roles), sorted(theirs.roles)],
    }
    for aspect, (first, second) in aspects.items():
        if first != second:
            shown = (
                (ours.description, theirs.description)
                if aspect == "formulas" and ours.description != theirs.description
                else (first, second)
            )
            raise ValueError(
                f"pieces with different {aspect} cannot be merged: {shown[0]} and {shown[1]}"
            )


def model_data(formula: Any, data: Any, X: Any, y: Any) -> Any:
    """Check that a model came as a formula with a table, or as arrays."""
    if formula is None and data is None and X is not None and y is not None:
        return Arrays(X, y)
    if not isinstance(formula, str) or data is None or X is not None or y is not None:
        raise TypeError(
            "pass a formula and a table, as in ('y ~ x', data), or pass X= and y= by keyword"
        )
    return data


def reduce(layout: Layout, data: Any, given: dict[str, Any], in_pieces: bool) -> SufficientStats:
    """Reduce a table of any kind, or arrays."""
    if is_dask(data):
        from priory._regression.partitions import reduce_partitions

        return reduce_partitions(layout, data, given, in_pieces, _reduce_piece)
    return SufficientStats._from_rows(layout, layout.read(data, given, in_pieces=in_pieces))


def _reduce_piece(layout: Layout, data: Any, given: dict[str, Any]) -> SufficientStats:
    return reduce(layout, data, given, True)
