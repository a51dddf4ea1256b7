"""What the conjugate priors share: reading data once for both the update and the evidence."""

from __future__ import annotations

from typing import Any, NamedTuple, Self

import numpy as np

from priory import _core
from priory._distributions.base import Distribution, wrap
from priory._typing import Floats


class Evidence(NamedTuple):
    """Data in the form that a family's rules take."""

    arguments: tuple[Any, ...]
    # What follows "update" and "evidence" in the names of the two rules.
    update: str = ""
    evidence: str = ""


class Conjugate(Distribution):
    """A prior that data turn into a posterior of the same family."""

    __slots__ = ()

    def _data(self, *args: Any, **kwargs: Any) -> Evidence:
        raise NotImplementedError

    def _updated(self, data: Evidence) -> Self:
        posterior: Self = wrap(self._batch.apply("update" + data.update, *data.arguments))
        return posterior

    def log_evidence(self, *observations: Any, **data: Any) -> Floats:
        """Return the log marginal probability of data, which are given as to `update`.

        It is that of the observations, or of the count or sample mean where that is all that is
        given. The prior must be proper.
        """
        if len(observations) > 1:
            raise TypeError("only the observations can be passed by position")
        self._batch.require_proper()
        evidence = self._data(*observations, **data)
        return self._batch.apply("evidence" + evidence.evidence, *evidence.arguments)

    @classmethod
    def _empirical(cls, *summaries: Any) -> Self:
        columns = np.broadcast_arrays(*(_core.as_floats(each, "data") for each in summaries))
        if columns[0].ndim > 1:
            raise ValueError(
                "the data must have one value for each group, but their shape is "
                f"{columns[0].shape}"
            )
        prior: Self = wrap(_core.empirical(cls.__name__, np.reshape(columns, (len(columns), -1))))
        return prior
