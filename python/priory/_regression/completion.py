"""Fills the gaps in a model's variables, in a way that agrees with that model.

Chained equations agree with a linear model in which the variables with gaps are main effects. For
any other, candidates from each variable's regression on the other predictors are weighted by the
model's own likelihood (Bartlett et al. 2015).
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from priory import _core
from priory._formula.factors import is_categorical
from priory._imputation import SWEEPS, Variable, variable_of
from priory._regression.drawn import simulation
from priory._regression.fit import Plan
from priory._regression.labels import child_key, group_codes
from priory._regression.model import Model, Sample
from priory._regression.rows import Layout, Rows
from priory._tables import Column, Frame
from priory._typing import Array

# Steps before the one draw that each round of weighting takes from the model.
BRIEF_WARMUP = 60
# Candidates for all of a variable's gaps together, and the bounds on those for each gap.
CANDIDATES, FEWEST, MOST = 10_000, 10, 100


def stand_ins(layout: Layout, frame: Frame) -> Frame:
    """Fill each gap with an observed value, so that the model can learn its levels and names."""
    formula = layout.encoding.formula if layout.encoding else None
    grouping = [name for group in (formula.groups if formula else ()) for name in group.by]
    labels = [c for name in grouping for c in formula.factors[name].columns] if formula else []
    for name in [*layout.by, *labels, *(f"{role}=" for role in layout.roles)]:
        fixed = {name.removesuffix("="): frame.columns[name]}
        Frame(fixed, frame.n, frame.places).complete(False, "it cannot be imputed, so drop the row")
    columns = dict(frame.columns)
    for name, column in frame.columns.items():
        if column.gaps is not None:
            if column.gaps.all():
                raise ValueError(f"{name.removeprefix('X:')} has no observed value to impute from")
            rows = np.arange(frame.n)
            rows[column.gaps] = np.resize(rows[~column.gaps], int(column.gaps.sum()))
            columns[name] = column.take(rows)
    return replace(frame, columns=columns)


class Completer:
    """Makes completed rows for one model and one table."""

    def __init__(self, layout: Layout, model: Model, frame: Frame) -> None:
        self.layout, self.model, self.filled = layout, model, stand_ins(layout, frame)
        self.rows = layout.encode(self.filled, frame.n)
        formula = layout.encoding.formula if layout.encoding else None
        terms = [*formula.terms, *(t for g in formula.groups for t in g.terms)] if formula else []
        # For each column, the terms that use it.
        self.uses: dict[str, set[tuple[str, ...]]] = {
            name: {(name,)} for name in frame.columns if not formula and name.startswith("X:")
        }
        self.factors = formula.factors if formula else {}
        for term in terms:
            for name in (name for factor in term for name in self.factors[factor].columns):
                self.uses.setdefault(name, set()).add(term)
        self.gaps = {name: c.gaps for name, c in frame.columns.items() if c.gaps is not None}
        lost = [self.gaps[n] for n in layout.response_columns if n in self.gaps.keys() - self.uses]
        self.no_response = np.logical_or.reduce([np.zeros(frame.n, bool), *lost])
        self.targets = [name for name in self.uses if name in self.gaps]
        self.variables = {
            name: variable_of(name.removeprefix("X:"), frame.columns[name], self._is_factor(name))
            for name in self.uses
        }
        groups = formula.groups if formula else ()
        self.clusters = [group_codes([self.rows.values[n] for n in g.by])[0] for g in groups]
        # Variables whose transforms take only part of the line.
        self.bounded: set[str] = set()

    def _is_factor(self, name: str) -> bool:
        own = [key for key, factor in self.factors.items() if factor.columns == [name]]
        return any(
            key == f"C({name})" or (key.startswith(f"C({name},") and is_categorical(values))
            for key in own
            if (values := self.rows.values.get(key)) is not None
        )

    def _is_main_effect(self, name: str) -> bool:
        (term, *others), is_plain = self.uses[name], not self.factors
        is_plain = is_plain or self.factors[term[0]].is_plain or self._is_factor(name)
        return (
            is_plain and len(term) == 1 and not others and name not in self.layout.response_columns
        )

    @property
    def is_direct(self) -> bool:
        """Whether chained equations alone agree with the model."""
        response = self.factors.get(self.layout.response_name)
        return (
            self.model.is_linear(self.layout)
            and not self.layout.roles
            and all(map(self._is_main_effect, self.targets))
            and (response is None or response.is_plain or not self.no_response.any())
        )

    def _response(self) -> Variable:
        return Variable(np.where(self.no_response, np.nan, self.rows.response), 0)

    def _put(self, frame: Frame, name: str, rows: NDArray[Any], values: Array) -> Frame:
        """Give the frame with a variable's numbers or codes in some rows."""
        variable, column = self.variables.get(name), frame.columns[name]
        if variable is not None and variable.levels:
            entries = column.values.copy()
            entries[rows] = self.filled.columns[name].values[variable.holders[values.astype(int)]]
            column = replace(column, values=entries)
        else:
            column = Column("real", column.values.astype(float))
            column.values[rows] = values
        return replace(frame, columns={**frame.columns, name: column})

    def complete(self, count: int) -> Iterator[Rows]:
        """Give the rows of each imputation."""
        return self._direct(count) if self.is_direct else self._weighted(count)

    def _direct(self, count: int) -> Iterator[Rows]:
        design = self.rows.predictors
        terms = design.terms or [(name,) for name in self.uses]
        gapped = {term for name in self.targets for term in self.uses[name]} | {()}
        columns = zip(terms, _core.dense(design).T, strict=True)
        known = [Variable(column, 0) for term, column in columns if term not in gapped]
        variables = [*(self.variables[name] for name in self.targets), self._response(), *known]
        filled = _core.impute(variables, False, count, SWEEPS, self.model.plan.key)
        names = self.targets + self.layout.response_columns * bool(self.no_response.any())
        for index in range(count):
            frame = self.filled
            for name, values in zip(names, filled, strict=False):
                frame = self._put(frame, name, self.gaps[name], values.reshape(count, -1)[index])
            yield self.layout.encode(frame, frame.n)

    def _weighted(self, count: int) -> Iterator[Rows]:
        for name in self.targets:
            self._require_row_level(name)
        key, kept = self.model.plan.key, np.flatnonzero(~self.no_response)
        donors = _core.impute([*self.variables.values(), self._response()], True, count, 3, key)
        for index in range(count):
            frame, current = self.filled, dict(self.variables)
            for name, own in zip(self.variables, donors, strict=False):
                if name in self.gaps:
                    values = current[name].values[own.reshape(count, -1)[index].astype(int)]
                    frame = self._move(frame, current, name, values)
            for step in range(SWEEPS * bool(self.targets)):
                plan = Plan(1, 1, child_key(key, (index, step)))
                model = replace(self.model, plan=plan, warmup=BRIEF_WARMUP)
                sample = model.sample(self.layout, self.layout.encode(frame.take(kept), frame.n))
                for name in self.targets:
                    values = self._redraw(frame, current, name, sample, child_key(plan.key, name))
                    frame = self._move(frame, current, name, values)
            yield self.layout.encode(frame.take(kept), frame.n)

    def _move(self, frame: Frame, current: dict[str, Variable], name: str, values: Array) -> Frame:
        """Put new values in a variable's gaps, in `current` and in the frame that is returned."""
        current[name] = current[name]._replace(values=current[name].values.copy())
        current[name].values[self.gaps[name]] = values
        return self._put(frame, name, self.gaps[name], values)

    def _require_row_level(self, name: str) -> None:
        seen = ~self.gaps[name]
        for codes in self.clusters:
            pairs = np.unique(
                np.column_stack([codes[seen], self.variables[name].values[seen]]), axis=0
            )
            if len(pairs) == len(np.unique(codes[seen])) < seen.sum():
                raise ValueError(
                    f"{name} is constant within each group, so it cannot be imputed row by row; "
                    'fill it in for each group, or pass missing="drop"'
                )

    def _neighbours(self, variable: Variable) -> Iterator[Variable]:
        """Give a variable's mean over the other rows of each row's groups."""
        levels = range(1, variable.levels)
        for values in [(variable.values == k) * 1.0 for k in levels] or [variable.values]:
            centred = values - values.mean()
            for codes in self.clusters:
                others = np.bincount(codes, centred)[codes] - centred
                yield Variable(others / np.bincount(codes)[codes], 0)

    def _redraw(
        self,
        frame: Frame,
        current: dict[str, Variable],
        name: str,
        sample: Sample,
        key: tuple[int, int],
    ) -> Array:
        """Choose among a variable's values and new candidates, by the model's likelihood."""
        rows, own = np.flatnonzero(self.gaps[name]), current[name]
        count = min(max(CANDIDATES // len(rows), FEWEST), MOST)
        variables = [*current.values(), *self._neighbours(own)]
        proposed = _core.propose(variables, list(current).index(name), rows, count, key)
        candidates = np.vstack([own.values[rows], proposed.reshape(count, -1)])
        stacked, seen = frame.take(np.tile(rows, count + 1)), self.variables[name].values
        while True:
            inside = (candidates >= np.nanmin(seen)) & (candidates <= np.nanmax(seen))
            is_allowed = inside | (name not in self.bounded)
            values = np.where(is_allowed, candidates, np.nanmax(seen)).ravel()
            try:
                trial = self.layout.encode(
                    self._put(stacked, name, np.arange(stacked.n), values), 0
                )
                break
            except ValueError:
                if name in self.bounded:
                    raise
                self.bounded.add(name)
        trial = self.model.outcome.coded(trial)
        scores = simulation(self.layout, self.model, sample, trial).log_likelihood(trial.response)
        scores = np.where(self.no_response[rows], 0.0, scores.reshape(candidates.shape))
        chosen = _core.choose(np.where(is_allowed, scores, -np.inf), child_key(key, "choice"))
        return np.asarray(values.reshape(candidates.shape)[chosen, np.arange(len(rows))])
