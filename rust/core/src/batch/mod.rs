//! Checks, broadcasts and threads every operation of every family, in one place.
//!
//! A [`Family`] is a table of [`Rule`]s. Each rule says what it takes and gives, and has a body
//! that fills one [`Block`] of results. A [`Call`] runs a rule over a whole [`Batch`].

mod argument;
mod block;
mod call;
mod family;

pub use argument::{Argument, Domain, Rank};
pub use block::{Block, Elements};
pub use call::{Call, Outcome};
pub use family::{Batch, Family, Rule};
