"""What every fit has: named draws, their summary, and the questions that draws can answer."""

from __future__ import annotations

import html
import operator
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from priory import _core
from priory._regression.names import Names
from priory._regression.rows import Layout, Rows, choose_data, is_dask, present
from priory._storage import Storable
from priory._tables import Frame, Source
from priory._typing import Array, Seed, Table

if TYPE_CHECKING:
    from priory._regression.loo import LeaveOneOut
    from priory._regression.predictive import Predictive

SUMMARY = ["mean", "sd", "low", "high", "prob_positive", "mcse", "ess_bulk", "ess_tail", "r_hat"]
MAX_CHAINS = 10_000


class Block(NamedTuple):
    """Some parameters' names, and their draws shaped (chain, draw, parameter)."""

    names: list[str]
    draws: Array


@dataclass(frozen=True)
class Plan:
    """How many draws to make, and the key that decides them."""

    chains: int
    draws: int
    key: tuple[int, int]

    @classmethod
    def new(cls, chains: Any, draws: Any, rng: Seed) -> Plan:
        """Check the sizes, and take a key from `rng`."""
        return cls(
            count("chains", chains, MAX_CHAINS), count("draws", draws, 10**15), _core.draw_key(rng)
        )

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Plan:
        """Check a plan that was read from a file."""
        first, second = (count("key", word, 2**64 - 1, 0) for word in state["key"])
        return replace(cls.new(state["chains"], state["draws"], None), key=(first, second))


def count(name: str, value: Any, limit: int, least: int = 1) -> int:
    """Check a whole number that sets the size of some work."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be a whole number, but it is {value!r}")
    if not least <= operator.index(value) <= limit:
        raise ValueError(f"{name} must be from {least} to {limit:,}, but it is {value}")
    return operator.index(value)


def frozen(draws: Array) -> Array:
    """Make draws read-only, so that a fit cannot change."""
    draws.flags.writeable = False
    return draws


def checked_blocks(blocks: list[Any], coefficients: list[str]) -> list[Block]:
    """Check blocks that were read from a file."""
    if blocks[0][0] != coefficients:
        raise ValueError("the draws are not those of the model's coefficients")
    for names, draws in blocks:
        if (
            draws.dtype != float
            or draws.shape != (*blocks[0][1].shape[:2], len(names))
            or not all(draws.shape[:2])
        ):
            raise ValueError("the draws do not match their names")
    return [Block([str(name) for name in names], frozen(draws)) for names, draws in blocks]


class Fit(Storable):
    """A fitted regression. It is immutable, and refers to the caller's rows with no copy."""

    _layout: Layout
    # The table or arrays, and the roles given beside them. None once the fit is parted from them.
    _source: tuple[Any, dict[str, Any]] | None = None
    # For one group's fit: the layout of all the groups, and its own label.
    _within: tuple[Layout, Any] | None = None

    @property
    def _sets(self) -> int:
        """The number of runs of chains that each have a posterior of their own."""
        return 1

    @property
    def _kind(self) -> str:
        """What the fit is, for the message of a method that cannot apply."""
        return "a linear model"

    @property
    def _blocks(self) -> list[Block]:
        """The coefficients, and then the other parameters."""
        raise NotImplementedError

    @property
    def n(self) -> int:
        """The number of rows used."""
        raise NotImplementedError

    @property
    def n_dropped(self) -> int:
        """The number of rows that `missing="drop"` left out."""
        raise NotImplementedError

    @property
    def names(self) -> list[str]:
        """The coefficients' names."""
        return list(self._layout.names or [])

    @property
    def parameters(self) -> list[str]:
        """The names of all the parameters, in the order of the summary."""
        return [name for block in self._blocks for name in block.names]

    @property
    def coef_draws(self) -> Array:
        """The coefficients' draws, shaped (chain, draw, coefficient)."""
        return self._blocks[0].draws

    @cached_property
    def _names(self) -> Names:
        return Names(self.parameters)

    def _draws_at(self, place: int) -> Array:
        for block in self._blocks:
            if place < len(block.names):
                break
            place -= len(block.names)
        return block.draws[:, :, place]

    def __getitem__(self, name: str) -> Array:
        """Give a parameter's draws, shaped (chain, draw)."""
        return self._draws_at(self._names.find(name))

    def __contains__(self, name: object) -> bool:
        return self._names.get(name) is not None

    __iter__ = None

    def summary(self, prob: float = 0.95) -> pd.DataFrame:
        """Return a row for each parameter.

        The columns are `mean sd low high prob_positive mcse ess_bulk ess_tail r_hat`, where `low`
        and `high` bound the interval that holds `prob` and leaves equal tails.
        """
        return self._summarise(self._blocks, prob)

    def _summarise(self, blocks: list[Block], prob: float) -> pd.DataFrame:
        rows = [_core.summarise_draws(block.draws, prob, self._sets) for block in blocks]
        return pd.DataFrame(
            np.concatenate(rows), [name for block in blocks for name in block.names], SUMMARY
        )

    def prob(self, statement: str) -> float:
        """Return the share of draws in which a linear inequality holds, such as `"a > 2*b"`.

        Backticks quote odd names. Inequalities can be chained, or joined by `and`.
        """
        holds = np.ones(self.coef_draws.shape[:2], dtype=bool)
        for weights, bound, strict in self._names.inequalities(statement):
            total = sum(weight * self._draws_at(place) for place, weight in weights.items())
            holds &= total > bound if strict else total >= bound
        return float(holds.mean())

    def _cannot(self, what: str, instead: str) -> ValueError:
        return ValueError(
            f"{what} applies to the linear model with normal priors, and this is {self._kind}; "
            + instead
        )

    @property
    def exact(self) -> Any:
        """The posterior with no Monte Carlo error, which only the linear model has."""
        raise self._cannot("exact", "use summary(), whose mcse column gives its error")

    def ols(self) -> pd.DataFrame:
        """Return the least-squares table, which only the linear model has."""
        raise self._cannot("ols()", "fit that model for it")

    def log_evidence(self) -> float:
        """Return the log marginal likelihood, which only the linear model has."""
        raise self._cannot("the evidence", "compare models by loo()")

    def update(self, data: Table = None, **keywords: Any) -> Fit:
        """Return the fit to further rows as well, which only the linear model can give."""
        raise self._cannot("update()", "fit all the rows together")

    def _refit(self, prior: Any, data: Mapping[str, Any]) -> Fit:
        raise NotImplementedError

    def sensitivity(
        self, priors: Mapping[Any, Any], prob: float = 0.95, **data: Any
    ) -> pd.DataFrame:
        """Return the summary under each of several priors, indexed by (label, parameter).

        Args:
            priors: By label, anything that `prior=` takes. An `InverseGamma` replaces the
                variance's prior instead, a `(prior, variance_prior)` pair replaces both, and a
                `HalfStudentT` replaces `group_prior`.
            prob: The probability that each interval holds.
            **data: The rows, as for `loo`, if the model needs them and the fit lacks them.
        """
        if not isinstance(priors, Mapping) or not priors:
            raise TypeError("priors must be a dict from labels to priors, with at least one")
        tables = [self._refit(prior, data).summary(prob) for prior in priors.values()]
        return pd.concat(
            tables, keys=pd.Index(list(priors), tupleize_cols=False), names=["label", "parameter"]
        )

    def predict(self, new: Table, *, noise: bool = True, **roles: Any) -> Predictive:
        """Return the predictive distribution of each new row.

        Args:
            new: A table, whose columns are matched by name; or an array, for a model of arrays.
            noise: False for the distribution of the mean response, not of a new observation.
            **roles: The new rows' `weights`, `known_sd`, `trials` or `exposure`, if the model has
                them and `new` does not. Without noise or these, a mean is for one trial or one
                unit of exposure.
        """
        raise NotImplementedError

    def _matches(self, rows: Rows) -> bool:
        raise NotImplementedError

    def _frame(self, data: Table = None, X: Any = None, y: Any = None, **roles: Any) -> Frame:
        """Read the columns that were fitted, from the rows given or else from the first ones."""
        if data is not None or X is not None:
            table, given = choose_data(data, X, y), present(**roles)
        elif self._source is not None:
            table, given = self._source
        else:
            raise ValueError(
                "this needs the fitted rows, which a saved, pickled or streamed fit does not have; "
                "pass data="
            )
        table = table.compute() if is_dask(table) else table
        if self._within and all(name in Source(table) for name in self._within[0].by):
            return self._within[0].group_frame(table, given, self._within[1])
        return self._layout.frame(table, given)

    def _changed(self, count: int) -> ValueError:
        return ValueError(
            f"these {count} rows are not the {self.n} that were fitted; they may have "
            "been edited since, so pass the original ones as data="
        )

    def _rows(self, data: Table = None, **keywords: Any) -> Rows:
        """Read the rows that were fitted, and check that they still are."""
        rows = self._layout.complete(self._frame(data, **keywords))
        if not self._matches(rows):
            raise self._changed(rows.frame.n)
        return rows

    def _log_likelihood(self, rows: Rows) -> Array:
        """Give each row's log likelihood under each draw, shaped (chain, draw, row)."""
        raise NotImplementedError

    def _replicates(self, rows: Rows, count: int, rng: Seed) -> Array:
        """Draw responses for the fitted rows, shaped (draw, row)."""
        raise NotImplementedError

    def loo(self, data: Table = None, **keywords: Any) -> LeaveOneOut:
        """Return how well each row is predicted by all the others.

        Args:
            data: The fitted rows, for a fit that was saved, pickled or streamed.
            **keywords: `X=` and `y=` in place of a table, and any role that was an array.
        """
        raise NotImplementedError

    def to_arviz(self, *, log_likelihood: bool = False, data: Table = None, **keywords: Any) -> Any:
        """Return the draws as the installed ArviZ expects them.

        Args:
            log_likelihood: Whether to add each row's log likelihood under each draw.
            data: The fitted rows, as for `loo`. Without any, the observed data are left out.
            **keywords: As for `loo`.
        """
        from priory._regression.arviz import convert

        is_asked = log_likelihood or data is not None or keywords
        has_rows = is_asked or (self._source is not None and self._layout.missing != "impute")
        rows = self._rows(data, **keywords) if has_rows else None
        return convert(
            self._blocks, rows, self._log_likelihood(rows) if rows and log_likelihood else None
        )

    def _heading(self) -> str:
        chains, draws, _ = self.coef_draws.shape
        dropped = f" ({self.n_dropped} dropped)" * bool(self.n_dropped)
        return (
            f"{self._layout.description}: {self.n} rows{dropped}, {chains} chains of {draws} draws"
        )

    def _shown(self) -> pd.DataFrame:
        formats = dict.fromkeys(SUMMARY, "{:.4g}") | {
            "prob_positive": "{:.3f}",
            "mcse": "{:.2g}",
            "r_hat": "{:.3f}",
        }
        formats |= {"ess_bulk": "{:.0f}", "ess_tail": "{:.0f}"}
        table = self._summarise(self._blocks[:2], 0.95)
        return pd.DataFrame(
            {name: table[name].map(formats.get(str(name), "{:.2f}").format) for name in table}
        )

    def __repr__(self) -> str:
        return f"{self._heading()}\n{self._shown().to_string(max_rows=60)}"

    def _repr_html_(self) -> str:
        # The classes keep MathJax from reading dollar signs in names as formulas.
        table = self._shown().to_html(max_rows=60, escape=True, border=0)
        heading = f"<p>{html.escape(self._heading())}</p>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{heading}{table}</div>'
