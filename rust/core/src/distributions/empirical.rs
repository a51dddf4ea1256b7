//! Priors fitted to many groups, by marginal likelihood with a boundary-avoiding penalty.
//!
//! The penalty grows as the log of the prior's sd where that is small (Chung et al. 2013), so groups
//! that do not vary still give a proper prior. No prior is worth more than all the data pooled.

use smallvec::smallvec;

use super::multivariate::DIRICHLET;
use super::{BETA, GAMMA, NORMAL};
use crate::array::Array;
use crate::batch::Batch;
use crate::error::{Result, invalid};
use crate::parallel;
use crate::roots::Bracket;
use crate::simd::{Lanes, Simd, dispatch, simd};
use crate::special::ln_rising_derivatives;

/// The sums over `counts` of the first two derivatives of ln(Γ(shape + count)/Γ(shape)).
fn rising_sums(shape: f64, counts: &[f64]) -> [f64; 2] {
    #[simd]
    fn sums<S: Simd>(simd: S, shape: f64, counts: &[f64]) -> [f64; 2] {
        let [mut first, mut second] = [Lanes::splat(simd, 0.0); 2];
        for row in counts.chunks(Lanes::<S>::LEN) {
            let [slope, curvature] = ln_rising_derivatives(shape, Lanes::load_or(simd, row, 0.0));
            (first, second) = (first + slope, second + curvature);
        }
        [first.sum(), second.sum()]
    }
    dispatch!(simd => sums(simd, shape, counts))
}

fn require_groups(sizes: &[f64]) -> Result<f64> {
    let count = sizes.iter().filter(|&&size| size > 0.0).count();
    if count < 2 {
        return Err(invalid!(
            "an empirical prior needs at least two groups with data, but there are {count}"
        ));
    }
    Ok(count as f64)
}

/// The concentration, at most `cap`, where a profile's derivative in its logarithm falls through zero.
fn maximise(
    start: f64,
    cap: f64,
    groups: f64,
    mut derivative: impl FnMut(f64) -> Result<f64>,
) -> Result<f64> {
    let mut failure = None;
    let search = Bracket::new([cap.ln() - 200.0, cap.ln()], start.min(0.5 * cap).ln(), 1.0);
    let ln_best = search.solve_by_secants(1e-9, 0.25, |ln| {
        let slope = parallel::checkpoint().and_then(|()| derivative(ln.exp()));
        slope.map_or_else(
            |error| failure.replace(error).map_or(0.0, |_| 0.0),
            |slope| -slope / groups,
        )
    });
    failure.map_or(Ok(ln_best.exp().min(cap)), Err)
}

/// The shapes for counts that come as a column for each category.
///
/// With mean m and ρ = 1/(1 + Σα), the penalty is ½ ln(ρ (1 − ρ) ∏m).
fn shapes(columns: &[&[f64]]) -> Result<Vec<f64>> {
    let trials: Vec<f64> = (0..columns[0].len())
        .map(|group| columns.iter().map(|counts| counts[group]).sum())
        .collect();
    let (groups, total) = (require_groups(&trials)?, trials.iter().sum::<f64>());
    let mut means: Vec<f64> = columns
        .iter()
        .map(|counts| (counts.iter().sum::<f64>() + 0.5) / (total + 0.5 * columns.len() as f64))
        .collect();
    let mut profile = |size: f64| {
        // Newton's method on the simplex, where the objective is concave and separable.
        loop {
            let parts: Vec<[f64; 2]> = columns
                .iter()
                .zip(&means)
                .map(|(counts, mean)| {
                    let [slope, curvature] = rising_sums(size * mean, counts);
                    [
                        size * slope + 0.5 / mean,
                        1.0 / (0.5 / (mean * mean) - size * size * curvature),
                    ]
                })
                .collect();
            let level = parts.iter().map(|[slope, give]| slope * give).sum::<f64>()
                / parts.iter().map(|[_, give]| give).sum::<f64>();
            let steps: Vec<f64> =
                parts.iter().map(|[slope, give]| (slope - level) * give).collect();
            let reach = steps
                .iter()
                .zip(&means)
                .map(|(step, mean)| (step / mean).abs())
                .fold(0.0, f64::max);
            means.iter_mut().zip(steps).for_each(|(mean, step)| *mean += step / (1.0 + reach));
            if reach.is_nan() || reach < 1e-7 {
                let slope =
                    level - 0.5 * columns.len() as f64 - size * rising_sums(size, &trials)[0];
                return Ok(slope + 0.5 - size / (size + 1.0));
            }
            parallel::checkpoint()?;
        }
    };
    let size = maximise(total / groups, total, groups, &mut profile)?;
    profile(size)?;
    Ok(means.iter().map(|mean| mean * size).collect())
}

/// A beta prior for groups' successes and failures.
pub fn beta(successes: &[f64], failures: &[f64]) -> Result<Batch> {
    BETA.priors(shapes(&[successes, failures])?.into_iter().map(Array::scalar).collect())
}

/// A Dirichlet prior for counts that come as a column for each category.
pub fn dirichlet(columns: &[&[f64]]) -> Result<Batch> {
    DIRICHLET.priors(smallvec![Array::new(&[columns.len()], shapes(columns)?)])
}

/// A gamma prior for groups' counts and exposures.
///
/// With ρ = e/(e + rate) for the mean exposure e, the penalty is ½ ln(ρ (1 − ρ) α/(α + 1)).
pub fn gamma(counts: &[f64], exposures: &[f64]) -> Result<Batch> {
    let (groups, total) = (require_groups(exposures)?, exposures.iter().sum::<f64>());
    let (typical, mut mean) = (total / groups, (counts.iter().sum::<f64>() + 0.5) / total);
    let mut profile = |rate: f64| {
        let dilution: f64 = exposures.iter().map(|exposure| (exposure / rate).ln_1p()).sum();
        let ln_alpha =
            Bracket::new([-600.0, 600.0], (mean * rate).ln(), 1.0).solve(1e-7, |ln_alpha| {
                let alpha = ln_alpha.exp();
                let [slope, curvature] = rising_sums(alpha, counts);
                let slope = slope + 0.5 / (alpha * (alpha + 1.0));
                [
                    (dilution / slope).ln(),
                    ((0.5 / alpha - 0.5 * alpha / (alpha + 1.0).powi(2)) - alpha * curvature)
                        / slope,
                ]
            });
        mean = ln_alpha.exp() / rate;
        let slope: f64 = counts
            .iter()
            .zip(exposures)
            .map(|(count, exposure)| (mean * exposure - count) * (rate / (rate + exposure)))
            .sum();
        Ok(slope + 0.5 - rate / (rate + typical))
    };
    let rate = maximise(typical, total, groups, &mut profile)?;
    profile(rate)?;
    GAMMA.priors(smallvec![Array::scalar(mean * rate), Array::scalar(rate)])
}

/// A normal prior for groups' means, sizes and known sds. The penalty is ln sd.
pub fn normal(means: &[f64], sizes: &[f64], sds: &[f64]) -> Result<Batch> {
    let groups = require_groups(sizes)?;
    let data: Vec<[f64; 2]> = (0..means.len())
        .filter(|&k| sizes[k] > 0.0)
        .map(|k| [means[k], sds[k] * sds[k] / sizes[k]])
        .collect();
    let sum = |term: &dyn Fn(f64, f64) -> f64| {
        data.iter().map(|&[mean, variance]| term(mean - data[0][0], variance)).sum::<f64>()
    };
    let centre = |spread: f64| {
        sum(&|mean, variance| mean / (variance + spread))
            / sum(&|_, variance| 1.0 / (variance + spread))
    };
    let precision = maximise(
        groups / sum(&|mean, variance| mean * mean + variance),
        sum(&|_, variance| 1.0 / variance),
        groups,
        |precision| {
            let (spread, mu) = (1.0 / precision, centre(1.0 / precision));
            Ok(0.5
                * sum(&|mean, variance| {
                    spread / (variance + spread) * (1.0 - (mean - mu).powi(2) / (variance + spread))
                })
                - 0.5)
        },
    )?;
    NORMAL.priors(smallvec![
        Array::scalar(data[0][0] + centre(1.0 / precision)),
        Array::scalar(precision.sqrt().recip())
    ])
}
