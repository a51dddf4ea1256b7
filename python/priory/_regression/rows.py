"""Reads a model's rows from a table or from arrays, in the same way each time."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from priory._core import as_floats
from priory._formula.encoding import Encoding, Predictors, require_finite
from priory._formula.terms import has_dot
from priory._formula.transforms import needs_constants
from priory._regression.labels import group_codes
from priory._tables import Column, Frame, Source, from_array, require_aligned
from priory._typing import Array, Table

FIT_REMEDY = 'fill it in, or pass missing="drop" or missing="impute"'
# Names that are not a coefficient's to take.
RESERVED = ("sigma",)


class Arrays(NamedTuple):
    """Predictors and responses that are used as they are given."""

    X: Any
    y: Any = None


@dataclass
class Rows:
    """A model's complete rows. The extension reads the first four attributes."""

    predictors: Predictors
    response: Array
    response_name: str
    # Each row's precision, trials or exposure.
    weights: Array | None
    frame: Frame
    n_dropped: int
    # Each factor of the formula, the response included.
    values: dict[str, Column]

    def copied(self) -> Rows:
        """Give rows that no later edit to the caller's arrays can change."""
        return copy.deepcopy(replace(self, frame=replace(self.frame, columns={})))


def specify(value: Any) -> str | float | None:
    """Say where a role's values come from: a column, a constant, or (None) an array."""
    return (
        value
        if isinstance(value, str)
        else float(as_floats(value, "it"))
        if np.ndim(value) == 0
        else None
    )


@dataclass
class Layout:
    """How a model reads rows. It is learned from the first rows, and does not change after."""

    # None for a model of arrays.
    encoding: Encoding | None
    roles: dict[str, str | float | None]
    missing: str
    by: tuple[str, ...] = ()
    # The coefficients' names, once they are known, and for arrays the table columns behind them.
    names: list[str] | None = None
    columns: list[str] | None = None
    response_name: str = "y"
    reserved: tuple[str, ...] = RESERVED
    # An ordinal model takes categories as its response, and has cuts in place of an intercept.
    is_ordinal: bool = False

    @classmethod
    def start(
        cls, formula: str | None, data: Any, given: Mapping[str, Any], missing: str, by: Any = None
    ) -> Layout:
        """Begin the layout of a formula or of arrays."""
        if missing not in ("raise", "drop", "impute"):
            raise ValueError(f"missing must be 'raise', 'drop' or 'impute', not {missing!r}")
        roles = {role: specify(value) for role, value in given.items()}
        by = () if by is None else tuple(by) if isinstance(by, list | tuple) else (by,)
        if not all(isinstance(name, str) for name in by):
            raise TypeError("by must be a column's name, or a list of names")
        if formula is None:
            if by or any(isinstance(value, str) for value in roles.values()):
                raise TypeError(
                    "columns can be named only with a formula; with X= and y=, pass arrays"
                )
            return cls(None, roles, missing)
        others: tuple[str, ...] = ()
        if has_dot(formula):
            names = [str(name) for name in data.columns] if is_dask(data) else Source(data).names
            others = tuple(name for name in names if name not in (*by, *roles.values()))
        return cls(Encoding(formula, others), roles, missing, by)

    @property
    def has_intercept(self) -> bool:
        """Whether the first coefficient is a formula's intercept."""
        return (
            self.encoding is not None
            and () in self.encoding.formula.terms
            and self.names is not None
            and self.names[:1] == ["Intercept"]
        )

    @property
    def has_groups(self) -> bool:
        """Whether the formula has group terms."""
        return bool(self.encoding and self.encoding.formula.groups)

    @property
    def response_columns(self) -> list[str]:
        """The names, in a frame, of the columns that the response is made from."""
        if self.encoding is None:
            return ["y"]
        return self.encoding.formula.factors[self.encoding.formula.response].columns

    @property
    def description(self) -> str:
        """The formula, or its like for arrays."""
        return self.encoding.text if self.encoding else f"y ~ X ({len(self.names or [])} columns)"

    def ungrouped(self) -> Layout:
        """Give the layout of one group alone."""
        return replace(self, by=())

    def export(self) -> dict[str, Any]:
        """Give the layout as plain values."""
        return {**vars(self), "encoding": dict(vars(self.encoding)) if self.encoding else None}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Layout:
        """Undo `export`. The formula is parsed again, so it is checked as a new one is."""
        match state:
            case {
                "encoding": None | {"levels": dict(), "constants": dict()} as encoding,
                "roles": dict(),
                "names": list(),
                "by": tuple(),
            }:
                layout = cls(**{**state, "encoding": encoding and Encoding(**encoding)})
            case _:
                raise ValueError("the model's layout is malformed")
        if not all(isinstance(name, str) for name in (*state["names"], *layout.needed())):
            raise ValueError("a name is not text")
        return layout

    def require_constants(self) -> None:
        """Raise if a transform has learned from the data, and so could not take more rows."""
        for call in self.encoding.constants if self.encoding else ():
            raise needs_constants(call)

    def needed(self, response: bool = True, roles: Sequence[str] | None = None) -> list[str]:
        """Give the names of the table's columns that are read."""
        specs = [self.roles[role] for role in (self.roles if roles is None else roles)]
        own = self.encoding.formula.columns(response) if self.encoding else []
        return list(
            dict.fromkeys([*own, *(spec for spec in specs if isinstance(spec, str)), *self.by])
        )

    def frame(
        self,
        data: Any,
        given: Mapping[str, Any],
        response: bool = True,
        roles: Sequence[str] | None = None,
    ) -> Frame:
        """Read the columns that the model uses, gaps and all. A role's is called `role=`."""
        specs = {
            role: given.get(role, spec)
            for role, spec in self.roles.items()
            if roles is None or role in roles
        }
        for role in (role for role in given if role not in self.roles):
            raise TypeError(f"this model has no {role}")
        for role in (role for role, spec in specs.items() if spec is None):
            raise ValueError(f"the model's {role} were an array, so these rows need {role}= too")
        arrays = {f"{role}=": spec for role, spec in specs.items() if np.ndim(spec) > 0}
        if self.encoding is None:
            frame = self._array_frame(
                data if isinstance(data, Arrays) else Arrays(data), arrays, response
            )
        elif isinstance(data, Arrays):
            raise TypeError("this model has a formula, so it takes a table and not X= and y=")
        else:
            named = [spec for spec in specs.values() if isinstance(spec, str)]
            frame = Frame.read(
                Source(data), dict.fromkeys([*self.needed(response, ()), *named]), arrays
            )
        for role, spec in specs.items():
            if isinstance(spec, str):
                frame.columns[f"{role}="] = frame.columns[spec]
            elif np.ndim(spec) == 0:
                frame.columns[f"{role}="] = Column(
                    "real", np.broadcast_to(as_floats(spec, role), frame.n)
                )
        return frame

    def _array_frame(self, data: Arrays, arrays: dict[str, Any], response: bool) -> Frame:
        X, y = data
        if response and y is None:
            raise TypeError("a model of arrays takes its rows as X= and y=")
        if response:
            arrays = {"y": np.asarray(y)[:, 0] if np.shape(y)[1:] == (1,) else y, **arrays}
        if isinstance(X, Mapping) or hasattr(X, "columns"):
            source = Source(X)
            if self.names is None:
                self.columns = source.names
            frame = Frame.read(
                source,
                self.columns or source.names,
                {f"\0{name}": value for name, value in arrays.items()},
            )
            columns = {
                name.removeprefix("\0") if name.startswith("\0") else f"X:{name}": c
                for name, c in frame.columns.items()
            }
            return replace(frame, columns=columns)
        matrix = as_floats(X, "X")
        matrix = matrix[:, None] if matrix.ndim == 1 else matrix
        if matrix.ndim != 2:
            raise ValueError(
                f"X must have a row for each observation, but its shape is {matrix.shape}"
            )
        columns = Frame.read(Source({}), (), arrays).columns
        require_aligned({"X": X, **arrays})
        if self.missing == "impute":
            own = {f"X:x{k}": from_array(column) for k, column in enumerate(matrix.T)}
            return Frame({**own, **columns}, len(matrix))
        # Without a need to drop rows, the extension finds any gap as it reads X.
        gaps: Any = np.isnan(matrix).any(axis=1) if self.missing != "raise" else None
        return Frame(
            {
                "X": Column("real", matrix, gaps if gaps is not None and gaps.any() else None),
                **columns,
            },
            len(matrix),
        )

    def read(
        self, data: Table | Arrays, given: Mapping[str, Any], *, in_pieces: bool = False
    ) -> Rows:
        """Read rows to fit. The first call settles the levels, constants and names."""
        return self.complete(self.frame(data, given), in_pieces)

    def complete(self, whole: Frame, in_pieces: bool = False) -> Rows:
        """Turn columns into rows to fit, dropping or refusing those with gaps."""
        return self.encode(whole.complete(self.missing == "drop", FIT_REMEDY), whole.n, in_pieces)

    def group_frame(self, data: Table, given: Mapping[str, Any], label: Any) -> Frame:
        """Read one group's columns, gaps and all, from a table of all the groups."""
        frame = self.frame(data, given)
        gaps = [gaps for name in self.by if (gaps := frame.columns[name].gaps) is not None]
        frame = frame.take(np.flatnonzero(~np.logical_or.reduce(gaps))) if gaps else frame
        codes, labels = group_codes([frame.columns[name] for name in self.by])
        return frame.take(np.flatnonzero(codes == (labels.index(label) if label in labels else -1)))

    def encode(self, frame: Frame, offered: int, in_pieces: bool = False) -> Rows:
        """Turn complete columns into rows to fit."""
        first = self.names is None
        if first and frame.n == 0 and not in_pieces:
            raise ValueError("the data have no rows" + " that are complete" * (offered > 0))
        if self.encoding is None:
            values = {"y": frame.columns["y"]}
        else:
            values = self.encoding.evaluate(
                frame, response=True, may_learn=first and not in_pieces and not self.by
            )
            self.response_name = self.encoding.formula.response
            if first and not self.encoding.levels:
                self.encoding.settle(self.encoding.survey(values, keep_declared=in_pieces), frame.n)
        name, response = self.response_name, values[self.response_name]
        if response.values.ndim != 1:
            raise ValueError(f"the response {name} must be one column")
        numbers = (
            response.values
            if self.is_ordinal and response.levels is not None
            else response.numbers(name)
        )
        return Rows(
            self.predictors(frame, values),
            require_finite(name, numbers, frame),
            name,
            sizes(self.role_values(frame)),
            frame,
            offered - frame.n,
            values,
        )

    def read_new(self, data: Table, given: Mapping[str, Any], roles: Sequence[str]) -> Rows:
        """Read rows to predict, with the roles that the prediction needs."""
        wanted = [role for role in roles if role in self.roles]
        for role in wanted:
            spec = self.roles[role]
            if role not in given and (
                spec is None or (isinstance(spec, str) and spec not in Source(data))
            ):
                source = "" if spec is None else f"a column {spec!r} or "
                raise ValueError(
                    f"the new rows need {source}{role}=; or pass noise=False for the mean response"
                )
        frame = self.frame(data, given, False, wanted)
        return self.encode_new(frame.complete(False, "fill it in or drop the row"))

    def encode_new(self, frame: Frame) -> Rows:
        """Turn complete columns into rows to predict."""
        values = (
            self.encoding.evaluate(frame, response=False, may_learn=False) if self.encoding else {}
        )
        return Rows(
            self.predictors(frame, values),
            np.empty(0),
            self.response_name,
            sizes(self.role_values(frame)),
            frame,
            0,
            values,
        )

    def role_values(self, frame: Frame) -> dict[str, Array]:
        """Check and give the roles that a frame holds."""
        found = {}
        for role, spec in self.roles.items():
            if column := frame.columns.get(f"{role}="):
                name = f"{role} ({spec})" if isinstance(spec, str) else role
                values = found[role] = require_finite(name, column.numbers(name), frame)
                if np.any(bad := values < 0 if role == "trials" else values <= 0):
                    row = int(bad.argmax())
                    raise ValueError(
                        f"{name} must be positive, but it is {values[row]:g} in row "
                        f"{frame.place(row)}; drop that row"
                    )
        return found

    def predictors(self, frame: Frame, values: dict[str, Column]) -> Predictors:
        """Build the design, and give it the model's names."""
        if self.encoding is not None:
            design = self.encoding.predictors(values, frame)
            if self.is_ordinal and design.terms[:1] == [()]:
                design = Predictors(frame.n, design.parts[1:], design.names[1:], design.terms[1:])
        elif "X" in frame.columns:
            matrix = frame.columns["X"].values
            design = Predictors(frame.n, [matrix], [f"x{k}" for k in range(matrix.shape[1])])
        else:
            columns = {
                name[2:]: column for name, column in frame.columns.items() if name.startswith("X:")
            }
            design = Predictors(
                frame.n,
                [column.numbers(name)[:, None] for name, column in columns.items()],
                list(columns),
            )
        if self.names is None:
            self.names = self._named(design)
        if len(design.names) != len(self.names):
            raise ValueError(
                f"the model has {len(self.names)} columns, but these rows have {len(design.names)}"
            )
        design.names = self.names
        return design

    def _named(self, design: Predictors) -> list[str]:
        terms: list[Any] = design.terms or [("",)] * len(design.names)
        taken = (*self.reserved, "Intercept") if self.encoding else self.reserved
        names = [
            f"I({name})" if name in taken and term != () else name
            for name, term in zip(design.names, terms, strict=True)
        ]
        for name in (name for name, count in Counter(names).items() if count > 1):
            raise ValueError(f"two coefficients would be called {name!r}; rename a column")
        return names


def sizes(roles: Mapping[str, Array]) -> Array | None:
    """Give each row's trials or exposure, or else its precision from its weight and known sd."""
    if "known_sd" not in roles:
        return next(iter(roles.values()), None)
    with np.errstate(all="ignore"):
        return np.asarray(roles.get("weights", 1.0) / roles["known_sd"] ** 2)


def is_dask(data: Any) -> bool:
    """Say whether a table is a Dask DataFrame, without importing Dask."""
    return hasattr(data, "to_delayed") and hasattr(data, "columns")


def present(**given: Any) -> dict[str, Any]:
    """Keep the keywords that were passed."""
    return {name: value for name, value in given.items() if value is not None}


def choose_data(data: Any, X: Any, y: Any) -> Any:
    """Give the table, or the arrays that were passed in its place."""
    if (data is None) == (X is None and y is None):
        raise TypeError("pass either a table, or X= and y=")
    return Arrays(X, y) if data is None else data
