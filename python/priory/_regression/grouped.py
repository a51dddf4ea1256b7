"""A fit for each group of rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from priory import _core
from priory._regression.exact import EXACT_SUMMARY
from priory._regression.fit import SUMMARY, Fit
from priory._regression.labels import child_key, group_codes, group_rows
from priory._regression.linear import (
    NOISE_ROLES,
    LinearFit,
    Settings,
    exact_predictive,
    warn_of_conflict,
)
from priory._regression.predictive import Predictive, Scattered
from priory._regression.rows import Layout, present
from priory._regression.statistics import SufficientStats
from priory._storage import Storable
from priory._tables import Frame
from priory._typing import Table


def raise_failure(failed: Mapping[Any, str]) -> None:
    """Raise for the first group that could not be fitted."""
    for label, reason in failed.items():
        others = f" and {len(failed) - 1} more" * (len(failed) > 1)
        raise ValueError(
            f'the group {label!r}{others} cannot be fitted: {reason}; or pass errors="skip"'
        )


class Fits(Mapping[Any, Fit], Storable):
    """A mapping from each group's label to its fit."""

    _layout: Layout
    # The place of each fitted group.
    _places: dict[Any, int]
    _failed: dict[Any, str]
    _source: tuple[Any, dict[str, Any]] | None = None

    def _fit_at(self, label: Any, place: int) -> Fit:
        raise NotImplementedError

    def __getitem__(self, label: Any) -> Fit:
        if label not in self._places:
            reason = (
                f"could not be fitted: {self._failed[label]}"
                if label in self._failed
                else "is not in the data"
            )
            raise KeyError(f"the group {label!r} {reason}")
        return self._fit_at(label, self._places[label])

    def __iter__(self) -> Iterator[Any]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __contains__(self, label: object) -> bool:
        return label in self._places

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    @property
    def failed(self) -> dict[Any, str]:
        """The groups that `errors="skip"` left out, with the reason for each."""
        return dict(self._failed)

    @property
    def names(self) -> list[str]:
        """The coefficients' names."""
        return list(self._layout.names or [])

    @property
    def n(self) -> int:
        """The number of rows in all the groups."""
        return sum(fit.n for fit in self.values())

    @property
    def exact(self) -> GroupedExact:
        """Every group's posterior with no Monte Carlo error, which only linear models have."""
        raise ValueError("exact applies to the linear model with normal priors; use summary()")

    def update(self, data: Table, **keywords: Any) -> Fits:
        """Return the fits to further rows as well, which only linear models can give."""
        raise ValueError(
            "update() applies to the linear model with normal priors; fit all the rows together"
        )

    def _index(self, parameters: list[str]) -> pd.MultiIndex:
        labels = pd.Index(list(self), tupleize_cols=False)
        codes = np.indices((len(labels), len(parameters))).reshape(2, -1)
        return pd.MultiIndex([labels, parameters], codes, names=["label", "parameter"])  # type: ignore[arg-type]

    def summary(self, prob: float = 0.95) -> pd.DataFrame:
        """Return every group's summary, indexed by (label, parameter)."""
        tables = [fit.summary(prob) for fit in self.values()]
        return pd.concat(
            tables, keys=pd.Index(list(self), tupleize_cols=False), names=["label", "parameter"]
        )

    def predict(self, new: Table, *, noise: bool = True, **roles: Any) -> Predictive:
        """Return each new row's predictive under its own group's fit, as a fit's `predict` does."""
        raise NotImplementedError

    def _groups_of(self, frame: Frame) -> Iterator[tuple[Any, Any]]:
        """Give each group among new rows, with its rows."""
        codes, labels = group_codes([frame.columns[name] for name in self._layout.by])
        for label, rows in zip(labels, group_rows(codes, len(labels)), strict=True):
            if label not in self:
                raise ValueError(f"row {rows[0]} is in the group {label!r}, which has no fit")
            yield label, rows

    def __repr__(self) -> str:
        failed = f", and {len(self._failed)} that failed" * bool(self._failed)
        return (
            f"<Fits of {self._layout.description} by {', '.join(self._layout.by)}: {len(self)} "
            f"groups{failed}>"
        )


class GroupedExact:
    """Every group's posterior with no Monte Carlo error."""

    def __init__(self, fits: GroupedFits) -> None:
        self._fits = fits

    def summary(self, prob: float = 0.95) -> pd.DataFrame:
        """Return `mean sd low high prob_positive`, indexed by (label, parameter)."""
        fits = self._fits
        rows = fits._posteriors.summaries(prob).reshape(
            len(fits), len(fits.names) + 1, len(EXACT_SUMMARY)
        )
        parameters = fits._parameters
        return pd.DataFrame(
            rows[:, : len(parameters)].reshape(-1, len(EXACT_SUMMARY)),
            fits._index(parameters),
            EXACT_SUMMARY,
        )


class GroupedFits(Fits):
    """A linear fit for each group. Draws are made when asked for, and are not kept."""

    def __init__(self, stats: SufficientStats, settings: Settings, skip: bool) -> None:
        self._stats, self._settings, self._skip, self._layout = stats, settings, skip, stats._layout
        self._posteriors, labels = settings.solve(stats), stats._labels or []
        self._failed = {labels[group]: reason for group, reason in self._posteriors.failures()}
        self._places = {
            label: place for place, label in enumerate(labels) if label not in self._failed
        }

    @classmethod
    def _fit(cls, stats: SufficientStats, settings: Settings, skip: bool) -> GroupedFits:
        fits = cls(stats, settings, skip)
        if not skip:
            raise_failure(fits._failed)
        warn_of_conflict(stats, fits._posteriors)
        return fits

    @property
    def _parameters(self) -> list[str]:
        return self.names + ["sigma"] * (self._settings.variance_prior is not None)

    def _fit_at(self, label: Any, place: int) -> LinearFit:
        plan = replace(self._settings.plan, key=child_key(self._settings.plan.key, label))
        fit = LinearFit(
            self._stats._group(place),
            replace(self._settings, plan=plan),
            self._posteriors.get(place),
        )
        fit._source, fit._within = self._source, (self._layout, label)
        return fit

    @property
    def n(self) -> int:
        """The number of rows in all the groups."""
        return self._stats.n

    @property
    def n_dropped(self) -> int:
        """The number of rows that `missing="drop"` left out."""
        return self._stats.n_dropped

    @property
    def exact(self) -> GroupedExact:
        """Every group's posterior with no Monte Carlo error."""
        return GroupedExact(self)

    def summary(self, prob: float = 0.95) -> pd.DataFrame:
        """Return every group's summary of its draws, indexed by (label, parameter)."""
        plan, parameters = self._settings.plan, self._parameters
        keys = [child_key(plan.key, label) for label in self]
        rows = self._posteriors.summaries_of_draws(
            self._settings.sampler == "gibbs", plan.chains, plan.draws, keys, prob
        )
        rows = rows.reshape(len(self), len(self.names) + 1, len(SUMMARY))[:, : len(parameters)]
        return pd.DataFrame(rows.reshape(-1, len(SUMMARY)), self._index(parameters), SUMMARY)

    def predict(self, new: Table, *, noise: bool = True, **roles: Any) -> Predictive:
        """Return each new row's predictive under its own group's fit, as a fit's `predict` does."""
        rows = self._layout.read_new(new, present(**roles), NOISE_ROLES if noise else ())
        design, parts = _core.dense(rows.predictors), []
        for label, own in self._groups_of(rows.frame):
            precisions = None if rows.weights is None else rows.weights[own]
            parts.append(
                (
                    label,
                    own,
                    exact_predictive(
                        self._posteriors.get(self._places[label]), design[own], precisions, noise
                    ),
                )
            )
        return Scattered(list(parts), rows.frame.n)

    def update(self, data: Table, **keywords: Any) -> GroupedFits:
        """Return the fits to the old rows and these, without needing the old ones."""
        return self._fit(self._stats.update(data, **keywords), self._settings, self._skip)

    def _export(self) -> dict[str, Any]:
        return {"stats": self._stats, "settings": self._settings.export(), "skip": self._skip}

    @classmethod
    def _restore(cls, state: dict[str, Any]) -> GroupedFits:
        return cls(
            state["stats"], Settings.restore(state["stats"], state["settings"]), bool(state["skip"])
        )
