"""A fit that pools its draws over imputations."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from priory import _core
from priory._regression.completion import Completer
from priory._regression.drawn import DrawnFit
from priory._regression.fit import Block, Fit, frozen
from priory._regression.labels import child_key
from priory._regression.model import Model
from priory._regression.rows import Layout, Rows
from priory._regression.signature import agree, signature
from priory._tables import Frame
from priory._typing import Table


class ImputedFit(DrawnFit):
    """The chains of every imputation, one after another.

    Its summary judges the chains within each imputation, and adds `fmi`, the fraction of each
    parameter's variance that is due to the gaps.
    """

    @classmethod
    def _impute(cls, layout: Layout, model: Model, frame: Frame, count: int) -> Self:
        completer = Completer(layout, model, frame)
        count = count if completer.targets or completer.no_response.any() else 1
        plan, pooled = model.plan, []
        for index, rows in enumerate(completer.complete(count)):
            own = replace(model, plan=replace(plan, key=child_key(plan.key, index)))
            sample = own.sample(layout, rows)
            if index == 0:
                shapes = [(count * plan.chains, *block.draws.shape[1:]) for block in sample.blocks]
                _core.require_memory(sum(np.prod(shapes, axis=1, dtype=float)), "so many draws")
                pooled = [np.empty(shape) for shape in shapes]
            for draws, block in zip(pooled, sample.blocks, strict=True):
                draws[index * plan.chains : (index + 1) * plan.chains] = block.draws
        pairs = zip(sample.blocks, pooled, strict=True)
        sample = sample._replace(blocks=[Block(b.names, frozen(draws)) for b, draws in pairs])
        return cls(layout, model, sample, [rows.frame.n, rows.n_dropped], signature(layout, frame))

    @property
    def _sets(self) -> int:
        return max(len(self.coef_draws) // self._model.plan.chains, 1)

    @property
    def m(self) -> int:
        """The number of imputations, which is 1 if there were no gaps."""
        return self._sets

    @property
    def _kind(self) -> str:
        return "a fit pooled over imputations"

    def _mixing_problem(self) -> str | None:
        return None if self._model.is_linear(self._layout) else super()._mixing_problem()

    def _summarise(self, blocks: list[Block], prob: float) -> pd.DataFrame:
        shares = []
        for block in (block for block in blocks if block.names and self.m > 1):
            sets = block.draws.reshape(self.m, -1, len(block.names))
            shares.append(_core.pool(sets.mean(axis=1), sets.var(axis=1), np.inf)[:, 3])
        return (
            super()._summarise(blocks, prob).assign(fmi=np.concatenate(shares) if shares else 0.0)
        )

    def _heading(self) -> str:
        return f"{super()._heading()}, from {self.m} imputations"

    def _rows(self, data: Table = None, **keywords: Any) -> Rows:
        raise ValueError(
            "a fit pooled over imputations has no one set of rows to check or leave out; "
            "fit each table from impute() for that"
        )

    def _refit(self, prior: Any, data: Mapping[str, Any]) -> Fit:
        frame = self._frame(**data)
        if not agree(self._signature, signature(self._layout, frame)):
            raise self._changed(frame.n)
        return self._impute(self._layout, self._with_prior(prior), frame, self.m)._checked()
