//! A subset's Bayes factor against the intercept alone (Liang et al. 2008).

use crate::distributions::Beta;
use crate::distributions::univariate::{Scale, Side, Slices};
use crate::random::Source;
use crate::simd::{BLOCK, Lanes, Simd, dispatch, simd};

/// The prior of the slopes: normal, with g times the covariance of their least-squares estimate.
#[derive(Clone, Copy)]
pub enum Zellner {
    /// This g.
    Fixed(f64),
    /// g has the density (1 + g)^(−3/2)/2.
    Hyper,
}

impl Zellner {
    /// The most columns that a subset may have, where `dof` is the number of rows less one.
    pub(super) fn most_columns(self, dof: f64) -> usize {
        (if matches!(self, Self::Hyper) { dof - 2.0 } else { dof }) as usize
    }

    /// The log Bayes factors of subsets, from their numbers of columns and their 1 − R².
    pub(super) fn ln_factors(self, dof: f64, columns: &[f64], unexplained: &[f64]) -> Vec<f64> {
        let mut out = vec![0.0; columns.len()];
        if let Self::Fixed(g) = self {
            dispatch!(simd => ln_fixed_factors(simd, [g, dof], [columns, unexplained], &mut out));
            return out;
        }
        // The integral over g is an incomplete beta function: half its tail over r(1 − r) times its density.
        for ((out, columns), unexplained) in
            out.chunks_mut(BLOCK).zip(columns.chunks(BLOCK)).zip(unexplained.chunks(BLOCK))
        {
            let (first, second): (Vec<f64>, Vec<f64>) =
                columns.iter().map(|&k| hyper_shapes(dof, k).into()).unzip();
            let shares: Vec<f64> = unexplained.iter().map(|&share| interior(share)).collect();
            let tails = Beta::probabilities([&first, &second], &shares, Side::Upper, Scale::Log);
            let densities = Beta::densities([&first, &second], &shares, Scale::Log);
            for (k, out) in out.iter_mut().enumerate() {
                *out = tails[k] - densities[k] - (2.0 * shares[k] * (1.0 - shares[k])).ln();
            }
        }
        out
    }

    /// Draws g for a subset.
    pub(super) fn draw(self, dof: f64, columns: f64, unexplained: f64, source: &mut Source) -> f64 {
        let (shapes, share) = (hyper_shapes(dof, columns), interior(unexplained));
        match self {
            Self::Fixed(g) => g,
            Self::Hyper => {
                let tail = Beta::probability(shapes, share, Side::Upper, Scale::Plain);
                let point =
                    Beta::point(shapes, tail * source.uniform(), Side::Upper).min(1.0 - 1e-16);
                (point * (1.0 - share) / ((1.0 - point) * share) - 1.0).max(1e-12)
            }
        }
    }
}

#[simd]
fn ln_fixed_factors<S: Simd>(
    simd: S,
    [g, dof]: [f64; 2],
    [columns, unexplained]: [&[f64]; 2],
    out: &mut [f64],
) {
    let ln_growth = g.ln_1p();
    for start in (0..out.len()).step_by(Lanes::<S>::LEN) {
        let fit = (g * Lanes::load(simd, &unexplained[start..])).ln_1p();
        (0.5 * ((dof - Lanes::load(simd, &columns[start..])) * ln_growth - dof * fit))
            .store(&mut out[start..]);
    }
}

fn hyper_shapes(dof: f64, columns: f64) -> [f64; 2] {
    [0.5 * (dof - columns - 1.0), 0.5 * (columns + 1.0)]
}

/// The factor has a limit at R² = 0, and a perfect fit is taken to be one within rounding.
fn interior(unexplained: f64) -> f64 {
    unexplained.clamp(1e-26, 1.0 - 1e-14)
}
