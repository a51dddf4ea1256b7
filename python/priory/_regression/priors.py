"""Matches the priors that users pass to a model's coefficients."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from priory import _core
from priory._distributions.gamma import Gamma, InverseGamma
from priory._distributions.multivariate_normal import MultivariateNormal
from priory._distributions.normal import Normal
from priory._regression.names import Names

Prior: TypeAlias = Normal | MultivariateNormal | Mapping[str, Normal] | None
# A prior over all the coefficients, in their order. A flat one has an infinite sd.
Resolved: TypeAlias = Normal | MultivariateNormal


def resolve(prior: Prior, names: list[str], has_intercept: bool) -> Resolved:
    """Give the prior of every coefficient. Those that `prior` leaves out get a flat one."""
    width = len(names)
    if isinstance(prior, MultivariateNormal | Normal) and (
        prior.batch_shape or isinstance(prior, MultivariateNormal)
    ):
        shape = np.shape(prior.mu)
        if shape != (width,):
            raise ValueError(
                f"the prior has shape {shape}, but the model has {width} coefficients: "
                f"{_listed(names)}"
            )
        labels = (
            prior._batch.element_index
            if isinstance(prior, MultivariateNormal)
            else prior._batch.index
        )
        if labels is not None and list(labels) not in (names, list(range(width))):
            raise ValueError(
                "the prior's pandas index must be the coefficients' names in order: "
                f"{_listed(names)}"
            )
        return (
            prior
            if prior.is_proper or isinstance(prior, Normal)
            else resolve(None, names, has_intercept)
        )
    mu, sd = np.zeros(width), np.full(width, np.inf)
    if isinstance(prior, Normal):
        if width == has_intercept:
            raise ValueError(
                "a single Normal goes on every coefficient but the Intercept, and the model has no "
                'other; pass prior={"Intercept": ...}'
            )
        mu[has_intercept:], sd[has_intercept:] = prior.mu, prior.sd
    elif isinstance(prior, Mapping):
        known = Names(names)
        for name, own in prior.items():
            place = known.find(name, ValueError, "coefficient for the prior")
            if not isinstance(own, Normal) or own.batch_shape:
                raise TypeError(
                    f"the prior for {name!r} must be a single Normal, but it is {own!r}"
                )
            mu[place], sd[place] = own.mu, own.sd
    elif prior is not None:
        raise TypeError(
            "prior must be a Normal, a MultivariateNormal or a dict of Normals, but it is a "
            f"{type(prior).__name__}"
        )
    return Normal._improper(mu, sd)


def unnamed(prior: Prior, names: list[str], has_intercept: bool) -> list[bool]:
    """Mark the coefficients that a valid prior leaves out."""
    if isinstance(prior, Mapping):
        named = set(map(Names(names).get, prior))
        return [place not in named for place in range(len(names))]
    is_single = isinstance(prior, Normal) and not prior.batch_shape
    return [prior is None or (is_single and place < has_intercept) for place in range(len(names))]


def _listed(names: list[str]) -> str:
    return ", ".join(names[:12]) + (", …" if len(names) > 12 else "")


def by_name(prior: Resolved, names: list[str]) -> dict[str, Normal] | MultivariateNormal:
    """Show a resolved prior in a form that can be passed back as `prior=`."""
    return prior if isinstance(prior, MultivariateNormal) else dict(zip(names, prior, strict=True))


def flat_names(prior: Resolved, names: list[str]) -> list[str]:
    """Give the coefficients whose priors are flat."""
    return (
        []
        if prior.is_proper
        else [
            name
            for name, sd in zip(names, np.ravel(prior._stored()[1]), strict=True)
            if sd == np.inf
        ]
    )


def to_core(prior: Resolved) -> _core.Prior:
    """Give a resolved prior to the extension."""
    return _core.Prior(
        np.asarray(prior.mu).tolist(),
        prior._batch if isinstance(prior, MultivariateNormal) else prior.sd,
    )


def resolve_variance(prior: Any, is_known: bool) -> InverseGamma | None:
    """Give the residual variance's prior, or None if the sd is known."""
    if is_known:
        if prior is not None:
            raise TypeError("pass known_sd= or variance_prior=, not both")
        return None
    if prior is None:
        return InverseGamma.jeffreys()
    if not isinstance(prior, InverseGamma) or prior.batch_shape:
        hint = "; for a prior on the precision, pass its .inverse()" * isinstance(prior, Gamma)
        raise TypeError(f"variance_prior must be a single InverseGamma, but it is {prior!r}{hint}")
    if min(prior.alpha, prior.scale) < 0 or max(prior.alpha, prior.scale / 1e140) > 1e15:
        raise ValueError(
            "variance_prior must have an alpha up to 1e15 and a scale up to 1e155; "
            "for a fixed sd, pass known_sd="
        )
    return prior


def replaced(entry: Any, prior: Any, variance_prior: Any) -> tuple[Any, Any]:
    """Give the two priors that an entry of `sensitivity` asks for, in place of these."""
    if isinstance(entry, tuple):
        if len(entry) != 2:
            raise TypeError("a tuple of priors must be (prior, variance_prior)")
        return entry
    return (prior, entry) if isinstance(entry, InverseGamma) else (entry, variance_prior)


def variance_to_core(prior: InverseGamma | None) -> tuple[float, float] | None:
    """Give a resolved variance prior to the extension."""
    return None if prior is None else (prior.alpha, prior.scale)
