"""Fast, accurate Bayesian inference."""

from priory._core import __version__, get_num_threads, set_num_threads
from priory._distributions.beta import Beta
from priory._distributions.categorical import Categorical
from priory._distributions.gamma import Gamma, InverseGamma
from priory._distributions.normal import Normal
from priory._distributions.normal_inverse_gamma import NormalInverseGamma
from priory._distributions.student_t import StudentT
