"""Saving, loading and pickling."""

import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fits import MAKERS, TABLE, fitted
from numpy.testing import assert_allclose, assert_array_equal

import priory as pr

RELEASED = sorted(Path(__file__).with_name("files").glob("format*/*.priory"))


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return target


@pytest.fixture
def saved(tmp_path):
    pr.save(fitted("linear"), tmp_path / "fit.priory")
    return tmp_path / "fit.priory"


@pytest.mark.parametrize("kind", MAKERS)
def test_a_fit_comes_back_whole_and_without_its_rows(kind, tmp_path):
    fit, path = fitted(kind), tmp_path / "fit.priory"
    pr.save(fit, path)
    for content in (path.read_bytes(), pickle.dumps(fit)):
        assert TABLE["b"][5].tobytes() not in content
    for other in (pr.load(path), pickle.loads(pickle.dumps(fit))):
        assert repr(other) == repr(fit)
        pd.testing.assert_frame_equal(other.summary(), fit.summary(), check_exact=True)
        assert_array_equal(other.predict(TABLE).interval(), fit.predict(TABLE).interval())


@pytest.mark.parametrize("kind", ["linear", "logit", "ordinal"])
def test_a_loaded_fit_takes_its_rows_again(kind, tmp_path):
    pr.save(fitted(kind), tmp_path / "fit")
    loaded = pr.load(tmp_path / "fit")
    with pytest.raises(ValueError, match="pass data="):
        loaded.loo()
    with pytest.raises(ValueError, match="not the 90"):
        loaded.loo(TABLE.assign(a=-TABLE["a"]))
    assert loaded.loo(TABLE[::-1]).elpd == pytest.approx(fitted(kind).loo().elpd)


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_files_of_every_format_open(path):
    from files.write import figures

    expected = json.loads(path.with_name("figures.json").read_text())[path.stem]
    assert_allclose(figures(pr.load(path)), expected, 1e-9, 1e-12)


def test_the_current_format_has_files(saved):
    version = json.loads(zipfile.Path(saved, "priory.json").read_text())["format"]
    assert f"format{version}" in {path.parent.name for path in RELEASED}


@pytest.mark.parametrize(
    "labels",
    [
        pd.date_range("2020", periods=2, tz="UTC"),
        ["é/1", "\0"],
        [2**62 + 1, -1],
        [0.5, np.inf],
        [True, False],
    ],
)
def test_labels_survive(labels, tmp_path):
    table = TABLE.assign(key=pd.Index(labels)[TABLE["half"]])
    for by in ("key", ["key", "g"]):
        stats = pr.SufficientStats("y ~ a", table, by=by)
        pr.save(stats, tmp_path / "stats")
        assert pr.load(tmp_path / "stats").update(table).groups == stats.groups


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match=r"No space.*fit\.priory"):
        pr.save(pr.Beta(1, 1), saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_damaged_files_are_named(saved):
    content = saved.read_bytes()
    flipped = bytearray(content)
    flipped[len(content) // 2] ^= 1
    for damaged in (b"", content[:-1], content[: len(content) // 2], flipped, pickle.dumps(1)):
        saved.write_bytes(damaged)
        with pytest.raises(ValueError, match=r"fit\.priory is truncated, corrupt"):
            pr.load(saved)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"format": 1', b'"format": 99', "newer Priory"),
        (b'"LinearFit"', b'"Path"', "corrupt"),
        (b"scale(a)", b"print(a)", "calls print"),
        (b"(4, 1000, 5), }     ", b"(4, 10000000000, 5)}", "not the array"),
        (b"'<f8'", b"'|O8'", "corrupt"),
    ],
)
def test_a_file_cannot_ask_for_code_or_memory(saved, old, new, message):
    path = rewritten(saved, saved.with_name("edited"), lambda _, content: content.replace(old, new))
    with pytest.raises(ValueError, match=message):
        pr.load(path)
