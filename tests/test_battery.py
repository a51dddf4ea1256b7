"""One battery for every family, against SciPy at parameters where SciPy is right."""

import copy
import pickle

import numpy as np
import pytest
from members import CONTINUOUS, COV, DISCRETE, EVERY, JOINT, MU, MULTIVARIATE
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, stats
from support import assert_mean

import priory as pr

LEVELS = np.array([1e-6, 0.001, 0.025, 0.3, 0.5, 0.8, 0.99])


def each(members):
    return pytest.mark.parametrize("dist", members, ids=lambda dist: repr(dist)[:48])


def test_every_public_family_is_in_the_battery():
    public = {name for name in pr.__all__ if hasattr(getattr(pr, name), "batch_shape")}
    assert public == {type(dist).__name__ for dist in EVERY}


@each(CONTINUOUS)
def test_continuous_functions(dist, instruction_set):
    peer, x = dist.to_scipy(), dist.ppf(LEVELS)
    for name in ("pdf", "logpdf", "cdf", "sf", "logcdf", "logsf"):
        assert_allclose(getattr(dist, name)(x), getattr(peer, name)(x), 1e-9, 1e-14, err_msg=name)
    assert_allclose(x, peer.ppf(LEVELS), 1e-9, 1e-14)
    assert_allclose(dist.isf(LEVELS), peer.isf(LEVELS), 1e-9, 1e-14)
    assert_allclose(dist.interval(0.9), peer.interval(0.9), 1e-9)


@each(DISCRETE)
def test_discrete_functions(dist, instruction_set):
    peer, k = dist.to_scipy(), np.arange(-1, dist.ppf(0.999))
    for name in ("pmf", "logpmf", "cdf", "sf", "logcdf"):
        assert_allclose(getattr(dist, name)(k), getattr(peer, name)(k), 1e-9, 1e-12, err_msg=name)
    assert_array_equal(dist.ppf(LEVELS), peer.ppf(LEVELS))
    assert_array_equal(dist.isf(LEVELS), peer.isf(LEVELS))
    assert dist.pmf(1.5) == 0
    assert dist.cdf(1.5) == dist.cdf(1)


@each([d for d in CONTINUOUS + DISCRETE if not isinstance(d, pr.HalfStudentT) or d.df > 2])
def test_moments(dist):
    peer = dist.to_scipy()
    assert_allclose([dist.mean(), dist.var(), dist.std()], [peer.mean(), peer.var(), peer.std()])


@each(CONTINUOUS)
def test_ends_and_points_outside_the_support(dist):
    low, high = dist.to_scipy().support()
    assert (dist.ppf(0), dist.ppf(1), dist.isf(0), dist.isf(1)) == (low, high, high, low)
    assert_array_equal(dist.cdf([-np.inf, low - 1, high + 1, np.inf, np.nan]), [0, 0, 1, 1, np.nan])
    assert_array_equal(dist.pdf([low - 1, high + 1, np.nan]), [0, 0, np.nan])
    with pytest.raises(ValueError, match=r"1\.5"):
        dist.ppf([0.5, 1.5])


@each(CONTINUOUS)
def test_mode_is_the_highest_point(dist):
    if np.isnan(dist.mode()):
        assert isinstance(dist, pr.Beta)
        assert max(dist.alpha, dist.beta) <= 1
    else:
        assert dist.pdf(dist.mode()) >= dist.pdf(dist.ppf(np.linspace(0, 1, 999))).max()


@each(CONTINUOUS)
@pytest.mark.parametrize("prob", [0.5, 0.95])
def test_hdi_is_the_shortest_interval(dist, prob):
    (low, high), peer = dist.hdi(prob), dist.to_scipy()
    assert peer.cdf(high) - peer.cdf(low) == pytest.approx(prob, abs=1e-10)

    def width(start):
        return peer.ppf(min(start + prob, 1)) - peer.ppf(start)

    inside = optimize.minimize_scalar(width, bounds=(0, 1 - prob), options={"xatol": 1e-9})
    assert high - low <= min(inside.fun, width(0), width(1 - prob)) * (1 + 1e-9)


@each(DISCRETE)
def test_discrete_hdi_is_the_shortest_interval(dist):
    (low, high), peer = dist.hdi(0.9), dist.to_scipy()
    assert peer.cdf(high) - peer.cdf(low - 1) >= 0.9
    starts = np.arange(dist.ppf(0.5))
    assert (peer.cdf(starts + high - low - 1) - peer.cdf(starts - 1) < 0.9).all()


@each(CONTINUOUS + DISCRETE)
def test_draws_follow_the_distribution(dist, instruction_set):
    draws, peer = dist.sample(100_000, rng=1), dist.to_scipy()
    edges = np.unique(peer.ppf([0.001, *np.arange(1, 20) / 20, 0.999]))
    expected = np.diff([0, *peer.cdf(edges), 1]) * len(draws)
    counts = np.bincount(np.searchsorted(edges, draws), minlength=len(expected))
    assert stats.chisquare(counts[expected > 1e-6], expected[expected > 1e-6]).pvalue > 1e-5


@each(MULTIVARIATE)
def test_multivariate_densities(dist):
    name = "logpmf" if hasattr(dist, "pmf") else "logpdf"
    points, peer = dist.sample(5, rng=0), getattr(dist.to_scipy(), name)
    assert_allclose(getattr(dist, name)(points), [peer(point) for point in points], 1e-11)


@each(MULTIVARIATE)
def test_multivariate_draws_have_the_moments(dist, instruction_set):
    draws = dist.sample((4, 10_000), rng=1)
    assert_mean(draws, dist.mean())
    assert_mean((draws - dist.mean()) ** 2, dist.var())
    if draws.ndim == 3:
        centred = draws - dist.mean()
        cov = dist.cov() if callable(dist.cov) else dist.cov
        assert_mean(centred[..., None] * centred[..., None, :], cov)


def test_matrix_moments_match_scipy():
    for dist in MULTIVARIATE[-2:]:
        for name in ("mean", "mode", "var"):
            assert_allclose(getattr(dist, name)(), getattr(dist.to_scipy(), name)())


def test_joint_densities_factorise():
    single, vector = JOINT
    expected = stats.invgamma(6.5, scale=4).logpdf(0.8) + stats.norm(1.5, (0.8 / 3) ** 0.5).logpdf(
        1
    )
    assert single.logpdf(1, 0.8) == pytest.approx(expected, 1e-13)
    cov = 0.1 * np.eye(3) + 0.02
    expected = stats.invwishart(15, COV).logpdf(cov)
    expected += stats.multivariate_normal(MU, cov / 2.5).logpdf(MU + 0.1)
    assert vector.logpdf(MU + 0.1, cov) == pytest.approx(expected, 1e-12)


@each(JOINT)
def test_joint_draws_have_the_marginals(dist):
    draws = dist.sample((4, 10_000), rng=1)
    for name, values in draws._asdict().items():
        marginal = dist.marginal(name)
        assert_mean(values, marginal.mean())
        assert_mean((values - marginal.mean()) ** 2, marginal.var())


@each(EVERY)
def test_copies_and_files_are_equal(dist, tmp_path):
    pr.save(dist, tmp_path / "dist")
    for other in (
        pickle.loads(pickle.dumps(dist)),
        copy.deepcopy(dist),
        pr.load(tmp_path / "dist"),
    ):
        assert other == dist
        assert repr(other) == repr(dist)


@each(EVERY)
def test_repr_can_be_evaluated(dist):
    rebuilt = eval(repr(dist), {name: getattr(pr, name) for name in pr.__all__})
    assert repr(rebuilt) == repr(dist)


@each(EVERY)
def test_a_seed_gives_the_same_draws_on_any_threads(dist, threads):
    found = []
    for count in (1, 3):
        threads(count)
        drawn = dist.sample(70_000, rng=5)
        found.append(drawn[0] if isinstance(drawn, tuple) else drawn)
    assert_array_equal(*found)


@each(CONTINUOUS + DISCRETE)
def test_a_scalar_gives_the_bits_of_an_element(dist, instruction_set):
    points = dist.ppf(LEVELS)
    for name, values in (("ppf", LEVELS), ("cdf", points), ("logsf", points)):
        singles = [getattr(dist, name)(float(value)) for value in values]
        assert {type(single) for single in singles} == {float}
        assert singles == getattr(dist, name)(values).tolist()
