"""Convergence diagnostics for any draws (Vehtari et al. 2021)."""

import math
from typing import Literal

from numpy.typing import ArrayLike

from priory import _core
from priory._typing import Floats


def _diagnose(draws: ArrayLike, kind: str) -> Floats:
    values = _core.as_floats(draws, "draws")
    if values.ndim < 2:
        raise ValueError(
            f"draws must be shaped (chain, draw, ...), but their shape is {values.shape}; "
            "for one chain, pass draws[None]"
        )
    rest = values.shape[2:]
    found = _core.diagnose(values.reshape(*values.shape[:2], math.prod(rest)), kind)
    return found.reshape(rest) if rest else float(found[0])


def ess(draws: ArrayLike, kind: Literal["bulk", "tail"] = "bulk") -> Floats:
    """Return the effective sample size of draws shaped (chain, draw, ...).

    It is NaN for draws that are all equal, or that number fewer than four in a chain.

    Args:
        draws: The draws.
        kind: `"bulk"` for the ranks, or `"tail"` for the worse of the 5% and 95% quantiles.
    """
    if kind not in ("bulk", "tail"):
        raise ValueError(f"kind must be 'bulk' or 'tail', not {kind!r}")
    return _diagnose(draws, kind)


def rhat(draws: ArrayLike) -> Floats:
    """Return the rank-normalised split R-hat, which is below about 1.01 for chains that agree."""
    return _diagnose(draws, "rhat")


def mcse(draws: ArrayLike) -> Floats:
    """Return the Monte Carlo standard error of the mean."""
    return _diagnose(draws, "mcse")
