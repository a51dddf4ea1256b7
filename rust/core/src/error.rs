//! What can go wrong, in words that a user can act on.

use std::fmt;

/// Why a computation gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input is impossible, or the question has no answer.
    #[error("{problem}{}", if remedy.is_empty() { String::new() } else { format!("; {remedy}") })]
    Invalid {
        /// What is wrong, with the value.
        problem: String,
        /// What to do about it, where the problem leaves that unclear.
        remedy: String,
    },
    /// The result would not fit in memory.
    #[error("{0}")]
    TooLarge(String),
    /// The caller asked for the work to stop.
    #[error("interrupted")]
    Interrupted,
}

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Adds what to do about the problem.
    #[must_use]
    pub fn remedy(mut self, advice: impl Into<String>) -> Self {
        if let Self::Invalid { remedy, .. } = &mut self {
            *remedy = advice.into();
        }
        self
    }

    /// Adds where the problem lies in an array of this shape.
    #[must_use]
    pub fn at(mut self, mut index: usize, shape: &[usize]) -> Self {
        let mut position = vec![0; shape.len()];
        for (slot, &length) in position.iter_mut().zip(shape).rev() {
            (*slot, index) = (index % length.max(1), index / length.max(1));
        }
        if let Self::Invalid { problem, .. } = &mut self {
            match position[..] {
                [] => {}
                [only] => problem.push_str(&format!(" at position {only}")),
                _ => problem.push_str(&format!(" at position {}", Tuple(&position))),
            }
        }
        self
    }
}

/// Makes an [`Error::Invalid`] from a format string.
macro_rules! invalid {
    ($($format:tt)*) => {
        $crate::error::Error::Invalid { problem: format!($($format)*), remedy: String::new() }
    };
}
pub(crate) use invalid;

/// Shows a number in few characters, however large or small.
pub(crate) struct Number(pub f64);

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plain = self.0 == 0.0 || (1e-5..1e16).contains(&self.0.abs());
        if plain { write!(out, "{}", self.0) } else { write!(out, "{:e}", self.0) }
    }
}

/// Shows a shape or a position as NumPy does.
pub(crate) struct Tuple<'a>(pub &'a [usize]);

impl fmt::Display for Tuple<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries: Vec<_> = self.0.iter().map(usize::to_string).collect();
        write!(out, "({}{})", entries.join(", "), if entries.len() == 1 { "," } else { "" })
    }
}
