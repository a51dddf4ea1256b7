//! The values that a parameter or a datum may take.

use crate::array::View;
use crate::error::{Error, Number, Result, Tuple, invalid};
use crate::simd::{Lanes, Mask, Simd, dispatch, simd};

/// How many trailing axes belong to one element. They all have the distribution's dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rank {
    /// A number.
    Scalar = 0,
    /// A list of numbers.
    Vector = 1,
    /// A square matrix.
    Matrix = 2,
}

/// A set of allowed values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// Anything, NaN included: a point to evaluate at, or a value that the rule itself checks.
    Any,
    /// A finite number.
    Real,
    /// Finite and above zero.
    Positive,
    /// As `Positive`, but an improper prior has it infinite.
    Spread,
    /// An entry of a covariance, which is finite unless the prior is flat.
    Covariance,
    /// Finite and not negative.
    NonNegative,
    /// A whole number that is not negative.
    Count,
    /// 0 or 1.
    Binary,
    /// From 0 to 1.
    Probability,
    /// From 0 to 1, or NaN.
    ProbabilityOrNan,
    /// Strictly between 0 and 1.
    OpenProbability,
    /// The logarithm of a number that is not negative.
    Logarithm,
}

impl Domain {
    #[inline(always)]
    fn holds<S: Simd>(self, x: Lanes<S>) -> Mask<S> {
        let finite = x.abs().lt(f64::INFINITY);
        match self {
            Self::Any => Mask::splat(x.simd(), true),
            Self::Real | Self::Covariance => finite,
            Self::Positive | Self::Spread => x.within(0.0, f64::INFINITY),
            Self::NonNegative => finite & x.ge(0.0),
            Self::Count => finite & x.ge(0.0) & x.floor().equals(x),
            Self::Binary => x.equals(0.0) | x.equals(1.0),
            Self::Probability => x.ge(0.0) & x.le(1.0),
            Self::ProbabilityOrNan => !(x.lt(0.0) | x.gt(1.0)),
            Self::OpenProbability => x.within(0.0, 1.0),
            Self::Logarithm => x.lt(f64::INFINITY),
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Any => "a number",
            Self::Real | Self::Covariance => "finite",
            Self::Positive | Self::Spread => "positive and finite",
            Self::NonNegative => "finite and not negative",
            Self::Count => "a whole number that is not negative",
            Self::Binary => "0 or 1",
            Self::Probability | Self::ProbabilityOrNan => "a probability from 0 to 1",
            Self::OpenProbability => "a probability strictly between 0 and 1",
            Self::Logarithm => "finite or -inf",
        }
    }

    /// Whether a parameter outside the domain still describes an improper prior.
    pub(super) fn borders(self, value: f64) -> bool {
        match self {
            Self::Positive => value.is_finite(),
            Self::Spread | Self::Covariance => value == f64::INFINITY,
            _ => false,
        }
    }

    /// The index of the first value outside the domain.
    #[inline]
    pub fn first_outside(self, values: &[f64]) -> Option<usize> {
        if self == Self::Any { None } else { dispatch!(simd => search(simd, self, values)) }
    }

    /// Says why a value is refused.
    pub fn refusal(self, name: &str, value: f64) -> Error {
        if value.is_nan() {
            return invalid!("{name} has a missing value (NaN, null or masked)")
                .remedy("drop it or fill it in");
        }
        let remedy = match self {
            Self::Probability | Self::ProbabilityOrNan | Self::OpenProbability if value > 1.0 => {
                "write 95% as 0.95"
            }
            Self::Count if value > 0.0 && value.is_finite() => {
                "pass the count itself, not a share or a weighted total"
            }
            Self::Binary => "pass totals by keyword, as successes= and trials=",
            _ => "",
        };
        invalid!("{name} must be {}, but it is {}", self.description(), Number(value))
            .remedy(remedy)
    }
}

#[simd]
fn search<S: Simd>(simd: S, domain: Domain, values: &[f64]) -> Option<usize> {
    for (row, values) in values.chunks(Lanes::<S>::LEN).enumerate() {
        let inside = domain.holds(Lanes::load(simd, values));
        if !inside.all() {
            return (!inside).indices().next().map(|lane| row * Lanes::<S>::LEN + lane);
        }
    }
    None
}

/// A named input.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    /// The keyword that users know it by.
    pub name: &'static str,
    /// The values that each entry may take.
    pub domain: Domain,
    /// The shape of one element.
    pub rank: Rank,
}

impl Domain {
    /// A number in this domain.
    pub const fn scalar(self, name: &'static str) -> Argument {
        Argument { name, domain: self, rank: Rank::Scalar }
    }

    /// A vector with entries in this domain.
    pub const fn vector(self, name: &'static str) -> Argument {
        Argument { name, domain: self, rank: Rank::Vector }
    }

    /// A square matrix with entries in this domain.
    pub const fn matrix(self, name: &'static str) -> Argument {
        Argument { name, domain: self, rank: Rank::Matrix }
    }
}

impl Argument {
    /// Refuses the first entry that is outside the domain.
    #[inline]
    pub fn check(&self, array: View<'_>) -> Result<()> {
        match self.domain.first_outside(array.values) {
            None => Ok(()),
            Some(index) => {
                Err(self.domain.refusal(self.name, array.values[index]).at(index, array.shape))
            }
        }
    }

    /// The leading axes of a shape. The trailing ones must match `dimension`, or set it if it is 0.
    #[inline]
    pub(super) fn batch_axes<'a>(
        &self,
        shape: &'a [usize],
        dimension: &mut usize,
    ) -> Result<&'a [usize]> {
        if self.rank == Rank::Scalar {
            return Ok(shape);
        }
        let (batch, element) = shape.split_at(shape.len().saturating_sub(self.rank as usize));
        let wanted =
            if *dimension == 0 { element.last().copied().unwrap_or(0) } else { *dimension };
        if element.len() == self.rank as usize
            && wanted > 0
            && element.iter().all(|&length| length == wanted)
        {
            *dimension = wanted;
            return Ok(batch);
        }
        let kind = match (self.rank, *dimension) {
            (Rank::Vector, 0) => "a vector with at least one entry".into(),
            (Rank::Vector, length) => format!("a vector of length {length}"),
            (_, 0) => "a square matrix".into(),
            (_, length) => format!("a {length} × {length} matrix"),
        };
        Err(invalid!(
            "{} must be {kind}, or an array of them, but its shape is {}",
            self.name,
            Tuple(shape)
        ))
    }
}
