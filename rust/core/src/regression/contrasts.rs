//! The exact posterior of linear combinations of the coefficients, which predictions are.

use faer::{Col, ColRef, Mat, MatRef};
use smallvec::smallvec;

use super::posterior::{Posterior, Variance};
use super::variance::Grid;
use crate::array::Array;
use crate::batch::Batch;
use crate::distributions::{NORMAL, NORMAL_MIXTURE, STUDENT_T};
use crate::error::Result;
use crate::linalg::multiply;
use crate::memory;

/// Stands for the zero sd of a perfect fit, which makes a distribution function a step.
pub(super) const POINT_MASS: f64 = f64::MIN_POSITIVE;

/// Some combinations, in the posterior's coordinates.
pub struct Contrasts<'a> {
    posterior: &'a Posterior,
    centres: Col<f64>,
    /// A row for each, over the coordinates that have priors.
    loadings: Mat<f64>,
    /// The multiple of the residual variance that each has, from noise and from flat priors.
    exposures: Vec<f64>,
}

/// The values of the variance that a quadrature sums over.
struct Nodes {
    variances: Vec<f64>,
    weights: Vec<f64>,
    /// The mean and the variance of each coordinate that has a prior, with a row for each node.
    given: [Mat<f64>; 2],
    mean_variance: f64,
    /// Whether the residual sd has a mean.
    is_light: bool,
}

impl Nodes {
    fn of(posterior: &Posterior) -> Self {
        let (marginal, flat) = (&posterior.marginal, posterior.flat);
        let (unit, concentration) = (marginal.unit(), marginal.concentration());
        let on_grid = |grid: &Grid| {
            let variances = grid.taus.iter().map(|tau| unit * tau.exp()).collect();
            let mean = unit * grid.expectation(concentration - 1.0, f64::exp);
            (variances, grid.closed_weights(concentration), mean)
        };
        let (variances, weights, mean_variance) = match &posterior.variance {
            &Variance::Fixed(variance) => (vec![variance], vec![1.0], variance),
            Variance::Tabulated(grid) => on_grid(grid),
            // With only flat priors, nothing but the noise depends on the variance.
            Variance::InverseGamma if posterior.is_conjugate() => {
                (vec![], vec![], marginal.scale / (marginal.power - 1.0).max(0.0))
            }
            Variance::InverseGamma => on_grid(&marginal.grid()),
        };
        let given = [0, 1].map(|moment| {
            Mat::from_fn(variances.len(), posterior.width() - flat, |node, i| {
                posterior.conditional(flat + i, variances[node])[moment]
            })
        });
        let is_light = matches!(posterior.variance, Variance::Fixed(_)) || concentration > 0.5;
        Self { variances, weights, given, mean_variance, is_light }
    }
}

impl<'a> Contrasts<'a> {
    /// Each of `rows` times the coefficients, plus noise.
    ///
    /// `noise` holds the variance to add to each, as a multiple of the residual variance.
    pub fn new(
        posterior: &'a Posterior,
        rows: MatRef<'_, f64>,
        noise: Option<&[f64]>,
    ) -> Result<Self> {
        memory::require(3.0 * (rows.nrows() * rows.ncols()) as f64, "so many predictions")?;
        let (flat, informed) = posterior.basis.split_at_col(posterior.flat);
        let mut exposures = noise.map_or_else(|| vec![0.0; rows.nrows()], <[f64]>::to_vec);
        add_squares((rows * flat).as_ref(), &mut exposures);
        let centres = rows * ColRef::from_slice(&posterior.origin);
        Ok(Self { posterior, centres, loadings: rows * informed, exposures })
    }

    /// The mean and the sd of each.
    pub fn moments(&self) -> Result<[Vec<f64>; 2]> {
        self.moments_over(&Nodes::of(self.posterior))
    }

    /// The variance is the mean of the conditional variance, plus that of the conditional mean.
    fn moments_over(&self, nodes: &Nodes) -> Result<[Vec<f64>; 2]> {
        let (count, weights) = (self.exposures.len(), ColRef::from_slice(&nodes.weights));
        memory::require(4.0 * (count * weights.nrows()) as f64, "so many predictions")?;
        let [mean, variance] = nodes.given.each_ref().map(|given| given.transpose() * weights);
        let deviations = Mat::from_fn(mean.nrows(), weights.nrows(), |i, node| {
            weights[node].sqrt() * (nodes.given[0][(node, i)] - mean[i])
        });
        let shifts = &self.loadings * mean;
        let mut variances: Vec<f64> =
            (self.squared_loadings() * variance).iter().copied().collect();
        add_squares((&self.loadings * deviations).as_ref(), &mut variances);
        let moments = |row: usize| {
            let mean = self.centres[row] + shifts[row];
            match self.exposures[row] {
                0.0 => (mean, variances[row].sqrt()),
                _ if !nodes.is_light => (f64::INFINITY, f64::NAN),
                exposure => (mean, (variances[row] + exposure * nodes.mean_variance).sqrt()),
            }
        };
        Ok(<[Vec<f64>; 2]>::from((0..count).map(moments).unzip()))
    }

    fn squared_loadings(&self) -> Mat<f64> {
        faer::zip!(&self.loadings).map(|faer::unzip!(loading)| loading * loading)
    }

    /// The distribution of each.
    pub fn marginals(&self) -> Result<Batch> {
        let (posterior, count) = (self.posterior, self.exposures.len());
        let column = |values| Array::new(&[count], values);
        if posterior.is_conjugate() {
            let scale =
                |exposure: f64| (posterior.marginal.unit() * exposure).sqrt().max(POINT_MASS);
            return STUDENT_T.priors(smallvec![
                Array::scalar(2.0 * posterior.marginal.power),
                column(self.centres.iter().copied().collect()),
                column(self.exposures.iter().copied().map(scale).collect())
            ]);
        }
        let nodes = Nodes::of(posterior);
        let [mean, sd] = self.moments_over(&nodes)?;
        let size = nodes.weights.len();
        let at_nodes = |given: &Mat<f64>, loadings: &Mat<f64>| {
            let mut values = vec![0.0; count * size];
            let out = faer::MatMut::from_column_major_slice_mut(&mut values, size, count);
            multiply(out, given.as_ref(), loadings.transpose());
            values
        };
        let mut means = at_nodes(&nodes.given[0], &self.loadings);
        let mut sds = at_nodes(&nodes.given[1], &self.squared_loadings());
        for (row, (means, sds)) in means.chunks_mut(size).zip(sds.chunks_mut(size)).enumerate() {
            let (centre, exposure) = (self.centres[row], self.exposures[row]);
            means.iter_mut().for_each(|mean| *mean += centre);
            for (sd, variance) in sds.iter_mut().zip(&nodes.variances) {
                *sd = (*sd + exposure * variance).sqrt().clamp(POINT_MASS, f64::MAX);
            }
        }
        if let Variance::Fixed(_) = posterior.variance {
            return NORMAL.priors(smallvec![column(means), column(sds)]);
        }
        NORMAL_MIXTURE.priors(smallvec![
            Array::new(&[size], nodes.weights),
            Array::new(&[count, size], means),
            Array::new(&[count, size], sds),
            column(mean),
            column(sd)
        ])
    }
}

/// Adds each row's sum of squares to its total.
fn add_squares(matrix: MatRef<'_, f64>, totals: &mut [f64]) {
    for column in matrix.col_iter() {
        faer::zip!(faer::ColMut::from_slice_mut(totals), column)
            .for_each(|faer::unzip!(total, value)| *total += value * value);
    }
}
