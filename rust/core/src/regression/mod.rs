//! Regression: rows → sufficient statistics → posterior → draws.

mod cells;
mod conflict;
mod contrasts;
mod cross_products;
mod design;
mod exact;
mod groups;
mod leave_one_out;
mod ols;
mod posterior;
mod predictive;
mod prior;
mod residual_sd;
mod sampler;
mod statistics;
mod triangle;
mod variance;

pub use conflict::Conflict;
pub use contrasts::Contrasts;
pub use design::{Data, Design, Part, Selection};
pub use groups::Groups;
pub use ols::LeastSquares;
pub use posterior::{Coordinates, Posterior};
pub use prior::{Noise, Prior, Spread};
pub use residual_sd::RESIDUAL_SD;
pub use sampler::{Plan, Sampler};
pub use statistics::{MAX_COLUMNS, Statistics};
pub(crate) use triangle::Triangle;
