"""Non-linear and hierarchical models."""

import contextlib
import time
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from harness import MissingPeerError, Row, best, peer, run_r

import priory as pr


def problem(family: str, n: int, p: int, levels: tuple[int, ...]) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(0)
    table = {f"x{k}": rng.normal(size=n) for k in range(1, p)}
    eta = 0.3 + sum(x * rng.normal() / np.sqrt(p) for x in table.values())
    for k, count in enumerate(levels):
        table[f"g{k}"] = rng.integers(count, size=n)
        eta = eta + 0.7 * rng.normal(size=count)[table[f"g{k}"]]
    latent = eta + (rng.logistic(size=n) if family == "logit" else rng.normal(size=n))
    return table | {"y": latent if family == "normal" else 1.0 * (latent > 0)}


def design(table: dict[str, np.ndarray]) -> np.ndarray:
    return np.column_stack([np.ones(len(table["y"])), *(table[k] for k in table if k[0] == "x")])


def nutpie_cost(family: str, table: dict[str, Any], centred: bool) -> float:
    """Give the seconds for an effective draw of the worst parameter, without compilation."""
    pm, nutpie, X = peer("pymc"), peer("nutpie"), design(table)
    # Each chain costs the same and adds the same, so one will do where it takes minutes.
    chains = 4 if len(X) <= 10_000 else 1
    with pm.Model() as model:
        beta = pm.Normal("beta", 0, 2.5, shape=X.shape[1])
        eta, names = X @ beta, ["beta"]
        for name in (name for name in table if name[0] == "g"):
            sd, shape = pm.HalfStudentT(f"sd_{name}", nu=3, sigma=2.5), int(table[name].max()) + 1
            centre = beta[0] if name == "g0" else 0
            raw = pm.Normal(name, *((centre, sd) if centred else (0, 1)), shape=shape)
            effects = pm.Deterministic(f"effects_{name}", raw - centre if centred else sd * raw)
            eta, names = eta + effects[table[name]], [*names, f"sd_{name}", f"effects_{name}"]
        if family == "normal":
            pm.Normal("y", eta, pm.HalfStudentT("sigma", nu=3, sigma=2.5), observed=table["y"])
            names.append("sigma")
        elif family == "logit":
            pm.Bernoulli("y", logit_p=eta, observed=table["y"])
        else:
            pm.Bernoulli("y", p=pm.math.invprobit(eta), observed=table["y"])
    with warnings.catch_warnings(action="ignore"):
        compiled = nutpie.compile_pymc_model(model)
        start = time.perf_counter()
        trace = nutpie.sample(compiled, chains=chains, cores=1, seed=1, progress_bar=False)
    seconds = time.perf_counter() - start
    return seconds / min(np.min(pr.ess(trace.posterior[name].to_numpy())) for name in names)


def compare(work: str, family: str, table: dict[str, Any], target: float) -> Row:
    """Both sides run chains of 1,000 draws in turn, and their warm-up is counted."""
    terms = [name if name[0] == "x" else f"(1 | {name})" for name in table if name != "y"]
    has_groups = "g0" in table
    # Effects centred on the intercept suit these groups; standardised ones are the custom.
    costs = {"nutpie": min(nutpie_cost(family, table, c) for c in {True, not has_groups})}
    if not has_groups:
        call = f"MCMC{family}(table[, 1] ~ table[, -1] - 1, burnin = 200, mcmc = 4000, B0 = 0.16)"
        with contextlib.suppress(MissingPeerError):
            seconds, chain = run_r("MCMCpack", np.c_[table["y"], design(table)], call, "out")
            costs["MCMCpack"] = seconds / pr.ess(chain[None]).min()

    def fit() -> pr.Fit:
        return pr.regress("y ~ " + " + ".join(terms), table, family=family, rng=1)

    # Antithetic chains can have more effective draws than draws, which is not counted.
    (ours,) = best(fit, per=min(fit().summary()["ess_bulk"].min(), 4000))
    fastest = min(costs, key=costs.__getitem__)
    return Row(f"An effective draw: {work}", fastest, ours, costs[fastest], target)


def families() -> Iterator[Row]:
    for family in ("logit", "probit"):
        yield compare(f"{family}, 3,000 × 6", family, problem(family, 3000, 6, ()), 20)
    yield compare("logit, 5,000 × 50", "logit", problem("logit", 5000, 50, ()), 2)


def groups() -> Iterator[Row]:
    cases = [
        ("varying intercepts, 10,000 rows in 200 groups", "normal", 10_000, (200,), 20),
        ("hierarchical logit, 10,000 rows in 200 groups", "logit", 10_000, (200,), 2),
        ("crossed factors, 1e5 rows and 2,000 levels", "normal", 100_000, (1000, 1000), 2),
    ]
    for work, family, n, levels, target in cases:
        yield compare(work, family, problem(family, n, 3, levels), target)


BENCHMARKS = [families, groups]
