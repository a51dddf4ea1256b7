"""Sets Priory's answers beside those of independent methods."""

from __future__ import annotations

from typing import Any

import pandas as pd

from priory._distributions.base import Distribution
from priory._extras import require
from priory._regression.fit import Fit


def crosscheck(value: Distribution | Fit, **data: Any) -> pd.DataFrame:
    """Check a distribution against SciPy and mpmath, or a linear fit against its exact posterior.

    Args:
        value: A single distribution on the line, or a linear fit.
        **data: For a fit without its rows, the rows as `loo` takes them. Otherwise least squares is
            checked from its statistics.

    Returns:
        For a distribution, `function x priory scipy reference priory_error scipy_error` at the
        centre and in both tails, with relative errors.

        For a fit, `function parameter priory reference priory_error z`. Each summary of the draws
        has the exact posterior as its reference, and `z` is the gap in Monte Carlo standard
        errors. The `ols` rows have an 80-digit solve as theirs.
    """
    require("mpmath", "crosscheck")
    if isinstance(value, Fit):
        from priory._crosscheck.fits import check_fit

        return check_fit(value, data)
    require("scipy", "crosscheck")
    from priory._crosscheck.distributions import check_distribution

    return check_distribution(value)
