"""Each family's responses and likelihood, written with NumPy and SciPy alone."""

import numpy as np
from scipy import special, stats

import priory as pr

LINKS = {"logit": stats.logistic, "probit": stats.norm}
# Each case's family, options, and the priors of its positive parameters.
CASES = {
    "logit": ("logit", {}, {}),
    "probit": ("probit", {}, {}),
    "binomial_logit": ("logit", {"trials": "size"}, {}),
    "binomial_probit": ("probit", {"trials": "size"}, {}),
    "ordinal_logit": ("ordinal_logit", {}, {}),
    "ordinal_probit": ("ordinal_probit", {}, {}),
    "poisson": ("poisson", {"exposure": "size"}, {}),
    "negative_binomial": (
        "negative_binomial",
        {"exposure": "size"},
        {"dispersion": pr.Gamma(3, rate=1)},
    ),
    "student_t": (
        "student_t",
        {"weights": "size"},
        {"sigma": pr.HalfStudentT(10, scale=1), "df": pr.Gamma(4, rate=0.5)},
    ),
    "tobit": (
        "tobit",
        {"lower": -0.5, "upper": 1.5, "weights": "size"},
        {"sigma": pr.InverseGamma(5, scale=4)},
    ),
    "normal": ("normal", {"weights": "size"}, {"sigma": pr.Gamma(4, rate=4)}),
}
FAMILY_CASES = [case for case in CASES if case != "normal"]


def respond(case, eta, size, extras, rng):
    link, n = LINKS.get(case.rpartition("_")[2]), len(eta)
    if case.startswith("ordinal"):
        return np.digitize(eta + link.rvs(size=n, random_state=rng), extras)
    if link:
        return rng.binomial(size if "binomial" in case else 1, link.cdf(eta))
    if case == "poisson":
        return rng.poisson(size * np.exp(eta))
    if case == "negative_binomial":
        return rng.poisson(size * np.exp(eta) * rng.gamma(extras[0], 1 / extras[0], n))
    noise = rng.standard_t(extras[1], n) if case == "student_t" else rng.normal(size=n)
    y = eta + extras[0] / np.sqrt(size) * noise
    return y.clip(-0.5, 1.5) if case == "tobit" else y


def ln_likelihood(case, eta, size, extras, y):
    """Take eta shaped (draw, row) and extras shaped (draw, extra)."""
    link = LINKS.get(case.rpartition("_")[2])
    if case.startswith("ordinal"):
        cuts = np.pad(extras, ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf))
        return np.log(link.cdf(cuts[:, y + 1] - eta) - link.cdf(cuts[:, y] - eta))
    if link:
        trials = size if "binomial" in case else 1
        ways = np.log(special.comb(trials, y))
        return ways + y * link.logcdf(eta) + (trials - y) * link.logsf(eta)
    if case == "poisson":
        return stats.poisson.logpmf(y, size * np.exp(eta))
    if case == "negative_binomial":
        return stats.nbinom.logpmf(y, extras, extras / (extras + size * np.exp(eta)))
    sd = extras[:, :1] / np.sqrt(size)
    if case == "student_t":
        return stats.t.logpdf(y, extras[:, 1:], eta, sd)
    seen = stats.norm.logpdf(y, eta, sd)
    if case == "normal":
        return seen
    censored = [stats.norm.logcdf(y, eta, sd), stats.norm.logsf(y, eta, sd)]
    return np.select([y == -0.5, y == 1.5], censored, seen)


def simulate(case, n, seed, groups=""):
    """Draw parameters from their priors and rows from the model.

    It gives the arguments of `regress`, and each parameter's true value.
    """
    rng, (family, options, scales) = np.random.default_rng(seed), CASES[case]
    x = rng.normal(size=n)
    x, size, is_ordinal = x - x.mean(), rng.integers(1, 5, n), family.startswith("ordinal")
    table, truth = {"x": x, "size": size}, {"x": rng.normal()}
    prior = {"x": pr.Normal(0, sd=1), "cut" if is_ordinal else "Intercept": pr.Normal(0.3, sd=1)}
    if is_ordinal:
        truth |= {f"cut[{k}]": cut for k, cut in enumerate(np.sort(rng.normal(0.3, size=3)))}
    else:
        truth["Intercept"] = rng.normal(0.3)
    truth |= {name: own.to_scipy().rvs(random_state=rng) for name, own in scales.items()}
    extras = [value for name, value in truth.items() if name not in ("x", "Intercept")]
    eta, terms = truth.get("Intercept", 0) + truth["x"] * x, ""
    for name in groups:
        # g has correlated slopes, h is crossed with it, and k is nested in it.
        levels = {"g": 6, "h": 5, "k": 12}[name]
        table[name] = codes = np.arange(n) % levels
        sds, normals = 0.7 * np.abs(rng.standard_t(8, 2)), rng.normal(size=(2, levels))
        truth |= {f"sd(Intercept|{name})": sds[0], f"Intercept|{name}[0]": sds[0] * normals[0, 0]}
        eta = eta + sds[0] * normals[0, codes]
        if name == "g":
            cor = rng.uniform(-1, 1)
            slopes = sds[1] * (cor * normals[0] + np.sqrt(1 - cor**2) * normals[1])
            truth |= {"sd(x|g)": sds[1], "cor(Intercept,x|g)": cor, "x|g[1]": slopes[1]}
            eta = eta + slopes[codes] * x
        terms += " + (x | g)" if name == "g" else f" + (1 | {name})"
    table["y"] = respond(case, eta, size, extras, rng)
    response = "C(y, levels=[0, 1, 2, 3])" if is_ordinal else "y"
    options = options | ({"group_prior": pr.HalfStudentT(8, scale=0.7)} if groups else {})
    model = {"formula": f"{response} ~ x{terms}", "data": table, "family": family}
    return model | {"prior": prior | scales, "rng": seed, **options}, truth
