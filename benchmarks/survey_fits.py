"""The survey's calls on fits. Sizes are rows, and a fit makes its default 4,000 draws."""

import functools
import pickle
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import Case, peer

import priory as pr

SIZES = (30, 1000, 300_000)
FORMULA = "spend ~ age + np.log(income) + year + region"


def customers(size: int) -> pd.DataFrame:
    """Give skewed, unscaled columns, and one of text."""
    rng = np.random.default_rng(size)
    table = pd.DataFrame(
        {
            "age": rng.integers(18, 90, size),
            "income": rng.lognormal(10, 1, size),
            "year": rng.integers(2010, 2026, size),
            "region": np.resize(["north", "east", "south", "west"], size),
        }
    )
    return table.assign(
        spend=0.1 * table["age"] + np.log(table["income"]) + rng.standard_t(5, size)
    )


def fitting() -> Iterator[Case]:
    ols, pl, pa = peer("statsmodels.formula.api").ols, peer("polars"), peer("pyarrow")
    kinds = {
        "pandas": lambda table: table,
        "Polars": pl.from_pandas,
        "Arrow": pa.Table.from_pandas,
        "a dict of lists": lambda table: table.to_dict("list"),
    }
    for kind, convert in kinds.items():

        def from_table(size: int, convert: Any = convert) -> tuple[Callable[[], Any], ...]:
            table = customers(size)
            own = convert(table)
            return lambda: pr.regress(FORMULA, own), lambda: ols(FORMULA, table).fit().conf_int()

        yield Case(f"`regress` of {kind}", "statsmodels, given pandas", SIZES, from_table)
    for kind, convert in {
        "float64": np.asarray,
        "float32": np.float32,
        "strided": lambda X: np.repeat(X, 2, 1)[:, ::2],
    }.items():

        def from_arrays(size: int, convert: Any = convert) -> tuple[Callable[[], Any], ...]:
            values = np.random.default_rng(size).lognormal(size=(size, 13))
            X, y = convert(values[:, 1:].copy()), values[:, 0].copy()
            return lambda: pr.SufficientStats(X=X, y=y), lambda: np.linalg.lstsq(X, y)

        yield Case(
            f"`SufficientStats`, 12 {kind} columns", "`numpy.linalg.lstsq`", SIZES, from_arrays
        )


def of_fit(
    call: str,
    name: str,
    ours: Callable[..., Any],
    theirs: Callable[..., Any],
    prior: pr.Normal | None = None,
) -> Case:
    def make(size: int) -> tuple[Callable[[], Any], ...]:
        table = customers(size)
        fit = pr.regress(FORMULA, table, prior=prior, rng=0)
        twin = peer("statsmodels.formula.api").ols(FORMULA, table).fit()
        return lambda: ours(fit, table), lambda: theirs(twin, table)

    return Case(call + ", normal priors" * bool(prior), name, SIZES, make)


def methods() -> Iterator[Case]:
    name, influence = "statsmodels", peer("statsmodels.stats.outliers_influence").OLSInfluence

    def refit(twin: Any, table: pd.DataFrame) -> Any:
        return twin.model.from_formula(FORMULA, table).fit()

    yield of_fit("`ols`", name, lambda fit, _: fit.ols(), lambda twin, _: twin.summary())
    yield of_fit(
        "`update` by 10 rows",
        "a statsmodels refit",
        lambda fit, table: fit.update(table[:10]).coef_draws,
        refit,
    )
    for prior in (None, pr.Normal(0, sd=5)):
        yield of_fit(
            "`exact.summary`",
            name,
            lambda fit, _: fit.exact.summary(),
            lambda twin, _: twin.summary(),
            prior,
        )
        yield of_fit(
            "`exact.prob`",
            name,
            lambda fit, _: fit.exact.prob("age > year"),
            lambda twin, _: twin.t_test("age = year"),
            prior,
        )
        yield of_fit(
            "`predict`, `mean`",
            name,
            lambda fit, table: fit.predict(table).mean(),
            lambda twin, table: twin.predict(table),
            prior,
        )
        yield of_fit(
            "`predict`, `interval`",
            name,
            lambda fit, table: fit.predict(table).interval(),
            lambda twin, table: twin.get_prediction(table).conf_int(True),
            prior,
        )
        yield of_fit(
            "`regress` and `loo`",
            "a statsmodels fit and its PRESS residuals",
            lambda _, table, prior=prior: pr.regress(FORMULA, table, prior=prior).loo(),
            lambda twin, table: influence(refit(twin, table)).resid_press,
            prior,
        )


def of_draws() -> Iterator[Case]:
    arviz, sizes = peer("arviz"), (100, 1000, 100_000)

    @functools.cache
    def fitted(draws: int) -> pr.Fit:
        return pr.regress(FORMULA, customers(100), draws=draws, rng=0)

    def summary(draws: int) -> tuple[Callable[[], Any], ...]:
        data = fitted(draws).to_arviz()
        return fitted(draws).summary, lambda: arviz.summary(data)

    def files(draws: int) -> tuple[Callable[[], Any], ...]:
        folder, data = tempfile.TemporaryDirectory(), fitted(draws).to_arviz()

        def ours() -> Any:
            pr.save(fitted(draws), Path(folder.name, "fit"))
            return pr.load(Path(folder.name, "fit"))

        def theirs() -> Any:
            Path(folder.name, "pickle").write_bytes(pickle.dumps(data))
            return pickle.loads(Path(folder.name, "pickle").read_bytes())

        return ours, theirs

    yield Case("`summary`, by draws a chain", "ArviZ", sizes, summary)
    yield Case("`save` and `load`, by draws a chain", "a pickle of ArviZ's data", sizes, files)


def estimator() -> Iterator[Case]:
    ridge, ours = (
        peer("sklearn.linear_model").BayesianRidge,
        peer("priory.sklearn").BayesianRegressor,
    )

    def make(size: int) -> tuple[Callable[[], Any], ...]:
        values = np.random.default_rng(size).lognormal(size=(size, 13))
        X, y = values[:, 1:].copy(), values[:, 0].copy()
        return tuple(
            lambda model=model: model().fit(X, y).predict(X, return_std=True)
            for model in (ours, ridge)
        )

    yield Case("`BayesianRegressor`: fit, predict with sd", "`BayesianRidge`", SIZES, make)


def cases() -> Iterator[Case]:
    for group in (fitting, methods, of_draws, estimator):
        yield from group()
