"""The families of `regress`: their options, their parameters and the responses they can have."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from priory import _core
from priory._formula import factors
from priory._regression.labels import label_text
from priory._regression.rows import Rows
from priory._tables import suggest

MAX_CATEGORIES = 100
_PRECISIONS = ("weights", "known_sd")
# Each family's positive extra parameters, and the roles that its rows may have.
_FAMILIES: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "normal": (("sigma",), _PRECISIONS),
    "student_t": (("sigma", "df"), _PRECISIONS),
    "tobit": (("sigma",), _PRECISIONS),
    "logit": ((), ("trials",)),
    "probit": ((), ("trials",)),
    "ordinal_logit": ((), ()),
    "ordinal_probit": ((), ()),
    "poisson": ((), ("exposure",)),
    "negative_binomial": (("dispersion",), ("exposure",)),
}


def _limit(name: str, value: Any, default: float) -> float:
    if value is None:
        return default
    if np.ndim(value) > 0 or math.isnan(limit := float(_core.as_floats(value, name))):
        raise ValueError(f"{name} must be a single number")
    return limit


@dataclass(frozen=True)
class Outcome:
    """A family, with all that it needs besides its rows and its parameters."""

    family: str = "normal"
    limits: tuple[float, float] = (-math.inf, math.inf)
    has_trials: bool = False
    # An ordinal response's categories, in order, once they are known.
    categories: list[Any] | None = None

    @classmethod
    def new(cls, family: Any, lower: Any, upper: Any, roles: Collection[str]) -> Outcome:
        """Check that the options suit the family."""
        if not isinstance(family, str) or family not in _FAMILIES:
            raise ValueError(f"there is no family {family!r}{suggest(str(family), _FAMILIES)}")
        for role in (role for role in roles if role not in _FAMILIES[family][1]):
            owners = [name for name, (_, allowed) in _FAMILIES.items() if role in allowed]
            raise TypeError(f"{role}= is for the families {', '.join(owners)}, not for {family}")
        limits = _limit("lower", lower, -math.inf), _limit("upper", upper, math.inf)
        if family != "tobit" and not (lower is None and upper is None):
            raise TypeError(f"lower= and upper= are for the tobit family, not for {family}")
        if family == "tobit" and (limits == cls.limits or limits[0] >= limits[1]):
            raise ValueError(
                "the tobit family needs lower=, upper= or both, with lower below upper: "
                "the values at which the response is censored"
            )
        return cls(family, limits, "trials" in roles)

    @property
    def is_ordinal(self) -> bool:
        """Whether the response is one of some ordered categories."""
        return self.family.startswith("ordinal")

    @property
    def n_categories(self) -> int:
        """The number of categories, or zero."""
        return len(self.categories or ())

    @property
    def scales(self) -> tuple[str, ...]:
        """The names of the positive extra parameters."""
        return _FAMILIES[self.family][0]

    @property
    def cuts(self) -> list[str]:
        """The cuts' names: by the number just below each, or by its place if it is a label."""
        below = (self.categories or [])[:-1]
        are_numbers = all(type(category) in (int, float) for category in below)
        are_sorted = are_numbers and below == sorted(below)
        return [f"cut[{label_text(k)}]" for k in (below if are_sorted else range(len(below)))]

    def settled(self, rows: Rows) -> Outcome:
        """Learn an ordinal response's categories."""
        if not self.is_ordinal:
            return self
        name, column = rows.response_name, rows.values[rows.response_name]
        if column.kind in ("text", "time") and getattr(column, "listed", None) is None:
            raise ValueError(
                f"{name} is text, whose order is not known; make it an ordered categorical, or "
                f"write C({name}, levels=[...]) from lowest to highest"
            )
        categories = factors.observed_levels(column, keep_declared=True)
        is_declared = factors.is_categorical(column)
        if not is_declared and np.any(odd := rows.response % 1 != 0):
            row = int(odd.argmax())
            raise ValueError(
                f"for the {self.family} family {name} must be a whole number, but it is "
                f"{rows.response[row]:g} in row {rows.frame.place(row)}; write C({name}) if "
                "its values really are categories"
            )
        if not 2 <= len(categories) <= MAX_CATEGORIES:
            raise ValueError(
                f"an ordinal response needs from 2 to {MAX_CATEGORIES} categories, but {name} "
                f"has {len(categories)}"
            )
        return replace(self, categories=categories)

    def coded(self, rows: Rows) -> Rows:
        """Give the rows with an ordinal response as codes from 0."""
        if self.categories is None:
            return rows
        name = rows.response_name
        codes = factors.codes_of(name, rows.values[name], self.categories, rows.frame)
        return replace(rows, response=codes.astype(float))

    def check(self, rows: Rows) -> None:
        """Raise for the first coded response that the family cannot have."""
        if found := _core.find_impossible(self, rows):
            row, rule = found
            raise ValueError(
                f"for the {self.family} family {rows.response_name} must be {rule}, but it is "
                f"{rows.response[row]:.15g} in row {rows.frame.place(row)}"
            )
