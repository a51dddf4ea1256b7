"""How much a conjugate posterior depends on its prior."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from priory._distributions.conjugate import Conjugate
from priory._distributions.normal_inverse_gamma import NormalInverseGamma
from priory._distributions.normal_inverse_wishart import NormalInverseWishart

if TYPE_CHECKING:
    import pandas as pd


def sensitivity(
    priors: Mapping[Any, Conjugate], /, *observations: Any, prob: float = 0.95, **data: Any
) -> pd.DataFrame:
    """Update several priors with the same data, and set their posteriors side by side.

    Args:
        priors: The priors, by label.
        *observations: Observations, as `update` takes them.
        prob: The probability that each interval holds.
        **data: Summaries, as `update` takes them.

    Returns:
        A row for each prior, with `mean sd low high log_evidence`. The evidence is NaN for an
        improper prior, and a joint prior is summarised by its mean. Batches and vectors add a
        level to the index.

    Examples:
        >>> priors = {"flat": pr.Beta(1, 1), "sure": pr.Beta(90, 10)}
        >>> pr.sensitivity(priors, successes=5, trials=10).round(3)
               mean     sd    low   high  log_evidence
        flat  0.500  0.139  0.234  0.766        -2.398
        sure  0.864  0.033  0.794  0.921        -5.961
    """
    import pandas as pd

    if not isinstance(priors, Mapping) or not priors:
        raise TypeError("priors must be a dict from labels to priors, with at least one")
    tables = {}
    for label, prior in priors.items():
        if not hasattr(prior, "predictive"):
            raise TypeError(
                f"the prior {label!r} is a {type(prior).__name__}, which has no mean to update"
            )
        posterior = prior.update(*observations, **data)  # type: ignore[attr-defined]
        if isinstance(posterior, NormalInverseGamma | NormalInverseWishart):
            posterior = posterior.marginal("mean")
        if not hasattr(posterior, "summary"):
            raise TypeError(f"the prior {label!r} is for a matrix, which has no single summary")
        table = posterior.summary(prob).drop(columns="median")
        evidence = np.ravel(
            prior.log_evidence(*observations, **data) if prior.is_proper else np.nan
        )
        tables[label] = table.assign(log_evidence=np.repeat(evidence, len(table) // len(evidence)))
    combined: pd.DataFrame = pd.concat(tables)
    return combined.droplevel(-1) if len(combined) == len(tables) else combined
