//! Checks and factors of symmetric matrices.

use faer::{Mat, MatMut, MatRef, Side};

use crate::batch::Domain;
use crate::distributions::summaries::sample_mean;
use crate::error::{Number, Result, invalid};

/// Asymmetry, relative to the diagonal, that rounding to single precision can cause.
const ASYMMETRY: f64 = 1e-7;

pub fn square(values: &[f64]) -> MatRef<'_, f64> {
    MatRef::from_row_major_slice(values, values.len().isqrt(), values.len().isqrt())
}

pub fn square_mut(values: &mut [f64]) -> MatMut<'_, f64> {
    let side = values.len().isqrt();
    MatMut::from_row_major_slice_mut(values, side, side)
}

/// Copies a matrix that is symmetric but for rounding, and makes it exactly so.
pub fn store_symmetric(matrix: MatRef<'_, f64>, out: &mut [f64]) {
    let side = matrix.nrows();
    out.iter_mut().enumerate().for_each(|(k, out)| {
        *out = matrix[(k / side, k % side)].midpoint(matrix[(k % side, k / side)])
    });
}

fn require_symmetric(values: &[f64], name: &str, kind: &str) -> Result<()> {
    let matrix = square(values);
    let mut pairs = (0..matrix.nrows()).flat_map(|i| (0..i).map(move |j| (i, j)));
    let differs = |&(i, j): &(usize, usize)| {
        (matrix[(i, j)] - matrix[(j, i)]).abs()
            > ASYMMETRY * matrix[(i, i)].abs().sqrt() * matrix[(j, j)].abs().sqrt()
    };
    pairs.find(differs).map_or(Ok(()), |(i, j)| {
        let (lower, upper) = (Number(matrix[(i, j)]), Number(matrix[(j, i)]));
        Err(invalid!("{name} must be symmetric positive {kind}, but its entry ({i}, {j}) is {lower} and ({j}, {i}) is {upper}"))
    })
}

/// The lower Cholesky factor of a matrix that must be symmetric positive definite.
pub fn root(values: &[f64], name: &str) -> Result<Mat<f64>> {
    require_symmetric(values, name, "definite")?;
    let matrix = square(values);
    let factor = matrix.llt(Side::Lower).ok().map(|factor| factor.L().to_owned());
    // A singular matrix can leave a pivot that is positive by rounding alone.
    let is_sound = |factor: &Mat<f64>| {
        (0..matrix.nrows()).all(|i| factor[(i, i)].powi(2) > 2.0 * f64::EPSILON * matrix[(i, i)])
    };
    factor.filter(is_sound).ok_or_else(|| {
        invalid!("{name} must be symmetric positive definite, but it is singular or has a negative eigenvalue")
            .remedy("check for a correlation of 1 or more, or a variance that is not positive")
    })
}

/// Stores [`root`].
pub fn store_root(values: &[f64], name: &str, out: &mut [f64]) -> Result<()> {
    root(values, name).map(|factor| square_mut(out).copy_from(factor))
}

/// Fails unless a matrix could be a sum of outer products.
pub fn require_semidefinite(values: &[f64], name: &str) -> Result<()> {
    require_symmetric(values, name, "semidefinite")?;
    let (matrix, side) = (square(values), values.len().isqrt());
    let nudged = |i, j| {
        if i == j { matrix[(i, i)] * (1.0 + 10.0 * ASYMMETRY) + 1e-300 } else { matrix[(i, j)] }
    };
    let factor = Mat::from_fn(side, side, nudged).llt(Side::Lower);
    factor.map(drop).map_err(|_| {
        invalid!("{name} must be symmetric positive semidefinite, but it has a negative eigenvalue")
    })
}

/// Half the log determinant of the matrix with this factor.
pub fn ln_root_determinant(root: MatRef<'_, f64>) -> f64 {
    (0..root.nrows()).map(|i| root[(i, i)].ln()).sum()
}

/// L⁻¹ times a matrix.
pub fn whitened(root: MatRef<'_, f64>, matrix: MatRef<'_, f64>) -> Mat<f64> {
    let mut solution = matrix.to_owned();
    root.solve_lower_triangular_in_place(&mut solution);
    solution
}

/// The inverse of the matrix with this factor.
pub fn store_inverse(root: MatRef<'_, f64>, out: &mut [f64]) {
    let inverse = whitened(root, Mat::identity(root.nrows(), root.nrows()).as_ref());
    store_symmetric((inverse.transpose() * &inverse).as_ref(), out);
}

/// ln det(I + Ψ⁻¹S) from Ψ's factor. Pivots are kept as their excess over 1, so a small S is not lost.
pub fn ln_growth(root: MatRef<'_, f64>, addition: MatRef<'_, f64>) -> f64 {
    let mut rest = whitened(root, whitened(root, addition).transpose());
    let mut total = 0.0;
    for j in 0..rest.nrows() {
        let (excess, column) = (rest[(j, j)].max(0.0), rest.col_as_slice(j).to_vec());
        total += excess.ln_1p();
        for i in j + 1..column.len() {
            crate::linalg::add_scaled(
                &mut rest.col_as_slice_mut(i)[i..],
                -column[i] / (1.0 + excess),
                &column[i..],
            );
        }
    }
    total
}

/// The sample's mean less a centre, or `None` for an empty sample.
pub fn mean_gap(mean: &[f64], n: f64, centre: &[f64]) -> Result<Option<Mat<f64>>> {
    mean.iter().try_for_each(|&mean| sample_mean(mean, n).map(drop))?;
    Ok((n > 0.0).then(|| Mat::from_fn(mean.len(), 1, |i, _| mean[i] - centre[i])))
}

/// The scatter about the mean, from a covariance that may be NaN for fewer than two rows.
pub fn scatter(cov: &[f64], n: f64) -> Result<Mat<f64>> {
    if n <= 1.0 {
        return Ok(Mat::zeros(cov.len().isqrt(), cov.len().isqrt()));
    }
    Domain::Real.first_outside(cov).map_or(Ok(()), |k| Err(Domain::Real.refusal("cov", cov[k])))?;
    require_semidefinite(cov, "cov").map(|()| square(cov) * (n - 1.0))
}
