"""Linear regression and diagnostics."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from harness import Row, best, peer, run_r

import priory as pr

PRIORS = {"variance_prior": pr.InverseGamma(1, scale=1)}


def problem(n: int, p: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    X = np.column_stack([np.ones(n), rng.normal(size=(n, p - 1))])
    return X, X @ rng.normal(size=p) + rng.normal(size=n)


def sampling_at(n: int, p: int, draws: int, target: float) -> Iterator[Row]:
    """Both sides fit N(0, 10²) and InverseGamma(1, 1) priors, with no burn-in."""
    X, y = problem(n, p)
    calls = {
        "MCMCpack": (
            f"MCMCregress(table[, 1] ~ table[, -1] - 1, burnin = 0, mcmc = {draws}, B0 = 0.01, c0 "
            "= 2, d0 = 2)",
            "out",
        ),
        "bayesm": (
            f"runiregGibbs(list(y = table[, 1], X = table[, -1]), list(A = diag(0.01, {p}), nu = "
            f"2, ssq = 1), list(R = {draws}, nprint = 0))",
            "cbind(unclass(out$betadraw), as.vector(out$sigmasqdraw))",
        ),
    }
    costs = {}
    for package, call in calls.items():
        seconds, chain = run_r(package, np.column_stack([y, X]), *call)
        costs[package] = seconds / pr.ess(chain[None]).min()
    fastest = min(costs, key=costs.__getitem__)
    for sampler in ("collapsed", "gibbs"):

        def fit(sampler: str = sampler) -> pr.Fit:
            return pr.regress(
                X=X,
                y=y,
                prior=pr.Normal(0, sd=10),
                **PRIORS,
                sampler=sampler,
                draws=draws // 4,
                rng=1,
            )

        (ours,) = best(fit, per=fit().summary()["ess_bulk"].min())
        yield Row(
            f"An effective draw, {n:,} × {p}, {draws:,} draws, {sampler}",
            fastest,
            ours,
            costs[fastest],
            target,
        )


def sampling() -> Iterator[Row]:
    for case in [(17, 3, 200_000, 20), (1000, 10, 100_000, 100), (100_000, 50, 4000, 300)]:
        yield from sampling_at(*case)


def reduction() -> Iterator[Row]:
    X, y = problem(1_000_000, 50)
    for label, matrix in (("C", X), ("Fortran", np.asfortranarray(X))):
        times = best(
            lambda matrix=matrix: pr.SufficientStats(X=matrix, y=y),
            lambda matrix=matrix: matrix.T @ matrix,
        )
        yield Row(f"Reducing 1e6 × 50, {label} order", "`X.T @ X`", *times, 1 / 1.5)
    X[:, 2] = X[:, 1] + 1e-5 * X[:, 2]
    yield Row(
        "The same, ill conditioned, in extended precision",
        "`X.T @ X`",
        *best(lambda: pr.SufficientStats(X=X, y=y), lambda: X.T @ X),
    )


def diagnostics() -> Iterator[Row]:
    arviz, signal = peer("arviz"), peer("scipy.signal")
    for shape, memory in (((4, 1000), 0.0), ((4, 1000, 50), 0.9), ((4, 100_000), 0.5)):
        draws = signal.lfilter(
            [1], [1, -memory], np.random.default_rng(0).normal(size=shape), axis=1
        )
        theirs = draws if draws.ndim == 2 else arviz.convert_to_dataset(draws)
        for name in ("ess", "rhat"):
            times = best(
                lambda name=name, draws=draws: getattr(pr, name)(draws),
                lambda name=name, theirs=theirs: getattr(arviz, name)(theirs),
            )
            yield Row(
                f"`{name}` of {' × '.join(f'{n:,}' for n in shape)} draws", "ArviZ", *times, 5
            )


def formula_fit() -> Iterator[Row]:
    ols, (X, y) = peer("statsmodels.formula.api").ols, problem(17, 3)
    table = pd.DataFrame({"a": X[:, 1], "b": X[:, 2], "y": y})
    times = best(
        lambda: pr.regress("y ~ a + b", table).summary(),
        lambda: ols("y ~ a + b", table).fit().summary(),
    )
    yield Row("Formula fit and summary, 17 rows", "statsmodels", *times, 1)


def leave_one_out() -> Iterator[Row]:
    arviz, (X, y) = peer("arviz"), problem(5000, 10)
    for label, priors in (("flat", {}), ("normal", {"prior": pr.Normal(0, sd=10), **PRIORS})):
        data = pr.regress(X=X, y=y, **priors, rng=0).to_arviz(log_likelihood=True)
        times = best(
            lambda priors=priors: pr.regress(X=X, y=y, **priors).loo(),
            lambda data=data: arviz.loo(data),
        )
        yield Row(f"Fit and `loo`, 5,000 × 10, {label} priors", "`arviz.loo` alone", *times, 50)


BENCHMARKS = [sampling, reduction, diagnostics, formula_fit, leave_one_out]
