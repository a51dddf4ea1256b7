//! The mathematics of Priory: special functions, variates, distributions and regression.

pub mod array;
pub mod batch;
pub mod distributions;
pub mod error;
pub mod memory;
pub mod parallel;
pub mod random;
pub mod simd;
mod special;
