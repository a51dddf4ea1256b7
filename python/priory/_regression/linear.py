"""The linear model with normal priors, whose posterior follows from its sufficient statistics."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from priory import _core
from priory._distributions.gamma import InverseGamma
from priory._distributions.multivariate_normal import MultivariateNormal
from priory._distributions.normal import Normal
from priory._regression import priors
from priory._regression.exact import Exact
from priory._regression.families import Outcome
from priory._regression.fit import Block, Fit, Plan, checked_blocks, frozen
from priory._regression.loo import LeaveOneOut
from priory._regression.predictive import ExactPredictive
from priory._regression.rows import Rows, present
from priory._regression.simulation import Simulation
from priory._regression.statistics import SufficientStats
from priory._typing import Array, Seed, Table
from priory._warnings import PriorConflictWarning, warn

NOISE_ROLES = ("weights", "known_sd")


@dataclass(frozen=True)
class Settings:
    """All that decides a linear fit, besides its rows."""

    prior: priors.Resolved
    # None where the sd is known.
    variance_prior: InverseGamma | None
    sampler: str
    plan: Plan

    @classmethod
    def new(
        cls, stats: SufficientStats, prior: Any, variance_prior: Any, sampler: str, plan: Plan
    ) -> Settings:
        """Check what the user passed against a model's coefficients."""
        if sampler not in ("collapsed", "gibbs"):
            raise ValueError(f"sampler must be 'collapsed' or 'gibbs', not {sampler!r}")
        resolved = priors.resolve(prior, stats.names, stats._layout.has_intercept)
        return cls(
            resolved,
            priors.resolve_variance(variance_prior, "known_sd" in stats._layout.roles),
            sampler,
            plan,
        )

    def with_prior(self, stats: SufficientStats, prior: Any) -> Settings:
        """Change the priors as an entry of `sensitivity` asks."""
        pair = priors.replaced(prior, self.prior, self.variance_prior)
        return self.new(stats, *pair, self.sampler, self.plan)

    def solve(self, stats: SufficientStats) -> _core.Posteriors:
        """Find each group's posterior."""
        noise = priors.variance_to_core(self.variance_prior)
        return _core.Posteriors(stats._sums, priors.to_core(self.prior), noise, stats.names)

    def export(self) -> dict[str, Any]:
        """Give the settings as plain values."""
        return {**vars(self), "plan": dict(vars(self.plan))}

    @classmethod
    def restore(cls, stats: SufficientStats, state: dict[str, Any]) -> Settings:
        """Undo `export`."""
        return cls.new(
            stats,
            state["prior"],
            state["variance_prior"],
            state["sampler"],
            Plan.restore(state["plan"]),
        )


def warn_of_conflict(stats: SufficientStats, posteriors: _core.Posteriors) -> None:
    """Issue one warning for all the groups whose data contradict a prior."""
    if conflicts := posteriors.conflicts():
        group, place = conflicts[0]
        culprit = [*(f"the prior on {name}" for name in stats.names), "variance_prior"][place]
        where = (
            ""
            if stats._labels is None
            else f" in {len(conflicts)} of the groups, first in {stats._labels[group]!r}"
        )
        warn(
            f"the data flatly contradict {culprit}{where}; check its centre and units, or widen it",
            PriorConflictWarning,
        )


class LinearFit(Fit):
    """A linear regression with normal or flat priors."""

    def __init__(
        self, stats: SufficientStats, settings: Settings, posterior: _core.Posterior
    ) -> None:
        self._stats, self._settings, self._posterior = stats, settings, posterior
        self._layout = stats._layout

    @classmethod
    def _fit(cls, stats: SufficientStats, settings: Settings) -> LinearFit:
        posteriors = settings.solve(stats)
        fit = cls(stats, settings, posteriors.get(0))
        warn_of_conflict(stats, posteriors)
        return fit

    @cached_property
    def _blocks(self) -> list[Block]:
        is_gibbs = self._settings.sampler == "gibbs"
        coefficients, sigma = self._posterior.sample(is_gibbs, self._settings.plan)
        return [Block(self.names, frozen(coefficients)), Block(["sigma"], frozen(sigma))][
            : 1 + self._has_sigma
        ]

    @property
    def _has_sigma(self) -> bool:
        return self._settings.variance_prior is not None

    @property
    def n(self) -> int:
        """The number of rows used."""
        return self._stats.n

    @property
    def n_dropped(self) -> int:
        """The number of rows that `missing="drop"` left out."""
        return self._stats.n_dropped

    @property
    def prior(self) -> dict[str, Normal] | MultivariateNormal:
        """The coefficients' prior. A flat one has an infinite sd."""
        return priors.by_name(self._settings.prior, self.names)

    @property
    def variance_prior(self) -> InverseGamma | None:
        """The residual variance's prior, or None where the sd is known."""
        return self._settings.variance_prior

    @cached_property
    def exact(self) -> Exact:
        """The posterior with no Monte Carlo error."""
        return Exact(self._posterior, self.names + ["sigma"] * self._has_sigma, len(self.names))

    def ols(self) -> pd.DataFrame:
        """Return the least-squares table, `estimate std_error t p_value`, which ignores the priors.

        Its `attrs` hold `sigma r_squared adj_r_squared f_statistic df_residual`.
        """
        rows, figures = self._stats._sums.least_squares(self.names)
        table = pd.DataFrame(rows, self.names, ["estimate", "std_error", "t", "p_value"])
        table.attrs = dict(
            zip(
                ("sigma", "r_squared", "adj_r_squared", "f_statistic", "df_residual"),
                figures,
                strict=True,
            )
        )
        return table

    def _improper_parts(self) -> list[str]:
        variance = self._settings.variance_prior
        flat = [
            f"the flat prior on {name}"
            for name in priors.flat_names(self._settings.prior, self.names)
        ]
        return flat + (
            [] if variance is None or variance.is_proper else [f"the variance_prior {variance!r}"]
        )

    def log_evidence(self) -> float:
        """Return the log marginal likelihood of the responses. Every prior must be proper."""
        if improper := self._improper_parts():
            raise ValueError(
                f"the evidence is not defined, since {improper[0]} is improper; pass proper "
                "prior= and variance_prior=, or compare models by loo()"
            )
        return self._posterior.log_evidence()

    def _matches(self, rows: Rows) -> bool:
        return self._stats._sums.matches(_core.Statistics(rows, None))

    def loo(self, data: Table = None, **keywords: Any) -> LeaveOneOut:
        """Return how well each row is predicted by all the others, exactly.

        Args:
            data: The fitted rows, for a fit that was saved, pickled or streamed.
            **keywords: `X=` and `y=` in place of a table, and any role that was an array.
        """
        return LeaveOneOut(frozen(self._posterior.leave_one_out(self._rows(data, **keywords))))

    def predict(self, new: Table, *, noise: bool = True, **roles: Any) -> ExactPredictive:
        """Return the exact predictive distribution of each new row, as `Fit.predict` describes."""
        rows = self._layout.read_new(new, present(**roles), NOISE_ROLES if noise else ())
        return exact_predictive(self._posterior, _core.dense(rows.predictors), rows.weights, noise)

    def _replicates(self, rows: Rows, count: int, rng: Seed) -> Array:
        return exact_predictive(
            self._posterior, _core.dense(rows.predictors), rows.weights, True
        ).sample(count, rng=rng)

    def _log_likelihood(self, rows: Rows) -> Array:
        return Simulation.of(Outcome(), self._blocks, [], rows).log_likelihood(rows.response)

    def _refit(self, prior: Any, data: Mapping[str, Any]) -> LinearFit:
        return self._fit(self._stats, self._settings.with_prior(self._stats, prior))

    def update(self, data: Table = None, *, rng: Seed = None, **keywords: Any) -> LinearFit:
        """Return the fit to the old rows and these, without needing the old ones.

        Args:
            data: A table of further rows.
            rng: A new seed. By default the draws follow from this fit's.
            **keywords: `X=` and `y=` in place of a table, and any role that was an array.
        """
        plan = (
            self._settings.plan
            if rng is None
            else replace(self._settings.plan, key=_core.draw_key(rng))
        )
        return self._fit(self._stats.update(data, **keywords), replace(self._settings, plan=plan))

    def _export(self) -> dict[str, Any]:
        return {
            "stats": self._stats,
            "settings": self._settings.export(),
            "blocks": [list(block) for block in self._blocks],
        }

    @classmethod
    def _restore(cls, state: dict[str, Any]) -> LinearFit:
        stats = state["stats"]
        settings = Settings.restore(stats, state["settings"])
        fit = cls(stats, settings, settings.solve(stats).get(0))
        fit._blocks = checked_blocks(state["blocks"], stats.names)
        return fit


def exact_predictive(
    posterior: _core.Posterior, design: Array, precisions: Array | None, noise: bool
) -> ExactPredictive:
    """Give the predictive of rows with these precisions."""
    variances = np.ones(len(design)) if precisions is None else 1 / precisions
    return ExactPredictive(posterior, design, variances if noise else None)


def bayes_factor(fit: Fit, other: Fit, *, log: bool = False) -> float:
    """Return how many times more probable the responses are under `fit`'s model than `other`'s.

    Both must be linear fits to the same responses. Their priors must be proper, except for a flat
    intercept and a 1/variance prior that both have, whose arbitrary constants cancel.

    Args:
        fit: The model in the numerator.
        other: The model in the denominator.
        log: Whether to return the logarithm, which cannot overflow.
    """
    for each in (fit, other):
        if not isinstance(each, Fit):
            raise TypeError(f"bayes_factor takes two fits, not a {type(each).__name__}")
        if not isinstance(each, LinearFit):
            each.log_evidence()
    assert isinstance(fit, LinearFit)
    assert isinstance(other, LinearFit)
    if not fit._stats._sums.has_responses_of(other._stats._sums):
        raise ValueError(
            f"a Bayes factor needs the same responses, but these fits are to {fit.n} values of "
            f"{fit._layout.response_name} and {other.n} of {other._layout.response_name}, which "
            "differ"
        )
    ours, theirs = fit._improper_parts(), other._improper_parts()
    may_cancel = [f"the variance_prior {InverseGamma.jeffreys()!r}"]
    may_cancel += ["the flat prior on Intercept"] * (
        fit._layout.has_intercept and other._layout.has_intercept
    )
    for part in (
        part
        for part in ours + theirs
        if not (part in may_cancel and part in ours and part in theirs)
    ):
        raise ValueError(
            f"the Bayes factor is not defined, since {part} is improper; only a flat intercept and "
            "1/variance that both fits share can cancel, so pass proper priors for the rest"
        )
    difference = fit._posterior.log_evidence() - other._posterior.log_evidence()
    if math.isnan(difference):
        raise ValueError(
            "both fits are perfect, so the Bayes factor is not defined; pass a variance_prior"
        )
    return difference if log else math.exp(difference) if difference < 709 else math.inf
