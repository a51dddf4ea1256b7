"""Write files of the current format: `python -m files.write`, in tests/. Keep the older ones."""

import json
import warnings
from pathlib import Path

import numpy as np
from fits import MAKERS, TABLE
from members import JOINT

import priory as pr
from priory._regression.grouped import GroupedFits
from priory._storage import FORMAT_VERSION


def figures(value):
    """Give numbers that depend on all that a file holds, and on no new draws."""
    if isinstance(value, pr.SufficientStats):
        value = pr.regress(value.update(TABLE))
    if isinstance(value, pr.Categorical | pr.NormalInverseWishart):
        return np.hstack([np.ravel(parameter) for parameter in value._stored()])
    is_drawn_later = isinstance(value, GroupedFits)
    table = (value.exact if is_drawn_later else value).summary()
    return np.hstack([table["mean"], table["sd"], value.predict(TABLE[:4]).mean().ravel()])


def main():
    warnings.simplefilter("ignore", pr.ConvergenceWarning)
    values = {
        kind.replace(" ", "_"): make(chains=2, draws=8, rng=0) for kind, make in MAKERS.items()
    }
    values["statistics"] = pr.SufficientStats("y ~ a + g", TABLE, by="half", weights="w")
    values |= {"joint": JOINT[1], "categorical": pr.Categorical({"a": 0.2, "b": 0.8})}
    folder = Path(__file__).with_name(f"format{FORMAT_VERSION}")
    folder.mkdir()
    for name, value in values.items():
        pr.save(value, folder / f"{name}.priory")
    expected = {name: figures(value).tolist() for name, value in values.items()}
    (folder / "figures.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
