//! Reduces observations to the summaries that updates take, and checks summaries that users give.

use faer::{MatMut, MatRef};

use super::Gamma;
use super::univariate::{Scale, Slices};
use crate::array::{Array, Shape, View};
use crate::batch::Domain;
use crate::error::{Result, invalid};
use crate::linalg::multiply;
use crate::parallel;
use crate::simd::{BLOCK, Lanes, Simd, dispatch, simd};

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

/// The mean of two (mean, weight) pairs, as a step from the heavier.
#[inline]
pub(super) fn pooled_mean(first: [f64; 2], second: [f64; 2]) -> f64 {
    let ([heavy, _], [light, weight]) =
        if second[1] < first[1] { (first, second) } else { (second, first) };
    heavy + (light - heavy) * (weight / (first[1] + second[1]))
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

/// The sum, the mean, and the sum of squares about it, by the corrected two-pass method.
pub fn mean_and_squares(values: &[f64]) -> [f64; 3] {
    let ([sum, _], count) = (dispatch!(simd => deviations(simd, values, 0.0)), values.len() as f64);
    let [drift, squares] = dispatch!(simd => deviations(simd, values, sum / count));
    [sum, sum / count + drift / count, (squares - drift * drift / count).max(0.0)]
}

/// For counts along the last axis: the log probability that their sum is shared out as it is.
pub fn ln_allocation(counts: View<'_>) -> Result<Array> {
    let Summaries { n, sum: mut out, .. } = summarise(counts)?;
    for (out, counts) in out.values.iter_mut().zip(counts.values.chunks(n.max(1))) {
        let total = *out;
        let parts = counts.chunks(BLOCK).map(|counts| {
            ln_poisson(counts, &vec![total / n as f64; counts.len()]).iter().sum::<f64>()
        });
        *out = parts.sum::<f64>() - ln_poisson(&[total], &[total])[0];
    }
    Ok(out)
}

/// A Poisson probability of k is a gamma density with shape k + 1, at the mean.
fn ln_poisson(counts: &[f64], means: &[f64]) -> Vec<f64> {
    let shapes: Vec<f64> = counts.iter().map(|count| count + 1.0).collect();
    Gamma::densities([&shapes, &vec![1.0; counts.len()]], means, Scale::Log)
}

/// The mean and the covariance, with divisor n − 1, of rows along the last two axes.
pub fn summarise_rows(rows: View<'_>) -> Result<[Array; 2]> {
    let [ref kept @ .., n, width] = *rows.shape else {
        return Err(invalid!("observations must be rows of a matrix"));
    };
    let (mut means, mut covariances) = (
        Array::zeros([kept, &[width]].concat().into())?,
        Array::zeros([kept, &[width, width]].concat().into())?,
    );
    for (index, (mean, cov)) in means
        .values
        .chunks_mut(width.max(1))
        .zip(covariances.values.chunks_mut((width * width).max(1)))
        .enumerate()
    {
        let rows =
            MatRef::from_row_major_slice(&rows.values[index * n * width..][..n * width], n, width);
        let mut centred = rows.to_owned();
        for (j, mean) in mean.iter_mut().enumerate() {
            [_, *mean, _] = mean_and_squares(centred.col_as_slice(j));
            centred.col_as_slice_mut(j).iter_mut().for_each(|value| *value -= *mean);
        }
        multiply(
            MatMut::from_row_major_slice_mut(cov, width, width),
            centred.transpose(),
            centred.as_ref(),
        );
        cov.iter_mut().for_each(|entry| *entry /= (n as f64 - 1.0).max(0.0));
    }
    Ok([means, covariances])
}

/// Summarises observations along their last axis.
pub fn summarise(observations: View<'_>) -> Result<Summaries> {
    let (&n, kept) =
        observations.shape.split_last().ok_or_else(|| invalid!("observations need an axis"))?;
    let zeros = || Array::zeros(Shape::from_slice(kept));
    let (mut sum, mut mean, mut sd) = (zeros()?, zeros()?, zeros()?);
    let task = (32 * PIECE / n.max(16)).max(1);
    let tasks = sum
        .values
        .chunks_mut(task)
        .zip(mean.values.chunks_mut(task))
        .zip(sd.values.chunks_mut(task));
    parallel::for_each(tasks.enumerate(), |(index, ((sums, means), sds))| {
        for (offset, ((sum, mean), sd)) in sums.iter_mut().zip(means).zip(sds).enumerate() {
            let values = &observations.values[(index * task + offset) * n..][..n];
            let squares;
            [*sum, *mean, squares] = mean_and_squares(values);
            *sd = if n < 2 { f64::NAN } else { (squares / (n - 1) as f64).sqrt() };
        }
        Ok(())
    })?;
    Ok(Summaries { n, sum, mean, sd })
}
