//! A dense Cholesky factor for the inner loops of samplers.
//!
//! Unlike faer's, it costs nothing to set up for a tiny matrix, and its caller decides what becomes
//! of a pivot that is too small.

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, MatMut, MatRef, Par, Side};

use super::{add_scaled, dot};
use crate::simd::{Simd, dispatch, simd};

/// From this side on, faer's blocked factorisation is tried first.
const LARGE: usize = 48;

/// The upper triangle of a symmetric matrix, which [`Self::factor`] replaces by R, where R′R is it.
#[derive(Clone)]
pub struct Cholesky {
    side: usize,
    values: Vec<f64>,
}

impl Cholesky {
    /// Takes the entries for which i ≤ j.
    pub fn from_fn(side: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let mut values = vec![0.0; side * side];
        for j in 0..side {
            (0..=j).for_each(|i| values[j * side + i] = entry(i, j));
        }
        Self { side, values }
    }

    /// An entry, which is zero below the diagonal.
    #[inline]
    pub fn get(&self, i: usize, j: usize) -> f64 {
        if i > j { 0.0 } else { self.values[j * self.side + i] }
    }

    /// The matrix, of which only the upper triangle means anything.
    pub fn matrix(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.values, self.side, self.side)
    }

    /// The same, to be written.
    pub fn matrix_mut(&mut self) -> MatMut<'_, f64> {
        MatMut::from_column_major_slice_mut(&mut self.values, self.side, self.side)
    }

    /// Takes the cross products of a matrix's columns.
    pub fn of_columns(columns: MatRef<'_, f64>) -> Self {
        let mut products = Self::from_fn(columns.ncols(), |_, _| 0.0);
        let (upper, full) = (BlockStructure::TriangularUpper, BlockStructure::Rectangular);
        let out = products.matrix_mut();
        matmul(out, upper, Accum::Replace, columns.transpose(), full, columns, full, 1.0, Par::Seq);
        products
    }

    /// An entry of the symmetric matrix, before it is factored.
    #[inline]
    pub fn symmetric(&self, i: usize, j: usize) -> f64 {
        self.get(i.min(j), i.max(j))
    }

    /// Factors in place. `mend(column, pivot, diagonal)` gives the pivot to use.
    ///
    /// An infinite pivot leaves a column out: solves then give it zero.
    pub fn factor(&mut self, mend: impl Fn(usize, f64, f64) -> f64) {
        if self.side >= LARGE
            && let Ok(blocked) = self.matrix().llt(Side::Upper)
            && (0..self.side).all(|j| {
                let pivot = blocked.L()[(j, j)].powi(2);
                mend(j, pivot, self.get(j, j)) == pivot
            })
        {
            return self.matrix_mut().copy_from_triangular_upper(blocked.L().transpose());
        }
        dispatch!(simd => self.eliminate(simd, &mend));
    }

    #[simd]
    fn eliminate<S: Simd>(&mut self, simd: S, mend: &dyn Fn(usize, f64, f64) -> f64) {
        for j in 0..self.side {
            let (done, column) = self.values.split_at_mut(j * self.side);
            forward(simd, done, self.side, &mut column[..j]);
            column[j] = mend(j, column[j] - dot(simd, &column[..j], column), column[j]).sqrt();
        }
    }

    /// ln det R.
    pub fn ln_determinant(&self) -> f64 {
        self.values.iter().step_by(self.side + 1).map(|pivot| pivot.ln()).sum()
    }

    /// Replaces b by R′⁻¹b.
    pub fn solve_transposed(&self, values: &mut [f64]) {
        dispatch!(simd => forward(simd, &self.values, self.side, values));
    }

    /// Replaces b by R⁻¹b.
    pub fn solve(&self, values: &mut [f64]) {
        dispatch!(simd => self.backward(simd, values));
    }

    #[simd]
    fn backward<S: Simd>(&self, _: S, values: &mut [f64]) {
        for j in (0..values.len()).rev() {
            let (column, (earlier, own)) = (&self.values[j * self.side..], values.split_at_mut(j));
            own[0] /= column[j];
            add_scaled(earlier, -own[0], column);
        }
    }

    /// Replaces b by Rb.
    pub fn multiply(&self, values: &mut [f64]) {
        for j in 0..values.len() {
            let (column, (earlier, own)) = (&self.values[j * self.side..], values.split_at_mut(j));
            add_scaled(earlier, own[0], column);
            own[0] *= column[j];
        }
    }
}

#[simd]
fn forward<S: Simd>(simd: S, factor: &[f64], side: usize, values: &mut [f64]) {
    for j in 0..values.len() {
        let column = &factor[j * side..];
        values[j] = (values[j] - dot(simd, &values[..j], column)) / column[j];
    }
}
