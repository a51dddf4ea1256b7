//! Binomial and Poisson variates, exact at any size (Devroye 1986, chapter X).
//!
//! A binomial variate counts the uniforms below p. Drawing the order statistic nearest p, which is
//! a beta variate, leaves a like problem whose mean is about the square root of the last.

use super::{Stream, fill_beta, fill_uniform};
use crate::simd::{Lanes, Simd, simd};

/// Means up to this are finished by inversion.
const SMALL_MEAN: f64 = 16.0;

/// Draws binomial variates.
#[simd]
pub fn fill_binomial<S: Simd>(
    stream: &mut Stream<S>,
    trials: &[f64],
    chances: &[f64],
    out: &mut [f64],
) {
    // Each variate is out + sign · Binomial(n, p), where p is at most one half.
    let (mut n, mut p, mut signs) = (trials.to_vec(), chances.to_vec(), vec![1.0; out.len()]);
    for k in 0..out.len() {
        (out[k], signs[k], p[k]) =
            if p[k] > 0.5 { (n[k], -1.0, 1.0 - p[k]) } else { (0.0, 1.0, p[k]) };
    }
    let mut open: Vec<usize> = (0..out.len()).collect();
    loop {
        open.retain(|&k| n[k] * p[k] > SMALL_MEAN);
        if open.is_empty() {
            break;
        }
        let (ranks, others): (Vec<f64>, Vec<f64>) = open
            .iter()
            .map(|&k| ((n[k] * p[k]).floor(), n[k]))
            .map(|(rank, n)| (rank, n + 1.0 - rank))
            .unzip();
        let mut pivots = vec![0.0; open.len()];
        fill_beta(stream, &ranks, &others, &mut pivots);
        for ((&k, rank), pivot) in open.iter().zip(ranks).zip(pivots) {
            let below = pivot <= p[k];
            out[k] += signs[k] * if below { rank } else { rank - 1.0 };
            (n[k], p[k], signs[k]) = if below {
                (n[k] - rank, (p[k] - pivot) / (1.0 - pivot), signs[k])
            } else {
                (rank - 1.0, (pivot - p[k]) / pivot, -signs[k])
            };
        }
    }

    let (simd, mut uniforms) = (stream.simd(), vec![0.0; out.len()]);
    fill_uniform(stream, &mut uniforms);
    for start in (0..out.len()).step_by(Lanes::<S>::LEN) {
        let (n, p) = (Lanes::load(simd, &n[start..]), Lanes::load(simd, &p[start..]));
        let (odds, mut mass) = (p / (1.0 - p), (n * (-p).ln_1p()).exp());
        let (mut rest, mut count) =
            (Lanes::load(simd, &uniforms[start..]) - mass, Lanes::splat(simd, 0.0));
        for k in 0..128 {
            let k = f64::from(k);
            let more = rest.gt(0.0) & n.gt(k);
            if !more.any() {
                break;
            }
            count = more.select(count + 1.0, count);
            mass *= (n - k) * odds * (1.0 / (k + 1.0));
            rest = more.select(rest - mass, 0.0);
        }
        count
            .mul_add(Lanes::load(simd, &signs[start..]), Lanes::load(simd, &out[start..]))
            .store(&mut out[start..]);
    }
}

/// Replaces each mean by a Poisson variate: a binomial one with too many trials to tell from it.
pub fn fill_poisson<S: Simd>(stream: &mut Stream<S>, means: &mut [f64]) {
    let trials: Vec<f64> =
        means.iter().map(|mean| (mean.max(1.0) * 2f64.powi(100)).min(f64::MAX)).collect();
    let chances: Vec<f64> =
        means.iter().zip(&trials).map(|(mean, trials)| (mean / trials).min(1.0)).collect();
    fill_binomial(stream, &trials, &chances, means);
}
