//! Seeded streams, and the variates that all others are built from.
//!
//! A [`Key`] names any number of independent streams. Each fixed block of work takes its own, so
//! neither the number of threads nor the width of the lanes changes a draw.

mod count;
mod gamma;
mod source;
mod stream;

pub use count::{fill_binomial, fill_poisson};
pub use gamma::{fill_beta, fill_dirichlet, fill_gamma, fill_gamma_with};
pub use source::Source;
pub use stream::{Key, Stream, fill_normal, fill_uniform, mix};
