"""A fit for each group of rows, for the models that need the rows themselves."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from priory._regression.drawn import DrawnFit, prediction_rows, warn_of_mixing
from priory._regression.grouped import Fits, raise_failure
from priory._regression.labels import child_key, group_codes, group_rows
from priory._regression.model import Model
from priory._regression.predictive import Predictive, Scattered
from priory._regression.rows import Layout
from priory._tables import Frame
from priory._typing import Table


class SeparateFits(Fits):
    """A fit for each group. All are sampled at the call, and keep their draws."""

    def __init__(
        self, layout: Layout, model: Model, fits: dict[Any, DrawnFit], failed: dict[Any, str]
    ) -> None:
        self._layout, self._model, self._fits, self._failed = layout, model, fits, failed
        self._places = {label: place for place, label in enumerate(fits)}

    @classmethod
    def _fit(
        cls,
        layout: Layout,
        model: Model,
        frame: Frame,
        fit_one: Callable[[Layout, Model, Frame], DrawnFit],
        skip: bool,
    ) -> SeparateFits:
        codes, labels = group_codes([frame.columns[name] for name in layout.by])
        fits, failed = {}, {}
        for label, rows in zip(labels, group_rows(codes, len(labels)), strict=True):
            plan = replace(model.plan, key=child_key(model.plan.key, label))
            try:
                own = replace(model, plan=plan)
                fits[label] = fit_one(layout.ungrouped(), own, frame.take(rows))
            except ValueError as error:
                failed[label] = str(error)
                raise_failure({} if skip else failed)
        problems = {label: text for label, fit in fits.items() if (text := fit._mixing_problem())}
        for label, problem in list(problems.items())[:1]:
            warn_of_mixing(f"in {len(problems)} of the groups, first in {label!r}, {problem}")
        return cls(layout, model, fits, failed)

    def _fit_at(self, label: Any, place: int) -> DrawnFit:
        fit = self._fits[label]
        fit._source, fit._within = self._source, (self._layout, label)
        return fit

    def predict(self, new: Table, *, noise: bool = True, **roles: Any) -> Predictive:
        """Return each new row's predictive under its own group's fit, as a fit's `predict` does."""
        frame = prediction_rows(self._layout, self._model, new, noise, roles).frame
        parts: list[tuple[Any, Any, Predictive]] = []
        for label, own in self._groups_of(frame):
            rows = self._layout.encode_new(frame.take(own))
            parts.append((label, own, self._fits[label]._predictive(rows, noise)))
        return Scattered(parts, frame.n)

    def _export(self) -> dict[str, Any]:
        parts = {"layout": self._layout.export(), "model": self._model.export()}
        return {**parts, "fits": self._fits, "failed": self._failed}

    @classmethod
    def _restore(cls, state: dict[str, Any]) -> SeparateFits:
        if not all(isinstance(fit, DrawnFit) for fit in state["fits"].values()):
            raise ValueError("a group has no fit")
        layout, model = Layout.restore(state["layout"]), Model.restore(state["model"])
        return cls(layout, model, state["fits"], dict(state["failed"]))
