"""Rows that come in pieces, in groups, or on a Dask cluster."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support import linear_table

import priory as pr

TABLE = linear_table(200).assign(store=np.arange(200) % 5)
FORMULA = "y ~ a + b + C(g, levels=['p', 'q', 'r'])"


@given(st.lists(st.integers(0, 200), max_size=6), st.randoms(), st.sampled_from([None, "store"]))
def test_any_split_in_any_order_gives_the_same_draws(cuts, random, by):
    pieces = [
        pr.SufficientStats(FORMULA, TABLE.iloc[rows], weights="w", by=by)
        for rows in np.split(random.sample(range(200), 200), sorted(cuts))
    ]
    merged = pr.regress(sum(pieces), draws=10, rng=1)
    whole = pr.regress(FORMULA, TABLE, weights="w", by=by, draws=10, rng=1)
    assert_allclose(*((fit[3] if by else fit).coef_draws for fit in (merged, whole)), 0, 1e-10)


def test_timestamps_and_large_responses_keep_their_digits():
    seconds, noise = np.arange(6000.0), np.random.default_rng(0).integers(-8, 9, 6000) / 8
    table = pd.DataFrame({"t": 1.7e9 + seconds, "y": 1e8 + seconds / 4 + noise})
    fit = pr.regress(
        sum(pr.SufficientStats("y ~ t", table[k : k + 500]) for k in range(0, 6000, 500))
    )
    (slope, _), cov = np.polyfit(seconds, noise, 1, cov=True)
    assert_allclose(
        fit.ols().loc["t", ["estimate", "std_error"]], [0.25 + slope, cov[0, 0] ** 0.5], 1e-11
    )


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda: pr.SufficientStats("y ~ b + g", TABLE), "formulas"),
        (lambda: pr.SufficientStats("w ~ a + g", TABLE), "formulas"),
        (lambda: pr.SufficientStats("y ~ a + g", TABLE[TABLE["g"] != "p"]), "levels of g"),
        (lambda: pr.SufficientStats("y ~ a + g", TABLE, by="store"), "by="),
        (lambda: pr.SufficientStats("y ~ a + g", TABLE, weights="w"), "weights="),
        (lambda: pr.SufficientStats("y ~ center(a) + g", TABLE), "explicit constants"),
    ],
)
def test_unlike_pieces_are_refused(other, message):
    with pytest.raises(ValueError, match=message):
        pr.SufficientStats("y ~ a + g", TABLE) + other()


def test_a_group_depends_on_its_own_rows_and_label_alone(threads):
    fits = pr.regress(FORMULA, TABLE, by="store", rng=4)
    summary = fits.summary()
    threads(1)
    fewer = pr.regress(FORMULA, TABLE[TABLE["store"] > 2], by="store", rng=4)
    assert_array_equal(fewer[3].coef_draws, fits[3].coef_draws)
    assert_array_equal(summary.loc[3], fewer[3].summary())
    alone = pr.regress(FORMULA, TABLE[TABLE["store"] == 3])
    assert_allclose(fits.exact.summary().loc[3], alone.exact.summary())
    assert_allclose(fits.predict(TABLE).std()[3::5], alone.predict(TABLE[3::5]).std())
    assert_allclose(fits[3].loo().pointwise, alone.loo().pointwise)


def test_a_group_that_cannot_be_fitted():
    table = TABLE.assign(store=TABLE["store"].mask(TABLE.index == 0, 99))
    with pytest.raises(ValueError, match="group 99"):
        pr.regress("y ~ a", table, by="store")
    fits = pr.regress("y ~ a", table, by="store", errors="skip")
    assert (list(fits), list(fits.failed)) == ([0, 1, 2, 3, 4], [99])


def test_a_cluster_gives_the_fit_of_one_table():
    # Sorted rows leave each partition without some levels.
    table = TABLE.sort_values("g", ascending=False, ignore_index=True)
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**options) as cluster, Client(cluster):
        spread = dd.from_pandas(table, npartitions=11)
        fit = pr.regress("y ~ a * g", spread, weights="w", rng=1)
        stats = pr.SufficientStats("y ~ a + g", spread, by="store").update(spread)
    whole = pr.regress("y ~ a * g", table, weights="w", rng=1)
    assert fit.names == whole.names
    assert_allclose(fit.coef_draws, whole.coef_draws, 0, 1e-10)
    twice = pr.regress("y ~ a + g", pd.concat([table] * 2), by="store")
    assert_allclose(pr.regress(stats).exact.summary(), twice.exact.summary(), 0, 1e-10)


def test_separate_fits_say_what_they_cannot_do():
    fits = pr.regress("I(y > 1) ~ a", TABLE, family="logit", by="store", rng=0)
    assert fits.n == 200
    with pytest.raises(ValueError, match="linear model"):
        fits.exact.summary()
    with pytest.raises(ValueError, match="linear model"):
        fits.update(TABLE)
