import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats
from simulated import CASES, FAMILY_CASES, ln_likelihood, respond, simulate
from support import assert_matches_weighted, assert_mean, importance, stacked

import priory as pr


def pointwise(case, table, draws):
    """Give SciPy's log likelihoods for draws of the coefficients and then the extra parameters."""
    count = 1 if case.startswith("ordinal") else 2
    eta = draws[:, count - 1 : count] * table["x"] + (count - 1) * draws[:, :1]
    return ln_likelihood(case, eta, table["size"], draws[:, count:], table["y"])


@pytest.mark.parametrize("case", FAMILY_CASES)
def test_draws_match_importance_sampling(case, instruction_set):
    model, _ = simulate(case, 45, 3)
    fit = pr.regress(**model, draws=4000)
    priors = [model["prior"][name.partition("[")[0]].to_scipy() for name in fit.parameters]

    def ln_density(points):
        prior = sum(own.logpdf(values) for own, values in zip(priors, points.T, strict=True))
        is_ordered = (np.diff(points[:, 1:]) > 0).all(1) | ("ordinal" not in case)
        return prior + np.log(is_ordered) + pointwise(case, model["data"], points).sum(1)

    assert_matches_weighted(stacked(fit), *importance(ln_density, stacked(fit), 30_000))


@pytest.mark.parametrize("case", FAMILY_CASES)
def test_log_likelihood_matches_scipy(case):
    model, _ = simulate(case, 37, 1)
    fit = pr.regress(**model, chains=2, draws=500)
    expected = pointwise(case, model["data"], stacked(fit).reshape(1000, -1))
    assert_allclose(fit._log_likelihood(fit._rows()).reshape(1000, -1), expected, atol=1e-8)


@pytest.mark.parametrize("case", FAMILY_CASES)
def test_predictions_match_simulation(case):
    model, _ = simulate(case, 200, 2)
    fit, rng = pr.regress(**model), np.random.default_rng(0)
    predictive = fit.predict({"x": [0.4], "size": [3]})
    draws = stacked(fit).reshape(4000, -1)
    count = len(fit.names)
    etas = draws[:, :count] @ [1, 0.4][-count:]
    pairs = zip(etas, draws[:, count:], strict=True)
    theirs = np.array([respond(case, np.full(10, eta), 3, extras, rng) for eta, extras in pairs])
    ours = predictive.sample(40_000, rng=0)[:, 0]
    assert stats.ks_2samp(ours, theirs.ravel()).pvalue > 1e-4
    if case.startswith("ordinal"):
        assert_mean(ours[None, :, None] == np.arange(4), predictive.mean()[0])
        assert fit.predict({"x": [0, 1]}, noise=False).sample(5).shape == (5, 2, 4)
    else:
        assert_mean(ours[None], predictive.mean()[0])
        low, high = predictive.interval(0.8)
        assert ((ours >= low) & (ours <= high)).mean() > 0.77
        if np.isfinite(predictive.std()[0]):
            assert_mean((ours[None] - predictive.mean()) ** 2, predictive.var()[0])


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("case", ["logit", "negative_binomial", "student_t"])
def test_leave_one_out_matches_arviz(case):
    import arviz

    if not arviz.__version__.startswith("0."):
        pytest.skip("ArviZ 1 rounds the tail's length down, so its last digits differ")
    fit = pr.regress(**simulate(case, 80, 5)[0])
    theirs = arviz.loo(fit.to_arviz(log_likelihood=True), pointwise=True, reff=1.0)
    assert_allclose(fit.loo().pointwise, theirs.loo_i, atol=1e-6)
    assert_allclose(fit.loo().pareto_k, theirs.pareto_k, atol=1e-6)


def test_an_influential_row_is_flagged():
    table = {"x": [*np.linspace(-1, 1, 30), 6], "y": [*[2, 3] * 15, 60]}
    with pytest.warns(pr.ConvergenceWarning, match="row 30"):
        pr.regress("y ~ x", table, family="poisson", rng=0).loo()


@pytest.mark.parametrize(
    "family", ["logit", "probit", "poisson", "negative_binomial", "ordinal_logit"]
)
@pytest.mark.parametrize("trouble", ["rare", "separated", "unscaled"])
def test_hard_posteriors_mix(family, trouble):
    x = np.random.default_rng(0).normal(size=4000 if trouble == "rare" else 200)
    y = {"rare": np.arange(len(x)) < 3, "separated": x > 0, "unscaled": np.arange(len(x)) % 2}[
        trouble
    ]
    x = 1.7e9 + 1e5 * x if trouble == "unscaled" else x
    summary = pr.regress("y ~ x", {"x": x, "y": y.astype(int)}, family=family, rng=0).summary()
    assert summary["ess_bulk"].min() > 500
    assert summary["r_hat"].max() < 1.015


@pytest.mark.parametrize("family", ["logit", "poisson", "ordinal_probit", "student_t"])
def test_default_priors_ignore_units_and_origins(family):
    rng = np.random.default_rng(0)
    x, y = (
        rng.normal(size=12),
        np.resize([0, 1, 1], 12) + (family == "student_t") * rng.normal(size=12),
    )
    plain, moved = (
        pr.regress("y ~ x", {"x": own, "y": y}, family=family, rng=0, draws=3000)
        for own in (x, 2000 + 50 * x)
    )
    assert_allclose(50 * moved.prior["x"].sd, plain.prior["x"].sd)
    for power in (1, 2):
        assert_mean(
            (50 * moved["x"]) ** power, (plain["x"] ** power).mean(), pr.mcse(plain["x"] ** power)
        )


def test_the_default_prior_is_the_documented_one():
    x, y = np.linspace(3, 5, 10), np.arange(10) > 6
    fit = pr.regress("y ~ x", {"x": x, "y": y}, family="logit", rng=0, draws=4000)

    def ln_density(points):
        eta = points[:, :1] + points[:, 1:] * x
        level = stats.norm.logpdf(eta.mean(1), special.logit(3.5 / 11), 2.5)
        slope = stats.norm.logpdf(points[:, 1], 0, 2.5 / x.std())
        return level + slope + special.log_expit((2 * y - 1) * eta).sum(1)

    assert_matches_weighted(fit.coef_draws, *importance(ln_density, fit.coef_draws))


def test_large_counts_and_responses_keep_their_digits():
    rng = np.random.default_rng(0)
    x = rng.normal(size=100)
    counts = rng.poisson(1e12 * np.exp(0.1 * x))
    slope = pr.regress("y ~ x", {"x": x, "y": counts}, family="poisson", rng=0)["x"]
    assert abs(slope.mean() - 0.1) < 4 * slope.std() < 1e-6
    table = {"x": x, "y": 1e9 + 0.01 * x + 1e-3 * rng.standard_t(3, 100)}
    slope = pr.regress("y ~ x", table, family="student_t", rng=0)["x"]
    assert abs(slope.mean() - 0.01) < 4 * slope.std() < 1e-3


def test_a_t_fit_ignores_a_wild_outlier():
    rng = np.random.default_rng(0)
    x = rng.normal(size=100)
    y = np.where(np.arange(100) == 0, 1e7, x + rng.normal(size=100))
    slope = pr.regress("y ~ x", {"x": x, "y": y}, family="student_t", rng=0)["x"]
    assert abs(slope.mean() - 1) < 4 * slope.std() < 0.6


@pytest.mark.parametrize(
    ("family", "options", "bad", "message"),
    [
        ("logit", {}, 2, "0 or 1.*2 in row 3"),
        ("probit", {"trials": 4}, 5, "4 trials.*5 in row 3"),
        ("logit", {"trials": 4}, 0.5, "whole number.*row 3"),
        ("poisson", {}, -1, "count.*-1 in row 3"),
        ("negative_binomial", {}, 1.5, "count.*1.5 in row 3"),
        ("tobit", {"lower": 0}, -2, "lower=0.*row 3"),
        ("ordinal_logit", {}, 0.25, "whole number.*row 3"),
    ],
)
def test_an_impossible_response_names_its_row(family, options, bad, message):
    table = {"x": [np.nan, 1, 2, 3, 4], "y": [0, 1, 0, bad, 1]}
    with pytest.raises(ValueError, match=message):
        pr.regress("y ~ x", table, family=family, missing="drop", **options)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"family": "logitt"}, ValueError, "did you mean 'logit'"),
        ({"family": "logit", "exposure": 2}, TypeError, "poisson"),
        ({"family": "poisson", "weights": "x"}, TypeError, "weights"),
        ({"family": "tobit"}, ValueError, "lower="),
        ({"lower": 0}, TypeError, "tobit"),
        ({"family": "logit", "sampler": "gibbs"}, ValueError, "linear"),
        ({"family": "logit", "prior": pr.Normal.jeffreys()}, ValueError, "flat"),
        ({"family": "logit", "prior": {"z": pr.Normal(0, sd=1)}}, ValueError, "'z'"),
        ({"family": "logit", "variance_prior": pr.InverseGamma(1, scale=1)}, TypeError, "sigma"),
        ({"group_prior": pr.HalfStudentT(1, scale=1)}, TypeError, "group term"),
        ({"m": 5}, TypeError, "impute"),
        ({"errors": "ignore"}, ValueError, "errors"),
    ],
)
def test_options_that_do_not_go_together(options, error, message):
    with pytest.raises(error, match=message):
        pr.regress("y ~ x", {"x": [1, 2, 3, 4], "y": [0, 1, 0, 1]}, **options)


def test_ordinal_categories_keep_their_order():
    codes, x = np.resize([0, 1, 2, 2, 1], 50), np.linspace(-1, 1, 50)
    labels = pd.Categorical.from_codes(codes, ["low", "mid", "high"], ordered=True)
    fits = [
        pr.regress("y ~ x", {"x": x, "y": y}, family="ordinal_logit", rng=0)
        for y in (labels, codes + 1)
    ]
    assert fits[0].parameters == ["x", "cut[0]", "cut[1]"]
    assert fits[1].parameters == ["x", "cut[1]", "cut[2]"]
    assert fits[0].categories == ["low", "mid", "high"]
    assert_array_equal(stacked(fits[0]), stacked(fits[1]))
    with pytest.raises(ValueError, match="order is not known"):
        pr.regress("y ~ x", {"x": x, "y": list(labels)}, family="ordinal_logit")


def test_a_short_run_warns_and_what_cannot_apply_says_why():
    model, _ = simulate("poisson", 30, 0)
    with pytest.warns(pr.ConvergenceWarning, match="effective sample size"):
        fit = pr.regress(**model, draws=8, warmup=0)
    for ask in (lambda: fit.exact, fit.ols, fit.log_evidence, lambda: fit.update(model["data"])):
        with pytest.raises(ValueError, match="poisson model"):
            ask()
    with pytest.raises(ValueError, match="exposure="):
        fit.predict({"x": [0]})
    per_unit, exposed = (
        fit.predict({"x": [0]}, noise=False, exposure=size).mean() for size in (None, 7)
    )
    assert_allclose(exposed, 7 * per_unit)


def test_sensitivity_refits_and_notices_edited_rows():
    model, _ = simulate("logit", 50, 0)
    fit = pr.regress(**model)
    table = fit.sensitivity({"tight": pr.Normal(0, sd=0.01), "same": fit.prior})
    assert table.loc[("tight", "x"), "sd"] < 0.011
    assert_allclose(table.loc["same", "mean"], fit.summary()["mean"], atol=0.05)
    model["data"]["x"][0] += 1
    with pytest.raises(ValueError, match="edited"):
        fit.loo()


def test_each_group_is_fitted_from_its_own_label_and_rows():
    model, _ = simulate("poisson", 90, 0)
    table = pd.DataFrame(model.pop("data")).assign(store=np.resize(["a", "b", "c"], 90))
    fits = pr.regress(**model, data=table, by="store")
    alone = pr.regress(**model, data=table[table["store"] == "b"], by="store")
    assert_array_equal(fits["b"].coef_draws, alone["b"].coef_draws)
    assert_allclose(fits.predict(table).mean()[1::3], fits["b"].predict(table[1::3]).mean())
    assert len(fits["b"].loo().pointwise) == 30
    assert fits.summary().index.names == ["label", "parameter"]
    table.loc[0, "y"] = -1
    assert list(pr.regress(**model, data=table, by="store", errors="skip").failed) == ["a"]


def test_a_predictor_may_share_a_parameters_name():
    table = {"df": np.arange(30.0), "y": np.random.default_rng(0).normal(size=30)}
    fit = pr.regress("y ~ df", table, family=CASES["student_t"][0], rng=0)
    assert fit.parameters == ["Intercept", "I(df)", "sigma", "df"]
