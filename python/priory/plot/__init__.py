"""Plots. Each takes `ax=`, returns Matplotlib axes, and never calls `show`."""

from priory.plot._distributions import density, update
from priory.plot._fits import coefficients, inclusion, predictive, trace

__all__ = ["coefficients", "density", "inclusion", "predictive", "trace", "update"]
