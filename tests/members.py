"""Members of every family. A new family joins the shared tests by a line here."""

import numpy as np

import priory as pr

COV = np.array([[2.0, 0.6, -0.3], [0.6, 1.0, 0.2], [-0.3, 0.2, 0.5]])
MU = np.array([1.0, -2.0, 0.5])

CONTINUOUS = [
    *(pr.Beta(a, b) for a, b in [(2.5, 7), (0.4, 3), (0.5, 0.7), (1498, 1519), (1, 1)]),
    *(pr.Gamma(a, rate=rate) for a, rate in [(3.5, 2), (0.3, 0.01), (1, 1), (2000, 3017)]),
    *(pr.InverseGamma(a, scale=scale) for a, scale in [(6.5, 2), (0.7, 40), (900, 3)]),
    *(pr.Normal(mu, sd=sd) for mu, sd in [(0, 1), (-70, 0.3)]),
    *(pr.StudentT(df, mu=1.5, scale=2) for df in (0.6, 1, 2, 7.5, 3000)),
    *(pr.HalfStudentT(df, scale=2.5) for df in (1, 6.5)),
]
DISCRETE = [
    *(
        pr.BetaBinomial(n, alpha=a, beta=b)
        for n, a, b in [(30, 2.5, 4), (400, 90, 310), (9, 0.4, 0.7)]
    ),
    *(pr.NegativeBinomial(a, mu=mu) for a, mu in [(4.5, 9), (0.3, 2), (800, 250)]),
]
MULTIVARIATE = [
    pr.Dirichlet([2.5, 0.7, 11]),
    pr.DirichletMultinomial(12, alpha=[2.5, 0.7, 11]),
    pr.MultivariateNormal(MU, cov=COV),
    pr.MultivariateT(9, mu=MU, scale_matrix=COV),
    pr.Wishart(5.5, scale=COV),
    pr.InverseWishart(14.5, scale=COV),
]
JOINT = [
    pr.NormalInverseGamma(1.5, kappa=3, alpha=6.5, scale=4),
    pr.NormalInverseWishart(MU, kappa=2.5, df=15, scale=COV),
]
EVERY = [*CONTINUOUS, *DISCRETE, *MULTIVARIATE, *JOINT, pr.Categorical({"a": 0.2, "b": 0.8})]
