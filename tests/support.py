"""Checks that several test files share."""

import numpy as np
import pandas as pd

import priory as pr


def assert_mean(draws, expected, reference_error=0.0):
    """Check the mean of draws shaped (chain, draw, ...) to 4.5 Monte Carlo errors."""
    draws = np.asarray(draws, dtype=float)
    errors = np.hypot(pr.mcse(draws), reference_error)
    np.testing.assert_array_less(np.abs(draws.mean((0, 1)) - expected), 4.5 * errors + 1e-12)


def assert_moments(draws, mean, sd):
    assert_mean(draws, mean)
    assert_mean((draws - mean) ** 2, np.square(sd))


def assert_matches_weighted(draws, points, weights):
    """Check two moments against those of importance-weighted points, allowing for their error."""
    assert 1 / (weights**2).sum() > 500
    centre = weights @ points
    for power in (1, 2):
        values = (points - centre) ** power
        mean = weights @ values
        assert_mean((draws - centre) ** power, mean, np.sqrt(weights**2 @ (values - mean) ** 2))


def importance(ln_density, draws, count=100_000):
    """Weight points from a wide t distribution, which the draws only help to place."""
    from scipy import special, stats

    flat = draws.reshape(-1, draws.shape[-1])
    proposal = stats.multivariate_t(flat.mean(0), 1.5 * np.cov(flat.T), df=4, seed=0)
    points = proposal.rvs(count).reshape(count, -1)
    with np.errstate(all="ignore"):
        ln_weights = np.nan_to_num(ln_density(points), nan=-np.inf) - proposal.logpdf(points)
        return points, special.softmax(ln_weights)


def stacked(fit, names=None):
    return np.stack([fit[name] for name in names or fit.parameters], axis=-1)


def linear_table(n=60, seed=0):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, n))
    g = np.resize(["p", "q", "r"], n)
    y = 1 + 0.5 * a - 0.8 * b + (g == "q") + rng.normal(size=n)
    return pd.DataFrame({"a": a, "b": b, "g": g, "w": rng.uniform(0.5, 2, n), "y": y})
