"""Every example in the README, the docs and the docstrings, and the demo."""

import doctest
import importlib
import pkgutil
import re
import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import priory as pr

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|pycon)\n(.*?)^```", re.DOTALL | re.MULTILINE)
MODULES = [module.name for module in pkgutil.walk_packages(pr.__path__, "priory.")]
COUNTRIES = ROOT / "examples" / "simulated_countries.csv"


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_pages(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names, runner = {}, doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    for kind, code in BLOCK.findall(page.read_text("utf-8")):
        if kind == "python":
            exec(code, names)
        else:
            test = doctest.DocTestParser().get_doctest(code, names, page.name, str(page), 0)
            assert runner.run(test, clear_globs=False).failed == 0
            names = test.globs
    plt.close("all")


def test_docstrings():
    modules = map(importlib.import_module, MODULES)
    results = [doctest.testmod(module, extraglobs={"pr": pr, "np": np}) for module in modules]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > 40


def test_the_reference_lists_every_public_name():
    listed = re.findall(
        r"^::: priory\.(\w+)", (ROOT / "docs/reference.md").read_text("utf-8"), re.M
    )
    assert set(pr.__all__) - set(listed) == {"__version__"}


@pytest.fixture
def demo(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["demo.py", *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / "demo.py"), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_the_demo(demo):
    assert "0.47869 to 0.51436" in demo()


def test_the_demo_on_files_from_spreadsheets(demo, tmp_path):
    path, formula, text = (
        tmp_path / "own.csv",
        "support ~ foreign_born + spending",
        COUNTRIES.read_text(),
    )
    expected = demo(COUNTRIES, formula)
    path.write_text("\ufeff" + text.replace(",", ", ") + ",,\n\n", "utf-8", newline="\r\n")
    assert demo(path, formula) == expected
    pd.read_csv(COUNTRIES).to_csv(path, sep=";", decimal=",", index=False)
    assert demo(path, formula, "--sep", ";", "--decimal", ",") == expected
    for content, arguments, message in [
        (path.read_text(), [], "more cells.*\n.*--sep ','"),
        (text.replace(",", ";"), [], "separator that it uses"),
        (path.read_text(), ["--sep", ";"], "looks like numbers"),
        ("A title,,\n" + text, [], "no column 'support'.*'A title'"),
        (text + "3.1,,\n", [], "missing value in row 17"),
        (text.replace(".", ","), [], "more cells"),
    ]:
        path.write_text(content)
        with pytest.raises(SystemExit, match=message):
            demo(path, formula, *arguments)
