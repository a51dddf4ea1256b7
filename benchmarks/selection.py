"""Selection and imputation."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from harness import Row, best, run_r

import priory as pr


def correlated(n: int, p: int) -> np.ndarray:
    """Give a response that depends on a few of some correlated columns, and then those columns."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p)) + 0.7 * rng.normal(size=(n, 1))
    return np.column_stack([X[:, :4] @ [0.5, -0.4, 0.3, 0.2] + rng.normal(size=n), X])


def enumeration() -> Iterator[Row]:
    values = correlated(200, 18)
    table = pd.DataFrame(values).add_prefix("x")
    call = 'bms(table, g = "UIP", mprior = "uniform", mcmc = "enumerate", user.int = FALSE)'
    theirs, _ = run_r("BMS", values, call)
    (ours,) = best(lambda: pr.select("x0 ~ .", table, model_prior=0.5, rng=0))
    yield Row("Enumerating 2^18 models, with 4,000 draws", "BMS", ours, theirs, 100)


def imputation_of(values: np.ndarray, what: str, target: float | None) -> Row:
    values[np.random.default_rng(1).random(values.shape) < 0.2] = np.nan
    table = pd.DataFrame(values).add_prefix("x")
    call = (
        "mice(as.data.frame(ifelse(is.nan(table), NA, table)), m = 20, maxit = 10, print = FALSE)"
    )
    theirs, _ = run_r("mice", values, call)
    (ours,) = best(lambda: pr.impute(table, m=20, rng=0))
    return Row(
        f"20 imputations of 5,000 × 10 {what}, a fifth missing", "mice", ours, theirs, target
    )


def imputation() -> Iterator[Row]:
    yield imputation_of(correlated(5000, 9), "numbers", 20)
    yield imputation_of(correlated(5000, 9).round().clip(-2, 2), "five-point ratings", None)


BENCHMARKS = [enumeration, imputation]
