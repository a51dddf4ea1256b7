"""The functions that a formula may call."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from priory._core import MAX_COLUMNS, require_memory
from priory._tables import Column, from_array
from priory._typing import Array

MAX_DEGREE = 30
# Gives a transform's constants: those that it learned before, or else those that it computes now.
Learn = Callable[[Callable[[], Any]], Array]


@dataclass
class Memory:
    """The constants that transforms learned from the first rows, by the text of each call."""

    constants: dict[str, list[float]]
    may_learn: bool

    def learner(self, call: str) -> Learn:
        """Give one call its access to the memory."""

        def learn(compute: Callable[[], Any]) -> Array:
            if call not in self.constants:
                if not self.may_learn:
                    raise needs_constants(call)
                self.constants[call] = np.asarray(compute(), dtype=float).tolist()
            return np.array(self.constants[call], dtype=float)

        return learn


def needs_constants(call: str) -> ValueError:
    """Explain why a transform cannot learn from rows that come in pieces."""
    return ValueError(
        f"{call} learns from the data, so it would differ between pieces of them; give it explicit "
        "constants, as in center(x, 10), scale(x, 10, 2), poly(x, 3, raw=True) or "
        "bs(x, knots=[2, 5], lower_bound=0, upper_bound=9)"
    )


@dataclass(frozen=True)
class Treatment:
    """The coding of a factor against a reference level."""

    reference: Any = None


@dataclass(frozen=True)
class Chosen(Column):
    """A column that `C` made categorical, with the levels and the reference that it was told."""

    listed: list[Any] | None = None
    reference: Any = None


def _as_column(values: Any) -> Column:
    array = values.values if isinstance(values, Column) else values
    if not isinstance(array, np.ndarray) or array.ndim != 1:
        raise TypeError("its first argument must be one column")
    return values if isinstance(values, Column) else from_array(values)


def categorical(
    values: Any, contrast: Treatment | None = None, *, levels: list[Any] | None = None
) -> Column:
    """Treat a column as categories, optionally with all its levels or another reference."""
    if not isinstance(contrast, Treatment | None):
        raise TypeError(
            "its second argument must be Treatment(reference); name the levels as levels="
        )
    if levels is not None and not (
        isinstance(levels, list)
        and all(isinstance(level, str | int | float) for level in levels)
        and len(set(levels)) == len(levels) > 0
    ):
        raise TypeError("levels must be a list of different names or numbers")
    reference = contrast.reference if contrast else None
    if not isinstance(reference, str | int | float | None):
        raise TypeError("the reference must be a name or a number")
    column = _as_column(values)
    column = column if column.kind == "declared" else column.compacted()
    return Chosen(column.kind, column.values, column.gaps, column.levels, levels, reference)


def equals(values: Any, level: str) -> Any:
    """Say in which rows a text column has one level."""
    column = _as_column(values)
    if column.levels is None:
        raise TypeError(f"it compares numbers with the text {level!r}")
    return np.array([each == level for each in column.levels], dtype=bool)[column.values]


def _mean(x: Array) -> float:
    return float(x[0] + (x - x[0]).mean()) if len(x) else 0.0


def _constant(given: Any, neutral: float, learned: Callable[[], float]) -> float:
    if given is True or given is None:
        return learned()
    if not isinstance(given, int | float):
        raise TypeError("its constants must be numbers")
    return neutral if given is False else float(given)


def center(x: Array, center: Any = None, *, learn: Learn) -> Array:
    """Subtract the mean, or a given centre."""
    return scale(x, center, False, learn=learn)


def scale(x: Array, center: Any = None, scale: Any = None, ddof: int = 1, *, learn: Learn) -> Array:
    """Subtract the mean and divide by the sd, or use given constants."""

    def constants() -> list[float]:
        middle = _constant(center, 0.0, lambda: _mean(x))
        return [
            middle,
            _constant(scale, 1.0, lambda: np.sqrt(np.sum((x - middle) ** 2) / (len(x) - ddof))),
        ]

    learns = any(given is None or given is True for given in (center, scale))
    middle, spread = learn(constants) if learns else constants()
    if not spread > 0:
        raise TypeError(
            f"its scale must be positive, but is {spread:g}; the column may be constant"
        )
    return np.asarray((x - middle) / spread)


def _whole(name: str, value: Any, low: int, high: int) -> int:
    if not isinstance(value, int) or not low <= value <= high:
        raise TypeError(f"{name} must be a whole number from {low} to {high}")
    return value


@dataclass(frozen=True)
class Basis(Column):
    """Several columns from one, numbered from `first` in their names."""

    first: int = 0


def poly(x: Array, degree: int = 1, raw: bool = False, *, learn: Learn) -> Column:
    """Give orthonormal polynomials as R does, or with `raw` the plain powers."""
    _whole("degree", degree, 1, MAX_DEGREE)
    require_memory(3.0 * len(x) * degree, "the polynomial")
    if raw:
        return Basis("real", np.vander(x, degree + 1, increasing=True)[:, 1:], first=1)

    def recur(constants: list[Any]) -> Array:
        # The three-term recurrence, which finds each (centre, norm) that it is not given.
        columns = [np.zeros(len(x)), np.full(len(x), 1 / constants[0][1])]
        for k in range(1, degree + 1):
            centre = constants[k][0] if k < len(constants) else x @ columns[-1] ** 2
            column = (x - centre) * columns[-1] - constants[k - 1][1] * columns[-2]
            constants += [[centre, np.linalg.norm(column)]] * (k == len(constants))
            columns.append(column / constants[k][1])
        return np.transpose(columns[2:])

    def fit() -> list[Any]:
        if len(np.unique(x)) <= degree:
            raise TypeError(f"degree {degree} needs more than {degree} different values")
        recur(constants := [[0.0, np.sqrt(len(x))]])
        return constants

    return Basis("real", recur(list(learn(fit))), first=1)


def bs(
    x: Array,
    df: int | None = None,
    knots: list[float] | None = None,
    degree: int = 3,
    include_intercept: bool = False,
    lower_bound: float | None = None,
    upper_bound: float | None = None,
    *,
    learn: Learn,
) -> Column:
    """Give a B-spline basis, with `df` columns whose knots are quantiles, or with given knots."""
    order = _whole("degree", degree, 0, MAX_DEGREE) + 1
    fixed = order - (not include_intercept)
    inner = len(knots or []) if df is None else _whole("df", df, max(fixed, 1), MAX_COLUMNS) - fixed
    if knots is not None and (
        inner != len(knots) or not all(isinstance(knot, int | float) for knot in knots)
    ):
        raise TypeError("knots must be numbers, and as many as df implies")

    def edges() -> list[float]:
        low, high = _constant(lower_bound, 0.0, x.min), _constant(upper_bound, 0.0, x.max)
        if knots or not inner:
            return [low, *sorted(knots or []), high]
        return [low, *np.quantile(x, np.linspace(0, 1, inner + 2)[1:-1]).tolist(), high]

    learns = lower_bound is None or upper_bound is None or (knots is None and inner > 0)
    points = learn(edges) if learns else np.array(edges())
    if not (np.all(np.diff(points) >= 0) and points[0] < points[-1]):
        raise TypeError("its knots must lie between two different bounds")
    if np.any(outside := (x < points[0]) | (x > points[-1])):
        raise TypeError(
            f"{x[outside][0]:g} is outside its bounds {points[0]:g} and {points[-1]:g}; "
            "widen them with lower_bound= and upper_bound="
        )
    require_memory(len(x) * (inner + 5.0 * order), "the spline")
    padded = np.pad(points, degree, mode="edge")
    span = np.searchsorted(padded, np.minimum(x, np.nextafter(points[-1], -np.inf)), "right") - 1
    span = np.clip(span, degree, len(padded) - order - 1)[:, None]
    # De Boor's recurrence, on just the functions that are not zero in each row.
    values = np.ones((len(x), 1))
    for k in range(1, order):
        left, right = padded[span + np.arange(1 - k, 1)], padded[span + np.arange(1, k + 1)]
        rising = values * (x[:, None] - left) / (right - left)
        values = np.pad(values - rising, ((0, 0), (0, 1))) + np.pad(rising, ((0, 0), (1, 0)))
    basis = np.zeros((len(x), inner + order), order="F")
    np.put_along_axis(basis, span + np.arange(-degree, 1), values, axis=1)
    return Basis("real", basis[:, not include_intercept :])


def _identity(value: Any) -> Any:
    return replace(value) if isinstance(value, Column) else value


_ELEMENTWISE = (
    "abs sqrt square exp expm1 log log2 log10 log1p sin cos tan tanh arcsin arctan arcsinh floor "
    "ceil sign minimum maximum power"
)
_NUMPY: dict[str, Callable[..., Any]] = {name: getattr(np, name) for name in _ELEMENTWISE.split()}
_FUNCTIONS: dict[str, Any] = _NUMPY | {
    "I": _identity,
    "C": categorical,
    "factor": categorical,
    "Treatment": Treatment,
}
_FUNCTIONS |= {function.__name__: function for function in (center, scale, poly, bs)}


def find(name: str, within: str) -> Callable[..., Any]:
    """Give a listed function, or say which there are."""
    prefix, _, bare = name.rpartition(".")
    function = _NUMPY.get(bare) if prefix in ("np", "numpy") else _FUNCTIONS.get(name)
    if function is None:
        raise ValueError(
            f"{within} calls {name}, which a formula cannot; compute it as a column first, "
            f"or use one of {', '.join(_FUNCTIONS)}"
        )
    return function
