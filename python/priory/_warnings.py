"""Priory's warnings."""

import inspect
import warnings


class PriorConflictWarning(UserWarning):
    """The data flatly contradict a prior."""


class ConvergenceWarning(UserWarning):
    """A sampler's chains have not mixed, or an estimate made from draws is unreliable."""


def warn(message: str, category: type[Warning]) -> None:
    """Warn at the line of the user's code that led here."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] == "priory":
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)
