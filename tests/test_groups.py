import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats
from simulated import simulate
from support import assert_matches_weighted, assert_mean, assert_moments, importance, stacked

import priory as pr


def clustered(n=120, levels=12, seed=0):
    rng = np.random.default_rng(seed)
    g, x = np.arange(n) % levels, rng.normal(size=n)
    y = 1 + rng.normal(size=levels)[g] + (0.5 + 0.4 * rng.normal(size=levels)[g]) * x
    return pd.DataFrame({"g": g, "h": g % 3, "x": x, "y": y + 0.5 * rng.normal(size=n)})


@pytest.mark.parametrize("levels", [(6, 4), (70, 60)], ids=["one block", "two blocks"])
def test_crossed_factors_match_the_dense_marginal_likelihood(levels):
    rng, n = np.random.default_rng(0), 4 * levels[0]
    g, h = np.arange(n) % levels[0], rng.permutation(n) % levels[1]
    y = rng.normal(size=levels[0])[g] + rng.normal(size=levels[1])[h] + rng.normal(size=n)
    scale = pr.HalfStudentT(6, scale=1)
    fit = pr.regress(
        "y ~ (1 | g) + (1 | h)",
        {"g": g, "h": h, "y": y},
        prior={"Intercept": pr.Normal(0, sd=2), "sigma": scale},
        group_prior=scale,
        draws=4000,
        rng=0,
    )
    Z = np.c_[np.ones(n), np.eye(levels[0])[g], np.eye(levels[1])[h]]
    products, crossed = Z.T @ Z, Z.T @ y

    def ln_density(point):
        sigma, *sds = np.exp(point)
        prior = np.repeat([2, *sds], [1, *levels]) ** 2
        root = np.linalg.cholesky(products / sigma**2 + np.diag(1 / prior))
        squares = y @ y / sigma**2 - np.sum(np.linalg.solve(root, crossed / sigma**2) ** 2)
        volume = np.log(root.diagonal()).sum() + np.log(prior).sum() / 2 + n * point[0]
        return point.sum() + stats.t.logpdf(np.exp(point), 6).sum() - volume - squares / 2

    draws = np.log(stacked(fit, ["sigma", "sd(Intercept|g)", "sd(Intercept|h)"]))
    each = importance(
        lambda points: np.array([ln_density(p.clip(-12, 5)) for p in points]), draws, 3000
    )
    assert_matches_weighted(np.exp(draws), np.exp(each[0].clip(-12, 5)), each[1])


def test_a_meta_analysis_matches_quadrature():
    y, sds = np.array([0.9, -0.2, 0.4, 1.6, 0.1]), np.array([0.5, 0.3, 0.8, 0.6, 0.2])
    fit = pr.regress(
        "y ~ (1 | study)",
        {"y": y, "se": sds, "study": list("abcde")},
        known_sd="se",
        prior={"Intercept": pr.Normal.jeffreys()},
        group_prior=pr.HalfStudentT(30, scale=1),
        draws=8000,
        rng=0,
    )
    tau = np.linspace(0, 8, 8001)[:-1] + 5e-4
    precisions = 1 / (sds**2 + tau[:, None] ** 2)
    total = precisions.sum(1)
    mean = precisions @ y / total
    misfit = (precisions * (y - mean[:, None]) ** 2).sum(1)
    weights = stats.t.pdf(tau, 30) * np.sqrt(precisions.prod(1) / total) * np.exp(-misfit / 2)
    weights /= weights.sum()
    assert "sigma" not in fit
    assert_mean(fit["sd(Intercept|study)"], weights @ tau)
    centre = weights @ mean
    assert_moments(fit["Intercept"], centre, np.sqrt(weights @ ((mean - centre) ** 2 + 1 / total)))


def test_a_crossed_logit_has_one_posterior_however_it_is_blocked():
    # Rows with no trials change nothing but the budget that decides the blocks.
    rng = np.random.default_rng(0)
    g, h = np.arange(300) % 50, rng.permutation(300) % 40
    chance = stats.logistic.cdf(rng.normal(size=50)[g] + rng.normal(size=40)[h])
    table = pd.DataFrame({"g": g, "h": h, "n": 3, "y": rng.binomial(3, chance)})
    padded = pd.concat([table, table.iloc[np.zeros(75_000, int)].assign(n=0, y=0)])
    names = ["Intercept", "sd(Intercept|g)", "sd(Intercept|h)", "Intercept|h[3]"]
    split, joint = (
        stacked(
            pr.regress(
                "y ~ (1 | g) + (1 | h)",
                own,
                family="logit",
                trials="n",
                draws=draws,
                chains=2,
                warmup=100,
                rng=0,
            ),
            names,
        )
        for own, draws in ((table, 3000), (padded, 300))
    )
    assert_mean(split, joint.mean((0, 1)), pr.mcse(joint))


def test_nested_factors_mix():
    rng = np.random.default_rng(0)
    school = rng.integers(600, size=12_000)
    y = (
        rng.normal(size=600)[school]
        + 2 * rng.normal(size=60)[school // 10]
        + rng.normal(size=12_000)
    )
    fit = pr.regress(
        "y ~ (1 | district/school)",
        {"y": y, "district": school // 10, "school": school % 10},
        rng=0,
    )
    assert (
        pr.ess(
            stacked(
                fit,
                [*fit.parameters[:4], "Intercept|district[0]", "Intercept|district:school[0:1]"],
            )
        ).min()
        > 1500
    )


def test_default_priors_ignore_a_slopes_units_and_origin():
    table = clustered()
    plain, moved = (
        pr.regress("y ~ x + (x | g)", own, draws=3000, rng=0)
        for own in (table, table.assign(x=2000 + 10 * table["x"]))
    )
    for name in ("x", "sd(x|g)", "x|g[3]"):
        assert_mean(10 * moved[name], plain[name].mean(), pr.mcse(plain[name]))
    level = moved["Intercept|g[3]"] + 2000 * moved["x|g[3]"]
    assert_mean(level, plain["Intercept|g[3]"].mean(), pr.mcse(plain["Intercept|g[3]"]))


@pytest.mark.parametrize("ratio", [0, 1e-3, 1e4])
def test_group_sds_far_from_the_noise(ratio):
    rng, g = np.random.default_rng(0), np.arange(2000) % 40
    effects = stats.zscore(rng.normal(size=40))
    table = {"g": g, "y": 1e8 + ratio * effects[g] + rng.normal(size=2000)}
    summary = pr.regress("y ~ (1 | g)", table, rng=0).summary()
    assert_allclose(
        summary.loc[["sigma", "sd(Intercept|g)"], "mean"], [1, ratio], rtol=0.1, atol=0.08
    )


def test_a_new_level_gets_one_new_effect():
    fit = pr.regress("y ~ x + (x | g)", clustered(), draws=3000, rng=0)
    predictive = fit.predict({"x": [2, 2, 2, 2], "g": [3, 99, 99, 98]}, noise=False)
    draws = predictive.sample(40_000, rng=0)
    own = fit["Intercept"] + fit["Intercept|g[3]"] + 2 * (fit["x"] + fit["x|g[3]"])
    assert_allclose(predictive.mean()[0], own.mean())
    assert_array_equal(draws[:, 1], draws[:, 2])
    first, second, cor = (
        fit[name] for name in ("sd(Intercept|g)", "sd(x|g)", "cor(Intercept,x|g)")
    )
    variance = (first**2 + 4 * cor * first * second + 4 * second**2).mean()
    assert_mean((draws[None, :, 1] - draws[None, :, 3]) ** 2, 2 * variance)
    with pytest.raises(ValueError, match="same type"):
        fit.predict({"x": [0], "g": ["3"]})


def test_names_follow_lme4():
    fit = pr.regress("y ~ x + (x || g) + (1 | h)", clustered(), rng=0)
    assert fit.names == ["Intercept", "x"]
    assert fit.parameters[2:7] == [
        "sigma",
        "sd(Intercept|g)",
        "sd(x|g)",
        "sd(Intercept|h)",
        "Intercept|g[0]",
    ]
    assert 0 < fit.prob("sd(x|g) > sd(Intercept|h)") < 1
    assert list(fit.prior) == fit.parameters[:6]


def test_three_correlated_columns_have_uniform_correlations_without_data():
    rng = np.random.default_rng(0)
    table = {name: rng.normal(size=20) for name in "aby"} | {"g": np.arange(20) % 4}
    scale = pr.HalfStudentT(20, scale=1)
    fit = pr.regress(
        "y ~ 0 + (a + b | g)", table, known_sd=1e6, group_prior=scale, draws=4000, rng=0
    )
    assert_moments(
        stacked(fit, [name for name in fit.parameters if name.startswith("cor")]), 0, 0.5
    )


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ (1 | g) + (x | g)", "two parameters"),
        ("y ~ (1 | x)", "level for every row"),
        ("y ~ (1 | I(0 * g))", "at least 2 levels"),
    ],
)
def test_group_terms_that_cannot_be_fitted(formula, message):
    with pytest.raises(ValueError, match=message):
        pr.regress(formula, clustered())


@pytest.mark.parametrize(("case", "groups"), [("normal", "gh"), ("poisson", "g"), ("tobit", "")])
def test_threads_do_not_change_the_draws(case, groups, threads):
    runs = []
    for count in (1, 3):
        threads(count)
        runs.append(stacked(pr.regress(**simulate(case, 100, 0, groups)[0])))
    assert_array_equal(*runs)


@pytest.mark.parametrize("mixed", [0, 4])
def test_groups_whose_responses_are_all_alike(mixed):
    successes = np.array([0] * 9 + [12] * 7 + [3, 6, 7, 10][:mixed])
    fit = pr.regress(
        "y ~ 1 + (1 | g)",
        {"y": successes, "g": np.arange(len(successes))},
        family="logit",
        trials=12,
        prior={"Intercept": pr.Normal(0, sd=2)},
        group_prior=pr.HalfStudentT(5, scale=5),
        draws=5000,
        rng=0,
    )
    # Each group's likelihood is summed over η. Past ±30 it is 0 or 1.
    centre, ln_sd = np.meshgrid(np.linspace(-10, 10, 81), np.linspace(0, 8, 121))
    effect, etas = stats.norm(centre, np.exp(ln_sd)), np.arange(-29.9, 30, 0.2)
    masses = 0.2 * effect.pdf(etas[:, None, None])
    likelihoods = np.tensordot(
        stats.binom.pmf(successes[:, None], 12, special.expit(etas)), masses, 1
    )
    likelihoods[successes == 0] += effect.cdf(-30)
    likelihoods[successes == 12] += effect.sf(30)
    terms = np.log(likelihoods).sum(0) + stats.norm.logpdf(centre, 0, 2)
    weights = special.softmax(terms + stats.t.logpdf(np.exp(ln_sd), 5, 0, 5) + ln_sd)
    for draws, values in ((fit["Intercept"], centre), (np.log(fit["sd(Intercept|g)"]), ln_sd)):
        mean = np.sum(weights * values)
        assert_moments(draws, mean, np.sqrt(np.sum(weights * (values - mean) ** 2)))
        assert pr.ess(draws) > 1500


def test_an_effect_that_is_stuck_issues_a_warning():
    rng, g = np.random.default_rng(0), np.repeat(np.arange(60), 2)
    y = 10 * rng.normal(size=60)[g] + 0.01 * rng.normal(size=120)
    y[:2] = -3, 3
    with pytest.warns(pr.ConvergenceWarning, match=r"Intercept\|g\[0\]"):
        pr.regress("y ~ 1 + (1 | g)", {"y": y, "g": g}, family="student_t", chains=8, rng=0)
