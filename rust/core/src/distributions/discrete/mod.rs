//! The predictive distributions of counts.

pub mod beta_binomial;
pub mod dirichlet_multinomial;
pub mod negative_binomial;
mod shared;

pub use beta_binomial::BETA_BINOMIAL;
pub use dirichlet_multinomial::DIRICHLET_MULTINOMIAL;
pub use negative_binomial::NEGATIVE_BINOMIAL;
