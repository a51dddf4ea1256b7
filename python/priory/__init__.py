"""Fast, accurate Bayesian inference."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from priory._comparison import Comparison, compare, prob_best
from priory._core import __version__, get_num_threads, set_num_threads
from priory._diagnostics import ess, mcse, rhat
from priory._distributions import exact as _exact  # noqa: F401  Registers its families.
from priory._distributions.beta import Beta
from priory._distributions.categorical import Categorical
from priory._distributions.counts import BetaBinomial, NegativeBinomial
from priory._distributions.dirichlet import Dirichlet, DirichletMultinomial
from priory._distributions.gamma import Gamma, InverseGamma
from priory._distributions.multivariate_normal import MultivariateNormal, MultivariateT
from priory._distributions.normal import Normal
from priory._distributions.normal_inverse_gamma import NormalInverseGamma
from priory._distributions.normal_inverse_wishart import NormalInverseWishart
from priory._distributions.student_t import HalfStudentT, StudentT
from priory._distributions.wishart import InverseWishart, Wishart
from priory._sensitivity import sensitivity
from priory._warnings import ConvergenceWarning, PriorConflictWarning

__all__ = [
    "Beta",
    "BetaBinomial",
    "Categorical",
    "Comparison",
    "ConvergenceWarning",
    "Dirichlet",
    "DirichletMultinomial",
    "Fit",
    "Fits",
    "Gamma",
    "HalfStudentT",
    "Horseshoe",
    "InverseGamma",
    "InverseWishart",
    "MultivariateNormal",
    "MultivariateT",
    "NegativeBinomial",
    "Normal",
    "NormalInverseGamma",
    "NormalInverseWishart",
    "PriorConflictWarning",
    "Selection",
    "StudentT",
    "SufficientStats",
    "Wishart",
    "__version__",
    "bayes_factor",
    "compare",
    "crosscheck",
    "ess",
    "get_num_threads",
    "impute",
    "load",
    "mcse",
    "plot",
    "pool",
    "prob_best",
    "regress",
    "rhat",
    "save",
    "select",
    "sensitivity",
    "set_num_threads",
]

# These need pandas or an extra, so they are imported on first use.
_LAZY = {
    "Fit": "_regression.fit",
    "Fits": "_regression.grouped",
    "Horseshoe": "_regression.model",
    "Selection": "_regression.selection",
    "SufficientStats": "_regression.statistics",
    "bayes_factor": "_regression.linear",
    "crosscheck": "_crosscheck",
    "impute": "_imputation",
    "pool": "_imputation",
    "select": "_regression.selection",
    "load": "_storage",
    "regress": "_regression.regress",
    "save": "_storage",
}

if TYPE_CHECKING:
    from priory import plot
    from priory._crosscheck import crosscheck
    from priory._imputation import impute, pool
    from priory._regression.fit import Fit
    from priory._regression.grouped import Fits
    from priory._regression.linear import bayes_factor
    from priory._regression.model import Horseshoe
    from priory._regression.regress import regress
    from priory._regression.selection import Selection, select
    from priory._regression.statistics import SufficientStats
    from priory._storage import load, save
else:

    def __getattr__(name: str) -> Any:
        if name == "plot":
            return import_module("priory.plot")
        if name not in _LAZY:
            raise AttributeError(f"module 'priory' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"priory.{_LAZY[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
