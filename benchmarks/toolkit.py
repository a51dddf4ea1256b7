"""Comparisons, shortest intervals and multivariate draws."""

from collections.abc import Iterator

import numpy as np
from harness import Row, best, peer

import priory as pr

PAIRS = 20_000
# The simulation costs the same for each pair, so it is timed on this many.
SIMULATED = 200


def comparison() -> Iterator[Row]:
    rng = np.random.Generator(np.random.SFC64(0))
    visits = np.floor(10 ** rng.uniform(0, 6.5, PAIRS)).astype(int) - 1
    sales = rng.binomial(visits, rng.uniform(0.01, 0.2, PAIRS) * [[1], [1.03]])
    a, b = 1.0 + sales, 1.0 + visits - sales

    def simulate() -> list[float]:
        draws = (
            [rng.beta(a[arm, k], b[arm, k], 20_000) for arm in (0, 1)] for k in range(SIMULATED)
        )
        return [np.mean(treatment > control) for control, treatment in draws]

    ours, theirs = best(
        lambda: pr.compare(control=pr.Beta(a[0], b[0]), treatment=pr.Beta(a[1], b[1])).prob_better,
        simulate,
    )
    yield Row(
        "`prob_better` of a pair, 0 to 3e6 visits",
        "20,000-draw NumPy simulation",
        ours / PAIRS,
        theirs / SIMULATED,
        100,
    )


def shortest_intervals() -> Iterator[Row]:
    for label, (low, high) in {"0.5–10": (0.5, 10), "10–1e6": (10, 1e6)}.items():
        a, b = np.exp(np.random.default_rng(0).uniform(np.log(low), np.log(high), (2, 100_000)))
        for dist in (pr.Beta(a, b), pr.Gamma(a, rate=b), pr.InverseGamma(a, scale=b)):
            yield Row(
                f"{type(dist).__name__} `hdi`, shapes {label}",
                "Priory's `interval`",
                *best(dist.hdi, dist.interval, per=len(a)),
                0.2,
            )


def multivariate_draws() -> Iterator[Row]:
    stats, rng, count = peer("scipy.stats"), np.random.Generator(np.random.SFC64(0)), 20_000
    scale = np.eye(5) + 0.3
    times = best(
        lambda: pr.InverseWishart(9, scale=scale).sample(count, rng=rng),
        lambda: stats.invwishart(9, scale).rvs(count, rng),
        per=count,
    )
    yield Row("Inverse Wishart draws, 5 × 5", "`scipy.stats`", *times, 8, is_kernel=True)
    for alpha in ([557, 512, 41], [0.5, 1, 2, 3, 4], list(range(1, 51))):
        times = best(
            lambda alpha=alpha: pr.Dirichlet(alpha).sample(count, rng=rng),
            lambda alpha=alpha: rng.dirichlet(alpha, count),
            per=count,
        )
        yield Row(
            f"Dirichlet draws, {len(alpha)} shapes from {min(alpha)}",
            "NumPy, SFC64",
            *times,
            4,
            is_kernel=True,
        )


BENCHMARKS = [comparison, shortest_intervals, multivariate_draws]
