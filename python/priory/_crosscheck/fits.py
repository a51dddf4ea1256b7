"""Checks a linear fit's draws against its exact posterior, and its least squares against mpmath."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import mpmath
import numpy as np
import pandas as pd

from priory import _core
from priory._crosscheck.distributions import relative_error
from priory._diagnostics import mcse
from priory._regression.fit import Fit
from priory._regression.linear import LinearFit

# mpmath takes about a second for this many products, and for a solve with this many columns.
MAX_PRODUCTS = 1_000_000
MAX_COLUMNS = 100
Row = tuple[str, str, float, float, float, float]


def _draws(fit: Fit) -> Iterator[Row]:
    summary, exact = fit.summary(), fit.exact.summary()
    for name in fit.parameters:
        draws, right = fit[name], exact.loc[name]
        # Each summary is a mean of some function of the draws, whose expectation is known.
        checks = (
            {"mean": (draws, right["mean"]), "sd": ((draws - right["mean"]) ** 2, right["sd"] ** 2)}
            if np.isfinite(right["sd"])
            else {}
        )
        checks |= {"low": (draws <= right["low"], 0.025), "high": (draws <= right["high"], 0.975)}
        for function, (values, expected) in checks.items():
            ours, error = float(summary[function][name]), mcse(values)
            yield (
                function,
                name,
                ours,
                right[function],
                relative_error(ours, right[function]),
                (values.mean() - expected) / error,
            )


def _cross_products(fit: LinearFit, mp: Any, data: dict[str, Any]) -> Any:
    """Give the cross products of [X y], from the rows where there are few enough."""
    side = len(fit.names) + 1
    places = [(i, j) for j in range(side) for i in range(j + 1)]
    if (data or fit._source) and fit.n * side * side <= 2 * MAX_PRODUCTS:
        rows = fit._rows(**data)
        columns = [
            list(map(mp.mpf, column))
            for column in (*_core.dense(rows.predictors).T.tolist(), rows.response.tolist())
        ]
        weighted = (
            columns
            if rows.weights is None
            else [
                [x * w for x, w in zip(column, rows.weights.tolist(), strict=True)]
                for column in columns
            ]
        )
        upper = {(i, j): mp.fdot(weighted[i], columns[j]) for i, j in places}
    else:
        pairs = fit._stats._sums.arrays()[1].reshape(-1, 2).tolist()
        upper = {(i, j): mp.fsum(pairs[(j + 1) * (j + 2) // 2 + i + 1]) for i, j in places}
    return mp.matrix([[upper[min(i, j), max(i, j)] for j in range(side)] for i in range(side)])


def _least_squares(fit: LinearFit, data: dict[str, Any]) -> Iterator[Row]:
    width = len(fit.names)
    try:
        table = fit.ols()
    except ValueError:
        # A proper prior can fit what least squares cannot.
        return
    mp = mpmath.MPContext()
    mp.dps = 80
    products = _cross_products(fit, mp, data)
    scales = mp.diag([1 / mp.sqrt(products[j, j]) for j in range(width)])
    inverse = scales * mp.inverse(scales * products[:width, :width] * scales) * scales
    estimates = inverse * products[:width, width]
    residual = max(products[width, width] - mp.fdot(estimates, products[:width, width]), 0)
    for j, name in enumerate(fit.names):
        rights = {"estimate": estimates[j]}
        if fit.n > width:
            rights["std_error"] = mp.sqrt(inverse[j, j] * residual / (fit.n - width))
        for column, right in rights.items():
            ours = float(table[column][name])
            yield f"ols_{column}", name, ours, float(right), relative_error(ours, right), math.nan


def check_fit(fit: Fit, data: dict[str, Any]) -> pd.DataFrame:
    """Give the table that `crosscheck` describes."""
    rows = list(_draws(fit))
    if isinstance(fit, LinearFit) and len(fit.names) <= MAX_COLUMNS:
        rows += _least_squares(fit, data)
    return pd.DataFrame(
        rows, columns=["function", "parameter", "priory", "reference", "priory_error", "z"]
    )
