//! The linear model's posterior with no Monte Carlo error: normal given the variance, and summed over it.

use faer::Mat;
use smallvec::smallvec;

use super::contrasts::{Contrasts, POINT_MASS};
use super::posterior::{Posterior, Variance};
use super::residual_sd::{RESIDUAL_SD, ResidualSd};
use crate::array::Array;
use crate::batch::{Batch, Call, Outcome};
use crate::distributions::law::{Law, Member};
use crate::distributions::univariate::{Side, Slices};
use crate::distributions::{InverseGamma, NORMAL, STUDENT_T};
use crate::error::Result;

/// Mean, sd, low, high and prob_positive for each of a list of distributions.
fn describe(batch: &Batch, prob: f64) -> Result<Vec<[f64; 5]>> {
    let (prob, zero, mut columns) =
        (Array::scalar(prob), Array::scalar(0.0), Vec::with_capacity(5));
    for (name, arguments) in
        [("mean", &[][..]), ("std", &[]), ("interval", &[prob.view()]), ("sf", &[zero.view()])]
    {
        if let Outcome::Values(values) =
            Call::new(batch.family().rule(name)?, Some(batch), arguments)?.run()?
        {
            columns.extend(values);
        }
    }
    Ok((0..batch.shape()[0]).map(|j| std::array::from_fn(|k| columns[k].values[j])).collect())
}

impl Posterior {
    /// The coefficients' mean given the variance, averaged over it: their mean wherever that exists.
    pub fn centre(&self) -> Vec<f64> {
        let mean = |index: usize| match &self.variance {
            Variance::Tabulated(grid) => grid.expectation(self.marginal.concentration(), |tau| {
                self.conditional(index, self.marginal.unit() * tau.exp())[0]
            }),
            &Variance::Fixed(variance) => self.conditional(index, variance)[0],
            Variance::InverseGamma => 0.0,
        };
        let shift = &self.basis * faer::Col::from_fn(self.width(), mean);
        self.origin.iter().zip(shift.iter()).map(|(origin, shift)| origin + shift).collect()
    }

    /// The distribution of the residual sd.
    pub fn residual_sd(&self) -> Result<Batch> {
        if let Variance::Fixed(variance) = self.variance {
            return NORMAL
                .priors(smallvec![Array::scalar(variance.sqrt()), Array::scalar(POINT_MASS)]);
        }
        // A coordinate with no strength or misfit multiplies the density by v^(−1/2), and keeps
        // the vectors from being empty.
        let (marginal, padding) = (&self.marginal, usize::from(self.marginal.strengths.is_empty()));
        let padded = |values: &[f64]| {
            Array::new(&[values.len() + padding], [values, &[0.0][..padding]].concat())
        };
        let power = Array::scalar(marginal.power - 0.5 * padding as f64);
        RESIDUAL_SD.priors(smallvec![
            power,
            Array::scalar(marginal.scale),
            padded(&marginal.strengths),
            padded(&marginal.misfits)
        ])
    }

    /// Whether every prior is flat, so that the coefficients are t and the variance inverse gamma.
    pub(super) fn is_conjugate(&self) -> bool {
        matches!(self.variance, Variance::InverseGamma) && self.flat == self.width()
    }

    /// Mean, sd, low, high and prob_positive for each coefficient and then the residual sd, of each
    /// posterior in turn.
    pub fn summarise(posteriors: &[&Self], prob: f64) -> Result<Vec<[f64; 5]>> {
        // Those with closed forms make one batch, which fills the lanes.
        let conjugate = || posteriors.iter().filter(|posterior| posterior.is_conjugate());
        let mut parameters = [const { Vec::new() }; 3];
        for posterior in conjugate() {
            for (&centre, row) in posterior.origin.iter().zip(posterior.basis.row_iter()) {
                let scale = (posterior.marginal.unit() * row.iter().map(|x| x * x).sum::<f64>())
                    .sqrt()
                    .max(POINT_MASS);
                parameters
                    .iter_mut()
                    .zip([2.0 * posterior.marginal.power, centre, scale])
                    .for_each(|(column, value)| column.push(value));
            }
        }
        let batch = STUDENT_T.priors(
            parameters.into_iter().map(|values| Array::new(&[values.len()], values)).collect(),
        )?;
        let mut closed = describe(&batch, prob)?.into_iter();
        let (alpha, scale): (Vec<f64>, Vec<f64>) = conjugate()
            .map(|posterior| (posterior.marginal.power, posterior.marginal.scale))
            .unzip();
        let [lows, highs] = [Side::Lower, Side::Upper].map(|side| {
            InverseGamma::points([&alpha, &scale], &vec![0.5 * (1.0 - prob); alpha.len()], side)
        });
        let mut intervals =
            lows.into_iter().zip(highs).map(|(low, high)| [low.sqrt(), high.sqrt()]);

        let mut rows = Vec::new();
        for posterior in posteriors {
            let width = posterior.width();
            let interval = if posterior.is_conjugate() {
                rows.extend(closed.by_ref().take(width));
                intervals.next()
            } else {
                rows.extend(describe(
                    &Contrasts::new(posterior, Mat::identity(width, width).as_ref(), None)?
                        .marginals()?,
                    prob,
                )?);
                None
            };
            rows.push(if let Variance::Fixed(variance) = posterior.variance {
                [variance, 0.0, variance, variance, variance]
            } else {
                let sd = ResidualSd::from_marginal(posterior.marginal.clone());
                let ([mean, spread], [low, high]) =
                    (sd.mean_and_sd(), interval.unwrap_or_else(|| sd.interval(prob)));
                [mean, spread, low, high, 1.0]
            });
        }
        Ok(rows)
    }

    /// The log marginal likelihood, with a density of 1 for each flat prior and of 1/v for the variance's.
    pub fn ln_evidence(&self) -> f64 {
        let (marginal, [alpha, scale]) = (&self.marginal, self.noise.parameters());
        let integral = match &self.variance {
            Variance::Fixed(0.0) => return f64::INFINITY,
            Variance::Fixed(_) => {
                let terms = marginal
                    .strengths
                    .iter()
                    .zip(&marginal.misfits)
                    .map(|(s, r)| (s * s).ln_1p() + r * r / (s * s + 1.0));
                -marginal.scale - 0.5 * terms.sum::<f64>()
            }
            Variance::InverseGamma => {
                libm::lgamma(marginal.power) - marginal.power * marginal.scale.ln()
            }
            Variance::Tabulated(grid) => grid.ln_mass + marginal.ln_offset(),
        };
        self.ln_constant
            + integral
            + if scale > 0.0 { alpha * scale.ln() - libm::lgamma(alpha) } else { 0.0 }
    }
}
