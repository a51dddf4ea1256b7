//! One distribution in a comparison, evaluated in a coordinate where it is smooth and unbounded.

use crate::distributions::univariate::{Side, Univariate};
use crate::distributions::{Beta, InverseGamma, Normal, StudentT};
use crate::error::{Result, invalid};
use crate::simd::{Lanes, Mask, Scaled, Simd, simd};
use crate::special::{beta, gamma};

/// A distribution, with its family's parameters.
#[derive(Clone, Copy)]
pub enum Arm {
    Beta([f64; 2]),
    Gamma([f64; 2]),
    InverseGamma([f64; 2]),
    Normal([f64; 2]),
    StudentT([f64; 3]),
}

/// Where an arm's values lie, which says what its positions mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    /// Between 0 and 1. A position is the odds.
    Unit,
    /// Above 0. A position is the value.
    Positive,
    /// Anywhere. A position's factor is the value.
    Line,
}

#[inline(always)]
fn splat<S: Simd, const P: usize>(simd: S, values: [f64; P]) -> [Lanes<S>; P] {
    let mut lanes = [Lanes::splat(simd, 0.0); P];
    for (lanes, value) in lanes.iter_mut().zip(values) {
        *lanes = Lanes::splat(simd, value);
    }
    lanes
}

impl Arm {
    /// The families, in the order of their codes.
    pub const NAMES: [&str; 5] = ["Beta", "Gamma", "InverseGamma", "Normal", "StudentT"];

    pub fn new(code: f64, parameters @ [first, second, _]: [f64; 3]) -> Result<Self> {
        Ok(match code as usize {
            0 => Self::Beta([first, second]),
            1 => Self::Gamma([first, second]),
            2 => Self::InverseGamma([first, second]),
            3 => Self::Normal([first, second]),
            4 => Self::StudentT(parameters),
            _ => return Err(invalid!("an arm must be one of {:?}", Self::NAMES)),
        })
    }

    pub fn space(self) -> Space {
        match self {
            Self::Beta(_) => Space::Unit,
            Self::Gamma(_) | Self::InverseGamma(_) => Space::Positive,
            Self::Normal(_) | Self::StudentT(_) => Space::Line,
        }
    }

    /// The position of the bulk, and its width: in logarithms, unless the space is the line.
    pub fn bulk(self) -> [f64; 2] {
        match self {
            Self::Beta([a, b]) => [a / b, (1.0 / a + 1.0 / b).sqrt()],
            Self::Gamma([a, rate]) => [a / rate, 1.0 / a.sqrt()],
            Self::InverseGamma([a, scale]) => [scale / a, 1.0 / a.sqrt()],
            Self::Normal([mu, scale]) | Self::StudentT([_, mu, scale]) => [mu, scale],
        }
    }

    /// The value in the bulk, and its width, whether or not moments exist.
    pub fn location(self) -> [f64; 2] {
        match (self, self.bulk()) {
            (Self::Beta(shapes), _) => [Beta::moments(shapes).mean, Beta::moments(shapes).sd],
            (Self::Gamma(_) | Self::InverseGamma(_), [centre, width]) => [centre, centre * width],
            (_, bulk) => bulk,
        }
    }

    /// Whether the mean of the values on this side of any point is infinite.
    pub fn has_heavy(self, side: Side) -> bool {
        match self {
            Self::InverseGamma(parameters) => {
                side == Side::Upper && InverseGamma::moments(parameters).mean == f64::INFINITY
            }
            Self::StudentT([df, ..]) => df <= 1.0,
            _ => false,
        }
    }

    /// The arm with its values moved, which only one on the line can be.
    #[must_use]
    pub fn shifted(self, by: f64) -> Self {
        match self {
            Self::Normal([mu, sd]) => Self::Normal([mu + by, sd]),
            Self::StudentT([df, mu, scale]) => Self::StudentT([df, mu + by, scale]),
            other => other,
        }
    }

    /// The log density of a position's logarithm, or on the line of the position itself.
    #[simd]
    pub fn ln_density<S: Simd>(self, simd: S, position: Scaled<S>) -> Lanes<S> {
        match self {
            Self::Beta(shapes) => beta::ln_density_at(simd, &(splat(simd, shapes), position)),
            Self::Gamma(parameters) | Self::InverseGamma(parameters) => {
                gamma::ln_density_at(simd, &self.standard(splat(simd, parameters), position))
            }
            Self::Normal(parameters) => {
                Normal::density(simd, &splat(simd, parameters), position.factor).ln()
            }
            Self::StudentT(parameters) => {
                StudentT::density(simd, &splat(simd, parameters), position.factor).ln()
            }
        }
    }

    #[inline(always)]
    fn standard<S: Simd>(
        self,
        parameters: [Lanes<S>; 2],
        position: Scaled<S>,
    ) -> beta::Position<S> {
        (
            parameters,
            if let Self::InverseGamma(_) = self {
                position.under(parameters[1])
            } else {
                position.times(parameters[1])
            },
        )
    }

    /// The log of a tail at each position.
    #[simd]
    pub fn ln_tails<S: Simd>(self, simd: S, positions: &[Scaled<S>], side: Side) -> Vec<Lanes<S>> {
        let tails = match self {
            Self::Beta(shapes) => beta::tails_at(
                simd,
                &positions.iter().map(|&odds| (splat(simd, shapes), odds)).collect::<Vec<_>>(),
                beta::tails,
            ),
            Self::Gamma(parameters) | Self::InverseGamma(parameters) => {
                let mut rows = Vec::with_capacity(positions.len());
                for &position in positions {
                    rows.push(self.standard(splat(simd, parameters), position));
                }
                gamma::tails_at(simd, &rows)
            }
            Self::Normal(parameters) => Normal::tails(
                simd,
                &positions.iter().map(|x| (splat(simd, parameters), x.factor)).collect::<Vec<_>>(),
            ),
            Self::StudentT(parameters) => StudentT::tails(
                simd,
                &positions.iter().map(|x| (splat(simd, parameters), x.factor)).collect::<Vec<_>>(),
            ),
        };
        let upper =
            Mask::splat(simd, (side == Side::Upper) != matches!(self, Self::InverseGamma(_)));
        let mut logs = Vec::with_capacity(tails.len());
        for tail in tails {
            logs.push(tail.ln_probability(upper));
        }
        logs
    }
}
