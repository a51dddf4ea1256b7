"""The one entry point for every regression."""

from __future__ import annotations

from typing import Any

from priory import _progress
from priory._distributions.gamma import InverseGamma
from priory._regression.fit import Plan
from priory._regression.grouped import GroupedFits
from priory._regression.linear import LinearFit, Settings
from priory._regression.rows import Layout, present
from priory._regression.statistics import SufficientStats, model_data, reduce
from priory._typing import Seed, Table


def regress(
    formula: str | SufficientStats | None = None,
    data: Table = None,
    *,
    X: Any = None,
    y: Any = None,
    prior: Any = None,
    variance_prior: InverseGamma | None = None,
    weights: Any = None,
    known_sd: Any = None,
    missing: str = "raise",
    by: str | list[str] | None = None,
    errors: str = "raise",
    sampler: str = "collapsed",
    chains: int = 4,
    draws: int = 1000,
    rng: Seed = None,
    progress: bool = True,
) -> Any:
    plan, given = Plan.new(chains, draws, rng), present(weights=weights, known_sd=known_sd)
    with _progress.showing(progress):
        source = None
        if isinstance(formula, SufficientStats):
            stats = formula
        else:
            data = model_data(formula, data, X, y)
            stats, source = (
                reduce(Layout.start(formula, data, given, missing, by), data, given, False),
                (data, given),
            )
        settings = Settings.new(stats, prior, variance_prior, sampler, plan)
        if stats.groups is not None:
            fit = GroupedFits._fit(stats, settings, errors == "skip")
        else:
            fit = LinearFit._fit(stats, settings)
            fit._blocks
        fit._source = source
        return fit
