"""Probabilities over a finite set of hypotheses."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from priory._core import as_floats
from priory._distributions.base import Distribution, Parameter, show
from priory._distributions.conjugate import Conjugate, Evidence
from priory._distributions.observations import exactly_one
from priory._typing import Seed, Size

if TYPE_CHECKING:
    import pandas as pd

ByName: TypeAlias = Mapping[Any, ArrayLike] | ArrayLike


def _as_mapping(values: Any) -> Mapping[Any, Any] | None:
    """Give the values by name, if they came as a mapping or as labelled pandas data."""
    if isinstance(values, Mapping):
        return values
    labels = values.axes[-1] if hasattr(values, "axes") else None
    if labels is None or list(labels) == list(range(len(labels))):
        return None
    if not labels.is_unique:
        raise ValueError(f"the name {labels[labels.duplicated()][0]!r} is given twice")
    return dict(values.items())


def _stack(values: list[Any], name: str) -> Any:
    columns = np.broadcast_arrays(*(as_floats(value, name) for value in values))
    return np.stack(columns, axis=-1) if columns else []


class Categorical(Conjugate, family=True):
    """Probabilities that sum to one, by name or along the last axis of an array.

    Examples:
        >>> belief = pr.Categorical({"ill": 0.15, "well": 0.85})
        >>> round(belief.update(likelihood={"ill": 0.9, "well": 0.5})["ill"], 3)
        0.241
    """

    __slots__ = ("_names",)
    _notes = ("_names",)
    _names: tuple[Hashable, ...] | None
    probs = Parameter("The probabilities, along the last axis.")
    log_probs = Parameter("Their logarithms, which stay finite where they underflow.")

    def __init__(self, probs: ByName) -> None:
        named = _as_mapping(probs)
        self._names = None if named is None else tuple(named)
        values = probs if named is None else _stack(list(named.values()), "probs")
        self._batch = self._family.construct("from_probs", values)

    @property
    def names(self) -> tuple[Hashable, ...]:
        """The hypotheses' names, which are 0, 1, … if none were given."""
        return tuple(self._names or range(self._batch.dimension))

    def update(
        self, *, likelihood: ByName | None = None, log_likelihood: ByName | None = None
    ) -> Categorical:
        """Return the posterior, by Bayes' rule.

        Args:
            likelihood: The probability of the data under each hypothesis, in order or by name.
            log_likelihood: Its logarithm, for data so many that the likelihood underflows.
        """
        posterior = self._updated(self._data(likelihood=likelihood, log_likelihood=log_likelihood))
        posterior._names = self._names
        return posterior

    def _data(self, *, likelihood: Any = None, log_likelihood: Any = None) -> Evidence:
        exactly_one(likelihood=likelihood, log_likelihood=log_likelihood)
        plain = log_likelihood is None
        name, values = ("likelihood", likelihood) if plain else ("log_likelihood", log_likelihood)
        named = _as_mapping(values)
        if named is not None:
            if odd := set(named) ^ set(self.names):
                raise ValueError(
                    f"{name} must have a value for each of {list(self.names)} and no other, "
                    f"but differs in {sorted(map(str, odd))}"
                )
            values = _stack([named[hypothesis] for hypothesis in self.names], name)
        return Evidence((values,)) if plain else Evidence((values,), "_log", "_log")

    def __getitem__(self, key: Any) -> Any:
        """Give a hypothesis's probability by its name, or select from a batch by position."""
        positional = isinstance(key, int | np.integer | slice | tuple | list | np.ndarray)
        if self.batch_shape and (positional or key is Ellipsis):
            return super().__getitem__(key)
        if key not in self.names:
            raise KeyError(f"{key!r} is not one of the hypotheses {list(self.names)}")
        probability = np.asarray(self.probs)[..., self.names.index(key)]
        return probability if probability.ndim else float(probability)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Categorical) and self.names == other.names and super().__eq__(other)
        )

    __hash__ = Distribution.__hash__

    def _named(self, codes: Any) -> Any:
        codes = np.asarray(codes, dtype=np.intp)
        if not codes.ndim:
            return self.names[int(codes)]
        return codes if self._names is None else np.fromiter(self._names, dtype=object)[codes]

    def mode(self) -> Any:
        """Return the name of the most probable hypothesis."""
        return self._named(np.argmax(self.log_probs, axis=-1))

    def sample(self, size: Size = None, *, rng: Seed = None, progress: bool = True) -> Any:
        """Draw names, in an array of shape `size + batch_shape`."""
        return self._named(super().sample(size, rng=rng, progress=progress))

    def summary(self) -> pd.DataFrame:
        """Return a row for each hypothesis, with its `prob`."""
        import pandas as pd

        axes: list[Any] = [*map(range, self.batch_shape), list(self.names)]
        index = pd.MultiIndex.from_product(axes) if self.batch_shape else axes[0]
        return pd.DataFrame({"prob": np.ravel(self.probs)}, index=index)

    def __repr__(self) -> str:
        if self._names is None:
            return f"Categorical({show(self.probs)})"
        columns = zip(self._names, np.moveaxis(self.probs, -1, 0), strict=True)
        return "Categorical({" + ", ".join(f"{name!r}: {show(p)}" for name, p in columns) + "})"
