"""Exact comparisons of arms, against closed forms and SciPy's quadrature."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

import priory as pr

PAIRS = [
    (pr.Beta(12, 90), pr.Beta(20, 85)),
    (pr.Beta(0.5, 0.5), pr.Beta(3000, 9000)),
    (pr.Gamma(4.5, rate=2), pr.Gamma(900, rate=350)),
    (pr.StudentT(4, mu=1, scale=2), pr.Normal(1.5, sd=0.1)),
    (pr.InverseGamma(7, scale=5), pr.Gamma(30, rate=33)),
]


def expectation(dist, function):
    return integrate.quad(lambda q: function(dist.ppf(q)), 0, 1, epsabs=1e-11, limit=200)[0]


@pytest.mark.parametrize(("control", "treatment"), PAIRS)
def test_figures_match_quadrature(control, treatment):
    test, a, b = (
        pr.compare(control=control, treatment=treatment),
        control.to_scipy(),
        treatment.to_scipy(),
    )
    assert test.prob_better == pytest.approx(expectation(b, a.cdf), abs=1e-9)
    assert test.difference.cdf(0.02) == pytest.approx(
        expectation(b, lambda y: a.sf(y - 0.02)), abs=1e-9
    )
    edges = np.sort(np.ravel([d.ppf([0, 1e-9, 0.5, 1 - 1e-9, 1]) for d in (a, b)]))
    panels = itertools.pairwise(edges)
    loss = sum(
        integrate.quad(lambda x: a.sf(x) * b.cdf(x), *ends, epsabs=1e-12)[0] for ends in panels
    )
    assert test.treatment_loss == pytest.approx(loss, abs=1e-9)
    assert test.control_loss - test.treatment_loss == pytest.approx(b.mean() - a.mean(), abs=1e-9)


def test_batches_of_any_size_match_closed_forms(instruction_set):
    rng = np.random.default_rng(0)
    a, b = 10 ** rng.uniform(-1, 8, (2, 300))
    rate = b / a * np.exp(rng.normal(size=300) * np.minimum(np.sqrt(1 / a + 1 / b), 1))
    test = pr.compare(control=pr.Gamma(a, rate=1), treatment=pr.Gamma(b, rate=rate))
    # SciPy is given whichever of x and 1 − x has all its digits.
    tails = special.betainc(a, b, 1 / (1 + rate)), special.betaincc(b, a, rate / (1 + rate))
    assert_allclose(test.prob_better, np.where(rate > 1, *tails), 0, 1e-9)
    test = pr.compare(control=pr.Normal(0, sd=a), treatment=pr.Normal(a, sd=b))
    difference = stats.norm(a, np.hypot(a, b))
    assert_allclose(test.prob_better, difference.sf(0), 0, 1e-9)
    assert_allclose(difference.cdf(test.difference.ppf(0.025)), 0.025, 0, 1e-9)


def test_a_ratio_of_gammas_is_beta_prime():
    ratio = pr.compare(control=pr.Gamma(7, rate=2), treatment=pr.Gamma(11, rate=5)).ratio
    peer = stats.betaprime(11, 7, scale=2 / 5)
    assert_allclose(
        [ratio.cdf(0.8), *ratio.interval()], [peer.cdf(0.8), *peer.interval(0.95)], 1e-8
    )


@pytest.mark.parametrize("arm", [pr.Beta(101, 49901), pr.Beta(1e-3, 1e-3), pr.Gamma(1e12, rate=3)])
def test_identical_arms_tie(arm):
    assert pr.compare(control=arm, treatment=arm).prob_better == pytest.approx(0.5, abs=1e-9)
    assert_allclose(pr.prob_best([arm] * 3), 1 / 3, 0, 1e-9)


def test_the_best_of_several():
    rates = np.array([1.0, 2.0, 5.0])
    arms = [pr.Gamma.exponential(rate=rate) for rate in rates]
    assert_allclose(pr.prob_best(arms, higher_is_better=False), rates / 8, 0, 1e-9)
    assert pr.prob_best(pr.Dirichlet([556, 511]))[0] == pytest.approx(
        stats.beta(556, 511).sf(0.5), abs=1e-9
    )


def test_lower_is_better_turns_the_figures_round():
    arms = dict(zip(("control", "treatment"), PAIRS[0], strict=True))
    up, down = pr.compare(**arms), pr.compare(**arms, higher_is_better=False)
    assert down.prob_better == pytest.approx(1 - up.prob_better)
    assert down.treatment_loss == up.control_loss


def test_dependent_arms_are_refused():
    shares = pr.Dirichlet([5, 6, 7]).marginal()
    with pytest.raises(ValueError, match="not independent"):
        pr.compare(control=shares[0], treatment=shares[1])
