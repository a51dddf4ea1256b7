"""Update a poll and fit a regression; or, given a CSV file and a formula, fit that."""

import argparse
import sys
import warnings
from pathlib import Path

import pandas as pd

import priory as pr

COUNTRIES = Path(__file__).with_name("simulated_countries.csv")


def polls() -> None:
    print("Ohio, 2004. Earlier polls had 942 for Kerry and 1,008 for Bush.")
    print("The last had 556 of 1,067 for Kerry.\n")
    posteriors = {
        "As a proportion": pr.Beta(942, 1008).update(successes=556, trials=1067),
        "As a rate": pr.Gamma(942, rate=1950).update(count=556, exposure=1067),
    }
    for label, posterior in posteriors.items():
        low, high = posterior.interval()
        print(f"{label}: {posterior}")
        print(f"  mean {posterior.mean():.5f}, 95% interval {low:.5f} to {high:.5f}")
        print(f"  probability above one half {posterior.sf(0.5):.5f}")


def countries() -> None:
    print("\nSupport for social policy in 17 countries. These data are SIMULATED.")
    print("The foreign-born share and welfare spending are in tens of percentage points.")
    table = pd.read_csv(COUNTRIES)
    for label, centre, sd in (("a null prior", 0, 1), ("a negative prior", -0.5, 0.2)):
        fit = pr.regress(
            "support ~ foreign_born + spending",
            table,
            prior={"Intercept": pr.Normal(2, sd=1), "foreign_born": pr.Normal(centre, sd=sd)},
            variance_prior=pr.InverseGamma(2.5, scale=0.5),
            rng=1,
        )
        print(f"\nUnder {label}, foreign_born ~ {fit.prior['foreign_born']}:\n{fit}")
        print(f"P(foreign_born < 0) = {fit.exact.prob('foreign_born < 0'):.4f}")
    print(f"\nLeast squares:\n{fit.ols().round(4)}")


def own_data(path: Path, formula: str, separator: str, decimal: str) -> None:
    # By default pandas would take a row's surplus cell for an index, and shift the columns.
    with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
        table = pd.read_csv(
            path, sep=separator, decimal=decimal, index_col=False, skipinitialspace=True
        )
    fit = pr.regress(formula, table.rename(columns=str.strip).dropna(how="all"), rng=1)
    print(fit)
    if "|" not in formula:
        print(f"\nLeast squares:\n{fit.ols().to_string(float_format='{:.6g}'.format)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", nargs="?", type=Path, help="UTF-8, with the names in its first row")
    parser.add_argument("formula", nargs="?", help="such as 'support ~ foreign_born + spending'")
    parser.add_argument("--sep", default=",", help="the character between cells")
    parser.add_argument("--decimal", default=".", help="the decimal mark")
    arguments = parser.parse_args()
    if arguments.path is None:
        polls()
        countries()
    elif arguments.formula is None:
        parser.error("a file needs a formula after it")
    else:
        try:
            own_data(arguments.path, arguments.formula, arguments.sep, arguments.decimal)
        except (OSError, ValueError, pd.errors.ParserWarning) as error:
            is_ragged = isinstance(error, pd.errors.ParserWarning)
            cause = "the rows have more cells than the first has names" if is_ragged else error
            sys.exit(
                f"{arguments.path}: {cause}\nThe file is read as UTF-8, with the names in its "
                f"first row, --sep {arguments.sep!r} and --decimal {arguments.decimal!r}."
            )


if __name__ == "__main__":
    main()
