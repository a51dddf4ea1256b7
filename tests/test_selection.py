import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, special
from support import assert_mean, linear_table

import priory as pr


def brute_force(table, terms, g, ln_prior, is_allowed=lambda subset: True):
    """Give each subset's probability, by least squares and quadrature."""
    n, y = len(table), table["y"].to_numpy() - table["y"].mean()
    weights = {}
    for size in range(len(terms) + 1):
        for subset in filter(is_allowed, itertools.combinations(terms, size)):
            X = np.column_stack([np.empty((n, 0)), *(terms[name] for name in subset)])
            X, k = X - X.mean(0), X.shape[1]
            if k and np.linalg.matrix_rank(X) < k:
                continue
            rest = np.sum((y - X @ np.linalg.lstsq(X, y)[0]) ** 2) / (y @ y)

            def factor(g, k=k, rest=rest):
                return (1 + g) ** ((n - 1 - k) / 2) * (1 + g * rest) ** (-(n - 1) / 2)

            def mixed(t, factor=factor):
                return factor(np.exp(t)) * np.exp(t) / 2 * (1 + np.exp(t)) ** -1.5

            evidence = (
                integrate.quad(mixed, -30, 22, limit=200)[0] + (k == 0) * np.exp(-11)
                if g == "hyper"
                else factor(g)
            )
            weights[subset] = evidence * np.exp(ln_prior(size))
    return pd.Series(list(weights.values()), pd.Index(list(weights), tupleize_cols=False)) / sum(
        weights.values()
    )


def mixed_terms():
    table = linear_table(30).assign(c=lambda t: t["a"] + t["b"])
    terms = {name: table[name] for name in "abc"} | {
        "g": pd.get_dummies(table["g"]).to_numpy(float)[:, 1:]
    }
    return table, terms | {"a:b": table["a"] * table["b"]}


@pytest.mark.parametrize("g", [30, 2.5, "hyper"])
@pytest.mark.parametrize("prior", [0.3, pr.Beta(2, 5)], ids=["fixed", "beta"])
def test_enumeration_matches_brute_force(g, prior):
    table, terms = mixed_terms()
    right = brute_force(
        table,
        terms,
        g,
        lambda k: k * np.log(0.3 / 0.7) if prior == 0.3 else special.betaln(2 + k, 10 - k),
        lambda subset: "a:b" not in subset or {"a", "b"} <= set(subset),
    )
    result = pr.select("y ~ a * b + c + g", table, g=g, model_prior=prior, rng=0)
    models = result.models(50)
    assert_allclose(
        models["probability"], [right.to_dict()[terms] for terms in models["terms"]], atol=1e-7
    )
    assert len(models) == len(right)
    for name in terms:
        assert_allclose(
            result.inclusion[name], right[[name in key for key in right.index]].sum(), atol=1e-7
        )
    assert_mean(result["g[T.q]"] != 0, result.inclusion["g"])


@pytest.mark.parametrize("g", [None, "hyper"])
@pytest.mark.parametrize("rows", [60, 9])
def test_the_sampler_matches_enumeration(g, rows):
    rng = np.random.default_rng(1)
    table = linear_table(rows).assign(
        twin=lambda t: t["b"], **{f"z{k}": rng.normal(size=rows) for k in range(8)}
    )
    formula = "y ~ a * g + b + twin + " + " + ".join(f"z{k}" for k in range(8))
    exact, sampled = (
        pr.select(formula, table, g=g, method=method, draws=5000, rng=0)
        for method in ("enumerate", "gibbs")
    )
    assert (
        abs(sampled.inclusion - exact.inclusion) < 4.5 * sampled.diagnostics["mcse"] + 1e-9
    ).all()
    assert not np.any((sampled["b"] != 0) & (sampled["twin"] != 0))
    assert_mean(sampled["sigma"], exact["sigma"].mean(), pr.mcse(exact["sigma"]))


def test_draws_of_a_certain_model_have_zellners_moments():
    table = linear_table(200)[["b", "y"]]
    result, (slope, _) = (
        pr.select("y ~ b", table, g=3, draws=20_000, rng=0),
        np.polyfit(table["b"], table["y"], 1),
    )
    assert result.inclusion["b"] > 1 - 1e-7
    variance = 200 * (table["y"].var(ddof=0) - 0.75 * slope**2 * table["b"].var(ddof=0)) / 197
    assert_mean(result["b"], 0.75 * slope)
    assert_mean(result["sigma"] ** 2, variance)
    assert_mean((result["b"] - 0.75 * slope) ** 2, 0.75 * variance / (200 * table["b"].var(ddof=0)))
    assert_allclose(
        result.predict({"b": [2]}).mean(), (result["Intercept"] + 2 * result["b"]).mean()
    )


def test_many_subsets_add_up_and_do_not_depend_on_threads(threads):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 15))).add_prefix("x")
    results = []
    for count in (1, 3):
        threads(count)
        results.append(pr.select("x0 ~ .", table, rng=0))
    assert_array_equal(results[0].coef_draws, results[1].coef_draws)
    models = results[0].models(2**14)
    assert_allclose(models["probability"].sum(), 1)
    pd.testing.assert_frame_equal(models[:3], results[0].models(3))
    assert_allclose(
        models["probability"][["x14" in terms for terms in models["terms"]]].sum(),
        results[0].inclusion["x14"],
    )


def test_more_terms_than_rows():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(60, 300))).add_prefix("x").assign(constant=1.0)
    result = pr.select(
        "y ~ .", table.assign(y=3 * table["x7"] - 3 * table["x200"] + rng.normal(size=60)), rng=0
    )
    assert list(result.inclusion.index[result.inclusion > 0.9]) == ["x7", "x200"]
    assert result.inclusion["constant"] == 0


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ 0 + a", {}, "intercept"),
        ("y ~ 1", {}, "terms"),
        ("y ~ a", {"g": -1}, "positive"),
        ("y ~ a", {"model_prior": 1}, "between 0 and 1"),
        ("y ~ a", {"missing": "impute"}, "impute"),
    ],
)
def test_select_refuses(formula, options, message):
    with pytest.raises(ValueError, match=message):
        pr.select(formula, linear_table(), **options)


def test_the_horseshoe_ignores_units_and_leaves_the_intercept():
    table = linear_table(80)
    moved = table.assign(a=5000 + 100 * table["a"], y=1e6 + table["y"])
    plain, other = (
        pr.regress("y ~ a + b + w", own, prior=pr.Horseshoe(), draws=3000, rng=0)
        for own in (table, moved)
    )
    assert_mean(100 * other["a"], plain["a"].mean(), pr.mcse(plain["a"]))
    assert_mean(other.coef_draws @ [1, *moved[["a", "b", "w"]].mean()], moved["y"].mean())
    assert np.isfinite(plain.loo().elpd)
    with pytest.raises(ValueError, match="c is constant"):
        pr.regress("y ~ a + c", table.assign(c=2), prior=pr.Horseshoe())
