//! Draws the coefficients of given subsets.

use std::collections::HashMap;

use super::candidates::Candidates;
use crate::array::Array;
use crate::error::Result;
use crate::linalg::{Cholesky, add_scaled, inner};
use crate::parallel;
use crate::random::Source;
use crate::regression::Plan;

/// Draws that share a source, and the factors of their subsets.
const RUN: usize = 1024;

impl Candidates {
    /// The columns of some terms, and the factor of those columns and the response.
    ///
    /// Modified Gram–Schmidt is as accurate for least squares as Householder's method (Björck 1967).
    fn subset(&self, terms: &[usize]) -> (Vec<usize>, Cholesky) {
        let columns: Vec<usize> =
            terms.iter().flat_map(|&term| self.terms[term].columns.clone()).collect();
        let mut root = Cholesky::from_fn(columns.len() + 1, |_, _| 0.0);
        let (mut entries, mut basis) = (root.matrix_mut(), Vec::<Vec<f64>>::new());
        for (j, &column) in columns.iter().chain([&self.width()]).enumerate() {
            let mut rest = self.factor.col_as_slice(column)[..=column].to_vec();
            for (i, direction) in basis.iter().enumerate() {
                entries[(i, j)] = inner(direction, &rest);
                add_scaled(&mut rest, -entries[(i, j)], direction);
            }
            entries[(j, j)] = inner(&rest, &rest).sqrt();
            rest.iter_mut().for_each(|value| *value /= entries[(j, j)]);
            basis.push(rest);
        }
        (columns, root)
    }

    /// Fills draws of the coefficients and sigma, given the subset of each.
    pub(super) fn fill_draws(
        &self,
        plan: Plan,
        subsets: &[Vec<usize>],
        draws: &mut Array,
    ) -> Result<()> {
        let (width, spread) = (self.width() + 2, self.norms[self.width()]);
        let tasks = draws.values.chunks_mut(RUN * width).zip(subsets.chunks(RUN)).enumerate();
        parallel::for_each(tasks, |(task, (out, subsets))| {
            let (mut source, mut known) =
                (Source::new(plan.key.child(0).child(task as u64)), HashMap::new());
            let gammas = source.gammas(0.5 * self.dof, subsets.len());
            for ((out, terms), gamma) in out.chunks_mut(width).zip(subsets).zip(gammas) {
                if known.len() * terms.len().pow(2) > 1 << 20 {
                    known.clear();
                }
                let (columns, root) = &*known.entry(terms).or_insert_with(|| self.subset(terms));
                let (count, unexplained) =
                    (columns.len(), root.get(columns.len(), columns.len()).powi(2));
                let g = self.zellner.draw(self.dof, count as f64, unexplained, &mut source);
                let (shrinkage, mut slopes) = (g / (1.0 + g), vec![0.0; count]);
                let sigma = spread * (0.5 * (1.0 + g * unexplained) / (1.0 + g) / gamma).sqrt();
                source.normals(&mut slopes);
                for (i, slope) in slopes.iter_mut().enumerate() {
                    *slope =
                        shrinkage * spread * root.get(i, count) + shrinkage.sqrt() * sigma * *slope;
                }
                root.solve(&mut slopes);
                out[0] =
                    self.means[self.width()] + sigma * source.normal() / self.total_weight.sqrt();
                for (&column, slope) in columns.iter().zip(slopes) {
                    out[column + 1] = slope / self.norms[column];
                    out[0] -= self.means[column] * out[column + 1];
                }
                out[width - 1] = sigma;
                parallel::checkpoint()?;
            }
            Ok(())
        })
    }
}
