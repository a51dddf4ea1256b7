//! Distributions of vectors and matrices. Matrices are square slices in row-major order.

mod bartlett;
pub mod dirichlet;
mod matrix;
mod normal;
mod normal_inverse_wishart;
mod wishart;

pub use dirichlet::DIRICHLET;
pub use normal::{MULTIVARIATE_NORMAL, MULTIVARIATE_T};
pub use normal_inverse_wishart::NORMAL_INVERSE_WISHART;
pub use wishart::{INVERSE_WISHART, WISHART};
