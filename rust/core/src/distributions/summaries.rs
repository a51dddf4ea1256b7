//! Reduces observations to the summaries that updates take, and checks summaries that users give.

use crate::array::{Array, Shape, View};
use crate::batch::Domain;
use crate::error::{Result, invalid};
use crate::parallel;
use crate::simd::{Lanes, Simd, dispatch, simd};

/// Values that are summed at once. Sums of such sums keep rounding errors small.
const PIECE: usize = 4096;

/// A sample's mean, or `None` for an empty sample, whose mean a group-by reports as NaN.
#[inline]
pub(super) fn sample_mean(mean: f64, n: f64) -> Result<Option<f64>> {
    match n {
        _ if mean.is_finite() => Ok((n > 0.0).then_some(mean)),
        0.0 if mean.is_nan() => Ok(None),
        _ => Err(Domain::Real.refusal("mean", mean)),
    }
}

/// The sum of squares about the mean, from an sd that may be NaN for fewer than two values.
#[inline]
pub(super) fn sum_squares(sd: f64, n: f64) -> Result<f64> {
    match sd {
        0.0..f64::INFINITY => Ok((n - 1.0).max(0.0) * sd * sd),
        _ if sd.is_nan() && n <= 1.0 => Ok(0.0),
        _ => Err(Domain::NonNegative.refusal("sd", sd)),
    }
}

/// The summaries of observations along one axis.
pub struct Summaries {
    /// The length of that axis.
    pub n: usize,
    /// Their sum.
    pub sum: Array,
    /// Their mean, which is NaN if there are none.
    pub mean: Array,
    /// Their sd with divisor n − 1, which is NaN for fewer than two.
    pub sd: Array,
}

/// Σ(x − centre) and Σ(x − centre)².
#[simd]
fn deviations<S: Simd>(simd: S, values: &[f64], centre: f64) -> [f64; 2] {
    let mut totals = [0.0; 2];
    for piece in values.chunks(PIECE) {
        let [mut sum, mut squares] = [Lanes::splat(simd, 0.0); 2];
        for row in piece.chunks(Lanes::<S>::LEN) {
            let deviation = Lanes::load_or(simd, row, centre) - centre;
            (sum, squares) = (sum + deviation, deviation.mul_add(deviation, squares));
        }
        totals = [totals[0] + sum.sum(), totals[1] + squares.sum()];
    }
    totals
}

/// Summarises observations along their last axis, by the corrected two-pass method.
pub fn summarise(observations: View<'_>) -> Result<Summaries> {
    let (&n, kept) = observations.shape.split_last().ok_or_else(|| invalid!("observations need an axis"))?;
    let zeros = || Array::zeros(Shape::from_slice(kept));
    let (mut sum, mut mean, mut sd) = (zeros()?, zeros()?, zeros()?);
    let (count, task) = (n as f64, (32 * PIECE / n.max(16)).max(1));
    let tasks = sum.values.chunks_mut(task).zip(mean.values.chunks_mut(task)).zip(sd.values.chunks_mut(task));
    parallel::for_each(tasks.enumerate(), |(index, ((sums, means), sds))| {
        for (offset, ((sum, mean), sd)) in sums.iter_mut().zip(means).zip(sds).enumerate() {
            let values = &observations.values[(index * task + offset) * n..][..n];
            [*sum, _] = dispatch!(simd => deviations(simd, values, 0.0));
            let rough = *sum / count;
            let [drift, squares] = dispatch!(simd => deviations(simd, values, rough));
            *mean = rough + drift / count;
            *sd = if n < 2 { f64::NAN } else { ((squares - drift * drift / count).max(0.0) / (count - 1.0)).sqrt() };
        }
        Ok(())
    })?;
    Ok(Summaries { n, sum, mean, sd })
}
