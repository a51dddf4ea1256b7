"""Conjugate updates, evidence, predictives, and ways to make a prior."""

import mpmath
import numpy as np
import pandas as pd
import pytest
from members import COV, MU
from numpy.testing import assert_allclose
from scipy import stats

import priory as pr

RNG = np.random.default_rng(0)
VALUES, ROWS = RNG.normal(2, 1.5, 11), RNG.multivariate_normal(MU, COV, 11)
FLAGS, COUNTS, CODES = RNG.random(11) < 0.4, RNG.poisson(3, 11), RNG.integers(3, size=11)
NOISE = 0.5 * COV + np.eye(3)


def rows_density(rows, mean, cov):
    return stats.multivariate_normal(mean, cov).logpdf(rows)


# Each prior, its observations, its other keywords, and the observations' log likelihood.
PAIRS = {
    "beta": (pr.Beta(2, 3.5), FLAGS, {}, stats.bernoulli.logpmf),
    "gamma": (pr.Gamma(2.5, rate=0.7), COUNTS, {}, stats.poisson.logpmf),
    "normal": (
        pr.Normal(1, sd=2),
        VALUES,
        {"known_sd": 1.3},
        lambda x, mu: stats.norm.logpdf(x, mu, 1.3),
    ),
    "inverse gamma": (
        pr.InverseGamma(3, scale=2),
        VALUES,
        {"known_mean": 1.5},
        lambda x, var: stats.norm.logpdf(x, 1.5, var**0.5),
    ),
    "normal-inverse-gamma": (
        pr.NormalInverseGamma(1, kappa=2, alpha=3, scale=4),
        VALUES,
        {},
        lambda x, mu, var: stats.norm.logpdf(x, mu, var**0.5),
    ),
    "dirichlet": (pr.Dirichlet([1, 2.5, 0.5]), CODES, {}, lambda x, shares: np.log(shares[x])),
    "multivariate normal": (
        pr.MultivariateNormal(MU, cov=COV),
        ROWS,
        {"known_cov": NOISE},
        lambda x, mean: rows_density(x, mean, NOISE),
    ),
    "inverse wishart": (
        pr.InverseWishart(6, scale=COV),
        ROWS,
        {"known_mean": MU},
        lambda x, cov: rows_density(x, MU, cov),
    ),
    "normal-inverse-wishart": (
        pr.NormalInverseWishart(MU, kappa=2, df=6, scale=COV),
        ROWS,
        {},
        rows_density,
    ),
}


def call(prior, method, observations, keywords):
    if isinstance(prior, pr.Dirichlet):
        return getattr(prior, method)(codes=observations)
    return getattr(prior, method)(observations, **keywords)


def assert_same(first, second):
    for ours, theirs in zip(first._stored(), second._stored(), strict=True):
        assert_allclose(ours, theirs, 1e-12, 1e-13)


@pytest.mark.parametrize("pair", PAIRS)
def test_bayes_law(pair):
    prior, observations, keywords, likelihood = PAIRS[pair]
    posterior = call(prior, "update", observations, keywords)
    for seed in range(3):
        point = posterior.sample(rng=seed)
        point = point if isinstance(point, tuple) else (point,)
        joint = prior.logpdf(*point) + likelihood(observations, *point).sum()
        evidence = call(prior, "log_evidence", observations, keywords)
        assert joint - posterior.logpdf(*point) == pytest.approx(evidence, 1e-11)


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize("split", [0, 1, 6])
def test_pieces_equal_one_update(pair, split):
    prior, observations, keywords, _ = PAIRS[pair]
    first = call(prior, "update", observations[:split], keywords)
    whole = call(prior, "update", observations, keywords)
    assert_same(call(first, "update", observations[split:], keywords), whole)


@pytest.mark.parametrize("pair", PAIRS)
def test_the_predictive_is_the_evidence_of_one_observation(pair):
    prior, observations, keywords, _ = PAIRS[pair]
    sizes = {"beta": {"trials": 1}, "dirichlet": {"trials": 1}, "gamma": {"exposure": 1}}
    predictive = prior.predictive(**sizes.get(pair, keywords))
    point = np.eye(3)[observations[0]] if pair == "dirichlet" else observations[0]
    density = predictive.logpmf if pair in sizes else predictive.logpdf
    evidence = call(prior, "log_evidence", observations[:1], keywords)
    assert density(point) == pytest.approx(evidence, 1e-12)


SUMMARIES = {
    "beta": {"successes": FLAGS.sum(), "failures": (~FLAGS).sum()},
    "gamma": {"count": COUNTS.sum(), "exposure": 11},
    "normal": {"mean": VALUES.mean(), "n": 11, "known_sd": 1.3},
    "inverse gamma": {"sum_squares": ((VALUES - 1.5) ** 2).sum(), "n": 11},
    "normal-inverse-gamma": {"mean": VALUES.mean(), "sd": VALUES.std(ddof=1), "n": 11},
    "dirichlet": {"counts": np.bincount(CODES)},
    "multivariate normal": {"mean": ROWS.mean(0), "n": 11, "known_cov": NOISE},
    "inverse wishart": {"scatter": (ROWS - MU).T @ (ROWS - MU), "n": 11},
    "normal-inverse-wishart": {"mean": ROWS.mean(0), "cov": np.cov(ROWS.T), "n": 11},
}


@pytest.mark.parametrize("pair", PAIRS)
def test_summaries_equal_observations(pair):
    prior, observations, keywords, _ = PAIRS[pair]
    assert_same(prior.update(**SUMMARIES[pair]), call(prior, "update", observations, keywords))


def test_categorical_follows_bayes_rule_past_underflow():
    prior = pr.Categorical({"ill": 0.15, "well": 0.85})
    likelihood = {"well": 0.5, "ill": 0.9}
    assert prior.update(likelihood=likelihood)["ill"] == pytest.approx(0.135 / 0.56)
    assert prior.log_evidence(likelihood=likelihood) == pytest.approx(np.log(0.56))
    doubted = prior.update(log_likelihood=[-5000, -2000])
    assert doubted.update(log_likelihood=[0, -3000])["ill"] == pytest.approx(0.15)


def test_evidence_keeps_its_digits_at_vast_counts():
    with mpmath.workdps(50):
        n, k, (a, b) = mpmath.mpf(10**12), mpmath.mpf(3 * 10**11), (3.5, 8)
        binomial = mpmath.binomial(n, k) * mpmath.beta(a + k, b + n - k) / mpmath.beta(a, b)
        poisson = mpmath.binomial(k + a - 1, k) * (b / (b + n)) ** a * (n / (b + n)) ** k
        expected = [float(mpmath.log(value)) for value in (binomial, poisson)]
    found = [
        pr.Beta(a, b).log_evidence(successes=3e11, trials=1e12),
        pr.Gamma(a, rate=b).log_evidence(count=3e11, exposure=1e12),
    ]
    assert_allclose(found, expected, 1e-13)


def test_jeffreys_prior_gives_the_classical_interval():
    posterior = pr.NormalInverseGamma.jeffreys().update(VALUES)
    assert_allclose(
        posterior.marginal("mean").interval(), stats.ttest_1samp(VALUES, 0).confidence_interval()
    )


@pytest.mark.parametrize("family", [pr.Gamma, pr.InverseGamma, pr.Normal])
def test_an_improper_prior_has_no_probabilities(family):
    for ask in (lambda d: d.cdf(1), lambda d: d.sample(), lambda d: d.log_evidence([1])):
        with pytest.raises(ValueError, match="improper"):
            ask(family.jeffreys())


def test_the_gaps_of_a_group_by_are_accepted():
    prior = pr.NormalInverseGamma(0, kappa=1, alpha=2, scale=2)
    batch = prior.update(mean=[np.nan, 4], sd=[np.nan, np.nan], n=[0, 1])
    assert batch[0] == prior
    assert_same(batch[1], prior.update([4]))
    with pytest.raises(ValueError, match="sd"):
        prior.update(mean=4, sd=np.nan, n=2)


@pytest.mark.parametrize("family", [pr.Beta, pr.Gamma, pr.InverseGamma, pr.Normal])
def test_elicited_priors_have_what_was_asked(family):
    peer = family.from_moments(mean=[0.3, 0.02], sd=[0.1, 1e-4]).to_scipy()
    assert_allclose([peer.mean(), peer.std()], [[0.3, 0.02], [0.1, 1e-4]], 1e-9)
    low, high = [0.2, 1e-4, 0.499], [0.6, 0.9, 0.501]
    assert_allclose(
        family.from_interval(low, high, 0.9).to_scipy().interval(0.9), [low, high], 1e-8
    )


def test_empirical_priors_recover_the_population():
    rng, size = np.random.default_rng(1), 20_000
    trials = rng.integers(0, 300, size)
    beta = pr.Beta.empirical(successes=rng.binomial(trials, rng.beta(4, 30, size)), trials=trials)
    gamma = pr.Gamma.empirical(
        count=rng.poisson(trials * rng.gamma(4, 1 / 30, size)), exposure=trials
    )
    normal = pr.Normal.empirical(mean=rng.normal(4, np.hypot(3, 2), size), known_sd=2)
    dirichlet = pr.Dirichlet.empirical(
        counts=rng.multinomial(trials, rng.dirichlet([4, 30, 2], size))
    )
    # Each estimate's standard error is under 1.3%.
    found = [beta.alpha, beta.beta, gamma.alpha, gamma.rate, normal.mu, normal.sd, *dirichlet.alpha]
    assert_allclose(found, [4, 30, 4, 30, 4, 3, 4, 30, 2], 0.055)


def test_an_empirical_prior_is_no_tighter_than_pooling():
    prior = pr.Beta.empirical(successes=[10] * 50, trials=[100] * 50)
    assert prior.std() >= pr.Beta(500, 4500).std() * (1 - 1e-9)


def test_sensitivity_has_a_row_for_each_prior():
    priors = {"flat": pr.Gamma.jeffreys(), "firm": pr.Gamma(40, rate=10)}
    table = pr.sensitivity(priors, count=7, exposure=2)
    assert_allclose(table["mean"], [7.5 / 2, 47 / 12])
    assert_allclose(table["log_evidence"], [np.nan, stats.nbinom.logpmf(7, 40, 10 / 12)])


def test_a_summary_keeps_the_index_of_the_data():
    sales = pd.Series([3, 9], ["north", "south"])
    table = pr.Beta(1, 1).update(successes=sales, trials=20).summary()
    assert table.loc["south", "mean"] == pytest.approx(10 / 22)
