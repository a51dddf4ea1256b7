"""The linear model, against least squares and against dense linear algebra."""

import mpmath
import numpy as np
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats
from support import assert_mean, assert_moments, linear_table

import priory as pr

TABLE = linear_table(14)
X, Y = np.c_[np.ones(14), TABLE[["a", "b"]]], TABLE["y"].to_numpy()
CENTRE, COV = np.array([0.5, -0.2, 0.1]), np.array([[2, 0.5, 0], [0.5, 0.4, -0.2], [0, -0.2, 0.3]])
PRIORS = {
    "prior": pr.MultivariateNormal(CENTRE, cov=COV),
    "variance_prior": pr.InverseGamma(2, scale=3),
}


class Dense:
    """The posterior on a fine grid of variances, from the responses' n × n covariance."""

    def __init__(self, X, y, weights=1.0, centre=CENTRE, cov=COV, alpha=2, scale=3):
        ln_variances, step = np.linspace(-9, 14, 921, retstep=True)
        self.variances = np.exp(ln_variances)
        joint = X @ cov @ X.T + self.variances[:, None, None] * np.eye(len(y)) / weights
        inverse, gap = np.linalg.inv(joint), y - X @ centre
        terms = -0.5 * (np.linalg.slogdet(2 * np.pi * joint)[1] + gap @ inverse @ gap)
        terms += stats.invgamma(alpha, scale=scale).logpdf(self.variances) + ln_variances
        self.log_evidence = special.logsumexp(terms) + np.log(step)
        self.weights, gain = special.softmax(terms), cov @ X.T @ inverse
        self.means, self.covs = centre + gain @ gap, cov - gain @ X @ cov

    def cdf(self, contrast, x, noise=0):
        sds = np.sqrt(contrast @ self.covs @ contrast + noise * self.variances)
        return self.weights @ stats.norm.cdf(x, self.means @ contrast, sds)

    def moments(self):
        mean, sigma = self.weights @ self.means, self.weights @ np.sqrt(self.variances)
        var = self.weights @ (np.diagonal(self.covs, 0, 1, 2) + (self.means - mean) ** 2)
        return np.r_[mean, sigma], np.sqrt(np.r_[var, self.weights @ self.variances - sigma**2])


@pytest.mark.parametrize("weights", [None, "w"])
def test_default_priors_give_least_squares(weights, instruction_set):
    table = linear_table()
    fit = pr.regress("y ~ a + b", table, weights=weights)
    peer = smf.wls("y ~ a + b", table, weights=table[weights] if weights else 1).fit()
    assert_allclose(fit.ols(), np.c_[peer.params, peer.bse, peer.tvalues, peer.pvalues], 1e-10)
    figures = [peer.scale**0.5, peer.rsquared, peer.rsquared_adj, peer.fvalue, peer.df_resid]
    assert_allclose(list(fit.ols().attrs.values()), figures, 1e-10)
    assert_allclose(fit.exact.summary().loc[fit.names, ["low", "high"]], peer.conf_int(), 1e-10)
    expected = peer.get_prediction(table[:5], weights=table[weights][:5] if weights else None)
    for noise in (True, False):
        assert_allclose(
            fit.predict(table[:5], noise=noise).interval(), expected.conf_int(noise).T, 1e-10
        )


@pytest.mark.parametrize("rows", [2, 14])
def test_the_exact_posterior_under_a_correlated_prior(rows):
    weights = TABLE["w"].to_numpy()[:rows]
    fit = pr.regress("y ~ a + b", TABLE[:rows], weights="w", **PRIORS)
    right = Dense(X[:rows], Y[:rows], weights)
    assert_allclose(fit.exact.summary()[["mean", "sd"]].T, right.moments(), 1e-9)
    assert fit.log_evidence() == pytest.approx(right.log_evidence, abs=1e-9)
    assert fit.exact.prob("a - 0.3 < 2*b") == pytest.approx(right.cdf([0, 1, -2], 0.3), abs=1e-9)
    assert right.cdf([0, 1, 0], fit.exact["a"].hdi()[1]) > 0.96
    low, _ = fit.predict({"a": [1], "b": [2]}, weights=4).interval()
    assert right.cdf([1, 1, 2], low[0], noise=0.25) == pytest.approx(0.025, abs=1e-9)


@pytest.mark.parametrize("sampler", ["collapsed", "gibbs"])
def test_draws_follow_the_posterior(sampler, instruction_set):
    fit = pr.regress("y ~ a + b", TABLE, **PRIORS, sampler=sampler, draws=20_000, rng=0)
    right = Dense(X, Y)
    assert_moments(np.dstack([fit.coef_draws, fit["sigma"]]), *right.moments())
    assert_mean(fit["a"] < 2 * fit["b"] + 1, right.cdf([0, 1, -2], 1))
    assert fit.prob("a < 2*b + 1") == np.mean(fit["a"] < 2 * fit["b"] + 1)
    assert pr.crosscheck(fit)["z"].abs().max() < 4.5


@pytest.mark.parametrize("sampler", ["collapsed", "gibbs"])
def test_both_modes_of_a_conflict_are_found(sampler):
    y = 9.7 + 0.3 * np.random.default_rng(0).normal(size=12)
    right = Dense(np.ones((12, 1)), y, 1, np.zeros(1), np.eye(1), 1, 0.1)
    priors = {
        "prior": {"Intercept": pr.Normal(0, sd=1)},
        "variance_prior": pr.InverseGamma(1, scale=0.1),
    }
    with pytest.warns(pr.PriorConflictWarning, match="Intercept"):
        fit = pr.regress("y ~ 1", {"y": y}, **priors, sampler=sampler, draws=5000, rng=0)
    assert 0.02 < right.cdf([1], 5) < 0.98
    assert fit.exact["Intercept"].cdf(5) == pytest.approx(right.cdf([1], 5), abs=1e-9)
    assert_mean(fit["Intercept"] < 5, right.cdf([1], 5))


def test_a_known_sd_gives_the_conjugate_posterior():
    fit = pr.regress("y ~ 1", TABLE, prior={"Intercept": pr.Normal(3, sd=2)}, known_sd=1.5)
    variance = 1 / (1 / 4 + 14 / 2.25)
    expected = stats.norm(variance * (3 / 4 + Y.sum() / 2.25), variance**0.5)
    assert fit.parameters == ["Intercept"]
    assert_allclose(fit.exact["Intercept"].interval(), expected.interval(0.95), 1e-12)


def test_leave_one_out_equals_refitting():
    whole = Dense(X, Y).log_evidence
    expected = [whole - Dense(np.delete(X, k, 0), np.delete(Y, k)).log_evidence for k in range(14)]
    assert_allclose(pr.regress(X=X, y=Y, **PRIORS).loo().pointwise, expected, 0, 1e-9)


def test_edited_rows_are_noticed():
    y = Y.copy()
    fit = pr.regress(X=X, y=y)
    y[3] += 1
    with pytest.raises(ValueError, match="edited"):
        fit.loo()
    assert np.isfinite(fit.loo(X=X, y=Y).elpd)


def test_bayes_factors():
    full = pr.regress("y ~ a + b", TABLE, **PRIORS)
    small = pr.regress("y ~ a", TABLE, **PRIORS | {"prior": pr.Normal([0, 0], sd=1)})
    expected = Dense(X, Y).log_evidence - Dense(X[:, :2], Y, 1, np.zeros(2), np.eye(2)).log_evidence
    assert pr.bayes_factor(full, small, log=True) == pytest.approx(expected, abs=1e-9)
    with pytest.raises(ValueError, match="improper"):
        pr.bayes_factor(full, pr.regress("y ~ a", TABLE))
    with pytest.raises(ValueError, match="same responses"):
        pr.bayes_factor(full, pr.regress("w ~ a + b", TABLE, **PRIORS))


def test_sensitivity_and_update_equal_new_fits():
    fit = pr.regress("y ~ a + b", TABLE, **PRIORS, rng=2)
    other = pr.regress("y ~ a + b", TABLE, **PRIORS | {"prior": pr.Normal(0, sd=0.5)}, rng=2)
    assert_array_equal(
        fit.sensitivity({"tight": pr.Normal(0, sd=0.5)}).loc["tight"], other.summary()
    )
    updated = pr.regress("y ~ a + b", TABLE[9:], **PRIORS, rng=2).update(TABLE[:9][::-1])
    assert_allclose(updated.coef_draws, fit.coef_draws, 0, 1e-10)


def test_predictive_draws_are_joint():
    fit, right = pr.regress(X=X, y=Y, **PRIORS), Dense(X, Y)
    draws = fit.predict(X[:2]).sample((4, 20_000), rng=0)
    assert_mean(draws.sum(-1) < 1, right.cdf(X[:2].sum(0), 1, noise=2))


@pytest.mark.parametrize(("offset", "degree", "noise"), [(0, 5, 1e4), (10, 6, 1), (1.7e9, 1, 1e-3)])
def test_least_squares_keeps_its_digits(offset, degree, noise, instruction_set):
    rng = np.random.default_rng(0)
    design = np.vander(offset + rng.uniform(0, 20, 40), degree + 1, increasing=True)
    y = offset + design.sum(1) + noise * rng.normal(size=40)
    with mpmath.workdps(80):
        right = [
            float(value) for value in mpmath.qr_solve(mpmath.matrix(design), mpmath.matrix(y))[0]
        ]
    assert_allclose(pr.regress(X=design, y=y).ols()["estimate"], right, 1e-11)


def test_a_perfect_fit_collapses():
    fit = pr.regress("y ~ x", {"x": [1, 2, 3, 4], "y": [3, 5, 7, 9]})
    assert_allclose(fit.coef_draws, np.broadcast_to([1, 2], (4, 1000, 2)), 1e-12)


@pytest.mark.parametrize(
    ("formula", "changes", "keywords", "message"),
    [
        (
            "y ~ a + b + c",
            {"c": TABLE["a"] - TABLE["b"]},
            {},
            r"c\b.*(collinear|combination)|collinear.*c\b",
        ),
        ("y ~ poly(a, 13)", {}, {}, "degrees of freedom"),
        ("y ~ a", {"a": TABLE["a"].mask(TABLE.index == 5)}, {}, "a has a missing value in row 5"),
        ("y ~ a", {"y": TABLE["y"].mask(TABLE.index == 5, np.inf)}, {}, "y must be finite.*row 5"),
        ("y ~ a", {"a": TABLE["a"].astype(str)}, {}, "looks like numbers"),
        ("y ~ a", {}, {"prior": {"aa": pr.Normal(0, sd=1)}}, "'aa'"),
        ("y ~ a", {}, {"weights": "b"}, "weights.*positive"),
        ("y ~ 1", {}, {"prior": pr.Normal(0, sd=1)}, "Intercept"),
    ],
)
def test_bad_models_name_their_cause(formula, changes, keywords, message):
    with pytest.raises(ValueError, match=message):
        pr.regress(formula, TABLE.assign(**changes), **keywords)


def test_dropped_rows_are_counted():
    fit = pr.regress(
        "y ~ a", TABLE.assign(a=TABLE["a"].mask(TABLE.index < 3), b=np.nan), missing="drop"
    )
    assert (fit.n, fit.n_dropped) == (11, 3)
    assert_allclose(fit.ols(), pr.regress("y ~ a", TABLE[3:]).ols())


@pytest.mark.parametrize("formula", ["y ~ a + C(g)", "y ~ 0 + C(g) * a", "y ~ C(g) + a + C(h) + b"])
def test_factors_of_many_levels(formula):
    rng = np.random.default_rng(0)
    table = linear_table(6000).assign(
        g=rng.integers(220, size=6000), h=rng.integers(150, size=6000)
    )
    peer = smf.wls(formula, table, weights=table["w"]).fit()
    fit = pr.regress(formula, table, weights="w", draws=1)
    assert_allclose(
        fit.ols().loc[peer.params.index, ["estimate", "std_error"]].T,
        [peer.params, peer.bse],
        1e-10,
        1e-11,
    )
    with pytest.raises(ValueError, match="collinear"):
        pr.regress(f"{formula} + I(g / 7)", table, weights="w")


def test_many_more_columns_than_rows():
    design = np.random.default_rng(0).normal(size=(14, 800)) / 30
    fit = pr.regress(X=design, y=Y, **PRIORS | {"prior": pr.Normal(0, sd=1)}, draws=1)
    joint = design @ design.T
    right = Dense(np.linalg.cholesky(joint), Y, 1, np.zeros(14), np.eye(14))
    assert fit.log_evidence() == pytest.approx(right.log_evidence, abs=1e-9)
