//! Leave-one-out by Pareto-smoothed importance sampling (Vehtari et al. 2024).

use crate::linalg::{exp_each, ln_sum_exp};
use crate::simd::{Lanes, Simd, simd};

/// A row's log predictive density without it, and the Pareto shape of its weights.
///
/// It takes the row's log likelihood under each draw, and reorders them.
#[simd]
pub fn leave_out<S: Simd>(simd: S, ln_likelihoods: &mut [f64]) -> [f64; 2] {
    let count = ln_likelihoods.len() as f64;
    let length =
        ((0.2 * count).min(3.0 * count.sqrt()).ceil() as usize).min(ln_likelihoods.len() - 1);
    // The least likelihoods have the greatest weights.
    ln_likelihoods.select_nth_unstable_by(length, f64::total_cmp);
    ln_likelihoods[..length].sort_unstable_by(|a, b| b.total_cmp(a));
    let least = ln_likelihoods[length.saturating_sub(1)];
    let mut weights: Vec<f64> = ln_likelihoods.iter().map(|value| least - value).collect();
    exp_each(simd, &mut weights);
    let cutoff = weights[length];
    // Draws that a chain repeated may tie with the cutoff, and are then not beyond it.
    let tied = weights[..length].partition_point(|&weight| weight <= cutoff);
    let (tail, scores) = (&mut weights[tied..length], &ln_likelihoods[tied..length]);
    let length = tail.len();
    let excesses: Vec<f64> = tail.iter().map(|weight| weight - cutoff).collect();
    let mut shape = f64::INFINITY;
    if cutoff == 1.0 && count > 20.0 {
        shape = 0.0;
    } else if length > 4 {
        let scale;
        [shape, scale] = fit(simd, &excesses);
        for (rank, weight) in tail.iter_mut().enumerate() {
            let ln_tail = (-(rank as f64 + 0.5) / length as f64).ln_1p();
            *weight = (cutoff + scale * (-shape * ln_tail).exp_m1() / shape).min(1.0);
        }
    }
    // Outside the tail, a weight times its likelihood is the least likelihood.
    let mut terms: Vec<f64> =
        tail.iter().zip(scores).map(|(weight, value)| weight.ln() + value).collect();
    terms.push(least + (count - length as f64).ln());
    [ln_sum_exp(&mut terms) - weights.iter().sum::<f64>().ln(), shape]
}

/// The shape and scale of a generalised Pareto distribution, from sorted draws (Zhang and Stephens
/// 2009). The shape is then shrunk towards one half.
#[inline(always)]
fn fit<S: Simd>(simd: S, sorted: &[f64]) -> [f64; 2] {
    let (count, points) = (sorted.len() as f64, 30 + sorted.len().isqrt());
    let (quartile, largest) = (sorted[(sorted.len() + 2) / 4 - 1], sorted[sorted.len() - 1]);
    let rates: Vec<f64> = (0..points)
        .map(|j| {
            1.0 / largest + (1.0 - (points as f64 / (j as f64 + 0.5)).sqrt()) / (3.0 * quartile)
        })
        .collect();
    let mut weights = Vec::with_capacity(points);
    for &rate in &rates {
        let shape = shape_at(simd, sorted, rate);
        weights.push(count * ((-rate / shape).ln() - shape - 1.0));
    }
    ln_sum_exp(&mut weights);
    let rate = weights.iter().zip(&rates).map(|(w, rate)| w * rate).sum::<f64>()
        / weights.iter().sum::<f64>();
    let shape = shape_at(simd, sorted, rate);
    [(count * shape + 5.0) / (count + 10.0), -shape / rate]
}

#[inline(always)]
fn shape_at<S: Simd>(simd: S, values: &[f64], rate: f64) -> f64 {
    let mut total = Lanes::splat(simd, 0.0);
    for row in values.chunks(Lanes::<S>::LEN) {
        total += (Lanes::load_or(simd, row, 0.0) * -rate).ln_1p();
    }
    total.sum() / values.len() as f64
}
