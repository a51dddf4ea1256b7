//! Choosing among many predictors: averaging over subsets under Zellner's prior, and the horseshoe.

mod candidates;
mod draws;
mod enumeration;
mod gibbs;
mod horseshoe;
mod sweep;
mod zellner;

pub use candidates::{Average, Candidates, ModelPrior, Term};
pub use horseshoe::Horseshoe;
pub use zellner::Zellner;
