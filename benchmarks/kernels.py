"""Distribution functions and draws."""

from collections.abc import Iterator

import numpy as np
from harness import Row, best, peer

import priory as pr

SIZE = 100_000
RANGES = {"0.5–10": (0.5, 10), "10–1e3": (10, 1e3), "1e3–1e6": (1e3, 1e6), "0.5–1e5": (0.5, 1e5)}


def shapes(low: float, high: float) -> np.ndarray:
    return np.exp(np.random.default_rng(0).uniform(np.log(low), np.log(high), (2, SIZE)))


def functions_in(label: str) -> Iterator[Row]:
    special, (a, b) = peer("scipy.special"), shapes(*RANGES[label])
    q = np.random.default_rng(1).random(SIZE)
    families = [
        ("Beta", lambda: pr.Beta(a, b), (a, b), [("betaincinv", 8), ("betainc", 6)]),
        ("Gamma", lambda: pr.Gamma(a, rate=1), (a,), [("gammaincinv", 6), ("gammainc", 4)]),
        ("Student t", lambda: pr.StudentT(a), (a,), [("stdtrit", 4), ("stdtr", 3)]),
    ]
    for name, make, parameters, peers in families:
        for method, x, (function, target) in zip(
            ("ppf", "cdf"), (q, make().ppf(q)), peers, strict=True
        ):
            times = best(
                lambda make=make, method=method, x=x: getattr(make(), method)(x),
                lambda function=function, parameters=parameters, x=x: getattr(special, function)(
                    *parameters, x
                ),
                per=SIZE,
            )
            yield Row(
                f"{name} `{method}`, shapes {label}",
                f"`{function}`",
                *times,
                target,
                is_kernel=True,
            )


def functions() -> Iterator[Row]:
    for label in RANGES:
        yield from functions_in(label)


def draws_in(label: str) -> Iterator[Row]:
    rng, (a, b) = np.random.Generator(np.random.SFC64(0)), shapes(*RANGES[label])
    for name, ours, theirs in [
        ("Normal", lambda: pr.Normal(a, sd=b).sample(rng=rng), lambda: rng.normal(a, b)),
        ("Gamma", lambda: pr.Gamma(a, rate=1).sample(rng=rng), lambda: rng.standard_gamma(a)),
        ("Beta", lambda: pr.Beta(a, b).sample(rng=rng), lambda: rng.beta(a, b)),
    ]:
        yield Row(
            f"{name} draws, parameters {label}",
            "NumPy, SFC64",
            *best(ours, theirs, per=SIZE),
            4,
            is_kernel=True,
        )


def draws() -> Iterator[Row]:
    for label in RANGES:
        yield from draws_in(label)
    rng = np.random.Generator(np.random.SFC64(0))
    times = best(
        lambda: pr.Normal(0, sd=1).sample(SIZE, rng=rng),
        lambda: rng.standard_normal(SIZE),
        per=SIZE,
    )
    yield Row("Standard normal draws", "NumPy, SFC64", *times, 4, is_kernel=True)


def small_calls() -> Iterator[Row]:
    stats, rng = peer("scipy.stats"), np.random.default_rng(0)
    a, b = rng.integers(1, 200, (2, 20)).astype(float)
    times = best(
        lambda: pr.Beta(942, 1008).update(successes=556, trials=1067).interval(),
        lambda: stats.beta(942 + 556, 1008 + 511).interval(0.95),
    )
    yield Row("One prior, update and interval", "frozen `scipy.stats.beta`", *times, 50)
    times = best(lambda: pr.Beta(a, b).sample(rng=rng), lambda: rng.beta(a, b))
    yield Row("One draw from each of 20 Beta arms", "`Generator.beta`", *times, 2)
    times = best(lambda: pr.Beta(2.0, 3.0).sample(rng=rng), lambda: rng.beta(2.0, 3.0))
    yield Row("One scalar draw", "`Generator.beta`", *times, 0.5)


def threads() -> Iterator[Row]:
    a, b = np.tile(shapes(0.5, 1e5), 50)

    def on(count: int) -> None:
        pr.set_num_threads(count)
        pr.Beta(a, b).ppf(0.3)
        pr.set_num_threads(1)

    yield Row(
        "5e6 Beta quantiles on two threads", "one thread", *best(lambda: on(2), lambda: on(1)), 1.7
    )


BENCHMARKS = [functions, draws, small_calls, threads]
