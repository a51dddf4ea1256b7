"""Plots, diagnostics, ArviZ and scikit-learn."""

import warnings

import matplotlib.pyplot as plt
import numpy as np
import pytest
from fits import SINGLE, TABLE, fitted
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal, stats
from sklearn.utils.estimator_checks import parametrize_with_checks

import priory as pr
from priory.sklearn import BayesianRegressor

# ArviZ 0.23 announces its successor when it is imported.
with warnings.catch_warnings(action="ignore"):
    import arviz


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize("shape", [(4, 1000), (1, 501), (7, 12)])
@pytest.mark.parametrize("memory", [-0.5, 0, 0.95])
@pytest.mark.parametrize("has_ties", [False, True])
def test_diagnostics_agree_with_arviz(shape, memory, has_ties, instruction_set):
    draws = signal.lfilter([1], [1, -memory], np.random.default_rng(0).standard_t(3, shape))
    draws = draws.round() if has_ties else draws
    assert pr.ess(draws) == pytest.approx(float(arviz.ess(draws)))
    tail = arviz.ess(draws, method="tail", prob=(0.05, 0.95))
    assert pr.ess(draws, "tail") == pytest.approx(float(tail))
    assert pr.mcse(draws) == pytest.approx(np.ravel(arviz.mcse(draws))[0])
    if len(draws) > 1:
        assert pr.rhat(draws) == pytest.approx(float(arviz.rhat(draws)))


def test_diagnostics_of_degenerate_draws_are_nan():
    assert np.isnan(pr.rhat(np.ones((4, 100, 2, 3)))).all()
    assert np.isnan(pr.ess(np.arange(6).reshape(2, 3)))


@pytest.mark.parametrize("kind", SINGLE)
def test_arviz_gets_every_draw(kind):
    fit = fitted(kind)
    posterior = fit.to_arviz().posterior
    assert_array_equal(posterior["b"], fit["b"])
    assert (
        sum(posterior[name].size for name in posterior.data_vars)
        == len(fit.parameters) * fit["b"].size
    )


@pytest.mark.parametrize("kind", ["linear", "logit", "ordinal"])
def test_leave_one_out_agrees_with_arviz(kind):
    peer = arviz.loo(fitted(kind).to_arviz(log_likelihood=True), pointwise=True)
    pointwise = peer.loo_i if hasattr(peer, "loo_i") else peer.elpd_i
    # The linear model's is exact, so ArviZ's Monte Carlo error of up to 0.01 is what differs.
    assert_allclose(
        fitted(kind).loo().pointwise, pointwise, 0, 0.045 if kind == "linear" else 0.005
    )


def test_a_density_is_shown_where_its_mass_is():
    dist = pr.Beta(1498, 1519)
    ax = pr.plot.density(dist, above=0.5)
    x, y = ax.lines[0].get_data()
    assert_allclose(y, stats.beta(1498, 1519).pdf(x))
    assert 0.45 < ax.get_xlim()[0] < 0.47
    assert "0.351" in ax.get_legend().get_texts()[1].get_text()


def test_the_update_plot_has_three_patterns():
    ax = pr.plot.update(pr.Gamma(20, rate=4), count=30, exposure=3)
    assert [line.get_label() for line in ax.lines] == ["prior", "likelihood", "posterior"]
    assert len({line.get_linestyle() for line in ax.lines}) == 3
    x, y = ax.lines[1].get_data()
    assert_allclose(y, 3 * stats.poisson.pmf(30, 3 * x))


@pytest.mark.parametrize("kind", SINGLE)
def test_every_fit_can_be_drawn(kind):
    fit = fitted(kind)
    axes = [pr.plot.coefficients({"$one_": fit, "_two": fit}), *pr.plot.trace(fit)[-1:]]
    axes += [pr.plot.predictive(fit)] if kind != "imputed" else []
    axes += [pr.plot.inclusion(fit)] if kind == "selection" else []
    for ax in axes:
        ax.figure.canvas.draw()
        assert ax.get_xlabel()
    assert [label.get_text() for label in axes[0].get_yticklabels()] == fit.names
    assert len(axes[0].get_legend().get_texts()) == 2


@parametrize_with_checks([BayesianRegressor()])
def test_scikit_learn_accepts_the_estimator(estimator, check):
    check(estimator)


def test_the_estimator_is_the_linear_model():
    X, y = TABLE[["a", "b"]], TABLE["y"]
    model = BayesianRegressor().partial_fit(X[:2], y[:2]).partial_fit(X[2:], y[2:])
    expected = pr.regress("y ~ a + b", TABLE).predict(TABLE)
    assert_allclose(model.predict(X, return_std=True), [expected.mean(), expected.std()])
