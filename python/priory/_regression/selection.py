"""Averaging a regression over subsets of its terms."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from priory import _core, _progress
from priory._diagnostics import mcse, rhat
from priory._distributions.beta import Beta
from priory._formula.terms import Term
from priory._regression.drawn import DrawnFit
from priory._regression.families import Outcome
from priory._regression.fit import Fit, Plan, count
from priory._regression.model import WARMUP, Model, Sample, checked_warmup, split
from priory._regression.rows import Layout, is_dask, present
from priory._regression.statistics import SufficientStats, model_data
from priory._typing import Array, Seed, Table

MAX_TERMS = 5000
# The best subsets that are found with the fit. More take another pass.
KEPT = 100
# A Monte Carlo error above this, in an inclusion probability, issues a warning.
MAX_ERROR = 0.05


@dataclass(frozen=True)
class Search:
    """The subsets to consider, their priors, and how to explore them."""

    names: list[str]
    # Each term's first column, the column after its last, and the terms that it requires.
    terms: list[tuple[int, int, list[int]]]
    # None for the hyper-g prior.
    g: float | None
    model_prior: list[float]
    method: str
    warmup: int
    plan: Plan


class Selection(DrawnFit):
    """A regression averaged over subsets of its terms. A term that is out has coefficients of 0."""

    _search: Search
    _stats: SufficientStats
    # Each term's inclusion probability, its Monte Carlo error and its R-hat.
    _inclusion: Array
    _best: list[tuple[list[int], float]]

    @property
    def _kind(self) -> str:
        return "an average over models"

    @property
    def method(self) -> str:
        """`"enumerate"` if every subset was visited, or else `"gibbs"`."""
        return self._search.method

    @property
    def inclusion(self) -> pd.Series[float]:
        """Each term's posterior probability of being in the model."""
        return self.diagnostics["inclusion"]

    @property
    def diagnostics(self) -> pd.DataFrame:
        """Each term's `inclusion`, with its `mcse` and `r_hat`. Enumeration has no error."""
        index = pd.Index(self._search.names, name="term")
        return pd.DataFrame(self._inclusion, index, ["inclusion", "mcse", "r_hat"], copy=True)

    def models(self, top: int = 10) -> pd.DataFrame:
        """Return the most probable subsets, as `terms size probability`.

        A sampled subset's probability is its share of the draws.
        """
        best = self._best[: count("top", top, 2**25)]
        if len(best) == KEPT < top:
            best = _core.select(self._stats._sums, self._search, top)[2]
        terms = [tuple(self._search.names[term] for term in subset) for subset, _ in best]
        chances = [chance for _, chance in best]
        return pd.DataFrame({"terms": terms, "size": list(map(len, terms)), "probability": chances})

    def _mixing_problem(self) -> str | None:
        errors = self._inclusion[:, 1]
        if errors.max() <= MAX_ERROR:
            return None
        name = self._search.names[int(errors.argmax())]
        return f"the inclusion of {name} has a Monte Carlo error of {errors.max():.2f}"

    def _refit(self, prior: Any, data: Mapping[str, Any]) -> Fit:
        raise ValueError(
            "sensitivity() changes prior=, which an average over models does not have; "
            "call select again with other g= and model_prior="
        )

    def _export(self) -> dict[str, Any]:
        return super()._export() | {
            "search": {**vars(self._search), "plan": None},
            "stats": self._stats,
            "inclusion": self._inclusion,
            "best": self._best,
        }

    @classmethod
    def _restore(cls, state: dict[str, Any]) -> Self:
        fit = super()._restore(state)
        fit._search = Search(**{**state["search"], "plan": fit._model.plan})
        fit._stats, fit._best = state["stats"], list(state["best"])
        fit._inclusion = np.reshape(state["inclusion"], (len(fit._search.names), 3))
        return fit


def _terms(columns: list[Term]) -> tuple[list[str], list[tuple[int, int, list[int]]]]:
    """Group the design's columns by term, and find the lower terms that each interaction needs."""
    terms: list[tuple[int, int, list[int]]] = []
    names, places, start = [], dict[frozenset[str], int](), 0
    for term, own in itertools.groupby(columns):
        parts = (p for size in range(1, len(term)) for p in itertools.combinations(term, size))
        requires = [places[key] for part in parts if (key := frozenset(part)) in places]
        places[frozenset(term)], end = len(terms), start + len(list(own))
        names.append(":".join(term))
        terms.append((start, end, requires))
        start = end
    if not 0 < len(terms) <= MAX_TERMS:
        raise ValueError(f"select takes from 1 to {MAX_TERMS} terms, but there are {len(terms)}")
    return names, terms


def _g(g: Any, rows: int) -> float | None:
    if g is None or isinstance(g, str):
        if g not in (None, "hyper"):
            raise ValueError(f"g must be a positive number or 'hyper', but it is {g!r}")
        return None if g else float(rows)
    if np.ndim(g) or not 0 < float(_core.as_floats(g, "g")) < 1e100:
        raise ValueError(f"g must be a positive number below 1e100 or 'hyper', but it is {g!r}")
    return float(g)


def _model_prior(prior: Any) -> list[float]:
    prior = Beta(1, 1) if prior is None else prior
    if isinstance(prior, Beta) and not prior.batch_shape and prior.is_proper:
        return [prior.alpha, prior.beta]
    if isinstance(prior, float | int | np.floating) and 0 < prior < 1:
        return [float(prior)]
    raise ValueError(
        "model_prior must be a probability strictly between 0 and 1, or a single proper Beta, "
        f"but it is {prior!r}"
    )


def _inclusion(chances: Array, is_exact: bool) -> Array:
    mean = chances.mean(axis=(0, 1))
    if is_exact:
        return np.column_stack([mean, np.zeros_like(mean), np.full_like(mean, math.nan)])
    # Chances that never vary have no error, and too few draws have an unknown one.
    errors = np.nan_to_num(mcse(chances), nan=0.0 if chances.shape[1] >= 4 else 1.0)
    return np.column_stack([mean, errors, rhat(chances)])


def select(
    formula: str,
    data: Table,
    *,
    g: float | str | None = None,
    model_prior: float | Beta | None = None,
    method: str = "auto",
    weights: Any = None,
    missing: str = "raise",
    chains: int = 4,
    draws: int = 1000,
    warmup: int | None = None,
    rng: Seed = None,
    progress: bool = True,
) -> Selection:
    """Average a linear regression over the subsets of its terms, under Zellner's prior.

    The intercept is flat and always in. A factor is one term, an interaction enters only with the
    lower terms that the formula has, and collinear subsets get no weight.

    Args:
        formula: The largest model.
        data: A table or a dict of columns.
        g: The slopes' prior covariance, as a multiple of that of least squares. It is the number of
            rows by default. `"hyper"` gives it the hyper-g prior with a = 3.
        model_prior: Each term's probability of being in, or a `Beta` for it. The default,
            `Beta(1, 1)`, makes every number of terms equally likely.
        method: `"enumerate"`, `"gibbs"`, or `"auto"` to enumerate up to 25 terms.
        weights: Precision weights, as a column's name or an array.
        missing: `"raise"` or `"drop"`.
        chains: The number of chains.
        draws: The number of draws in each.
        warmup: The passes over the terms that each Gibbs chain discards.
        rng: A seed, a `SeedSequence` or a `Generator`.
        progress: Whether work that passes two seconds shows a bar.

    Examples:
        >>> rng = np.random.default_rng(0)
        >>> table = {name: rng.normal(size=200) for name in "abc"}
        >>> table["y"] = table["a"] + rng.normal(size=200)
        >>> pr.select("y ~ a + b + c", table, rng=0).models(1)["terms"][0]
        ('a',)
    """
    if method not in ("auto", "enumerate", "gibbs"):
        raise ValueError(f"method must be 'auto', 'enumerate' or 'gibbs', not {method!r}")
    if missing == "impute":
        raise ValueError('select takes missing="raise" or "drop"; run it on each table of impute()')
    model, given = Model(Outcome(), Plan.new(chains, draws, rng)), present(weights=weights)
    data = model_data(formula, data, None, None)
    layout = Layout.start(formula, data, given, missing)
    rows = layout.read(data.compute() if is_dask(data) else data, given)
    if not layout.has_intercept or layout.has_groups:
        raise ValueError("select needs a formula with an intercept and without group terms")
    steps = WARMUP if warmup is None else checked_warmup(warmup) or 0
    choices = _g(g, rows.frame.n), _model_prior(model_prior), method, steps, model.plan
    names, terms = _terms(rows.predictors.terms[1:])
    search = Search(names, terms, *choices)
    with _progress.showing(progress):
        stats = SufficientStats._from_rows(layout, rows)
        is_exact, chances, best, values = _core.select(stats._sums, search, KEPT)
        sample = Sample(split(values, [stats.names, ["sigma"]]), [], None)
        fit = Selection._of(layout, model, sample, rows)
        fit._search = replace(search, method="enumerate" if is_exact else "gibbs")
        fit._stats, fit._inclusion, fit._best = stats, _inclusion(chances, is_exact), best
    fit._source = data, given
    return fit._checked()
