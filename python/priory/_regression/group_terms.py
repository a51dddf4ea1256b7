"""Reads group terms such as `(1 + x | g)`, and names their parameters."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from priory import _core
from priory._formula.encoding import Encoding, Predictors
from priory._formula.factors import check_spacing
from priory._formula.terms import GroupTerm
from priory._regression.labels import group_codes, label_text
from priory._regression.rows import Layout, Rows

# Each row's level, the number of fitted levels, and the columns whose coefficients vary.
GroupRows = tuple[NDArray[np.int32], int, Predictors]


@dataclass(frozen=True)
class Varying:
    """Coefficients that vary together over some levels."""

    # The place of the formula's group term, and those of its columns that are here.
    term: int
    columns: list[int]
    names: list[str]
    factor: str
    labels: list[Any]

    @property
    def sds(self) -> list[str]:
        """The names of the sds."""
        return [f"sd({name}|{self.factor})" for name in self.names]

    @property
    def spreads(self) -> list[str]:
        """The names of the sds, and then of the correlations."""
        pairs = [(a, b) for place, b in enumerate(self.names) for a in self.names[:place]]
        return self.sds + [f"cor({a},{b}|{self.factor})" for a, b in pairs]

    @property
    def effects(self) -> list[list[str]]:
        """For each column, the name of each level's deviation."""
        labels = list(map(label_text, self.labels))
        return [[f"{name}|{self.factor}[{label}]" for label in labels] for name in self.names]


def _read(encoding: Encoding, term: GroupTerm, rows: Rows) -> tuple[Any, list[Any], Predictors]:
    for name in (name for name in term.by if rows.values[name].values.ndim != 1):
        raise ValueError(f"{name} cannot group rows, since it is not one column")
    codes, labels = group_codes([rows.values[name] for name in term.by])
    return codes, labels, encoding.predictors(rows.values, rows.frame, term.terms)


def _part(design: Predictors, columns: list[int]) -> Predictors:
    if len(columns) == len(design.names):
        return design
    names = [design.names[column] for column in columns]
    return Predictors(design.n, [_core.dense(design)[:, columns]], names)


def learn(layout: Layout, rows: Rows) -> Iterator[tuple[Varying, GroupRows]]:
    """Find the levels of each group term. One written with `||` gives a term for each column."""
    if layout.encoding is None:
        return
    for place, term in enumerate(layout.encoding.formula.groups):
        codes, labels, design = _read(layout.encoding, term, rows)
        factor, width = ":".join(term.by), len(design.names)
        for name in (name for name in term.by if rows.values[name].kind == "text"):
            check_spacing(name, rows.values[name].levels or [])
        if len(labels) < 2:
            raise ValueError(f"a group term needs at least 2 levels, but {factor} has 1")
        for columns in [list(range(width))] if term.correlated else [[k] for k in range(width)]:
            own = _part(design, columns)
            yield Varying(place, columns, own.names, factor, labels), (codes, len(labels), own)


def _kinds(label: Any) -> list[bool]:
    return [isinstance(part, str) for part in (label if isinstance(label, tuple) else (label,))]


def locate(layout: Layout, varying: Varying, rows: Rows) -> GroupRows:
    """Code rows by the fitted levels. Each new level gets a code of its own, past those."""
    assert layout.encoding is not None
    term = layout.encoding.formula.groups[varying.term]
    codes, labels, design = _read(layout.encoding, term, rows)
    if labels and _kinds(labels[0]) != _kinds(varying.labels[0]):
        raise ValueError(
            f"{varying.factor} was fitted with labels such as {varying.labels[0]!r}, but here has "
            f"{labels[0]!r}; convert them to the same type"
        )
    known = {label: place for place, label in enumerate(varying.labels)}
    places = np.array([known.setdefault(label, len(known)) for label in labels], dtype=np.int32)
    return places[codes], len(varying.labels), _part(design, varying.columns)
