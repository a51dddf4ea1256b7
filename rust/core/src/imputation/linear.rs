//! A draw from the posterior of one numeric variable's regression on the others.

use super::table::Table;
use crate::linalg::{Cholesky, inner, times};
use crate::random::Source;

/// A column is left out if the earlier ones leave no more than this of its sum of squares.
const COLLINEAR: f64 = 1e-10;

/// A regression in standard units.
pub struct Line {
    estimate: Vec<f64>,
    /// The drawn coefficients.
    pub drawn: Vec<f64>,
    /// What they predict for the gaps.
    pub means: Vec<f64>,
    /// The drawn residual sd.
    pub sigma: f64,
    /// Its ratio to the root mean square of the residuals.
    pub inflation: f64,
}

impl Line {
    /// Fits the rows outside `gaps`, without the `unused` columns.
    pub fn draw(
        table: &Table,
        target: usize,
        unused: &[bool],
        gaps: &[usize],
        source: &mut Source,
    ) -> Self {
        let (own, taken, rows) = (table.place(target), table.take(gaps), table.rows() - gaps.len());
        let lost = Cholesky::of_columns(taken.as_ref());
        let product = |i, j| table.products.symmetric(i, j) - lost.symmetric(i, j);
        // With few rows to spare, a ridge prior expects the predictors to explain about half.
        let used = unused.iter().filter(|&&unused| !unused).count();
        let ridge = if 3 * used > 2 * rows { used as f64 } else { 0.0 };
        let mut root = Cholesky::from_fn(unused.len(), |i, j| {
            product(i, j) + if i == j && j > 0 { ridge } else { 0.0 }
        });
        root.factor(|j, pivot, _| {
            if unused[j] || pivot <= COLLINEAR * table.products.get(j, j) {
                f64::INFINITY
            } else {
                pivot
            }
        });
        let rank = (0..unused.len()).filter(|&j| root.get(j, j).is_finite()).count();
        let mut estimate: Vec<f64> = (0..unused.len()).map(|j| product(j, own)).collect();
        root.solve_transposed(&mut estimate);
        let squares = (product(own, own) - inner(&estimate, &estimate)).max(0.0);
        let dof = rows.saturating_sub(if ridge > 0.0 { 1 } else { rank }).max(1);
        let chi_square = 2.0 * source.gammas(0.5 * dof as f64, 1)[0];
        let (sigma, inflation) = ((squares / chi_square).sqrt(), (rows as f64 / chi_square).sqrt());
        let mut drawn: Vec<f64> =
            estimate.iter().map(|mean| mean + sigma * source.normal()).collect();
        root.solve(&mut estimate);
        root.solve(&mut drawn);
        Self { means: times(taken.as_ref(), &drawn), estimate, drawn, sigma, inflation }
    }

    /// What the estimate predicts for every row.
    pub fn fitted(&self, table: &Table) -> Vec<f64> {
        table.predict(&self.estimate)
    }
}
