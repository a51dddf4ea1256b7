//! Regression with any family and with group terms, by one sampler.
//!
//! The linear predictor is Xβ + Zu. The *state* holds the group effects u, the coefficients in
//! whitened coordinates, and the family's extra parameters. The *spreads* are the groups' log sds
//! and correlations, and the log residual sd of a normal family.
//!
//! A quadratic model of the log likelihood makes the state normal given the spreads. For the normal
//! family that is exact, and the state is integrated out. For the others it only chooses
//! coordinates, in which the spreads are slice sampled and the state takes Hamiltonian steps.

mod block;
mod chain;
mod covariance;
mod factor;
mod family;
mod kernels;
mod likelihood;
mod model;
mod pareto;
mod priors;
mod quadratic;
mod scale_prior;
mod simulator;
mod term;
mod warmup;

pub use family::{Family, Link};
pub use model::Model;
pub use priors::{Priors, Shown};
pub use scale_prior::ScalePrior;
pub use simulator::{Draws, GroupDraws, Simulator};
pub use term::Grouping;
