//! The priors of a linear model, which make the coefficients independent of the variance.

use faer::{Mat, MatRef};

use crate::array::View;
use crate::error::{Result, invalid};

/// The spread of the coefficients' normal prior.
#[derive(Clone)]
pub enum Spread {
    /// Each one's sd, which is infinite for a flat prior.
    Independent(Vec<f64>),
    /// The lower Cholesky factor of their covariance.
    Correlated(Mat<f64>),
}

/// What is believed of the residual variance.
#[derive(Clone, Copy)]
pub enum Noise {
    /// It is 1, so the weights are the precisions.
    Known,
    /// It is inverse gamma. Zeros give the improper 1/variance.
    InverseGamma {
        /// The shape.
        alpha: f64,
        /// The scale.
        scale: f64,
    },
}

/// The prior on the coefficients.
#[derive(Clone)]
pub struct Prior {
    /// The mean of each.
    pub mean: Vec<f64>,
    /// Their spread.
    pub spread: Spread,
}

impl Prior {
    /// `spread` holds an sd for each mean, or the lower Cholesky factor of their covariance.
    pub fn new(mean: Vec<f64>, spread: View<'_>) -> Result<Self> {
        let spread = match *spread.shape {
            [width] if width == mean.len() => Spread::Independent(spread.values.to_vec()),
            [rows, columns] if [rows, columns] == [mean.len(); 2] => Spread::Correlated(
                MatRef::from_row_major_slice(spread.values, rows, columns).to_owned(),
            ),
            _ => return Err(invalid!("the prior's spread must match its {} means", mean.len())),
        };
        Ok(Self { mean, spread })
    }

    /// One coefficient's sd.
    pub fn sd(&self, coefficient: usize) -> f64 {
        match &self.spread {
            Spread::Independent(sds) => sds[coefficient],
            Spread::Correlated(factor) => factor.row(coefficient).norm_l2(),
        }
    }

    /// `matrix` · L, where LL′ is the covariance of the `informed` coefficients.
    pub(super) fn times_root(&self, matrix: MatRef<'_, f64>, informed: &[usize]) -> Mat<f64> {
        match &self.spread {
            Spread::Independent(sds) => Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| {
                matrix[(i, j)] * sds[informed[j]]
            }),
            Spread::Correlated(factor) => matrix * factor,
        }
    }

    /// L · `matrix`, for the same L.
    pub(super) fn root_times(&self, matrix: MatRef<'_, f64>, informed: &[usize]) -> Mat<f64> {
        match &self.spread {
            Spread::Independent(sds) => Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| {
                sds[informed[i]] * matrix[(i, j)]
            }),
            Spread::Correlated(factor) => factor * matrix,
        }
    }
}

impl Noise {
    /// The shape and the scale, which are zero if the variance is known.
    pub(super) fn parameters(self) -> [f64; 2] {
        match self {
            Self::Known => [0.0; 2],
            Self::InverseGamma { alpha, scale } => [alpha, scale],
        }
    }
}
