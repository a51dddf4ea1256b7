//! The mathematics of Priory: special functions, variates, distributions and regression.

pub mod array;
pub mod batch;
pub mod diagnostics;
pub mod distributions;
pub mod error;
pub mod imputation;
pub mod linalg;
pub mod memory;
pub mod models;
pub mod parallel;
mod quadrature;
pub mod random;
pub mod regression;
mod roots;
mod sampling;
pub mod selection;
pub mod simd;
mod special;

/// The family with this name.
pub fn family(name: &str) -> Option<&'static batch::Family> {
    distributions::FAMILIES
        .iter()
        .copied()
        .chain([&regression::RESIDUAL_SD])
        .find(|family| family.name == name)
}
