//! A singular value decomposition whose small values stay accurate when columns differ in scale.

use faer::Mat;
use faer::linalg::solvers::{Svd, SvdError};

use super::dot;
use crate::error::{Result, invalid};
use crate::parallel;
use crate::simd::{Simd, dispatch, simd};

/// Below this many columns, Jacobi's method is also the faster.
const FEW_COLUMNS: usize = 16;
/// From this many, one call takes long enough to keep Ctrl-C waiting.
const MANY_COLUMNS: usize = 700;
/// A bidiagonal SVD gets every value to ten digits if they span no more than this.
const MODEST_SPREAD: f64 = 1e6;
const MAX_SWEEPS: usize = 60;

/// The parts of M = U S V′, for a matrix M of full row rank, that a regression needs.
pub struct Rotation {
    /// The diagonal of S, in decreasing order.
    pub values: Vec<f64>,
    /// U′ times the given vector.
    pub rotated: Vec<f64>,
    /// V, which is square. Its columns after the values' span M's null space.
    pub right: Mat<f64>,
}

/// Decomposes a matrix with no more rows than columns.
pub fn diagonalise(matrix: Mat<f64>, vector: &[f64]) -> Result<Rotation> {
    let (rows, columns) = matrix.shape();
    let project =
        |column: faer::ColRef<'_, f64>| column.iter().zip(vector).map(|(a, b)| a * b).sum::<f64>();
    if rows > 0
        && columns > FEW_COLUMNS
        && let Ok(svd) = bidiagonal_svd(&matrix)?
    {
        let values: Vec<f64> = svd.S().column_vector().iter().copied().collect();
        if values[0] < MODEST_SPREAD * values[rows - 1] {
            return Ok(Rotation {
                values,
                rotated: svd.U().col_iter().map(project).collect(),
                right: svd.V().to_owned(),
            });
        }
    }
    // Each column of M is followed by that column of V, so one rotation serves both.
    let entry =
        |i: usize, j: usize| if i < rows { matrix[(i, j)] } else { f64::from(i - rows == j) };
    let mut stacked: Vec<Vec<f64>> =
        (0..columns).map(|j| (0..rows + columns).map(|i| entry(i, j)).collect()).collect();
    dispatch!(simd => orthogonalise(simd, &mut stacked, rows))?;
    let norm = |column: &[f64]| column[..rows].iter().map(|x| x * x).sum::<f64>().sqrt();
    stacked.sort_by(|a, b| norm(b).total_cmp(&norm(a)));
    let values: Vec<f64> = stacked[..rows].iter().map(|column| norm(column)).collect();
    let rotated = stacked
        .iter()
        .zip(&values)
        .map(|(column, value)| project(faer::ColRef::from_slice(&column[..rows])) / value)
        .collect();
    Ok(Rotation {
        values,
        rotated,
        right: Mat::from_fn(columns, columns, |i, j| stacked[j][rows + i]),
    })
}

fn bidiagonal_svd(matrix: &Mat<f64>) -> Result<std::result::Result<Svd<f64>, SvdError>> {
    if matrix.ncols() < MANY_COLUMNS {
        return Ok(matrix.svd());
    }
    let own = matrix.clone();
    parallel::detached(move || own.svd())
}

/// Rotates pairs of columns until their first `rows` entries are orthogonal (Demmel and Veselić 1992).
#[simd]
fn orthogonalise<S: Simd>(simd: S, columns: &mut [Vec<f64>], rows: usize) -> Result<()> {
    // Columns that belong to the null space shrink without end, and are left once they are noise.
    let mut noise = f64::INFINITY;
    for column in &*columns {
        let square = dot(simd, &column[..rows], column);
        noise = if square > 0.0 { noise.min(square * 1e-60) } else { noise };
    }
    let tolerance = f64::EPSILON * (rows as f64).sqrt().max(2.0);
    for _ in 0..MAX_SWEEPS {
        let mut rotated = false;
        for second in 1..columns.len() {
            let (earlier, [b, ..]) = columns.split_at_mut(second) else { continue };
            for a in earlier {
                let (aa, bb, ab) =
                    (dot(simd, &a[..rows], a), dot(simd, &b[..rows], b), dot(simd, &a[..rows], b));
                if aa.min(bb) <= noise || ab.abs() <= tolerance * aa.sqrt() * bb.sqrt() {
                    continue;
                }
                let cotangent = (bb - aa) / (2.0 * ab);
                let tangent = cotangent.signum() / (cotangent.abs() + cotangent.hypot(1.0));
                let cosine = 1.0 / (1.0 + tangent * tangent).sqrt();
                for (a, b) in a.iter_mut().zip(b.iter_mut()) {
                    (*a, *b) = (cosine * (*a - tangent * *b), cosine * (*b + tangent * *a));
                }
                rotated = true;
            }
            if second % 64 == 0 {
                parallel::checkpoint()?;
            }
        }
        if !rotated {
            return Ok(());
        }
    }
    Err(invalid!("the prior and the data could not be diagonalised together")
        .remedy("rescale the columns or the prior"))
}
