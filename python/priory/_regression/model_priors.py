"""Matches the priors that users pass to the parameters of a model with a family or group terms."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from priory import _core
from priory._distributions.gamma import Gamma, InverseGamma
from priory._distributions.normal import Normal
from priory._distributions.student_t import HalfStudentT
from priory._regression import priors
from priory._regression.families import Outcome
from priory._regression.group_terms import Varying
from priory._regression.names import Names
from priory._regression.rows import Layout

# A half-t's (0, df, scale), or the (power, alpha, rate) of a parameter whose power is gamma.
Scale = tuple[float, float, float]


@dataclass
class Given:
    """The priors as the extension reads them. None stands for a default."""

    coefficients: _core.Prior
    unnamed: list[bool]
    extras: list[Scale | None]
    known_sd: bool
    cuts: tuple[float, float] | None
    groups: list[list[Scale | None]]


def _scale(name: str, prior: Any) -> Scale | None:
    if prior is None:
        return None
    if not isinstance(prior, HalfStudentT | Gamma | InverseGamma) or prior.batch_shape:
        raise TypeError(
            f"the prior for {name} must be a single HalfStudentT, Gamma or InverseGamma, "
            f"but it is {prior!r}"
        )
    if not prior.is_proper:
        raise ValueError(f"the prior for {name} is improper; pass a proper one")
    if isinstance(prior, HalfStudentT):
        return 0.0, prior.df, prior.scale
    if isinstance(prior, Gamma):
        return 1.0, prior.alpha, prior.rate
    return -1.0, prior.alpha, prior.scale


def _distribution(power: float, first: float, second: float) -> Any:
    if power == 0:
        return HalfStudentT(first, scale=second)
    return Gamma(first, rate=second) if power == 1 else InverseGamma(first, scale=second)


def scale_names(layout: Layout, outcome: Outcome) -> list[str]:
    """Give the family's positive parameters that are estimated."""
    return list(outcome.scales["known_sd" in layout.roles :])


def gather(
    layout: Layout,
    outcome: Outcome,
    groups: list[Varying],
    chosen: tuple[Any, InverseGamma | None, Any],
) -> Given:
    """Sort `prior=`, `variance_prior=` and `group_prior=` by the parameters that they are for."""
    (prior, variance_prior, group_prior), names = chosen, layout.names or []
    sds = [name for group in groups for name in group.sds]
    others = [*scale_names(layout, outcome), *["cut"] * outcome.is_ordinal, *sds]
    own: dict[str, Any] = {}
    if isinstance(prior, Mapping):
        known = Names([*names, *others])
        places = {key: known.find(key, ValueError, "parameter for the prior") for key in prior}
        own = {others[k - len(names)]: prior[key] for key, k in places.items() if k >= len(names)}
        prior = {key: prior[key] for key, place in places.items() if place < len(names)}
    resolved = priors.resolve(prior, names, layout.has_intercept)
    unnamed = priors.unnamed(prior, names, layout.has_intercept)
    flat = set(priors.flat_names(resolved, names))
    for name, is_default in zip(names, unnamed, strict=True):
        if name in flat and not is_default and outcome.family != "normal":
            raise ValueError(
                f"the prior on {name} is flat, which can leave the {outcome.family} family's "
                "posterior improper; leave it out for the default, or give it a finite sd"
            )
    extras = [_scale(name, own.get(name)) for name in outcome.scales]
    if variance_prior is not None:
        if "sigma" not in outcome.scales or "sigma" in own:
            raise TypeError("variance_prior= needs a family with a sigma that has no other prior")
        priors.resolve_variance(variance_prior, "known_sd" in layout.roles)
        extras[0] = -2.0, variance_prior.alpha, variance_prior.scale
    cut = own.get("cut")
    if cut is not None and not (isinstance(cut, Normal) and cut.is_proper and not cut.batch_shape):
        raise TypeError(f"the prior for cut must be a single proper Normal, but it is {cut!r}")
    return Given(
        priors.to_core(resolved),
        unnamed,
        extras,
        "known_sd" in layout.roles,
        None if cut is None else (cut.mu, cut.sd),
        [[_scale(name, own.get(name, group_prior)) for name in group.sds] for group in groups],
    )


def show(
    layout: Layout, outcome: Outcome, groups: list[Varying], used: list[Any]
) -> dict[str, Any]:
    """Give each parameter's prior by name, from what the extension says that it used."""
    coefficients, scales, cuts = used
    shown: dict[str, Any] = {
        name: Normal._improper(*own)
        for name, own in zip(layout.names or [], coefficients, strict=True)
    }
    if outcome.is_ordinal:
        shown["cut"] = Normal(cuts[0], sd=cuts[1])
    names = scale_names(layout, outcome) + [name for group in groups for name in group.sds]
    # A prior on sigma's square is the caller's own variance_prior.
    pairs = [(name, own) for name, own in zip(names, scales, strict=True) if own[0] != -2]
    return shown | {name: _distribution(*own) for name, own in pairs}
