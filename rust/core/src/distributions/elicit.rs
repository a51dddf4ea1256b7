//! What the families share in making a prior from moments or from an interval.

use super::univariate::{Side, Slices};
use super::{Gamma, Normal};
use crate::batch::Domain::{OpenProbability, Positive};
use crate::batch::{Argument, Domain};
use crate::error::{Number, Result, invalid};
use crate::roots::Bracket;

/// The range that the logarithm of a shape is sought in.
pub const LN_SHAPES: [f64; 2] = [-600.0, 690.0];
pub const POSITIVE_MOMENTS: &[Argument] = &[Positive.scalar("mean"), Positive.scalar("sd")];

pub const fn interval_arguments(ends: Domain) -> [Argument; 3] {
    [ends.scalar("low"), ends.scalar("high"), OpenProbability.scalar("prob")]
}

/// The probability beyond either end, and the normal score that has it.
pub fn interval_tail(low: f64, high: f64, prob: f64) -> Result<(f64, f64)> {
    if low >= high {
        return Err(invalid!("low ({}) must be below high ({})", Number(low), Number(high)));
    }
    let tail = 0.5 * (1.0 - prob);
    Ok((tail, Normal::point([0.0, 1.0], tail, Side::Upper)))
}

/// The shape at which a gamma's interval has this ratio of ends, and its upper end at unit rate.
pub fn gamma_shape(low: f64, high: f64, prob: f64) -> Result<[f64; 2]> {
    let (tail, score) = interval_tail(low, high, prob)?;
    let width = high.ln() - low.ln();
    let end = |alpha: f64, side| Gamma::point([alpha, 1.0], tail, side);
    let search = Bracket::new(LN_SHAPES, 2.0 * (2.0 * score / width).ln(), 2.0);
    let alpha = search.solve_by_secants(1e-12, 0.5, |ln_alpha| {
        let [lower, upper] = [Side::Lower, Side::Upper].map(|side| end(ln_alpha.exp(), side));
        if lower > 0.0 { (width / (upper / lower).ln()).ln() } else { f64::NEG_INFINITY }
    });
    Ok([alpha.exp(), end(alpha.exp(), Side::Upper)])
}
