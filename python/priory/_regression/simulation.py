"""Sets some rows beside a fit's draws, for their likelihood and their predictive distribution."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from priory import _core
from priory._formula.encoding import Predictors
from priory._regression.families import Outcome
from priory._regression.fit import Block, frozen
from priory._regression.group_terms import GroupRows
from priory._regression.loo import LeaveOneOut
from priory._regression.predictive import Predictive
from priory._regression.rows import Rows
from priory._typing import Array


def _flat(draws: Array) -> Array:
    return draws.reshape(draws.shape[0] * draws.shape[1], draws.shape[2])


@dataclass
class Simulation:
    """Rows and draws as the extension reads them. Each array of draws has a row for each draw."""

    outcome: Outcome
    predictors: Predictors
    sizes: Array | None
    coefficients: Array
    extras: Array
    groups: list[tuple[GroupRows, Array, list[Array]]]
    chains: int

    @classmethod
    def of(
        cls, outcome: Outcome, blocks: list[Block], groups: list[GroupRows], rows: Rows
    ) -> Simulation:
        """Take a fit's blocks apart by group term."""
        coefficients = _flat(blocks[0].draws)
        others = _flat(blocks[1].draws) if blocks[1:] else coefficients[:, :0]
        widths = [len(design.names) for _, _, design in groups]
        counts = [width * (width + 1) // 2 for width in widths]
        edges = np.cumsum([others.shape[1] - sum(counts), *counts])
        extras, *spreads = np.split(others, edges[:-1], axis=1)
        effects = (_flat(block.draws) for block in blocks[2:])
        drawn = [
            (group, own, [next(effects) for _ in range(width)])
            for group, own, width in zip(groups, spreads, widths, strict=True)
        ]
        sizes = None if rows.weights is None else np.ascontiguousarray(rows.weights)
        chains = len(blocks[0].draws)
        return cls(outcome, rows.predictors, sizes, coefficients, extras, drawn, chains)

    def log_likelihood(self, responses: Array) -> Array:
        """Give each row's log likelihood under each draw, shaped (chain, draw, row)."""
        scores = _core.score(self, responses, False)
        return np.moveaxis(scores.reshape(len(responses), self.chains, -1), 0, -1)

    def leave_one_out(self, responses: Array) -> LeaveOneOut:
        """Estimate each row's density given the others, by reweighting the draws."""
        pointwise, shapes = _core.score(self, responses, True).reshape(-1, 2).T
        return LeaveOneOut(frozen(pointwise.copy()), frozen(shapes.copy()))


class DrawnPredictive(Predictive):
    """The predictive of a fit that is known by its draws.

    For an ordinal family it is that of each category's probability, on a second axis, except that
    with noise `sample` draws the categories' places.
    """

    def __init__(self, simulation: Simulation, noise: bool, key: tuple[int, int]) -> None:
        self._simulation, self._noise, self._key = simulation, noise, key
        categories = simulation.outcome.n_categories
        self.batch_shape = (simulation.predictors.n, *[categories] * bool(categories))

    def _pair(self, what: str, prob: float = 0.95) -> Array:
        found = _core.simulate(self._simulation, what, self._noise, self._key, prob)
        return np.moveaxis(found.reshape(*self.batch_shape, 2), -1, 0)

    @cached_property
    def _moments(self) -> Array:
        return self._pair("moments")

    def interval(self, prob: float = 0.95) -> tuple[Array, Array]:
        """Return `(low, high)`, each row's interval that holds `prob` and leaves equal tails."""
        low, high = self._pair("intervals", prob).copy()
        return low, high

    def _sample(self, count: int, key: tuple[int, int]) -> Array:
        draws = _core.simulate(self._simulation, "draws", self._noise, key, count=count)
        shape = self.batch_shape[:1] if self._noise else self.batch_shape
        return np.moveaxis(draws.reshape(*shape, count), -1, 0)
