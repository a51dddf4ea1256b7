"""One fit of each kind, for the tests that every kind must pass."""

import functools

import numpy as np
from support import linear_table

import priory as pr

TABLE = linear_table(90).assign(site=np.arange(90) // 10, half=np.arange(90) % 2)
TABLE = TABLE.assign(flag=TABLE["y"] > 1, grade=np.digitize(TABLE["y"], [0.5, 2]))
GAPPED = TABLE.assign(a=TABLE["a"].mask(TABLE.index % 9 == 0))
MAKERS = {
    "linear": lambda **size: pr.regress(
        "y ~ scale(a) + b + g", TABLE, prior=pr.Normal(0, sd=2), weights="w", **size
    ),
    "logit": lambda **size: pr.regress("flag ~ a + b", TABLE, family="logit", **size),
    "ordinal": lambda **size: pr.regress("grade ~ a + b", TABLE, family="ordinal_probit", **size),
    "groups": lambda **size: pr.regress("y ~ a + b + (a | site)", TABLE, **size),
    "horseshoe": lambda **size: pr.regress("y ~ a + b + w", TABLE, prior=pr.Horseshoe(), **size),
    "selection": lambda **size: pr.select("y ~ a + b + g + w", TABLE, **size),
    "imputed": lambda **size: pr.regress("y ~ a + b", GAPPED, missing="impute", m=3, **size),
    "linear by": lambda **size: pr.regress("y ~ a + b", TABLE, by="half", **size),
    "logit by": lambda **size: pr.regress("flag ~ a", TABLE, family="logit", by="half", **size),
}
SINGLE = [kind for kind in MAKERS if not kind.endswith(" by")]


@functools.cache
def fitted(kind):
    return MAKERS[kind](rng=0)
