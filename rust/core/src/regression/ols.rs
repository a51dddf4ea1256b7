//! The classical least-squares table.

use super::statistics::Statistics;
use super::triangle::Triangle;
use crate::distributions::StudentT;
use crate::distributions::univariate::{Scale, Side, Slices};
use crate::error::{Result, invalid};
use crate::linalg::invert_upper;

/// Weighted least squares. What needs residual degrees of freedom is NaN without them.
pub struct LeastSquares {
    /// For each coefficient: the estimate, its standard error, their ratio, and the two-sided p-value.
    pub table: Vec<[f64; 4]>,
    /// The residual standard error.
    pub sigma: f64,
    /// About the mean if the predictors span a constant, and otherwise about zero.
    pub r_squared: f64,
    /// The same, adjusted for the degrees of freedom.
    pub adj_r_squared: f64,
    /// For the hypothesis that only the constant matters.
    pub f_statistic: f64,
    /// Rows less coefficients.
    pub df_residual: u64,
}

impl LeastSquares {
    /// Solves for coefficients with these names.
    pub fn new(statistics: &Statistics, names: &[String]) -> Result<Self> {
        let (width, response) = (statistics.width(), statistics.width() + 1);
        let df_residual = statistics.rows.checked_sub(width as u64).ok_or_else(|| {
            invalid!(
                "least squares needs at least as many rows ({}) as coefficients ({width})",
                statistics.rows
            )
        })?;
        let triangle = Triangle::new(statistics, &(1..=response).collect::<Vec<_>>())?;
        if let Some(error) = triangle.collinearity(width, |column| &names[column]) {
            return Err(
                error.remedy("least squares has no single answer until one of them is dropped")
            );
        }
        let has_constant = Triangle::new(statistics, &(1..=width).chain([0]).collect::<Vec<_>>())?
            .is_collinear(width);
        let total = match has_constant {
            true => Triangle::new(statistics, &[0, response])?.get(1, 1).high.powi(2),
            false => statistics.product(response, response).high,
        };
        let (residual, df) = (triangle.get(width, width).high.powi(2), df_residual as f64);
        let (variance, df_model) = (residual / df, (width - usize::from(has_constant)) as f64);

        let estimates = triangle.coefficients(width, width);
        let inverse = invert_upper(triangle.leading(width).as_ref());
        let errors: Vec<f64> =
            inverse.row_iter().map(|row| row.norm_l2() * variance.sqrt()).collect();
        let ratios: Vec<f64> = estimates
            .iter()
            .zip(&errors)
            .map(|(estimate, error)| (estimate / error).abs())
            .collect();
        let parameters = [df.max(1.0), 0.0, 1.0].map(|value| vec![value; width]);
        let tails = StudentT::probabilities(
            parameters.each_ref().map(Vec::as_slice),
            &ratios,
            Side::Upper,
            Scale::Plain,
        );
        Ok(Self {
            table: (0..width)
                .map(|j| {
                    [estimates[j], errors[j], ratios[j].copysign(estimates[j]), 2.0 * tails[j]]
                })
                .collect(),
            sigma: variance.sqrt(),
            r_squared: 1.0 - residual / total,
            adj_r_squared: 1.0 - variance / (total / (df + df_model)),
            f_statistic: if df_model > 0.0 {
                (total - residual) / df_model / variance
            } else {
                f64::NAN
            },
            df_residual,
        })
    }
}
