"""How often 95% intervals hold a true coefficient, when a predictor is missing at random."""

import sys

import numpy as np
from scipy.special import expit

import priory as pr

ROWS = 300
METHODS = ['`missing="drop"`', '`missing="impute"`', "`pr.impute` and `pr.pool`"]


def intervals(formula: str, name: str, seed: int) -> list[tuple[float, float]]:
    """Give each method's interval for a coefficient, which is 1."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=ROWS)
    x = 0.5 * z + rng.normal(size=ROWS)
    y = x + z + ("*" in formula) * x * z + 2 * rng.normal(size=ROWS)
    table = {"x": np.where(rng.random(ROWS) < expit(0.7 * y - 1.2), np.nan, x), "z": z, "y": y}
    fits = (
        pr.regress(formula, table, missing=way, draws=100, rng=rng) for way in ("drop", "impute")
    )
    drawn = [tuple(np.quantile(fit[name], [0.025, 0.975])) for fit in fits]
    rows = [
        pr.regress(formula, each, draws=1).ols().loc[name] for each in pr.impute(table, rng=rng)
    ]
    estimates, errors = ([row[column] for row in rows] for column in ("estimate", "std_error"))
    return [*drawn, pr.pool(estimates, np.square(errors), df=ROWS - 4).interval()]


def main(repeats: int) -> None:
    print(f"| Coefficient, {repeats:,} tables each | {' | '.join(METHODS)} |\n|---|--:|--:|--:|")
    for formula, name in (("y ~ x + z", "x"), ("y ~ x * z", "x:z")):
        low, high = np.transpose([intervals(formula, name, seed) for seed in range(repeats)])
        shares = ((low < 1) & (high > 1)).mean(1)
        print(
            f"| `{name}` in `{formula}` | {' | '.join(f'{share:.1%}' for share in shares)} |",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
