//! The linear algebra that faer leaves to its caller.

mod cholesky;
mod double;
mod svd;

pub use cholesky::Cholesky;
pub use double::Double;
pub use svd::{Rotation, diagonalise};

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};

use crate::simd::{Lanes, Simd, dispatch, simd};

/// Σ aᵢbᵢ over the length of `a`.
#[inline(always)]
pub fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let (width, b) = (Lanes::<S>::LEN, &b[..a.len()]);
    let [mut even, mut odd] = [Lanes::splat(simd, 0.0); 2];
    let (a_rows, b_rows) = (a.chunks_exact(width), b.chunks_exact(width));
    let mut rest = 0.0;
    for (a, b) in a_rows.remainder().iter().zip(b_rows.remainder()) {
        rest += a * b;
    }
    for (a, b) in a_rows.zip(b_rows) {
        (even, odd) = (odd, Lanes::load(simd, a).mul_add(Lanes::load(simd, b), even));
    }
    if a.len() < width { rest } else { (even + odd).sum() + rest }
}

/// y += αx.
#[inline(always)]
pub fn add_scaled(y: &mut [f64], alpha: f64, x: &[f64]) {
    for (y, x) in y.iter_mut().zip(x) {
        *y += alpha * x;
    }
}

/// Replaces each value by e to its power.
#[simd]
pub fn exp_each<S: Simd>(simd: S, values: &mut [f64]) {
    for row in values.chunks_mut(Lanes::<S>::LEN) {
        Lanes::load(simd, row).exp().store(row);
    }
}

/// ln Σ exp(value). It leaves each value as its share of that sum, times a common factor.
pub fn ln_sum_exp(values: &mut [f64]) -> f64 {
    let peak = values.iter().fold(f64::MIN, |peak, &value| if value > peak { value } else { peak });
    values.iter_mut().for_each(|value| *value -= peak);
    dispatch!(simd => exp_each(simd, values));
    peak + values.iter().sum::<f64>().ln()
}

/// Sets `out` to a product, on this thread.
pub fn multiply(out: MatMut<'_, f64>, left: MatRef<'_, f64>, right: MatRef<'_, f64>) {
    matmul(out, Accum::Replace, left, right, 1.0, Par::Seq);
}

/// A matrix times a vector.
pub fn times(matrix: MatRef<'_, f64>, vector: &[f64]) -> Vec<f64> {
    let mut out = vec![0.0; matrix.nrows()];
    let column = MatMut::from_column_major_slice_mut(&mut out, matrix.nrows(), 1);
    multiply(column, matrix, MatRef::from_column_major_slice(vector, vector.len(), 1));
    out
}

/// Σ aᵢbᵢ, for code that is not a kernel.
pub fn inner(a: &[f64], b: &[f64]) -> f64 {
    #[simd]
    fn kernel<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
        dot(simd, a, b)
    }
    dispatch!(simd => kernel(simd, a, b))
}

/// The inverse of an upper triangular matrix.
pub fn invert_upper(upper: MatRef<'_, f64>) -> Mat<f64> {
    let mut inverse = Mat::zeros(upper.nrows(), upper.ncols());
    faer::linalg::triangular_inverse::invert_upper_triangular(inverse.as_mut(), upper, Par::Seq);
    inverse
}
