"""The last digits of the distribution functions, and their behaviour at any parameters."""

import accuracy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import priory as pr
from priory import _core

POSITIVE = st.floats(min_value=0, exclude_min=True, allow_infinity=False)
SHAPES = st.floats(-2, 10).map(lambda power: 10**power)
FAMILIES = st.sampled_from(list(accuracy.FAMILIES.values()))


@pytest.mark.parametrize("count", [50, pytest.param(3000, marks=pytest.mark.long)])
@pytest.mark.parametrize("family", accuracy.FAMILIES)
def test_errors_are_a_few_roundings(family, count):
    cases = list(accuracy.cases(family, count, seed=count))
    assert len(cases) > 3 * count
    # The fastest comes last, and stays in force.
    for name in reversed(_core.instruction_sets()):
        _core.set_instruction_set(name)
        errors = [accuracy.error(*case) for case in cases]
        assert max(errors) <= 8, (name, cases[np.argmax(errors)])


@pytest.mark.parametrize("shape", [10, 13, 16])
def test_the_corner_of_the_uniform_expansion(shape, instruction_set):
    dist = pr.Gamma(shape, rate=1)
    cases = accuracy.cases_at(dist, dist.cdf(0.302 * shape), upper=False, stretch=1)
    assert max(accuracy.error(dist, *case) for case in cases) <= 4


@given(FAMILIES, POSITIVE, POSITIVE, POSITIVE, st.lists(st.floats(0, 1), max_size=20))
def test_any_parameters_give_answers(make, a, b, scale, levels):
    dist = make(a, b, scale)
    # Levels that differ by a few roundings may swap their last bits.
    x = dist.ppf(np.unique(np.float32([0, 1e-30, 0.5, 1, *levels])))
    assert (x[1:] >= x[:-1]).all()
    lower, upper = dist.cdf(x), dist.sf(x)
    assert (lower >= 0).all()
    np.testing.assert_allclose(lower + upper, 1, 0, 1e-15)
    assert not np.isnan([dist.logpdf(x), dist.logcdf(x), dist.logsf(x)]).any()
    assert not np.isnan([*dist.hdi(), *dist.sample(9, rng=0)]).any()


@given(FAMILIES, SHAPES, SHAPES, st.floats(-200, -0.31))
def test_quantiles_invert_the_tails(make, a, b, power):
    dist, level = make(a, b, 1), 10**power
    for inverse, tail in ((dist.ppf, dist.cdf), (dist.isf, dist.sf)):
        x = inverse(level)
        if 1e-300 < abs(x) < 1e300:
            bounds = tail([x * (1 - 1e-14), x * (1 + 1e-14)])
            assert bounds.min() * (1 - 1e-11) <= level <= bounds.max() * (1 + 1e-11)


def test_no_answer_depends_on_its_neighbours(instruction_set):
    rng = np.random.default_rng(0)
    a, b = 10 ** rng.uniform(-3, 12, (2, 3000))
    levels, order = 10 ** -rng.exponential(3, 3000), rng.permutation(3000)
    for make in accuracy.FAMILIES.values():
        dist, shuffled = make(a, b, 1), make(a[order], b[order], 1)
        x = dist.ppf(levels)
        np.testing.assert_array_equal(shuffled.ppf(levels[order]), x[order])
        np.testing.assert_array_equal(shuffled.logsf(x[order]), dist.logsf(x)[order])


@pytest.mark.parametrize(
    "dist",
    [
        pr.Gamma(1e8, rate=1),
        pr.Beta(1e-3, 1e9),
        pr.HalfStudentT(2.5, scale=3),
        pr.BetaBinomial(50, alpha=2, beta=9),
        pr.NegativeBinomial(3, mu=1e6),
    ],
    ids=repr,
)
def test_crosscheck_agrees_with_its_reference(dist):
    table = pr.crosscheck(dist)
    assert len(table) >= 8
    assert table["priory_error"].max() < 1e-10
