"""Formulas and tables, against statsmodels."""

import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from support import linear_table

import priory as pr

TABLE = linear_table(120).assign(h=np.resize(["u", "u", "v", "u", "v"], 120), k=np.arange(120) % 4)
TABLE["flag"] = TABLE["b"] > 0.3


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ 1",
        "y ~ a * b",
        "y ~ 0 + g + a",
        "y ~ g * h - 1",
        "y ~ a * g",
        "y ~ a:g",
        "y ~ g:h",
        "y ~ g:h:flag",
        "y ~ h + g:h:flag",
        "y ~ g / a",
        "y ~ (a + b + h) ** 2",
        "y ~ a * g * h - a:g:h",
        "y ~ C(k) + flag",
        "y ~ C(g, Treatment('r'))",
        "y ~ C(g, levels=['r', 'p', 'q'])",
        "np.log(w) ~ center(a) + I(b ** 2) + np.exp(a / 3)",
        "y ~ bs(a, df=5)",
        "y ~ bs(w, knots=[1, 1.5], degree=2, lower_bound=0, upper_bound=2)",
    ],
)
def test_names_estimates_and_predictions_match_statsmodels(formula):
    fit, peer = pr.regress(formula, TABLE), smf.ols(formula, TABLE).fit()
    assert sorted(fit.names) == sorted(peer.params.index)
    assert_allclose(fit.ols()["estimate"][peer.params.index], peer.params, 1e-9)
    new = TABLE[7:11][TABLE.columns[::-1]]
    assert_allclose(fit.predict(new).mean(), peer.predict(new), 1e-9)


@pytest.mark.parametrize(
    ("formula", "twin"),
    [
        ("y ~ I(a^2 + 1)", "y ~ I(a**2 + 1)"),
        ("y ~ log(w)", "y ~ np.log(w)"),
        ("y ~ poly(a, 3)", "y ~ a + I(a^2) + I(a^3)"),
        ("y ~ scale(a)", "y ~ a"),
        ("y ~ . - g - h - k - flag - w", "y ~ a + b"),
    ],
)
def test_equivalent_formulas_predict_alike(formula, twin):
    found = [pr.regress(each, TABLE).predict(TABLE[:3]).interval() for each in (formula, twin)]
    assert_allclose(*found, 1e-10)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ a**2", r"I\(a\*\*2\)"),
        ("y ~ a +", "its end"),
        ("y = a", "'~'"),
        ("y ~ y + a", "both sides"),
        ("y ~ flags", "did you mean 'flag'"),
        ("y ~ log(a)", r"log\(a\) must be finite.*row 1"),
        ("y ~ log(g)", "g must hold numbers"),
        ("y ~ print(a)", "calls print"),
        ("y ~ np.load('a')", "calls np.load"),
        ("y ~ I(a[0])", "cannot"),
        ("y ~ I([x for x in a])", "cannot"),
        ("y ~ " + "(" * 500 + "a" + ")" * 500, "nest"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_formulas_name_their_cause(formula, message):
    with pytest.raises(ValueError, match=message):
        pr.regress(formula, TABLE)


TABLES = {
    "dict of lists": lambda table: table.to_dict("list"),
    "nullable": lambda table: table.convert_dtypes(),
    "pandas on arrow": lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda table: table.astype(object),
    "categorical": lambda table: table.astype({"g": "category"}),
    "polars": pl.from_pandas,
    "lazy polars": lambda table: pl.from_pandas(table).lazy(),
    "polars categorical": lambda table: pl.from_pandas(table).cast({"g": pl.Categorical}),
    "arrow": pa.Table.from_pandas,
    "arrow dictionary": lambda table: pa.Table.from_pandas(table.astype({"g": "category"})),
}


@pytest.mark.parametrize("kind", TABLES)
def test_every_kind_of_table_gives_the_same_fit(kind):
    table = TABLE.rename(columns={"a": "âge moyen", "b": "b.2"})[::-1].reset_index(drop=True)
    table.loc[3, "g"], table.loc[8, "b.2"] = None, np.nan
    fits = [
        pr.regress("y ~ `âge moyen` * g + b.2 + k + flag", each, missing="drop", rng=0)
        for each in (table, TABLES[kind](table))
    ]
    assert fits[1].n_dropped == 2
    pd.testing.assert_frame_equal(*(fit.summary() for fit in fits))
    assert fits[1].prob("`âge moyen` > b.2") > 0.99


def test_a_dtype_orders_the_levels():
    for table in (
        TABLE.astype({"g": pd.CategoricalDtype(["r", "unused", "p", "q"])}),
        pl.from_pandas(TABLE).cast({"g": pl.Enum(["r", "unused", "p", "q"])}),
    ):
        assert pr.regress("y ~ g", table).names == ["Intercept", "g[T.p]", "g[T.q]"]


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_decimals_work_and_dates_are_refused(make):
    days = [datetime.date(2020, 1, day) for day in (1, 2, 3, 4)]
    prices = [decimal.Decimal(text) for text in ("1.5", "2.5", "3.5", "4.5")]
    table = make({"day": days, "price": prices, "y": [1.0, 3, 2, 5]})
    assert pr.regress("y ~ price", table).exact["price"].mean() == pytest.approx(1.1)
    with pytest.raises(ValueError, match="day holds dates"):
        pr.regress("y ~ day", table)


def test_new_rows_name_what_is_wrong_with_them():
    fit = pr.regress("y ~ a + g", TABLE)
    for new, message in [
        ({"a": [0, 0], "g": ["p", "z"]}, "g is 'z' in row 1"),
        ({"a": [None], "g": ["p"]}, "a has a missing value"),
        ({"a": [0]}, "no column 'g'"),
    ]:
        with pytest.raises(ValueError, match=message):
            fit.predict(new)


def test_names_stay_text():
    fit = pr.regress("y ~ sigma + `<b>`", TABLE.rename(columns={"a": "sigma", "b": "<b>"}))
    assert fit.parameters == ["Intercept", "I(sigma)", "<b>", "sigma"]
    assert "<b>" not in fit._repr_html_()
    assert "&lt;b&gt;" in fit._repr_html_()
