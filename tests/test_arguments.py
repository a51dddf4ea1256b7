"""What distributions take as arguments, and what they refuse."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import priory as pr

KINDS = {
    "list": list,
    "tuple": tuple,
    "int8": lambda x: np.array(x, np.int8),
    "float16": lambda x: np.array(x, np.float16),
    "float32": lambda x: np.array(x, np.float32),
    "big-endian": lambda x: np.array(x, ">f8"),
    "strided": lambda x: np.repeat(np.array(x, float), 3)[::3],
    "reversed": lambda x: np.array(x[::-1], float)[::-1],
    "unaligned": lambda x: np.frombuffer(b"\0" + np.array(x, float).tobytes(), float, offset=1),
    "masked": np.ma.array,
    "pandas": pd.Series,
    "nullable": lambda x: pd.Series(x, dtype="Int64"),
    "pandas on arrow": lambda x: pd.Series(x, dtype="double[pyarrow]"),
    "polars": pl.Series,
    "arrow": pa.array,
    "chunked": lambda x: pa.chunked_array([x[:1], x[1:]]),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_column_gives_the_same_answer(kind):
    found = pr.Beta(KINDS[kind]([1, 2, 30]), 4).update(successes=KINDS[kind]([0, 5, 9]), trials=9)
    assert_array_equal(
        found.ppf(0.3), [pr.Beta(a, b).ppf(0.3) for a, b in [(1, 13), (7, 8), (39, 4)]]
    )


@pytest.mark.parametrize(
    "gapped",
    [
        [1, np.nan],
        [1, None],
        np.ma.array([1, 2], mask=[0, 1]),
        pd.Series([1, None], dtype="Int64"),
        pl.Series([1, None]),
        pa.array([1, None]),
    ],
    ids=lambda value: type(value).__module__,
)
def test_gaps_are_refused_with_their_position(gapped):
    with pytest.raises(ValueError, match=r"successes.*position 1"):
        pr.Beta(1, 1).update(successes=gapped, trials=5)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: pr.Beta(1, [2, -3]), ValueError, r"beta.*-3.*position 1"),
        (lambda: pr.Beta("2", 1), TypeError, "alpha"),
        (lambda: pr.Beta(2j, 1), TypeError, "alpha"),
        (lambda: pr.Beta([1, 2], [1, 2, 3]), ValueError, "broadcast"),
        (lambda: pr.Gamma(2, 3), TypeError, "positional"),
        (lambda: pr.Gamma(2, rate=1, scale=1), TypeError, "exactly one"),
        (lambda: pr.Normal(0), TypeError, "exactly one"),
        (lambda: pr.Beta(1, 1).update(successes=7, trials=5), ValueError, "trials"),
        (lambda: pr.Beta(1, 1).update(successes=0.4, trials=5), ValueError, "whole"),
        (lambda: pr.Beta(1, 1).update([0, 1, 2]), ValueError, "position 2"),
        (lambda: pr.Beta(1, 1).update(np.ones((2, 3))), ValueError, "axis="),
        (lambda: pr.Gamma(1, rate=1).update(count=3, exposure=0), ValueError, "exposure"),
        (lambda: pr.Beta(1, 1).interval(95), ValueError, "95"),
        (lambda: pr.Beta(1, 1).sample(-1), ValueError, "size"),
        (lambda: pr.Beta.from_moments(mean=0.5, sd=0.6), ValueError, "sd"),
        (lambda: pr.Categorical([0.5, 0.6]), ValueError, "sum"),
        (lambda: pr.Categorical({"a": 1})["b"], KeyError, "'b'"),
        (lambda: pr.Wishart(4, scale=[[1, 2], [2, 1]]), ValueError, "positive definite"),
        (lambda: pr.MultivariateNormal([0, 0], cov=[[2, 1], [0, 2]]), ValueError, "symmetric"),
        (lambda: pr.Beta(pd.Series([1, 2]), pd.Series([1, 2], [1, 0])), ValueError, "index"),
    ],
)
def test_bad_input_names_its_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_arguments_broadcast_as_in_numpy():
    dist = pr.Gamma(np.arange(1, 4)[:, None], rate=[1, 2])
    assert dist.batch_shape == (3, 2)
    assert dist.cdf(np.ones((5, 1, 1)))[4, 2, 1] == pr.Gamma(3, rate=2).cdf(1)
    assert dist.sample((4, 7)).shape == (4, 7, 3, 2)
    assert dist[1:, 0] == pr.Gamma([2, 3], rate=1)
    assert pr.Beta([], 1).ppf(0.5).shape == (0,)


def test_a_later_edit_changes_nothing():
    alpha = np.array([1.0, 2.0])
    dist = pr.Beta(alpha, 2)
    alpha[:] = 50
    assert_array_equal(dist.mean(), [1 / 3, 1 / 2])
    with pytest.raises(ValueError, match="read-only"):
        dist.alpha[0] = 5
    with pytest.raises(AttributeError):
        dist.alpha = 5


def test_seeds_follow_spec_7():
    dist, generator = pr.Normal(0, sd=1), np.random.default_rng(3)
    first = dist.sample(rng=generator)
    assert first == dist.sample(rng=3) == dist.sample(rng=np.random.SeedSequence(3))
    assert len({first, dist.sample(rng=generator), dist.sample(), dist.sample()}) == 4


def test_importing_loads_only_numpy():
    code = "import sys, priory; print({'pandas', 'scipy', 'narwhals', 'tqdm'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
