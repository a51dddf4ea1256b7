import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special
from support import linear_table

import priory as pr


def typed_table(n=120):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "real": rng.normal(size=n).astype("float32"),
            "count": pd.array(rng.poisson(3, n) + 2**60, dtype="Int64"),
            "flag": pd.array(rng.random(n) < 0.3, dtype="boolean"),
            "text": rng.choice(["u", "v", "w"], n),
            "level": pd.Categorical(rng.choice(["lo", "hi"], n), ["lo", "unused", "hi"]),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(30, size=n), "D"),
            "constant": 1.5,
        },
        index=rng.permutation(n) // 2,
    )
    table = table.mask(rng.random(table.shape) < 0.2)
    return table.assign(twin=2 * table["real"], key=[f"row {k}" for k in range(n)])


def test_imputation_keeps_all_that_was_observed():
    table = typed_table()
    before = table.copy()
    for filled in pr.impute(table, m=3, rng=0):
        pd.testing.assert_frame_equal(filled.mask(table.isna().to_numpy()), table)
        for name in table:
            assert set(filled[name]) == set(table[name].dropna())
    pd.testing.assert_frame_equal(table, before)


@pytest.mark.parametrize(
    "convert", [pl.from_pandas, pa.Table.from_pandas, lambda t: t.to_dict("series")]
)
def test_imputation_returns_the_type_that_it_was_given(convert):
    table = convert(typed_table().reset_index(drop=True))
    (filled,) = pr.impute(table, m=1, rng=0)
    assert type(filled) is type(table)
    assert getattr(filled, "schema", None) == getattr(table, "schema", None)
    assert (
        (pd.DataFrame(filled) if isinstance(filled, dict) else filled.to_pandas())
        .notna()
        .all(axis=None)
    )


def test_threads_do_not_change_imputations(threads):
    runs = []
    for count in (1, 3):
        threads(count)
        runs.append(pr.impute(typed_table(), m=4, rng=0)[3])
    pd.testing.assert_frame_equal(*runs)


def test_more_columns_than_rows():
    values = np.random.default_rng(0).normal(size=(12, 40))
    table = pd.DataFrame(values).mask(values > 1.3)
    assert pr.impute(table, m=2, rng=0)[0].notna().all(axis=None)


def test_categories_follow_their_predictors():
    rng = np.random.default_rng(0)
    x = rng.normal(size=6000)
    g = (np.c_[0 * x, 2 * x, -2 * x, 1 + 0 * x] + rng.gumbel(size=(6000, 4))).argmax(1)
    lost = rng.random(6000) < special.expit(x - 0.5)
    table = pd.DataFrame({"x": x, "g": pd.Categorical(g)}).mask(np.c_[0 * lost, lost] > 0)
    shares = [
        [(filled["g"] == k).mean() for k in range(4)] for filled in pr.impute(table, m=10, rng=0)
    ]
    assert (abs(np.mean(shares, 0) - np.bincount(g) / 6000) < 4.5 * np.std(shares, 0)).all()


def test_donors_that_tie_are_all_used():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"g": np.resize(["a", "b"], 2000), "x": rng.normal(size=2000) + np.resize([0, 9], 2000)}
    )
    table.loc[1000:, "x"] = np.nan
    filled = pr.impute(table, m=1, rng=0)[0][1000:]
    assert filled["x"].nunique() > 300
    assert_allclose(filled.groupby("g")["x"].agg(["mean", "std"]), [[0, 1], [9, 1]], atol=0.3)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([None] * 20, "bad has no observed"),
        ([None, *map("id{}".format, range(19))], "bad has 19 different"),
        ([np.inf, None] * 10, "bad must be finite"),
    ],
)
def test_columns_that_cannot_be_imputed(column, message):
    with pytest.raises(ValueError, match=message):
        pr.impute({"x": range(20), "bad": column})


MODELS = {
    "main effects": ("y ~ a + b", {}, lambda a, b, g, rng: a + b + rng.normal(size=len(a))),
    "interaction": ("y ~ a * b", {}, lambda a, b, g, rng: a + b + a * b + rng.normal(size=len(a))),
    "square": ("y ~ b + I(b^2)", {}, lambda a, b, g, rng: b + b * b + rng.normal(size=len(a))),
    "logit": (
        "y ~ a + b",
        {"family": "logit"},
        lambda a, b, g, rng: a + b > rng.logistic(size=len(a)),
    ),
    "groups": (
        "y ~ b + (1 | g)",
        {},
        lambda a, b, g, rng: b + 2 * rng.normal(size=100)[g] + rng.normal(size=len(a)),
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_imputed_fits_are_not_biased(name):
    (formula, options, respond), rng = MODELS[name], np.random.default_rng(0)
    a, g = rng.normal(size=3000), np.arange(3000) % 100
    b = 0.5 * a + rng.normal(size=3000) + (name == "groups") * rng.normal(size=100)[g]
    y = 1.0 * respond(a, b, g, rng)
    lost = rng.random(3000) < np.where(y > np.mean(y), 0.6, 0.1)
    table = {"a": a, "b": np.where(lost, np.nan, b), "g": g, "y": y}
    fit = pr.regress(formula, table, **options, missing="impute", m=6, draws=300, rng=0)
    summary = fit.summary().loc[fit.names[1:]]
    assert (abs(summary["mean"] - 1) < 4 * summary["sd"]).all()
    assert summary["r_hat"].max() < 1.02
    assert summary.loc["b", "fmi"] > 0.02
    assert (fit.n, fit.coef_draws.shape[0]) == (3000, 24)


def test_transforms_factors_and_responses_are_imputed():
    table = linear_table(200)
    gapped = table.mask(np.random.default_rng(1).random(table.shape) < 0.1)
    for formula in ("y ~ a + g", "y ~ log(w) + sqrt(w) + a * g", "exp(y) ~ center(a) + b"):
        whole = pr.regress(formula, table, rng=0).summary()
        pooled = pr.regress(formula, gapped, missing="impute", m=4, rng=0).summary()
        assert list(pooled.index) == list(whole.index)
        assert (abs(pooled["mean"] - whole["mean"]) < 4 * pooled["sd"])[1:-1].all()


def test_arrays_groups_and_complete_tables():
    table = linear_table(90)
    table.loc[::7, "a"] = np.nan
    fit = pr.regress(X=table[["a", "b"]].to_numpy(), y=table["y"], missing="impute", m=3, rng=0)
    assert fit.predict(np.zeros((2, 2))).interval()[0].shape == (2,)
    assert fit.sensitivity({"tight": pr.Normal(0, sd=0.3)}).shape == (3, 10)
    with pytest.raises(ValueError, match="pooled over imputations"):
        fit.loo()
    assert pr.regress("y ~ a", table, by="g", missing="impute", m=3, rng=0)["q"].n == 30
    assert_array_equal(pr.regress("y ~ b", table, missing="impute").summary()["fmi"], 0)


def test_what_a_fit_cannot_impute_is_refused_by_name():
    table = linear_table(90).assign(size=np.resize([1.0, 2, 4], 90))
    for formula, options, name in [
        ("y ~ a", {"weights": "w"}, "w"),
        ("y ~ (1 | g)", {}, "g"),
        ("y ~ size + (1 | g)", {}, "size"),
    ]:
        with pytest.raises(ValueError, match=f"^{name}"):
            pr.regress(
                formula,
                table.assign(**{name: table[name].mask(table.index == 4)}),
                missing="impute",
                **options,
            )


def test_barnard_and_rubins_degrees_of_freedom():
    estimates, variances = np.array([[1.0, 5], [2, 5], [4, 5]]), np.full((3, 2), 2.0)
    pooled, between = pr.pool(estimates, variances, df=10), 4 / 3 * 7 / 3
    share = between / (between + 2)
    assert_allclose(pooled.scale**2, [between + 2, 2])
    assert_allclose(pooled.df, [1 / (share**2 / 2 + 13 / (110 * (1 - share))), 110 / 13])
    assert_allclose(pr.pool([5, 5], [4, 4]).interval(), pr.Normal(5, sd=2).interval())
    with pytest.raises(ValueError, match="index"):
        pr.pool([pd.Series({"a": 1, "b": 2}), pd.Series({"b": 2, "a": 1})], np.ones((2, 2)))
    with pytest.raises(ValueError, match="variances"):
        pr.pool([1, 2], [1, -1])


@pytest.mark.parametrize("decimals", [9, 0])
def test_gaps_beyond_the_observed_rows_get_honest_intervals(decimals):
    hits, count = 0, 600
    for seed in range(count):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=200).round(decimals)
        y = x + 1.5 * rng.normal(size=200)
        table = {"x": np.where(y + rng.logistic(size=200) > 0.7, np.nan, x), "y": y}
        filled = np.array([each["x"] for each in pr.impute(table, sweeps=1, rng=rng)])
        low, high = pr.pool(filled.mean(1), filled.var(1, ddof=1) / 200, df=199).interval()
        hits += low < 0 < high
    assert abs(hits / count - 0.95) < 3 * np.sqrt(0.95 * 0.05 / count)


def test_a_spike_at_zero_keeps_its_share():
    rng = np.random.default_rng(0)
    z, gaps = rng.normal(size=4000), rng.random(4000) < 0.3
    spend = np.where(z + rng.normal(size=4000) > 0, rng.lognormal(0.5 * z), 0)
    tables = pr.impute({"spend": np.where(gaps, np.nan, spend), "z": z}, rng=1)
    zeros = np.mean([table["spend"][gaps] == 0 for table in tables])
    assert abs(zeros - np.mean(spend[gaps] == 0)) < 4 * np.sqrt(0.25 / gaps.sum())
