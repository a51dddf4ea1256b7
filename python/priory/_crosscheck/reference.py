"""Distribution functions by arbitrary-precision quadrature of the density.

This shares no method with the core: no series, continued fraction or expansion. Each density is
taken in a coordinate v where it is log-concave, so panels that double in width cover its tails.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mpmath

Function = Callable[[Any], Any]


def _gauss_legendre() -> Any:
    mp = mpmath.MPContext()
    mp.dps = 30
    return mpmath.calculus.quadrature.GaussLegendre(mp).calc_nodes(4, mp.prec)


_NODES = _gauss_legendre()


@dataclass(frozen=True)
class Reference:
    """A distribution, through an increasing map from its values to v."""

    mp: Any
    to_v: Function
    # ln(dv/dx), as a function of v.
    ln_stretch: Function
    ln_density: Function
    # Points where the density of v bends, and the width over which it does.
    bends: tuple[Any, ...]
    width: Any
    # Whether v describes just the distance from the centre.
    centre: Any = None

    def _ln_beyond(self, v: Any, sign: int) -> Any:
        mp, top = self.mp, self.ln_density(v)
        nudge = self.width * mp.mpf(10) ** -6
        step = 1 / (1 / self.width + abs(self.ln_density(v + nudge) - top) / nudge)
        reach = [mp.zero, step]
        while self.ln_density(v + sign * reach[-1]) - top + mp.log(reach[-1] / step) > -60:
            reach.append(2 * reach[-1])
        marks = (
            sign * (bend - v) + self.width * k
            for bend in self.bends
            for k in (-32, -16, -8, -4, -2, 0, 2, 4, 8, 16, 32)
        )
        edges = sorted({*reach, *(mark for mark in marks if 0 < mark < reach[-1])})
        panels = ((low, (high - low) / 2) for low, high in itertools.pairwise(edges))
        area = mp.fsum(
            half * weight * mp.exp(self.ln_density(v + sign * (low + half * (1 + node))) - top)
            for low, half in panels
            for node, weight in _NODES
        )
        return top + mp.log(area)

    def tails(self, x: Any) -> tuple[Any, Any]:
        """Give the lower and upper tails."""
        mp, x = self.mp, self.mp.mpf(x)
        if x == self.centre:
            return mp.mpf(0.5), mp.mpf(0.5)
        v = self.to_v(x)
        sign = -1 if v < self.bends[0] else 1
        beyond = mp.exp(self._ln_beyond(v, sign))
        # With a tiny shape nearly all the mass can lie on the far side of the mode.
        rest = 1 - beyond if beyond < 0.9 else mp.exp(self._ln_beyond(v, -sign))
        lower, upper = (beyond, rest) if sign < 0 else (rest, beyond)
        if self.centre is None:
            return lower, upper
        return (upper / 2, 1 - upper / 2) if x < self.centre else (1 - upper / 2, upper / 2)

    def logpdf(self, x: Any) -> Any:
        """Give the log density."""
        x = self.mp.mpf(x)
        v = self.to_v(x) if x != self.centre else self.mp.mpf(-3000)
        return (
            self.ln_density(v) + self.ln_stretch(v) - (0 if self.centre is None else self.mp.log(2))
        )

    def quantile(self, tail: float, upper: bool, near: float) -> Any:
        """Give the point with a tail, by Newton's method from a point near it."""
        mp, x = self.mp, self.mp.mpf(near)
        for _ in range(6):
            found = self.tails(x)[upper]
            miss = mp.log(tail / found)
            x += (-1 if upper else 1) * miss * found / mp.exp(self.logpdf(x))
            if abs(miss) < 1e-10:
                return x
        return mp.nan


def context(*parameters: float) -> Any:
    """Give a context with enough digits to subtract log-gammas of these parameters."""
    mp = mpmath.MPContext()
    mp.dps = 32 + int(max(abs(math.log10(abs(value))) for value in parameters if value))
    return mp


def beta(a: float, b: float) -> Reference:
    """Give a beta distribution, with v = logit x."""
    mp = context(a, b)
    a, b = mp.mpf(a), mp.mpf(b)
    constant = mp.loggamma(a + b) - mp.loggamma(a) - mp.loggamma(b)

    def ln_density(v: Any) -> Any:
        return (
            constant + (a * v if v < 0 else -b * v) - (a + b) * mp.log1p(mp.exp(-min(abs(v), 1e4)))
        )

    stretch = lambda v: abs(v) + 2 * mp.log1p(mp.exp(-abs(v)))  # noqa: E731
    bends = (mp.log(a / b), mp.log(max(a, 1) / max(b, 1)))
    return Reference(
        mp,
        lambda x: mp.log(x / (1 - x)),
        stretch,
        ln_density,
        bends,
        min(mp.sqrt(1 / a + 1 / b), 1),
    )


def gamma(a: float, scale: float, sign: int) -> Reference:
    """Give a gamma distribution with a rate, or for `sign` −1 an inverse gamma, with v = ln x."""
    mp = context(a)
    constant, shift = mp.loggamma(a), mp.log(scale)

    def ln_density(v: Any) -> Any:
        return a * (sign * v + shift) - mp.exp(max(min(sign * v + shift, 1e4), -1e4)) - constant

    bends = tuple(sign * (mp.log(shape) - shift) for shape in (a, max(a, 1)))
    return Reference(mp, mp.log, lambda v: -v, ln_density, bends, min(1 / mp.sqrt(a), 1))


def normal(mu: float, sd: float) -> Reference:
    """Give a normal distribution, with v its standard score."""
    mp = context(1)
    return Reference(
        mp,
        lambda x: (x - mu) / sd,
        lambda _: -mp.log(sd),
        lambda v: -(v * v + mp.log(2 * mp.pi)) / 2,
        (0,),
        mp.one,
    )


def student(df: float, mu: float, scale: float, half: bool) -> Reference:
    """Give a t distribution or a half-t, with v = ln(t²/df), which is a beta variable's logit."""
    inner = beta(0.5, df / 2)
    mp = inner.mp
    ln_unit = mp.log(scale) + mp.log(df) / 2
    to_v = lambda x: 2 * (mp.log(abs(x - mu)) - ln_unit)  # noqa: E731
    stretch = lambda v: mp.log(2) - v / 2 - ln_unit  # noqa: E731
    return Reference(
        mp, to_v, stretch, inner.ln_density, inner.bends, inner.width, None if half else mu
    )
