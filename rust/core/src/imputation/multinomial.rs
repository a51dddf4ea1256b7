//! A multinomial logit of one categorical variable on the others.
//!
//! Its uncertainty comes from the Bayesian bootstrap (Newton and Raftery 1994). The fit is by
//! conjugate gradients, preconditioned with Böhning's bound, so no matrix grows with the levels squared.

use faer::{MatMut, MatRef};

use super::table::{Table, Variable};
use crate::error::Result;
use crate::linalg::{add_scaled, exp_each, inner, multiply};
use crate::parallel;
use crate::random::Source;
use crate::simd::{Simd, dispatch, simd};

/// The precision of each coefficient's prior, which keeps it finite under separation.
const RIDGE: f64 = 0.05;
const MAX_STEPS: usize = 60;

/// A fit, which starts from where the last one ended.
pub struct Classifier {
    codes: Vec<usize>,
    /// Each row's bootstrap weight, which is zero in a gap.
    weights: Vec<f64>,
    /// The weighted share of each level.
    shares: Vec<f64>,
    /// A column for each level.
    coefficients: Vec<f64>,
}

/// A product whose right factor and result have a column for each of so many levels.
fn by_level(left: MatRef<'_, f64>, right: &[f64], levels: usize) -> Vec<f64> {
    let mut out = vec![0.0; left.nrows() * levels];
    let right = MatRef::from_column_major_slice(right, left.ncols(), levels);
    multiply(MatMut::from_column_major_slice_mut(&mut out, left.nrows(), levels), left, right);
    out
}

impl Classifier {
    pub fn new(
        table: &Table,
        variable: &Variable<'_>,
        gaps: &[usize],
        source: &mut Source,
    ) -> Self {
        let codes: Vec<usize> = variable.values.iter().map(|&code| code as usize).collect();
        let (mut weights, mut shares) =
            (source.gammas(1.0, codes.len()), vec![0.0; variable.levels]);
        gaps.iter().for_each(|&row| weights[row] = 0.0);
        let total: f64 = weights.iter().sum();
        codes.iter().zip(&weights).for_each(|(&code, weight)| shares[code] += weight / total);
        let mut coefficients = vec![0.0; table.design.ncols() * variable.levels];
        for (own, share) in coefficients.chunks_mut(table.design.ncols()).zip(&mut shares) {
            *share = share.max(1e-12);
            own[0] = share.ln();
        }
        Self { codes, weights, shares, coefficients }
    }

    /// Fits without the `unused` columns, and gives the chance of each level in some rows.
    pub fn fit(&mut self, table: &Table, unused: &[bool], rows: &[usize]) -> Result<Vec<Vec<f64>>> {
        let chances = dispatch!(simd => self.climb(simd, table, unused))?;
        Ok(rows
            .iter()
            .map(|&row| chances[row..].iter().step_by(table.rows()).copied().collect())
            .collect())
    }

    #[simd]
    fn climb<S: Simd>(&mut self, simd: S, table: &Table, unused: &[bool]) -> Result<Vec<f64>> {
        let (design, levels, (rows, width)) =
            (table.design.as_ref(), self.shares.len(), table.design.shape());
        let mut bound = table.products.clone();
        (1..width).for_each(|j| bound.matrix_mut()[(j, j)] += 4.0 * RIDGE);
        bound.factor(|j, pivot, _| if unused[j] { f64::INFINITY } else { pivot.max(RIDGE) });
        let penalty = |values: &[f64]| {
            (0..values.len())
                .map(|k| if k % width == 0 { 0.0 } else { RIDGE * values[k] })
                .collect::<Vec<_>>()
        };
        let mut scores = by_level(design, &self.coefficients, levels);
        let (mut direction, mut last, mut last_size) =
            (vec![0.0; width * levels], vec![0.0; width * levels], f64::INFINITY);
        for _ in 0..MAX_STEPS {
            let chances = softmax(simd, &scores, rows);
            let mut errors = chances.clone();
            for column in errors.chunks_mut(rows) {
                column.iter_mut().zip(&self.weights).for_each(|(error, weight)| *error *= -weight);
            }
            (0..rows).for_each(|row| errors[self.codes[row] * rows + row] += self.weights[row]);
            let mut gradient = by_level(design.transpose(), &errors, levels);
            add_scaled(&mut gradient, -1.0, &penalty(&self.coefficients));
            let mut scaled = gradient.clone();
            for (own, share) in scaled.chunks_mut(width).zip(&self.shares) {
                bound.solve_transposed(own);
                bound.solve(own);
                own.iter_mut().for_each(|value| *value /= share);
            }
            // The size is about the squared distance from the mode, in posterior sds.
            let size = inner(&gradient, &scaled);
            if size < 1e-3 * scaled.len() as f64 {
                return Ok(chances);
            }
            let memory = ((size - inner(&scaled, &last)) / last_size).max(0.0);
            direction.iter_mut().zip(&scaled).for_each(|(old, new)| *old = new + memory * *old);

            // One Newton step along the direction, short enough for its curvature to hold.
            let (moves, mut means) = (by_level(design, &direction, levels), vec![0.0; rows]);
            let (mut squares, mut longest) = (vec![0.0; rows], 0.0f64);
            for (moves, chances) in moves.chunks(rows).zip(chances.chunks(rows)) {
                for (((mean, square), step), chance) in
                    means.iter_mut().zip(&mut squares).zip(moves).zip(chances)
                {
                    (*mean, *square) = (*mean + chance * step, *square + chance * step * step);
                }
                longest = moves.iter().fold(longest, |longest, step| {
                    if step.abs() > longest { step.abs() } else { longest }
                });
            }
            squares.iter_mut().zip(&means).for_each(|(square, mean)| *square -= mean * mean);
            let curvature =
                inner(&squares, &self.weights) + inner(&direction, &penalty(&direction));
            let length =
                (inner(&gradient, &direction) / curvature).max(-3.0 / longest).min(3.0 / longest);
            add_scaled(&mut self.coefficients, length, &direction);
            add_scaled(&mut scores, length, &moves);
            (last, last_size) = (gradient, size);
            parallel::checkpoint()?;
        }
        Ok(softmax(simd, &scores, rows))
    }
}

/// Each level's chance in each row, from scores that have a column for each level.
#[inline(always)]
fn softmax<S: Simd>(simd: S, scores: &[f64], rows: usize) -> Vec<f64> {
    let (mut peaks, mut totals, mut chances) =
        (scores[..rows].to_vec(), vec![0.0; rows], scores.to_vec());
    for column in scores.chunks(rows) {
        for (peak, &score) in peaks.iter_mut().zip(column) {
            *peak = if score > *peak { score } else { *peak };
        }
    }
    for column in chances.chunks_mut(rows) {
        add_scaled(column, -1.0, &peaks);
        exp_each(simd, column);
        add_scaled(&mut totals, 1.0, column);
    }
    for column in chances.chunks_mut(rows) {
        for (chance, total) in column.iter_mut().zip(&totals) {
            *chance /= total;
        }
    }
    chances
}
