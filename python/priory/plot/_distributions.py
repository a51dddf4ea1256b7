"""Plots of distributions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from priory._distributions.beta import Beta
from priory._distributions.categorical import Categorical
from priory._distributions.conjugate import Conjugate
from priory._distributions.counts import Discrete
from priory._distributions.gamma import Gamma, InverseGamma
from priory._distributions.normal import Normal
from priory._distributions.normal_inverse_gamma import NormalInverseGamma
from priory._distributions.univariate import Univariate
from priory._typing import Array
from priory.plot import _style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_CURVES = 24
# The prior whose density is constant, which data turn into their normalised likelihood.
_FLAT: dict[type, Any] = {
    Beta: Beta(1, 1),
    Gamma: Gamma._improper(1.0, 0.0),
    InverseGamma: InverseGamma._improper(-1.0, 0.0),
    Normal: Normal.jeffreys(),
    NormalInverseGamma: NormalInverseGamma.jeffreys(),
}
_QUANTITIES = {Beta: "proportion", Gamma: "rate", InverseGamma: "variance"}


def _bulk(dist: Univariate) -> tuple[float, float]:
    """Give the range that holds nearly all the mass, less any tail that would dwarf the rest."""
    low, lower, upper, high = np.clip(dist.ppf([1e-4, 0.1, 0.9, 1 - 1e-4]), -1e300, 1e300)
    reach = 2 * (upper - lower)
    return max(low, lower - reach), min(high, upper + reach)


def _curve(dist: Any, span: tuple[float, float], marks: Sequence[float]) -> tuple[Array, Array]:
    x = np.concatenate([np.linspace(*span, 400), np.linspace(*_bulk(dist), 400), marks])
    x = np.unique(np.round(x) if isinstance(dist, Discrete) else x)
    x = x[(x >= span[0]) & (x <= span[1])]
    y = dist.pmf(x) if isinstance(dist, Discrete) else dist.pdf(x)
    return x[np.isfinite(y)], y[np.isfinite(y)]


def _draw(
    ax: Axes,
    curves: list[tuple[str, Any, int]],
    span: tuple[float, float],
    above: float | None = None,
    below: float | None = None,
) -> None:
    top = 0.0
    for label, dist, style in curves:
        x, y = _curve(dist, span, [mark for mark in (above, below) if mark is not None])
        step: Any = "mid" if isinstance(dist, Discrete) else None
        ax.plot(
            x,
            y,
            label=_style.plain(label),
            drawstyle="steps-mid" if step else "default",
            # Broken lines go on top, so that curves which coincide both show.
            zorder=2 + style / 100,
            **_style.line(style),
        )
        tails = (
            []
            if above is None
            else [(f"P(> {above:g}) = {dist.sf(above):.3g}", x > above if step else x >= above)]
        )
        tails += [] if below is None else [(f"P(≤ {below:g}) = {dist.cdf(below):.3g}", x <= below)]
        for text, where in tails:
            colour, hatch = _style.line(style)["color"], _style.HATCHES[style % len(_style.HATCHES)]
            ax.fill_between(
                x,
                y,
                where=list(where),
                step=step,
                label=text,
                facecolor=(colour, 0.15),
                edgecolor=colour,
                hatch=hatch,
                linewidth=0,
            )
        # A pole at the edge of the support would flatten everything else.
        has_pole = not step and np.isinf(dist.pdf(dist.ppf([0, 1]))).any()
        top = max(
            top, y[len(y) // 50 : -len(y) // 50].max(initial=0) if has_pole else y.max(initial=0)
        )
    ax.set(
        xlim=span if span[0] < span[1] else None,
        ylim=(0, (1.1 + 0.09 * min(len(ax.get_legend_handles_labels()[1]), 5)) * top or None),
    )
    ax.set_ylabel(
        "probability" if all(isinstance(dist, Discrete) for _, dist, _ in curves) else "density"
    )
    ax.legend(frameon=False, loc="best", fontsize="small")


def _span(dists: Sequence[Univariate]) -> tuple[float, float]:
    lows, highs = zip(*map(_bulk, dists), strict=True)
    return min(lows), max(highs)


def density(
    *dists: Any, above: float | None = None, below: float | None = None, ax: Axes | None = None
) -> Axes:
    """Plot densities where their mass is, and shade a tail.

    Args:
        *dists: Distributions on the line, small batches of them, or a dict of them by label.
        above: Shade the probability above this value.
        below: Shade the probability up to this value.
        ax: The axes to draw on.
    """
    labelled = [
        pair
        for each in dists
        for pair in (each.items() if isinstance(each, Mapping) else [(None, each)])
    ]
    curves: list[tuple[str, Any, int]] = []
    for label, dist in labelled:
        if not isinstance(dist, Univariate):
            raise TypeError(
                f"density takes distributions on the line, not a {type(dist).__name__}; "
                "try its marginal()"
            )
        if len(curves) + np.prod(dist.batch_shape) > MAX_CURVES:
            raise ValueError(f"a plot can show {MAX_CURVES} densities; index the batch first")
        for place in np.ndindex(dist.batch_shape):
            own = dist[place]
            curves.append(
                (repr(own) if label is None else f"{label}{list(place) or ''}", own, len(curves))
            )
    if not curves:
        raise TypeError("density needs at least one distribution")
    ax = _style.axes(ax)
    _draw(ax, curves, _span([dist for _, dist, _ in curves]), above, below)
    ax.set_xlabel("value")
    return ax


def update(prior: Conjugate, /, *observations: Any, ax: Axes | None = None, **data: Any) -> Axes:
    """Plot a prior, the likelihood scaled to integrate to one, and the posterior.

    An improper curve is left out, and a `NormalInverseGamma` shows the mean.

    Args:
        prior: A single Categorical, Beta, Gamma, InverseGamma, Normal or NormalInverseGamma.
        *observations: Observations, as `update` takes them.
        ax: The axes to draw on.
        **data: Summaries, as `update` takes them.
    """
    if isinstance(prior, Categorical):
        flat = Categorical(dict.fromkeys(prior.names, 1 / len(prior.names)))
    elif (flat := _FLAT.get(type(prior))) is None:  # type: ignore[assignment]
        raise TypeError(
            f"there is no update plot of a {type(prior).__name__}; "
            "plot the density of its marginal()"
        )
    stages: dict[str, Any] = {"prior": prior, "likelihood": flat.update(*observations, **data)}
    stages["posterior"] = prior.update(*observations, **data)  # type: ignore[attr-defined]
    stages["posterior"]._batch.require_proper()
    if stages["posterior"].batch_shape:
        raise ValueError(
            "the update plot shows one distribution, but the prior or the data are a batch"
        )
    ax = _style.axes(ax)
    if isinstance(prior, Categorical):
        places = np.arange(len(prior.names))
        for k, (label, dist) in enumerate(stages.items()):
            ax.bar(
                places + 0.27 * (k - 1),
                dist.probs,
                0.27,
                label=label,
                facecolor=(_style.COLOURS[2 - k], 0.2 + 0.4 * k),
                hatch=("...", "////", "")[k],
                edgecolor="black",
            )
        ax.set_xticks(places, [_style.plain(name) for name in prior.names])
        ax.set(xlabel="hypothesis", ylabel="probability")
        ax.legend(frameon=False)
        return ax
    shown = {
        label: dist.marginal("mean") if isinstance(dist, NormalInverseGamma) else dist
        for label, dist in stages.items()
        if dist.is_proper
    }
    low, high = _bulk(shown["posterior"])
    # A vague curve is drawn only across the range that the others need.
    span = _span([dist for dist in shown.values() if np.ptp(_bulk(dist)) <= 6 * (high - low)])
    _draw(
        ax,
        [
            (label, dist, ["posterior", "likelihood", "prior"].index(label))
            for label, dist in shown.items()
        ],
        span,
    )
    ax.set_xlabel(_QUANTITIES.get(type(prior), "mean"))
    return ax
