//! The covariance of one group term's effects, from parameters that may be any real numbers.
//!
//! They are the log sds, and then the inverse hyperbolic tangents of the partial correlations
//! (Lewandowski, Kurowicka and Joe 2009), in the order (0, 1), (0, 2), (1, 2), (0, 3), …

use super::scale_prior::ScalePrior;
use crate::linalg::{Cholesky, add_scaled, dot};
use crate::simd::Simd;

/// A covariance, with its prior density.
pub struct Covariance {
    width: usize,
    root: Cholesky,
    /// The inverse, in full.
    pub precision: Vec<f64>,
    ln_prior: f64,
}

/// The pairs of so many columns, in the order of their correlations.
pub fn pairs(width: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..width).flat_map(|j| (0..j).map(move |i| (i, j)))
}

impl Covariance {
    /// Each sd has its own prior, and all correlation matrices are equally likely.
    pub fn new(spreads: &[f64], priors: &[ScalePrior]) -> Self {
        let (width, mut ln_prior) = (priors.len(), 0.0);
        let mut root = Cholesky::from_fn(width, |i, j| if i == j { spreads[i].exp() } else { 0.0 });
        let mut entries = root.matrix_mut();
        for ((i, j), angle) in pairs(width).zip(&spreads[width..]) {
            entries[(i, j)] = entries[(j, j)] * angle.tanh();
            entries[(j, j)] /= angle.cosh();
            ln_prior -= (width - i) as f64 * angle.cosh().ln();
        }
        let mut precision = vec![0.0; width * width];
        for (j, column) in precision.chunks_mut(width).enumerate() {
            column[j] = 1.0;
            root.solve_transposed(column);
            root.solve(column);
            ln_prior += priors[j].ln_density(spreads[j])[0];
        }
        Self { width, root, precision, ln_prior }
    }

    /// The log density of the covariance and some effects. Its gradient in them is added to `pull`.
    #[inline(always)]
    pub fn ln_density<S: Simd>(&self, simd: S, effects: &[f64], pull: &mut [f64]) -> f64 {
        let squares = if let [precision] = self.precision[..] {
            add_scaled(pull, -precision, effects);
            precision * dot(simd, effects, effects)
        } else {
            let mut squares = 0.0;
            for (level, pull) in effects.chunks(self.width).zip(pull.chunks_mut(self.width)) {
                for ((row, own), pull) in self.precision.chunks(self.width).zip(level).zip(pull) {
                    let force: f64 = row.iter().zip(level).map(|(p, u)| p * u).sum();
                    (*pull, squares) = (*pull - force, squares + force * own);
                }
            }
            squares
        };
        let levels = (effects.len() / self.width) as f64;
        self.ln_prior - levels * self.root.ln_determinant() - 0.5 * squares
    }

    /// Writes the sds and correlations of the columns as they were before `centres` were taken out.
    pub fn report(&self, centres: &[f64], out: &mut [f64]) {
        let width = self.width;
        let entry = |k: usize, j: usize| {
            let moved = |c: usize| if j == 0 { centres[c] * self.root.get(k, c) } else { 0.0 };
            self.root.get(k, j) - (0..width).map(moved).sum::<f64>()
        };
        let product = |i, j| (0..width).map(|k| entry(k, i) * entry(k, j)).sum::<f64>();
        let (sds, correlations) = out.split_at_mut(width);
        sds.iter_mut().enumerate().for_each(|(j, sd)| *sd = product(j, j).sqrt());
        for ((i, j), correlation) in pairs(width).zip(correlations) {
            *correlation = (product(i, j) / sds[i] / sds[j]).clamp(-1.0, 1.0);
        }
    }
}

/// The factor of the covariance that has the sds and correlations of [`Covariance::report`].
pub fn reported_root(width: usize, spread: impl Fn(usize) -> f64) -> Cholesky {
    let mut root = Cholesky::from_fn(width, |i, j| {
        spread(i) * spread(j) * if i == j { 1.0 } else { spread(width + j * (j - 1) / 2 + i) }
    });
    root.factor(|_, pivot, diagonal| pivot.max(1e-16 * diagonal));
    root
}
