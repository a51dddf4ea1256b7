"""Checks a distribution against SciPy and mpmath."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from priory._crosscheck import reference
from priory._distributions.counts import BetaBinomial, NegativeBinomial
from priory._distributions.univariate import Univariate

TAILS = (1e-100, 1e-12, 0.025)
# A beta-binomial's tails are checked by summing its terms, up to this many trials.
MAX_TRIALS = 5000
_REFERENCES: dict[str, Callable[..., reference.Reference]] = {
    "Beta": reference.beta,
    "Gamma": lambda alpha, rate: reference.gamma(alpha, rate, 1),
    "InverseGamma": lambda alpha, scale: reference.gamma(alpha, scale, -1),
    "Normal": reference.normal,
    "StudentT": lambda df, mu, scale: reference.student(df, mu, scale, half=False),
    "HalfStudentT": lambda df, scale: reference.student(df, 0, scale, half=True),
}
Case = tuple[str, float, Any]


def _points(dist: Univariate) -> Iterator[tuple[float, bool, float]]:
    """Give (tail, whether it is the upper, point) from left to right."""
    for tail, upper in [
        *((tail, False) for tail in (*TAILS, 0.5)),
        *((tail, True) for tail in TAILS[::-1]),
    ]:
        yield tail, upper, dist.isf(tail) if upper else dist.ppf(tail)


def reference_of(dist: Univariate) -> reference.Reference:
    """Give a continuous distribution's counterpart in arbitrary precision."""
    return _REFERENCES[dist._batch.family](*dist._stored())


def _continuous(dist: Univariate) -> Iterator[Case]:
    right = reference_of(dist)
    low, high = dist.ppf([0, 1])
    # Where every quantile has rounded to an end of the support, the mean is still inside it.
    inside = [
        case for case in _points(dist) if low < case[2] < high and not 0 < abs(case[2]) < 1e-300
    ]
    for tail, upper, x in inside or [(math.nan, False, 0.5)]:
        mass = right.tails(x)[upper]
        yield "sf" if upper else "cdf", x, mass
        yield "logpdf", x, right.logpdf(x)
        if not math.isnan(tail):
            yield "isf" if upper else "ppf", tail, right.quantile(tail, upper, x)


def _discrete(dist: BetaBinomial | NegativeBinomial) -> Iterator[Case]:
    mp = reference.context(1, *dist._stored())
    is_bounded, stored = isinstance(dist, BetaBinomial), list(map(mp.mpf, dist._stored()))
    (n, a, b), (alpha, mu) = (stored, (0, 0)) if is_bounded else ((0, 0, 0), stored)

    def rising(base: Any, count: Any) -> Any:
        return mp.loggamma(base + count) - mp.loggamma(base) - mp.loggamma(count + 1)

    def ln_pmf(k: Any) -> Any:
        if is_bounded:
            return rising(a, k) + rising(b, n - k) - rising(a + b, n)
        decay = k * mp.log1p(alpha / mu) if k else 0
        return rising(alpha, k) - alpha * mp.log1p(mu / alpha) - decay

    is_summed = is_bounded and n <= MAX_TRIALS
    terms = [mp.exp(ln_pmf(mp.mpf(k))) for k in range(int(n) + 1)] if is_summed else None
    for k, upper in {x: upper for _, upper, x in _points(dist) if x < math.inf}.items():
        yield "logpmf", k, ln_pmf(mp.mpf(k))
        if mu:
            yield (
                "sf" if upper else "cdf",
                k,
                reference.beta(alpha, mp.mpf(k) + 1).tails(alpha / (alpha + mu))[upper],
            )
        elif terms:
            yield (
                "sf" if upper else "cdf",
                k,
                mp.fsum(terms[int(k) + 1 :] if upper else terms[: int(k) + 1]),
            )


def relative_error(value: float, right: Any) -> float:
    """Give an answer's error relative to the reference, or its size where that is zero."""
    return float(abs(value - right) / abs(right)) if float(right) else abs(value)


def check_distribution(dist: Any) -> pd.DataFrame:
    """Give the table that `crosscheck` describes."""
    is_discrete = isinstance(dist, BetaBinomial | NegativeBinomial)
    if not is_discrete and not (isinstance(dist, Univariate) and dist._batch.family in _REFERENCES):
        hint = "; check an element of its marginal()" * hasattr(dist, "marginal")
        raise TypeError(
            "crosscheck takes a named distribution on the line or a fit, not a "
            f"{type(dist).__name__}{hint}"
        )
    if dist.batch_shape:
        raise ValueError(
            f"crosscheck takes one distribution, but this is a batch of shape {dist.batch_shape}; "
            "index it first"
        )
    peer, rows = dist.to_scipy(), []
    with warnings.catch_warnings():
        # SciPy's complaints about extreme inputs show up in its errors.
        warnings.simplefilter("ignore")
        for function, x, right in _discrete(dist) if is_discrete else _continuous(dist):
            ours = getattr(dist, function)(x)
            try:
                theirs = float(getattr(peer, function)(x))
            except (ArithmeticError, TypeError):
                theirs = math.nan
            rows.append(
                (
                    function,
                    x,
                    ours,
                    theirs,
                    float(right),
                    relative_error(ours, right),
                    relative_error(theirs, right),
                )
            )
    table = pd.DataFrame(
        rows,
        columns=["function", "x", "priory", "scipy", "reference", "priory_error", "scipy_error"],
    )
    return table.drop_duplicates(["function", "x"]).sort_values(
        "function", kind="stable", ignore_index=True
    )
