"""Groups and streams."""

import multiprocessing
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import MissingPeerError, Row, best, memory, peer

import priory as pr


def groups() -> Iterator[Row]:
    sm, rng = peer("statsmodels.api"), np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(1_000_000, 5)), columns=list("yabcd"))
    table["store"] = rng.integers(5000, size=len(table))

    def loop() -> list[object]:
        X, y = sm.add_constant(table[list("abcd")].to_numpy()), table["y"].to_numpy()
        fits = (sm.OLS(y[rows], X[rows]).fit() for rows in table.groupby("store").indices.values())
        return [(fit.params, fit.bse, fit.conf_int(), fit.pvalues) for fit in fits]

    times = best(lambda: pr.regress("y ~ a + b + c + d", table, by="store").exact.summary(), loop)
    yield Row(
        "5,000 groups, 1e6 × 5: fit and `exact.summary()`",
        "statsmodels `OLS` loop on arrays",
        *times,
        15,
    )


def stream() -> tuple[float, float]:
    """Give the seconds spent reducing 1e8 rows, and the process's peak memory in MB."""
    pr.set_num_threads(1)
    formula, stats, seconds = "y ~ " + " + ".join("abcdefghi"), None, 0.0
    for piece in range(200):
        table = dict(
            zip("yabcdefghi", pr.Normal(0, sd=1).sample((10, 500_000), rng=piece), strict=True)
        )
        start = time.perf_counter()
        stats = pr.SufficientStats(formula, table) if stats is None else stats.update(table)
        seconds += time.perf_counter() - start
    pr.regress(stats).summary()
    return seconds, memory("VmHWM")


def streaming() -> Iterator[str]:
    if not Path("/proc/self/status").exists():
        raise MissingPeerError("Linux's /proc")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        seconds, megabytes = pool.apply(stream)
    verdict = "under 500 MB" + " **missed**" * (megabytes >= 500)
    cost = f"{seconds:.2f} s, {megabytes:.0f} MB at the peak"
    yield f"| 1e8 × 10, streamed in 200 pieces | | {cost} | | | {verdict} |"


BENCHMARKS = [groups, streaming]
