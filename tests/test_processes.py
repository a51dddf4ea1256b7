"""Processes, threads, interrupts and limits. Most run in an interpreter of their own."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from fits import MAKERS, TABLE, fitted

import priory as pr

on_posix = pytest.mark.skipif(os.name != "posix", reason="it needs fork, signals or a terminal")
# Each of these would run for many minutes.
ENDLESS = {
    "quadrature": "pr.prob_best(pr.Beta(1 + rng.random((60, 100_000)), 2))",
    "family": "pr.regress('I(y > 0) ~ .', table, family='logit', warmup=10**6)",
    "groups": "pr.regress('y ~ x0 + (x1 | g)', table | {'g': np.arange(3000) % 500}, warmup=10**6)",
    "horseshoe": "pr.regress('y ~ .', table, prior=pr.Horseshoe(), chains=400, warmup=10**6)",
    "enumeration": "pr.select('y ~ .', table, method='enumerate')",
    "selection": "pr.select('y ~ .', table, chains=400, warmup=10**6)",
    "imputation": "pr.impute(table | {'z': np.r_[np.nan, rng.random(2999)]}, sweeps=10**6)",
}
PRELUDE = """
import numpy as np, priory as pr
rng = np.random.default_rng(0)
table = {name: rng.normal(size=3000) for name in ["y", *(f"x{k}" for k in range(32))]}
"""


def run(code, **environment):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(code)]
    done = subprocess.run(
        command,
        capture_output=True,
        text=True,
        timeout=120,
        env=os.environ | environment,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.parametrize("method", [pytest.param("fork", marks=on_posix), "spawn"])
def test_children_neither_hang_nor_repeat(method):
    found = run(f"""
        import multiprocessing
        pr.set_num_threads(2)
        draw = pr.Gamma(2, rate=1).sample
        draw(), draw(10**6)
        with multiprocessing.get_context("{method}").Pool(2, maxtasksperchild=1) as pool:
            print(*(draws[0] for draws in pool.map(draw, [10**6] * 4, 1)), draw(10**6)[0])
    """)
    assert len(set(found)) == 5


def test_joblib_workers_give_the_same_fit():
    fits = joblib.Parallel(2)(
        joblib.delayed(pr.regress)("y ~ a", TABLE, rng=seed) for seed in (1, None, None)
    )
    np.testing.assert_array_equal(fits[0].coef_draws, pr.regress("y ~ a", TABLE, rng=1).coef_draws)
    assert fits[1]["a"][0, 0] != fits[2]["a"][0, 0]


@pytest.mark.parametrize("kind", MAKERS)
def test_threads_do_not_change_a_fit(kind, threads):
    expected = fitted(kind).summary()
    threads(3 if pr.get_num_threads() == 1 else 1)
    assert MAKERS[kind](rng=0).summary().equals(expected)


def test_objects_can_be_shared_between_threads():
    dist, fit, generator = (
        pr.Beta(np.arange(1, 50_000), 7),
        fitted("logit"),
        np.random.default_rng(0),
    )

    def work(_):
        return dist.ppf(0.3).sum(), fit.predict(TABLE).mean().sum(), dist.sample(rng=generator)[0]

    with ThreadPoolExecutor(6) as pool:
        assert [len(set(column)) for column in zip(*pool.map(work, range(24)), strict=True)] == [
            1,
            1,
            24,
        ]


def test_the_environment_sets_the_threads():
    code = "print(pr.get_num_threads())"
    assert run(code, PRIORY_NUM_THREADS="5", OMP_NUM_THREADS="3") == ["5"]
    assert run(code, PRIORY_NUM_THREADS="", OMP_NUM_THREADS="3") == ["3"]


@on_posix
@pytest.mark.parametrize("work", ENDLESS)
def test_an_interrupt_stops_work_and_leaves_the_library_usable(work):
    found = run(f"""
        import signal
        pr.regress("y ~ x0", table)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.7)
        try:
            {ENDLESS[work]}
        except KeyboardInterrupt:
            print("stopped", pr.Beta(np.ones(10**5), 1).median().sum().round())
    """)
    assert found == ["stopped", "50000.0"]


@on_posix
@pytest.mark.parametrize("progress", [True, False])
def test_long_work_shows_a_bar_on_a_terminal(progress):
    found = run(f"""
        import io, signal, sys
        pr.regress("y ~ x0", table)
        terminal = sys.stderr = io.StringIO()
        terminal.isatty = lambda: True
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.alarm(4)
        try:
            {ENDLESS["family"][:-1]}, progress={progress})
        except KeyboardInterrupt:
            print("Priory" in terminal.getvalue())
    """)
    assert found == [str(progress)]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_requests_past_a_memory_cap_raise():
    found = run("""
        import resource
        fit = pr.regress("y ~ .", table)
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 2**29,) * 2)
        levels = table | {"g": np.arange(3000) // 2, "h": np.arange(3000) % 1000}
        for request in [
            lambda: pr.Normal(0, sd=1).sample(10**9),
            lambda: pr.Normal(0, sd=1).sample((10**10, 10**10)),
            lambda: pr.Beta(np.ones((30_000, 1)), 1).cdf(np.zeros(30_000)),
            lambda: pr.Wishart(400, scale=np.eye(300)).sample(10**4),
            lambda: pr.regress("y ~ .", table, draws=10**7),
            lambda: pr.regress("y ~ x0 + (1 | g)", levels, draws=10**5),
            lambda: pr.regress("y ~ C(h)", levels, by="g"),
            lambda: pr.regress("y ~ .", table, prior=pr.Horseshoe(), draws=10**7),
            lambda: pr.select("y ~ .", table, draws=10**7),
            lambda: pr.impute(table, m=10_000),
            lambda: fit.predict(table).sample(10**6),
        ]:
            try:
                request()
            except MemoryError:
                print("refused")
        print(fit.n)
    """)
    assert found == ["refused"] * 11 + ["3000"]
