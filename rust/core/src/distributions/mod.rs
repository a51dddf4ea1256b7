//! A file for each family, with its conjugate update, and integrals that compare their members.

mod beta;
mod categorical;
pub mod comparison;
mod discrete;
mod elicit;
pub mod empirical;
mod gamma;
mod half_student_t;
mod inverse_gamma;
pub(crate) mod law;
mod multivariate;
mod normal;
mod normal_inverse_gamma;
mod normal_mixture;
mod shortest;
mod student_t;
mod summaries;
pub(crate) mod univariate;

pub(crate) use beta::{BETA, Beta};
pub(crate) use gamma::{GAMMA, Gamma};
pub(crate) use inverse_gamma::{INVERSE_GAMMA, InverseGamma};
pub(crate) use normal::{NORMAL, Normal};
pub(crate) use normal_mixture::NORMAL_MIXTURE;
pub(crate) use student_t::{STUDENT_T, StudentT};
pub(crate) use summaries::mean_and_squares;
pub use summaries::{Summaries, ln_allocation, summarise, summarise_rows};

use crate::batch::Family;

/// The families of this module.
pub(crate) static FAMILIES: &[&Family] = &[
    &BETA,
    &categorical::CATEGORICAL,
    &comparison::ARMS,
    &discrete::BETA_BINOMIAL,
    &discrete::DIRICHLET_MULTINOMIAL,
    &discrete::NEGATIVE_BINOMIAL,
    &GAMMA,
    &half_student_t::HALF_STUDENT_T,
    &INVERSE_GAMMA,
    &multivariate::DIRICHLET,
    &multivariate::INVERSE_WISHART,
    &multivariate::MULTIVARIATE_NORMAL,
    &multivariate::MULTIVARIATE_T,
    &multivariate::NORMAL_INVERSE_WISHART,
    &multivariate::WISHART,
    &NORMAL,
    &normal_inverse_gamma::NORMAL_INVERSE_GAMMA,
    &NORMAL_MIXTURE,
    &STUDENT_T,
];
