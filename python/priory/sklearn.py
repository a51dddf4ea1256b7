"""The linear model as a scikit-learn estimator."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from priory import _core
from priory._distributions.gamma import InverseGamma
from priory._distributions.normal import Normal
from priory._extras import require
from priory._formula.encoding import Predictors
from priory._regression import priors
from priory._regression.fit import Plan
from priory._regression.linear import LinearFit, Settings, exact_predictive, warn_of_conflict
from priory._regression.rows import Layout, Rows
from priory._regression.statistics import SufficientStats
from priory._tables import Frame
from priory._typing import Array

require("sklearn", "sklearn")
from sklearn.base import BaseEstimator, RegressorMixin  # noqa: E402
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data  # noqa: E402

__all__ = ["BayesianRegressor"]

# Where the rows do not yet determine the model, a slope's prior sd is this many times the
# response's sd over its column's.
WEAK = 1000.0


class BayesianRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Bayesian linear regression, with an exact posterior and no sampling.

    With the default priors it is the model of `priory.regress`, whose intervals are those of least
    squares. An estimator must also fit collinear columns and too few rows, where that posterior is
    improper. Any prior left at its default is then weak, proper and scaled to the data.

    Args:
        prior: As for `priory.regress`, where the coefficients are `Intercept` and the features.
        variance_prior: An `InverseGamma` for the residual variance.
        fit_intercept: Whether to add an intercept.

    Attributes:
        coef_: The posterior mean of each feature's coefficient.
        intercept_: That of the intercept, or 0.
        fit_: The Priory fit, for its `summary`, `exact` and `prob`.

    Examples:
        >>> from priory.sklearn import BayesianRegressor
        >>> model = BayesianRegressor().fit([[0], [1], [2], [3], [4]], [0.1, 0.9, 2.1, 2.9, 4.0])
        >>> model.predict([[5]]).round(2)
        array([4.94])
    """

    def __init__(
        self,
        prior: Any = None,
        variance_prior: InverseGamma | None = None,
        fit_intercept: bool = True,
    ) -> None:
        self.prior, self.variance_prior, self.fit_intercept = prior, variance_prior, fit_intercept

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to these rows alone. Weights are precisions, and a row of weight 0 is left out."""
        return self._learn(X, y, sample_weight, None)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Add rows to those seen so far, with the same result as fitting them all at once."""
        return self._learn(X, y, sample_weight, getattr(self, "_stats", None))

    def _predictors(self, X: Array) -> Predictors:
        features = list(getattr(self, "feature_names_in_", [f"x{k}" for k in range(X.shape[1])]))
        names = ["Intercept"] * self.fit_intercept + [
            f"I({name})" if name in ("sigma", "Intercept") else name for name in features
        ]
        return Predictors(len(X), [*[None] * self.fit_intercept, X], names)

    def _learn(self, X: Any, y: Any, weights: Any, earlier: SufficientStats | None) -> Self:
        X, y = validate_data(self, X, y, reset=earlier is None, dtype=np.float64, y_numeric=True)
        if weights is not None:
            weights = _check_sample_weight(weights, X, dtype=np.float64, ensure_non_negative=True)
            X, y, weights = (
                (X, y, weights)
                if weights.all()
                else (X[weights > 0], y[weights > 0], weights[weights > 0])
            )
        design = self._predictors(_core.as_floats(X, "X"))
        rows = Rows(design, _core.as_floats(y, "y"), "y", weights, Frame({}, len(X)), 0, {})
        stats = SufficientStats._from_rows(Layout(None, {}, "raise", names=design.names), rows)
        self._stats = stats if earlier is None else earlier + stats
        self._settings = self._choose_settings(self._stats)
        means = self.fit_._posterior.centre()
        self.coef_, self.intercept_ = (
            means[int(self.fit_intercept) :],
            float(means[0]) if self.fit_intercept else 0.0,
        )
        return self

    def _choose_settings(self, stats: SufficientStats) -> Settings:
        plan = Plan.new(4, 1000, 0)
        chosen = Settings.new(stats, self.prior, self.variance_prior, "collapsed", plan)
        posteriors = chosen.solve(stats)
        if not posteriors.failures():
            warn_of_conflict(stats, posteriors)
            return chosen
        *spreads, response = (spread or 1.0 for spread in stats._sums.spreads(self.fit_intercept))
        sds = WEAK * response / np.array(spreads)
        sds[: int(self.fit_intercept)] = np.inf
        prior = chosen.prior
        if isinstance(prior, Normal):
            unnamed = priors.unnamed(self.prior, stats.names, self.fit_intercept)
            prior = Normal._improper(prior.mu, np.where(unnamed, sds, prior.sd))
        variance_prior = self.variance_prior or InverseGamma(1.5, scale=(response / WEAK) ** 2)
        return Settings.new(stats, prior, variance_prior, "collapsed", plan)

    @property
    def fit_(self) -> LinearFit:
        """The Priory fit. It is rebuilt from the statistics, so a pickle holds no draws."""
        check_is_fitted(self, "_stats")
        return LinearFit(self._stats, self._settings, self._settings.solve(self._stats).get(0))

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Return each row's predictive mean, and with `return_std` its sd.

        The sd is that of a new observation of weight 1. It includes the noise, and the uncertainty
        of every coefficient, the intercept among them.
        """
        check_is_fitted(self, "coef_")
        X = validate_data(self, X, reset=False, dtype=np.float64)
        mean = X @ self.coef_ + self.intercept_
        if not return_std:
            return mean
        design = _core.dense(self._predictors(_core.as_floats(X, "X")))
        return mean, exact_predictive(self.fit_._posterior, design, None, True).std()
