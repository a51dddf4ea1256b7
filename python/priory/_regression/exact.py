"""The linear model's posterior with no Monte Carlo error."""

from __future__ import annotations

import numpy as np
import pandas as pd

from priory import _core
from priory._distributions.base import wrap
from priory._distributions.univariate import Continuous
from priory._regression.fit import SUMMARY
from priory._regression.names import Linear, Names

EXACT_SUMMARY = SUMMARY[:5]


class Exact:
    """Marginals and probabilities by quadrature over the variance, accurate to about 1e-12."""

    def __init__(self, posterior: _core.Posterior, parameters: list[str], width: int) -> None:
        self._posterior, self._parameters, self._width = posterior, parameters, width
        self._names = Names(parameters)

    def _combination(self, weights: Linear) -> Continuous:
        contrast = np.zeros((1, self._width))
        contrast[0, list(weights)] = list(weights.values())
        marginal: Continuous = wrap(self._posterior.marginals(contrast, None))[0]
        return marginal

    def __getitem__(self, name: str) -> Continuous:
        """Give a parameter's distribution."""
        place = self._names.find(name)
        marginal: Continuous = (
            self._combination({place: 1.0})
            if place < self._width
            else wrap(self._posterior.residual_sd())
        )
        marginal._origin = repr(self._posterior.log_evidence())
        return marginal

    __iter__ = None

    def summary(self, prob: float = 0.95) -> pd.DataFrame:
        """Return a row for each parameter, with `mean sd low high prob_positive`."""
        return pd.DataFrame(
            self._posterior.summary(prob)[: len(self._parameters)], self._parameters, EXACT_SUMMARY
        )

    def prob(self, statement: str) -> float:
        """Return the probability of a linear inequality, or of two that bound one combination."""
        inequalities = self._names.inequalities(statement)
        weights = inequalities[0].weights
        opposite = {place: -weight for place, weight in weights.items()}
        if any(other.weights not in (weights, opposite) for other in inequalities) or (
            self._width in weights and len(weights) > 1
        ):
            raise ValueError(
                f"{statement!r} is not about one combination of coefficients, or about sigma "
                "alone; use fit.prob"
            )
        low = max(each.bound for each in inequalities if each.weights == weights)
        high = min(
            (-each.bound for each in inequalities if each.weights != weights), default=np.inf
        )
        if not any(weights.values()):
            return float(
                all(each.bound < 0 if each.strict else each.bound <= 0 for each in inequalities)
            )
        if self._width in weights:
            marginal = self["sigma"]
            if low >= high:
                return 0.0
            low, high = sorted([low / weights[self._width], high / weights[self._width]])
        else:
            marginal = self._combination(weights)
        above, below = marginal.sf(low), marginal.cdf(high)
        return float(
            max(above - marginal.sf(high) if above < below else below - marginal.cdf(low), 0.0)
        )

    def __repr__(self) -> str:
        return self.summary().to_string(max_rows=60)
