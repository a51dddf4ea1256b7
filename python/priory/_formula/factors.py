"""Settles a categorical factor's levels, and codes rows by them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from priory._formula.transforms import Chosen
from priory._tables import Column, Frame, looks_numeric

_MISSING_MARKS = {"na", "n/a", "#n/a", "nan", "null", "none", "-", "--", ".", "?", "missing"}


def is_categorical(column: Column) -> bool:
    """Say whether a column enters a model as indicators."""
    return isinstance(column, Chosen) or column.kind in ("boolean", "text", "declared")


def observed_levels(column: Column, keep_declared: bool) -> list[Any]:
    """Give a factor's levels in order. A dtype's unused ones are kept only if asked for."""
    if isinstance(column, Chosen) and column.listed is not None:
        return list(column.listed)
    if column.kind == "boolean":
        return [False, True]
    return list(
        (column if keep_declared and column.kind == "declared" else column.compacted()).levels or []
    )


def check_text(name: str, levels: Sequence[str], rows: int) -> None:
    """Refuse text that is most likely numbers, an identifier, or one label typed two ways."""
    numeric = [level for level in levels if looks_numeric(level)]
    words = [level for level in levels if not looks_numeric(level)] if numeric else levels
    remedy = f"convert it to numbers, or write C({name}) if its values really are categories"
    has_fractions = len(numeric) > len(words) and any(
        mark in level for level in numeric for mark in ".,"
    )
    has_marks = len(numeric) >= 10 * len(words) or all(
        word.strip().lower() in _MISSING_MARKS for word in words
    )
    is_varied = len(levels) > (0.5 if len(numeric) > len(words) else 0.75) * rows
    if len(numeric) > 1 and (
        has_fractions or (words and has_marks) or (is_varied and len(numeric) > 3)
    ):
        cause = f", perhaps because of {words[0]!r}" if words else ""
        raise ValueError(
            f"{name} is text with {len(levels)} levels in {rows} rows, but looks like numbers "
            f"such as {numeric[0]!r}{cause}; {remedy}"
        )
    if is_varied and len(levels) >= 8:
        raise ValueError(
            f"{name} is text with {len(levels)} levels in {rows} rows, such as {levels[0]!r}; "
            f"{remedy}"
        )
    check_spacing(name, levels)


def check_spacing(name: str, levels: Sequence[str]) -> None:
    """Refuse one label that is typed two ways."""
    stripped: dict[str, str] = {}
    for level in levels:
        if (twin := stripped.setdefault(level.strip(), level)) != level:
            raise ValueError(
                f"{name} has the levels {twin!r} and {level!r}, which differ only in spaces; "
                "strip them"
            )


def recode(column: Column, levels: Sequence[Any]) -> tuple[NDArray[np.int32], Column]:
    """Give each row's place in `levels`, or -1; and the column with its own levels."""
    column = column.coded()
    if list(column.levels or []) == list(levels):
        return column.values, column
    places = {level: place for place, level in enumerate(levels)}
    known = np.array(
        [*(places.get(level, -1) for level in column.levels or []), -1], dtype=np.int32
    )
    return known[column.values], column


def codes_of(name: str, column: Column, levels: Sequence[Any], frame: Frame) -> NDArray[np.int32]:
    """Give each row's place in `levels`, and raise for a row that has none."""
    codes, own = recode(column, levels)
    if codes.min(initial=0) < 0:
        row = int(codes.argmin())
        level = (own.levels or [])[own.values[row]] if own.values[row] >= 0 else None
        shown = ", ".join(map(repr, levels[:8])) + (", …" if len(levels) > 8 else "")
        raise ValueError(
            f"{name} is {level!r} in row {frame.place(row)}, which is not among the model's levels "
            f"({shown}); declare every level at the start, with C(..., levels=[...])"
        )
    return codes
