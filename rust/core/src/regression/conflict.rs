//! Finds a prior that the data flatly contradict (Evans and Moshonov 2006).

use super::posterior::{Posterior, Variance};
use super::prior::Prior;
use crate::distributions::univariate::{Scale, Side, Slices};
use crate::distributions::{Beta, Gamma, InverseGamma};

/// Data that a prior makes less likely than this contradict it.
const IMPLAUSIBLE: f64 = 1e-6;

/// The part of a prior that is contradicted.
#[derive(Clone, Copy)]
pub enum Conflict {
    /// The coefficients' prior, and most of all that of the coefficient with this index.
    Coefficient(usize),
    /// The variance's prior.
    Variance,
}

impl Posterior {
    /// Compares the least-squares fit with what the priors predict for it.
    pub fn conflict(&self, prior: &Prior) -> Option<Conflict> {
        let (marginal, [alpha, scale]) = (&self.marginal, self.noise.parameters());
        let seen = marginal.strengths.len();
        if seen > 0 {
            // The benefit of the doubt: the largest variance that the residuals allow.
            let variance = match self.variance {
                Variance::Fixed(variance) => variance,
                _ => InverseGamma::point([marginal.power, marginal.scale], 1e-3, Side::Upper),
            };
            let distance: f64 = marginal
                .strengths
                .iter()
                .zip(&marginal.misfits)
                .map(|(s, r)| r * r / (s * s + variance))
                .sum();
            if Gamma::probability([0.5 * seen as f64, 0.5], distance, Side::Upper, Scale::Plain)
                < IMPLAUSIBLE
            {
                let shift = |j: usize| {
                    (self.flat..self.flat + seen)
                        .map(|i| self.basis[(j, i)] * self.conditional(i, 0.0)[0])
                        .sum::<f64>()
                };
                let strain = |&j: &usize| (shift(j) / prior.sd(j)).abs();
                return (0..self.width())
                    .max_by(|a, b| strain(a).total_cmp(&strain(b)))
                    .map(Conflict::Coefficient);
            }
        }
        // The prior's share of the posterior's scale is a beta variable.
        let half_df = marginal.power - alpha;
        let is_extreme = |side| {
            Beta::probability([alpha, half_df], scale / marginal.scale, side, Scale::Plain)
                < 0.5 * IMPLAUSIBLE
        };
        (scale > 0.0 && half_df >= 0.25 && (is_extreme(Side::Lower) || is_extreme(Side::Upper)))
            .then_some(Conflict::Variance)
    }
}
