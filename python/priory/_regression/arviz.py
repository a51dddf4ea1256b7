"""Hands draws to ArviZ, whose `from_dict` differs between 0.x and 1.x."""

from __future__ import annotations

from typing import Any

from priory._extras import require
from priory._regression.fit import Block
from priory._regression.rows import Rows
from priory._typing import Array


def convert(blocks: list[Block], rows: Rows | None, log_likelihood: Array | None) -> Any:
    """Give an InferenceData or a DataTree, with a variable for each parameter."""
    arviz = require("arviz", "arviz")
    is_tree = int(arviz.__version__.partition(".")[0]) >= 1

    def variable(name: str) -> str:
        # A slash would make a path in a DataTree, and a variable cannot share a dimension's name.
        name = name.replace("/", "÷") if is_tree else name
        return f"I({name})" if name in ("chain", "draw", "row") else name

    groups = {
        "posterior": {
            variable(name): block.draws[:, :, k]
            for block in blocks[:2]
            for k, name in enumerate(block.names)
        }
    }
    dims: dict[str, list[str]] = {}
    coords: dict[str, Any] = {}
    for block in blocks[2:]:
        # A group term's deviations make one variable, with a coordinate for the levels.
        stem = block.names[0][: block.names[0].index("[", block.names[0].index("|"))]
        groups["posterior"][variable(stem)] = block.draws
        dims[variable(stem)] = [f"{variable(stem)}_level"]
        coords[f"{variable(stem)}_level"] = [name[len(stem) + 1 : -1] for name in block.names]
    if rows is not None:
        response = variable(rows.response_name)
        groups["observed_data"], dims[response] = {response: rows.response.copy()}, ["row"]
        if log_likelihood is not None:
            groups["log_likelihood"] = {response: log_likelihood}
    return (
        arviz.from_dict(groups, dims=dims, coords=coords)
        if is_tree
        else arviz.from_dict(**groups, dims=dims, coords=coords)
    )
