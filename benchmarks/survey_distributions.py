"""The survey's calls on distributions. Priory's times include the constructor."""

from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np
from harness import Case, peer

import priory as pr

SIZES = (1, 100, 1_000_000)
FEWER = (1, 100, 20_000)
COV = 0.6 ** np.abs(np.subtract.outer(range(4), range(4)))


def segments(size: int) -> SimpleNamespace:
    """Give data like those of a shop's segments, as Python floats if there is just one."""
    rng = np.random.default_rng(size)
    n = np.ceil(rng.lognormal(5, 2, size))
    k = rng.binomial(n.astype(int), rng.beta(2, 20, size)).astype(float)
    a, b = k + 0.5, n - k + 0.5
    columns = {"n": n, "k": k, "a": a, "b": b, "q": rng.random(size), "x": rng.beta(a, b)}
    columns["z"] = 2 * rng.normal(size=size)
    if size == 1:
        columns = {name: float(values[0]) for name, values in columns.items()}
    shares = rng.dirichlet([3, 1, 4, 2], size)
    return SimpleNamespace(
        **columns, size=size, rng=rng, shares=shares, rows=rng.normal(size=(size + 4, 4))
    )


def case(
    call: str,
    name: str,
    ours: Callable[[Any], Any],
    theirs: Callable[[Any], Any],
    sizes: tuple[int, ...] = SIZES,
) -> Case:
    def make(size: int) -> tuple[Callable[[], Any], ...]:
        data = segments(size)
        return lambda: ours(data), lambda: theirs(data)

    return Case(call, name, sizes, make)


def functions() -> Iterator[Case]:
    special, stats = peer("scipy.special"), peer("scipy.stats")
    families = {
        "Beta": (lambda d: pr.Beta(d.a, d.b), stats.beta, lambda d: (d.a, d.b), "x"),
        "Gamma": (lambda d: pr.Gamma(d.a, rate=d.n), stats.gamma, lambda d: (d.a, 0, 1 / d.n), "x"),
        "InverseGamma": (
            lambda d: pr.InverseGamma(d.b, scale=d.a),
            stats.invgamma,
            lambda d: (d.b, 0, d.a),
            "x",
        ),
        "StudentT": (lambda d: pr.StudentT(d.n), stats.t, lambda d: (d.n,), "z"),
        "Normal": (lambda d: pr.Normal(d.x, sd=d.a), stats.norm, lambda d: (d.x, d.a), "z"),
    }
    # Where SciPy has a bare function, it is far quicker than its distribution's method.
    bare = {
        "Beta.cdf": lambda d: special.betainc(d.a, d.b, d.x),
        "Beta.ppf": lambda d: special.betaincinv(d.a, d.b, d.q),
        "Gamma.cdf": lambda d: special.gammainc(d.a, d.n * d.x),
        "Gamma.ppf": lambda d: special.gammaincinv(d.a, d.q) / d.n,
        "InverseGamma.cdf": lambda d: special.gammaincc(d.b, d.a / d.x),
        "InverseGamma.ppf": lambda d: d.a / special.gammainccinv(d.b, d.q),
        "StudentT.cdf": lambda d: special.stdtr(d.n, d.z),
        "StudentT.ppf": lambda d: special.stdtrit(d.n, d.q),
        "Normal.cdf": lambda d: special.ndtr((d.z - d.x) / d.a),
        "Normal.logsf": lambda d: special.log_ndtr((d.x - d.z) / d.a),
        "Normal.ppf": lambda d: d.x + d.a * special.ndtri(d.q),
    }

    def one(family: str, method: str) -> Case:
        make, twin, parameters, point = families[family]
        name, point = f"{family}.{method}", "q" if method == "ppf" else point
        return case(
            f"`{name}`",
            "`scipy.special`" if name in bare else "`scipy.stats`",
            lambda d: getattr(make(d), method)(getattr(d, point)),
            bare.get(name, lambda d: getattr(twin, method)(getattr(d, point), *parameters(d))),
        )

    yield from (
        one(family, method) for family in families for method in ("logpdf", "cdf", "logsf", "ppf")
    )
    yield case(
        "`Beta.std`",
        "`scipy.stats`",
        lambda d: pr.Beta(d.a, d.b).std(),
        lambda d: stats.beta.std(d.a, d.b),
    )
    yield case(
        "`Beta.summary`",
        "`scipy.stats` mean, sd, median, interval",
        lambda d: pr.Beta(d.a, d.b).summary(),
        lambda d: (stats.beta.stats(d.a, d.b), stats.beta.ppf([[0.025], [0.5], [0.975]], d.a, d.b)),
        FEWER,
    )
    yield case(
        "`HalfStudentT.ppf`",
        "`scipy.special`",
        lambda d: pr.HalfStudentT(d.n, scale=2).ppf(d.q),
        lambda d: 2 * special.stdtrit(d.n, 0.5 + d.q / 2),
    )
    for method, point in (("logpmf", "k"), ("cdf", "k"), ("ppf", "q")):
        yield case(
            f"`NegativeBinomial.{method}`",
            "`scipy.stats`",
            lambda d, m=method, x=point: getattr(
                pr.Gamma(d.a, rate=d.n).predictive(exposure=d.n), m
            )(getattr(d, x)),
            lambda d, m=method, x=point: getattr(stats.nbinom, m)(getattr(d, x), d.a, 0.5),
            FEWER,
        )
        yield case(
            f"`BetaBinomial.{method}`",
            "`scipy.stats`",
            lambda d, m=method, x=point: getattr(pr.Beta(d.a, d.b).predictive(trials=d.n), m)(
                getattr(d, x)
            ),
            lambda d, m=method, x=point: getattr(stats.betabinom, m)(getattr(d, x), d.n, d.a, d.b),
            (1, 100, 2000),
        )


def draws() -> Iterator[Case]:
    stats = peer("scipy.stats")
    pairs = {
        "Beta": (lambda d: pr.Beta(d.a, d.b), lambda d: d.rng.beta(d.a, d.b)),
        "Gamma": (lambda d: pr.Gamma(d.a, scale=d.x), lambda d: d.rng.gamma(d.a, d.x)),
        "Normal": (lambda d: pr.Normal(d.x, sd=d.a), lambda d: d.rng.normal(d.x, d.a)),
        "StudentT": (lambda d: pr.StudentT(d.n), lambda d: d.rng.standard_t(d.n)),
        "NegativeBinomial": (
            lambda d: pr.NegativeBinomial(d.a, mu=d.a),
            lambda d: d.rng.negative_binomial(d.a, 0.5),
        ),
        "BetaBinomial": (
            lambda d: pr.BetaBinomial(50, alpha=d.a, beta=d.b),
            lambda d: d.rng.binomial(50, d.rng.beta(d.a, d.b)),
        ),
    }
    for family, (make, theirs) in pairs.items():
        yield case(
            f"`{family}.sample`", "NumPy", lambda d, make=make: make(d).sample(rng=d.rng), theirs
        )
    alpha, probs, zeros = np.array([3.0, 1, 4, 2]), np.array([0.3, 0.1, 0.4, 0.2]), np.zeros(4)
    repeated = [
        ("NumPy", lambda: pr.Categorical(probs), lambda n, rng: rng.choice(4, n, p=probs)),
        ("NumPy", lambda: pr.Dirichlet(alpha), lambda n, rng: rng.dirichlet(alpha, n)),
        (
            "NumPy",
            lambda: pr.DirichletMultinomial(200, alpha=alpha),
            lambda n, rng: rng.multinomial(200, rng.dirichlet(alpha, n)),
        ),
        (
            "NumPy",
            lambda: pr.MultivariateNormal(zeros, cov=COV),
            lambda n, rng: rng.multivariate_normal(zeros, COV, n, method="cholesky"),
        ),
        (
            "`scipy.stats`",
            lambda: pr.MultivariateT(5, mu=zeros, scale_matrix=COV),
            lambda n, rng: stats.multivariate_t.rvs(zeros, COV, 5, n, rng),
        ),
        (
            "`scipy.stats`",
            lambda: pr.Wishart(7, scale=COV),
            lambda n, rng: stats.wishart.rvs(7, COV, n, rng),
        ),
        (
            "`scipy.stats`",
            lambda: pr.NormalInverseGamma(0, kappa=2, alpha=3, scale=4),
            lambda n, rng: stats.normal_inverse_gamma.rvs(0, 2, 3, 4, n, rng),
        ),
    ]
    for name, make, theirs in repeated:
        yield case(
            f"`{type(make()).__name__}.sample`",
            name,
            lambda d, make=make: make().sample(d.size, rng=d.rng),
            lambda d, theirs=theirs: theirs(d.size, d.rng),
            (1, 100, 200_000),
        )
    yield case(
        "`Dirichlet.logpdf`",
        "`scipy.stats`",
        lambda d: pr.Dirichlet(alpha).logpdf(d.shares),
        lambda d: stats.dirichlet.logpdf(d.shares.T, alpha),
    )
    yield case(
        "`MultivariateNormal.logpdf`",
        "`scipy.stats`",
        lambda d: pr.MultivariateNormal(zeros, cov=COV).logpdf(d.shares),
        lambda d: stats.multivariate_normal.logpdf(d.shares, zeros, COV),
    )
    yield case(
        "`InverseWishart.logpdf`",
        "`scipy.stats`",
        lambda d: pr.InverseWishart(7, scale=COV).logpdf(np.broadcast_to(COV, (d.size, 4, 4))),
        lambda d: stats.invwishart.logpdf(np.broadcast_to(COV, (d.size, 4, 4)).T, 7, COV),
        FEWER,
    )


def updates() -> Iterator[Case]:
    stats, optimize = peer("scipy.stats"), peer("scipy.optimize")
    joint, vector = pr.NormalInverseGamma.jeffreys(), pr.NormalInverseWishart.jeffreys(4)
    yield case(
        "`Beta.update`, `mean`",
        "`scipy.stats`",
        lambda d: pr.Beta(1, 1).update(successes=d.k, trials=d.n).mean(),
        lambda d: stats.beta.mean(1 + d.k, 1 + d.n - d.k),
    )
    yield case(
        "`NormalInverseGamma.update`",
        "NumPy's mean and variance",
        lambda d: joint.update(d.rows[:, 0]),
        lambda d: (d.rows[:, 0].mean(), d.rows[:, 0].var()),
    )
    yield case(
        "`NormalInverseWishart.update`",
        "NumPy's mean and covariance",
        lambda d: vector.update(d.rows),
        lambda d: (d.rows.mean(0), np.cov(d.rows.T)),
    )
    yield case(
        "`Beta.log_evidence`",
        "`scipy.stats`",
        lambda d: pr.Beta(2, 20).log_evidence(successes=d.k, trials=d.n),
        lambda d: stats.betabinom.logpmf(d.k, d.n, 2, 20),
    )
    yield case(
        "`Beta.empirical`",
        "`scipy.optimize`",
        lambda d: pr.Beta.empirical(successes=d.k, trials=d.n),
        lambda d: optimize.minimize(
            lambda v: -stats.betabinom.logpmf(d.k, d.n, *np.exp(v)).mean(), [0, 2]
        ),
        (5, 100, 20_000),
    )
    yield case(
        "`Beta.from_interval`",
        "`scipy.optimize`",
        lambda d: pr.Beta.from_interval(d.x / 2, d.x),
        lambda d: [
            optimize.root(
                lambda v, x=x: stats.beta.cdf([x / 2, x], *np.exp(v)) - [0.025, 0.975],
                np.log([30, 40 / x]),
            )
            for x in np.ravel(d.x)
        ],
        (1, 10, 100),
    )

    def simulated(d: Any, arms: int) -> np.ndarray:
        return d.rng.beta(np.add.outer(range(arms), d.a), d.b, (20_000, arms, *np.shape(d.a)))

    def test(d: Any) -> pr.Comparison:
        return pr.compare(control=pr.Beta(d.a, d.b), treatment=pr.Beta(d.a + 1, d.b))

    few, name = (1, 10, 100), "20,000 NumPy draws"
    yield case(
        "`compare`: the loss",
        name,
        lambda d: test(d).control_loss,
        lambda d: np.diff(simulated(d, 2), axis=1).clip(0).mean(0),
        few,
    )
    yield case(
        "`compare`: the ratio's interval",
        name,
        lambda d: test(d).ratio.interval(),
        lambda d: np.quantile(np.divide(*simulated(d, 2).swapaxes(0, 1)), [0.025, 0.975], 0),
        few,
    )
    yield case(
        "`prob_best` of 4",
        name,
        lambda d: pr.prob_best([pr.Beta(d.a + k, d.b) for k in range(4)]),
        lambda d: (simulated(d, 4).argmax(1) == 0).mean(0),
        few,
    )


def containers() -> Iterator[Case]:
    special, pd, pl, pa = map(peer, ("scipy.special", "pandas", "polars", "pyarrow"))
    kinds = {
        "lists": np.ndarray.tolist,
        "float32": np.float32,
        "strided arrays": lambda values: np.repeat(values, 3)[::3],
        "pandas": pd.Series,
        "Polars": pl.Series,
        "Arrow": pa.array,
    }
    for kind, convert in kinds.items():

        def make(size: int, convert: Any = convert) -> tuple[Callable[[], Any], ...]:
            data = segments(size)
            a, b, x = (convert(np.ravel(values)) for values in (data.a, data.b, data.x))
            return lambda: pr.Beta(a, b).cdf(x), lambda: special.betainc(a, b, x)

        yield Case(f"`Beta.cdf` of {kind}", "`scipy.special`", SIZES, make)


def cases() -> Iterator[Case]:
    for group in (functions, draws, updates, containers):
        yield from group()
