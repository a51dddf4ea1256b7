"""Turns a formula's terms into the columns of a design matrix, in the same way for all rows."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from priory._core import MAX_COLUMNS, require_memory
from priory._formula import factors
from priory._formula.terms import Formula, Term, parse
from priory._formula.transforms import Basis, Chosen, Memory
from priory._tables import Column, Frame
from priory._typing import Array

# None is the intercept, and a triple is (codes, width, multipliers) for a run of indicators.
Part: TypeAlias = Array | tuple[NDArray[np.int32], int, Array | None] | None


@dataclass
class Predictors:
    """A design matrix as the extension reads it: in parts, which borrow the user's columns."""

    n: int
    parts: list[Part] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    # The term that each column comes from.
    terms: list[Term] = field(default_factory=list)


def require_finite(name: str, values: Array, frame: Frame) -> Array:
    """Raise for the first row in which values are infinite or NaN."""
    if not (finite := np.isfinite(values)).all():
        where = np.unravel_index(finite.argmin(), values.shape)
        raise ValueError(
            f"{name} must be finite, but it is {values[where]} in row {frame.place(int(where[0]))}"
        )
    return values


def _merge_first(blocks: dict[frozenset[str], dict[str, bool]], coded: list[str]) -> bool:
    """Merge the first block that can join a wider one. This order gives statsmodels' names."""
    for key, block in blocks.items():
        for name in coded:
            if name not in key and blocks.get(key | {name}) == block | {name: False}:
                blocks[key | {name}][name] = True
                del blocks[key]
                return True
    return False


def _codings(
    terms: Sequence[Term], categorical: set[str]
) -> Iterator[tuple[Term, dict[str, bool]]]:
    """Give each term's blocks, as the factors in them and whether each keeps its reference level.

    A term spans every subset of its factors. Each subset that no earlier term has spanned gets
    reduced coding, and two blocks that differ in one factor merge by giving it full coding.
    """
    spanned: set[frozenset[str]] = set()
    for term in terms:
        coded = [name for name in term if name in categorical]
        numeric, blocks = frozenset(term) - categorical, {}
        for size in range(len(coded) + 1):
            for subset in itertools.combinations(coded, size):
                if (key := numeric.union(subset)) not in spanned:
                    spanned.add(key)
                    blocks[key] = dict.fromkeys(subset, False)
        while _merge_first(blocks, coded):
            pass
        yield from ((term, block) for block in blocks.values())


@dataclass
class Encoding:
    """A formula, with what it learned from the first rows: its factors' levels and constants."""

    text: str
    # The columns that a `.` in the formula ranges over.
    others: tuple[str, ...] = ()
    levels: dict[str, list[Any]] = field(default_factory=dict)
    constants: dict[str, list[float]] = field(default_factory=dict)

    @property
    def formula(self) -> Formula:
        """The parsed formula."""
        return parse(self.text, self.others)

    def evaluate(self, frame: Frame, *, response: bool, may_learn: bool) -> dict[str, Column]:
        """Compute each factor."""
        formula, memory = self.formula, Memory(self.constants, may_learn)
        names = [formula.response] * response + formula.predictors()
        return {name: formula.factors[name].evaluate(frame, memory) for name in names}

    def survey(
        self, values: dict[str, Column], keep_declared: bool
    ) -> dict[str, tuple[list[Any], str]]:
        """Give each categorical predictor's levels in these rows, and the source of their order."""
        found = {}
        for name in self._coded():
            if factors.is_categorical(column := values[name]):
                listed = isinstance(column, Chosen) and column.listed is not None
                order = "declared" if listed or column.kind == "declared" else "sorted"
                is_bare_text = column.kind == "text" and not isinstance(column, Chosen)
                found[name] = (
                    factors.observed_levels(column, keep_declared),
                    "text" if is_bare_text else order,
                )
        return found

    def settle(self, survey: dict[str, tuple[list[Any], str]], rows: int) -> None:
        """Fix the levels."""
        for name, (levels, order) in survey.items():
            if order == "text":
                factors.check_text(name, levels, rows)
            self.levels[name] = levels

    def _coded(self) -> list[str]:
        formula = self.formula
        terms = [*formula.terms, *(term for group in formula.groups for term in group.terms)]
        return list(dict.fromkeys(name for term in terms for name in term))

    def predictors(
        self, values: dict[str, Column], frame: Frame, terms: Sequence[Term] | None = None
    ) -> Predictors:
        """Build the columns of some terms, which are the population's by default."""
        terms, design = self.formula.terms if terms is None else terms, Predictors(frame.n)
        used = dict.fromkeys(name for term in terms for name in term)
        codes = {
            name: factors.codes_of(name, values[name], self.levels[name], frame)
            for name in used
            if name in self.levels
        }
        numbers = {
            name: require_finite(name, values[name].numbers(name), frame)
            for name in used
            if name not in codes
        }
        for term, block in _codings(terms, set(codes)):
            kept = {name: self._kept(name, values[name], full) for name, full in block.items()}
            widths = [len(places) for places in kept.values()]
            columns = [
                range(math.prod(numbers[name].shape[1:])) for name in term if name in numbers
            ]
            if len(design.names) + math.prod(widths) * math.prod(map(len, columns)) > MAX_COLUMNS:
                raise ValueError(
                    f"with {':'.join(term)} the model passes the limit of {MAX_COLUMNS} "
                    "coefficients; "
                    "for a factor with many levels, use a group term such as (1 | g), or by="
                )
            require_memory(
                float(frame.n) * math.prod(map(len, columns)) * (len(term) > 1), "the interaction"
            )
            self._add_block(
                design,
                term,
                block,
                kept,
                codes,
                {n: (numbers[n], values[n]) for n in term if n in numbers},
            )
        return design

    def _kept(self, name: str, column: Column, full: bool) -> list[int]:
        """Give the places of the levels that get a column."""
        levels = self.levels[name]
        reference = column.reference if isinstance(column, Chosen) else None
        if reference is not None and reference not in levels:
            raise ValueError(
                f"{name} has no level {reference!r} to be its reference; it has {levels[:8]}"
            )
        dropped = None if full else 0 if reference is None else levels.index(reference)
        return [place for place in range(len(levels)) if place != dropped]

    def _add_block(
        self,
        design: Predictors,
        term: Term,
        block: dict[str, bool],
        kept: dict[str, list[int]],
        codes: dict[str, NDArray[np.int32]],
        numbers: dict[str, tuple[Array, Column]],
    ) -> None:
        # The first factor varies fastest, and a row in a reference level gets a negative code.
        cells, width = None, 1
        for name, places in kept.items():
            column_of = np.full(len(self.levels[name]), -2 * MAX_COLUMNS, dtype=np.int32)
            column_of[places] = width * np.arange(len(places))
            cells = column_of[codes[name]] if cells is None else cells + column_of[codes[name]]
            width *= len(places)
        labels = {
            name: [
                f"{name}[{'' if block[name] else 'T.'}{self.levels[name][place]}]"
                for place in places
            ]
            for name, places in reversed(kept.items())
        }
        choices = [list(_numbered(name, *numbers[name])) for name in reversed(numbers)]
        for chosen in itertools.product(*choices) if width else ():
            # The extension names the row of a product that has overflowed.
            with np.errstate(all="ignore"):
                multiplier = (
                    functools.reduce(np.multiply, dict(chosen).values()) if chosen else None
                )
            if cells is not None:
                design.parts.append((cells, width, multiplier))
            else:
                design.parts.append(None if multiplier is None else multiplier[:, None])
            for levels in itertools.product(*labels.values()):
                by_factor = dict(
                    zip(
                        [*reversed(numbers), *labels],
                        [*(label for label, _ in chosen), *levels],
                        strict=True,
                    )
                )
                design.names.append(
                    ":".join(by_factor[name] for name in term if name in by_factor) or "Intercept"
                )
                design.terms.append(term)


def _numbered(name: str, values: Array, column: Column) -> Iterator[tuple[str, Array]]:
    if values.ndim == 1:
        yield name, values
    else:
        first = column.first if isinstance(column, Basis) else 0
        yield from ((f"{name}[{k}]", each) for k, each in enumerate(values.T, first))
