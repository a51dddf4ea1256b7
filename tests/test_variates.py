"""Draws have the right distribution, tails included, and do not depend on one another."""

import numpy as np
import pytest
from scipy import stats

import priory as pr

PIECE = 1_000_000
PIECES = [1, pytest.param(100, marks=pytest.mark.long)]
DISTRIBUTIONS = [
    pr.Normal(0, sd=1),
    *(pr.Gamma(shape, rate=1) for shape in (0.05, 0.999, 1, 2.5, 1e6)),
    *(pr.Beta(a, b) for a, b in [(0.05, 3), (0.5, 0.5), (2, 5), (1498, 1e7)]),
    pr.StudentT(2.5),
]


@pytest.mark.parametrize("pieces", PIECES)
@pytest.mark.parametrize("dist", DISTRIBUTIONS, ids=repr)
def test_draws_fill_every_bin(dist, pieces):
    total = PIECE * pieces
    tails = np.geomspace(30 / total, 0.005, 8)
    levels = np.concatenate([tails, np.linspace(0.01, 0.99, 197), 1 - tails[::-1]])
    edges, counts = dist.to_scipy().ppf(levels), 0
    for seed in range(pieces):
        counts += np.diff(
            [0, *np.searchsorted(np.sort(dist.sample(PIECE, rng=seed)), edges), PIECE]
        )
    expected = total * np.diff([0, *levels, 1])
    assert stats.chisquare(counts, expected).pvalue > 1e-5
    assert np.abs((counts - expected) / np.sqrt(expected)).max() < 5


@pytest.mark.parametrize("pieces", PIECES)
@pytest.mark.parametrize(
    "dist", [pr.Normal(0, sd=1), pr.Gamma(1.5, rate=1), pr.Beta(2, 5)], ids=repr
)
def test_lanes_blocks_and_seeds_are_unrelated(dist, pieces):
    lags = [1, 2, 3, *(2**power for power in range(2, 18))]
    products = np.zeros(2 * (len(lags) + 1))
    for seed in range(0, 2 * pieces, 2):
        ours, beside = (dist.cdf(dist.sample(PIECE, rng=own)) - 0.5 for own in (seed, seed + 1))
        pairs = [(ours, beside), *((ours, np.roll(ours, lag)) for lag in lags)]
        # Each product has variance 1, for the levels and for their distances from the middle.
        products += [
            z for a, b in pairs for z in (12 * a @ b, 48 * (abs(a) - 0.25) @ (abs(b) - 0.25))
        ]
    assert np.abs(products / np.sqrt(PIECE * pieces)).max() < 4.5


def test_tiny_shapes_keep_their_proportions(instruction_set):
    count = 200_000
    shares = pr.Dirichlet([1e-4, 2e-4, 5e-4]).sample(count, rng=0)
    np.testing.assert_allclose(shares.sum(1), 1)
    assert (
        stats.chisquare(np.bincount(shares.argmax(1)), np.array([1, 2, 5]) * count / 8).pvalue
        > 1e-5
    )
    above = int((pr.Beta(1e-4, 3e-4).sample(count, rng=0) > 0.5).sum())
    assert stats.binomtest(above, count, stats.beta(1e-4, 3e-4).sf(0.5)).pvalue > 1e-5


def test_each_element_of_a_batch_gets_its_own_shape(instruction_set):
    a, b = 10 ** np.random.default_rng(0).uniform(-0.7, 5, (2, 200_000))
    assert (
        stats.kstest(stats.gamma.cdf(pr.Gamma(a, rate=1).sample(rng=1), a), "uniform").pvalue > 1e-5
    )
    assert stats.kstest(stats.beta.cdf(pr.Beta(a, b).sample(rng=1), a, b), "uniform").pvalue > 1e-5


def test_single_draws_from_a_generator():
    generator = np.random.default_rng(0)
    draws = [pr.Beta(0.7, 3).sample(rng=generator) for _ in range(50_000)]
    assert stats.kstest(draws, stats.beta(0.7, 3).cdf).pvalue > 1e-5
