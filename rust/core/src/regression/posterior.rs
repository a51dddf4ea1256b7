//! The linear model's posterior, in coordinates that are independent given the variance.
//!
//! The coefficients are `origin + basis · t`. Given the variance v, a coordinate with a flat prior
//! is N(0, v). One with a normal prior is N(0, 1) beforehand, and the data see it as
//! `misfit = strength · t + N(0, v)`. The rest keep their prior, since the data say nothing of them.

use faer::Mat;

use super::prior::{Noise, Prior};
use super::statistics::Statistics;
use super::triangle::Triangle;
use super::variance::{Grid, Marginal};
use crate::error::{Result, invalid};
use crate::linalg::{Double, Rotation, diagonalise, invert_upper};
use crate::memory;

/// The posterior of the residual variance.
pub enum Variance {
    /// 1 where the sd is known, and 0 after a perfect fit.
    Fixed(f64),
    /// Inverse gamma, since no normal prior competes with the data.
    InverseGamma,
    /// Known through its density, on a grid that covers every mode.
    Tabulated(Grid),
}

/// The joint posterior of the coefficients and the variance.
pub struct Posterior {
    pub(super) origin: Vec<f64>,
    pub(super) basis: Mat<f64>,
    /// The number of coordinates with a flat prior, which come first.
    pub(super) flat: usize,
    /// The rotation from the prior's own coordinates to the others.
    pub(super) rotation: Mat<f64>,
    pub(super) marginal: Marginal,
    pub(super) variance: Variance,
    pub(super) noise: Noise,
    pub(super) rows: f64,
    /// The terms of the log evidence that do not involve the variance.
    pub(super) ln_constant: f64,
}

/// Coordinates t in which a design's columns are orthogonal and the prior is independent.
pub struct Coordinates {
    /// The coefficients at t = 0.
    pub origin: Vec<f64>,
    /// What each coordinate adds to them.
    pub basis: Mat<f64>,
    /// Each coordinate's prior mean.
    pub means: Vec<f64>,
    /// Its prior precision, which is 1 or, for a flat prior, 0.
    pub precisions: Vec<f64>,
}

impl Posterior {
    /// The coordinates, moved so that zero is the posterior mean given this residual variance.
    pub fn into_coordinates(self, variance: f64) -> Coordinates {
        let shift = faer::Col::from_fn(self.width(), |j| self.conditional(j, variance)[0]);
        let moves = &self.basis * &shift;
        Coordinates {
            origin: self.origin.iter().zip(moves.iter()).map(|(from, by)| from + by).collect(),
            means: shift.iter().map(|shift| -shift).collect(),
            precisions: (0..self.width()).map(|j| self.coordinate(j)[2]).collect(),
            basis: self.basis,
        }
    }

    /// Combines the data with the priors. An improper posterior is an error that names its cause.
    pub fn new(
        statistics: &Statistics,
        prior: &Prior,
        noise: Noise,
        names: &[String],
    ) -> Result<Self> {
        let (width, rows) = (statistics.width(), statistics.rows as f64);
        if prior.mean.len() != width || names.len() != width {
            return Err(invalid!("the prior and the names must be for {width} coefficients"));
        }
        memory::require(10.0 * (width * width) as f64, "a model with so many columns")?;
        let (mut order, informed): (Vec<usize>, Vec<usize>) =
            (0..width).partition(|&j| prior.sd(j) == f64::INFINITY);
        let flat = order.len();
        if rows < flat as f64 {
            let error = invalid!(
                "the posterior is improper: {rows} rows cannot determine {flat} coefficients with flat priors"
            );
            return Err(error.remedy("add rows, drop terms, or pass prior="));
        }
        order.extend(&informed);
        let triangle = Triangle::new(
            statistics,
            &order.iter().chain([&width]).map(|j| j + 1).collect::<Vec<_>>(),
        )?;
        if let Some(cause) = triangle.collinearity(flat, |place| &names[order[place]]) {
            return Err(invalid!("the posterior is improper: {cause}")
                .remedy("drop that column, or give it a normal prior"));
        }

        // What is left of the response's column once the prior mean is taken out.
        let misfit = |i: usize| {
            (flat.max(i)..width).fold(triangle.get(i, width), |rest, j| {
                rest - triangle.get(i, j) * Double::from(prior.mean[order[j]])
            })
        };
        let seen: Vec<usize> = (flat..width).filter(|&i| !triangle.is_collinear(i)).collect();
        let block = |rows: &[usize]| {
            Mat::from_fn(rows.len(), informed.len(), |i, j| triangle.get(rows[i], flat + j).high)
        };
        let whitened = prior.times_root(block(&seen).as_ref(), &informed);
        let misfits: Vec<f64> = seen.iter().map(|&i| misfit(i).high).collect();
        let in_range = |size: f64| (1e-140..1e140).contains(&size);
        if !whitened.row_iter().all(|row| in_range(row.norm_max()))
            || misfits.iter().any(|misfit| misfit.abs() > 1e140)
        {
            let error =
                invalid!("the prior and the data differ in scale by more than doubles can hold");
            return Err(error.remedy("leave a vague prior flat, or change the columns' units"));
        }
        let Rotation { values, rotated, right } = diagonalise(whitened, &misfits)?;

        let informed_basis = prior.root_times(right.as_ref(), &informed);
        let flat_basis = invert_upper(triangle.leading(flat).as_ref());
        let coupling = &flat_basis * (block(&(0..flat).collect::<Vec<_>>()) * &informed_basis);
        let (mut origin, mut basis) = (prior.mean.clone(), Mat::zeros(width, width));
        for (i, estimate) in triangle.solve((0..flat).map(misfit).collect()).into_iter().enumerate()
        {
            origin[order[i]] = estimate;
            (0..flat).for_each(|j| basis[(order[i], j)] = flat_basis[(i, j)]);
            (flat..width).for_each(|j| basis[(order[i], j)] = -coupling[(i, j - flat)]);
        }
        for (i, &coefficient) in informed.iter().enumerate() {
            (flat..width).for_each(|j| basis[(coefficient, j)] = informed_basis[(i, j - flat)]);
        }

        let [alpha, scale] = noise.parameters();
        let power = alpha + 0.5 * (rows - (flat + seen.len()) as f64);
        let residual = triangle.get(width, width).high.powi(2);
        let marginal =
            Marginal { power, scale: scale + 0.5 * residual, strengths: values, misfits: rotated };
        let ln_determinant: f64 = (0..flat).map(|i| triangle.get(i, i).high.ln()).sum();
        let ln_constant = 0.5
            * (statistics.ln_weights - (rows - flat as f64) * std::f64::consts::TAU.ln())
            - ln_determinant;
        let variance = Variance::new(&marginal, noise, rows)?;
        Ok(Self {
            origin,
            basis,
            flat,
            rotation: right,
            marginal,
            variance,
            noise,
            rows,
            ln_constant,
        })
    }

    /// Fails unless there is room to keep a posterior for each of some groups.
    pub fn require_room(width: usize, groups: usize) -> Result<()> {
        memory::require(
            groups as f64 * (2.0 * (width as f64 + 8.0).powi(2) + 200.0),
            "the fits of so many groups",
        )
    }

    /// The number of coefficients.
    pub fn width(&self) -> usize {
        self.origin.len()
    }

    /// A coordinate's (strength, misfit, prior precision).
    #[inline(always)]
    pub(super) fn coordinate(&self, index: usize) -> [f64; 3] {
        match index.checked_sub(self.flat) {
            None => [1.0, 0.0, 0.0],
            Some(i) if i < self.marginal.strengths.len() => {
                [self.marginal.strengths[i], self.marginal.misfits[i], 1.0]
            }
            Some(_) => [0.0, 0.0, 1.0],
        }
    }

    /// A coordinate's mean and variance, given the residual variance.
    #[inline(always)]
    pub(super) fn conditional(&self, index: usize, variance: f64) -> [f64; 2] {
        let [strength, misfit, precision] = self.coordinate(index);
        let total = strength * strength + precision * variance;
        if strength == 0.0 { [0.0, 1.0] } else { [strength * misfit / total, variance / total] }
    }
}

impl Variance {
    fn new(marginal: &Marginal, noise: Noise, rows: f64) -> Result<Self> {
        Ok(match noise {
            Noise::Known => Self::Fixed(1.0),
            _ if marginal.scale == 0.0 && marginal.power <= 0.0 => {
                let error = invalid!(
                    "the posterior is improper: {rows} rows leave no residual degrees of freedom"
                );
                return Err(error.remedy("add rows, drop terms, or pass variance_prior="));
            }
            _ if marginal.scale == 0.0 => Self::Fixed(0.0),
            _ if marginal.strengths.is_empty() => Self::InverseGamma,
            _ => Self::Tabulated(marginal.grid()),
        })
    }
}
