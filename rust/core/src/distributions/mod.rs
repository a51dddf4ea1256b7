//! A file for each family, with its conjugate update.

mod beta;
mod categorical;
mod gamma;
mod inverse_gamma;
mod normal;
mod normal_inverse_gamma;
mod student_t;
mod summaries;
pub(crate) mod univariate;

pub use beta::BETA;
pub use categorical::CATEGORICAL;
pub use gamma::GAMMA;
pub use inverse_gamma::INVERSE_GAMMA;
pub use normal::NORMAL;
pub use normal_inverse_gamma::NORMAL_INVERSE_GAMMA;
pub use student_t::STUDENT_T;
pub use summaries::{Summaries, summarise};

use crate::batch::Family;

/// Every family.
pub static FAMILIES: &[&Family] = &[&BETA, &CATEGORICAL, &GAMMA, &INVERSE_GAMMA, &NORMAL, &NORMAL_INVERSE_GAMMA, &STUDENT_T];
