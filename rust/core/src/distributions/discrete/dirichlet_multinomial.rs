//! Multinomial counts whose chances are Dirichlet.

use super::negative_binomial;
use crate::batch::Domain::{Any, Count, Positive};
use crate::batch::{Block, Family, Rank, Rule};
use crate::distributions::multivariate::dirichlet;
use crate::error::Result;
use crate::random::{fill_beta, fill_binomial};
use crate::simd::dispatch;

/// Parameters: `trials`, `alpha`.
pub static DIRICHLET_MULTINOMIAL: Family = Family {
    name: "DirichletMultinomial",
    parameters: &[Count.scalar("trials"), Positive.vector("alpha")],
    derive: None,
    rules: &[&[
        Rule::new("logpmf", &[Any.vector("x")], ln_pmf_rule).costing(40),
        Rule::new("cov", &[], |block| block.map_joint(covariance)).giving(&[Rank::Matrix]),
        Rule::new("sample", &[], sample).giving(&[Rank::Vector]).costing(25),
    ]],
};

/// The log probability of each run of `width` counts, under the matching run of shapes.
///
/// They are independent negative binomial counts, given their sum. Any rate will do, and the one
/// that makes the sum most likely leaves nothing large to cancel.
pub fn ln_pmf(shapes: &[f64], counts: &[f64], width: usize) -> Vec<f64> {
    let sums =
        |values: &[f64]| values.chunks(width).map(|run| run.iter().sum()).collect::<Vec<f64>>();
    let repeated = |values: &[f64]| {
        values.iter().flat_map(|&value| std::iter::repeat_n(value, width)).collect::<Vec<f64>>()
    };
    let (totals, trials) = (sums(shapes), sums(counts));
    let parts = negative_binomial::ln_pmf([shapes, &repeated(&totals), &repeated(&trials)], counts);
    let wholes = negative_binomial::ln_pmf([&totals, &totals, &trials], &trials);
    sums(&parts).iter().zip(wholes).map(|(parts, whole)| (parts - whole).min(0.0)).collect()
}

fn ln_pmf_rule(block: &mut Block<'_>) -> Result<()> {
    let (trials, counts, width) = (block.column(0), block.flattened(2), block.dimension);
    let values = ln_pmf(&block.flattened(1), &counts, width);
    for (k, counts) in counts.chunks(width).enumerate() {
        let total: f64 = counts.iter().sum();
        let possible =
            total == trials[k] && counts.iter().all(|count| *count >= 0.0 && count.fract() == 0.0);
        block.outputs[0][k] = if possible {
            values[k]
        } else if total.is_nan() {
            total
        } else {
            f64::NEG_INFINITY
        };
    }
    Ok(())
}

fn covariance([trials, alpha]: [&[f64]; 2], [cov]: [&mut [f64]; 1]) -> Result<()> {
    dirichlet::covariance(alpha, cov);
    let inflation = trials[0] * (trials[0] + alpha.iter().sum::<f64>());
    cov.iter_mut().for_each(|entry| *entry *= inflation);
    Ok(())
}

/// Each count is beta-binomial given the earlier ones.
fn sample(block: &mut Block<'_>) -> Result<()> {
    let (mut left, alpha, width, len) =
        (block.column(0).into_owned(), block.flattened(1), block.dimension, block.len);
    let mut later = alpha.clone();
    later.chunks_mut(width).for_each(|run| (1..width).rev().for_each(|j| run[j - 1] += run[j]));
    let (mut chances, mut counts) = (vec![0.0; len], vec![0.0; len]);
    let category =
        |values: &[f64], j: usize| values[j..].iter().step_by(width).copied().collect::<Vec<_>>();
    dispatch!(simd => {
        let mut stream = block.stream(simd);
        for j in 0..width {
            if j + 1 < width {
                fill_beta(&mut stream, &category(&alpha, j), &category(&later, j + 1), &mut chances);
                fill_binomial(&mut stream, &left, &chances, &mut counts);
            } else {
                counts.copy_from_slice(&left);
            }
            for k in 0..len {
                (block.outputs[0][k * width + j], left[k]) = (counts[k], left[k] - counts[k]);
            }
        }
    });
    Ok(())
}
