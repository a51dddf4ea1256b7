"""Simulation-based calibration (Talts et al. 2018): true values rank uniformly among the draws."""

import numpy as np
import pytest
from scipy import stats
from simulated import FAMILY_CASES, simulate
from support import stacked

import priory as pr

pytestmark = pytest.mark.filterwarnings("ignore::priory.ConvergenceWarning")
MODELS = [(case, "") for case in FAMILY_CASES]
MODELS += [("normal", "g"), ("normal", "hk"), ("logit", "g"), ("poisson", "gk")]
MODELS += [("negative_binomial", "h"), ("ordinal_probit", "h"), ("tobit", "k"), ("student_t", "h")]
KEPT = 40


def assert_uniform(ranks):
    """Test each parameter's ranks for a shift, for a wrong spread, and for any other misfit."""
    ranks = np.asarray(ranks)
    levels = (ranks + np.random.default_rng(0).random(ranks.shape)) / (KEPT + 1)
    scores, count = stats.norm.ppf(levels), len(ranks)
    assert np.abs(scores.mean(0)).max() < 4.2 / np.sqrt(count)
    assert np.abs((scores**2).mean(0) - 1).max() < 4.2 * np.sqrt(2 / count)
    assert stats.kstest(levels, "uniform").pvalue.min() > 3e-5


@pytest.mark.parametrize("count", [120, pytest.param(3000, marks=pytest.mark.long)])
@pytest.mark.parametrize(("case", "groups"), MODELS)
def test_families_and_groups(case, groups, count):
    ranks = []
    for seed in range(count):
        model, truth = simulate(case, 36, seed, groups)
        draws = stacked(pr.regress(**model, chains=1, draws=5 * KEPT), list(truth))[0, ::5]
        ranks.append((draws < list(truth.values())).sum(0))
    assert_uniform(ranks)


@pytest.mark.parametrize("count", [150, pytest.param(3000, marks=pytest.mark.long)])
@pytest.mark.parametrize(("n", "p"), [(20, 5), (8, 12)])
def test_horseshoe(n, p, count):
    ranks, variance = [], pr.InverseGamma(3, scale=3)
    for seed in range(count):
        rng = np.random.default_rng(seed)
        X, sigma = rng.normal(size=(n, p)), np.sqrt(3 / rng.gamma(3))
        slopes = sigma * rng.standard_cauchy() * rng.standard_cauchy(p) * rng.normal(size=p)
        slopes /= np.sqrt((X**2).mean(0))
        y = X @ slopes + sigma * rng.normal(size=n)
        fit = pr.regress(
            X=X,
            y=y,
            prior=pr.Horseshoe(),
            variance_prior=variance,
            chains=1,
            draws=25 * KEPT,
            rng=seed,
        )
        draws = np.abs(stacked(fit, ["x0", "x1", "sigma"])[0, ::25])
        ranks.append((draws < np.abs([*slopes[:2], sigma])).sum(0))
    assert_uniform(ranks)


@pytest.mark.filterwarnings("ignore::priory.PriorConflictWarning")
@pytest.mark.parametrize("count", [400, pytest.param(10_000, marks=pytest.mark.long)])
@pytest.mark.parametrize("sampler", ["collapsed", "gibbs"])
def test_linear_model(sampler, count):
    ranks, cov = [], np.array([[2.0, 0.9], [0.9, 1.0]])
    priors = {
        "prior": pr.MultivariateNormal([1, -1], cov=cov),
        "variance_prior": pr.InverseGamma(3, scale=2),
    }
    for seed in range(count):
        rng = np.random.default_rng(seed)
        X, sigma = rng.normal(size=(4, 2)), np.sqrt(2 / rng.gamma(3))
        slopes = rng.multivariate_normal([1, -1], cov)
        y = X @ slopes + sigma * rng.normal(size=4)
        fit = pr.regress(X=X, y=y, **priors, sampler=sampler, chains=1, draws=5 * KEPT, rng=seed)
        ranks.append((stacked(fit)[0, ::5] < [*slopes, sigma]).sum(0))
    assert_uniform(ranks)
