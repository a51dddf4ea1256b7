"""The predictive distribution of new rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from priory import _core
from priory._distributions.base import wrap
from priory._regression.labels import child_key
from priory._typing import Array, Seed, Size

# Rows whose marginals are built at once, which bounds the memory of a quadrature.
CHUNK = 16_384


class Predictive:
    """A distribution for each new row. Only `sample` keeps the dependence between rows."""

    batch_shape: tuple[int, ...]

    @cached_property
    def _moments(self) -> Array:
        """The means, and then the sds."""
        raise NotImplementedError

    def mean(self) -> Array:
        """Return each row's mean."""
        return np.array(self._moments[0])

    def std(self) -> Array:
        """Return each row's sd."""
        return np.array(self._moments[1])

    def interval(self, prob: float = 0.95) -> tuple[Array, Array]:
        """Return `(low, high)`, each row's interval that holds `prob` and leaves equal tails."""
        raise NotImplementedError

    def _sample(self, count: int, key: tuple[int, int]) -> Array:
        raise NotImplementedError

    def var(self) -> Array:
        """Return each row's variance."""
        return self.std() ** 2

    def sample(self, size: Size = None, *, rng: Seed = None) -> Array:
        """Draw all the rows jointly, in an array of shape `size + batch_shape`."""
        shape = _core.draw_shape(size)
        _core.require_memory(math.prod(map(float, shape)), "so many draws")
        draws = self._sample(math.prod(shape), _core.draw_key(rng))
        return draws.reshape(*shape, *draws.shape[1:])

    def summary(self, prob: float = 0.95) -> pd.DataFrame:
        """Return `mean sd low high` for each row."""
        low, high = self.interval(prob)
        columns = {"mean": self.mean(), "sd": self.std(), "low": low, "high": high}
        index = (
            pd.MultiIndex.from_product([range(n) for n in self.batch_shape])
            if len(self.batch_shape) > 1
            else None
        )
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index)

    def __len__(self) -> int:
        return self.batch_shape[0]

    def __repr__(self) -> str:
        return f"<Predictive of {len(self)} rows>"


class ExactPredictive(Predictive):
    """The linear model's predictive, with no Monte Carlo error."""

    def __init__(self, posterior: _core.Posterior, design: Array, noise: Array | None) -> None:
        self._posterior, self._design, self._noise = posterior, design, noise
        self.batch_shape = (len(design),)

    def _part(self, rows: Any) -> tuple[Array, Array | None]:
        noise = None if self._noise is None else np.ascontiguousarray(self._noise[rows])
        return np.asfortranarray(self._design[rows]), noise

    def _marginals(self, rows: Any) -> Any:
        return wrap(self._posterior.marginals(*self._part(rows)))

    def _chunks(self) -> Iterator[slice]:
        return (slice(start, start + CHUNK) for start in range(0, max(len(self), 1), CHUNK))

    @cached_property
    def _moments(self) -> Array:
        return np.hstack([self._posterior.moments(*self._part(rows)) for rows in self._chunks()])

    def _each(self, function: Callable[..., Any], *arguments: ArrayLike) -> Array:
        """Apply a function to the marginals, with arguments that broadcast against the rows."""
        values = [_core.as_floats(argument, "the argument") for argument in arguments]
        if len(self) <= CHUNK:
            return np.asarray(function(self._marginals(slice(None)), *values))
        values = [
            np.broadcast_to(value, np.broadcast_shapes(value.shape, self.batch_shape))
            for value in values
        ]
        return np.concatenate(
            [
                function(self._marginals(rows), *(value[..., rows] for value in values))
                for rows in self._chunks()
            ],
            axis=-1,
        )

    def __getitem__(self, rows: Any) -> Any:
        """Give some rows' marginal distributions, with all the methods of a distribution."""
        places = np.arange(len(self))[rows]
        return self._marginals(places) if np.ndim(places) else self._marginals([places])[0]

    def interval(self, prob: ArrayLike = 0.95) -> tuple[Array, Array]:
        """Return `(low, high)`, each row's interval that holds `prob` and leaves equal tails."""
        low, high = self._each(lambda marginals, prob: marginals.interval(prob), prob)
        return low, high

    def cdf(self, x: ArrayLike) -> Array:
        """Return each row's probability of a value up to `x`."""
        return self._each(lambda marginals, x: marginals.cdf(x), x)

    def sf(self, x: ArrayLike) -> Array:
        """Return each row's probability of a value above `x`."""
        return self._each(lambda marginals, x: marginals.sf(x), x)

    def ppf(self, q: ArrayLike) -> Array:
        """Return each row's point with probability `q` below it."""
        return self._each(lambda marginals, q: marginals.ppf(q), q)

    def logpdf(self, x: ArrayLike) -> Array:
        """Return the logarithm of each row's density."""
        return self._each(lambda marginals, x: marginals.logpdf(x), x)

    def _sample(self, count: int, key: tuple[int, int]) -> Array:
        return self._posterior.predictive_draws(self._design, self._noise, count, key)


class Scattered(Predictive):
    """The predictives of several groups' fits, put back in the order of the new rows."""

    def __init__(self, parts: list[tuple[Any, Any, Predictive]], n: int) -> None:
        self._parts = parts
        self.batch_shape = (n, *(parts[0][2].batch_shape[1:] if parts else ()))

    def _each(self, function: Callable[[Any, Predictive], Any], *leading: int) -> Array:
        _core.require_memory(math.prod(map(float, (*leading, *self.batch_shape))), "so many draws")
        results = [np.asarray(function(label, part)) for label, _, part in self._parts]
        order = np.argsort(
            np.concatenate([rows for _, rows, _ in self._parts] or [np.empty(0, int)])
        )
        return np.concatenate(results or [np.empty((*leading, 0))], len(leading)).take(
            order, len(leading)
        )

    @cached_property
    def _moments(self) -> Array:
        return self._each(lambda _, part: part._moments, 2)

    def interval(self, prob: float = 0.95) -> tuple[Array, Array]:
        """Return `(low, high)`, each row's interval that holds `prob` and leaves equal tails."""
        low, high = self._each(lambda _, part: part.interval(prob), 2)
        return low, high

    def _sample(self, count: int, key: tuple[int, int]) -> Array:
        return self._each(lambda label, part: part._sample(count, child_key(key, label)), count)
