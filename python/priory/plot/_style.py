"""Styles that differ in pattern as well as colour, so that plots read in greyscale."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from priory._extras import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLOURS = ("#08306b", "#d95f02", "#1b9e77", "#7570b3", "#a6761d", "#666666")
DASHES = ("-", "--", "-.", ":")
MARKERS = "osD^vP"
HATCHES = ("////", "\\\\\\\\", "xxx", "...")


def line(index: int) -> dict[str, Any]:
    """Give the style of one of several curves."""
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index % len(DASHES)]}


def pyplot() -> Any:
    """Import Matplotlib."""
    return require("matplotlib.pyplot", "plot")


def axes(ax: Axes | None, height: float = 3.8) -> Axes:
    """Give the user's axes, or new ones."""
    if ax is None:
        ax = pyplot().subplots(figsize=(6.8, height), layout="constrained")[1]
        ax.spines[["top", "right"]].set_visible(False)
    return ax


def plain(text: object) -> str:
    """Keep Matplotlib from reading a name as mathematics, or hiding it from a legend."""
    shown = str(text).replace("$", r"\$")
    return f" {shown}" if shown.startswith("_") else shown
