"""Measures errors against mpmath. Run it for the table in docs/accuracy.md.

A unit is the change in an answer that one rounding of the inputs can cause. For the smaller tail T
at x, that is ε·T·max(1, |x·T′/T|, |ln T|): the last term stands for rounding a shape.
"""

import math
import sys
import warnings
from collections import defaultdict

import numpy as np

import priory as pr
from priory._crosscheck.distributions import reference_of

EPSILON = sys.float_info.epsilon
FAMILIES = {
    "Beta": lambda a, b, _: pr.Beta(a, b),
    "Gamma": lambda a, _, scale: pr.Gamma(a, rate=scale),
    "InverseGamma": lambda a, _, scale: pr.InverseGamma(a, scale=scale),
    "StudentT": lambda a, *_: pr.StudentT(a),
    "Normal": lambda *_: pr.Normal(0, sd=1),
}
# The shapes at which one method gives way to another.
SEAMS = (0.3, 0.45, 1, 3, 10, 13, 26, 1e9)


def _shape(rng):
    kind = rng.integers(3)
    if kind == 0:
        return rng.choice(SEAMS) * (1 + rng.normal() * 10 ** rng.uniform(-15, -1))
    return 10 ** (rng.uniform(-0.3, 5) if kind == 1 else rng.uniform(-3, 12))


def cases_at(dist, level, upper, stretch):
    """Give (function, argument, right value, unit) at the point with a tail, or further out."""
    x, (low, high) = (dist.isf if upper else dist.ppf)(level), dist.ppf([0, 1])
    x *= stretch if abs(x) > abs(dist.median()) else 1 / stretch
    if not (low < x < high and 1e-300 < abs(x) < 1e300):
        return
    right = reference_of(dist)
    mp, tails, ln_density = right.mp, right.tails(x), right.logpdf(x)
    small, density = min(tails), mp.exp(ln_density)
    slack = EPSILON * max(small, abs(x) * density, -small * mp.log(small))
    for name, tail in zip(("cdf", "sf"), tails, strict=True):
        ln_tail = mp.log(tail) if tail == small else mp.log1p(-small)
        if tail > 1e-300:
            yield name, x, tail, max(slack, EPSILON * tail)
        if ln_tail < -1e-300:
            yield f"log{name}", x, ln_tail, max(slack / tail, -EPSILON * ln_tail)
    nudged = right.logpdf(x * (1 - mp.mpf(2) ** -70))
    sizes = 1, abs(ln_density), abs(nudged - ln_density) * 2**70, abs(math.log(abs(x)))
    yield "logpdf", x, ln_density, EPSILON * max(sizes)
    if stretch == 1 and mp.isfinite(root := right.quantile(level, upper, x)):
        yield "isf" if upper else "ppf", level, root, slack / density


def cases(family, count, seed):
    """Give (distribution, function, argument, right value, unit) around so many points."""
    rng = np.random.default_rng([seed, list(FAMILIES).index(family)])
    for _ in range(count):
        dist = FAMILIES[family](_shape(rng), _shape(rng), 10 ** rng.uniform(-3, 3))
        depth = rng.random()
        level = rng.uniform(1e-3, 0.5) if depth < 0.5 else 10 ** -(300 ** rng.random())
        level, stretch = (1e-299, 1 + 10 ** rng.uniform(-3, 1)) if depth > 0.9 else (level, 1)
        yield from ((dist, *case) for case in cases_at(dist, level, rng.random() < 0.5, stretch))


def error(dist, function, argument, right, unit):
    """Give an answer's error in units, which is infinite if there is no finite answer."""
    try:
        found = float(getattr(dist, function)(argument))
    except ArithmeticError:
        return math.inf
    return float(abs(found - right) / unit) if math.isfinite(found) else math.inf


def main(count, seed):
    warnings.simplefilter("ignore")
    columns = "Priory: 99% | worst | SciPy: 99% | worst | over 32 | not finite"
    print(f"| Family | Functions | Cases | {columns} |")
    print("|---|---|" + "--:|" * 7)
    kinds = {
        "cdf": "tails",
        "sf": "tails",
        "logpdf": "`logpdf`",
        "ppf": "quantiles",
        "isf": "quantiles",
    }
    for family in FAMILIES:
        errors = defaultdict(list)
        for dist, *case in cases(family, count, seed):
            errors[kinds.get(case[0], "log tails")].append(
                [error(d, *case) for d in (dist, dist.to_scipy())]
            )
        for kind, pairs in sorted(errors.items()):
            ours, theirs = np.transpose(pairs)
            finite = theirs[np.isfinite(theirs)]
            figures = [f"{f:.2g}" for e in (ours, finite) for f in np.quantile(e, [0.99, 1])]
            counts = [str(np.sum(finite > 32)), str(len(theirs) - len(finite))]
            print(
                f"| {family} | {kind} | {len(ours)} | {' | '.join(figures + counts)} |", flush=True
            )


if __name__ == "__main__":
    main(count=1000, seed=int(sys.argv[1]) if sys.argv[1:] else 1)
