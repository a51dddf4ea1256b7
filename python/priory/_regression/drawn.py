"""A fit that is known only by its draws."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np

from priory._distributions.gamma import InverseGamma
from priory._distributions.student_t import HalfStudentT
from priory._regression import group_terms, priors
from priory._regression.fit import Block, Fit, checked_blocks
from priory._regression.group_terms import Varying
from priory._regression.labels import child_key
from priory._regression.loo import LeaveOneOut
from priory._regression.model import Horseshoe, Model, Sample
from priory._regression.rows import Layout, Rows, present
from priory._regression.signature import agree, signature
from priory._regression.simulation import DrawnPredictive, Simulation
from priory._tables import Source
from priory._typing import Array, Seed, Table
from priory._warnings import ConvergenceWarning, warn

# R-hat passes the customary 1.01 by chance, when there are many parameters.
MIN_ESS, MAX_R_HAT = 100, 1.05
# Above this Pareto shape, importance sampling has no useful precision (Vehtari et al. 2024).
MAX_PARETO_K = 0.7


def simulation(layout: Layout, model: Model, sample: Sample, rows: Rows) -> Simulation:
    """Set some rows beside a model's draws."""
    groups = [group_terms.locate(layout, group, rows) for group in sample.groups]
    return Simulation.of(model.outcome, sample.blocks, groups, rows)


def prediction_rows(layout: Layout, model: Model, new: Table, noise: bool, roles: Any) -> Rows:
    """Read rows to predict, with each role that is needed or that is there and affects the mean."""
    given, needed = present(**roles), []
    for role, spec in layout.roles.items():
        is_there = role in given or isinstance(spec, float) or (spec and spec in Source(new))
        moves_mean = is_there and role in ("trials", "exposure")
        needed += [role] * bool(noise or moves_mean or model.outcome.family == "tobit")
    return layout.read_new(new, given, needed)


class DrawnFit(Fit):
    """A regression with a family, with group terms, or with the horseshoe prior."""

    def __init__(
        self, layout: Layout, model: Model, sample: Sample, counts: list[int], marks: Array
    ) -> None:
        self._layout, self._model, self._sample = layout, model, sample
        self._counts, self._signature = counts, marks

    @classmethod
    def _of(cls, layout: Layout, model: Model, sample: Sample, rows: Rows) -> Self:
        counts = [rows.frame.n, rows.n_dropped]
        return cls(layout, model, sample, counts, signature(layout, rows.frame))

    @classmethod
    def _fit(cls, layout: Layout, model: Model, rows: Rows) -> Self:
        return cls._of(layout, model, model.sample(layout, rows), rows)

    def _mixing_problem(self) -> str | None:
        """Name the parameter whose chains are worst, if they have not mixed."""
        # A normal family's effects are drawn exactly, so they mix at least as well as the rest.
        table = self._summarise(self._blocks[: 2 if self.family == "normal" else None], 0.95)
        sizes, hats = table["ess_bulk"].to_numpy() / self._sets, table["r_hat"].to_numpy()
        is_poor = ~(sizes >= MIN_ESS) | (hats > MAX_R_HAT)
        if not is_poor.any():
            return None
        worst = int(np.where(is_poor, np.nan_to_num(sizes), np.inf).argmin())
        return (
            f"{table.index[worst]} has an effective sample size of {sizes[worst]:.0f} and an "
            f"R-hat of {hats[worst]:.3f}"
        )

    def _checked(self) -> Self:
        if problem := self._mixing_problem():
            warn_of_mixing(problem)
        return self

    @property
    def _kind(self) -> str:
        if isinstance(self._model.prior, Horseshoe):
            return "a horseshoe regression"
        return f"a {self.family} model" + " with group terms" * bool(self._sample.groups)

    @property
    def _blocks(self) -> list[Block]:
        return self._sample.blocks

    @property
    def n(self) -> int:
        """The number of rows used."""
        return self._counts[0]

    @property
    def n_dropped(self) -> int:
        """The number of rows that were left out for their gaps."""
        return self._counts[1]

    @property
    def family(self) -> str:
        """The family's name."""
        return self._model.outcome.family

    @property
    def categories(self) -> list[Any] | None:
        """An ordinal response's categories, in the order of their predicted probabilities."""
        categories = self._model.outcome.categories
        return None if categories is None else list(categories)

    @property
    def prior(self) -> Any:
        """Each parameter's prior on its own, defaults included, by name."""
        shown = self._sample.prior
        return dict(shown) if isinstance(shown, dict) else shown or self._model.prior

    @property
    def variance_prior(self) -> InverseGamma | None:
        """The prior that was given for the residual variance, if any."""
        return self._model.variance_prior

    def _simulation(self, rows: Rows) -> Simulation:
        return simulation(self._layout, self._model, self._sample, rows)

    def _predictive(self, rows: Rows, noise: bool) -> DrawnPredictive:
        key = child_key(self._model.plan.key, "predict")
        return DrawnPredictive(self._simulation(rows.copied()), bool(noise), key)

    def predict(self, new: Table, *, noise: bool = True, **roles: Any) -> DrawnPredictive:
        """Return the predictive distribution of each new row, as `Fit.predict` describes.

        A level that the fit has not seen gets a new effect, which all of its rows share.
        """
        rows = prediction_rows(self._layout, self._model, new, noise, roles)
        return self._predictive(rows, noise)

    def _matches(self, rows: Rows) -> bool:
        return rows.frame.n == self.n and agree(
            self._signature, signature(self._layout, rows.frame)
        )

    def _rows(self, data: Table = None, **keywords: Any) -> Rows:
        return self._model.outcome.coded(super()._rows(data, **keywords))

    def _log_likelihood(self, rows: Rows) -> Array:
        return self._simulation(rows).log_likelihood(rows.response)

    def _replicates(self, rows: Rows, count: int, rng: Seed) -> Array:
        return self._predictive(rows, True).sample(count, rng=rng)

    def loo(self, data: Table = None, **keywords: Any) -> LeaveOneOut:
        """Return how well each row is predicted by all the others, by Pareto-smoothed weights.

        It issues `ConvergenceWarning` if a row's `pareto_k` is above 0.7.

        Args:
            data: The fitted rows, for a fit that was saved or pickled.
            **keywords: `X=` and `y=` in place of a table, and any role that was an array.
        """
        rows = self._rows(data, **keywords)
        result = self._simulation(rows).leave_one_out(rows.response)
        assert result.pareto_k is not None
        if np.any(poor := ~(result.pareto_k <= MAX_PARETO_K)):
            warn(
                f"leave-one-out is unreliable for {poor.sum()} of the rows, first for row "
                f"{rows.frame.place(int(poor.argmax()))}, whose Pareto k is above {MAX_PARETO_K}",
                ConvergenceWarning,
            )
        return result

    def _with_prior(self, entry: Any) -> Model:
        model = self._model
        if isinstance(entry, HalfStudentT):
            return replace(model, group_prior=entry)
        prior, variance_prior = priors.replaced(entry, model.prior, model.variance_prior)
        return replace(model, prior=prior, variance_prior=variance_prior)

    def _refit(self, prior: Any, data: Mapping[str, Any]) -> Fit:
        rows = Fit._rows(self, **data)
        return DrawnFit._fit(self._layout, self._with_prior(prior), rows)._checked()

    def _heading(self) -> str:
        return super()._heading() + f", {self.family} family" * (self.family != "normal")

    def _export(self) -> dict[str, Any]:
        return {
            "layout": self._layout.export(),
            "model": self._model.export(),
            "blocks": [list(block) for block in self._blocks],
            "groups": [dict(vars(group)) for group in self._sample.groups],
            "prior": self._sample.prior,
            "counts": self._counts,
            "signature": self._signature,
        }

    @classmethod
    def _restore(cls, state: dict[str, Any]) -> Self:
        layout = Layout.restore(state["layout"])
        blocks = checked_blocks(state["blocks"], layout.names or [])
        groups = [Varying(**group) for group in state["groups"]]
        if [block.names for block in blocks[2:]] != [own for g in groups for own in g.effects]:
            raise ValueError("the draws are not those of the model's group terms")
        used, dropped = map(int, state["counts"])
        sample, model = Sample(blocks, groups, state["prior"]), Model.restore(state["model"])
        return cls(layout, model, sample, [used, dropped], np.asarray(state["signature"], float))


def warn_of_mixing(problem: str) -> None:
    """Say that chains have not mixed."""
    warn(f"the chains have not mixed: {problem}; raise draws= and warmup=", ConvergenceWarning)
