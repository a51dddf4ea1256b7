"""What every distribution has: parameters, a batch shape, indexing, draws and a repr."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np

from priory import _core, _progress
from priory._typing import Floats, Seed, Size

_CLASSES: dict[str, type[Distribution]] = {}


def wrap(batch: _core.Batch) -> Any:
    """Give a batch from the extension the class of its family."""
    distribution = object.__new__(_CLASSES[batch.family])
    distribution._batch = batch
    return distribution


def restore(family: str, parameters: tuple[Floats, ...], state: dict[str, Any]) -> Any:
    """Rebuild a distribution, proper or not, from what `Distribution.__reduce__` gives."""
    distribution = wrap(_core.Family(family).priors(*parameters))
    for name in distribution._notes:
        if name in state:
            setattr(distribution, name, state[name])
    return distribution


class Parameter:
    """A read-only attribute that gives a parameter, broadcast to the batch's shape."""

    def __init__(self, meaning: str) -> None:
        self.__doc__ = meaning

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Distribution | None, owner: type) -> Floats:
        return self if instance is None else instance._parameter(self._name)


class Distribution:
    """An immutable array of distributions of one family."""

    __slots__ = ("_batch", "_origin")
    _batch: _core.Batch
    # Set on a marginal. It is the same for all that come from one joint distribution.
    _origin: str
    # The attributes, besides the parameters, that indexing and saving keep.
    _notes: ClassVar[tuple[str, ...]] = ("_origin",)
    _family: ClassVar[_core.Family]

    def __init_subclass__(cls, family: bool = False) -> None:
        if family:
            cls._family = _core.Family(cls.__name__)
            _CLASSES[cls.__name__] = cls

    @classmethod
    def _construct(cls, rule: str, *arguments: Any) -> Self:
        distribution: Self = wrap(cls._family.construct(rule, *arguments))
        return distribution

    @classmethod
    def _improper(cls, *parameters: Any) -> Self:
        distribution: Self = wrap(cls._family.priors(*parameters))
        return distribution

    def _derive(self, rule: str, *arguments: Any) -> Any:
        return wrap(self._batch.apply(rule, *arguments))

    def _marginal(self, marginal: Distribution) -> Any:
        """Mark a distribution as part of this one, in a way that equal joints agree on."""
        digest = hashlib.sha256(b"".join(np.asarray(p).tobytes() for p in self._stored()))
        marginal._origin = digest.hexdigest()
        return marginal

    def _stored(self) -> tuple[Floats, ...]:
        return tuple(self._batch.parameter(k) for k in range(len(self._family.parameters)))

    def _state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._notes if hasattr(self, name)}

    def _parameter(self, name: str) -> Floats:
        place, rank = next(
            (place, rank)
            for place, (known, rank) in enumerate(self._family.parameters)
            if known == name
        )
        value, shape = self._batch.parameter(place), self.batch_shape
        return np.broadcast_to(value, shape + (self._batch.dimension,) * rank) if shape else value

    @property
    def batch_shape(self) -> tuple[int, ...]:
        """The shape of the array of distributions, which is `()` for a single one."""
        return self._batch.shape

    @property
    def is_proper(self) -> bool:
        """Whether every distribution in the batch integrates to one."""
        return self._batch.is_proper

    def sample(self, size: Size = None, *, rng: Seed = None, progress: bool = True) -> Floats:
        """Draw an array of shape `size + batch_shape`.

        Args:
            size: How many draws to take from each distribution, as an int or a shape.
            rng: A seed, a `SeedSequence`, or a `Generator`, which advances. The draws do not
                depend on the number of threads.
            progress: Whether work that passes two seconds shows a bar.
        """
        if progress:
            return self._batch.sample(size, rng)
        with _progress.showing(False):
            return self._batch.sample(size, rng)

    def __getitem__(self, key: Any) -> Any:
        """Select from the batch, as from a NumPy array."""
        if isinstance(key, str):
            raise KeyError(f"{key!r}: a batch of distributions is indexed by position")
        key = key if isinstance(key, tuple) else (key,)
        np.broadcast_to(0, self.batch_shape)[key]  # Raises if the key reaches past the batch axes.
        parameters = tuple(
            np.asarray(self._parameter(name))[(*key, *[slice(None)] * rank)]
            for name, rank in self._family.parameters
        )
        return restore(self._batch.family, parameters, self._state())

    def __len__(self) -> int:
        if not self.batch_shape:
            raise TypeError(f"a single {type(self).__name__} has no length")
        return self.batch_shape[0]

    def __iter__(self) -> Iterator[Self]:
        return (self[k] for k in range(len(self)))

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        names = [name for name, _ in self._family.parameters]
        return all(np.array_equal(self._parameter(n), other._parameter(n)) for n in names)

    def __hash__(self) -> int:
        return hash((self._batch.family, self.batch_shape))

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (self._batch.family, self._stored(), self._state())

    def __repr__(self) -> str:
        parts = [
            f"{name}={show(value)}"
            for (name, _), value in zip(self._family.parameters, self._stored(), strict=True)
        ]
        return f"{type(self).__name__}({', '.join(parts)})"


def exponential(logarithm: Floats) -> Floats:
    """Undo a logarithm, keeping a float a float."""
    value = np.exp(logarithm)
    return value if value.ndim else float(value)


def show(value: Floats) -> str:
    """Write a number or an array briefly, on one line."""
    formatter: Any = {"float_kind": "{:.10g}".format}
    text = np.array2string(
        np.asarray(value), separator=", ", threshold=12, edgeitems=2, formatter=formatter
    )
    return " ".join(text.split())
