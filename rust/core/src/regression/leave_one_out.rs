//! The exact density of each response given all the others.
//!
//! Given the variance v, it is normal: with residual e and leverage h, the row's deleted residual
//! is e/(1 − h) and has variance v/(1 − h). Dividing v's posterior by that density gives v's
//! posterior without the row, and the integral of the quotient is the reciprocal of the answer.

use std::f64::consts::TAU;

use faer::{ColRef, MatRef};

use super::design::{Data, PANEL};
use super::posterior::{Posterior, Variance};
use super::variance::Grid;
use crate::distributions::StudentT;
use crate::distributions::univariate::{Scale, Slices};
use crate::error::{Error, Result, invalid};
use crate::simd::{Lanes, Simd, dispatch, simd};
use crate::{memory, parallel};

/// A row whose least-squares leverage is this close to 1 is fitted exactly.
const SATURATED: f64 = 1e-11;

/// One row, scaled by the root of its weight.
struct Row {
    /// 1 − h and e under least squares.
    freedom: f64,
    residual: f64,
    /// For each coordinate that has both data and a prior: its loading over its strength.
    shares: Vec<f64>,
    ln_root_weight: f64,
}

impl Posterior {
    /// ln p(yᵢ | all other rows), for the rows that made the posterior.
    pub fn leave_one_out(&self, data: &Data<'_>) -> Result<Vec<f64>> {
        if let Variance::Fixed(0.0) = self.variance {
            return Err(invalid!(
                "the fit is perfect, so each row's predictive is a point and has no density"
            ));
        }
        let (all, width) = (data.design.all_rows(), self.width());
        let mut out = memory::zeros(&[all.len()], "the leave-one-out densities")?;
        parallel::for_each(out.chunks_mut(PANEL).enumerate(), |(index, out)| {
            let (rows, mut panel) = (all.part(index * PANEL, PANEL), vec![0.0; out.len() * width]);
            data.design.write(&rows, &mut panel, out.len());
            let panel = MatRef::from_column_major_slice(&panel, out.len(), width);
            let (loadings, centres) = (
                self.basis.transpose() * panel.transpose(),
                panel * ColRef::from_slice(&self.origin),
            );
            let row = |k: usize| {
                let root = data.weights.map_or(1.0, |weights| weights[rows.row(k)].sqrt());
                self.row(loadings.col_as_slice(k), data.response[rows.row(k)] - centres[k], root)
            };
            let rows: Vec<Row> = (0..out.len()).map(row).collect();
            self.densities(&rows, out).map_err(|k| undetermined(index * PANEL + k))?;
            out.iter_mut().zip(&rows).for_each(|(out, row)| *out += row.ln_root_weight);
            Ok(())
        })?;
        Ok(out)
    }

    fn row(&self, loadings: &[f64], residual: f64, root: f64) -> Row {
        let (flat, informed) = loadings.split_at(self.flat);
        let shares: Vec<f64> = informed
            .iter()
            .zip(&self.marginal.strengths)
            .map(|(loading, strength)| root * loading / strength)
            .collect();
        let freedom = 1.0
            - flat.iter().map(|loading| (root * loading).powi(2)).sum::<f64>()
            - shares.iter().map(|share| share * share).sum::<f64>();
        let residual = root * residual
            - shares
                .iter()
                .zip(&self.marginal.misfits)
                .map(|(share, misfit)| share * misfit)
                .sum::<f64>();
        let [freedom, residual] = if freedom < SATURATED { [0.0; 2] } else { [freedom, residual] };
        Row { freedom, residual, shares, ln_root_weight: root.ln() }
    }

    /// Fills in the scaled rows' log densities, or gives a row without which the posterior is improper.
    fn densities(&self, rows: &[Row], out: &mut [f64]) -> std::result::Result<(), usize> {
        let marginal = &self.marginal;
        // Twice the scale of the variance's posterior without a row.
        let remaining = |row: &Row| {
            2.0 * marginal.scale
                - if row.freedom > 0.0 { row.residual.powi(2) / row.freedom } else { 0.0 }
        };
        let needs_rows = !matches!(self.variance, Variance::Fixed(_));
        let is_essential = |row: &Row| {
            (row.freedom == 0.0
                && row.shares.iter().map(|share| share * share).sum::<f64>() < SATURATED)
                || (needs_rows
                    && (marginal.concentration() <= 0.5
                        || (marginal.power <= 0.5 && remaining(row) <= 1e-9 * marginal.scale)))
        };
        if let Some(k) = rows.iter().position(is_essential) {
            return Err(k);
        }
        match &self.variance {
            Variance::InverseGamma => {
                let df = 2.0 * marginal.power - 1.0;
                let scales: Vec<f64> = rows
                    .iter()
                    .map(|row| {
                        (remaining(row).max(1e-30 * marginal.scale) / df / row.freedom).sqrt()
                    })
                    .collect();
                let deleted: Vec<f64> = rows.iter().map(|row| row.residual / row.freedom).collect();
                out.copy_from_slice(&StudentT::densities(
                    [&vec![df; rows.len()], &vec![0.0; rows.len()], &scales],
                    &deleted,
                    Scale::Log,
                ));
            }
            &Variance::Fixed(variance) => {
                rows.iter()
                    .zip(out)
                    .for_each(|(row, out)| *out = -self.surprises(row, &[variance])[0]);
            }
            Variance::Tabulated(grid) => {
                let variances = |taus: &[f64]| {
                    taus.iter().map(|tau| marginal.unit() * tau.exp()).collect::<Vec<_>>()
                };
                let (nodes, ln_weights) = (
                    variances(&grid.taus),
                    grid.weights.iter().map(|weight| weight.ln()).collect::<Vec<_>>(),
                );
                for (row, out) in rows.iter().zip(out) {
                    let mut terms = self.surprises(row, &nodes);
                    terms
                        .iter_mut()
                        .zip(&ln_weights)
                        .for_each(|(term, ln_weight)| *term += ln_weight);
                    let edge = terms[0].max(terms[terms.len() - 1]);
                    *out = -crate::linalg::ln_sum_exp(&mut terms);
                    if edge + *out > -30.0 {
                        // Without this row the variance lies elsewhere, as it does for a gross outlier.
                        let [low, high] = marginal.range();
                        let low = low + (remaining(row) / (2.0 * marginal.scale)).max(1e-16).ln();
                        let quotient = |taus: &[f64]| {
                            let surprises = self.surprises(row, &variances(taus));
                            marginal
                                .ln_densities(taus)
                                .iter()
                                .zip(surprises)
                                .map(|(density, surprise)| density + surprise)
                                .collect()
                        };
                        *out = grid.ln_mass
                            - Grid::new(marginal, [low, (high + 100.0).min(600.0)], quotient)
                                .ln_mass;
                    }
                }
            }
        }
        Ok(())
    }

    /// −ln p(yᵢ | other rows, v) at each variance.
    fn surprises(&self, row: &Row, variances: &[f64]) -> Vec<f64> {
        #[simd]
        fn each<S: Simd>(simd: S, posterior: &Posterior, row: &Row, values: &mut [f64]) {
            let marginal = &posterior.marginal;
            for values in values.chunks_mut(Lanes::<S>::LEN) {
                let variance = Lanes::load(simd, values);
                let (mut freedom, mut residual) =
                    (Lanes::splat(simd, row.freedom), Lanes::splat(simd, row.residual));
                for ((share, strength), &misfit) in
                    row.shares.iter().zip(&marginal.strengths).zip(&marginal.misfits)
                {
                    let released = *share * variance / (variance + strength * strength);
                    (freedom, residual) =
                        (released.mul_add(*share, freedom), released.mul_add(misfit, residual));
                }
                (0.5 * ((TAU * variance / freedom).ln()
                    + residual / variance * residual / freedom))
                    .store(values);
            }
        }
        let mut values = variances.to_vec();
        dispatch!(simd => each(simd, self, row, &mut values));
        values
    }
}

fn undetermined(row: usize) -> Error {
    invalid!("without row {row} of the fitted rows the posterior is improper, so that row has no leave-one-out density")
        .remedy("give the coefficients and the variance proper priors")
}
