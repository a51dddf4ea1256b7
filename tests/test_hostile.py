"""Whatever is passed, the outcome is an answer or a clear error."""

import json
import warnings
import zipfile
from contextlib import contextmanager

import numpy as np
import pytest
from fits import MAKERS, TABLE, fitted
from hypothesis import given, settings
from hypothesis import strategies as st
from members import EVERY
from test_files import rewritten

import priory as pr

EXTREMES = [0, 1, -1, 2, 0.5, 5e-324, 1e-300, 1e-20, 1e20, 1e300, -1e300, 1.7e308, np.inf, np.nan]
NUMBERS = st.sampled_from(EXTREMES) | st.floats(-10, 10)
VALUES = (
    NUMBERS
    | st.lists(NUMBERS, max_size=3)
    | st.sampled_from(
        [
            None,
            True,
            "a",
            b"1",
            1j,
            10**400,
            {},
            [[1], [1, 2]],
            np.ones((2, 0)),
            np.eye(3),
            ...,
            np.datetime64("2020"),
        ]
    )
)
KEYWORDS = """successes trials count exposure mean sd n known_sd known_mean sum_squares counts codes
    cov scatter known_cov likelihood axis"""
TOKENS = """a b g w y 1 0 2 . + - * / : ^ ** ( ) | ~ , ` ' = I( C( log( poly( bs( scale( levels= [ ]
    1e999 'p' Treatment("""
FAMILIES = "normal logit probit ordinal_logit poisson negative_binomial student_t"


@contextmanager
def answer_or_error():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pr.ConvergenceWarning)
        warnings.simplefilter("ignore", pr.PriorConflictWarning)
        try:
            yield
        except (ValueError, TypeError, KeyError, MemoryError) as error:
            message = str(error)
        else:
            return
    assert len(message) > 10
    assert "internal" not in message


@settings(max_examples=3000)
@given(st.sampled_from(EVERY), st.data())
def test_methods_of_distributions(dist, data):
    names = [name for name in dir(dist) if name[0] != "_" and callable(getattr(dist, name))]
    method = getattr(dist, data.draw(st.sampled_from(names)))
    keywords = st.dictionaries(st.sampled_from(KEYWORDS.split()), VALUES, max_size=3)
    takes_data = method.__name__ in (
        "update",
        "log_evidence",
        "predictive",
        "empirical",
        "from_moments",
    )
    arguments = data.draw(st.lists(VALUES, max_size=1 if takes_data else 2))
    with answer_or_error():
        repr(method(*arguments, **data.draw(keywords) if takes_data else {}))


@settings(max_examples=300)
@given(st.lists(st.sampled_from([x for x in EXTREMES if 0 < x < np.inf]), min_size=4, max_size=4))
def test_comparisons(shapes):
    for make in (pr.Beta, lambda a, b: pr.Gamma(a, rate=b), lambda a, b: pr.StudentT(a, scale=b)):
        with answer_or_error():
            assert (
                0
                <= pr.compare(control=make(*shapes[:2]), treatment=make(*shapes[2:])).prob_better
                <= 1
            )


@settings(max_examples=2000)
@given(st.lists(st.sampled_from(TOKENS.split()), max_size=9).map(" ".join) | st.text(max_size=9))
def test_formulas_and_statements(text):
    with answer_or_error():
        assert np.isfinite(pr.regress(f"y ~ {text}", TABLE, draws=4, warmup=4).coef_draws).all()
    with answer_or_error():
        assert 0 <= fitted("linear").prob(f"{text} > b") <= 1


@settings(max_examples=600)
@given(
    st.lists(
        st.tuples(NUMBERS, NUMBERS, NUMBERS).filter(lambda row: np.isfinite(row).all()), max_size=7
    ),
    st.sampled_from(FAMILIES.split()),
    st.sampled_from(["y ~ a", "y ~ a * b", "y ~ 0 + a", "y ~ a + (1 | b)"]),
    st.sampled_from([None, pr.Normal(0, sd=1), pr.Normal(1e100, sd=1e-100), pr.Horseshoe()]),
)
def test_fits_to_extreme_rows(rows, family, formula, prior):
    table = dict(zip("yab", np.reshape(rows, (-1, 3)).T, strict=True))
    size = {"chains": 1, "draws": 8, "rng": 0}
    for fit in (
        lambda: pr.regress(formula, table, family=family, prior=prior, warmup=10, **size),
        lambda: pr.regress(formula, table, prior=prior, warmup=10, **size),
        lambda: pr.select(formula, table, **size),
    ):
        with answer_or_error():
            result = fit()
            assert not np.isnan(result.coef_draws).any()
            result.summary(), result.predict(table).interval(), result.loo()


def leaves(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from leaves(child)


@pytest.mark.parametrize("kind", MAKERS)
def test_edited_files(kind, tmp_path):
    rng, source = np.random.default_rng(0), tmp_path / "fit"
    with warnings.catch_warnings(action="ignore"):
        pr.save(MAKERS[kind](chains=2, draws=6, rng=0), source)
    text = zipfile.Path(source, "priory.json").read_text()
    replacements = [
        None,
        -1,
        0,
        3,
        10**12,
        1e308,
        "",
        "a",
        [],
        [[]],
        {"array": 0},
        {"float": "nan"},
    ]
    for _ in range(150):
        manifest = json.loads(text)
        places = list(leaves(manifest))
        node, key = places[rng.integers(len(places))]
        node[key] = replacements[rng.integers(len(replacements))]
        edited = json.dumps(manifest)
        path = rewritten(
            source,
            tmp_path / "edited",
            lambda name, old, new=edited: new if name == "priory.json" else old,
        )
        with answer_or_error():
            loaded = pr.load(path)
            repr(loaded), loaded.summary(), loaded.predict(TABLE[:3]).interval()
