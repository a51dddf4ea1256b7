//! The gamma function's relatives, the normal, gamma, beta and Student integrals, and their inverses.
//!
//! docs/accuracy.md maps each region to its method. No lane's result depends on another lane.

pub mod beta;
mod deviance;
mod fraction;
pub mod gamma;
mod inversion;
mod log_gamma;
pub mod normal;
mod power_series;
mod regions;
mod start;
pub mod student;
mod tail;
mod uniform;

pub use deviance::Ratio;
pub use inversion::Target;
pub use log_gamma::{
    Stirling, half_rising_excess, ln_factorial_small, ln_multinomial, ln_rising_derivatives,
    ln_rising_excess, rising_parts,
};
pub use tail::Tail;

/// A term this small, relative to its sum, ends a series or a continued fraction.
const NEGLIGIBLE: f64 = f64::EPSILON / 8.0;
/// Points below this are reached from it by a power law, since they would lose bits to underflow.
pub const FLOOR: f64 = 1e-300;
