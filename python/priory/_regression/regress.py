"""The one entry point for every regression."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from priory import _progress
from priory._distributions.gamma import InverseGamma
from priory._distributions.student_t import HalfStudentT
from priory._imputation import IMPUTATIONS, MAX_IMPUTATIONS
from priory._regression.completion import stand_ins
from priory._regression.drawn import DrawnFit
from priory._regression.families import Outcome
from priory._regression.fit import Fit, Plan, count
from priory._regression.grouped import Fits, GroupedFits
from priory._regression.imputed import ImputedFit
from priory._regression.linear import LinearFit
from priory._regression.model import Model, checked_warmup
from priory._regression.rows import FIT_REMEDY, RESERVED, Layout, is_dask, present
from priory._regression.separate import SeparateFits
from priory._regression.statistics import SufficientStats, model_data, reduce
from priory._tables import Frame
from priory._typing import Seed, Table


def regress(
    formula: str | SufficientStats | None = None,
    data: Table = None,
    *,
    X: Any = None,
    y: Any = None,
    family: str = "normal",
    prior: Any = None,
    variance_prior: InverseGamma | None = None,
    group_prior: HalfStudentT | None = None,
    weights: Any = None,
    known_sd: Any = None,
    trials: Any = None,
    exposure: Any = None,
    lower: float | None = None,
    upper: float | None = None,
    missing: str = "raise",
    m: int | None = None,
    by: str | list[str] | None = None,
    errors: str = "raise",
    sampler: str = "collapsed",
    chains: int = 4,
    draws: int = 1000,
    warmup: int | None = None,
    rng: Seed = None,
    progress: bool = True,
) -> Any:
    """Fit a regression, and return a `Fit`; or with `by=`, a mapping from each label to its fit.

    Args:
        formula: A formula such as `"y ~ a + b + (1 | g)"`, or `SufficientStats`.
        data: A pandas, Polars, Arrow or Dask table, or a dict of columns.
        X: Predictors, in place of a formula and data. No intercept is added.
        y: Responses, with `X`.
        family: `"normal"`, `"logit"`, `"probit"`, `"ordinal_logit"`, `"ordinal_probit"`,
            `"poisson"`, `"negative_binomial"`, `"student_t"` or `"tobit"`.
        prior: A dict by name, a vector `Normal` or a `MultivariateNormal` over all coefficients, a
            single `Normal` for all but the intercept, or `Horseshoe()`. The linear model's default
            is flat. Other models' defaults are weak, scaled to the data, and shown in `fit.prior`.
        variance_prior: The residual variance's prior. The linear model's default is 1/variance.
        group_prior: The prior of every group term's sds.
        weights: Precision weights, as a column's name or an array.
        known_sd: The residual sd, as a number, a column's name or an array.
        trials: Each row's trials, which make a logit or probit response a count of successes.
        exposure: What each row's expected count is proportional to.
        lower: The value at which a tobit response is censored from below.
        upper: The value at which it is censored from above.
        missing: `"raise"`, `"drop"` or `"impute"`.
        m: The number of imputations, which is 20 by default. Each gets its own `chains`.
        by: A column's name, or a list of names, to fit each group of rows on its own.
        errors: `"skip"` puts a group that cannot be fitted in `fits.failed`, and goes on.
        sampler: For the linear model, `"collapsed"` for independent draws or `"gibbs"`.
        chains: The number of chains.
        draws: The number of draws in each.
        warmup: The steps that each chain discards: by default 200, or 500 for the horseshoe. The
            linear model's chains start in equilibrium and need none.
        rng: A seed, a `SeedSequence` or a `Generator`.
        progress: Whether work that passes two seconds shows a bar.

    Examples:
        >>> table = {"x": [1, 2, 3, 4, 5], "y": [2.1, 3.9, 6.2, 7.8, 10.1]}
        >>> pr.regress("y ~ x", table, rng=0).prob("x > 1") > 0.99
        True
    """
    if errors not in ("raise", "skip"):
        raise ValueError(f"errors must be 'raise' or 'skip', not {errors!r}")
    if m is not None and missing != "impute":
        raise TypeError('m= is the number of imputations, so it needs missing="impute"')
    given = present(weights=weights, known_sd=known_sd, trials=trials, exposure=exposure)
    model = Model(
        Outcome.new(family, lower, upper, given),
        Plan.new(chains, draws, rng),
        dict(prior) if isinstance(prior, Mapping) else prior,
        variance_prior,
        group_prior,
        sampler,
        checked_warmup(warmup),
    )
    with _progress.showing(progress):
        if isinstance(formula, SufficientStats):
            model.check(formula._layout)
            if given or present(data=data, X=X, y=y, by=by) or missing != "raise":
                raise TypeError("statistics already hold their rows, so pass only priors with them")
            if not model.is_linear(formula._layout):
                raise ValueError("statistics serve only the linear model; pass this one its rows")
            return _fit_linear(formula, model, errors == "skip")
        data = model_data(formula, data, X, y)
        layout = Layout.start(formula, data, given, missing, by)
        model.check(layout)
        if model.is_linear(layout) and missing != "impute":
            fit = _fit_linear(reduce(layout, data, given, False), model, errors == "skip")
        else:
            data = data.compute() if is_dask(data) else data
            imputations = count("m", IMPUTATIONS if m is None else m, MAX_IMPUTATIONS, 2)
            fit = _fit_rows(layout, layout.frame(data, given), model, imputations, errors == "skip")
    fit._source = data, given
    return fit


def _fit_linear(stats: SufficientStats, model: Model, skip: bool) -> Fit | Fits:
    if stats.groups is not None:
        return GroupedFits._fit(stats, model.settings(stats), skip)
    fit = LinearFit._fit(stats, model.settings(stats))
    fit.coef_draws  # noqa: B018  The call does the work, and raises if it is too large.
    return fit


def _fit_rows(layout: Layout, frame: Frame, model: Model, m: int, skip: bool) -> Fit | Fits:
    """Fit a model that needs the rows themselves."""
    outcome, imputes = model.outcome, layout.missing == "impute"
    layout.is_ordinal = outcome.is_ordinal
    layout.reserved = (*RESERVED, *outcome.scales, *["cut"] * outcome.is_ordinal)
    rows = layout.encode(stand_ins(layout, frame), frame.n) if imputes else layout.complete(frame)
    model = replace(model, outcome=outcome.settled(rows))

    def fit_one(layout: Layout, model: Model, own: Frame) -> DrawnFit:
        if imputes:
            return ImputedFit._impute(layout, model, own, m)
        return DrawnFit._fit(layout, model, rows if own is frame else layout.complete(own))

    if not layout.by:
        return fit_one(layout, model, frame)._checked()
    labelled = Frame({name: frame.columns[name] for name in layout.by}, frame.n)
    kept = labelled.complete(layout.missing == "drop", FIT_REMEDY).places
    return SeparateFits._fit(
        layout, model, frame if kept is None else frame.take(kept), fit_one, skip
    )
