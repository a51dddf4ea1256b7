//! Markov transitions that know nothing of the model: each takes a log density and a [`Source`].
//!
//! [`Source`]: crate::random::Source

mod hamiltonian;
mod slice;

pub use hamiltonian::{Hamiltonian, Point, StepSearch};
pub use slice::Axes;
