"""Plots of fits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from priory._typing import Seed, Table
from priory.plot import _style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from priory._regression.fit import Fit

MAX_ROWS = 200
MAX_TRACES = 10


def _label_rows(ax: Axes, names: Sequence[str]) -> None:
    ax.set_yticks(range(len(names)), [_style.plain(name) for name in names])
    ax.set_ylim(len(names) - 0.5, -0.5)


def coefficients(
    fits: Fit | Mapping[Any, Fit],
    *,
    names: Sequence[str] | None = None,
    prob: float = 0.95,
    ax: Axes | None = None,
) -> Axes:
    """Plot each coefficient's mean, its 50% interval, and its wider interval.

    Args:
        fits: A fit, or several by label to set side by side.
        names: The parameters to show. By default they are the coefficients.
        prob: The probability that the wider interval holds.
        ax: The axes to draw on.
    """
    labelled = fits if isinstance(fits, Mapping) else {None: fits}
    names = list(
        dict.fromkeys(name for fit in labelled.values() for name in fit.names)
        if names is None
        else names
    )
    if not 0 < len(names) * len(labelled) <= MAX_ROWS:
        raise ValueError(f"a plot can show from 1 to {MAX_ROWS} intervals; choose some with names=")
    for name in (name for name in names if not any(name in fit for fit in labelled.values())):
        raise KeyError(f"there is no parameter {name!r}")
    ax = _style.axes(ax, 1.4 + len(names) * (0.18 + 0.14 * len(labelled)))
    ax.axvline(0, color="0.6", linewidth=0.8, zorder=0)
    for k, (label, fit) in enumerate(labelled.items()):
        rows = [row for row, name in enumerate(names) if name in fit]
        levels = [(1 - prob) / 2, 0.25, 0.75, (1 + prob) / 2]
        low, lower, upper, high = np.reshape(
            [np.quantile(fit[names[row]], levels) for row in rows], (-1, 4)
        ).T
        y, colour = np.add(rows, 0.7 * ((k + 0.5) / len(labelled) - 0.5)), _style.line(k)["color"]
        ax.hlines(y, low, high, color=colour, linewidth=1.2)
        ax.hlines(y, lower, upper, color=colour, linewidth=3.5)
        marker = _style.MARKERS[k % len(_style.MARKERS)]
        ax.plot(
            [fit[names[row]].mean() for row in rows],
            y,
            marker,
            color=colour,
            markerfacecolor="white",
            label=_style.plain(label),
        )
    _label_rows(ax, names)
    ax.set_xlabel(f"posterior mean, with 50% and {100 * prob:g}% intervals")
    if isinstance(fits, Mapping):
        ax.legend(frameon=False, fontsize="small")
    return ax


def trace(fit: Fit, *, names: Sequence[str] | None = None, ax: Any = None) -> Any:
    """Plot each chain's draws in order, with axes for each parameter, and return an array of them.

    Args:
        fit: The fit.
        names: The parameters to show. By default they are the first ten, or as many as `ax` has.
        ax: Axes for each parameter.
    """
    names = list(names or fit.parameters[: MAX_TRACES if ax is None else np.size(ax)])
    if ax is None:
        size = (6.8, 0.8 + 1.15 * len(names))
        ax = _style.pyplot().subplots(
            len(names), sharex=True, figsize=size, layout="constrained", squeeze=False
        )[1][:, 0]
    panels = np.ravel(ax)
    if len(panels) < len(names):
        raise ValueError(f"{len(names)} parameters need as many axes, but ax has {len(panels)}")
    for name, panel in zip(names, panels, strict=False):
        for chain, draws in enumerate(fit[name][:8]):
            steps = np.arange(0, len(draws), len(draws) // 2001 + 1)
            panel.plot(
                steps,
                draws[steps],
                linewidth=0.5,
                alpha=0.8,
                label=f"chain {chain + 1}",
                **_style.line(chain),
            )
        panel.set_title(_style.plain(name), loc="left", fontsize="medium")
        panel.set_ylabel("value")
        panel.margins(x=0)
    panels[len(names) - 1].set_xlabel("draw")
    legend = panels[0].legend(
        loc="lower right",
        bbox_to_anchor=(1, 1),
        borderaxespad=0,
        ncols=4,
        frameon=False,
        fontsize="small",
    )
    for handle in legend.get_lines():
        handle.set_linewidth(1.5)
    return ax


def predictive(
    fit: Fit,
    *,
    data: Table = None,
    replicates: int = 40,
    rng: Seed = 0,
    ax: Axes | None = None,
    **keywords: Any,
) -> Axes:
    """Plot the responses' distribution beside those of data sets that the fit simulates.

    Args:
        fit: The fit.
        data: The fitted rows, for a fit that was saved, pickled or streamed.
        replicates: The number of simulated data sets.
        rng: The seed for them.
        ax: The axes to draw on.
        **keywords: `X=` and `y=` in place of a table, and any role that was an array.
    """
    rows = fit._rows(data, **keywords)
    simulated, ax = fit._replicates(rows, replicates, rng), _style.axes(ax)
    levels = (np.arange(min(len(rows.response), 400)) + 1) / min(len(rows.response), 400)
    curves = np.quantile(
        np.vstack([simulated, rows.response]), np.append(0, levels), axis=1, method="inverted_cdf"
    )
    ax.step(curves[:, :-1], np.append(0, levels), where="post", color="0.65", linewidth=0.6)[
        0
    ].set_label("simulated")
    ax.step(
        curves[:, -1],
        np.append(0, levels),
        where="post",
        color=_style.COLOURS[0],
        linewidth=2.2,
        label="observed",
    )
    low, high = np.quantile(np.append(simulated, rows.response), [0.002, 0.998])
    low, high = min(low, curves[0, -1]), max(high, curves[-1, -1])
    ax.set_xlim(low - 0.03 * (high - low or 1), high + 0.03 * (high - low or 1))
    ax.set(xlabel=_style.plain(rows.response_name), ylabel="share of rows up to this value")
    ax.legend(frameon=False, loc="lower right")
    return ax


def inclusion(selection: Any, *, top: int = 30, ax: Axes | None = None) -> Axes:
    """Plot the terms that are most likely to belong in the model.

    Args:
        selection: The result of `select`.
        top: The most terms to show.
        ax: The axes to draw on.
    """
    if not hasattr(selection, "inclusion"):
        raise TypeError(f"inclusion takes the result of select, not a {type(selection).__name__}")
    chances = selection.inclusion.sort_values(ascending=False, kind="stable").head(top)
    ax = _style.axes(ax, 1.2 + 0.24 * len(chances))
    ax.barh(range(len(chances)), chances.to_numpy(), color=_style.COLOURS[0], height=0.7)
    ax.axvline(0.5, color="0.6", linewidth=0.8, linestyle="--")
    _label_rows(ax, list(chances.index))
    ax.set(xlim=(0, 1), xlabel="posterior probability of inclusion")
    return ax
