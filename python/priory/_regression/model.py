"""All that decides a fit besides its rows, and the choice of sampler that follows from it."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from priory import _core
from priory._distributions.gamma import InverseGamma
from priory._regression import group_terms, model_priors, priors
from priory._regression.families import Outcome
from priory._regression.fit import Block, Plan, count, frozen
from priory._regression.group_terms import Varying
from priory._regression.linear import LinearFit, Settings
from priory._regression.rows import Layout, Rows
from priory._regression.statistics import SufficientStats
from priory._typing import Array

WARMUP = 200
HORSESHOE_WARMUP = 500


@dataclass(frozen=True)
class Horseshoe:
    """A prior that pulls most coefficients hard towards zero, and leaves the large ones alone.

    Each slope is normal with sd `sigma * tau * lambda / sd(column)`, where `tau` and each slope's
    own `lambda` are half-Cauchy. The intercept, or a constant column of `X`, is flat.
    """


class Sample(NamedTuple):
    """A model's draws, its group terms, and its priors by name."""

    blocks: list[Block]
    groups: list[Varying]
    prior: Any


def split(draws: Array, names: list[list[str]]) -> list[Block]:
    """Cut draws into named blocks. The coefficients get memory of their own."""
    edges = np.cumsum([len(own) for own in names])
    first, *rest = np.split(draws, edges, axis=2)[:-1]
    parts = [np.ascontiguousarray(first), *rest]
    return [Block(own, frozen(part)) for own, part in zip(names, parts, strict=True)]


def checked_warmup(warmup: Any) -> int | None:
    """Check the number of steps to discard, if one was given."""
    return None if warmup is None else count("warmup", warmup, 10**6, 0)


@dataclass(frozen=True)
class Model:
    """A family, priors and a plan."""

    outcome: Outcome
    plan: Plan
    prior: Any = None
    variance_prior: InverseGamma | None = None
    group_prior: Any = None
    sampler: str = "collapsed"
    warmup: int | None = None

    def is_linear(self, layout: Layout) -> bool:
        """Say whether this is the linear model with normal priors."""
        is_plain = self.outcome.family == "normal" and not isinstance(self.prior, Horseshoe)
        return is_plain and not layout.has_groups

    def check(self, layout: Layout) -> None:
        """Refuse options that do not go together."""
        if self.prior is Horseshoe:
            raise TypeError("pass prior=Horseshoe(), with the parentheses")
        if self.group_prior is not None and not layout.has_groups:
            raise TypeError("group_prior= needs a group term in the formula, such as (1 | g)")
        if self.sampler != "collapsed" and not self.is_linear(layout):
            raise ValueError("sampler= is for the linear model with normal priors; leave it out")
        if isinstance(self.prior, Horseshoe) and not replace(self, prior=None).is_linear(layout):
            raise ValueError("the horseshoe is for the normal family, without group terms")

    def settings(self, stats: SufficientStats) -> Settings:
        """Give the linear model's settings."""
        return Settings.new(stats, self.prior, self.variance_prior, self.sampler, self.plan)

    def sample(self, layout: Layout, rows: Rows) -> Sample:
        """Draw from the posterior given some rows."""
        self.check(layout)
        if self.is_linear(layout):
            stats = SufficientStats._from_rows(layout, rows)
            fit = LinearFit._fit(stats, self.settings(stats))
            return Sample(fit._blocks, [], fit.prior)
        if isinstance(self.prior, Horseshoe):
            noise = priors.resolve_variance(self.variance_prior, "known_sd" in layout.roles)
            warmup = HORSESHOE_WARMUP if self.warmup is None else self.warmup
            draws = _core.sample_horseshoe(rows, priors.variance_to_core(noise), self.plan, warmup)
            return Sample(split(draws, [layout.names or [], ["sigma"] * bool(noise)]), [], None)
        return self._sample_family(layout, self.outcome.coded(rows))

    def _sample_family(self, layout: Layout, rows: Rows) -> Sample:
        outcome, learned = self.outcome, list(group_terms.learn(layout, rows))
        outcome.check(rows)
        groups, scales = [group for group, _ in learned], model_priors.scale_names(layout, outcome)
        others = [*outcome.cuts, *scales, *(name for group in groups for name in group.spreads)]
        names = [layout.names or [], others, *(own for group in groups for own in group.effects)]
        if not (names[0] or groups or outcome.is_ordinal):
            raise ValueError("the model has no coefficients; keep the intercept or add a term")
        for name, times in Counter(name for own in names for name in own).most_common(1):
            if times > 1:
                raise ValueError(
                    f"two parameters would be called {name!r}; rename a column, or write "
                    "(0 + x | g) for a slope without a second intercept"
                )
        for group in groups:
            if outcome.family == "normal" and scales and len(group.labels) == rows.frame.n:
                raise ValueError(
                    f"{group.factor} has a level for every row, so its effects cannot be told "
                    "from the noise; drop the term, or pass known_sd="
                )
        chosen = self.prior, self.variance_prior, self.group_prior
        draws, *used = _core.sample_model(
            outcome,
            rows,
            [own for _, own in learned],
            model_priors.gather(layout, outcome, groups, chosen),
            self.plan,
            WARMUP if self.warmup is None else self.warmup,
        )
        return Sample(split(draws, names), groups, model_priors.show(layout, outcome, groups, used))

    def export(self) -> dict[str, Any]:
        """Give the model as plain values."""
        prior = "horseshoe" if isinstance(self.prior, Horseshoe) else self.prior
        parts = {"outcome": dict(vars(self.outcome)), "plan": dict(vars(self.plan))}
        return {**vars(self), **parts, "prior": prior}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Model:
        """Undo `export`."""
        parts = {
            "outcome": Outcome(**state["outcome"]),
            "plan": Plan.restore(state["plan"]),
            "prior": Horseshoe() if state["prior"] == "horseshoe" else state["prior"],
            "warmup": checked_warmup(state["warmup"]),
        }
        return cls(**{**state, **parts})
